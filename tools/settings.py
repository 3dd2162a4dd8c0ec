"""The settings of explaining, revising and realising. docs/settings.md gives the reason for each default."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from tools.records.base import Record

Share = Annotated[float, Field(gt=0, lt=1)]


class ExplainSettings(Record):
    reproducibility: float = Field(0.7, ge=0, le=1)  # tau_rho: with five seeds, four must support the relation
    faithfulness: float = Field(0.7, ge=0, le=1)  # tau_F
    signal_alpha: float = Field(0.005, gt=0, le=1)  # strict, as the same subjects also chose the hyperparameters


class ReviseSettings(Record):
    """Margins and gaps are in units of a variable's spread over seeds at loop 0."""

    margin: NonNegativeFloat = 1.0  # m of Eq. 45 and b of Eq. 47
    resolution: NonNegativeFloat = 0.25  # epsilon_eq
    confidence: float = Field(0.5, ge=0, le=1)  # tau_w
    fewest_subjects: int = Field(10, ge=2)  # in the aligned ages; applicability is full at three times as many
    assumption_weight: float = Field(0.9, gt=0, le=1)  # for assumed ages, and again for an inferred network
    defer_to_cohort: bool = True


class RealiseSettings(Record):
    paper: bool = False  # the paper's own gate, portfolio and metrics

    budgets: tuple[PositiveFloat, ...] = Field((1.0, 0.25), min_length=1)  # tried in this order
    reaches: tuple[Share, ...] = (0.6, 0.35)  # of the gap, tried where closing all of it does harm
    probe_steps: PositiveInt = 12
    probe_opposite: bool = True
    most_probed: PositiveInt = 12  # revisions a loop
    full_closure: float = 0.7  # a trial that passes and closes this much of the gap ends the search

    portfolio: PositiveInt = 4
    overlap: float = Field(0.5, ge=0, le=1)  # the Jaccard index of two revisions' edges
    conflict: float = Field(-0.3, ge=-1, le=0)  # the cosine of their gradients
    redundancy: float = Field(0.9, ge=0, le=1)  # likewise

    rounds: PositiveInt = 2  # each begins by measuring the targets again with their own operators
    steps: PositiveInt = 16  # a round

    preference_z: PositiveFloat = 1.645  # one-sided 5%
    strong_evidence: float = Field(0.8, ge=0, le=1)  # the confidence that can impose a revision
    null_trials: NonNegativeInt = 20

    guardrail: NonNegativeFloat = 0.02  # epsilon_pred, as a share of validation MAE
    closure: float = Field(0.25, gt=0, le=1)  # epsilon_target, as a share of the gap
    seeds_moved: float = Field(0.8, gt=0, le=1)
    drift: float = Field(0.2, ge=0, le=1)  # epsilon_off, in the units of Eq. 106
    slip: NonNegativeFloat = 1.0  # how far an accepted revision may slide back, in units of its scale

    @property
    def gives_verdicts(self) -> bool:
        return self.probe_opposite and not self.paper
