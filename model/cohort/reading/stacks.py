"""Pairing the table's rows with scans that are only numbered: one file that holds them all, or CONN's files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from model.cohort.align import positions
from model.cohort.ids import mentioned_ids, session_key, split_id, subject_key
from model.cohort.reading.arrays import ID_LIST, read_ids, read_stored
from model.cohort.reading.files import check_size, heading
from model.cohort.reading.folder import Folder
from model.cohort.reading.matrices import is_symmetric
from model.cohort.reading.records import Labels, Log, Run, Scan, Stored
from model.cohort.reading.scan_table import ALIASES
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

CONN = re.compile(r"resultsROI_(?:Subject(\d+)_)?(Condition\d+)\.mat")
_SESSIONS = {name + plural for name in ALIASES["session"].split() for plural in ("", "s")}


def from_stack(
    path: Path, table: Path | None, scans: list[Scan] | None, settings: CohortSettings, log: Log
) -> list[Scan]:
    """Each row with its scan: by id where the file or a list beside it has ids, and otherwise in order."""
    stored = read_stored(path, settings)
    lists = dict(stored.lists)
    if stored.values.ndim == 2 and not _is_square(stored.values):  # a vector for each scan
        lists |= {"subjects": stored.row_labels} if stored.row_labels else {}
        stored = replace(stored, row_labels=None, column_labels=None)
    listed = next((len(ids) for name, ids in lists.items() if ID_LIST.fullmatch(heading(name))), len(scans or ()))
    parts = stored.parts or _along_scans(path, stored.values, listed)
    check_size(path, len(parts))
    labels = stored.column_labels
    if scans and labels and len(labels) == len(parts) != len(parts[0]) and _known_share(labels, scans) > 0.9:
        stored = replace(stored, column_labels=None)  # `names` or `labels` were the subjects'
    runs = [Run(f"{path}, scan {place + 1}", partial(_part, stored, parts, place)) for place in range(len(parts))]
    if stored.column_labels:
        lists = {name: ids for name, ids in lists.items() if ids != stored.column_labels}
    return pair_numbered(path, runs, lists, table, scans, log)


def pair_numbered(
    path: Path,
    runs: Sequence[Run | None],
    lists: Mapping[str, Labels],
    table: Path | None,
    scans: list[Scan] | None,
    log: Log,
) -> list[Scan]:
    """`runs` come from `path`, and `lists` were saved in it. A run is None where CONN has no file of that number."""
    found = _find_ids(path, lists, len(runs), scans)
    if found is None:
        beside = {str(one): _find_ids(one, own, len(runs), scans, True) for one, own in _lists_beside(path, table)}
        beside = {name: ids for name, ids in beside.items() if ids}
        if len({tuple(subject_key(name) for name, _ in ids or ()) for ids in beside.values()}) > 1:
            raise InputError(f"{path}: the lists of ids beside it disagree: {some(beside)}. Keep the scans' own.")
        if found := next(iter(beside.values()), None):
            log.note(f"The scans in {path.name} were matched by the ids in {Path(next(iter(beside))).name}.")
    if scans is None:
        ids = found or [(str(place + 1), None) for place in range(len(runs))]
        scans = [Scan({"subject": name}, str(path)).at(session) for name, session in ids]
    elif found is None and CONN.fullmatch(path.name) and (numbers := _conn_numbers(scans, len(runs))):
        return [_with_run(scan, runs[number - 1]) for scan, number in zip(scans, numbers, strict=True)]
    elif found and any(session for _, session in found):
        return _by_id(path, scans, found, runs, log)
    if len(scans) > 1 and scans[0].session and table and scans[0].place == scans[1].place:
        raise InputError(
            f"{path}: the table has one age column a visit, so the order of the scans is unclear. "
            "Choose one visit with --column age=NAME, or give the table one row for each scan."
        )
    if found and table:
        return _by_id(path, scans, found, runs, log)
    if len(runs) != len(scans):
        raise InputError(
            f"{path}: holds {len(runs)} scans, but {table} has {len(scans)} rows. Give the table one row for each "
            "scan, in the same order, or list the scans' ids in subjects.txt beside them."
        )
    if table:
        what = "CONN's subjects" if CONN.fullmatch(path.name) else f"The scans in {path.name}"
        log.note(f"{what} were matched to the table's rows in order.")
    return [_with_run(scan, run) for scan, run in zip(scans, runs, strict=True)]


def _with_run(scan: Scan, run: Run | None) -> Scan:
    return replace(scan, runs=(run,) if run else ())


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


def _lists_beside(path: Path, table: Path | None) -> Iterator[tuple[Path, dict[str, Labels]]]:
    for one in Folder(path.parent).lists({path, table}):
        if lists := read_ids(one, _SESSIONS):
            yield one, lists


def _find_ids(
    path: Path, lists: Mapping[str, Labels], count: int, scans: list[Scan] | None, beside: bool = False
) -> list[tuple[str, str | None]] | None:
    """Each scan's subject and session, from the list that is named as ids or that holds the table's."""
    named = [ids for name, ids in lists.items() if ID_LIST.fullmatch(heading(name))]
    if named and not beside and all(len(ids) != count for ids in named):
        raise InputError(f"{path}: holds {count} scans, but it lists {len(named[0])} ids. Give each scan one id.")
    choices = [ids for ids in named if len(ids) == count]
    for name, ids in lists.items():
        # Whole numbers under another name may be ages or sites, unless they are the table's ids one for one.
        if (
            len(ids) == count
            and ids not in choices
            and scans
            and not re.search("^age|roi|region|parcel", heading(name))
        ):
            keys = Counter(map(subject_key, ids))
            numbers = all(map(str.isdecimal, keys)) and all(name[0].isdecimal() for name in ids)
            whole = keys == Counter(subject_key(scan.subject) for scan in scans)
            if whole or (2 * len(keys) > count and _known_share(ids, scans) > (0.9 if numbers else 0)):
                choices.append(ids)
    if not choices:
        if named and scans and not _in_table_order(named[0], scans):
            raise InputError(
                f"{path}: lists {len(named[0])} ids for {count} scans, in another order than the table's. List each "
                "scan's id, or move this file if the scans are in the table's order."
            )
        return None
    ids = max(choices, key=lambda ids: _known_share(ids, scans or []))
    sessions = next((one for name, one in lists.items() if heading(name) in _SESSIONS and len(one) == count), None)
    subjects = {subject_key(scan.subject) for scan in scans or ()}
    found = [_as_in_table(name, subjects) for name in ids]
    return [(name, sessions[place] if sessions else session) for place, (name, session) in enumerate(found)]


def _as_in_table(name: str, subjects: set[str]) -> tuple[str, str | None]:
    """A list may give a scan's id with its session, or the name of its file."""
    if not subjects or subject_key(name) in subjects:
        return name, None
    person, session = split_id(name)
    mentions = [subject for _, subject, _ in mentioned_ids(person, subjects)]
    if subject_key(person) in subjects or not mentions:
        return person, session
    return max(mentions, key=len), session


def _known_share(ids: Labels, scans: list[Scan]) -> float:
    subjects = {subject_key(scan.subject) for scan in scans}
    return sum(subject_key(_as_in_table(name, subjects)[0]) in subjects for name in ids) / len(ids)


def _in_table_order(ids: Labels, scans: list[Scan]) -> bool:
    """Of the people who are in both. A list from before quality control has more."""
    listed, rows = (dict.fromkeys(map(subject_key, names)) for names in (ids, (scan.subject for scan in scans)))
    return [key for key in listed if key in rows] == [key for key in rows if key in listed]


def _conn_numbers(scans: list[Scan], count: int) -> list[int] | None:
    """CONN numbers its subjects from 1. The table may give that number in a column of its own, or as the id."""
    for column in [name for name in scans[0].other if re.fullmatch(r"conn(sub\w*|id|num\w*|no|index)?", heading(name))]:
        keys = [subject_key(scan.other.get(column, "")) for scan in scans]
        if len(set(keys)) < len(keys) or not all(key.isdecimal() and 0 < int(key) <= count for key in keys):
            raise InputError(
                f"{scans[0].place}: expected {column} to give each row its own number from 1 to {count}. Correct it."
            )
        return list(map(int, keys))
    parts = [re.fullmatch(r"(\D*)(\d+)", subject_key(scan.subject)) for scan in scans]
    numbers = [int(part[2]) for part in parts if part and parts[0] and part[1] == parts[0][1]]
    return numbers if len(scans) == count and sorted(numbers) == list(range(1, count + 1)) else None


def _by_id(
    path: Path, scans: list[Scan], ids: list[tuple[str, str | None]], runs: Sequence[Run | None], log: Log
) -> list[Scan]:
    if not {subject_key(name) for name, _ in ids} & {subject_key(scan.subject) for scan in scans}:
        raise InputError(
            f"{path}: none of its ids ({some((name for name, _ in ids), 3)}) is in the table "
            f"({some((scan.subject for scan in scans), 3)}). Name the table's id column with --column subject=NAME."
        )
    by_session = any(session for _, session in ids) and any(scan.session for scan in scans)
    have = [(subject_key(name), session_key(session) * by_session) for name, session in ids]
    want = [(subject_key(scan.subject), session_key(scan.session) * by_session) for scan in scans]
    in_file, in_table = Counter(have), Counter(want)
    if unclear := [key[0] for key in in_file if key in in_table and in_file[key] != in_table[key]]:
        raise InputError(f"{path}: expected as many scans as rows for {some(unclear)}. Give each scan one row.")
    ages = {(key, scan.cells.get("age")) for key, scan in zip(want, scans, strict=True) if key in in_file}
    same_order = [key for key in have if key in in_table] == [key for key in want if key in in_file]
    if not same_order and (unclear := [key[0] for key, n in Counter(key for key, _ in ages).items() if n > 1]):
        raise InputError(
            f"{path}: its ids are in another order than the table's, and do not say which visit is which for "
            f"{some(sorted(unclear), 3)}. Save a list `sessions` with them, or put the table in the scans' order."
        )
    for (name, session), key in zip(ids, have, strict=True):
        if key not in in_table:
            log.exclude(f"{name} session {session}" if by_session else name, "no row in the scan table")
    return [
        _with_run(scan, runs[at] if at >= 0 else None) for scan, at in zip(scans, positions(have, want), strict=True)
    ]
