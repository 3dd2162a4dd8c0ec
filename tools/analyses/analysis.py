"""The base class of all analyses, and the distances by which two of their results are compared (C.2)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar, Literal

import numpy as np
from torch import Tensor

from model.predictors.network import Network
from tools.analyses.applied import AppliedModel
from tools.records.admissible import AdmissibleSet, Signed
from tools.records.explanation import Association, SeedState, Variable
from tools.records.knowledge import Ages, Design, KnowledgeRecord, Measure, Topic

Need = Literal["latents", "weights", "gradients"]
Surrogate = Callable[[Network], Tensor]
"""A differentiable stand-in for an operator, S x K (Eq. 63). Only its changes matter, not its level."""
SurrogateBuilder = Callable[[AppliedModel, Variable, Ages], Surrogate]


class Analysis(ABC):
    title: str
    family: ClassVar[str]  # one of the five in A.2
    needs: ClassVar[tuple[Need, ...]] = ()  # of the predictor

    neutral: ClassVar[float] = 0.0  # what the operator gives when there is no relation
    least: ClassVar[float] = -np.inf  # below which the operator cannot go
    resolution: ClassVar[float] = 0.02  # the least difference that means anything

    measure: ClassVar[Measure | None] = None  # the only quantity whose evidence may constrain it
    design: ClassVar[Design | None] = None  # the study design that this evidence must have
    out_of_fold: ClassVar[bool] = False  # whether, in the training split, it reads only the people a seed left out

    tracked: ClassVar[bool] = False  # whether Table 7 lists it
    ideal: ClassVar[float | None] = None  # where Progress wants it to go; None is upward
    table_5_scale: ClassVar[Literal["bounded", "correlation", "positive"]] = "bounded"  # Eq. 132-134

    def __init__(self, name: str, needs_visits: bool = False) -> None:
        self.name, self.needs_visits = name, needs_visits

    def variables(self, applied: AppliedModel) -> list[Variable]:
        return [Variable(analysis=self.name, label="the whole model")]

    @abstractmethod
    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        """The measurement (Phi of Eq. 26): seeds x values, with NaN for a seed that cannot be measured."""

    def alone(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        """The same as `operator`, by a way that is quicker where no other variable is wanted."""
        return self.operator(applied, variable, ages)

    @abstractmethod
    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        """How well the relation describes the model, from 0 to 1 (Eq. 34), or NaN with too few scans to check."""

    def aggregate(self, values: np.ndarray) -> np.ndarray:
        """One relation from the seeds that could be measured (Eq. 29)."""
        return np.median(values, axis=0)

    def discrepancy(self, first: np.ndarray, second: np.ndarray) -> float:
        return euclidean(first, second)

    def state(self, value: np.ndarray, relation: np.ndarray) -> SeedState:
        """Whether one seed supports the relation (A.4). If it has no direction, seeds with none support it."""
        if not np.isfinite(value).all():
            return "unavailable"
        own, common = value - self.neutral, relation - self.neutral
        if (size := np.linalg.norm(common)) <= self.resolution:
            return "supporting" if np.linalg.norm(own) <= 2 * self.resolution else "inconclusive"
        along = own @ common / size
        return "inconclusive" if abs(along) <= self.resolution / 2 else "supporting" if along > 0 else "contradicting"

    def recurrence(self, values: Iterable[np.ndarray], relation: np.ndarray) -> float:
        """The share of some repeated measurements that support the relation, or NaN if none could be made."""
        states = [state for value in values if (state := self.state(value, relation)) != "unavailable"]
        return states.count("supporting") / len(states) if states else np.nan

    def association(self, applied: AppliedModel, variable: Variable, ages: Ages) -> Association | None:
        """What the cohort itself says of the variable, where that can differ from what the model does."""
        return None

    def topic(self, variable: Variable, ages: Ages) -> Topic | None:
        """The neutral question. It is given nothing that was measured."""
        if self.measure is None or (variable.level != "model" and variable.a is None):
            return None
        return Topic(measure=self.measure, a=variable.a, b=variable.b, ages=ages)

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        """What this evidence allows the relation to be, or None if it says nothing of it."""
        return None

    def sized(self, knowledge: KnowledgeRecord, ages: Ages) -> AdmissibleSet | None:
        """A tighter set, where a prior or a table gives a size in this analysis's own terms."""
        return None

    @property
    def surrogates(self) -> Mapping[str, SurrogateBuilder]:
        """In the order in which they are tried."""
        return {}

    def progress(
        self, applied: AppliedModel, variable: Variable, ages: Ages, admissible: AdmissibleSet | None
    ) -> tuple[np.ndarray, float | None]:
        """Table 7's statistic for each seed, and its ideal value. A relation of several values has its gap instead."""
        values = self.operator(applied, variable, ages)
        if admissible is None or values.shape[1] == 1:
            return values[:, 0], self.ideal
        return np.array([self.gap(value, admissible) for value in values]), 0.0

    def gap(self, value: np.ndarray, admissible: AdmissibleSet) -> float:
        """The discrepancy between one relation and its projection (Eq. 58)."""
        return self.discrepancy(value, admissible.project(value)) if np.isfinite(value).all() else np.nan


class AboveChance(Analysis):
    """A scalar that evidence can place above its neutral value. A null result is no reason to make a model worse."""

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        return Signed(sign=1, margin=margin, origin=self.neutral) if sign_of(knowledge) == 1 else None


def sign_of(knowledge: KnowledgeRecord) -> Literal[-1, 1] | None:
    if knowledge.status != "directional":
        return None
    return 1 if knowledge.direction == "increase" else -1


def euclidean(first: np.ndarray, second: np.ndarray) -> float:
    """For scalars and vectors (Eq. 54)."""
    return float(np.linalg.norm(first - second))


def pairwise_disagreement(first: np.ndarray, second: np.ndarray) -> float:
    """For rankings: the share of pairs in opposite order. A tie against an order counts half."""
    orders = [np.sign(ranks[:, None] - ranks[None, :]) for ranks in (first, second)]
    return float(np.abs(orders[0] - orders[1]).sum() / (2 * len(first) * (len(first) - 1)))


def wasserstein(first: np.ndarray, second: np.ndarray) -> float:
    """For distributions, each given by equally likely values: the 2-Wasserstein distance."""
    return distortion(np.sort(first), np.sort(second))


def distortion(first: np.ndarray, second: np.ndarray) -> float:
    """For geometry: the root mean square change in distances whose mean is one."""
    return float(np.sqrt(np.mean(np.square(first - second))))
