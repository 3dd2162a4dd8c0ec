"""What `predict` and `run` print when they end."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from graph.cli.views.gaps import findings_view
from graph.cli.views.summary import summary_view
from graph.report.phrases import MODELS, interval, number
from graph.runs.folder import RunFolder
from graph.runs.folds import FoldsFolder, FoldsSummary
from graph.runs.messages import plain
from graph.runs.predictions.files import CALIBRATION, Calibration, read_findings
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
    found = findings_view(read_findings(folder), summary.test if (summary := folder.summary) else {})
    return Group(*(plain(note, "dim") for note in (*folder.manifest.notes, *notes)), found, summary_view(folder))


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
        *_baselines(summary),
        findings_view(read_findings(folder), summary.test),
        *(plain(note, "dim") for note in (*folder.manifest.notes, *summary.notes)),
        plain(f"\nEvery scan's gap is in {folder.path / 'predictions.tsv'}, beside report.html and each fold's run."),
    )


def _baselines(summary: FoldsSummary) -> Iterator[RenderableType]:
    table = Table("", "MAE", "95% interval", "Correlation", "Within sites", box=box.SIMPLE_HEAD)
    for name, label in MODELS.items():
        if (scores := summary.test.get(name)) and (name != "refined" or scores != summary.test["parent"]):
            correlations = number(scores.pcc), number(scores.within_site_r)
            table.add_row(label, number(scores.mae), interval(scores.mae_interval), *correlations)
    if table.rows:
        yield table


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
    if comparison.brain_age_mae is not None:
        yield plain(f"brain_age, from which the gaps are made, has an MAE of {number(comparison.brain_age_mae)} years.")
    if comparison.parent_mae == comparison.refined_mae:
        yield plain(
            f"predicted_age has an MAE of {number(comparison.parent_mae)} years. The refined model is the parent."
        )
        return
    yield plain(f"Parent MAE {number(comparison.parent_mae)}, refined MAE {number(comparison.refined_mae)} years.")
    yield plain(f"Refined minus parent: {difference.mae:+.2f} years (95%: {interval(difference.interval)}).")
