"""`report` and `audit`: the pages that are made from a run folder."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from graph import api
from graph.runs.folder import RunFolder
from graph.runs.messages import console, plain
from graph.settings import INVENTED


def report(run: Annotated[Path, typer.Argument(help="A run's folder, finished or not.", metavar="RUN")]) -> None:
    """Write a run's report.html, and its evidence table, references, figures and methods paragraph."""
    console.print(plain(f"Open {api.report(run)}. The exports are in {run / 'exports'}."), soft_wrap=True)


def audit(
    run: Annotated[Path, typer.Argument(help="A run's folder.", metavar="RUN")],
    answers: Annotated[Path | None, typer.Option(help="Score the answers that the page saved.", metavar="FILE")] = None,
    per_stratum: Annotated[
        int | None, typer.Option(help="The most records from each stratum: 12, or as answered.", metavar="N", min=1)
    ] = None,
) -> None:
    """Write a page on which you judge the evidence blind, then the revisions, and see how often you agree."""
    folder = RunFolder.open(run)
    from graph.report.audit.packets import PER_STRATUM, score, write_audit

    if folder.manifest.invented:
        console.print(plain(INVENTED, "yellow"))
    if answers is None:
        page = write_audit(folder, per_stratum or PER_STRATUM)
        again = shlex.join(["xai-refine", "audit", str(run), "--answers", "FILE"])
        told = f"Open {page}. Answers that its browser already keeps still count. To score saved answers here:"
        console.print(plain(f"{told}\n{again}"), soft_wrap=True)
        return
    scored = score(folder, answers, per_stratum)
    table = Table("Audit metric", "Agreement", "Rate", box=box.SIMPLE_HEAD)
    for metric, rate in scored.rates.items():
        table.add_row(
            metric, f"{rate.agreed}/{rate.judged}", f"{rate.agreed / rate.judged:.1%}" if rate.judged else "-"
        )
    done = f"{scored.reviewer or 'The reviewer'} has done {scored.done} of {scored.packets} packets."
    console.print(table, plain(f"{done} The rates describe this sample alone."))
    if against := {metric: rate.against for metric, rate in scored.rates.items() if rate.against}:
        console.print(plain(f"\nThe disagreements, each of which opens with: xai-refine trace {run} ID", "bold"))
        console.print(plain("\n".join(f"{metric}: {' '.join(names)}" for metric, names in against.items())))
