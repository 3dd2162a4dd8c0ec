"""Each kind of revision in Table 7, in a simulated case built for it. See `python -m benchmarks.nine_kinds --help`."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from graph.settings import Settings, Tree, resolve
from graph.studies.repeat import Repeat, fit_parent
from graph.studies.trajectory import Variant, follow
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.catalogue import analysis_named, topics
from tools.analyses.outputs import OutputAnalysis
from tools.explain.discover import measure_all
from tools.records.revision import LoopRecord
from tools.sources.answers import knowledge_from
from tools.sources.priors import read_priors
from tools.sources.records import Sources

LINEAR = {"architecture": "linear", "module": None}
STRENGTHS = {"module": "benchmarks.nine_kinds:Strengths", "max_steps": 300, "learning_rate": 0.01}


def simulated(model: Tree = LINEAR, **simulation: float) -> Tree:
    return {"model": model, "simulation": {"artefact": 0, **simulation}}


PLANTED = simulated(artefact=1)
AGEING = simulated(effect=2, people=1500)
UNSTEADY = simulated(effect=2, interval=3, unsteady=1, people=1000)
# A site's shift is the same at each visit, so a model that leans on it sees too little change.
SHORT_FOLLOW_UP = simulated(artefact=1, effect=2, interval=2.5, unsteady=1, people=2500)
LONG_FOLLOW_UP = simulated(artefact=1, effect=1.5, interval=5, people=1500)
MOVING = simulated(STRENGTHS, effect=4, interval=5, motion=5, unsteady=1, people=1500)
RESTLESS = simulated(motion=5, restless=0.2, people=1000)
NO_DEFECT = simulated(unsteady=0, motion=1, restless=0)


class Strengths(nn.Module):
    """Its latent vector begins as each region's summed connectivity, which holds more of motion than of age."""

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.edges, self.head = nn.Parameter(torch.ones(regions, regions) / regions**0.5), nn.Linear(regions, 1)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(latent := (self.edges * matrices).sum(-1)), latent


class Case(NamedTuple):
    settings: Tree
    claim: Callable[[float], str]  # a prior's lines, given the parent's statistic in training
    pair: tuple[str, str] | tuple[None, None] = (None, None)


def higher_by(step: float) -> Callable[[float], str]:
    return lambda now: f"low = {min(now + step, 1)}"


CASES = {
    "signed_response": Case(PLANTED, lambda now: 'direction = "decrease"', ("frontoparietal", "salience")),
    "relative_importance": Case(UNSTEADY, lambda now: 'direction = "unspecified"', ("cerebellum", "striatum")),
    "slope_error": Case(AGEING, higher_by(0.06)),
    "age_bin_bias": Case(AGEING, lambda now: f"bounds = [{-now}, {now}]"),  # as a slope: about a sixth less bias
    "closer_fraction": Case(UNSTEADY, higher_by(0.04)),
    "temporal_direction": Case(SHORT_FOLLOW_UP, higher_by(0.03)),
    "delta_error_dispersion": Case(LONG_FOLLOW_UP, lambda now: 'direction = "increase"'),
    "age_distance": Case(MOVING, higher_by(0.06)),
    "interval_distance": Case(MOVING, higher_by(0.06)),
    # Table 7 does not have these two.
    "site_reliance": Case(PLANTED, lambda now: 'direction = "null"'),
    "motion_reliance": Case(RESTLESS, lambda now: 'direction = "null"'),
}


class Revised(NamedTuple):
    """The first loop's record, and the parent and the refined model on the test split."""

    record: LoopRecord
    before: AppliedModel
    after: AppliedModel

    @property
    def verdict(self) -> str:
        return str(self.record.verdict if self.record.outcome == "promoted" else self.record.outcome)

    @property
    def statistics(self) -> list[float]:
        """Table 7's, before and after."""
        record, analysis = self.record, analysis_named(self.record.variable.analysis)
        models = (self.before, self.after)
        return [analysis.progress(each, record.variable, ALL_AGES, record.admissible)[0].mean() for each in models]

    def __str__(self) -> str:
        was, now = self.statistics
        line = f"{self.verdict:16} {was:6.3f} to {now:6.3f}, MAE x {self.after.mae / self.before.mae:.3f}"
        analysis = analysis_named(self.record.variable.analysis)
        if self.record.outcome == "promoted" and isinstance(analysis, OutputAnalysis):
            inward = np.subtract(self.record.projected.target, self.record.aligned.relation)
            line += f", test z {analysis.movement_z(self.before, self.after, ALL_AGES, tuple(inward)):.1f}"
        return line


def revised(kind: str, case: Case, settings: Settings, cohort_hash: str = "") -> Revised:
    """A run in which the case's prior is all the evidence."""
    analysis, repeat = analysis_named(kind), Repeat(settings, cohort_hash)
    repeat = replace(repeat, parent=fit_parent(repeat, False))
    with repeat.opened() as (run, _), TemporaryDirectory() as folder:
        training = run.model(0).training
        variable = next(each for each in analysis.variables(training) if (each.a, each.b) == case.pair)
        subject = f'a = "{variable.a}"\nb = "{variable.b}"' if variable.a else f'measure = "{analysis.measure}"'
        claim = case.claim(np.median(analysis.progress(training, variable, ALL_AGES, None)[0]))
        (path := Path(folder, "priors.toml")).write_text(f'[[prior]]\n{subject}\n{claim}\nreason = "Invented."')
        knowledge = knowledge_from(Sources(priors=read_priors(path)), topics(run.atlas, run.population.bands))
    with replace(repeat, guiding=tuple(knowledge.values())).opened() as (run, test):
        followed = follow(run, Variant(kind, {"measure": partial(measure_all, wanted=variable.__eq__)}))
        record = next(each for each in run.folder.records() if each.variable == variable)
        before, after = (AppliedModel(each.network, test, run.atlas) for each in (run.model(0), followed.refined))
        return Revised(record, before, after)


def outcome(kind: str, seed: int, *changes: Tree) -> Revised:
    return revised(kind, CASES[kind], resolve(CASES[kind].settings, {"seed": seed, "loops": 1}, *changes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(CASES), metavar="KIND", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--no-defect", action="store_true", help="the same prior, for a linear model of ageing alone")
    options = parser.parse_args()
    for kind in options.kinds:
        for seed in options.seeds:
            print(f"{kind:24} seed {seed} {outcome(kind, seed, NO_DEFECT if options.no_defect else {})}", flush=True)
