"""Live PubMed as a source of papers: esearch, then efetch, behind a cache of raw replies that runs share."""

import time
from datetime import date
from xml.etree import ElementTree

from tools.literature.errors import LiteratureError, Outage
from tools.literature.eutils import EUtilities
from tools.literature.formats.pubmed import article_to_paper, articles
from tools.literature.query import Matches, Query, pubmed_syntax
from tools.literature.store import Journal
from tools.records.base import Record, content_id
from tools.records.knowledge import Paper

MOST_HITS, FETCH_BATCH = 9999, 200


class RawReply(Record):
    xml: str


class PubMed:
    """`eutils` is None offline, where the cache must hold every answer and none is too old."""

    def __init__(
        self, url: str, eutils: EUtilities | None, cache: Journal, cutoff: date | None, max_age_s: float | None
    ) -> None:
        self.name = f"pubmed {url}"
        self._eutils, self._cache, self._cutoff = eutils, cache, cutoff
        self._newer_than = 0 if max_age_s is None else int(time.time() - max_age_s)
        self._papers: dict[str, Paper] = {}

    def match(self, query: Query, wanted: int) -> Matches:
        fields = {"term": pubmed_syntax(query), "retmax": str(min(wanted, MOST_HITS)), "sort": "relevance"}
        if self._cutoff:  # PubMed ignores either date without the other
            fields |= {"datetype": "pdat", "mindate": "1800/01/01", "maxdate": f"{self._cutoff:%Y/%m/%d}"}
        reply = self._cached("esearch", repr(fields))
        if reply is None:
            reply = self._online(f'search for "{query.about}"').call("esearch", "eSearchResult", **fields)
            self._keep("esearch", repr(fields), reply)
        pmids = list(dict.fromkeys(node.text or "" for node in reply.iterfind("IdList/Id")))
        self._fetch([pmid for pmid in pmids if pmid not in self._papers])
        warnings = [
            f"{node.tag}: {node.text}" for kind in ("Error", "Warning") for node in reply.iterfind(f"{kind}List/*")
        ]
        warnings += [f"PubMed listed {pmid} but gave no record" for pmid in pmids if pmid not in self._papers]
        papers = [self._papers[pmid] for pmid in pmids if pmid in self._papers]
        if pmids and not papers:
            raise Outage("PubMed listed papers but gave none of their records")
        return Matches(papers, int(reply.findtext("Count", "0")), reply.findtext("QueryTranslation"), tuple(warnings))

    def _fetch(self, pmids: list[str]) -> None:
        for pmid in pmids:
            if (article := self._cached("efetch", pmid)) is not None:
                self._papers[pmid] = article_to_paper(article)
        missing = [pmid for pmid in pmids if pmid not in self._papers]
        for start in range(0, len(missing), FETCH_BATCH):
            batch = missing[start : start + FETCH_BATCH]
            reply = self._online(f"record {batch[0]}").call("efetch", "PubmedArticleSet", id=",".join(batch))
            for article in articles(reply):
                paper = article_to_paper(article)
                if paper.pmid in batch:
                    for references in article.iterfind(".//ReferenceList"):
                        references.clear()  # most of a record's bytes, and never read
                    self._keep("efetch", paper.pmid, article)
                    self._papers[paper.pmid] = paper

    def _online(self, wanted: str) -> EUtilities:
        if self._eutils is None:
            raise LiteratureError(f"Offline, and the cache holds no PubMed {wanted}. Run once without --offline.")
        return self._eutils

    def _cached(self, utility: str, request: str) -> ElementTree.Element | None:
        raw = self._cache.get(utility, content_id(self.name, request), RawReply, self._newer_than)
        return ElementTree.fromstring(raw.xml) if raw else None

    def _keep(self, utility: str, request: str, reply: ElementTree.Element) -> None:
        self._cache.put(utility, content_id(self.name, request), RawReply(xml=ElementTree.tostring(reply, "unicode")))
