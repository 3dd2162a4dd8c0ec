"""Every figure that a run has the material for."""

from collections.abc import Sequence

from matplotlib import style
from matplotlib.figure import Figure

from graph.report import phrases
from graph.report.contents import Contents
from graph.report.counts import funnel
from graph.report.figures import charts
from graph.report.figures.brain import family_brain, placed_edges, response_brain
from graph.report.figures.canvas import STYLE, marked
from graph.report.figures.matrices import edge_matrices, matrix_figure
from graph.report.networks import Row, main_rows, response_scale

MOST_BRAINS = 4


def draw_figures(run: Contents, rows: Sequence[Row]) -> dict[str, Figure]:
    """By name. The user's own matplotlib settings play no part."""
    regions, figures = run.manifest.regions, {}
    with style.context(STYLE, after_reset=True):
        if ranked := main_rows(rows):
            figures["networks"] = charts.ranked_responses(ranked, response_scale(run).unit)
        if run.maps and run.maps.response is not None:
            figures["brain"] = response_brain(run.maps.response, regions)
        for name, matrix in edge_matrices(run.maps, run.changed).items() if run.maps else ():
            figures[name] = matrix_figure(matrix, regions)
        if run.scores:
            figures["errors"] = charts.errors(
                {name: run.scores[name] for name in phrases.shown_models(run.scores, run.changed)}
            )
        if run.scans is not None:
            figures["predicted-age"] = charts.predicted_against_true(
                run.scans[run.scans["split"] == "test"], run.changed
            )
            if run.scans["gap"].notna().any():
                figures["gap-against-age"] = charts.gap_against_age(run.scans, run.distorted)
        if isinstance(run.compared, tuple):
            from graph.report.figures.gaps import comparison_panels  # which loads the regressions

            figures["compare-group"] = comparison_panels(*run.compared)
        if any(loop.gate for loop in run.loops):
            figures["trajectory"] = charts.trajectory(run.loops, run.summary.selected_loop if run.summary else None)
        if run.records:
            figures["funnel"] = charts.funnel_bars(funnel(run.records))
        for variable in list({each.variable.label: each.variable for each in run.changes}.values())[:MOST_BRAINS]:
            if variable.level != "system" and len(ends := placed_edges(variable, regions)):
                figures[f"connections-{variable.id}"] = family_brain(ends)
        return {name: marked(figure, run.manifest.invented) for name, figure in figures.items()}
