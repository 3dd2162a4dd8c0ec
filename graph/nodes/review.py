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


def review(state: State, runtime: Runtime[Context]) -> Update:
    """Pause with the revisions that have no decision yet. The answer is a `Review` for each record's id."""
    if not (runtime.context.settings.review and (undecided := _undecided(state.eligible))):
        return {}
    awaiting = (record.having(reason="It was put up for review, and its loop has not ended.") for record in undecided)
    runtime.context.folder.write_lines(stage_file(state.loop, "awaiting"), awaiting)  # for `trace`
    answers = interrupt(update(records=undecided))["reviews"]
    given = [(each, keeping_note(each, Review(**answers[each.id]))) for each in undecided if each.id in answers]
    reviews = state.reviews | {subject_of(record, answer): answer for record, answer in given}
    papers = sorted({*state.vetoed_papers, *(pmid for _, answer in given for pmid in answer.vetoed_papers)})
    decided = [
        unless_vetoed(with_review(record, reviews, record.review.vetoed_papers if record.review else ()))
        for record in undecided
    ]
    return update(
        eligible=replaced(state.eligible, decided),
        reviews=reviews,
        vetoed_papers=papers,
        withdrawn=[*state.withdrawn, *_overruled(state, runtime.context, reviews, papers)],
        # A vetoed paper can change every answer, so the loop goes back to the compiler, and asks again.
        recompile=papers != state.vetoed_papers or bool(_undecided(decided)),
    )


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


def subject_of(record: LoopRecord, review: Review) -> str:
    """An acceptance covers only the revision that was shown. A veto covers every revision of the variable."""
    return record.key if review.decision == "accept" else record.variable.id


def keeping_note(record: LoopRecord, review: Review) -> Review:
    """The reason that was given for vetoing a paper outlasts the later decision on the revision."""
    earlier = record.review.note if record.review else ""
    note = f"{review.note} (On the papers: {earlier})" if earlier else review.note
    return review.model_copy(update={"note": note.strip()})


def with_review(record: LoopRecord, reviews: Mapping[str, Review], vetoed_papers: Collection[str]) -> LoopRecord:
    """`vetoed_papers` are those that were taken out of this record's evidence, whichever record they were vetoed on."""
    review = reviews.get(record.variable.id, Review())
    if review.decision != "veto" and record.admissible:
        review = reviews.get(record.key, review)
    review = review.model_copy(update={"vetoed_papers": tuple(sorted(vetoed_papers))})
    return record if review == Review() else record.having(review=review)


def unless_vetoed(record: LoopRecord) -> LoopRecord:
    if record.is_open and record.review and record.review.decision == "veto":
        return record.closed("vetoed", f"The user vetoed this revision. {record.review.note}".strip())
    return record


def still_supports(then: KnowledgeRecord, now: KnowledgeRecord) -> bool:
    return (then.status, then.direction) == (now.status, now.direction)
