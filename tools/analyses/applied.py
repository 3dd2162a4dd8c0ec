"""A predictor applied to one split: its predictions, gradients and importances, each computed once when needed."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import cast

import numpy as np
import torch
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.memo import Memo
from model.predictors.network import Network
from model.predictors.protocol import Output, Predictor, joined
from model.predictors.two_path import is_linear
from model.products import product
from model.scans import Scans, subject_weights
from tools.analyses.atlas import CohortAtlas
from tools.records.explanation import Variable
from tools.records.knowledge import Ages

ALL_AGES: Ages = (-np.inf, np.inf)
FEWEST_SAMPLED = 40


class AppliedModel(Memo):
    def __init__(
        self, predictor: Predictor, scans: Scans, atlas: CohortAtlas, parts: Sequence["AppliedModel"] = ()
    ) -> None:
        """`parts`, if given, have the same scans between them, and lend their outputs."""
        self._parts = parts
        self.predictor, self.scans, self.atlas = predictor, scans.sampled_for(predictor), atlas
        self.family_step: float | None = getattr(predictor, "family_step", None)
        self.resampled = not getattr(
            predictor, "refits", True
        )  # its seeds then differ in the people they are measured on
        self.seeds = len(predictor.seeds)

    @property
    def network(self) -> Network:
        """For surrogates and for randomisation, which need the weights."""
        return cast(Network, self.predictor)

    @cached_property
    def _outputs(self) -> Output:
        return (
            joined(part._outputs for part in self._parts)
            if self._parts
            else self.predictor.outputs(self.scans.matrices)
        )

    @cached_property
    def predicted(self) -> np.ndarray:
        """S x N, in years."""
        return self._outputs.age.double().cpu().numpy()

    @cached_property
    def out_of_fold(self) -> np.ndarray:
        """Each scan's mean prediction by the seeds that were not fitted to it, or NaN if all were."""
        return self.out_of_fold_of(np.ones(self.seeds, dtype=bool))

    def out_of_fold_of(self, seeds: np.ndarray) -> np.ndarray:
        unseen = self.scans.unseen(self.seeds) & seeds[:, None]
        return (self.predicted * unseen).sum(0) / np.where(unseen.any(0), unseen.sum(0), np.nan)

    @cached_property
    def latents(self) -> Tensor | None:
        latents = self._outputs.latent
        return None if latents is None else latents.double().cpu()

    @cached_property
    def errors(self) -> np.ndarray:
        """The absolute error of the seeds' average on each scan."""
        return np.abs(self.predicted.mean(0) - self.scans.ages)

    @property
    def mae(self) -> float:
        return float(self.errors.mean())

    @property
    def gradients(self) -> Tensor:
        """S x n x E, on the sample."""
        return self.lately("gradients", lambda: self.predictor.gradients(self.scans.sample.matrices))

    def along(self, variable: Variable) -> Tensor:
        """S x n x 1, on the sample: years for one unit of a variable's value."""
        sample, predictor = self.scans.sample, self.predictor
        direction = sample.tensor(self.atlas.direction(variable))
        if not is_linear(predictor):
            return self.gradients @ direction[:, None]
        # Every model of a run has this encoder, so how the features move is found once for them all.
        push = partial(predictor.encoder.push_forward, sample.matrices, to_matrices(direction))
        moved = sample.lately((predictor.encoder, variable), lambda: to_edges(push()), 2 * sample.worth_keeping)
        return (predictor.link_slopes(sample.matrices) * product(predictor.edge_weights, moved.T))[..., None]

    @property
    def offsets(self) -> Tensor:
        """n x E: how far each sampled scan lies from the baseline."""
        return self.scans.once("offsets", lambda: to_edges(self.scans.sample.matrices - self.scans.baseline))

    def covering(self, ages: Ages) -> "AppliedModel":
        """Itself or, if its sample has few of the scans in an age range, the predictor applied to a sample of those."""

        def choose() -> "AppliedModel | None":
            rows = self.scans.within(ages)
            if len(self.scans.sample.within(ages)) >= min(
                len(rows), FEWEST_SAMPLED, len(self.scans.sample) / (4 if self.family_step else 1)
            ):
                return None
            sample = self.scans.once(ages, lambda: self.scans.sample_among(rows))
            return AppliedModel(self.predictor, sample, self.atlas)

        return self.once(("covering", ages), choose) or self

    def response(self, ages: Ages = ALL_AGES) -> np.ndarray:
        """S x E: the mean gradient."""
        return self.once(("response", ages), lambda: self.average(self.gradients, ages))

    def importance(self, ages: Ages = ALL_AGES) -> np.ndarray:
        """S x E: the mean size of gradient times offset."""

        def measure() -> np.ndarray:
            return self.average(((seed * self.offsets).abs_() for seed in self.gradients), ages)

        return self.once(("importance", ages), measure)

    def average(self, values: Iterable[Tensor], ages: Ages = ALL_AGES) -> np.ndarray:
        """The subject-balanced mean (Eq. 27) of S x n x K values over the sample's scans in an age range."""
        sample = self.scans.sample
        rows, weights = sample.within(ages), np.zeros((self.seeds if self.resampled else 1, len(sample)))
        for seed, own in enumerate(weights):
            chosen = self.half_of(sample, rows, seed) if self.resampled else rows
            own[chosen if len(chosen) else slice(None)] = (
                subject_weights(sample.subjects[chosen]) if len(chosen) else np.nan
            )
        by_seed = zip(sample.tensor(weights).expand(self.seeds, -1), values, strict=True)
        return torch.stack([shares @ own for shares, own in by_seed]).double().cpu().numpy()

    @staticmethod
    def half_of(scans: Scans, rows: np.ndarray, seed: int) -> np.ndarray:
        """The rows of a random half of the people. Each second seed has the other half."""
        people = np.random.default_rng(seed // 2).permutation(np.unique(scans.subjects[rows]))
        return rows[np.isin(scans.subjects[rows], people[seed % 2 :: 2])]

    @property
    def family_means(self) -> np.ndarray:
        """N x families."""
        if self._parts:
            return self.scans.once("family means", lambda: np.vstack([part.family_means for part in self._parts]))
        return self.scans.once("family means", lambda: self.atlas.family_means(self.scans.matrices))

    def connectivity(self, variable: Variable) -> np.ndarray:
        """The value of a variable's connections in each scan."""
        if variable.edge is None:
            return self.family_means[:, self.atlas.family_number(variable)]
        parts = self._parts or [self]
        return np.concatenate([part.scans.matrices[:, *variable.edge].double().cpu().numpy() for part in parts])
