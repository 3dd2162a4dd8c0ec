"""Reading label tables, as people write them and as the tools ship them."""

import re
from pathlib import Path

import pandas as pd

from model.cohort.reading.files import Row, check_size, heading, is_empty, is_units_row, number, read_sheets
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
SIDES = {"l": "L", "lh": "L", "left": "L", "r": "R", "rh": "R", "right": "R"}
_NUMBERED = re.compile(r"(\d+)\s+(.+?)(\s+\d+){0,4}")


def read_labels(path: Path) -> pd.DataFrame:
    """A row for each region, in the file's order."""
    names = set(_ALIASES["name"].split())
    sheets = [sheet for sheet in read_sheets(path) if sheet]
    sheets = [sheet for sheet in sheets if any(names & set(map(heading, row.cells)) for row in sheet[:10])] or sheets[
        :1
    ]
    if any(sheet != sheets[0] for sheet in sheets):
        raise InputError(f"{path}: several sheets list regions. Save the atlas's own sheet as a file, for --regions.")
    rows = [row for sheet in sheets[:1] for row in sheet if not row.cells[0].startswith("# ")]
    check_size(path, 0, len(rows) - 1)
    headers = [row for row in rows[:10] if names & set(map(heading, row.cells))]
    if headers:
        top = max(headers, key=lambda row: sum(map(bool, row.cells)))
        header, rows = top.cells, [row for row in rows if row.line > top.line and row.cells != top.cells]
        if is_units_row(rows):
            rows = rows[1:]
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
    table = pd.DataFrame({name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)})
    table.attrs["has_index"] = "index" in map(heading, header)  # and not only a `number`, which may be a paper's
    return table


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
            values.append(SIDES.get(cell.casefold(), cell) if name == "hemisphere" else cell)
    return values
