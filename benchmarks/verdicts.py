"""How often true and baseless revisions are supported. `python -m benchmarks.verdicts [COHORT]`.

With no cohort: pushes towards the planted truth, in simulations with no artefact. With one: reversals of network
families, once its ages are shuffled within sites.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graph.runs.inputs import read_cohort
from graph.settings import resolve
from graph.studies.repeat import Repeat, fit_parent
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


if __name__ == "__main__":
    cohort, counts = sys.argv[1] if sys.argv[1:] else None, Counter()
    for seed in range(5):
        settings = resolve(
            {"seed": seed, "cohort": cohort, "simulation": {"artefact": 0}, "model": {"architecture": "linear"}}
        )
        repeat = Repeat(settings, fingerprint(read_cohort(settings)))
        with replace(repeat, parent=fit_parent(repeat, False)).opened() as (run, _):
            model = with_ages_shuffled_in_sites(run.model(0), seed) if cohort else run.model(0)
            records = baseless_reversals(model, 20, NO_DEFERRAL) if cohort else true_pushes(model)
            counts.update(verdict(record, model) for record in records)
    print(dict(counts))
