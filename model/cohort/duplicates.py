"""Recognising the same scan under another id, from a small sample of its edges.

Two scans are alike if they are far closer to each other than to the people who come next, so that a strong effect of
age or site makes no one alike. Distance is one minus the correlation of the edges, which rounding and rescaling keep.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

EDGES = 128
NEIGHBOUR = 8  # distances are relative to that of the eighth nearest scan
ALIKE = 0.1
COPY = 0.02
_ROUNDING = 1e-5
_FEWEST_EDGES = {COPY: 15, ALIKE: 45}  # on fewer, strangers come this close by chance
_BLOCK = 2**21  # distances held at once


class Match(NamedTuple):
    row: int
    other: int
    distance: float  # relative; 0 where only rounding differs


def signatures(matrices: np.ndarray) -> np.ndarray:
    """Scans x at most `EDGES`, float16: the same evenly spaced edges of each matrix."""
    rows, columns = np.triu_indices(matrices.shape[1], 1)
    chosen = np.linspace(0, len(rows) - 1, min(EDGES, len(rows))).astype(int)
    return matrices[:, rows[chosen], columns[chosen]].astype(np.float16)


def recognise(new: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each of the `new` signatures, the row of the `known` one that it is alike, or -1."""
    found = np.full(len(new), -1)
    for match in _matches(new, known):
        if found[match.row] < 0:
            found[match.row] = match.other
    return found


def alike_scans(matrices: np.ndarray, subjects: np.ndarray) -> list[Match]:
    """The pairs of alike scans that have different `subjects`, closest first. A pair may come in both orders."""
    sample = signatures(matrices)
    return sorted(_matches(sample, sample, subjects), key=lambda match: match.distance)


def _matches(new: np.ndarray, known: np.ndarray, subjects: np.ndarray | None = None) -> Iterator[Match]:
    """Each row's matches, closest first. With `subjects`, `new` is `known`, and own scans are passed over."""
    limit = max((limit for limit, fewest in _FEWEST_EDGES.items() if new.shape[1] >= fewest), default=None)
    if limit is None or not len(known):
        return
    typical = np.nansum(known, axis=0, dtype=np.float32) / np.maximum(1, (~np.isnan(known)).sum(axis=0))
    new, known = _unit_rows(new, typical), _unit_rows(known, typical)
    # Only a scan whose nearest is close beside its mean distance needs its neighbours sorted.
    near = 1 - np.maximum(limit * (1 - new @ known.mean(axis=0)), _ROUNDING)
    step = max(1, _BLOCK // len(known))
    for start in range(0, len(new), step):
        block = new[start : start + step] @ known.T
        if subjects is not None:
            np.fill_diagonal(block[:, start:], -1)
        for row in start + np.flatnonzero(block.max(axis=1) >= near[start : start + step]):
            others = np.arange(len(known)) if subjects is None else np.flatnonzero(subjects != subjects[row])
            distances = 1 - block[row - start, others]
            if not len(others):
                continue
            nearest = np.argpartition(distances, min(NEIGHBOUR, len(others)) - 1)[:NEIGHBOUR]
            nearest = nearest[np.argsort(distances[nearest])]
            for at in nearest:
                relative = 0.0 if distances[at] <= _ROUNDING else float(distances[at] / distances[nearest[-1]])
                if relative <= limit:
                    yield Match(int(row), int(others[at]), relative)


def _unit_rows(sample: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Centred and of length one, with the typical value for a missing edge."""
    rows = np.where(np.isnan(sample), typical, sample).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
