"""Telling Pearson r from Fisher z, and turning both into r.

One scan's z can stay below 1, so scans with the same kind of diagonal are judged together, site by site.
Scans pinned to the test split have no say in how the others are read.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
from scipy.special import bdtr

from model.cohort.reading.matrices import ROUNDING
from model.cohort.reading.records import Log, Scan
from model.cohort.settings import CohortSettings, Values
from model.errors import InputError, some

Diagonal = Literal["unit", "zero", "missing", "infinite", "varying"]
LARGEST_Z = 20  # atanh of the last float64 below 1 is 18.7
MOST_EXTREME = 0.1  # of a scan's edges
_SAVE_CORRELATIONS = "Save correlations: a z statistic is Fisher z times the root of (volumes - 3)."
_ONE_SCALE = "Save all scans on one scale. If all are Fisher z, pass --values z."


@dataclass(frozen=True)
class ScaleClues:
    name: str
    in_test: bool
    site: str
    stated: Values | None
    diagonal: Diagonal
    largest: float  # off the diagonal
    near_one: int  # edges from 0.9 to 1
    extreme: float  # the share of edges that no Fisher z would have: r above 0.95 or below -0.8
    spread: float  # the SD of the edges

    @property
    def beyond(self) -> bool:
        return self.largest > 1 + ROUNDING


def scale_clues(name: str, matrix: np.ndarray, stated: Values | None, scan: Scan) -> ScaleClues:
    size = np.abs(matrix)
    np.fill_diagonal(size, 0)
    largest = float(np.fmax.reduce(size, axis=None))
    if largest == math.inf:  # two copies of one parcel
        largest = max(float(size[np.isfinite(size)].max()), 1 + 2 * ROUNDING)
    step = 1 + len(matrix) // 16  # some rows show how the edges are spread
    edges = matrix[::step][(size[::step] > 0) & (size[::step] < LARGEST_Z)]
    count = len(edges) or 1
    return ScaleClues(
        name,
        scan.in_test,
        scan.cells.get("site", ""),
        stated,
        _kind_of(matrix.diagonal(), largest),
        largest,
        near_one=int(np.count_nonzero(size > 0.9)) // 2 if largest > 0.9 else 0,
        extreme=int(np.count_nonzero((edges > 1.8) | (edges < -1.1))) / count if largest > 1.1 else 0,
        spread=math.sqrt(max(0, float(edges @ edges) / count - (float(edges.sum()) / count) ** 2)),
    )


def _kind_of(diagonal: np.ndarray, largest: float) -> Diagonal:
    if (diagonal == 1).all():
        return "unit"
    filled = diagonal[~np.isnan(diagonal) & (diagonal != 0)]
    if not len(filled):
        return "missing" if np.isnan(diagonal).all() else "zero"
    if (np.abs(filled - 1) <= ROUNDING).all():
        return "unit"
    alike = (filled == filled[0]).all() or np.isinf(filled).any() or filled.min() > max(7, 2 * largest)
    return "infinite" if filled.min() > 1 and alike else "varying"  # or as near as rounding and clipping let it come


def convert_to_r(
    matrices: np.ndarray, clues: list[ScaleClues], settings: CohortSettings, log: Log
) -> list[tuple[Diagonal, Values | None, Values]]:
    """In place. Returns each kind of file that was met: its diagonal, the scale that it states, and its scale."""
    tangent = settings.connectivity == "tangent"
    declared = "z" if tangent else settings.values
    if tangent:
        log.note("Tangent values were put between -1 and 1 by tanh, which keeps their order and sign.")
    groups: dict[tuple[Diagonal, Values | None], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, one in enumerate(clues):
        if one.largest:  # an empty matrix says nothing
            groups[one.diagonal, one.stated][one.site].append(place)
    met = []
    for (diagonal, stated), places in groups.items():
        sites = {site: [clues[place] for place in own] for site, own in places.items()}
        given = stated or declared
        scales = dict.fromkeys(sites, given) if given else _infer_scales(sites, log)
        for site, scale in scales.items():
            _refuse_impossible_edges(sites[site], scale, tangent)
            for place in places[site]:
                if scale == "z":
                    np.tanh(matrices[place], out=matrices[place])
                elif clues[place].largest > 1:
                    np.clip(matrices[place], -1, 1, out=matrices[place])
            met.append((diagonal, stated, scale))
    if not declared:
        _refuse_unlike_sites(clues)
    return list(dict.fromkeys(met))


def _refuse_impossible_edges(scans: list[ScaleClues], scale: Values, tangent: bool) -> None:
    worst = max(scans, key=lambda one: one.largest)
    if worst.largest > (1 + ROUNDING if scale == "r" else LARGEST_Z):
        remedy = (
            "Correct the file, or pass --values z if every scan is Fisher z."
            if worst.largest <= LARGEST_Z
            else _SAVE_CORRELATIONS
        )
        expected = "Pearson r" if scale == "r" else "Pearson r or Fisher z"
        raise InputError(f"{worst.name}: expected {expected}, and found an edge of {worst.largest:.4g}. {remedy}")
    extreme = [one for one in scans if one.extreme > MOST_EXTREME] if scale == "z" and not tangent else []
    if extreme and (2 * len(extreme) > len(scans) or any(one.largest > 4 for one in extreme)):
        worst = max(extreme, key=lambda one: one.largest)
        raise InputError(
            f"{worst.name}: expected Pearson r or Fisher z, but its edges reach {worst.largest:.3g}, and "
            f"{worst.extreme:.0%} of them are too strong for Fisher z. They look like z statistics, or standardised "
            f"values. {_SAVE_CORRELATIONS}"
        )


def _infer_scales(sites: dict[str, list[ScaleClues]], log: Log) -> dict[str, Values]:
    """The scale of each site's scans, which all have the same kind of diagonal."""
    everyone = [one for scans in sites.values() for one in scans]
    diagonal = everyone[0].diagonal
    if diagonal == "varying":
        raise InputError(
            f"{everyone[0].name}: the diagonal varies, as a covariance's does, and correlations were expected. "
            "If the edges are correlations, pass --values r or --values z."
        )
    if diagonal == "infinite":
        return dict.fromkeys(sites, "z")
    judges = {site: [one for one in scans if not one.in_test] or scans for site, scans in sites.items()}
    pooled = [one for one in everyone if not one.in_test] or everyone
    in_z = {site: scans for site, scans in judges.items() if _are_z(scans) and (len(scans) > 2 or _are_z(pooled))}
    for scans in in_z.values():
        _refuse_mixture(scans)
    if not (models := [one for scans in in_z.values() for one in scans if not one.in_test or pooled is everyone]):
        rest = _without_edges_above_one(pooled, log)
        return {site: "z" if site in in_z else rest for site in sites}
    chance = 1 - (sum(one.beyond for one in models) + 1) / (len(models) + 2)  # that a scan in z stays below 1
    scales: dict[str, Values] = {}
    for site, scans in judges.items():
        scales[site] = "r" if _are_r(scans) else "z"
        if scales[site] == "z" and not any(one.beyond for one in scans) and chance ** len(scans) < 1e-4:
            raise InputError(
                f"{scans[0].name}: the sites seem to be on different scales. The edges of {some(in_z, 3)} pass 1, as "
                f"Fisher z does, and those of {site or 'the scans with no site'} never do. {_ONE_SCALE}"
            )
    if in_r := [site for site, scale in scales.items() if scale == "r"]:
        log.note(f"The scans of {some(in_r)} were read as r, and the other sites' as Fisher z.")
    return scales


def _are_z(scans: list[ScaleClues]) -> bool:
    """A rare edge above 1 is a damaged file, or an unusual z. Reading it as r refuses it by name."""
    fewest = {"unit": 0.5, "zero": 0.25, "missing": 0}[scans[0].diagonal]
    return sum(one.beyond for one in scans) > fewest * len(scans)


def _are_r(scans: list[ScaleClues]) -> bool:
    """z that often comes near 1 also passes it."""
    return not any(one.beyond for one in scans) and sum(one.near_one for one in scans) >= 30


def _without_edges_above_one(scans: list[ScaleClues], log: Log) -> Values:
    if scans[0].diagonal == "unit" or _are_r(scans) or any(one.beyond for one in scans):
        return "r"
    if scans[0].diagonal == "missing":
        raise InputError(
            f"{scans[0].name}: with NaN on the diagonal and no edge above 1, these may be r or Fisher z. "
            "Say which with --values r or --values z."
        )
    log.note("With a zero diagonal and no edge above 1, r was assumed. If not, pass --values z.")
    return "r"


def _refuse_mixture(scans: list[ScaleClues]) -> None:
    """Scans in r among scans in z, with no site to part them, show in two ways.

    Their strongest edges crowd just below 1, where z's lie as often just above. Or they come in one long stretch.
    """
    above = [one.largest for one in scans if one.beyond]
    below = [one for one in scans if one.largest > 0.85 and not one.beyond]
    just_above = sum(largest < 1.15 for largest in above)
    if not (np.median(above) > 1.2 and bdtr(just_above, just_above + len(below), 0.4) < 1e-3):
        stretches = [list(own) for beyond, own in groupby(scans, lambda one: one.beyond) if not beyond]
        below = max(stretches, key=len, default=[])
        chance = 1 - (len(above) + 1) / (len(scans) - len(below) + 2)
        if len(below) < 10 or len(scans) * chance ** len(below) > 1e-6:
            return
    raise InputError(
        f"{below[0].name}: the scans seem to be on different scales. The edges of {len(above)} pass 1, as Fisher z "
        f"does, while those of {len(below)}, this one among them, stop short of it, as r does. {_ONE_SCALE}"
    )


def _refuse_unlike_sites(clues: list[ScaleClues]) -> None:
    """Real sites differ by less than half in the spread of their edges, and r and z by little more."""
    spreads = defaultdict(list)
    for one in clues:
        if one.spread:
            spreads[one.site].append(one.spread)
    typical = sorted((float(np.median(own)), site) for site, own in spreads.items() if len(own) > 2)
    if typical and typical[-1][0] > 3 * typical[0][0]:
        (low, narrow), (high, wide) = typical[0], typical[-1]
        raise InputError(
            f"The sites seem to be on different scales: the edges have an SD of {high:.2g} at {wide}, and of {low:.2g} "
            f"at {narrow}. Extract the same kind of connectivity at every site. If you did, pass --values r or z."
        )
