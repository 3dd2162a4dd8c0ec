"""The user's last word before anything is retrained, and which earlier decisions still hold."""

from collections.abc import Collection, Mapping

from langgraph.runtime import Runtime
from langgraph.types import interrupt

from graph.context import Context
from graph.nodes.realise import replaced
from graph.runs.folder import stage_file
from graph.state import State, Update, update
from tools.records.knowledge import KnowledgeRecord
from tools.records.revision import LoopRecord, Review, still_open

AWAITING = "It was put up for review, and its loop has not ended."


def review(state: State, runtime: Runtime[Context]) -> Update:
    """Pause with the revisions that have no decision yet. The answer is a `Review` for each record's id."""
    run = runtime.context
    if not (run.settings.review and (undecided := _undecided(state.eligible))):
        return {}
    _write_so_far(run, state.loop, state.eligible)
    answers = interrupt(update(records=undecided))["reviews"]
    given = [(each, Review(**answers[each.id])) for each in undecided if each.id in answers]
    reviews = state.reviews | {subject: answer for record, answer in given for subject in subjects_of(record, answer)}
    papers = sorted({*state.vetoed_papers, *(pmid for _, answer in given for pmid in answer.vetoed_papers)})
    decided = [
        unless_vetoed(with_review(record, reviews, record.review.vetoed_papers if record.review else ()))
        for record in undecided
    ]
    eligible = replaced(state.eligible, decided)
    _write_so_far(run, state.loop, eligible)
    return update(
        eligible=eligible,
        reviews=reviews,
        vetoed_papers=papers,
        withdrawn=[*state.withdrawn, *_overruled(state, run, reviews, papers)],
        # A vetoed paper can change every answer, so the loop goes back to the compiler, and asks again.
        recompile=papers != state.vetoed_papers or bool(_undecided(decided)),
    )


def _write_so_far(run: Context, loop: int, eligible: list[LoopRecord]) -> None:
    """The loop's records, for `trace` and the report, which may be asked for during the pause."""
    waiting = (each.having(reason=AWAITING) if each.is_open else each for each in eligible)
    records = replaced(run.folder.read_lines(stage_file(loop, "compiled"), LoopRecord), waiting)
    run.folder.write_lines(stage_file(loop, "awaiting"), records)


def _undecided(records: list[LoopRecord]) -> list[LoopRecord]:
    return [record for record in still_open(records) if not (record.review and record.review.decision)]


def _overruled(state: State, run: Context, reviews: dict[str, Review], papers: list[str]) -> list[str]:
    """The promoted revisions that are to be maintained no longer: they are vetoed now, or their evidence is."""
    knowledge, maintained = run.knowledge(papers), {constraint.record for constraint in state.maintained}
    return [
        record.id
        for record in run.folder.records(containing='"outcome":"promoted"')
        if record.id in maintained
        and (
            reviews.get(record.variable.id, Review()).decision == "veto"
            or not still_supports(record.known, knowledge[record.known.topic])
        )
    ]


def subjects_of(record: LoopRecord, review: Review) -> list[str]:
    """An acceptance covers only the revision that was shown. A veto covers every revision of the variable."""
    decided = {"accept": [record.key], "veto": [record.variable.id], None: []}[review.decision]
    return [*decided, *review.vetoed_papers]


def with_review(record: LoopRecord, reviews: Mapping[str, Review], vetoed_papers: Collection[str]) -> LoopRecord:
    """`vetoed_papers` are those that were taken out of this record's evidence, whichever record they were vetoed on."""
    if not (reviews or vetoed_papers):
        return record
    review, papers = reviews.get(record.variable.id, Review()), tuple(sorted(vetoed_papers))
    if review.decision != "veto" and record.admissible:
        review = reviews.get(record.key, review)
    why = " ".join(dict.fromkeys(each for pmid in papers if (each := reviews.get(pmid, review).note) != review.note))
    note = f"{review.note} (On the papers: {why})" if review.decision and why else why or review.note
    review = Review(decision=review.decision, vetoed_papers=papers, note=note.strip())
    return record if review == Review() else record.having(review=review)


def with_vetoed_probe(record: LoopRecord, state: State) -> LoopRecord:
    """A vetoed revision is probed no more, so it keeps the probe of this model that the user was shown."""
    if not (record.review and record.review.decision == "veto"):
        return record
    shown = (each for each in state.tried.values() if each.variable == record.variable and each.loop > state.model)
    return record.having(probe=next((each.probe for each in shown), None))


def unless_vetoed(record: LoopRecord) -> LoopRecord:
    if record.is_open and record.review and record.review.decision == "veto":
        return record.closed("vetoed", f"The user vetoed this revision. {record.review.note}".strip())
    return record


def still_supports(then: KnowledgeRecord, now: KnowledgeRecord) -> bool:
    return (then.status, then.direction) == (now.status, now.direction)
