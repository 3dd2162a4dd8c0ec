"""The one node that is handed the test split."""

from collections.abc import Sequence

from langgraph.runtime import Runtime

from graph.context import Context
from graph.report.maps import EdgeMaps, write_maps
from graph.runs.folder import stage_file, weights_file
from graph.runs.migrations import FORMAT
from graph.runs.predictions.files import BASELINES
from graph.runs.spreadsheet import to_tsv
from graph.state import Promotion, State, Update
from model.cohort.cohort import Cohort
from model.predictors.build import dump_weights
from model.scans import Scans
from tools.evaluate.alignment import evidence_map
from tools.evaluate.explanations import attributed
from tools.evaluate.final import SeedGroups, evaluate
from tools.evaluate.references import references
from tools.realise.development import TrainedModel
from tools.realise.retrain import require_finite, sham_of
from tools.realise.stopping import selected_loop
from tools.records.revision import Constraint
from tools.records.summary import Summary


def evaluate_on(test: Cohort, state: State, runtime: Runtime[Context]) -> Update:
    run, first_mae = runtime.context, runtime.context.model(0).validation.mae
    selected = selected_loop(state.history, first_mae, run.settings.realise.guardrail)
    promotions = [promotion for promotion in state.promotions if promotion.loop <= selected]
    with run.progress("Evaluating on the test split", None):
        models, scans = final_models(run, promotions), Scans.of(test, run.baseline)
        evidence = evidence_map(run.knowledge(state.vetoed_papers).values(), run.atlas)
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
        )
        parent, refined = (attributed(models[name].discovery, scans).importance for name in ("parent", "refined"))
    write_maps(run.folder, EdgeMaps(parent.mean(0), refined.mean(0), evidence.scores if evidence else None))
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
    discovery, confirmation = run.data.first, run.confirmation_data.first
    parent = SeedGroups(discovery.network, confirmation.network)
    if not promotions:
        return dict.fromkeys(("parent", "sham", "refined"), parent)
    schedule = run.settings.realise.rounds, run.settings.realise.steps
    shams: list[TrainedModel] = [discovery, confirmation]
    for promotion in promotions:
        confirmation = require_finite(run.steps.retrain(confirmation, promotion.constraints, *schedule))
        shams = [sham_of(sham, *schedule) for sham in shams]
    run.folder.write_bytes(weights_file(promotions[-1].loop, "confirmation"), dump_weights(confirmation.network))
    return {
        "parent": parent,
        "sham": SeedGroups(*(sham.network for sham in shams)),
        "refined": SeedGroups(run.model(promotions[-1].loop).network, confirmation.network),
    }
