"""Pairing the table's rows with the scans in one file that holds them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from model.cohort.align import positions
from model.cohort.ids import subject_key
from model.cohort.reading.arrays import read_stored
from model.cohort.reading.files import check_size
from model.cohort.reading.matrices import is_symmetric
from model.cohort.reading.records import Log, Run, Scan, Stored
from model.cohort.settings import CohortSettings
from model.errors import InputError, some


def from_stack(path: Path, scans: list[Scan] | None, settings: CohortSettings, log: Log) -> list[Scan]:
    """Each row with its scan: by id where the file has ids, and otherwise in order."""
    stored = read_stored(path, settings)
    ids = stored.subjects
    if stored.values.ndim == 2 and not _is_square(stored.values):  # a vector for each scan
        ids, stored = ids or stored.row_labels, replace(stored, row_labels=None, column_labels=None)
    parts = stored.parts or _along_scans(path, stored.values, len(ids or scans or ()))
    check_size(path, len(parts))
    runs = [Run(f"{path}, scan {place + 1}", partial(_part, stored, parts, place)) for place in range(len(parts))]
    if scans is None:
        names = ids or [str(place + 1) for place in range(len(runs))]
        scans = [Scan({"subject": name}, str(path)) for name in names]
    if len(scans) > 1 and scans[0].session and scans[0].place == scans[1].place:
        raise InputError(
            f"{path}: the table has one age column a visit, so the order of the scans is unclear. "
            "Choose one visit with --column age=NAME, or give the table one row for each scan."
        )
    if len(runs) != len(ids or scans):
        table = f"it lists {len(ids)} ids" if ids else f"{scans[0].place.rpartition(', ')[0]} has {len(scans)} rows"
        raise InputError(
            f"{path}: holds {len(runs)} scans, but {table}. Give the table one row for each scan, in the same order."
        )
    if ids:
        return _by_id(path, scans, ids, runs, log)
    log.note(f"The scans in {path.name} were matched to the table's rows in order.")
    return [replace(scan, runs=(run,)) for scan, run in zip(scans, runs, strict=True)]


def _part(stored: Stored, parts: Sequence[np.ndarray] | np.ndarray, place: int) -> Stored:
    return replace(stored, values=parts[place], parts=())


def _is_square(values: np.ndarray) -> bool:
    return values.shape[0] == values.shape[1]


def _along_scans(path: Path, values: np.ndarray, rows: int) -> np.ndarray:
    """The array with its scans on the first axis."""
    if values.ndim == 1 or (values.ndim == 2 and _is_square(values) and is_symmetric(values)):
        return values[None]
    if values.ndim not in (2, 3) or not values.size:
        raise InputError(f"{path}: expected scans x regions x regions, and its shape is {values.shape}.")
    views = [np.moveaxis(values, axis, 0) for axis in (0, -1)]

    def fit(view: np.ndarray) -> tuple[bool, bool, bool]:
        square = view.ndim == 3 and _is_square(view[0])
        return square and is_symmetric(view[len(view) // 2]), len(view) == rows, square

    return max(views, key=fit)


def _by_id(path: Path, scans: list[Scan], ids: Sequence[str], runs: list[Run], log: Log) -> list[Scan]:
    have, want = [subject_key(name) for name in ids], [subject_key(scan.subject) for scan in scans]
    in_file, in_table = Counter(have), Counter(want)
    if not in_file & in_table:
        raise InputError(
            f"{path}: none of its ids ({some(ids, 3)}) is in the table ({some((s.subject for s in scans), 3)}). "
            "Name the table's id column with --column subject=NAME."
        )
    if unclear := [key for key in in_file if key in in_table and in_file[key] != in_table[key]]:
        raise InputError(f"{path}: expected as many scans as rows for {some(unclear)}. Give each scan one row.")
    for name, key in zip(ids, have, strict=True):
        if key not in in_table:
            log.exclude(name, "no row in the scan table")
    places = positions(have, want)
    return [replace(scan, runs=(runs[at],) if at >= 0 else ()) for scan, at in zip(scans, places, strict=True)]
