"""Cross-validation: a run folder for each fold, one gap for each scan, and a promotion rate for each revision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from graph.runs.folder import Manifest, RunFolder, fold_name
from graph.runs.migrations import FORMAT
from graph.runs.predictions.files import PREDICTIONS, read_predictions
from graph.runs.predictions.table import Comparison, adjustment_notes, compare, with_corrections
from graph.runs.spreadsheet import to_tsv
from tools.evaluate.gaps import fit_gap_models
from tools.realise.stopping import ATTEMPTED
from tools.records.base import Record
from tools.records.explanation import Variable, title_of
from tools.records.summary import StopReason, Summary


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
    revisions: tuple[RevisionRate, ...]
    notes: tuple[str, ...]


POOLED = "folds.json"


class FoldsFolder(RunFolder):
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


def pool(folder: FoldsFolder, scans: pd.DataFrame) -> None:
    folds, manifest = folder.folds, folder.manifest
    summaries = [fold.read("summary.json", Summary) for fold in folds]
    table = cross_corrected(out_of_fold([read_predictions(fold) for fold in folds]), scans)
    results = [_result(number, summary) for number, summary in enumerate(summaries, 1)]
    pooled = FoldsSummary(
        invented=manifest.invented,
        folds=results,
        out_of_fold=compare(table[table["split"] == "test"], manifest.settings.seed),
        revisions=promotion_rates(folds, [summary.selected_loop for summary in summaries]),
        notes=(*_notes(table, results), *adjustment_notes(table, scans, manifest.settings.split.controls)),
    )
    folder.write_bytes(PREDICTIONS, to_tsv(table))
    folder.write(POOLED, pooled)


def out_of_fold(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each scan's row from the fold that tested it.

    People outside the training group are in no fold, and are dealt among the folds by age. An average over folds
    would make their gaps less noisy than the controls', which would pass for a difference between the groups.
    """
    first = tables[0]
    tested_in = np.argmax([table["split"] == "test" for table in tables], axis=0)
    others = first[first["split"] == "others"].groupby("subject")["age"].mean().sort_values(kind="stable").index
    dealt = first["subject"].map(dict(zip(others, np.arange(len(others)) % len(tables), strict=True)))
    source = dealt.fillna(pd.Series(tested_in, first.index))
    return pd.concat(table[source == index].assign(fold=index + 1) for index, table in enumerate(tables)).sort_index()


def cross_corrected(table: pd.DataFrame, scans: pd.DataFrame) -> pd.DataFrame:
    """Each fold's gaps, corrected on the other folds' out-of-fold controls, who far outnumber its validation split."""
    parts = []
    for fold, own in table.groupby("fold"):
        controls = table[(table["split"] == "test") & (table["fold"] != fold)]
        models = fit_gap_models(scans.loc[controls.index], controls["gap"].to_numpy())
        parts.append(with_corrections(own, scans.loc[own.index], models))
    return pd.concat(parts).sort_index()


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


def _notes(table: pd.DataFrame, results: Sequence[FoldResult]) -> Iterator[str]:
    yield "Each gap is from a model that never saw the person, and is corrected on the gaps of the other folds."
    if missing := int(table["gap_corrected"].isna().sum()):
        yield f"Scans with no corrected gap, as the other folds hold too few people of different ages: {missing}."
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
