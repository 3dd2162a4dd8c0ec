"""One training step (forward, backward, fused Adam) of the stacked network, beside stock PyG one seed at a time."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import mse_loss
from torch.testing import assert_close

from benchmarks.paper_size import HEADS, REGIONS, SEEDS, WIDTH, batches, side_by_side
from model.devices import captured
from model.predictors.pyg_reference import Graphs, as_graphs, as_reference_state, unstack
from model.predictors.transformer_conv import StackedTransformerConv

KEPT_EDGES = 0.1


def train_step(device: str = "cpu") -> dict[str, float]:
    """Both sides on the complete graph."""
    return _compare(torch.device(device), as_graphs)


def train_step_pruned(device: str = "cpu") -> dict[str, float]:
    """Ours on the complete graph, and PyG on each scan's strongest tenth of the edges."""
    return _compare(torch.device(device), _strongest_edges)


def _strongest_edges(matrices: Tensor) -> Graphs:
    strength = matrices.abs() * (1 - torch.eye(REGIONS, device=matrices.device))
    weakest_kept = strength.flatten(1).topk(round(KEPT_EDGES * REGIONS * (REGIONS - 1))).values[:, -1]
    return as_graphs(matrices, strength >= weakest_kept[:, None, None])


def _check_agreement(network: StackedTransformerConv, matrices: Tensor, ages: Tensor) -> None:
    """Every seed's outputs and gradients equal PyG's on the complete graph."""
    output, _ = network(matrices)
    names, parameters = zip(*network.named_parameters(), strict=True)
    gradients = dict(zip(names, torch.autograd.grad(SEEDS * mse_loss(output, ages), parameters), strict=True))
    for index, reference in enumerate(unstack(network)):
        expected, _ = reference(matrices[index])
        mse_loss(expected, ages[index]).backward()
        assert_close(output[index], expected, rtol=1e-4, atol=1e-5)
        stock = {name: parameter.grad for name, parameter in reference.named_parameters()}
        assert_close(as_reference_state(gradients, index), stock, rtol=1e-3, atol=1e-4)


def _compare(device: torch.device, to_graphs: Callable[[Tensor], Graphs]) -> dict[str, float]:
    """Median seconds a step. PyG's edge lists are built before the clock starts."""
    matrices, ages = batches(device)
    network = StackedTransformerConv(range(SEEDS), REGIONS, HEADS, WIDTH).to(device)
    _check_agreement(network, matrices, ages)
    on_gpu = device.type == "cuda"
    optimiser = torch.optim.Adam(network.parameters(), fused=True, capturable=on_gpu)
    stock_seeds = [
        (reference, torch.optim.Adam(reference.parameters(), fused=True), to_graphs(batch), batch_ages)
        for reference, batch, batch_ages in zip(unstack(network), matrices, ages, strict=True)
    ]

    def ours(batch_ages: Tensor) -> None:
        optimiser.zero_grad()
        (SEEDS * mse_loss(network(matrices)[0], batch_ages)).backward()
        optimiser.step()

    def stock() -> None:
        for reference, its_optimiser, graphs, batch_ages in stock_seeds:
            its_optimiser.zero_grad()
            mse_loss(reference(graphs)[0], batch_ages).backward()
            its_optimiser.step()

    return side_by_side(partial(captured(ours, ages.device) if on_gpu else ours, ages), stock)
