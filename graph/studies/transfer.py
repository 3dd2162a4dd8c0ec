"""`study transfer`: train where site and age are confounded, refine with a table, and test on unseen sites."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from graph.runs.inputs import read_cohort
from graph.settings import Settings
from graph.studies.repeat import Knowledge, Repeat
from graph.studies.scoring import Result, accuracy_of, site_centred
from graph.studies.study import Study
from graph.studies.table import Table
from graph.studies.trajectory import follow
from model.cohort.cohort import Cohort
from model.cohort.splits import linked, split_cohort
from model.errors import InputError
from tools.records.base import Record

ROWS = {
    "parent": "Parent",
    "refined": "Refined",
    "shuffled": "Refined with a shuffled table",
    "site_centred": "Trained on deviations from site means",
}
COLUMNS = ("mae", "within_site_r", "promoted")
# In SDs of the cohort's ages. For adults like those of the 1000 Functional Connectomes they give 8 and 40 years.
NARROW_SPREAD, OLD_ABOVE_MEAN = 0.58, 0.52
FEWEST_IN_A_SITE = 5


class RowFigures(Record):
    """Means over the draws, and each draw's own."""

    mae: float
    within_site_r: float | None
    mae_ratio: float  # to the parent's
    per_draw: dict[str, list[float | None]]


class Figures(Record):
    """transfer.json. A row that was not run is null."""

    format: int = 1
    parent: RowFigures
    refined: RowFigures | None = None
    shuffled: RowFigures | None = None
    site_centred: RowFigures | None = None
    draws: int
    narrow_sd: float
    older_than: float


def conduct(study: Study) -> list[Table]:
    cohort, runs = read_cohort(study.settings.run), study.settings.runs
    people = eligible(cohort, runs[0])
    repeats = study.prepare(runs, confirmation=False, splits=[draw(people, len(cohort), each) for each in runs])
    rows = {row: title for row, title in ROWS.items() if study.wants(row) or row == "parent"}
    results = study.run("Refining", {row: [partial(_cell, row, repeat) for repeat in repeats] for row in rows})
    narrow, old = thresholds(people)
    table = Table(
        title="Transfer to unseen sites",
        rows=rows,
        columns=COLUMNS,
        results=results,
        reference="parent",
        note=f"Each draw trains on two sites whose ages have an SD of at most {narrow:.1f}, and on the people over "
        f"{old:.0f} from two other sites. It tests on the rest of those other sites. Draws share people.",
        overlap=1.0,
    )
    if not study.folder.has("transfer.json"):
        figures = {row: _figures(table, row) for row in rows}
        study.folder.write("transfer.json", Figures(**figures, draws=len(runs), narrow_sd=narrow, older_than=old))
    return [table]


def eligible(cohort: Cohort, settings: Settings) -> pd.DataFrame:
    """The scans that a run could train on, by their rows in the cohort, once it is sure that draws can be made."""
    split = split_cohort(cohort, settings.split, settings.seed)
    scans = cohort.scans.iloc[np.sort(np.concatenate([split.train, split.validation, split.test]))]
    scans = scans.assign(site=scans.get("site")).dropna(subset="site")
    scans = scans[scans.groupby("site")["subject"].transform("nunique") >= FEWEST_IN_A_SITE]
    narrow, with_old, wide = map(len, _sites(scans))
    if narrow < 2 or with_old < 2 or wide < 3:
        raise InputError(
            "study transfer needs a site column, with 2 sites of narrow ages and 3 of wide ages, of which 2 have "
            f"{FEWEST_IN_A_SITE} older people. This cohort has {narrow}, {wide} and {with_old}. See docs/studies.md."
        )
    return scans


def thresholds(scans: pd.DataFrame) -> tuple[float, float]:
    """The greatest SD of a narrow site, and the age above which a person is old."""
    return NARROW_SPREAD * scans["age"].std(), scans["age"].mean() + OLD_ABOVE_MEAN * scans["age"].std()


def draw(scans: pd.DataFrame, size: int, settings: Settings) -> tuple[str, ...]:
    """The split of each of the cohort's `size` scans, or "" where it takes no part. Relatives stay together."""
    generator, (narrow, with_old, wide) = np.random.default_rng([settings.seed, 6]), _sites(scans)
    whole, partly = (generator.choice(sites, 2, replace=False) for sites in (narrow, with_old))
    site, groups = scans["site"], linked(scans)
    seen = (site.isin(whole) | (site.isin(partly) & (scans["age"] > thresholds(scans)[1]))).to_numpy()
    unseen = site.isin(np.setdiff1d(wide, partly)).to_numpy() & ~np.isin(groups, groups[seen])
    people, (train, validation, _) = generator.permutation(np.unique(groups[seen])), settings.split.fractions
    validating = np.isin(groups, people[: round(len(people) * validation / (train + validation))])
    names = np.full(size, "", dtype=object)
    names[scans.index] = np.select([seen & validating, seen, unseen], ["validation", "train", "test"], "")
    return tuple(names)


def shuffled(knowledge: Knowledge, seed: int) -> Knowledge:
    """Each answer that has a table's row goes to another pair of its band."""
    records, generator = list(knowledge), np.random.default_rng([seed, 7])
    for band in dict.fromkeys(known.topic.ages for known in knowledge):
        places = [number for number, known in enumerate(knowledge) if known.size and known.topic.ages == band]
        for place, source in zip(places, generator.permutation(places), strict=True):
            records[place] = knowledge[source].model_copy(update={"topic": knowledge[place].topic})
    return tuple(records)


def _sites(scans: pd.DataFrame) -> tuple[list[str], ...]:
    """The narrow sites, the wide ones that have old people, and all the wide ones."""
    spread, old = thresholds(scans)
    sites = scans.assign(old=scans["subject"].where(scans["age"] > old)).groupby("site")
    wide = sites["age"].std() > spread
    return tuple(
        list(wide.index[chosen]) for chosen in (~wide, wide & (sites["old"].nunique() >= FEWEST_IN_A_SITE), wide)
    )


def _cell(row: str, repeat: Repeat) -> Result:
    if row == "shuffled":
        repeat = replace(repeat, trained_on=shuffled(repeat.guiding, repeat.settings.seed))
    with repeat.opened() as (run, test):
        if row in ("parent", "site_centred"):
            return accuracy_of(run.data.origin if row == "parent" else site_centred(run), test).having(promoted=0)
        path = follow(run)
        result = path.described(accuracy_of(path.refined.network, test))
        return result.model_copy(update={"revisions": tuple(each for each in result.revisions if each.probe)})


def _figures(table: Table, row: str) -> RowFigures:
    mae, within = table.values(row, "mae").mean(), pd.Series(table.values(row, "within_site_r")).mean()
    return RowFigures(
        mae=mae,
        within_site_r=None if np.isnan(within) else within,
        mae_ratio=mae / table.values("parent", "mae").mean(),
        per_draw={name: [result.metrics.get(name) for result in table.results[row]] for name in COLUMNS},
    )
