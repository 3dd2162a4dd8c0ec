"""The three conditions of Eq. 67: accuracy holds, the target moves, and little else does. Probe and gate apply them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.scans import Scans
from tools.analyses.applied import AppliedModel
from tools.analyses.catalogue import analysis_of
from tools.analyses.outputs import OutputAnalysis
from tools.analyses.reliance import Reliance
from tools.evaluate.change import Behaviour, drift, drift_distances, natural_thresholds
from tools.explain.reliability import as_relation
from tools.realise.blend import BLEND
from tools.realise.development import TrainedModel
from tools.realise.verdict import error_holds_in_sites, gains_within_sites
from tools.records.revision import Constraint, Movement, Preference
from tools.settings import RealiseSettings

NOT_FINITE = "training gave weights that are not finite"


def mae_limit(parent: TrainedModel, settings: RealiseSettings) -> float:
    return (1 + settings.guardrail) * min(model.validation.mae for model in _references(parent, settings))


def _references(parent: TrainedModel, settings: RealiseSettings) -> list[TrainedModel]:
    """The guardrail holds against loop 0 as well, so that small losses cannot add up, unless that had a shortcut."""
    first = parent.data.first
    lost = parent.validation.mae > (1 + settings.guardrail) * first.validation.mae
    return [parent] if lost and gains_within_sites(first, parent, settings) else [parent, first]


def judged_movement(
    constraint: Constraint, parent: TrainedModel, sham: TrainedModel, child: TrainedModel, settings: RealiseSettings
) -> Movement | None:
    """On the validation split and, for an analysis of outputs, on the people whom each seed left out too."""
    return movement(constraint, *(_judges(constraint, model, settings) for model in (parent, sham, child)))


def _judges(constraint: Constraint, model: TrainedModel, settings: RealiseSettings) -> AppliedModel:
    cross_validated = analysis_of(constraint.variable).out_of_fold and not settings.paper
    return model.held_out if cross_validated else model.validation


def movement(constraint: Constraint, parent: AppliedModel, sham: AppliedModel, child: AppliedModel) -> Movement | None:
    """None where some seed cannot be measured."""
    analysis = analysis_of(constraint.variable)
    values = [analysis.operator(applied, constraint.variable, constraint.ages) for applied in (parent, sham, child)]
    if not np.isfinite(values).all():
        return None
    gaps = np.array([[analysis.gap(v, constraint.admissible) for v in each] for each in values])
    before, shammed, after = gaps / constraint.scale
    outside = before > 0
    relations = [as_relation(analysis.aggregate(each)) for each in values]
    return Movement(
        parent=relations[0],
        sham=relations[1],
        revised=relations[2],
        parent_gaps=as_relation(before),
        sham_gaps=as_relation(shammed),
        revised_gaps=as_relation(after),
        closure=round(float((np.minimum(before, shammed) - after).sum() / before.sum()), 4) if outside.any() else 0.0,
        seeds_moved=float((after < shammed)[outside].mean()) if outside.any() else 0.0,
    )


def off_target(
    parent: TrainedModel, child: TrainedModel, constraints: Sequence[Constraint]
) -> tuple[float, tuple[str, ...]]:
    """Eq. 106, and the dimensions that moved. Predictions count only beyond what the targeted edges explain."""
    if any(each.surrogate == BLEND and each.budget for each in constraints):  # whose target is the whole brain
        return 0.0, ()
    data, variables = parent.data, [constraint.variable for constraint in constraints]
    scans, targeted = data.validation.sample, data.atlas.mask(variables)
    families = scans.tensor(np.array([data.atlas.direction(each) for each in variables]))

    def behaviour(model: TrainedModel, held: Tensor) -> Behaviour:
        return Behaviour(model.network.predict(held).double().cpu().numpy(), model.validation.importance())

    def for_any_child() -> tuple[Tensor, Behaviour, dict[str, float]]:
        held = _with_families_held(scans, families)
        natural = behaviour(data.natural, held)
        before = natural if parent is data.natural else behaviour(parent, held)
        return held, before, natural_thresholds(natural, scans.table, targeted)

    held, before, thresholds = scans.lately((parent.network, *variables), for_any_child, most=2)
    distances = drift_distances(before, behaviour(child, held), scans.table, targeted)
    share = drift(distances, thresholds)
    moved = tuple(name for name, values in distances.items() if (values > thresholds[name]).any())
    return 0.0 if share is None else round(float(share.mean()), 4), moved


def _with_families_held(scans: Scans, families: Tensor) -> Tensor:
    """The matrices, changed as little as holds the mean of each family (K x E masks) at the training mean."""
    if not families.any():
        return scans.matrices
    offsets = to_edges(scans.matrices - scans.baseline) @ families.T
    return scans.matrices - to_matrices(offsets @ torch.linalg.pinv(families @ families.T, hermitian=True) @ families)


def prediction_failures(
    parent: TrainedModel, child: TrainedModel, new: Sequence[Constraint], settings: RealiseSettings
) -> list[str]:
    """A pooled validation split shares a site shortcut, so the loss of one is excused by a gain within sites.

    Other revisions can spoil the scale of the predictions, which a correlation would not show. A blend cannot.
    """
    mae, is_blend = child.validation.mae, any(each.surrogate == BLEND for each in new)
    may_repair = any(_may_remove_a_shortcut(each) for each in new)
    for model in _references(parent, settings):
        if mae > (limit := (1 + settings.guardrail) * model.validation.mae) and not (
            may_repair
            and gains_within_sites(model, child, settings)
            and (is_blend or error_holds_in_sites(model, child, settings))
        ):
            return [f"validation MAE {mae:.3f} is past the guardrail of {limit:.3f}"]
    return []


def _may_remove_a_shortcut(constraint: Constraint) -> bool:
    """A demand on the outputs' slope, change or geometry names none, and so has no excuse for a loss."""
    analysis = analysis_of(constraint.variable)
    return isinstance(analysis, Reliance) or not isinstance(analysis, OutputAnalysis)


def preference_failures(found: Preference | None, settings: RealiseSettings) -> list[str]:
    return [f"the data prefer the opposite ({found})"] if found and found.z < -settings.preference_z else []


def target_failures(label: str, constraint: Constraint, moved: Movement | None, settings: RealiseSettings) -> list[str]:
    if moved is None:
        return [f"{label} cannot be measured on the validation split"]
    if not any(moved.parent_gaps):
        return [f"{label} is already admissible on the validation split"]
    if constraint.surrogate == BLEND:  # the data chose how far it goes
        return [] if moved.closure > 0 else [f"{label} came no nearer to the table"]
    if moved.closure < settings.closure:
        return [f"{label} closed {moved.closure:.0%} of its gap beyond the sham, and {settings.closure:.0%} is needed"]
    if moved.seeds_moved < settings.seeds_moved:
        return [f"{label} moved in {moved.seeds_moved:.0%} of the seeds, and {settings.seeds_moved:.0%} are needed"]
    return []


def chance_failures(
    constraint: Constraint, sham: TrainedModel, child: TrainedModel, settings: RealiseSettings
) -> list[str]:
    """All seeds meet the validation people, so they can agree on a gain that is only the luck of that sample."""
    analysis = analysis_of(constraint.variable)
    if settings.paper or not isinstance(analysis, OutputAnalysis):
        return []
    before, after = (_judges(constraint, model, settings) for model in (sham, child))
    if (z := analysis.movement_z(before, after, constraint.ages, constraint.inward)) > settings.preference_z:
        return []
    return [f"the target's gain may be the luck of these people (z = {z:.1f}, and {settings.preference_z:g} is needed)"]


def drift_failures(
    share: float, moved: Sequence[str], found: Preference | None, settings: RealiseSettings
) -> list[str]:
    """A change that held-out people prefer as a whole is no accident, however far it reaches."""
    if share <= settings.drift or (found and found.z > settings.preference_z):
        return []
    return [f"off-target drift {share:.2f} is above {settings.drift:g} ({', '.join(moved).replace('_', ' ')})"]
