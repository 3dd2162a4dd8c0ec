"""Choosing what a reader sees of a full text. No question takes part, so each paper is still read once.

Each passage becomes a vector of the cues that it holds, and Chroma finds the nearest passages for each need.
"""

import re
from collections.abc import Sequence

import numpy as np

from tools.anatomy.vocabulary import TERMS
from tools.literature import concepts
from tools.literature.full_text.document import Document
from tools.literature.index import nearest
from tools.literature.query import Clause, words
from tools.literature.sentences import split_sentences
from tools.records.knowledge import Passage

RESULT_CHARACTERS, METHOD_CHARACTERS = 16_000, 4000
LONGEST_METHOD, MOST_ABBREVIATIONS = 600, 40


def _any(*clauses: Clause) -> str:
    return "|".join(words(phrase) for clause in clauses for phrase in clause.phrases)


_AGE = rf"{_any(concepts.AGEING, concepts.DEVELOPMENT, concepts.AGE)}|young|old|child\w*|adults?|adolescents|year olds"
_MEASURE = rf"{_any(concepts.CONNECTIVITY, concepts.COUPLING)}|\w*fc|anti ?correlat\w+|segregation|networks?|seeds?"
_OTHER_MEASURE = _any(concepts.BRAIN_AGE, concepts.FINGERPRINT) + "|retest|intraclass|icc"
_SHORT_NAMES = [short for term in TERMS.values() for short in term.abbreviations]
_PEOPLE = r"participants|subjects|adults|children|adolescents|individuals|volunteers|controls|infants|youths?|people"
_CUES = {
    name: re.compile(rf"\b(?:{pattern})\b")
    for name, pattern in {
        "age": _AGE,
        "measure": _MEASURE,
        "other measure": _OTHER_MEASURE,
        "anatomy": "|".join([_any(*map(concepts.anatomy, TERMS)), *map(words, _SHORT_NAMES)]),
        "direction": r"(?:in|de)creas\w+|declin\w+|reduc\w+|greater|higher|lower|stronger|weaker|(?:posi|nega)tive\w*",
        "aside": r"performance|scores?|accuracy|behaviou?r\w*|demographic\w*|volumes?|thickness|activations?|motion",
        "count": rf"(?:\d+|\w+ty|hundred) (?:\w+ ){{0,4}}(?:{_PEOPLE})|n \d+",
        "final": r"final|total|remaining|resulting|leaving|included in",
        "ages": r"(?:aged?|ages|range[ds]?|ranging) (?:\w+ ){0,4}\d+|\d+ (?:to |and )?\d+ years?",
        "cohort": r"cohort|datasets?|data set|project|biobank|consortium|initiative|database|repository|part of"
        r"|publicly",
        "global signal": r"global (?:\w+ ){0,2}signals?|gsr|(?:whole brain|global) (?:\w+ )?(?:signals?|time ?\w+)"
        r"|signals? (?:\w+ ){1,12}(?:whole|entire) brain",
        "nuisance": r"regress\w+|nuisance|compcor|covariates",
        "estimate": r"pearson|correlation coefficients?|partial correlations?|independent components?|ica"
        r"|dual regression",
        "seed": r"seeds?|seed based|regions? of interest",
        "rest": r"rest|resting|eyes (?:open|closed)|task free|movies?",
        "followed": r"longitudinal\w*|follow up|time ?points|waves|visits",
    }.items()
}
_FINDINGS = {"age": 3, "measure": 2, "other measure": 3, "anatomy": 2, "direction": 1, "aside": -1}
# What is wanted of the methods: the cue that a sentence must have, the cues that make it better, and how many.
_METHODS: tuple[tuple[str, dict[str, float], int], ...] = (
    ("count", {"ages": 0.5}, 2),
    ("count", {"final": 1}, 2),
    ("ages", {"count": 0.5}, 2),
    ("cohort", {"count": 0.5}, 2),
    ("global signal", {"nuisance": 0.5}, 3),
    ("rest", {}, 2),
    ("estimate", {"measure": 0.5}, 2),
    ("seed", {"anatomy": 0.5}, 2),
    ("followed", {"count": 0.5}, 1),
)


def choose_passages(document: Document) -> tuple[Passage, ...]:
    """Sentences of the methods, the paper's abbreviations, and then results and tables, each in the paper's order."""
    methods = [
        passage.model_copy(update={"text": sentence})
        for passage in document.passages
        if passage.section == "methods"
        for sentence in split_sentences(passage.text)
        if len(sentence) <= LONGEST_METHOD
    ]
    results = sorted(
        (one for one in document.passages if one.section in ("results", "table")), key=lambda one: one.section
    )
    chosen = _results(results) if document.has_results else []  # a review's tables are other papers' findings
    return (*_methods(methods), *_abbreviations(document, chosen), *chosen)


def _results(passages: Sequence[Passage]) -> list[Passage]:
    vectors = _embed([f"{passage.heading} {passage.text}" for passage in passages])
    on_topic = vectors @ _target({"measure": 1, "other measure": 1, "anatomy": 1}) > 0
    (ranked,) = nearest(vectors, [_target(_FINDINGS)])
    return _within([row for row in ranked if on_topic[row]], passages, RESULT_CHARACTERS)


def _methods(sentences: Sequence[Passage]) -> list[Passage]:
    vectors = _embed([sentence.text for sentence in sentences], levels=1)
    rankings = nearest(vectors, [_target({cue: 2, **better}) for cue, better, _ in _METHODS])
    rows = [
        (place, row)
        for (cue, _, count), ranked in zip(_METHODS, rankings, strict=True)
        for place, row in enumerate(ranked[:count])
        if vectors[row] @ _target({cue: 1})
    ]
    return _within(list(dict.fromkeys(row for _, row in sorted(rows))), sentences, METHOD_CHARACTERS)


def _within(ranked: Sequence[int], passages: Sequence[Passage], characters: int) -> list[Passage]:
    """The best passages that fit, in their own order."""
    rows = []
    for row in ranked:
        if len(passages[row].text) <= characters:
            characters -= len(passages[row].text)
            rows.append(row)
    return [passages[row] for row in sorted(rows)]


def _embed(texts: Sequence[str], levels: int = 4) -> np.ndarray:
    """Texts x cues, from 0 to 1. A cue's first mention counts for most, and `levels` mentions for all."""
    counts = [[len(cue.findall(plain)) for cue in _CUES.values()] for plain in map(words, texts)]
    return np.sqrt(np.minimum(np.reshape(counts, (-1, len(_CUES))) / levels, 1))


def _target(weights: dict[str, float] | dict[str, int]) -> np.ndarray:
    return np.array([weights.get(name, 0) for name in _CUES], dtype=float)


def _abbreviations(document: Document, chosen: Sequence[Passage]) -> list[Passage]:
    """The words that define each abbreviation in the chosen passages, wherever in the paper they stand."""
    shorts = re.findall(
        r"\b(?=([a-z]{0,3}[A-Z][A-Za-z]*[A-Z]\w*))(\1/[A-Za-z]*[A-Z]\w*)?",
        " ".join(f"{one.heading} {one.text}" for one in chosen),
    )
    definitions = []
    for short in dict.fromkeys(short.removesuffix("s") for pair in shorts for short in pair if short):
        if defined := re.search(rf"\( ?{short}s? ?[);,]", document.text):
            before = re.split(r"[,;:.()]", document.text[max(0, defined.start() - 120) : defined.start()])[-1]
            definitions.append(f"{' '.join(before.split()[-len(short) - 1 :])} ({short})")
    pieces = (definitions[start : start + 10] for start in range(0, min(len(definitions), MOST_ABBREVIATIONS), 10))
    return [Passage(section="methods", heading="Abbreviations", text="; ".join(piece)) for piece in pieces]
