"""When the loop ends (C.11), and which of its models is the result."""

from collections.abc import Sequence

import numpy as np

from tools.records.revision import Gate, LoopRecord, Outcome
from tools.records.summary import LoopSummary, StopReason

ATTEMPTED: frozenset[Outcome] = frozenset({"probe_failed", "not_selected", "rejected", "promoted"})


def stop_reason(
    records: Sequence[LoopRecord], history: Sequence[LoopSummary], loops: int, patience: int, tolerance: float
) -> StopReason | None:
    """`records` are those of the last loop in `history`."""
    last, outcomes = history[-1], {record.outcome for record in records}
    if not outcomes & ATTEMPTED:
        if "literature_unavailable" in outcomes:
            return "literature_unavailable"
        eligible = [record.projection for record in records if record.projection]
        return "equilibrium" if eligible and all(each.gap == 0 for each in eligible) else "nothing_actionable"
    if last.promoted and last.gate and _gaps_closed(last.gate) < tolerance:
        return "progress_below_tolerance"
    if len(history) >= patience and not any(loop.promoted for loop in history[-patience:]):
        return "no_promotion"
    return "max_loops" if last.loop >= loops else None


def selected_loop(history: Sequence[LoopSummary], first_mae: float, guardrail: float) -> int:
    """The latest promoted loop within the guardrail of the best validation MAE since the last repair of a shortcut."""
    maes = {0: first_mae}
    for loop in (loop for loop in history if loop.promoted):
        maes = ({} if loop.gate and loop.gate.repair else maes) | {loop.loop: loop.validation_mae}
    return max(loop for loop, mae in maes.items() if mae <= (1 + guardrail) * min(maes.values()))


def _gaps_closed(gate: Gate) -> float:
    return float(sum(np.mean(t.movement.parent_gaps) - np.mean(t.movement.revised_gaps) for t in gate.targets))
