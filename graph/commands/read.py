"""`read`: the reader alone, over a file of abstracts."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import Progress

from graph.commands.literature_options import agent_settings, reads_papers
from graph.terminal import console, errors, plain
from tools.literature.errors import LiteratureError


@reads_papers
def read(
    papers: Annotated[Path, typer.Argument(help="PubMed XML, .nbib, RIS or JSON Lines, plain or gzipped.")],
    out: Annotated[Path, typer.Option(help="Where to write the findings, as JSON Lines.", metavar="FILE")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
    *,
    agent: dict[str, Any],
) -> None:
    """Read each abstract, and write its findings in the form that --findings takes."""
    settings = agent_settings(agent)
    _check_target(out, overwrite, [papers, *filter(None, [settings.findings])])
    from agents.readers.findings_file import UNREAD
    from agents.readers.survey import survey
    from graph.folder import RunFolder
    from tools.literature.formats.files import read_papers

    corpus = read_papers(papers)
    with Progress(console=errors, transient=True) as progress:
        task = progress.add_task("Reading", total=len(corpus))
        lines, usage = survey(corpus, settings, lambda count: progress.advance(task, count))
    RunFolder(out.parent).write_bytes(out.name, "".join(json.dumps(line) + "\n" for line in lines).encode())
    found = [len(line["findings"]) for line in lines if line["findings"]]
    summary = f"{sum(found)} findings in {len(found)} of {len(lines)} papers, written to {out}."
    if unread := sum(line["why_none"] == UNREAD for line in lines):
        summary += f" The reader failed on {unread}."
    console.print(plain(summary + (f" {usage.tokens:,} tokens in {usage.requests} calls." if usage.requests else "")))


def _check_target(out: Path, overwrite: bool, inputs: list[Path]) -> None:
    """People correct these files by hand, so none is replaced unasked."""
    if out.is_dir() or out.resolve() in [path.resolve() for path in inputs]:
        raise LiteratureError(f"{out}: expected a new file for --out, but this is a folder or an input. Name another.")
    if out.is_file() and out.stat().st_size and not overwrite:
        raise LiteratureError(f"{out}: expected a new file for --out, but it exists. Name another, or add --overwrite.")
