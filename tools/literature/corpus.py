"""Matching queries against papers at hand: a file of abstracts, or what a broad search of PubMed brought."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

from tools.literature.formats.files import file_digest, read_papers
from tools.literature.query import Clause, Matches, Query, words
from tools.literature.validation import is_after, with_notices
from tools.records.knowledge import Paper


class Matcher:
    """Answers the same queries as PubMed, with every match."""

    def __init__(self, papers: list[Paper]) -> None:
        self.papers = papers
        self._matching: dict[Clause, frozenset[int]] = {}
        self._phrases: dict[str, frozenset[int]] = {}

    def match(self, query: Query, wanted: int) -> Matches:
        rows = frozenset.intersection(*map(self._rows, query.clauses))
        return Matches([self.papers[row] for row in sorted(rows)], len(rows))

    def _rows(self, clause: Clause) -> frozenset[int]:
        if clause not in self._matching:
            wanted = [*map(_searchable, clause.phrases), *map(_heading, clause.mesh)]
            self._matching[clause] = frozenset().union(*map(self._containing, wanted))
        return self._matching[clause]

    def _containing(self, phrase: str) -> frozenset[int]:
        if phrase not in self._phrases:
            self._phrases[phrase] = frozenset(row for row, text in enumerate(self._texts) if phrase in text)
        return self._phrases[phrase]

    @cached_property
    def _texts(self) -> list[str]:
        return [
            _searchable(f"{paper.title} {paper.abstract or ''}") + "".join(map(_heading, paper.mesh))
            for paper in self.papers
        ]


class Corpus(Matcher):
    """A file of abstracts as a source of papers."""

    def __init__(self, path: Path | None, cutoff: date | None = None) -> None:
        self.name = f"file {file_digest(path)}" if path else "no abstracts"
        self.exported = read_papers(path) if path else []
        # Later papers must not take the places of earlier ones in a ranking. Their retractions still count.
        super().__init__([paper for paper in with_notices(self.exported) if not is_after(paper, cutoff)])

    def records(self, papers: Sequence[Paper]) -> Sequence[Paper]:
        return with_notices(self.exported)


def _searchable(text: str) -> str:
    """Whole words, without a final s, so that a plural matches its singular."""
    return f" {words(text)} ".replace("s ", " ")


def _heading(heading: str) -> str:
    return f"|{words(heading).replace(' ', '_')}|"
