"""Table 5: every strategy follows one fixed sequence of targets (appendix G)."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from graph.context import Context
from graph.studies.repeat import Repeat
from graph.studies.scoring import Result, actionable, target_of
from graph.studies.study import Study
from graph.studies.table import Table
from graph.studies.trajectory import Variant, first_loop, follow, sham
from graph.studies.variants import (
    Schedule,
    after_last_loop,
    direct,
    forget,
    on_random_family,
    open_gate,
    opposite,
    schedule_of,
    select_all,
    unprobed,
    when_due,
)
from model.scans import Scans
from tools.analyses.applied import AppliedModel
from tools.analyses.catalogue import analysis_of
from tools.evaluate.specificity import METRICS, Diagnostic, Snapshot, Transition, specificity
from tools.evaluate.targets import Target, table_7_targets
from tools.realise.development import TrainedModel
from tools.records.revision import LoopRecord
from tools.revise.project import project

# A control that the probe or the gate could turn down would make no update, and show nothing.
_FORCED = {"probe": unprobed, "select": select_all, "gate": open_gate}
STRATEGIES: dict[str, dict] = {
    "random": _FORCED | {"probe": partial(on_random_family, then=unprobed)},
    "opposite": _FORCED | {"project": opposite},
    "direct": _FORCED | {"project": direct},
    "one_shot": {"maintain": forget},
    "all_eligible": _FORCED,
    "full": {},
}
REVISITING = ("all_eligible", "full")  # these take up an earlier round's target again if it is unmet


def table(study: Study, rows: Mapping[str, str], repeats: Sequence[Repeat], full: Sequence[Result]) -> Table:
    pairs = list(zip(repeats, map(first_loop, full), strict=True))
    cells = {f"scheduled_{row}": [partial(_cell, row, *pair) for pair in pairs] for row in rows}
    results = dict(zip(rows, study.run("Running the fixed schedule", cells).values(), strict=True))
    return Table(
        title="Targeted effect and specificity (Table 5)",
        rows=rows,
        columns=(*METRICS, "rounds", "tried", "promoted"),
        results=results,
        reference="full",
        note="The parent's actionable revisions enter over up to six rounds. Only One-shot and XAI-Refine probe and "
        "gate them. Where there is no actionable revision there is no round, and no metric.",
        prefix="specificity-",
    )


def _cell(row: str, repeat: Repeat, first_records: Sequence[LoopRecord]) -> Result:
    schedule = schedule_of(actionable(first_records), repeat.settings.loops)
    rounds = max(schedule.values(), default=0)
    result = Result(metrics={"rounds": rounds, "tried": 0, "promoted": 0})
    if not rounds:
        return result
    with repeat.opened() as (run, test):
        if row in STRATEGIES:
            path = follow(run, _on_schedule(row, schedule, rounds))
            run, result, models = path.run, path.described(result), path.models()
        else:
            retrainings = [int(row == "sham")] * rounds
            models = list(accumulate(retrainings, partial(sham, run), initial=run.data.first))
        return result.having(**_metrics(models, schedule, _diagnostics(first_records, run), test))


def _on_schedule(row: str, schedule: Schedule, rounds: int) -> Variant:
    steps = STRATEGIES[row]
    due = partial(when_due, schedule, row in REVISITING, steps.get("project", project))
    return Variant(row, steps | {"project": due, "stop": after_last_loop}, {"loops": rounds})


def _diagnostics(first_records: Sequence[LoopRecord], run: Context) -> dict[str, Target]:
    """Table 7's targets, each family apart, and any scheduled target that is not among them."""
    tracked = [target for group in table_7_targets(first_records, run.data.first.training) for target in group]
    return {target.variable.id: target for target in (*tracked, *map(target_of, actionable(first_records)))}


def _metrics(
    models: Sequence[TrainedModel], schedule: Schedule, targets: Mapping[str, Target], test: Scans
) -> dict[str, float | None]:
    """`models` holds the parent, and then the model in place after each round."""
    snapshots = {model: _snapshot(model, targets, test) for model in dict.fromkeys(models)}
    splits = [split for snapshot in snapshots.values() for split in (snapshot.validation, snapshot.test)]
    diagnostics = {
        name: Diagnostic(_statistic(models[0].validation, target)[1], analysis_of(target.variable).table_5_scale)
        for name, target in targets.items()
        if all(np.isfinite(split[name]).all() for split in splits)
    }
    transitions = []
    for number, (parent, child) in enumerate(pairwise(models), 1):
        active = frozenset(variable.id for variable, enters in schedule.items() if enters <= number)
        transitions.append(Transition(snapshots[parent], snapshots[child], active.intersection(diagnostics)))
    by_seed = specificity(transitions, diagnostics)
    return {name: None if values is None else float(values.mean()) for name, values in by_seed.items()}


def _snapshot(model: TrainedModel, targets: Mapping[str, Target], test: Scans) -> Snapshot:
    validation = model.validation
    values = [
        {name: _statistic(applied, target)[0] for name, target in targets.items()}
        for applied in (validation, AppliedModel(model.network, test, model.data.atlas))
    ]
    return Snapshot(values[0], values[1], np.abs(validation.predicted - validation.scans.ages).mean(1))


def _statistic(applied: AppliedModel, target: Target) -> tuple[np.ndarray, float | None]:
    return analysis_of(target.variable).progress(applied, *target)
