"""Many ridge regressions at once, at a cost that is linear in scans and in features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from model.cohort.splits import linked
from model.devices import seeded
from model.edges import to_edges
from model.products import product
from model.scans import Scans, slices

FOLDS = 5
WIDE_GRID = tuple(10 ** (power / 2) for power in range(-4, 6))
MOST_ITERATIONS = 200
TOLERANCE = 1e-4
MOST_COMPONENTS = 1024
MOST_DUAL_SCANS = 2048  # beyond which the Gram matrix costs more than it saves
_duals, _components = WeakIdKeyDictionary(), WeakIdKeyDictionary()  # kept for as long as the matrices live


@dataclass(frozen=True)
class Design:
    """Scans' edges as a ridge needs them. Where scans are fewer than edges, it is solved in their span: the dual."""

    matrices: Tensor  # N x R x R
    coordinates: Tensor  # N x K, centred, with the inner products of the centred edges
    centre: Tensor  # E
    mixing: Tensor | None  # K x N: each axis as a sum of scans. None where the axes are the edges.

    @classmethod
    def of(cls, matrices: Tensor) -> Self:
        if matrices in _duals:
            return cls(matrices, *_duals[matrices])
        edges = to_edges(matrices)
        edges -= (centre := edges.mean(0))
        if len(edges) > min(MOST_DUAL_SCANS, edges.shape[1]):
            return cls(matrices, edges, centre, None)
        squares, axes = torch.linalg.eigh(product(edges, edges.T).double())
        kept = squares > 1e-6 * squares[-1]
        lengths, axes = squares[kept].sqrt(), axes[:, kept]
        mixing = ((axes - axes.mean(0)) / lengths).T
        _duals[matrices] = (axes * lengths).to(edges), centre, mixing.to(edges)
        return cls.of(matrices)

    def on_edges(self, weights: Tensor) -> Tensor:
        """Weights on the coordinates, as weights on the edges."""
        if self.mixing is None:
            return weights
        sums, shape = weights @ self.mixing, self.matrices.shape[1:]
        parts = (product(sums[rows], self.matrices.flatten(1)) for rows in slices(len(sums), 64))
        return torch.cat([to_edges(part.unflatten(1, shape)) for part in parts])

    def solve(self, targets: Tensor, fitted: Tensor, penalties: Tensor) -> tuple[Tensor, Tensor]:
        """`solve_ridge` on the edges."""
        weights, intercepts = solve_ridge(self.coordinates, targets, fitted, penalties)
        weights = self.on_edges(weights)
        return weights, intercepts - weights @ self.centre


def penalty_unit(features: Tensor) -> Tensor:
    """Penalties are multiples of this, the mean eigenvalue of the scans' Gram matrix, so one grid suits any atlas."""
    return features.var(0).sum().clamp(min=1e-12) / len(features)


def solve_ridge(features: Tensor, targets: Tensor, fitted: Tensor, penalties: Tensor) -> tuple[Tensor, Tensor]:
    """Weights (K x P) and intercepts (K) of K problems, by conjugate gradients.

    features: N x P. targets: N. fitted: K x N, true for the scans that a problem fits. penalties: K.
    """
    share = fitted / fitted.sum(1, keepdim=True).to(features.dtype)
    centre = features.mean(0)
    features = features - centre

    def back_project(values: Tensor) -> Tensor:
        return product(share * (values - (share * values).sum(1, keepdim=True)), features)

    residual = direction = back_project(targets.expand_as(share))
    weights = torch.zeros_like(residual)
    first = size = residual.square().sum(1, keepdim=True)
    for _ in range(MOST_ITERATIONS):
        unfinished = size > TOLERANCE**2 * first
        if not unfinished.any():
            break
        curved = back_project(product(direction, features.T)) + penalties[:, None] * direction
        length = torch.where(unfinished, size / (direction * curved).sum(1, keepdim=True), 0)
        weights, residual = weights + length * direction, residual - length * curved
        size, previous = residual.square().sum(1, keepdim=True), size
        direction = residual + torch.where(unfinished, size / previous, 0) * direction
    return weights, (share * (targets - weights @ features.T)).sum(1) - weights @ centre


def cross_validate(
    features: Tensor, targets: Tensor, table: pd.DataFrame, grid: Sequence[float]
) -> tuple[Tensor, Tensor]:
    """K penalties, and K x N predictions by fits that saw neither the scan's subject nor their family."""
    penalties = penalty_unit(features) * features.new_tensor(grid)
    held = features.new_tensor(linked(table) % FOLDS) == torch.arange(FOLDS, device=features.device)[:, None]
    weights, intercepts = solve_ridge(features, targets, ~held.repeat(len(grid), 1), penalties.repeat_interleave(FOLDS))
    return penalties, ((weights @ features.T + intercepts[:, None]).unflatten(0, (-1, FOLDS)) * held).sum(1)


def tuned_ridge(training: Scans, validation: Scans, test: Scans) -> Tensor:
    """Test predictions of a ridge on the edges. Its penalty has the least MAE out of fold and on validation."""
    design, ages = Design.of(training.matrices), training.tensor(training.ages)
    penalties, out_of_fold = cross_validate(design.coordinates, ages, training.table, WIDE_GRID)
    weights, intercepts = design.solve(ages, torch.ones_like(out_of_fold), penalties)
    validated = weights @ to_edges(validation.matrices).T + intercepts[:, None] - validation.tensor(validation.ages)
    best = torch.cat([out_of_fold - ages, validated], 1).abs().mean(1).argmin()
    return to_edges(test.matrices) @ weights[best] + intercepts[best]


@dataclass(frozen=True)
class Curvature:
    """The Hessian of a ridge loss: the leading components of the features' covariance, over a flat floor."""

    components: Tensor  # P x K
    variances: Tensor  # K
    floor: Tensor

    @classmethod
    def of(cls, design: Design, penalty: Tensor) -> Self:
        if design.matrices not in _components:
            _components[design.matrices] = _leading_components(design)
        components, variances, rest = _components[design.matrices]
        return cls(components, variances, penalty + rest)

    @classmethod
    def flat(cls, parameter: Tensor, floor: float) -> Self:
        """The same in every direction of an S x P parameter."""
        return cls(parameter.new_zeros(parameter.shape[1], 0), parameter.new_zeros(0), parameter.new_tensor(floor))

    def solve(self, gradients: Tensor) -> Tensor:
        """The Newton step for each row of S x P gradients (Woodbury's identity)."""
        along = product(gradients, self.components) * (self.variances / (self.variances + self.floor))
        return (gradients - product(along, self.components.T)) / self.floor


def _leading_components(design: Design) -> tuple[Tensor, Tensor, Tensor | float]:
    """With their variances, and the mean variance that they leave."""
    centred = design.coordinates / len(design.coordinates) ** 0.5
    if design.mixing is not None:  # its axes are the components
        return design.on_edges(torch.eye(centred.shape[1]).to(centred)).T, centred.square().sum(0), 0.0
    with seeded(0, centred.device):
        _, singular, components = torch.svd_lowrank(centred, min(MOST_COMPONENTS, *centred.shape), niter=1)
    variances = singular.square()
    return (
        components.contiguous(),
        variances,
        (centred.square().sum() - variances.sum()).clamp(min=0) / centred.shape[1],
    )
