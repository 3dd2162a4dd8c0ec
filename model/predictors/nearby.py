"""A read-out of the tangent space, for scans that differ from known ones in a few regions, with no new decomposition.

log A' - log A is the integral over t > 0 of (A + t)^-1 - (A' + t)^-1. Where A' = A + W D W, and D touches k regions,
Woodbury's identity gives each term from k x k blocks. So this is the real change, and no linear approximation of it.
"""

import math
from typing import Self

import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor

from model.edges import dot_edges, to_matrices
from model.predictors.encoders import KNEE, Tangent
from model.predictors.protocol import Predictor

TOLERANCE = 1e-4  # of the quadrature, relative to the change, at the most extreme eigenvalue
LEAST_EIGENVALUE = 0.95 * KNEE  # of a changed scan: below it, the features are no longer a logarithm
LARGEST_SHARE = 0.4  # of the regions: for a wider change, decomposing again is as quick


class Nearby:
    def __init__(self, encoder: Tangent, read_out: Tensor, scans: Tensor, regions: Tensor) -> None:
        """`regions` are all those that a change may touch, in rising order."""
        (values, vectors), self.encoder = encoder.decomposed(scans), encoder
        self.regions, self.unmoved = regions, dot_edges(read_out, encoder(scans))
        self.widest = LARGEST_SHARE * scans.shape[-1]
        shifts, shares = (scans.new_tensor(each) for each in _quadrature(float(values.min()), float(values.max())))
        outward, weights = encoder.whitener[regions] @ vectors, to_matrices(read_out) * encoder.gain
        # For each pair of regions and each scan and node: the entry of the inverse, and then of each seed's pull.
        self.terms = scans.new_empty(len(regions) ** 2, len(scans), len(shifts), 1 + len(weights))
        self.room = (outward / (values[:, None] - LEAST_EIGENVALUE) @ outward.mT).flatten(1).T.contiguous()
        for scan, (own, turn, out) in enumerate(zip(values, vectors, outward, strict=True)):
            scaled = out / (own + shifts[:, None, None])
            pulls = [scaled @ (turn.T @ seed @ turn) @ scaled.mT * shares[:, None, None] for seed in weights]
            self.terms[:, scan] = torch.stack([scaled @ out.T, *pulls], 1).flatten(2).permute(2, 0, 1)

    @classmethod
    def of(cls, predictor: Predictor, scans: Tensor, regions: Tensor) -> Self | None:
        """None for a predictor that has no such read-out, and for scans whose features are not wholly a logarithm."""
        encoder, read_out = getattr(predictor, "encoder", None), getattr(predictor, "read_out", None)
        if not isinstance(encoder, Tangent) or read_out is None or encoder.decomposed(scans).values.min() < KNEE:
            return None
        return cls(encoder, read_out, scans, regions)

    def scores(self, regions: Tensor, changes: Tensor) -> Tensor:
        """S x V x W x n, for V sets of k regions, and V x W x n x k x k changes among them: W for each of n scans.

        It is NaN for a change that takes an eigenvalue below the least.
        """
        own = torch.searchsorted(self.regions, regions)
        places = own[:, :, None] * len(self.regions) + own[:, None]
        terms = self.terms.index_select(0, places.flatten()).unflatten(0, places.shape)  # V x k x k x n x nodes x 1+S
        changes, room = changes * (1 - self.encoder.shrinkage), self.room[places].permute(0, 3, 1, 2)[:, None]
        too_far = torch.linalg.cholesky_ex(room + room @ changes @ room).info > 0
        changes = changes.masked_fill(too_far[..., None, None], 0)[:, :, :, None]
        inner = changes @ terms[..., 0].permute(0, 3, 4, 1, 2)[:, None]
        inner.diagonal(dim1=-2, dim2=-1).add_(1)
        solved = torch.linalg.solve(inner, changes.expand_as(inner))
        pulled = solved.flatten(-2).permute(0, 2, 3, 1, 4) @ terms.flatten(1, 2).permute(0, 2, 3, 1, 4)
        scores = self.unmoved[:, None, None] + pulled[..., 1:].sum(2).permute(3, 0, 2, 1) / 2
        return scores.masked_fill(too_far, torch.nan)


def _quadrature(least: float, most: float) -> tuple[list[float], list[float]]:
    """Shifts and their weights. The rule is a Pade approximant of the logarithm, whose error has a known rate."""
    ratio, middle = (2 * most / least) ** 0.25, (least * most) ** 0.5  # with room for the change itself
    points, weights = leggauss(math.ceil(math.log(TOLERANCE) / (2 * math.log((ratio - 1) / (ratio + 1)))))
    return list(middle * (1 + points) / (1 - points)), list(2 * middle * weights / (1 - points) ** 2)
