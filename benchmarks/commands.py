"""Wall time and peak memory of whole commands: `python -m benchmarks.commands [CASE | FILE_OF_ABSTRACTS ...]`."""

import os
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from graph.runs.folder import RunFolder

# Each case's simulation. In the larger ones, an artefact gives the loop something to revise.
RUNS = {
    "demo": "",
    "paper_size": "people = 613\nregions = 81\neffect = 0.65\nartefact = 0.5\n",
    "10000x100": "people = 10000\nvisits = 1\nregions = 100\neffect = 0.65\nartefact = 0.5\n",
    "1000x400": "people = 1000\nvisits = 1\nregions = 400\neffect = 0.65\nartefact = 0.5\n",
}


def timed(label: str, *arguments: object) -> None:
    start = time.perf_counter()
    command = subprocess.Popen([sys.executable, "-m", "graph", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    assert status == 0, f"{label} failed"
    seconds, memory = time.perf_counter() - start, usage.ru_maxrss / 2**20
    print(f"{label:<24} {seconds:7.2f} s  {usage.ru_utime + usage.ru_stime:7.1f} CPU s  {memory:5.2f} GB", flush=True)


def save_other_people(simulation: str, folder: Path) -> None:
    from model.cohort.save import save_cohort
    from tools.simulate.cohort import simulate_cohort
    from tools.simulate.settings import SimulationSettings

    save_cohort(simulate_cohort(SimulationSettings(**tomllib.loads(simulation)), seed=1), folder)


def time_run(name: str, scratch: Path) -> None:
    config, run, cohort = scratch / "settings.toml", scratch / "run", scratch / "cohort"
    config.write_text(f"[simulation]\n{RUNS[name]}")
    timed(name, "run", "--loops", 9, "--config", config, "--out", run)
    folder = RunFolder.open(run)
    print(f"  {len(folder.loops())} loops, {folder.summary.stop_reason}")
    timed("  trace", "trace", run)
    timed("  trace RECORD", "trace", run, next(folder.records(1, '"knowledge"')).id)
    timed("  report", "report", run)
    timed("  audit", "audit", run)
    with ProcessPoolExecutor(1) as process:  # a command's peak would count this process's memory
        process.submit(save_other_people, RUNS[name], cohort).result()
    timed("  check", "check", cohort)
    timed("  predict", "predict", run, cohort, "--other-study", "--out", scratch / "predictions.tsv")


def time_literature(papers: str, scratch: Path) -> None:
    print(papers)
    for label, ages in (("ask", "18-90"), ("ask again", "18-90"), ("ask, other ages", "50-85")):
        timed(f"  {label}", "ask", "default_mode", "default_mode", "--ages", ages, "--literature", papers)
    for label in ("read", "read again"):
        timed(f"  {label}", "read", papers, "--out", scratch / f"{label}.jsonl")


if __name__ == "__main__":
    timed("--help", "--help")
    for case in sys.argv[1:] or RUNS:
        with TemporaryDirectory() as scratch:
            os.environ["XAI_REFINE_CACHE"] = str(Path(scratch) / "cache")
            (time_run if case in RUNS else time_literature)(case, Path(scratch))
