"""Response probing (C.8): a short training run, against a sham, shows whether a revision can be realised at all."""

from collections.abc import Iterator

import numpy as np

from tools.analyses.catalogue import analysis_of
from tools.realise import checks
from tools.realise.blend import BLEND, best_share, table_z
from tools.realise.development import TrainedModel
from tools.realise.retrain import constraint_of, is_finite, retrain, sham_of
from tools.realise.verdict import SITE_VARIANCE, effect_z, is_strong, preference, verdict_on
from tools.records.admissible import Proportional
from tools.records.revision import VERDICTS, LoopRecord, Probe, Trial
from tools.settings import RealiseSettings

CHANGED_GAP = 1.0  # in scales: a revision whose gap has moved this far is a new one


def recall(record: LoopRecord, earlier: LoopRecord | None, promoted_in: int) -> LoopRecord:
    """A revision that failed is not probed again unchanged, and a probe of the present model is not repeated."""
    if earlier is None:
        return record
    probed = record.having(probe=earlier.probe, verdict=earlier.verdict)
    if earlier.id == record.id:  # a review sent this loop back to the compiler
        return probed.closed(earlier.outcome, earlier.reason)
    if not earlier.is_open and abs(earlier.projected.gap - record.projected.gap) < CHANGED_GAP:
        return record.closed("already_failed", f"It is unchanged since it failed as {earlier.id}. {earlier.reason}")
    return probed if earlier.is_open and earlier.loop > promoted_in else record


def probe(record: LoopRecord, parent: TrainedModel, settings: RealiseSettings) -> LoopRecord:
    """Find a way to train the revision in, and give it a verdict. It stays open only if it can be promoted."""
    if isinstance(record.allowed, Proportional):
        return _probe_table(record, record.allowed, parent, settings)
    analysis = analysis_of(record.variable)
    if not analysis.surrogates:
        return record.closed("not_compiled", f"{analysis.title} has no surrogate that a model can be trained on.")
    effect = effect_z(record, parent) if settings.gives_verdicts else None
    if effect is not None and effect <= settings.preference_z and not is_strong(record, settings):
        return _too_weak(record, f"The cohort does not show the effect (z = {effect:.1f})", settings)
    trials = []
    for trial in _trials(record, parent, settings):
        trials.append(trial)
        if not trial.failures and trial.closure >= settings.full_closure * trial.reach:
            break
    return _judged(record, trials, parent, settings)


def _probe_table(
    record: LoopRecord, pattern: Proportional, parent: TrainedModel, settings: RealiseSettings
) -> LoopRecord:
    """A table must earn its weight on this cohort, and the data then choose its share."""
    ages = record.aligned.ages
    if (z := table_z(parent.data, pattern, ages, SITE_VARIANCE)) <= settings.preference_z:
        return record.closed("low_confidence", f"The table's pattern does not track age in this cohort (z = {z:.1f}).")
    if (share := best_share(parent, pattern, ages, settings.preference_z)) is None:
        reason = (
            "A blend with the table would change people outside its age band, and does not clearly help the cohort."
        )
        return record.closed("out_of_scope", reason)
    return _judged(record, [_trial(record, BLEND, share, 1.0, parent, settings)], parent, settings)


def _effect_z(record: LoopRecord, parent: TrainedModel) -> float | None:
    if isinstance(record.allowed, Proportional):
        return round(table_z(parent.data, record.allowed, record.aligned.ages, np.inf), 3)
    return effect_z(record, parent)


def _judged(record: LoopRecord, trials: list[Trial], parent: TrainedModel, settings: RealiseSettings) -> LoopRecord:
    chosen = max((trial for trial in trials if not trial.failures), key=lambda trial: trial.closure, default=None)
    sham_mae = sham_of(parent, 1, settings.probe_steps).validation.mae
    result = Probe(parent_mae=parent.validation.mae, sham_mae=sham_mae, trials=tuple(trials), chosen=chosen)
    found = (chosen or trials[0]).preference
    verdict = verdict_on(record, found, settings) if found else None
    if found and verdict == "opposed":
        return record.having(probe=result, verdict=verdict).closed(
            "cohort_disagrees", f"{VERDICTS[verdict][:-1]} ({found})."
        )
    if chosen is None:
        return record.having(probe=result).closed("probe_failed", f"In the first trial, {trials[0].failures[0]}.")
    if found and verdict is None:
        return _too_weak(record.having(probe=result), f"The cohort's own data do not settle it ({found})", settings)
    imposed = verdict == "imposed" if verdict else None
    return record.having(probe=result.model_copy(update={"imposed": imposed}), verdict=verdict)


def _too_weak(record: LoopRecord, because: str, settings: RealiseSettings) -> LoopRecord:
    return record.closed(
        "low_confidence",
        f"{because}, and evidence of confidence {record.known.confidence:.2f} imposes nothing: "
        f"{settings.strong_evidence:g} is needed.",
    )


def _trials(record: LoopRecord, parent: TrainedModel, settings: RealiseSettings) -> Iterator[Trial]:
    """Each surrogate at each budget. Where the whole revision moves its target but does harm, a part of it follows."""
    for surrogate in analysis_of(record.variable).surrogates:
        trial = first = _trial(record, surrogate, settings.budgets[0], 1.0, parent, settings)
        yield first
        if checks.preference_failures(first.preference, settings):
            continue
        for budget in settings.budgets[1:]:
            yield _trial(record, surrogate, budget, 1.0, parent, settings)
        for reach in () if settings.paper else settings.reaches:
            if trial.failures and trial.closure > settings.closure:
                yield (trial := _trial(record, surrogate, settings.budgets[0], reach, parent, settings))


def _trial(
    record: LoopRecord, surrogate: str, budget: float, reach: float, parent: TrainedModel, settings: RealiseSettings
) -> Trial:
    constraint = constraint_of(record, surrogate, budget, reach)
    # How far a statistic of outputs moves in new people shows only once it has been measured again.
    in_full = analysis_of(record.variable).out_of_fold and not settings.paper
    schedule = (settings.rounds, settings.steps) if in_full else (1, settings.probe_steps)
    child, sham = retrain(parent, [constraint], *schedule), sham_of(parent, *schedule)
    if not is_finite(child):
        return Trial(surrogate=surrogate, budget=budget, reach=reach, failures=(checks.NOT_FINITE,))
    moved = checks.judged_movement(constraint, parent, sham, child, settings)
    found = None
    if settings.gives_verdicts:
        found = preference(sham, child, parent=parent).model_copy(update={"effect_z": _effect_z(record, parent)})
    drift, drifted = checks.off_target(parent, child, [constraint])
    failures = [
        *checks.preference_failures(found, settings),
        *checks.prediction_failures(parent, child, [constraint], settings),
        *checks.target_failures("the target", constraint, moved, settings),
        *checks.drift_failures(drift, drifted, found, settings),
    ]
    return Trial(
        surrogate=surrogate,
        budget=budget,
        reach=reach,
        preference=found,
        movement=moved,
        mae=child.validation.mae,
        drift=drift,
        failures=tuple(failures or checks.chance_failures(constraint, sham, child, settings)),  # the slow check last
    )
