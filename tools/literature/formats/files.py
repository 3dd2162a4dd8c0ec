"""Reading a file of abstracts. Its content says which format it is, whatever it is called."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4 import UnicodeDammit

from tools.literature.errors import LiteratureError
from tools.literature.formats import exports, json_lines, pubmed
from tools.literature.formats.fields import DASH
from tools.literature.validation import each_study_once
from tools.records.knowledge import Paper

MOST_BYTES = 1 << 30
Parser = Callable[[str], list[Paper]]

# How a line that starts or ends a record looks in each format.
_FORMATS: dict[str, tuple[str, Parser]] = {
    "PubMed XML": (r"[ \t]*<(?:\?xml |Pubmed(?:Book)?Article)", pubmed.parse_xml),
    "JSON": (r'\[?\{\s*"|\[\s*\{', json_lines.parse),
    "RIS": (rf"[ \t]*(?:TY|ER){DASH}", exports.parse_ris),
    "MEDLINE": (rf"PMID{DASH}", pubmed.parse_medline),
    "BibTeX": (r"[ \t]*@[A-Za-z]+ ?\{[^\s,]*,", exports.parse_bibtex),
}
_EXPORTED_HEADER = r'\n(?:PT\tAU\t|"?(?:Authors|Key|Title|PMID)"?,(?i:.*\babstract))'
_FROM_ENDNOTE = 'In EndNote, export with the output style "RefMan (RIS) Export"'
_FROM_PUBMED = 'In PubMed, choose Save and the format "PubMed"'
_OTHER_EXPORTS = {
    r"<xml>\s*<records>": ("EndNote XML", _FROM_ENDNOTE),
    r"^%0 \w": ("EndNote's tagged format (.enw)", f"{_FROM_ENDNOTE}. Google Scholar's exports have no abstracts"),
    r"\AFN .*\nVR |\APT \w\n": ("Web of Science plain text", 'Export "RIS" or "Tab delimited file", with abstracts'),
    r"\APMID,Title,Authors,Citation": ("PubMed's CSV, which has no abstracts", _FROM_PUBMED),
    r"\A1[.:] (?s:.*)\bPMID: \d": ("PubMed's abstract or summary text", _FROM_PUBMED),
    r"\AScopus\nEXPORT DATE": ("Scopus plain text", 'Export "RIS" or "CSV", with abstracts'),
    r"<pmc-articleset|<article[ >]": ("a full text", "Give its folder to --full-text, or to `read`"),
}


def read_papers(path: Path) -> list[Paper]:
    """The file's papers, each once."""
    with located(path, "Export it again, with abstracts, as PubMed XML, .nbib, RIS, BibTeX, CSV or JSON Lines"):
        text = read_text(path)
        start = text[:10_000].lstrip()
        parse = _parser(text)
        if parse in (None, pubmed.parse_xml) or start.startswith("PMID,"):
            for sign, (name, remedy) in _OTHER_EXPORTS.items():
                if re.search(sign, start, re.M):
                    raise LiteratureError(f"{path}: expected a file of abstracts, found {name}. {remedy}.")
        papers = parse(text) if parse else []
        if not papers:
            raise ValueError(f"expected bibliographic records, found none (it starts with {start[:30]!r})")
        if not any(paper.abstract for paper in papers):
            raise ValueError("expected abstracts, but no record has one")
        return each_study_once(papers)


def read_bytes(path: Path, most: int) -> bytes:
    """A file's content, unpacked if it is gzipped. One that is too large is refused before it is held in memory."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    with (gzip.open if zipped else open)(path, "rb") as file:
        file.seek(most)
        if file.read(1):
            raise ValueError(f"expected at most {most >> 20} MB")
        file.seek(0)
        return file.read()


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or cp1252 as text. Files that were joined have a byte order mark in the middle too."""
    text = str(UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup) if data else ""
    if "\0" in text:
        raise ValueError("expected text in one encoding (UTF-8, UTF-16 or cp1252), found other bytes")
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path, MOST_BYTES))


def file_digest(path: Path) -> str:
    with located(path, ""), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextmanager
def located(path: Path, remedy: str) -> Iterator[None]:
    """Turns whatever goes wrong with a file into one error that names it."""
    try:
        yield
    except LiteratureError:
        raise
    except RecursionError:
        raise LiteratureError(f"{path}: expected flat records, but it is nested too deeply. {remedy}.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise LiteratureError(f"{path}: expected a whole gzip file, but it is damaged. Copy it again.") from None
    except OSError as error:
        raise LiteratureError(f"{path}: expected a file to read ({error.strerror}). Check the path.") from None
    except ValueError as error:
        raise LiteratureError(f"{path}: {error}. {remedy}.") from None


def _parser(text: str) -> Parser | None:
    """Each parser passes over what it does not know, so a file in two formats would lose papers without a word."""
    lines = "\n" + text
    signs = {name: re.search(rf"\n(?:{sign})", lines, re.M) for name, (sign, _) in _FORMATS.items()}
    found = {name: _FORMATS[name][1] for name, sign in signs.items() if sign}
    first = min((sign.start() for sign in signs.values() if sign), default=len(text))
    if exports.find_header(text[:first]) or re.search(_EXPORTED_HEADER, lines):
        found["a table"] = exports.parse_table
    if len(found) > 1:
        raise ValueError(f"expected one format, found {' joined with '.join(found)}")
    return next(iter(found.values()), json_lines.parse if re.match(r"\s*[\[{]", text) else None)
