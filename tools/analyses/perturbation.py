"""Central differences (Eq. 80-81): what a predictor really does when its input moves."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor

from model.devices import on_each_core
from model.edges import edge_ends, to_edges, to_matrices
from model.memo import Memo
from model.predictors.nearby import Nearby
from model.predictors.network import Network
from model.predictors.protocol import Predictor
from model.scans import slices
from tools.analyses.analysis import Surrogate

STEP = 0.02
LARGEST_R = 0.99
ENTRIES_AT_ONCE, KEPT_ENTRIES = 2**19, 2**24  # of moved matrices
BLOCK_ENTRIES_AT_ONCE = 2**15  # of their moved regions alone


@dataclass(frozen=True)
class Nudge:
    """n scans with some edges moved up, and then down. Both triangles move."""

    scans: Tensor  # n x R x R
    edges: Tensor  # m
    changes: Tensor  # (S x) 2 x n x m

    @classmethod
    def of(cls, scans: Tensor, edges: np.ndarray, steps: Tensor | float) -> Self:
        """steps: m, n x m or S x n x m. Clipping may shorten them."""
        numbers = torch.as_tensor(edges, device=scans.device)
        values = scans[:, *edge_ends(scans.shape[-1], scans.device)[:, numbers]]
        steps = steps + torch.zeros_like(values)
        changes = [((values + way * steps).clamp(-LARGEST_R, LARGEST_R) - values) * (steps != 0) for way in (1, -1)]
        return cls(scans, numbers, torch.stack(changes, -3))

    @property
    def moved(self) -> Tensor:
        """(S x) n x m: the full step that each edge took."""
        return torch.sub(*self.changes.unbind(-3))

    @property
    def matrices(self) -> Tensor:
        """(S x) 2n x R x R."""
        edges = to_edges(self.scans).expand(*self.changes.shape[:-1], -1)
        return to_matrices(edges.index_add(-1, self.edges, self.changes), diagonal=1).flatten(-4, -3)

    @cached_property
    def regions(self) -> Tensor:
        return self._ends.unique()

    @property
    def blocks(self) -> Tensor:
        """2 x n x k x k: the changes, among `regions`."""
        first, second = torch.searchsorted(self.regions, self._ends)
        blocks = self.changes.new_zeros(*self.changes.shape[:-1], len(self.regions), len(self.regions))
        blocks[..., first, second] = self.changes
        return blocks + blocks.mT

    @property
    def _ends(self) -> Tensor:
        return edge_ends(self.scans.shape[-1], self.scans.device)[:, self.edges]

    def surrogate(self, parent: Network, factor: Tensor | float) -> Surrogate:
        """The mean change times a factor, S x 1. Training on it needs no second derivative."""
        ages = parent.revisable_ages(parent.encoder.near(self.scans, self.matrices))
        return lambda network: factor * torch.sub(*ages(network).chunk(2, -1)).mean(1, keepdim=True)


class Nudges(Memo):
    """Many nudges of the same scans, which any predictor can be given."""

    def __init__(self, each: Sequence[Nudge]) -> None:
        self.each, self.scans = each, each[0].scans

    def changes(self, predictor: Predictor, nearby: Nearby | None) -> Tensor:
        """S x nudges x n: the prediction when moved up, less the prediction when moved down."""
        ages, by_size = (
            self.scans.new_empty(len(predictor.seeds), len(self.each), 2, len(self.scans)),
            defaultdict(list),
        )
        for number, nudge in enumerate(self.each):
            by_size[len(nudge.regions) if nearby and len(nudge.regions) <= nearby.widest else 0].append(number)
        wide, entries = by_size.pop(0, []), 2 * self.scans.numel()
        for numbers in (wide[some] for some in slices(len(wide), ENTRIES_AT_ONCE // entries)):
            # Moved scans that are kept stay encoded, and serve every loop.
            make = partial(self._matrices, numbers)
            matrices = self.once(tuple(numbers), make) if entries * len(wide) < KEPT_ENTRIES else make()
            ages[:, numbers] = predictor.predict(matrices).to(ages).view_as(ages[:, numbers])

        def predict_near(numbers: list[int]) -> None:
            regions, blocks = zip(*((self.each[k].regions, self.each[k].blocks) for k in numbers), strict=True)
            ages[:, numbers] = cast(Nearby, nearby).predict(torch.stack(regions), torch.stack(blocks))

        most = BLOCK_ENTRIES_AT_ONCE // len(self.scans)
        batches = [alike[some] for size, alike in by_size.items() for some in slices(len(alike), most // size**2)]
        on_each_core(predict_near, batches, ages.device)
        return ages[:, :, 0] - ages[:, :, 1]

    def _matrices(self, numbers: Sequence[int]) -> Tensor:
        return torch.cat([self.each[number].matrices for number in numbers])
