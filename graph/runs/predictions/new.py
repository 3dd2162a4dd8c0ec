"""Predicting new scans with a finished run's model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graph.runs.folder import RunFolder, weights_file
from graph.runs.predictions.files import CALIBRATION, Calibration, digest, read_predictions, read_regions, read_split
from graph.runs.predictions.table import (
    Comparison,
    adjustment_notes,
    compare,
    gap_notes,
    predict_ages,
    prediction_table,
    range_notes,
)
from graph.settings import INVENTED, Settings, Tree
from model.cohort.align import align_regions
from model.cohort.cohort import Cohort, Exclusion
from model.cohort.ids import subject_key
from model.cohort.load import load_cohort
from model.cohort.settings import CohortSettings
from model.errors import InputError
from model.predictors.network import Network

SEEN = ("train", "validation")  # validation chose the refined model
RELATIVE = "relative"


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame  # a row for each scan
    comparison: Comparison | None  # on the scans with an age, of families outside training and validation
    excluded: tuple[Exclusion, ...]
    notes: tuple[str, ...]


def predict_cohort(run: Path, path: Path, reading: Tree, predictor: str | None, other_study: bool) -> Prediction:
    """With `other_study`, an id or a site's name that the run also had is a coincidence."""
    folder = RunFolder.open(run)
    if (summary := folder.summary) is None or not folder.has(CALIBRATION):
        raise InputError(f"{run} has no {CALIBRATION}, so it has not finished. Finish it with run --resume.")
    settings, calibration = _settings(folder, predictor), folder.read(CALIBRATION, Calibration)
    declared = _reading(settings.reading, reading)
    parent = _network(folder, 0, settings, calibration)
    refined = _network(folder, summary.selected_loop, settings, calibration) if summary.selected_loop else parent
    refined.encoder = parent.encoder  # no training changes it, so each scan is encoded once

    cohort = align_regions(load_cohort(path, declared, require_age=False), read_regions(folder))
    if declared.values is None:
        _refuse_other_scale(path, cohort, calibration)
    scans = cohort.scans.assign(split="new" if other_study else _places(cohort.scans, folder))
    models = [model for model in calibration.gap_models if not (other_study and "site" in model.offsets)]
    invented = summary.invented or cohort.invented
    table = prediction_table(scans, *predict_ages(parent, refined, cohort), models, invented)
    notes = (
        *([INVENTED] if invented else []),
        *cohort.notes,
        *_cohort_notes(cohort, table, settings.reading, declared),
        *gap_notes(table, models),
        *adjustment_notes(table, scans, settings.split.controls),
        *range_notes(table, calibration.training_ages),
    )
    if summary.stop_reason == "no_signal":
        notes += ("This run's model predicts age no better than chance, so its gaps mean nothing.",)
    unseen = table[~table["split"].isin([*SEEN, RELATIVE])]
    return Prediction(table, compare(unseen, settings.seed), cohort.excluded, notes)


def _settings(folder: RunFolder, predictor: str | None) -> Settings:
    """A run folder may come from anyone, so it cannot choose code to import. Any machine can predict on its CPU."""
    settings = folder.manifest.settings
    if (module := settings.model.module) != predictor:
        raise InputError(
            f"{folder.path} uses the predictor {module}, which is code that only you may name. "
            f"Check it, and give it again: --predictor {module}"
            if module
            else f"{folder.path} uses the built-in predictor. Leave out --predictor."
        )
    return settings.model_copy(update={"device": "cpu"})


def _reading(trained: CohortSettings, given: Tree) -> CohortSettings:
    """The kind of connectivity is the run's, so that time series are turned into what the model knows."""
    reading = CohortSettings(**{"connectivity": trained.connectivity} | given)
    if (kind := reading.connectivity or "pearson") != (expected := trained.connectivity or "pearson"):
        raise InputError(
            f"--connectivity {kind}: the run's model was trained on {expected} connectivity. Extract the same kind."
        )
    return reading


def _refuse_other_scale(path: Path, cohort: Cohort, calibration: Calibration) -> None:
    """A few scans of z may have no edge above 1, and then pass for r."""
    for diagonal, scale in cohort.scales.items():
        if (trained := calibration.scales.get(diagonal, scale)) != scale:
            raise InputError(
                f"{path}: these matrices read as {scale}, but the run's had the same {diagonal} diagonal and held "
                f"{trained}. Say which they hold with --values r or --values z."
            )


def _places(scans: pd.DataFrame, folder: RunFolder) -> list[str]:
    """Where the run had each scan's person. Relatives have alike brains, so they are no fair test either."""
    known = {subject_key(row.subject): row.split for row in read_split(folder).itertuples()}
    places = scans["subject"].map(subject_key).map(known)
    if "family" not in scans:
        return list(places.fillna("new"))
    families = scans["family"].map(subject_key, na_action="ignore")
    own = read_predictions(folder).reindex(columns=["family", "split"])
    seen = {*families[places.isin(SEEN)].dropna(), *map(subject_key, own["family"][own["split"].isin(SEEN)].dropna())}
    related = families.isin(seen)
    return [
        place if pd.notna(place) else RELATIVE if kin else "new" for place, kin in zip(places, related, strict=True)
    ]


def _network(folder: RunFolder, loop: int, settings: Settings, calibration: Calibration) -> Network:
    name = weights_file(loop)
    if digest(folder, name) != calibration.weights.get(name):
        raise InputError(f"{folder.path / name} is damaged: it has changed since the run ended. Copy it again.")
    return folder.network(name, settings, settings.discovery_seeds)


def _cohort_notes(cohort: Cohort, table: pd.DataFrame, trained: CohortSettings, read: CohortSettings) -> Iterator[str]:
    if {trained.global_signal_regression, read.global_signal_regression} == {True, False}:
        yield "The global signal was regressed out of only one of the two cohorts, so predictions may be far off."
    limit = trained.max_fd
    if limit and "mean_fd" in cohort.scans and (moved := int((cohort.scans["mean_fd"] > limit).sum())):
        yield f"Scans with more motion than the run allowed: {moved}. Leave them out with --max-fd {limit:g}."
    if unknown := int(cohort.scans["age"].isna().sum()):
        yield f"Scans with no exact age, which get no gap: {unknown}."
    if related := table["subject"][table["split"] == RELATIVE].nunique():
        yield (
            f"Relatives of people in training or validation, who are left out of the comparison: {related}. "
            "If the family ids match only by chance, pass --other-study."
        )
    if shared := table["subject"][~table["split"].isin(["new", RELATIVE])].nunique():
        yield (
            f"{shared} people have the id of someone in the run, and `split` says where. "
            "If they are other people, pass --other-study."
        )
