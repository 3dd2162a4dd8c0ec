"""Explaining a model (Eq. 6): test it for an age signal, measure each variable, and screen and group the results."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tools.analyses.analysis import Analysis
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.atlas import family_label
from tools.analyses.catalogue import all_analyses, analysis_of, unmet_need
from tools.explain.reliability import summarise
from tools.records.explanation import ExplanationGroup, Variable, rounded_down
from tools.records.revision import LoopRecord, record_id, still_open
from tools.settings import ExplainSettings

PERMUTATIONS = 4999


def signal_p_value(applied: AppliedModel, seed: int) -> float:
    """A one-sided permutation test for an age signal. A scan is predicted only by the seeds that left its subject out.

    Ages move between people with as many scans, and between one person's scans. Averaging a person's scans instead
    would hide the signal of a narrow age range that is followed over years.
    """
    left_out, subjects = applied.scans.unseen(applied.seeds), applied.scans.subjects
    rows = np.flatnonzero(left_out.any(0))
    rows = rows[np.argsort(subjects[rows], kind="stable")]
    predicted = (applied.predicted * left_out).sum(0)[rows] / left_out.sum(0)[rows]
    predicted, ages, visits = (
        predicted - predicted.mean(),
        applied.scans.ages[rows],
        np.bincount(subjects)[subjects[rows]],
    )
    blocks = [(predicted[visits == n], ages[visits == n].reshape(-1, n)) for n in np.unique(visits)]
    generator = np.random.default_rng(seed)

    def shuffled() -> float:
        return sum(own @ generator.permuted(generator.permutation(people), axis=1).ravel() for own, people in blocks)

    observed = sum(own @ people.ravel() for own, people in blocks)
    return float(1 - sum(shuffled() < observed for _ in range(PERMUTATIONS)) / (PERMUTATIONS + 1))


def measure_all(
    applied: AppliedModel, loop: int, wanted: Callable[[Variable], bool] = lambda variable: True
) -> Iterator[LoopRecord]:
    """A record for each wanted variable of each analysis."""
    for analysis in all_analyses():
        if lack := unmet_need(analysis, applied):
            yield _record(Variable(analysis=analysis.name, label="the whole model"), loop).closed("unavailable", lack)
            continue
        for variable in filter(wanted, analysis.variables(applied)):
            record = _record(variable, loop)
            if explanation := summarise(analysis, analysis.operator(applied, variable, ALL_AGES)):
                association = analysis.association(applied, variable, ALL_AGES)
                yield record.having(explanation=explanation.model_copy(update={"association": association}))
            else:
                yield record.closed(
                    "unavailable", "Too few left-out scans, or follow-up intervals too alike, to measure it."
                )


def screen(record: LoopRecord, applied: AppliedModel, settings: ExplainSettings) -> LoopRecord:
    """Close a record that is not reproducible or not faithful (Eq. 35), with the reason."""
    explanation = record.explained
    if explanation.reproducibility < settings.reproducibility:
        return record.closed(
            "not_reproducible",
            f"Reproducibility {rounded_down(explanation.reproducibility)} is below {settings.reproducibility:g}: "
            f"{explanation.states.count('supporting')} of {len(explanation.states)} seeds support the relation.",
        )
    score = analysis_of(record.variable).faithfulness(applied, record.variable, np.array(explanation.relation))
    if np.isnan(score):
        return record.closed("unavailable", "There are too few scans to check its faithfulness.")
    score = round(score, 4)
    record = record.having(explanation=explanation.model_copy(update={"faithfulness": score}))
    if score < settings.faithfulness:
        return record.closed("not_faithful", f"Faithfulness {rounded_down(score)} is below {settings.faithfulness:g}.")
    return record


def _record(variable: Variable, loop: int) -> LoopRecord:
    return LoopRecord(id=record_id(variable, loop), loop=loop, variable=variable)


def consolidate(records: Iterable[LoopRecord]) -> list[ExplanationGroup]:
    """Group the reliable records of one analysis that concern the same two terms and point the same way."""
    groups: dict[tuple[Analysis, str, str | None, bool], list[LoopRecord]] = defaultdict(list)
    for record in still_open(records):
        analysis, variable = analysis_of(record.variable), record.variable
        if variable.a and abs(size := record.explained.relation[0] - analysis.neutral) > analysis.resolution:
            groups[analysis, variable.a, variable.b, size > 0].append(record)
    return [
        ExplanationGroup(
            statement=f"{analysis.title} is {'above' if above else 'below'} {analysis.neutral:g} for "
            f"{_extent(members)} ({family_label(a, b)}).",
            records=tuple(record.id for record in members),
            reproducibility=min(record.explained.reproducibility for record in members),
        )
        for (analysis, a, b, above), members in groups.items()
        if len(members) > 1
    ]


def _extent(members: list[LoopRecord]) -> str:
    edges = sum(record.variable.level == "edge" for record in members)
    return f"{edges} single edges" if edges == len(members) else f"the family and {edges} of its edges"
