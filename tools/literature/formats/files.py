"""Reading a file of abstracts. Its content says which format it is, whatever it is called."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.literature.errors import LiteratureError
from tools.literature.formats import json_lines, pubmed, ris
from tools.literature.formats.fields import DASH
from tools.records.knowledge import Paper

MOST_BYTES = 1 << 30
_FORMATS: tuple[tuple[str, Callable[[str], list[Paper]]], ...] = (
    (r"\A\s*<", pubmed.parse_xml),
    (r"\A\s*[\[{]", json_lines.parse),
    (rf"^TY{DASH}", ris.parse),
    (rf"^PMID{DASH}", pubmed.parse_medline),
)


def read_papers(path: Path) -> list[Paper]:
    """The file's papers, each once."""
    with located(path, "Export it again as PubMed XML, .nbib, RIS or JSON Lines"):
        text = read_text(path)
        parse = next((parse for sign, parse in _FORMATS if re.search(sign, text[:10_000], re.M)), None)
        papers = parse(text) if parse else []
        if not papers:
            raise ValueError(f"expected bibliographic records, found none (it starts with {text[:30]!r})")
        if not any(paper.abstract for paper in papers):
            raise ValueError("expected abstracts, but no record has one")
    merged: dict[str, Paper] = {}
    for paper in papers:
        merged[paper.pmid] = _merge(merged[paper.pmid], paper) if paper.pmid in merged else paper
    return list(merged.values())


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    with (gzip.open if zipped else open)(path, "rt", encoding="utf-8-sig") as file:
        text = file.read(MOST_BYTES + 1) if zipped or path.stat().st_size <= MOST_BYTES else None
    if text is None or len(text) > MOST_BYTES:
        raise ValueError(f"expected at most {MOST_BYTES >> 20} MB of text")
    return text


def file_digest(path: Path) -> str:
    with located(path, ""), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextmanager
def located(path: Path, remedy: str) -> Iterator[None]:
    """Turns whatever goes wrong with a file into one error that names it."""
    try:
        yield
    except UnicodeDecodeError:
        raise LiteratureError(f"{path}: expected UTF-8 text. Save it again as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise LiteratureError(f"{path}: expected a whole gzip file, but it is damaged. Copy it again.") from None
    except OSError as error:
        raise LiteratureError(f"{path}: expected a file to read ({error.strerror}). Check the path.") from None
    except ValueError as error:
        raise LiteratureError(f"{path}: {error}. {remedy}.") from None


def _merge(first: Paper, second: Paper) -> Paper:
    """Two exports of one record. The later one may know of a retraction that the earlier does not."""
    update = {name: value for name, value in second if not getattr(first, name)}
    for name in ("publication_types", "notices"):
        update[name] = tuple(dict.fromkeys(getattr(first, name) + getattr(second, name)))
    return first.model_copy(update=update)
