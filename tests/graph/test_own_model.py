"""`explain` and `run --model`, from the model to the run folder and back into the user's code."""

import copy
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from graph import api
from graph.cli import main
from graph.launch import Launcher
from graph.runs.folder import RunFolder
from graph.settings import resolve
from graph.steps import Steps
from model.cohort.save import save_cohort
from model.errors import InputError
from model.scans import Scans, mean_matrix
from model.user.model import GivenModel, RefinedModel
from tests.own_models import Perceptron, called, fitted, upper
from tests.small_runs import QUICK, small_cohort
from tools.analyses.atlas import CohortAtlas

COHORT = small_cohort()
TRAINED = (COHORT.scans["split"] == "train").to_numpy()
RIDGE = Ridge(10.0).fit(upper(COHORT.matrices[TRAINED]), COHORT.ages[TRAINED])
SETTINGS = {"agent": {"literature": "practice"}, "simulation": QUICK["simulation"], "realise": QUICK["realise"]}
CORRUPTED = {"frontoparietal with salience", "sensorimotor with visual"}


def load():
    return RIDGE


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    save_cohort(COHORT, path := tmp_path_factory.mktemp("cohort"))
    return path


@pytest.fixture(scope="module")
def explained(cohort, tmp_path_factory):
    return api.explain(RIDGE, cohort, out=tmp_path_factory.mktemp("run"), model_input="upper r", settings=SETTINGS)


def test_explain_gives_the_models_own_ages_and_no_gap_for_those_it_saw(explained):
    table, own = explained.predictions, RIDGE.predict(upper(COHORT.matrices))
    for column in ("predicted_age", "brain_age"):
        np.testing.assert_allclose(table[column], own, atol=1e-3)
    assert table["split"].tolist() == COHORT.scans["split"].tolist()
    assert table["gap"].isna().tolist() == TRAINED.tolist()
    assert (explained.summary.stop_reason, explained.summary.selected_loop) == ("explained", 0)
    assert "not_tried" in set(api.trace(explained)["outcome"])
    assert "Reliability comes from resampling people" in (explained.path / "report.html").read_text()


def test_signed_responses_are_those_of_the_ridges_weights(explained):
    folder, seen = RunFolder(explained.path), COHORT.take(np.flatnonzero(COHORT.scans["split"] != "test"))
    atlas = CohortAtlas(folder.manifest.regions, Scans.of(seen, mean_matrix(seen)))
    records = [record for record in folder.records() if record.variable.analysis == "signed_response"]
    assert len(records) > 10
    for record in records:
        years = RIDGE.coef_ @ atlas.direction(record.variable) * atlas.spread(record.variable)
        assert record.explained.relation[0] == pytest.approx(years / seen.ages.std(), rel=1e-3)


def test_a_shortcut_through_site_is_shown_with_its_families_and_the_age_bias(explained):
    site = explained.confounds.query("confound == 'site'")
    assert site["p"].max() < 0.01 and site["pair"].iloc[0] in CORRUPTED
    bias = explained.age_bias
    assert bias["low"].iloc[0] > 0 > bias["high"].iloc[-1]
    assert bias["people"].sum() == COHORT.scans["subject"][~TRAINED].nunique()


def test_a_model_that_saw_nobody_gives_everyone_a_gap(tmp_path, capsys):
    unseen = COHORT.take(np.flatnonzero(~TRAINED))
    save_cohort(replace(unseen, scans=unseen.scans.drop(columns="split")), tmp_path / "cohort")
    command = ["explain", f"{tmp_path}/cohort", "--model", f"{__name__}:load", "--model-input", "upper r"]
    command += ["--model-regions", "cohort", "--loops", "0", "--out", f"{tmp_path}/run"]
    for more, status in (([], 2), (["--trained-on", "none"], 0)):
        with pytest.raises(SystemExit) as ended:
            main([*command, *more])
        assert ended.value.code == status
    assert "Who was the model trained on?" in capsys.readouterr().err
    assert api.Run(tmp_path / "run").predictions["gap_corrected"].notna().all()


def test_a_correction_repairs_the_model_and_is_saved_loaded_and_resumed(cohort, tmp_path):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    weights, settings = RIDGE.coef_.copy(), resolve(SETTINGS, {"cohort": str(cohort), "loops": 2})
    with pytest.raises(KeyboardInterrupt):
        Launcher(Steps(gate=interrupt), model=GivenModel(RIDGE, input="upper r")).start(settings, tmp_path / "run")
    other = Ridge(1.0).fit(upper(COHORT.matrices[TRAINED]), COHORT.ages[TRAINED])
    for model, message in ((None, "only you may name"), (other, "not the model that the run was given")):
        with pytest.raises(InputError, match=message):
            api.run(resume=tmp_path / "run", model=model)
    run = api.run(resume=tmp_path / "run", model=RIDGE)
    assert run.summary.test["refined"].mae < run.summary.test["parent"].mae and (RIDGE.coef_ == weights).all()

    run.refined(RIDGE).save(tmp_path / "refined.safetensors")
    refined, table = RefinedModel.load(tmp_path / "refined.safetensors", RIDGE), run.predictions
    corrected = RIDGE.predict(upper(COHORT.matrices)) + refined.correction(COHORT.matrices)
    np.testing.assert_allclose(corrected, table["predicted_age"], atol=1e-3)
    again = api.predict(run, cohort, model=RIDGE).table
    np.testing.assert_allclose(again["predicted_age"], table["predicted_age"], atol=1e-3)
    assert again["gap"].isna().tolist() == table["gap"].isna().tolist() != TRAINED.tolist()
    with pytest.raises(InputError, match="matrices of Pearson r"):
        refined.predict(upper(COHORT.matrices))
    assert COHORT.scans["subject"][0] not in (run.path / "run.json").read_text()


@pytest.mark.slow
def test_fine_tuning_changes_copies_and_never_the_users_module(cohort, tmp_path):
    module = fitted(Perceptron, COHORT.matrices[TRAINED], COHORT.ages[TRAINED]).train()
    before = copy.deepcopy(module.state_dict())
    run = api.run(cohort, model=module, fine_tune=True, out=tmp_path, loops=1, settings=SETTINGS)
    assert run.summary.selected_loop == 1 and module.training
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    copies = run.refined(module).modules
    mean = np.mean([called(each, COHORT.matrices).detach().numpy() for each in copies], 0)
    np.testing.assert_allclose(mean, run.predictions["predicted_age"], atol=1e-3)
    assert {type(each) for each in copies} == {Perceptron}


@pytest.mark.slow
def test_the_notebook_and_the_manuals_page_run(tmp_path, monkeypatch):
    docs, names = Path(__file__).parents[2] / "docs", {}
    monkeypatch.chdir(tmp_path)
    for cell in json.loads((docs / "your-model.ipynb").read_text())["cells"]:
        exec("".join(cell["source"]) if cell["cell_type"] == "code" else "", names)
    own = names["pipeline"].predict(list(names["series"]))
    np.testing.assert_allclose(names["run"].predictions["brain_age"], own, atol=1e-3)
    assert names["run"].confounds.set_index("confound")["p"]["site"].max() < 0.01

    names = {name: names[name] for name in ("series", "scans", "regions")}
    Path("other-study.csv").write_text("a,b,effect,se,youngest,oldest\nfrontoparietal,salience,-1,0.1,40,90\n")
    for block in re.findall(r"```python\n(.*?)```", (docs / "your-model.md").read_text(), re.S):
        exec(block, names)
    np.testing.assert_allclose(names["ages"] - names["added"], own, atol=1e-3)
