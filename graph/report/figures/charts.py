"""Charts of accuracy on the test split, of the loops, and of the funnel."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from graph.report.figures.canvas import FAILED, FAINT, INK, MUTED, PARENT, REFINED, SHAM, panel
from graph.report.funnel import LABELS, Stage
from graph.report.phrases import MODELS
from tools.records.summary import LoopSummary, Scores

_MOST_VECTOR_POINTS = 1500


def errors(test: Mapping[str, Scores], changed: bool) -> Figure:
    same_as_parent = () if changed else ("sham", "refined")
    names = [name for name in MODELS if name in test and name not in same_as_parent]
    figure, axes = panel()
    for row, name in enumerate(names):
        scores, colour = test[name], {"parent": INK, "sham": SHAM, "refined": REFINED}.get(name, PARENT)
        if scores.mae_interval:
            axes.plot(scores.mae_interval, [row, row], color=colour, linewidth=2, alpha=0.45, solid_capstyle="round")
        axes.plot(scores.mae, row, "o", color=colour)
        axes.annotate(f"{scores.mae:.2f}", (scores.mae, row), (0, 5), textcoords="offset points", ha="center", size=8)
    axes.set_yticks(range(len(names)), [MODELS[name] for name in names], color=INK)
    axes.set(xlabel="Test MAE in years, with 95% interval", ylim=(len(names) - 0.4, -0.7))
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    return figure


def predicted_against_true(ages: pd.DataFrame, changed: bool) -> Figure:
    figure, axes = panel()
    dots: Any = {"s": 16, "linewidths": 0.8, "rasterized": len(ages) > _MOST_VECTOR_POINTS}
    axes.axline((ages["age"].mean(),) * 2, slope=1, color=FAINT, zorder=0, label="No error")
    axes.scatter("age", "parent_predicted_age", data=ages, ec=PARENT, fc="none", label="Parent", **dots)
    if changed:
        axes.scatter("age", "predicted_age", data=ages, ec="none", fc=REFINED, alpha=0.8, label="Refined", **dots)
    low, high = min(axes.get_xlim() + axes.get_ylim()), max(axes.get_xlim() + axes.get_ylim())
    axes.set(xlabel="Age in years", ylabel="Predicted age", xlim=(low, high), ylim=(low, high))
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
            axes.plot([loop.loop - 0.25, loop.loop + 0.25], [gate.mae_limit] * 2, ":", color=FAILED, label="Guardrail")
            axes.plot(loop.loop + 0.12, gate.sham_mae, "D", color=SHAM, markersize=4, label="Sham")
            if gate.mae_change:
                bounds = [gate.parent_mae + change for change in gate.mae_change]
                axes.plot([loop.loop] * 2, bounds, color=colour, alpha=0.35, linewidth=2)
            if gate.mae is not None:
                axes.plot(loop.loop, gate.mae, marker, color=colour, markersize=7, label=label)
    if selected is not None:
        axes.plot(selected, maes[selected], "o", markersize=13, mfc="none", mec=INK, mew=0.8, label="Result")
    ticks = range(0, len(maes), 1 + len(maes) // 16)
    axes.set_xticks(ticks, ["Parent", *map(str, ticks[1:])])
    axes.set(xlabel="Loop", ylabel="Validation MAE in years", xlim=(-0.4, len(maes) - 0.6))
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
