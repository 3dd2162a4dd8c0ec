"""A user's own findings as a reader, and the same form as the output of `read`."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, PositiveInt, ValidationError, field_validator, model_validator

from agents.readers.reader import AuditedReader
from tools.anatomy.vocabulary import TERMS, pair_of, resolve_term
from tools.literature.errors import LiteratureError
from tools.literature.formats.fields import clean_id
from tools.literature.formats.files import file_digest, located, read_text
from tools.literature.formats.json_lines import objects, plain_keys
from tools.literature.scope import FOLLOWS_PEOPLE
from tools.literature.sentences import passage, sentences_holding
from tools.records.inquiry import Part, Reading
from tools.records.knowledge import (
    THEME_OF,
    Ages,
    Design,
    Direction,
    Finding,
    Measure,
    Method,
    Paper,
    Shape,
    Side,
    Stage,
    StudyScope,
    StudyType,
)

_warn_once = cache(logging.getLogger(__name__).warning)

UNREAD = "unread"  # why a line has no findings, where the reader that wrote it failed
_OF_THE_STUDY = ("study_type", "dataset", "gsr", "method")
_SCOPE_WHEN_NONE = {
    "animal": StudyScope(species="animal"),
    "disease_or_risk": StudyScope(health="patients"),
    "not_resting_fmri": StudyScope(modality="other"),
}


class Stated(BaseModel):
    """One finding as a file gives it. Fields that we do not know are the user's own notes."""

    measure: Measure = "connectivity"
    a: str | None = None
    b: str | None = None
    direction: Direction
    stage: Stage
    design: Design | None = None
    quote: str
    section: str | None = None  # of a full text
    ages: Ages | None = None
    side: Side | None = None
    n: PositiveInt | None = None
    study_type: StudyType | None = None
    shape: Shape | None = None
    dataset: str | None = None
    gsr: bool | None = None
    method: Method | None = None
    agreed: bool = True  # in labels: whether all who labelled the paper gave it, so that a reader should find it

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, row: Any) -> Any:
        """Names and values count in any case, and a topic may stand for its measure."""
        if not isinstance(row, dict):
            return row
        row = {
            key: value.strip().lower() or None if isinstance(value, str) and key not in ("quote", "dataset") else value
            for key, value in plain_keys(row).items()
        }
        if row.get("measure") or not row.get("topic"):
            return row
        measures = [measure for measure, theme in THEME_OF.items() if row["topic"] in (measure, theme)]
        if len(measures) != 1:
            raise ValueError(f'give "measure" as one of {", ".join(measures or get_args(Measure))}')
        return row | {"measure": measures[0]}

    @field_validator("a", "b")
    @classmethod
    def _known_term(cls, text: str | None) -> str | None:
        if text and resolve_term(text) is None:
            raise ValueError(f"expected one of {', '.join(TERMS)}, found {text!r}")
        return resolve_term(text) if text else None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.measure == "connectivity" and self.a is None:
            raise ValueError('a finding on connectivity needs the term "a"')
        if self.ages and not 0 <= self.ages[0] <= self.ages[1]:
            raise ValueError('expected "ages" as [youngest, oldest]')
        return self


class Line(BaseModel):
    pmid: str
    findings: list[Stated]
    why_none: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _said_once_for_the_paper(cls, row: Any) -> Any:
        if not isinstance(row, dict) or not isinstance(row.get("findings"), list):
            return row
        common = {name: row[name] for name in ("ages", "n", *_OF_THE_STUDY) if name in row}
        return row | {"findings": [common | one if isinstance(one, dict) else one for one in row["findings"]]}

    @field_validator("pmid", mode="before")
    @classmethod
    def _identifier(cls, value: object) -> str:
        return clean_id(str(value)) or str(value).strip()

    @field_validator("why_none")
    @classmethod
    def _in_any_case(cls, why: str | None) -> str | None:
        return why and why.strip().lower()


class FindingsFile(AuditedReader):
    """A paper that the file omits is not read, and a finding whose quote is not in the paper is rejected."""

    precision = 0.95  # an assumption: people err too

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[str, list[Line]] = defaultdict(list)
        with located(path, "Correct that line"):
            for number, row in objects(read_text(path)):
                line = _line(number, row)
                self._lines[line.pmid].append(line)
            if not self._lines:
                raise ValueError('line 1: expected an object with "pmid" and "findings", found an empty file')
        self._unread = {
            pmid
            for pmid, lines in self._lines.items()
            if all(line.why_none == UNREAD and not line.findings for line in lines)
        }
        self.name = f"findings-2 {file_digest(path)}" + (f", {len(self._unread)} unread" if self._unread else "")

    @property
    def pmids(self) -> list[str]:
        return list(self._lines)

    def stated(self, pmid: str) -> list[Stated]:
        return [finding for line in self._lines.get(pmid, []) for finding in line.findings]

    def on(self, papers: Sequence[Paper]) -> dict[str, list[Stated]]:
        """By PMID, for those of the papers that the file speaks of, under any of their ids."""
        spoken = filter(self.speaks_of, papers)
        return {paper.pmid: [one for name in _ids(paper) for one in self.stated(name)] for paper in spoken}

    def speaks_of(self, paper: Paper) -> bool:
        return any(name in self._lines and name not in self._unread for name in _ids(paper))

    def require_abstracts_alone(self) -> None:
        """Without the full texts, quotes from them would all be rejected, and their findings lost."""
        if pmid := next((pmid for pmid in self._lines if any(one.section for one in self.stated(pmid))), None):
            raise LiteratureError(f"{self._path}: it quotes full texts, such as that of {pmid}. Give --full-text too.")

    def check_ids(self, papers: Sequence[Paper] | None) -> None:
        """Refuses findings that would be lost for their id. `papers` is None for PubMed, which may hold any PMID."""
        known = {name for paper in papers or () for name in _ids(paper)}
        stating = [pmid for pmid in self._lines if self.stated(pmid)]
        lost = [pmid for pmid in stating if not (clean_id(pmid) if papers is None else pmid in known)]
        if not lost:
            return
        problem = f"{self._path}: {len(lost)} of the ids with findings match no paper, such as {lost[0]}"
        quotes = {" ".join(finding.quote.split()) for pmid in lost for finding in self.stated(pmid)} - {""}
        for paper in papers or ():
            text = " ".join(f"{paper.title} {paper.abstract}".split())
            if self._lines.keys().isdisjoint(_ids(paper)) and any(quote in text for quote in quotes):
                raise LiteratureError(
                    f"{problem}. Their quotes are in other papers, such as {paper.pmid}. Correct the ids."
                )
        if papers is None or lost == stating:
            raise LiteratureError(f"{problem}. Give each paper's PMID or DOI, and the papers that were read.")
        _warn_once(f"{problem}. Their papers are not in the literature, so they are left out.")

    def read(self, paper: Paper, part: Part) -> Reading:
        names = [name for name in _ids(paper) if name in self._lines]
        if not names:
            return Reading(screened="it is not in the findings file")
        if self._unread.issuperset(names):
            return Reading(failed=True)
        lines = [line for name in names for line in self._lines[name]]
        stated = [finding for line in lines for finding in line.findings]
        if part == "scope":
            return Reading(scope=_scope(stated, lines[0].why_none))
        located_quotes = [(finding, sentences_holding(finding.quote, paper)) for finding in stated]
        return Reading(
            findings=tuple(_finding(finding, numbers) for finding, numbers in located_quotes if numbers),
            rejected=tuple(
                f'"{finding.quote}" is not in the paper' for finding, numbers in located_quotes if not numbers
            ),
        )


def to_line(paper: Paper, study: StudyScope, findings: tuple[Finding, ...]) -> dict[str, Any]:
    """A reader's answers in the file's form, so that a user can correct them and pass them back."""
    rows = [
        finding.model_dump(mode="json", exclude={"sentences"})
        | {"quote": quote, "ages": finding.ages or study.ages, "n": finding.n or study.n}
        | study.model_dump(include=set(_OF_THE_STUDY))
        for finding in findings
        if (quote := finding.quote or passage(paper, finding.sentences))
    ]
    line = {"pmid": paper.pmid, "findings": rows, "why_none": None if rows else why_none(study) or "no_age_result"}
    return line | study.model_dump(mode="json", include={"n", "ages", *_OF_THE_STUDY})


def why_none(study: StudyScope) -> str | None:
    """Why a study can have no findings for any topic."""
    ruled_out = (
        why
        for why, sign in _SCOPE_WHEN_NONE.items()
        if sign.model_dump(exclude_defaults=True).items() <= dict(study).items()
    )
    return next(ruled_out, None)


def _ids(paper: Paper) -> list[str]:
    return list(dict.fromkeys([paper.pmid, f"doi:{paper.doi.lower()}" if paper.doi else paper.pmid]))


def _line(number: int, row: dict[str, Any]) -> Line:
    try:
        return Line.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"line {number}, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _scope(stated: list[Stated], why: str | None) -> StudyScope:
    if not stated:
        return _SCOPE_WHEN_NONE.get(why or "", StudyScope())
    said = {
        name: value for one in reversed(stated) for name, value in one if name in _OF_THE_STUDY and value is not None
    }
    return StudyScope(species="human", health="healthy", modality="resting_fmri", **said)


def _finding(stated: Stated, numbers: tuple[int, ...]) -> Finding:
    design = stated.design or ("longitudinal" if stated.measure in FOLLOWS_PEOPLE else "cross-sectional")
    a, b = stated.a, stated.b
    if a and b and "global" in (TERMS[a].kind, TERMS[b].kind):  # as tables have them: segregation with segregation
        a, b = pair_of(a, b)
    return Finding(
        **stated.model_dump(exclude={"a", "b", "quote", "section", "agreed", "design", *_OF_THE_STUDY}),
        a=a,
        b=b,
        design=design,
        sentences=numbers,
    )
