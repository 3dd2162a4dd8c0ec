"""Steps that stand in for those of the loop, in controls and ablations."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np

from agents.questions import Question, pose
from graph.context import Context
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.catalogue import analysis_named, analysis_of
from tools.explain.reliability import as_relation
from tools.literature.query import Clause, Query
from tools.literature.scope import BANDS
from tools.realise.development import TrainedModel
from tools.realise.gate import gate
from tools.realise.portfolio import urgency
from tools.realise.probe import probe
from tools.realise.retrain import is_finite, sham_of
from tools.realise.stopping import stop_reason
from tools.records.admissible import AdmissibleSet, Null, Ordering, Signed
from tools.records.explanation import Variable
from tools.records.knowledge import Finding, StudyScope, Topic
from tools.records.revision import Constraint, Gate, LoopRecord, Probe, Projection, Trial
from tools.records.summary import LoopSummary, StopReason
from tools.revise.align import align_on
from tools.revise.project import project
from tools.settings import ExplainSettings, RealiseSettings, ReviseSettings

STRONG = 5.0  # in scales, where the loop's own margin is one


def opposite(record: LoopRecord, settings: ReviseSettings) -> LoopRecord:
    """The loop's revision, the other way. A relation of several values has an opposite only if it is an order."""
    record = project(record, settings)
    if not record.is_open:
        return record
    if len(record.aligned.relation) == 1:
        # Pushed past zero, a family's importance would grow again.
        start = record.aligned.relation[0]
        return aimed_at(record, push(start, max(-shift(record), analysis_of(record.variable).least - start)))
    if isinstance(record.allowed, Ordering):
        return aimed_at(record, Ordering(sign=1 if record.allowed.sign < 0 else -1))
    return record.closed("not_compiled", "This relation has no opposite.")


def direct(record: LoopRecord, settings: ReviseSettings) -> LoopRecord:
    """Evidence as a loss: a push of one size in the reported direction, whatever the model or the cohort says."""
    if isinstance(record.allowed, Signed):
        return aimed_at(record, push(record.aligned.relation[0], record.allowed.sign * STRONG * record.aligned.scale))
    return aimed_at(record, Null(bound=0) if isinstance(record.allowed, Null) else record.allowed)


def stronger(record: LoopRecord, settings: ReviseSettings) -> LoopRecord:
    """The loop's revision, to a target deep inside the set and not on its edge."""
    record = project(record, settings)
    if record.is_open and isinstance(allowed := record.allowed, Signed):
        return aimed_at(record, push(allowed.boundary, allowed.sign * STRONG * record.aligned.scale))
    return aimed_at(record, Null(bound=0)) if record.is_open and isinstance(record.allowed, Null) else record


def shift(record: LoopRecord) -> float:
    """How far a revision moves the first value of its relation."""
    return record.projected.target[0] - record.aligned.relation[0]


def push(start: float, distance: float) -> Signed:
    return Signed(sign=1 if distance > 0 else -1, margin=abs(distance), origin=start)


def aimed_at(record: LoopRecord, admissible: AdmissibleSet) -> LoopRecord:
    relation = np.array(record.aligned.relation)
    target = as_relation(admissible.project(relation))
    gap = round(analysis_of(record.variable).discrepancy(relation, np.array(target)) / record.aligned.scale, 4)
    record = record.having(admissible=admissible, projection=Projection(target=target, gap=gap))
    return record if gap else record.closed("consistent", "The model is already there.")


ProbeStep = Callable[[LoopRecord, TrainedModel, RealiseSettings], LoopRecord]
LOOKALIKES = 10  # a random target is drawn from the families that are nearest in size


def on_random_family(
    record: LoopRecord, parent: TrainedModel, settings: RealiseSettings, then: ProbeStep = probe
) -> LoopRecord:
    """Other edges, about as many. A revision of the whole model has none, and becomes a signed response."""
    atlas, variable = parent.data.atlas, record.variable
    own = atlas.edges(variable)
    families = atlas.family_variables(variable.analysis if len(own) else "signed_response")
    others = [family for family in families if not np.isin(atlas.edges(family), own).any()]
    if not others:
        return record.closed("not_compiled", "Every family shares edges with it.")
    draw = random.Random(f"{parent.data.seed} {variable.id}")
    draw.shuffle(others)
    others.sort(key=lambda family: abs(math.log(len(atlas.edges(family)) / (len(own) or atlas.mask([]).size))))
    moved = _moved(record, draw.choice(others[:LOOKALIKES]), parent)
    return then(moved, parent, settings) if moved.is_open else moved


def on_wider_family(record: LoopRecord, parent: TrainedModel, settings: RealiseSettings) -> LoopRecord:
    """The smallest family that holds the revision's edges and others too, if there is one."""
    atlas = parent.data.atlas
    own = atlas.edges(record.variable)
    wider = [
        family
        for family in atlas.family_variables(record.variable.analysis)
        if 0 < len(own) < len(edges := atlas.edges(family)) and np.isin(own, edges).all()
    ]
    if wider:
        record = _moved(record, min(wider, key=lambda family: len(atlas.edges(family))), parent)
    return probe(record, parent, settings) if record.is_open else record


def _moved(record: LoopRecord, variable: Variable, parent: TrainedModel) -> LoopRecord:
    """A push of the same direction and as many scales. It starts from loop 0, so that it is made only once."""
    first = parent.data.first.training

    def aligned(applied: TrainedModel) -> LoopRecord:
        moved = record.having(variable=variable)
        return align_on(moved, record.aligned.ages, (), applied.training, first, ReviseSettings(fewest_subjects=2))

    origin, now = aligned(parent.data.first), aligned(parent)
    if not now.is_open:
        return now
    distance = math.copysign(record.projected.gap * now.aligned.scale, shift(record))
    return aimed_at(now, push(origin.aligned.relation[0], distance))


NO_LIMIT = {"realise": {"most_probed": 10_000}}  # the limit is there to save probes


def unscreened(record: LoopRecord, applied: AppliedModel, settings: ExplainSettings) -> LoopRecord:
    return record


def any_study(topic: Topic, study: StudyScope, finding: Finding | None) -> None:
    """Animals, patients and children all count."""


def any_scope(record: LoopRecord, applied: AppliedModel, first: AppliedModel, settings: ReviseSettings) -> LoopRecord:
    """Evidence applies at all ages, to both sides, to any design, and to each single edge of its family."""
    return align_on(record, applied.atlas.ages, (), applied, first, settings)


def unprobed(record: LoopRecord, parent: TrainedModel, settings: RealiseSettings) -> LoopRecord:
    """Takes the first surrogate and the first budget on trust."""
    surrogates = analysis_of(record.variable).surrogates
    if not surrogates:
        return record.closed("not_compiled", "It has no surrogate that a model can be trained on.")
    mae, sham_mae = parent.validation.mae, sham_of(parent, 1, settings.probe_steps).validation.mae
    chosen = Trial(surrogate=next(iter(surrogates)), budget=settings.budgets[0])
    return record.having(probe=Probe(parent_mae=mae, sham_mae=sham_mae, trials=(), chosen=chosen))


def select_all(records: Sequence[LoopRecord], parent: TrainedModel, settings: RealiseSettings) -> list[LoopRecord]:
    return list(records)


def open_gate(
    parent: TrainedModel,
    child: TrainedModel,
    new: Sequence[Constraint],
    kept: Sequence[Constraint],
    settings: RealiseSettings,
) -> Gate:
    """Records what failed, and promotes any model whose weights are finite."""
    return gate(parent, child, new, kept, settings).model_copy(update={"passed": is_finite(child)})


def forget(kept: Sequence[Constraint], new: Sequence[Constraint]) -> list[Constraint]:
    return list(new)


def at_first_promotion(
    records: Sequence[LoopRecord], history: Sequence[LoopSummary], loops: int, *limits: int
) -> StopReason | None:
    """Only the parent is ever explained. As in the loop, a portfolio that was rejected gives way to a smaller one."""
    return "max_loops" if history[-1].promoted else stop_reason(records, history, loops, *limits)


def after_last_loop(
    records: Sequence[LoopRecord], history: Sequence[LoopSummary], loops: int, *limits: int
) -> StopReason | None:
    return "max_loops" if len(history) >= loops else None


ROUNDS = 6
Schedule = Mapping[Variable, int]
"""The round in which each target enters."""
ProjectStep = Callable[[LoopRecord, ReviseSettings], LoopRecord]


def schedule_of(revisions: Sequence[LoopRecord], loops: int) -> Schedule:
    """The most urgent first, over six rounds, or fewer where there are fewer revisions or loops."""
    rounds = min(ROUNDS, loops, len(revisions))
    ranked = enumerate(sorted(revisions, key=urgency))
    return {record.variable: 1 + place * rounds // len(revisions) for place, record in ranked}


def when_due(
    schedule: Schedule, again: bool, project: ProjectStep, record: LoopRecord, settings: ReviseSettings
) -> LoopRecord:
    """A target is revised in its own round and, with `again`, in later ones if it is still unmet."""
    enters = schedule.get(record.variable)
    if enters is not None and (record.loop == enters or (again and record.loop > enters)):
        return project(record, settings)
    return record.closed("not_selected", "It is not scheduled for this round.")


WORDS = {
    "increases": Clause(phrases=("increase", "increased", "higher", "greater", "stronger", "positively")),
    "decreases": Clause(
        phrases=("decrease", "decreased", "decline", "declined", "reduced", "lower", "weaker", "negatively")
    ),
}


def model_directions(run: Context) -> dict[Topic, str]:
    """The way in which the parent's signed response says that each family changes with age."""
    analysis, applied = analysis_named("signed_response"), run.model(0).training
    directions = {}
    for variable, band in product(run.atlas.family_variables(analysis.name), BANDS):
        if topic := analysis.topic(variable, band):
            (response,) = analysis.aggregate(analysis.operator(applied, variable, ALL_AGES))
            directions[topic] = "increases" if response > 0 else "decreases"
    return directions


def leading_question(directions: Mapping[Topic, str], topic: Topic) -> Question:
    """Each search also asks for a word of the model's direction."""
    neutral = pose(topic)
    if (way := directions.get(topic)) is None:
        return neutral
    queries = (
        Query(clauses=(*query.clauses, WORDS[way]), about=f"{query.about}: it {way} with age")
        for query in neutral.queries
    )
    return Question(f"{neutral.text} The model finds that it {way}.", tuple(queries))
