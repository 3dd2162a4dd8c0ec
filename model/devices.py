"""Using the hardware: a share of the scans for each core, CUDA graphs, and seeding either device."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import ceil
from typing import TypeVar

import torch
from torch import Tensor

from model.errors import InputError
from model.scans import chunks, slices

T = TypeVar("T")
WARM_UP_STEPS = 3  # the optimiser and cuBLAS must have allocated their state before a capture


def check_device(name: str) -> None:
    """A GPU may be listed and still not start, as under a driver that is too old, so it is given a sum to do."""
    if (device := torch.device(name)).type == "cpu":
        return
    if (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"--device {name}: PyTorch finds no such GPU. Use --device cpu.")
    try:
        torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"--device {name}: the GPU cannot start ({reason}). Mend its driver, or use --device cpu."
        ) from error


def across_cores(work: Callable[[slice], None], scans: Tensor, copies: int = 1) -> None:
    """Call `work` on slices of the scans. Torch itself decomposes matrices one at a time."""
    parts, cores = chunks(scans, 1, copies), torch.get_num_threads() if scans.is_cpu else 1
    on_each_core(work, parts if len(parts) >= cores else slices(len(scans), ceil(len(scans) / cores)), scans.device)


def on_each_core(work: Callable[[T], None], jobs: Sequence[T], device: torch.device) -> None:
    """Call `work` on each job, with a thread to each core and no gradients."""
    cores, work = torch.get_num_threads(), torch.no_grad()(work)
    if cores == 1 or not jobs or device.type != "cpu":
        list(map(work, jobs))
        return
    workers = ThreadPoolExecutor(cores, initializer=_take_one_core)
    try:
        list(workers.map(work, jobs))
    finally:
        workers.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)  # a new thread starts from the last number that any thread set


def _take_one_core() -> None:
    torch.get_num_threads()  # a thread's first use of torch would otherwise undo the next line
    torch.set_num_threads(1)


def captured(step: Callable[[Tensor], None], device: torch.device) -> Callable[[Tensor], None]:
    """Replay a step as a CUDA graph, as launching small kernels costs the most. Its input must keep one shape."""
    torch.cuda.set_device(device)  # a capture sees only the current device
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    held: list[Tensor] = []
    calls = 0

    def run(rows: Tensor) -> None:
        nonlocal calls
        calls += 1
        if calls <= WARM_UP_STEPS:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                step(rows)
            torch.cuda.current_stream().wait_stream(stream)
            return
        if not held:
            held.append(rows.clone())
            with torch.cuda.graph(graph, stream=stream):
                step(held[0])
        held[0].copy_(rows)
        graph.replay()

    return run


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's global generators for the processor and this device, and restore them afterwards."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index].manual_seed(seed)
        yield
