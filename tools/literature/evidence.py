"""Matching a reader's findings to a topic, and turning a match into evidence with a verbatim quote (B.3)."""

import re

from tools.anatomy.vocabulary import NETWORKS_IN_GENERAL
from tools.literature.scope import ASSUMED_AGES, overlap, stated_ages
from tools.literature.sentences import passage
from tools.records.knowledge import Evidence, Finding, Paper, StudyScope, Topic

_THE_REST = r"(?:the )?(?:rest of the (?:brain|cortex)|(?:whole|entire)[- ]brain|all other\b)"
_BRAIN_WIDE = re.compile(
    rf"{_THE_REST}(?![- ](?:analys|search|voxel|correct))|brain-?wide|(?:throughout|across) the (?:brain|cortex)"
    r"|\b(?:global|overall|mean|average) (?:[\w-]+ ){0,3}(?:connectivity|\w*FC)",
    re.I,
)
_DENSITY = re.compile(r"(?i:(?:connectivity|connection|\bFC) densit)|FCD")
_SOME_CONNECTIONS = re.compile(
    r"(?:intra|inter)[- ]?(?:network|module|system|hemispher)|(?:long|short)[- ](?:range|distance)|homotopic"
    r"|\b(?:within|some|several|specific)\b"
    rf"|\bbetween\b(?!.* and {_THE_REST})|\b(?:with|to) (?!(?:\w+ )?(?:age|aging|young|old)|{_THE_REST})",
    re.I,
)


def answers(topic: Topic, finding: Finding) -> bool:
    """Evidence holds only at the level at which it was reported: no network for a region, no part for its whole."""
    if finding.measure != topic.measure:
        return False
    return (topic.measure != "connectivity" and topic.a is None) or {finding.a, finding.b} == {topic.a, topic.b}


def to_evidence(topic: Topic, paper: Paper, study: StudyScope, finding: Finding, precision: float) -> Evidence | None:
    """None if the finding points at no sentence of the paper."""
    quote = finding.quote or passage(paper, finding.sentences)
    if not quote:
        return None
    stated = stated_ages(study, finding)
    ages = stated or ASSUMED_AGES[finding.stage]
    return Evidence(
        pmid=paper.pmid,
        quote=quote,
        title=paper.title,
        year=paper.year,
        measure=finding.measure,
        direction=finding.direction,
        design=finding.design,
        study_type=study.study_type,
        side=finding.side,
        ages=ages if overlap(ages, topic.ages) else topic.ages,  # only a scope step that keeps all lets this differ
        ages_assumed=stated is None or not overlap(ages, topic.ages),
        n=finding.n or study.n,
        partial=finding.measure == "connectivity" and _is_partial(finding, quote),
        precision=precision,
        shape=finding.shape,
        section=finding.section,
        dataset=study.dataset,
        gsr=study.gsr,
        method=study.method,
    )


def _is_partial(finding: Finding, quote: str) -> bool:
    """Density counts a region's connections, and so cannot give a sign to the strength of particular ones."""
    unnamed = finding.b is None and finding.a not in NETWORKS_IN_GENERAL
    return bool(_DENSITY.search(quote)) or (unnamed and not _covers_the_brain(quote))


def _covers_the_brain(quote: str) -> bool:
    """An unnamed other end is the rest of the brain only where the quote says so."""
    return bool(_BRAIN_WIDE.search(quote)) and not _SOME_CONNECTIONS.search(quote)
