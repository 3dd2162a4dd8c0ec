"""The format of run and study folders, and how the files of earlier formats are read.

An old folder is never rewritten: each file is upgraded as it is read. A new field needs no step here if its default is
true of old files. A resumed run adds new files to an old folder, so a step must leave a current file as it is.
"""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from model.errors import InputError

FORMAT = 2
Json = dict[str, Any]


class Migration(NamedTuple):
    after: int  # the last format that needs it
    files: str  # a pattern of names, such as loops/*/records.jsonl
    step: Callable[[Json], Json]  # for a whole JSON file, or for each line of JSON Lines


DISTORTED = (
    "These gaps are distorted: they come from release 0.1.0, which shrank them in the young and the old. For sound "
    "ones, give `predict` this run and a cohort with controls that it was not trained on, or run again."
)


def _with_distorted_gaps(record: Json) -> Json:
    """Before `brain_age`, a run kept corrections of the gaps of `predicted_age`, and folds had no pooled scores."""
    if "typical" in record or "test" in record:
        return record
    return {name: value for name, value in record.items() if name != "gap_models"} | {"notes": [DISTORTED]}


MIGRATIONS: list[Migration] = [
    Migration(1, "calibration.json", _with_distorted_gaps),
    Migration(1, "folds.json", _with_distorted_gaps),
]


def require_readable(path: Path, found: int) -> None:
    if not 1 <= found <= FORMAT:
        raise InputError(f"{path}: expected format {FORMAT} or earlier, found {found}. Upgrade xai-refine to open it.")


def upgraded(content: bytes, name: str, found: int) -> bytes:
    """One JSON value from the file `name` of a folder of format `found`, in the current format."""
    for migration in MIGRATIONS:
        if found <= migration.after and PurePosixPath(name).match(migration.files):
            content = to_json(migration.step(from_json(content)))
    return content
