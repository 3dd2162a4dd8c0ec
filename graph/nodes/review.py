"""The user's last word, before anything is retrained."""

from langgraph.runtime import Runtime
from langgraph.types import interrupt

from graph.context import Context
from graph.folder import stage_file
from graph.nodes.realise import replaced
from graph.review.standing import keeping_note, still_supports, subject_of, unless_vetoed, with_review
from graph.state import State, Update, update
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
