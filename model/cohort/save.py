"""Writing a cohort in the plain form."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from model.cohort.cohort import Cohort
from model.cohort.reading.files import read_json
from model.errors import InputError

MANIFEST = "cohort.json"
FORMAT = 1


def save_cohort(cohort: Cohort, folder: Path) -> None:
    """The scan table goes in last, so a save that is cut short leaves nothing that loads."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".saving") as temporary:
        draft = Path(temporary)
        (draft / MANIFEST).write_text(json.dumps({"format": FORMAT, "invented": cohort.invented}))
        np.save(draft / "matrices.npy", cohort.matrices)
        cohort.regions.to_csv(draft / "regions.csv", index=False)
        cohort.scans.to_csv(draft / "scans.csv", index=False)
        (folder / "scans.csv").unlink(missing_ok=True)
        for name in (MANIFEST, "matrices.npy", "regions.csv", "scans.csv"):
            (draft / name).replace(folder / name)


def is_invented(folder: Path) -> bool:
    path = folder / MANIFEST
    manifest = read_json(path) if path.is_file() else {}
    if "invented" in manifest and manifest.get("format") != FORMAT:
        raise InputError(
            f"{path}: expected format {FORMAT}, and found {manifest.get('format')}. Save the cohort again."
        )
    return bool(manifest.get("invented"))
