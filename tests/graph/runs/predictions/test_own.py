import numpy as np
import pytest

from graph.runs.predictions.files import CALIBRATION, Calibration, read_predictions


def test_the_table_holds_what_the_summary_scores(demo_run):
    table, summary = read_predictions(demo_run), demo_run.summary
    test = table[table["split"] == "test"]
    assert summary.selected_loop and table["invented"].all()
    assert table.groupby("split")["subject"].nunique().to_dict().items() <= demo_run.manifest.subjects.items()
    assert set(table["split"]) == {"train", "validation", "test"}
    assert test["gap"].abs().mean() == pytest.approx(summary.test["refined"].mae, abs=1e-4)
    assert (test["parent_predicted_age"] - test["age"]).abs().mean() == pytest.approx(
        summary.test["parent"].mae, abs=1e-4
    )


def test_only_the_validation_split_fits_the_correction(study):
    table = study.predictions
    validation, honest = table[table["split"] == "validation"], table[~table["in_training"]]
    line = np.polyfit(validation["age"], validation["gap"], 1)
    np.testing.assert_allclose(honest["gap_corrected"], honest["gap"] - np.polyval(line, honest["age"]), atol=1e-6)
    assert validation["gap_adjusted"].mean() == pytest.approx(0, abs=1e-6)


def test_people_in_training_get_no_gap(study):
    training = study.predictions.query("split == 'train'")
    assert training["in_training"].all() and training["predicted_age"].notna().all()
    assert training[["gap", "gap_corrected", "gap_adjusted"]].isna().all(axis=None)


def test_patients_stay_out_of_training_and_show_their_gap(study, invented):
    table = study.predictions
    patients = table[table["group"] == "=patient"]
    assert set(patients["split"]) == {"others"}
    assert patients.query("age < 58")["gap_adjusted"].mean() == pytest.approx(10, abs=1.5)
    assert set(patients["adjusted_for"]) == {"age sex site mean_fd"}
    assert any("control group" in note and "age, sex, site, mean_fd" in note for note in study.notes)
    assert table.groupby(invented().scans["family"])["split"].nunique().max() == 1
    assert "\t=" not in (study.path / "predictions.tsv").read_text()


def test_the_training_ages_are_kept(demo_run):
    ages = read_predictions(demo_run).query("in_training")["age"]
    assert demo_run.read(CALIBRATION, Calibration).training_ages == pytest.approx((ages.min(), ages.max()))
