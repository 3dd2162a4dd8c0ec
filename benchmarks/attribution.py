"""Integrated gradients, beside stock PyG and Captum one seed at a time."""

import pandas as pd
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from benchmarks.paper_size import PAPER, REGIONS, SEEDS, batches, side_by_side
from model.edges import to_edges, to_matrices
from model.predictors.build import build_network
from model.predictors.pyg_reference import unstack
from model.scans import Scans
from tools.analyses.attribution import PATH_POINTS, sensitivities

ATTRIBUTED_SCANS = 32
STOCK_SCANS_AT_ONCE = 8  # times the path's points, one batch of 32


def attribution(device: str = "cpu") -> dict[str, float]:
    """Integrated gradients for every edge, with the same points on the path."""
    matrices, network = batches(device)[0][0, :ATTRIBUTED_SCANS], build_network(PAPER, range(SEEDS), REGIONS).to(device)
    scans = Scans(matrices, pd.DataFrame(index=range(len(matrices))), matrices.mean(0))
    methods = [
        IntegratedGradients(lambda edges, model=reference: model(to_matrices(edges, 1))[0], multiply_by_inputs=False)
        for reference in unstack(network.graph)
    ]

    def stock() -> Tensor:
        baseline, parts = to_edges(scans.baseline)[None], to_edges(matrices).split(STOCK_SCANS_AT_ONCE)
        by_seed = [torch.cat([ig.attribute(part, baseline, n_steps=PATH_POINTS) for part in parts]) for ig in methods]
        return torch.stack(by_seed).float()

    expected = stock()
    assert (sensitivities(network, scans) - expected).norm() < 1e-3 * expected.norm()
    return side_by_side(lambda: sensitivities(network, scans), stock)
