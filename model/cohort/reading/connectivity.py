"""Reading the scans' runs into one array of Pearson r, and deciding what to do about missing parcels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from model.cohort.reading.files import check_memory, check_size
from model.cohort.reading.labels import read_labels
from model.cohort.reading.matrices import FEWEST_VOLUMES, to_square
from model.cohort.reading.records import Log, Scan
from model.cohort.reading.regions import Atlas
from model.cohort.reading.scale import ScaleClues, convert_to_r, scale_clues
from model.cohort.settings import CohortSettings

_SCALES = {"r": "r", "z": "Fisher z"}
MOST_MISSING_REGIONS = 0.5  # of a scan
MOST_MISSING_SCANS = 0.2  # of a region


@dataclass(frozen=True)
class Connectivity:
    matrices: np.ndarray
    absent: np.ndarray  # scans x regions
    regions: pd.DataFrame
    stored_as: str
    scales: dict[str, str]


def read_connectivity(scans: list[Scan], labels: Path | None, settings: CohortSettings, log: Log) -> Connectivity:
    table = read_labels(labels) if labels else None
    listed = None if table is None else len(table)
    runs = [(run, scan) for scan in scans for run in scan.runs]

    first = min(runs, key=lambda pair: pair[1].in_test)[0]  # a test scan must not set the regions' order
    stored = first.read()
    atlas = Atlas(
        labels, table, first.name, to_square(first.name, stored, listed, settings), stored.coordinates, settings, log
    )
    size = len(atlas.regions)
    check_size(first.name, len(runs), size)
    check_memory(first.name, len(runs) * size**2)

    matrices = np.empty((len(runs), size, size), dtype=np.float32)
    clues: list[ScaleClues] = []
    series = 0
    for place, (run, scan) in enumerate(runs):
        square = to_square(run.name, run.read(), atlas.size if listed else None, settings)
        matrices[place] = atlas.arrange(run.name, square)
        clues.append(scale_clues(run.name, matrices[place], square.scale, scan))
        series += square.volumes is not None
        if square.volumes is not None and square.volumes < FEWEST_VOLUMES:
            log.note(f"A time series of fewer than {FEWEST_VOLUMES} usable volumes counts as wholly missing.")
    met = convert_to_r(matrices, clues, settings, log)
    scales = [_SCALES[scale] for scale in sorted({scale for _, _, scale in met})]
    stored_as = "time series" if series == len(runs) else " and ".join(scales + ["time series"] * bool(series))

    absent = np.array([mark_missing(matrix) for matrix in matrices])
    if len(runs) > len(scans):
        matrices = _average_runs(matrices, absent, scans, log)
        absent = np.array([mark_missing(matrix) for matrix in matrices])
    unstated: dict[str, str] = {diagonal: _SCALES[scale] for diagonal, stated, scale in met if not stated}
    return Connectivity(matrices, absent, atlas.regions, stored_as, unstated)


def _average_runs(matrices: np.ndarray, absent: np.ndarray, scans: list[Scan], log: Log) -> np.ndarray:
    """Each edge's mean in Fisher z, over the runs that have it. Overwrites `matrices`."""
    log.note(f"{len(matrices)} runs were averaged, in Fisher z, into {len(scans)} scans.")
    start = 0
    for row, scan in enumerate(scans):
        own = slice(start, start := start + len(scan.runs))
        usable = absent[own].mean(axis=1) <= MOST_MISSING_REGIONS
        usable |= not usable.any()
        for place in np.flatnonzero(~usable):
            log.exclude(f"{scan.name}, {scan.runs[place].label}", "most regions are missing in this run")
        runs = matrices[own][usable]
        z = np.arctanh(np.clip(runs, -0.999999, 0.999999))
        with np.errstate(invalid="ignore"):
            mean = np.tanh(np.nansum(z, axis=0) / (~np.isnan(z)).sum(axis=0))
        matrices[row] = mean if len(runs) > 1 else runs[0]
    return matrices[: len(scans)].copy()


def mark_missing(matrix: np.ndarray) -> np.ndarray:
    """In place: a parcel whose edges are all zero or NaN gets NaN edges, and the diagonal is 1. Returns which."""
    np.fill_diagonal(matrix, 0)
    absent = ~(np.abs(matrix) > 0).any(axis=0)
    if absent.any():
        matrix[absent] = matrix[:, absent] = np.nan
    np.fill_diagonal(matrix, 1)
    return absent


def scans_and_regions_to_keep(
    absent: np.ndarray, scans: list[Scan], drop_regions: bool, log: Log
) -> tuple[np.ndarray, np.ndarray]:
    """Which scans and which regions stay, given scans x regions of what is absent. Test scans decide no region."""
    judges = np.array([not scan.in_test for scan in scans])
    judges |= not judges.any()
    covered = ~absent[judges].all(axis=0)
    covered |= not covered.any() or not drop_regions
    lost = absent[:, covered].sum(axis=1)
    usable = lost <= MOST_MISSING_REGIONS * covered.sum()
    for row in np.flatnonzero(~usable):
        log.exclude(scans[row].name, f"{lost[row]} of {covered.sum()} regions are missing")
    judges &= usable
    regions = np.ones(absent.shape[1], dtype=bool)
    if drop_regions:
        regions = absent[judges].sum(axis=0) <= MOST_MISSING_SCANS * judges.sum()
    if gaps := [scans[row].name for row in np.flatnonzero(usable & absent[:, regions].any(axis=1))]:
        log.note(f"Missing parcels are filled with the training mean in {len(gaps)} scans.", gaps)
    return usable, regions
