"""How likely a source's result is under each true effect, and so how far the sources together favour a claim.

An effect is a slope in residual SDs of connectivity for one SD of age, which is close to a correlation.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tools.records.knowledge import Direction, Size

Z_95 = 1.96
RANGE_IN_SDS = math.sqrt(12)  # the span of evenly spread ages, in their own SDs
MODEST_EFFECT = 0.2  # what a null must have had the power to find
NEGLIGIBLE = 0.1  # a null claims only that the effect is smaller than this
NO_EFFECT = 0.4  # the share of questions on which nothing changes with age
NULLS_PUBLISHED = 0.2  # as a share of the rate for significant results, in a small study
PUBLISHED_ANYWAY = 2000  # the size at which a study has an even chance of appearing whatever it finds
RELATIVE_SPREAD = 0.3  # the SD of an effect over cohorts, as a share of it
COHORT_SPREAD = 0.05  # what another cohort and pipeline add to any estimate, however many people it has

_EFFECTS = np.arange(-40, 41) / 50
_SIZES = _EFFECTS**2 * np.exp(-np.abs(_EFFECTS) / 0.08)  # a gamma density with a mean of 0.24
_PRIOR = np.where(_EFFECTS == 0, NO_EFFECT, (1 - NO_EFFECT) * _SIZES / _SIZES.sum())
_TRUE_IF: dict[Direction, np.ndarray] = {
    "decrease": _EFFECTS < 0,
    "increase": _EFFECTS > 0,
    "null": np.abs(_EFFECTS) < NEGLIGIBLE,
    "unspecified": _EFFECTS != 0,
}
_BY_CHANCE: dict[Direction, float] = {"decrease": 0.4, "increase": 0.4, "null": 0.2, "mixed": 0.8, "unspecified": 0.8}
_phi = NormalDist().cdf


class Support(NamedTuple):
    probability: float
    bayes_factor: float


def support(claim: Direction, log_likelihoods: Iterable[np.ndarray]) -> Support:
    """The chance that a claim is true, and the factor by which the sources have raised its odds."""
    total = sum(log_likelihoods, np.zeros(len(_EFFECTS)))
    posterior, true = _PRIOR * np.exp(total - total.max()), _TRUE_IF[claim]
    odds = posterior[true].sum() / max(posterior[~true].sum(), 1e-12)
    return Support(float(odds / (1 + odds)), float(odds * _PRIOR[~true].sum() / _PRIOR[true].sum()))


def of_report(direction: Direction, n: int, trust: float) -> np.ndarray:
    """The log-likelihood of a published result. With a chance of 1 - `trust`, it says nothing of the truth."""
    falls, rises = _significant(n)
    published = NULLS_PUBLISHED + (1 - NULLS_PUBLISHED) * n / (n + PUBLISHED_ANYWAY)
    null = published * np.maximum(1 - falls - rises, 0)
    chance = {"decrease": falls, "increase": rises, "null": null}.get(direction, falls + rises)
    return np.log(trust * chance / (falls + rises + null) + (1 - trust) * _BY_CHANCE[direction] + 1e-12)


def of_size(size: Size) -> np.ndarray:
    """The log-likelihood of a table's row. A table lists every result, so nothing was selected."""
    variance = (size.se / RANGE_IN_SDS) ** 2 + COHORT_SPREAD**2 + (RELATIVE_SPREAD * _EFFECTS) ** 2
    return -((size.effect / RANGE_IN_SDS - _EFFECTS) ** 2 / variance + np.log(variance)) / 2


def sample_size(size: Size) -> int:
    """How many people of evenly spread ages would give this standard error."""
    return round((RANGE_IN_SDS / size.se) ** 2)


def weight(n: int) -> float:
    """The inverse variance of a random-effects meta-analysis."""
    return 1 / (1 / max(n, 1) + COHORT_SPREAD**2)


def power(n: int) -> float:
    """The chance that `n` people show a modest effect."""
    return _phi(MODEST_EFFECT * math.sqrt(n) - Z_95)


def pooled(sizes: Iterable[Size]) -> Size | None:
    """The weighted mean slope of independent sources, as a change over all of their ages."""
    if len(sizes := list(sizes)) < 2:
        return next(iter(sizes), None)
    ages = min(size.ages[0] for size in sizes), max(size.ages[1] for size in sizes)

    def mean(rows: list[tuple[float, float, float]]) -> tuple[float, float]:
        """Of changes with their errors and years. The error widens where they scatter more than it allows."""
        change, error, years = np.array(rows).T
        change, weights = change * (ages[1] - ages[0]) / years, (years / (ages[1] - ages[0]) / error) ** 2
        centre = np.average(change, weights=weights)
        scatter = weights @ (change - centre) ** 2 / max(len(rows) - 1, 1)
        return float(centre), math.sqrt(max(scatter, 1) / weights.sum())

    effect, se = mean([(size.effect, size.se, size.years) for size in sizes])
    rows = [(size.tangent, size.tangent_se or size.se, size.years) for size in sizes if size.tangent is not None]
    spreads = [size.tangent_sd for size in sizes if size.tangent_sd]
    tangent, tangent_se = mean(rows) if rows else (None, None)
    tangent_sd = sum(spreads) / len(spreads) if spreads else None
    return Size(effect=effect, se=se, ages=ages, tangent=tangent, tangent_se=tangent_se, tangent_sd=tangent_sd)


@lru_cache(maxsize=4096)
def _significant(n: int) -> tuple[np.ndarray, np.ndarray]:
    """For each true effect, the chances of a significant fall and of a significant rise."""
    shift = _EFFECTS * math.sqrt(max(n - 3, 1))
    rises = np.array([_phi(z) for z in (shift - Z_95) / np.hypot(1, RELATIVE_SPREAD * shift)])
    return rises[::-1], rises
