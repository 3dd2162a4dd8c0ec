"""What was read from tables of effects and from the user's priors."""

from tools.records.base import Record
from tools.records.knowledge import Evidence


class Statement(Record):
    """Evidence, with the terms that it is about. They are ordered as a topic's are."""

    a: str | None
    b: str | None
    evidence: Evidence


class Table(Record):
    """A table of effects. One that `effects` wrote has the digest of its cohort."""

    name: str
    statements: tuple[Statement, ...]
    digests: tuple[str, ...] = ()
    invented: bool = False
    notes: tuple[str, ...] = ()


class Sources(Record):
    tables: tuple[Table, ...] = ()
    priors: tuple[Statement, ...] = ()

    @property
    def statements(self) -> list[Statement]:
        return [*(statement for table in self.tables for statement in table.statements), *self.priors]

    @property
    def notes(self) -> list[str]:
        return [f"{table.name}: {note}" for table in self.tables for note in table.notes]
