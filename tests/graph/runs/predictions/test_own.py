from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graph import api
from graph.runs.folder import RunFolder
from graph.runs.predictions.files import CALIBRATION, Calibration, read_controls, read_predictions


def test_the_table_holds_what_the_summary_scores(demo_run):
    table, summary = read_predictions(demo_run), demo_run.summary
    test = table[table["split"] == "test"]
    assert summary.selected_loop and table["invented"].all()
    assert table.groupby("split")["subject"].nunique().to_dict().items() <= demo_run.manifest.subjects.items()
    assert set(table["split"]) == {"train", "validation", "test"}
    assert test["gap"].abs().mean() == pytest.approx(summary.test["brain_age"].mae, abs=1e-4)
    assert (test["predicted_age"] - test["age"]).abs().mean() == pytest.approx(summary.test["refined"].mae, abs=1e-4)
    assert (test["parent_predicted_age"] - test["age"]).abs().mean() == pytest.approx(
        summary.test["parent"].mae, abs=1e-4
    )


def test_the_controls_are_predicted_by_seeds_that_left_them_out(study):
    table = study.predictions.set_index("subject")
    controls = read_controls(RunFolder(study.path)).set_index("subject")
    places = table["split"][controls.index]
    assert (
        set(places) == {"train", "validation", "test"}
        and 0.3 < (places == "train").sum() / table["in_training"].sum() < 0.6
    )
    fitted = (table["brain_age"] - table["age"])[controls.index]
    np.testing.assert_allclose(controls["gap"][places != "train"], fitted[places != "train"], atol=1e-6)
    assert controls["gap"][places == "train"].std() > fitted[places == "train"].std()


def test_confounds_and_repeat_visits_are_a_standard_result(invented, run_on, tmp_path):
    first, again = invented(90), invented(30, seed=1)
    noise = again.matrices - again.matrices.mean(0)
    noise[:, [0, 1, 2, 3, 4, 5], [1, 0, 3, 2, 5, 4]] = (
        np.random.default_rng(0).normal(-0.02, 0.01, (30, 3)).repeat(2, 1)
    )
    later = first.scans[:30].assign(age=first.ages[:30] + 2, session="2")
    scans = pd.concat([first.scans.assign(session="1"), later]).drop(columns=["group", "family"])
    cohort = replace(first, matrices=np.concatenate([first.matrices, first.matrices[:30] + noise]), scans=scans)
    printed = run_on(cohort, "--loops", 0)
    found = api.Run(tmp_path / "run").gaps
    assert "Within sites" in printed and "Motion alone predicts age with an error" in printed and "(ICC)" in printed
    assert [each.name for each in found.confounds] == ["site", "mean_fd"]
    (visits,) = found.visits
    assert visits.mean_change.interval[0] > 0 and visits.reliability.interval[1] > visits.reliability.value > 0


def test_people_in_training_get_no_gap(study):
    training = study.predictions.query("split == 'train'")
    assert training["in_training"].all() and training["predicted_age"].notna().all()
    assert training[["gap", "gap_corrected", "gap_adjusted"]].isna().all(axis=None)


def test_patients_stay_out_of_training_and_show_their_gap(study, invented):
    table = study.predictions
    patients = table[table["group"] == "=patient"]
    assert set(patients["split"]) == {"others"}
    by_age = patients.groupby(patients["age"] > 60)["gap_corrected"].mean()
    assert list(by_age) == pytest.approx([10, 10], abs=1.5), (
        "the old, who look older than anyone trained on, lose nothing"
    )
    assert patients["centile"].median() > 95 and patients["gap_adjusted"].equals(patients["gap_corrected"])
    assert set(patients["adjusted_for"]) == {"age sex site mean_fd"}
    assert any("control group" in note and "age, sex, site, mean_fd" in note for note in study.notes)
    assert table.groupby(invented().scans["family"])["split"].nunique().max() == 1
    assert "\t=" not in (study.path / "predictions.tsv").read_text()


def test_the_training_ages_are_kept(demo_run):
    ages = read_predictions(demo_run).query("in_training")["age"]
    assert demo_run.read(CALIBRATION, Calibration).training_ages == pytest.approx((ages.min(), ages.max()))
