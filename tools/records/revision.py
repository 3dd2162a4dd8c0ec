"""What happens to an explanation after the literature has answered (appendices B.5-C.10)."""

from collections.abc import Iterable
from typing import Any, Literal, Self, TypeVar

from tools.records.admissible import AdmissibleSet
from tools.records.base import Record, content_id
from tools.records.explanation import Association, Explanation, Relation, Variable
from tools.records.knowledge import Ages, KnowledgeRecord

T = TypeVar("T")

# In the order in which a record can meet them.
Outcome = Literal[
    "open",  # still on its way
    "unavailable",  # the cohort or the predictor cannot support the analysis
    "not_reproducible",
    "not_faithful",
    "descriptive",  # reliable, but raises no question for the literature
    "literature_unavailable",
    "insufficient_evidence",
    "mixed_evidence",
    "out_of_scope",
    "not_compiled",  # the evidence is about another quantity than the one that would be constrained
    "low_confidence",
    "cohort_disagrees",
    "consistent",
    "below_resolution",
    "joined",  # a table's row, which acts only in the joint revision of the whole pattern
    "not_tried",  # the model departs from the evidence, and `explain` retrains nothing
    "vetoed",
    "already_failed",
    "probe_failed",
    "not_selected",
    "rejected",
    "promoted",
]


Verdict = Literal["supported", "imposed", "opposed"]
VERDICTS: dict[Verdict, str] = {
    "supported": "The cohort's own data prefer it to its opposite.",
    "imposed": "It rests on the evidence alone, as the cohort's own data do not settle it.",
    "opposed": "The cohort's own data prefer its opposite.",
}


class Alignment(Record):
    """Where model and evidence are comparable (Eq. 43), and what the model does there."""

    ages: Ages
    subjects: int
    applicability: float
    relation: Relation
    scale: float  # the spread over seeds at loop 0, which is the unit of margins and gaps
    association: Association | None = None
    notes: tuple[str, ...] = ()


class Projection(Record):
    """The smallest revision (Eq. 52) and its size in units of the alignment's scale (Eq. 58)."""

    target: Relation
    gap: float


class Constraint(Record):
    """A revision in the form that training takes. It is kept for maintenance once promoted."""

    record: str
    variable: Variable
    ages: Ages
    admissible: AdmissibleSet
    inward: Relation  # the way from the parent's relation into the set
    scale: float
    confidence: float
    surrogate: str
    budget: float
    slack: float = 0.0  # how far short of the set it stops
    reached: float | None = None  # the seeds' mean gap when it was promoted, in scales


class Preference(Record):
    """How far held-out people prefer a revision to its opposite, as a z score. Below zero they prefer the opposite."""

    z: float
    people: int
    adjusted_for: tuple[str, ...] = ()
    effect_z: float | None = None  # of the claimed change with age, in the cohort's connectivity itself

    def __str__(self) -> str:
        given = f", given {' and '.join(self.adjusted_for)}" if self.adjusted_for else ""
        effect = "" if self.effect_z is None else f"; z = {self.effect_z:.1f} for the effect itself"
        return f"z = {self.z:.1f} in {self.people} held-out people{given}{effect}"


class Shift(Record):
    """The root mean square of a change in the seeds' average, and of the seeds' own spread before it."""

    moved: float
    seed_spread: float

    @property
    def beyond_noise(self) -> bool:
        return self.moved > self.seed_spread


class Change(Record):
    """What a revision changed for real people."""

    predictions: Shift  # in years
    correlation: float | None  # of the predictions before and after
    pattern: Shift | None  # of the families' associations, which are correlations
    attribution: Shift  # of the edges' importances, in multiples of their mean

    def __str__(self) -> str:
        parts = {"Predicted ages": self.predictions, "associations": self.pattern, "importances": self.attribution}
        moved = ", ".join(
            f"{name} moved by {shift.moved:.2g}{' years' * (shift is self.predictions)} "
            f"({'beyond' if shift.beyond_noise else 'within'} the seeds' spread of {shift.seed_spread:.2g})"
            for name, shift in parts.items()
            if shift
        )
        return f"{moved}."


class Movement(Record):
    """A target on validation data, under the original operator. Gaps are each seed's distance to the set (Eq. 61)."""

    parent: Relation
    sham: Relation
    revised: Relation
    parent_gaps: tuple[float, ...]
    sham_gaps: tuple[float, ...]
    revised_gaps: tuple[float, ...]
    closure: float  # the share of the gap that was closed beyond the sham
    seeds_moved: float  # the share of the seeds outside the set that came nearer than the sham


class Trial(Record):
    """One short training run with one surrogate and budget."""

    surrogate: str
    budget: float
    reach: float = 1.0  # the share of the gap that it aimed to close
    preference: Preference | None = None
    movement: Movement | None = None
    mae: float | None = None
    drift: float | None = None
    failures: tuple[str, ...] = ()

    @property
    def closure(self) -> float:
        return self.movement.closure if self.movement else 0.0


class Probe(Record):
    """The trials of one revision (C.8)."""

    parent_mae: float
    sham_mae: float
    trials: tuple[Trial, ...]
    chosen: Trial | None = None
    opposite: Trial | None = None  # in runs of format 1, which trained the opposite and gave no verdict
    imposed: bool | None = None


class TargetResult(Record):
    """One target of a gate. `pattern` is the family's Haufe pattern before and after, as a correlation."""

    record: str
    movement: Movement
    pattern: tuple[float, float] | None = None


class Gate(Record):
    """The three conditions of Eq. 67, on validation data. `mae_change` is a paired 95% interval."""

    passed: bool
    failures: tuple[str, ...]
    first_mae: float
    parent_mae: float
    sham_mae: float
    mae: float | None = None
    mae_limit: float
    mae_change: tuple[float, float] | None = None
    targets: tuple[TargetResult, ...] = ()
    drift: float | None = None
    drifted: tuple[str, ...] = ()
    preference: Preference | None = None
    repair: bool = False  # past the guardrail, but better within sites: what it lost was a site shortcut
    change: Change | None = None


class Review(Record):
    """A user's decision on a revision, or on papers behind it."""

    decision: Literal["accept", "veto"] | None = None
    vetoed_papers: tuple[str, ...] = ()
    note: str = ""


class LoopRecord(Record):
    """One explanation in one loop, as far as it got. A line of records.jsonl."""

    id: str
    loop: int
    variable: Variable
    outcome: Outcome = "open"
    reason: str = ""
    explanation: Explanation | None = None
    question: str | None = None
    knowledge: KnowledgeRecord | None = None
    alignment: Alignment | None = None
    admissible: AdmissibleSet | None = None
    confidence: float | None = None
    projection: Projection | None = None
    probe: Probe | None = None
    verdict: Verdict | None = None
    review: Review | None = None
    gate: Gate | None = None

    @property
    def is_open(self) -> bool:
        return self.outcome == "open"

    # A stage reads what the stages before it wrote through these, which fail if the record never got so far.
    @property
    def explained(self) -> Explanation:
        return _reached(self.explanation)

    @property
    def known(self) -> KnowledgeRecord:
        return _reached(self.knowledge)

    @property
    def aligned(self) -> Alignment:
        return _reached(self.alignment)

    @property
    def allowed(self) -> AdmissibleSet:
        return _reached(self.admissible)

    @property
    def projected(self) -> Projection:
        return _reached(self.projection)

    @property
    def best_trial(self) -> Trial:
        return _reached(_reached(self.probe).chosen)

    @property
    def key(self) -> str:
        """The same in every loop that asks for the same revision."""
        return content_id(self.variable.id, str(self.aligned.ages), self.allowed.model_dump_json())

    def having(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def closed(self, outcome: Outcome, reason: str) -> Self:
        return self.having(outcome=outcome, reason=reason)


def record_id(variable: Variable, loop: int) -> str:
    """The part after the dash is the same for one variable in every loop."""
    return f"{loop}-{variable.id}"


def still_open(records: Iterable[LoopRecord]) -> list[LoopRecord]:
    return [record for record in records if record.is_open]


def _reached(stage: T | None) -> T:
    if stage is None:
        raise ValueError("The record did not reach this stage.")
    return stage
