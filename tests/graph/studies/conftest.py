import os

import pytest
from filelock import FileLock

from graph.runs.folder import RunFolder
from graph.settings import merged, resolve
from graph.studies.folder import StudySettings
from graph.studies.study import Study
from graph.studies.workers import Workers


@pytest.fixture(scope="session")
def tiny(quick):
    """One loop that tries one revision."""
    realise = {"most_probed": 1, "probe_opposite": False, "budgets": [1.0], "drift": 1.0}
    return merged(quick, {"loops": 1, "agent": {"attempts": 1}, "realise": realise})


@pytest.fixture
def study(tiny, tmp_path_factory):
    """Makes studies in one folder, so that all tests in all processes share a parent, its literature and its loop."""
    root = tmp_path_factory.getbasetemp()
    path = (root.parent if os.environ.get("PYTEST_XDIST_WORKER") else root) / "study"

    def make(name, *only):
        settings = StudySettings(name=name, run=resolve(tiny), repeats=1, only=only)
        return Study(settings, RunFolder(path), "", Workers(1))

    with FileLock(path.with_suffix(".lock")):
        yield make


@pytest.fixture
def repeat(study):
    shared = study("controls")
    return shared.prepare(shared.settings.runs)[0]
