"""Fit a predictor to age alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch.optim.adamw import adamw

from model.cohort.splits import divide
from model.errors import TrainingError
from model.predictors.build import build_network
from model.predictors.network import Network
from model.predictors.two_path import TwoPath
from model.scans import Scans, chunks
from model.settings import GraphTrial, ModelSettings
from model.training.loop import train

MOST_STOPPING_SCANS = 256
TRIAL_PATIENCE = 3
TRIAL_ENTRIES, FEWEST_IN_A_TRIAL_BATCH = 2**18, 8  # of a batch, so that the trial stays short in a large atlas
# The graph path makes a run several times slower, and the same people choose its blend, which flatters it.
CLEAR_GAIN, LEAST_GAIN = 1.645, 0.05  # in standard errors (one-sided 5%), and as a share of the MAE


class EarlyStopping:
    """Keeps each seed's weights from the step that did best on the subjects it left out."""

    def __init__(self, network: Network, training: Scans, settings: ModelSettings) -> None:
        self.network, self.settings = network, settings
        left_out = [np.flatnonzero(mask) for mask in training.unseen(len(network.seeds))]
        count = min(MOST_STOPPING_SCANS, *map(len, left_out))
        rows = np.stack([own[np.linspace(0, len(own) - 1, count).astype(int)] for own in left_out])
        self.features = network.encoder(training.matrices)[rows]
        self.ages = training.tensor(training.ages[rows])
        self.best = torch.full_like(self.ages[:, 0], torch.inf)
        self.waited = torch.zeros_like(self.best)
        self.kept = {name: value.clone() for name, value in network.seed_state().items()}

    @torch.no_grad()
    def finished(self, step: int) -> bool:
        if step % self.settings.check_every and step < self.settings.max_steps:
            return False
        self.network.eval()
        losses = [self.network.loss(self.features[:, rows], self.ages[:, rows]) for rows in chunks(self.features)]
        self.network.train()
        loss = torch.cat(losses, 1).mean(1)
        # A seed that has stopped stays stopped, so that its result does not depend on its companions.
        better = (loss < self.best) & (self.waited < self.settings.patience)
        self.best, self.waited = torch.where(better, loss, self.best), torch.where(better, 0, self.waited + 1)
        for name, value in self.network.seed_state().items():
            self.kept[name][better] = value[better]
        return bool((self.waited >= self.settings.patience).all())

    def restore(self) -> None:
        """A seed whose loss turned NaN on the way goes back to its best finite weights, if it ever had any."""
        failed = [seed for seed, best in zip(self.network.seeds, self.best, strict=True) if not best.isfinite()]
        if failed:
            raise TrainingError(
                f"The loss of seed {', '.join(map(str, failed))} was never finite. "
                "Lower model.learning_rate, or check the predictor's output."
            )
        self.network.load_state_dict(self.kept, strict=False)


def fit_parent(
    training: Scans,
    seeds: Sequence[int],
    settings: ModelSettings,
    on_step: Callable[[], object] = lambda: None,
    whole: Network | None = None,
) -> Network:
    """`whole` is a like model of a split that has these scans and their baseline. It saves encoding them again."""
    if settings.needs_trial:
        settings = settings.with_graph(try_graph_path(training, seeds[0], settings).kept)
    network = build_network(settings, seeds, len(training.baseline)).to(training.matrices.device)
    scans = training.matrices
    network.encoder = whole.encoder.for_part(scans) if whole else network.encoder.fit(scans, training.baseline)
    network.age_mean.fill_(training.ages.mean())
    network.age_spread.fill_(training.ages.std())
    if network.descends:
        _descend(network, training, settings, on_step)
    network.complete(training)
    return network


def try_graph_path(training: Scans, seed: int, settings: ModelSettings) -> GraphTrial:
    """Train one seed briefly, and keep the graph path if it clearly lowers the error of the people left out."""
    one, steps = replace(training, left_out=training.unseen(1)[:1]), count()
    batch = min(settings.batch, max(FEWEST_IN_A_TRIAL_BATCH, TRIAL_ENTRIES // training.baseline.numel()))
    brief = {"max_steps": min(settings.trial_steps, settings.max_steps), "patience": TRIAL_PATIENCE, "batch": batch}
    both = fit_parent(one, [seed], settings.with_graph(True).model_copy(update=brief), steps.__next__)
    unseen = one.take(np.flatnonzero(one.unseen(1)[0]))
    with_graph, without = (
        pd.Series(np.abs(network.predict(unseen.matrices)[0].numpy(force=True) - unseen.ages))
        .groupby(unseen.subjects)
        .mean()
        for network in (both, cast(TwoPath, both).without_graph(one))
    )
    gains = without - with_graph
    return GraphTrial(
        kept=gains.mean() > max(CLEAR_GAIN * gains.sem(), LEAST_GAIN * without.mean()),
        steps=next(steps),
        people=len(gains),
        mae_without=without.mean(),
        mae_with=with_graph.mean(),
    )


def fit_linear(training: Scans, seeds: Sequence[int]) -> Network:
    """Our linear predictor, with each seed on its own four fifths of the people, whatever `training` leaves out."""
    masks = [divide(training.table, (0.2, 0.8), "subject", np.random.default_rng([seed, 1])) == 0 for seed in seeds]
    return fit_parent(replace(training, left_out=np.array(masks)), seeds, ModelSettings(architecture="linear"))


def _descend(network: Network, training: Scans, settings: ModelSettings, on_step: Callable[[], object]) -> None:
    stopping = EarlyStopping(network, training, settings)

    def finished(step: int) -> bool:
        on_step()
        return stopping.finished(step)

    network.train().requires_grad_()
    capturable = training.matrices.is_cuda and not settings.module  # a user's module may wait on the processor
    update = _adamw(network, settings, capturable)
    schedule = {"steps": settings.max_steps, "batch": settings.batch, "seed": network.seeds[0]}
    train(network, training, update, **schedule, penalties=(), finished=finished, capturable=capturable)
    stopping.restore()
    network.eval().requires_grad_(False)


def _adamw(network: Network, settings: ModelSettings, capturable: bool) -> Callable[[], None]:
    """The functional form, because making any `torch.optim.Optimizer` imports the compiler, which takes seconds."""
    states = {
        w: (torch.zeros_like(w), torch.zeros_like(w), w.new_zeros((), dtype=torch.float32))
        for w in network.parameters()
    }
    rates: dict[str, Any] = {
        "lr": settings.learning_rate,
        "weight_decay": settings.weight_decay,
        "beta1": 0.9,
        "beta2": 0.999,
    }

    @torch.no_grad()
    def update() -> None:
        moved = ((weight, weight.grad, *state) for weight, state in states.items() if weight.grad is not None)
        weights, gradients, means, squares, steps = map(list, zip(*moved, strict=True))
        adamw(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            capturable=capturable,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
            **rates,
        )

    return update
