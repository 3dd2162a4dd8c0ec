"""The one node that is handed the test split."""

from collections.abc import Sequence

import numpy as np
from langgraph.runtime import Runtime

from graph.context import Context
from graph.report.maps import EdgeMaps, write_maps
from graph.report.networks import SHOWN
from graph.runs.folder import RESULT_EXPLAINED, stage_file, weights_file
from graph.runs.migrations import FORMAT
from graph.runs.predictions.files import BASELINES
from graph.runs.spreadsheet import to_tsv
from graph.state import Promotion, State, Update
from model.cohort.cohort import Cohort
from model.predictors.build import dump_weights
from model.predictors.network import Network
from model.scans import Scans
from tools.evaluate.alignment import evidence_map
from tools.evaluate.chance import baseless_reversals, halves_of, refitted, with_shuffled_ages
from tools.evaluate.explanations import attributed
from tools.evaluate.final import SeedGroups, evaluate
from tools.evaluate.references import references
from tools.explain.discover import measure_all
from tools.realise.development import DevelopmentData, TrainedModel
from tools.realise.retrain import is_finite, require_finite, sham_of
from tools.realise.stopping import selected_loop
from tools.records.revision import Constraint
from tools.records.summary import NullTrials, Summary


def evaluate_on(test: Cohort, state: State, runtime: Runtime[Context]) -> Update:
    run, first_mae = runtime.context, runtime.context.model(0).validation.mae
    selected = selected_loop(state.history, first_mae, run.settings.realise.guardrail)
    promotions = [promotion for promotion in state.promotions if promotion.loop <= selected]
    with run.progress("Evaluating on the test split", None):
        # The halves take the most memory, so they come before the test scans are encoded.
        halves = None if run.settings.realise.paper and run.data.origin.refits else _on_halves(run, promotions)
        models, scans = final_models(run, promotions), Scans.of(test, run.baseline)
        knowledge = list(run.knowledge(state.vetoed_papers).values())
        evidence = evidence_map(knowledge, run.atlas)
        simple = references(run.data.origin, run.data.training, run.data.validation, scans)
        brain_age = run.model(selected).network.straightened().predict(scans.matrices).double().cpu().numpy()
        evaluation = evaluate(
            models,
            run.data,
            scans,
            evidence,
            _trained_on(promotions, state.withdrawn),
            list(run.folder.records(1)) if state.history else [],
            simple | {"brain_age": brain_age},
            run.settings.split.by == "site",
            halves,
            knowledge,
        )
        parent, refined = (attributed(models[name].discovery, scans).importance for name in ("parent", "refined"))
    trials = None
    if run.settings.refine and state.history:  # a run without loops has no gate to check
        with run.progress("Trying the gate on revisions with no evidence", None):
            trials = null_trials(run)
    result = run.model(selected).training
    by_edge = result.response() * result.offsets.std(0).cpu().numpy()
    scores = evidence.scores if evidence else None
    write_maps(run.folder, EdgeMaps(parent.mean(0), refined.mean(0), scores, by_edge.mean(0), by_edge.std(0, ddof=1)))
    if selected == len(state.history) and state.stop_reason != "no_signal":  # no loop has explained this model
        shown = measure_all(result, selected + 1, lambda each: each.analysis in SHOWN and each.edge is None)
        run.folder.write_lines(RESULT_EXPLAINED, shown)
    baselines = test.scans[["subject"]].assign(**{name: values[0] for name, values in simple.items()})
    run.folder.write_bytes(BASELINES, to_tsv(baselines))
    summary = Summary(
        format=FORMAT,
        invented=test.invented,
        stop_reason=state.stop_reason,
        selected_loop=selected,
        loops=state.history,
        first_validation_mae=first_mae,
        graph_trial=state.graph_trial,
        signal_p=state.signal_p,
        gate_null_rate=trials.promoted / trials.tried if trials else None,
        gate_null_trials=trials,
        usage=state.usage,
        **dict(evaluation),
    )
    records = (run.folder.read_bytes(stage_file(loop.loop, "records")) for loop in state.history)
    run.folder.write_bytes("records.jsonl", b"".join(records))
    run.folder.write("summary.json", summary)
    return {}


def _trained_on(promotions: Sequence[Promotion], withdrawn: Sequence[str]) -> list[Constraint]:
    """The last constraints, and those that shaped the weights before the user withdrew them."""
    earlier = [each for promotion in promotions for each in promotion.constraints if each.record in withdrawn]
    return list(dict.fromkeys([*earlier, *promotions[-1].constraints])) if promotions else []


def final_models(run: Context, promotions: Sequence[Promotion]) -> dict[str, SeedGroups]:
    """The confirmation seeds repeat each promoted retraining, and the sham repeats it without constraints."""
    parents = run.data.first, run.confirmation_data.first
    shams = [_retrained(run, parent, promotions, sham=True) for parent in parents]
    refined = (
        run.model(promotions[-1].loop if promotions else 0),
        require_finite(_retrained(run, parents[1], promotions)),
    )
    if promotions:
        run.folder.write_bytes(weights_file(promotions[-1].loop, "confirmation"), dump_weights(refined[1].network))
    models = {"parent": parents, "sham": shams, "refined": refined}
    return {name: SeedGroups(*(model.network for model in pair)) for name, pair in models.items()}


def _on_halves(run: Context, promotions: Sequence[Promotion]) -> dict[str, SeedGroups]:
    """The same models, and one of shuffled ages, each fitted to two halves of the training split that share nobody."""
    both = run.data, run.confirmation_data
    if not (run.data.origin.refits and (halves := halves_of(*both))):
        return {}
    for loop in (0, *(promotion.loop for promotion in promotions[-1:])):
        run.model(loop).forget_recent()

    def fitted(data: DevelopmentData, rows: np.ndarray) -> dict[str, Network]:
        """Only the networks outlive this, so that one half's scans are in memory at a time."""
        parent = refitted(data, data.training.take(rows))
        models = {
            "parent": parent,
            "sham": _retrained(run, parent, promotions, sham=True),
            "refined": _retrained(run, parent, promotions),
            "shuffled": refitted(parent.data, with_shuffled_ages(parent.data.training, run.data.seed)),
        }
        return {name: model.network for name, model in models.items() if is_finite(model)}

    first, second = map(fitted, both, halves)
    return {name: SeedGroups(first[name], second[name]) for name in first if name in second}


def _retrained(run: Context, model: TrainedModel, promotions: Sequence[Promotion], sham: bool = False) -> TrainedModel:
    schedule = run.settings.realise.rounds, run.settings.realise.steps
    for promotion in promotions:
        if is_finite(model):
            child = sham_of(model, *schedule) if sham else run.steps.retrain(model, promotion.constraints, *schedule)
            model.forget_recent()
            model = child
    return model


def null_trials(run: Context) -> NullTrials | None:
    """Revisions with no evidence take the loop's own steps, from the projection to the gate, each alone."""
    parent, steps, settings, passed = run.model(0), run.steps, run.settings.realise, []
    for record in baseless_reversals(parent, settings.null_trials, run.settings.revise):
        record = steps.project(record, run.settings.revise)
        record = steps.probe(record, parent, settings) if record.is_open else record
        new = [steps.constrain(record)] if record.is_open else []
        child = steps.retrain(parent, new, settings.rounds, settings.steps) if new else None
        passed.append(child is not None and steps.gate(parent, child, new, [], settings).passed)
    return NullTrials(tried=len(passed), promoted=sum(passed)) if passed else None
