"""The base of the analyses that read only a model's outputs: its predictions and latent vectors."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, cast

import numpy as np
import pandas as pd
import torch
from scipy.linalg import orth
from scipy.stats import rankdata
from torch import Tensor

from model.cohort.cohort import visit_pairs
from model.memo import Memo
from model.predictors.network import Network
from model.predictors.protocol import Output
from model.scans import Scans, subject_weights
from tools.analyses.analysis import Analysis, Surrogate, SurrogateBuilder
from tools.analyses.applied import AppliedModel
from tools.analyses.association import design_matrix
from tools.records.admissible import AdmissibleSet, Interval
from tools.records.explanation import Variable
from tools.records.knowledge import Ages, KnowledgeRecord

FEWEST = 8  # scans, or pairs of visits, for a measurement
NARROWEST_INTERVALS = 0.25  # years: where follow-ups differ by less, their order means nothing
MOST_PAIRED_SCANS = 512  # where a statistic compares every scan with every other
SURROGATE_SCANS, CLOSED_FORM_SCANS = 512, 2048  # a step of a predictor with a closed form is cheap
JACKKNIFE_GROUPS = 20


@dataclass(frozen=True)
class People(Memo):
    """Some scans, without any model. Ages are in standard deviations of the training split."""

    rows: np.ndarray
    ages: Tensor
    subjects: Tensor
    weights: Tensor
    earlier: np.ndarray
    later: np.ndarray
    intervals: np.ndarray  # in years
    table: pd.DataFrame

    @classmethod
    def of(cls, scans: Scans, rows: np.ndarray, age_spread: float) -> "People":
        ages, subjects = scans.ages[rows], scans.subjects[rows]
        earlier, later = visit_pairs(scans.table.iloc[rows])
        return cls(
            rows=rows,
            ages=torch.from_numpy(ages / age_spread),
            subjects=torch.from_numpy(subjects),
            weights=torch.from_numpy(subject_weights(subjects) if len(rows) else np.zeros(0)),
            earlier=earlier,
            later=later,
            intervals=ages[later] - ages[earlier],
            table=scans.table.iloc[rows],
        )

    def change(self, values: Tensor) -> Tensor:
        """From each visit to the next (Eq. 28)."""
        return values[self.later] - values[self.earlier]

    def unexplained(self, values: Tensor, columns: tuple[str, ...]) -> Tensor:
        """The variance of the values that age and some columns leave, counting the degrees of freedom in people."""
        basis = self.once(columns, lambda: torch.from_numpy(orth(design_matrix(self.table, ("age", *columns)))))
        freedom = len(self.subjects.unique()) - basis.shape[1]
        return (values - basis @ (basis.T @ values)).square().sum() / (freedom if freedom >= FEWEST / 2 else np.nan)

    @property
    def pair_weights(self) -> Tensor:
        return torch.from_numpy(subject_weights(self.subjects[self.later].numpy()))


@dataclass(frozen=True)
class Outputs:
    """One seed's outputs for some people. Where `smooth` is set, a statistic gives a stand-in with a gradient."""

    people: People
    predicted: Tensor
    latent: Tensor
    smooth: bool

    def positive(self, values: Tensor) -> Tensor:
        if self.smooth:
            return torch.sigmoid(4 * values * (values.square().mean() + 1e-18).rsqrt())
        return (values.sign() + 1) / 2

    def rank_correlation(self, first: Tensor, second: Tensor) -> Tensor:
        return correlation(first, second) if self.smooth else correlation(_ranks(first), _ranks(second))


class OutputAnalysis(Analysis):
    """In the training split, each seed is measured on the subjects that it left out: on the rest it is overfitted."""

    out_of_fold = True
    trained_by: ClassVar[tuple[str, ...]] = ("every_weight", "smooth_statistic")
    size: ClassVar[int] = 1
    compares_intervals: ClassVar[bool] = False
    most_scans: ClassVar[int] = 10**9

    @abstractmethod
    def statistic(self, outputs: Outputs) -> Tensor:
        """K values."""

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        return self._measure(applied, applied.scans.within(ages))

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        """The share of disjoint halves of the subjects in whose own outputs the relation can be seen again."""
        found = (self._measure(applied, half) for half in halves(applied.scans))
        measured = (values[np.isfinite(values).all(1)] for values in found)
        return self.recurrence((self.aggregate(values) for values in measured if len(values)), relation)

    def sized(self, knowledge: KnowledgeRecord, ages: Ages) -> AdmissibleSet | None:
        return (
            Interval(low=knowledge.bounds[0], high=knowledge.bounds[1]) if knowledge.bounds and self.size == 1 else None
        )

    @property
    def surrogates(self) -> Mapping[str, SurrogateBuilder]:
        """`smooth_statistic` moves a gain, an offset and a weight for each region. `every_weight` moves each edge's.

        `beside_prediction` does too, but pulls only on the directions of the latent vector that the prediction ignores.
        """
        return {name: partial(self._smooth_statistic, name) for name in self.trained_by}

    def movement_z(self, before: AppliedModel, after: AppliedModel, ages: Ages, inward: Sequence[float]) -> float:
        """How far the seeds' mean moves along `inward`, in standard errors over people, by a jackknife of groups."""
        moves = (self._without_each_group(after, ages) - self._without_each_group(before, ages)) @ np.array(inward)
        return float(moves.mean() / max(moves.std() * (JACKKNIFE_GROUPS - 1) ** 0.5, 1e-12))

    def _without_each_group(self, applied: AppliedModel, ages: Ages) -> np.ndarray:
        def measure() -> np.ndarray:
            rows, groups = applied.scans.within(ages), applied.scans.subjects % JACKKNIFE_GROUPS
            return np.array([self._measure(applied, rows, groups != each).mean(0) for each in range(JACKKNIFE_GROUPS)])

        return applied.once(("jackknife", self.name, ages), measure)

    def _measure(self, applied: AppliedModel, rows: np.ndarray, kept: np.ndarray | None = None) -> np.ndarray:
        """`kept` masks the scans once they have been sampled, so that it cannot change the sample."""
        values = np.full((applied.seeds, self.size), np.nan)
        for seed, unseen in enumerate(applied.scans.unseen(applied.seeds)):
            own = applied.scans.whole_subjects(self.most_scans, rows[unseen[rows]])
            own = own if kept is None else own[kept[own]]
            people = People.of(applied.scans, own, applied.atlas.age_spread)
            if self._enough(people):
                predicted = torch.from_numpy(applied.predicted[seed, own]) / applied.atlas.age_spread
                latent = (
                    applied.latents[seed, own] if "latents" in self.needs and applied.latents is not None else predicted
                )
                values[seed] = self.statistic(Outputs(people, predicted, latent, smooth=False)).numpy()
        return values

    def _enough(self, people: People) -> bool:
        if self.compares_intervals and (not len(people.intervals) or np.ptp(people.intervals) < NARROWEST_INTERVALS):
            return False
        return len(people.later if self.needs_visits else people.rows) >= FEWEST

    def _smooth_statistic(self, name: str, applied: AppliedModel, variable: Variable, ages: Ages) -> Surrogate:
        """On the people that each seed was fitted to, so that those it left out can judge the result."""
        spread = applied.atlas.age_spread
        most = min(self.most_scans, SURROGATE_SCANS if applied.network.descends else CLOSED_FORM_SCANS)
        rows = applied.scans.whole_subjects(most, applied.scans.within(ages))
        scans = applied.scans.once(rows.tobytes(), partial(applied.scans.take, rows))  # one copy for all surrogates
        learners = [People.of(scans, np.flatnonzero(~unseen), spread) for unseen in scans.unseen(applied.seeds)]

        outputs = applied.network.revisable(applied.network.encoder(scans.matrices), name == "smooth_statistic")
        read_out = _read_out(outputs(applied.network)) if name == "beside_prediction" else None

        def surrogate(network: Network) -> Tensor:
            age, latent = outputs(network)
            predicted = age.double().cpu() / spread
            latents = predicted if latent is None else latent.double().cpu()
            if read_out is not None:  # the same values, with no gradient along it
                latents = latents - (latents - latents.detach()) @ read_out @ read_out.mT
            values = [
                self.statistic(Outputs(people, predicted[seed, people.rows], latents[seed, people.rows], smooth=True))
                for seed, people in enumerate(learners)
            ]
            return torch.stack(values).to(age)

        return surrogate


@torch.no_grad()
def _read_out(output: Output) -> Tensor:
    """S x D x 1: the unit direction of the latent vector that best gives the prediction."""
    age, latent = (each.double().cpu() for each in (output.age[..., None], cast(Tensor, output.latent)))
    weights = torch.linalg.pinv(latent - latent.mean(1, keepdim=True), rtol=1e-4) @ age
    return torch.nn.functional.normalize(weights, dim=1)


def halves(scans: Scans) -> list[np.ndarray]:
    """The rows of two ways to halve the people."""
    return [np.flatnonzero(scans.subjects // block % 2 == side) for block in (1, 2) for side in (0, 1)]


def correlation(first: Tensor, second: Tensor) -> Tensor:
    return torch.cosine_similarity(first - first.mean(), second - second.mean(), dim=0, eps=1e-12)


def weighted_slope(values: Tensor, ages: Tensor, weights: Tensor) -> Tensor:
    centred = ages - weights @ ages
    return (weights * centred) @ values / ((weights * centred) @ centred)


def bin_means(values: Tensor, by: Tensor, bins: int, weights: Tensor) -> Tensor:
    """The weighted mean of `values` in each of some equally full bins of `by`, lowest first."""
    groups = by.argsort(stable=True).tensor_split(bins)
    return torch.stack([weights[rows] @ values[rows] / weights[rows].sum() for rows in groups])


def _ranks(values: Tensor) -> Tensor:
    return torch.from_numpy(rankdata(values.numpy()))
