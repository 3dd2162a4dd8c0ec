"""The invented papers of the practice corpus, each with the finding that a careful reader would take from it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tools.anatomy.vocabulary import TERMS
from tools.records.knowledge import Design, Direction, Measure, Stage
from tools.simulate import templates
from tools.simulate.settings import CorpusKind
from tools.simulate.truth import OTHER_TRUTH, PLANTED, TRAPS, Pair

WRONG_SHARE: dict[CorpusKind, float] = {"partly_wrong": 0.2, "false": 1.0}
PAPERS_PER_TRAP = 3

_OPPOSITE: dict[Direction, Direction] = {"increase": "decrease", "decrease": "increase"}
_ADULT_HEADINGS = ("Humans", "Aged", "Middle Aged", "Aging", "Magnetic Resonance Imaging")
_TRAP_HEADINGS = {
    "rodent": ("Animals", "Rats", "Aging", "Magnetic Resonance Imaging"),
    "patients": ("Humans", "Aged", "Parkinson Disease", "Magnetic Resonance Imaging"),
    "children": ("Humans", "Child", "Adolescent", "Magnetic Resonance Imaging"),
}


@dataclass(frozen=True)
class Result:
    """What a paper found. `variant` picks among the ways of saying it."""

    direction: Direction
    pair: Pair | None = None
    measure: Measure = "connectivity"
    stage: Stage = "adult"
    variant: int = 0

    @property
    def design(self) -> Design:
        return "longitudinal" if self.measure == "mean_change" else "cross-sectional"


@dataclass(frozen=True)
class PracticePaper:
    """`quote` is the abstract's result sentence. A paper with no `result` says `why_none`."""

    title: str
    abstract: str
    quote: str
    year: int
    n: int
    ages: tuple[int, int]
    result: Result | None = None
    why_none: str | None = None
    headings: tuple[str, ...] = _ADULT_HEADINGS
    retracted: bool = False


def practice_papers(kind: CorpusKind, seed: int) -> list[PracticePaper]:
    """With one seed, the true, partly wrong and false corpora differ only in the results that are wrong."""
    rng = random.Random(seed)
    papers = [_write(*text, rng, why_none="no_age_result") for text in templates.IRRELEVANT]
    if kind == "empty":
        return papers
    papers += _traps(rng)
    true_results = list(_true_results(kind, rng))
    results = _falsify(true_results, WRONG_SHARE.get(kind, 0.0), random.Random(f"wrong {seed}"))
    return papers + [_report(result, rng) for result in (*results, *_unsettled_results(kind))]


def _true_results(kind: CorpusKind, rng: random.Random) -> Iterator[Result]:
    for family in PLANTED["conflict" if kind == "conflict" else "demo"]:
        if family.reported == "trend":
            first = rng.randrange(20)
            yield from (Result(family.trend, family.pair, variant=first + k) for k in range(rng.randint(3, 4)))
    for measure, direction in OTHER_TRUTH.items():
        yield from (Result(direction, measure=measure, variant=k) for k in range(3))


def _unsettled_results(kind: CorpusKind) -> Iterator[Result]:
    """Results that have no true direction to get wrong."""
    directions: dict[str, tuple[Direction, ...]] = {
        "unspecified": ("unspecified",) * 4,
        "mixed": ("increase", "decrease") * 2,
    }
    for family in PLANTED["conflict" if kind == "conflict" else "demo"]:
        for k, direction in enumerate(directions.get(family.reported, ())):
            yield Result(direction, family.pair, variant=k)


def _falsify(results: list[Result], share: float, rng: random.Random) -> Iterator[Result]:
    """A wrong sign is the opposite one. The wrong papers on a null family agree on a sign, and so can mislead."""
    wrong = set(rng.sample(range(len(results)), round(share * len(results))))
    invented = {pair: rng.choice(list(_OPPOSITE)) for pair in dict.fromkeys(result.pair for result in results)}
    for index, result in enumerate(results):
        direction = _OPPOSITE.get(result.direction, invented[result.pair])
        yield replace(result, direction=direction) if index in wrong else result


def _traps(rng: random.Random) -> Iterator[PracticePaper]:
    """The trap `network_for_edge` needs no papers of its own: those on the default mode network are its bait."""
    for k in range(PAPERS_PER_TRAP):
        yield replace(_report(Result("decrease", TRAPS["retracted"], variant=k), rng), retracted=True)
        for trap, why_none in (("rodent", "animal"), ("patients", "disease_or_risk"), ("children", None)):
            paper = _write(*templates.OUT_OF_SCOPE[trap], rng, TRAPS[trap], why_none=why_none)
            if trap == "children":
                paper = replace(paper, result=Result("increase", TRAPS[trap], stage="development"), ages=(7, 16))
            yield replace(paper, headings=_TRAP_HEADINGS[trap])
        text = ("Working memory and resting-state {link}", templates.METHODS[k], templates.BACKGROUND_RESULT)
        yield _write(*text, rng, TRAPS["background"], opening=templates.BACKGROUNDS[k], why_none="cognition_link")


def _report(result: Result, rng: random.Random) -> PracticePaper:
    """A study of healthy adults that states `result`."""
    title, methods = rng.choice(templates.TITLES), rng.choice(templates.METHODS)
    if result.pair:
        sentences = templates.RESULTS[result.direction]
        sentence = sentences[result.variant % len(sentences)]
    else:
        title, phrasings = templates.OTHER_MEASURES[result.measure]
        template, rises, falls = phrasings[result.variant]
        sentence = template.format(way=rises if result.direction == "increase" else falls)
    if result.design == "longitudinal":
        methods += " " + templates.FOLLOW_UP
    return replace(_write(title, methods, sentence, rng, result.pair), result=result)


def _write(
    title: str,
    methods: str,
    sentence: str,
    rng: random.Random,
    pair: Pair | None = None,
    opening: str | None = None,
    why_none: str | None = None,
) -> PracticePaper:
    n, low, high = rng.randint(60, 480), rng.choice([20, 35, 45, 50]), rng.randint(84, 90)
    opening = opening or rng.choice(templates.OPENINGS)
    parts = [opening, f"{methods} {rng.choice(templates.ANALYSES)}", sentence, rng.choice(templates.CLOSINGS)]
    if rng.random() < 0.4:
        labels = ("BACKGROUND", "METHODS", "RESULTS", "CONCLUSIONS")
        parts = [f"{label}: {part}" for label, part in zip(labels, parts, strict=True)]
    title, abstract, quote = (
        text.format(link=_link(pair) if pair else "", n=n, low=low, high=high)
        for text in (title + ".", " ".join(parts), sentence)
    )
    return PracticePaper(title, abstract, quote, rng.randint(2012, 2025), n, (low, high), why_none=why_none)


def _link(pair: Pair) -> str:
    a, b = (TERMS[term].label for term in pair)
    return f"connectivity within the {a}" if a == b else f"connectivity between the {a} and the {b}"
