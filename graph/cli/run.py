"""`run`: the whole loop."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graph import api
from graph.cli.options import CohortOrDemo, TrainedModel, stopping_at_ctrl_c, takes
from graph.cli.review import Asker, read_decisions
from graph.runs.folder import DECISIONS, RunFolder
from graph.runs.messages import console, plain
from graph.runs.options import model_options, run_options
from graph.runs.resuming import resume_command
from model.errors import InputError


@takes(model_options, run_options)
def run(
    cohort: CohortOrDemo = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the run.", metavar="DIR")] = None,
    resume: Annotated[Path | None, typer.Option(help="Go on with an unfinished run.", metavar="DIR")] = None,
    folds: Annotated[int | None, typer.Option(help="Run the whole loop in each of K folds.", metavar="K")] = None,
    review: Annotated[bool, typer.Option("--review", help="Ask you about each revision before retraining.")] = False,
    decisions: Annotated[Path | None, typer.Option(help="Your answers to a paused review.", metavar="FILE")] = None,
    model: Annotated[str | None, TrainedModel] = None,
    fine_tune: Annotated[
        bool,
        typer.Option(
            "--fine-tune",
            help="Change copies of its weights, in place of correcting its output.",
            rich_help_panel="Your own model",
        ),
    ] = False,
    **options: Any,
) -> None:
    """Train, explain, ask the literature, and retrain by the smallest change that the evidence demands."""
    if out and resume and out.resolve() != resume.resolve():
        raise InputError("--resume goes on in the run's own folder. Leave out --out.")
    if decisions:
        _check_decisions(decisions, resume)
    with stopping_at_ctrl_c():
        ran = api.run(
            cohort,
            out=None if resume else out,
            resume=resume,
            folds=folds,
            model=model,
            fine_tune=fine_tune,
            settings={"review": True} if review else None,
            reviewer=Asker(decisions),
            **options,
        )
    folder = RunFolder(ran.path)
    if folder.has(DECISIONS):
        where = f"Paused for your review. Fill in {folder.path / DECISIONS}, or answer at the terminal, with:"
        console.print(plain(f"\n{where}\n{resume_command(folder)}"), soft_wrap=True)
    else:
        _print_summary(folder.path)


@takes(model_options, run_options)
def explain(
    cohort: Annotated[Path, typer.Argument(help="The scans to explain it on.", metavar="COHORT")],
    model: Annotated[str, TrainedModel],
    out: Annotated[Path | None, typer.Option(help="A new folder for the run.", metavar="DIR")] = None,
    **options: Any,
) -> None:
    """Explain a model that you trained, and check it against evidence and confounds. Nothing is retrained."""
    with stopping_at_ctrl_c():
        ran = api.explain(model, cohort, out=out, **options)
    _print_summary(ran.path)


def _print_summary(path: Path) -> None:
    from graph.cli.views.summary import summary_view
    from graph.report.contents import Contents

    console.print(summary_view(Contents.open(path)))


def _check_decisions(decisions: Path, resume: Path | None) -> None:
    read_decisions(decisions)
    if not (resume and (resume / DECISIONS).exists()):
        raise InputError("--decisions answers a run that has paused for a review. Give that run with --resume.")
