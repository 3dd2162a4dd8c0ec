"""Which of some new scans a run has seen, and on which controls their gaps are corrected."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from graph.runs.folder import RunFolder
from graph.runs.predictions.compare import control_group
from graph.runs.predictions.files import SIGNATURES, read_predictions, read_signatures, read_split
from graph.runs.predictions.table import Ages
from model.cohort.cohort import Cohort
from model.cohort.duplicates import recognise, signatures
from model.cohort.ids import subject_key
from model.cohort.reading.people import LONGEST_STUDY
from model.errors import InputError, some
from tools.gaps.norm import FEWEST_AT_A_LEVEL, corrected, covariates

SEEN = ("train", "discovery", "validation")  # validation chose the refined model
RELATIVE = "relative"
SAME_OUTPUT = 1e-4  # of the SD of a run's predictions: rounding error, and no more


class Correction(NamedTuple):
    gaps: pd.DataFrame  # as `corrected` gives them, and whether each age lies `beyond` the controls'
    controls: int
    notes: list[str]


def place_scans(folder: RunFolder, cohort: Cohort, ages: Ages, other_study: bool) -> pd.DataFrame:
    """Each scan's `split`; its `subject`, `family` and `site` as the run knows them; and whether it is `renamed`.

    A scan that the run had is known by its matrix, under any id. Relatives have alike brains, so they are no fair test.
    """
    scans, own = covariates(cohort.scans), read_predictions(folder)
    same = recognise(signatures(cohort.matrices), read_signatures(folder)) if folder.has(SIGNATURES) else None
    rows = _by_output(own, scans, ages) if same is None else same
    own = keyed(own)
    given = keyed(scans, "other study " if other_study else "")
    found = own["subject"].reindex(rows).set_axis(scans.index).groupby(given["subject"]).transform("first")
    subjects = found.fillna(given["subject"])
    people = own.drop_duplicates("subject").set_index("subject").reindex(subjects).set_axis(scans.index)
    _refuse_namesakes(scans[found.isna()], people[found.isna()])
    places = subjects.map({subject_key(row.subject): row.split for row in read_split(folder).itertuples()})
    places = places.mask(people["split"] == "train", "train")  # a correction may have been fitted to `discovery`
    seen = {*given["family"][places.isin(SEEN)].dropna(), *own["family"][own["split"].isin(SEEN)].dropna()}
    return pd.DataFrame(
        {
            "subject": subjects,
            "family": people["family"].fillna(given["family"]),
            "site": people["site"].where(found.notna()).fillna(given["site"]),
            "split": places.fillna(given["family"].isin(seen).map({True: RELATIVE, False: "new"})),
            "renamed": subjects != given["subject"],
        }
    )


def _refuse_namesakes(scans: pd.DataFrame, known: pd.DataFrame) -> None:
    """Two studies both have a `sub-01`. `known` has, for each scan, the run's row of the same id, or an empty one."""
    other_sex = scans["sex"].isin(["f", "m"]) & (known["sex"] == scans["sex"].map({"f": "m", "m": "f"}))
    if len(others := scans["subject"][other_sex | ((scans["age"] - known["age"]).abs() > LONGEST_STUDY)]):
        raise InputError(
            f"The run has people with these ids, but of another sex or a far other age: {some(others.unique(), 5)}. "
            "If the ids match only by chance, pass --other-study. Otherwise correct the scan table."
        )


def keyed(table: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    """With one spelling for each person, family and site."""
    table = covariates(table).assign(family=table.get("family"))
    ids = {name: table[name].map(subject_key, na_action="ignore") for name in ("subject", "family")}
    keys = (ids | {"site": table["site"]}).items()
    return table.assign(**{name: (prefix + values.astype("string")).astype(object) for name, values in keys})


def counted_as_controls(scans: pd.DataFrame, named: str | None, trained: str | None) -> pd.Series:
    """Scans without groups are controls only if the run's were too. Patients must never calibrate their own gaps."""
    groups = scans.reindex(columns=["group"])["group"]
    if named and named.casefold() in ("all", "none"):
        return pd.Series(named.casefold() == "all", scans.index)
    if groups.isna().all() and named is None:
        return pd.Series(trained is None, scans.index)
    group = control_group(groups, named, trained)
    return groups.astype("string").str.casefold().isin([group.casefold()] if group else [])


def correct_gaps(scans: pd.DataFrame, kept: pd.DataFrame, offered: pd.Series, elsewhere: bool) -> Correction:
    """A site that the run knew is corrected on the run's `kept` controls alone, so that no batch changes a gap.

    At a new site, the scans that are `offered` as controls join them. Scans with no site are from a new one only if
    they are said to be from `elsewhere`, or if the run kept no controls.
    """
    kept = keyed(kept)
    sizes = kept.groupby("site")["subject"].nunique()
    unnamed = scans["site"].isna() & (kept.empty or elsewhere) & ~scans["subject"].isin(kept["subject"])
    new = unnamed | (scans["site"].notna() & ~scans["site"].isin(sizes.index[sizes >= FEWEST_AT_A_LEVEL]))
    fresh = scans[new] if kept.empty else scans[new].fillna({"site": "no name"})
    own = fresh[offered[new] & fresh["gap"].notna()]
    joined = kept[~kept["subject"].isin(own["subject"])]
    both = pd.concat([joined.assign(site=joined["site"].fillna("the run's")), own], ignore_index=True)
    gaps = pd.concat([_corrected(scans[~new], kept), _corrected(fresh, both)]).sort_index()

    counts = own.groupby(own["site"].fillna("no name"))["subject"].nunique()
    counts = counts[counts >= FEWEST_AT_A_LEVEL]
    notes = []
    if len(counts):
        notes.append(
            f"New sites are calibrated from their own controls, of whom there are {some(map(str, counts), 8)}. "
            "If these are not all controls, give a `group` column and --controls NAME, or pass --controls none."
        )
    if lacking := int((fresh["gap"].notna() & ~fresh["site"].fillna("no name").isin(counts.index)).sum()):
        notes.append(
            f"Scans at a new site with fewer than {FEWEST_AT_A_LEVEL} known controls, whose gaps keep any effect of "
            f"the site: {lacking}. Name the controls with --controls NAME, or pass --controls all."
        )
    return Correction(gaps, both["subject"].nunique(), notes)


def _corrected(scans: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    youngest, oldest = controls["age"].min(), controls["age"].max()
    margin = 0.1 * (oldest - youngest)
    return corrected(scans, controls).assign(
        beyond=(scans["age"] < youngest - margin) | (scans["age"] > oldest + margin)
    )


def _by_output(own: pd.DataFrame, scans: pd.DataFrame, ages: Ages) -> np.ndarray:
    """For a run that kept no signatures: the row that has the same prediction, spread over seeds and age, or -1."""
    outputs = np.column_stack([ages.refined.mean(0), ages.refined.std(0, ddof=1)])
    distance, rows = KDTree(own[["predicted_age", "seed_sd"]]).query(outputs)
    other_age = np.abs(own["age"].to_numpy()[rows] - scans["age"].to_numpy()) > 1
    return np.where((distance < SAME_OUTPUT * own["predicted_age"].std()) & ~other_age, rows, -1)
