"""Open-access full texts from PubMed Central: elink finds each paper's own copy, and efetch brings its JATS."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from xml.etree import ElementTree

from tools.literature.errors import LiteratureError, Outage
from tools.literature.eutils import EUtilities
from tools.literature.full_text.document import Document, is_text_of
from tools.literature.full_text.jats import articles, parse_article
from tools.literature.pubmed import RawReply
from tools.literature.store import Journal
from tools.records.base import content_id
from tools.records.knowledge import Paper

log = logging.getLogger(__name__)

LINK_BATCH, FETCH_BATCH = 100, 10
OWN_COPY = "pubmed_pmc"  # beside it, pubmed_pmc_refs lists the papers that cite it


class PubMedCentral:
    """`eutils` is None offline. The cache holds each paper's JATS, or that it has none."""

    def __init__(self, url: str, eutils: EUtilities | None, cache: Journal, max_age_s: float | None) -> None:
        self.name = f"pmc {content_id(url)}"
        self._eutils, self._cache = eutils, cache
        self._newer_than = 0 if max_age_s is None else int(time.time() - max_age_s)
        self._documents: dict[str, Document | None] = {}

    def document_of(self, paper: Paper) -> Document | None:
        """The full text of a paper that was fetched."""
        return self._documents.get(paper.pmid)

    def fetch(self, papers: Sequence[Paper]) -> None:
        new = {paper.pmid: paper for paper in papers if paper.pmid.isdigit() and paper.pmid not in self._documents}
        missing = [paper for paper in new.values() if not self._load(paper.pmid)]
        for start in range(0, len(missing), LINK_BATCH):
            self._download(missing[start : start + LINK_BATCH])
        if missing:
            found = sum(bool(document and document.has_results) for document in map(self.document_of, missing))
            log.warning(
                "PubMed Central gave the results of %d of %d papers; the rest are read as abstracts.",
                found,
                len(missing),
            )

    def _download(self, papers: Sequence[Paper]) -> None:
        if self._eutils is None:
            raise LiteratureError(
                f"Offline, and the cache holds no full text of {papers[0].pmid}. Run once without --offline."
            )
        pmids = ",".join(paper.pmid for paper in papers)
        links = self._eutils.call("elink", "eLinkResult", dbfrom="pubmed", db="pmc", linkname=OWN_COPY, id=pmids)
        if error := links.findtext(".//ERROR"):
            raise Outage(f"PubMed Central did not answer: {error[:200]}")
        copies = [node.text or "" for node in links.iterfind(f".//LinkSetDb[LinkName='{OWN_COPY}']/Link/Id")]
        for start in range(0, len(copies), FETCH_BATCH):
            batch = ",".join(copies[start : start + FETCH_BATCH])
            for article in articles(self._eutils.call("efetch", "pmc-articleset", db="pmc", id=batch)):
                for references in article.iterfind("back/ref-list"):
                    references.clear()  # many bytes, and never read
                with suppress(ValueError, RecursionError):  # past the limits, so its abstract is read
                    document = parse_article(article)
                    # Each article says which paper it is, so a wrong link cannot put another in a paper's place.
                    if owner := next((paper for paper in papers if is_text_of(document, paper)), None):
                        self._keep(owner.pmid, ElementTree.tostring(article, "unicode"), document)
        for paper in papers:
            if paper.pmid not in self._documents:
                self._keep(paper.pmid, "", None)

    def _keep(self, pmid: str, xml: str, document: Document | None) -> None:
        self._cache.put("pmc", content_id(self.name, pmid), RawReply(xml=xml))
        self._documents[pmid] = document

    def _load(self, pmid: str) -> bool:
        if raw := self._cache.get("pmc", content_id(self.name, pmid), RawReply, self._newer_than):
            self._documents[pmid] = parse_article(ElementTree.fromstring(raw.xml)) if raw.xml else None
        return raw is not None
