"""Starting and resuming a run, once or in each of several folds."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from filelock import FileLock, Timeout
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from agents.settings import disable_tracing
from graph.context import Context, Progress, no_progress
from graph.loop import STEPS_PER_LOOP, build_loop
from graph.nodes.evaluate import evaluate_on
from graph.nodes.report import report_on
from graph.report.write import write_report
from graph.runs.folder import DECISIONS, RunFolder
from graph.runs.folds import POOLED, FoldsFolder, pool
from graph.runs.inputs import check_literature, describe, input_hashes, read_cohort
from graph.runs.predictions.files import read_split
from graph.runs.resuming import check_inputs, check_model_given, resume_command, resumed_settings
from graph.runs.spreadsheet import to_tsv
from graph.settings import Settings, Tree, resolve
from graph.state import update
from graph.steps import Steps
from model.cohort.cohort import Cohort
from model.cohort.splits import Gathered, Split, split_cohort
from model.devices import check_device
from model.errors import InputError
from model.predictors.build import check_module
from model.user.model import GivenModel, UserModel
from model.user.people import split_around, trained_rows
from tools.analyses.atlas import edge_cells
from tools.anatomy.regions import understand_regions
from tools.records.revision import LoopRecord, Review

Reviewer = Callable[[RunFolder, Sequence[LoopRecord]], Mapping[str, Review] | None]
"""Gives a decision for each record's id, or None to leave the run paused."""


@dataclass(frozen=True)
class Launcher:
    """Runs the loop. Both methods return the run's folder, which has no summary if it has paused for a review."""

    steps: Steps = field(default_factory=Steps)
    progress: Progress = no_progress
    reviewer: Reviewer | None = None
    model: GivenModel | None = None  # one that the user trained, in place of our own

    def start(self, settings: Settings, out: Path, cohort: Cohort | None = None) -> RunFolder:
        """`cohort` is that of the settings, if it has been read already."""
        folder = RunFolder(out)
        require_empty(folder)
        if settings.split.folds and settings.split.fold is None and not self.model:
            return self._run_folds(settings, FoldsFolder(out), {})
        settings, cohort, split, user_model = prepare(settings, self.model, cohort)
        with _held(folder):
            require_empty(folder)
            folder.write_bytes("split.tsv", _split_table(cohort, split))
            folder.write("run.json", describe(settings, cohort, split))
            scans = Gathered.of(cohort, split)
            del cohort
            return self._drive(settings, folder, scans, user_model)

    def resume(self, path: Path, given: Tree | None = None) -> RunFolder:
        """`given` holds the settings that the user named again. A run that awaits decisions never goes on without."""
        folds, given = FoldsFolder(path), given or {}
        if folds.has(DECISIONS):
            given = given | {"review": True}
        if folds.fold(0).has("run.json"):
            return self._run_folds(_as_begun(resumed_settings(folds, given)), folds, given)
        folder = RunFolder.open(path)
        settings = resumed_settings(folder, given)
        _, cohort, split, user_model = prepare(_as_begun(settings), _given_again(self.model, folder))
        check_inputs(folder, input_hashes(settings, cohort))
        scans = Gathered.of(cohort, split)
        del cohort
        with _held(folder):
            if settings.review and not (manifest := folder.manifest).settings.review and folder.summary is None:
                # After a crash, the next resume must not retrain unasked.
                reviewed = manifest.settings.model_copy(update={"review": True})
                folder.write("run.json", manifest.model_copy(update={"settings": reviewed}))
            return self._drive(settings, folder, scans, user_model)

    def _run_folds(self, settings: Settings, folder: FoldsFolder, given: Tree) -> FoldsFolder:
        """Searches and readings are cached, so the first fold alone pays for them. Scope is judged in each fold."""
        if settings.review:
            raise InputError("A reviewer would carry what one fold shows into the next. Leave out --review or --folds.")
        count = settings.split.folds or 0
        cohort = read_cohort(_in_fold(settings, 0))
        for index in range(count):  # a last fold that is too small is refused before the first is trained
            split_cohort(cohort, _in_fold(settings, index).split, settings.seed)
        try:
            for index in range(count):
                fold, own = folder.fold(index), self._titled(f"Fold {index + 1} of {count}")
                if not fold.has("run.json"):
                    own.start(_in_fold(settings, index), fold.path, cohort)
                elif not (fold.has("summary.json") and folder.fold(index + 1).has("run.json")):
                    own.resume(fold.path, given)
                check_inputs(folder, fold.manifest.inputs)
            if not folder.has(POOLED):
                pool(folder)
            write_report(folder.path)
        except BaseException as error:
            if folder.fold(0).has("run.json"):
                error.__notes__ = [f"Finished work is kept. To go on: {resume_command(folder)}"]
            raise
        return folder

    def _titled(self, fold: str) -> Self:
        return replace(self, progress=lambda title, total: self.progress(f"{fold}. {title}", total))

    def _drive(self, settings: Settings, folder: RunFolder, scans: Gathered, user_model: UserModel | None) -> RunFolder:
        disable_tracing()
        cohort, split = scans.cohort, scans.split
        training, validation = cohort.take(split.development), cohort.take(split.validation)
        context = Context(settings, folder, training, validation, self.steps, self.progress, user_model)
        loop = build_loop(partial(evaluate_on, cohort.take(split.test)), partial(report_on, scans))
        limit = STEPS_PER_LOOP * (settings.loops + 1)
        config = RunnableConfig(configurable={"thread_id": "run"}, recursion_limit=limit)
        try:
            with closing(sqlite3.connect(folder.checkpoints, check_same_thread=False)) as database:
                saver = SqliteSaver(database, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
                run = partial(loop.compile(saver).invoke, config=config, context=context, durability="sync")
                result: Any = run(None if saver.get_tuple(config) else {"loop": 0})
                while pauses := result.get("__interrupt__"):
                    records = [LoopRecord.model_validate(record) for record in pauses[0].value["records"]]
                    if self.reviewer is None or (reviews := self.reviewer(folder, records)) is None:
                        break
                    result = run(Command(resume=update(reviews=reviews)))
        except BaseException as error:
            error.__notes__ = [f"Finished work is kept. To go on: {resume_command(folder)}"]
            raise
        return folder


def _as_begun(settings: Settings) -> Settings:
    """A run that began without --train-group trains on everyone, as those of 0.1.0 did with several groups."""
    split = settings.split.model_copy(update={"train_group": settings.split.train_group or "all"})
    return settings.model_copy(update={"split": split})


def prepare(
    settings: Settings, given: GivenModel | None = None, cohort: Cohort | None = None
) -> tuple[Settings, Cohort, Split, UserModel | None]:
    """All that can be refused is refused here, before any training. The settings gain a user's model."""
    check_device(settings.device)
    cohort = cohort or read_cohort(settings)
    check_literature(settings, cohort)
    if given is None:
        if settings.model.user:
            raise InputError("Setting model.user: a model of your own is given with --model. See docs/your-model.md.")
        split = split_cohort(cohort, settings.split, settings.seed)
        some = cohort.take(split.train[:8])
        check_module(settings.model, torch.from_numpy(some.matrices).nan_to_num(), some.ages.mean())
        return settings, cohort, split, None
    if settings.model.module:
        raise InputError("--predictor names a module to train, and --model one that is trained. Give one of them.")
    trained = trained_rows(cohort.scans, given.trained_on)
    split = split_around(cohort, trained, settings.split, settings.seed, settings.refine)
    cells = edge_cells(understand_regions(cohort.regions.to_dict("records")))
    user_model = UserModel.checked(given, settings.model, cohort, split, cells)
    return settings.model_copy(update={"model": user_model.settings}), cohort, split, user_model


def _given_again(given: GivenModel | None, folder: RunFolder) -> GivenModel | None:
    """Who the model was trained on is as the folder has it."""
    check_model_given(folder, given)
    return given and replace(given, trained_on=list(read_split(folder).query("split == 'train'")["subject"]) or "none")


def require_empty(folder: RunFolder) -> None:
    """What a start leaves behind if it is killed before run.json is written does not count."""
    path, leftovers = folder.path, {".lock", "split.tsv", ".split.tsv.part", ".run.json.part"}
    names = {each.name for each in path.iterdir()} if path.is_dir() else set()
    if path.is_file() or (names and not (".lock" in names and names <= leftovers)):
        raise InputError(f"{path} is not empty, and is never overwritten. Give another --out, or use --resume.")


@contextmanager
def _held(folder: RunFolder) -> Iterator[None]:
    folder.path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.path / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder.path} is being run by another process. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def _split_table(cohort: Cohort, split: Split) -> bytes:
    return to_tsv(cohort.scans[["subject"]].assign(split=split.names).drop_duplicates())


def _in_fold(settings: Settings, index: int) -> Settings:
    """The demo's own split gives way to the folds."""
    demo = {"simulation": {"split_by_site": False}} if settings.cohort is None else {}
    return resolve(settings.model_dump(mode="json"), {"split": {"fold": index}}, demo)
