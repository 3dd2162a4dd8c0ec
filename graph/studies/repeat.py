"""One repeat of a study: a split, with the parent and the literature that its rows share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from graph.context import Context
from graph.runs.folder import RunFolder, weights_file
from graph.runs.inputs import read_cohort
from graph.settings import Settings
from model.cohort.cohort import Cohort
from model.cohort.load import fingerprint
from model.cohort.splits import split_cohort
from model.errors import InputError
from model.predictors.build import dump_weights
from model.scans import Scans
from tools.records.inquiry import Inquiry
from tools.records.knowledge import KnowledgeRecord

Knowledge = tuple[KnowledgeRecord, ...]


@dataclass(frozen=True)
class Repeat:
    """All that a worker is sent. It reads the cohort for itself."""

    settings: Settings
    cohort_hash: str
    parent: bytes = b""
    confirmation_parent: bytes = b""  # stays empty in a study that scores no explanation
    guiding: Knowledge = ()
    held_out: Knowledge = ()
    trained_on: Knowledge | None = None  # where an ablation asked for itself. It is still scored on the above.
    split: tuple[str, ...] | None = None  # of each scan, where the study makes its own

    @contextmanager
    def opened(self) -> Iterator[tuple[Context, Scans]]:
        """A run in a scratch folder, and the test split. Its parents and answers are in place, as in a resumed run."""
        cohort = _cohort(self.settings.model_dump_json(include=self._cohort_fields), self.cohort_hash)
        train, validation, test = map(cohort.take, self._rows(cohort))
        with TemporaryDirectory(prefix="xai-refine-") as scratch:
            folder = RunFolder(Path(scratch))
            folder.write_bytes(weights_file(0), self.parent)
            folder.write_bytes(weights_file(0, "confirmation"), self.confirmation_parent)
            answers = self.guiding if self.trained_on is None else self.trained_on
            folder.write_lines("inquiries.jsonl", (Inquiry(knowledge=k, source="", reader="") for k in answers))
            run = Context(self.settings, folder, train, validation)
            yield run, Scans.of(test, run.baseline)

    def _rows(self, cohort: Cohort) -> list[np.ndarray]:
        if self.split is not None:
            return [np.flatnonzero(np.array(self.split) == name) for name in ("train", "validation", "test")]
        split = split_cohort(cohort, self.settings.split, self.settings.seed)
        return [split.train, split.validation, split.test]

    @property
    def _cohort_fields(self) -> set[str]:
        return {"cohort", "reading"} if self.settings.cohort else {"simulation", "seed"}


def fit_parent(repeat: Repeat, confirmation: bool) -> bytes:
    with repeat.opened() as (run, _):
        settings = run.settings
        scans = run.confirmation_training if confirmation else run.training
        seeds = settings.confirmation_seeds if confirmation else settings.discovery_seeds
        return dump_weights(run.steps.fit(scans, seeds, settings.model, lambda: None))


@lru_cache(maxsize=1)
def _cohort(settings_json: str, expected_hash: str) -> Cohort:
    settings = Settings.model_validate_json(settings_json)
    cohort = read_cohort(settings)
    if settings.cohort and fingerprint(cohort) != expected_hash:
        raise InputError(
            f"{settings.cohort}: a worker finds another cohort there than the study began with. "
            "Put the same files at this path on every machine."
        )
    return cohort
