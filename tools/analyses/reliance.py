"""How much of a prediction is site or head motion. No paper can bound these, but the user's own prior can."""

from torch import Tensor

from tools.analyses.applied import AppliedModel
from tools.analyses.catalogue import CATALOGUE, confounds_of
from tools.analyses.outputs import OutputAnalysis, Outputs
from tools.records.admissible import AdmissibleSet, Interval
from tools.records.explanation import Variable
from tools.records.knowledge import KnowledgeRecord


class Reliance(OutputAnalysis):
    """The share of the predictions' variance, given age, that a column explains beyond what it would by chance."""

    family = "prediction behaviour"
    ideal = 0.0

    @property
    def column(self) -> str:
        return CATALOGUE[self.name].column

    def variables(self, applied: AppliedModel) -> list[Variable]:
        return super().variables(applied) if self.column in confounds_of(applied.atlas.training.table) else []

    def statistic(self, outputs: Outputs) -> Tensor:
        without, given = (outputs.people.unexplained(outputs.predicted, each) for each in ((), (self.column,)))
        return (1 - given / (without + 1e-18))[None]

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        return Interval(low=-1.0, high=margin) if knowledge.status == "null" else None


class SiteReliance(Reliance):
    title, measure = "Reliance on site", "site_reliance"


class MotionReliance(Reliance):
    title, measure = "Reliance on motion", "motion_reliance"
