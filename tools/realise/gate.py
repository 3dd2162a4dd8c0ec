"""Cross-seed promotion (C.10)."""

from collections.abc import Sequence

import numpy as np

from tools.analyses.catalogue import analysis_of
from tools.evaluate.intervals import bootstrap_interval
from tools.realise import checks
from tools.realise.development import TrainedModel
from tools.realise.retrain import is_finite, sham_of
from tools.records.revision import Constraint, Gate, TargetResult
from tools.settings import RealiseSettings


def gate(
    parent: TrainedModel,
    child: TrainedModel,
    new: Sequence[Constraint],
    kept: Sequence[Constraint],
    settings: RealiseSettings,
) -> Gate:
    """`new` are this loop's revisions, and `kept` the maintenance constraints."""
    before, after = parent.validation, child.validation
    sham, limit = sham_of(parent, settings.rounds, settings.steps).validation, checks.mae_limit(parent, settings)
    verdict = Gate(
        passed=False,
        failures=(checks.NOT_FINITE,),
        first_mae=parent.data.first.validation.mae,
        parent_mae=before.mae,
        sham_mae=sham.mae,
        mae_limit=limit,
    )
    if not is_finite(child):
        return verdict

    failures, targets = checks.prediction_failures(after.mae, limit), []
    for constraint in new:
        moved = checks.movement(constraint, before, sham, after)
        failures += checks.target_failures(constraint.record, moved, settings)
        if moved:
            analysis = analysis_of(constraint.variable)
            was, now = (analysis.pattern(applied, constraint.variable) for applied in (before, after))
            pattern = None if was is None or now is None else (was, now)
            targets.append(TargetResult(record=constraint.record, movement=moved, pattern=pattern))
    for constraint in kept:
        moved = checks.movement(constraint, before, sham, after)
        if moved and np.mean(moved.revised_gaps) - np.mean(moved.parent_gaps) > settings.slip:
            failures.append(f"it undid the accepted revision {constraint.record}")
    drift, drifted = checks.off_target(parent, child, [*new, *kept])
    failures += checks.drift_failures(drift, drifted, settings)
    return verdict.model_copy(
        update={
            "passed": not failures,
            "failures": tuple(failures),
            "mae": after.mae,
            "mae_change": bootstrap_interval(after.errors - before.errors, before.scans.subjects, parent.data.seed),
            "targets": tuple(targets),
            "drift": drift,
            "drifted": drifted,
        }
    )


def maintain(kept: Sequence[Constraint], new: Sequence[Constraint]) -> list[Constraint]:
    """The constraints that hold from now on. A revision replaces an earlier one of the same variable."""
    return list({constraint.variable: constraint for constraint in (*kept, *new)}.values())
