"""Scope alignment (B.5): evidence constrains a variable only where the two can be compared."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from tools.analyses.applied import AppliedModel
from tools.analyses.atlas import CohortAtlas
from tools.analyses.catalogue import analysis_of
from tools.explain.reliability import as_relation, summarise
from tools.literature.scope import overlap
from tools.records.explanation import Variable
from tools.records.knowledge import Ages, EvidenceScope, KnowledgeRecord, Status, Topic
from tools.records.revision import Alignment, LoopRecord, Outcome, still_open
from tools.settings import ReviseSettings
from tools.sources.population import people_covered

SECOND_BAND = "b"  # ends the id of a variable's second record in a loop
ABSTENTIONS: dict[Status, Outcome] = {
    "insufficient": "insufficient_evidence",
    "mixed": "mixed_evidence",
    "unavailable": "literature_unavailable",
}


def answer(records: Iterable[LoopRecord], knowledge: Mapping[Topic, KnowledgeRecord]) -> Iterator[LoopRecord]:
    """An open record for each band that has an answer or, if none has, one that says why for the fullest band."""
    bands = dict.fromkeys(topic.ages for topic in knowledge)
    for record in records:
        asked = [analysis_of(record.variable).topic(record.variable, band) for band in bands] if record.is_open else []
        answers = [_answered(record, knowledge[topic]) for topic in asked if topic and topic in knowledge]
        if answers:
            first, *others = still_open(answers) or answers[:1]
            yield from (first, *(other.having(id=other.id + SECOND_BAND) for other in others))
        else:
            yield (
                record.closed("descriptive", "The literature has no question that matches it.")
                if record.is_open
                else record
            )


def _answered(record: LoopRecord, known: KnowledgeRecord) -> LoopRecord:
    record = record.having(question=known.question, knowledge=known)
    if known.out_of_scope:
        return record.closed("out_of_scope", known.reason)
    return record.closed(ABSTENTIONS[known.status], known.reason) if known.status in ABSTENTIONS else record


def align(record: LoopRecord, applied: AppliedModel, first: AppliedModel, settings: ReviseSettings) -> LoopRecord:
    """`applied` is the current model and `first` the model of loop 0, both on the training split."""
    scope, atlas = record.known.scope, applied.atlas
    if scope is None or (ages := overlap(scope.ages, atlas.ages)) is None:
        return record.closed("out_of_scope", "The evidence covers none of the cohort's ages.")
    if mismatch := _mismatch(record.variable, scope, atlas):
        return record.closed("out_of_scope", mismatch)
    assumptions, scans = _assumptions(record.variable, scope, atlas), applied.scans
    if "prior" in record.known.basis:  # which holds wherever the user says that it does
        return align_on(record, ages, assumptions, applied, first, settings)
    covered = people_covered(scans.ages, scans.subjects, scope.ages, scope.ages_assumed)
    return align_on(record, ages, assumptions, applied, first, settings, covered)


def align_on(
    record: LoopRecord,
    ages: Ages,
    assumptions: tuple[str, ...],
    applied: AppliedModel,
    first: AppliedModel,
    settings: ReviseSettings,
    covered: int | None = None,
) -> LoopRecord:
    """Measure the variable again, with its own operator (Eq. 57), on the people of some ages.

    Applicability grows with each of them whom the evidence has `covered`, so that the first few change nothing.
    """
    variable = record.variable
    analysis = analysis_of(variable)
    subjects = len(np.unique(applied.scans.subjects[applied.scans.within(ages)]))
    covered = subjects if covered is None else covered
    now, at_first = (summarise(analysis, analysis.operator(model, variable, ages)) for model in (applied, first))
    if covered < settings.fewest_subjects or now is None or at_first is None:
        return record.closed(
            "out_of_scope", f"Too few subjects span the ages {ages[0]:g}-{ages[1]:g}, as the evidence does."
        )
    alignment = Alignment(
        ages=ages,
        subjects=subjects,
        applicability=min(1, covered / (3 * settings.fewest_subjects)) * settings.assumption_weight ** len(assumptions),
        relation=now.relation,
        scale=as_relation(np.array([max(at_first.spread, analysis.resolution)]))[0],
        association=analysis.association(applied, variable, ages),
        notes=assumptions + applied.atlas.declared,
    )
    return record.having(alignment=alignment)


def _mismatch(variable: Variable, scope: EvidenceScope, atlas: CohortAtlas) -> str | None:
    design = analysis_of(variable).design
    if design and design not in scope.designs:
        return f"The relation is {design}, and the evidence is {' and '.join(scope.designs)}."
    if variable.a is None:
        return None
    reported, edges = atlas.reported_edges(variable.a, variable.b, scope.side), atlas.edges(variable)
    if np.array_equal(reported, edges):
        return None
    if scope.side:
        return f"The evidence is on the {scope.side} side alone, and so on other edges than these."
    return f"The evidence is on a family of {len(reported)} edges, and cannot constrain one of them."


def _assumptions(variable: Variable, scope: EvidenceScope, atlas: CohortAtlas) -> tuple[str, ...]:
    inferred = variable.a is not None and atlas.families[variable.a, variable.b].inferred
    return (
        *(["Some studies give no ages, so theirs are assumed."] if scope.ages_assumed else []),
        *(["The network's regions are inferred from anatomy."] if inferred else []),
    )
