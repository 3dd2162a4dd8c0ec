"""What the agent asks of a reader. A reader sees one paper and no question, so a paper is read once."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Protocol

from agents.settings import AgentSettings
from tools.literature.errors import Interrupted
from tools.records.inquiry import Part, Reading, Usage
from tools.records.knowledge import Finding, Paper, StudyScope

stopping: ContextVar[threading.Event] = ContextVar("stopping")  # set for the threads that read


class Reader(Protocol):
    """Reads a paper's numbered sentences (`tools.literature.sentences`)."""

    @property
    def name(self) -> str:
        """Identity and version, such as `local-2`. It keys stored readings: raise the version if answers change."""

    @property
    def precision(self) -> float:
        """The share of this reader's findings that are right, which discounts each record's confidence."""

    def scope(self, paper: Paper) -> StudyScope:
        """Whom and what the paper studied."""

    def findings(self, paper: Paper) -> tuple[Finding, ...]:
        """The results that the paper reports as its own, in healthy humans."""


class AuditedReader(ABC):
    """A reader that can also show its work: the calls that it made, and the claims that it rejected."""

    name: str
    precision: float
    remote = False  # whether it calls a server: its calls then run at once, and it caches their replies itself

    @abstractmethod
    def read(self, paper: Paper, part: Part) -> Reading: ...

    def cost(self, paper: Paper) -> int:
        """About how many tokens reading the paper would still use."""
        return 0

    @property
    def instructions(self) -> tuple[str, ...]:
        return ()

    @property
    def usage(self) -> Usage:
        return Usage()

    def scope(self, paper: Paper) -> StudyScope:
        return self.read(paper, "scope").scope

    def findings(self, paper: Paper) -> tuple[Finding, ...]:
        return self.read(paper, "findings").findings


def pause(seconds: float) -> None:
    """A reader's sleep, which ends at once if the run is stopped."""
    if stopping.get(threading.Event()).wait(seconds):
        raise Interrupted("Reading was stopped.")


def choose_reader(settings: AgentSettings, papers: Sequence[Paper] | None = None) -> Reader:
    """The reader that the settings name, for these `papers` or else for PubMed's. Two are slow to import."""
    from agents.readers.findings_file import FindingsFile

    files = {path: FindingsFile(path) for path in (settings.corrections, settings.findings) if path}
    for file in files.values():
        if not settings.full_text:
            file.require_abstracts_alone()
        file.check_ids(papers)
    if settings.findings:
        return files[settings.findings]
    if settings.llm:
        from agents.readers.llm.reader import LlmReader

        return LlmReader(settings)
    from agents.readers.local.reader import LocalReader

    return LocalReader()
