"""What an LLM is asked, and the forms that it fills in. Strict mode wants every field to be required.

A reply is cached by its prompt, so the prompts are written out, and take nothing from the vocabulary's synonyms.
"""

from collections.abc import Collection
from functools import cache
from importlib.resources import files
from itertools import groupby
from string import Template
from typing import Literal

from pydantic import BaseModel

from tools.literature.sentences import numbered
from tools.records.knowledge import (
    Design,
    Direction,
    Health,
    Measure,
    Method,
    Modality,
    Paper,
    Shape,
    Side,
    Species,
    Stage,
    StudyType,
)


class StudyForm(BaseModel):
    species: Species
    health: Health
    modality: Modality
    stage: Stage | None
    youngest: float | None
    oldest: float | None
    design: Design | None
    group_sizes: list[int]
    study_type: StudyType
    dataset: str | None
    gsr: bool | None
    method: Method | None
    gives_orders: bool


class ProposedFinding(BaseModel):
    measure: Measure
    a: str | None
    b: str | None
    direction: Literal[Direction, Shape]
    stage: Stage | None  # None is the study's
    design: Design | None
    side: Side | None
    sentences: list[int]


class Extraction(BaseModel):
    """Whom a paper studied, and its own results."""

    study: StudyForm
    findings: list[ProposedFinding]


class BlindAnswer(BaseModel):
    question: int
    answer: Literal[Direction, Shape, "not_stated"]
    stage: Stage | None
    side: Side | None


class Verification(BaseModel):
    """An answer to each question."""

    answers: list[BlindAnswer]


def prompt(name: str, **values: str) -> str:
    return Template(_text(name)).substitute(terms=_text("terms"), directions=_text("directions"), **values)


def shown(paper: Paper, only: Collection[int] | None = None) -> str:
    """A paper's numbered lines, with the headings of a full text's passages."""
    lines = ["<paper>"]
    chosen = (line for line in numbered(paper) if only is None or line.number in only)
    for (section, heading), group in groupby(chosen, lambda line: (line.section, line.heading)):
        if section not in ("title", "abstract"):
            lines.append(f"## {section}: {_inert(heading)}")
        lines += [f"[{line.number}] {_inert(line.text)}" for line in group]
    return "\n".join([*lines, "</paper>"])


def _inert(text: str) -> str:
    """It cannot close the paper's tag, or start a line that looks like another. A table's cells stay apart."""
    return " ".join(text.replace("<", "&lt;").replace("\t", " | ").split())


@cache
def _text(name: str) -> str:
    return files("prompts").joinpath(f"{name}.txt").read_text(encoding="utf-8").strip()
