"""Response probing (C.8): a short training run, against a sham, shows whether a revision can be realised at all."""

from itertools import product

from tools.analyses.catalogue import analysis_of
from tools.realise import checks
from tools.realise.development import TrainedModel
from tools.realise.retrain import constraint_of, is_finite, retrain, sham_of
from tools.records.admissible import Signed
from tools.records.revision import Constraint, LoopRecord, Probe, Trial
from tools.settings import RealiseSettings

CHANGED_GAP = 1.0  # in scales: a revision whose gap has moved this far is a new one


def recall(record: LoopRecord, earlier: LoopRecord | None, promoted_in: int) -> LoopRecord:
    """A revision that failed is not probed again unchanged, and a probe of the present model is not repeated."""
    if earlier is None:
        return record
    if earlier.id == record.id:  # a review sent this loop back to the compiler
        return record.having(probe=earlier.probe).closed(earlier.outcome, earlier.reason)
    if not earlier.is_open and abs(earlier.projected.gap - record.projected.gap) < CHANGED_GAP:
        return record.closed("already_failed", f"It is unchanged since it failed as {earlier.id}. {earlier.reason}")
    return record.having(probe=earlier.probe) if earlier.is_open and earlier.loop > promoted_in else record


def probe(record: LoopRecord, parent: TrainedModel, settings: RealiseSettings) -> LoopRecord:
    analysis = analysis_of(record.variable)
    if not analysis.surrogates:
        return record.closed("not_compiled", f"{analysis.title} has no surrogate that a model can be trained on.")
    trials = []
    for surrogate, budget in product(analysis.surrogates, settings.budgets):
        trials.append(_trial(constraint_of(record, surrogate, budget), parent, settings))
        if not trials[-1].failures and trials[-1].closure >= settings.full_closure:
            break
    chosen = max((trial for trial in trials if not trial.failures), key=lambda trial: trial.closure, default=None)
    result = Probe(
        parent_mae=parent.validation.mae,
        sham_mae=sham_of(parent, 1, settings.probe_steps).validation.mae,
        trials=tuple(trials),
        chosen=chosen,
    )
    if chosen is None:
        return record.having(probe=result).closed("probe_failed", f"In the first trial, {trials[0].failures[0]}.")
    if settings.probe_opposite and analysis.signed and isinstance(record.admissible, Signed):
        opposite = _trial(reversed_constraint(record, chosen), parent, settings)
        imposed = None  # a push that did not take place says nothing
        if opposite.mae is not None and opposite.closure >= settings.closure:
            imposed = opposite.mae <= checks.mae_limit(parent, settings)
        result = result.model_copy(update={"opposite": opposite, "imposed": imposed})
    return record.having(probe=result)


def reversed_constraint(record: LoopRecord, trial: Trial) -> Constraint:
    """A push of the same size the other way, for a scalar relation."""
    constraint = constraint_of(record, trial.surrogate, trial.budget)
    (relation,), (target,) = record.aligned.relation, record.projected.target
    mirrored = Signed(sign=1 if target < relation else -1, margin=abs(target - relation), origin=relation)
    return constraint.model_copy(update={"admissible": mirrored, "inward": (float(mirrored.sign),)})


def _trial(constraint: Constraint, parent: TrainedModel, settings: RealiseSettings) -> Trial:
    child, sham = retrain(parent, [constraint], 1, settings.probe_steps), sham_of(parent, 1, settings.probe_steps)
    if not is_finite(child):
        return Trial(surrogate=constraint.surrogate, budget=constraint.budget, failures=(checks.NOT_FINITE,))
    moved = checks.movement(constraint, parent.validation, sham.validation, child.validation)
    drift, drifted = checks.off_target(parent, child, [constraint])
    return Trial(
        surrogate=constraint.surrogate,
        budget=constraint.budget,
        movement=moved,
        mae=child.validation.mae,
        drift=drift,
        failures=(
            *checks.prediction_failures(child.validation.mae, checks.mae_limit(parent, settings)),
            *checks.target_failures("the target", moved, settings),
            *checks.drift_failures(drift, drifted, settings),
        ),
    )
