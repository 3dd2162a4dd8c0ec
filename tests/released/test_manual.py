"""What the manual of the last release shows goes on working. names.json has that release's options and settings."""

import json
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer

from graph.cli import app, main
from graph.settings import leaves, resolve
from tests.small_runs import small_cohort

NAMES = json.loads(Path(__file__).with_name("names.json").read_text())
CONFIG = """
patience = 4
[model]
seeds = 3
heads = 1
width = 2
max_steps = 2
[realise]
guardrail = 0.01
probe_steps = 2
steps = 2
most_probed = 1
"""
MODULE = """
from torch import nn

class Perceptron(nn.Module):
    def __init__(self, regions, hidden=32):
        super().__init__()
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(regions * regions, hidden), nn.Tanh())
        self.head = nn.Linear(hidden, 1)

    def forward(self, matrices):
        latent = self.body(matrices)
        return self.head(latent), latent
"""
COMMANDS = [  # in order, each with a piece of what it prints
    ("check my-cohort --max-fd 3 --column age=age --values r --no-gsr --connectivity pearson", "Regions"),
    ("check my-cohort --to-predict --json --table my-cohort/scans.csv --regions my-cohort/regions.csv", '"excluded"'),
    ("read practice.txt --out findings.jsonl --overwrite", "findings in"),
    ("ask default_mode default_mode --ages 50-85 --literature practice.txt --record recorded", "decrease"),
    ("ask hippocampus rest --trace --literature practice.txt --cutoff 2030-01-01 --offline", "Search 1"),
    ("ask --measure gap_vs_age --json --literature practice.txt --findings practice.jsonl", '"status"'),
    ("run --loops 1 --cohort my-cohort --literature practice.txt --config small.toml --seed 1 --out runs/a", "runs/a"),
    ("run --resume runs/a", "runs/a"),
    ("trace runs/a --outcome insufficient_evidence --loop 1 --find signed --json", "["),
    ("report runs/a", "report.html"),
    ("audit runs/a --per-stratum 3", "audit.html"),
    ("predict runs/a my-cohort --out gaps.tsv --overwrite", "gaps.tsv"),
    ("run --loops 0 --cohort my-cohort --config small.toml --predictor my_model:Perceptron --out runs/b", "runs/b"),
    (
        "study baselines --only mean --seeds 1 --workers 1 --held-out 0.2 --cohort my-cohort --literature practice.txt "
        "--config small.toml --out runs/study",
        "Predict the mean",
    ),
]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """A user's working folder, with invented data."""
    from model.cohort.save import save_cohort
    from tools.simulate.literature import write_corpus, write_findings

    path = tmp_path_factory.mktemp("manual")
    save_cohort(small_cohort(), path / "my-cohort")
    write_corpus(path / "practice.txt", "true", seed=0)
    write_findings(path / "practice.jsonl", "true", seed=0)
    (path / "small.toml").write_text(CONFIG)
    (path / "my_model.py").write_text(MODULE)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(path)
        patch.syspath_prepend(path)
        patch.setattr("graph.report.write.draw_figures", lambda run, rows: {})
        yield path


def test_every_option_is_still_taken():
    commands = typer.main.get_command(app).commands
    for name, options in NAMES["options"].items():
        taken = {option for one in commands[name].params for option in (*one.opts, *one.secondary_opts)}
        assert set(options.split()) <= taken


def test_every_setting_is_still_taken_and_kept():
    kept = leaves(resolve(NAMES["settings"]).model_dump(mode="json"))
    assert leaves(NAMES["settings"]).items() <= kept.items()


def test_the_commands_and_the_python_of_the_manual(workplace, capsys):
    for line, expected in COMMANDS:
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        printed = capsys.readouterr()
        assert stop.value.code == 0 and expected in printed.out, (line, printed)

    from agents.agent import open_agent
    from agents.settings import AgentSettings
    from graph import api
    from model.cohort.cohort import Cohort
    from model.errors import InputError
    from tools.records.knowledge import Topic

    with open_agent(AgentSettings(replay=Path("recorded"))) as agent:
        record = agent.ask(Topic(a="default_mode", b="default_mode", ages=(50, 85))).knowledge
        assert record.direction == "decrease" and agent.usage.requests == 0
    run, cohort = api.Run("runs/a"), small_cohort()
    assert run.summary.test["refined"].mae > 0 and isinstance(run.notes, tuple)
    assert {"subject", "split", "predicted_age", "seed_sd", "gap", "gap_corrected"} <= set(run.predictions)
    new = api.predict(run, Cohort(cohort.matrices, cohort.scans, cohort.regions), max_fd=3)
    assert new.comparison.people and new.notes and not new.excluded
    pd.testing.assert_series_equal(new.table["predicted_age"], run.predictions["predicted_age"], atol=1e-3)
    first = api.trace(run)["id"][0]
    assert api.trace(run, first).record.id == first
    with pytest.raises(InputError, match="never overwritten"):
        api.run("my-cohort", out="runs/a", loops=3, literature="practice.txt", settings={"patience": 2})


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_the_modules_that_are_run_with_python_m(workplace, monkeypatch, capsys):
    for module, arguments, expected in (
        ("graph.run", ["--help"], "--loops"),
        ("agents.readers.score", ["practice.jsonl", "practice.jsonl"], '"precision": 1.0'),
    ):
        monkeypatch.setattr(sys, "argv", [module, *arguments])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module(module, run_name="__main__")
        assert not stop.value.code and expected in capsys.readouterr().out


def test_the_names_for_extending_and_simulating():
    from graph.launch import Launcher
    from graph.steps import Steps
    from tools.analyses.analysis import Analysis
    from tools.analyses.longitudinal import LongitudinalAnalysis
    from tools.analyses.outputs import Outputs  # noqa: F401
    from tools.simulate.cohort import simulate_cohort
    from tools.simulate.settings import PRESETS

    assert Launcher(Steps(project=print)).steps.project is print
    assert issubclass(LongitudinalAnalysis, Analysis)
    assert {"demo", "planted", "omitted", "in_validation", "conflict", "paper"} <= set(PRESETS)
    small = PRESETS["planted"].model_copy(update={"people": 40})
    assert simulate_cohort(small, seed=0).scans.equals(simulate_cohort(small.twin(), seed=0).scans)
