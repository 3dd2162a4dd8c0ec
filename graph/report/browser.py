"""The data of the record browser. An answer, an inquiry or a paper is stored once, and records point at it."""

from collections.abc import Collection
from typing import Any

from graph.report import phrases, story
from graph.report.contents import Contents
from graph.report.counts import LABELS, fate
from graph.report.measures import MOST_ENTRIES, Scale
from graph.report.search import search_names, subjects_of
from tools.records.admissible import Interval, Null, Signed
from tools.records.explanation import Relation, analysis_name
from tools.records.inquiry import Attempt, Candidate
from tools.records.knowledge import Evidence, KnowledgeRecord
from tools.records.revision import LoopRecord, Movement

Json = dict[str, Any]


def stories(run: Contents, linked: Collection[str | None]) -> Json:
    """A set of folds brings only the records that have an answer from the evidence, and those that are `linked`."""
    records = [
        (part, record)
        for part in run.parts
        for record in part.records
        if not run.folds or record.admissible or part.prefix + record.id in linked
    ]
    records.sort(key=lambda each: each[1].id.partition("-")[2])  # a variable's records compress well side by side
    answers = _numbered([record.knowledge for _, record in records if record.knowledge])
    topics = _numbered([answer.topic for answer in answers])
    attempts = {inquiry.knowledge.topic: inquiry.attempts for part in run.parts for inquiry in part.inquiries}
    papers = {
        paper.pmid: paper for topic in topics for attempt in attempts.get(topic, ()) for paper in attempt.candidates
    }
    return {
        "outcomes": dict(reversed(LABELS.items())),
        "statuses": phrases.STATUSES,
        "names": search_names(run.manifest.regions),
        "records": [_record(record, part) | {"answer": answers.get(record.knowledge)} for part, record in records],
        "answers": [_answer(answer) | {"searches": topics[answer.topic]} for answer in answers],
        "searches": [[_search(attempt, run) for attempt in attempts.get(topic, ())] for topic in topics],
        "papers": {pmid: citation(pmid, paper.title, paper.year) for pmid, paper in papers.items()},
    }


def citation(pmid: str, title: str, year: int | None) -> Json:
    return {"source": phrases.source(pmid), "link": phrases.pubmed_link(pmid), "title": title, "year": year}


def quotation(item: Evidence) -> Json:
    return citation(item.pmid, item.title, item.year) | {"facts": phrases.facts(item), "quote": item.quote}


def _numbered(values: list[Any]) -> dict[Any, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}


def _record(record: LoopRecord, run: Contents) -> Json:
    overruled, spread = run.overruled(record) if record.outcome == "promoted" else None, run.manifest.age_spread
    return {
        "id": run.prefix + record.id,
        "loop": record.loop,
        "variable": record.variable.id,
        "title": phrases.title(record),
        "analysis": analysis_name(record.variable.analysis),
        "about": subjects_of(record.variable),
        "vetoed": " ".join(map(phrases.source, record.review.vetoed_papers)) if record.review else "",
        "outcome": fate(record),
        "reason": " ".join(filter(None, (record.reason, overruled))),
        "before": list(story.before_literature(record, spread)),
        "after": list(story.after_literature(record, spread)),
        "drawings": _drawings(record, Scale.of(record.variable, spread).factor),
    }


def _drawings(record: LoopRecord, factor: float) -> Json:
    """By section. A drawing has rows of relations: points on a number line, or profiles where they are vectors."""
    allowed = [None if end is None else end * factor for end in _bounds(record)] or None

    def row(label: str, colour: str, *relations: Relation | None) -> list[Any]:
        return [label, colour, [[float(f"{value * factor:.3g}") for value in each] for each in relations if each]]

    def movement(moved: Movement) -> Json:
        rows = (
            row("Before", "parent", moved.parent),
            row("No revision", "sham", moved.sham),
            row("Revised", "refined", moved.revised),
        )
        return {"rows": rows, "allowed": allowed}

    if (found := record.explanation) is None or len(found.relation) > MOST_ENTRIES:
        return {}
    rows = [row("Each seed", "parent", *found.by_seed), row("All seeds", "ink", found.relation)]
    drawings: Json = {story.DOES: {"rows": rows}}
    if record.projection:
        rows = [row("Now", "parent", record.aligned.relation), row("Nearest", "refined", record.projection.target)]
        drawings[story.REVISION] = {"rows": rows, "allowed": allowed}
    if record.probe and record.probe.trials and (moved := (record.probe.chosen or record.probe.trials[-1]).movement):
        drawings[story.PROBE] = movement(moved)
    if moved := phrases.movement(record):
        drawings[story.GATE] = movement(moved)
    return drawings


def _bounds(record: LoopRecord) -> tuple[float | None, ...]:
    """The admissible stretch of the number line, with None for no end."""
    match allowed := record.admissible:
        case Signed():
            return (allowed.boundary, None) if allowed.sign > 0 else (None, allowed.boundary)
        case Interval():
            return allowed.low, allowed.high
        case Null():
            return -allowed.bound, allowed.bound
    return ()


def _answer(known: KnowledgeRecord) -> Json:
    return {
        "question": known.question,
        "status": known.status,
        "label": phrases.answer(known),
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
