"""The literature agent: a Topic goes in, and a KnowledgeRecord with its trace comes out."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from agents.readers.choice import choose_reader
from agents.readers.desk import ReadingDesk
from agents.readers.reader import AuditedReader, Reader
from agents.settings import PUBMED, PUBMED_TIMEOUT_S, AgentSettings
from agents.steps import Steps
from agents.subgraph import NODES_PER_ATTEMPT, Services, build_subgraph
from agents.tracing import disable_tracing
from tools.literature.corpus import Corpus
from tools.literature.errors import LiteratureError
from tools.literature.eutils import EUtilities, requests_per_second
from tools.literature.index import PassageIndex
from tools.literature.journal import Journal
from tools.literature.library import Library
from tools.literature.pubmed import PubMed
from tools.literature.rate_limit import RateLimit
from tools.literature.recording import Manifest, Recording
from tools.literature.source import Source
from tools.literature.store import Store, cache_folder
from tools.records.inquiry import Inquiry, Reading, Usage
from tools.records.knowledge import Topic

_DEFAULT_STEPS = Steps()
_DAY_S = 86_400


class Agent:
    """Made by `open_agent`."""

    def __init__(self, services: Services, eutils: EUtilities | None, workers: ThreadPoolExecutor) -> None:
        self._services, self._eutils, self._workers = services, eutils, workers
        self._graph = build_subgraph()

    @property
    def usage(self) -> Usage:
        requests = self._eutils.requests if self._eutils else 0
        return self._services.desk.usage.model_copy(update={"pubmed_requests": requests})

    def ask(self, topic: Topic) -> Inquiry:
        return self.ask_all([topic])[0]

    def ask_all(self, topics: Iterable[Topic], on_progress: Callable[[], object] | None = None) -> list[Inquiry]:
        """One inquiry for each distinct topic, in an order that says nothing about a model."""
        inquiries = []
        # A worker thread also keeps the subgraph from inheriting the limits and checkpoints of a calling graph.
        for inquiry in self._workers.map(
            self._inquire, sorted(set(topics), key=lambda topic: (topic.order, topic.ages))
        ):
            inquiries.append(inquiry)
            if on_progress:
                on_progress()
        return inquiries

    def readings(self, inquiry: Inquiry) -> dict[str, list[Reading]]:
        """What the reader said of an inquiry's candidates, by PMID."""
        return self._services.desk.readings({candidate.pmid for candidate in inquiry.candidates})

    def _inquire(self, topic: Topic) -> Inquiry:
        start = time.perf_counter()
        limit = NODES_PER_ATTEMPT * (self._services.manifest.attempts + 1)
        answer = self._graph.invoke({"topic": topic}, {"recursion_limit": limit}, context=self._services)
        return answer["inquiry"].model_copy(update={"seconds": round(time.perf_counter() - start, 3)})


@contextmanager
def open_agent(
    settings: AgentSettings, folder: Path | None = None, steps: Steps = _DEFAULT_STEPS, reader: Reader | None = None
) -> Iterator[Agent]:
    """`folder` receives all that the agent uses, so that it can replay. `reader` overrides the settings' choice."""
    disable_tracing()
    cache = cache_folder(settings.cache)
    max_age_s = None if settings.offline else settings.cache_days * _DAY_S
    with ExitStack() as stack:
        eutils = stack.enter_context(closing(_eutils(settings, cache))) if settings.contacts_pubmed else None
        if settings.replay:
            source, reader, manifest = None, None, _recorded_manifest(settings.replay)
        else:
            source = _source(settings, eutils, cache, max_age_s)
            reader = reader or choose_reader(settings)
            manifest = _manifest(settings, source, reader)
        if folder:
            Recording(folder).begin(manifest)
        store = Store(cache, folder, settings.replay)
        index = stack.enter_context(closing(PassageIndex(cache / "index")))
        # Topics overlap only to hide PubMed's delay. The desk alone limits the calls to a reader.
        workers = ThreadPoolExecutor(settings.concurrency if eutils else 1)
        stack.callback(workers.shutdown, cancel_futures=True)
        desk = stack.enter_context(closing(ReadingDesk(reader, manifest.reader, store, settings.concurrency)))
        library = Library(source, index, store, manifest, max_age_s)
        yield Agent(Services(library, desk, steps, manifest), eutils, workers)


def _eutils(settings: AgentSettings, cache: Path) -> EUtilities:
    limit = RateLimit(cache / "pubmed.pace", requests_per_second())
    timeout_s = settings.timeout_s or PUBMED_TIMEOUT_S
    return EUtilities(settings.pubmed_url, limit, timeout_s, settings.retries, settings.backoff_s)


def _source(settings: AgentSettings, eutils: EUtilities | None, cache: Path, max_age_s: float | None) -> Source:
    if settings.literature == PUBMED:
        return PubMed(settings.pubmed_url, eutils, Journal(cache, sharded=True), settings.cutoff, max_age_s)
    return Corpus(Path(settings.literature), settings.cutoff)


def _manifest(settings: AgentSettings, source: Source, reader: Reader) -> Manifest:
    return Manifest(
        source=source.name,
        reader=reader.name,
        precision=reader.precision,
        instructions=reader.instructions if isinstance(reader, AuditedReader) else (),
        **settings.model_dump(include=set(Manifest.model_fields)),
    )


def _recorded_manifest(folder: Path) -> Manifest:
    manifest = Recording(folder).manifest() if folder.is_dir() else None
    if manifest is None:
        raise LiteratureError(f"{folder}: expected a run's literature folder, with manifest.jsonl. Check the path.")
    return manifest
