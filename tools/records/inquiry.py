"""How the agent came to a knowledge record: its searches, the papers it weighed, and what the reader said."""

from typing import Literal

from tools.records.base import Record
from tools.records.knowledge import Finding, KnowledgeRecord, StudyScope

Part = Literal["scope", "findings"]
Gate = Literal["validation", "scope", "extraction"]
UNREAD, SCREENED = "the reader gave no usable answer", "screened out unread"  # reasons for dropping a paper


class Usage(Record):
    """What left the process. Answers from a cache count for nothing."""

    pubmed_requests: int = 0
    llm_requests: int = 0
    tokens: int = 0

    @property
    def requests(self) -> int:
        return self.pubmed_requests + self.llm_requests


class Exchange(Record):
    """One call to an LLM, kept whether or not its reply could be used."""

    method: str
    prompt: str
    reply: str
    problem: str | None = None
    tokens: int = 0
    seconds: float = 0.0


class Reading(Record):
    """One of a reader's two answers about a paper. It is stored once, however many topics it serves."""

    scope: StudyScope = StudyScope()
    findings: tuple[Finding, ...] = ()
    rejected: tuple[str, ...] = ()  # claims that the text does not carry, each with its reason
    exchanges: tuple[Exchange, ...] = ()
    failed: bool = False
    corrected: bool = False  # it is the user's own, in place of the reader's
    screened: str | None = None  # why the paper was not read: it was not worth paying for, or a findings file lacks it


class Search(Record):
    """What a search brought: the keys of its papers, best first."""

    key: str = ""  # under which it is stored
    query: str = ""
    papers: tuple[str, ...] = ()
    hits: int = 0
    translation: str | None = None
    warnings: tuple[str, ...] = ()
    outage: str | None = None  # why it could not be made


class Candidate(Record):
    """A paper that a search brought, and what became of it."""

    pmid: str
    title: str
    year: int | None = None
    dropped_at: Gate | None = None
    reason: str = ""  # why it was dropped, or a caution about a paper that was kept

    @property
    def kept(self) -> bool:
        return self.dropped_at is None

    @property
    def was_read(self) -> bool:
        return self.dropped_at != "validation" and not self.reason.startswith((UNREAD, SCREENED))


class Attempt(Record):
    """One formulation of the search. Its candidates, best first, are those that no earlier attempt brought."""

    query: str
    translation: str | None = None
    warnings: tuple[str, ...] = ()
    hits: int = 0
    candidates: tuple[Candidate, ...] = ()
    outage: str | None = None

    @property
    def funnel(self) -> str:
        """How many papers each of the agent's five nodes passed on."""
        gates = [candidate.dropped_at for candidate in self.candidates]
        valid = len(gates) - gates.count("validation")
        return (
            f"question -> search ({self.hits} hits, {len(gates)} new candidates) -> validate ({valid} left) -> "
            f"assess scope ({valid - gates.count('scope')} left) -> extract evidence ({gates.count(None)} kept)"
        )


class Inquiry(Record):
    """A knowledge record with its trace. Prompts and replies are in `tools.literature.recording`."""

    knowledge: KnowledgeRecord
    source: str
    reader: str
    attempts: tuple[Attempt, ...] = ()
    tokens: int = 0  # spent on this topic's papers, whichever topic or run first read them
    seconds: float = 0.0

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return tuple(candidate for attempt in self.attempts for candidate in attempt.candidates)
