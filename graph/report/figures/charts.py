"""Charts of the networks' effects, of accuracy and gaps, of the loops, and of the funnel."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graph.report.counts import LABELS, Stage
from graph.report.figures.canvas import (
    FAILED,
    FAINT,
    INK,
    MOST_VECTOR_POINTS,
    MUTED,
    OLDER,
    PARENT,
    REFINED,
    SHAM,
    YOUNGER,
    panel,
    printable,
)
from graph.report.networks import Row
from graph.report.phrases import MODELS
from tools.records.summary import LoopSummary, Scores

MOST_RANKED = 15
MOST_GROUPS = 5
AGE_GROUPS = 6


def ranked_responses(rows: Sequence[Row], unit: str) -> Figure:
    shown = sorted(rows[:MOST_RANKED], key=lambda row: row.response.value)
    figure, axes = panel(5.6, 4.4)
    value, low, high = np.transpose([row.response for row in shown])
    colours, places = np.where(value > 0, OLDER, YOUNGER), np.arange(len(shown))
    axes.axvline(0, color=FAINT, zorder=0)
    axes.hlines(places, low, high, colours.tolist(), linewidth=2, alpha=0.45)
    axes.scatter(
        value, places, 30, np.where(low * high > 0, colours, "white").tolist(), edgecolors=colours.tolist(), zorder=3
    )
    axes.set_yticks(places, [re.sub(r" network|the ", "", row.variable.label) for row in shown], color=INK, size=8.5)
    axes.set_xlabel(f"Effect on predicted age, in {unit}\n(left: stronger means younger)")
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    return figure


def errors(test: Mapping[str, Scores]) -> Figure:
    names = list(test)
    figure, axes = panel()
    for row, name in enumerate(names):
        scores, colour = test[name], {"parent": INK, "sham": SHAM, "refined": REFINED}.get(name, PARENT)
        if scores.mae_interval:
            axes.plot(scores.mae_interval, [row, row], color=colour, linewidth=2, alpha=0.45, solid_capstyle="round")
        axes.plot(scores.mae, row, "o", color=colour)
        axes.annotate(f"{scores.mae:.2f}", (scores.mae, row), (0, 5), textcoords="offset points", ha="center", size=8)
    axes.set_yticks(range(len(names)), [MODELS[name] for name in names], color=INK)
    axes.set(xlabel="Mean absolute error in years (95% interval)", ylim=(len(names) - 0.4, -0.7))
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    return figure


def predicted_against_true(ages: pd.DataFrame, changed: bool) -> Figure:
    figure, axes = panel()
    dots: Any = {"s": 16, "linewidths": 0.8, "rasterized": len(ages) > MOST_VECTOR_POINTS}
    axes.axline((ages["age"].mean(),) * 2, slope=1, color=FAINT, zorder=0, label="No error")
    if changed:
        axes.scatter("age", "parent_predicted_age", data=ages, ec=PARENT, fc="none", label=MODELS["parent"], **dots)
    axes.scatter("age", "predicted_age", data=ages, ec="none", fc=REFINED, alpha=0.7, label=MODELS["refined"], **dots)
    low, high = min(axes.get_xlim() + axes.get_ylim()), max(axes.get_xlim() + axes.get_ylim())
    axes.set(xlabel="Age in years", ylabel="Predicted age", xlim=(low, high), ylim=(low, high))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def gap_against_age(scans: pd.DataFrame, distorted: bool) -> Figure:
    column = "gap_corrected" if scans["gap_corrected"].notna().any() else "gap"
    scans = scans.dropna(subset=column).assign(group=scans.get("group", "everyone"))
    names = scans["group"].value_counts().index[:MOST_GROUPS]
    figure, axes = panel()
    axes.axhline(0, color=FAINT, zorder=0)
    for name, colour in zip(names, (YOUNGER, SHAM, REFINED, FAILED, INK), strict=False):
        own = scans[scans["group"] == name]
        axes.scatter(
            "age",
            column,
            9,
            colour,
            data=own,
            linewidths=0,
            alpha=0.35,
            label="_",
            rasterized=len(scans) > MOST_VECTOR_POINTS,
        )
        bins = pd.qcut(own["age"], min(AGE_GROUPS, 1 + len(own) // 15), labels=False, duplicates="drop")
        means = own.groupby(bins)[["age", column]].mean()
        axes.plot(means["age"], means[column], "o-", color=colour, markersize=4, label=printable(name, 20))
    axes.set(
        xlabel="Age in years", ylabel=f"{'Corrected' if column != 'gap' else 'Uncorrected'} brain-age gap, in years"
    )
    if distorted:
        axes.set_title("These gaps are distorted in the young and the old", color=FAILED, size=9.5)
    if len(names) > 1:
        figure.legend(loc="outside upper center", ncols=3)
    return figure


def trajectory(loops: Sequence[LoopSummary], selected: int | None) -> Figure:
    """A candidate's bar is the paired interval of its change, drawn from its parent's error."""
    figure, axes = panel()
    first = loops[0].gate.first_mae if loops[0].gate else loops[0].validation_mae
    maes = [first, *(loop.validation_mae for loop in loops)]
    axes.plot(maes, ".-", color=PARENT, label="Model in place")
    for loop in loops:
        if gate := loop.gate:
            colour, marker, label = (REFINED, "o", "Promoted") if gate.passed else (FAILED, "X", "Rejected")
            axes.plot([loop.loop - 0.25, loop.loop + 0.25], [gate.mae_limit] * 2, ":", color=FAILED, label="Limit")
            axes.plot(loop.loop + 0.12, gate.sham_mae, "D", color=SHAM, markersize=4, label="No revision")
            if gate.mae_change:
                bounds = [gate.parent_mae + change for change in gate.mae_change]
                axes.plot([loop.loop] * 2, bounds, color=colour, alpha=0.35, linewidth=2)
            if gate.mae is not None:
                axes.plot(loop.loop, gate.mae, marker, color=colour, markersize=7, label=label)
    if selected is not None:
        axes.plot(selected, maes[selected], "o", markersize=13, mfc="none", mec=INK, mew=0.8, label="Result")
    ticks = range(0, len(maes), 1 + len(maes) // 16)
    axes.set_xticks(ticks, ["Start", *map(str, ticks[1:])])
    axes.set(xlabel="Loop", ylabel="Validation error in years", xlim=(-0.4, len(maes) - 0.6))
    axes.ticklabel_format(axis="y", useOffset=False)
    handles, labels = axes.get_legend_handles_labels()
    distinct = dict(zip(labels, handles, strict=True))
    figure.legend(distinct.values(), distinct, loc="outside upper center", ncols=3)
    return figure


def funnel_bars(stages: Sequence[Stage]) -> Figure:
    """Bars are as long as the square root of their count, or the last would vanish."""
    figure, axes = panel(7.2, 4.2)
    for row, stage in enumerate(stages):
        length = (stage.reached / stages[0].reached) ** 0.5
        axes.barh(row, length, 0.36, color=REFINED if stage is stages[-1] else PARENT)
        axes.text(length + 0.01, row, f"{stage.reached:,}", va="center", weight="bold")
        losses = "; ".join(f"{count:,} {LABELS[outcome].lower()}" for outcome, count in stage.losses)
        axes.text(0, row - 0.45, losses and f"less {losses}", va="center", size=7.5, color=MUTED)
    axes.set_yticks(range(len(stages)), [stage.name for stage in stages], color=INK)
    axes.set(xlim=(0, 1.12), ylim=(len(stages) - 0.5, -0.5), xticks=[], xlabel="Records (square-root scale)")
    axes.tick_params(left=False)
    axes.spines[:].set_visible(False)
    return figure
