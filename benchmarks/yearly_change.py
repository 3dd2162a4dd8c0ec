"""A prior of a year each year, on a cohort with repeat visits. `python -m benchmarks.yearly_change COHORT`.

It gives the test slope of predicted on true change, through zero and with an intercept. A model that only knows later
visits from earlier ones has the first and not the second. The last columns are the mean predicted change,
in years, between each two sessions.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.nine_kinds import LINEAR, Case, revised
from graph.runs.inputs import read_cohort
from graph.settings import resolve
from model.cohort.cohort import visit_pairs
from model.cohort.load import fingerprint
from tools.analyses.applied import AppliedModel

PRIOR = Case({"model": LINEAR}, lambda now: "bounds = [0.9, 1.1]")


def slopes(applied: AppliedModel) -> dict[str, float]:
    """The standard error counts a person's pairs of visits once."""
    earlier, later = visit_pairs(applied.scans.table)
    interval, change = (each[later] - each[earlier] for each in (applied.scans.ages, applied.predicted.mean(0)))
    centred = interval - interval.mean()
    slope = centred @ change / (centred @ centred)
    by_person = np.bincount(applied.scans.subjects[later], centred * (change - change.mean() - slope * centred))
    sessions = applied.scans.table["session"].astype(str).to_numpy()
    by_sessions = pd.Series(change).groupby(sessions[earlier] + " to " + sessions[later]).mean()
    return {
        "through zero": interval @ change / (interval @ interval),
        "with intercept": slope,
        "its SE": np.linalg.norm(by_person) / (centred @ centred),
        "MAE": applied.mae,
        "pairs": len(interval),
        "SD of intervals": interval.std(),
        **{f"visit {pair}": years for pair, years in by_sessions.items()},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--loops", type=int, default=1)
    options, rows = parser.parse_args(), {}
    for seed in options.seeds:
        settings = resolve(PRIOR.settings, {"cohort": options.cohort, "seed": seed, "loops": options.loops})
        found = revised("mean_change", PRIOR, settings, fingerprint(read_cohort(settings)))
        print(f"seed {seed} {found}", flush=True)
        rows |= {("before", seed): slopes(found.before), ("after", seed): slopes(found.after)}
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string(), table.groupby(level=0, sort=False).mean().round(3).to_string(), sep="\n\n")
