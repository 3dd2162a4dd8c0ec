"""What `predict` prints when it ends."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from graph.report.phrases import interval, number
from graph.runs.messages import plain
from graph.runs.predictions.new import Prediction
from graph.runs.predictions.table import Comparison


def prediction_view(prediction: Prediction) -> RenderableType:
    lines = [
        *(plain(f"Excluded {one.scan}: {one.reason}") for one in prediction.excluded),
        *(plain(note, "yellow") for note in prediction.notes),
    ]
    if prediction.comparison:
        return Group(*lines, *_compared("Outside training and validation", prediction.comparison))
    return Group(*lines, plain("The models are not compared: no one outside training and validation has an age."))


def _compared(where: str, comparison: Comparison) -> Iterator[RenderableType]:
    difference = comparison.refined_minus_parent
    yield plain(f"\n{where} ({comparison.scans} scans of {comparison.people} people):", "bold")
    if comparison.brain_age_mae is not None:
        yield plain(f"brain_age, from which the gaps are made, has an MAE of {number(comparison.brain_age_mae)} years.")
    if comparison.parent_mae == comparison.refined_mae:
        yield plain(
            f"predicted_age has an MAE of {number(comparison.parent_mae)} years. The refined model is the parent."
        )
        return
    yield plain(f"Parent MAE {number(comparison.parent_mae)}, refined MAE {number(comparison.refined_mae)} years.")
    yield plain(f"Refined minus parent: {difference.mae:+.2f} years (95%: {interval(difference.interval)}).")
