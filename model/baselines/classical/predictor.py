"""One estimator a seed, behind the `Predictor` protocol."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.predictors.encoder import Encoder
from model.predictors.network import chunks
from model.predictors.protocol import Output
from model.scans import Scans


class Estimator(Protocol):
    """A scikit-learn regressor that also gives its slopes."""

    def fit(self, edges: np.ndarray, ages: np.ndarray, /) -> object: ...

    def predict(self, edges: np.ndarray, /) -> np.ndarray: ...

    def slopes(self, edges: np.ndarray, /) -> np.ndarray:
        """The change of each prediction for a unit change of each edge, N x E."""


class EdgePredictor:
    """Each seed is fitted on the training scans that it does not leave out.

    Estimators see standardised ages, and centred edges over one common standard deviation, so that one grid of
    hyperparameters suits any cohort.
    """

    def __init__(
        self, training: Scans, seeds: Sequence[int], build: Callable[[int], Estimator], encoder: Encoder
    ) -> None:
        self.seeds = tuple(seeds)
        self.encoder = encoder.to(training.matrices)
        encoder.fit(training.matrices, training.baseline)
        edges = to_edges(encoder(training.matrices)).double()
        self.centre, self.spread = edges.mean(0), float(edges.var(0).mean().sqrt()) or 1.0
        self.age_mean, self.age_spread = float(training.ages.mean()), float(training.ages.std()) or 1.0
        inputs, ages = self._inputs(encoder(training.matrices)), (training.ages - self.age_mean) / self.age_spread
        self.estimators = [build(seed % 2**32) for seed in self.seeds]
        for estimator, left_out in zip(self.estimators, training.unseen(len(self.seeds)), strict=True):
            estimator.fit(inputs[~left_out], ages[~left_out])

    def predict(self, matrices: Tensor) -> Tensor:
        inputs = self._inputs(self.encoder(matrices))
        ages = np.stack([estimator.predict(inputs) for estimator in self.estimators])
        return self.age_mean + self.age_spread * torch.from_numpy(ages).to(matrices)

    def outputs(self, matrices: Tensor) -> Output:
        return Output(self.predict(matrices), None)

    def gradients(self, matrices: Tensor) -> Tensor:
        features, parts = self.encoder(matrices), []
        for rows in chunks(features):
            inputs = self._inputs(features[rows])
            slopes = torch.from_numpy(np.stack([estimator.slopes(inputs) for estimator in self.estimators]))
            parts.append(to_edges(self.encoder.pull_back(matrices, rows, to_matrices(slopes.to(matrices)))))
        return torch.cat(parts, 1) * (self.age_spread / self.spread)

    def _inputs(self, features: Tensor) -> np.ndarray:
        return ((to_edges(features) - self.centre) / self.spread).numpy(force=True)
