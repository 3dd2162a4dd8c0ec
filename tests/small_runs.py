"""Whole runs that take seconds: only four networks have names, so there are few questions."""

from dataclasses import replace

import pandas as pd

from graph.settings import resolve
from model.cohort.save import save_cohort
from tools.simulate.cohort import simulate_cohort

NAMED = ("frontoparietal", "salience", "sensorimotor", "visual")
QUICK = {
    "loops": 2,
    "simulation": {"people": 160, "effect": 1.6, "artefact": 0.8},
    "model": {"seeds": 3, "heads": 1, "width": 4, "max_steps": 20, "graph_shares": [0.05]},
    "realise": {
        "probe_steps": 8,
        "steps": 12,
        "rounds": 1,
        "portfolio": 2,
        "most_probed": 3,
        "null_trials": 2,
    },
}


def small_cohort():
    cohort = simulate_cohort(resolve(QUICK).simulation, seed=0)
    networks = cohort.regions["network"].where(cohort.regions["network"].isin(NAMED))
    return replace(cohort, regions=pd.DataFrame({"name": [f"Parcel_{n}" for n in networks.index], "network": networks}))


def settings_for(cohort, folder, *more):
    """Saves the cohort. The literature is the practice corpus unless `more` says otherwise."""
    save_cohort(cohort, folder)
    return resolve(QUICK, {"cohort": str(folder), "agent": {"literature": "practice"}}, *more)


def decisions(folder):
    """The records and the weights, byte for byte."""
    paths = [folder.path / "records.jsonl", *sorted(folder.path.glob("weights/*"))]
    return {path.name: path.read_bytes() for path in paths}
