"""Build a Paper from the fields of any format, with ids, years and lists normalised."""

import re
from collections.abc import Iterable

from tools.records.base import content_id
from tools.records.knowledge import Paper

# What follows a tag in MEDLINE and RIS, also after a word processor has turned it into a dash among hard spaces.
DASH = r"[ \xa0]*[-\u2013\u2014](?:[ \xa0]|$)"

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d")
_PMID = re.compile(r"(?:PMID:?\s*|MEDLINE:|\S*pubmed\S*/)?0*(\d+)(?:\.0|/)?", re.I)


def make_paper(
    *,
    pmid: str | None = None,
    title: str | None = None,
    abstract: str | None = None,
    date: str | None = None,
    journal: str | None = None,
    volume: str | None = None,
    issue: str | None = None,
    pages: str | None = None,
    doi: str | None = None,
    authors: Iterable[str] = (),
    mesh: Iterable[str] = (),
    publication_types: Iterable[str] = (),
    notices: Iterable[str] = (),
) -> Paper:
    """A paper without a PMID goes by its DOI. With neither it is kept, for validation to drop with that reason."""
    found_doi, year, number = _DOI.search(doi or ""), _YEAR.search(date or ""), clean_id(pmid or "")
    fallback = f"doi:{found_doi[0].lower()}" if found_doi else f"unidentified:{content_id(title or '', abstract or '')}"
    return Paper(
        pmid=number or fallback,
        title=(title or "").strip(),
        abstract=(abstract or "").strip() or None,
        year=int(year[0]) if year else None,
        journal=(journal or "").strip() or None,
        volume=(volume or "").strip() or None,
        issue=(issue or "").strip() or None,
        pages=(pages or "").strip() or None,
        doi=found_doi[0] if found_doi else None,
        authors=tuple(filter(None, map(str.strip, authors))),
        mesh=_distinct(heading.partition("/")[0].replace("*", "") for heading in mesh),
        publication_types=_distinct(publication_types),
        notices=_distinct(notices),
    )


def clean_id(text: str) -> str | None:
    """A paper's id from a PMID or a DOI as people write them, or from a link to either."""
    text = text.strip()
    if found := _PMID.fullmatch(text):
        return found[1]
    if found := re.fullmatch(rf"(?:doi: ?|\S*doi\.org/)?({_DOI.pattern})", text, re.I):
        return f"doi:{found[1].lower()}"
    return text if re.fullmatch(r"demo:\d+|file:.+", text) else None


def _distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (" ".join(value.split()).rstrip(".") for value in values))))
