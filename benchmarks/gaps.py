"""Are the gaps sound? `python -m benchmarks.gaps YEARS AGE AGE RUN [RUN ...]`, for finished runs of one cohort.

YEARS of ageing are added to the test scans, and the two AGEs divide them into three bands. For a set of folds, labels
are drawn at random, and the ageing is added to the scans of those drawn.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import stats

from graph.runs.folder import RunFolder, weights_file
from graph.runs.folds import FoldsFolder
from graph.runs.inputs import read_cohort
from graph.runs.predictions.files import read_controls, read_predictions
from tools.gaps.groups import Question, compare_gaps
from tools.gaps.norm import corrected

DRAWS = 200


def rises(run: RunFolder, years: float) -> pd.DataFrame:
    """How far each age rises in each test scan, when the cohort's own pattern of ageing within sites is added.

    The pattern is that of the people outside training. With the training people in it, the rise would be flattered.
    """
    settings, summary, split = run.manifest.settings, run.summary, read_predictions(run)["split"]
    cohort = read_cohort(settings).take(np.flatnonzero(split != "train"))
    test = (split[split != "train"] == "test").to_numpy()
    network = run.network(weights_file(summary.selected_loop), settings, settings.discovery_seeds)
    matrices = np.where(np.isnan(cohort.matrices), network.encoder.baseline.numpy(), cohort.matrices)
    sites = cohort.scans.get("site", np.zeros(len(cohort)))
    ages = cohort.ages - cohort.scans.groupby(sites)["age"].transform("mean").to_numpy()
    pattern = np.tensordot(ages / (ages @ ages), matrices, 1)
    before, after = (torch.tensor((matrices[test] + each * pattern).clip(-1, 1)).float() for each in (0, years))
    models = {"predicted_age": network, "brain_age": network.straightened()}
    found = {name: (model.predict(after) - model.predict(before)).mean(0).tolist() for name, model in models.items()}
    return pd.DataFrame(found).assign(age=cohort.ages[test]).set_axis(split.index[split == "test"])


def held_out(run: RunFolder) -> pd.DataFrame:
    """The test split's gaps, corrected on the other controls alone."""
    test, controls = read_predictions(run).query("split == 'test'"), read_controls(run)
    return test.assign(**corrected(test, controls[~controls["subject"].isin(test["subject"])]))


def report_runs(runs: list[RunFolder], years: float, edges: list[float]) -> None:
    """A row for each run, and their mean."""
    rows = []
    for run in runs:
        added, test = rises(run, years), held_out(run)
        medians = added.groupby(np.digitize(added.pop("age"), edges)).median()
        gaps = test.groupby(np.digitize(test["age"], edges))["gap_corrected"]
        row = {("MAE", name): run.summary.test[name].mae for name in ("refined", "brain_age")}
        row |= {(f"rise in {name}", band): value for name in medians for band, value in medians[name].items()}
        row |= {
            (f"corrected gap, {name}", band): value
            for name in ("mean", "sem")
            for band, value in gaps.agg(name).items()
        }
        for gap in ("gap", "gap_corrected") if "site" in test else ():
            sites = [values for _, values in test.groupby("site")[gap]]
            within = sum(each.var(ddof=0) * len(each) for each in sites) / test[gap].var(ddof=0) / len(test)
            row |= {("site explains", gap): 1 - within, ("site's p", gap): stats.f_oneway(*sites).pvalue}
            row["site explains", "by chance"] = (len(sites) - 1) / (len(test) - 1)
        rows.append(pd.Series(row, name=run.path.name))
    table = pd.concat(rows, axis=1)
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())


def report_folds(folder: FoldsFolder, years: float) -> None:
    """The planted effect is the mean rise in the drawn group's brain age, which differs from scan to scan."""
    rise = pd.concat(rises(fold, years)["brain_age"] for fold in folder.folds).sort_index()
    table, rng = read_predictions(folder).query("split == 'test'"), np.random.default_rng(0)
    rank, sites = table["age"].rank(pct=True), pd.factorize(table.get("site", table["split"]))[0]
    chances = {
        "even": lambda: 0.5,
        "by site and age": lambda: stats.logistic.cdf(rng.normal(0, 1.5, sites.max() + 1)[sites] + 4 * (rank - 0.5)),
        "oldest fifth": lambda: 0.5 * (rank > 0.8),
        "youngest fifth": lambda: 0.5 * (rank < 0.2),
    }
    for name, chance in chances.items():
        rejected = covered = 0
        for _ in range(DRAWS):
            drawn = table.assign(group=np.where(rng.random(len(table)) < chance(), "drawn", "control"))
            rejected += compare_gaps(Question.of(drawn, "group", "control"), drawn[[]]).groups[0].p < 0.05
            planted = rise.where(drawn["group"] == "drawn")
            aged = drawn.assign(gap=drawn["gap"] + planted.fillna(0))
            (found,) = compare_gaps(Question.of(aged, "group", "control"), aged[[]]).groups
            covered += found.low < planted.mean() < found.high
        print(folder.path, f"labels {name}: rejected in {rejected / DRAWS:.1%}, covered in {covered / DRAWS:.1%}")


if __name__ == "__main__":
    years, *edges = map(float, sys.argv[1:4])
    folders = [RunFolder(Path(name)) for name in sys.argv[4:]]
    if folders[0].has("folds.json"):
        report_folds(FoldsFolder(folders[0].path), years)
    else:
        report_runs(folders, years, edges)
