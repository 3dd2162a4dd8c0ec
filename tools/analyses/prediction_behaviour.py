"""Prediction behaviour: how the error varies over the age range."""

import numpy as np
from torch import Tensor

from tools.analyses.analysis import sign_of
from tools.analyses.applied import AppliedModel
from tools.analyses.outputs import OutputAnalysis, Outputs, bin_means, weighted_slope
from tools.records.admissible import AdmissibleSet, Interval, Null, Ordering, Signed
from tools.records.explanation import Variable
from tools.records.knowledge import Ages, KnowledgeRecord

QUARTERS_LENGTH = 1.9  # of the mean ages of four quarters as a vector, in SDs: 1.86 if normal, 1.94 if uniform


class PredictionAnalysis(OutputAnalysis):
    family = "prediction behaviour"
    measure = "gap_vs_age"
    tracked, ideal = True, 0.0
    trained_by = ("smooth_statistic",)


class SlopeError(PredictionAnalysis):
    """The slope of predicted on true age, less one. Below zero, predictions are compressed towards the mean."""

    title = "Prediction-slope error"

    def statistic(self, outputs: Outputs) -> Tensor:
        return weighted_slope(outputs.predicted, outputs.people.ages, outputs.people.weights)[None] - 1

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        """Reports of regression to the mean describe compression, and so cannot demand its removal. A null can."""
        if sign := sign_of(knowledge):
            return Interval(low=-1.0, high=0.0) if sign < 0 else Signed(sign=1)
        return Null(bound=margin) if knowledge.status == "null" else None


class AgeBinBias(PredictionAnalysis):
    """The mean gap in each quarter of the age range, in standard deviations of age."""

    title, table_5_scale = "Age-bin bias", "positive"
    size = 4

    def statistic(self, outputs: Outputs) -> Tensor:
        people = outputs.people
        return bin_means(outputs.predicted - people.ages, people.ages, self.size, people.weights)

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        if sign := sign_of(knowledge):
            return Ordering(sign=sign)
        return Null(bound=margin) if knowledge.status == "null" else None

    def sized(self, knowledge: KnowledgeRecord, ages: Ages) -> AdmissibleSet | None:
        """No more bias than the steepest slope that is allowed would give."""
        return Null(bound=QUARTERS_LENGTH * max(map(abs, knowledge.bounds))) if knowledge.bounds else None

    def progress(
        self, applied: AppliedModel, variable: Variable, ages: Ages, admissible: AdmissibleSet | None
    ) -> tuple[np.ndarray, float | None]:
        if isinstance(admissible, Ordering):
            return super().progress(applied, variable, ages, admissible)
        return np.abs(self.operator(applied, variable, ages)).mean(1), self.ideal
