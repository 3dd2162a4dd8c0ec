"""The agent as a graph: question -> search -> validate -> assess scope -> extract, again if too few papers pass.

Several questions go through the nodes together, so that their papers reach the reader together.
"""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from agents.questions import Question, pose
from agents.readers.readings import Readings
from tools.literature.combine import CountingRules, combine
from tools.literature.evidence import answers, to_evidence
from tools.literature.library import Library, Replay
from tools.literature.recording import Manifest
from tools.literature.scope import OTHER_AGES, corrected, scope_mismatch
from tools.literature.validation import caution
from tools.literature.validation import validate as validate_papers
from tools.records.inquiry import SCREENED, UNREAD, Attempt, Candidate, Gate, Inquiry, Part, Reading, Search
from tools.records.knowledge import Evidence, Finding, KnowledgeRecord, Paper, StudyScope, Topic

NODES_PER_ATTEMPT = 5


@dataclass(frozen=True)
class Steps:
    """The agent's decisions, as functions. A study swaps one with `Steps(scope=...)`.

    `validate` and `scope` give reasons for dropping. `scope` sees each study, and then each of its findings.
    """

    question: Callable[[Topic], Question] = pose
    validate: Callable[[Sequence[Paper], Sequence[Paper], date | None], dict[str, str]] = validate_papers
    scope: Callable[[Topic, StudyScope, Finding | None], str | None] = scope_mismatch
    answers: Callable[[Topic, Finding], bool] = answers
    combine: Callable[[Topic, str, Iterable[Evidence], CountingRules], KnowledgeRecord] = combine


@dataclass(frozen=True)
class Services:
    library: Library | Replay
    readings: Readings
    steps: Steps
    manifest: Manifest


@dataclass
class Work:
    """One question on its way through the nodes."""

    topic: Topic
    question: Question
    searches: list[Search] = field(default_factory=list)
    papers: list[Paper] = field(default_factory=list)  # this attempt's
    earlier: list[Paper] = field(default_factory=list)
    dropped: dict[str, tuple[Gate, str]] = field(default_factory=dict)
    studies: dict[str, StudyScope] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    tokens: int = 0

    @property
    def survivors(self) -> list[Paper]:
        return [paper for paper in self.papers if paper.pmid not in self.dropped]

    @property
    def primary_studies(self) -> int:
        return len({item.pmid for item in self.evidence if item.study_type == "primary"})


class Asked(TypedDict):
    """The graph's whole input. It has no room for a model's finding."""

    topics: list[Topic]


class Answered(TypedDict):
    inquiries: list[Inquiry]


class State(Asked, Answered):
    works: list[Work]
    open: list[Work]  # those that get another search


Update = dict[str, Any]


def build_subgraph() -> CompiledStateGraph[Any, Any, Any, Any]:
    graph = StateGraph(State, Services, input_schema=Asked, output_schema=Answered)
    graph.add_sequence([construct_question, search, validate, assess_scope, extract_evidence])
    graph.add_node(conclude)
    graph.add_edge(START, "construct_question")
    graph.add_conditional_edges("extract_evidence", _next, ["construct_question", "conclude"])
    graph.add_edge("conclude", END)
    return graph.compile(checkpointer=False, name="literature")  # the store already keeps all that is costly


def construct_question(state: State, runtime: Runtime[Services]) -> Update:
    """Each question has its reformulations from the start, and a later attempt moves on to the next."""
    if "works" not in state:
        works = [Work(topic, runtime.context.steps.question(topic)) for topic in state["topics"]]
        return {"works": works, "open": works}
    for work in state["open"]:
        work.earlier += work.papers
    return {}


def search(state: State, runtime: Runtime[Services]) -> None:
    for work in state["open"]:
        _search(work, runtime.context)


def validate(state: State, runtime: Runtime[Services]) -> None:
    for work in state["open"]:
        _validate(work, runtime.context)


def assess_scope(state: State, runtime: Runtime[Services]) -> None:
    studies: dict[Paper, StudyScope] = {}
    for work, paper, reading in _read(state["open"], "scope", runtime.context):
        if paper not in studies:
            studies[paper] = corrected(reading.scope, paper)
        work.studies[paper.pmid] = study = studies[paper]
        unread = UNREAD if reading.failed else reading.screened and f"{SCREENED}: {reading.screened}"
        if reason := unread or runtime.context.steps.scope(work.topic, study, None):
            work.dropped[paper.pmid] = ("scope", reason)


def extract_evidence(state: State, runtime: Runtime[Services]) -> Update:
    for work, paper, reading in _read(state["open"], "findings", runtime.context):
        found, reason = _match(work.topic, paper, work.studies[paper.pmid], reading, runtime.context)
        work.evidence += found
        if not found:
            work.dropped[paper.pmid] = ("extraction", reason)
    for work in state["open"]:
        candidates = tuple(_candidate(paper, work.dropped.get(paper.pmid)) for paper in work.papers)
        work.attempts.append(Attempt(candidates=candidates, **work.searches[-1].model_dump(exclude={"key", "papers"})))
    return {"open": [work for work in state["open"] if _goes_on(work, runtime.context)]}


def conclude(state: State, runtime: Runtime[Services]) -> Update:
    runtime.context.library.record({work.topic: work.searches for work in state["works"]})
    return {"inquiries": [_inquiry(work, runtime.context) for work in state["works"]]}


def reading_list(topics: Iterable[Topic], services: Services) -> tuple[list[Paper], str | None]:
    """The papers that could reach the reader, if no question were settled early, and any outage that was met."""
    papers: dict[Paper, None] = {}
    for topic in topics:
        work = Work(topic, services.steps.question(topic))
        while not work.searches or _goes_on(work, services):
            work.earlier += work.papers
            _search(work, services)
            _validate(work, services)
            papers |= dict.fromkeys(work.survivors)
        if outage := work.searches[-1].outage:
            return list(papers), outage
    return list(papers), None


def _next(state: State) -> str:
    return "construct_question" if state["open"] else "conclude"


def _goes_on(work: Work, services: Services) -> bool:
    enough = work.primary_studies >= services.manifest.enough_studies
    attempts = services.library.attempts(work.topic, work.question.queries, enough)
    return len(work.searches) < attempts and not work.searches[-1].outage


def _search(work: Work, services: Services) -> None:
    seen = {paper.pmid for paper in work.earlier}
    found, work.papers = services.library.search(work.topic, work.question.queries, len(work.searches), seen)
    work.searches.append(found)


def _validate(work: Work, services: Services) -> None:
    reasons = services.steps.validate(work.papers, work.earlier, services.manifest.cutoff)
    work.dropped = {pmid: ("validation", reason) for pmid, reason in reasons.items()}


def _read(works: Sequence[Work], part: Part, services: Services) -> Iterator[tuple[Work, Paper, Reading]]:
    """Each question's remaining papers, with the reader's answers."""
    pairs = [(work, paper) for work in works for paper in work.survivors]
    for (work, paper), reading in zip(pairs, services.readings.of([paper for _, paper in pairs], part), strict=True):
        work.tokens += sum(exchange.tokens for exchange in reading.exchanges)
        yield work, paper, reading


def _inquiry(work: Work, services: Services) -> Inquiry:
    manifest = services.manifest
    record = services.steps.combine(work.topic, work.question.text, work.evidence, manifest.rules)
    unread = sum(candidate.reason == UNREAD for attempt in work.attempts for candidate in attempt.candidates)
    if outage := work.searches[-1].outage:
        record = _unavailable(record, f"{outage}.")
    elif unread and record.status == "insufficient" and unread + work.primary_studies >= manifest.rules.min_studies:
        record = _unavailable(record, f"The reader failed on {unread} of the papers, which could settle the question.")
    elif record.status == "insufficient":
        record = _unless_about_other_ages(record, work.attempts[0], manifest.enough_studies)
    return Inquiry(
        knowledge=record,
        source=manifest.source,
        reader=manifest.reader,
        attempts=tuple(work.attempts),
        tokens=work.tokens,
    )


def _match(
    topic: Topic, paper: Paper, study: StudyScope, reading: Reading, services: Services
) -> tuple[list[Evidence], str]:
    """A paper's evidence on the topic, and the reason to give if there is none."""
    if reading.failed:
        return [], UNREAD
    found, reason = [], "its findings are on other questions" if reading.findings else "no finding"
    if reading.rejected:
        reason += f"; rejected: {reading.rejected[0]}"
    for finding in reading.findings:
        if not services.steps.answers(topic, finding):
            continue
        if mismatch := services.steps.scope(topic, study, finding):
            reason = mismatch
        elif evidence := to_evidence(topic, paper, study, finding, services.manifest.precision):
            found.append(evidence)
        else:
            reason = "its finding points at no sentence"
    return found, reason


@lru_cache(maxsize=50_000)
def _candidate(paper: Paper, drop: tuple[Gate, str] | None) -> Candidate:
    gate, reason = drop or (None, caution(paper))
    return Candidate(pmid=paper.pmid, title=paper.title, year=paper.year, dropped_at=gate, reason=reason)


def _unavailable(record: KnowledgeRecord, reason: str) -> KnowledgeRecord:
    return KnowledgeRecord(
        topic=record.topic, question=record.question, status="unavailable", reason=reason, evidence=record.evidence
    )


def _unless_about_other_ages(record: KnowledgeRecord, narrowest: Attempt, enough: int) -> KnowledgeRecord:
    """A lack of evidence is told apart from a literature that exists, but is on another time of life."""
    elsewhere = [paper.reason for paper in narrowest.candidates if paper.reason.startswith(OTHER_AGES)]
    if len(elsewhere) < enough:
        return record
    usual = statistics.mode(elsewhere).removeprefix(OTHER_AGES)
    reason = f"{record.reason} {len(elsewhere)} papers were out of scope, most often: {usual}."
    return record.model_copy(update={"out_of_scope": True, "reason": reason})
