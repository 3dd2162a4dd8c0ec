"""`read`: the reader alone, over a file of abstracts or a folder of full texts."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graph import api
from graph.cli.options import Overwrite, takes
from graph.runs.messages import console, plain
from graph.runs.options import reader_options
from model.errors import InputError

if TYPE_CHECKING:
    from agents.readers.score import Score


@takes(reader_options)
def read(
    papers: Annotated[Path, typer.Argument(help="A file of abstracts, or a folder of JATS, PDF or text files.")],
    out: Annotated[
        Path | None, typer.Option(help="Where to write the findings, as JSON Lines.", metavar="FILE")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="Measure the reader against these findings.", metavar="FILE")
    ] = None,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Read each paper, and write its findings in the form that --findings takes."""
    from agents.readers.findings_file import UNREAD

    if not (out or labels):
        raise InputError("Give --out FILE for the findings, or --labels FILE to measure the reader, or both.")
    lines, usage, score = api.read(papers, out=out, overwrite=overwrite, labels=labels, **options)
    found = [len(line["findings"]) for line in lines if line["findings"]]
    summary = f"{sum(found)} findings in {len(found)} of {len(lines)} papers" + (f", written to {out}." if out else ".")
    if unread := sum(line["why_none"] == UNREAD for line in lines):
        summary += f" The reader failed on {unread}."
    console.print(plain(summary + (f" {usage.tokens:,} tokens in {usage.requests} calls." if usage.requests else "")))
    if score:
        console.print(plain("\n".join(_measured(score, bool(options["llm"])))))


def _measured(score: "Score", is_llm: bool) -> Iterator[str]:
    from scipy.stats import binomtest

    if score.precision is None:
        yield "Precision is undefined: the reader gave no finding on the labelled papers."
    else:
        low, high = binomtest(score.right, score.found).proportion_ci(method="wilson")
        yield f"Precision {score.precision:.2f} ({score.right} of {score.found}; 95%: {low:.2f} to {high:.2f})."
    if score.recall is not None:
        yield f"Recall {score.recall:.2f} of {score.labelled} labelled findings. Wrong signs: {score.wrong_signs}."
    if score.not_judged:
        yield f"Not judged, as the labels have none of their kind: {score.not_judged}."
    if is_llm and score.precision:
        yield f"To weigh this model's findings by that, give --llm-precision {score.precision:.2f} to run and ask."
