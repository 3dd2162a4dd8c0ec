"""The local reader: a paper's scope and findings, with repeated findings merged."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from agents.readers.local.age_effects import age_effects
from agents.readers.local.discourse import Sentence, read_roles
from agents.readers.local.other_measures import other_findings
from agents.readers.local.results import results_findings
from agents.readers.local.study import study_scope
from tools.anatomy.vocabulary import NETWORKS_IN_GENERAL, lineage
from tools.literature.sentences import numbered
from tools.literature.validation import study_type
from tools.records.knowledge import Finding, Paper, StudyScope

VERSION = 5  # raise it when the grammar or the vocabulary changes an answer: it keys cached readings
_U = re.compile(r"\b(?:((?:inverted|inverse|reversed?)\W+U)\b|U\W+(?:shape|curve))", re.I)


class LocalReader:
    """Reads a paper with a clause-level grammar, and abstains where the grammar does not settle the meaning."""

    name = f"local-{VERSION}"
    precision = 0.74  # 28 of 38 findings outside the tuning papers, judged strictly: see docs/local-reader.md

    def scope(self, paper: Paper) -> StudyScope:
        return _outline(paper)[2]

    def findings(self, paper: Paper) -> tuple[Finding, ...]:
        abstract, body, scope = _outline(paper)
        if scope.species == "animal" or scope.health == "patients" or scope.modality == "other":
            return ()
        found = age_effects(abstract, scope)
        if body and scope.study_type != "review":
            # The abstract is the authors' own account of a pair, and is read more surely.
            told = {(frozenset((one.a, one.b)), one.stage) for one in found if one.direction != "unspecified"}
            more = results_findings(abstract, body, scope)
            found += [one for one in more if (frozenset((one.a, one.b)), one.stage) not in told]
        return _merge_repeats([*(_with_shape(one, paper) for one in found), *other_findings(abstract, scope)])


@lru_cache(maxsize=1024)
def _outline(paper: Paper) -> tuple[tuple[Sentence, ...], tuple[Sentence, ...], StudyScope]:
    abstract, body = read_roles(numbered(paper), is_review=study_type(paper) != "primary")
    return abstract, body, study_scope(paper, abstract, body)


def _with_shape(finding: Finding, paper: Paper) -> Finding:
    """A curve whose sentence names one shape is no conflict of signs."""
    text = " ".join(numbered(paper)[number].text for number in finding.sentences)
    shapes = {"inverted_u" if inverted else "u" for inverted in _U.findall(text)}
    is_curve = finding.direction == "mixed" and len(shapes) == 1
    return finding.model_copy(update={"shape": shapes.pop()}) if is_curve else finding


def _merge_repeats(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Merge the statements about each connection, and drop those that a more exact one covers."""
    exact = [one for one in findings if not any(_is_covered(one, other) for other in findings)]
    alike = defaultdict(list)
    for one in exact:
        # With one end unnamed, a rise and a fall are different connections, so both stand.
        way = one.direction if one.measure == "connectivity" and one.b is None else None
        alike[one.measure, frozenset((one.a, one.b)), one.stage, one.design, way].append(one)
    return tuple(_merge(group) for group in alike.values())


def _is_covered(one: Finding, other: Finding) -> bool:
    if one.measure != other.measure or one.stage != other.stage or one == other:
        return False
    if one.sentences == (0,) and other.sentences != (0,) and other.direction != "unspecified":
        return True  # a title is looser than the abstract
    names_more = one.b is None and other.b is not None and one.a in (*lineage(other.a), *lineage(other.b))
    if one.direction == "unspecified" and other.direction not in ("unspecified", "null"):
        is_vaguer = one.sentences == other.sentences or one.a in ("whole_brain", *NETWORKS_IN_GENERAL)
        return is_vaguer or {one.a, one.b} <= {other.a, other.b, None} or names_more
    return (names_more or _is_coarser(one, other)) and one.direction == other.direction


def _is_coarser(one: Finding, other: Finding) -> bool:
    """True of the thalamus with the frontal lobe, beside the thalamus with the medial prefrontal cortex."""
    return {one.a, one.b} != {other.a, other.b} and any(
        one.a in lineage(a) and (one.b == b or one.b in lineage(b)) for a, b in ((other.a, other.b), (other.b, other.a))
    )


def _merge(group: Sequence[Finding]) -> Finding:
    """An effect in one part outweighs none in another. Effects that disagree are mixed."""
    effects = [one for one in group if one.direction != "null"] or group
    first = effects[0]
    agree = all(one.direction == first.direction for one in effects)
    return first.model_copy(
        update={
            "direction": first.direction if agree else "mixed",
            "side": first.side if all(one.side == first.side for one in effects) else None,
            "shape": first.shape if all(one.shape == first.shape for one in effects) else None,
            "sentences": first.sentences if agree else tuple(sorted({n for one in effects for n in one.sentences})),
        }
    )
