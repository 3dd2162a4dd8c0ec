"""Checking the scan table's values, and excluding scans without an age, a file or low enough motion."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from model.cohort.ids import session_key, subject_key
from model.cohort.reading.files import heading, is_empty, number
from model.cohort.reading.records import Log, Scan
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

OLDEST = 120
_SPLITS = {
    **dict.fromkeys(("train", "training", "tr"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "validate", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "te", "holdout", "heldout"), "test"),
}
_SEXES = {"f": "F", "female": "F", "woman": "F", "w": "F", "m": "M", "male": "M", "man": "M"}
_MISSING_CODES = (999, 9999, 99999)


def harmonise(scans: list[Scan], settings: CohortSettings, training: bool, log: Log) -> list[Scan]:
    """One spelling for each id, sex and split. Refuses a table that contradicts itself."""
    spellings: dict[tuple[str, str], str] = {}
    result = []
    for scan in scans:
        cells = dict(scan.cells)
        for column in cells.keys() & {"subject", "family", "site", "group"}:
            key = subject_key(cells[column]) if column in ("subject", "family") else cells[column].casefold()
            cells[column] = spellings.setdefault((column, key), cells[column])
        if "sex" in cells:
            cells["sex"] = _SEXES.get(cells["sex"].casefold(), cells["sex"])
        if (split := cells.pop("split", None)) and training:
            if heading(split) not in _SPLITS:
                raise InputError(f"{scan.place}: expected a split of train, validation or test, and found {split!r}.")
            cells["split"] = _SPLITS[heading(split)]
        result.append(replace(scan, cells=cells))
    if merged := {old.subject for old, new in zip(scans, result, strict=True) if old.subject != new.subject}:
        log.note(f"Taken as other spellings of earlier subject ids: {some(sorted(merged))}.")
    if codes := {scan.cells["sex"] for scan in result if "sex" in scan.cells} - {"F", "M"}:
        log.note(f"Sex values other than F and M are kept as written: {some(sorted(codes))}.")
    _refuse_contradictions(result, settings)
    _refuse_months(result, settings)
    return result


def age_of(scan: Scan, settings: CohortSettings) -> float | None:
    """In years, and only if the cell is one exact, possible age."""
    age = _written_age(scan, settings)
    return age if age is not None and 0 < age <= OLDEST else None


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
        if require_age and age_of(scan, settings) is None:
            problem = "is not an exact number" if _written_age(scan, settings) is None else "is not possible"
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
    return value if 0 <= value < min(_MISSING_CODES) else None


def scan_frame(scans: list[Scan], settings: CohortSettings) -> pd.DataFrame:
    """`Cohort.scans`, with only the optional columns that say something."""
    rows = [{**scan.cells, "age": age_of(scan, settings), "mean_fd": mean_fd(scan)} for scan in scans]
    columns = ["subject", "session", "age", "sex", "site", "mean_fd", "group", "family", "split"]
    frame = pd.DataFrame(rows, columns=columns).astype({"age": float, "mean_fd": float})
    return frame[[column for column in columns if column == "age" or frame[column].notna().any()]]


def _written_age(scan: Scan, settings: CohortSettings) -> float | None:
    written = scan.cells.get("age", "")
    if settings.age_unit == "months":
        return None if (months := number(written)) is None else months / 12
    return number(re.sub(r"(?i)\s*(y|yrs?|years?)$", "", written))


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


def _refuse_contradictions(scans: list[Scan], settings: CohortSettings) -> None:
    seen: dict[tuple[str, ...], tuple[object, Scan]] = {}

    def agree(key: tuple[str, ...], value: object, scan: Scan, problem: str, remedy: str) -> None:
        if value is not None and (first := seen.setdefault(key, (value, scan)))[0] != value:
            line = first[1].place.rpartition(", ")[2]
            raise InputError(f"{scan.place}: {problem}: {value} here, and {first[0]} on {line}. {remedy}")

    for scan in scans:
        for unit in sorted(scan.cells.keys() & {"subject", "family"}, reverse=True):
            who = scan.cells[unit]
            remedy = f"Keep all of a {unit}'s scans in one split."
            agree((unit, who), scan.cells.get("split"), scan, f"{unit} {who} is in two splits", remedy)
        remedy = "Correct it, or give different people different ids."
        if scan.session:
            key = ("age", scan.subject, session_key(scan.session))
            agree(key, age_of(scan, settings), scan, f"{scan.name} has two ages", remedy)
        elif "site" in scan.cells and (age := age_of(scan, settings)):
            agree(("sex", scan.subject), scan.cells.get("sex"), scan, f"{scan.name} has two sexes", remedy)
            first = seen.setdefault(("site", scan.subject), (age, scan))
            if first[1].cells["site"] != scan.cells["site"]:
                problem = f"{scan.name} is at two sites, with no `session` column, and has two ages"
                agree(
                    ("site", scan.subject), age, scan, problem, "Add sessions, or give different people different ids."
                )


def _refuse_months(scans: list[Scan], settings: CohortSettings) -> None:
    """One impossible age is a slip, and is excluded; many mean another unit."""
    ages: dict[bool, list[Scan]] = defaultdict(list)
    for scan in scans:
        if not is_empty(scan.cells.get("age", "")) and (age := _written_age(scan, settings)) is not None:
            ages[age > OLDEST and number(scan.cells["age"]) not in _MISSING_CODES].append(scan)
    high = ages[True]
    if high and (not ages[False] or len(high) > max(1, 0.02 * len(ages[False]))):
        raise InputError(
            f"{high[0].place}: expected ages in years, but {len(high)} are above {OLDEST}, such as "
            f"{high[0].cells['age']}. If they are in months, pass --age-unit months; otherwise convert them to years."
        )
