"""CPU time and peak memory of `load_cohort`, each case in a process of its own.

python benchmarks/loading.py
"""

import multiprocessing
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from model.cohort.load import load_cohort

CASES = [
    ("stack", 1_000, 100),
    ("stack", 10_000, 100),
    ("stack", 1_000, 400),
    ("npy", 10_000, 100),
    ("tsv", 10_000, 100),
    ("tsv", 100, 400),
]


def write(folder: Path, form: str, scans: int, regions: int) -> None:
    """A stack has a matrix for each person. Files are 1,000 people's sessions, and one person's are all one file."""
    rng, people = np.random.default_rng(0), scans if form == "stack" else min(scans, 1_000)
    rows = (f"{row % people},{row // people},{20 + row % people % 60 + row // people}\n" for row in range(scans))
    (folder / "scans.csv").write_text("subject,session,age\n" + "".join(rows))
    matrices = (np.corrcoef(rng.normal(size=(regions, 50))).astype(np.float32) for _ in range(people))
    if form == "stack":
        np.save(folder / "matrices.npy", np.fromiter(matrices, (np.float32, (regions, regions)), people))
        return
    for person, matrix in enumerate(matrices):
        first, *later = (folder / f"sub-{person}_ses-{at}_task-rest_relmat.{form}" for at in range(scans // people))
        if form == "npy":
            np.save(first, matrix)
        else:
            np.savetxt(first, matrix, fmt="%.10f", delimiter="\t")
        for path in later:
            path.hardlink_to(first)


def measure(folder: Path) -> str:
    start = time.process_time()
    cohort = load_cohort(folder)
    seconds = time.process_time() - start
    peak = next(line.split()[1] for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return f"{seconds:5.1f} s, peak {int(peak) / 1024:5.0f} MiB for an array of {cohort.matrices.nbytes / 2**20:4.0f}"


if __name__ == "__main__":
    for form, scans, regions in CASES:
        with TemporaryDirectory() as name, multiprocessing.get_context("spawn").Pool(1) as pool:
            write(Path(name), form, scans, regions)
            print(f"{form:5} {scans:6,} x {regions}: {pool.apply(measure, [Path(name)])}", flush=True)
