"""`ask`: the literature agent alone, on one question."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from graph import api
from graph.cli.options import AsJson, takes
from graph.cli.views.inquiry import inquiry_view, knowledge_view
from graph.runs.messages import console
from graph.runs.options import literature_options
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
    **options: Any,
) -> None:
    """Ask the literature how connectivity between two terms varies with age."""
    inquiry, readings = api.ask(a, b, ages=_ages(ages), measure=measure, record=record, **options)
    if as_json:
        typer.echo(json.dumps((inquiry if trace else inquiry.knowledge).model_dump(mode="json"), indent=2))
    else:
        console.print(inquiry_view(inquiry, readings) if trace else knowledge_view(inquiry.knowledge))


def _ages(text: str) -> Ages:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:[-\u2013]|to)\s*(\d+(?:\.\d+)?)\s*", text)
    if not found or float(found[1]) >= float(found[2]):
        raise LiteratureError(f"--ages expects years from younger to older, such as 50-85; got {text!r}.")
    return float(found[1]), float(found[2])
