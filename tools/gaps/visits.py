"""Repeat scans: how the gap changes within a person, and how well it repeats."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from model.cohort.cohort import SHORTEST_INTERVAL_YEARS
from model.cohort.splits import linked
from tools.evaluate.intervals import FEWEST_SUBJECTS, statistic_interval
from tools.records.gaps import Estimate, Visits


def visit_findings(table: pd.DataFrame, seed: int) -> Iterator[Visits]:
    """For each group in which enough people have a corrected gap twice."""
    table = table.dropna(subset="gap_corrected").sort_values(["subject", "age"], kind="stable")
    before = table.groupby("subject")[["age", "gap", "gap_corrected"]].shift()
    pairs = table.assign(
        years=table["age"] - before["age"], error=table["gap"] - before["gap"], earlier=before["gap_corrected"]
    ).dropna(subset="years")
    for group, own in pairs.groupby("group") if "group" in pairs else [(None, pairs)]:
        if (people := own["subject"].nunique()) >= FEWEST_SUBJECTS:
            yield Visits(
                group=group,
                people=people,
                pairs=len(own),
                mean_years_apart=own["years"].mean(),
                reliability=_reliability(own, seed),
                **_changes(own[own["years"] >= SHORTEST_INTERVAL_YEARS], seed),
            )


def _reliability(pairs: pd.DataFrame, seed: int) -> Estimate | None:
    """ICC(3,1) of consecutive scans. A shift that all people share is change, and is reported as such."""
    first, second = pairs[["earlier", "gap_corrected"]].to_numpy().T

    def icc(rows: np.ndarray) -> float | None:
        between, within = np.var(first[rows] + second[rows]), np.var(first[rows] - second[rows])
        return (between - within) / (between + within) if between + within > 1e-12 else None

    return _estimate(icc, pairs, seed)


def _changes(pairs: pd.DataFrame, seed: int) -> dict[str, Estimate | None]:
    """Rates are ratios of sums, since a short interval makes a person's own rate wild."""
    if pairs["subject"].nunique() < FEWEST_SUBJECTS:
        return {}
    years, error, earlier, later = pairs[["years", "error", "earlier", "gap_corrected"]].to_numpy().T
    statistics = {
        "gap_change": lambda rows: (later[rows] - earlier[rows]).sum() / years[rows].sum(),
        "mean_change": lambda rows: 1 + error[rows].sum() / years[rows].sum(),
        "temporal_direction": lambda rows: (years[rows] + error[rows] > 0).mean(),
        "change_error": lambda rows: np.abs(error[rows]).mean(),
    }
    return {name: _estimate(statistic, pairs, seed) for name, statistic in statistics.items()}


def _estimate(statistic: Callable[[np.ndarray], float | None], pairs: pd.DataFrame, seed: int) -> Estimate | None:
    if (value := statistic(np.arange(len(pairs)))) is None:
        return None
    return Estimate(value=value, interval=statistic_interval(statistic, linked(pairs), seed, resamples=1000))
