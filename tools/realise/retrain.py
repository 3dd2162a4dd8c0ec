"""Training on from a parent with constraints as penalties (Eq. 63-65, C.7). With none, the result is the sham."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from model.errors import TrainingError
from model.predictors.network import Network
from model.training.descent import Vector, continue_training, dot, gradient
from tools.analyses.analysis import Surrogate
from tools.analyses.catalogue import analysis_of
from tools.explain.reliability import as_relation, relation_of
from tools.realise.blend import BLEND, blended
from tools.realise.development import TrainedModel
from tools.records.admissible import Proportional
from tools.records.revision import Constraint, LoopRecord

FULL_PULL = 0.6  # the share of a violation that one step removes, at full budget and confidence
INSET = 0.25  # in scales: aiming at the boundary itself would leave half of the seeds just outside


def constraint_of(record: LoopRecord, surrogate: str, budget: float, reach: float = 1.0) -> Constraint:
    inward = np.subtract(record.projected.target, record.aligned.relation)
    return Constraint(
        record=record.id,
        variable=record.variable,
        ages=record.aligned.ages,
        admissible=record.allowed,
        inward=as_relation(inward / np.linalg.norm(inward)),
        scale=record.aligned.scale,
        confidence=record.confidence or 0.0,
        surrogate=surrogate,
        budget=budget,
        slack=(1 - reach) * float(np.linalg.norm(inward)),
    )


@dataclass(frozen=True)
class CalibratedSurrogate:
    """A surrogate, shifted so that on one model it reads what the original operator does."""

    surrogate: Surrogate
    offset: Tensor  # S x K
    gradients: list[Vector]  # one for each of the K entries

    @classmethod
    def on(cls, model: TrainedModel, constraint: Constraint) -> "CalibratedSurrogate":
        variable, ages, analysis = constraint.variable, constraint.ages, analysis_of(constraint.variable)

        def build() -> "CalibratedSurrogate":
            surrogate = analysis.surrogates[constraint.surrogate](model.training, variable, ages)
            free = model.network.clone().requires_grad_()
            value, measured = surrogate(free), analysis.alone(model.training, variable, ages)
            common = relation_of(analysis, measured)
            if common is not None:  # on the few people that a seed left out, its own value is mostly noise
                measured = np.where(np.isfinite(measured) & (not analysis.out_of_fold), measured, common)
            return cls(surrogate, value.new_tensor(measured) - value.detach(), [gradient(free, v) for v in value.T])

        return model.lately((variable, ages, constraint.surrogate), build)


class Violation:
    """Half the squared distance to the set, with a multiplier that grows for as long as the constraint is unmet.

    A fixed weight would stop short, where the pull of the prediction loss balances it.
    """

    def __init__(self, constraint: Constraint, calibrated: CalibratedSurrogate, stiffness: Tensor) -> None:
        self.admissible, self.surrogate = constraint.admissible, calibrated.surrogate
        self.offset = calibrated.offset - INSET * constraint.scale * calibrated.offset.new_tensor(constraint.inward)
        self.pull = FULL_PULL * min(1.0, constraint.budget * constraint.confidence)
        self.weight = self.pull / stiffness
        self.slack, self.multiplier = constraint.slack, torch.zeros_like(self.offset)

    def __call__(self, network: Network) -> Tensor:
        value = self.surrogate(network) + self.offset + self.multiplier
        plain = value.detach().double().nan_to_num().cpu().numpy()
        outside = plain - np.stack([self.admissible.project(seed) for seed in plain])
        allowed = (self.slack / np.linalg.norm(outside, axis=1, keepdims=True).clip(1e-30)).clip(max=1)
        excess = value - value.new_tensor(plain - (1 - allowed) * outside)
        self.multiplier = self.multiplier.lerp(excess.detach(), self.pull / 2)
        return self.weight * excess.square().sum(1) / 2


def penalties(model: TrainedModel, constraints: Sequence[Constraint]) -> list[Violation]:
    """A weight is divided by how far one step moves its surrogate, counting those that push the same weights."""
    if not constraints:
        return []
    calibrated = [CalibratedSurrogate.on(model, each) for each in constraints]
    response = _response(model, calibrated)
    sizes = [len(each.gradients) for each in calibrated]
    own = [block.amax(1, keepdim=True) for block in response.diagonal(dim1=1, dim2=2).split(sizes, 1)]
    unit = (
        torch.cat([block.expand(-1, size) for block, size in zip(own, sizes, strict=True)], 1).clamp(min=1e-20).sqrt()
    )
    stiffness = ((response.abs() / unit[:, None]).sum(2) * unit).clamp(min=1e-20).split(sizes, 1)
    return [Violation(c, h, block.amax(1)) for c, h, block in zip(constraints, calibrated, stiffness, strict=True)]


def gradient_cosines(model: TrainedModel, constraints: Sequence[Constraint]) -> np.ndarray:
    """For each two constraints, how far a step that helps one helps the other: from -1 to 1, averaged over seeds."""
    response = _response(model, [CalibratedSurrogate.on(model, each) for each in constraints])
    inward = torch.block_diag(*(response.new_tensor([each.inward]) for each in constraints))
    response = inward @ response @ inward.T
    length = response.diagonal(dim1=1, dim2=2).clamp(min=1e-20).sqrt()
    return (response / length[:, None] / length[:, :, None]).mean(0).cpu().numpy()


def _response(model: TrainedModel, calibrated: Sequence[CalibratedSurrogate]) -> Tensor:
    """S x M x M, over all the surrogates' entries: how much a step along one's gradient moves another."""
    gradients = [each for surrogate in calibrated for each in surrogate.gradients]
    steps = [model.data.metric.step(each) for each in gradients]
    return torch.stack([torch.stack([dot(step, each) for each in gradients], 1) for step in steps], 1)


def retrain(parent: TrainedModel, constraints: Sequence[Constraint], rounds: int, steps: int) -> TrainedModel:
    """Where the loss and the penalties move different weights, the sham has already done the loss's part."""
    for each in constraints:
        if isinstance(each.admissible, Proportional) and each.budget:
            parent = blended(parent, each.admissible, each.ages, each.budget)
    constraints = [each for each in constraints if each.surrogate != BLEND]
    model, data = parent, parent.data
    if not (constraints or parent.network.descends):  # a closed form has nothing left to learn
        return TrainedModel(parent.network, data)
    from_sham = bool(constraints and data.metric.exact)
    network = (sham_of(parent, rounds, steps) if from_sham else parent).network
    for number in range(rounds):
        network = continue_training(
            network,
            data.training,
            data.metric,
            penalties(model, constraints),
            steps=steps,
            batch=0 if from_sham else data.batch,
            seed=data.seed + number,
        )
        model = TrainedModel(network, data)
        if not is_finite(model):
            break
    return model


def sham_of(parent: TrainedModel, rounds: int, steps: int) -> TrainedModel:
    """The same batches and steps with no constraint. One sham serves every revision of a parent."""
    return parent.once(("sham", rounds, steps), lambda: require_finite(retrain(parent, (), rounds, steps)))


def require_finite(model: TrainedModel) -> TrainedModel:
    """For a control, which cannot be rejected as a candidate can."""
    if not is_finite(model):
        raise TrainingError(
            "Training on from the parent gave weights that are not finite. Check the predictor's output."
        )
    return model


def is_finite(model: TrainedModel) -> bool:
    return all(weights.isfinite().all() for weights in model.network.parameters())
