from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from agents.readers.local.reader import LocalReader
from graph import api
from graph.launch import Launcher
from graph.runs.folds import FoldsFolder, promotion_rates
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
    folder, fits = FoldsFolder(tmp_path / "run"), []

    def fit_one_fold(*arguments):
        fits.append(arguments)
        if len(fits) > 2:
            raise KeyboardInterrupt
        return fit_parent(*arguments)

    with pytest.raises(KeyboardInterrupt) as stop:
        Launcher(Steps(fit=fit_one_fold)).start(resolve(small, given), folder.path)
    assert stop.value.__notes__[0].endswith(f"--resume {folder.path}")
    assert "cannot resume" in command("run", "--resume", folder.path, "--folds", 4, status=2)
    printed = command("run", "--resume", folder.path)
    assert "Fold 1 of 3" not in printed and "Fold 2 of 3" in printed and "180 scans of 180 people" in printed

    table, folds = api.Run(folder.path).predictions, [read_predictions(fold) for fold in folder.folds]
    assert list(table["subject"]) == list(invented().scans["subject"])
    assert table["gap_adjusted"].notna().all() and not table["in_training"].any()
    assert Counter(table.query("split == 'others'")["fold"]) == {1: 20, 2: 20, 3: 20}
    for number, fold in enumerate(folds, 1):
        own, rest = table[table["fold"] == number], table.query(f"fold != {number} and split == 'test'")
        assert set(fold["split"][own.index]) == {"test", "others"}
        np.testing.assert_allclose(own["gap"], fold["gap"][own.index])
        line = np.polyval(np.polyfit(rest["age"], rest["gap"], 1), own["age"])
        np.testing.assert_allclose(own["gap_corrected"], own["gap"] - line, atol=1e-6)
    assert folder.pooled.out_of_fold.refined_mae == pytest.approx(table.query("split == 'test'")["gap"].abs().mean())
    assert "fold-1" in command("trace", folder.path, status=2)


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
