"""What a finished run leaves for people to read."""

import numpy as np
from langgraph.runtime import Runtime

from graph.context import Context
from graph.report.write import write_report
from graph.runs.predictions.own import OwnPredictions
from graph.state import State, Update
from model.cohort.splits import Gathered


def report_on(scans: Gathered, state: State, runtime: Runtime[Context]) -> Update:
    run, split = runtime.context, scans.split
    summary = run.folder.summary
    assert summary
    parent, refined = run.model(0).network, run.model(summary.selected_loop).network
    left_out = run.training.unseen(len(parent.seeds))
    if summary.selected_loop:
        split = split.after_revision()
    elif run.user_model:  # as it came, all of its members are new to the same people
        left_out = np.broadcast_to(left_out.any(0), left_out.shape)
    own = OwnPredictions.of(run.folder, scans.cohort, split, parent, refined, left_out)
    own.take(scans.places).write(run.folder, scans.cohort.regions)
    write_report(run.folder.path)
    return {}
