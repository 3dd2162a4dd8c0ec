"""The command line. A command reads its options, calls `graph.api`, and prints the result."""

import atexit
import gc
import io
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from graph.cli import ask, check, effects, predict, read, report, run, study, trace
from graph.runs.messages import errors, plain
from model.errors import InputError, TrainingError
from tools.literature.errors import Interrupted, LiteratureError

OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(run.run)
app.command()(run.explain)
app.command()(trace.trace)
app.command()(report.report)
app.command()(report.audit)
app.command()(check.check)
app.command()(predict.predict)
app.command()(predict.compare)
app.command()(ask.ask)
app.command()(read.read)
app.command()(effects.effects)
app.command()(study.study)


def main(arguments: list[str] | None = None) -> None:
    """Bad input exits with 2. A run that was cut short, and can be resumed, exits with 1."""
    # PyTorch and the rest make a million objects that live for ever. Searching them for garbage took a fifth of a run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # PyTorch then asks Linux for large pages, as NumPy does
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # an ASCII terminal shows ? for any other letter
            stream.reconfigure(errors="replace")
    try:
        with _within_limits():
            app(arguments, prog_name="xai-refine")
    except (InputError, LiteratureError, Interrupted, TrainingError, OSError, sqlite3.Error) as error:
        errors.print(plain(error), soft_wrap=True)
        for note in getattr(error, "__notes__", ()):
            errors.print(plain(note), soft_wrap=True)
        raise SystemExit(2 if isinstance(error, InputError | LiteratureError) else 1) from None


@contextmanager
def _within_limits() -> Iterator[None]:
    """Input that is too large or too deep is bad input, in whichever step it shows."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RecursionError):
            refusal = InputError("An input file is nested too deeply to read. Check that it is the right file.")
        elif isinstance(error, MemoryError) or "can't allocate memory" in str(error):  # as PyTorch puts it
            refusal = InputError("There is not enough memory. Use fewer scans, a coarser atlas or a larger machine.")
        else:
            raise
        refusal.__notes__ = getattr(error, "__notes__", [])
        raise refusal from error
