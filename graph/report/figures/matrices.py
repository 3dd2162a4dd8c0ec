"""Values on edges, as matrices whose regions are named, and ordered by network."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graph.report.figures.canvas import INK, OLDER, REFINED, YOUNGER, printable
from graph.report.maps import EdgeMaps
from tools.anatomy.regions import Region
from tools.anatomy.vocabulary import TERMS

BOX = {"left": 0.2, "top": 0.09, "width": 0.69, "height": 0.69}  # of the matrix in its figure, for the page's pointer
_RISING = LinearSegmentedColormap.from_list("rising", ["white", "#8fb4d9", "#2c5a96", "#101f45"])
_SIGNED = LinearSegmentedColormap.from_list("signed", [YOUNGER, "white", OLDER])
_EITHER_WAY = LinearSegmentedColormap.from_list("either way", ["#a6611a", "white", REFINED])  # which is not of age
_INCHES = 10
_MOST_NAMED = 130
_MOST_CELLS = 250  # a side; in a finer atlas a cell is the mean of several, which keeps the page small
_CLIPPED_AT = 99.5  # percentile


class Matrix(NamedTuple):
    title: str
    unit: str
    values: np.ndarray
    colours: Colormap


def edge_matrices(maps: EdgeMaps, changed: bool) -> dict[str, Matrix]:
    found = {}
    if maps.response is not None:
        found["response"] = Matrix("How each connection moves predicted age", "years per SD", maps.response, _SIGNED)
    name = "attribution-refined" if changed else "attribution-parent"
    found[name] = Matrix("How much each connection counts", "years", maps.refined, _RISING)
    if changed:
        title = "How refinement changed each connection's importance"
        found["attribution-change"] = Matrix(title, "years", maps.refined - maps.parent, _EITHER_WAY)
    if maps.evidence is not None:
        unit = "(1: found; -1: looked for, and not found)"
        found["evidence-map"] = Matrix("Where an age effect is reported", unit, maps.evidence, _EITHER_WAY)
    return found


def network_order(regions: Sequence[Region]) -> tuple[list[int], Counter[str]]:
    """The regions' order, and the size of each network in it. Regions of no network follow, by their anatomy."""
    keys = [(not each.network, each.network or "", not each.term, each.term or "", each.side or "") for each in regions]
    order = sorted(range(len(regions)), key=keys.__getitem__)
    return order, Counter(
        TERMS[name].label.removesuffix(" network") if (name := regions[k].network) else "other regions" for k in order
    )


def matrix_figure(matrix: Matrix, regions: Sequence[Region]) -> Figure:
    (order, sizes), full = network_order(regions), np.zeros((len(regions),) * 2)
    full[np.triu_indices(len(regions), 1)] = matrix.values
    cell = np.arange(len(regions)) * min(len(regions), _MOST_CELLS) // len(regions)
    averaging = np.eye(cell[-1] + 1)[cell] / np.bincount(cell)
    cells = averaging.T @ (full + full.T)[np.ix_(order, order)] @ averaging
    top = float(np.percentile(np.abs(cells), _CLIPPED_AT) or np.abs(cells).max() or 1)
    figure = Figure(figsize=(_INCHES, _INCHES))
    axes = figure.add_axes(
        (BOX["left"], 1 - BOX["top"] - BOX["height"], BOX["width"], BOX["height"]), xticks=[], yticks=[]
    )
    image = axes.imshow(
        cells,
        matrix.colours,
        vmin=0 if matrix.colours is _RISING else -top,
        vmax=top,
        interpolation="none",
        extent=(-0.5, len(regions) - 0.5, len(regions) - 0.5, -0.5),
    )
    axes.spines[:].set_visible(True)
    ends = np.cumsum(list(sizes.values())) - 0.5
    for draw in (axes.hlines, axes.vlines):
        draw(ends[:-1], -0.5, ends[-1], INK, linewidth=0.35, alpha=0.5)
    for name, centre in zip(sizes, _apart(ends - np.array(list(sizes.values())) / 2, len(regions)), strict=True):
        axes.text(ends[-1] + len(regions) / 100, centre, name, size=9, va="center")
    names = [printable(regions[k].name, 60) for k in order]
    size = min(9.0, 72 * _INCHES * min(0.95 * BOX["height"] / len(names), 1.9 * BOX["left"] / max(1, *map(len, names))))
    for place, name in enumerate(names if len(names) <= _MOST_NAMED else ()):
        axes.text(-0.8, place, name, size=size, ha="right", va="center")
        axes.text(place, ends[-1] + 0.3, name, size=size, ha="right", va="center", rotation=90, rotation_mode="anchor")
    figure.text(BOX["left"], 0.965, matrix.title, size=13, weight="bold")
    bar = figure.colorbar(
        image, cax=figure.add_axes((BOX["left"], 0.938, 0.3, 0.012)), ticks=MaxNLocator(4), orientation="horizontal"
    )
    bar.ax.text(1.03, 0.5, matrix.unit, va="center", transform=bar.ax.transAxes)
    return figure


def _apart(centres: np.ndarray, regions: int) -> np.ndarray:
    """Labels of small networks, moved down just enough not to overlap, and kept beside the matrix."""
    room = np.arange(len(centres)) * regions / 44
    return np.minimum(np.maximum.accumulate(centres - room), regions - 1 - room[-1]) + room
