"""The fixed first stage of a predictor, which all seeds share and no training changes."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, cast

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from model.devices import across_cores
from model.edges import edge_ends, to_matrices
from model.predictors.by_scan import ByScan
from model.products import product, turned
from model.scans import chunks


class Encoder(nn.Module):
    """Passes matrices through unchanged."""

    baseline: Tensor

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.register_buffer("baseline", torch.zeros(regions, regions))

    def fit(self, matrices: Tensor, baseline: Tensor) -> Self:
        """The fitted encoder: this one, or an equal one that has already encoded these matrices."""
        self.baseline.copy_(baseline)
        return self

    def for_part(self, matrices: Tensor) -> Self:
        """The encoder that `fit` would give for some of its training scans, at the same baseline."""
        return self

    def forward(self, matrices: Tensor) -> Tensor:
        return matrices

    def near(self, scans: Tensor, matrices: Tensor) -> Tensor:
        """The features, to first order at least, of 2n matrices: n scans moved a little up, and then down."""
        return self(matrices)

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """Turn symmetric gradients (S x n x R x R) at the features of `matrices[rows]` into gradients at the input."""
        return gradients


# Real matrices are often not positive definite. Below this eigenvalue the logarithm goes on as its tangent line.
KNEE = 0.1
_fitted = WeakIdKeyDictionary()  # the Tangent of each tensor of training matrices, which all fits to them share
LARGE_ATLAS = 128  # regions, from which a small change of a scan is not worth a decomposition of its own
EIGENVECTORS_KEPT = 2**24  # entries, unasked: gradients need them only for small samples

Path = tuple[Sequence[float], Sequence[float]]
"""Points on the line from the baseline (0) to a scan (1), and the weight of each."""
AT_THE_SCAN: Path = ((1.0,), (1.0,))


def _log(values: Tensor) -> Tensor:
    return values.clamp(min=KNEE).log() + (values.clamp(max=KNEE) - KNEE) / KNEE


class Spectrum(NamedTuple):
    values: Tensor  # N x R
    vectors: Tensor  # N x R x R


class Tangent(Encoder):
    """The tangent space at the mean training matrix: log(W C W) * gain.

    C is a matrix shrunk towards the identity, and W whitens the mean of C. An entry's gain is its spread over the
    training scans: that costs no accuracy, and makes explanations steadier from one sample of subjects to the next.
    """

    whitener: Tensor
    gain: Tensor

    def __init__(self, regions: int, shrinkage: float) -> None:
        super().__init__(regions)
        self.shrinkage = shrinkage
        self.register_buffer("whitener", torch.eye(regions))
        self.register_buffer("gain", torch.ones(regions, regions))
        self._features, self._spectra = ByScan(), ByScan()  # the same scans meet many models in a run
        self._whole: tuple[Tangent, ...] = ()  # of which this is a part, in a tuple lest it count as a layer

    def fit(self, matrices: Tensor, baseline: Tensor) -> Self:
        earlier = _fitted.get(matrices)
        if earlier and earlier.shrinkage == self.shrinkage and torch.equal(earlier.baseline, baseline):
            return earlier
        super().fit(matrices, baseline)
        values, vectors = torch.linalg.eigh(self._shrink(baseline).double())
        self.whitener.copy_(vectors * values.clamp(min=KNEE).rsqrt() @ vectors.T)
        self._spectra = ByScan()
        return self._fit_gain(matrices)

    def for_part(self, matrices: Tensor) -> Self:
        """Only the gain differs, so no scan is decomposed again."""
        if (earlier := _fitted.get(matrices)) and self in (earlier, *earlier._whole):
            return earlier
        part = copy.deepcopy(self, {id(each): each for each in (self._features, self._spectra, self._whole)})
        part._whole = self._whole or (self,)
        return part._fit_gain(matrices)

    def _fit_gain(self, matrices: Tensor) -> Self:
        _fitted[matrices], self._features = self, ByScan()
        self.gain.fill_(1)
        features = self(matrices)
        centre = features.mean(0)
        squares = sum((features[rows] - centre).square_().sum(0) for rows in chunks(features))  # quicker than `std`
        spread = torch.sqrt((squares + cast(Tensor, squares).T) / (2 * max(1, len(features) - 1)))
        self.gain.copy_(spread / spread.square().square().mean().sqrt().clamp(min=1e-12))
        features *= self.gain  # which the cache holds
        return self

    def forward(self, matrices: Tensor) -> Tensor:
        if not self._whole and matrices.numel() <= EIGENVECTORS_KEPT and self._features.are_new(matrices):
            self.decomposed(matrices)  # and kept, for gradients
        return self._features(matrices, self._encode, matrices.shape[1:])

    def _encode(self, matrices: Tensor) -> Tensor:
        for whole in self._whole:
            return whole._features(matrices, whole._encode, matrices.shape[1:]) * (self.gain / whole.gain.clamp(1e-30))
        values, vectors = self.decomposed(matrices)
        return product(vectors * _log(values)[:, None], vectors.mT).mul_(self.gain)

    def decomposed(self, matrices: Tensor) -> Spectrum:
        regions = matrices.shape[-1]
        packed = self._spectra(matrices, self._decompose, (regions + 1, regions))
        return Spectrum(packed[:, 0], packed[:, 1:])

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """The Daleckii-Krein formula, which unlike autograd's `eigh` stays finite where eigenvalues repeat."""
        spectrum = self.decomposed(matrices)
        vectors = spectrum.vectors[rows]
        slopes, outward = self._slopes(spectrum.values[rows]), product(vectors.mT, self.whitener)
        return torch.stack([turned(turned(seed, vectors) * slopes, outward) for seed in gradients * self.gain])

    def near(self, scans: Tensor, matrices: Tensor) -> Tensor:
        if scans.shape[-1] < LARGE_ATLAS:
            return super().near(scans, matrices)
        step = self.push_forward(scans, torch.sub(*matrices.chunk(2)))
        ways = step.new_tensor([0.5, -0.5]).view(2, 1, 1, 1)
        return torch.addcmul(self(scans), step, ways).flatten(0, 1)

    def push_forward(self, scans: Tensor, changes: Tensor) -> Tensor:
        """The first-order change in the features of n scans, for changes of R x R or n x R x R."""
        (values, vectors), found = self.decomposed(scans), scans.new_empty(scans.shape)
        moved = changes.flatten(end_dim=-2).any(0).nonzero()[:, 0]  # few regions, for most families
        changes = changes[..., moved, :][..., moved].expand(len(scans), -1, -1)

        def push(rows: slice) -> None:
            outward = self.whitener[moved] @ vectors[rows]
            inner = turned(changes[rows], outward).mul_(self._slopes(values[rows]))
            found[rows] = turned(inner, vectors[rows].mT).mul_(self.gain)

        across_cores(push, scans)
        return found

    def read_out_gradients(
        self, matrices: Tensor, weights: Tensor, slope_at: Callable[[Tensor], Tensor], path: Path
    ) -> Tensor:
        """S x N x E: the mean gradient, along a path, of f(weights . edges of the features). `slope_at` is f'.

        The baseline is whitened to the identity, so all points from it to a scan have that scan's eigenvectors.
        """
        spectrum, (seeds, edges), regions = self.decomposed(matrices), weights.shape, matrices.shape[-1]
        # R x S x R, so that turning all the seeds' matrices is one product from the left and one from the right.
        gradients = (to_matrices(weights) * self.gain).transpose(0, 1).contiguous()
        first, second = edge_ends(regions, matrices.device)
        places = ((first * seeds + torch.arange(seeds).to(first)[:, None]) * regions + second).flatten()
        points, shares = (matrices.new_tensor(each) for each in path)
        values = torch.lerp(matrices.new_ones(()), spectrum.values[:, None], points[:, None])  # N x points x R
        found = matrices.new_empty(seeds, len(matrices), edges)

        def turn(stacked: Tensor, by: Tensor) -> Tensor:
            half = product(stacked.flatten(-3, -2), by).view(len(by), regions, -1)
            return product(by.mT, half).view(len(by), regions, seeds, regions)

        def differentiate(rows: slice) -> None:
            vectors = spectrum.vectors[rows]
            inner = turn(gradients, vectors)
            scores = (inner.diagonal(dim1=1, dim2=3) @ _log(values[rows]).mT / 2).transpose(0, 1)  # S x n x points
            factors = (slope_at(scores.flatten(1)).view(scores.shape) * shares).transpose(0, 1)
            slopes = self._slopes(values[rows]).transpose(1, 2)
            inner *= factors[:, None] @ slopes if len(points) > 1 else factors[:, None] * slopes
            outer = turn(inner, product(vectors.mT, self.whitener))
            found[:, rows] = outer.flatten(1).index_select(1, places).view(-1, seeds, edges).transpose(0, 1)

        across_cores(differentiate, matrices, copies=seeds)
        return found

    @torch.no_grad()
    def inverse(self, features: Tensor) -> Tensor:
        """The matrices that have these features, to within rounding."""
        logs, vectors = torch.linalg.eigh(features / self.gain.clamp(min=1e-12))
        values = logs.clamp(min=math.log(KNEE)).exp() + KNEE * (logs.clamp(max=math.log(KNEE)) - math.log(KNEE))
        outward = torch.linalg.inv(self.whitener) @ vectors
        shrunk = outward * values[..., None, :] @ outward.mT
        return (shrunk - self._shrink(torch.zeros_like(self.gain))) / (1 - self.shrinkage)

    def whitens(self, baseline: Tensor) -> bool:
        """False for another matrix than the one fitted, and for a mean that is far from positive definite."""
        whitened = self.whitener @ self._shrink(baseline) @ self.whitener
        return torch.allclose(whitened, torch.eye(len(baseline)).to(baseline), atol=1e-4)

    def _slopes(self, values: Tensor) -> Tensor:
        """... x R x R: the divided differences of the logarithm, between each two of ... x R eigenvalues."""
        high, low = values.clamp(min=KNEE), values.clamp(max=KNEE)
        steps = high[..., :, None] - high[..., None, :]
        rises = (steps / high[..., None, :]).log1p_()
        if not values.is_cpu or values.min() < KNEE:
            below = low[..., :, None] - low[..., None, :]
            rises, steps = rises.add_(below, alpha=1 / KNEE), steps.add_(below)
        return torch.where(steps != 0, rises.div_(steps), 1 / high[..., :, None]).mul_(1 - self.shrinkage)

    def _shrink(self, matrices: Tensor) -> Tensor:
        identity = torch.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
        return torch.lerp(matrices, identity, self.shrinkage)

    def _decompose(self, matrices: Tensor) -> Tensor:
        """N x (1 + R) x R: the eigenvalues, above the eigenvectors."""
        values, vectors = torch.linalg.eigh(turned(self._shrink(matrices), self.whitener))
        return torch.cat([values[:, None], vectors], 1)
