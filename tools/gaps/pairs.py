"""Brain age, divided among the pairs of networks."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.predictors.protocol import Predictor
from model.predictors.two_path import TwoPath
from model.scans import Scans
from tools.anatomy.regions import Region
from tools.anatomy.vocabulary import TERMS

ELSEWHERE = "other regions"
RESPONSE_SCANS = 32


class NetworkPairs:
    """Each edge is in one pair. There are no pairs unless the regions are in two networks, or in one and none."""

    def __init__(self, predictor: Predictor, training: Scans, regions: Sequence[Region]) -> None:
        networks, codes = np.unique([_network(region) for region in regions], return_inverse=True)
        ends = np.sort([codes[side] for side in np.triu_indices(len(regions), 1)], 0)
        pairs, pair = np.unique(ends, axis=1, return_inverse=True)
        self.names = [_name(*networks[each]) for each in pairs.T] if len(networks) > 1 else []
        self._pair, self._response = torch.from_numpy(pair), torch.zeros(len(predictor.seeds), len(pair))
        self._encoder = predictor.encoder if isinstance(predictor, TwoPath) else None
        if self.names:
            self._response = _response(predictor, training).cpu()

    def parts(self, scans: Scans) -> np.ndarray:
        """Seeds x scans x pairs, in years: each edge's distance from the training mean, times the response to it.

        The default predictor is linear in tangent space, so there its parts add up to its brain age.
        """
        parts = torch.zeros(len(self._response), len(scans), len(self.names))
        if self.names:
            edges = to_edges(self._encoder(scans.matrices) if self._encoder else scans.matrices - scans.baseline).cpu()
            for seed, response in enumerate(self._response):
                parts[seed].index_add_(1, self._pair, (response * edges).float())
        return parts.double().numpy()


@torch.enable_grad()
def _response(predictor: Predictor, training: Scans) -> Tensor:
    """Seeds x edges: the mean gradient, in tangent space or else halfway from the training mean to each scan."""
    if (few := training.sampled_for(predictor)) is not training:  # costly, and measured already on these
        return predictor.gradients(few.sample.matrices).mean(1)
    sample = training.take(training.spread_over_ages(RESPONSE_SCANS))
    if not isinstance(predictor, TwoPath):
        return predictor.gradients((sample.matrices + sample.baseline) / 2).mean(1)
    features = predictor.encoder(sample.matrices)
    shifts = torch.zeros_like(predictor.weights, requires_grad=True)
    return torch.autograd.grad(predictor(features + to_matrices(shifts)[:, None]).age.mean(1).sum(), shifts)[0]


def _network(region: Region) -> str:
    return TERMS[region.network].label.removesuffix(" network") if region.network else ELSEWHERE


def _name(first: str, second: str) -> str:
    if first == second:
        return f"within {first}"
    return f"{second} with {first}" if first == ELSEWHERE else f"{first} with {second}"
