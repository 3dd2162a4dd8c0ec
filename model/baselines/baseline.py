"""Fit a baseline, and tune it on the validation split."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.model_selection import ParameterGrid
from torch import Tensor, nn

from model.baselines.classical import EdgePredictor, Estimator
from model.predictors.encoders import Encoder, Tangent
from model.predictors.protocol import Output, Predictor
from model.scans import Scans, subject_weights
from model.settings import ModelSettings
from model.training.parent import fit_parent

TUNING_SEEDS = 2

Choice = dict[str, Any]
"""One value for each hyperparameter."""


class Together:
    """The seeds of several predictors, as one."""

    def __init__(self, parts: Sequence[Predictor]) -> None:
        self.parts, self.seeds = parts, tuple(seed for part in parts for seed in part.seeds)

    def predict(self, matrices: Tensor) -> Tensor:
        return torch.cat([part.predict(matrices) for part in self.parts])

    def outputs(self, matrices: Tensor) -> Output:
        ages, latents = zip(*(part.outputs(matrices) for part in self.parts), strict=True)
        return Output(torch.cat(ages), None if latents[0] is None else torch.cat(latents))

    def gradients(self, matrices: Tensor) -> Tensor:
        return torch.cat([part.gradients(matrices) for part in self.parts])


class Tuned(NamedTuple):
    predictor: Predictor
    choice: Choice


@dataclass(frozen=True)
class Baseline(ABC):
    name: str  # as tables show it
    group: str
    grid: Mapping[str, Sequence[float]]

    @property
    def choices(self) -> list[Choice]:
        return list(ParameterGrid(self.grid))

    @abstractmethod
    def fit(self, training: Scans, seeds: Sequence[int], settings: ModelSettings, choice: Choice) -> Predictor:
        """Fit each seed on the scans that its row of `training.left_out` does not mark."""

    def tune(self, training: Scans, validation: Scans, seeds: Sequence[int], settings: ModelSettings) -> Tuned:
        """Fit all seeds with the choice under which the first few had the lowest validation MAE."""

        def fit(some: slice, choice: Choice) -> Predictor:
            return self.fit(
                replace(training, left_out=training.unseen(len(seeds))[some]), seeds[some], settings, choice
            )

        def validation_error(tuned: Tuned) -> float:
            ages = tuned.predictor.predict(validation.matrices).numpy(force=True)
            error = np.abs(ages - validation.ages).mean(0) @ subject_weights(validation.subjects)
            return np.nan_to_num(error, nan=np.inf)

        best = min((Tuned(fit(slice(TUNING_SEEDS), each), each) for each in self.choices), key=validation_error)
        rest = [fit(slice(TUNING_SEEDS, None), best.choice)] if seeds[TUNING_SEEDS:] else []
        return Tuned(Together([best.predictor, *rest]), best.choice)


@dataclass(frozen=True)
class Classical(Baseline):
    """`build(edges, seed, **choice)` gives an estimator. With `tangent`, it sees the tangent space's upper triangle."""

    build: Callable[..., Estimator]
    tangent: bool = False

    def fit(self, training: Scans, seeds: Sequence[int], settings: ModelSettings, choice: Choice) -> Predictor:
        regions = len(training.baseline)
        encoder = Tangent(regions, settings.shrinkage) if self.tangent else Encoder(regions)
        return EdgePredictor(training, seeds, lambda seed: self.build(comb(regions, 2), seed, **choice), encoder)


@dataclass(frozen=True)
class Neural(Baseline):
    """Trained like any parent. Without a `module` it is the paper's TransformerConv.

    `learning_rate` replaces the setting of that name, and the rest of a choice shapes the network.
    """

    module: type[nn.Module] | None = None

    def fit(self, training: Scans, seeds: Sequence[int], settings: ModelSettings, choice: Choice) -> Predictor:
        shape = dict(choice)
        changes = {"learning_rate": shape.pop("learning_rate", settings.learning_rate)}
        if self.module is None:
            changes |= {"module": None, "architecture": "paper", **shape}
        else:
            changes |= {"module": f"{self.module.__module__}:{self.module.__name__}", "module_arguments": shape}
        own = ModelSettings(**settings.model_dump() | changes)
        # One at a time, so that none goes on training while it waits for the slowest to stop.
        alone = (replace(training, left_out=mask[None]) for mask in training.unseen(len(seeds)))
        return Together([fit_parent(scans, [seed], own) for scans, seed in zip(alone, seeds, strict=True)])
