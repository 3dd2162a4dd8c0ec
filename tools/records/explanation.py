"""The model side (appendix A): what was measured, and how far it can be trusted."""

import math
from typing import Literal

from tools.records.base import Record, content_id

Level = Literal["edge", "family", "network", "hub", "system", "model"]
SeedState = Literal["supporting", "contradicting", "inconclusive", "unavailable"]
Relation = tuple[float, ...]  # of one entry where the relation is a scalar


class Variable(Record):
    """What one analysis examines: v and Phi of Eq. 36. `a` and `b` are anatomical terms, and `edge` two regions."""

    analysis: str
    label: str
    level: Level = "model"
    a: str | None = None
    b: str | None = None
    edge: tuple[int, int] | None = None

    @property
    def id(self) -> str:
        return content_id(self.analysis, self.a or "", self.b or "", str(self.edge))[:8]


class Association(Record):
    """The cohort's own correlation of a family's connectivity with age, and its 95% interval."""

    r: float
    low: float
    high: float
    adjusted_for: tuple[str, ...] = ()


class Explanation(Record):
    """Eq. 36, with the seeds' own measurements. `faithfulness` is checked only where the relation is reproducible."""

    relation: Relation
    by_seed: tuple[Relation | None, ...]
    states: tuple[SeedState, ...]
    support: float
    coverage: float
    stability: float
    spread: float
    faithfulness: float | None = None
    association: Association | None = None

    @property
    def reproducibility(self) -> float:
        """The weakest link (Eq. 33)."""
        return min(self.support, self.coverage, self.stability)


class ExplanationGroup(Record):
    """Reliable records that say the same thing (the "claim" of A.7), as reproducible as the least of them (Eq. 38)."""

    statement: str
    records: tuple[str, ...]
    reproducibility: float


def title_of(analysis: str, label: str) -> str:
    return f"{analysis_name(analysis)}: {label}"


def analysis_name(analysis: str) -> str:
    return analysis.replace("_", " ").capitalize()


def rounded_down(score: float) -> str:
    """So that a score just below its threshold is never shown as reaching it."""
    return f"{math.floor(100 * score + 1e-9) / 100:.2f}"
