"""Each kind of revision in Table 7, in a simulated case built for it. `python -m benchmarks.nine_kinds [KIND ...]`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from graph.settings import Tree, resolve
from graph.studies.repeat import Repeat, fit_parent
from graph.studies.trajectory import Variant, follow
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.catalogue import analysis_named, topics
from tools.explain.discover import measure_all
from tools.sources.answers import knowledge_from
from tools.sources.priors import read_priors
from tools.sources.records import Sources

LINEAR = {"architecture": "linear"}
PLANTED = {"model": LINEAR, "simulation": {"artefact": 1}}
FOLLOWED = {"model": LINEAR, "simulation": {"artefact": 0, "effect": 2, "interval": 3, "unsteady": 1}}
MANY = {"model": LINEAR, "simulation": {"artefact": 0, "effect": 1.5, "interval": 5, "unsteady": 1.5, "people": 1000}}
LEARNT = {
    "model": {"module": "benchmarks.nine_kinds:Bottleneck", "max_steps": 200},
    "simulation": {"artefact": 0, "effect": 4, "interval": 5, "unsteady": 1.2},
}


class Bottleneck(nn.Module):
    """The simplest predictor that learns a latent vector."""

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.body, self.head = nn.Linear(regions**2, 8), nn.Linear(8, 1)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(latent := self.body(matrices.flatten(1))), latent


class Case(NamedTuple):
    settings: Tree
    claim: Callable[[float], str]  # a prior's lines, given the parent's value in training
    pair: tuple[str, str] | tuple[None, None] = (None, None)


CASES = {
    "signed_response": Case(PLANTED, lambda now: 'direction = "decrease"', ("frontoparietal", "salience")),
    "relative_importance": Case(FOLLOWED, lambda now: 'direction = "unspecified"', ("cerebellum", "striatum")),
    "slope_error": Case(FOLLOWED, lambda now: f"low = {now + 0.06}"),
    "age_bin_bias": Case(FOLLOWED, lambda now: "bounds = [-0.28, 0.28]"),
    "closer_fraction": Case(FOLLOWED, lambda now: f"low = {now + 0.04}"),
    "temporal_direction": Case(MANY, lambda now: f"low = {now + 0.03}"),
    "delta_error_dispersion": Case(MANY, lambda now: 'direction = "increase"'),
    "age_distance": Case(LEARNT, lambda now: f"low = {now + 0.1}"),
    "interval_distance": Case(LEARNT, lambda now: f"low = {now + 0.15}"),
    "site_reliance": Case(PLANTED, lambda now: 'direction = "null"'),  # which Table 7 does not have
}


def outcome(kind: str, seed: int) -> tuple[str, float, float, float]:
    """The verdict or outcome, Table 7's statistic on the test split before and after, and the ratio of MAEs."""
    case, analysis = CASES[kind], analysis_named(kind)
    repeat = Repeat(resolve(case.settings, {"seed": seed, "loops": 1}), "")
    repeat = replace(repeat, parent=fit_parent(repeat, False))
    with repeat.opened() as (run, _), TemporaryDirectory() as folder:
        training = run.model(0).training
        variable = next(each for each in analysis.variables(training) if (each.a, each.b) == case.pair)
        subject = f'a = "{variable.a}"\nb = "{variable.b}"' if variable.a else f'measure = "{analysis.measure}"'
        claim = case.claim(np.median(analysis.operator(training, variable, ALL_AGES)))
        (path := Path(folder, "priors.toml")).write_text(f'[[prior]]\n{subject}\n{claim}\nreason = "Invented."')
        knowledge = knowledge_from(Sources(priors=read_priors(path)), topics(run.atlas, run.population.bands))
    with replace(repeat, guiding=tuple(knowledge.values())).opened() as (run, test):
        followed = follow(run, Variant(kind, {"measure": partial(measure_all, wanted=variable.__eq__)}))
        record = next(each for each in run.folder.records() if each.variable == variable)
        before, after = (AppliedModel(each.network, test, run.atlas) for each in (run.model(0), followed.refined))
        was, now = (
            analysis.progress(each, variable, ALL_AGES, record.admissible)[0].mean() for each in (before, after)
        )
        return str(record.verdict if record.outcome == "promoted" else record.outcome), was, now, after.mae / before.mae


if __name__ == "__main__":
    for kind in sys.argv[1:] or CASES:
        for seed in range(3):
            print(
                "{:24} seed {} {:18} {:6.3f} to {:6.3f}, MAE x {:.3f}".format(kind, seed, *outcome(kind, seed)),
                flush=True,
            )
