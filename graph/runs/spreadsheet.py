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
    safe = table.astype(object).map(lambda cell: escape(cell) if isinstance(cell, str) else cell)
    safe.columns = [escape(str(name)) for name in table.columns]
    # With this line end, the writer quotes a cell that holds either character. With "\n", it leaves "\r" bare.
    ending = "\r\n" if safe.map(lambda cell: isinstance(cell, str) and "\r" in cell).any(axis=None) else "\n"
    return safe.to_csv(sep=separator, index=False, lineterminator=ending).encode()


def from_tsv(content: bytes, text: Collection[str]) -> pd.DataFrame:
    """What `to_tsv` wrote. The `text` columns come back as they were, so that `001` and `NA` are still ids."""
    table = pd.read_csv(
        io.BytesIO(content),
        sep="\t",
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    )
    return table.assign(**{name: table[name].map(unescape, na_action="ignore") for name in text if name in table})
