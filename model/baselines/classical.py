"""scikit-learn estimators on the upper triangle, as predictors."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from sklearn import linear_model
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.predictors.encoders import Encoder
from model.predictors.protocol import Output
from model.scans import Scans, chunks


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
        self.encoder = encoder = encoder.to(training.matrices).fit(training.matrices, training.baseline)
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


class Mean(DummyRegressor):
    """Predict the mean age: the floor that every model must beat."""

    def slopes(self, edges: np.ndarray) -> np.ndarray:
        return np.zeros_like(edges)


def mean(edges: int, seed: int) -> Mean:
    return Mean()


class Ridge(linear_model.Ridge):
    """Ridge regression (Hoerl and Kennard 1970)."""

    def slopes(self, edges: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.coef_, edges.shape)


def ridge(edges: int, seed: int, penalty: float) -> Ridge:
    """`penalty` is a multiple of the mean eigenvalue of the scans' Gram matrix."""
    return Ridge(alpha=penalty * edges)


class ElasticNet(linear_model.ElasticNet):
    """The elastic net (Zou and Hastie 2005)."""

    slopes = Ridge.slopes


def elastic_net(edges: int, seed: int, l1: float, l2: float) -> ElasticNet:
    """Minimises half the mean squared error + l1 |w| + l2 w.w / 2."""
    return ElasticNet(alpha=l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-3, selection="random", random_state=seed)


class RbfSvr(RegressorMixin, BaseEstimator):
    """f(x) = b + sum_k a_k exp(-gamma |x - s_k|^2). Kernels are matrix products, which libsvm's own are not."""

    def __init__(self, cost: float, gamma: float) -> None:
        self.cost, self.gamma = cost, gamma

    def fit(self, edges: np.ndarray, ages: np.ndarray) -> "RbfSvr":
        solved = SVR(kernel="precomputed", C=self.cost).fit(rbf_kernel(edges, gamma=self.gamma), ages)
        self.scans_, self.intercept_ = edges, solved.intercept_[0]
        self.weights_ = np.bincount(solved.support_, solved.dual_coef_[0], len(edges))
        return self

    def predict(self, edges: np.ndarray) -> np.ndarray:
        return self._terms(edges).sum(1) + self.intercept_

    def slopes(self, edges: np.ndarray) -> np.ndarray:
        terms = self._terms(edges)
        return 2 * self.gamma * (terms @ self.scans_ - terms.sum(1, keepdims=True) * edges)

    def _terms(self, edges: np.ndarray) -> np.ndarray:
        return rbf_kernel(edges, self.scans_, gamma=self.gamma) * self.weights_


def svr(edges: int, seed: int, cost: float, sharpness: float) -> RbfSvr:
    """A `sharpness` of 1 is scikit-learn's default gamma."""
    return RbfSvr(cost, sharpness / edges)
