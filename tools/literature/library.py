"""Finding a question's papers (Eq. 40): a source matches and Chroma ranks them, or a recording holds them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path

from tools.literature.concepts import BROAD
from tools.literature.embedding import embedding_name
from tools.literature.errors import NotCached, Outage
from tools.literature.index import PassageIndex
from tools.literature.migrations import format_1_cache, format_1_searches
from tools.literature.query import Query, Source, pubmed_syntax
from tools.literature.recording import Manifest, Recording, paper_key, record_questions
from tools.literature.scope import stage_of
from tools.literature.store import Store
from tools.records.base import content_id
from tools.records.inquiry import Search
from tools.records.knowledge import Paper, Topic

POOL = 2  # papers fetched for each one that goes to the reader
REFORMULATION_SHARE = 3  # a wider search is less likely to pay, so it brings a third as many papers
NEVER_RECORDED = "The recording never recorded this question"
NEVER_CACHED = "Offline, and the release that filled the cache never asked this question"

_key_of = lru_cache(maxsize=50_000)(paper_key)


class Library:
    """Searches a source. Every search and every paper that it brings is stored."""

    def __init__(
        self, source: Source, index: PassageIndex, store: Store, manifest: Manifest, max_age_s: float | None
    ) -> None:
        self._source, self._index, self._store, self._max_age_s = source, index, store, max_age_s
        self._manifest = manifest
        self._identity = content_id(manifest.source, str(manifest.cutoff), str(manifest.broad_hits), embedding_name())

    def attempts(self, topic: Topic, queries: Sequence[Query], enough: bool) -> int:
        """How many searches the question gets, given whether it has `enough` studies already."""
        return 0 if enough else min(self._manifest.attempts, len(queries))

    def search(
        self, topic: Topic, queries: Sequence[Query], attempt: int, seen: Collection[str]
    ) -> tuple[Search, list[Paper]]:
        """The best papers for one of the queries, apart from the PMIDs already `seen`."""
        query = queries[attempt]
        limit = max(1, self._manifest.candidates * query.breadth // (REFORMULATION_SHARE if attempt else 1))
        key = content_id(self._identity, query.model_dump_json(), str(limit), *sorted(seen))
        if search := self._store.get("searches", key, Search, self._max_age_s):
            papers = _papers(search, self._store)
            if len(papers) == len(search.papers):
                return search, papers
        try:
            return self._search(key, query, limit, seen)
        except Outage as error:
            search = Search(key=f"{key}_failed", query=pubmed_syntax(query), outage=str(error))
            self._store.put("searches", search.key, search, share=False)  # only a replay reads this
            return search, []

    def record(self, questions: Mapping[Topic, Sequence[Search]]) -> None:
        record_questions(self._store, questions)

    def _search(self, key: str, query: Query, limit: int, seen: Collection[str]) -> tuple[Search, list[Paper]]:
        matches = self._source.match(query, POOL * limit + len(seen))
        pool = {_key_of(paper): paper for paper in matches.papers if paper.pmid not in seen}
        in_full = {_key_of(paper): paper for paper in matches.in_full if paper.pmid not in seen}
        best, pool = [*in_full, *self._index.rank(query.about, pool, limit)], pool | in_full
        for name in best:
            if self._store.get("papers", name, Paper) is None:
                self._store.put("papers", name, pool[name])
        search = Search(
            key=key,
            query=pubmed_syntax(query),
            papers=tuple(best),
            hits=matches.hits,
            translation=matches.translation,
            warnings=matches.warnings,
        )
        self._store.put("searches", key, search)
        return search, [pool[name] for name in best]


class OfflineLibrary(Library):
    """With no network, a question that was never cached gets a run's broad search, or an earlier release's answer."""

    def __init__(self, source: Source, index: PassageIndex, store: Store, manifest: Manifest, cache: Path) -> None:
        super().__init__(source, index, store, manifest, max_age_s=None)
        self._earlier = format_1_cache(cache)
        self._found: dict[Topic, list[Search]] = {}

    def expect(self, topics: Sequence[Topic]) -> None:
        """If the earlier cache knows none of the questions, a miss is an error as ever."""
        self._found = {t: format_1_searches(self._earlier, t, stage_of(t), dict(self._manifest)) for t in topics}

    def search(
        self, topic: Topic, queries: Sequence[Query], attempt: int, seen: Collection[str]
    ) -> tuple[Search, list[Paper]]:
        with suppress(NotCached):
            return super().search(topic, queries, attempt, seen)
        within = BROAD[stage_of(topic)] if topic.measure == "connectivity" else ()
        try:
            shared = [query.model_copy(update={"within": within}) for query in queries]
            return super().search(topic, shared, attempt, seen)
        except NotCached:
            if not any(self._found.values()):
                raise
        searches = self._found[topic] or [Search(key=f"{topic.id}_failed", outage=NEVER_CACHED)]
        search = searches[attempt] if attempt < len(searches) else Search(key=f"{topic.id}_{attempt}")
        papers = {name: paper for name in search.papers if (paper := self._earlier.get("papers", name, Paper))}
        for name, paper in papers.items():
            self._store.put("papers", name, paper, share=False)
        self._store.put("searches", search.key, search, share=False)
        return search, [paper for paper in papers.values() if paper.pmid not in seen]


class Replay:
    """A recording as a closed corpus: a question gets the papers that it got then, whatever today's queries are."""

    def __init__(self, recording: Recording, store: Store) -> None:
        self.recording, self._store = recording, store

    def attempts(self, topic: Topic, queries: Sequence[Query], enough: bool) -> int:
        return len(self.recording.searches(topic))

    def search(
        self, topic: Topic, queries: Sequence[Query], attempt: int, seen: Collection[str]
    ) -> tuple[Search, list[Paper]]:
        if not (searches := self.recording.searches(topic)):
            return Search(outage=NEVER_RECORDED), []
        search = searches[attempt]
        papers = _papers(search, self._store)
        if len(papers) < len(search.papers):
            return search.model_copy(update={"outage": "The recording has lost some of this search's papers"}), papers
        return search, papers

    def record(self, questions: Mapping[Topic, Sequence[Search]]) -> None:
        """A replay's own folder replays in its turn."""
        recorded = {topic: searches for topic, searches in questions.items() if self.recording.searches(topic)}
        for search in chain(*recorded.values()):
            self._store.put("searches", search.key, search)
        record_questions(self._store, recorded)


def _papers(search: Search, store: Store) -> list[Paper]:
    return [paper for name in search.papers if (paper := store.get("papers", name, Paper))]
