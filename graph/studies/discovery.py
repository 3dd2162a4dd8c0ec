"""`study discovery`: Table 3. Three ways to freeze claims about the refined model, tested alike (F.1)."""

import math
from functools import partial

from graph.studies.repeat import Repeat
from graph.studies.scoring import Result
from graph.studies.study import Study
from graph.studies.table import Table
from graph.studies.trajectory import follow
from model.predictors.protocol import Predictor
from model.scans import Scans
from tools.evaluate.claims import ClaimedEdges, faithful_claims, freeze_claims
from tools.evaluate.explanations import attributed, perturbation_responses, with_reliability
from tools.records.summary import Scores

ROWS = {"single": "Single run", "multi": "Multi-run aggregation", "full": "Full reliable discovery"}
COLUMNS = ("claims", "confirmation", "faithfulness")


def conduct(study: Study) -> list[Table]:
    repeats = study.prepare(study.settings.runs)
    cells = study.run("Refining and explaining", {"protocols": [partial(_cell, each) for each in repeats]})["protocols"]
    rows = {row: title for row, title in ROWS.items() if study.wants(row) or row == "full"}
    results = {
        row: [cell.having(**{name: cell.metrics[f"{row}_{name}"] for name in COLUMNS}) for cell in cells]
        for row in rows
    }
    note = "Claims are frozen on validation data, and tested on the confirmation seeds and the test split."
    return [Table("Explanation discovery (Table 3)", rows, COLUMNS, results, "full", note)]


def protocols(predictor: Predictor, validation: Scans) -> dict[str, ClaimedEdges]:
    importance, sensitivity = attributed(predictor, validation)
    agreed = freeze_claims(importance, sensitivity)
    full = faithful_claims(agreed, perturbation_responses(predictor, agreed.edges, validation)) if agreed else agreed
    return {"single": freeze_claims(importance[:1], sensitivity[:1]), "multi": agreed, "full": full}


def _cell(repeat: Repeat) -> Result:
    """One cell serves all rows, since they explain the same model."""
    with repeat.opened() as (run, test):
        path = follow(run)
        confirming = path.confirming().network
        metrics: dict[str, float | None] = {}
        for row, claims in protocols(path.refined.network, path.run.data.validation).items():
            scores = with_reliability(Scores(mae=math.nan), claims, confirming, test)
            values = len(claims), scores.confirmation, scores.faithfulness
            metrics |= {f"{row}_{name}": value for name, value in zip(COLUMNS, values, strict=True)}
        return path.described(Result(metrics=metrics))
