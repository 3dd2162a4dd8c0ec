"""One whole loop with the paper's predictor and size, from explaining to the gate.

Stock PyG would take most of an hour. So the loop counts the passes that it makes through the network, and stock PyG is
timed on one batch of each kind. The stock side is charged for those passes alone, and for no second derivative.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn
from torch.testing import assert_close

from benchmarks.paper_size import BATCH, HEADS, REGIONS, WIDTH, batches, seconds
from graph.launch import Launcher
from graph.settings import PRESETS, resolve
from model.predictors.pyg_reference import unstack
from model.predictors.transformer_conv import StackedTransformerConv
from tools.simulate.settings import PRESETS as COHORTS


class _LoopEnded(Exception):
    pass


def one_loop(device: str = "cpu") -> dict[str, float]:
    passes: Counter[str] = Counter()
    marks: dict[str, float] = {}

    def count(module: nn.Module, inputs: tuple[Tensor, ...], output: tuple[Tensor, ...]) -> None:
        if isinstance(module, StackedTransformerConv) and "Loop 1: explaining" in marks:
            kind = "inputs" if inputs[0].requires_grad else "weights" if output[0].requires_grad else "forward"
            passes[kind] += output[0].numel()

    @contextmanager
    def clock(title: str, total: int | None) -> Iterator[Callable[[], None]]:
        marks[title] = time.perf_counter()
        if title.startswith("Evaluating"):
            raise _LoopEnded
        yield lambda: None
        marks[f"{title} ended"] = time.perf_counter()

    # The artefact gives the loop something to revise, and a signal that the paper's predictor can learn.
    cohort = COHORTS["paper"].model_copy(update={"artefact": 1.0, "effect": 1.0, "split_by_site": True})
    tree = {"loops": 1, "device": device, "simulation": cohort.model_dump(), "model": {"max_steps": 300}}
    with TemporaryDirectory() as scratch, nn.modules.module.register_module_forward_hook(count):
        settings = resolve(PRESETS["paper"], tree, {"agent": {"cache": scratch}})
        try:
            Launcher(progress=clock).start(settings, Path(scratch) / "run")
        except _LoopEnded:
            assert "Loop 1: retraining" in marks, "The loop found nothing to retrain, so it was not a whole loop."
    literature = marks["Loop 1: asking the literature ended"] - marks["Loop 1: asking the literature"]
    ours = marks["Evaluating on the test split"] - marks["Loop 1: explaining"] - literature
    stock = _stock_seconds_a_pass(device)
    return {
        "ours_s": ours,
        "stock_s": sum(stock[kind] * number for kind, number in passes.items()),
        "stock_fraction_timed": len(stock) * BATCH / passes.total(),
    }


def _stock_seconds_a_pass(device: str) -> dict[str, float]:
    matrices, network = batches(device)[0][0], StackedTransformerConv([0], REGIONS, HEADS, WIDTH).to(device)
    (reference,), free = unstack(network), matrices.clone().requires_grad_()
    assert_close(network(matrices)[0][0], reference(matrices)[0], rtol=1e-4, atol=1e-5)
    work = {
        "forward": torch.no_grad()(lambda: reference(matrices)),
        "weights": lambda: reference(matrices)[0].sum().backward(),
        "inputs": lambda: torch.autograd.grad(reference(free)[0].sum(), free),
    }
    return {kind: min(seconds(each), seconds(each)) / BATCH for kind, each in work.items()}
