"""The linear predictor's ages for scans that differ from known ones in a few regions, with no new decomposition.

log A' - log A is the integral over t > 0 of (A + t)^-1 - (A' + t)^-1. Where A' = A + W D W, and D touches k regions,
Woodbury's identity gives each term from k x k blocks. So this is the real change, and no linear approximation of it.
"""

from collections.abc import Callable

import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor

from model.edges import to_matrices
from model.predictors.encoders import KNEE, LARGE_ATLAS
from model.predictors.protocol import Predictor
from model.predictors.two_path import TwoPath

NODES = 12  # of the quadrature, which is then exact to five digits for eigenvalues from 0.05 to 20
LARGEST_SHARE = 1 / 3  # of the regions: for a wider change, decomposing again is as quick


def predicting_near(predictor: Predictor, scans: Tensor) -> Callable[[Tensor], Tensor]:
    """`predictor.predict`, for matrices that are changes of these scans in turn: the first, the second, and so on."""
    if not isinstance(predictor, TwoPath) or predictor.graph is not None or scans.shape[-1] < LARGE_ATLAS:
        return predictor.predict
    encoder, (values, vectors) = predictor.encoder, predictor.encoder.decomposed(scans)
    if values.min() < KNEE / 2:  # so far below the knee, the features are no longer a logarithm
        return predictor.predict
    points, shares = (scans.new_tensor(each) for each in leggauss(NODES))
    shifts, shares = (1 + points) / (1 - points), 2 * shares / (1 - points) ** 2
    outward, weights = encoder.whitener @ vectors, to_matrices(predictor.edge_weights) * encoder.gain
    terms = []  # for each scan, a row for each entry: its value in each node's inverse, and then in each seed's pull
    for own, turn, out in zip(values.clamp(min=KNEE), vectors, outward, strict=True):
        scaled = out / (own + shifts[:, None, None])
        pulls = [scaled @ seed @ scaled.mT * shares[:, None, None] for seed in turn.T @ weights @ turn]
        terms.append(torch.cat([scaled @ out.T, *pulls]).flatten(1).T.contiguous())
    scores = predictor.edge_scores(scans)

    def predict(matrices: Tensor) -> Tensor:
        found, wide = scores.repeat(1, len(matrices) // len(scans)), []
        for number, matrix in enumerate(matrices):
            change = matrix - scans[scan := number % len(scans)]
            if len(moved := change.abs().sum(0).nonzero()[:, 0]) > LARGEST_SHARE * len(matrix):
                wide.append(number)
                continue
            places, size = (moved[:, None] * len(matrix) + moved).flatten(), (len(moved), len(moved))
            change, block = (
                change.take(places).view(size) * (1 - encoder.shrinkage),
                terms[scan].index_select(0, places),
            )
            inner = torch.eye(len(moved)).to(change) + change @ block[:, :NODES].T.reshape(NODES, *size)
            solved = torch.linalg.solve(inner, change.expand_as(inner)).flatten(1)
            found[:, number] += (block[:, NODES:].unflatten(1, (-1, NODES)) * solved.T[:, None]).sum((0, 2)) / 2
        if wide:
            found[:, wide] = predictor.edge_scores(matrices[wide])
        return predictor.ages_at(found)

    return predict
