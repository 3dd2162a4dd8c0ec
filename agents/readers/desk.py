"""Where papers meet the reader: each is read once, and a reader that keeps failing stops the run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from agents.readers.reader import AuditedReader, Reader
from tools.literature.errors import Interrupted, LiteratureError
from tools.literature.recording import reading_key
from tools.literature.store import Store
from tools.records.inquiry import Part, Reading, Usage
from tools.records.knowledge import Paper

FAILURES_IN_A_ROW = 5


class ReadingDesk:
    """`reader` is None in a replay, where the store must hold every reading."""

    def __init__(self, reader: Reader | None, name: str, store: Store, concurrency: int) -> None:
        self._reader, self._name, self._store = reader, name, store
        self._workers = ThreadPoolExecutor(concurrency if isinstance(reader, AuditedReader) and reader.remote else 1)
        self._done: dict[tuple[Paper, Part], Reading] = {}
        self._failures: Counter[Part] = Counter()
        self._stopped: Interrupted | None = None

    @property
    def usage(self) -> Usage:
        return self._reader.usage if isinstance(self._reader, AuditedReader) else Usage()

    def read(self, papers: Sequence[Paper], part: Part) -> list[Reading]:
        new = [paper for paper in papers if (paper, part) not in self._done]
        list(self._workers.map(self._read_once, new, [part] * len(new)))
        return [self._done[paper, part] for paper in papers]

    def readings(self, pmids: Collection[str]) -> dict[str, list[Reading]]:
        found = defaultdict(list)
        for (paper, _), reading in self._done.items():
            if paper.pmid in pmids:
                found[paper.pmid].append(reading)
        return dict(sorted(found.items()))

    def close(self) -> None:
        """Calls under way finish and are stored; the others never start."""
        self._workers.shutdown(cancel_futures=True)

    def _read_once(self, paper: Paper, part: Part) -> None:
        key = reading_key(self._name, paper, part)
        with self._store.claim(key):
            if (paper, part) in self._done:
                return
            reading = self._store.get("readings", key, Reading)
            if self._reader and (reading is None or reading.failed):
                try:
                    reading = self._read_anew(self._reader, paper, part, key, reading)
                except Interrupted as error:
                    self._stopped = error
                    raise
            if reading is None:
                raise LiteratureError(f"The recording holds no reading of paper {paper.pmid}. Record it again.")
            self._done[paper, part] = reading

    def _read_anew(self, reader: Reader, paper: Paper, part: Part, key: str, failed: Reading | None) -> Reading:
        if self._stopped:
            raise self._stopped
        reading = _ask(reader, paper, part)
        if failed:  # an earlier failure stays in the trace
            reading = reading.model_copy(update={"exchanges": failed.exchanges + reading.exchanges})
        self._store.put("readings", key, reading, share=not reading.failed)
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
