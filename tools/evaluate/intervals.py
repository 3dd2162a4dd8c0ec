"""95% percentile bootstrap intervals. Whole subjects are resampled, since one person's scans are not independent.

Both bootstraps draw the same subjects from the same seed.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import stdtrit

RESAMPLES = 2000
FEWEST_SUBJECTS = 5  # with fewer, a bootstrap interval is far too narrow, so there is none
_BATCH = 200  # resamples held at once, which bounds memory on large cohorts

Interval = tuple[float, float]


def bootstrap_interval(
    values: np.ndarray, subjects: np.ndarray, seed: int, resamples: int = RESAMPLES
) -> Interval | None:
    """The interval of the mean over scans of `values`. For a paired interval, pass the differences of two errors."""
    _, codes, scans = np.unique(subjects, return_inverse=True, return_counts=True)
    if len(scans) < FEWEST_SUBJECTS:
        return None
    totals = np.bincount(codes, weights=values)
    means = [totals[drawn].sum(axis=1) / scans[drawn].sum(axis=1) for drawn in _draws(len(scans), seed, resamples)]
    return _central(np.concatenate(means))


def statistic_interval(
    statistic: Callable[[np.ndarray], float | None], subjects: np.ndarray, seed: int, resamples: int = RESAMPLES
) -> Interval | None:
    """The interval of any statistic of the scans' rows, such as `lambda rows: pcc(predicted[rows], ages[rows])`.

    Resamples on which the statistic is undefined are left out. If they outnumber the 5% that lie outside the
    interval, there is none.
    """
    distinct, codes = np.unique(subjects, return_inverse=True)
    if len(distinct) < FEWEST_SUBJECTS:
        return None
    rows = np.arange(len(codes))
    estimates = [
        statistic(rows.repeat(np.bincount(drawn, minlength=len(distinct))[codes]))
        for batch in _draws(len(distinct), seed, resamples)
        for drawn in batch
    ]
    defined = np.array([estimate for estimate in estimates if estimate is not None])
    return _central(defined) if len(defined) >= 0.95 * resamples else None


def across_sites(
    people: Interval | None, statistic: Callable[[np.ndarray], float | None], sites: np.ndarray, bounds: Interval
) -> Interval | None:
    """The interval over `people`, widened to hold for other sites. One site alone gives none.

    Sites are few, and a bootstrap of them is far too narrow. So each is left out in turn (the jackknife, with t).
    """
    names, whole = np.unique(sites), statistic(np.arange(len(sites)))
    if people is None or whole is None or len(names) < 2:
        return None
    estimates = np.array([statistic(np.flatnonzero(sites != name)) for name in names], dtype=float)
    margin = stdtrit(len(names) - 1, 0.975) * np.sqrt((len(names) - 1) * estimates.var())
    low, high = np.clip([min(people[0], whole - margin), max(people[1], whole + margin)], *bounds)
    return (float(low), float(high)) if np.isfinite(margin) else None


def _draws(n_subjects: int, seed: int, resamples: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    for start in range(0, resamples, _BATCH):
        yield rng.integers(n_subjects, size=(min(_BATCH, resamples - start), n_subjects))


def _central(estimates: np.ndarray) -> Interval:
    low, high = np.quantile(estimates, [0.025, 0.975])
    return float(low), float(high)
