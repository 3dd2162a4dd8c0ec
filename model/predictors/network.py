"""A trainable predictor: a shared encoder, then one model for each seed."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from model.edges import to_edges
from model.predictors.encoders import Encoder
from model.predictors.protocol import Output, joined
from model.predictors.ridge import Curvature
from model.scans import FEWEST_PREDICTED, Scans, chunks
from model.settings import ModelSettings


class Network(nn.Module, ABC):
    """Implements `Predictor`. Outside the encoder, every parameter and buffer has a leading seed axis.

    `features` are encoded matrices: N x R x R where all seeds see the same scans, or else S x N x R x R.
    """

    age_mean: Tensor
    age_spread: Tensor
    divisible = True  # whether a batch may be trained on in parts
    descends = True  # whether gradient descent fits any of it to age
    blends = False  # whether it has `blended`
    refits = True  # whether another can be fitted like it, which a model that the user trained cannot
    family_step: float | None = None  # for a model with no gradient: the step by which whole families are moved instead
    most_sampled: int | None = None  # of the scans that it is differentiated on, where each costs many predictions
    settings: ModelSettings  # as built, with the trial's choice made: pass these to fit another like it

    def __init__(self, seeds: Sequence[int], encoder: Encoder) -> None:
        super().__init__()
        self.seeds = tuple(seeds)
        self.encoder = encoder
        self.register_buffer("age_mean", torch.zeros(len(seeds), 1))
        self.register_buffer("age_spread", torch.ones(len(seeds), 1))

    @abstractmethod
    def regress(self, features: Tensor) -> tuple[Tensor, Tensor | None]:
        """Standardised age (S x N) and the latent vector, from the part that gradient descent fits."""

    def forward(self, features: Tensor) -> Output:
        standardised, latent = self.regress(features)
        return Output(self.age_mean + self.age_spread * standardised, latent)

    def revisable(self, features: Tensor, broadly: bool) -> Callable[[Any], Output]:
        """The outputs on fixed features for a descendant of this network, with gradients for what a revision may move.

        `broadly` asks for only a few weights that act on all scans alike, if the network has such. With more weights
        than scans, a demand on the outputs is otherwise met by learning those scans by heart.
        """
        return lambda network: network(features)

    def revisable_ages(self, features: Tensor) -> Callable[[Any], Tensor]:
        """The same for the ages alone, where a revision may move every weight that it can."""
        outputs = self.revisable(features, broadly=False)
        return lambda network: outputs(network).age

    def loss(self, features: Tensor, ages: Tensor) -> Tensor:
        """Half the squared error of `regress`, S x N."""
        return (self.regress(features)[0] - (ages - self.age_mean) / self.age_spread).square() / 2

    def complete(self, training: Scans) -> None:
        """Fit whatever has a closed form, once gradient descent has ended."""

    def blended(self, weights: Tensor, share: float, training: Scans) -> Self:
        """A copy whose score is `share` a linear one of the features' edges, recalibrated on the left-out people."""
        raise NotImplementedError

    def curvatures(self, training: Scans) -> dict[str, Curvature]:
        """For each parameter that `loss` does not depend on, the curvature of its own quadratic loss."""
        return {}

    @torch.no_grad()
    def outputs(self, matrices: Tensor) -> Output:
        features = self.encoder(matrices)
        return joined(self(features[rows]) for rows in chunks(features, FEWEST_PREDICTED))

    def predict(self, matrices: Tensor) -> Tensor:
        return self.outputs(matrices).age

    @torch.enable_grad()
    def gradients(self, matrices: Tensor) -> Tensor:
        features = self.encoder(matrices)
        parts = []
        for rows in chunks(features):
            each_seed = features[rows].expand(len(self.seeds), -1, -1, -1).requires_grad_()
            (gradients,) = torch.autograd.grad(self(each_seed).age.sum(), each_seed)
            parts.append(to_edges(self.encoder.pull_back(matrices, rows, gradients + gradients.mT)))
        return torch.cat(parts, 1)

    def straightened(self) -> Self:
        """The model whose output is `brain_age`: this one, without any curve that it puts on its score."""
        return self

    def seed_state(self) -> dict[str, Tensor]:
        """Everything that has a seed axis. The tensors are live: writing to them changes the network."""
        return {name: value for name, value in self.state_dict().items() if not name.startswith("encoder.")}

    def clone(self) -> Self:
        return copy.deepcopy(self, {id(self.encoder): self.encoder})

    def randomised(self, seed: int) -> Self:
        """A copy with the entries of each weight shuffled, for the sanity check of Adebayo et al. (2018)."""
        shuffled, generator = self.clone(), torch.Generator().manual_seed(seed)
        for parameter in shuffled.parameters():
            flat = parameter.detach().reshape(len(parameter), -1)
            parameter.detach().copy_(flat[:, torch.randperm(flat.shape[1], generator=generator)].view_as(parameter))
        return shuffled
