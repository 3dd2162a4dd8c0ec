"""Splitting a cohort so that no person, and no family, is on two sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from model.cohort.cohort import CONTROLS, Cohort
from model.cohort.settings import SplitSettings
from model.errors import InputError, some

PARTS = ("train", "validation", "test")
FEWEST_SUBJECTS = {"train": 10, "validation": 2, "test": 2}


@dataclass(frozen=True)
class Split:
    """Rows of a cohort; each row is in exactly one part.

    `others` holds the people outside the training group, and their relatives.
    """

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    others: np.ndarray

    @property
    def development(self) -> np.ndarray:
        """The rows on which a model is explained and revised."""
        return self.train

    def after_revision(self) -> "Split":
        """The split as a revised model has it, in which everyone that a revision was fitted to is in `train`."""
        return Split(self.development, self.validation, self.test, self.others)

    @property
    def names(self) -> np.ndarray:
        """The part that each row is in."""
        parts = vars(self)
        names = np.repeat(list(parts), [len(rows) for rows in parts.values()])
        return names[np.concatenate(list(parts.values())).argsort()]


class Gathered(NamedTuple):
    """A cohort with each part's scans side by side, so that a run holds its matrices only once."""

    cohort: Cohort
    split: Split
    places: np.ndarray  # for each scan in its first order, its row here

    @classmethod
    def of(cls, cohort: Cohort, split: Split) -> "Gathered":
        order = pd.unique(np.concatenate([split.development, split.validation, split.test, split.others]))
        places = order.argsort()
        return cls(cohort.take(order), replace(split, **{k: places[rows] for k, rows in vars(split).items()}), places)


def split_cohort(cohort: Cohort, settings: SplitSettings, seed: int) -> Split:
    """The cohort's own `split` column wins; otherwise people, or whole sites, are drawn with `seed`."""
    if settings.train_group is None and (groups := groups_to_choose_from(cohort.scans)):
        raise InputError(
            f"The cohort has several groups: {some(groups)}. A model that is trained on patients takes their ageing "
            "for normal. Name the controls with --train-group NAME, or pass --train-group all."
        )
    outside = outside_group(cohort.scans, settings.controls)
    scans = cohort.scans[~outside]
    rng = np.random.default_rng(seed)
    part = np.full(len(cohort), "others", dtype=object)
    part[~outside] = _pinned(scans, settings, rng) if "split" in scans else _drawn(scans, settings, rng)
    for name, fewest in FEWEST_SUBJECTS.items():
        if (count := cohort.scans["subject"][part == name].nunique()) < fewest:
            raise InputError(
                f"Too few subjects: the {name} split needs at least {fewest}, and has {count} of "
                f"{cohort.scans['subject'].nunique()}. Add subjects, or divide them another way."
            )
    if np.ptp(ages := cohort.ages[part == "train"]) == 0:
        raise InputError(
            f"Everyone in the training split is aged {ages[0]:g}, so there is no age to predict. "
            "Check the scan table, or name its column of ages with --column age=NAME."
        )
    return Split(*(np.flatnonzero(part == name) for name in (*PARTS, "others")))


def groups_to_choose_from(scans: pd.DataFrame) -> list[str]:
    """The groups that could be trained on, if the user must choose. People with no group may be anyone."""
    if "group" not in scans:
        return []
    groups = scans["group"][scans["split"] != "test"] if "split" in scans else scans["group"]
    named = [str(group) for group in groups.dropna().unique()]
    if len(named) == 1 and groups.isna().any() and not CONTROLS.fullmatch(named[0]):
        return [*named, "(empty)"]
    return named if len(named) > 1 else []


def left_out_masks(cohort: Cohort, seeds: Sequence[int], share: float = 0.2) -> np.ndarray:
    """Seeds x scans: true for the age-stratified share of people that each seed does not fit."""
    masks = [_stratified(cohort.scans, (share, 1 - share), np.random.default_rng([seed, 1])) == 0 for seed in seeds]
    return np.array(masks, dtype=bool).reshape(len(seeds), len(cohort))


def linked(scans: pd.DataFrame, *columns: str) -> np.ndarray:
    """A code for each scan, shared by all that a subject, a family or one of `columns` ties together."""
    subject, names = pd.factorize(scans["subject"], sort=True)
    sources, targets, nodes = [subject], [subject], len(names)
    for column in ("family", *columns):
        if column in scans:
            code, values = pd.factorize(scans[column], sort=True)
            sources.append(subject[code >= 0])
            targets.append(nodes + code[code >= 0])
            nodes += len(values)
    source, target = np.concatenate(sources), np.concatenate(targets)
    ties = coo_array((np.ones(len(source)), (source, target)), shape=(nodes, nodes))
    return pd.factorize(connected_components(ties, directed=False)[1][subject], sort=True)[0]


def divide(scans: pd.DataFrame, shares: Sequence[float], by: str, rng: np.random.Generator) -> np.ndarray:
    """The number of a part for each scan, keeping each site whole or else each family."""
    return (_by_site if by == "site" else _stratified)(scans, shares, rng)


def outside_group(scans: pd.DataFrame, train_group: str | None) -> np.ndarray:
    if train_group is None:
        return np.zeros(len(scans), dtype=bool)
    if "group" not in scans:
        raise InputError("--train-group needs a `group` column in the scan table. Name it with --column group=NAME.")
    inside = (scans["group"].astype("string").str.casefold() == train_group.casefold()).fillna(False).to_numpy(bool)
    if not inside.any():
        groups = some(scans["group"].dropna().unique())
        raise InputError(f"No scan is in the group {train_group!r}. Give --train-group one of: {groups}.")
    unit = linked(scans)
    outside = np.isin(unit, unit[~inside])
    if outside.all():
        raise InputError(f"Everyone in {train_group!r} has a relative or a visit outside it, so no one can train.")
    return outside


def _pinned(scans: pd.DataFrame, settings: SplitSettings, rng: np.random.Generator) -> np.ndarray:
    if settings.folds:
        raise InputError("--folds draws its own test sets, but the scan table has a `split` column. Drop one of them.")
    if len(blank := scans["subject"][scans["split"].isna()]):
        raise InputError(f"The scan table's `split` is empty for {some(blank.unique())}. Fill it in for everyone.")
    if settings.by == "site" and (scans.groupby(_sites(scans))["split"].nunique() > 1).any():
        raise InputError("--split-by site keeps each site whole, but the table's `split` column does not. Drop either.")
    part = scans["split"].to_numpy(dtype=object, copy=True)
    if "validation" not in part and (train := part == "train").any():
        part[train] = _train_or_validation(scans[train], settings, rng)
    return part


def _drawn(scans: pd.DataFrame, settings: SplitSettings, rng: np.random.Generator) -> np.ndarray:
    if not settings.folds:
        return np.array(PARTS, dtype=object)[divide(scans, settings.fractions, settings.by, rng)]
    test = divide(scans, [1 / settings.folds] * settings.folds, settings.by, rng) == (settings.fold or 0)
    part = np.full(len(scans), "test", dtype=object)
    part[~test] = _train_or_validation(scans[~test], settings, rng)
    return part


def _train_or_validation(scans: pd.DataFrame, settings: SplitSettings, rng: np.random.Generator) -> np.ndarray:
    shares = np.array(settings.fractions[:2])
    return np.array(PARTS, dtype=object)[divide(scans, list(shares / shares.sum()), settings.by, rng)]


def _stratified(scans: pd.DataFrame, shares: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """A part for each scan. Families are put in order of age, shuffled among near neighbours, and dealt out."""
    unit = linked(scans)
    families = scans.groupby(unit).agg(age=("age", "mean"), people=("subject", "nunique"))
    order = np.lexsort((rng.random(len(families)), families["age"]))
    stratum = np.arange(len(order)) // int(np.ceil(1 / min(shares)))
    order = order[np.lexsort((rng.random(len(order)), stratum))]
    part = np.empty(len(order), dtype=int)
    owed = np.zeros(len(shares))
    for family, people in zip(order, families["people"].to_numpy()[order], strict=True):
        owed += np.multiply(shares, people)
        part[family] = owed.argmax()
        owed[part[family]] -= people
    return part[unit]


def _by_site(scans: pd.DataFrame, shares: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """A part for each scan. Whole sites go, roughly largest first, to the part that lacks most people."""
    unit = _sites(scans)
    people = scans.groupby(unit)["subject"].nunique().to_numpy()
    if len(people) < len(shares):
        raise InputError(
            f"Splitting by site needs {len(shares)} sites that share no subject or family, and found {len(people)}. "
            "Split by subject instead."
        )
    part = np.empty(len(people), dtype=int)
    owed = np.multiply(shares, people.sum())
    order = np.argsort(-people * rng.uniform(0.3, 1, len(people)))
    for left, site in zip(range(len(people), 0, -1), order, strict=True):
        empty = owed == np.multiply(shares, people.sum())
        part[site] = np.where(empty | (left > empty.sum()), owed, -np.inf).argmax()
        owed[part[site]] -= people[site]
    return part[unit]


def _sites(scans: pd.DataFrame) -> np.ndarray:
    if "site" not in scans or scans["site"].isna().any():
        raise InputError("Splitting by site needs a `site` for every scan. Name the column with --column site=NAME.")
    return linked(scans, "site")
