"""Writing a cohort in the plain form, and reading what its manifest says."""

import hashlib
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from model.cohort.cohort import SCAN_COLUMNS, Cohort
from model.cohort.reading.files import read_json, read_sheets
from model.cohort.settings import CohortSettings
from model.errors import InputError

MANIFEST = "cohort.json"
FORMAT = 1


def save_cohort(cohort: Cohort, folder: Path) -> None:
    """The scan table goes in last, so a save that is cut short leaves nothing that loads."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".saving") as temporary:
        draft = Path(temporary)
        np.save(draft / "matrices.npy", cohort.matrices)
        cohort.regions.to_csv(draft / "regions.csv", index=False)
        cohort.scans.to_csv(draft / "scans.csv", index=False)
        tables = {name: _digest(draft / name) for name in ("regions.csv", "scans.csv")}
        (draft / MANIFEST).write_text(json.dumps({"format": FORMAT, "invented": cohort.invented, "tables": tables}))
        (folder / "scans.csv").unlink(missing_ok=True)
        for name in (MANIFEST, "matrices.npy", "regions.csv", "scans.csv"):
            (draft / name).replace(folder / name)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty unless `save_cohort` wrote the folder."""
    path = folder / MANIFEST
    manifest = read_json(path) if path.is_file() else {}
    if "invented" in manifest and manifest.get("format") != FORMAT:
        raise InputError(
            f"{path}: expected format {FORMAT}, and found {manifest.get('format')}. Save the cohort again."
        )
    return manifest if "invented" in manifest else {}


def as_saved(folder: Path, manifest: dict[str, Any], settings: CohortSettings) -> CohortSettings:
    """In tables that are still as they were saved, our own columns and the order of the rows need no second guess."""
    tables = manifest.get("tables")
    kept = {
        name
        for name in ("regions.csv", "scans.csv")
        if isinstance(tables, dict) and (folder / name).is_file() and tables.get(name) == _digest(folder / name)
    }
    settled: dict[str, Any] = {}
    if manifest and (tables is None or "regions.csv" in kept) and settings.regions is None:
        settled["region_order"] = settings.region_order or "rows"
    if "scans.csv" in kept and settings.table is None:
        header = next((row.cells for row in read_sheets(folder / "scans.csv")[0]), [])
        settled["columns"] = {name: name for name in SCAN_COLUMNS if name in header} | settings.columns
    return settings.model_copy(update=settled)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
