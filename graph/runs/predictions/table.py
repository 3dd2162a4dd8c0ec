"""The table of predictions, which is the same for a run's own scans and for new ones."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from model.cohort.cohort import Cohort
from model.predictors.network import Network
from model.scans import Scans, slices
from tools.evaluate.gaps import COVARIATES, PEOPLE_A_SLOPE, GapModel, adjusted_gaps, corrected_gaps
from tools.evaluate.intervals import bootstrap_interval
from tools.records.base import Record
from tools.records.summary import Difference

ENTRIES_AT_ONCE = 2**22  # of matrices, which bounds memory whatever the number of scans


def predict_ages(parent: Network, refined: Network, cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """Seeds x scans, for each model. Missing edges are filled with the training mean."""
    ages: dict[Network, list[np.ndarray]] = {parent: [], refined: []}  # one entry, if nothing was promoted
    for rows in slices(len(cohort), ENTRIES_AT_ONCE // len(cohort.regions) ** 2):
        matrices = Scans.of(cohort.take(rows), parent.encoder.baseline).matrices
        for network, parts in ages.items():
            parts.append(network.predict(matrices).double().cpu().numpy())
    return np.concatenate(ages[parent], 1), np.concatenate(ages[refined], 1)


def prediction_table(
    scans: pd.DataFrame, parent: np.ndarray, refined: np.ndarray, models: Sequence[GapModel], invented: bool
) -> pd.DataFrame:
    """`scans` has each person's `split`. People in training get no gap, as the model was fitted to their ages."""
    scans = scans.reset_index(drop=True)
    in_training = scans["split"] == "train"
    gaps = (refined.mean(0) - scans["age"]).mask(in_training)
    table = scans.filter(["subject", "session", "family", "split", "age"]).assign(
        predicted_age=refined.mean(0),
        parent_predicted_age=parent.mean(0),
        seed_sd=refined.std(0, ddof=1),
        gap=gaps,
        gap_corrected=np.nan,
        in_training=in_training,
    )
    table = with_corrections(table, scans, models)
    return table.assign(invented=True) if invented else table


def with_corrections(table: pd.DataFrame, scans: pd.DataFrame, models: Sequence[GapModel]) -> pd.DataFrame:
    table = table.assign(gap_corrected=corrected_gaps(models, scans, table["gap"]))
    if "group" not in scans:
        return table
    adjusted, covariates = adjusted_gaps(models, scans, table["gap"])
    return table.assign(group=scans["group"], gap_adjusted=adjusted, adjusted_for=covariates)


class Comparison(Record):
    people: int
    scans: int
    parent_mae: float
    refined_mae: float
    refined_minus_parent: Difference


def compare(table: pd.DataFrame, seed: int) -> Comparison | None:
    """Over the rows of a table of predictions that have an age. The interval is paired, and resamples people."""
    table = table.dropna(subset="age")
    if table.empty:
        return None
    parent, refined = ((table[name] - table["age"]).abs() for name in ("parent_predicted_age", "predicted_age"))
    subjects, change = pd.factorize(table["subject"], sort=True)[0], (refined - parent).to_numpy()
    people = subjects.max() + 1
    interval = bootstrap_interval(change, subjects, seed)
    return Comparison(
        people=people,
        scans=len(table),
        parent_mae=parent.mean(),
        refined_mae=refined.mean(),
        refined_minus_parent=Difference(mae=change.mean(), interval=interval),
    )


FEW_PEOPLE = 30


def gap_notes(table: pd.DataFrame, models: Sequence[GapModel]) -> Iterator[str]:
    if trained := table["subject"][table["in_training"]].nunique():
        yield f"People in training get no gap, as their predictions are overfitted: {trained} here."
    if table["gap"].isna().all():
        return
    if not models:
        yield (
            f"No gap is corrected or adjusted: that needs at least {PEOPLE_A_SLOPE} people of different ages in the "
            "run's validation split. A run with --folds has more to fit on."
        )
        return
    line = models[-1]
    yield (
        f"gap_corrected removes the gap's trend with age ({line.slopes['age']:+.2f} years a year), fitted on the "
        f"{line.people} people of the validation split."
        + (" So few give a rough fit: keep age as a covariate in any test." if line.people < FEW_PEOPLE else "")
    )


def adjustment_notes(table: pd.DataFrame, scans: pd.DataFrame, train_group: str | None) -> Iterator[str]:
    if "adjusted_for" not in table or not (counts := Counter(table["adjusted_for"].dropna()).most_common()):
        return
    uses = "; ".join(f"{names.replace(' ', ', ')} in {count}" for names, count in counts)
    who = f"the {train_group} group" if train_group else "all groups, as no --train-group named the controls"
    yield f"gap_adjusted is fitted on {who}. It is adjusted for {uses} scans."
    if lacking := [name for name in COVARIATES if name in scans and any(name not in used for used, _ in counts)]:
        yield (
            f"Not every gap is adjusted for {' and '.join(lacking)}: a value is missing, or too few controls share it. "
            "Keep that as a covariate in any test, or compare groups among scans with the same adjusted_for."
        )


def range_notes(table: pd.DataFrame, ages: tuple[float, float]) -> Iterator[str]:
    if outside := int(((table["age"] < ages[0]) | (table["age"] > ages[1])).sum()):
        yield (
            f"Scans outside the training ages of {ages[0]:.3g} to {ages[1]:.3g} years: {outside}. "
            "Their predictions and gaps are extrapolated, and may be far off."
        )
