"""A user's model as a predictor that can be revised: under a small correction, or by fine-tuning copies of it.

Each seed is one member of the ensemble in turn, measured on its own half of the people.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from operator import methodcaller
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from model.edges import dot_edges, to_edges
from model.predictors.encoders import AT_THE_SCAN, Tangent
from model.predictors.modules import StackedModules
from model.predictors.network import Network
from model.predictors.protocol import Output
from model.predictors.ridge import Curvature, Design, penalty_unit
from model.scans import Scans, slices
from model.settings import ModelSettings
from model.user.calling import ENTRIES_AT_ONCE, Caller
from model.user.responses import Response

STIFFNESS = 1.0  # the ridge penalty that prices a correction's weights


class Corrected(Network):
    """The user's output, plus a linear read-out of the tangent space, under a gain and an offset. All start at zero."""

    encoder: Tangent
    intercept: Tensor
    descends = refits = False
    blends = True

    def __init__(
        self, seeds: Sequence[int], regions: int, members: Sequence[Response], settings: ModelSettings
    ) -> None:
        super().__init__(seeds, Tangent(regions, settings.shrinkage))
        self.members = tuple(members)
        self.family_step = max((each.family_step for each in members if each.family_step), default=None)
        self.most_sampled = min((each.most_sampled for each in members if each.most_sampled), default=None)
        self.weights = nn.Parameter(torch.zeros(len(seeds), regions * (regions - 1) // 2))
        self.calibration = nn.Parameter(torch.zeros(len(seeds), 2))
        self.register_buffer("intercept", torch.zeros(len(seeds), 1))

    def regress(self, features: Tensor) -> tuple[Tensor, None]:
        """The correction alone."""
        if features.dim() == 3:
            return dot_edges(self.weights, features) + self.intercept, None
        return (to_edges(features) @ self.weights[:, :, None])[..., 0] + self.intercept, None

    @property
    def read_out(self) -> Tensor | None:
        return self.weights if self.weights.any() else None

    def ages_at(self, scores: Tensor, edges: Iterable[Tensor] = ()) -> Tensor:
        own = torch.cat([self._by_seed(methodcaller("ages", some)) for some in edges], 1)
        return self._combine(own, scores + self.intercept, self.calibration).age

    def own_ages(self, matrices: Tensor) -> Tensor:
        """The user's output, S x N."""
        batches = slices(len(matrices), ENTRIES_AT_ONCE // matrices.shape[-1] ** 2)
        return self._by_seed(lambda member: torch.cat([member.ages(to_edges(matrices[rows])) for rows in batches]))

    @torch.no_grad()
    def outputs(self, matrices: Tensor) -> Output:
        correction = self.regress(self.encoder(matrices))[0] if self.weights.any() else self.intercept
        return self._combine(self.own_ages(matrices), correction, self.calibration)

    @torch.no_grad()
    def gradients(self, matrices: Tensor) -> Tensor:
        found = self._by_seed(lambda member: member.gradients(to_edges(matrices)))
        if self.weights.any():
            found += self.encoder.read_out_gradients(
                matrices, self.weights * self.age_spread, torch.ones_like, AT_THE_SCAN
            )
        return found.mul_(self.calibration[:, :1, None].exp())

    def forward(self, features: Tensor) -> Output:
        return self._combine(self._own_ages_at(features), self.regress(features)[0], self.calibration)

    def revisable(self, features: Tensor, broadly: bool) -> Callable[[Self], Output]:
        own = self._own_ages_at(features)

        def outputs(network: Self) -> Output:
            correction = network.regress(features)[0]
            if broadly:
                return network._combine(own, correction.detach(), network.calibration)
            return network._combine(own, correction, network.calibration.detach())

        return outputs

    @torch.no_grad()
    def blended(self, weights: Tensor, share: float, training: Scans) -> Self:
        """The mean and spread of its ages stay as they were, so that any gain is the blend's and no recalibration's."""
        matrices = training.matrices[np.flatnonzero(training.unseen(len(self.seeds)).any(0))]
        child, before = self.clone(), self.predict(matrices).mean(0)
        other, gain = to_edges(self.encoder(matrices)) @ weights, self.calibration[:, :1].exp()
        child.weights.add_(share / (1 - share) * before.std() / other.std() / (gain * self.age_spread) * weights)
        child.calibration[:, 0] += (before.std() / child.predict(matrices).mean(0).std()).log()
        child.calibration[:, 1] += (before.mean() - child.predict(matrices).mean()) / self.age_spread[:, 0]
        return child

    def curvatures(self, training: Scans) -> dict[str, Curvature]:
        design = Design.of(self.encoder(training.matrices))
        return {
            "weights": Curvature.of(design, STIFFNESS * penalty_unit(design.coordinates)),
            "calibration": Curvature.flat(self.calibration, 1.0),
        }

    def clone(self) -> Self:
        return copy.deepcopy(self, {id(self.encoder): self.encoder, id(self.members): self.members})

    def randomised(self, seed: int) -> Self:
        shuffled, generator = super().randomised(seed), torch.Generator().manual_seed(seed)
        shuffled.members = tuple(member.randomised(generator) for member in self.members)
        return shuffled

    def _own_ages_at(self, features: Tensor) -> Tensor:
        matrices = self.encoder.inverse(features)
        if matrices.dim() == 3:
            return self.own_ages(matrices)
        return torch.stack([member.ages(to_edges(own)) for member, own in zip(cycle(self.members), matrices)]).to(
            features
        )

    def _by_seed(self, measure: Callable[[Response], Tensor]) -> Tensor:
        found = [measure(member).to(self.weights) for member in self.members]
        return torch.stack(found * (len(self.seeds) // len(found)))

    def _combine(self, own: Tensor, correction: Tensor, calibration: Tensor) -> Output:
        log_gain, offset = calibration.T[..., None]
        years = own + self.age_spread * correction
        return Output(years + log_gain.expm1() * (years - self.age_mean) + self.age_spread * offset, None)


class FineTuned(StackedModules):
    """A copy of the user's torch module for each seed. It stays in evaluation mode, and every weight may move."""

    refits = False

    def __init__(self, seeds: Sequence[int], regions: int, members: Sequence[Caller]) -> None:
        copies = (_OnMatrices(member) for member in cycle(members))
        super().__init__(seeds, regions, copies.__next__)

    def regress(self, features: Tensor) -> tuple[Tensor, None]:
        return (super().regress(features)[0] - self.age_mean) / self.age_spread, None

    def user_modules(self) -> list[nn.Module]:
        """Each seed's weights, in a new module of the user's class."""
        copies = [copy.deepcopy(self.template[0]) for _ in self.seeds]
        for seed, each in enumerate(copies):
            each.load_state_dict(self.state_of(seed), strict=False)
        return [each.get_submodule("caller.module") for each in copies]


class _OnMatrices(nn.Module):
    def __init__(self, member: Caller) -> None:
        super().__init__()
        assert member.module is not None
        self.caller = copy.deepcopy(member.module).requires_grad_()

    def forward(self, matrices: Tensor) -> Tensor:
        return self.caller.of_scaled(self.caller.form.scaled(to_edges(matrices))).to(matrices)
