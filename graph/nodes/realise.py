"""From revisions to a model that has passed validation."""

from collections.abc import Iterable

from langgraph.runtime import Runtime

from graph.context import Context
from graph.state import State, Update, update
from model.predictors.build import dump_weights
from tools.realise.portfolio import urgency
from tools.realise.probe import recall
from tools.records.revision import VERDICTS, Constraint, Gate, LoopRecord, still_open


def probe(state: State, runtime: Runtime[Context]) -> Update:
    run, settings = runtime.context, runtime.context.settings.realise
    if not run.settings.refine:
        left = [
            record.closed("not_tried", f"The evidence asks that it be {record.allowed}.")
            for record in still_open(state.eligible)
        ]
        return update(eligible=replaced(state.eligible, left))
    recalled = [recall(record, state.tried.get(record.key), state.model) for record in still_open(state.eligible)]
    waiting = sorted((record for record in still_open(recalled) if record.probe is None), key=urgency)
    now, later = waiting[: settings.most_probed], waiting[settings.most_probed :]
    probed = []
    if now:
        with run.progress(f"Loop {state.loop}: probing", len(now)) as advance:
            for record in now:
                probed.append(run.steps.probe(record, run.model(state.model), settings))
                advance()
    deferred = [record.closed("not_selected", "Larger revisions were probed first.") for record in later]
    return update(
        eligible=replaced(state.eligible, [*recalled, *probed, *deferred]),
        tried=state.tried | {record.key: record for record in probed},
    )


def portfolio(state: State, runtime: Runtime[Context]) -> Update:
    run, settings = runtime.context, runtime.context.settings.realise
    # A portfolio that the gate rejected was too much at once, so later ones are half its size.
    halves = [len(loop.revisions) // 2 for loop in state.history if not loop.promoted and len(loop.revisions) > 1]
    settings = settings.model_copy(update={"portfolio": min([settings.portfolio, *halves])})
    chosen = run.steps.select(still_open(state.eligible), run.model(state.model), settings)
    return update(eligible=replaced(state.eligible, chosen))


def retrain(state: State, runtime: Runtime[Context]) -> Update:
    run, settings = runtime.context, runtime.context.settings.realise
    constraints = run.steps.maintain(state.maintained, new_constraints(state, run))
    with run.progress(f"Loop {state.loop}: retraining", None):
        candidate = run.steps.retrain(run.model(state.model), constraints, settings.rounds, settings.steps)
    run.folder.write_bytes(candidate_file(state.loop), dump_weights(candidate.network))
    run.remember(candidate_file(state.loop), candidate)
    return {}


def gate(state: State, runtime: Runtime[Context]) -> Update:
    run, new = runtime.context, new_constraints(state, runtime.context)
    kept = [constraint for constraint in run.steps.maintain(state.maintained, new) if constraint not in new]
    candidate = run.model_in(candidate_file(state.loop))
    result = run.steps.gate(run.model(state.model), candidate, new, kept, run.settings.realise)
    judged = [
        record.having(gate=result).closed("promoted", _why_promoted(record, result))
        if result.passed
        else record.having(gate=result).closed("rejected", f"At the gate, {'; '.join(result.failures)}.")
        for record in still_open(state.eligible)
    ]
    # Only a revision that failed alone is known to be at fault.
    blamed = {record.key: record for record in judged if not result.passed and len(judged) == 1}
    return update(eligible=replaced(state.eligible, judged), gate=result, tried=state.tried | blamed)


def _why_promoted(record: LoopRecord, result: Gate) -> str:
    passed = "Pooled accuracy fell, but it predicts better within sites." if result.repair else "It passed validation."
    found = record.best_trial.preference
    return f"{passed} {VERDICTS[record.verdict][:-1]} ({found})." if record.verdict else passed


def new_constraints(state: State, run: Context) -> list[Constraint]:
    return [run.steps.constrain(record) for record in state.eligible if record.is_open or record.outcome == "promoted"]


def candidate_file(loop: int) -> str:
    return f"loops/{loop:02}/candidate.safetensors"


def replaced(records: Iterable[LoopRecord], newer: Iterable[LoopRecord]) -> list[LoopRecord]:
    return list({record.id: record for record in (*records, *newer)}.values())
