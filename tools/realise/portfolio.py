"""A sparse portfolio (C.9): the most valuable revisions that do not get in each other's way."""

from collections.abc import Sequence

import numpy as np

from tools.realise.blend import BLEND
from tools.realise.checks import mae_limit
from tools.realise.development import TrainedModel
from tools.realise.retrain import constraint_of, gradient_cosines
from tools.records.revision import Constraint, LoopRecord
from tools.settings import RealiseSettings


def urgency(record: LoopRecord) -> tuple[float, str]:
    """A sort key that puts a whole table and then large, well-founded revisions first."""
    size = np.inf if record.known.pattern else (record.confidence or 0.0) * record.projected.gap
    return -size, record.id


def probed_constraint(record: LoopRecord) -> Constraint:
    return constraint_of(record, record.best_trial.surrogate, record.best_trial.budget, record.best_trial.reach)


def select(records: Sequence[LoopRecord], parent: TrainedModel, settings: RealiseSettings) -> list[LoopRecord]:
    """The same records, best first, with those that were not chosen closed."""
    ranked = sorted(records, key=lambda record: (urgency(record)[0] * record.best_trial.closure, urgency(record)))
    if table := next((record for record in ranked if record.best_trial.surrogate == BLEND), None):
        waits = f"The table's joint revision, {table.id}, changes the whole model, and so goes first."
        return [table, *(record.closed("not_selected", waits) for record in ranked if record is not table)]
    if not ranked:
        return []
    cosines = gradient_cosines(parent, [probed_constraint(record) for record in ranked])
    allowance = mae_limit(parent, settings) - parent.validation.mae
    chosen: list[int] = []
    for number, record in enumerate(ranked):
        cost = (record.best_trial.mae or 0.0) - parent.validation.mae
        clashes = (_clash(record, ranked[other], cosines[number, other], parent, settings) for other in chosen)
        reason = next(filter(None, clashes), None)
        if reason is None and len(chosen) == settings.portfolio:
            reason = f"The portfolio was full, at {settings.portfolio}."
        if reason is None and chosen and cost > allowance:
            reason = "With the revisions ahead of it, its cost in accuracy would pass the guardrail."
        if reason:
            ranked[number] = record.closed("not_selected", reason)
        else:
            chosen.append(number)
            allowance -= cost
    return ranked


def _clash(
    record: LoopRecord, other: LoopRecord, cosine: float, parent: TrainedModel, settings: RealiseSettings
) -> str | None:
    own, theirs = (parent.data.atlas.edges(each.variable) for each in (record, other))
    if cosine < settings.conflict:
        return f"Its gradient conflicts with that of {other.id} (cosine {cosine:.2f})."
    if cosine > settings.redundancy:
        return f"{other.id} asks for nearly the same change (cosine {cosine:.2f})."
    if len(np.intersect1d(own, theirs)) > settings.overlap * len(np.union1d(own, theirs)):
        return f"It shares most of its edges with {other.id}."
    return None
