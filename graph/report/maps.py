"""What a run keeps of each edge for the report's pictures, which must not need the cohort or a model."""

import math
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
