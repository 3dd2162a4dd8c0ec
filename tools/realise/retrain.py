"""Training on from a parent under constraints (Eq. 65). With none, it is the sham."""

from collections.abc import Sequence

from model.errors import TrainingError
from model.training.descent import continue_training
from tools.realise.penalty import penalties
from tools.realise.workbench import Measured
from tools.records.revision import Constraint


def retrain(parent: Measured, constraints: Sequence[Constraint], rounds: int, steps: int) -> Measured:
    """Where the loss and the penalties move different weights, the sham has already done the loss's part."""
    model, bench = parent, parent.bench
    from_sham = bool(constraints and bench.metric.exact)
    network = (sham_of(parent, rounds, steps) if from_sham else parent).network
    for number in range(rounds):
        network = continue_training(
            network,
            bench.training,
            bench.metric,
            penalties(model, constraints),
            steps=steps,
            batch=0 if from_sham else bench.batch,
            seed=bench.seed + number,
        )
        model = Measured(network, bench)
        if not is_finite(model):
            break
    return model


def sham_of(parent: Measured, rounds: int, steps: int) -> Measured:
    """The same batches and steps with no constraint. One sham serves every revision of a parent."""
    return parent.once(("sham", rounds, steps), lambda: require_finite(retrain(parent, (), rounds, steps)))


def require_finite(model: Measured) -> Measured:
    """For a control, which cannot be rejected as a candidate can."""
    if not is_finite(model):
        raise TrainingError(
            "Training on from the parent gave weights that are not finite. Check the predictor's output."
        )
    return model


def is_finite(model: Measured) -> bool:
    return all(weights.isfinite().all() for weights in model.network.parameters())
