"""`study baselines`: Table 2A. Each model is tuned on validation data, and all are scored alike."""

from functools import partial
from importlib.util import find_spec

from graph.studies.repeat import Repeat
from graph.studies.scoring import Result, scores_of
from graph.studies.study import Cell, Study
from graph.studies.table import Table
from model.baselines.catalogue import BASELINES
from tools.evaluate.final import SeedGroups

ROWS = {name: baseline.name for name, baseline in BASELINES.items()} | {"parent": "XAI-Refine's parent"}
COLUMNS = ("mae", "pcc", "confirmation", "faithfulness", "csr", "aea", "csr_guiding", "aea_guiding")
NO_XGBOOST = " XGBoost is left out, as it needs an extra: pip install 'xai-refine[baselines]'."


def conduct(study: Study) -> list[Table]:
    repeats = study.prepare(study.settings.runs)
    names = [name for name in BASELINES if study.wants(name)]
    if lacking := "xgboost" in names and not study.settings.only and not find_spec("xgboost"):
        names.remove("xgboost")
    cells: dict[str, list[Cell]] = {name: [partial(_tuned, name, each) for each in repeats] for name in names}
    results = study.run("Fitting the baselines", cells | {"parent": [partial(_parent, each) for each in repeats]})
    note = 'A name that ends in "-like" departs from its source. No model here was refined.' + NO_XGBOOST * lacking
    rows = {name: ROWS[name] for name in results}
    return [Table("Predictive baselines (Table 2A)", rows, COLUMNS, results, "parent", note)]


def _tuned(name: str, repeat: Repeat) -> Result:
    with repeat.opened() as (run, test):
        baseline, settings = BASELINES[name], run.settings
        discovery, choice = baseline.tune(run.training, run.data.validation, settings.discovery_seeds, settings.model)
        confirmation = baseline.fit(run.confirmation_training, settings.confirmation_seeds, settings.model, choice)
        return scores_of(SeedGroups(discovery, confirmation), repeat, run, test).model_copy(update={"choice": choice})


def _parent(repeat: Repeat) -> Result:
    with repeat.opened() as (run, test):
        return scores_of(SeedGroups(run.data.origin, run.confirmation_data.origin), repeat, run, test)
