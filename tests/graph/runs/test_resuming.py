"""A run that is cut short loses nothing, and goes on only as it began."""

import errno
import json
import multiprocessing
import random
import sqlite3
import sys
from collections import Counter
from dataclasses import replace

import ormsgpack
import pytest

from graph.cli import main
from graph.launch import Launcher
from graph.runs.folder import RunFolder
from graph.settings import resolve
from graph.steps import Steps
from model.cohort.save import save_cohort
from model.errors import InputError
from tests.recording.record import practice_llm, reading_with
from tests.servers.llm import error
from tests.small_runs import decisions, settings_for, small_cohort
from tools.literature.errors import Interrupted


def raising(problem):
    def step(*_):
        raise problem

    return step


@pytest.fixture
def begun(tmp_path):
    """A run that was stopped before it had trained anything."""
    with pytest.raises(KeyboardInterrupt):
        settings = settings_for(small_cohort(), tmp_path / "cohort")
        Launcher(Steps(fit=raising(KeyboardInterrupt()))).start(settings, tmp_path / "run")
    return RunFolder.open(tmp_path / "run")


def test_an_llm_outage_a_full_disk_and_ctrl_c_lose_nothing(tmp_path, monkeypatch):
    with practice_llm(tmp_path) as server:
        whole = settings_for(small_cohort(), tmp_path / "cohort", reading_with(server, tmp_path / "one"))
        unbroken, calls = Launcher().start(whole, tmp_path / "unbroken"), len(server.requests)

        given, out = resolve(reading_with(server, tmp_path / "two")).agent, tmp_path / "broken"
        named = {"agent": {"llm": given.llm, "llm_url": given.llm_url, "cache": str(given.cache)}}
        server.faults = [None] * 10 + [error(401, "bad key")]
        with pytest.raises(Interrupted):
            Launcher().start(resolve(whole.model_dump(mode="json"), named), out)
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr("os.fsync", raising(OSError(errno.ENOSPC, "No space left on device")))
            Launcher().resume(out, named)
        with pytest.raises(KeyboardInterrupt) as stop:
            Launcher(Steps(gate=raising(KeyboardInterrupt()))).resume(out, named)
        assert f"--resume {out} --llm openai:stand-in --llm-url {server.url}" in stop.value.__notes__[0]
        resumed = Launcher(Steps(fit=raising(AssertionError("trained twice")))).resume(out, named)

    assert decisions(resumed) == decisions(unbroken) and resumed.summary.test == unbroken.summary.test
    assert len(server.requests) == 2 * calls + 1  # only the refused call was made twice


@pytest.mark.slow
def test_twenty_kills_change_nothing(tmp_path):
    processes, moments, kills = multiprocessing.get_context("forkserver"), random.Random(0), 0
    processes.set_forkserver_preload(["graph.launch", "chromadb", "langchain_openai", "graph.report.write"])
    with practice_llm(tmp_path, delay=0.02) as server:

        def work(name):
            reading = reading_with(server, tmp_path / f"cache-{name}")
            if (tmp_path / name / "run.json").exists():
                return Launcher.resume, (tmp_path / name, reading)
            return Launcher.start, (settings_for(small_cohort(), tmp_path / "cohort", reading), tmp_path / name)

        unbroken, calls = Launcher().start(*work("unbroken")[1]), len(server.requests)
        while kills < 20:
            name, first_kill, finished = f"after-{kills}", kills, False
            server.requests.clear()
            while not finished:
                verb, arguments = work(name)
                process = processes.Process(target=verb, args=(Launcher(), *arguments))
                process.start()
                process.join(moments.uniform(0.1, 4) if kills < 20 else None)
                if not (finished := process.exitcode is not None):
                    process.kill()
                    process.join()
                    kills += 1
            assert process.exitcode == 0 and decisions(RunFolder(tmp_path / name)) == decisions(unbroken)
            # With one call at a time, a kill can cut off one call, and only that one may be made again.
            prompts = Counter(request.body for request in server.requests if request.body.endswith(b"}"))
            assert len(prompts) == calls and prompts.total() - calls <= kills - first_kill


def test_out_never_overwrites(begun):
    with pytest.raises(InputError, match="never overwritten"):
        Launcher().start(begun.manifest.settings, begun.path)


def test_changed_settings_are_refused_by_name(begun):
    with pytest.raises(InputError, match=r"realise\.guardrail was 0\.02, and is now 0\.5; seed was 0, and is now 1"):
        Launcher().resume(begun.path, {"seed": 1, "realise": {"guardrail": 0.5}})


def test_a_changed_cohort_is_refused(begun):
    cohort = small_cohort()
    save_cohort(replace(cohort, scans=cohort.scans.assign(age=cohort.ages + 1)), begun.manifest.settings.cohort)
    with pytest.raises(InputError, match="its cohort changed"):
        Launcher().resume(begun.path)


@pytest.mark.parametrize(
    ("branch", "values", "option"),
    [
        ("model", {"module": "this:s"}, "--predictor"),
        ("agent", {"llm": "openai:m", "llm_url": "http://127.0.0.1:9"}, "--llm-url"),
        ("agent", {"pubmed_url": "http://127.0.0.1:9"}, "--pubmed-url"),
    ],
)
def test_a_folder_cannot_choose_code_or_hosts(begun, branch, values, option):
    manifest = json.loads(begun.read_bytes("run.json"))
    manifest["settings"][branch] |= values
    begun.write_bytes("run.json", json.dumps(manifest).encode())
    with pytest.raises(InputError, match=option):
        Launcher().resume(begun.path)
    assert "this" not in sys.modules


def test_a_checkpoint_cannot_run_code(begun, tmp_path):
    call = ormsgpack.Ext(0, ormsgpack.packb(("os", "mkdir", str(tmp_path / "made"))))
    with sqlite3.connect(begun.checkpoints) as database:
        for key, blob in database.execute("select checkpoint_id, checkpoint from checkpoints").fetchall():
            tampered = ormsgpack.packb(ormsgpack.unpackb(blob) | {"extra": call})
            database.execute("update checkpoints set checkpoint = ? where checkpoint_id = ?", (tampered, key))
    with pytest.raises(KeyboardInterrupt):
        Launcher(Steps(fit=raising(KeyboardInterrupt()))).resume(begun.path)
    assert not (tmp_path / "made").exists()


def test_a_newer_format_is_refused(demo_run, tmp_path):
    RunFolder(tmp_path).write("run.json", demo_run.manifest.model_copy(update={"format": 99}))
    with pytest.raises(InputError, match="or earlier, found 99"):
        RunFolder.open(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--loops", "-1"], "Setting loops"),
        (["--device", "tpu"], "Setting device"),
        (["--cohort", "nowhere", "--loops", "0"], "nowhere"),
        (["--literature", "nothing.ris"], "nothing.ris"),
        (["--config", "nothing.toml"], "nothing.toml"),
        (["--resume", "."], "expected a run folder"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(["run", *arguments])
    assert stop.value.code == 2 and message in capsys.readouterr().err and not list(tmp_path.iterdir())
