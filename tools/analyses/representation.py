"""Representation geometry: what distances between latent vectors say of age and identity."""

from typing import ClassVar, cast

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor

from tools.analyses.analysis import AboveChance, Need, distortion, sign_of
from tools.analyses.applied import AppliedModel
from tools.analyses.outputs import MOST_PAIRED_SCANS, OutputAnalysis, Outputs, bin_means
from tools.evaluate.prediction import pcc
from tools.records.admissible import AdmissibleSet, Geometry
from tools.records.explanation import Variable
from tools.records.knowledge import Ages, KnowledgeRecord

AGE_GROUPS = 4


class RepresentationAnalysis(OutputAnalysis):
    family = "representation geometry"
    needs: ClassVar[tuple[Need, ...]] = ("latents",)

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        return float(np.minimum(super().faithfulness(applied, variable, relation), _carries_prediction(applied)))


class AgeDistance(AboveChance, RepresentationAnalysis):
    """The rank correlation of two people's latent distance with their difference in age."""

    title, table_5_scale = "Age-distance correlation", "correlation"
    measure, most_scans = "age_distance", MOST_PAIRED_SCANS
    # The nearest way to stretch the latent vector along age would stretch the predictions too, past the guardrail.
    trained_by = ("beside_prediction",)
    tracked, ideal = True, 1.0

    def statistic(self, outputs: Outputs) -> Tensor:
        ages, subjects = outputs.people.ages, outputs.people.subjects
        strangers = subjects[:, None] < subjects[None, :]
        distances = torch.cdist(outputs.latent, outputs.latent)[strangers]
        return outputs.rank_correlation(distances, (ages[:, None] - ages[None, :]).abs()[strangers])[None]


class AgeGeometry(RepresentationAnalysis):
    """The distances between the centres of the four quarters of the age range, over their mean."""

    title = "Age-group geometry"
    neutral, resolution, measure = 1.0, 0.05, "age_distance"
    size = AGE_GROUPS * (AGE_GROUPS - 1) // 2

    def statistic(self, outputs: Outputs) -> Tensor:
        distances = torch.pdist(bin_means(outputs.latent, outputs.people.ages, AGE_GROUPS, outputs.people.weights))
        return distances / distances.mean()

    def discrepancy(self, first: np.ndarray, second: np.ndarray) -> float:
        return distortion(first, second)

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        return Geometry(groups=AGE_GROUPS) if sign_of(knowledge) == 1 else None


class IntervalDistance(AboveChance, RepresentationAnalysis):
    """The rank correlation of one person's latent displacement with the time between the visits."""

    title, table_5_scale = "Interval-distance correlation", "correlation"
    measure, design = "interval_distance", "longitudinal"
    compares_intervals = True
    tracked, ideal = True, 1.0

    def statistic(self, outputs: Outputs) -> Tensor:
        people = outputs.people
        return outputs.rank_correlation(people.change(outputs.latent).norm(dim=1), people.change(people.ages))[None]


class CloserFraction(AboveChance, RepresentationAnalysis):
    """How often a person's next visit lies closer than a stranger's scan."""

    title = "Within-subject closer fraction"
    neutral, measure, most_scans = 0.5, "fingerprint", MOST_PAIRED_SCANS
    tracked, ideal = True, 1.0

    def statistic(self, outputs: Outputs) -> Tensor:
        people = outputs.people
        to_all = torch.cdist(outputs.latent[people.earlier], outputs.latent)
        closer = outputs.positive(to_all - people.change(outputs.latent).norm(dim=1, keepdim=True))
        strangers = (people.subjects[people.earlier, None] != people.subjects).double()
        return (people.pair_weights @ ((closer * strangers).sum(1) / strangers.sum(1)))[None]


class SeedAgreement(AboveChance):
    """The correlation of a seed's latent distances with the other seeds'. No one seed can be trained towards it."""

    title = "Agreement of geometry across seeds"
    family, needs = RepresentationAnalysis.family, ("latents",)
    measure = "model_agreement"

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        rows = applied.scans.spread_over_ages(MOST_PAIRED_SCANS, applied.scans.within(ages))
        agreement = torch.corrcoef(torch.stack([torch.pdist(own[rows]) for own in cast(Tensor, applied.latents)]))
        return ((agreement.sum(1, keepdim=True) - 1) / (applied.seeds - 1)).numpy()

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        return _carries_prediction(applied)


def _carries_prediction(applied: AppliedModel) -> float:
    """How well the latent vector gives the prediction, on other scans than its read-out was fitted to.

    A latent that the model does not use says nothing about the model.
    """

    def read_out() -> float:
        scores = []
        for latent, predicted in zip(cast(Tensor, applied.latents).numpy(), applied.predicted, strict=True):
            fitted = applied.scans.subjects % 4 > 0
            guess = RidgeCV(np.logspace(-6, 1, 8) * latent.var(0).sum() + 1e-30).fit(latent[fitted], predicted[fitted])
            scores.append(pcc(guess.predict(latent[~fitted]), predicted[~fitted]) or 0.0)
        return float(np.clip(np.mean(scores), 0, 1))

    return applied.once("read-out", read_out)
