"""What an LLM is asked, and the forms that it fills in. Strict mode wants every field to be required.

A reply is cached by its prompt, so the prompts are written out, and take nothing from the vocabulary's synonyms.
"""

from collections.abc import Collection
from functools import cache
from importlib.resources import files
from string import Template
from typing import Literal

from pydantic import BaseModel

from tools.literature.sentences import sentences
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
    """A paper's numbered lines. It cannot close its own tag, or start a line that looks like another."""
    lines = (
        f"[{number}] {' '.join(text.replace('<', '&lt;').split())}"
        for number, text in enumerate(sentences(paper))
        if only is None or number in only
    )
    return "\n".join(["<paper>", *lines, "</paper>"])


@cache
def _text(name: str) -> str:
    return files("prompts").joinpath(f"{name}.txt").read_text(encoding="utf-8").strip()
