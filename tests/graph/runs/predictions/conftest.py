import json

import numpy as np
import pandas as pd
import pytest

from graph import api
from graph.cli import main
from model.cohort.cohort import Cohort
from model.cohort.save import save_cohort

NAMES = ["Insula_L", "Insula_R", "Precuneus_L", "Precuneus_R", "Thalamus_L", "Thalamus_R"]
SMALL = {"seeds": 3, "heads": 1, "width": 2, "max_steps": 2, "graph_shares": [0.05]}


def invent(count=240, seed=0):
    """Siblings in pairs, at two sites. A quarter are patients, whose brains look ten years older."""
    rng, number = np.random.default_rng(seed), np.arange(count)
    scans = pd.DataFrame(
        {
            "subject": [f"{each + 1:03}" for each in number],
            "age": rng.uniform(30, 70, count).round(1),
            "sex": np.where(number % 2, "F", "M"),
            "site": np.where(number % 3, "north", "south"),
            "mean_fd": rng.uniform(0.05, 0.3, count),
            "group": np.where(number // 2 % 4, "control", "=patient"),
            "family": [f"f{each // 2}" for each in number],
        }
    )
    brain_age = (scans["age"] + 10 * (scans["group"] != "control")).to_numpy()
    upper = rng.normal(0.1, 0.02, (count, 6, 6))
    upper[:, [0, 2, 4], [1, 3, 5]] += 0.8 - brain_age[:, None] / 100
    matrices = np.triu(upper, 1) + np.triu(upper, 1).swapaxes(1, 2) + np.eye(6)
    return Cohort(matrices.astype(np.float32), scans, pd.DataFrame({"name": NAMES}))


@pytest.fixture(scope="session")
def invented():
    return invent


@pytest.fixture(scope="session")
def small():
    return {"model": SMALL}


@pytest.fixture(scope="session")
def study(tmp_path_factory, small):
    """A run on the controls of `invent()`, from Python."""
    out = tmp_path_factory.mktemp("study") / "run"
    return api.run(invent(), out=out, loops=0, train_group="control", max_fd=0.4, settings=small)


@pytest.fixture
def command(capsys):
    """Runs the command line, checks its exit status, and gives all that it printed."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = " ".join("".join(capsys.readouterr()).split())
        assert stop.value.code == status, printed
        return printed

    return run


@pytest.fixture
def run_on(command, tmp_path):
    """`run` on a cohort, with a small model, into tmp_path/run."""
    config = tmp_path / "small.toml"
    config.write_text("\n".join(f"model.{name} = {json.dumps(value)}" for name, value in SMALL.items()))

    def run(cohort, *options, status=0, group="all"):
        if isinstance(cohort, Cohort):
            save_cohort(cohort, tmp_path / "cohort")
        places = "--cohort", tmp_path / "cohort", "--out", tmp_path / "run", "--config", config
        return command("run", *places, *(["--train-group", group] if group else []), *options, status=status)

    return run
