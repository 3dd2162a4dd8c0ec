"""`trace`: a run's records, or one record's whole story."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from graph.cli.options import AsJson
from graph.cli.views.inquiry import inquiry_view, knowledge_view
from graph.report import phrases, story
from graph.report.search import search_names, subjects_of, words
from graph.runs.folder import RunFolder
from graph.runs.messages import console, plain
from graph.runs.traces import Trace, listing, trace_record
from graph.settings import INVENTED
from tools.records.explanation import Variable, title_of
from tools.records.revision import Outcome

LISTED = ("id", "outcome", "variable", "reason")  # keeping whole records makes the garbage collector the main cost


def trace(
    run: Annotated[Path, typer.Argument(help="A run's folder.", metavar="RUN")],
    record: Annotated[str | None, typer.Argument(help="The id of one record.", metavar="RECORD")] = None,
    loop: Annotated[int | None, typer.Option(help="List only this loop.", metavar="N")] = None,
    outcome: Annotated[Outcome | None, typer.Option(help="List only this outcome.", metavar="NAME")] = None,
    find: Annotated[
        str, typer.Option(help="List only a network, a region, or titles with this text.", metavar="TEXT")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """List a run's records, each with its outcome and the reason, or tell one record's whole story."""
    folder = RunFolder.open(run)
    if not as_json and folder.manifest.invented:
        console.print(plain(INVENTED, "yellow"))
    if record:
        told = trace_record(folder, record)
        typer.echo(json.dumps(told.as_json(), indent=2)) if as_json else _print_story(told, folder.manifest.age_spread)
        return
    subjects = set(search_names(folder.manifest.regions).get(words(find), ()))

    def is_found(row: dict[str, Any]) -> bool:
        if subjects:
            return not subjects.isdisjoint(subjects_of(Variable(**row["variable"])))
        return find.lower() in _title(row).lower()

    rows = [
        row if as_json else {name: row[name] for name in LISTED}
        for row in listing(folder, loop)
        if outcome in (None, row["outcome"]) and is_found(row)
    ]
    typer.echo(json.dumps(rows)) if as_json else _print_listing(rows)


def _title(row: dict[str, Any]) -> str:
    return title_of(row["variable"]["analysis"], row["variable"]["label"])


def _print_listing(rows: list[dict[str, Any]]) -> None:
    """Plain lines, since a table of ten thousand rows would take seconds to lay out."""
    if not rows:
        console.print(plain("0 records. None fits these options, or no loop has ended, as under --loops 0."))
        return
    lines = (f"{row['id']}  {row['outcome']:<22}  {_title(row)}. {row['reason']}" for row in rows)
    typer.echo(plain("\n".join(lines)).plain)
    counts = Counter(row["outcome"] for row in rows).most_common()
    console.print(plain(f"{len(rows)} records. {', '.join(f'{count} {name}' for name, count in counts)}", "bold"))
    console.print(plain("Narrow the list with --outcome, --loop or --find. Give an id for its story.", "dim"))


def _print_story(told: Trace, age_spread: float | None) -> None:
    record = told.record
    console.print(plain(f"{record.id}  {phrases.title(record)}", "bold"))
    _print_sections(list(story.before_literature(record, age_spread)))
    if record.knowledge:
        console.print(plain("\nWhat the evidence says", "bold underline"))
        console.print(inquiry_view(told.inquiry, told.readings) if told.inquiry else knowledge_view(record.knowledge))
    _print_sections([*story.after_literature(record, age_spread), ("Outcome", [f"{record.outcome}: {record.reason}"])])


def _print_sections(sections: list[story.Section]) -> None:
    for heading, lines in sections:
        console.print(plain(f"\n{heading}", "bold underline"))
        console.print(plain("\n".join(lines)))
