"""What the commands have in common: the API's shared options, a few of their own, and Ctrl-C."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from graph.runs.messages import errors, plain
from graph.runs.options import Option

Command = Callable[..., None]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")]
TrainedModel = typer.Option(
    help="Your trained model, or a function that loads it.", metavar="MODULE:NAME", rich_help_panel="Your own model"
)
CohortOrDemo = Annotated[
    Path | None, typer.Option(help="Your cohort. Without it, an invented demo runs.", metavar="PATH")
]


def takes(*groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Spell a command's `**options` out as the options of some `groups`, which Typer has no way to say."""

    def decorate(command: Command) -> Command:
        own = [one for one in inspect.signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
        parameters = own + [_for_typer(one) for group in groups for one in inspect.signature(group).parameters.values()]
        command.__dict__["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {one.name: one.annotation for one in parameters}
        return command

    return decorate


def _for_typer(parameter: inspect.Parameter) -> inspect.Parameter:
    option: Option
    kind, option = get_args(parameter.annotation)
    flag = option.flag or f"--{parameter.name.replace('_', '-')}"
    shown = typer.Option(
        flag, help=option.help, metavar=option.metavar, show_default=False, rich_help_panel=option.panel
    )
    kind = str | None if str in get_args(kind) else kind  # Typer takes no union
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[kind, shown])


@contextmanager
def stopping_at_ctrl_c() -> Iterator[None]:
    """Say how to go on, and exit with 130."""
    try:
        yield
    except KeyboardInterrupt as stop:
        errors.print(plain(" ".join(["Stopped.", *getattr(stop, "__notes__", ())])), soft_wrap=True)
        raise typer.Exit(130) from None
