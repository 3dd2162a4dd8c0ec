"""`run --review`: the user's decisions, from the form that a paused run leaves or from the terminal."""

import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from graph.cli.views.inquiry import knowledge_view
from graph.report import phrases, story
from graph.runs.folder import DECISIONS, RunFolder
from graph.runs.messages import console, plain
from model.errors import InputError
from tools.records.revision import LoopRecord, Review

_HEAD = """\
# For each revision, set decision to "accept" or "veto", and then resume the run.
# To veto a paper, put its id in vetoed_papers. It then counts for no question, and you may
# leave decisions empty: the revisions are worked out again without it, and you are asked again.
format = 1
"""


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    decision: Literal["accept", "veto"] | None = None
    vetoed_papers: tuple[str, ...] = ()
    note: str = ""

    @field_validator("decision", mode="before")
    @classmethod
    def _as_typed(cls, value: object) -> object:
        return (value.strip().lower() or None) if isinstance(value, str) else value


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    revisions: dict[str, _Entry]


def read_decisions(path: Path) -> dict[str, Review]:
    """By record id."""
    try:
        form = _Form.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path}, {place}: {problem['msg']}. Follow the form of the run's {DECISIONS}.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: expected decisions as TOML in UTF-8 ({error}). Correct it, and resume.") from None
    return {name: Review(**dict(entry)) for name, entry in form.revisions.items()}


def check_decisions(path: Path, reviews: Mapping[str, Review], records: Sequence[LoopRecord]) -> None:
    """A mistyped id must not pass for a veto that was heeded."""
    waiting = {record.id: record for record in records}
    for name, review in reviews.items():
        if name not in waiting:
            raise InputError(f"{path}: {name} is not waiting for a decision. Expected one of {', '.join(waiting)}.")
        cited = phrases.papers(waiting[name].known)
        if unknown := [pmid for pmid in review.vetoed_papers if pmid not in cited]:
            raise InputError(f"{path}: {name} does not rest on {unknown[0]}. Expected one of {', '.join(cited)}.")


def decisions_form(
    records: Sequence[LoopRecord], reviews: Mapping[str, Review], age_spread: float | None = None
) -> str:
    entries = (_entry(record, reviews.get(record.id, Review()), age_spread) for record in records)
    return "\n".join([_HEAD, *chain.from_iterable(entries)])


def _entry(record: LoopRecord, review: Review, age_spread: float | None) -> Iterator[str]:
    lines = [phrases.title(record), record.known.question, phrases.sentence(phrases.evidence_says(record.known))]
    lines += [f"  {item.pmid} ({item.year or item.kind}): {phrases.quoted(item)}" for item in record.known.evidence]
    lines += [line for _, told in story.after_literature(record, age_spread) for line in told]
    yield from (f"# {' '.join(plain(line).plain.splitlines())}" for line in lines)
    yield f"[revisions.{_toml(record.id)}]"
    yield f"decision = {_toml(review.decision or '')}"
    yield f"vetoed_papers = {_toml(review.vetoed_papers)}"
    yield f"note = {_toml(plain(review.note).plain)}\n"


def _toml(value: str | tuple[str, ...]) -> str:
    return json.dumps(value, ensure_ascii=False)


CHOICES = "[a]ccept, [v]eto, veto a [p]aper, or decide [l]ater"


@dataclass
class Asker:
    """`given` holds answers to the pause that the run stands at. By default, the run's own form does."""

    given: Path | None = None

    def __call__(self, folder: RunFolder, records: Sequence[LoopRecord]) -> Mapping[str, Review] | None:
        path, self.given = self.given or folder.path / DECISIONS, None
        reviews = read_decisions(path) if path.exists() else {}
        check_decisions(path, reviews, records)
        age_spread = folder.manifest.age_spread if folder.has("run.json") else None
        with suppress(EOFError, KeyboardInterrupt):
            for number, record in enumerate(records, 1):
                if _settled(reviews, records):
                    break
                if not reviews.get(record.id, Review()).decision:
                    _show(record, f"Revision {number} of {len(records)} in loop {record.loop}", age_spread)
                    if (answer := _ask(record)) is None:
                        break
                    reviews[record.id] = answer
        if _settled(reviews, records):
            # The form must not be used twice, but a kill before the next checkpoint must not lose its answers.
            folder.write_bytes(
                _next_kept_form(folder, records[0].loop), decisions_form(records, reviews, age_spread).encode()
            )
            (folder.path / DECISIONS).unlink(missing_ok=True)
            return reviews
        folder.write_bytes(DECISIONS, decisions_form(records, reviews, age_spread).encode())
        return None


def _next_kept_form(folder: RunFolder, loop: int) -> str:
    """A loop asks again after a paper's veto, and each round's answers are kept."""
    names = (DECISIONS if number == 1 else f"decisions-{number}.toml" for number in count(1))
    return next(path for name in names if not folder.has(path := f"loops/{loop:02}/{name}"))


def _settled(reviews: Mapping[str, Review], records: Sequence[LoopRecord]) -> bool:
    """Once a paper is vetoed, the other revisions may change, so there is no use in asking about them yet."""
    answers = [reviews.get(record.id, Review()) for record in records]
    return all(answer.decision for answer in answers) or any(answer.vetoed_papers for answer in answers)


def _show(record: LoopRecord, place: str, age_spread: float | None) -> None:
    console.rule(plain(place))
    console.print(plain(f"{record.id}  {phrases.title(record)}\n", "bold"))
    console.print(knowledge_view(record.known))
    for heading, lines in (*story.before_literature(record, age_spread), *story.after_literature(record, age_spread)):
        console.print(plain(f"\n{heading}", "bold underline"))
        console.print(plain("\n".join(lines)))


def _ask(record: LoopRecord) -> Review | None:
    while True:
        match _answer(f"\n{CHOICES}").lower():
            case "a" | "accept":
                return Review(decision="accept")
            case "v" | "veto":
                return Review(decision="veto", note=_answer("Why? (optional)"))
            case "p" | "paper":
                cited = phrases.papers(record.known)
                chosen = tuple(_answer(f"Which of {', '.join(cited)}?").replace(",", " ").split())
                if chosen and set(chosen) <= set(cited):
                    return Review(vetoed_papers=chosen, note=_answer("Why? (optional)"))
                console.print(plain("Expected one or more of those ids.", "yellow"))
            case "l" | "later":
                return None


def _answer(question: str) -> str:
    return console.input(plain(f"{question}: ", "bold")).strip()
