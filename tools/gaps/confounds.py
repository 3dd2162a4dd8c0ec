"""How much of the gap goes with site and with motion, and which pairs of networks carry that."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import orth

from model.cohort.splits import linked
from tools.evaluate.intervals import statistic_interval
from tools.gaps.norm import FEWEST_FOR_MORE, age_curve, covariates
from tools.records.gaps import Carrier, Estimate, GapConfound

ALPHA = 0.05
MOST_CARRIERS = 5


def gap_confounds(controls: pd.DataFrame, parts: pd.DataFrame) -> Iterator[GapConfound]:
    """On one scan of each family, so that the tests hold. `parts` has the rows of `controls`, and a column a pair."""
    table = covariates(controls)[~pd.Series(linked(controls)).duplicated().to_numpy()]
    for name in ("site", "mean_fd"):
        people = table.dropna(subset=name)
        if len(people) < FEWEST_FOR_MORE or people[name].nunique() < 2 or people["age"].nunique() < 2:
            continue
        ages = people["age"].to_numpy()
        curve = orth(age_curve(ages, ages, len(people)))
        columns = (pd.get_dummies(people[name]) if name == "site" else people[[name]]).to_numpy(float)
        values = np.column_stack([people["gap"], parts.loc[people.index]])
        values, columns = (each - curve @ (curve.T @ each) for each in (values, columns))
        basis = orth(columns, 1e-9)
        terms, spare = basis.shape[1], len(people) - curve.shape[1] - basis.shape[1]
        if spare < 2:
            continue
        effects = basis.T @ values
        shares = np.square(effects).sum(0) / np.square(values).sum(0).clip(min=1e-12)
        p = stats.beta.sf(shares, terms / 2, spare / 2)
        yield GapConfound(
            name=name,
            people=len(people),
            share=max(0.0, 1 - (1 - shares[0]) * (terms + spare) / spare),
            p=p[0],
            families=_carriers(effects, p[1:], parts.columns) if p[0] < ALPHA else (),
        )


def sensitivity(controls: pd.DataFrame, seed: int) -> Estimate | None:
    """The slope of brain age on age within sites. Below 1, a year of gap stands for more than a year of ageing."""
    table = covariates(controls)
    ages, gaps = (
        table[["age", "gap"]] - table.groupby("site", dropna=False)[["age", "gap"]].transform("mean")
    ).values.T

    def slope(rows: np.ndarray) -> float | None:
        return 1 + ages[rows] @ gaps[rows] / spread if (spread := ages[rows] @ ages[rows]) > 1e-9 else None

    if (value := slope(np.arange(len(table)))) is None:
        return None
    return Estimate(value=value, interval=statistic_interval(slope, linked(table), seed, resamples=1000))


def age_bias(controls: pd.DataFrame) -> pd.DataFrame:
    """Each person counts once. Predictions regress to the mean, so the young usually look older."""
    people = controls.dropna(subset="gap").groupby("subject")[["age", "gap"]].mean()
    bands = people.groupby(pd.qcut(people["age"], 4, labels=False, duplicates="drop").fillna(0)).agg(
        youngest=("age", "min"), oldest=("age", "max"), people=("gap", "size"), gap=("gap", "mean"), se=("gap", "sem")
    )
    margin = bands.pop("se") * stats.t.ppf(0.975, bands["people"] - 1)
    return bands.assign(low=bands["gap"] - margin, high=bands["gap"] + margin).reset_index(drop=True)


def _carriers(effects: np.ndarray, p: np.ndarray, pairs: pd.Index) -> tuple[Carrier, ...]:
    """`effects` has the confound's effect on the gap, and then on each pair's part of it."""
    whole = effects[:, 0]
    shares, q = whole @ effects[:, 1:] / (whole @ whole), stats.false_discovery_control(p)
    order = [each for each in np.argsort(-shares) if q[each] < ALPHA and shares[each] > 0]
    return tuple(Carrier(pair=pairs[each], share=shares[each], q=q[each]) for each in order[:MOST_CARRIERS])
