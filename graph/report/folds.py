"""The one report of a run with folds."""

from pathlib import Path

from matplotlib import style

from graph.report import gaps
from graph.report.figures.canvas import STYLE, to_svg
from graph.report.figures.charts import errors, predicted_against_true
from graph.report.figures.gaps import comparison_figure
from graph.report.page import encoded, render_page
from graph.report.write import EXPORTS, REPORT
from graph.runs.folds import POOLED, FoldsFolder, FoldsSummary
from graph.runs.predictions.compare import compare_run
from graph.runs.predictions.files import read_findings, read_predictions
from model.errors import InputError


def write_folds_report(folder: FoldsFolder) -> Path:
    pooled, table, findings = folder.read(POOLED, FoldsSummary), read_predictions(folder), read_findings(folder)
    changed = any(fold.selected_loop for fold in pooled.folds)
    ages = table.loc[table["split"] == "test", ["age", "parent_predicted_age", "predicted_age"]]
    with style.context(STYLE, after_reset=True):
        drawn = {"predicted-age": predicted_against_true(ages.sort_values(list(ages)), changed)}
        drawn |= {"errors": errors(pooled.test, changed)} if pooled.test else {}
        figures = {name: to_svg(figure, pooled.invented) for name, figure in drawn.items()}
    comparison, not_compared = None, ""
    if findings and "group" in table:
        try:
            comparison, question = compare_run(folder.path)
            figures["compare-group"] = comparison_figure(comparison, question)
        except InputError as error:
            not_compared = str(error)
    page = render_page(
        "folds",
        (),
        {},
        name=folder.path.resolve().name,
        invented=pooled.invented,
        manifest=folder.manifest,
        pooled=pooled,
        changed=changed,
        findings=findings,
        comparison=comparison,
        not_compared=not_compared,
        gaps=gaps,
        figures={name: f"data:image/svg+xml;base64,{encoded(svg)}" for name, svg in figures.items()},
    )
    for name, svg in figures.items():
        folder.write_bytes(f"{EXPORTS}/{name}.svg", svg)
    folder.write_bytes(REPORT, page)
    return folder.path / REPORT
