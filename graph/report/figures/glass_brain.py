"""A revision's connections on a glass brain."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from graph.report.figures.canvas import INK, MUTED, PARENT, REFINED
from tools.anatomy.families import family_edges
from tools.anatomy.regions import Region
from tools.records.explanation import Variable

_BRAIN_MM = np.array([[-90, -125, -90], [90, 90, 110]])
_MOST_VECTOR_LINES = 500


def placed_edges(variable: Variable, regions: Sequence[Region]) -> np.ndarray:
    """edges x 2 x 3: the ends of those edges whose regions both have coordinates. Voxel indices are no use."""
    points = np.array([region.xyz or (np.nan,) * 3 for region in regions])
    if (points < _BRAIN_MM[0]).any() or (points > _BRAIN_MM[1]).any() or not (points < 0).any():
        return np.zeros((0, 2, 3))
    pairs = [variable.edge] if variable.edge else family_edges(regions, variable.a, variable.b) if variable.a else []
    ends = points[np.array(pairs, dtype=int).reshape(-1, 2)]
    return ends[np.isfinite(ends).all((1, 2))]


def glass_brain(ends: np.ndarray) -> Figure:
    """From the left and from above, on nilearn's outlines."""
    from nilearn.plotting.glass_brain import plot_brain_schematics

    figure = Figure(figsize=(3.7, 2.1), layout="constrained")
    opacity, nodes = float(np.clip(4 / len(ends) ** 0.5, 0.05, 0.9)), np.unique(ends.reshape(-1, 3), axis=0)
    side, top = figure.subplots(1, 2, width_ratios=(1.3, 1))
    for axes, view, plane in ((side, "x", [1, 2]), (top, "z", [0, 1])):
        left, right, bottom, upper = plot_brain_schematics(axes, view, edgecolor=PARENT, linewidth=0.5)
        lines = LineCollection(list(ends[..., plane]), colors=REFINED, alpha=opacity, linewidths=1.1, zorder=1.5)
        lines.set_rasterized(len(ends) > _MOST_VECTOR_LINES)
        axes.add_collection(lines)
        axes.plot(*nodes[:, plane].T, "o", color=INK, markersize=4, mec="white", mew=0.5)
        axes.set(xlim=(left, right), ylim=(bottom, upper), aspect="equal")
        axes.set_axis_off()
    for x, label in ((-68, "L"), (60, "R")):
        top.text(x, 60, label, color=MUTED, size=8)
    return figure
