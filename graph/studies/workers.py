"""Where a study's jobs run: in this process, in local Dask workers, or on a cluster."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

import dask.config
import torch
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed
from threadpoolctl import threadpool_limits

from agents.settings import disable_tracing
from model.errors import InputError
from tools.literature.errors import Interrupted

Job = Callable[[], bytes]
"""Gives the content of one file, and writes nothing that lasts. So it can run anywhere, and more than once."""

MOST_LOCAL_WORKERS = 8  # each holds its own PyTorch and cohort
LOOPBACK = "127.0.0.1"
# Dask tells glibc to hand freed memory back at once, and fetching it again for each tensor doubles a cell's time.
KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_MMAP_THRESHOLD_": 2**25}
_ONE_JOB = threading.RLock()  # PyTorch's random state and thread count belong to the whole process


@dataclass
class Workers(ExitStack):
    """The cluster is reached when the first job needs it, and is left when this closes."""

    count: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        super().__init__()

    def start(self, jobs: Mapping[str, Job]) -> Iterator[tuple[str, bytes]]:
        """Each job's name and result, as it finishes. Workers begin at once, so the caller may do other work first."""
        if not jobs or (self.scheduler is None and self._local_count == 1):
            return ((name, _alone(job)) for name, job in jobs.items())
        futures = {self.client.submit(partial(_alone, job), pure=False): name for name, job in jobs.items()}

        def finished() -> Iterator[tuple[str, bytes]]:
            for future in as_completed(list(futures), loop=self.client.loop):
                try:
                    yield futures[future], future.result()
                except KilledWorker:
                    raise Interrupted(
                        f"Workers kept dying on {futures[future]}. Give each more memory, or use fewer."
                    ) from None

        return finished()

    @cached_property
    def client(self) -> Client:
        if self.scheduler is None:
            return self.enter_context(Client(self.enter_context(self._local_cluster()), set_as_default=False))
        try:
            return self.enter_context(Client(self.scheduler, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {self.scheduler}: expected a running Dask scheduler, such as tcp://HOST:8786 ({error})."
            ) from None

    @property
    def _local_count(self) -> int:
        return self.count or min(CPU_COUNT, MOST_LOCAL_WORKERS)

    def _local_cluster(self) -> LocalCluster:
        """A Dask worker runs any code that it is sent, so even on loopback it asks for a certificate."""
        self.enter_context(dask.config.set({"distributed.nanny.pre-spawn-environ": KEEP_FREED_MEMORY}))
        return LocalCluster(
            n_workers=self._local_count,
            threads_per_worker=1,
            processes=True,
            host=LOOPBACK,
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},  # where its health check listens
            memory_limit=0,
            silence_logs=logging.CRITICAL,  # a job's error still reaches us, and Ctrl-C brings no tracebacks
        )


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums depend on how threads divide them, and a table must not depend on the machine's cores."""
    with _ONE_JOB, threadpool_limits(1):
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def _alone(job: Job) -> bytes:
    disable_tracing()
    with one_thread():
        return job()
