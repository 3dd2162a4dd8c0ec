"""Finding a record, and all that the agent did for it, in a run folder."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic_core import from_json, to_jsonable_python

from graph.runs.folder import RunFolder, stage_file
from model.errors import InputError
from tools.literature.recording import Recording
from tools.records.inquiry import Inquiry, Reading
from tools.records.revision import LoopRecord


class Trace(NamedTuple):
    record: LoopRecord
    inquiry: Inquiry | None  # the searches, and what became of each paper
    readings: dict[str, tuple[Reading, ...]]  # by PMID, with any prompts and raw replies

    def as_json(self) -> dict[str, Any]:
        return to_jsonable_python({**dict(self.record), "inquiry": self.inquiry, "readings": self.readings})


def listing(folder: RunFolder, loop: int | None = None) -> Iterator[dict[str, Any]]:
    """The lines of records.jsonl so far, unvalidated and one at a time: a long run has over ten thousand."""
    names = [name for number, name in record_files(folder).items() if loop in (None, number)]
    try:
        yield from (from_json(line) for name in names for line in folder.read_bytes(name).splitlines())
    except ValueError as error:
        raise InputError(f"{folder.path}: its records are damaged ({error}). Copy the run again.") from None


def trace_record(folder: RunFolder, name: str) -> Trace:
    files = [file for loop, file in record_files(folder).items() if name.startswith(f"{loop}-")]
    record = next((found for file in files for found in folder.read_lines(file, LoopRecord, f'"id":"{name}"')), None)
    if record is None:
        raise InputError(f"{folder.path} has no record {name!r}. List the ids with: xai-refine trace {folder.path}")
    if record.knowledge is None:
        return Trace(record, None, {})
    unasked = Inquiry(knowledge=record.knowledge, source="tables", reader="")  # a whole table is no one question
    inquiry = next(folder.inquiries(f'"topic":{record.knowledge.topic.model_dump_json()}'), unasked)
    readings = Recording(folder.literature).readings(inquiry.reader, [paper.pmid for paper in inquiry.candidates])
    # The record's own knowledge stands, as a user's veto may have changed it since the agent answered.
    return Trace(record, inquiry.model_copy(update={"knowledge": record.knowledge}), readings)


def record_files(folder: RunFolder) -> dict[int, str]:
    """By loop: the records of those that have ended, and of one that stands at a review."""
    files = {each.loop: stage_file(each.loop, "records") for each in folder.loops()}
    awaiting = stage_file(len(files) + 1, "awaiting")
    return files | {len(files) + 1: awaiting} if folder.has(awaiting) else files
