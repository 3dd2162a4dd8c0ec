"""Excluding scans without an age, a file or low enough motion, and tabulating the rest."""

from dataclasses import replace

import numpy as np
import pandas as pd

from model.cohort.cohort import SCAN_COLUMNS
from model.cohort.reading.ages import MISSING_CODES, age_of
from model.cohort.reading.files import number
from model.cohort.reading.records import Log, Scan
from model.cohort.settings import CohortSettings
from model.errors import InputError


def screen(scans: list[Scan], settings: CohortSettings, require_age: bool, log: Log) -> list[Scan]:
    """The scans that have an age, a file, and a run within the motion limit."""
    if settings.max_fd and all(mean_fd(scan) is None for scan in scans):
        raise InputError(
            "--max-fd needs each scan's mean framewise displacement, and neither the table nor the files give it. "
            "Name the column with --column mean_fd=NAME."
        )
    kept = []
    for scan in scans:
        written = scan.cells.get("age", "")
        if not scan.runs and not scan.expected:
            continue
        if require_age and age_of(scan) is None:
            problem = "is not an exact number" if number(written) is None else "is not possible"
            log.exclude(scan.name, f"age {written!r} {problem}" if written else "no age")
        elif not scan.runs:
            log.exclude(scan.name, f"no file {scan.cells.get('file', '')}".strip())
        elif (still := _within_motion_limit(scan, settings.max_fd, log)).runs:
            kept.append(still)
    return kept


def mean_fd(scan: Scan) -> float | None:
    """The table's value wins over the mean of the pipeline's."""
    if "mean_fd" not in scan.cells:
        known = [run.mean_fd for run in scan.runs if run.mean_fd is not None]
        return float(np.mean(known)) if known else None
    value = number(scan.cells["mean_fd"])
    if value is None:
        raise InputError(
            f"{scan.place}: expected mean_fd in mm, and found {scan.cells['mean_fd']!r}. Write a number, or n/a."
        )
    return value if 0 <= value < min(MISSING_CODES) else None


def scan_frame(scans: list[Scan]) -> pd.DataFrame:
    """`Cohort.scans`, with only the optional columns that say something."""
    rows = [{**scan.cells, "age": age_of(scan), "mean_fd": mean_fd(scan)} for scan in scans]
    frame = pd.DataFrame(rows, columns=SCAN_COLUMNS).astype({"age": float, "mean_fd": float})
    frame = frame[[column for column in SCAN_COLUMNS if column == "age" or frame[column].notna().any()]]
    other = pd.DataFrame([scan.other for scan in scans])
    return pd.concat([frame, other.mask(other == "").dropna(axis=1, how="all")], axis=1)


def _within_motion_limit(scan: Scan, limit: float | None, log: Log) -> Scan:
    if limit is None:
        return scan
    runs = []
    for run in scan.runs:
        motion = mean_fd(replace(scan, runs=(run,)))
        name = scan.name if len(scan.runs) == 1 else f"{scan.name}, {run.label}"
        if motion is None:
            log.exclude(name, "mean FD is unknown, and --max-fd is set")
        elif motion > limit:
            log.exclude(name, f"mean FD {motion:.3g} mm is above {limit:g}")
        else:
            runs.append(run)
    return replace(scan, runs=tuple(runs))
