"""Prediction metrics (E.1). Inputs are 1-D, one value a scan; a metric that is undefined is `None`."""

import numpy as np


def mae(predicted: np.ndarray, ages: np.ndarray) -> float:
    """Mean absolute error (Eq. 73). Repeat scans are not averaged first."""
    return float(np.abs(_gap(predicted, ages)).mean())


def pcc(predicted: np.ndarray, ages: np.ndarray) -> float | None:
    """Pearson correlation (Eq. 74), undefined where either side is constant."""
    if _constant(predicted) or _constant(ages):
        return None
    first, second = (each - each.mean() for each in np.array([predicted, ages], dtype=np.float64))
    return min(1.0, max(-1.0, float(first @ second / (first @ first * (second @ second)) ** 0.5)))


def within_site_r(predicted: np.ndarray, ages: np.ndarray, sites: np.ndarray) -> float | None:
    """The correlation once each site's means are removed, which knowing the site cannot raise."""
    _, codes, counts = np.unique(sites, return_inverse=True, return_counts=True)
    predicted, ages = (values - (np.bincount(codes, values) / counts)[codes] for values in (predicted, ages))
    return pcc(predicted, ages)


def slope(predicted: np.ndarray, ages: np.ndarray) -> float | None:
    """The least-squares slope of predicted on true age. Below 1, predictions regress to the mean."""
    if _constant(ages):
        return None
    covariance = np.cov(predicted, ages)
    return float(covariance[0, 1] / covariance[1, 1])


def gap_age_correlation(predicted: np.ndarray, ages: np.ndarray) -> float | None:
    """The correlation of the brain-age gap, predicted minus true age, with true age."""
    return pcc(_gap(predicted, ages), ages)


def _gap(predicted: np.ndarray, ages: np.ndarray) -> np.ndarray:
    # A column against a row would broadcast, and give a plausible but wrong error.
    if np.ndim(ages) != 1 or np.shape(predicted) != np.shape(ages) or len(ages) == 0:
        raise ValueError(f"Expected one prediction for each age; got {np.shape(predicted)} and {np.shape(ages)}.")
    return np.subtract(predicted, ages, dtype=np.float64)


def _constant(values: np.ndarray) -> bool:
    """Constant but for rounding, which would otherwise be correlated as if it were signal."""
    return len(values) < 2 or bool(np.ptp(values) <= 1e-9 * max(1.0, np.abs(values).max()))
