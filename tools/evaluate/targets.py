"""What a revision changed, and Progress (E.4.1) on the revisions that were promoted and on all of Table 7."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tools.analyses.applied import AppliedModel
from tools.analyses.catalogue import all_analyses, analysis_of, unmet_need
from tools.analyses.pattern import haufe_pattern
from tools.evaluate.change import gap_closure
from tools.evaluate.prediction import pcc
from tools.records.admissible import AdmissibleSet
from tools.records.explanation import Variable
from tools.records.knowledge import Ages
from tools.records.revision import Change, Constraint, LoopRecord, Shift


class Target(NamedTuple):
    variable: Variable
    ages: Ages
    admissible: AdmissibleSet | None = None


def promoted_targets(constraints: Sequence[Constraint]) -> list[list[Target]]:
    return [[Target(each.variable, each.ages, each.admissible)] for each in constraints]


def table_7_targets(records: Iterable[LoopRecord], applied: AppliedModel) -> list[list[Target]]:
    """A group for each row of Table 7 that can be measured, from the records of the first loop.

    A row on edges stands for each family on which the literature gave a set, whether the model met it or not.
    """
    compiled = [record for record in records if record.admissible is not None]
    groups = []
    for analysis in all_analyses():
        if analysis.tracked and not unmet_need(analysis, applied):
            own = [record for record in compiled if record.variable.analysis == analysis.name]
            whole = [variable for variable in analysis.variables(applied) if variable.level == "model"]
            groups.append(
                [Target(variable, applied.atlas.ages) for variable in whole]
                or [Target(record.variable, record.aligned.ages, record.admissible) for record in own]
            )
    return [group for group in groups if group]


def closures(groups: Sequence[Sequence[Target]], before: AppliedModel, after: AppliedModel, paper: bool) -> np.ndarray:
    """Seeds x groups (Eq. 101-102): a group's mean closure. What cannot be measured on these scans is left out.

    Unless `paper` is set, a movement within the seeds' own spread counts as none.
    """
    columns = []
    for group in groups:
        found = []
        for target in group:
            (was, ideal), (now, _) = (
                analysis_of(target.variable).progress(applied, *target) for applied in (before, after)
            )
            if np.isfinite([was, now]).all():
                counts = paper or _moved_beyond_noise(target, was, now, before, after)
                found.append(counts * gap_closure(was, now, ideal).clip(-1, 1))
        if found:
            columns.append(np.mean(found, axis=0))
    return np.array(columns).reshape(len(columns), before.seeds).T


def what_changed(before: AppliedModel, after: AppliedModel) -> Change:
    patterns = np.array([haufe_pattern(before), haufe_pattern(after)])
    maps = (each.importance() / each.importance().mean(1, keepdims=True).clip(1e-30) for each in (before, after))
    return Change(
        predictions=_shift(before.predicted, after.predicted),
        correlation=pcc(before.predicted.mean(0), after.predicted.mean(0)),
        pattern=_shift(*patterns) if patterns.size and np.isfinite(patterns).all() else None,
        attribution=_shift(*maps),
    )


def _moved_beyond_noise(
    target: Target, was: np.ndarray, now: np.ndarray, before: AppliedModel, after: AppliedModel
) -> bool:
    """A family's response or weight can be reversed with no effect on anyone, so its association must move too."""
    if not _shift(was, now).beyond_noise or target.variable.a is None:
        return _shift(was, now).beyond_noise
    number = before.atlas.family_number(target.variable)
    return _shift(*(haufe_pattern(each, target.ages)[:, number] for each in (before, after))).beyond_noise


def _shift(before: np.ndarray, after: np.ndarray) -> Shift:
    """Seeds are the first axis."""
    moved, spread = np.square((after - before).mean(0)).mean(), before.var(0, ddof=1).mean()
    return Shift(moved=float(f"{moved**0.5:.4g}"), seed_spread=float(f"{spread**0.5:.4g}"))
