"""Admissible sets (B.6): closed and convex, so each has one nearest point. A relation is a vector, of one if scalar."""

from collections.abc import Sequence
from itertools import combinations
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from tools.records.base import Record

TOLERANCE = 1e-9


class _Set(Record):
    def project(self, relation: np.ndarray) -> np.ndarray:
        """The nearest admissible relation (Eq. 52)."""
        raise NotImplementedError

    def contains(self, relation: np.ndarray) -> bool:
        return bool(np.allclose(self.project(relation), relation, rtol=TOLERANCE, atol=TOLERANCE))


class Signed(_Set):
    """sign * (r - origin) >= margin (Eq. 45)."""

    kind: Literal["direction"] = "direction"
    sign: Literal[-1, 1]
    margin: NonNegativeFloat = 0.0
    origin: float = 0.0

    @property
    def boundary(self) -> float:
        return self.origin + self.sign * self.margin

    def project(self, relation: np.ndarray) -> np.ndarray:
        return self.sign * np.maximum(self.sign * relation, self.sign * self.boundary)

    def __str__(self) -> str:
        return f"{'at least' if self.sign > 0 else 'at most'} {self.boundary:.3g}"


class Interval(_Set):
    """low <= r <= high (Eq. 46)."""

    kind: Literal["interval"] = "interval"
    low: float
    high: float

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.low <= self.high:
            raise ValueError(f"An interval needs low <= high, got {self.low} and {self.high}.")
        return self

    def project(self, relation: np.ndarray) -> np.ndarray:
        return np.clip(relation, self.low, self.high)

    def __str__(self) -> str:
        return f"from {self.low:.3g} to {self.high:.3g}"


class Null(_Set):
    """|r| <= bound (Eq. 47)."""

    kind: Literal["null"] = "null"
    bound: NonNegativeFloat

    def project(self, relation: np.ndarray) -> np.ndarray:
        length = np.linalg.norm(relation)
        return relation if length <= self.bound else relation * (self.bound / length)

    def __str__(self) -> str:
        return f"within {self.bound:.3g} of zero"


class Ordering(_Set):
    """Each entry is no lower than the one before or, with a negative sign, no higher (Eq. 48)."""

    kind: Literal["ordering"] = "ordering"
    sign: Literal[-1, 1]

    def project(self, relation: np.ndarray) -> np.ndarray:
        return _nearest_ordered(relation, [(k, k + 1)[:: self.sign] for k in range(len(relation) - 1)])

    def __str__(self) -> str:
        return "never falling" if self.sign > 0 else "never rising"


class Geometry(_Set):
    """Distances between ordered groups, in SciPy's condensed form, that grow as groups lie further apart (Eq. 48)."""

    kind: Literal["geometry"] = "geometry"
    groups: int = Field(ge=3)

    def project(self, relation: np.ndarray) -> np.ndarray:
        entry = {pair: number for number, pair in enumerate(combinations(range(self.groups), 2))}
        wider = [(entry[i, j], entry[pair]) for i, j in entry for pair in ((i - 1, j), (i, j + 1)) if pair in entry]
        return _nearest_ordered(relation, wider)

    def __str__(self) -> str:
        return "distances that grow with separation"


class Proportional(_Set):
    """A positive multiple of a table's effects. An entry is free where the table has none."""

    kind: Literal["proportional"] = "proportional"
    effects: tuple[float | None, ...]
    tangent: tuple[float | None, ...]  # the same effects in tangent space, where the model is revised

    def project(self, relation: np.ndarray) -> np.ndarray:
        effects = np.array(self.effects, dtype=float)
        known = np.nan_to_num(effects)
        return np.where(np.isnan(effects), relation, known * max(0.0, relation @ known) / max(known @ known, 1e-30))

    def __str__(self) -> str:
        return f"in proportion to the table's {sum(effect is not None for effect in self.effects)} effects"


AdmissibleSet = Annotated[Signed | Interval | Null | Ordering | Geometry | Proportional, Field(discriminator="kind")]


def _nearest_ordered(relation: np.ndarray, pairs: Sequence[tuple[int, ...]]) -> np.ndarray:
    """The nearest point with r[low] <= r[high] for each pair. The dual problem is non-negative least squares."""
    from scipy.optimize import lsq_linear  # slow to import, and `trace` loads this module

    if all(relation[low] <= relation[high] for low, high in pairs):
        return relation
    identity = np.eye(len(relation))
    normals = np.stack([identity[low] - identity[high] for low, high in pairs], 1)
    size = np.abs(relation).max()
    return relation - size * normals @ lsq_linear(normals, relation / size, (0, np.inf), "bvls", tol=1e-14).x
