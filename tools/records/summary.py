"""What a run found: summary.json."""

from typing import Literal

from model.settings import GraphTrial
from tools.records.base import Record
from tools.records.inquiry import Usage
from tools.records.revision import Change, Gate, Outcome

StopReason = Literal[
    "equilibrium",
    "nothing_actionable",
    "no_promotion",
    "progress_below_tolerance",
    "max_loops",
    "no_signal",
    "explained",
    "literature_unavailable",
]
STOPPED_BECAUSE: dict[StopReason, str] = {
    "equilibrium": "The model agrees with all the evidence that applies to it.",
    "nothing_actionable": "No revision was left to try.",
    "no_promotion": "No revision passed validation, several times in a row.",
    "progress_below_tolerance": "The last revision changed too little to go on.",
    "max_loops": "The run reached its limit of rounds (--loops).",
    "no_signal": "The model predicts age no better than chance, so there is nothing to explain.",
    "explained": "The model was only explained and checked, and no refinement was asked for.",
    "literature_unavailable": "Some questions could not be put to the literature, and the rest gave nothing to act on.",
}
Range = tuple[float, float]


class OverSeeds(Record):
    """E.1: the mean and sample standard deviation over the seeds for which a metric is defined."""

    mean: float
    sd: float | None
    seeds: int


class Difference(Record):
    """A paired difference in test MAE, with its subject-level 95% interval. Below zero is better."""

    mae: float
    interval: Range | None


class Agreement(Record):
    """The correlation, over families, of the model's out-of-fold associations with the evidence."""

    r: float
    families: int
    chance: float  # what one shuffle in twenty exceeds
    p: float


class NullTrials(Record):
    """Families whose response was reversed with no evidence, to see how many the gate would promote."""

    tried: int
    promoted: int


class Scores(Record):
    """One model on the test split. `mae` and `pcc` are of the seeds' average. None is undefined."""

    mae: float
    pcc: float | None = None
    confirmation: float | None = None
    faithfulness: float | None = None
    confirmation_floor: float | None = None  # the same two, of models fitted to shuffled ages
    faithfulness_floor: float | None = None
    pattern_agreement: Agreement | None = None
    csr: float | None = None
    aea: float | None = None
    progress: float | None = None  # over the promoted revisions
    drift: float | None = None

    mae_interval: Range | None = None
    pcc_interval: Range | None = None
    within_site_r: float | None = None  # where there are several sites
    within_site_r_interval: Range | None = None
    slope: float | None = None
    gap_age_correlation: float | None = None
    csr_untargeted: float | None = None
    aea_untargeted: float | None = None
    progress_all_targets: float | None = None  # over each of Table 7's targets that can be measured
    over_seeds: dict[str, OverSeeds] = {}
    denominators: dict[str, int] = {}


class LoopSummary(Record):
    loop: int
    promoted: bool
    validation_mae: float  # of the model that the loop left in place
    revisions: tuple[str, ...] = ()  # the records that were retrained on
    gate: Gate | None = None
    outcomes: dict[Outcome, int] = {}


class Evaluation(Record):
    test: dict[str, Scores]
    refined_minus: dict[str, Difference] = {}
    change: Change | None = None  # from the parent to the refined model
    test_subjects: int
    test_scans: int
    circular: bool  # CSR and AEA are scored on literature that also guided training


class Summary(Evaluation):
    format: int
    invented: bool  # the cohort and the literature are both made up, for practice
    stop_reason: StopReason
    selected_loop: int
    loops: tuple[LoopSummary, ...]
    first_validation_mae: float
    signal_p: float
    graph_trial: GraphTrial | None = None  # None where the settings named the architecture
    gate_null_rate: float | None = None
    gate_null_trials: NullTrials | None = None
    usage: Usage = Usage()
