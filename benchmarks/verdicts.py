"""How often true and baseless revisions are supported. `python -m benchmarks.verdicts [COHORT | --runs]`.

With no cohort: pushes towards the planted truth, in simulations with no artefact. With one: reversals of network
families, once its ages are shuffled within sites. With --runs: the revisions that the loop itself probes in those
simulations, given the true practice corpus.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from agents.subgraph import Steps as AgentSteps
from graph.runs.inputs import read_cohort
from graph.settings import resolve
from graph.studies.literature import consult
from graph.studies.repeat import Repeat, fit_parent
from graph.studies.trajectory import follow
from model.cohort.load import fingerprint
from tools.evaluate.chance import baseless_reversals, refitted
from tools.realise.development import TrainedModel
from tools.realise.retrain import constraint_of, retrain
from tools.realise.verdict import effect_z, preference, verdict_on
from tools.records.admissible import Signed
from tools.records.revision import LoopRecord
from tools.revise.project import project
from tools.settings import RealiseSettings, ReviseSettings
from tools.simulate.truth import planted_truth

PUSH = 5  # in seed spreads
NO_DEFERRAL = ReviseSettings(defer_to_cohort=False)  # so that each revision meets the test


def true_pushes(parent: TrainedModel) -> Iterator[LoopRecord]:
    for record in baseless_reversals(parent, len(parent.data.atlas.families), NO_DEFERRAL):
        if (trend := planted_truth().get((record.variable.a, record.variable.b), "null")) != "null":
            (now,), sign = record.aligned.relation, 1 if trend == "increase" else -1
            yield record.having(
                knowledge=record.known.model_copy(update={"direction": trend}),
                admissible=Signed(sign=sign, origin=now, margin=PUSH * record.aligned.scale),
            )


def with_ages_shuffled_in_sites(parent: TrainedModel, seed: int) -> TrainedModel:
    data, generator = parent.data, np.random.default_rng(seed)
    training, validation = (
        replace(
            scans, table=scans.table.assign(age=scans.table.groupby("site")["age"].transform(generator.permutation))
        )
        for scans in (data.training, data.validation)
    )
    return refitted(replace(data, validation=validation), training)


def verdict(record: LoopRecord, parent: TrainedModel) -> str:
    record, settings = project(record, NO_DEFERRAL), RealiseSettings()
    child = retrain(parent, [constraint_of(record, "narrow_shift", 1.0)], 1, settings.probe_steps)
    found = preference(parent, child).model_copy(update={"effect_z": effect_z(record, parent)})
    return verdict_on(record, found, settings) or "not settled"


def probed_by_a_run(repeat: Repeat) -> Iterator[str]:
    """Prints each revision as it last stood, and yields its verdict or else its outcome."""
    with repeat.opened() as (run, _), TemporaryDirectory() as folder:
        repeat = replace(repeat, guiding=consult(run, Path(folder), "blind", AgentSteps(), own_cache=False))
    with repeat.opened() as (run, _):
        records = [record for record in follow(run).run.folder.records() if record.probe]
    for record in {each.variable: each for each in sorted(records, key=lambda r: r.outcome == "promoted")}.values():
        result = str(record.verdict if record.outcome == "promoted" else record.outcome)
        trial = record.probe and (record.probe.chosen or record.probe.trials[0])
        claim, variable = record.known.direction or record.known.status, record.variable
        print(f"{result:16} {claim:9} {variable.analysis} of {variable.label}: {trial and trial.preference}")
        yield result


def verdicts(repeat: Repeat) -> list[str]:
    with repeat.opened() as (run, _):
        model = run.model(0)
        if not repeat.settings.cohort:
            return [verdict(record, model) for record in true_pushes(model)]
        model = with_ages_shuffled_in_sites(model, repeat.settings.seed)
        return [verdict(record, model) for record in baseless_reversals(model, 20, NO_DEFERRAL)]


if __name__ == "__main__":
    runs, counts = sys.argv[1:] == ["--runs"], Counter[str]()
    cohort = sys.argv[1] if sys.argv[1:] and not runs else None
    for seed in range(5):
        settings = resolve(
            {"seed": seed, "cohort": cohort, "simulation": {"artefact": 0}, "model": {"architecture": "linear"}}
        )
        repeat = Repeat(settings, fingerprint(read_cohort(settings)))
        counts.update((probed_by_a_run if runs else verdicts)(replace(repeat, parent=fit_parent(repeat, False))))
    print(dict(counts))
