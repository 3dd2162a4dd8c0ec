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
from model.predictors.encoders import Encoder
from model.predictors.nearby import Nearby
from model.predictors.network import Network
from model.predictors.protocol import Predictor
from model.scans import slices
from tools.analyses.analysis import Surrogate

STEP = 0.02
LARGEST_R = 0.99
MOVED_AT_ONCE, MOVED_KEPT = 2**19, 2**24  # entries of moved matrices
BLOCKS_AT_ONCE, BLOCKS_KEPT = 2**15, 2**22  # of their moved regions alone


@dataclass(frozen=True)
class Nudge(Memo):
    """n scans with some edges moved up, and then down. Both triangles move."""

    scans: Tensor  # (S x) n x R x R
    edges: Tensor  # m
    changes: Tensor  # (S x) 2 x n x m

    @classmethod
    def of(cls, scans: Tensor, edges: np.ndarray, steps: Tensor | float) -> Self:
        """steps: m, n x m or S x n x m. Clipping may shorten them."""
        numbers = torch.as_tensor(edges, device=scans.device)
        values = scans[..., *edge_ends(scans.shape[-1], scans.device)[:, numbers]]
        steps = steps + torch.zeros_like(values)
        changes = [((values + way * steps).clamp(-LARGEST_R, LARGEST_R) - values) * (steps != 0) for way in (1, -1)]
        return cls(scans, numbers, torch.stack(changes, -3))

    @property
    def moved(self) -> Tensor:
        """(S x) n x m: the full step that each edge took."""
        return torch.sub(*self.changes.unbind(-3))

    @property
    def all_edges(self) -> Tensor:
        """(S x) 2n x E."""
        edges = to_edges(self.scans).unsqueeze(-3).expand(*self.changes.shape[:-1], -1)
        return edges.index_add(-1, self.edges, self.changes).flatten(-3, -2)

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
        ages = parent.revisable_ages(self.once(parent.encoder, partial(self._encoded, parent.encoder)))
        return lambda network: factor * torch.sub(*ages(network).chunk(2, -1)).mean(1, keepdim=True)

    def _encoded(self, encoder: Encoder) -> Tensor:
        """(S x) 2n x R x R. Seeds are taken in turn, as the steps on the way are several times as large."""
        if self.changes.dim() == 3:
            return encoder.near(self.scans, to_matrices(self.all_edges, diagonal=1))
        found = self.scans.new_empty(len(self.changes), 2 * self.scans.shape[-3], *self.scans.shape[-2:])
        for seed, changes in enumerate(self.changes):
            scans = self.scans if self.scans.dim() == 3 else self.scans[seed]
            found[seed] = Nudge(scans, self.edges, changes)._encoded(encoder)
        return found


class Nudges(Memo):
    """Many nudges of the same scans, which any predictor can be given."""

    def __init__(self, each: Sequence[Nudge]) -> None:
        self.each, self.scans = each, each[0].scans

    def changes(self, predictor: Predictor, nearby: Nearby | None) -> Tensor:
        """S x nudges x n: the prediction when moved up, less the prediction when moved down."""
        ages = self.scans.new_empty(len(predictor.seeds), len(self.each), 2 * len(self.scans))
        scores = self._scores(nearby) if nearby else {}
        narrow, wide = sorted(scores), [number for number in range(len(self.each)) if number not in scores]
        kept = 2 * self.scans.numel() * len(wide) < MOVED_KEPT  # they then stay encoded, and serve every loop
        for numbers in self._batches(wide):
            make = partial(self._matrices, numbers)
            predicted = predictor.predict(self.once(tuple(numbers), make) if kept else make())
            ages[:, numbers] = predicted.to(ages).unflatten(1, (len(numbers), -1))
        if narrow:
            found = torch.stack([scores[number] for number in narrow], 1).flatten(1)
            predicted = cast(Network, predictor).ages_at(found, map(self._edges, self._batches(narrow)))
            ages[:, narrow] = predicted.unflatten(1, (len(narrow), -1))
        return torch.sub(*ages.chunk(2, -1))

    def _scores(self, nearby: Nearby) -> dict[int, Tensor]:
        """By number, for the nudges that are narrow and small enough. Those of as many regions are solved together."""
        by_size, scores = defaultdict(list), dict[int, Tensor]()
        for number, nudge in enumerate(self.each):
            if len(nudge.regions) <= nearby.widest:
                by_size[len(nudge.regions)].append(number)

        small = 2 * len(self.scans) * sum(len(alike) * size**2 for size, alike in by_size.items()) < BLOCKS_KEPT
        solved: dict[int, Tensor] = self.once(nearby.encoder, dict)  # for every model, by a batch's first number

        def score(batch: list[int]) -> None:
            regions = torch.stack([self.each[number].regions for number in batch])
            if (blocks := solved.get(batch[0])) is None:
                blocks = nearby.solve(regions, torch.stack([self.each[number].blocks for number in batch]))
            if small:
                solved[batch[0]] = blocks
            scores.update(zip(batch, nearby.scores(regions, blocks).unbind(1), strict=True))

        most = BLOCKS_AT_ONCE // len(self.scans)
        batches = [alike[some] for size, alike in by_size.items() for some in slices(len(alike), most // size**2)]
        on_each_core(score, batches, self.scans.device)
        return {number: found for number, found in scores.items() if not found.isnan().any()}

    def _batches(self, numbers: list[int]) -> list[list[int]]:
        return [numbers[some] for some in slices(len(numbers), MOVED_AT_ONCE // (2 * self.scans.numel()))]

    def _edges(self, numbers: Sequence[int]) -> Tensor:
        return torch.cat([self.each[number].all_edges for number in numbers])

    def _matrices(self, numbers: Sequence[int]) -> Tensor:
        return to_matrices(self._edges(numbers), diagonal=1)
