"""Least squares in which each family can be left out in turn, with no refitting."""

from collections.abc import Iterator

import numpy as np


def left_out_shifts(design: np.ndarray, inverse: np.ndarray, residuals: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Units x P x K: the coefficients, less those of the fit without each unit.

    design: N x P. inverse: of the Gram matrix, with any penalty. residuals: N x K. units: a code from 0 for each row.
    """
    shifts = np.zeros((units.max() + 1, design.shape[1], residuals.shape[1]))
    for rows in by_size(units):
        influence = design[rows] @ inverse
        remaining = np.eye(rows.shape[1]) - influence @ design[rows].mT
        values, vectors = np.linalg.eigh(remaining)
        # A unit that alone settles a coefficient, such as the one person of a site, has no residual there.
        undone = vectors / np.where(values > 1e-10, values, np.inf)[:, None] @ vectors.mT
        shifts[units[rows[:, 0]]] = influence.mT @ undone @ residuals[rows]
    return shifts


def by_size(units: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of the units that have each size, as units x size, so that they can be worked on at once."""
    order = np.argsort(units, kind="stable")
    sizes = np.bincount(units)[units[order]]
    return (order[sizes == size].reshape(-1, size) for size in np.unique(sizes))
