"""`ask`: what the evidence says, on one question or on every pair of terms."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from graph import api
from graph.cli.options import AsJson, takes
from graph.cli.views.inquiry import inquiry_view, knowledge_view, pairs_view
from graph.runs.messages import console
from graph.runs.options import literature_options
from model.cohort.settings import Connectivity
from tools.literature.errors import LiteratureError
from tools.records.knowledge import Ages, Measure


@takes(literature_options)
def ask(
    a: Annotated[str | None, typer.Argument(help="A network or region, such as default_mode.", metavar="A")] = None,
    b: Annotated[
        str | None,
        typer.Argument(help="The other end: A again for within it, or rest for the rest of the brain.", metavar="B"),
    ] = None,
    ages: Annotated[str, typer.Option(help="The ages in question.", metavar="FROM-TO")] = "18-90",
    measure: Annotated[
        Measure, typer.Option(help="Ask about another measure, with no terms.", metavar="NAME")
    ] = "connectivity",
    as_json: AsJson = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Also show each search, and what became of each paper.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(help="Keep all that was used here, for --replay.", metavar="DIR")
    ] = None,
    every_pair: Annotated[bool, typer.Option("--all", help="List every pair of terms with its status.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="With --all: a new folder for the table and the figure.", metavar="DIR")
    ] = None,
    global_signal_regression: Annotated[
        bool | None,
        typer.Option(
            "--gsr/--no-gsr", help="Weigh for data with or without global signal regression.", show_default=False
        ),
    ] = None,
    connectivity: Annotated[
        Connectivity | None, typer.Option(help="Weigh for this kind, by default pearson.", show_default=False)
    ] = None,
    **options: Any,
) -> None:
    """Ask papers, tables and priors how connectivity between two terms, or every pair, varies with age."""
    options |= {"global_signal_regression": global_signal_regression, "connectivity": connectivity, "record": record}
    if every_pair and (a or trace or measure != "connectivity"):
        raise LiteratureError("--all asks about every pair. Leave out the terms, --measure and --trace.")
    if every_pair:
        table = api.ask_all(ages=_ages(ages), out=out, **options)
        typer.echo(table.to_json(orient="records", indent=2)) if as_json else console.print(pairs_view(table, out))
        return
    if out or not (a or measure != "connectivity"):
        raise LiteratureError(
            "Expected two terms, such as default_mode rest; or --measure; or --all, which takes --out."
        )
    inquiry, readings = api.ask(a, b, ages=_ages(ages), measure=measure, **options)
    if as_json:
        typer.echo(json.dumps((inquiry if trace else inquiry.knowledge).model_dump(mode="json"), indent=2))
    else:
        console.print(inquiry_view(inquiry, readings) if trace else knowledge_view(inquiry.knowledge))


def _ages(text: str) -> Ages:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:[-\u2013]|to)\s*(\d+(?:\.\d+)?)\s*", text)
    if not found or float(found[1]) >= float(found[2]):
        raise LiteratureError(f"--ages expects years from younger to older, such as 50-85; got {text!r}.")
    return float(found[1]), float(found[2])
