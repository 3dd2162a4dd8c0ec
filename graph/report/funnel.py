"""From explanations to promoted revisions: how many reach each stage, and why the others do not."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tools.records.revision import Outcome

# Each stage, with the outcomes that keep a record from reaching it.
STAGES: dict[str, dict[Outcome, str]] = {
    "Explanations": {},
    "Reliable": {
        "unavailable": "Could not be measured",
        "not_reproducible": "Not reproducible",
        "not_faithful": "Not faithful",
    },
    "Answered by the literature": {
        "descriptive": "Descriptive only",
        "literature_unavailable": "Literature unavailable",
        "insufficient_evidence": "Insufficient evidence",
        "mixed_evidence": "Mixed evidence",
    },
    "Bounded by the evidence": {
        "out_of_scope": "Out of scope",
        "not_compiled": "No bound set",
        "low_confidence": "Low confidence",
    },
    "In need of revision": {
        "cohort_disagrees": "Cohort disagrees",
        "consistent": "Already consistent",
        "below_resolution": "Gap too small",
    },
    "Retrained": {
        "open": "Awaiting review",
        "not_tried": "Not tried",
        "vetoed": "Vetoed",
        "already_failed": "Failed before",
        "probe_failed": "Probe failed",
        "not_selected": "Not selected",
    },
    "Promoted": {"rejected": "Rejected at the gate"},
}
LABELS: dict[Outcome, str] = {
    **{outcome: label for losses in STAGES.values() for outcome, label in losses.items()},
    "promoted": "Promoted",
}


class Stage(NamedTuple):
    name: str
    reached: int
    losses: list[tuple[Outcome, int]]  # since the stage before, the largest first


def funnel(outcomes: Iterable[Outcome]) -> list[Stage]:
    counts = Counter(outcomes)
    stages, left = [], counts.total()
    for name, losses in STAGES.items():
        lost = [(outcome, count) for outcome, count in counts.most_common() if outcome in losses]
        left -= sum(count for _, count in lost)
        stages.append(Stage(name, left, lost))
    return stages
