"""Prediction metrics (E.1) for a set of seeds. Intervals resample people and, with `by_site`, sites too."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from tools.evaluate.intervals import Interval, across_sites, bootstrap_interval, statistic_interval
from tools.evaluate.prediction import gap_age_correlation, mae, pcc, slope, within_site_r
from tools.records.summary import Difference, OverSeeds, Scores


def accuracy(predicted: np.ndarray, scans: pd.DataFrame, seed: int, by_site: bool = False) -> Scores:
    """predicted: seeds x scans."""
    average, ages, sites = predicted.mean(0), scans["age"].to_numpy(float), _codes(scans, "site")
    correlation, within = pcc(average, ages), within_site_r(average, ages, sites) if sites.any() else None

    def interval(statistic: Callable[[np.ndarray], float | None]) -> Interval | None:
        people = statistic_interval(statistic, _codes(scans, "subject"), seed, resamples=1000)
        return across_sites(people, statistic, sites, (-1, 1)) if by_site else people

    scores = Scores(
        mae=mae(average, ages),
        pcc=correlation,
        mae_interval=_mean_interval(np.abs(average - ages), scans, seed, by_site, least=0),
        pcc_interval=None if correlation is None else interval(lambda rows: pcc(average[rows], ages[rows])),
        within_site_r=within,
        within_site_r_interval=None
        if within is None
        else interval(lambda rows: within_site_r(average[rows], ages[rows], sites[rows])),
        slope=slope(average, ages),
        gap_age_correlation=gap_age_correlation(average, ages),
    )
    by_seed = {"mae": [mae(row, ages) for row in predicted], "pcc": [pcc(row, ages) for row in predicted]}
    spreads = {name: over_seeds(np.array(values, dtype=float)) for name, values in by_seed.items()}
    return scores.model_copy(update={"over_seeds": {name: each for name, each in spreads.items() if each}})


def paired_difference(
    first: np.ndarray, second: np.ndarray, scans: pd.DataFrame, seed: int, by_site: bool = False
) -> Difference:
    ages = scans["age"].to_numpy(float)
    change = np.abs(first.mean(0) - ages) - np.abs(second.mean(0) - ages)
    return Difference(mae=change.mean(), interval=_mean_interval(change, scans, seed, by_site))


def _mean_interval(
    values: np.ndarray, scans: pd.DataFrame, seed: int, by_site: bool, least: float = -np.inf
) -> Interval | None:
    people, sites = bootstrap_interval(values, _codes(scans, "subject"), seed), _codes(scans, "site")
    return across_sites(people, lambda rows: values[rows].mean(), sites, (least, np.inf)) if by_site else people


def _codes(scans: pd.DataFrame, column: str) -> np.ndarray:
    return pd.factorize(scans.reindex(columns=[column])[column], sort=True, use_na_sentinel=False)[0]


def over_seeds(values: np.ndarray | None) -> OverSeeds | None:
    if values is None or not len(defined := values[np.isfinite(values)]):
        return None
    return OverSeeds(mean=defined.mean(), sd=defined.std(ddof=1) if len(defined) > 1 else None, seeds=len(defined))


def with_metrics(scores: Scores, by_seed: Mapping[str, np.ndarray | None], denominators: Mapping[str, int]) -> Scores:
    """The scores with more metrics, each the mean of its values over seeds."""
    spreads = {name: spread for name, values in by_seed.items() if (spread := over_seeds(values))}
    return scores.model_copy(
        update={name: spread.mean for name, spread in spreads.items()}
        | {"over_seeds": scores.over_seeds | spreads, "denominators": scores.denominators | dict(denominators)}
    )
