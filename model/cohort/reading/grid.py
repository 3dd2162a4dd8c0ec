"""Reading a text file of numbers, with or without a title, a header row and a column of labels."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from model.cohort.reading.files import find_delimiter, heading, is_empty, number, read_text, readable_as
from model.cohort.reading.records import Labels, Stored
from model.errors import InputError

_TIME = {"time", "t", "tr", "volume", "frame", "timepoint", "seconds"}
_IDS = re.compile(r"sub|participant|e?id$")  # above a column of ids, 1 to N is no mere counter
_DECIMAL = re.compile(r"\s*-?\d*[.,]\d+(?![\w.])")
_WHOLE = re.compile(r"\s*\d+\s*")


@dataclass(frozen=True)
class Line:
    """Splitting a line into cells is slow, so it is left until needed."""

    number: int
    text: str
    delimiter: str | None  # None for runs of spaces

    @cached_property
    def cells(self) -> list[str]:
        if '"' not in self.text:
            return self.text.split(self.delimiter)
        text = self.text if self.delimiter else self.text.strip()
        return next(csv.reader([text], delimiter=self.delimiter or " ", skipinitialspace=True))

    @property
    def first(self) -> str:
        return self.cells[0] if '"' in self.text else self.text.split(self.delimiter, 1)[0]

    @property
    def width(self) -> int:
        return self.text.count(self.delimiter) + 1 if self.delimiter and '"' not in self.text else len(self.cells)

    @property
    def is_blank(self) -> bool:
        return not self.text.strip(" \t;,")

    @property
    def is_comment(self) -> bool:
        """Excel's errors, such as #DIV/0!, start alike."""
        return self.text.lstrip().startswith("#") and not re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", self.first)


def _read_lines(path: Path) -> list[Line]:
    texts = [(place, text) for place, text in enumerate(read_text(path).splitlines(), 1) if text.strip(" ")]
    if _are_indented([text for _, text in texts if text.strip()], texts[0][1] if texts else ""):
        texts = [(place, text.lstrip(" ").removeprefix("\t")) for place, text in texts]
    sample = max((text for _, text in texts[-3:]), key=len, default="")
    marks = "\t;" if re.search(r",\d+(e[-+]?\d+)? +-?\d+,", sample) else "\t;,"  # spaces between decimal commas
    delimiter = find_delimiter([sample], marks)
    return [Line(place, text, delimiter) for place, text in texts if delimiter or text.strip()]


def _are_indented(filled: list[str], first: str) -> bool:
    """AFNI's tools start each line with a tab. So does a missing first parcel, but that has a name or a blank row."""
    top = [text for text in filled if not text.lstrip(" ").startswith("\t")]
    if not first.strip() or len(top) == len(filled) or top != filled[: len(top)]:
        return False
    names = top[-1].lstrip("# ").rstrip().split("\t") if top else [""]
    return not (names[0] and len(names) == len(filled[-1].rstrip().split("\t")))


def _is_text(cell: str) -> bool:
    return number(cell) is None and not is_empty(cell)


def _parse_numbers(path: Path, lines: list[Line], skip: int) -> np.ndarray:
    """Without the first `skip` columns. A blank line is a row of NaN."""
    filled = [line for line in lines if not line.is_blank]
    width = filled[0].width
    for line in filled:
        if line.width != width:
            raise InputError(
                f"{path}, line {line.number}: expected {width} values like the first row, and found {line.width}. "
                "Check that the file is whole."
            )
    values = np.full((len(lines), width - skip), np.nan)
    rows = [not line.is_blank for line in lines]
    text = io.StringIO("\n".join(line.text for line in filled))
    try:
        separator = filled[0].delimiter or r"\s+"
        values[rows] = pd.read_csv(text, sep=separator, header=None, usecols=range(skip, width), dtype=float)
    except ValueError:  # decimal commas, or a bad cell to name
        values[rows] = [[_number(path, line, cell) for cell in line.cells[skip:]] for line in filled]
    return values


def _number(path: Path, line: Line, cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if _is_text(cell):
            raise InputError(
                f"{path}, line {line.number}: expected a number, and found {cell[:40]!r}. Write a missing value as n/a."
            ) from None
        return np.nan if (value := number(cell)) is None else value


def read_grid(path: Path) -> Stored:
    lines = _read_lines(path)
    with readable_as(path, "a table of numbers"):
        numeric = (line for line in reversed(lines) if any(number(cell) is not None for cell in line.cells))
        last = next((line.cells for line in numeric if not line.is_comment), None)
        if last is not None:
            return _grid(path, lines, last)
        if len(lines) > 2 and lines[-1].width > 2 and all(map(is_empty, lines[-1].cells[1:])):  # no parcel is covered
            size = lines[-1].width - _is_text(lines[-1].first)
            return Stored(np.full((size, size), np.nan))
    raise InputError(f"{path}: expected a matrix or a time series, and found no numbers. Check that it is a scan.")


def _grid(path: Path, lines: list[Line], last: list[str]) -> Stored:
    """The last row of numbers shows the width, and how many columns of text come first."""
    skip = next(place for place, cell in enumerate(last) if not _is_text(cell))
    if any(_DECIMAL.match(line.first) for line in lines[-5:]):  # a bad cell among numbers is no label
        skip = 0
    start = next((place for place, line in enumerate(lines) if _starts_body(line, skip)), 0)
    if _are_ids(lines[start].cells[max(skip, 1) :], last[skip:]):
        start += 1
    while start and lines[start - 1].is_blank:  # perhaps a missing parcel
        start -= 1
    body = [line for line in lines[start:] if not line.is_comment]
    header = _header(lines[start - 1].cells if start else [], len(last))
    above = lines[start - 2] if start > 1 else None
    if header and above and len(last) > 3 and not above.is_comment and _header(above.cells, len(last)):
        if not _are_units(header[skip:]) or len(set(above.cells)) < len(above.cells):
            raise InputError(f"{path}, line {above.number}: expected one header row, and found two. Keep the names.")
        header = _header(above.cells, len(last))  # the row below it gives the unit
    if header[skip : skip + 1] == ["Sub-brick"]:  # 3dROIstats counts the volumes
        skip += 1
    if not skip and len(last) > 2:
        skip = int(_are_ids([line.first for line in body], last[1:]) or bool(header and heading(header[0]) in _TIME))

    values = _parse_numbers(path, body, skip)
    rows, width = _without_blanks(body, header, values)
    names = tuple(body[row].first.strip() for row in rows)
    return Stored(
        values[rows, :width],
        column_labels=_labels(header[skip : skip + width]),
        row_labels=(names if header and _IDS.match(heading(header[0])) else _labels(names)) if skip == 1 else None,
    )


def _starts_body(line: Line, skip: int) -> bool:
    """Mostly numbers, so that a row with one bad cell is refused, and not taken for the header."""
    cells = line.cells[skip:]
    if line.is_comment or line.is_blank or not any(cells):
        return False
    texts = sum(map(_is_text, cells))
    return not texts or sum(number(cell) is not None for cell in cells) > 2 * texts


def _are_ids(cells: list[str], data: list[str]) -> bool:
    """Distinct whole numbers, beside data that are not, are parcel ids or a counter."""
    ids = [cell for cell in cells if cell.strip()]
    whole = len(ids) > 1 and all(map(_WHOLE.fullmatch, ids)) and len(set(ids)) == len(ids)
    return whole and any(value is not None and value % 1 for value in map(number, data))


def _header(cells: list[str], width: int) -> list[str]:
    """The line above the numbers, unless it is a title. R leaves out the corner cell."""
    names = [cell.strip().lstrip("#").strip() for cell in cells]
    if len(names) == width + 1 and not names[0]:
        names = names[1:]
    if len(names) not in (width, width - 1) or sum(map(bool, names)) < width - 2:
        return []
    return [""] * (width - len(names)) + names


def _are_units(cells: list[str]) -> bool:
    """Short or repeated words, where names would be longer and distinct."""
    brief = len(set(cells)) < len(cells) or all(len(cell) <= 4 for cell in cells)
    return brief and not re.search(r"\d", "".join(cells))


def _labels(cells: Sequence[str]) -> Labels | None:
    """None for a mere counter, such as pandas and R write."""
    labels = tuple(cell.strip() for cell in cells)
    counted = [label.lstrip("VX") for label in labels]
    counters = ([str(first + place) for place in range(len(labels))] for first in (0, 1))
    return None if counted in counters else labels


def _without_blanks(body: list[Line], header: list[str], values: np.ndarray) -> tuple[list[int], int]:
    """The rows and the width to keep. A blank row or last column is a missing parcel only if it squares the matrix."""
    width = values.shape[1]
    named = bool(header and header[-1])
    trimmed = width - (not named and all(line.is_blank or line.text.rstrip(" ")[-1] in "\t;," for line in body))
    every = list(range(len(body)))
    filled = [place for place in every if not body[place].is_blank]
    inner = every[filled[0] : filled[-1] + 1]
    shapes = [(rows, columns) for rows in (every, inner, filled) for columns in (width, trimmed)]
    return next(((rows, columns) for rows, columns in shapes if len(rows) == columns), (inner, trimmed))
