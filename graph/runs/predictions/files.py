"""What a finished run keeps about its predictions, and all that it needs to make more."""

import hashlib

import pandas as pd

from graph.runs.folder import RunFolder
from graph.runs.migrations import FORMAT
from graph.runs.spreadsheet import from_tsv
from model.errors import InputError
from tools.evaluate.gaps import GapModel
from tools.records.base import Record

PREDICTIONS, REGIONS, CALIBRATION = "predictions.tsv", "regions.tsv", "calibration.json"
_TEXT = ("subject", "session", "family", "split", "group", "adjusted_for", "name", "hemisphere")


class Calibration(Record):
    """calibration.json: the corrections of the gap, and what they hold for."""

    format: int = FORMAT
    training_ages: tuple[float, float]
    gap_models: tuple[GapModel, ...]  # fitted on the validation split
    weights: dict[str, str]  # the SHA-256 of the parent's file and of the selected model's
    scales: dict[str, str] = {}  # as in `Cohort`
    notes: tuple[str, ...]  # how the run's own gaps were made, in words


def read_predictions(folder: RunFolder) -> pd.DataFrame:
    return _read_table(folder, PREDICTIONS, "subject", "predicted_age")


def read_regions(folder: RunFolder) -> pd.DataFrame:
    return _read_table(folder, REGIONS, "name")


def read_split(folder: RunFolder) -> pd.DataFrame:
    return _read_table(folder, "split.tsv", "subject", "split")


def digest(folder: RunFolder, name: str) -> str:
    return hashlib.sha256(folder.read_bytes(name)).hexdigest()


def _read_table(folder: RunFolder, name: str, *filled: str) -> pd.DataFrame:
    content = folder.read_bytes(name)
    try:
        table = from_tsv(content, _TEXT)
    except ValueError as error:
        raise InputError(f"{folder.path / name} is damaged ({error}). Copy it again.") from None
    if table.empty or table.reindex(columns=filled).isna().any(axis=None):
        raise InputError(f"{folder.path / name} is damaged (each row needs {' and '.join(filled)}). Copy it again.")
    return table
