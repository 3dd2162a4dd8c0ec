"""Opening files within the stated limits, and reading text and Excel files as rows of cells."""

import csv
import gzip
import io
import json
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from bs4.dammit import UnicodeDammit

from model.errors import InputError

FEWEST_SUBJECTS = 15
MOST_SCANS = 200_000
MOST_REGIONS = 2_000
MOST_VALUES = 2_000_000_000  # 8 GB as float32
MOST_TEXT_BYTES = 256 * 2**20
LESS_MEMORY = "Use fewer scans or a coarser atlas, or a machine with more memory."
EXCEL = (".xlsx", ".xlsm")
EMPTY = frozenset({"", "n/a", "na", "nan", "#n/a", "null", "<na>", ".", "-", "?"})
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?", re.IGNORECASE)


def check_size(where: object, scans: int, regions: int = 0) -> None:
    if regions > MOST_REGIONS:
        raise InputError(f"{where}: {regions:,} regions, and the limit is {MOST_REGIONS:,}. Use a coarser atlas.")
    if scans > MOST_SCANS:
        raise InputError(f"{where}: {scans:,} scans, and the limit is {MOST_SCANS:,}. Use a subset.")
    check_values(where, scans * regions**2)


def check_values(where: object, values: int) -> None:
    if values > MOST_VALUES:
        raise InputError(
            f"{where}: {values:,} values, and the limit is {MOST_VALUES:,}. Use fewer scans or a coarser atlas."
        )


class Row(NamedTuple):
    line: int
    cells: list[str]


def check_memory(where: object, values: int) -> None:
    """Beyond a container's or a cluster job's limit, the system ends the process without a word."""
    if (needed := 4 * values) > 2**30:
        from distributed.system import memory_limit  # slow to import, and knows those limits

        if needed > (limit := memory_limit()):
            raise InputError(
                f"{where}: the matrices need {needed / 2**30:.1f} GiB of memory, and there is {limit / 2**30:.1f} GiB. "
                + LESS_MEMORY
            )


def extension(path: Path) -> str:
    """In lower case, and looking through `.gz`."""
    return "." + path.name.lower().removesuffix(".gz").rpartition(".")[2]


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


@contextmanager
def readable_as(path: Path, kind: str) -> Iterator[None]:
    """Parsers raise anything at all on a damaged file; make that one message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)[:200]
        raise InputError(f"{path}: cannot be read as {kind} ({reason}). Check it, or save it again as such.") from error


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows' code page 1252."""
    with readable_as(path, "text"), open_bytes(path) as stream:
        content = b"" if path.stat().st_size > MOST_TEXT_BYTES else stream.read(MOST_TEXT_BYTES + 1)
        if max(len(content), path.stat().st_size) > MOST_TEXT_BYTES:
            raise InputError(f"{path}: the limit for a text file is {MOST_TEXT_BYTES >> 20} MB. Save it as .npy.")
        text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup if content else ""
        if text is None or "\0" in text:
            raise ValueError("it is binary")
        return text


def read_json(path: Path) -> dict[str, Any]:
    with readable_as(path, "a JSON object"):
        return dict(json.loads(read_text(path)))


def read_sheets(path: Path) -> list[list[Row]]:
    """The rows that are not blank, for each sheet. A text file is one sheet."""
    return list(read_named_sheets(path).values())


def read_named_sheets(path: Path) -> dict[str, list[Row]]:
    if extension(path) in (".xls", ".ods", ".sav"):
        raise InputError(f"{path}: expected CSV, TSV or .xlsx. Save the table as one of these.")
    sheets = _excel(path) if extension(path) in EXCEL else {"": _delimited(path)}
    for name, sheet in sheets.items():
        rows = (Row(line, [cell.replace("\xa0", " ").strip() for cell in cells]) for line, cells in sheet)
        sheets[name] = [row for row in rows if any(row.cells)]
    return sheets


def is_empty(cell: str) -> bool:
    return cell.strip().lower() in EMPTY


@lru_cache(maxsize=2**12)
def number(cell: str) -> float | None:
    """With a decimal point or a decimal comma. Nothing here is large enough for a thousands separator."""
    text = (cell if cell.isascii() else unicodedata.normalize("NFKC", cell)).strip().replace("\u2212", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def is_units_row(rows: list[Row]) -> bool:
    """Whether the first row below a header has only dashes, or words above numbers."""
    if len(rows) < 2:
        return False
    pairs = [(top, cell) for top, cell in zip(rows[0].cells, rows[1].cells, strict=False) if top.strip("-")]
    return all(number(top) is None and number(cell) is not None for top, cell in pairs)


def heading(cell: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", cell.casefold())


def find_delimiter(lines: list[str], marks: str) -> str | None:
    """The first of `marks` that most lines have. One in quotes or brackets belongs to a name."""
    bare = [re.sub(r'"[^"]*"|\([^()]*\)', "", line) for line in lines if line.strip(" ")]
    return next((mark for mark in marks if 2 * sum(mark in line for line in bare) > len(bare)), None)


def _delimited(path: Path) -> list[Row]:
    text = read_text(path)
    delimiter = find_delimiter(text[:100_000].splitlines(), "\t;|,") or "\t"
    with readable_as(path, "a table"):
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        return [Row(reader.line_num, cells) for cells in reader]


def _excel(path: Path) -> dict[str, list[Row]]:
    import pandas as pd

    with readable_as(path, "an Excel workbook"), open_bytes(path) as stream:
        if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MOST_TEXT_BYTES:
            raise InputError(f"{path}: the limit for a workbook is {MOST_TEXT_BYTES >> 20} MB, unpacked. Save less.")
        sheets = pd.read_excel(stream, sheet_name=None, header=None, dtype=str, keep_default_na=False)
    tables = {str(name): sheet.fillna("").to_numpy().tolist() for name, sheet in sheets.items()}
    return {name: [Row(line, cells) for line, cells in enumerate(table, 1)] for name, table in tables.items()}
