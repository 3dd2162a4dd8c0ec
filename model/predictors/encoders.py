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

    def near(self, scans: Tensor, matrices: Tensor) -> Tensor:
        """The features, to first order at least, of (S x) 2n matrices: n scans moved a little up, and then down."""
        return self(matrices.flatten(end_dim=-3)).view_as(matrices)

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """Turn symmetric gradients (S x n x R x R) at the features of `matrices[rows]` into gradients at the input."""
        return gradients


# Real matrices are often not positive definite. Below this eigenvalue the logarithm goes on as its tangent line.
KNEE = 0.1
_fitted = WeakIdKeyDictionary()  # the Tangent of each tensor of training matrices, which all fits to them share
LARGE_ATLAS = 128  # regions, from which a small change of a scan is not worth a decomposition of its own
KEPT_ENTRIES = 2**24  # of eigenvectors, unasked: gradients need them only for small samples

Path = tuple[Sequence[float], Sequence[float]]
"""Points on the line from the baseline (0) to a scan (1), and the weight of each."""
AT_THE_SCAN: Path = ((1.0,), (1.0,))


def _log(values: Tensor) -> Tensor:
    return values.clamp(min=KNEE).log() + (values.clamp(max=KNEE) - KNEE) / KNEE


def _checksums(matrices: Tensor) -> list[int]:
    """A number for each matrix. Integers wrap round exactly, so it does not depend on the matrix's companions."""
    bits = matrices.detach().flatten(1).view(torch.int32)
    factors = torch.randint(2**62, bits.shape[1:], generator=torch.Generator().manual_seed(0)).to(bits.device)
    return [each for rows in chunks(matrices) for each in (bits[rows] * factors).sum(1).tolist()]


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
        # The same scans meet many models in a run. Each result is kept for as long as its tensor of matrices lives.
        self._features, self._spectra, self._training_rows = (WeakIdKeyDictionary() for _ in range(3))

    def fit(self, matrices: Tensor, baseline: Tensor) -> Self:
        earlier = _fitted.get(matrices)
        if earlier and earlier.shrinkage == self.shrinkage and torch.equal(earlier.baseline, baseline):
            return earlier
        _fitted[matrices] = super().fit(matrices, baseline)
        values, vectors = torch.linalg.eigh(self._shrink(baseline).double())
        self.whitener.copy_(vectors * values.clamp(min=KNEE).rsqrt() @ vectors.T)
        self.gain.fill_(1)
        for kept in (self._features, self._spectra, self._training_rows):
            kept.clear()
        features = self(matrices)
        self._training_rows[matrices] = {checksum: row for row, checksum in enumerate(_checksums(matrices))}
        spread = features.std(0)
        spread = (spread + spread.T) / 2
        self.gain.copy_(spread / spread.square().square().mean().sqrt().clamp(min=1e-12))
        features *= self.gain  # which the cache holds
        return self

    def forward(self, matrices: Tensor) -> Tensor:
        """A training scan is recognised in any tensor, and is not decomposed again."""
        if matrices not in self._features:
            features, new = torch.empty_like(matrices), torch.ones(len(matrices), dtype=torch.bool)
            for training, known in self._training_rows.items():
                rows = torch.tensor([known.get(checksum, -1) for checksum in _checksums(matrices)], dtype=torch.long)
                torch.index_select(self._features[training], 0, rows.clamp(min=0).to(features.device), out=features)
                new = rows < 0
            spectrum = self.decomposed(matrices) if new.all() and matrices.numel() <= KEPT_ENTRIES else None
            missing = new.nonzero()[:, 0].to(features.device)

            def encode(rows: slice) -> None:
                own = missing[rows]
                values, vectors = (each[own] for each in spectrum) if spectrum else self._decompose(matrices[own])
                features[own] = (vectors * _log(values)[:, None] @ vectors.mT) * self.gain

            across_cores(encode, missing)
            self._features[matrices] = features
        return self._features[matrices]

    def decomposed(self, matrices: Tensor) -> Spectrum:
        if matrices not in self._spectra:
            spectrum = Spectrum(torch.empty_like(matrices[:, 0]), torch.empty_like(matrices))

            def decompose(rows: slice) -> None:
                spectrum.values[rows], spectrum.vectors[rows] = self._decompose(matrices[rows])

            across_cores(decompose, matrices)
            self._spectra[matrices] = spectrum
        return self._spectra[matrices]

    def pull_back(self, matrices: Tensor, rows: slice, gradients: Tensor) -> Tensor:
        """The Daleckii-Krein formula, which unlike autograd's `eigh` stays finite where eigenvalues repeat."""
        spectrum = self.decomposed(matrices)
        vectors = spectrum.vectors[rows]
        slopes, outward = self._slopes(spectrum.values[rows]), self.whitener @ vectors
        return torch.stack(
            [outward @ (vectors.mT @ seed @ vectors * slopes) @ outward.mT for seed in gradients * self.gain]
        )

    def near(self, scans: Tensor, matrices: Tensor) -> Tensor:
        if scans.shape[-1] < LARGE_ATLAS:
            return super().near(scans, matrices)
        (up, down), (values, vectors) = matrices.chunk(2, -3), self.decomposed(scans)
        outward = self.whitener @ vectors
        step = vectors @ (outward.mT @ (up - down) @ outward * self._slopes(values)) @ vectors.mT * (self.gain / 2)
        return torch.cat([self(scans) + step, self(scans) - step], -3)

    def read_out_gradients(
        self, matrices: Tensor, weights: Tensor, slope_at: Callable[[Tensor], Tensor], path: Path
    ) -> Tensor:
        """S x N x E: the mean gradient, along a path, of f(weights . edges of the features). `slope_at` is f'.

        The baseline is whitened to the identity, so all points from it to a scan have that scan's eigenvectors.
        """
        spectrum, gradients = self.decomposed(matrices), to_matrices(weights) * self.gain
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
        high, low = values.clamp(min=KNEE), values.clamp(max=KNEE)
        above, below = (each[..., :, None] - each[..., None, :] for each in (high, low))
        rises, steps = (above / high[..., None, :]).log1p_().add_(below, alpha=1 / KNEE), above.add_(below)
        return torch.where(steps != 0, rises.div_(steps), 1 / high[..., :, None]).mul_(1 - self.shrinkage)

    def _shrink(self, matrices: Tensor) -> Tensor:
        identity = torch.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
        return torch.lerp(matrices, identity, self.shrinkage)

    def _decompose(self, matrices: Tensor) -> Spectrum:
        return Spectrum(*torch.linalg.eigh(self.whitener @ self._shrink(matrices.detach()) @ self.whitener))
