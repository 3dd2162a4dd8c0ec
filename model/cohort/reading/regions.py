"""Reading a label table, and matching each file's columns to its regions."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from model.cohort.align import reorder
from model.cohort.reading.files import Row, check_size, heading, is_empty, number, read_sheets
from model.cohort.reading.matrices import Square
from model.cohort.reading.records import Labels, Log
from model.errors import InputError, some

# In order of preference. Any other column is kept under its own name.
_ALIASES = {
    "name": "name label regionname roiname labelname parcelname names labels region regions roi parcel node",
    "index": "index id number roiid roilabel labelid",
    "hemisphere": "hemisphere hemi side",
    "network": "network networklabel networkname community communityyeo yeo7network",
    "term": "term",
    "x": "x xmni mnix",
    "y": "y ymni mniy",
    "z": "z zmni mniz",
}
_NUMERIC = ("x", "y", "z", "index", "position", "atlas_size")
_SIDES = {"l": "L", "lh": "L", "left": "L", "r": "R", "rh": "R", "right": "R"}
_NUMBERED = re.compile(r"(\d+)\s+(.+?)(\s+\d+){0,4}")
_BACKGROUND = re.compile(r"background|unknown|\?\?\?|.*medial.?wall.*", re.IGNORECASE)


def read_labels(path: Path) -> pd.DataFrame:
    """A row for each region, in the file's order."""
    rows = next(filter(None, read_sheets(path)), [])
    rows = [row for row in rows if not row.cells[0].startswith("# ")]
    check_size(path, 0, len(rows) - 1)
    names = set(_ALIASES["name"].split())
    headers = [row for row in rows[:10] if names & set(map(heading, row.cells))]
    if headers:
        top = max(headers, key=lambda row: sum(map(bool, row.cells)))
        header, rows = top.cells, [row for row in rows if row.line > top.line and row.cells != top.cells]
    else:
        header, rows = _headerless(path, rows)
    if not rows:
        raise InputError(f"{path}: expected a row for each region, and found none.")
    if len(header) == 1:  # a comma in a lone column belongs to the name
        rows = [Row(line, [", ".join(filter(None, cells))]) for line, cells in rows]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: expected {len(header)} cells, and found {len(cells)}. "
                "Put quotes around any name that has the delimiter in it."
            )
    columns = {name: _column(path, name, place, rows) for name, place in _places(header, rows).items()}
    return pd.DataFrame({name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)})


def _places(header: list[str], rows: list[Row]) -> dict[str, int]:
    headings = [heading(cell) for cell in header]
    places: dict[str, int] = {}
    for ours, aliases in _ALIASES.items():
        free = [headings.index(alias) for alias in aliases.split() if alias in headings]
        free = [place for place in free if place not in places.values()]
        if ours in ("name", "index"):  # `label` may be a number, and `id` a name
            fitting = [place for place in free if _all_numbers(rows, place) == (ours == "index")]
            free = fitting or (free if ours == "name" else [])
        if free:
            places[ours] = free[0]
    others = {cell: place for place, cell in enumerate(header) if cell and place not in places.values()}
    return places | {cell: place for cell, place in others.items() if cell not in _ALIASES}


def _headerless(path: Path, rows: list[Row]) -> tuple[list[str], list[Row]]:
    """A list of names, perhaps numbered; or AAL's code, name and number."""
    numbered = [_NUMBERED.fullmatch(row.cells[0]) for row in rows if len(row.cells) == 1]
    if len(numbered) == len(rows) and all(numbered):
        rows = [Row(row.line, [parts[1], parts[2]]) for row, parts in zip(rows, numbered, strict=True) if parts]
    if len(rows) == 1:
        rows = [Row(rows[0].line, [cell]) for cell in rows[0].cells]
    width = max((len(row.cells) for row in rows), default=1)
    while width > 1 and sum(map(bool, rows[0].cells)) == 1 and len(rows) > 1:  # a title
        rows = rows[1:]
    numeric = [place for place in range(width) if _all_numbers(rows, place)]
    text = [place for place in range(width) if place not in numeric]
    if not text or any(_all_numbers(rows[1:], place) for place in text if len(rows) > 2):
        raise InputError(
            f"{path}: expected a column of region names, and the first row is: {some(rows[0].cells) if rows else ''}. "
            "Head that column `name`."
        )
    header = [""] * width
    header[max(text, key=lambda place: sum(len("".join(row.cells[place : place + 1])) for row in rows))] = "name"
    if numeric and len(numeric) != 3:  # three alone are coordinates, in an unknown space
        header[numeric[0]] = "index"
    return header, rows


def _all_numbers(rows: list[Row], place: int) -> bool:
    return all(place < len(row.cells) and number(row.cells[place]) is not None for row in rows)


def _column(path: Path, name: str, place: int, rows: list[Row]) -> list[str | float | None]:
    values: list[str | float | None] = []
    for line, cells in rows:
        cell = cells[place] if place < len(cells) else ""
        if name == "name" and not cell:
            raise InputError(f"{path}, line {line}: expected a region's name, and found none. Fill it in.")
        if name != "name" and is_empty(cell):
            values.append(None)
        elif name in _NUMERIC:
            if number(cell) is None:
                raise InputError(f"{path}, line {line}: expected a number for {name}, and found {cell!r}.")
            values.append(number(cell))
        else:
            values.append(_SIDES.get(cell.casefold(), cell) if name == "hemisphere" else cell)
    return values


class Atlas:
    """The cohort's regions, from the label table and the first file. Every later file must fit them."""

    def __init__(
        self,
        path: Path | None,
        table: pd.DataFrame | None,
        name: str,
        first: Square,
        centres: np.ndarray | None,
        log: Log,
    ) -> None:
        self._first, self._size = name, len(first.values)
        self._labels = first.labels
        self._orders: dict[Labels | None, np.ndarray | None] = {None: None}
        if first.labels and len(first.labels) != self._size:
            raise _count_error(name, list(first.labels), name, self._size)
        if path is None or table is None:
            self.regions = _own_regions(first.labels, self._size, centres, log)
            return
        log.note(f"Regions are from {path.name}.")
        rows = _rows_of(first.labels, table) if first.labels else None
        by_id = rows is not None and all(number(label) is not None for label in first.labels or ())
        if len(table) != self._size and not by_id:
            raise _count_error(str(path), list(table["name"]), name, self._size)
        if first.labels and rows is not None:
            self._labels = tuple(first.labels[column] for column in np.argsort(rows))
            table = table.iloc[np.sort(rows)].reset_index(drop=True)
        elif first.labels:
            _refuse_other_names(path, list(table["name"]), name, first.labels)
            log.note(f"The files' own labels ({some(first.labels, 2)}) are not {path.name}'s; matched in order.")
        elif "index" in table and not table["index"].is_monotonic_increasing:
            log.note(f"{path.name} is not in the order of its numbers. Its rows were taken as the matrices' order.")
        self._labels = self._labels or tuple(table["name"])
        self.regions = table

    def arrange(self, name: str, square: Square) -> np.ndarray:
        """The matrix in the order of `regions`."""
        if len(square.values) != self._size:
            raise InputError(
                f"{name}: has {len(square.values)} regions, but {self._first} has {self._size}. "
                "All matrices must be the same size: use one atlas, and write an uncovered parcel as n/a."
            )
        if square.labels not in self._orders:
            self._orders[square.labels] = self._order(name, square.labels or ())
        order = self._orders[square.labels]
        return square.values if order is None else square.values[np.ix_(order, order)]

    def _order(self, name: str, labels: Labels) -> np.ndarray | None:
        if self._labels is None:
            raise InputError(f"{name}: names its regions, but {self._first} does not. Give the order with --regions.")
        have, want = list(map(_plain, labels)), list(map(_plain, self._labels))
        if have == want:
            return None
        order = reorder(labels, self._labels) if set(labels) == set(self._labels) else reorder(have, want)
        if order is None:
            other = Counter(labels) - Counter(self._labels)
            problem = f"has other regions ({some(other)}) than" if other else "repeats names, in another order than"
            raise InputError(f"{name}: {problem} {self._first}. Give all files the same labels, each used once.")
        return order


def _own_regions(labels: Labels | None, size: int, centres: np.ndarray | None, log: Log) -> pd.DataFrame:
    if not labels or all(number(label) is not None for label in labels):
        log.note("The regions have no names, so they predict but raise no question. Give names with --regions.")
    regions = pd.DataFrame({"name": labels or [f"region {place + 1}" for place in range(size)]})
    if centres is not None:
        regions[["x", "y", "z"]] = centres
    return regions


def _rows_of(labels: Labels, table: pd.DataFrame) -> np.ndarray | None:
    """The table's row for each label, by its name, its number or any other column that identifies it."""
    if [_plain(label) for label in labels] == [_plain(name) for name in table["name"]]:
        return np.arange(len(labels))
    known: dict[str | float, int] = {}
    for column in [column for column in table if column not in ("x", "y", "z", "position")][::-1]:
        values = table[column].dropna()
        values = values[~values.duplicated(keep=False)]
        if column == "index":
            known |= {value: row for row, value in values.items()}
        else:
            known |= {_plain(value): row for row, value in values.items() if isinstance(value, str)}
    rows = [known.get(_plain(label) if (value := number(label)) is None else value) for label in labels]
    return np.array(rows) if None not in rows and len(set(rows)) == len(rows) else None


def _plain(label: str) -> str:
    """Without case or punctuation, which R and MATLAB rewrite, and without CONN's prefix."""
    return re.sub(r"[\W_]+", " ", label.casefold().removeprefix("atlas.")).strip()


def _refuse_other_names(path: Path, names: list[str], name: str, labels: Labels) -> None:
    """Matching in order is safe only if no name turns up in another place."""
    plain = [_plain(one) for one in names]
    listed = set(plain)
    for place, label in enumerate(labels):
        if _plain(label) in listed and _plain(label) != plain[place]:
            raise InputError(
                f"{name}: region {place + 1} is {label!r}, but {path} has {names[place]!r} there, and the two cannot "
                "be aligned by name. Give both the same labels, each used once."
            )


def _count_error(source: str, names: list[str], name: str, size: int) -> InputError:
    spare = [one for one in names if _BACKGROUND.fullmatch(one)]
    remedy = (
        f"{some(map(repr, spare))} is probably not a region: delete that row."
        if spare and len(names) - len(spare) == size
        else "Give the label table of the atlas that was used, with one row for each region."
    )
    return InputError(f"{source}: lists {len(names)} labels, but {name} has {size} regions. {remedy}")
