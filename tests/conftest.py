import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    return Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def isolated_user(tmp_path_factory):
    """No test sees the user's cache or keys."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XAI_REFINE_CACHE", str(tmp_path_factory.mktemp("cache")))
        services = ("OPENAI_", "AZURE_", "NCBI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "XAI_REFINE_LLM_")
        for name in [name for name in os.environ if name.startswith(services)]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def quick():
    """Settings for a small demo, whose parent has a clear signal and leans on the artefact."""
    from tests.small_runs import QUICK

    return QUICK


@pytest.fixture(scope="session")
def demo_run(quick, tmp_path_factory):
    """A finished run with a promotion, made once however many processes run the tests. Copy it before changing it."""
    from graph.launch import Launcher
    from graph.runs.folder import RunFolder
    from graph.settings import resolve

    root = tmp_path_factory.getbasetemp()
    path = (root.parent if os.environ.get("PYTEST_XDIST_WORKER") else root) / "demo-run"
    with FileLock(path.with_suffix(".lock")):
        return RunFolder.open(path) if path.exists() else Launcher().start(resolve(quick), path)
