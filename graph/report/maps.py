"""What a run keeps of each edge for the report's pictures, which must not need the cohort or a model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from graph.runs.folder import RunFolder
from model.errors import InputError

FILE = "edges.safetensors"


class EdgeMaps(NamedTuple):
    """One value for each edge. Attribution is absolute, and the mean over seeds and test scans."""

    parent: np.ndarray
    refined: np.ndarray
    evidence: np.ndarray | None = None  # from -1 to 1 (Eq. 92)
    response: np.ndarray | None = None  # of the refined model, in years for one standard deviation of the edge
    response_spread: np.ndarray | None = None  # its standard deviation over seeds

    @classmethod
    def mean(cls, folds: Sequence["EdgeMaps"]) -> "EdgeMaps | None":
        """The spread is then that over all the folds' seeds."""
        if not folds:
            return None
        kept = {
            name: np.array(own)
            for name, *own in zip(cls._fields, *folds, strict=True)
            if all(each is not None for each in own)
        }
        means = {name: values.mean(0) for name, values in kept.items()}
        if "response" in kept:
            means["response_spread"] = np.sqrt(np.square(kept["response_spread"]).mean(0) + kept["response"].var(0))
        return cls(**means)


def write_maps(folder: RunFolder, maps: EdgeMaps) -> None:
    arrays = {name: values.astype(np.float32) for name, values in maps._asdict().items() if values is not None}
    folder.write_bytes(FILE, save(arrays))


def read_maps(folder: RunFolder) -> EdgeMaps | None:
    if not folder.has(FILE):
        return None
    shape = (math.comb(len(folder.manifest.regions), 2),)
    try:
        maps = EdgeMaps(**load(folder.read_bytes(FILE)))
    except (SafetensorError, TypeError):
        maps = None
    if maps is None or any(values is not None and values.shape != shape for values in maps):
        raise InputError(f"{folder.path / FILE} is damaged (expected {shape[0]} values a map). Copy it again.")
    return maps
