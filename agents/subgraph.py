"""The agent as a graph: question -> search -> validate -> assess scope -> extract, again if too few papers pass."""

import operator
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, TypedDict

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
from tools.records.inquiry import Attempt, Candidate, Gate, Inquiry, Reading, Search
from tools.records.knowledge import Evidence, Finding, KnowledgeRecord, Paper, StudyScope, Topic

NODES_PER_ATTEMPT = 5
UNREAD = "the reader gave no usable answer"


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


class Asked(TypedDict):
    """The graph's whole input. It has no room for a model's finding."""

    topic: Topic


class Answered(TypedDict):
    inquiry: Inquiry


class State(Asked, Answered):
    question: Question
    searches: Annotated[list[Search], operator.add]
    papers: list[Paper]  # this attempt's
    dropped: dict[str, tuple[Gate, str]]
    studies: dict[str, StudyScope]
    earlier: Annotated[list[Paper], operator.add]
    attempts: Annotated[list[Attempt], operator.add]
    evidence: Annotated[list[Evidence], operator.add]
    tokens: Annotated[int, operator.add]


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
    return {"question": state.get("question") or runtime.context.steps.question(state["topic"])}


def search(state: State, runtime: Runtime[Services]) -> Update:
    seen = {paper.pmid for paper in state["earlier"]}
    found, papers = runtime.context.library.search(
        state["topic"], state["question"].queries, len(state["attempts"]), seen
    )
    return {"searches": [found], "papers": papers}


def validate(state: State, runtime: Runtime[Services]) -> Update:
    reasons = runtime.context.steps.validate(state["papers"], state["earlier"], runtime.context.manifest.cutoff)
    return {"dropped": {pmid: ("validation", reason) for pmid, reason in reasons.items()}}


def assess_scope(state: State, runtime: Runtime[Services]) -> Update:
    papers, dropped, studies = _survivors(state), dict(state["dropped"]), {}
    readings = runtime.context.readings.of(papers, "scope")
    for paper, reading in zip(papers, readings, strict=True):
        studies[paper.pmid] = study = corrected(reading.scope, paper)
        if reason := UNREAD if reading.failed else runtime.context.steps.scope(state["topic"], study, None):
            dropped[paper.pmid] = ("scope", reason)
    return {"dropped": dropped, "studies": studies, "tokens": _tokens(readings)}


def extract_evidence(state: State, runtime: Runtime[Services]) -> Update:
    papers, dropped, evidence = _survivors(state), dict(state["dropped"]), []
    readings = runtime.context.readings.of(papers, "findings")
    for paper, reading in zip(papers, readings, strict=True):
        found, reason = _match(state["topic"], paper, state["studies"][paper.pmid], reading, runtime.context)
        evidence += found
        if not found:
            dropped[paper.pmid] = ("extraction", reason)
    attempt = Attempt(
        candidates=tuple(_candidate(paper, dropped.get(paper.pmid)) for paper in state["papers"]),
        **state["searches"][-1].model_dump(exclude={"key", "papers"}),
    )
    return {"attempts": [attempt], "evidence": evidence, "earlier": state["papers"], "tokens": _tokens(readings)}


def conclude(state: State, runtime: Runtime[Services]) -> Update:
    manifest = runtime.context.manifest
    runtime.context.library.record(state["topic"], state["searches"])
    record = runtime.context.steps.combine(state["topic"], state["question"].text, state["evidence"], manifest.rules)
    unread = sum(candidate.reason == UNREAD for attempt in state["attempts"] for candidate in attempt.candidates)
    if outage := state["searches"][-1].outage:
        record = _unavailable(record, f"{outage}.")
    elif unread and record.status == "insufficient" and unread + _studies(state) >= manifest.rules.min_studies:
        record = _unavailable(record, f"The reader failed on {unread} of the papers, which could settle the question.")
    elif record.status == "insufficient":
        record = _unless_about_other_ages(record, state["attempts"][0], manifest.enough_studies)
    inquiry = Inquiry(
        knowledge=record,
        source=manifest.source,
        reader=manifest.reader,
        attempts=tuple(state["attempts"]),
        tokens=state["tokens"],
    )
    return {"inquiry": inquiry}


def _next(state: State, runtime: Runtime[Services]) -> str:
    enough = _studies(state) >= runtime.context.manifest.enough_studies
    attempts = runtime.context.library.attempts(state["topic"], state["question"].queries, enough)
    return "conclude" if state["searches"][-1].outage or len(state["attempts"]) >= attempts else "construct_question"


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


def _survivors(state: State) -> list[Paper]:
    return [paper for paper in state["papers"] if paper.pmid not in state["dropped"]]


def _studies(state: State) -> int:
    return len({item.pmid for item in state["evidence"] if item.study_type == "primary"})


def _tokens(readings: list[Reading]) -> int:
    return sum(exchange.tokens for reading in readings for exchange in reading.exchanges)
