"""All that the report tells, read once from a run folder, finished or not."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from graph.report import phrases
from graph.report.maps import EdgeMaps, read_maps
from graph.runs.folder import DECISIONS, Manifest, RunFolder
from graph.runs.predictions.files import PREDICTIONS, read_predictions
from graph.runs.traces import record_files
from model.errors import InputError
from tools.literature.recording import Recording
from tools.records.inquiry import Inquiry
from tools.records.knowledge import Paper
from tools.records.revision import LoopRecord
from tools.records.summary import LoopSummary, Summary


@dataclass(frozen=True)
class Contents:
    name: str
    manifest: Manifest
    summary: Summary | None
    paused: bool
    loops: list[LoopSummary]
    records: list[LoopRecord]
    inquiries: list[Inquiry]
    papers: dict[str, Paper]
    maps: EdgeMaps | None
    test_ages: pd.DataFrame | None  # true and predicted, with no id and in no order but that of age

    @classmethod
    def of(cls, folder: RunFolder) -> Self:
        loops = folder.loops()
        return cls(
            name=folder.path.resolve().name,
            manifest=folder.manifest,
            summary=folder.summary,
            paused=folder.has(DECISIONS),
            loops=loops,
            records=[each for name in record_files(folder).values() for each in folder.read_lines(name, LoopRecord)],
            inquiries=list(folder.inquiries()),
            papers=Recording(folder.literature).papers,
            maps=read_maps(folder),
            test_ages=_test_ages(folder) if folder.has(PREDICTIONS) else None,
        )

    @cached_property
    def retrained(self) -> list[LoopRecord]:
        return [record for record in self.records if record.gate]

    @cached_property
    def changes(self) -> list[LoopRecord]:
        """The revisions in the resulting model or, until there is one, all that have been promoted."""
        last = self.summary.selected_loop if self.summary else len(self.loops)
        return [record for record in self.retrained if record.outcome == "promoted" and record.loop <= last]

    @cached_property
    def disagreements(self) -> list[LoopRecord]:
        """The latest record of each variable on which the cohort contradicts the literature."""
        return list({each.variable: each for each in self.records if each.outcome == "cohort_disagrees"}.values())

    @cached_property
    def reviewed(self) -> list[LoopRecord]:
        return [record for record in self.records if record.review]

    @cached_property
    def vetoed_papers(self) -> set[str]:
        return {pmid for record in self.records if record.review for pmid in record.review.vetoed_papers}

    def overruled(self, promoted: LoopRecord) -> str | None:
        """What the user held against a revision after it had been promoted."""
        vetoed = [pmid for pmid in phrases.papers(promoted.known) if pmid in self.vetoed_papers]
        if any(each.outcome == "vetoed" and each.variable == promoted.variable for each in self.reviewed):
            vetoed.insert(0, "this revision")
        return f"The user later vetoed {', '.join(vetoed)}. The weights keep what it had changed." if vetoed else None


def _test_ages(folder: RunFolder) -> pd.DataFrame:
    table, columns = read_predictions(folder), ["age", "parent_predicted_age", "predicted_age"]
    try:
        ages = table.loc[table["split"] == "test", columns].astype(float)
    except (KeyError, ValueError) as error:
        raise InputError(f"{folder.path / PREDICTIONS} is damaged ({error}). Copy it again.") from None
    return ages.sort_values(columns, ignore_index=True)
