"""The gap against a group or any other column, adjusted for age, sex, site and motion."""

import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from model.cohort.cohort import SHORTEST_INTERVAL_YEARS
from model.cohort.splits import linked
from model.errors import InputError, some
from tools.gaps.norm import covariates
from tools.gaps.regression import Coefficients, regress
from tools.records.gaps import Effect, GroupComparison, PairEffect

FEWEST_PEOPLE = 5  # in a group, and beyond the regression's coefficients
PEOPLE_A_POWER = 20  # of age, up to the cube
INDEPENDENT = "Least squares, with HC3 errors."
RELATED = "A mixed model with an intercept for each person and family, and errors that leave out each family in turn."


@dataclass(frozen=True)
class Question:
    """The scans that can answer how the gap goes with a column, and what is adjusted for."""

    scans: pd.DataFrame
    column: str
    reference: str | None  # the level that the others are compared with. None for a column of numbers.
    adjusted: tuple[str, ...]  # beside age
    notes: tuple[str, ...]

    @classmethod
    def of(cls, table: pd.DataFrame, column: str, reference: str | None) -> Self:
        """Nothing is imputed: a scan that lacks a covariate is left out, unless most of a group lacks it."""
        scans = covariates(table)
        scans[column] = table[column]
        scans = scans.dropna(subset=["gap", "age", column])
        levels = scans[column] if reference else pd.Series(0, scans.index)
        given = [name for name in ("group", "sex", "site", "mean_fd") if name in scans and name != column]
        given = [name for name in given if scans[name].nunique() > 1]
        if reference and "group" in given and scans.groupby(column)["group"].nunique().max() == 1:
            given.remove("group")  # these are its subgroups
        compared = scans["subject"].groupby(levels).transform("nunique") >= FEWEST_PEOPLE
        known = scans.loc[compared, given].notna().groupby(levels).mean()
        adjusted = tuple(name for name in given if (known[name] > 0.5).all())
        complete = scans.dropna(subset=list(adjusted))
        notes = [f"Not adjusted for {name}, which most of a group lacks." for name in given if name not in adjusted]
        if lost := table["gap"].notna().sum() - len(complete):
            notes.append(f"Scans left out for a missing {' or '.join([column, *adjusted])}: {lost}.")
        return cls(complete, column, reference, adjusted, tuple(notes))

    @property
    def powers(self) -> int:
        most = min(3, self.scans["age"].nunique() - 1)
        return min(max(1, self.scans["subject"].nunique() // PEOPLE_A_POWER), most)

    @property
    def targets(self) -> pd.DataFrame:
        values = self.scans[self.column]
        if self.reference is None:
            return ((values - values.mean()) / values.std()).to_frame()
        return pd.get_dummies(values, dtype=float).drop(columns=self.reference)

    @property
    def design(self) -> np.ndarray:
        """The targets come first."""
        columns = [self.targets, np.vander(_standard(self.scans["age"]), self.powers + 1)]
        for name in self.adjusted:
            values = self.scans[name]
            columns.append(
                _standard(values) if name in ("mean_fd", "years apart") else pd.get_dummies(values).iloc[:, 1:]
            )
        return np.column_stack(columns).astype(float)

    @property
    def formula(self) -> str:
        """For the table as pandas reads it, to which codes such as 1 and 2 are numbers."""
        plain = self.column.isidentifier() and not keyword.iskeyword(self.column)
        target = self.column if plain else f"Q({self.column!r})"
        if self.reference:
            coded = all(re.fullmatch(r"0|-?[1-9]\d*|True|False", level) for level in self.scans[self.column].unique())
            target = f"C({target}, Treatment({self.reference if coded else repr(self.reference)}))"
        ages = ["age", "I(age**2)", "I(age**3)"][: self.powers]
        others = (name if name == "mean_fd" else f"C({name})" for name in self.adjusted)
        return f"gap ~ {' + '.join([target, *ages, *others])}"


def compare_gaps(question: Question, parts: pd.DataFrame) -> GroupComparison:
    """`parts` has each scan's part of brain age in each pair of networks, and may have no column."""
    scans, column, reference = question.scans, question.column, question.reference
    if lack := _lack(question):
        raise InputError(lack)
    found = _effects(question, parts.loc[scans.index])
    if not (effects := [effect for effect in found if isinstance(effect, Effect)]):
        raise InputError(" ".join(map(str, found[:3])))
    visits = _first_to_last(question)
    changes = [] if _lack(visits) else _effects(visits, visits.scans[[]])
    return GroupComparison(
        column=column,
        reference=reference,
        reference_n=scans["subject"][scans[column] == reference].nunique() if reference else None,
        formula=question.formula,
        method=INDEPENDENT if len(set(linked(scans))) == len(scans) else RELATED,
        groups=effects,
        changes=[effect for effect in changes if isinstance(effect, Effect)],
        notes=(*question.notes, *(note for note in found if isinstance(note, str)), *_older_or_younger(question)),
    )


def adjusted_gaps(question: Question) -> pd.Series:
    """Each gap, less all but the column's own effect: what a figure should show. The reference's mean is zero."""
    design, gaps, count = question.design, question.scans["gap"], question.targets.shape[1]
    return gaps - design[:, count:] @ np.linalg.lstsq(design, gaps)[0][count:]


def _lack(question: Question) -> str | None:
    scans, column, reference = question.scans, question.column, question.reference
    if scans[column].nunique() < 2:
        return f"Among the scans with a gap, `{column}` has only: {some(scans[column].unique()) or 'empty cells'}."
    if reference and (people := scans["subject"][scans[column] == reference].nunique()) < FEWEST_PEOPLE:
        return f"Only {people} people in {reference} have a gap. A run with --folds gives everyone one."
    if (people := len(set(linked(scans)))) < np.linalg.matrix_rank(question.design) + FEWEST_PEOPLE:
        return f"Only {people} unrelated people have a gap, too few to adjust. A run with --folds gives everyone one."
    return None


def _effects(question: Question, parts: pd.DataFrame) -> list[Effect | str]:
    """For each group, its effect, or why it has none."""
    scans, values = question.scans, question.scans[question.column]
    fit = regress(np.column_stack([scans["gap"], parts]), question.design, scans)
    unit = 1.0 if question.reference else values.std()
    found: list[Effect | str] = []
    for row, name in enumerate(question.targets):
        own = scans[values == name] if question.reference else scans
        if (people := own["subject"].nunique()) < FEWEST_PEOPLE:
            found.append(f"{name} is not compared: it needs {FEWEST_PEOPLE} people with a gap, and has {people}.")
        elif np.isnan(fit.values[row, 0]):
            others = " or ".join(["age", *question.adjusted])
            found.append(
                f"{name} cannot be told apart from {others}, as when a group shares no site with the controls."
            )
        else:
            q = false_discovery_control(fit.p[row, 1:])
            pairs = [PairEffect(pair=pair, q=q[n], **_cell(fit, row, n + 1, unit)) for n, pair in enumerate(parts)]
            whole = _cell(fit, row, 0, unit)
            found.append(
                Effect(
                    name=name,
                    n=people,
                    scans=len(own),
                    q=whole["p"],
                    effect_size=fit.values[row, 0] / max(fit.residual_sd, 1e-9),
                    pairs=sorted(pairs, key=lambda pair: pair.p),
                    unassigned=whole["difference"] - sum(pair.difference for pair in pairs) if pairs else None,
                    **whole,
                )
            )
    rates = iter(false_discovery_control([effect.p for effect in found if isinstance(effect, Effect)]))
    return [each.model_copy(update={"q": float(next(rates))}) if isinstance(each, Effect) else each for each in found]


def _cell(fit: Coefficients, row: int, outcome: int, unit: float) -> dict[str, float]:
    years = {"difference": fit.values, "low": fit.low, "high": fit.high}
    return {name: each[row, outcome] / unit for name, each in years.items()} | {"p": fit.p[row, outcome]}


def _first_to_last(question: Question) -> Question:
    """Each person's first visit, with the change in their gap by the last, and the years between as a covariate."""
    scans = question.scans.sort_values("age", kind="stable")
    last = scans.groupby("subject")[["age", "gap"]].transform("last")
    first = scans.assign(gap=last["gap"] - scans["gap"], **{"years apart": last["age"] - scans["age"]}).drop_duplicates(
        "subject"
    )
    first = first[first["years apart"] >= SHORTEST_INTERVAL_YEARS]
    return Question(first, question.column, question.reference, (*question.adjusted, "years apart"), ())


def _older_or_younger(question: Question) -> Iterator[str]:
    scans, column = question.scans, question.column
    if question.reference:
        ages = scans["age"][scans[column] == question.reference]
        for name, share in (~scans["age"].between(ages.min(), ages.max())).groupby(scans[column]).mean().items():
            if share > 0.25:
                yield (
                    f"{share:.0%} of {name} lie outside the ages of {question.reference}, so their difference rests on "
                    "the shape of the trend with age."
                )


def _standard(values: pd.Series) -> np.ndarray:
    return ((values - values.mean()) / max(values.std(), 1e-6)).to_numpy()
