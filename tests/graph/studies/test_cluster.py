"""A table does not depend on where its cells ran."""

import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client, LocalCluster

from graph.settings import resolve
from graph.studies.folder import StudySettings
from graph.studies.study import launch
from graph.studies.workers import Workers

pytestmark = pytest.mark.slow
LOOPBACK = "127.0.0.1"
OUTPUTS = ("table.csv", "paired.csv", "specificity-table.csv", "specificity-paired.csv")


@pytest.fixture
def cluster():
    """A scheduler, and two worker processes that nothing restarts."""
    options = {"host": LOOPBACK, "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": f"{LOOPBACK}:0"}}
    with LocalCluster(n_workers=0, **options) as scheduler, Client(scheduler, set_as_default=False) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--no-nanny"]
        command += ["--nthreads=1", f"--host={LOOPBACK}", "--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]
        processes = [subprocess.Popen([*command, f"--name={number}"]) for number in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield scheduler, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


def test_a_cluster_gives_the_same_tables_even_if_a_worker_is_killed(cluster, tiny, tmp_path):
    scheduler, processes = cluster
    settings = StudySettings(name="controls", run=resolve(tiny), repeats=2, only=("random", "sham"))
    launch(settings, tmp_path / "here", Workers(1))
    launch(settings, tmp_path / "both", Workers(scheduler=scheduler.scheduler_address))

    @contextmanager
    def kill_half_way(title, total):
        if title == "Running the controls":
            victim = next(worker for worker in scheduler.scheduler.workers.values() if str(worker.name) == "0")
            deadline = time.monotonic() + 60
            while not victim.processing:
                assert time.monotonic() < deadline
                time.sleep(0.01)
            processes[0].kill()
        yield lambda: None

    launch(settings, tmp_path / "killed", Workers(scheduler=scheduler.scheduler_address), kill_half_way)
    assert len(scheduler.scheduler.workers) == 1
    for name in OUTPUTS:
        here, both, killed = ((tmp_path / place / name).read_text() for place in ("here", "both", "killed"))
        assert here == both == killed


def test_local_workers_are_processes_that_listen_only_on_loopback():
    def listening():
        process = psutil.Process()
        return {each.laddr.ip for each in process.net_connections() if each.status == psutil.CONN_LISTEN}

    with Workers(2) as workers:
        ((_, found),) = workers.start({"job": lambda: f"{psutil.Process().pid} {listening()}".encode()})
        pid, addresses = found.decode().split()
        assert int(pid) != psutil.Process().pid
        assert addresses == str(listening()) == str({LOOPBACK})
        assert workers.client.scheduler.address.startswith("tls://")
