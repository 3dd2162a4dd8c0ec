"""The run folder. Everything in it is JSON, text or safetensors, and is written whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from graph.runs.migrations import FORMAT, require_readable, upgraded
from graph.settings import Settings
from model.errors import InputError
from tools.anatomy.regions import Region
from tools.records.base import Record
from tools.records.explanation import ExplanationGroup
from tools.records.inquiry import Inquiry
from tools.records.revision import LoopRecord
from tools.records.summary import LoopSummary, Summary

if TYPE_CHECKING:
    from model.predictors.network import Network
    from model.user.model import UserModel

DECISIONS = "decisions.toml"  # the form that a run leaves while it is paused for a review
RESULT_EXPLAINED = "result-explained.jsonl"  # the resulting model's families, where no loop measured them
R = TypeVar("R", bound=BaseModel)
Stage = Literal["explained", "compiled", "awaiting", "records"]


class Manifest(Record):
    """run.json: what a run was asked to do, and with what."""

    format: int = FORMAT
    invented: bool
    settings: Settings
    versions: dict[str, str]
    inputs: dict[str, str]  # a content hash of each
    regions: tuple[Region, ...]
    subjects: dict[str, int]  # in each split
    age_spread: float | None = None  # the standard deviation of the training ages
    filled_scans: int = 0  # which lack some connection
    notes: tuple[str, ...] = ()


class _Versioned(BaseModel):
    format: int


class RunFolder:
    """Reads and writes a run's files. Those of an earlier format are upgraded as they are read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.literature = path / "literature"
        self.checkpoints = path / "checkpoints.sqlite"

    @classmethod
    def open(cls, path: Path) -> Self:
        folder = cls(Path(path))
        if folder.has(f"{fold_name(0)}/run.json"):
            raise InputError(f"{path} holds a run for each fold. Give one, such as {folder.path / fold_name(0)}.")
        if not folder.has("run.json"):
            raise InputError(f"{path}: expected a run folder, with run.json. Give the folder that `run` printed.")
        require_readable(folder.path, folder.format)
        return folder

    @cached_property
    def format(self) -> int:
        """That of the release which began the run or the study."""
        name = next(filter(self.has, ("run.json", "study.json")), None)
        return self._parse(self.read_bytes(name), _Versioned, name, FORMAT).format if name else FORMAT

    @property
    def manifest(self) -> Manifest:
        return self.read("run.json", Manifest)

    @property
    def summary(self) -> Summary | None:
        """None until the run has finished."""
        return self.read("summary.json", Summary) if self.has("summary.json") else None

    def loops(self) -> list[LoopSummary]:
        """The loops that have ended."""
        names = sorted(path.relative_to(self.path).as_posix() for path in self.path.glob("loops/*/loop.json"))
        return [self.read(name, LoopSummary) for name in names]

    def records(self, loop: int | None = None, containing: str = "") -> Iterator[LoopRecord]:
        """The records of one ended loop, or of all. Only lines with the text `containing` are parsed."""
        for number in [each.loop for each in self.loops()] if loop is None else [loop]:
            yield from self.read_lines(stage_file(number, "records"), LoopRecord, containing)

    def claims(self, loop: int) -> list[ExplanationGroup]:
        return list(self.read_lines(f"loops/{loop:02}/claims.jsonl", ExplanationGroup))

    def inquiries(self, containing: str = "") -> Iterator[Inquiry]:
        """The agent's trace for each question."""
        if self.has("inquiries.jsonl"):
            yield from self.read_lines("inquiries.jsonl", Inquiry, containing)

    def network(
        self, name: str, settings: Settings, seeds: Sequence[int], user_model: "UserModel | None" = None
    ) -> "Network":
        """The model in a file of weights."""
        from model.predictors.build import load_network

        try:
            weights = self.read_bytes(name)
            network = user_model.load(weights, seeds) if user_model else load_network(weights, settings.model, seeds)
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise InputError(
                f"{self.path / name} is damaged, or is not of this predictor ({str(error).splitlines()[0]}). "
                "Copy it again, and check that xai-refine, and any --predictor, are the versions that made the run."
            ) from None
        return network.to(settings.device)

    def has(self, name: str) -> bool:
        return (self.path / name).is_file()

    def read_bytes(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            raise InputError(f"{self.path / name} is missing. Copy the whole run folder.") from None

    def read(self, name: str, form: type[R]) -> R:
        return self._parse(self.read_bytes(name), form, name, self.format)

    def read_lines(self, name: str, form: type[R], containing: str = "") -> Iterator[R]:
        wanted = containing.encode()
        for number, line in enumerate(self.read_bytes(name).splitlines(), 1):
            if wanted in line:
                yield self._parse(line, form, name, self.format, f", line {number}")

    def write_bytes(self, name: str, content: bytes) -> None:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.part")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def write(self, name: str, record: BaseModel) -> None:
        self.write_bytes(name, f"{record.model_dump_json(indent=2)}\n".encode())

    def write_lines(self, name: str, records: Iterable[BaseModel]) -> None:
        self.write_bytes(name, "".join(f"{_line(record)}\n" for record in records).encode())

    def _parse(self, content: bytes, form: type[R], name: str, found: int, line: str = "") -> R:
        try:
            return form.model_validate_json(upgraded(content, name, found))
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise InputError(
                f"{self.path / name}{line} is damaged ({field} {problem['msg']}). Copy it again."
            ) from None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.path / name}{line} is damaged ({error}). Copy it again.") from None


def fold_name(index: int) -> str:
    return f"fold-{index + 1}"


def stage_file(loop: int, stage: Stage) -> str:
    return f"loops/{loop:02}/{stage}.jsonl"


def weights_file(loop: int, seeds: Literal["discovery", "confirmation"] = "discovery") -> str:
    return f"weights/loop-{loop:02}{'' if seeds == 'discovery' else '-confirmation'}.safetensors"


def _line(record: BaseModel) -> str:
    """A record goes only as far as it got, so the stages that it never reached are left out."""
    return record.model_dump_json(exclude={name for name, value in record if value is None})
