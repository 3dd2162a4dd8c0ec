"""The gap that is expected of a control of the same age, sex, site and motion, and how far controls scatter about it.

Predictions regress to the mean, and brains change faster in childhood, so the raw gap falls along a curve with age.
"""

from itertools import compress

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from model.cohort.splits import linked
from tools.gaps.least_squares import left_out_shifts

COVARIATES = ("age", "sex", "site", "mean_fd")
FEWEST_CONTROLS = 5  # for a line with age
FEWEST_FOR_MORE = 15  # for sex, motion and centiles
FEWEST_AT_A_LEVEL = 3  # of one site or sex
CONTROLS_FOR_KNOTS = (0, 0, 30, 60, 120, 240)  # two knots are a straight line
SITE_SLOPE_SD = 0.15  # years a year: how far sites are expected to differ in their trend with age
SPREAD_PRIOR = 20  # in people: the spread is taken to be the same everywhere, until more than so many say otherwise


def corrected(scans: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    """`gap_corrected`, `centile` and `adjusted_for`, for each scan that has a `gap`.

    The gaps of `controls` must be from a model that was not fitted to them. Someone who is among the controls, or has
    a relative there, is corrected by the fit that leaves out their family.
    """
    result = pd.DataFrame({"gap_corrected": np.nan, "centile": np.nan, "adjusted_for": np.nan}, scans.index)
    result = result.astype({"adjusted_for": object})
    scans = scans.dropna(subset="gap")
    both = covariates(pd.concat([controls, scans], ignore_index=True))
    units, fitted = pd.factorize(linked(both))[0], np.arange(len(both)) < len(controls)
    count = len(set(units[fitted]))
    if scans.empty or count < FEWEST_CONTROLS or controls["age"].nunique() < 2:
        return result

    gaps = both["gap"].to_numpy(float)
    root = both[fitted].groupby("subject")["gap"].transform("size").to_numpy()[:, None] ** -0.5  # a person counts once
    design, penalties, known = _design(both, fitted, units)
    weighted = design[fitted] * root
    inverse = np.linalg.inv(weighted.T @ weighted + np.diag(penalties))
    residuals = gaps - design @ (inverse @ (weighted.T @ (root[:, 0] * gaps[fitted])))
    shifts = left_out_shifts(weighted, inverse, root * residuals[fitted, None], units[fitted])[..., 0]
    own = units < count
    residuals[own] += (design[own] * shifts[units[own]]).sum(1)

    result.loc[scans.index, "gap_corrected"] = residuals[~fitted]
    result.loc[scans.index, "adjusted_for"] = [" ".join(compress(COVARIATES, row)) for row in known[~fitted].to_numpy()]
    if count >= FEWEST_FOR_MORE:
        standard = residuals / _spread(both, fitted, units, np.abs(residuals))
        centiles = 100 * np.arange(1, len(controls) + 1) / (len(controls) + 1)
        result.loc[scans.index, "centile"] = np.interp(standard[~fitted], np.sort(standard[fitted]), centiles)
    return result


def covariates(scans: pd.DataFrame) -> pd.DataFrame:
    """The table with every covariate, empty where unknown, and with one spelling for each site and sex."""
    scans = scans.assign(**{name: np.nan for name in COVARIATES if name not in scans})
    levels = {name: scans[name].astype("string").str.casefold().astype(object) for name in ("sex", "site")}
    return scans.assign(**levels, age=scans["age"].astype(float), mean_fd=scans["mean_fd"].astype(float))


def age_curve(ages: np.ndarray, fitted: np.ndarray, people: int) -> np.ndarray:
    """A natural spline's basis, which spans the constant, and goes on in a straight line beyond the `fitted` ages."""
    shares = np.linspace(0, 1, min(sum(people >= needed for needed in CONTROLS_FOR_KNOTS), len(np.unique(fitted))))
    # Halfway between quantiles and even steps, so that a few old people among many students still get a knot.
    knots = (np.quantile(fitted, shares) + fitted.min() + shares * np.ptp(fitted)) / 2
    spline, inside = CubicSpline(knots, np.eye(len(knots)), bc_type="natural"), ages.clip(knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (ages - inside)[:, None]


def _design(table: pd.DataFrame, fitted: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The columns, their penalties, and the covariates that each scan has. An unknown one is the controls' average."""
    ages, people = table["age"].to_numpy(), len(set(units[fitted]))
    columns = [age_curve(ages, ages[fitted], people)]
    known = pd.DataFrame({name: name == "age" for name in COVARIATES}, table.index)
    levels = {name: _indicators(table[name], fitted, units) for name in ("sex", "site")}
    for name in ("sex", "site") if people >= FEWEST_FOR_MORE else ("site",):
        known[name] = levels[name].any(1)
        if known[name].any():
            columns.append((levels[name] - levels[name][fitted & known[name]].mean(0)) * known[[name]].to_numpy())
    motion = table["mean_fd"]
    if len(set(units[fitted & motion.notna()])) >= FEWEST_FOR_MORE and motion[fitted].nunique() > 1:
        known["mean_fd"] = motion.notna()
        columns.append(((motion - motion[fitted].mean()) / motion[fitted].std()).fillna(0).to_numpy()[:, None])
    free, sites = np.hstack(columns), levels["site"]
    slopes = sites * (ages[:, None] - ages[fitted] @ sites[fitted] / sites[fitted].sum(0))
    noise = np.var(table["gap"][fitted] - free[fitted] @ np.linalg.lstsq(free[fitted], table["gap"][fitted])[0])
    penalties = np.r_[np.full(free.shape[1], 1e-6), np.full(slopes.shape[1], 1e-6 + noise / SITE_SLOPE_SD**2)]
    return np.hstack([free, slopes]), penalties, known


def _indicators(values: pd.Series, fitted: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Scans x levels, for the levels that enough controls have."""
    people = pd.Series(units[fitted]).groupby(values[fitted].to_numpy()).nunique()
    codes = people.index[people >= FEWEST_AT_A_LEVEL].get_indexer(values)
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(float)


def _spread(table: pd.DataFrame, fitted: np.ndarray, units: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The size of a control's error at each scan's age and site, relative to the average."""
    ages = table["age"].to_numpy().clip(table["age"][fitted].min(), table["age"][fitted].max())
    design = np.hstack([age_curve(ages, ages[fitted], fitted.sum() // 4), _indicators(table["site"], fitted, units)])
    gram = design[fitted].T @ design[fitted] + SPREAD_PRIOR * np.eye(design.shape[1])
    excess = errors[fitted] / max(errors[fitted].mean(), 1e-9) - 1
    return (1 + design @ np.linalg.solve(gram, design[fitted].T @ excess)).clip(min=0.25)
