"""The smallest revision (C.1), and whether it is worth making (C.4)."""

from collections.abc import Sequence

import numpy as np

from tools.analyses.analysis import sign_of
from tools.analyses.catalogue import analysis_of
from tools.explain.reliability import as_relation
from tools.records.revision import Constraint, LoopRecord, Projection
from tools.settings import ReviseSettings


def project(record: LoopRecord, settings: ReviseSettings) -> LoopRecord:
    relation, admissible = np.array(record.aligned.relation), record.allowed
    target = admissible.project(relation)
    gap = analysis_of(record.variable).gap(relation, admissible) / record.aligned.scale
    record = record.having(projection=Projection(target=as_relation(target), gap=round(gap, 4)))
    if settings.defer_to_cohort and (objection := _objection(record)):
        return record.having(verdict="opposed").closed("cohort_disagrees", objection)
    if admissible.contains(relation):
        return record.closed("consistent", "The model already agrees with the evidence.")
    if gap <= settings.resolution:
        return record.closed("below_resolution", f"The gap, {gap:.2f} of the seeds' spread, is too small to act on.")
    return record


def _objection(record: LoopRecord) -> str | None:
    """The cohort's own association, where it opposes the literature and its interval excludes zero."""
    found = record.aligned.association
    if found is None or record.known.status == "relevant" or found.low <= 0 <= found.high:
        return None
    if sign_of(record.known) == np.sign(found.r):
        return None
    adjusted = f", adjusted for {' and '.join(found.adjusted_for)}" if found.adjusted_for else ""
    return (
        f"The evidence reports {record.known.direction or 'no change'} with age, but in this cohort "
        f"r = {found.r:.2f} (95% interval {found.low:.2f} to {found.high:.2f}{adjusted})."
    )


def leave_to_tables(records: Sequence[LoopRecord], kept: Sequence[Constraint]) -> list[LoopRecord]:
    """A table acts once, and as a whole. Tried row by row, some of its hundreds would pass by chance."""
    wholes = {record.known.topic.ages: record for record in records if record.known.pattern}
    done = {(each.variable, each.ages): each.record for each in kept}

    def left(record: LoopRecord) -> LoopRecord:
        whole = wholes.get(record.known.topic.ages)
        if record is whole and (earlier := done.get((record.variable, record.aligned.ages))):
            return record.closed(
                "below_resolution", f"The table has had the share that the data give it, in {earlier}."
            )
        if whole and record is not whole and record.known.basis == ("table",):
            return record.closed("joined", f"Its table's rows act together, in {whole.id}.")
        return record

    return [left(record) if record.is_open else record for record in records]
