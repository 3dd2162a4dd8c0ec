"""The interface through which analyses use a predictor."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import torch
from torch import Tensor


class Output(NamedTuple):
    age: Tensor  # S x N, in years
    latent: Tensor | None  # S x N x D, or None where the model has no latent vector


def joined(outputs: Iterable[Output]) -> Output:
    """The outputs for several sets of scans, as one."""
    ages, latents = zip(*outputs, strict=True)
    return Output(torch.cat(ages, 1), None if latents[0] is None else torch.cat(latents, 1))


class Predictor(Protocol):
    """S independently trained models. `matrices` is N x R x R: Pearson r, a unit diagonal, no missing value."""

    @property
    def seeds(self) -> tuple[int, ...]: ...

    def predict(self, matrices: Tensor) -> Tensor:
        """Age in years, S x N."""

    def outputs(self, matrices: Tensor) -> Output:
        """The ages, and the latent vectors of the same pass."""

    def gradients(self, matrices: Tensor) -> Tensor:
        """Years per unit of r, S x N x E, as both triangles move together. Edges are ordered as in `model.edges`."""
