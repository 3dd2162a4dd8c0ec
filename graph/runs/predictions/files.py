"""What a finished run keeps about its predictions, and all that it needs to make more."""

import hashlib
from collections.abc import Collection

import numpy as np
import pandas as pd
import safetensors.numpy

from graph.runs.folder import RunFolder
from graph.runs.migrations import FORMAT
from graph.runs.spreadsheet import from_tsv
from model.errors import InputError
from tools.records.base import Record
from tools.records.gaps import GapFindings, Typical

PREDICTIONS, REGIONS, CALIBRATION = "predictions.tsv", "regions.tsv", "calibration.json"
CONTROLS, PARTS, BASELINES = "controls.tsv", "network-pairs.tsv", "baselines.tsv"
FINDINGS, SIGNATURES = "gaps.json", "signatures.safetensors"
_TEXT = ("subject", "session", "family", "split", "group", "sex", "site", "adjusted_for", "name", "hemisphere")


class Calibration(Record):
    """calibration.json: the model and the scans that the run's gaps hold for."""

    format: int = FORMAT
    training_ages: tuple[float, float]
    typical: dict[str, Typical] = {}  # of the training scans, as `tools.gaps.likeness` describes them
    weights: dict[str, str]  # the SHA-256 of the parent's file and of the selected model's
    scales: dict[str, str] = {}  # as in `Cohort`
    notes: tuple[str, ...]  # how the run's own gaps were made, in words


def read_predictions(folder: RunFolder, name: str = PREDICTIONS) -> pd.DataFrame:
    """Gaps that were not made from `brain_age` come with a column that says so."""
    table = read_table(folder, name, "subject", "predicted_age", numbers=("age", "predicted_age", "brain_age", "gap"))
    return table if "brain_age" in table else table.assign(gaps_distorted=True)


def read_controls(folder: RunFolder) -> pd.DataFrame:
    """Those on whom the run's gaps were corrected, if it kept them."""
    if not folder.has(CONTROLS):
        return pd.DataFrame({"subject": pd.Series(dtype=str), "age": [], "gap": []})
    return read_table(folder, CONTROLS, "subject", "age", "gap", numbers=("age", "gap", "mean_fd"))


def read_findings(folder: RunFolder) -> GapFindings | None:
    return folder.read(FINDINGS, GapFindings) if folder.has(FINDINGS) else None


def read_signatures(folder: RunFolder) -> np.ndarray:
    """A row for each of the run's predictions, by which its scan is known again."""
    try:
        return safetensors.numpy.load(folder.read_bytes(SIGNATURES))["scans"]
    except (safetensors.SafetensorError, KeyError) as error:
        raise InputError(f"{folder.path / SIGNATURES} is damaged ({error}). Copy it again.") from None


def read_regions(folder: RunFolder) -> pd.DataFrame:
    return read_table(folder, REGIONS, "name")


def read_split(folder: RunFolder) -> pd.DataFrame:
    return read_table(folder, "split.tsv", "subject", "split")


def digest(folder: RunFolder, name: str) -> str:
    return hashlib.sha256(folder.read_bytes(name)).hexdigest()


def read_table(folder: RunFolder, name: str, *filled: str, numbers: Collection[str] = ()) -> pd.DataFrame:
    content = folder.read_bytes(name)
    try:
        table = from_tsv(content, _TEXT, "," if name.lower().endswith(".csv") else "\t")
        table = table.astype({column: float for column in numbers if column in table})
    except ValueError as error:
        raise InputError(f"{folder.path / name} is damaged ({error}). Copy it again.") from None
    if table.empty or table.reindex(columns=filled).isna().any(axis=None):
        raise InputError(f"{folder.path / name} is damaged (each row needs {' and '.join(filled)}). Copy it again.")
    return table
