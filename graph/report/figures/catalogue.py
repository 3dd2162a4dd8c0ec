"""Every figure that a run has the material for."""

from collections.abc import Iterator

from matplotlib import style
from matplotlib.figure import Figure

from graph.report.contents import Contents
from graph.report.figures.canvas import STYLE, to_svg
from graph.report.figures.charts import errors, funnel_bars, predicted_against_true, trajectory
from graph.report.figures.glass_brain import glass_brain, placed_edges
from graph.report.figures.matrices import edge_matrices
from graph.report.funnel import funnel


def draw_figures(run: Contents) -> dict[str, bytes]:
    """SVG, by name. The user's own matplotlib settings play no part."""
    with style.context(STYLE, after_reset=True):
        return {name: to_svg(figure, run.manifest.invented) for name, figure in _figures(run)}


def _figures(run: Contents) -> Iterator[tuple[str, Figure]]:
    summary, regions = run.summary, run.manifest.regions
    changed = bool(summary and summary.selected_loop)
    if summary:
        yield "errors", errors(summary.test, changed)
    if run.test_ages is not None:
        yield "predicted-age", predicted_against_true(run.test_ages, changed)
    if run.loops:
        yield "trajectory", trajectory(run.loops, summary.selected_loop if summary else None)
    if run.records:
        yield "funnel", funnel_bars(funnel(record.outcome for record in run.records))
    if run.maps:
        yield from edge_matrices(run.maps, regions, changed)
    for variable in dict.fromkeys(record.variable for record in run.changes):
        if len(ends := placed_edges(variable, regions)):
            yield f"connections-{variable.id}", glass_brain(ends)
