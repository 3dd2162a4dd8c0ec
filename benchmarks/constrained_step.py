"""A training step with a penalty on a family's signed response. We take finite differences, and PyG two derivatives."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss
from torch.testing import assert_close

from benchmarks.paper_size import BATCH, PAPER, REGIONS, SEEDS, batches, side_by_side
from model.edges import to_matrices
from model.predictors.build import build_network
from model.predictors.pyg_reference import as_graphs, as_reference_state, unstack
from tools.analyses.feature_response import ANCHORS
from tools.analyses.perturbation import STEP, Nudge

FAMILY_EDGES = 40


def constrained_step(device: str = "cpu") -> dict[str, float]:
    """The penalty covers the batch, so PyG needs only one forward pass for it and the loss."""
    return _compare(device, BATCH)


def constrained_step_anchors(device: str = "cpu") -> dict[str, float]:
    """As in the loop, the penalty covers fewer scans, which are not the batch's."""
    return _compare(device, ANCHORS)


def _compare(device: str, penalised: int) -> dict[str, float]:
    (matrices, ages), network = batches(device), build_network(PAPER, range(SEEDS), REGIONS).to(device)
    anchors = matrices if penalised == BATCH else matrices.roll(1, 0)[:, :penalised]
    family = (torch.arange(REGIONS * (REGIONS - 1) // 2, device=device) < FAMILY_EDGES).float()
    _check_penalty(anchors[0, :2], family)
    response = Nudge.of(anchors, np.arange(FAMILY_EDGES), STEP).surrogate(network, 1 / (2 * STEP))
    optimiser = torch.optim.Adam(network.requires_grad_().parameters(), fused=True)
    stock_seeds = [
        (reference, torch.optim.Adam(reference.parameters(), fused=True), as_graphs(batch), *own)
        for reference, batch, *own in zip(unstack(network.graph), matrices, ages, anchors, strict=True)
    ]

    def ours() -> None:
        optimiser.zero_grad()
        (SEEDS * mse_loss(network(matrices).age, ages)).backward()
        (response(network) - 1).square().sum().backward()
        optimiser.step()

    def stock() -> None:
        for reference, its_optimiser, graphs, batch_ages, its_anchors in stock_seeds:
            its_optimiser.zero_grad()
            predicted, its_response = _stock_response(reference, its_anchors, family)
            loss = mse_loss(predicted if penalised == BATCH else reference(graphs)[0], batch_ages)
            (loss + (its_response - 1).square()).backward()
            its_optimiser.step()

    return side_by_side(ours, stock)


def _stock_response(reference: nn.Module, anchors: Tensor, family: Tensor) -> tuple[Tensor, Tensor]:
    """The predictions, and their mean derivative along the family."""
    inputs = anchors.clone().requires_grad_()
    predicted = reference(inputs)[0]
    (gradients,) = torch.autograd.grad(predicted.sum(), inputs, create_graph=True)
    return predicted, (gradients * to_matrices(family)).sum((1, 2)).mean()


def _check_penalty(anchors: Tensor, family: Tensor) -> None:
    """The response and its gradient agree in the limit. A full-sized step also sees the kinks of ReLU."""
    anchors, family, step = anchors.double(), family.double(), 1e-7
    network = build_network(PAPER, [0], REGIONS).to(anchors).requires_grad_()
    (reference,) = unstack(network.graph)
    (
        value := Nudge.of(anchors, np.arange(FAMILY_EDGES), step).surrogate(network, 1 / (2 * step))(network)
    ).sum().backward()
    (expected := _stock_response(reference, anchors, family)[1]).backward()
    assert_close(value[0, 0], expected, rtol=1e-5, atol=1e-7)
    own = as_reference_state({name: each.grad for name, each in network.graph.named_parameters()}, 0)
    for name, parameter in reference.named_parameters():
        if parameter.grad is not None:
            assert_close(own[name], parameter.grad, rtol=1e-4, atol=1e-6)
