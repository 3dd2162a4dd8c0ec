"""Controlled-revision metrics (E.4): did the targets move, and did anything else?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr
from scipy.stats import rankdata

from model.cohort.cohort import visit_pairs
from tools.evaluate.claims import attribution_mass, top_edges

EPSILON = 1e-8
TOP_SHARE = 0.1
NATURAL_QUANTILE = 0.95
MIN_RETEST_PAIRS = 3  # two points always correlate perfectly

_Seeds = slice | np.ndarray


@dataclass(frozen=True)
class Behaviour:
    """What a model does on some scans: `predicted` is seeds x scans, and `importance` is seeds x edges."""

    predicted: np.ndarray
    importance: np.ndarray


def gap_closure(before: np.ndarray | float, after: np.ndarray | float, ideal: float | None) -> np.ndarray:
    """The share of the gap to `ideal` that was closed (Eq. 101) or, with no ideal, the relative rise (Eq. 102)."""
    before, after = np.asarray(before, dtype=np.float64), np.asarray(after, dtype=np.float64)
    if ideal is None:
        return (after - before) / np.maximum(np.abs(before), EPSILON)
    gap = np.abs(before - ideal)
    return (gap - np.abs(after - ideal)) / np.maximum(gap, EPSILON)


def progress(closures: np.ndarray) -> np.ndarray | None:
    """From seeds x targets, each seed's share of improved targets (Eq. 103). A NaN closure is no improvement."""
    return (np.asarray(closures) > 0).mean(axis=1) if np.size(closures) else None


def drift_distances(
    first: Behaviour, second: Behaviour, scans: pd.DataFrame, targeted: np.ndarray
) -> dict[str, np.ndarray]:
    """Table 8's distances between matched seeds, one value a seed, for each dimension that the scans can support.

    scans: `subject`, `age` and, where known, `sex`. targeted: a mask of the edges that attribution drift leaves out.
    """
    if first.predicted.shape != second.predicted.shape or first.importance.shape != second.importance.shape:
        raise ValueError("Expected two behaviours with the same seeds, scans and edges.")
    seeds = len(first.predicted)
    both = Behaviour(np.vstack([first.predicted, second.predicted]), np.vstack([first.importance, second.importance]))
    return _distances(both, slice(seeds), slice(seeds, None), scans, targeted)


def natural_thresholds(parent: Behaviour, scans: pd.DataFrame, targeted: np.ndarray) -> dict[str, float]:
    """How far independently trained seeds lie apart on each dimension (Eq. 104). One seed gives no thresholds."""
    if len(parent.predicted) < 2:
        return {}
    first, second = np.triu_indices(len(parent.predicted), k=1)
    distances = _distances(parent, first, second, scans, targeted)
    return {name: float(np.quantile(values, NATURAL_QUANTILE)) for name, values in distances.items()}


def drift(distances: Mapping[str, np.ndarray], thresholds: Mapping[str, float]) -> np.ndarray | None:
    """Each seed's share of dimensions that moved beyond their threshold (Eq. 105-106). NaN counts as moved."""
    moved = [~(values <= thresholds[name]) for name, values in distances.items() if name in thresholds]
    return np.mean(moved, axis=0) if moved else None


def _distances(
    behaviour: Behaviour, first: _Seeds, second: _Seeds, scans: pd.DataFrame, targeted: np.ndarray
) -> dict[str, np.ndarray]:
    """Each seed is summarised once, however many pairs it is in."""
    predicted = behaviour.predicted.astype(np.float64)
    importance = behaviour.importance[:, ~np.asarray(targeted, dtype=bool)]

    def rank_distance(values: np.ndarray) -> np.ndarray:
        # For unit vectors this is (1 - rho) / 2, and it is exactly zero where the ranks are the same.
        ranks = _unit(rankdata(values, axis=1))
        return np.square(ranks[first] - ranks[second]).sum(axis=1) / 4

    distances = {name: np.abs(v[first] - v[second]) for name, v in _error_summaries(predicted, scans).items()}
    if len(scans) > 1:
        distances["prediction_ranking"] = rank_distance(predicted)
    if importance.shape[1] > 1:
        top = top_edges(importance, TOP_SHARE)
        entropy = entr(attribution_mass(importance)).sum(axis=1)
        either = np.maximum((top[first] | top[second]).sum(axis=1), 1)
        distances["attribution_ranking"] = rank_distance(importance)
        distances["top_edges"] = (top[first] ^ top[second]).sum(axis=1) / either
        distances["attribution_entropy"] = np.abs(entropy[first] - entropy[second])
    return distances


def _error_summaries(predicted: np.ndarray, scans: pd.DataFrame) -> dict[str, np.ndarray]:
    """The dimensions that are one number a seed, and need repeat scans or both sexes."""
    ages = scans["age"].to_numpy(dtype=np.float64)
    gap = predicted - ages
    earlier, later = visit_pairs(scans)
    summaries = {}
    if len(earlier):
        summaries["longitudinal_delta_mae"] = np.abs(gap[:, later] - gap[:, earlier]).mean(axis=1)
    if len(earlier) >= MIN_RETEST_PAIRS:
        # Without the age trend, which a person's visits share whatever the model does.
        trend = _unit(ages)
        residual = gap - (gap * trend).sum(axis=1, keepdims=True) * trend
        summaries["residual_retest"] = (_unit(residual[:, earlier]) * _unit(residual[:, later])).sum(axis=1)
    if "sex" in scans:
        female, male = (scans["sex"].isin([sex]).to_numpy() for sex in "FM")
        if female.any() and male.any():
            summaries["sex_mae_gap"] = np.abs(gap[:, female]).mean(axis=1) - np.abs(gap[:, male]).mean(axis=1)
    return summaries


def _unit(values: np.ndarray) -> np.ndarray:
    """Centred and of length one along the last axis, so that a dot product is a correlation. A constant is zero."""
    centred = values - values.mean(axis=-1, keepdims=True)
    length = np.linalg.norm(centred, axis=-1, keepdims=True)
    return centred / np.where(length < EPSILON, np.inf, length)
