"""Keyed records on disk: the cache that runs share, and a run's recording.

Both are append-only JSON Lines, and no database: a recording is passed around, so it must be readable text that runs no
code, and a cluster's network disk does not give SQLite the locks that it needs.
"""

import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from platformdirs import user_cache_path
from pydantic import BaseModel, ValidationError

from tools.literature.errors import LiteratureError, writing

FORMAT = 2
R = TypeVar("R", bound=BaseModel)
Entry = tuple[str, str, BaseModel]  # a kind, a key and a record

_HEAD = re.compile(rb'\{"format":(\d+),"key":"(\w+)","at":(\d+),"value":')


def cache_folder(chosen: Path | None = None) -> Path:
    root = chosen or Path(os.environ.get("XAI_REFINE_CACHE") or user_cache_path("xai-refine"))
    return root / f"literature-{FORMAT}"


class Journal:
    """A folder with a file for each kind of record, or 256 if `sharded`.

    The last whole line for a key wins. A line that was cut off is skipped, so a crash loses only that line.
    """

    def __init__(self, folder: Path, sharded: bool = False) -> None:
        self.folder = folder
        self._sharded = sharded
        self._offsets: dict[Path, dict[str, list[int]]] = defaultdict(dict)
        self._scanned: dict[Path, int] = defaultdict(int)
        self._lock = threading.Lock()
        self._writer = FileLock(folder / ".lock")

    def get(self, kind: str, key: str, form: type[R], newer_than: float = 0) -> R | None:
        path = self._path(kind, key)
        for offset in reversed(self._scan(path).get(key, [])):
            with path.open("rb") as file:
                file.seek(offset)
                line = file.readline().rstrip()
            head = _HEAD.match(line)
            if head and head[2].decode() == key and int(head[3]) >= newer_than:
                with suppress(ValidationError):
                    return form.model_validate_json(line[head.end() : -1])
        return None

    def values(self, kind: str, form: type[R]) -> Iterator[R]:
        """Every record of one kind, in a journal that is not sharded."""
        for key in list(self._scan(self._path(kind, ""))):
            if (record := self.get(kind, key, form)) is not None:
                yield record

    def put(self, kind: str, key: str, record: BaseModel) -> None:
        self.put_all([(kind, key, record)])

    def put_all(self, entries: Iterable[Entry]) -> None:
        """Taking the lock costs more than writing a line, so many lines go in at once."""
        lines: dict[Path, list[str]] = defaultdict(list)
        for kind, key, record in entries:
            value = record.model_dump_json(exclude_defaults=True)
            line = f'{{"format":{FORMAT},"key":"{key}","at":{int(time.time())},"value":{value}}}\n'
            lines[self._path(kind, key)].append(line)
        if not lines:
            return
        with writing(self.folder), self._writer:
            for path, new in lines.items():
                path.parent.mkdir(exist_ok=True)
                with path.open("a+b") as file:
                    file.seek(max(file.tell() - 1, 0))
                    file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + "".join(new).encode())

    def _path(self, kind: str, key: str) -> Path:
        return self.folder / (f"{kind}/{key[:2]}.jsonl" if self._sharded else f"{kind}.jsonl")

    def _scan(self, path: Path) -> dict[str, list[int]]:
        """Where each key's lines start, including those that other processes have added since the last look."""
        with self._lock, suppress(FileNotFoundError, NotADirectoryError):
            if path.stat().st_size > self._scanned[path]:
                with path.open("rb") as file:
                    file.seek(self._scanned[path])
                    for line in file:
                        if not line.endswith(b"\n"):
                            break
                        self._note(path, line)
                        self._scanned[path] += len(line)
        return self._offsets[path]

    def _note(self, path: Path, line: bytes) -> None:
        if head := _HEAD.match(line):
            if int(head[1]) > FORMAT:
                raise LiteratureError(f"{path}: expected format {FORMAT}, found {int(head[1])}. Upgrade xai-refine.")
            self._offsets[path].setdefault(head[2].decode(), []).append(self._scanned[path])


class Store:
    """Looks in the run's folder, then in the cache or the replayed recording. What it gives is copied to the run.

    Nothing is on disk until `flush`.
    """

    def __init__(self, cache: Path, folder: Path | None = None, replay: Path | None = None) -> None:
        self.replaying = replay is not None
        self._run = Journal(folder) if folder else None
        self._behind = Journal(replay) if replay else Journal(cache, sharded=True)
        self._memory: dict[tuple[str, str], Any] = {}
        self._for_run: list[Entry] = []
        self._for_cache: list[Entry] = []
        self._claims: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def get(self, kind: str, key: str, form: type[R], max_age_s: float | None = None) -> R | None:
        """`max_age_s` applies to the shared cache only: what a run has used never changes under it."""
        if (kind, key) in self._memory:
            return self._memory[kind, key]
        record = self._run.get(kind, key, form) if self._run else None
        if record is None:
            newer_than = 0 if max_age_s is None or self.replaying else time.time() - max_age_s
            record = self._behind.get(kind, key, form, newer_than)
            if record is not None:
                self.put(kind, key, record, share=False)
        if record is not None:
            self._memory[kind, key] = record
        return record

    def put(self, kind: str, key: str, record: BaseModel, share: bool = True) -> None:
        with self._lock:
            self._memory[kind, key] = record
            self._for_run.append((kind, key, record))
            if share and not self.replaying:
                self._for_cache.append((kind, key, record))

    def flush(self) -> None:
        with self._lock:
            for_run, for_cache, self._for_run, self._for_cache = self._for_run, self._for_cache, [], []
        self._behind.put_all(for_cache)
        if self._run:
            self._run.put_all(for_run)

    def claim(self, key: str) -> threading.Lock:
        """Held while a record is made, so that two threads never pay for the same one."""
        with self._lock:
            return self._claims[key]
