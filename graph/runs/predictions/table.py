"""The table of predictions, which is the same for a run's own scans and for new ones."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from graph.runs.predictions.files import Calibration
from graph.runs.spreadsheet import with_numbers
from model.cohort.cohort import Cohort
from model.predictors.network import Network
from model.scans import Scans, slices
from tools.evaluate.accuracy import paired_difference
from tools.gaps.norm import COVARIATES, FEWEST_CONTROLS, corrected
from tools.gaps.pairs import NetworkPairs
from tools.records.base import Record
from tools.records.summary import Difference

ENTRIES_AT_ONCE = 2**22  # of matrices, which bounds memory whatever the number of scans
FEW_CONTROLS = 30
BEYOND_TRAINING = 0.1  # of the range of training ages: how far a prediction may lie outside it unflagged
# The cohort's columns cannot take these names, whether or not a table has them.
RESERVED = ("gap_adjusted", "fold", "invented", "gaps_distorted")


class Ages(NamedTuple):
    """Seeds x scans, in years."""

    parent: np.ndarray
    refined: np.ndarray
    brain: np.ndarray  # the refined model's linear read-out
    parts: np.ndarray  # of that, x pairs of networks


def predict_ages(parent: Network, refined: Network, cohort: Cohort, pairs: NetworkPairs | None = None) -> Ages:
    """Missing edges are filled with the training mean."""
    networks = parent, refined, refined.straightened()
    ages: dict[Network, list[np.ndarray]] = {network: [] for network in networks}  # which may be one and the same
    parts = []
    for rows in slices(len(cohort), ENTRIES_AT_ONCE // len(cohort.regions) ** 2):
        scans = Scans.of(cohort.take(rows), parent.encoder.baseline)
        for network, found in ages.items():
            found.append(network.predict(scans.matrices).double().cpu().numpy())
        parts.append(pairs.parts(scans) if pairs else np.zeros((len(parent.seeds), len(scans), 0)))
    return Ages(*(np.concatenate(each, 1) for each in (*map(ages.__getitem__, networks), parts)))


def prediction_table(
    scans: pd.DataFrame, ages: Ages, outlying: pd.Series, calibration: Calibration, invented: bool
) -> pd.DataFrame:
    """Before any correction. People whose `split` is train get no gap, as the model was fitted to their ages."""
    in_training, predicted = scans["split"] == "train", ages.refined.mean(0)
    youngest, oldest = calibration.training_ages
    beyond = np.maximum(youngest - predicted, predicted - oldest) > BEYOND_TRAINING * (oldest - youngest)
    table = scans.filter(["subject", "session", "family", "split", "age"]).assign(
        predicted_age=predicted,
        parent_predicted_age=ages.parent.mean(0),
        seed_sd=ages.refined.std(0, ddof=1),
        brain_age=ages.brain.mean(0),
        gap=(ages.brain.mean(0) - scans["age"]).mask(in_training),
        gap_corrected=np.nan,
        centile=np.nan,
        adjusted_for=None,
        in_training=in_training,
        outlying=outlying,
        extrapolated=(scans["age"] < youngest) | (scans["age"] > oldest) | beyond,
    )
    known = scans.filter(["group", "sex", "site", "mean_fd"])
    others = scans.drop(columns=[*scans.filter(["subject", "session", "family", "split", "age"]), *known])
    others = others.rename(columns=lambda name: f"cohort_{name}" if name in (*table, *RESERVED) else name)
    table = pd.concat([table, known, with_numbers(others)], axis=1)
    return table.assign(invented=True) if invented else table


def with_corrections(table: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(**corrections)
    return table.assign(gap_adjusted=table["gap_corrected"]) if "group" in table else table


def corrected_on(table: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    return with_corrections(table, corrected(table, controls))


class Comparison(Record):
    """The parent against the refined model, on the same scans."""

    people: int
    scans: int
    parent_mae: float
    refined_mae: float
    refined_minus_parent: Difference
    brain_age_mae: float | None = None


def compare_models(table: pd.DataFrame, seed: int, by_site: bool = False) -> Comparison | None:
    """Over the rows of a table of predictions that have an age."""
    table = table.dropna(subset="age")
    if table.empty:
        return None
    predicted = table[["parent_predicted_age", "predicted_age", "brain_age"]].to_numpy().T
    parent, refined, brain = np.abs(predicted - table["age"].to_numpy()).mean(1)
    return Comparison(
        people=table["subject"].nunique(),
        scans=len(table),
        parent_mae=parent,
        refined_mae=refined,
        refined_minus_parent=paired_difference(predicted[[1]], predicted[[0]], table, seed, by_site),
        brain_age_mae=brain,
    )


def gap_notes(table: pd.DataFrame, controls: int, group: str | None) -> Iterator[str]:
    """How the gaps were made. `controls` counts the people on whom they were corrected, who are of `group`."""
    if trained := table["subject"][table["in_training"]].nunique():
        yield f"People in training get no gap, as their predictions are overfitted: {trained} here."
    if counts := Counter(table["adjusted_for"].dropna()).most_common():
        who = f" of the {group} group" if group else ""
        uses = "; ".join(f"{names.replace(' ', ', ')} in {count}" for names, count in counts)
        yield (
            f"gap_corrected is fitted on {controls} people{who} whom the model was not fitted to, each left out of "
            f"their own correction. It is adjusted for {uses} scans."
            + (" So few give a rough fit: `compare` allows for that." if controls < FEW_CONTROLS else "")
        )
    elif table["gap"].notna().any():
        yield f"No gap is corrected: that needs {FEWEST_CONTROLS} controls of different ages outside training."
    if lacking := [name for name in COVARIATES if name in table and any(name not in used for used, _ in counts)]:
        yield (
            f"Not every gap is adjusted for {' and '.join(lacking)}: a value is missing, or too few controls share it. "
            "`adjusted_for` says which are."
        )


def flag_notes(table: pd.DataFrame, ages: tuple[float, float]) -> Iterator[str]:
    if outside := int(table["extrapolated"].sum()):
        yield (
            f"Scans marked `extrapolated`, as their age or prediction lies outside the training ages of {ages[0]:.3g} "
            f"to {ages[1]:.3g} years, or their age outside the controls': {outside}. Their gaps may be far off."
        )
    if unlike := int(table["outlying"].sum()):
        yield f"Scans marked `outlying`, as their connectivity is unlike the training scans': {unlike}. Check them."
