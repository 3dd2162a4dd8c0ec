"""Live PubMed as a source of papers: esearch, then efetch, behind a cache of raw replies that runs share."""

import re
import textwrap
import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

from tools.literature.corpus import Matcher
from tools.literature.errors import NotCached, Outage
from tools.literature.eutils import EUtilities
from tools.literature.formats.pubmed import article_to_paper, articles
from tools.literature.migrations import format_1_cache
from tools.literature.query import Clause, Matches, Query, pubmed_syntax
from tools.literature.store import Journal
from tools.records.base import Record, content_id
from tools.records.knowledge import Paper

MOST_HITS, FETCH_BATCH = 9999, 200
_PLAIN_DOI = re.compile(r"doi:[\w./()-]+")  # nothing that could alter a query


class RawReply(Record):
    xml: str


class PubMed:
    """`eutils` is None offline, where the cache must hold every answer and none is too old."""

    def __init__(
        self,
        url: str,
        eutils: EUtilities | None,
        cache: Path,
        cutoff: date | None,
        max_age_s: float | None,
        broad_hits: int,
    ) -> None:
        self.name = f"pubmed {url}"
        self._eutils, self._cutoff, self._broad_hits = eutils, cutoff, broad_hits
        self._caches = Journal(cache, sharded=True), format_1_cache(cache)
        self._newer_than = 0 if max_age_s is None else int(time.time() - max_age_s)
        self._papers: dict[str, Paper] = {}
        self._broad: dict[tuple[Clause, ...], tuple[Matcher, Matches]] = {}

    def match(self, query: Query, wanted: int) -> Matches:
        """A query that lies within a broad search is matched here, against that search's records."""
        if not query.within:
            return self._search(pubmed_syntax(query), query.about, wanted)
        if query.within not in self._broad:
            found = self._search(
                pubmed_syntax(Query(clauses=query.within, about="")), "connectivity and age", self._broad_hits
            )
            told = f"Matched within a shared search with {found.hits:,} hits"
            told += f", of which the {self._broad_hits:,} most relevant were fetched" * (found.hits > self._broad_hits)
            self._broad[query.within] = Matcher(found.papers), found._replace(warnings=(told, *found.warnings))
        matcher, broad = self._broad[query.within]
        return matcher.match(query, wanted)._replace(translation=broad.translation, warnings=broad.warnings)

    def records(self, papers: Sequence[Paper]) -> Sequence[Paper]:
        """PubMed's records of a user's own files, which know of retractions that the files do not."""
        pmids = [paper.pmid for paper in papers if paper.pmid.isdigit()]
        self._fetch(pmids)
        dois = [f'"{paper.doi}"[doi]' for paper in papers if _PLAIN_DOI.fullmatch(paper.pmid)]
        batches = (" OR ".join(dois[start : start + FETCH_BATCH]) for start in range(0, len(dois), FETCH_BATCH))
        by_doi = [paper for term in batches for paper in self._search(term, "DOIs", MOST_HITS).papers]
        return [*(self._papers[pmid] for pmid in pmids if pmid in self._papers), *by_doi]

    def _search(self, term: str, about: str, wanted: int) -> Matches:
        fields = {"term": term, "retmax": str(min(wanted, MOST_HITS)), "sort": "relevance"}
        if self._cutoff:  # PubMed ignores either date without the other
            fields |= {"datetype": "pdat", "mindate": "1800/01/01", "maxdate": f"{self._cutoff:%Y/%m/%d}"}
        reply = self._cached("esearch", repr(fields))
        if reply is None:
            reply = self._online(f'search for "{about}"').call("esearch", "eSearchResult", **fields)
            self._keep("esearch", {repr(fields): reply})
        pmids = list(dict.fromkeys(node.text or "" for node in reply.iterfind("IdList/Id")))
        self._fetch([pmid for pmid in pmids if pmid not in self._papers])
        warnings = [
            f"{node.tag}: {node.text}" for kind in ("Error", "Warning") for node in reply.iterfind(f"{kind}List/*")
        ]
        if lacking := [pmid for pmid in pmids if pmid not in self._papers]:
            warnings.append(f"PubMed listed {textwrap.shorten(', '.join(lacking), 200)} but gave no record")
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
            fetched = {}
            for article in articles(reply):
                if (paper := article_to_paper(article)).pmid in batch:
                    for references in article.iterfind(".//ReferenceList"):
                        references.clear()  # most of a record's bytes, and never read
                    fetched[paper.pmid], self._papers[paper.pmid] = article, paper
            self._keep("efetch", fetched)

    def _online(self, wanted: str) -> EUtilities:
        if self._eutils is None:
            raise NotCached(f"Offline, and the cache holds no PubMed {wanted}. Run once without --offline.")
        return self._eutils

    def _cached(self, utility: str, request: str) -> ElementTree.Element | None:
        for cache in self._caches:
            if raw := cache.get(utility, content_id(self.name, request), RawReply, self._newer_than):
                return ElementTree.fromstring(raw.xml)
        return None

    def _keep(self, utility: str, replies: dict[str, ElementTree.Element]) -> None:
        self._caches[0].put_all(
            (utility, content_id(self.name, request), RawReply(xml=ElementTree.tostring(reply, "unicode")))
            for request, reply in replies.items()
        )
