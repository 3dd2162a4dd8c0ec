"""Models trained outside the product, on the planted cohort: `python -m benchmarks.own_model [SEED ...]`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import nn

from graph import api
from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import PRESETS
from tools.simulate.truth import artefact_shifts

PLANTED = PRESETS["planted"]
CORRUPTED = {" with ".join(pair).replace("_", " ") for pair in artefact_shifts(PLANTED)}


def upper(matrices):
    return matrices[:, *np.triu_indices(matrices.shape[1], 1)]


def ridge(edges, ages):
    return RidgeCV(np.logspace(-1, 4, 12)).fit(edges, ages)


class Perceptron(nn.Module):
    def __init__(self, edges, ages):
        super().__init__()
        self.register_buffer("centre", edges.mean(0))
        self.spread, self.mean, self.sd = float(edges.std(0).mean()), float(ages.mean()), float(ages.std())
        self.layers = nn.Sequential(nn.Linear(edges.shape[1], 32), nn.ReLU(), nn.Dropout(0.2), nn.Linear(32, 1))

    def forward(self, edges):
        return self.mean + self.sd * self.layers((edges - self.centre) / self.spread)[:, 0]


def perceptron(edges, ages):
    torch.manual_seed(0)
    edges, ages = torch.tensor(edges), torch.tensor(ages)
    module = Perceptron(edges, ages)
    optimiser = torch.optim.AdamW(module.parameters(), 5e-4, weight_decay=1.0)
    for rows in torch.randint(len(edges), (200, 32)):
        optimiser.zero_grad()
        (module(edges[rows]) - ages[rows]).square().mean().backward()
        optimiser.step()
    return module.eval()


def trained(fit, simulation, seed):
    cohort = simulate_cohort(simulation, seed)
    rows = (cohort.scans["split"] == "train").to_numpy()
    return fit(upper(cohort.matrices[rows]), cohort.ages[rows])


def site_reliance(run):
    """The share of the gap, its p, and how many of the first four carriers are corrupted families."""
    site = run.confounds.query("confound == 'site'")
    return f"{site['share'].iloc[0]:.0%} (p = {site['p'].iloc[0]:.1g}; {site['pair'][:4].isin(CORRUPTED).sum()} of 4)"


def measure(fit, seed, scratch):
    def run(name, model, simulation, loops=0):
        settings = {"simulation": simulation.model_dump(), "seed": seed, "loops": loops}
        return api.run(model=model, model_input="upper r", out=scratch / name, settings=settings)

    misled, twin = (trained(fit, simulation, seed) for simulation in (PLANTED, PLANTED.twin()))
    before, after = run("before", misled, PLANTED), run("after", misled, PLANTED, loops=9)
    clean, crossed = run("twin", twin, PLANTED.twin()), run("crossed", twin, PLANTED)
    parent, refined, ideal = (each.summary.test["refined"].mae for each in (before, after, clean))
    print(
        f"{fit.__name__:<10} seed {seed}  MAE {parent:.2f} to {refined:.2f}, twin {ideal:.2f}: closed "
        f"{(parent - refined) / (parent - ideal):.2f}.  Site: {site_reliance(before)}, refined {site_reliance(after)}, "
        f"twin {site_reliance(clean)}, twin on the planted cohort {site_reliance(crossed)}",
        flush=True,
    )


if __name__ == "__main__":
    for seed in map(int, sys.argv[1:] or range(5)):
        for fit in (ridge, perceptron):
            with TemporaryDirectory() as scratch:
                measure(fit, seed, Path(scratch))
