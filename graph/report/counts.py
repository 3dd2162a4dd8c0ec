"""How many explanations reach each stage on the way to a revision, and how many papers were found, read and used."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from graph.report.contents import Contents
from tools.records.revision import LoopRecord

OTHER_AGES = "other_ages"  # out of scope, and with no answer for the cohort's own ages

# Each stage, with the outcomes that keep a record from reaching it.
STAGES: dict[str, dict[str, str]] = {
    "Explanations": {},
    "Reliable": {
        "unavailable": "Could not be measured",
        "not_reproducible": "Not reproducible",
        "not_faithful": "Not faithful",
    },
    "Answered by the evidence": {
        "descriptive": "Descriptive only",
        "literature_unavailable": "Literature unavailable",
        "insufficient_evidence": "Insufficient evidence",
        OTHER_AGES: "Evidence only on other people",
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
        "below_resolution": "Difference too small",
        "joined": "Left to the table as a whole",
    },
    "Retrained": {
        "open": "Awaiting review",
        "not_tried": "Not tried",
        "vetoed": "Vetoed",
        "already_failed": "Failed before",
        "probe_failed": "Trial failed",
        "not_selected": "Not selected",
    },
    "Promoted": {"rejected": "Rejected at validation"},
}
LABELS = {outcome: label for losses in STAGES.values() for outcome, label in losses.items()} | {"promoted": "Promoted"}


class Stage(NamedTuple):
    name: str
    reached: int
    losses: list[tuple[str, int]]  # since the stage before, the largest first


class Sources(NamedTuple):
    """Each paper counts once, however many questions brought it."""

    retrieved: set[str]
    read: set[str] | None  # None where a findings file of format 1 left no trace of which papers it had
    used: set[str]  # they gave evidence, and were not vetoed
    in_full: set[str]  # of those, the ones quoted from beyond the abstract
    tables: set[str]
    priors: set[str]


def fate(record: LoopRecord) -> str:
    """A key of LABELS."""
    unanswered = record.outcome == "out_of_scope" and record.known.status == "insufficient"
    return OTHER_AGES if unanswered else record.outcome


def funnel(records: Iterable[LoopRecord]) -> list[Stage]:
    counts = Counter(map(fate, records))
    stages, left = [], counts.total()
    for name, losses in STAGES.items():
        lost = [(outcome, count) for outcome, count in counts.most_common() if outcome in losses]
        left -= sum(count for _, count in lost)
        stages.append(Stage(name, left, lost))
    return stages


def sources(run: Contents) -> Sources:
    inquiries = [inquiry for part in run.parts for inquiry in part.inquiries]
    candidates = [paper for inquiry in inquiries for paper in inquiry.candidates]
    evidence = [item for part in run.parts for known in part.knowledge for item in known.evidence]
    used, tables, priors = (
        {item.pmid for item in evidence if item.kind == kind} for kind in ("paper", "table", "prior")
    )
    untraced = any(inquiry.reader.startswith("findings-1") for inquiry in inquiries)
    return Sources(
        retrieved={paper.pmid for paper in candidates},
        read=None if untraced else {paper.pmid for paper in candidates if paper.was_read},
        used=used,
        in_full={item.pmid for item in evidence if item.section},
        tables=tables,
        priors=priors,
    )
