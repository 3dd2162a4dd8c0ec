"""One regression for many outcomes, with errors that hold under unequal spread, repeat visits and relatives."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import orth

from model.cohort.splits import linked
from tools.gaps.least_squares import by_size, left_out_shifts

MOST_FAMILIES = 1000  # on which the variances are estimated, which is slow; all are used for the coefficients
LARGEST_VARIANCE = 1000  # of an intercept, over that of a scan


class Coefficients(NamedTuple):
    """Columns x outcomes. A column that the others leave no room for is NaN."""

    values: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray
    residual_sd: float  # of the first outcome


def regress(outcomes: np.ndarray, design: np.ndarray, scans: pd.DataFrame) -> Coefficients:
    """Least squares with HC3 errors. Where scans are related, a mixed model, with errors that leave out each family.

    The first outcome settles the weights of the scans, so that the coefficients of its parts add up to its own.
    """
    units, rank = linked(scans), np.linalg.matrix_rank(design)
    plain = outcomes[:, 0] - design @ np.linalg.lstsq(design, outcomes[:, 0])[0]
    if units.max() + 1 < len(units):
        both = _whitened(np.hstack([design, outcomes]), design, plain, units, pd.factorize(scans["subject"])[0])
        design, outcomes = np.hsplit(both, [design.shape[1]])
    gram = design.T @ design
    inverse = np.linalg.pinv(gram, rcond=1e-11, hermitian=True)
    influence = design @ inverse
    values = influence.T @ outcomes
    errors = np.linalg.norm(left_out_shifts(design, inverse, outcomes - design @ values, units), axis=0)
    # A coefficient that rests on a few families has as few degrees of freedom, however many others there are.
    weights = pd.DataFrame(influence**2).groupby(units).sum().to_numpy()
    freedom = (weights.sum(0) ** 2 / np.square(weights).sum(0).clip(min=1e-300)).clip(1, max(1, len(units) - rank))
    values[~np.isclose((inverse @ gram).diagonal(), 1, atol=1e-4)] = np.nan
    margin = stats.t.ppf(0.975, freedom)[:, None] * errors
    p = 2 * stats.t.sf(np.abs(values) / errors.clip(min=1e-12), freedom[:, None])
    return Coefficients(values, values - margin, values + margin, p, (plain @ plain / max(1, len(plain) - rank)) ** 0.5)


def _whitened(
    columns: np.ndarray, design: np.ndarray, outcome: np.ndarray, units: np.ndarray, people: np.ndarray
) -> np.ndarray:
    """The columns, with the likeness of each family's scans taken out."""
    used = np.isin(units, np.argsort(-np.bincount(units), kind="stable")[:MOST_FAMILIES])
    family, person = _variances(outcome[used], orth(design[used]), units[used], people[used])
    result = np.empty_like(columns)
    for rows in by_size(units):
        same = people[rows][:, :, None] == people[rows][:, None]
        result[rows] = np.linalg.solve(
            np.linalg.cholesky(np.eye(rows.shape[1]) + family + person * same), columns[rows]
        )
    return result


def _variances(outcome: np.ndarray, design: np.ndarray, units: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """Of a family's intercept and of a person's, over that of a scan. Where the two coincide, the second is zero."""
    from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

    nested = None
    if len(set(units)) < len(set(people)) < len(people):
        members = [
            (own[:, None] == np.unique(own)) * 1.0 for own in (people[units == each] for each in np.unique(units))
        ]
        nested = VCSpec(["person"], [[[str(n) for n in range(each.shape[1])] for each in members]], [members])
    model = MixedLM(outcome / max(outcome.std(), 1e-9), design, units, np.ones((len(units), 1)), nested)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a variance of zero is warned of, and the errors hold whatever the variances
        try:
            fit = model.fit(method="powell")
            ratios = np.array([fit.cov_re[0, 0], fit.vcomp.sum()]) / fit.scale
        except np.linalg.LinAlgError:
            ratios = np.full(2, np.nan)
    # The fit fails where a person's scans are all the same, and so have no variance.
    family, person = np.nan_to_num(ratios, nan=LARGEST_VARIANCE).clip(0, LARGEST_VARIANCE)
    return family, person
