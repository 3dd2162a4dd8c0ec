"""Rows that refine one parent in different ways, as in Tables 2B and 6."""

from collections.abc import Mapping, Sequence
from functools import partial

from graph.studies.repeat import Repeat
from graph.studies.scoring import Result, Results, scores_of, with_progress
from graph.studies.study import Cell, Study
from graph.studies.trajectory import FULL, Variant, first_loop, follow
from tools.evaluate.final import SeedGroups
from tools.records.revision import LoopRecord

COLUMNS = (
    *("mae", "pcc", "confirmation", "faithfulness", "csr", "aea", "csr_guiding", "aea_guiding"),
    *("progress_all_targets", "progress", "drift", "tried", "promoted"),
)
NOTE = (
    "Progress is scored against the targets that the full loop set for the parent, in every row: those of Table 7, "
    "and its actionable revisions. Tried and Promoted count distinct variables."
)


def full_loop(study: Study, repeats: Sequence[Repeat]) -> list[Result]:
    """It comes first, since it sets the targets by which all rows are scored."""
    return study.run("Running the full loop", {"full": [partial(_cell, each, FULL) for each in repeats]})["full"]


def variant_cells(variant: Variant, repeats: Sequence[Repeat], full: Sequence[Result]) -> list[Cell]:
    return [partial(_cell, repeat, variant, first_loop(own)) for repeat, own in zip(repeats, full, strict=True)]


def titles(rows: Mapping[str, Variant], results: Results) -> dict[str, str]:
    return {name: variant.title for name, variant in rows.items() if name in results}


def _cell(repeat: Repeat, variant: Variant, targets: Sequence[LoopRecord] | None = None) -> Result:
    with repeat.opened() as (run, test):
        path = follow(run, variant)
        groups = SeedGroups(path.refined.network, path.confirming().network)
        result = path.described(scores_of(groups, repeat, path.run, test))
        return with_progress(
            result, groups.discovery, first_loop(result) if targets is None else targets, path.run, test
        )
