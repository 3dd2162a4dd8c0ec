"""Did it help? The first screen's answer, which claims a difference only where the interval excludes zero."""

from typing import Literal, NamedTuple

from graph.report.contents import Contents
from graph.report.phrases import MODELS, counted, interval
from tools.records.summary import Difference, Scores, Summary

Reading = Literal["better", "worse", "unclear"]


class Comparison(NamedTuple):
    model: str
    scores: Scores
    difference: Difference  # the result minus this model
    reading: Reading


def headline(run: Contents) -> tuple[str, str]:
    """A title, and the sentences under it."""
    if (summary := run.summary) is None:
        title = "This run is waiting for your review" if run.paused else "This run has not finished"
        return title, f"{counted(len(run.loops), 'loop')} ended so far. The test split has not been looked at."
    result = summary.test["refined"]
    error = f"On the test split, its mean absolute error is {result.mae:.2f} years"
    error += f" (95%: {interval(result.mae_interval)})"
    if summary.stop_reason == "no_signal":
        return "The model predicts age no better than chance", f"So nothing was explained or revised. {error}."
    if not summary.loops:
        return "Only the parent model was trained", f"No literature was asked, and nothing was revised. {error}."
    if not summary.selected_loop:
        return "The model was not changed", f"No revision earned a place, so the result is the parent. {error}."
    revisions = counted(len(run.changes), "revision")
    parent, sham = (reading(summary.refined_minus[name]) for name in ("parent", "sham"))
    if parent == "better":
        title = f"{revisions} made the model more accurate"
        title += "" if sham == "better" else ", but not clearly more than retraining alone"
    elif parent == "worse":
        title = f"{revisions} made the model less accurate"
    else:
        title = f"{revisions} changed the model, with no clear change in accuracy"
    return title, f"{error}, against {summary.test['parent'].mae:.2f} for the parent."


def comparisons(summary: Summary) -> list[Comparison]:
    """An unchanged model is its own parent and sham, so it is not compared with them."""
    return [
        Comparison(MODELS[name], summary.test[name], summary.refined_minus[name], reading(summary.refined_minus[name]))
        for name in (("mean", "ridge", "parent", "sham") if summary.selected_loop else ("mean", "ridge"))
    ]


def reading(difference: Difference) -> Reading:
    low, high = difference.interval or (0.0, 0.0)
    return "better" if high < 0 else "worse" if low > 0 else "unclear"
