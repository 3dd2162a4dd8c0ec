"""End a loop: keep or drop the candidate, write the records, and decide whether to go on."""

from collections import Counter

from langgraph.runtime import Runtime

from graph.context import Context
from graph.nodes.realise import candidate_file, new_constraints, replaced
from graph.runs.folder import stage_file, weights_file
from graph.state import Promotion, State, Update, update
from tools.realise.gate import with_gaps_reached
from tools.records.revision import LoopRecord
from tools.records.summary import LoopSummary


def decide(state: State, runtime: Runtime[Context]) -> Update:
    run, settings, promotions = runtime.context, runtime.context.settings, state.promotions
    promoted = bool(state.gate and state.gate.passed)
    if state.gate and promoted:
        run.model(state.model).forget_recent()
        run.folder.write_bytes(weights_file(state.loop), run.folder.read_bytes(candidate_file(state.loop)))
        run.remember(weights_file(state.loop), run.model_in(candidate_file(state.loop)))
        constraints = with_gaps_reached(run.steps.maintain(state.maintained, new_constraints(state, run)), state.gate)
        promotions = [*promotions, Promotion(loop=state.loop, constraints=constraints)]

    records = replaced(run.folder.read_lines(stage_file(state.loop, "compiled"), LoopRecord), state.eligible)
    summary = LoopSummary(
        loop=state.loop,
        promoted=promoted,
        validation_mae=run.model(state.loop if promoted else state.model).validation.mae,
        revisions=tuple(record.id for record in state.eligible if record.gate),
        gate=state.gate,
        outcomes=Counter(record.outcome for record in records),
    )
    run.folder.write_lines(stage_file(state.loop, "records"), records)
    run.folder.write(f"loops/{state.loop:02}/loop.json", summary)
    history = [*state.history, summary]
    stop = run.steps.stop(records, history, settings.loops, settings.patience, settings.tolerance)
    if not settings.refine and stop != "literature_unavailable":
        stop = "explained"
    return update(history=history, promotions=promotions, eligible=[], stop_reason=stop)
