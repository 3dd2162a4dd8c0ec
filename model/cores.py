"""A share of the scans for each core. Torch decomposes a batch of matrices in turn, with little use of its threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import ceil

import torch
from torch import Tensor

MOST_SCANS_AT_ONCE = 32


def across_cores(work: Callable[[slice], None], scans: Tensor) -> None:
    """Call `work` on slices that cover the scans, with as many threads as torch may use."""
    cores = torch.get_num_threads() if scans.is_cpu else 1
    turns = ceil(len(scans) / (cores * MOST_SCANS_AT_ONCE))
    size = ceil(len(scans) / (cores * turns)) if turns else 1
    shares = [slice(start, start + size) for start in range(0, len(scans), size)]
    if cores == 1:
        list(map(work, shares))
        return
    workers = ThreadPoolExecutor(cores, initializer=_take_one_core)
    try:
        list(workers.map(work, shares))
    finally:
        workers.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)  # a new thread starts from the last number that any thread set


def _take_one_core() -> None:
    torch.get_num_threads()  # a thread's first use of torch would otherwise undo the next line
    torch.set_num_threads(1)
