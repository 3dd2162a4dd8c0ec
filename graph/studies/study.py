"""What all studies do alike: start or go on, share parents and literature, and run the unfinished cells."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import zip_longest
from pathlib import Path

from agents.subgraph import Steps as AgentSteps
from graph.context import Progress, no_progress
from graph.launch import prepare
from graph.runs.folder import RunFolder
from graph.runs.inputs import describe
from graph.settings import Settings
from graph.studies.exports import write_table
from graph.studies.folder import StudyManifest, StudySettings, open_study
from graph.studies.literature import consult, divide
from graph.studies.repeat import Repeat, fit_parent
from graph.studies.scoring import Result, Results
from graph.studies.table import Table
from graph.studies.workers import Job, Workers
from model.errors import InputError
from tools.records.base import content_id

Cell = Callable[[], Result]


@dataclass(frozen=True)
class Study:
    settings: StudySettings
    folder: RunFolder
    cohort_hash: str
    workers: Workers
    progress: Progress = no_progress

    def wants(self, row: str) -> bool:
        return not self.settings.only or row in self.settings.only

    def prepare(
        self, runs: Sequence[Settings], confirmation: bool = True, splits: Sequence[tuple[str, ...]] = ()
    ) -> list[Repeat]:
        """Workers train the parents while this process asks the literature."""
        repeats = [Repeat(settings, self.cohort_hash, split=split) for settings, split in zip_longest(runs, splits)]
        groups = (False, True) if confirmation else (False,)
        jobs = {_parent_file(each, group): partial(fit_parent, each, group) for each in repeats for group in groups}
        with self._running("Training parents", jobs), self.progress("Asking the literature", len(runs)) as advance:
            for number, repeat in enumerate(repeats):
                repeats[number] = self.informed(repeat, "blind", AgentSteps()) if repeat.settings.loops else repeat
                advance()
        return [
            replace(
                repeat,
                parent=self.folder.read_bytes(_parent_file(repeat, False)),
                confirmation_parent=self.folder.read_bytes(_parent_file(repeat, True)) if confirmation else b"",
            )
            for repeat in repeats
        ]

    def run(self, title: str, rows: Mapping[str, Iterable[Cell]]) -> Results:
        """`rows` holds one cell a repeat."""
        seeds = [settings.seed for settings in self.settings.runs]
        files = {row: [f"cells/{row}/seed-{seed}.json" for seed in seeds] for row in rows}
        jobs = {name: partial(_as_json, cell) for row in rows for name, cell in zip(files[row], rows[row], strict=True)}
        with self._running(title, jobs):
            pass
        return {row: [self.folder.read(name, Result) for name in names] for row, names in files.items()}

    def informed(self, repeat: Repeat, name: str, steps: AgentSteps, own_cache: bool = False) -> Repeat:
        """The repeat, with the answers of an agent that takes these steps."""
        with repeat.opened() as (run, _):
            knowledge = consult(run, self.folder.path / "literature", name, steps, own_cache)
        guiding, held_out = divide(knowledge, self.settings.held_out, repeat.settings.agent.rules)
        return replace(repeat, guiding=guiding, held_out=held_out)

    @contextmanager
    def _running(self, title: str, jobs: Mapping[str, Job]) -> Iterator[None]:
        """Starts the jobs whose files are missing, and after the block keeps each result as it arrives."""
        missing = {name: job for name, job in jobs.items() if not self.folder.has(name)}
        finished = self.workers.start(missing)
        yield
        done = len(jobs) - len(missing)
        with self.progress(
            f"{title} ({done} of {len(jobs)} kept from before)" if done else title, len(missing)
        ) as tick:
            for name, content in finished:
                self.folder.write_bytes(name, content)
                tick()


def _parent_file(repeat: Repeat, confirmation: bool) -> str:
    settings = repeat.settings
    cohort = "" if settings.cohort else f"-{content_id(settings.simulation.model_dump_json())}"
    return f"parents/seed-{settings.seed}{cohort}{'-confirmation' * confirmation}.safetensors"


def _as_json(cell: Cell) -> bytes:
    return cell().model_dump_json().encode()


def launch(settings: StudySettings, out: Path, workers: Workers, progress: Progress = no_progress) -> list[Table]:
    """Each study is a module with `ROWS` and `conduct`."""
    module = import_module(f"graph.studies.{settings.name}")
    if unknown := [row for row in settings.only if row not in module.ROWS]:
        raise InputError(f"--only expects one of {', '.join(module.ROWS)}; got {unknown[0]!r}.")
    first = describe(*prepare(settings.run)[:3])
    overlap = first.subjects["test"] / first.subjects["train"] if settings.run.cohort else None
    with open_study(out, StudyManifest(study=settings, versions=first.versions, inputs=first.inputs)) as folder:
        try:
            with workers:
                tables = module.conduct(Study(settings, folder, first.inputs["cohort"], workers, progress))
            for table in tables:
                write_table(folder, table, settings, table.overlap or overlap)
        except BaseException as error:
            error.__notes__ = [f"Finished cells are kept. To go on, repeat the command with --out {out}"]
            raise
    return tables
