"""Ranking papers by their best passage, with Chroma. A paper is embedded the first time that a search matches it."""

import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from typing import Any

import numpy as np

from tools.literature.embedding import embed_passages, embed_question
from tools.records.knowledge import Paper

OVERSAMPLING = 8  # passages asked of Chroma for each paper wanted


class PassageIndex:
    """It lives in memory: a paper takes a millisecond to embed, and it is the rankings that are cached."""

    def __init__(self) -> None:
        self._vectors: dict[str, np.ndarray] = {}
        self._added: set[str] = set()
        self._lock = threading.Lock()
        self._cleanup = ExitStack()

    def rank(self, about: str, papers: Mapping[str, Paper], limit: int) -> list[str]:
        """The keys of the `limit` papers most like `about`, best first."""
        target = embed_question(about)
        with self._lock:
            self._vectors |= {key: embed_passages(paper) for key, paper in papers.items() if key not in self._vectors}
            shortlist = self._shortlist(target, list(papers), OVERSAMPLING * limit)
        scores = {key: round(float((self._vectors[key] @ target.astype(float)).max()), 6) for key in shortlist}
        return sorted(shortlist, key=lambda key: (-scores[key], papers[key].pmid))[:limit]

    def close(self) -> None:
        self._cleanup.close()

    def _shortlist(self, target: np.ndarray, keys: list[str], passages: int) -> set[str]:
        """The papers that hold the nearest passages. Chroma's search is approximate, so they are scored again."""
        ids = self._ids(keys)
        if len(ids) <= passages:
            return set(keys)
        if new := [key for key in keys if key not in self._added]:
            names, vectors = self._ids(new), np.concatenate([self._vectors[key] for key in new])
            batch = _client().get_max_batch_size()
            for start in range(0, len(names), batch):
                self._collection.add(names[start : start + batch], vectors[start : start + batch])
            self._added.update(new)
        nearest = self._collection.query([target], ids=ids, n_results=passages, include=[])
        return {passage.partition(":")[0] for passage in nearest["ids"][0]}

    def _ids(self, keys: list[str]) -> list[str]:
        return [f"{key}:{row}" for key in keys for row in range(len(self._vectors[key]))]

    @cached_property
    def _collection(self) -> Any:
        return self._cleanup.enter_context(_new_collection())


def nearest(vectors: np.ndarray, targets: Sequence[np.ndarray]) -> list[list[int]]:
    """For each target, the rows of a few `vectors` by falling inner product. Of equals the earlier comes first."""
    if not len(vectors):
        return [[] for _ in targets]
    # A last dimension brings each vector to unit length, which Chroma's graph needs.
    scaled = vectors / (1 + np.linalg.norm(vectors, axis=1).max())
    padded = np.column_stack([scaled, np.sqrt(1 - (scaled**2).sum(axis=1))])
    distinct, kinds = np.unique(padded, axis=0, return_inverse=True)  # it also loses its way among equal vectors
    with _new_collection() as collection:
        collection.add([str(row) for row in range(len(distinct))], distinct)
        found = collection.query([np.append(target, 0) for target in targets], n_results=len(distinct))
    rankings = []
    for ids, distances in zip(found["ids"], found["distances"], strict=True):
        far = {int(kind): round(distance, 4) for kind, distance in zip(ids, distances, strict=True)}
        rankings.append([row for _, row in sorted((far.get(kind, np.inf), row) for row, kind in enumerate(kinds))])
    return rankings


@contextmanager
def _new_collection() -> Iterator[Any]:
    # A wide search makes a shortlist all but independent of what else the collection holds.
    configuration = {"hnsw": {"space": "ip", "ef_search": 1000, "num_threads": 1}}
    name = uuid.uuid4().hex  # clients in one process share their collections
    try:
        yield _client().create_collection(name, configuration=configuration, embedding_function=None)
    finally:
        _client().delete_collection(name)


@cache
def _client() -> Any:
    import chromadb  # slow to import, and a replay needs none of it

    return chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
