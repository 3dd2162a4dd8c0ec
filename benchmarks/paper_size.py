"""The size of the paper's experiment, and the clock."""

import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor

from model.settings import ModelSettings

SEEDS, BATCH, REGIONS, HEADS, WIDTH = 5, 32, 81, 4, 16
PAPER = ModelSettings(architecture="paper", heads=HEADS, width=WIDTH)
TIME_POINTS = 150
TURNS = 5


def batches(device: torch.device | str) -> tuple[Tensor, Tensor]:
    """Each seed's own batch of correlation matrices and standardised ages."""
    generator = torch.Generator().manual_seed(0)
    series = torch.randn(SEEDS * BATCH, REGIONS, TIME_POINTS, generator=generator)
    matrices = torch.stack([scan.corrcoef() for scan in series]).unflatten(0, (SEEDS, BATCH))
    return matrices.to(device), torch.randn(SEEDS, BATCH, generator=generator).to(device)


def side_by_side(ours: Callable[[], object], stock: Callable[[], object]) -> dict[str, float]:
    """The two take turns, so that a change in the machine's speed falls on both."""
    ours(), stock()
    turns = [(seconds(ours), seconds(stock)) for _ in range(TURNS)]
    return dict(zip(("ours_s", "stock_s"), map(statistics.median, zip(*turns, strict=True)), strict=True))


def seconds(work: Callable[[], object]) -> float:
    """The median over as many calls as fill a second."""
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
