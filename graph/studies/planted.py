"""`study planted`: does the loop undo a known artefact, and what does wrong literature cost?"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from graph.settings import Settings
from graph.studies.repeat import Repeat
from graph.studies.scoring import Result, Results, accuracy_of, site_centred
from graph.studies.study import Study
from graph.studies.table import Table
from graph.studies.trajectory import follow, sham
from tools.records.base import Record
from tools.records.revision import LoopRecord
from tools.simulate.settings import CorpusKind
from tools.simulate.truth import OTHER_TRUTH, planted_truth


class Case(NamedTuple):
    title: str
    corpus: CorpusKind = "true"
    simulation: dict[str, bool] = {}


ROWS = {
    "true": Case("True literature"),
    "partly_wrong": Case("A fifth of the papers wrong", "partly_wrong"),
    "false": Case("False literature", "false"),
    "empty": Case("Empty literature", "empty"),
    "omitted": Case("Half of the artefact in omitted families", simulation={"artefact_omitted": True}),
    "in_validation": Case("Artefact in validation too", simulation={"artefact_in_validation": True}),
}
COLUMNS = (
    "parent_mae",
    "sham_mae",
    "site_centred_mae",
    "mae",
    "twin_mae",
    "gap_closed",
    "mae_ratio",
    "tried",
    "promoted",
    "wrong",
)


class CaseFigures(Record):
    """MAEs are summed over seeds before they are divided, so that one small gap cannot decide a mean."""

    gap_closed: float | None
    site_centred_gap_closed: float | None = None
    mean_gap: float
    mae_ratio: float
    promotions: int
    wrong_promotions: int
    wrong_supported: int | None = None
    per_seed: dict[str, list[float | None]]


class Figures(Record):
    """planted.json. A figure is null where its case was not run, or its denominator is zero."""

    format: int = 1
    invented: bool = True
    gap_closed: float | None
    site_centred_gap_closed: float | None = None
    wrong_direction: float | None
    false_literature_mae_ratio: float | None
    empty_literature_promotions: int | None
    denominators: dict[str, int | float | None]
    seeds: list[int]
    cases: dict[str, CaseFigures]


def conduct(study: Study) -> list[Table]:
    runs, cases = study.settings.runs, {name: case for name, case in ROWS.items() if study.wants(name)}
    wanted = [*map(_twin, runs), *(_of_case(case, settings) for case in cases.values() for settings in runs)]
    repeats = iter(study.prepare(wanted, confirmation=False))
    results = study.run("Refining", {row: [partial(_cell, next(repeats)) for _ in runs] for row in ("twin", *cases)})
    twins = results.pop("twin")
    results = {row: list(map(_against_twin, cells, twins)) for row, cells in results.items()}
    if not study.folder.has("planted.json"):
        study.folder.write("planted.json", figures(results, [settings.seed for settings in runs]))
    return [
        Table(
            title="Refinement where the truth is known",
            rows={name: case.title for name, case in cases.items()},
            columns=COLUMNS,
            results=results,
            reference=next(iter(cases)),
            note="The twin is the same cohort without the artefact. Gap closed is (sham - refined) / (parent - twin), "
            "in test MAE. planted.json pools the seeds before it divides.",
        )
    ]


def figures(results: Results, seeds: list[int]) -> Figures:
    cases = {name: _pooled(cells) for name, cells in results.items()}
    true, partly, false, empty = map(cases.get, ("true", "partly_wrong", "false", "empty"))
    return Figures(
        gap_closed=true.gap_closed if true else None,
        site_centred_gap_closed=true.site_centred_gap_closed if true else None,
        wrong_direction=partly.wrong_promotions / partly.promotions if partly and partly.promotions else None,
        false_literature_mae_ratio=false.mae_ratio if false else None,
        empty_literature_promotions=empty.promotions if empty else None,
        denominators={
            "seeds": len(seeds),
            "gap_closed": true.mean_gap if true else None,
            "wrong_direction": partly.promotions if partly else None,
        },
        seeds=seeds,
        cases=cases,
    )


def is_wrong(record: LoopRecord, settings: Settings) -> bool:
    """Whether a revision rests on a claim that the planted truth denies. A sign for a null counts."""
    known, topic = record.known, record.known.topic
    if topic.measure == "connectivity":
        truth = planted_truth(settings.simulation.scenario).get((topic.a or "", topic.b or ""), "null")
    else:
        truth = OTHER_TRUTH[topic.measure]
    return truth == "null" if known.status == "relevant" else truth != (known.direction or "null")


def _of_case(case: Case, settings: Settings) -> Settings:
    simulation = settings.simulation.model_copy(update=case.simulation)
    return settings.model_copy(update={"simulation": simulation, "practice": case.corpus})


def _twin(settings: Settings) -> Settings:
    return settings.model_copy(update={"simulation": settings.simulation.twin(), "loops": 0})


def _cell(repeat: Repeat) -> Result:
    with repeat.opened() as (run, test):
        if not run.settings.loops:
            return accuracy_of(run.data.origin, test)
        path = follow(run)
        result, parent = path.described(accuracy_of(path.refined.network, test)), path.run.model(0)
        shammed = sham(run, parent, result.retrainings)
        promoted = {record.variable: record for record in result.revisions if record.outcome == "promoted"}
        return result.having(
            parent_mae=accuracy_of(parent.network, test).metrics["mae"],
            sham_mae=accuracy_of(shammed.network, test).metrics["mae"],
            site_centred_mae=accuracy_of(site_centred(run), test).metrics["mae"],
            wrong=sum(is_wrong(record, run.settings) for record in promoted.values()),
            wrong_supported=sum(
                is_wrong(each, run.settings) and each.verdict == "supported" for each in promoted.values()
            ),
        )


def _against_twin(result: Result, twin: Result) -> Result:
    parent, shammed, refined = (result.metrics[name] or 0.0 for name in ("parent_mae", "sham_mae", "mae"))
    gap = parent - (twin.metrics["mae"] or 0.0)
    closed = (shammed - refined) / gap if gap > 0 else None
    return result.having(twin_mae=twin.metrics["mae"], gap_closed=closed, mae_ratio=refined / parent)


def _pooled(cells: Sequence[Result]) -> CaseFigures:
    per_seed = {name: [cell.metrics.get(name) for cell in cells] for name in COLUMNS}
    total = {name: np.array(values, dtype=float).sum() for name, values in per_seed.items()}
    gap = total["parent_mae"] - total["twin_mae"]
    return CaseFigures(
        gap_closed=(total["sham_mae"] - total["mae"]) / gap if gap > 0 else None,
        site_centred_gap_closed=(total["parent_mae"] - total["site_centred_mae"]) / gap if gap > 0 else None,
        mean_gap=gap / len(cells),
        mae_ratio=total["mae"] / total["parent_mae"],
        promotions=int(total["promoted"]),
        wrong_promotions=int(total["wrong"]),
        wrong_supported=sum(int(cell.metrics.get("wrong_supported") or 0) for cell in cells),
        per_seed=per_seed,
    )
