"""Predicting new scans with a finished run's model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graph.runs.folder import RunFolder, weights_file
from graph.runs.predictions.files import CALIBRATION, PREDICTIONS, Calibration, digest, read_controls, read_regions
from graph.runs.predictions.people import RELATIVE, SEEN, correct_gaps, counted_as_controls, place_scans
from graph.runs.predictions.table import (
    Comparison,
    compare_models,
    flag_notes,
    gap_notes,
    predict_ages,
    prediction_table,
    with_corrections,
)
from graph.runs.resuming import check_model_given
from graph.runs.spreadsheet import to_tsv
from graph.settings import INVENTED, Settings, Tree
from model.cohort.align import align_regions
from model.cohort.cohort import Cohort, Exclusion
from model.cohort.load import load_cohort
from model.cohort.settings import CohortSettings
from model.errors import InputError
from model.predictors.network import Network
from model.user.model import GivenModel, UserModel
from tools.gaps import likeness

FEWEST_AT_A_SITE = 5  # to judge a site apart from the others
MOST_AVERAGED = 200  # scans, which bounds memory


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame  # a row for each scan
    comparison: Comparison | None  # on the scans with an age, of families outside training and validation
    excluded: tuple[Exclusion, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Request:
    """What `predict` is told beside the run and the cohort. `graph.api.predict` describes each."""

    reading: Tree
    predictor: str | None = None
    other_study: bool = False
    controls: str | None = None
    allow_unlike: bool = False
    out: Path | None = None
    overwrite: bool = False
    model: GivenModel | None = None


def predict_cohort(run: Path, path: Path, request: Request) -> Prediction:
    folder = RunFolder.open(run)
    if (summary := folder.summary) is None or not folder.has(CALIBRATION):
        raise InputError(f"{run} has no {CALIBRATION}, so it has not finished. Finish it with run --resume.")
    settings, calibration = _settings(folder, request.predictor), folder.read(CALIBRATION, Calibration)
    check_model_given(folder, given := request.model)
    declared = _reading(settings.reading, request.reading)
    cohort = align_regions(load_cohort(path, declared, require_age=False), read_regions(folder))
    if out := request.out:
        inputs = (
            path,
            declared.table,
            declared.regions,
            settings.cohort,
            settings.reading.table,
            settings.reading.regions,
        )
        _check_out(out, request.overwrite, [*filter(None, inputs), *map(Path, cohort.files)])
    if declared.values is None:
        _refuse_other_scale(path, cohort, calibration)
    own = UserModel.described(given, settings.model, len(cohort.regions)) if given else None
    parent = _network(folder, 0, settings, calibration, own)
    refined = _network(folder, summary.selected_loop, settings, calibration, own) if summary.selected_loop else parent
    refined.encoder = parent.encoder  # no training changes it, so each scan is encoded once
    outlying = _outlying(path, cohort, folder, parent.encoder.baseline.numpy(), calibration, request.allow_unlike)

    ages, invented = predict_ages(parent, refined, cohort), summary.invented or cohort.invented
    places = place_scans(folder, cohort, ages, request.other_study)
    table = prediction_table(cohort.scans.assign(split=places["split"]), ages, outlying, calibration, invented)
    offered = counted_as_controls(table, request.controls, settings.split.controls) & (request.allow_unlike | ~outlying)
    elsewhere = request.other_study or request.controls is not None
    gaps, controls, sites = correct_gaps(table.assign(**places), read_controls(folder), offered, elsewhere)
    table["extrapolated"] |= gaps.pop("beyond")
    table = with_corrections(table, gaps)
    notes = (
        *([INVENTED] if invented else []),
        *cohort.notes,
        *_cohort_notes(cohort, places, settings.reading, declared),
        *gap_notes(table, controls, settings.split.controls),
        *sites,
        *flag_notes(table, calibration.training_ages),
    )
    if summary.stop_reason == "no_signal":
        notes += ("This run's model predicts age no better than chance, so its gaps mean nothing.",)
    if out:
        RunFolder(out.parent).write_bytes(out.name, to_tsv(table, "," if out.suffix.lower() == ".csv" else "\t"))
    unseen = table[~table["split"].isin([*SEEN, RELATIVE])]
    return Prediction(table, compare_models(unseen, settings.seed), cohort.excluded, notes)


def _check_out(out: Path, overwrite: bool, inputs: list[Path]) -> None:
    """Beside an input or in a run's folder, only a table that `predict` wrote earlier may be replaced."""
    if out.suffix.lower() in (".xlsx", ".xls", ".json", ".gz"):
        raise InputError(f"{out}: predictions are written as text. Give an --out that ends in .tsv or .csv.")
    if out.is_dir():
        raise InputError(f"{out} exists, and is a folder. Give another --out.")
    if not out.exists():
        return
    around = {*out.resolve().parents, *out.absolute().parents}
    in_run = any((each / name).is_file() for each in around for name in ("run.json", "study.json", "fold-1/run.json"))
    in_cohort = any((each if each.is_dir() else each.parent).resolve() in around for each in inputs)
    with out.open("rb") as file:
        earlier = b"parent_predicted_age" in file.readline(2**12) and not (in_run and out.resolve().name == PREDICTIONS)
    if any(each.exists() and out.samefile(each) for each in inputs) or ((in_run or in_cohort) and not earlier):
        raise InputError(f"{out} belongs to a run or a cohort, and is never overwritten. Give another --out.")
    if not overwrite:
        raise InputError(f"{out} exists. Give another --out, or pass --overwrite.")


def _outlying(
    path: Path, cohort: Cohort, folder: RunFolder, mean: np.ndarray, calibration: Calibration, allowed: bool
) -> pd.Series:
    """Odd scans are flagged. A cohort or a site that is unlike the training scans is refused, unless allowed."""
    described, typical = (
        likeness.describe(cohort.matrices, mean),
        calibration.typical or likeness.typical_from_mean(mean),
    )
    outlying, regions = likeness.outlying(described, typical), folder.manifest.regions
    sites = cohort.scans.groupby("site").indices if "site" in cohort.scans else {}
    batches = {
        f"the scans of {site}": rows for site, rows in sites.items() if FEWEST_AT_A_SITE <= len(rows) < len(cohort)
    }
    for name, rows in ({"these scans": np.arange(len(cohort))} | batches).items():
        sample = cohort.matrices[rows[:: 1 + len(rows) // MOST_AVERAGED]]
        average = np.where(np.isnan(sample), mean, sample).mean(0)
        causes = [
            *likeness.differences(described.iloc[rows], typical),
            *likeness.misplaced(average, len(sample), mean, regions),
        ]
        if causes and not allowed:
            raise InputError(
                f"{path}: {name} are unlike those that the model was trained on: {causes[0]}. Check --regions, "
                "--values and how they were extracted. If they are as you mean them to be, pass --allow-unlike."
            )
        outlying.iloc[rows] |= bool(causes)
    return outlying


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


def _network(
    folder: RunFolder, loop: int, settings: Settings, calibration: Calibration, own: UserModel | None
) -> Network:
    name = weights_file(loop)
    if digest(folder, name) != calibration.weights.get(name):
        raise InputError(f"{folder.path / name} is damaged: it has changed since the run ended. Copy it again.")
    return folder.network(name, settings, settings.discovery_seeds, own)


def _cohort_notes(cohort: Cohort, places: pd.DataFrame, trained: CohortSettings, read: CohortSettings) -> Iterator[str]:
    if {trained.global_signal_regression, read.global_signal_regression} == {True, False}:
        yield "The global signal was regressed out of only one of the two cohorts, so predictions may be far off."
    limit = trained.max_fd
    if limit and "mean_fd" in cohort.scans and (moved := int((cohort.scans["mean_fd"] > limit).sum())):
        yield f"Scans with more motion than the run allowed: {moved}. Leave them out with --max-fd {limit:g}."
    if unknown := int(cohort.scans["age"].isna().sum()):
        yield f"Scans with no exact age, which get no gap: {unknown}."
    if related := places["subject"][places["split"] == RELATIVE].nunique():
        yield (
            f"Relatives of people in training or validation, who are left out of the comparison: {related}. "
            "If the family ids match only by chance, pass --other-study."
        )
    if renamed := places["subject"][places["renamed"]].nunique():
        yield f"{renamed} people have a scan that the run had under another id, and `split` says where."
    if shared := places["subject"][~places["split"].isin(["new", RELATIVE]) & ~places["renamed"]].nunique():
        yield (
            f"{shared} people have the id of someone in the run, and `split` says where. "
            "If they are other people, pass --other-study."
        )
