"""The table of predictions, which is the same for a run's own scans and for new ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from model.cohort.cohort import Cohort
from model.predictors.network import Network
from model.scans import Scans, slices
from tools.evaluate.gaps import GapModel, adjusted_gaps, corrected_gaps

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
