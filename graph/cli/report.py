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
    per_stratum: Annotated[int, typer.Option(help="The most records from each stratum.", metavar="N", min=1)] = 12,
) -> None:
    """Write a page on which you judge the evidence blind, then the revisions, and see how often you agree."""
    folder = RunFolder.open(run)
    from graph.report.audit.agreement import agreement, read_answers
    from graph.report.audit.packets import audit_id, sample_of, write_audit

    sample = sample_of(folder, per_stratum)
    if folder.manifest.invented:
        console.print(plain(INVENTED, "yellow"))
    if answers is None:
        again = shlex.join(["xai-refine", "audit", str(run), "--per-stratum", str(per_stratum), "--answers", "FILE"])
        told = f"Open {write_audit(folder, sample)} and review its {len(sample)} packets. To score saved answers here:"
        console.print(plain(f"{told}\n{again}"), soft_wrap=True)
        return
    done = read_answers(answers, audit_id(sample), sample)
    table = Table("Audit metric", "Agreement", "Rate", box=box.SIMPLE_HEAD)
    for metric, (agreed, judged) in agreement(sample, done).items():
        table.add_row(metric, f"{agreed}/{judged}", f"{agreed / judged:.1%}" if judged else "-")
    console.print(table, plain(f"{len(done)} of {len(sample)} packets are done. The rates describe this sample alone."))
