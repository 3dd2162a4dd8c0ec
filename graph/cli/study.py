"""`study`: the paper's experiments."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Column, Table

from graph import api
from graph.cli.options import CohortOrDemo, stopping_at_ctrl_c, takes
from graph.runs.messages import console, plain
from graph.runs.options import run_options
from graph.studies.folder import HELD_OUT, Name, Simulation


def _option(description: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(help=description, metavar=metavar, rich_help_panel="Study", **more)


@takes(run_options)
def study(
    name: Annotated[
        Name, typer.Argument(help="Tables 2A; 2B and 5; 3; 6; planted truth; new sites.", show_default=False)
    ],
    cohort: CohortOrDemo = None,
    out: Annotated[Path | None, _option("A new folder, or that of this study to go on with it.", "DIR")] = None,
    seeds: Annotated[int | None, _option("Matched repeats: 5, or 20 for transfer.", "N", min=1, max=100)] = None,
    only: Annotated[list[str] | None, _option("Run these rows alone. Repeat it, or use commas.", "ROW")] = None,
    held_out: Annotated[float, _option("The share of papers that never guides training.", min=0, max=0.9)] = HELD_OUT,
    simulation: Annotated[Simulation | None, _option("Which invented cohort, in place of --cohort.")] = None,
    workers: Annotated[int | None, _option("Local processes, by default one a core, up to 8.", "N", min=1)] = None,
    scheduler: Annotated[str | None, _option("Run on this Dask cluster.", "ADDRESS")] = None,
    **options: Any,
) -> None:
    """Make one of the paper's tables for your cohort, over matched repeats."""
    with stopping_at_ctrl_c():
        out, settings, tables = api.study(
            name,
            cohort,
            out=out,
            seeds=seeds,
            only=only or (),
            held_out=held_out,
            simulation=simulation,
            workers=workers,
            scheduler=scheduler,
            **options,
        )
    from graph.studies.exports import caption, grid

    for table in tables:
        console.print(_view(table.title, grid(table)), crop=False)
        console.print(plain(f"{caption(table, settings)}\n", "dim"))
    console.print(plain(f"Tables, paired intervals and figures are in {out}"), soft_wrap=True)


def _view(title: str, lines: list[list[str]]) -> Table:
    """As wide as it needs to be: a terminal may wrap a line, but no digit is lost."""
    columns = [
        Column(texts[0], justify="right" if number else "left", width=max(map(len, texts)))
        for number, texts in enumerate(zip(*lines, strict=True))
    ]
    view = Table(*columns, title=title, box=None, width=sum((column.width or 0) + 2 for column in columns))
    for line in lines[1:]:
        view.add_row(*line)
    return view
