"""What a finished run leaves for people to read."""

from langgraph.runtime import Runtime

from graph.context import Context
from graph.report.write import write_report
from graph.runs.predictions.own import OwnPredictions
from graph.state import State, Update
from model.cohort.cohort import Cohort
from model.cohort.splits import Split


def report_on(cohort: Cohort, split: Split, state: State, runtime: Runtime[Context]) -> Update:
    run = runtime.context
    summary = run.folder.summary
    assert summary
    parent, refined = run.model(0).network, run.model(summary.selected_loop).network
    OwnPredictions.of(run.folder, cohort, split, parent, refined, run.training.left_out).write(run.folder, cohort)
    write_report(run.folder)
    return {}
