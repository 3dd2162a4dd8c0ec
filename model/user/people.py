"""Who a user's model was trained on, and a split that keeps them out of validation, test and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from model.cohort.cohort import Cohort
from model.cohort.ids import subject_key
from model.cohort.reading.files import heading, read_sheets
from model.cohort.settings import SplitSettings
from model.cohort.splits import Split, divide, linked, split_cohort
from model.errors import InputError, some

FEWEST_UNSEEN = 20
ID_HEADINGS = ("subject", "subjectid", "participant", "participantid", "sub", "subid", "id", "eid")
Listed = str | Path | Sequence[object]
"""A file, or the items themselves."""


@dataclass(frozen=True)
class UserSplit(Split):
    """`train` holds the people whom the model was trained on, and their relatives. It may be empty."""

    discovery: np.ndarray  # people whom it has not seen, on whom it is explained and corrected

    @property
    def development(self) -> np.ndarray:
        return np.union1d(self.train, self.discovery)


class ExplanationSplit(UserSplit):
    """Where nothing is revised there is nothing to validate, so the validation people are explained too."""

    @property
    def development(self) -> np.ndarray:
        return np.union1d(super().development, self.validation)


def listed(items: Listed, headings: Sequence[str]) -> list[str]:
    """From a file, the column with one of these headings, or else its only column."""
    if not isinstance(items, str | Path):
        return [str(item) for item in items]
    if not Path(items).is_file():
        raise InputError(f"{items}: expected a file with one name a line, and found none. Check the path.")
    rows = [row.cells for sheet in read_sheets(Path(items))[:1] for row in sheet]
    first = [heading(cell) for cell in rows[0]] if rows else []
    if named := [first.index(name) for name in headings if name in first]:
        if "split" in first:
            raise InputError(f"{items}: expected a plain list, and this table has a `split`. Keep only the rows meant.")
        return [cells[named[0]] for cells in rows[1:] if len(cells) > named[0]]
    if len(first) != 1:
        raise InputError(f"{items}: expected one name a line, or a table with a column `{headings[0]}`.")
    return [cells[0] for cells in rows]


def trained_rows(scans: pd.DataFrame, trained_on: Listed | None) -> np.ndarray:
    """True for each scan of someone whom the model was trained on."""
    if trained_on is None:
        if "split" not in scans:
            raise InputError(
                "Who was the model trained on? Its errors on them would flatter it. Give their ids with --trained-on "
                "FILE (trained_on= in Python), or a `split` column in the scan table, or --trained-on none."
            )
        return (scans["split"] == "train").to_numpy()
    if isinstance(trained_on, str) and trained_on.lower() == "none":
        return np.zeros(len(scans), dtype=bool)
    ids = listed(trained_on, ID_HEADINGS)
    trained = scans["subject"].map(subject_key).isin(set(map(subject_key, ids))).to_numpy()
    if not trained.any():
        raise InputError(
            f"--trained-on: none of its ids ({some(ids)}) is in the cohort ({some(scans['subject'].unique())}). Write "
            "them alike or, if the model saw none of these people, give --trained-on none."
        )
    return trained


def split_around(cohort: Cohort, trained: np.ndarray, settings: SplitSettings, seed: int, refining: bool) -> UserSplit:
    """A correction is fitted on other people than those who judge it, so refining needs some for discovery."""
    if settings.folds:
        raise InputError("--folds trains a model in each fold, and yours is trained already. Leave out --folds.")
    scans, rng = cohort.scans, np.random.default_rng(seed)
    trained = np.isin(unit := linked(scans), unit[trained])
    if (unseen := scans["subject"][~trained].nunique()) < FEWEST_UNSEEN:
        raise InputError(
            f"The model can be checked only on people whom it was not trained on. That needs {FEWEST_UNSEEN}, and the "
            f"cohort has {unseen}. Add some, or train it again with some left out."
        )
    part = scans["split"].to_numpy(dtype=object, copy=True) if "split" in scans else np.full(len(scans), "", object)
    part[trained] = "trained"

    def deal(among: str, **shares: float) -> None:
        if (rows := part == among).any():
            part[rows] = np.array(list(shares))[divide(scans[rows], list(shares.values()), settings.by, rng)]

    share = max(1 - (1 - settings.fractions[0]) * scans["subject"].nunique() / unseen, refining / 3)
    discovery = {"train": share} if share >= 0.1 else {}
    deal("", **discovery, **dict.fromkeys(("validation", "test"), (1 - sum(discovery.values())) / 2))
    if "validation" not in part:
        deal("test", validation=0.5, test=0.5)
    if refining and (part == "train").sum() < (part == "validation").sum() / 2:
        deal("validation", train=0.5, validation=0.5)
    part[trained] = "train"
    pinned = replace(cohort, scans=scans.assign(split=part))
    split = split_cohort(pinned, settings.model_copy(update={"by": "subject"}), seed)
    own = np.flatnonzero(trained)
    kind = UserSplit if refining else ExplanationSplit
    return kind(own, split.validation, split.test, np.setdiff1d(split.others, own), np.setdiff1d(split.train, own))


def resampled_halves(scans: pd.DataFrame, among: np.ndarray, seeds: Sequence[int]) -> np.ndarray:
    """Seeds x scans: a random half of some people for each seed. Each second one is the rest, so all are in some."""
    masks = np.zeros((len(seeds), len(scans)), dtype=bool)
    for number in range(len(seeds)):
        rng = np.random.default_rng([seeds[number - number % 2], 2])
        masks[number, among] = divide(scans[among], (0.5, 0.5), "subject", rng) == number % 2
    return masks
