"""The records that the reading steps share: a file's numbers, a run, a scan, and the log."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from model.cohort.cohort import Exclusion
from model.cohort.settings import Layout, Values

Labels = tuple[str, ...]


@dataclass(frozen=True)
class Stored:
    """The numbers in a file, with whatever the file itself says about them."""

    values: np.ndarray
    column_labels: Labels | None = None
    row_labels: Labels | None = None
    layout: Layout | None = None
    scale: Values | None = None
    coordinates: np.ndarray | None = None
    subjects: Labels | None = None
    parts: Sequence[np.ndarray] = ()  # in place of `values`, where each scan is an array of its own


@dataclass(frozen=True)
class Run:
    """One acquisition. It is read only if its scan is kept."""

    name: str
    read: Callable[[], Stored]
    mean_fd: float | None = None
    label: str = ""  # its path within the cohort's folder, which tells the runs of one scan apart


@dataclass(frozen=True)
class Scan:
    """A row of the scan table, with its cells as written but under our column names. Empty cells are left out."""

    cells: Mapping[str, str]
    place: str
    runs: tuple[Run, ...] = ()
    expected: bool = True  # false for the empty cell of a visit that may never have happened

    @property
    def subject(self) -> str:
        return self.cells["subject"]

    @property
    def session(self) -> str | None:
        return self.cells.get("session")

    @property
    def name(self) -> str:
        return f"{self.subject} session {self.session}" if self.session else self.subject

    @property
    def in_test(self) -> bool:
        return self.cells.get("split") == "test"


@dataclass
class Log:
    """The notes and exclusions that reading made."""

    notes: list[str] = field(default_factory=list)
    excluded: list[Exclusion] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def exclude(self, scan: str, reason: str) -> None:
        self.excluded.append(Exclusion(scan, reason))
