"""Central differences (Eq. 80-81): what a predictor really does when its input moves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.predictors.network import Network
from tools.analyses.analysis import Surrogate

STEP = 0.02
LARGEST_R = 0.99


@dataclass(frozen=True)
class Nudge:
    """n scans moved both ways along a direction. Both triangles move."""

    scans: Tensor  # n x R x R
    matrices: Tensor  # (S x) 2n x R x R
    moved: Tensor  # (S x) n x E: the full step that each edge took, which clipping may have shortened

    @classmethod
    def of(cls, matrices: Tensor, steps: Tensor) -> Self:
        """steps: E, n x E or S x n x E."""
        edges = to_edges(matrices)
        up, down = (
            torch.where(steps == 0, edges, (edges + way * steps).clamp(-LARGEST_R, LARGEST_R)) for way in (1, -1)
        )
        return cls(matrices, to_matrices(torch.cat([up, down], -2), diagonal=1), up - down)

    def change(self, predict: Callable[[Tensor], Tensor]) -> Tensor:
        """S x n: the prediction when moved up, less the prediction when moved down."""
        return _difference(predict(self.matrices))

    def surrogate(self, parent: Network, factor: Tensor | float) -> Surrogate:
        """The mean change times a factor, S x 1. Training on it needs no second derivative."""
        outputs = parent.revisable(parent.encoder.near(self.scans, self.matrices), broadly=False)
        return lambda network: factor * _difference(outputs(network).age).mean(1, keepdim=True)


def _difference(predicted: Tensor) -> Tensor:
    up, down = predicted.chunk(2, -1)
    return up - down
