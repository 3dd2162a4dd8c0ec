"""Connections on a glass brain or, for an atlas with no coordinates, on a ring of its regions."""

import pathlib
import runpy
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from graph.report.figures.canvas import FAINT, INK, MUTED, OLDER, PARENT, REFINED, YOUNGER
from graph.report.figures.matrices import network_order
from tools.anatomy.families import family_edges
from tools.anatomy.regions import Region
from tools.records.explanation import Variable

STRONGEST = 60
_BRAIN_MM = np.array([[-90, -125, -90], [90, 90, 110]])
_MOST_VECTOR_LINES = 500


def placed(regions: Sequence[Region]) -> np.ndarray:
    """regions x 3, in MNI millimetres, with NaN for a region that has none. Voxel indices are no use."""
    points = np.array([region.xyz or (np.nan,) * 3 for region in regions])
    usable = (points < 0).any() and not ((points < _BRAIN_MM[0]) | (points > _BRAIN_MM[1])).any()
    return points if usable else points * np.nan


def placed_edges(variable: Variable, regions: Sequence[Region]) -> np.ndarray:
    """edges x 2 x 3: the ends of those edges whose regions both have coordinates."""
    pairs = [variable.edge] if variable.edge else family_edges(regions, variable.a, variable.b) if variable.a else []
    ends = placed(regions)[np.array(pairs, dtype=int).reshape(-1, 2)]
    return ends[np.isfinite(ends).all((1, 2))]


def family_brain(ends: np.ndarray) -> Figure:
    figure = Figure(figsize=(3.7, 2.1))
    _glass(figure, ends, colors=REFINED, alpha=float(np.clip(4 / len(ends) ** 0.5, 0.05, 0.9)), linewidths=1.1)
    return figure


def response_brain(response: np.ndarray, regions: Sequence[Region]) -> Figure:
    """The connections that move predicted age most."""
    chosen = np.argsort(-np.abs(response), kind="stable")[:STRONGEST][::-1]
    pairs, values = np.transpose(np.triu_indices(len(regions), 1))[chosen], response[chosen]
    look = {
        "colors": np.where(values > 0, OLDER, YOUNGER).tolist(),
        "linewidths": 0.3 + 2.2 * (np.abs(values) / (np.abs(values).max() or 1)) ** 2,
        "alpha": 0.75,
    }
    figure = Figure(figsize=(5.6, 4.4))
    if np.isfinite(ends := placed(regions)[pairs]).all():
        _glass(figure, ends, **look)
    else:
        _ring(
            figure.add_axes((0, 0.02, 1, 0.88), aspect="equal", xlim=(-1.5, 1.5), ylim=(-1.25, 1.25)),
            pairs,
            regions,
            **look,
        )
    keys = [
        Line2D([], [], color=colour, label=f"Stronger means {way}")
        for colour, way in ((OLDER, "older"), (YOUNGER, "younger"))
    ]
    figure.legend(handles=keys, loc="upper center", ncols=2)
    return figure


def _glass(figure: Figure, ends: np.ndarray, **look: Any) -> None:
    """From the left and from above, on nilearn's outlines."""
    nodes = np.unique(ends.reshape(-1, 3), axis=0)
    side, top = figure.add_axes((0, 0.02, 0.56, 0.96)), figure.add_axes((0.56, 0.02, 0.44, 0.96))
    for axes, view, plane in ((side, "x", [1, 2]), (top, "z", [0, 1])):
        outline, (left, right, bottom, upper) = _outline(view)
        axes.add_artist(PathPatch(outline, fill=False, edgecolor=PARENT, linewidth=0.5))
        axes.add_collection(
            LineCollection(list(ends[..., plane]), zorder=1.5, rasterized=len(ends) > _MOST_VECTOR_LINES, **look)
        )
        axes.plot(*nodes[:, plane].T, "o", color=INK, markersize=4, mec="white", mew=0.5)
        axes.set(xlim=(left, right), ylim=(bottom, upper), aspect="equal")
        axes.set_axis_off()
    for x, label in ((-68, "L"), (60, "R")):
        top.text(x, 60, label, color=MUTED, size=8)


@cache
def _outline(view: str) -> tuple[Path, tuple[float, ...]]:
    """One path, in millimetres, and its bounds. Drawing nilearn's hundred anew would take most of a figure's time."""
    # This one module needs only matplotlib. Importing it by name would load all of nilearn, for half a second.
    package = find_spec("nilearn")
    assert package and package.origin
    module = runpy.run_path(str(pathlib.Path(package.origin).parent / "plotting" / "glass_brain.py"))
    bounds = module["plot_brain_schematics"](axes := Figure().add_subplot(), view)
    paths = (patch.get_path().transformed(patch.get_transform() - axes.transData) for patch in axes.patches)
    return Path.make_compound_path(*paths), bounds


def _ring(axes: Axes, pairs: np.ndarray, regions: Sequence[Region], **look: Any) -> None:
    order, sizes = network_order(regions)
    slots = np.arange(len(regions)) + np.repeat(np.arange(len(sizes)), list(sizes.values())) * len(regions) / 60
    around = np.exp(2j * np.pi * slots / (len(regions) * (1 + len(sizes) / 60)))
    first, second = around[np.argsort(order)][pairs].T[..., None]
    along = np.linspace(0, 1, 16)
    curves = (1 - along) ** 2 * first + along**2 * second  # which bend towards the centre
    axes.add_collection(LineCollection(list(np.stack([curves.real, curves.imag], -1)), **look))
    axes.plot(around.real, around.imag, ".", color=INK, markersize=2.5)
    for number, (name, own) in enumerate(
        zip(sizes, np.split(around, np.cumsum(list(sizes.values()))[:-1]), strict=True)
    ):
        axes.plot(1.04 * own.real, 1.04 * own.imag, color=FAINT, linewidth=3)
        middle = own[len(own) // 2]
        middle *= 1.1 + 0.1 * (number % 2) * abs(middle.imag) ** 4  # neighbours at the top and the foot would collide
        axes.text(middle.real, middle.imag, name, size=8, ha="left" if middle.real > 0 else "right", va="center")
    axes.set_axis_off()
