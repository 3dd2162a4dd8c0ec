"""Wall time and peak memory of whole commands: `python -m benchmarks.commands [CASE | ABSTRACTS | FULL_TEXTS ...]`."""

import os
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graph.runs.folder import RunFolder

# Each case's simulation. In the larger ones, an artefact gives the loop something to revise.
RUNS = {
    "demo": "",
    "paper_size": "people = 613\nregions = 81\neffect = 0.65\nartefact = 0.5\n",
    "1000x100": "people = 1000\nvisits = 1\nregions = 100\neffect = 0.65\nartefact = 0.5\n",
    "10000x100": "people = 10000\nvisits = 1\nregions = 100\neffect = 0.65\nartefact = 0.5\n",
    "1000x400": "people = 1000\nvisits = 1\nregions = 400\neffect = 0.65\nartefact = 0.5\n",
}
PRIORS = """
[[prior]]
a = "default_mode"
b = "default_mode"
direction = "decrease"
reason = "Invented, for timing."
"""
TABLES = "summary, run.predictions, run.networks, run.edges, run.evidence, run.confounds, run.age_bias, run.figures"


def timed(label: str, *arguments: object, program: tuple[str, str] = ("-m", "graph")) -> None:
    start = time.perf_counter()
    command = subprocess.Popen([sys.executable, *program, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    assert status == 0, f"{label} failed"
    seconds, memory = time.perf_counter() - start, usage.ru_maxrss / 2**20
    print(f"{label:<24} {seconds:7.2f} s  {usage.ru_utime + usage.ru_stime:7.1f} CPU s  {memory:5.2f} GB", flush=True)


def save_other_people(simulation: str, scratch: Path) -> None:
    """Another cohort like the run's, and a ridge that was trained on a few people of a third."""
    import joblib

    from benchmarks.own_model import ridge, upper
    from model.cohort.save import save_cohort
    from tools.simulate.cohort import simulate_cohort
    from tools.simulate.settings import SimulationSettings

    settings = SimulationSettings(**tomllib.loads(simulation))
    save_cohort(simulate_cohort(settings, seed=1), scratch / "cohort")
    third = simulate_cohort(settings.model_copy(update={"people": 300}), seed=2)
    joblib.dump(ridge(upper(third.matrices), third.ages), scratch / "ridge")


def load_ridge() -> Any:
    import joblib

    return joblib.load(Path(os.environ["XAI_REFINE_CACHE"]).with_name("ridge"))


def time_run(name: str, scratch: Path) -> None:
    config, run, cohort, table = (scratch / each for each in ("settings.toml", "run", "cohort", "effects.csv"))
    config.write_text(f'[agent]\nliterature = "practice"\n[simulation]\n{RUNS[name]}')
    timed(name, "run", "--loops", 9, "--config", config, "--out", run)
    folder = RunFolder.open(run)
    print(f"  {len(folder.loops())} loops, {folder.summary.stop_reason}")
    timed("  trace", "trace", run)
    timed("  trace RECORD", "trace", run, next(folder.records(1, '"knowledge"')).id)
    timed("  report", "report", run)
    timed("  audit", "audit", run)
    timed("  compare", "compare", run, "--with", "mean_fd")
    timed(
        "  api.Run's tables", run, program=("-c", f"import sys, graph.api as a; (run := a.Run(sys.argv[1])).{TABLES}")
    )
    with ProcessPoolExecutor(1) as process:  # a command's peak would count this process's memory
        process.submit(save_other_people, RUNS[name], scratch).result()
    timed("  check", "check", cohort)
    timed("  predict", "predict", run, cohort, "--other-study", "--out", scratch / "predictions.tsv")
    timed("  effects", "effects", cohort, "--out", table)
    evidence = ("--effects", table, "--literature", "none")
    timed("  run --effects", "run", "--config", config, *evidence, "--out", scratch / "table")
    (priors := scratch / "priors.toml").write_text(PRIORS)
    evidence = ("--priors", priors, "--literature", "none")
    timed("  run --priors", "run", "--config", config, *evidence, "--out", scratch / "prior")
    own = (
        "--model",
        "benchmarks.commands:load_ridge",
        "--model-input",
        "upper r",
        "--trained-on",
        "none",
        "--config",
        config,
    )
    timed("  explain", "explain", cohort, *own, "--out", scratch / "explained")
    timed("  run --model", "run", "--cohort", cohort, *own, "--out", scratch / "refined")


def time_literature(papers: str, scratch: Path) -> None:
    print(papers)
    source = ("--literature", "none", "--full-text", papers) if Path(papers).is_dir() else ("--literature", papers)
    for label, ages in (("ask", "18-90"), ("ask again", "18-90"), ("ask, other ages", "50-85")):
        timed(f"  {label}", "ask", "default_mode", "default_mode", "--ages", ages, *source)
    timed("  ask --all", "ask", "--all", *source)
    for label in ("read", "read again"):
        timed(f"  {label}", "read", papers, "--out", scratch / f"{label}.jsonl")


if __name__ == "__main__":
    timed("--help", "--help")
    for case in sys.argv[1:] or RUNS:
        with TemporaryDirectory() as scratch:
            os.environ["XAI_REFINE_CACHE"] = str(Path(scratch) / "cache")
            (time_run if case in RUNS else time_literature)(case, Path(scratch))
