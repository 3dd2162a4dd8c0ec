"""The look that the figures share. Text stays text in the SVG, so that it can be edited and is never read as TeX."""

import io
import re
import textwrap
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1c2430", "#667080", "#d9dde3"
PARENT, SHAM, REFINED, FAILED = "#7c8798", "#c98a1b", "#0d7a6f", "#c2412d"
OLDER, YOUNGER = "#b2382b", "#2c5a96"
MOST_VECTOR_POINTS = 1500
STYLE: Any = {
    "font.size": 9.5,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "xai-refine",
}


def panel(width: float = 4.8, height: float = 3.5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def printable(text: object, width: int, lines: int = 1) -> str:
    """Outside text as a label. A control character would make an SVG unreadable."""
    return textwrap.fill(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text)), width, max_lines=lines, placeholder="...")


def marked(figure: Figure, invented: bool) -> Figure:
    if invented:  # a figure travels without its report
        figure.supxlabel("Invented data", x=0.995, ha="right", size=7, color=SHAM)
    return figure


def to_bytes(figure: Figure, kind: str = "svg") -> bytes:
    """`kind` is svg, pdf or png. The user's own matplotlib settings play no part."""
    file = io.BytesIO()
    with style.context(STYLE, after_reset=True):
        figure.savefig(file, format=kind, dpi=200, metadata={"Date": None} if kind == "svg" else None)
    if kind != "svg":
        return file.getvalue()
    # A hundredth of a point is enough, and halves the size of a glass brain.
    return re.sub(rb'<path d="[^"]*"', lambda path: re.sub(rb"(?<=\.\d\d)\d+", b"", path[0]), file.getvalue())
