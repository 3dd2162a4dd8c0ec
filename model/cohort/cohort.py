"""A cohort in memory, and its repeat visits."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

# Scans closer together than this are runs of one visit, and say nothing about ageing.
SHORTEST_INTERVAL_YEARS = 0.05
SCAN_COLUMNS = ("subject", "session", "age", "sex", "site", "mean_fd", "group", "family", "split")
CONTROLS = re.compile(
    r"((healthy|normal)[ _-]?)?(controls?|ctrl|ctl|con)|healthy|hcs?|cn|nc|tdc?|typical(ly[ _-]developing)?"
    r"|cognitively[ _-](normal|unimpaired)|neurotypical",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Exclusion:
    scan: str
    reason: str


@dataclass(frozen=True)
class Cohort:
    """Scans, their connectivity, and the regions it was measured between.

    matrices: scans x regions x regions, float32, symmetric, Pearson r with a unit diagonal. NaN marks a missing edge.
    scans: a row for each matrix. `subject` (text) and `age` (years), and where known `session`, `sex` (F or M,
        or the table's own codes), `site`, `mean_fd`, `group`, `family` and `split`; then the scan table's other
        columns, as text.
    regions: a row for each region. `name`, and where known `hemisphere`, `network`, `term`, `x`, `y` and `z`;
        then the label table's other columns, and `position` and `atlas_size` if any region was dropped.
    """

    matrices: np.ndarray
    scans: pd.DataFrame
    regions: pd.DataFrame
    excluded: tuple[Exclusion, ...] = ()
    notes: tuple[str, ...] = ()
    invented: bool = False
    stored_as: str = "r"  # what the files held
    dropped_regions: tuple[str, ...] = ()
    scales: dict[str, str] = field(default_factory=dict)  # for each kind of diagonal, where files do not say r or z
    anonymous_notes: tuple[str, ...] = ()  # `notes` without the ids in them, for a run's folder and report
    files: tuple[str, ...] = ()  # of the scans, where each has its own

    def __len__(self) -> int:
        return len(self.scans)

    @property
    def ages(self) -> np.ndarray:
        return self.scans["age"].to_numpy(dtype=np.float64)

    @property
    def subjects(self) -> np.ndarray:
        """An integer code for each scan's subject."""
        return pd.factorize(self.scans["subject"], sort=True)[0]

    @property
    def other_columns(self) -> list[str]:
        """The scan table's columns that mean nothing to the model, such as a test score."""
        return [column for column in self.scans if column not in SCAN_COLUMNS]

    def take(self, rows: np.ndarray | slice) -> Self:
        """Rows that follow one another share this cohort's matrices, and are not copied."""
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "i" and len(rows) and (np.diff(rows) == 1).all():
            rows = slice(rows[0], rows[-1] + 1)
        return replace(self, matrices=self.matrices[rows], scans=self.scans.iloc[rows].reset_index(drop=True))


def visit_pairs(scans: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each person's consecutive visits, earlier and later (Eq. 28)."""
    subjects, ages = pd.factorize(scans["subject"], sort=True)[0], scans["age"].to_numpy(dtype=float)
    order = np.lexsort((ages, subjects))
    earlier, later = order[:-1], order[1:]
    repeat = (subjects[earlier] == subjects[later]) & (ages[later] - ages[earlier] >= SHORTEST_INTERVAL_YEARS)
    return earlier[repeat], later[repeat]
