"""Attribution structure: how a model's dependence is spread over the brain. Each method is kept apart."""

from abc import abstractmethod
from typing import NamedTuple, cast

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor

from model.edges import to_matrices
from model.scans import Scans
from tools.analyses.analysis import Analysis, pairwise_disagreement, wasserstein
from tools.analyses.applied import AppliedModel
from tools.analyses.attribution import Method, attributions, sensitivities
from tools.records.explanation import Variable
from tools.records.knowledge import Ages

ATTRIBUTED_SCANS = 32
RANDOMISED_EVERY = 4  # of those scans: a cosine over all the edges needs few
QUANTILES = np.linspace(0.05, 0.95, 10)


class _Attributed(NamedTuple):
    importance: np.ndarray  # S x E
    sensitivity: np.ndarray  # S x E
    some: Tensor  # S x n x E: the sensitivity in the scans that meet shuffled weights too


class AttributionAnalysis(Analysis):
    family = "attribution structure"
    needs = ("weights",)

    def __init__(self, name: str, needs_visits: bool = False) -> None:
        """The name is the attribution method and then the quantity, as in `saliency_sign`."""
        super().__init__(name, needs_visits)
        method, quantity = name.rsplit("_", 1)
        self.method, self.title = cast(Method, method), f"Attribution {quantity} ({method.replace('_', ' ')})"

    @abstractmethod
    def summarise(self, importance: np.ndarray, sensitivity: np.ndarray) -> np.ndarray:
        """S x K, from each edge's mean absolute attribution and mean sensitivity."""

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        return self.summarise(*self._attributed(applied)[:2])

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        """Model randomisation: an attribution that survives shuffled weights was never about the model."""

        def unlike_random() -> float:
            shuffled, scans = applied.network.randomised(seed=0), _attributed_scans(applied.scans)
            rows = np.arange(0, len(scans), RANDOMISED_EVERY)
            own, random = self._attributed(applied).some, sensitivities(shuffled, scans.take(rows), self.method)
            alike = torch.cosine_similarity(own.flatten(1), random.flatten(1), eps=1e-30)
            return float(1 - alike.abs().clamp(max=1).mean())

        return applied.once(("randomisation", self.method), unlike_random)

    def _attributed(self, applied: AppliedModel) -> _Attributed:
        def measure() -> _Attributed:
            sensitivity = sensitivities(applied.predictor, scans := _attributed_scans(applied.scans), self.method)
            means = attributions(sensitivity, scans).abs_().mean(1), sensitivity.mean(1)
            importance, mean = (each.double().cpu().numpy() for each in means)
            return _Attributed(importance, mean, sensitivity[:, ::RANDOMISED_EVERY].clone())

        return applied.lately(self.method, measure)


class Concentration(AttributionAnalysis):
    """The distribution of importance over the edges, in multiples of its mean."""

    neutral = 1.0

    def summarise(self, importance: np.ndarray, sensitivity: np.ndarray) -> np.ndarray:
        return np.quantile(importance, QUANTILES, axis=1).T / importance.mean(1, keepdims=True).clip(1e-30)

    def discrepancy(self, first: np.ndarray, second: np.ndarray) -> float:
        return wasserstein(first, second)


class RegionRanking(AttributionAnalysis):
    """Each region's rank by the importance of its edges, from 0 (least) to 1."""

    neutral = 0.5

    def summarise(self, importance: np.ndarray, sensitivity: np.ndarray) -> np.ndarray:
        return _ranks(to_matrices(torch.from_numpy(importance)).sum(-1).numpy())

    def aggregate(self, values: np.ndarray) -> np.ndarray:
        """Borda's count."""
        return _ranks(values.mean(0))

    def discrepancy(self, first: np.ndarray, second: np.ndarray) -> float:
        return pairwise_disagreement(first, second)


class SignBalance(AttributionAnalysis):
    """The share of importance on edges whose strengthening makes a brain look older."""

    neutral = 0.5

    def summarise(self, importance: np.ndarray, sensitivity: np.ndarray) -> np.ndarray:
        return (importance * (sensitivity > 0)).sum(1, keepdims=True) / importance.sum(1, keepdims=True).clip(1e-30)


def _attributed_scans(scans: Scans) -> Scans:
    """Few scans, of as many people, so that a plain mean over them is subject-balanced."""
    first_scans = np.unique(scans.subjects, return_index=True)[1]
    return scans.once("attributed", lambda: scans.take(scans.spread_over_ages(ATTRIBUTED_SCANS, first_scans)))


def _ranks(values: np.ndarray) -> np.ndarray:
    return (rankdata(values, axis=-1) - 1) / (values.shape[-1] - 1)
