"""`study controls`: Tables 2B and 5. Is it the evidence that helps, or would any further training do?"""

from collections.abc import Sequence
from functools import partial

from graph.studies import refinement, specificity
from graph.studies.repeat import Repeat
from graph.studies.scoring import Result, scores_of, with_progress
from graph.studies.study import Cell, Study
from graph.studies.table import Table
from graph.studies.trajectory import FULL, Variant, first_loop, sham
from graph.studies.variants import (
    NO_LIMIT,
    at_first_promotion,
    direct,
    on_random_family,
    opposite,
    select_all,
    unprobed,
)
from tools.evaluate.final import SeedGroups
from tools.records.revision import LoopRecord

CONTROLS = {
    "random": Variant("Random targets", {"probe": on_random_family}),
    "opposite": Variant("Opposite direction", {"project": opposite}),
    "direct": Variant("Direct evidence-to-loss", {"project": direct}),
    "one_shot": Variant("One-shot", {"stop": at_first_promotion}),
    "all_eligible": Variant("All eligible", {"probe": unprobed, "select": select_all}, NO_LIMIT),
}
ROWS = {"parent": Variant("Prediction only"), "sham": Variant("Sham"), **CONTROLS, "full": FULL}


def conduct(study: Study) -> list[Table]:
    repeats = study.prepare(study.settings.runs)
    full = refinement.full_loop(study, repeats)
    pairs = list(zip(repeats, full, strict=True))
    cells: dict[str, list[Cell]] = {
        "parent": [partial(_unguided, repeat, 0, ()) for repeat in repeats],
        "sham": [partial(_unguided, repeat, max(1, own.retrainings), first_loop(own)) for repeat, own in pairs],
        **{name: refinement.variant_cells(variant, repeats, full) for name, variant in CONTROLS.items()},
    }
    results = study.run("Running the controls", {row: cells[row] for row in cells if study.wants(row)}) | {"full": full}
    rows = refinement.titles(ROWS, results)
    return [
        Table("Controlled refinement (Table 2B)", rows, refinement.COLUMNS, results, "full", refinement.NOTE),
        specificity.table(study, rows, repeats, full),
    ]


def _unguided(repeat: Repeat, retrainings: int, targets: Sequence[LoopRecord]) -> Result:
    """The parent, or its sham."""
    with repeat.opened() as (run, test):
        parents = run.data.first, run.confirmation_data.first
        groups = SeedGroups(*(sham(run, parent, retrainings).network for parent in parents))
        result = scores_of(groups, repeat, run, test).having(tried=0, promoted=0)
        result = result.model_copy(update={"retrainings": retrainings})
        return with_progress(result, groups.discovery, targets, run, test) if retrainings else result
