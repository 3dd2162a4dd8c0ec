"""Tables for spreadsheets. Outside text stays text: an apostrophe goes before a cell that would be a formula."""

import io
import re
from collections.abc import Collection

import pandas as pd

# Apostrophes that were there already get one more, so that escaping can be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def escape(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def to_tsv(table: pd.DataFrame, separator: str = "\t") -> bytes:
    """Numbers are written as they are, negative ones too, and a missing value is an empty cell."""
    safe, returns = table.astype(object), False
    for place in (k for k, kind in enumerate(table.dtypes) if kind.kind not in "biuf"):
        texts = {cell: escape(cell) for cell in safe.iloc[:, place].unique() if isinstance(cell, str)}
        returns |= any("\r" in text for text in texts)
        if any(text != escaped for text, escaped in texts.items()):
            safe.iloc[:, place] = [texts.get(cell, cell) for cell in safe.iloc[:, place]]
    safe.columns = [escape(str(name)) for name in table.columns]
    # With "\r\n", the writer quotes a cell that holds either character. With "\n", it leaves "\r" bare.
    return safe.to_csv(sep=separator, index=False, lineterminator="\r\n" if returns else "\n").encode()


def from_tsv(content: bytes, text: Collection[str], separator: str = "\t") -> pd.DataFrame:
    """What `to_tsv` wrote. The `text` columns come back as they were, so that `001` and `NA` are still ids."""
    table = pd.read_csv(
        io.BytesIO(content), sep=separator, dtype=str, keep_default_na=False, na_values=[""], skip_blank_lines=False
    )
    table = with_numbers(table.rename(columns=unescape), but=text)
    return table.apply(lambda cells: cells.map(unescape, na_action="ignore") if _is_text(cells) else cells)


def with_numbers(table: pd.DataFrame, but: Collection[str] = ()) -> pd.DataFrame:
    """Columns of text become numbers, or true and false, where that loses nothing. A code such as `007` stays."""
    return table.apply(lambda cells: cells if cells.name in but else _typed(cells))


def _is_text(cells: pd.Series) -> bool:
    return cells.notna().any() and pd.api.types.infer_dtype(cells) == "string"


def _typed(cells: pd.Series) -> pd.Series:
    if not _is_text(cells):
        return cells if cells.notna().any() else cells.astype(float)
    if cells.isin(["True", "False"]).all():
        return cells == "True"
    numbers = pd.to_numeric(cells, errors="coerce")
    exact = numbers.count() == cells.count() and not cells.str.match(r"0\d|\d{16}", na=False).any()
    return numbers if exact else cells
