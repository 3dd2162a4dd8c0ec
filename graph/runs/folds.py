"""Cross-validation: a run folder for each fold, one gap for each scan, and a promotion rate for each revision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from graph.runs.folder import Manifest, RunFolder, fold_name, weights_file
from graph.runs.inputs import read_cohort
from graph.runs.migrations import FORMAT
from graph.runs.predictions.files import BASELINES, PARTS, read_predictions, read_table
from graph.runs.predictions.own import OwnPredictions, write_gaps
from graph.runs.predictions.table import Comparison, compare_models, corrected_on, gap_notes
from model.cohort.splits import split_cohort
from tools.evaluate.accuracy import accuracy, paired_difference
from tools.realise.stopping import ATTEMPTED
from tools.records.base import Record
from tools.records.explanation import Variable, title_of
from tools.records.summary import Difference, Scores, StopReason, Summary


class FoldResult(Record):
    fold: int
    people: int  # in its test split
    selected_loop: int
    parent_mae: float
    refined_mae: float
    stop_reason: StopReason


class RevisionRate(Record):
    """One variable, moved towards one verdict of the literature."""

    variable: Variable
    title: str
    evidence: str
    proposed_in: tuple[int, ...]
    promoted_in: tuple[int, ...]  # the folds whose selected model has it
    promotion_rate: float  # of all folds


class FoldsSummary(Record):
    format: int = FORMAT
    invented: bool
    folds: tuple[FoldResult, ...]
    out_of_fold: Comparison  # over the test splits, which hold each person of the training group once
    test: dict[str, Scores] = {}  # the models and the baselines, on the same scans
    refined_minus: dict[str, Difference] = {}
    revisions: tuple[RevisionRate, ...]
    notes: tuple[str, ...]


POOLED = "folds.json"


class FoldsFolder(RunFolder):
    @cached_property
    def format(self) -> int:
        return self.fold(0).format if self.fold(0).has("run.json") else RunFolder(self.path).format

    @property
    def manifest(self) -> Manifest:
        """The folds differ only in their split, so the first speaks for all."""
        return RunFolder.open(self.path / fold_name(0)).manifest

    @property
    def folds(self) -> list[RunFolder]:
        return [self.fold(index) for index in range(self.manifest.settings.split.folds or 0)]

    @property
    def pooled(self) -> FoldsSummary | None:
        """None until every fold has finished."""
        return self.read(POOLED, FoldsSummary) if self.has(POOLED) else None

    def fold(self, index: int) -> RunFolder:
        return RunFolder(self.path / fold_name(index))


def pool(folder: FoldsFolder) -> None:
    folds, manifest = folder.folds, folder.manifest
    seed, by_site = manifest.settings.seed, manifest.settings.split.by == "site"
    summaries = [fold.read("summary.json", Summary) for fold in folds]
    tables, parts = zip(*map(_predictions, folds), strict=True)
    source = fold_of_each(tables, by_site)
    table = _from_folds(tables, source).assign(fold=source + 1)
    controls = table[table["split"] == "test"]
    table = corrected_on(table, controls)
    several_sites = "site" in controls and controls["site"].nunique() > 1
    results = [_result(number, summary) for number, summary in enumerate(summaries, 1)]
    predicted = {name: values.to_numpy()[None] for name, values in _baselines(folds, controls).items()}
    # Each fold has its own mean for a site, which lies away from its test people and would pass for a correlation.
    strata = controls.assign(site=controls["site"] + controls["fold"].astype(str)) if several_sites else controls
    pooled = FoldsSummary(
        invented=manifest.invented,
        folds=results,
        out_of_fold=compare_models(controls, seed, by_site),
        test={name: accuracy(values, strata, seed, by_site) for name, values in predicted.items()},
        refined_minus={
            name: paired_difference(predicted["refined"], values, controls, seed, by_site)
            for name, values in predicted.items()
            if name not in ("refined", "brain_age")
        },
        revisions=promotion_rates(folds, [summary.selected_loop for summary in summaries]),
        notes=(*gap_notes(table, controls["subject"].nunique(), manifest.settings.split.controls), *_notes(results)),
    )
    write_gaps(folder, table, _from_folds(parts, source), table, seed)
    folder.write(POOLED, pooled)


def fold_of_each(tables: Sequence[pd.DataFrame], by_site: bool) -> pd.Series:
    """For each scan, the index of the fold whose prediction stands.

    People outside the training group are in no fold, and are dealt among the folds by age. An average over folds
    would make their gaps less noisy than the controls', which would pass for a difference between the groups. So would
    a model that knew their site, where the site's controls are predicted by one that did not.
    """
    first = tables[0]
    source = pd.Series(np.argmax([table["split"] == "test" for table in tables], axis=0)).mask(
        first["split"] == "others"
    )
    if by_site:
        source = source.fillna(source.groupby(first["site"]).transform("first"))
    others = first[source.isna()].groupby("subject")["age"].mean().sort_values(kind="stable").index
    dealt = first["subject"].map(dict(zip(others, np.arange(len(others)) % len(tables), strict=True)))
    return source.fillna(dealt).astype(int)


def _from_folds(tables: Sequence[pd.DataFrame], source: pd.Series) -> pd.DataFrame:
    return pd.concat(table[source == index] for index, table in enumerate(tables)).sort_index()


def _predictions(fold: RunFolder) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A fold's table, and its parts by pair of networks. One that ended with distorted gaps is predicted again."""
    if "brain_age" in (table := read_predictions(fold)):
        return table, read_table(fold, PARTS, "subject").drop(columns="subject")
    settings, selected = fold.manifest.settings, fold.read("summary.json", Summary).selected_loop
    cohort = read_cohort(settings)
    parent, refined = (fold.network(weights_file(loop), settings, settings.discovery_seeds) for loop in (0, selected))
    own = OwnPredictions.of(fold, cohort, split_cohort(cohort, settings.split, settings.seed), parent, refined)
    return own.table, own.parts


def _baselines(folds: Sequence[RunFolder], tested: pd.DataFrame) -> pd.DataFrame:
    """The prediction of each `tested` scan, by each model that every fold kept them of."""
    kept = [read_table(fold, BASELINES, "subject") for fold in folds if fold.has(BASELINES)]
    own = {
        "parent": tested["parent_predicted_age"],
        "refined": tested["predicted_age"],
        "brain_age": tested["brain_age"],
    }
    if len(kept) < len(folds):
        return pd.DataFrame(own)
    simple = pd.concat(kept, join="inner").set_axis(tested["fold"].sort_values(kind="stable").index)
    return simple.drop(columns="subject").sort_index().assign(**own)


def promotion_rates(folds: Sequence[RunFolder], selected_loops: Sequence[int]) -> list[RevisionRate]:
    """A promotion after a fold's selected loop is not in that fold's result, and does not count."""
    proposed: dict[tuple[Variable, str], set[int]] = defaultdict(set)
    promoted: dict[tuple[Variable, str], set[int]] = defaultdict(set)
    for number, (fold, selected) in enumerate(zip(folds, selected_loops, strict=True), 1):
        for record in fold.records(containing='"projection":'):
            key = record.variable, record.known.direction or record.known.status
            if record.outcome in ATTEMPTED:
                proposed[key].add(number)
            if record.outcome == "promoted" and record.loop <= selected:
                promoted[key].add(number)
    rates = [
        RevisionRate(
            variable=variable,
            title=title_of(variable.analysis, variable.label),
            evidence=evidence,
            proposed_in=sorted(numbers),
            promoted_in=sorted(promoted[variable, evidence]),
            promotion_rate=len(promoted[variable, evidence]) / len(folds),
        )
        for (variable, evidence), numbers in proposed.items()
    ]
    return sorted(rates, key=lambda rate: (-rate.promotion_rate, -len(rate.proposed_in), rate.title))


def _notes(results: Sequence[FoldResult]) -> Iterator[str]:
    if failed := [str(result.fold) for result in results if result.stop_reason == "no_signal"]:
        yield f"The model predicts age no better than chance in fold {', '.join(failed)}, whose gaps mean nothing."


def _result(number: int, summary: Summary) -> FoldResult:
    return FoldResult(
        fold=number,
        people=summary.test_subjects,
        selected_loop=summary.selected_loop,
        parent_mae=summary.test["parent"].mae,
        refined_mae=summary.test["refined"].mae,
        stop_reason=summary.stop_reason,
    )
