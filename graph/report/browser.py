"""The data of the record browser. An answer, an inquiry or a paper is stored once, and records point at it."""

from typing import Any

from graph.report import phrases, story
from graph.report.contents import Contents
from graph.report.funnel import LABELS
from tools.analyses.catalogue import CATALOGUE
from tools.records.admissible import Interval, Null, Signed
from tools.records.explanation import analysis_name
from tools.records.inquiry import Attempt, Candidate
from tools.records.knowledge import Evidence, KnowledgeRecord
from tools.records.revision import LoopRecord, Movement

Json = dict[str, Any]

_MOST_ENTRIES = 10  # a longer relation has an entry for each region or edge, in no order that a line could show


def stories(run: Contents) -> Json:
    """Records come furthest first, which is the order in which people want them."""
    answers = _numbered([record.knowledge for record in run.records if record.knowledge])
    inquiries = {inquiry.knowledge.topic: inquiry for inquiry in run.inquiries}
    cited = [paper for inquiry in run.inquiries for paper in inquiry.candidates]
    topics, papers = _numbered([answer.topic for answer in answers]), {paper.pmid: paper for paper in cited}
    order = {outcome: -place for place, outcome in enumerate(LABELS)}
    return {
        "outcomes": dict(reversed(LABELS.items())),
        "meanings": {analysis_name(name): each.meaning for name, each in CATALOGUE.items() if each.meaning},
        "records": [
            _record(record, run) | {"answer": answers.get(record.knowledge)}
            for record in sorted(run.records, key=lambda record: (order[record.outcome], record.loop))
        ],
        "answers": [_answer(answer) | {"searches": topics[answer.topic]} for answer in answers],
        "searches": [[_search(attempt, run) for attempt in inquiries[topic].attempts] for topic in topics],
        "papers": {pmid: citation(pmid, paper.title, paper.year) for pmid, paper in papers.items()},
    }


def citation(pmid: str, title: str, year: int | None) -> Json:
    return {"source": phrases.source(pmid), "link": phrases.pubmed_link(pmid), "title": title, "year": year}


def quotation(item: Evidence) -> Json:
    return citation(item.pmid, item.title, item.year) | {"facts": phrases.facts(item), "quote": item.quote}


def _numbered(values: list[Any]) -> dict[Any, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}


def _record(record: LoopRecord, run: Contents) -> Json:
    overruled = run.overruled(record) if record.outcome == "promoted" else None
    return {
        "id": record.id,
        "loop": record.loop,
        "title": phrases.title(record),
        "analysis": analysis_name(record.variable.analysis),
        "outcome": record.outcome,
        "reason": " ".join(filter(None, (record.reason, overruled))),
        "before": list(story.before_literature(record)),
        "after": list(story.after_literature(record)),
        "drawings": _drawings(record),
    }


def _drawings(record: LoopRecord) -> Json:
    """By section. A drawing has rows of relations: points on a number line, or profiles where they are vectors."""
    drawings: Json = {}
    if record.explanation and len(record.explanation.relation) <= _MOST_ENTRIES:
        seeds = [relation for relation in record.explanation.by_seed if relation]
        rows = [["Each seed", "parent", seeds], ["All seeds", "ink", [record.explanation.relation]]]
        drawings["What the model does"] = {"rows": rows}
    allowed = _bounds(record)
    if record.projection:
        rows = [["Now", "parent", [record.aligned.relation]], ["Nearest", "refined", [record.projection.target]]]
        drawings["Revision"] = {"rows": rows, "allowed": allowed}
    if record.probe and record.probe.trials and (moved := (record.probe.chosen or record.probe.trials[-1]).movement):
        drawings["Probe"] = {"rows": _movement(moved), "allowed": allowed}
    for target in record.gate.targets if record.gate else ():
        if target.record == record.id:
            drawings["Gate"] = {"rows": _movement(target.movement), "allowed": allowed}
    return drawings


def _movement(moved: Movement) -> list[Any]:
    return [
        ["Parent", "parent", [moved.parent]],
        ["Sham", "sham", [moved.sham]],
        ["Revised", "refined", [moved.revised]],
    ]


def _bounds(record: LoopRecord) -> tuple[float | None, float | None] | None:
    """The admissible stretch of the number line, with None for no end."""
    match allowed := record.admissible:
        case Signed():
            return (allowed.boundary, None) if allowed.sign > 0 else (None, allowed.boundary)
        case Interval():
            return allowed.low, allowed.high
        case Null():
            return -allowed.bound, allowed.bound
    return None


def _answer(known: KnowledgeRecord) -> Json:
    return {
        "question": known.question,
        "status": known.status,
        "direction": known.direction,
        "reason": known.reason,
        "scope": f"Confidence {known.confidence:.2f}; {phrases.scope(known.scope)}." if known.scope else "",
        "evidence": [quotation(item) for item in known.evidence],
    }


def _search(attempt: Attempt, run: Contents) -> Json:
    translation = attempt.translation and f"PubMed read this as: {attempt.translation}"
    return {
        "query": attempt.query,
        "hits": attempt.hits,
        "notes": list(filter(None, (*attempt.warnings, attempt.outage, translation))),
        "candidates": [_candidate(paper, run) for paper in sorted(attempt.candidates, key=lambda each: not each.kept)],
    }


def _candidate(paper: Candidate, run: Contents) -> tuple[str, bool, str]:
    vetoed = paper.kept and paper.pmid in run.vetoed_papers
    return paper.pmid, paper.kept, phrases.fate(paper) + "; the user vetoed it during the run" * vetoed
