"""Age effects in a table: connections with a signed statistic, or regions under a caption that gives the sign."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.readers.local.age_clauses import AgeAxis
from agents.readers.local.age_effects import age_statements, findings_in, named_places
from agents.readers.local.discourse import Sentence
from agents.readers.local.ends import Focus
from agents.readers.local.lexicon import words
from agents.readers.local.places import Place
from agents.readers.local.tagging import has, only, tag
from tools.anatomy.vocabulary import TERMS
from tools.records.knowledge import Finding, StudyScope

ALPHA = 0.05

_STATISTIC = re.compile(
    r"(?:pearson'?s? |partial |standardi[sz]ed )?(?:r|rho|\u03c1|\u03b2|beta|b|t|slope)(?:[ -]value)?"
)
_P_VALUE = re.compile(r"(?:(?:fdr|fwe|corrected|adjusted)[ -])*[pq](?:[ -]?\(?(?:value|fdr|fwe|corr\w*|adj\w*)\)?)*")
_NUMBER = re.compile(r"(?P<below>< ?)?(?P<number>-? ?\d*\.?\d+(?:e-?\d+)?)\**")
_ON_AGE = "AGE_EFFECT | LINK ANY* (AGE | WITH_AGE) | AGE_RELATED"
_SOMETHING_ELSE = ("MEASURE", "BEHAVIOUR", "FACTOR", "INTERACTION", "CURVE", "ANTI", "YOUTH", "SEX", "GROUP")
_ANOTHER_CONTRAST = words(
    r"young\w*, old\w*, child\w*, adults?, positive\w*, negative\w*, increas\w+, decreas\w+, seeds?"
)


def table_findings(
    caption: str, rows: Sequence[Sentence], axis: AgeAxis, focus: Focus, scope: StudyScope
) -> Iterator[Finding]:
    """Each row is put as a sentence, which the grammar reads."""
    caption = re.sub(r"^table \w+[.:]? ", "", caption).split(". ")[0]
    for row, text in _signed_rows(caption, rows) or _listed_regions(caption, rows):
        stated = replace(row, text=text, role="result")
        for sentence, clauses in age_statements([stated], replace(axis, is_subject=False)):
            yield from findings_in(sentence, clauses, replace(focus, seed=None, subjects=()), scope)


def _signed_rows(caption: str, rows: Sequence[Sentence]) -> list[tuple[Sentence, str]]:
    """A table of age effects with one column of signed statistics and one of p values. Only significant rows count."""
    tags, header = tag(caption), rows[0].text.split("\t")
    statistics, p_values = (
        [n for n, cell in enumerate(header) if kind.fullmatch(cell)] for kind in (_STATISTIC, _P_VALUE)
    )
    if not (only(tags, "FC") and has(tags, _ON_AGE) and statistics and p_values) or only(tags, *_SOMETHING_ELSE):
        return []
    if len({header[n] for n in statistics}) < len(statistics) or only(tags, "UP", "DOWN", "POSITIVE", "NEGATIVE"):
        return []  # columns for several predictors, or statistics without their sign
    is_signed = header[statistics[0]][0] != "t" or any(
        cell.startswith("-") for row in rows for cell in row.text.split("\t")[statistics[0] :][:1]
    )
    if not is_signed or re.search("sex|gender", re.split("controll|adjust|covar", caption)[0]):
        return []  # a t without any minus may be a magnitude
    seeds, stated = named_places(tags), []
    for row in rows[1:]:
        cells = row.text.split("\t")
        numbers = (
            [_NUMBER.fullmatch(cells[n]) for n in (statistics[0], p_values[-1])]
            if len(cells) == len(header)
            else [None]
        )
        if not all(numbers):
            continue
        effect, p = (
            float(found["number"].replace(" ", "")) * (0.99 if found["below"] else 1) for found in numbers if found
        )
        ends = named_places(tag(" , ".join(cells[: statistics[0]])))
        if effect and p < ALPHA and (where := _where([*seeds, *ends], cells[0])):
            stated.append((row, f"connectivity {where} {'increased' if effect > 0 else 'decreased'} with age"))
    return stated


def _where(places: Sequence[Place], label: str) -> str | None:
    names = [TERMS[place.term].label for place in places if place.term]
    if len(names) == 2:
        return f"between the {names[0]} and the {names[1]}"
    is_network_alone = len(places) == 1 and places[0].is_network and has(tag(label), "^ (WITHIN | INSIDE)? PLACES $")
    return f"within the {names[0]}" if is_network_alone and len(tag(label)[-1].places) == 1 else None


def _listed_regions(caption: str, rows: Sequence[Sentence]) -> list[tuple[Sentence, str]]:
    """ "Regions with weaker connectivity to the thalamus in older than in young adults", and a region in each row."""
    said = re.fullmatch(
        r"(?:\w+ )?(?:regions|areas|clusters) (?:that |which )?(?:show(?:ed|ing)?|with|exhibit\w*) (.*)", caption
    )
    seeds = named_places(tag(caption))
    if not said or len(seeds) != 1 or any(_ANOTHER_CONTRAST.search(row.text) for row in rows):
        return []
    if not has(tag(said[1]), "(FC | ANTI) WITH PLACES"):
        return []
    return [
        (row, f"the {TERMS[place.term].label} showed {said[1]}")
        for row in rows
        if re.search(r"\d", row.text)
        for place in named_places(tag(row.text))
        if place.term and place.term != seeds[0].term
    ]
