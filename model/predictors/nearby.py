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
from model.products import product, turned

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
        scaled = outward[:, None] / (values[:, None, None] + shifts[:, None, None])  # n x nodes x regions x R
        room = product(outward / (values[:, None] - LEAST_EIGENVALUE), outward.mT)
        # Pairs of regions come early in these, so that a change's own can be picked out quickly.
        self._inverses = product(scaled, outward.mT[:, None]).flatten(2).permute(2, 0, 1).contiguous()
        self._room = room.flatten(1).T.contiguous()
        self._pulls = scans.new_empty(len(scans), len(regions) ** 2, len(shifts), len(weights))
        for scan, (turn, own) in enumerate(zip(vectors, scaled, strict=True)):
            pulls = turned(turned(weights, turn)[:, None], own.mT) * shares[:, None, None]
            self._pulls[scan] = pulls.flatten(2).permute(2, 1, 0)

    @classmethod
    def of(cls, predictor: Predictor, scans: Tensor, regions: Tensor) -> Self | None:
        """None for a predictor that has no such read-out, and for scans whose features are not wholly a logarithm."""
        encoder, read_out = getattr(predictor, "encoder", None), getattr(predictor, "read_out", None)
        if not isinstance(encoder, Tangent) or read_out is None or encoder.decomposed(scans).values.min() < KNEE:
            return None
        return cls(encoder, read_out, scans, regions)

    def solve(self, regions: Tensor, changes: Tensor) -> Tensor:
        """Woodbury's blocks, which serve every read-out: V x n x W x (k k nodes).

        They are for V sets of k regions, and V x W x n x k x k changes among them: W for each of n scans. A change that
        takes an eigenvalue below the least gives NaN.
        """
        places = self._places(regions)
        inverses, room = (each[places].movedim((1, 2), (-2, -1))[:, None] for each in (self._inverses, self._room))
        changes = changes * (1 - self.encoder.shrinkage)
        too_far = (torch.linalg.cholesky_ex(room + room @ changes @ room).info > 0)[..., None, None, None]
        changes = changes[:, :, :, None].masked_fill(too_far, 0)
        inner = changes @ inverses
        inner.diagonal(dim1=-2, dim2=-1).add_(1)
        solved = torch.linalg.solve(inner, changes.expand_as(inner)).masked_fill_(too_far, torch.nan)
        return solved.permute(0, 2, 1, 4, 5, 3).flatten(3)

    def scores(self, regions: Tensor, solved: Tensor) -> Tensor:
        """S x V x W x n."""
        pulls = self._pulls.index_select(1, self._places(regions).flatten())
        pulled = solved.transpose(0, 1) @ pulls.view(len(pulls), len(regions), -1, len(self.unmoved))
        return self.unmoved[:, None, None] + pulled.permute(3, 1, 2, 0) / 2

    def _places(self, regions: Tensor) -> Tensor:
        own = torch.searchsorted(self.regions, regions)
        return own[:, :, None] * len(self.regions) + own[:, None]


def _quadrature(least: float, most: float) -> tuple[list[float], list[float]]:
    """Shifts and their weights. The rule is a Pade approximant of the logarithm, whose error has a known rate."""
    ratio, middle = (2 * most / least) ** 0.25, (least * most) ** 0.5  # with room for the change itself
    points, weights = leggauss(math.ceil(math.log(TOLERANCE) / (2 * math.log((ratio - 1) / (ratio + 1)))))
    return list(middle * (1 + points) / (1 - points)), list(2 * middle * weights / (1 - points) ** 2)
