"""Fit a predictor to age alone."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from model.errors import TrainingError
from model.predictors.build import build_network
from model.predictors.network import Network
from model.scans import Scans, chunks
from model.settings import ModelSettings
from model.training.loop import train

MOST_STOPPING_SCANS = 256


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
    training: Scans, seeds: Sequence[int], settings: ModelSettings, on_step: Callable[[], None] = lambda: None
) -> Network:
    network = build_network(settings, seeds, len(training.baseline)).to(training.matrices.device)
    network.encoder.fit(training.matrices, training.baseline)
    network.age_mean.fill_(training.ages.mean())
    network.age_spread.fill_(training.ages.std())
    stopping = EarlyStopping(network, training, settings)

    def finished(step: int) -> bool:
        on_step()
        return stopping.finished(step)

    network.train().requires_grad_()
    optimiser = torch.optim.AdamW(
        network.parameters(),
        lr=settings.learning_rate,
        weight_decay=settings.weight_decay,
        fused=True,
        capturable=training.matrices.is_cuda and not settings.module,  # a user's module may wait on the processor
    )
    train(
        network, training, optimiser, steps=settings.max_steps, batch=settings.batch, seed=seeds[0], finished=finished
    )
    optimiser.zero_grad()
    stopping.restore()
    network.eval().requires_grad_(False).complete(training)
    return network
