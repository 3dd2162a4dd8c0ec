"""A reader's answers about papers. Each paper is read once, and a reader that keeps failing stops the run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from agents.readers.reader import AuditedReader, Reader
from agents.settings import AgentSettings
from tools.literature import migrations
from tools.literature.errors import Interrupted
from tools.literature.recording import reading_key
from tools.literature.store import Store, cache_folder
from tools.records.inquiry import Part, Reading, Usage
from tools.records.knowledge import Paper

FAILURES_IN_A_ROW = 5


class Readings:
    """In a replay there is no `reader`: the `recorded` readers' stored readings answer, and other papers are unread."""

    def __init__(
        self, reader: Reader | None, settings: AgentSettings, store: Store, recorded: Sequence[str] = ()
    ) -> None:
        self._reader, self._store = reader, store
        self._names = [reader.name] if reader else recorded
        self._remote = isinstance(reader, AuditedReader) and reader.remote
        self._old_cache = migrations.OldCache(cache_folder(settings.cache), settings.llm, settings.llm_endpoint)
        self._workers = ThreadPoolExecutor(settings.concurrency if self._remote else 1)
        self._done: dict[tuple[Paper, Part], Reading] = {}
        self._failures: Counter[Part] = Counter()
        self._stopped: Interrupted | None = None

    @property
    def usage(self) -> Usage:
        return self._reader.usage if isinstance(self._reader, AuditedReader) else Usage()

    def of(self, papers: Sequence[Paper], part: Part) -> list[Reading]:
        new = [paper for paper in papers if (paper, part) not in self._done]
        list(self._workers.map(self._read_once, new, [part] * len(new)))
        return [self._done[paper, part] for paper in papers]

    def so_far(self, pmids: Collection[str]) -> dict[str, list[Reading]]:
        found = defaultdict(list)
        for (paper, _), reading in self._done.items():
            if paper.pmid in pmids:
                found[paper.pmid].append(reading)
        return dict(sorted(found.items()))

    def close(self) -> None:
        """Calls under way finish and are stored; the others never start."""
        self._workers.shutdown(cancel_futures=True)

    def _read_once(self, paper: Paper, part: Part) -> None:
        keys = [reading_key(name, paper, part) for name in self._names]
        with self._store.claim(keys[0]):
            if (paper, part) in self._done:
                return
            reading = next(filter(None, (self._store.get("readings", key, Reading) for key in keys)), None)
            if self._reader and (reading is None or reading.failed):
                try:
                    reading = self._read_anew(self._reader, paper, part, keys[0], reading)
                except Interrupted as error:
                    self._stopped = error
                    raise
            self._done[paper, part] = reading or Reading(failed=True)

    def _read_anew(self, reader: Reader, paper: Paper, part: Part, key: str, failed: Reading | None) -> Reading:
        if self._stopped:
            raise self._stopped
        reading = self._old_cache.reading(paper, part) or _ask(reader, paper, part)
        if failed:  # an earlier failure stays in the trace
            reading = reading.model_copy(update={"exchanges": failed.exchanges + reading.exchanges})
        # An LLM's replies are cached, and not what the checks made of them, so a better check costs no call.
        self._store.put("readings", key, reading, share=not (reading.failed or self._remote))
        self._failures[part] = self._failures[part] + 1 if reading.failed and reading.exchanges else 0
        if self._failures[part] >= FAILURES_IN_A_ROW:
            raise Interrupted(
                f"The reader gave no usable answer for {FAILURES_IN_A_ROW} papers in a row (last: "
                f"{reading.exchanges[-1].problem}). Mend the server and resume, or start again with another model."
            )
        return reading


def _ask(reader: Reader, paper: Paper, part: Part) -> Reading:
    if isinstance(reader, AuditedReader):
        return reader.read(paper, part)
    return Reading(scope=reader.scope(paper)) if part == "scope" else Reading(findings=reader.findings(paper))
