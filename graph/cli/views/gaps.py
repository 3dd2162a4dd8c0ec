"""What `compare` prints."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from graph.report import gaps
from graph.runs.messages import plain
from graph.settings import INVENTED
from tools.records.gaps import Effect, GroupComparison


def comparison_view(result: GroupComparison) -> RenderableType:
    return Group(
        *([plain(INVENTED, "yellow")] if result.invented else []),
        *(line for effect in result.groups for line in _effect(result, effect)),
        *(plain(gaps.change_sentence(result, effect)) for effect in result.changes),
        *(plain(note, "yellow") for note in result.notes),
        *([plain(gaps.sensitivity_sentence(result.sensitivity), "dim")] if result.sensitivity else []),
        plain(f"{result.formula}\n{result.method}", "dim"),
    )


def _effect(result: GroupComparison, effect: Effect) -> Iterator[RenderableType]:
    yield plain(gaps.effect_sentence(result, effect), "bold")
    if effect.pairs:
        yield plain(gaps.pairs_sentence(effect))
    if pairs := gaps.clear_pairs(effect):
        table = Table("Network pair", "Its part of the difference", "q", box=box.SIMPLE_HEAD)
        for pair in pairs:
            table.add_row(plain(pair.pair), gaps.years(pair), f"{pair.q:.2g}")
        yield table
