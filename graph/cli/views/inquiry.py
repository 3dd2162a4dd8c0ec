"""A knowledge record, and the inquiry behind it, for the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table

from graph.report import phrases
from graph.runs.messages import plain
from tools.records.inquiry import Attempt, Inquiry, Reading
from tools.records.knowledge import Evidence, KnowledgeRecord

if TYPE_CHECKING:
    import pandas as pd

_INVENTED = "Papers whose id starts with demo: are invented for practice."
_STYLES = {"directional": "bold green", "relevant": "bold cyan", "null": "bold cyan", "unavailable": "bold red"}


def knowledge_view(record: KnowledgeRecord) -> RenderableType:
    """The question, the answer and each quote."""
    answer = plain(
        ", ".join(filter(None, (record.status, record.direction))), _STYLES.get(record.status, "bold yellow")
    )
    if record.scope:
        answer += plain(f" (confidence {record.confidence:.2f}; {phrases.scope(record.scope)})", "not bold default")
    parts: list[RenderableType] = [plain(record.question, "bold"), answer, plain(record.reason)]
    if any(item.pmid.startswith("demo:") for item in record.evidence):
        parts.append(plain(_INVENTED, "yellow"))
    return Group(*parts, *map(_evidence, record.evidence))


def inquiry_view(inquiry: Inquiry, readings: Mapping[str, Sequence[Reading]] | None = None) -> RenderableType:
    """The record, then each search and its candidates. `readings`, by PMID, adds the prompts and raw replies."""
    cost = f"Source: {inquiry.source}. Reader: {inquiry.reader}. {inquiry.tokens:,} tokens, {inquiry.seconds:.2f} s."
    return Group(
        knowledge_view(inquiry.knowledge),
        *(part for number, attempt in enumerate(inquiry.attempts, start=1) for part in _attempt(number, attempt)),
        *(
            part
            for pmid, answers in (readings or {}).items()
            for reading in answers
            for part in _reading(pmid, reading)
        ),
        plain(f"\n{cost}", "dim"),
    )


def pairs_view(pairs: "pd.DataFrame", out: Path | None) -> RenderableType:
    """The pairs that have an answer, the surest first, and a count of all."""
    table = Table("A", "B", "Answer", "Conf.", "Ages", "Rests on", box=None, pad_edge=False)
    table.columns[0].no_wrap = table.columns[1].no_wrap = True
    answered = pairs[~pairs["status"].isin(["insufficient", "unavailable"])]
    for row in (
        answered.sort_values("confidence", ascending=False, kind="stable").astype(object).fillna("").to_dict("records")
    ):
        where = (f"{row['confidence']:.2f}", f"{row['youngest']:g}-{row['oldest']:g}") if row["oldest"] else ("", "")
        cells = (row["a"], row["b"], row["direction"] or row["status"], *where, row["rests_on"])
        table.add_row(*map(plain, cells))
    counts = ", ".join(f"{count} {status}" for status, count in pairs["status"].value_counts().items())
    files = (
        f"Written to {out}: pairs.tsv, evidence.tsv and pairs.svg."
        if out
        else "--out DIR writes them all, with a figure."
    )
    invented = [plain(_INVENTED, "yellow")] if pairs["sources"].str.contains("demo:").any() else []
    return Group(*([table] if len(answered) else []), plain(f"\n{len(pairs)} pairs: {counts}. {files}"), *invented)


def _evidence(item: Evidence) -> RenderableType:
    lines = (
        plain(f"{phrases.cited(item)}: {item.title}", "bold"),
        plain(phrases.facts(item), "dim"),
        plain(phrases.quoted(item)),
    )
    return Padding(Group(*lines), (1, 0, 0, 2), expand=False)


def _attempt(number: int, attempt: Attempt) -> Iterator[RenderableType]:
    yield plain(f"\nSearch {number}: {attempt.funnel}", "bold")
    yield plain(attempt.query, "dim")
    if attempt.translation:
        yield plain(f"PubMed read this as: {attempt.translation}", "dim")
    for warning in filter(None, (*attempt.warnings, attempt.outage)):
        yield plain(warning, "yellow")
    if attempt.candidates:
        table = Table("Paper", "Year", "Title", "Outcome", box=None)
        table.columns[0].overflow = "fold"
        for paper in attempt.candidates:
            cells = (paper.pmid, paper.year or "", paper.title, phrases.fate(paper))
            table.add_row(*map(plain, cells), style="green" if paper.kept else "")
        yield table


def _reading(pmid: str, reading: Reading) -> Iterator[RenderableType]:
    for exchange in reading.exchanges:
        yield plain(
            f"\nCall on {pmid} by {exchange.method}: {exchange.tokens} tokens, {exchange.seconds:.2f} s", "bold"
        )
        yield plain(exchange.prompt, "dim")
        yield plain(f"Reply: {exchange.reply}")
        if exchange.problem:
            yield plain(f"Not usable: {exchange.problem}", "yellow")
    if reading.corrected and reading.findings:
        yield plain(f"The reading of {pmid} is from your corrections.", "dim")
    for claim in reading.rejected:
        yield plain(f"Rejected for {pmid}: {claim}", "yellow")
