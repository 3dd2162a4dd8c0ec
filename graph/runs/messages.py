"""Printing for people. Outside text stays text: no markup is read from it, and no control character gets through."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from agents.settings import AgentSettings
from graph.settings import INVENTED, Settings

NCBI_NOTICE = (
    "PubMed records are courtesy of the U.S. National Library of Medicine, and abstracts may be under copyright. "
    "NCBI's disclaimer and copyright notice: https://www.ncbi.nlm.nih.gov/About/disclaimer.html"
)

console = Console(markup=False, emoji=False, highlight=False)
errors = Console(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", str(text)), style=style)


@contextmanager
def progress_bar(title: str, total: int | None) -> Iterator[Callable[..., None]]:
    """A bar while the work lasts, and one line after it, which is all that a log file gets."""
    start, count = time.perf_counter(), [MofNCompleteColumn()] if total else []
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), *count, TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(title, total=total)
        yield lambda steps=1: bar.advance(task, steps)
    errors.print(plain(f"{title}: {time.perf_counter() - start:.1f} s", "dim"))


def show_ncbi_notice(settings: AgentSettings) -> None:
    """NCBI asks that its users see this."""
    if settings.contacts_pubmed:
        errors.print(plain(NCBI_NOTICE, "dim"))


def announce(settings: Settings) -> None:
    """What the user is told before a run or a study begins."""
    if settings.loops:
        show_ncbi_notice(settings.agent)
    if settings.cohort is None:
        errors.print(plain(INVENTED, "yellow"))
