"""The linear predictor's ages for scans that differ from known ones in a few regions, with no new decomposition.

log A' - log A is the integral over t > 0 of (A + t)^-1 - (A' + t)^-1. Where A' = A + W D W, and D touches k regions,
Woodbury's identity gives each term from k x k blocks. So this is the real change, and no linear approximation of it.
"""

from collections.abc import Callable

import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor

from model.edges import to_matrices
from model.predictors.encoders import KNEE
from model.predictors.protocol import Predictor
from model.predictors.two_path import TwoPath

NODES = 12  # of the quadrature, which is then exact to five digits for eigenvalues from 0.05 to 20
FEWEST_REGIONS = 128  # in a smaller atlas, decomposing again is as quick
LARGEST_SHARE = 1 / 3  # of the regions: likewise for a wider change


def predicting_near(predictor: Predictor, scans: Tensor) -> Callable[[Tensor], Tensor]:
    """`predictor.predict`, for matrices that are changes of these scans in turn: the first, the second, and so on."""
    if not isinstance(predictor, TwoPath) or predictor.graph is not None or scans.shape[-1] < FEWEST_REGIONS:
        return predictor.predict
    encoder, (values, vectors) = predictor.encoder, predictor.encoder.decomposed(scans)
    if values.min() < KNEE / 2:  # so far below the knee, the features are no longer a logarithm
        return predictor.predict
    points, shares = (scans.new_tensor(each) for each in leggauss(NODES))
    shifts, shares = (1 + points) / (1 - points), 2 * shares / (1 - points) ** 2
    outward, weights = encoder.whitener @ vectors, to_matrices(predictor.edge_weights) * encoder.gain
    inverses, pulls = [], []  # for each scan: nodes x R x R, and seeds x nodes x R x R
    for own, turn, out in zip(values.clamp(min=KNEE), vectors, outward, strict=True):
        scaled = out / (own + shifts[:, None, None])
        inverses.append(scaled @ out.T)
        pulls.append(scaled @ (turn.T @ weights @ turn)[:, None] @ scaled.mT * shares[:, None, None])
    scores = predictor.edge_scores(scans)

    def predict(matrices: Tensor) -> Tensor:
        found, wide = scores.repeat(1, len(matrices) // len(scans)), []
        for number, matrix in enumerate(matrices):
            change = matrix - scans[scan := number % len(scans)]
            if len(moved := change.any(0).nonzero()[:, 0]) > LARGEST_SHARE * len(matrix):
                wide.append(number)
                continue
            block = moved[:, None], moved
            change = change[block] * (1 - encoder.shrinkage)
            inner = torch.eye(len(moved)).to(change) + change @ inverses[scan][:, block[0], block[1]]
            terms = torch.linalg.solve(inner, change.expand_as(inner))
            found[:, number] += pulls[scan][:, :, block[0], block[1]].flatten(1) @ terms.flatten() / 2
        if wide:
            found[:, wide] = predictor.edge_scores(matrices[wide])
        return predictor.ages_at(found)

    return predict
