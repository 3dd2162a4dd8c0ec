"""What `predict` and `run` print when they end."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from graph.cli.views.summary import summary_view
from graph.report.phrases import interval, number
from graph.runs.folder import RunFolder
from graph.runs.folds import FoldsFolder, FoldsSummary
from graph.runs.messages import plain
from graph.runs.predictions.files import CALIBRATION, Calibration
from graph.runs.predictions.new import Prediction
from graph.runs.predictions.table import Comparison
from graph.settings import INVENTED


def prediction_view(prediction: Prediction) -> RenderableType:
    lines = [
        *(plain(f"Excluded {one.scan}: {one.reason}") for one in prediction.excluded),
        *(plain(note, "yellow") for note in prediction.notes),
    ]
    if prediction.comparison:
        return Group(*lines, *_compared("Outside training and validation", prediction.comparison))
    return Group(*lines, plain("The models are not compared: no one outside training and validation has an age."))


def closing_view(folder: RunFolder) -> RenderableType:
    if pooled := (folds := FoldsFolder(folder.path)).pooled:
        return _folds_view(folds, pooled)
    notes = folder.read(CALIBRATION, Calibration).notes if folder.has(CALIBRATION) else ()
    return Group(*(plain(note, "dim") for note in (*folder.manifest.notes, *notes)), summary_view(folder))


def _folds_view(folder: RunFolder, summary: FoldsSummary) -> RenderableType:
    table = Table("Fold", "People", "Selected loop", "Parent MAE", "Refined MAE", "Stopped", box=box.SIMPLE_HEAD)
    for fold in summary.folds:
        cells = fold.fold, fold.people, fold.selected_loop, number(fold.parent_mae), number(fold.refined_mae)
        table.add_row(*map(str, cells), fold.stop_reason.replace("_", " "))
    return Group(
        *([plain(INVENTED, "yellow")] if summary.invented else []),
        table,
        *_revisions(summary),
        *_compared("Out of fold", summary.out_of_fold),
        *(plain(note, "dim") for note in (*folder.manifest.notes, *summary.notes)),
        plain(f"\nEvery scan's gap is in {folder.path / 'predictions.tsv'}. Each fold beside it is a whole run."),
    )


def _revisions(summary: FoldsSummary) -> Iterator[RenderableType]:
    promoted = [revision for revision in summary.revisions if revision.promoted_in]
    if promoted:
        table = Table("Revision", "Evidence", "Proposed", "Promoted", "Rate", box=box.SIMPLE_HEAD)
        for revision in promoted:
            counts = (f"{len(folds)} of {len(summary.folds)}" for folds in (revision.proposed_in, revision.promoted_in))
            table.add_row(plain(revision.title), revision.evidence, *counts, f"{revision.promotion_rate:.0%}")
        yield table
    yield plain(f"{len(summary.revisions)} revisions were proposed, and {len(promoted)} promoted in at least one fold.")


def _compared(where: str, comparison: Comparison) -> Iterator[RenderableType]:
    difference = comparison.refined_minus_parent
    yield plain(f"\n{where} ({comparison.scans} scans of {comparison.people} people):", "bold")
    if comparison.parent_mae == comparison.refined_mae:
        yield plain(f"MAE {number(comparison.parent_mae)} years. The refined model is the parent.")
        return
    yield plain(f"Parent MAE {number(comparison.parent_mae)}, refined MAE {number(comparison.refined_mae)} years.")
    yield plain(f"Refined minus parent: {difference.mae:+.2f} years (95%: {interval(difference.interval)}).")
