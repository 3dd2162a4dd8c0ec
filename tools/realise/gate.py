"""Cross-seed promotion (C.10)."""

from collections.abc import Sequence

import numpy as np

from tools.analyses.pattern import haufe_pattern
from tools.evaluate.intervals import bootstrap_interval
from tools.evaluate.targets import what_changed
from tools.explain.reliability import as_relation
from tools.literature.scope import band_of
from tools.realise import checks
from tools.realise.blend import BLEND
from tools.realise.development import TrainedModel
from tools.realise.retrain import is_finite, sham_of
from tools.realise.verdict import preference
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
    sham, limit = sham_of(parent, settings.rounds, settings.steps), checks.mae_limit(parent, settings)
    result = Gate(
        passed=False,
        failures=(checks.NOT_FINITE,),
        first_mae=parent.data.first.validation.mae,
        parent_mae=before.mae,
        sham_mae=sham.validation.mae,
        mae_limit=limit,
    )
    if not is_finite(child):
        return result

    found = preference(sham, child, parent=parent) if settings.gives_verdicts else None
    costs = checks.prediction_failures(parent, child, new, settings)
    failures, targets = [*checks.preference_failures(found, settings), *costs], []
    for constraint in new:
        moved = checks.judged_movement(constraint, parent, sham, child, settings)
        failures += checks.target_failures(constraint.record, constraint, moved, settings)
        if moved:
            pattern = _association_change(constraint, parent, child)
            targets.append(TargetResult(record=constraint.record, movement=moved, pattern=pattern))
    for constraint in kept:
        if moved := checks.judged_movement(constraint, parent, sham, child, settings):
            reached = np.mean(moved.parent_gaps) if constraint.reached is None or settings.paper else constraint.reached
            if np.mean(moved.revised_gaps) - reached > settings.slip:
                failures.append(f"it undid the accepted revision {constraint.record}")
    drift, drifted = checks.off_target(parent, child, [*new, *kept])
    failures += checks.drift_failures(drift, drifted, found, settings)
    return result.model_copy(
        update={
            "passed": not failures,
            "failures": tuple(failures),
            "mae": after.mae,
            "mae_change": bootstrap_interval(after.errors - before.errors, before.scans.subjects, parent.data.seed),
            "targets": tuple(targets),
            "drift": drift,
            "drifted": drifted,
            "preference": found,
            "repair": after.mae > limit and not costs,
            "change": what_changed(before, after),
        }
    )


def _association_change(constraint: Constraint, parent: TrainedModel, child: TrainedModel) -> tuple[float, ...] | None:
    if constraint.variable.a is None:
        return None
    number = parent.data.atlas.family_number(constraint.variable)
    values = [np.median(haufe_pattern(model.held_out, constraint.ages)[:, number]) for model in (parent, child)]
    return as_relation(np.array(values)) if np.isfinite(values).all() else None


def with_gaps_reached(constraints: Sequence[Constraint], passed: Gate) -> list[Constraint]:
    """Slip is measured from where a revision stood when it was promoted, so that small slips cannot add up."""
    gaps = {target.record: float(np.mean(target.movement.revised_gaps)) for target in passed.targets}
    return [each.model_copy(update={"reached": gaps.get(each.record, each.reached)}) for each in constraints]


def maintain(kept: Sequence[Constraint], new: Sequence[Constraint]) -> list[Constraint]:
    """The constraints that hold from now on. A revision replaces an earlier one of the same variable and band.

    A table's share is in the weights already, so it is only watched for slipping.
    """
    kept = [each.model_copy(update={"budget": 0.0}) if each.surrogate == BLEND else each for each in kept]
    return list({(each.variable, band_of(each.ages)): each for each in (*kept, *new)}.values())
