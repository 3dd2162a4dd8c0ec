"""What a study is asked to do, and its folder. Only the process that the user started writes there."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import Field

from graph.runs.folder import RunFolder
from graph.runs.migrations import FORMAT, require_readable
from graph.runs.resuming import ADJUSTABLE
from graph.settings import PRACTICE, Settings, Tree, leaves, resolve
from model.errors import InputError
from tools.records.base import Record
from tools.simulate.settings import PRESETS

Name = Literal["baselines", "controls", "discovery", "ablations", "planted", "transfer"]
Simulation = Literal["demo", "planted", "conflict", "paper"]
PAPER_TABLES = ("baselines", "controls", "discovery", "ablations")  # these keep its gate, portfolio and metrics
REPEATS, TRANSFER_DRAWS = 5, 20
HELD_OUT = 0.2


class StudySettings(Record):
    name: Name
    run: Settings  # of the first repeat
    repeats: int = Field(REPEATS, ge=1, le=100)
    only: tuple[str, ...] = ()  # rows, where not all are wanted
    held_out: float = Field(HELD_OUT, ge=0, lt=1)  # the share of the papers that never guides training

    @property
    def runs(self) -> list[Settings]:
        """One for each repeat. Its seed draws the split and the models' seeds, which all rows then share."""
        realise = self.run.realise.model_copy(update={"paper": True} if self.name in PAPER_TABLES else {})
        return [
            self.run.model_copy(update={"seed": self.run.seed + n, "realise": realise}) for n in range(self.repeats)
        ]


MANIFEST = "study.json"


UPGRADED = ("format", "versions.xai-refine")  # a study goes on under a later release, as a run does


class StudyManifest(Record):
    format: int = FORMAT
    study: StudySettings
    versions: dict[str, str]
    inputs: dict[str, str]


def study_settings(
    name: Name, given: Tree, simulation: Simulation | None, repeats: int | None, only: Sequence[str], held_out: float
) -> StudySettings:
    """The settings that a study's options mean. Options that cannot go together are refused."""
    preset = simulation or ("planted" if name == "planted" else None)
    corpus = "conflict" if preset == "conflict" else "true"
    invented = {"simulation": PRESETS[preset].model_dump(), "practice": corpus} if preset else {}
    settings = resolve(invented, {"agent": {"literature": "none"}} if name == "transfer" else {}, given)
    if preset and settings.cohort:
        raise InputError(
            f"{'--simulation' if simulation else 'study planted'} makes its own cohort. Leave out --cohort."
        )
    agent = settings.agent
    if name == "planted" and (agent.literature != PRACTICE or agent.replay or agent.findings):
        raise InputError("study planted writes its own papers. Leave out --literature, --findings and --replay.")
    if name == "planted" and settings.simulation.scenario != "demo":
        raise InputError("study planted has no wrong papers for the conflict cohort. Leave out --simulation conflict.")
    if name == "transfer" and not (settings.cohort and agent.effects):
        raise InputError("study transfer needs --cohort, with sites, and --effects, a table from another cohort.")
    if settings.split.folds:
        raise InputError("A study draws a split for each repeat. Leave out split.folds, and give --seeds.")
    if not settings.loops:
        raise InputError("A study needs the literature, which --loops 0 never asks. Give --loops 1 or more.")
    return StudySettings(
        name=name,
        run=settings,
        repeats=repeats or (TRANSFER_DRAWS if name == "transfer" else REPEATS),
        only=tuple(sorted({row.strip() for rows in only for row in rows.split(",")})),
        held_out=held_out if name in PAPER_TABLES else 0,  # the others score nothing against papers
    )


@contextmanager
def open_study(path: Path, manifest: StudyManifest) -> Iterator[RunFolder]:
    """A new study, or the same one again. It is held against other processes."""
    names = {each.name for each in path.iterdir()} if path.is_dir() else set()
    if path.is_file() or (MANIFEST not in names and not names <= {".lock", f".{MANIFEST}.part"}):
        raise InputError(f"{path} is not empty, and is never overwritten. Give another --out.")
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path} is in use by another process. Wait for it, or stop it.") from None
    with lock:
        folder = RunFolder(path)
        if folder.has(MANIFEST):
            _require_same(folder, manifest)
        else:
            folder.write(MANIFEST, manifest)
        yield folder


def _require_same(folder: RunFolder, manifest: StudyManifest) -> None:
    require_readable(folder.path, folder.format)
    before, after = (leaves(each.model_dump(mode="json")) for each in (folder.read(MANIFEST, StudyManifest), manifest))
    changes = [
        f"{short} was {before.get(name)}, and is now {after.get(name)}"
        for name in sorted(before | after)
        if (short := name.removeprefix("study.").removeprefix("run.")) not in (*ADJUSTABLE, *UPGRADED)
        and before.get(name) != after.get(name)
    ]
    if changes:
        raise InputError(
            f"{folder.path} holds another study: {'; '.join(changes)}. Repeat its command, or give another --out."
        )
