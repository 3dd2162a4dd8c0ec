"""Whole runs beside a nilearn script, on one set of time series: `python -m benchmarks.against_nilearn [CASE ...]`."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

SCANS, TIME_POINTS = 224, 300
TURNS = int(os.environ.get("TURNS", 3))


class Case(NamedTuple):
    regions: int
    ours: tuple[str, ...]
    folds: int = 0  # of the peer, which otherwise fits once


CASES = {
    "fit_200": Case(200, ("--loops", "0")),
    "fit_400": Case(400, ("--loops", "0")),
    "folds_200": Case(200, ("--loops", "0", "--folds", "5"), folds=5),
    "loops_200": Case(200, ("--loops", "9", "--config", "practice.toml")),
}


def write_series(regions: int, folder: Path) -> None:
    """A file of time series for each scan, drawn from the simulator's matrices."""
    import numpy as np

    from tools.simulate.cohort import simulate_cohort
    from tools.simulate.settings import SimulationSettings

    settings = SimulationSettings(people=SCANS, visits=1, regions=regions, split_by_site=False)
    cohort, generator = simulate_cohort(settings, seed=0), np.random.default_rng(0)
    folder.mkdir()
    for subject, matrix in zip(cohort.scans["subject"], cohort.matrices, strict=True):
        series = generator.standard_normal((TIME_POINTS, regions)) @ np.linalg.cholesky(matrix).T
        np.save(folder / f"{subject}.npy", (series - series.mean(0)) / series.std(0))
    cohort.scans.drop(columns="session").to_csv(folder / "scans.csv", index=False)
    cohort.regions.to_csv(folder / "regions.csv", index=False)
    (folder / "cohort.json").write_text(json.dumps({"format": 1, "invented": True}))


def timed(scratch: Path, *arguments: object, **environment: str) -> float:
    """The wall seconds of a whole Python process."""
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    subprocess.run(command, cwd=scratch, env=os.environ | environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def measure(case: Case, scratch: Path) -> dict[str, float]:
    """The peer is also timed on one thread: NumPy's and SciPy's own threads can get in each other's way."""
    with ProcessPoolExecutor(1) as process:
        process.submit(write_series, case.regions, scratch / "cohort").result()
    (scratch / "practice.toml").write_text('[agent]\nliterature = "practice"')
    os.environ["XAI_REFINE_CACHE"] = str(scratch / "cache")
    ours = ("-m", "graph", "run", "--cohort", "cohort", "--layout", "time-by-region", *case.ours)
    peer = (Path(__file__).with_name("nilearn_peer.py").resolve(), "cohort", case.folds)
    turns = [
        (
            timed(scratch, *ours, "--out", f"run-{turn}"),
            timed(scratch, *peer),
            timed(scratch, *peer, OMP_NUM_THREADS="1"),
        )
        for turn in range(TURNS)
    ]
    medians = (statistics.median(side) for side in zip(*turns, strict=True))
    return dict(zip(("ours_s", "peer_s", "peer_one_thread_s"), medians, strict=True))


if __name__ == "__main__":
    results = {}
    for package in ("graph", "agents", "tools", "model"):  # as pip does on installing, and has done for the peer
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    for name in sys.argv[1:] or CASES:
        with TemporaryDirectory() as scratch:
            results[name] = found = measure(CASES[name], Path(scratch))
        ours, *peers = found.values()
        peer, alone = (f"{each:6.1f} s, {each / ours:4.2f} times ours" for each in peers)
        print(f"{name:<12} ours {ours:6.1f} s   nilearn {peer}   on one thread {alone}", flush=True)
    Path("runs").mkdir(exist_ok=True)
    Path("runs/bench-nilearn.json").write_text(json.dumps(results, indent=2) + "\n")
