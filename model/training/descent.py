"""Continue training with the smallest change: plain descent, in a metric that prices a step by its cost in loss.

Adam would move every weight at every step, wanted or not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from model.predictors.network import Network
from model.predictors.ridge import Curvature
from model.scans import Scans
from model.training.loop import Penalty, train

RATE = 0.1  # of a Newton step
LONGEST_STEP = 0.2  # in standard deviations of age
SCANS_FOR_SENSITIVITY = 4

Vector = dict[str, Tensor]
"""One S x P tensor for each parameter."""


def dot(first: Vector, second: Vector) -> Tensor:
    return torch.stack([(first[name] * second[name]).sum(1) for name in first]).sum(0)


def gradient(network: Network, values: Tensor) -> Vector:
    """The gradient of one value a seed, in a network whose parameters require it."""
    names, parameters = zip(*network.named_parameters(), strict=True)
    found = torch.autograd.grad(values.sum(), parameters, retain_graph=True, materialize_grads=True)
    return {name: part.reshape(len(part), -1) for name, part in zip(names, found, strict=True)}


@dataclass(frozen=True)
class Metric:
    """How sharply the training loss curves along each parameter."""

    exact: Mapping[str, Curvature]
    bound: Tensor  # S x 1, for all other parameters: the mean squared gradient of an output

    @classmethod
    def of(cls, network: Network, training: Scans) -> Self:
        if not network.descends:
            return cls(network.curvatures(training), torch.ones_like(network.age_mean))
        free = network.clone().requires_grad_()
        features = free.encoder(training.matrices)[training.spread_over_ages(SCANS_FOR_SENSITIVITY)]
        gradients = [gradient(free, output) for output in free.regress(features)[0].T]
        bound = torch.stack([dot(each, each) for each in gradients]).mean(0)
        return cls(network.curvatures(training), bound.clamp(min=1)[:, None])

    def step(self, gradients: Vector) -> Vector:
        """What one step of descent subtracts from the weights."""
        return {
            name: RATE * (self.exact[name].solve(part) if name in self.exact else part / self.bound)
            for name, part in gradients.items()
        }


class Descent:
    """A parameter that was solved exactly has a quadratic loss, whose Newton step is the way back to where it began."""

    def __init__(self, network: Network, metric: Metric) -> None:
        self.weights, self.metric = dict(network.named_parameters()), metric
        self.start = {name: self.weights[name].detach().clone() for name in metric.exact}

    @torch.no_grad()
    def step(self) -> None:
        gradients = {name: w.grad.reshape(len(w), -1) for name, w in self.weights.items() if w.grad is not None}
        step = self.metric.step(gradients)
        length = (RATE * dot(step, gradients)).clamp(min=1e-24).sqrt()
        brake = (LONGEST_STEP / length).clamp(max=1)[:, None]
        for name, start in self.start.items():
            self.weights[name].lerp_(start, RATE)
        for name, change in step.items():
            self.weights[name].sub_((brake * change).view_as(self.weights[name]))


def continue_training(
    parent: Network, training: Scans, metric: Metric, penalties: Sequence[Penalty], *, steps: int, batch: int, seed: int
) -> Network:
    """A trained copy of `parent`. With no penalties it is the sham."""
    batch *= parent.descends
    child = parent.clone().requires_grad_()
    train(child, training, Descent(child, metric).step, steps=steps, batch=batch, seed=seed, penalties=penalties)
    return child.requires_grad_(False)
