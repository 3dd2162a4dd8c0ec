"""Telling Pearson r from Fisher z, and turning both into r.

One scan's z can stay below 1, so scans with the same kind of diagonal are judged together. Scans pinned to the test
split have no say in how the others are read.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from model.cohort.reading.matrices import ROUNDING
from model.cohort.reading.records import Log
from model.cohort.settings import CohortSettings, Values
from model.errors import InputError

Diagonal = Literal["unit", "zero", "missing", "infinite", "varying"]
LARGEST_Z = 20  # atanh of the last float64 below 1 is 18.7


@dataclass(frozen=True)
class ScaleClues:
    name: str
    in_test: bool
    stated: Values | None
    diagonal: Diagonal
    largest: float  # off the diagonal
    near_one: int  # edges from 0.9 to 1


def scale_clues(name: str, matrix: np.ndarray, stated: Values | None, in_test: bool) -> ScaleClues:
    size = np.abs(matrix)
    np.fill_diagonal(size, 0)
    largest = float(np.fmax.reduce(size, axis=None))
    if np.isinf(largest):  # two copies of one parcel
        largest = max(float(size[np.isfinite(size)].max()), 1 + 2 * ROUNDING)
    diagonal = matrix.diagonal()
    filled = diagonal[~np.isnan(diagonal) & (diagonal != 0)]
    kind: Diagonal
    if not len(filled):
        kind = "missing" if np.isnan(diagonal).all() else "zero"
    elif (np.abs(filled - 1) <= ROUNDING).all():
        kind = "unit"
    elif filled.min() > 1 and (
        (filled == filled[0]).all() or np.isinf(filled).any() or filled.min() > max(7, 2 * largest)
    ):
        kind = "infinite"  # or as near as rounding and clipping let it come
    else:
        kind = "varying"
    return ScaleClues(name, in_test, stated, kind, largest, int(np.count_nonzero(size > 0.9)) // 2)


def convert_to_r(
    matrices: np.ndarray, clues: list[ScaleClues], settings: CohortSettings, log: Log
) -> dict[tuple[Diagonal, Values | None], Values]:
    """In place. Returns the scale of each kind of file that was met: its diagonal, and the scale that it states."""
    declared = "z" if settings.connectivity == "tangent" else settings.values
    if settings.connectivity == "tangent":
        log.note("Tangent values were put between -1 and 1 by tanh, which keeps their order and sign.")
    groups: dict[tuple[Diagonal, Values | None], list[int]] = defaultdict(list)
    for place, one in enumerate(clues):
        if one.largest:  # an empty matrix says nothing
            groups[one.diagonal, one.stated].append(place)
    met = {}
    for (diagonal, stated), places in groups.items():
        group = [clues[place] for place in places]
        scale = stated or declared or _infer_scale([one for one in group if not one.in_test] or group, log)
        worst = max(group, key=lambda one: one.largest)
        if worst.largest > (1 + ROUNDING if scale == "r" else LARGEST_Z):
            remedy = "Correct the file, or pass --values z." if worst.largest <= LARGEST_Z else "Save correlations."
            expected = "Pearson r" if scale == "r" else "Pearson r or Fisher z"
            raise InputError(f"{worst.name}: expected {expected}, and found an edge of {worst.largest:.4g}. {remedy}")
        for place in places:
            if scale == "z":
                np.tanh(matrices[place], out=matrices[place])
            elif clues[place].largest > 1:
                np.clip(matrices[place], -1, 1, out=matrices[place])
        met[diagonal, stated] = scale
    return met


def _infer_scale(group: list[ScaleClues], log: Log) -> Values:
    diagonal = group[0].diagonal
    beyond = sum(one.largest > 1 + ROUNDING for one in group) / len(group)
    if diagonal == "varying":
        raise InputError(
            f"{group[0].name}: the diagonal varies, as a covariance's does, and correlations were expected. "
            "If the edges are correlations, pass --values r or --values z."
        )
    if diagonal == "infinite":
        return "z"
    if diagonal == "unit":
        return "z" if beyond > 0.5 else "r"
    if beyond:  # a rare edge above 1 is a damaged file, or an unusual z: reading it as r refuses it by name
        return "z" if diagonal == "missing" or beyond > 0.25 else "r"
    # z that often comes near 1 also passes it.
    bounded = sum(one.near_one for one in group) >= 30
    scale: Values = "r" if bounded or diagonal == "zero" else "z"
    if not bounded:
        other = "z" if scale == "r" else "r"
        log.note(f"With a {diagonal} diagonal and no edge above 1, {scale} was assumed. If not, pass --values {other}.")
    return scale
