"""The figure of a comparison: each scan's adjusted gap, the differences, and the network pairs that make them up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graph.report.figures.canvas import (
    FAINT,
    INK,
    MOST_VECTOR_POINTS,
    MUTED,
    PARENT,
    REFINED,
    STYLE,
    marked,
    printable,
    to_bytes,
)
from graph.report.gaps import ALPHA, effect_title, p_value, years
from tools.gaps.groups import Question, adjusted_gaps
from tools.records.gaps import Effect, GroupComparison

MOST_PAIRS = 10
MOST_PAIR_PANELS = 3


def comparison_figure(result: GroupComparison, question: Question, kind: str = "svg") -> bytes:
    with style.context(STYLE, after_reset=True):
        return to_bytes(marked(comparison_panels(result, question), result.invented), kind)


def comparison_panels(result: GroupComparison, question: Question) -> Figure:
    divided = sorted((each for each in result.groups if each.pairs), key=lambda each: each.p)[:MOST_PAIR_PANELS]
    widths = [max(4.6, 0.9 * len(result.groups)), *[4.8] * len(divided)]
    figure = Figure(figsize=(sum(widths), 3.9), layout="constrained")
    first, *rest = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0]
    gaps, values = adjusted_gaps(question), question.scans[question.column]
    dots: Any = {"s": 9, "linewidths": 0, "alpha": 0.45, "rasterized": len(gaps) > MOST_VECTOR_POINTS}
    (_groups if result.reference else _trend)(first, result, values, gaps, dots)
    first.axhline(0, color=FAINT, zorder=0)
    first.set_ylabel("Adjusted brain-age gap, in years")
    if len(result.groups) == 1:
        effect = result.groups[0]
        title = f"{printable(effect_title(result, effect), 50, 3)}\n{years(effect)}, {p_value(effect.p)}"
        first.set_title(title, size=9.5, loc="left")
    for axes, effect in zip(rest, divided, strict=True):
        _pairs(axes, effect)
    return figure


def _groups(axes: Axes, result: GroupComparison, values: pd.Series, gaps: pd.Series, dots: Any) -> None:
    people = {result.reference: result.reference_n} | {effect.name: effect.n for effect in result.groups}
    jitter = np.random.default_rng(0)
    for place, name in enumerate(people):
        own = gaps[values == name]
        axes.scatter(place + jitter.uniform(-0.25, 0.1, len(own)), own, c=REFINED if place else PARENT, **dots)
    _intervals(axes, np.arange(1, len(people)) + 0.22, result.groups)
    axes.set_xticks(
        range(len(people)), [f"{printable(name, 14, 3)}\nn = {count}" for name, count in people.items()], color=INK
    )
    axes.set_xlim(-0.6, len(people) - 0.4)


def _intervals(axes: Axes, places: np.ndarray, effects: Sequence[Effect]) -> None:
    axes.vlines(places, [each.low for each in effects], [each.high for each in effects], color=INK, linewidth=1.6)
    axes.plot(places, [each.difference for each in effects], "D", color=INK, markersize=3.5)


def _trend(axes: Axes, result: GroupComparison, values: pd.Series, gaps: pd.Series, dots: Any) -> None:
    effect, ends = result.groups[0], np.array([values.min(), values.mean(), values.max()])
    axes.scatter(values, gaps, c=REFINED, **dots)
    axes.plot(ends, effect.difference * (ends - ends[1]), color=INK)
    axes.fill_between(
        ends, *(slope * (ends - ends[1]) for slope in (effect.low, effect.high)), color=INK, alpha=0.15, lw=0
    )
    axes.set_xlabel(printable(result.column, 50, 3))


def _pairs(axes: Axes, effect: Effect) -> None:
    pairs = sorted(effect.pairs[:MOST_PAIRS], key=lambda pair: pair.difference)
    for row, pair in enumerate(pairs):
        colour = REFINED if pair.q < ALPHA else MUTED
        axes.plot([pair.low, pair.high], [row, row], color=colour, linewidth=1.2)
        axes.plot(pair.difference, row, "o", color=colour, mfc=colour if pair.q < ALPHA else "white", markersize=5)
    axes.axvline(0, color=FAINT, zorder=0)
    axes.set_yticks(range(len(pairs)), [pair.pair for pair in pairs], color=INK, size=8.5)
    axes.set_xlabel("Part of the difference, in years")
    heading = f"{printable(effect.name, 20, 3)}: {len(pairs)} of {len(effect.pairs)} network pairs, by p"
    axes.set_title(f"{heading}\nFilled: a false discovery rate under 5%", size=9.5, loc="left")
