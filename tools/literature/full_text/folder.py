"""A user's folder of JATS, PDF and text files, and which paper each file is."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from tools.literature.errors import LiteratureError
from tools.literature.formats.files import decode, file_digest, located, read_bytes
from tools.literature.full_text.document import Document, is_text_of, names_of
from tools.literature.full_text.jats import parse_jats
from tools.literature.full_text.plain_text import parse_pdf, parse_text
from tools.literature.query import words
from tools.records.base import content_id
from tools.records.knowledge import Paper

log = logging.getLogger(__name__)

MOST_BYTES, MOST_FILES = 100 << 20, 5000


class Folder:
    """The folder's `documents`, each paper once. A file that cannot be read is named in `notes`, with the cause."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.notes: list[str] = []
        self.documents: list[Document] = []
        self._by_name: dict[str, Document] = {}
        self._digests: list[str] = []
        found = [(document, path) for path, name in _names(files).items() for document in self._read(path, name)]
        # Of two copies of one paper, markup is better than text, and a body is better than none.
        for document, path in sorted(found, key=lambda pair: (not pair[0].passages, bool(pair[0].front))):
            if twin := self.document_of(document.paper):
                self.notes.append(f"{path}: skipped, since another file holds the same paper, {twin.paper.pmid}.")
                continue
            if not document.has_results:
                self.notes.append(
                    f"{path}: {document.paper.pmid} has no results section, so findings come from its abstract alone."
                )
            self.documents.append(document)
            self._by_name |= dict.fromkeys(names_of(document.paper), document)
        self.name = f"folder {content_id(*self._digests)}"

    def document_of(self, paper: Paper) -> Document | None:
        found = (self._by_name.get(name) for name in names_of(paper))
        return next((document for document in found if document and is_text_of(document, paper)), None)

    def papers(self, records: Sequence[Paper]) -> list[Paper]:
        """A paper for each document: its record, if it is among `records`, and else what the file itself says."""
        record_of = {document.paper: paper for paper in records if (document := self.document_of(paper))}
        taken = {name for paper in records for name in names_of(paper)}
        papers = []
        for document in self.documents:
            paper = record_of.get(document.paper, document.paper)
            if document.paper not in record_of and not taken.isdisjoint(names_of(paper)):
                # The id in its text is that of a paper that it cites.
                paper = paper.model_copy(update={"pmid": f"file:{content_id(document.text)}", "doi": None})
                self._by_name[paper.pmid] = document._replace(paper=paper)
            # A paper without an abstract is never read, and this one has more than an abstract.
            abstract = paper.abstract or document.paper.abstract or paper.title
            notices = tuple(dict.fromkeys(paper.notices + document.paper.notices))
            papers.append(paper.model_copy(update={"abstract": abstract, "notices": notices}))
        return papers

    def _read(self, path: Path, name: str) -> list[Document]:
        try:
            with located(path, "It is skipped"):
                documents = _parse(read_bytes(path, MOST_BYTES), path.name.lower().removesuffix(".gz"))
        except LiteratureError as error:
            self.notes.append(str(error))
            return []
        self._digests += [path.name, file_digest(path)]
        return [_identified(document, path, name, alone=len(documents) == 1) for document in documents]


def open_folder(path: Path) -> Folder:
    """A folder with its subfolders, or one file. It is read once while its files stay as they are."""
    files = sorted(
        file for file in path.rglob("*") if file.is_file() and "/." not in f"/{file.relative_to(path).as_posix()}"
    )
    files = [path] if path.is_file() else files
    if not 0 < len(files) <= MOST_FILES:
        found = f"{len(files):,} files" if path.exists() else "nothing there"
        raise LiteratureError(
            f"{path}: expected a folder of 1 to {MOST_FILES:,} full texts, found {found}. Check the path."
        )
    folder = _opened(tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files))
    if not folder.documents:
        raise LiteratureError(f"{path}: expected JATS, PDF or text files of papers, but none could be read.")
    return folder


@lru_cache(maxsize=2)
def _opened(files: tuple[tuple[Path, int, int], ...]) -> Folder:
    folder = Folder([path for path, *_ in files])
    for note in folder.notes:
        log.warning("%s", re.sub(r"[^\S ]|[\x00-\x1f\x7f-\x9f]", "\ufffd", note))
    return folder


def _parse(data: bytes, name: str) -> list[Document]:
    if b"%PDF-" in data[:1024] or name.endswith(".pdf"):
        return [parse_pdf(data)]
    if name.endswith((".xml", ".nxml", ".jats")):
        if documents := parse_jats(data):
            return documents
        raise ValueError("expected a JATS article, found other XML")
    if not name.endswith((".txt", ".text", ".md")):
        raise ValueError("expected a paper as JATS (.xml, .nxml), PDF or text (.txt, .md)")
    document = parse_text(decode(data))
    if not (document.passages or document.paper.abstract):
        raise ValueError("expected a paper, but found no abstract, methods or results")
    return [document]


def _names(files: Sequence[Path]) -> dict[Path, str]:
    """Subfolders may each hold a main.pdf, and a veto lists ids between commas and spaces."""
    names, seen = {}, Counter[str]()
    for path in files:
        seen[name := "_".join(path.name.replace(",", " ").split())] += 1
        names[path] = name if seen[name] == 1 else f"{name}#{seen[name]}"
    return names


def _identified(document: Document, path: Path, name: str, alone: bool) -> Document:
    """JATS knows its own ids. Otherwise an id in the file's name comes before one in its text."""
    paper, stem = document.paper, re.sub(r"\.\w+(?:\.gz)?$", "", unquote(path.name))
    pmid = re.search(r"(?i)pmid[ _-]?(\d{1,9})(?!\d)|^(\d{6,9})(?![\d.])", stem)
    doi = re.search(r"(?<!\d)(10\.\d{4,9})[/_@:+-](\S+)", stem)
    update: dict[str, str | None] = {"title": paper.title or stem}
    if alone and (pmid or doi) and (document.front or paper.pmid.startswith("unidentified:")):
        named_doi = f"{doi[1]}/{doi[2]}" if doi else None
        same = named_doi and paper.doi and words(named_doi) == words(paper.doi)
        update["doi"] = paper.doi if same else named_doi
        update["pmid"] = str(int(pmid[1] or pmid[2])) if pmid else f"doi:{str(update['doi']).lower()}"
        document = document._replace(named=True)
    elif paper.pmid.startswith("unidentified:"):
        update["pmid"] = f"file:{name if alone else content_id(paper.title)}"
    return document._replace(paper=paper.model_copy(update=update))
