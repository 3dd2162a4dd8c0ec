"""All that the report tells, read once from a run folder or a set of folds, finished or not."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from graph.report import phrases
from graph.report.maps import EdgeMaps, read_maps
from graph.runs.folder import DECISIONS, RESULT_EXPLAINED, Manifest, RunFolder, fold_name
from graph.runs.predictions.files import CALIBRATION, PREDICTIONS, Calibration, read_findings, read_predictions
from graph.runs.traces import record_files
from model.errors import InputError
from tools.literature.combine import without
from tools.literature.recording import Recording
from tools.records.gaps import GapFindings
from tools.records.inquiry import Inquiry
from tools.records.knowledge import KnowledgeRecord, Paper
from tools.records.revision import LoopRecord
from tools.records.summary import Difference, LoopSummary, Scores, Summary

if TYPE_CHECKING:
    from graph.runs.folds import FoldsSummary
    from graph.runs.predictions.compare import Compared

_SHOWN = ["split", "group", "age", "parent_predicted_age", "predicted_age", "gap", "gap_corrected", "adjusted_for"]


@dataclass(frozen=True)
class Contents:
    """A set of folds has no records of its own: each of its `folds` has."""

    path: Path
    name: str
    manifest: Manifest
    maps: EdgeMaps | None
    scans: pd.DataFrame | None  # the predictions, with no id and in no order but that of age
    gaps: GapFindings | None
    gap_notes: tuple[str, ...]

    summary: Summary | None = None
    paused: bool = False
    loops: list[LoopSummary] = field(default_factory=list)
    records: list[LoopRecord] = field(default_factory=list)
    result_explained: list[LoopRecord] = field(default_factory=list)  # where no loop explained the resulting model
    inquiries: list[Inquiry] = field(default_factory=list)
    papers: dict[str, Paper] = field(default_factory=dict)
    prefix: str = ""  # of its records' ids, in the report of a set of folds

    folds: tuple[Self, ...] = ()
    pooled: "FoldsSummary | None" = None

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls._of_folds(path) if (path / fold_name(0) / "run.json").is_file() else cls.of(RunFolder.open(path))

    @classmethod
    def of(cls, folder: RunFolder) -> Self:
        return cls(
            path=folder.path,
            name=folder.path.resolve().name,
            manifest=folder.manifest,
            maps=read_maps(folder),
            scans=_scans(folder),
            gaps=read_findings(folder),
            gap_notes=folder.read(CALIBRATION, Calibration).notes if folder.has(CALIBRATION) else (),
            summary=folder.summary,
            paused=folder.has(DECISIONS),
            loops=folder.loops(),
            records=[each for name in record_files(folder).values() for each in folder.read_lines(name, LoopRecord)],
            result_explained=list(
                folder.read_lines(RESULT_EXPLAINED, LoopRecord) if folder.has(RESULT_EXPLAINED) else ()
            ),
            inquiries=list(folder.inquiries()),
            papers=Recording(folder.literature).papers,
        )

    @classmethod
    def _of_folds(cls, path: Path) -> Self:
        from graph.runs.folds import FoldsFolder

        folder = FoldsFolder(path)
        folds = tuple(
            replace(cls.of(each), prefix=f"{each.path.name}/") for each in folder.folds if each.has("run.json")
        )
        return cls(
            path=path,
            name=path.resolve().name,
            manifest=folds[0].manifest,
            maps=EdgeMaps.mean([fold.maps for fold in folds if fold.maps]),
            scans=_scans(folder),
            gaps=read_findings(folder),
            gap_notes=pooled.notes if (pooled := folder.pooled) else (),
            folds=folds,
            pooled=pooled,
        )

    @property
    def parts(self) -> tuple[Self, ...]:
        """The runs that have records."""
        return self.folds or (self,)

    @property
    def scores(self) -> dict[str, Scores]:
        """On the test split, or pooled over the folds' test splits. Empty until the run has finished."""
        if not self.pooled:
            return self.summary.test if self.summary else {}
        own = self.pooled.out_of_fold  # which is all that folds of format 1 kept
        return self.pooled.test or {"parent": Scores(mae=own.parent_mae), "refined": Scores(mae=own.refined_mae)}

    @property
    def differences(self) -> dict[str, Difference]:
        """The result's error less that of each other model."""
        if not self.pooled:
            return self.summary.refined_minus if self.summary else {}
        return self.pooled.refined_minus or {"parent": self.pooled.out_of_fold.refined_minus_parent}

    @property
    def people_tested(self) -> int:
        return sum(part.summary.test_subjects for part in self.parts if part.summary)

    @property
    def resampled(self) -> str:
        """What the intervals of errors draw at random."""
        return "sites" if self.manifest.settings.split.by == "site" and not self.distorted else "people"

    @property
    def changed(self) -> bool:
        return any(part.summary and part.summary.selected_loop for part in self.parts)

    @property
    def distorted(self) -> bool:
        return self.scans is not None and "gaps_distorted" in self.scans

    @property
    def last_loop(self) -> int:
        """That of the resulting model or, until there is one, the last that has ended."""
        return self.summary.selected_loop if self.summary else len(self.loops)

    @property
    def unrefined(self) -> Self:
        """The same run, with the model before refinement as its result."""
        summary = self.summary and self.summary.model_copy(update={"selected_loop": 0})
        return replace(self, summary=summary, result_explained=[], folds=tuple(fold.unrefined for fold in self.folds))

    @cached_property
    def latest(self) -> list[LoopRecord]:
        """The records of the loop that explained the resulting model or, if none did, of the loop that made it."""
        loop = min(self.last_loop + 1, max((record.loop for record in self.records), default=0))
        return [record for record in self.records if record.loop == loop]

    @cached_property
    def knowledge(self) -> list[KnowledgeRecord]:
        """Each answer as it stands once vetoed papers are left out."""
        rules = self.manifest.settings.agent.rules
        return [without(inquiry.knowledge, self.vetoed_papers, rules) for inquiry in self.inquiries]

    @cached_property
    def changes(self) -> list[LoopRecord]:
        """The revisions in the resulting model."""
        return [record for record in self.records if record.outcome == "promoted" and record.loop <= self.last_loop]

    @cached_property
    def disagreements(self) -> dict[str, LoopRecord]:
        """By link, a record of each question on which the cohort contradicts the evidence."""
        found = {
            record.known.topic: (part.prefix + record.id, record)
            for part in self.parts
            for record in part.records
            if record.outcome == "cohort_disagrees"
        }
        return dict(found.values())

    @cached_property
    def reviewed(self) -> list[LoopRecord]:
        return [record for record in self.records if record.review]

    @cached_property
    def vetoed_revisions(self) -> list[LoopRecord]:
        """The first record of each."""
        vetoed = [each for each in self.reviewed if each.review and each.review.decision == "veto"]
        return list({each.variable: each for each in reversed(vetoed)}.values())

    @cached_property
    def vetoed_papers(self) -> set[str]:
        return {pmid for record in self.records if record.review for pmid in record.review.vetoed_papers}

    @cached_property
    def compared(self) -> "Compared | str | None":
        """The groups against the controls, or why that failed. None where there are no groups, or no sound gaps."""
        if self.scans is None or self.distorted or "group" not in self.scans or self.scans["group"].nunique() < 2:
            return None
        from graph.runs.predictions.compare import compare_run

        try:
            return compare_run(self.path)
        except InputError as error:
            return str(error)

    def overruled(self, promoted: LoopRecord) -> str | None:
        """What the user held against a revision after it had been promoted."""
        vetoed = [pmid for pmid in phrases.papers(promoted.known) if pmid in self.vetoed_papers]
        if any(each.variable == promoted.variable for each in self.vetoed_revisions):
            vetoed.insert(0, "this revision")
        return f"The user later vetoed {', '.join(vetoed)}. The weights keep what it had changed." if vetoed else None


def _scans(folder: RunFolder) -> pd.DataFrame | None:
    if not folder.has(PREDICTIONS):
        return None
    table, ages = read_predictions(folder).filter([*_SHOWN, "gaps_distorted"]), _SHOWN[2:5]
    try:
        return table.astype(dict.fromkeys(ages, float)).sort_values(ages, ignore_index=True)
    except (KeyError, ValueError) as error:
        raise InputError(f"{folder.path / PREDICTIONS} is damaged ({error}). Copy it again.") from None
