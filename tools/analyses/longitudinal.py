"""Longitudinal consistency: what a model predicts from one visit to the next.

Each analysis names the one measure that can constrain it, so that evidence on a group's average never becomes a
demand on every person (F.2.7).
"""

from typing import ClassVar

import torch
from torch import Tensor

from tools.analyses.analysis import AboveChance, sign_of
from tools.analyses.outputs import OutputAnalysis, Outputs, bin_means, correlation, weighted_slope
from tools.records.admissible import AdmissibleSet, Null
from tools.records.knowledge import Design, KnowledgeRecord


class LongitudinalAnalysis(OutputAnalysis):
    family = "longitudinal consistency"
    design: ClassVar[Design | None] = "longitudinal"


class MeanChange(AboveChance, LongitudinalAnalysis):
    """Predicted years for each elapsed year, in the group as a whole."""

    title = "Mean predicted change"
    measure, ideal = "mean_change", 1.0
    trained_by = ("smooth_statistic", "every_weight")  # a gain carries over to new people, and each edge's weight less

    def statistic(self, outputs: Outputs) -> Tensor:
        people, weights = outputs.people, outputs.people.pair_weights
        return (weights @ people.change(outputs.predicted) / (weights @ people.change(people.ages)))[None]


class TemporalDirection(AboveChance, LongitudinalAnalysis):
    """The share of people who look older at their next visit."""

    title = "Temporal direction accuracy"
    neutral, measure = 0.5, "individual_direction"
    tracked, ideal = True, 1.0

    def statistic(self, outputs: Outputs) -> Tensor:
        change = outputs.people.change(outputs.predicted)
        if outputs.smooth:  # from the mean and spread of all changes, and not from the few near zero
            return torch.special.ndtr(change.mean() / (change.std() + 1e-9))[None]
        return (outputs.people.pair_weights @ outputs.positive(change))[None]


class DeltaErrorDispersion(LongitudinalAnalysis):
    """How much the error of predicted change differs between short, middling and long intervals."""

    title, table_5_scale = "Interval delta-error dispersion", "positive"
    resolution, measure = 0.01, "individual_magnitude"
    compares_intervals, trained_by = True, ("every_weight",)
    tracked, ideal = True, 0.0

    def statistic(self, outputs: Outputs) -> Tensor:
        people = outputs.people
        errors, intervals = people.change(outputs.predicted - people.ages), people.change(people.ages)
        if outputs.smooth:  # the part of the error that grows with the interval, beside a fixed noise
            trend = intervals * (errors @ intervals) / (intervals @ intervals)
            errors = (trend.square() + 2 / torch.pi * (errors - trend).detach().var() + 1e-18).sqrt()
        return bin_means(errors.abs(), intervals, 3, people.pair_weights).std(correction=0)[None]

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        """If each person's change keeps pace with time, its error does not depend on the interval."""
        return Null(bound=margin) if sign_of(knowledge) == 1 else None


class ResidualConsistency(AboveChance, LongitudinalAnalysis):
    """The correlation between visits of the gap, once its trend with age is removed."""

    title, table_5_scale = "Residual retest consistency", "correlation"
    measure, design, ideal = "gap_reliability", None, 1.0

    def statistic(self, outputs: Outputs) -> Tensor:
        people = outputs.people
        residual = outputs.predicted - weighted_slope(outputs.predicted, people.ages, people.weights) * people.ages
        return correlation(residual[people.earlier], residual[people.later])[None]
