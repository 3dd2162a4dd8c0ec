"""What one row found in one repeat, and scoring its model on the test split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from graph.context import Context
from graph.studies.repeat import Repeat
from model.predictors.protocol import Predictor
from model.scans import Scans
from tools.analyses.applied import AppliedModel
from tools.evaluate.alignment import evidence_map
from tools.evaluate.explanations import attributed, with_alignment
from tools.evaluate.final import SeedGroups, model_scores, with_change
from tools.evaluate.prediction import mae, pcc, within_site_r
from tools.evaluate.targets import Target, table_7_targets
from tools.realise.stopping import ATTEMPTED
from tools.records.base import Record
from tools.records.revision import LoopRecord
from tools.records.summary import LoopSummary, Scores, StopReason


class Result(Record):
    metrics: dict[str, float | None]
    denominators: dict[str, int] = {}
    errors: dict[str, tuple[float, ...]] = {}  # for each test subject, the absolute error on each scan

    stop_reason: StopReason | None = None
    loops: tuple[LoopSummary, ...] = ()
    revisions: tuple[LoopRecord, ...] = ()  # each record that was given an admissible set, in every loop
    retrainings: int = 0  # between the parent and the model that was scored
    choice: dict[str, float] = {}  # a baseline's tuned hyperparameters

    def having(self, **metrics: float | None) -> Self:
        return self.model_copy(update={"metrics": self.metrics | metrics})


Results = dict[str, list[Result]]
"""For each row, one result a repeat."""


def accuracy_of(predictor: Predictor, test: Scans) -> Result:
    predicted = predictor.predict(test.matrices).double().mean(0).cpu().numpy()
    within = within_site_r(predicted, test.ages, _sites(test))
    errors = test.table.assign(error=np.abs(predicted - test.ages)).groupby("subject")["error"]
    return Result(
        metrics={"mae": mae(predicted, test.ages), "pcc": pcc(predicted, test.ages), "within_site_r": within},
        errors={str(subject): tuple(values) for subject, values in errors},
    )


def site_centred(run: Context) -> Predictor:
    """The parent's kind of model, trained on each scan's and each age's deviation from its own site's mean."""
    scans, sites = run.training, _sites(run.training)
    matrices, ages = scans.matrices.clone(), scans.ages.copy()
    for rows in (np.flatnonzero(sites == site) for site in np.unique(sites)):
        matrices[rows] += scans.baseline - matrices[rows].mean(0)
        ages[rows] += scans.ages.mean() - ages[rows].mean()
    centred = replace(scans, matrices=matrices, table=scans.table.assign(age=ages))
    return run.steps.fit(centred, run.settings.discovery_seeds, run.data.origin.settings, lambda: None)


def _sites(scans: Scans) -> np.ndarray:
    return pd.factorize(scans.table.reindex(columns=["site"])["site"], use_na_sentinel=False)[0]


def scores_of(groups: SeedGroups, repeat: Repeat, run: Context, test: Scans) -> Result:
    """The six metrics that need no parent. CSR and AEA are on the held-out papers, and again on the guiding ones."""
    held_out, guiding = (evidence_map(knowledge, run.atlas) for knowledge in (repeat.held_out, repeat.guiding))
    no_edges = run.atlas.mask([])
    scores = model_scores(groups.discovery, groups, run.data.validation, test, held_out, no_edges, run.settings.seed)
    circular = with_alignment(Scores(mae=scores.mae), attributed(groups.discovery, test).importance, guiding, no_edges)
    result = adding(accuracy_of(groups.discovery, test), scores, "confirmation", "faithfulness", "csr", "aea")
    return result.having(csr_guiding=circular.csr, aea_guiding=circular.aea)


def with_progress(
    result: Result, revised: Predictor, first_records: Sequence[LoopRecord], run: Context, test: Scans
) -> Result:
    """Progress and Drift. The targets are those that the full loop set for the parent, whatever the row (E.4.1)."""
    revisions = actionable(first_records)
    targets = {
        "progress": [[target_of(record)] for record in revisions],
        "progress_all_targets": table_7_targets(first_records, run.data.first.training),
    }
    # A copy, so that a row that promoted nothing scores zero and is not left out of the mean.
    parent, applied = (AppliedModel(model, test, run.atlas) for model in (run.data.origin.clone(), revised))
    targeted = run.atlas.mask([record.variable for record in revisions])
    return adding(
        result, with_change(Scores(mae=applied.mae), parent, applied, targets, targeted, paper=True), *targets, "drift"
    )


def actionable(records: Sequence[LoopRecord]) -> list[LoopRecord]:
    return [record for record in records if record.outcome in ATTEMPTED]


def target_of(record: LoopRecord) -> Target:
    return Target(record.variable, record.aligned.ages, record.admissible)


def adding(result: Result, scores: Scores, *names: str) -> Result:
    result = result.having(**{name: getattr(scores, name) for name in names})
    return result.model_copy(update={"denominators": result.denominators | scores.denominators})
