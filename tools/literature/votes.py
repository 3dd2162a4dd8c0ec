"""One vote for each independent sample, whatever the number of findings, rows and papers that report on it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from tools.literature import weigh
from tools.records.base import Record
from tools.records.knowledge import Ages, Direction, Evidence, Shape, Side, Size

T = TypeVar("T")

SMALL_STUDY = 20  # people
META_ANALYSIS = 500  # people, at the least: a smaller number in one is likelier a count of studies

# Cohorts that papers call by several names, without case or punctuation.
_COHORTS = {
    "camcan": "camcan|cambridgecent(re|er)forage?ing",
    "ukb": "^ukbb?$|ukbiobank|unitedkingdombiobank",
    "hcpa": "(hcp|humanconnectomeproject)(in)?(a$|age?ing)",
    "hcpd": "(hcp|humanconnectomeproject)(in)?(d$|develop)",
    "dhcp": "^dhcp|developinghumanconnectome",
    "hcp": "^hcp|humanconnectomeproject",
    "nki": "^e?nki|nathankline|rockland",
    "fcp": "^fcp|1000fcp|1000functionalconnectomes",
    "abcd": "^abcd|adolescentbraincognitive|adolescentbrainandcognitive",
    "pnc": "^pnc|philadelphianeurodevelopmental",
    "adni": "^adni|alzheimersdiseaseneuroimaging",
    "dlbs": "^dlbs|dallaslifespan",
    "sald": "^sald|southwestuniversityadultlifespan",
    "abide": "^abide|autismbrainimaging",
}


class CountingRules(Record):
    """What it takes for the evidence to settle a question."""

    min_studies: int = Field(2, ge=1)  # independent samples; a large study, a meta-analysis or a table is enough alone
    large_study: int = Field(1000, ge=1)
    agreement: float = Field(0.75, gt=0.5, le=1)  # of the weight
    bayes_factor: float = Field(3.0, ge=1)
    power: float = Field(0.8, gt=0, lt=1)  # that the studies behind a null must have together
    fewest_people: int = Field(50, ge=1)  # behind an effect
    unstated_n: int = Field(50, ge=1)
    primary_weight: float = Field(0.5, gt=0, le=1)  # the chance that a study of 20 people, rightly read, is sound
    review_weight: float = Field(0.2, ge=0, le=1)  # since a review may rest on the studies already counted
    assumed_ages_weight: float = Field(0.9, gt=0, le=1)
    other_method_weight: float = Field(0.5, ge=0, le=1)


class Vote(NamedTuple):
    direction: Direction
    side: Side | None
    ages: Ages
    n: int
    share: float  # of a full vote
    evidence: Evidence  # the one that speaks for the sample
    size: Size | None = None
    shape: Shape | None = None

    @property
    def weight(self) -> float:
        return self.share * weigh.weight(self.n)

    @property
    def source(self) -> str:
        return "table" if self.evidence.kind == "table" else self.evidence.study_type

    def studies(self, rules: CountingRules) -> int:
        """How many replications it is worth."""
        if self.source == "review":
            return 0
        return rules.min_studies if self.source != "primary" or self.n >= rules.large_study else 1

    def log_likelihood(self, rules: CountingRules) -> np.ndarray:
        if self.size:
            return self.share * weigh.of_size(self.size)
        sound = 1 - (1 - rules.primary_weight) ** ((self.n / SMALL_STUDY) ** 2)
        trust = self.evidence.precision * sound * (rules.assumed_ages_weight if self.evidence.ages_assumed else 1)
        return self.share * weigh.of_report(self.direction, self.n, trust)


def votes(evidence: Iterable[Evidence], rules: CountingRules) -> list[Vote]:
    """Largest first. A finding on only some of the connections has no vote, whether or not it found an effect."""
    counted = [item for item in evidence if item.kind != "prior" and not (item.partial or item.set_aside)]
    by_source = [_vote(items, rules) for items in _grouped(counted, lambda item: item.pmid)]
    by_source.sort(key=lambda vote: (-vote.n, vote.evidence.pmid))
    result, seen = [], Counter[str]()
    for vote in map(_of_cohort, _grouped(by_source, _sample)):
        seen[vote.source] += 1
        # Each further synthesis draws on much the same studies as the ones before it.
        if vote.source == "meta-analysis":
            vote = vote._replace(n=vote.n // seen[vote.source])
        result.append(vote._replace(share=vote.share / seen["review"]) if vote.source == "review" else vote)
    return result


def direction_of(size: Size) -> Direction:
    return "null" if abs(size.effect) < weigh.Z_95 * size.se else "increase" if size.effect > 0 else "decrease"


def _vote(items: Sequence[Evidence], rules: CountingRules) -> Vote:
    """A curve is an effect without a sign, and no conflict of signs."""
    shapes = {item.shape for item in items} - {None}
    items = [item.model_copy(update={"direction": "unspecified"}) if item.shape else item for item in items]
    stated = [item for item in items if item.direction != "unspecified"] or items
    main = max(stated, key=lambda item: (item.n or 0, item.ages[1] - item.ages[0]))
    directions, sides = {item.direction for item in stated}, {item.side for item in stated}
    side = main.side if len(sides) == 1 else None
    share = rules.other_method_weight if main.differs else 1.0
    if sizes := [item.size for item in items if item.size]:
        size = _joined(sizes)
        found = directions - {"null"} or {direction_of(size)}  # a change over part of the ages is no null
        direction = found.pop() if len(found) == 1 else "mixed"
        return Vote(direction, side, size.ages, weigh.sample_size(size), share, main, size)
    n = max(main.n or 0, META_ANALYSIS) if main.study_type == "meta-analysis" else main.n or rules.unstated_n
    share *= rules.review_weight if main.study_type == "review" else 1
    direction = main.direction if len(directions) == 1 else "mixed"
    return Vote(direction, side, main.ages, n, share, main, shape=shapes.pop() if len(shapes) == 1 else None)


def _joined(sizes: Sequence[Size]) -> Size:
    """One table's rows for successive ages. They may share people, so their errors add in full."""
    if len(sizes) == 1:
        return sizes[0]
    ages = min(size.ages[0] for size in sizes), max(size.ages[1] for size in sizes)
    scale = (ages[1] - ages[0]) / sum(size.years for size in sizes)
    columns = {name: [getattr(size, name) for size in sizes] for name in ("effect", "se", "tangent", "tangent_se")}
    sums = {name: scale * sum(values) for name, values in columns.items() if None not in values}
    return Size(ages=ages, tangent_sd=sizes[0].tangent_sd, **sums)


def _sample(vote: Vote) -> str:
    name = re.sub(
        r"[\W_]|\b(?:the|cohort|study|data ?set|database|sample)\b", "", (vote.evidence.dataset or "").lower()
    )
    if not name or vote.source in ("review", "meta-analysis"):
        return vote.evidence.pmid
    return next((cohort for cohort, pattern in _COHORTS.items() if re.search(pattern, name)), name)


def _of_cohort(papers: Sequence[Vote]) -> Vote:
    """The largest report that gives a result speaks for a cohort, unless another finds the opposite in it."""
    main = min(papers, key=lambda vote: (vote.size is None, vote.direction == "unspecified", -vote.share))
    both_ways = {"increase", "decrease"} <= {vote.direction for vote in papers}
    return main._replace(direction="mixed") if both_ways else main


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
