"""The cohort's own link between connectivity and age. A gradient need not share its sign (Haufe et al. 2014)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.sparse import csr_array

from model.scans import Scans
from tools.analyses.applied import AppliedModel
from tools.analyses.catalogue import confounds_of
from tools.records.explanation import Association, Variable
from tools.records.knowledge import Ages

Z_95 = 1.959964


class Adjustment(NamedTuple):
    by_subject: csr_array  # subjects x scans, averaging each person's scans
    nuisance: np.ndarray  # subjects x K, orthonormal
    columns: tuple[str, ...]

    def residual(self, values: np.ndarray) -> np.ndarray:
        means = self.by_subject @ values
        return means - self.nuisance @ (self.nuisance.T @ means)


def family_association(applied: AppliedModel, variable: Variable, ages: Ages) -> Association | None:
    key = ("association", variable.a, variable.b, variable.edge, ages)
    return applied.scans.once(key, lambda: age_association(applied.connectivity(variable), applied.scans, ages))


def age_association(connectivity: np.ndarray, scans: Scans, ages: Ages) -> Association | None:
    """The partial correlation across subjects, given site and motion where known, with Fisher's interval."""
    adjustment = scans.once(("adjustment", ages), lambda: adjustment_of(scans, scans.within(ages)))
    first, second = adjustment.residual(connectivity), adjustment.residual(scans.ages)
    freedom = len(first) - adjustment.nuisance.shape[1] - 2
    lengths = np.linalg.norm(first), np.linalg.norm(second)
    if freedom < 1 or min(lengths) < 1e-9:
        return None
    r = float(np.clip(first @ second / np.prod(lengths), -0.999999, 0.999999))
    low, high = np.tanh(np.arctanh(r) + np.array([-Z_95, Z_95]) / freedom**0.5)
    return Association(r=r, low=low, high=high, adjusted_for=adjustment.columns)


def adjustment_of(scans: Scans, rows: np.ndarray) -> Adjustment:
    _, subjects, counts = np.unique(scans.subjects[rows], return_inverse=True, return_counts=True)
    by_subject = csr_array((1 / counts[subjects], (subjects, rows)), shape=(len(counts), len(scans)))
    columns = confounds_of(scans.table)
    return Adjustment(by_subject, orth(by_subject @ design_matrix(scans.table, columns)), columns)


def design_matrix(table: pd.DataFrame, columns: tuple[str, ...]) -> np.ndarray:
    """An intercept, each number with its mean where it is missing, and an indicator for each category."""
    parts = [np.ones((len(table), 1))]
    for name in columns:
        values = table[name]
        numeric = name in ("age", "mean_fd")
        parts.append((values.fillna(values.mean()).to_frame() if numeric else pd.get_dummies(values)).to_numpy(float))
    return np.hstack(parts)
