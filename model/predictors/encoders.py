"""The fixed first stage of a predictor, which all seeds share and no training changes."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from model.devices import across_cores
from model.edges import to_edges, to_matrices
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

    def forward(self, matrices: Tensor) -> Tensor:
        return matrices

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """Turn symmetric gradients (S x n x R x R) at the features of `matrices[rows]` into gradients at the input."""
        return gradients


# Real matrices are often not positive definite. Below this eigenvalue the logarithm goes on as its tangent line.
KNEE = 0.1
_fitted = WeakIdKeyDictionary()  # the Tangent of each tensor of training matrices, which all fits to them share

Path = tuple[Sequence[float], Sequence[float]]
"""Points on the line from the baseline (0) to a scan (1), and the weight of each."""
AT_THE_SCAN: Path = ((1.0,), (1.0,))


def _log(values: Tensor) -> Tensor:
    return values.clamp(min=KNEE).log() + (values.clamp(max=KNEE) - KNEE) / KNEE


class Spectrum(NamedTuple):
    values: Tensor  # N x R
    vectors: Tensor  # N x R x R
    features: Tensor  # N x R x R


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
        # The same scans meet many models in a run. A spectrum is kept for as long as its tensor lives.
        self._spectra = WeakIdKeyDictionary()

    def fit(self, matrices: Tensor, baseline: Tensor) -> Self:
        earlier = _fitted.get(matrices)
        if earlier and earlier.shrinkage == self.shrinkage and torch.equal(earlier.baseline, baseline):
            return earlier
        _fitted[matrices] = super().fit(matrices, baseline)
        values, vectors = torch.linalg.eigh(self._shrink(baseline).double())
        self.whitener.copy_(vectors * values.clamp(min=KNEE).rsqrt() @ vectors.T)
        self.gain.fill_(1)
        self._spectra.clear()
        features = self(matrices)
        spread = features.std(0)
        spread = (spread + spread.T) / 2
        self.gain.copy_(spread / spread.square().square().mean().sqrt().clamp(min=1e-12))
        features *= self.gain  # which the cache holds
        return self

    def forward(self, matrices: Tensor) -> Tensor:
        return self._spectrum(matrices).features

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """The Daleckii-Krein formula, which unlike autograd's `eigh` stays finite where eigenvalues repeat."""
        spectrum = self._spectrum(matrices)
        vectors = spectrum.vectors[rows]
        slopes, outward = self._slopes(spectrum.values[rows]), self.whitener @ vectors
        return torch.stack(
            [outward @ (vectors.mT @ seed @ vectors * slopes) @ outward.mT for seed in gradients * self.gain]
        )

    def read_out_gradients(
        self, matrices: Tensor, weights: Tensor, slope_at: Callable[[Tensor], Tensor], path: Path
    ) -> Tensor:
        """S x N x E: the mean gradient, along a path, of f(weights . edges of the features). `slope_at` is f'.

        The baseline is whitened to the identity, so all points from it to a scan have that scan's eigenvectors.
        """
        spectrum, gradients = self._spectrum(matrices), to_matrices(weights) * self.gain
        points, shares = (matrices.new_tensor(each) for each in path)
        values = torch.lerp(matrices.new_ones(()), spectrum.values[:, None], points[:, None])  # N x points x R
        found = matrices.new_empty(len(weights), len(matrices), weights.shape[1])
        for rows in chunks(matrices, 1):
            vectors = spectrum.vectors[rows]
            slopes, outward = self._slopes(values[rows]), self.whitener @ vectors
            turned = [vectors.mT @ seed @ vectors for seed in gradients]
            diagonals = torch.stack([seed.diagonal(dim1=1, dim2=2) for seed in turned])
            scores = torch.einsum("snr,npr->snp", diagonals, _log(values[rows])) / 2
            factors = slope_at(scores.flatten(1)).view_as(scores) * shares
            for seed, inner in enumerate(turned):
                inner *= (factors[seed, :, None] @ slopes.flatten(2)).view_as(inner)
                found[seed, rows] = to_edges(outward @ inner @ outward.mT)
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
        first, second = values.double()[..., :, None], values.double()[..., None, :]
        steps = first - second
        slopes = torch.where(steps.abs() > 1e-9, (_log(first) - _log(second)) / steps, 1 / first.clamp(min=KNEE))
        return slopes.to(values.dtype) * (1 - self.shrinkage)

    def _shrink(self, matrices: Tensor) -> Tensor:
        identity = torch.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
        return torch.lerp(matrices, identity, self.shrinkage)

    def _spectrum(self, matrices: Tensor) -> Spectrum:
        if matrices not in self._spectra:
            spectrum = Spectrum(torch.empty_like(matrices[:, 0]), *(torch.empty_like(matrices) for _ in range(2)))

            @torch.no_grad()
            def decompose(rows: slice) -> None:
                values, vectors = torch.linalg.eigh(self.whitener @ self._shrink(matrices[rows]) @ self.whitener)
                spectrum.values[rows], spectrum.vectors[rows] = values, vectors
                spectrum.features[rows] = (vectors * _log(values)[:, None] @ vectors.mT) * self.gain

            across_cores(decompose, matrices)
            self._spectra[matrices] = spectrum
        return self._spectra[matrices]
