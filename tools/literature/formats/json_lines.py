"""JSON Lines: an object a line, with the fields of `Paper`. Other fields are ignored."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tools.literature.formats.fields import make_paper
from tools.records.knowledge import Paper

_NEXT = re.compile(r"\S")


def objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with the line on which it starts. An array's items are taken too, and numbered on from its line."""
    decoder, end, line, counted = json.JSONDecoder(), 0, 1, 0
    while start := _NEXT.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"line {line}: expected one whole JSON object a line ({error.msg})") from None
        for number, row in enumerate(value if isinstance(value, list) else [value], start=line):
            if not isinstance(row, dict):
                raise ValueError(f"line {number}: expected a JSON object, found {type(row).__name__}")
            yield number, plain_keys(row)


def plain_keys(row: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in row.items()}


def parse(text: str) -> list[Paper]:
    return [_paper(number, row) for number, row in objects(text)]


def _paper(number: int, row: dict[str, Any]) -> Paper:
    def one(name: str) -> str | None:
        value = row.get(name)
        if isinstance(value, list | dict):
            raise ValueError(f'line {number}: expected text in "{name}", found {type(value).__name__}')
        return None if value is None or value != value else str(value)  # pandas writes a missing value as NaN

    def many(name: str) -> list[str]:
        value = row.get(name)
        if not isinstance(value, list):
            return (one(name) or "").split(";")
        if not all(isinstance(item, str) for item in value):
            raise ValueError(f'line {number}: expected a list of texts in "{name}"')
        return value

    if not {"title", "abstract"} & row.keys():
        raise ValueError(f'line {number}: expected the fields "pmid", "title" and "abstract", found {list(row)[:8]}')
    return make_paper(
        pmid=one("pmid"),
        title=one("title"),
        abstract=one("abstract"),
        date=one("year"),
        journal=one("journal"),
        volume=one("volume"),
        issue=one("issue"),
        pages=one("pages"),
        doi=one("doi"),
        authors=many("authors"),
        mesh=many("mesh"),
        publication_types=many("publication_types"),
        notices=many("notices"),
    )
