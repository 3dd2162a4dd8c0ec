"""`read`: the reader alone, over a file of abstracts."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graph import api
from graph.cli.options import Overwrite, takes
from graph.runs.messages import console, plain
from graph.runs.options import reader_options


@takes(reader_options)
def read(
    papers: Annotated[Path, typer.Argument(help="PubMed XML, .nbib, RIS, BibTeX, CSV or JSON Lines.")],
    out: Annotated[Path, typer.Option(help="Where to write the findings, as JSON Lines.", metavar="FILE")],
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Read each abstract, and write its findings in the form that --findings takes."""
    from agents.readers.findings_file import UNREAD

    lines, usage = api.read(papers, out=out, overwrite=overwrite, **options)
    found = [len(line["findings"]) for line in lines if line["findings"]]
    summary = f"{sum(found)} findings in {len(found)} of {len(lines)} papers, written to {out}."
    if unread := sum(line["why_none"] == UNREAD for line in lines):
        summary += f" The reader failed on {unread}."
    console.print(plain(summary + (f" {usage.tokens:,} tokens in {usage.requests} calls." if usage.requests else "")))
