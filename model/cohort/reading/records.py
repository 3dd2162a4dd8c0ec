"""The records that the reading steps share: a file's numbers, a run, a scan, and the log."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from model.cohort.cohort import Exclusion
from model.cohort.ids import session_key
from model.cohort.settings import Layout, Values
from model.errors import some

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
    lists: Mapping[str, Labels] = field(default_factory=dict)  # of text or whole numbers, by name: perhaps ids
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
    """A row of the scan table, with its cells as written but under our column names.

    Empty cells are left out, but for the age, which is in years. `age_unit` is there if the unit was stated, and
    `age_at_start` names the column if it is the age at baseline.
    """

    cells: Mapping[str, str]
    place: str
    runs: tuple[Run, ...] = ()
    expected: bool = True  # false for the empty cell of a visit that may never have happened
    other: Mapping[str, str] = field(default_factory=dict)  # the cells of the table's other columns
    visit_ages: Mapping[str, str] = field(default_factory=dict)  # by session key, from columns such as `age_ses-2`

    def at(self, session: str | None) -> "Scan":
        """This row as the row of one session, with that session's own age if the table has it."""
        if not session:
            return self
        age = {"age": self.visit_ages[key]} if (key := session_key(session)) in self.visit_ages else {}
        return replace(self, cells={**self.cells, "session": session, **age})

    @property
    def line(self) -> str:
        return self.place.rpartition(", ")[2]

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

    notes: dict[str, str] = field(default_factory=dict)  # each without ids -> the same with examples
    excluded: list[Exclusion] = field(default_factory=list)

    def note(self, text: str, examples: Iterable[object] = ()) -> None:
        """`text` goes into the report, so whatever names a person belongs in `examples`."""
        self.notes[text] = f"{text} Such as: {listed}." if (listed := some(examples, 5)) else text

    def exclude(self, scan: str, reason: str) -> None:
        self.excluded.append(Exclusion(scan, reason))
