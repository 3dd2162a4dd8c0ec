"""`effects`: a cohort's age effects, as a table to share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graph import api
from graph.cli.options import Overwrite, takes
from graph.runs.messages import console, plain
from graph.runs.options import cohort_options
from tools.literature.weigh import Z_95


@takes(cohort_options)
def effects(
    cohort: Annotated[Path, typer.Argument(help="A cohort's folder or file.", metavar="COHORT")],
    out: Annotated[Path, typer.Option(help="The table to write: .csv, .tsv or .xlsx.", metavar="FILE")],
    group: Annotated[
        str | None, typer.Option("--group", "--train-group", help="Use this group alone, or all.", metavar="NAME")
    ] = None,
    source: Annotated[str | None, typer.Option(help="What the table is to be cited as.", metavar="TEXT")] = None,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Write a cohort's age effects by pair of terms: aggregates only, for others to use with --effects."""
    table = api.effects(cohort, out=out, group=group, source=source, overwrite=overwrite, **options)
    for _, rows in table.groupby("youngest"):
        z, first = rows["effect"] / rows["se"], rows.iloc[0]
        console.print(
            f"Ages {first['youngest']}-{first['oldest']}, {first['n']:,} people: of {len(rows)} pairs, "
            f"{(z < -Z_95).sum()} fall and {(z > Z_95).sum()} rise with age (p < 0.05, uncorrected).",
            soft_wrap=True,
        )
    console.print(plain(f"Wrote {out}. It holds no one's id, age or scan."), soft_wrap=True)
