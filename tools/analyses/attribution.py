"""Captum's attribution methods, for all seeds in one pass."""

from typing import Any, Literal

import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.predictors.encoders import AT_THE_SCAN
from model.predictors.protocol import Predictor
from model.predictors.two_path import is_linear
from model.scans import Scans, chunks

Method = Literal["integrated_gradients", "saliency"]
PATH_POINTS = 4  # Gauss-Legendre, which is exact for polynomials up to the seventh degree


class _AllSeeds(torch.autograd.Function):
    """Captum wants one input for each gradient. It gets a copy of the edges for each seed, N x S x E.

    The copies are equal, so the predictor encodes them once. Gradient methods never read the output's value.
    """

    @staticmethod
    def forward(context: Any, copies: Tensor, predictor: Predictor) -> Tensor:
        context.gradients = predictor.gradients(to_matrices(copies[:, 0], diagonal=1)).transpose(0, 1)
        return copies.new_zeros(len(copies))

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return upstream[:, None, None] * context.gradients, None


def sensitivities(predictor: Predictor, scans: Scans, method: Method = "integrated_gradients") -> Tensor:
    """S x N x E: Eq. 76's local sensitivity. Times a scan's offset from the baseline, it is the attribution."""
    if getattr(predictor, "family_step", None):  # the response to a finite step, as there is no gradient to integrate
        return predictor.gradients(scans.matrices)
    if is_linear(predictor) and predictor.encoder.whitens(scans.baseline):
        points, weights = leggauss(PATH_POINTS)  # Captum's own sum, with no decomposition at each point
        path = AT_THE_SCAN if method == "saliency" else (list((1 + points) / 2), list(weights / 2))
        return predictor.linear_gradients(scans.matrices, path)

    from captum.attr import IntegratedGradients, Saliency

    def forward(copies: Tensor) -> Tensor:
        return _AllSeeds.apply(copies, predictor)

    parts = []
    for rows in chunks(scans.matrices, copies=1 if method == "saliency" else PATH_POINTS):
        copies = to_edges(scans.matrices[rows])[:, None].expand(-1, len(predictor.seeds), -1).requires_grad_()
        if method == "saliency":
            parts.append(Saliency(forward).attribute(copies, abs=False))
        else:
            baselines = to_edges(scans.baseline).expand_as(copies)
            integrated = IntegratedGradients(forward, multiply_by_inputs=False)
            parts.append(integrated.attribute(copies, baselines, n_steps=PATH_POINTS).to(copies.dtype))
    return torch.cat(parts).detach().transpose(0, 1)


def attributions(sensitivity: Tensor, scans: Scans) -> Tensor:
    return sensitivity * to_edges(scans.matrices - scans.baseline)
