import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from agents.readers.local.reader import LocalReader
from graph import api
from graph.launch import Launcher
from graph.runs.folds import FoldsFolder, fold_of_each, promotion_rates
from graph.runs.predictions.files import read_predictions
from graph.settings import resolve
from graph.steps import Steps
from model.cohort.save import save_cohort
from model.training.parent import fit_parent
from tests.servers.papers import paper


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    """Drawing each fold's report would take longer than all the rest."""
    monkeypatch.setattr("graph.nodes.report.write_report", lambda folder: None)


def test_folds_resume_and_give_everyone_an_honest_gap(invented, small, command, tmp_path):
    save_cohort(invented(), tmp_path / "cohort")
    given = {"cohort": str(tmp_path / "cohort"), "loops": 0, "split": {"folds": 3, "train_group": "control"}}
    folder = FoldsFolder(tmp_path / "run")

    def fit_one_fold(*arguments):
        if folder.fold(1).has("run.json"):
            raise KeyboardInterrupt
        return fit_parent(*arguments)

    with pytest.raises(KeyboardInterrupt) as stop:
        Launcher(Steps(fit=fit_one_fold)).start(resolve(small, given), folder.path)
    assert stop.value.__notes__[0].endswith(f"--resume {folder.path}")
    assert "cannot resume" in command("run", "--resume", folder.path, "--folds", 4, status=2)
    printed = command("run", "--resume", folder.path)
    assert "Fold 1 of 3" not in printed and "Fold 2 of 3" in printed and "180 people of the control group" in printed

    table, folds = api.Run(folder.path).predictions, [read_predictions(fold) for fold in folder.folds]
    assert list(table["subject"]) == list(invented().scans["subject"])
    assert table["gap_adjusted"].notna().all() and not table["in_training"].any()
    assert Counter(table.query("split == 'others'")["fold"]) == {1: 20, 2: 20, 3: 20}
    for number, fold in enumerate(folds, 1):
        own = table[table["fold"] == number]
        assert set(fold["split"][own.index]) == {"test", "others"}
        np.testing.assert_allclose(own["gap"], fold["gap"][own.index])
    controls, pooled = table.query("split == 'test'"), folder.pooled
    assert abs(controls["gap_corrected"].mean()) < 0.1
    assert pooled.out_of_fold.brain_age_mae == pytest.approx(controls["gap"].abs().mean())
    for name in ("mean", "site_only", "ridge", "refined"):
        each = [(fold.summary.test[name].mae, fold.summary.test_scans) for fold in folder.folds]
        assert pooled.test[name].mae == pytest.approx(
            np.average(*np.transpose(each)[:1], weights=np.transpose(each)[1]), abs=1e-4
        )
    page = (folder.path / "report.html").read_text()
    assert "Ridge regression" in page and "=patient minus control" in page and "Fold by fold" in page
    assert json.loads(command("compare", folder.path, "--json"))["groups"][0]["difference"] == pytest.approx(10, abs=1)
    assert "fold-1" in command("trace", folder.path, status=2)


def test_with_folds_by_site_patients_get_the_model_that_their_sites_controls_get():
    scans = pd.DataFrame({"subject": list("abcdefg"), "age": range(7), "site": list("xyxxyyz")})
    splits = (["test", "train", *["others"] * 5], ["train", "test", *["others"] * 5])
    tables = [scans.assign(split=each) for each in splits]
    assert list(fold_of_each(tables, by_site=True)) == [0, 1, 0, 0, 1, 1, 0]
    assert list(fold_of_each(tables, by_site=False)) == [0, 1, 0, 1, 0, 1, 0]


def test_a_promotion_counts_only_in_a_fold_whose_result_has_it(demo_run):
    selected = demo_run.summary.selected_loop
    kept = {each.variable for each in demo_run.records() if each.outcome == "promoted" and each.loop <= selected}
    rates = promotion_rates([demo_run] * 4, [selected, 0, selected, selected])
    assert kept and {rate.variable for rate in rates if rate.promoted_in} == kept
    for rate in rates:
        assert rate.proposed_in == (1, 2, 3, 4)
        assert (rate.promoted_in, rate.promotion_rate) == (((1, 3, 4), 0.75) if rate.variable in kept else ((), 0))


@pytest.mark.parametrize(
    ("people", "options", "message"),
    [(16, [3], "Too few subjects"), (40, [1], "split.folds"), (40, [2, "--review"], "--review or --folds")],
)
def test_what_cannot_work_is_refused_before_any_fold(invented, run_on, tmp_path, people, options, message):
    assert message in run_on(invented(people), "--loops", 0, "--folds", *options, status=2)
    assert not (tmp_path / "run").exists()


def test_each_paper_is_read_once_over_all_folds(invented, run_on, tmp_path, monkeypatch):
    result = "Connectivity between the left and right insula decreased with age."
    papers = [paper(number, result, title=f"Invented study {number}, for folds") for number in (1, 2, 3)]
    (tmp_path / "papers.jsonl").write_text("\n".join(each.model_dump_json() for each in papers))
    read, findings = Counter(), LocalReader.findings
    monkeypatch.setattr(LocalReader, "findings", lambda self, one: read.update([one.pmid]) or findings(self, one))
    options = (
        "--loops",
        1,
        "--folds",
        2,
        "--literature",
        tmp_path / "papers.jsonl",
        "--gsr",
        "--connectivity",
        "pearson",
    )
    run_on(replace(invented(100), invented=True), *options)
    assert read == {"demo:1": 1, "demo:2": 1, "demo:3": 1}
    for fold in FoldsFolder(tmp_path / "run").folds:
        matches = [record.alignment for record in fold.records() if record.alignment]
        assert matches and all("global signal was regressed" in " ".join(match.notes) for match in matches)
