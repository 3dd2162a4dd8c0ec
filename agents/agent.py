"""The literature agent: a Topic goes in, and a KnowledgeRecord with its trace comes out."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import Context
from dataclasses import replace
from pathlib import Path

from langchain_core.runnables import RunnableConfig

from agents.questions import pose, unasked
from agents.readers.reader import AuditedReader, Reader, choose_reader
from agents.readers.readings import Readings, reader_name
from agents.settings import NO_PAPERS, PUBMED, AgentSettings, disable_tracing
from agents.sources import open_eutils, open_full_texts, open_replay, with_folder
from agents.subgraph import NODES_PER_ATTEMPT, Services, Steps, build_subgraph, reading_list
from tools.literature.corpus import Corpus
from tools.literature.errors import LiteratureError, Outage
from tools.literature.eutils import EUtilities
from tools.literature.full_text.texts import FullTextSource
from tools.literature.index import PassageIndex
from tools.literature.library import Library, OfflineLibrary, Replay
from tools.literature.pubmed import PubMed
from tools.literature.query import Source
from tools.literature.recording import Manifest, Recording
from tools.literature.store import FORMAT, Store, cache_folder
from tools.records.inquiry import Inquiry, Reading, Usage
from tools.records.knowledge import Topic

log = logging.getLogger(__name__)

TOGETHER = 32  # questions that go through the graph at once
FEW = 10
MOST_NAMED = 12  # of the questions that a recording lacks; each one's own record says so too
_DEFAULT_STEPS = Steps()


class Agent:
    """Answers topics from the literature. `open_agent` makes one."""

    def __init__(self, services: Services, eutils: EUtilities | None) -> None:
        self._services, self._eutils = services, eutils
        self._graph = build_subgraph()

    @property
    def usage(self) -> Usage:
        requests = self._eutils.requests if self._eutils else 0
        return self._services.readings.usage.model_copy(update={"pubmed_requests": requests})

    def ask(self, topic: Topic) -> Inquiry:
        """The answer to one topic, with its trace. If PubMed is down, its status is `unavailable`."""
        with suppress(Outage):
            self._announce([topic])
        return self._inquire([topic], self._services_for([topic]))[0]

    def ask_all(self, topics: Iterable[Topic], on_progress: Callable[[], object] = lambda: None) -> list[Inquiry]:
        """One inquiry for each distinct topic, in an order that says nothing about a model.

        If PubMed stays down it raises `Outage`, since half a literature must not guide a model.
        """
        ordered, inquiries = _ordered(topics), []
        self._announce(ordered)
        for start in range(0, len(ordered), TOGETHER):
            for inquiry in self._inquire(ordered[start : start + TOGETHER], self._services_for(ordered)):
                if (outage := inquiry.attempts[-1].outage) and self._eutils:
                    raise _paused(outage)
                inquiries.append(inquiry)
                on_progress()
        return inquiries

    def estimate(self, topics: Iterable[Topic]) -> None:
        """Search, try the LLM on one paper, and say what the rest will cost. A free reader needs none of this."""
        if self._services.readings.may_pay:
            ordered = _ordered(topics)
            papers, outage = reading_list(ordered, self._services_for(ordered))
            if outage:
                raise _paused(outage)
            self._services.readings.estimate(papers)

    def readings(self, inquiry: Inquiry) -> dict[str, list[Reading]]:
        """What the reader said of an inquiry's candidates, by PMID."""
        return self._services.readings.so_far({candidate.pmid for candidate in inquiry.candidates})

    def _announce(self, topics: list[Topic]) -> None:
        if isinstance(self._services.library, Replay):
            _announce_replay(self._services.library.recording, topics)
        elif isinstance(self._services.library, OfflineLibrary):
            self._services.library.expect(topics)
        self.estimate(topics)

    def _services_for(self, topics: list[Topic]) -> Services:
        """A few questions are quicker to put to PubMed one by one than through the broad searches."""
        if len(topics) > FEW:
            return self._services
        steps = self._services.steps
        return replace(self._services, steps=replace(steps, question=lambda topic: steps.question(topic).unshared()))

    def _inquire(self, topics: list[Topic], services: Services) -> list[Inquiry]:
        start = time.perf_counter()
        config = RunnableConfig(recursion_limit=NODES_PER_ATTEMPT * (services.manifest.attempts + 1))
        try:  # an empty context keeps the subgraph from inheriting the limits and checkpoints of a calling graph
            answer = Context().run(lambda: self._graph.invoke({"topics": topics}, config, context=services))
        except Exception as error:
            error.__notes__ = []  # LangGraph's own, which name its tasks
            raise
        seconds = round((time.perf_counter() - start) / len(topics), 3)
        return [inquiry.model_copy(update={"seconds": seconds}) for inquiry in answer["inquiries"]]


class _NoPapers(Agent):
    """Leaves every question to tables and priors."""

    usage = Usage()

    def __init__(self) -> None:
        pass

    def ask_all(self, topics: Iterable[Topic], on_progress: Callable[[], object] = lambda: None) -> list[Inquiry]:
        return [unasked(topic) for topic in _ordered(topics)]

    def ask(self, topic: Topic) -> Inquiry:
        return unasked(topic)

    def estimate(self, topics: Iterable[Topic]) -> None:
        pass

    def readings(self, inquiry: Inquiry) -> dict[str, list[Reading]]:
        return {}


@contextmanager
def open_agent(
    settings: AgentSettings, folder: Path | None = None, steps: Steps = _DEFAULT_STEPS, reader: Reader | None = None
) -> Iterator[Agent]:
    """`folder` receives all that the agent uses, so that it can replay. `reader` overrides the settings' choice."""
    disable_tracing()
    if not settings.has_papers:
        yield _NoPapers()
        return
    cache = cache_folder(settings.cache)
    max_age_s = settings.max_age_s
    store = Store(cache, folder, settings.replay)
    with ExitStack() as stack:
        eutils = stack.enter_context(open_eutils(settings))
        library: Library | Replay
        if settings.replay:
            recording = open_replay(settings)
            reader, texts, manifest, library = None, None, recording.manifest(), Replay(recording, store)
            assert manifest
            manifest = manifest.model_copy(update={"rules": settings.rules})  # as for tables, vetoes and the report
        else:
            source = _source(settings, eutils, cache, max_age_s)
            texts = open_full_texts(settings, eutils)
            papers = with_folder(source.exported, texts) if isinstance(source, Corpus) else None
            source = FullTextSource(source, texts, settings.cutoff) if texts else source
            reader = reader or choose_reader(settings, papers)
            manifest = _manifest(settings, source, reader).model_copy(update={"reader": reader_name(reader, texts)})
            parts = source, stack.enter_context(closing(PassageIndex())), store, manifest
            library = OfflineLibrary(*parts, cache) if settings.offline else Library(*parts, max_age_s)
        if folder:
            Recording(folder).begin(manifest)
        recorded = (manifest.reader, *manifest.earlier_readers)
        readings = stack.enter_context(closing(Readings(reader, settings, store, settings.screen, recorded, texts)))
        yield Agent(Services(library, readings, steps, manifest), eutils)


def _ordered(topics: Iterable[Topic]) -> list[Topic]:
    return sorted(set(topics), key=lambda topic: (topic.order, topic.ages))


def _paused(outage: str) -> Outage:
    return Outage(f"{outage}. Try again later: what it has sent so far is cached.")


def _announce_replay(recording: Recording, topics: list[Topic]) -> None:
    """Names the questions that were never recorded. If that is all of them, it is the wrong recording."""
    lacking = [pose(topic).text for topic in topics if not recording.searches(topic)]
    named = "".join(f"\n  {question}" for question in lacking[:MOST_NAMED])
    named += f"\n  and {len(lacking) - MOST_NAMED} more." if len(lacking) > MOST_NAMED else ""
    if lacking and len(lacking) == len(topics):
        raise LiteratureError(f"The recording holds no search for what was asked. It never recorded:{named}")
    log.warning(
        "Replaying recorded papers and readings under this release's rules, so verdicts may differ from those of "
        "a recording that an earlier release made."
    )
    if lacking:
        log.warning("These questions were never recorded, and so are unavailable:%s", named)


def _source(settings: AgentSettings, eutils: EUtilities | None, cache: Path, max_age_s: float | None) -> Source:
    if settings.literature == PUBMED:
        return PubMed(settings.pubmed_url, eutils, cache, settings.cutoff, max_age_s, settings.broad_hits)
    return Corpus(None if settings.literature == NO_PAPERS else Path(settings.literature), settings.cutoff)


def _manifest(settings: AgentSettings, source: Source, reader: Reader) -> Manifest:
    return Manifest(
        format=FORMAT,
        source=source.name,
        reader=reader.name,
        precision=reader.precision,
        instructions=reader.instructions if isinstance(reader, AuditedReader) else (),
        **settings.model_dump(include=set(Manifest.model_fields)),
    )
