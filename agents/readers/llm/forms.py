"""What an LLM is asked, and the forms that it must fill in. Strict mode wants every field to be required."""

import json
from functools import cache
from importlib.resources import files
from string import Template

from pydantic import BaseModel

from tools.literature.sentences import sentences
from tools.records.inquiry import Part
from tools.records.knowledge import Design, Direction, Health, Measure, Modality, Paper, Side, Species, Stage, StudyType


class ScopeForm(BaseModel):
    """Whom and what the paper studied."""

    species: Species
    health: Health
    modality: Modality
    stage: Stage | None
    youngest: float | None
    oldest: float | None
    design: Design | None
    n: int | None
    study_type: StudyType


class Claim(BaseModel):
    """One result that the paper reports."""

    measure: Measure
    a: str | None
    b: str | None
    direction: Direction
    stage: Stage
    design: Design
    side: Side | None
    sentences: list[int]


class FindingsForm(BaseModel):
    """The paper's own results."""

    findings: list[Claim]


FORMS: dict[Part, type[ScopeForm | FindingsForm]] = {"scope": ScopeForm, "findings": FindingsForm}


@cache
def system_prompt(part: Part) -> str:
    """The terms are written out in the prompt's file, so that a new synonym does not make paid replies stale."""
    task = _prompt(part).template.strip()
    return _prompt("system").substitute(task=task, schema=json.dumps(FORMS[part].model_json_schema()))


def paper_prompt(paper: Paper) -> str:
    """The paper cannot close its own tag, or start a line that looks like another sentence."""
    lines = (" ".join(sentence.replace("<", "&lt;").split()) for sentence in sentences(paper))
    numbered = "\n".join(f"[{number}] {line}" for number, line in enumerate(lines))
    return f"<paper>\n{numbered}\n</paper>"


def _prompt(name: str) -> Template:
    return Template(files("prompts").joinpath(f"{name}.txt").read_text(encoding="utf-8"))
