"""The training loop. Parent, sham, probe and retraining all run it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from model.devices import captured, seeded
from model.predictors.network import Network
from model.scans import Scans, chunks

Penalty = Callable[[Network], Tensor]
"""A differentiable cost for each seed. The loop knows nothing else about it."""


def train(
    network: Network,
    training: Scans,
    update: Callable[[], object],
    *,
    steps: int,
    batch: int,
    seed: int,
    penalties: Sequence[Penalty] = (),
    finished: Callable[[int], bool] = lambda step: False,
    capturable: bool = False,
) -> None:
    """Minimise prediction loss plus penalties (Eq. 65), in place. With a batch of 0, only the penalties.

    `update` moves the weights by their gradients. Seeds share no weight, so their losses just add.
    """
    features, ages = network.encoder(training.matrices), training.tensor(training.ages)
    batches = torch.from_numpy(_batches(network.seeds, training, steps, batch, seed)).to(features.device)
    # Each part is differentiated while it is still in the cache.
    parts = chunks(features[:1].expand(batch, -1, -1)) if network.divisible else [slice(None)]

    def step(rows: Tensor) -> None:
        network.zero_grad()
        for part in (rows[:, each] for each in parts):
            scans = features.index_select(0, part.flatten()).unflatten(0, part.shape)
            (network.loss(scans, ages[part]).sum() / batch).backward()
        for penalty in penalties:
            penalty(network).sum().backward()
        update()

    run = captured(step, features.device) if capturable else step
    with seeded(seed, features.device):  # for dropout in a user's module
        for done, rows in enumerate(batches, 1):
            run(rows)
            if finished(done):
                break
    network.zero_grad()


def _batches(seeds: Sequence[int], training: Scans, steps: int, batch: int, seed: int) -> np.ndarray:
    """Steps x S x batch rows. Each seed passes over its own subjects, in its own order."""
    orders = []
    for model_seed, left_out in zip(seeds, training.unseen(len(seeds)), strict=True):
        generator, own = np.random.default_rng([seed, model_seed]), np.flatnonzero(~left_out)
        epochs = [generator.permutation(own) for _ in range(steps * batch // len(own) + 1)]
        orders.append(np.concatenate(epochs)[: steps * batch].reshape(steps, batch))
    return np.stack(orders, 1)
