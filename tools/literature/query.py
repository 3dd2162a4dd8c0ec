"""A search as data, and the sources that answer it: PubMed or a file of abstracts."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from tools.records.base import Record
from tools.records.knowledge import Paper


def words(text: str) -> str:
    """Lower-case words with single spaces. No quote, bracket or operator survives, so text cannot alter a query."""
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


class Clause(Record):
    """Matches a paper that has any of the phrases in its title or abstract, or any of the MeSH headings."""

    phrases: tuple[str, ...]
    mesh: tuple[str, ...] = ()

    def __or__(self, other: "Clause") -> "Clause":
        return Clause(phrases=self.phrases + other.phrases, mesh=self.mesh + other.mesh)


class Query(Record):
    """A paper must match every clause. The matches are ranked by their likeness to `about`."""

    clauses: tuple[Clause, ...]
    about: str
    breadth: int = 1  # how many times the usual number of papers it brings
    within: tuple[Clause, ...] = ()  # a broad search, shared by many queries, that PubMed is sent in its place


class Matches(NamedTuple):
    papers: list[Paper]
    hits: int  # all that match, which may be more than were fetched
    translation: str | None = None
    warnings: tuple[str, ...] = ()
    in_full: tuple[Paper, ...] = ()  # further papers, which match by their full text and so are all read


class Source(Protocol):
    @property
    def name(self) -> str:
        """Identity, which keys the cache."""

    def match(self, query: Query, wanted: int) -> Matches:
        """At least `wanted` matching papers, if there are so many."""

    def records(self, papers: Sequence[Paper]) -> Sequence[Paper]:
        """Records among which are those of these papers, as far as it has them."""


def pubmed_syntax(query: Query) -> str:
    return " AND ".join(f"({' OR '.join(_terms(clause))})" for clause in query.clauses)


def _terms(clause: Clause) -> dict[str, None]:
    # PubMed splits a quoted phrase that its index lacks; a proximity of 0 keeps the words together.
    phrases = [f'"{text}"[tiab:~0]' if " " in text else f"{text}[tiab]" for text in map(words, clause.phrases)]
    return dict.fromkeys([*phrases, *(f'"{words(heading)}"[mh]' for heading in clause.mesh)])
