"""A predictor's input: scans on its device with no missing edge, and how to cut them into slices."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from model.cohort.cohort import Cohort
from model.memo import Memo

SAMPLED_SCANS = (24, 160)
SAMPLED_ENTRIES = 2**21
KEPT_ENTRIES = 2**23
ENTRIES_AT_ONCE = 2**18  # matrix entries a seed: about what the processor's cache holds
# In a large atlas, laying out the weights costs as much as a scan. Predicting keeps nothing, so it can take more.
FEWEST_SCANS, FEWEST_PREDICTED = 3, 8


def mean_matrix(training: Cohort, device: str = "cpu") -> Tensor:
    """The mean training matrix. It fills missing edges and is the baseline of attributions."""
    matrices = torch.from_numpy(training.matrices)
    mean = matrices.sum(0) / len(matrices)  # `nanmean` copies all the matrices, so it waits until it is needed
    return (matrices.nanmean(0).nan_to_num() if mean.isnan().any() else mean).to(device)


@dataclass(frozen=True, eq=False)
class Scans(Memo):
    matrices: Tensor  # N x R x R
    table: pd.DataFrame
    baseline: Tensor  # R x R, the mean of the training split
    left_out: np.ndarray | None = None  # seeds x N: what each seed is not fitted on. None outside the training split.
    most_sampled: int | None = None

    @classmethod
    def of(cls, cohort: Cohort, baseline: Tensor, left_out: np.ndarray | None = None) -> Self:
        matrices = torch.from_numpy(cohort.matrices).to(baseline.device)
        if np.isnan(cohort.matrices.sum()):
            matrices = torch.where(matrices.isnan(), baseline, matrices)
        return cls(matrices, cohort.scans, baseline, left_out)

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def ages(self) -> np.ndarray:
        return self.table["age"].to_numpy(dtype=np.float64, copy=True)

    @cached_property
    def subjects(self) -> np.ndarray:
        return pd.factorize(self.table["subject"], sort=True)[0]

    @cached_property
    def sample(self) -> Self:
        """The scans on which gradients are measured: fewer in a large atlas, where each costs more."""
        return self.sample_among(np.arange(len(self)))

    def sample_among(self, rows: np.ndarray) -> Self:
        most = int(np.clip(SAMPLED_ENTRIES // self.baseline.numel(), *SAMPLED_SCANS))
        return self.take(self.spread_over_ages(min(most, self.most_sampled or most), rows))

    def sampled_for(self, predictor: object) -> Self:
        """These scans, with a smaller sample if the predictor's gradients are costly."""
        most = getattr(predictor, "most_sampled", None)
        return self if most in (None, self.most_sampled) else self.once(most, lambda: replace(self, most_sampled=most))

    @property
    def worth_keeping(self) -> int:
        """How many results, each the size of these scans, may be kept beside them."""
        return max(1, KEPT_ENTRIES // self.matrices.numel())

    def within(self, ages: tuple[float, float]) -> np.ndarray:
        return np.flatnonzero((self.ages >= ages[0]) & (self.ages <= ages[1]))

    def unseen(self, seeds: int) -> np.ndarray:
        """Seeds x N: true for the scans that a seed was not fitted on."""
        return np.ones((seeds, len(self)), dtype=bool) if self.left_out is None else self.left_out

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=self.matrices.dtype, device=self.matrices.device)

    def take(self, rows: np.ndarray) -> Self:
        left_out = None if self.left_out is None else self.left_out[:, rows]
        whole = np.array_equal(rows, np.arange(len(self)))  # the same tensor then, which is encoded already
        matrices = self.matrices if whole else self.matrices[rows]
        return type(self)(matrices, self.table.iloc[rows].reset_index(drop=True), self.baseline, left_out)

    def spread_over_ages(self, most: int, among: np.ndarray | None = None) -> np.ndarray:
        """The rows of at most `most` scans, evenly spaced in age."""
        rows = np.arange(len(self)) if among is None else among
        return np.sort(_evenly(rows[np.argsort(self.ages[rows], kind="stable")], most))

    def whole_subjects(self, most: int, among: np.ndarray) -> np.ndarray:
        """The rows of about `most` scans, keeping each person's visits together."""
        people = np.unique(self.subjects[among])
        return among[np.isin(self.subjects[among], _evenly(people, len(people) * most // max(1, len(among))))]


def _evenly(items: np.ndarray, most: int) -> np.ndarray:
    count = min(most, len(items))
    return items[((np.arange(count) + 0.5) * len(items) / max(1, count)).astype(int)]


def subject_weights(subjects: np.ndarray) -> np.ndarray:
    """Weights that sum to one and give each subject the same share (Eq. 27)."""
    weights = 1 / np.bincount(subjects)[subjects]
    return weights / weights.sum()


def slices(count: int, most: int) -> list[slice]:
    """Cut `count` items into the fewest slices of at most `most` (and at least one), all of about one size."""
    parts = ceil(count / max(1, most))
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def chunks(matrices: Tensor, fewest: int = FEWEST_SCANS, copies: int = 1) -> list[slice]:
    """Slices of the scans, of which so many `copies` fit in the processor's cache."""
    entries = ENTRIES_AT_ONCE * (16 if matrices.is_cuda else 1)
    return slices(matrices.shape[-3], max(fewest, entries // (copies * matrices.shape[-1] ** 2)))
