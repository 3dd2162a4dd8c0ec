"""A reader's answers about papers. Each paper is read once, and a reader that keeps failing stops the run."""

import logging
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

from agents.readers.findings_file import FindingsFile
from agents.readers.reader import AuditedReader, Reader, stopping
from agents.settings import AgentSettings
from tools.literature import migrations
from tools.literature.errors import Interrupted
from tools.literature.full_text.texts import FullTexts, as_recorded
from tools.literature.recording import reading_key
from tools.literature.screen import irrelevance
from tools.literature.store import Store, cache_folder
from tools.records.inquiry import Part, Reading, Usage
from tools.records.knowledge import Paper

log = logging.getLogger(__name__)

FAILURES_IN_A_ROW = 5
BATCH, WORTH_PROCESSES, MOST_PROCESSES = 64, 1000, 8  # a process takes as long to start as 300 papers to read
WITH_SECOND_CALLS = 1.15  # some papers get a second, short call


class Readings:
    """In a replay there is no `reader`: the `recorded` readers' stored readings answer, and other papers are unread."""

    def __init__(
        self,
        reader: Reader | None,
        settings: AgentSettings,
        store: Store,
        screen: bool = False,
        recorded: Sequence[str] = (),
        texts: FullTexts | None = None,
    ) -> None:
        self._reader, self._settings, self._store = reader, settings, store
        self._texts = texts
        self._names = [reader_name(reader, texts)] if reader else recorded
        self.paid = isinstance(reader, AuditedReader) and reader.remote
        self.may_pay = self.paid and not settings.offline
        self._screen = screen and self.paid
        self._old_cache = migrations.OldCache(cache_folder(settings.cache), settings.llm, settings.llm_endpoint)
        self._closing = threading.Event()
        self._corrections = FindingsFile(settings.corrections) if settings.corrections else None
        self._workers = ThreadPoolExecutor(settings.concurrency, initializer=stopping.set, initargs=(self._closing,))
        self._done: dict[tuple[Paper, Part], Reading] = {}
        self._failures: Counter[Part] = Counter()
        self._stopped: Interrupted | None = None

    @property
    def usage(self) -> Usage:
        return self._reader.usage if isinstance(self._reader, AuditedReader) else Usage()

    def of(self, papers: Sequence[Paper], part: Part) -> list[Reading]:
        new = [paper for paper in dict.fromkeys(papers) if (paper, part) not in self._done]
        if self._texts:
            self._texts.fetch([paper for paper in new if not self._stored(paper, part)])
        list((self._workers.map if self.paid else map)(self._read_once, new, [part] * len(new)))
        self._store.flush()
        return [self._done[paper, part] for paper in papers]

    def in_batches(self, papers: Sequence[Paper]) -> Iterator[Sequence[Paper]]:
        """The papers, a batch at a time. If the reader computes and has much to read, it works ahead on every core."""
        batches = [papers[start : start + BATCH] for start in range(0, len(papers), BATCH)]
        reader = None if self._texts or isinstance(self._reader, AuditedReader) else self._reader
        unread = [[paper for paper in batch if reader and not self._is_free(paper)] for batch in batches]
        if not reader or sum(map(len, unread)) < WORTH_PROCESSES:
            yield from batches
            return
        from joblib import Parallel, cpu_count, delayed

        cores = Parallel(min(cpu_count(), MOST_PROCESSES), return_as="generator")
        for batch, answers in zip(batches, cores(delayed(_ask_all)(reader, each) for each in unread), strict=True):
            for key, reading in answers.items():
                self._store.put("readings", key, reading)
            yield batch

    def estimate(self, papers: Sequence[Paper]) -> None:
        """Say what these papers will cost. The first is read as a trial, which finds a bad key or model at once."""
        assert isinstance(self._reader, AuditedReader)
        if self._texts:
            self._texts.fetch(papers)
        unknown = [paper for paper in papers if not self._is_free(paper)]
        costs = {paper: cost for paper in unknown if (cost := self._reader.cost(self._shown(paper, self._reader)))}
        if not costs:
            return
        trials = ((paper, self.of([paper], "scope")[0]) for paper in costs)
        paper, trial = next(((paper, trial) for paper, trial in trials if not trial.failed), (None, Reading()))
        if paper and trial.exchanges:  # a schema and a model's reasoning are paid for too
            call = trial.exchanges[-1]
            tokens = (sum(costs.values()) + max(call.tokens - costs[paper], 0) * len(costs)) * WITH_SECOND_CALLS
            minutes = call.seconds * len(costs) * WITH_SECOND_CALLS / self._settings.concurrency / 60
            log.warning(_forecast(len(costs), round(tokens), minutes, self._settings.token_cap))

    def so_far(self, pmids: Collection[str]) -> dict[str, list[Reading]]:
        found = defaultdict(list)
        for (paper, _), reading in self._done.items():
            if paper.pmid in pmids:
                found[paper.pmid].append(reading)
        return dict(sorted(found.items()))

    def close(self) -> None:
        """Calls under way finish and are stored; the others never start."""
        self._closing.set()
        self._workers.shutdown(cancel_futures=True)
        self._store.flush()

    def _stored(self, paper: Paper, part: Part, failed_too: bool = False) -> Reading | None:
        found = (self._store.get("readings", reading_key(name, paper, part), Reading) for name in self._names)
        # A reader's papers are corrected by today's file alone, whatever the recording holds.
        usable = (reading for reading in found if reading and not (reading.corrected and self._reader))
        return next((reading for reading in usable if failed_too or not reading.failed), None)

    def _is_free(self, paper: Paper) -> bool:
        return bool(self._corrected(paper, "scope") or self._stored(paper, "scope") or self._unpaid(paper, "scope"))

    def _corrected(self, paper: Paper, part: Part) -> Reading | None:
        """The user's own reading of a paper. It goes into the recording, and never into the cache."""
        if not (self._corrections and self._corrections.speaks_of(paper)):
            return None
        reading = self._answer(self._corrections, paper, part).model_copy(update={"corrected": True})
        self._store.put("readings", reading_key(self._names[0], paper, part), reading, share=False)
        return reading

    def _shown(self, paper: Paper, reader: Reader | None) -> Paper:
        """A findings file only looks for its quotes, which may stand anywhere in a full text."""
        return self._texts.shown(paper, whole=isinstance(reader, FindingsFile)) if self._texts else paper

    def _answer(self, reader: Reader, paper: Paper, part: Part) -> Reading:
        shown = self._shown(paper, reader)
        reading = _ask(reader, shown, part)
        return as_recorded(reading, shown) if shown.passages else reading

    def _unpaid(self, paper: Paper, part: Part) -> Reading | None:
        shown = self._shown(paper, self._reader)
        if self._screen and irrelevance(paper) and (reason := irrelevance(shown)):
            return Reading(screened=reason)
        return None if shown.passages else self._old_cache.reading(paper, part)

    def _read_once(self, paper: Paper, part: Part) -> None:
        reading = self._corrected(paper, part) or self._stored(paper, part, failed_too=True)
        if self._reader and (reading is None or reading.failed):
            try:
                reading = self._read_anew(self._reader, paper, part, reading)
            except Interrupted as error:
                self._stopped = error
                raise
        self._done[paper, part] = reading or Reading(failed=True)

    def _read_anew(self, reader: Reader, paper: Paper, part: Part, failed: Reading | None) -> Reading:
        if self._stopped:
            raise self._stopped
        reading = self._unpaid(paper, part) or self._answer(reader, paper, part)
        if failed:  # an earlier failure stays in the trace
            reading = reading.model_copy(update={"exchanges": failed.exchanges + reading.exchanges})
        # An LLM's replies are cached, and not what the checks made of them, so a better check costs no call.
        # Nor is a reading that depends on which full texts were at hand.
        share = not (reading.failed or self.paid or self._texts)
        self._store.put("readings", reading_key(self._names[0], paper, part), reading, share=share)
        if reading.exchanges:
            self._store.flush()
        if not reading.screened:
            self._failures[part] = self._failures[part] + 1 if reading.failed and reading.exchanges else 0
        if self._failures[part] >= FAILURES_IN_A_ROW:
            raise Interrupted(
                f"The reader gave no usable answer for {FAILURES_IN_A_ROW} papers in a row (last: "
                f"{reading.exchanges[-1].problem}). Mend the server and resume, or start again with another model."
            )
        return reading


def reader_name(reader: Reader, texts: FullTexts | None) -> str:
    return f"{reader.name}, with full texts" if texts else reader.name


def _ask(reader: Reader, paper: Paper, part: Part) -> Reading:
    if isinstance(reader, AuditedReader):
        return reader.read(paper, part)
    return Reading(scope=reader.scope(paper)) if part == "scope" else Reading(findings=reader.findings(paper))


def _ask_all(reader: Reader, papers: Sequence[Paper]) -> dict[str, Reading]:
    parts = get_args(Part)
    return {reading_key(reader.name, paper, part): _ask(reader, paper, part) for paper in papers for part in parts}


def _forecast(papers: int, tokens: int, minutes: float, cap: int) -> str:
    text = (
        f"The LLM has up to {papers:,} paper{'s' * (papers > 1)} to read: about {round(tokens, -2):,} tokens, and "
        f"{math.ceil(minutes) or 1} min at the pace of its first reply."
    )
    if tokens > cap:
        enough = math.ceil(tokens * 1.2 / 100_000) * 100_000
        text += (
            f" It will not finish within the cap of {cap:,} tokens, and will pause there. "
            f"To finish in one go, give --token-cap {enough}."
        )
    return text
