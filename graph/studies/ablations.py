"""`study ablations`: Table 6. Each row lacks one component of the loop (appendix I)."""

from dataclasses import replace
from functools import partial

from agents.subgraph import Steps as AgentSteps
from graph.studies import refinement
from graph.studies.repeat import Repeat
from graph.studies.study import Study
from graph.studies.table import Table
from graph.studies.trajectory import FULL, Variant
from graph.studies.variants import (
    NO_LIMIT,
    any_scope,
    any_study,
    leading_question,
    model_directions,
    on_wider_family,
    select_all,
    stronger,
    unprobed,
    unscreened,
)
from graph.studies.workers import one_thread

ABLATIONS = {
    "reliability": Variant("w/o reliability filtering", {"screen": unscreened}),
    "blinding": Variant("w/o model-blind questions"),
    "scope": Variant("w/o scope-aware verification", {"align": any_scope}),
    "projection": Variant("w/o minimum projection", {"project": stronger}),
    "preservation": Variant("w/o variable-operator preservation", {"probe": on_wider_family}),
    "probing": Variant("w/o response probing", {"probe": unprobed}, NO_LIMIT),
    "portfolio": Variant("w/o sparse portfolio selection", {"select": select_all}),
}
ROWS = {"full": FULL, **ABLATIONS}


def conduct(study: Study) -> list[Table]:
    repeats = study.prepare(study.settings.runs)
    full, cells = refinement.full_loop(study, repeats), {}
    for name in filter(study.wants, ABLATIONS):
        own = repeats
        if name in _OTHER_AGENTS:
            with study.progress(f"Asking the literature {ABLATIONS[name].title}", None):
                own = [_OTHER_AGENTS[name](study, repeat) for repeat in repeats]
        cells[name] = refinement.variant_cells(ABLATIONS[name], own, full)
    results = {"full": full} | study.run("Running the ablations", cells)
    rows = refinement.titles(ROWS, results)
    return [Table("Component ablations (Table 6)", rows, refinement.COLUMNS, results, "full", refinement.NOTE)]


def _unblinded(study: Study, repeat: Repeat) -> Repeat:
    """Its searches depend on a model, so they stay out of the cache that other runs read."""
    with one_thread(), repeat.opened() as (run, _):
        steps = AgentSteps(question=partial(leading_question, model_directions(run)))
    asked = study.informed(repeat, f"unblinded-seed-{repeat.settings.seed}", steps, own_cache=True)
    return replace(repeat, trained_on=asked.guiding)


def _unscoped(study: Study, repeat: Repeat) -> Repeat:
    return replace(repeat, trained_on=study.informed(repeat, "unscoped", AgentSteps(scope=any_study)).guiding)


_OTHER_AGENTS = {"blinding": _unblinded, "scope": _unscoped}
