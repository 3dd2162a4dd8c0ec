"""The fixed first stage of a predictor, which all seeds share and no training changes."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from model.devices import across_cores


class Encoder(nn.Module):
    """Passes matrices through unchanged."""

    baseline: Tensor

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.register_buffer("baseline", torch.zeros(regions, regions))

    def fit(self, matrices: Tensor, baseline: Tensor) -> None:
        self.baseline.copy_(baseline)

    def forward(self, matrices: Tensor) -> Tensor:
        return matrices

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """Turn symmetric gradients (S x n x R x R) at the features of `matrices[rows]` into gradients at the input."""
        return gradients


# Real matrices are often not positive definite. Below this eigenvalue the logarithm goes on as its tangent line.
KNEE = 0.1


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

    def fit(self, matrices: Tensor, baseline: Tensor) -> None:
        super().fit(matrices, baseline)
        values, vectors = torch.linalg.eigh(self._shrink(baseline).double())
        self.whitener.copy_(vectors * values.clamp(min=KNEE).rsqrt() @ vectors.T)
        self.gain.fill_(1)
        self._spectra.clear()
        features = self(matrices)
        spread = features.std(0)
        spread = (spread + spread.T) / 2
        self.gain.copy_(spread / spread.square().square().mean().sqrt().clamp(min=1e-12))
        features *= self.gain  # which the cache holds

    def forward(self, matrices: Tensor) -> Tensor:
        return self._spectrum(matrices).features

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """The Daleckii-Krein formula, which unlike autograd's `eigh` stays finite where eigenvalues repeat."""
        spectrum = self._spectrum(matrices)
        values, vectors = spectrum.values[rows].double(), spectrum.vectors[rows]
        steps = values[:, :, None] - values[:, None, :]
        rises = _log(values)[:, :, None] - _log(values)[:, None, :]
        slopes = torch.where(steps.abs() > 1e-9, rises / steps, 1 / values.clamp(min=KNEE)[:, :, None])
        slopes = slopes.to(vectors.dtype) * (1 - self.shrinkage)
        outward = self.whitener @ vectors
        return torch.stack(
            [outward @ (vectors.mT @ seed @ vectors * slopes) @ outward.mT for seed in gradients * self.gain]
        )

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
