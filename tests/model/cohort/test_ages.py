"""Each scan gets its own age, in years."""

import json

import numpy as np
import pandas as pd
import pytest


def visits(study, first, second):
    for session, matrices in ((first, study.r), (second, study.later)):
        for subject, matrix in zip(study.ids, matrices, strict=True):
            study.write(f"sub-{subject}/ses-{session}/sub-{subject}_ses-{session}_relmat.tsv", study.labelled(matrix))
    study.table("participants.tsv")
    return study


@pytest.mark.parametrize("name", ["age_at_scan", "MRI age", "Age at fMRI (years)", "age_at_visit"])
@pytest.mark.parametrize("rival", ["age", "age_at_baseline", "Age_years"])
def test_the_age_at_the_scan_beats_its_rivals(study, name, rival):
    study.plain().rows(subject=study.ids, **{rival: study.ages - 3, name: study.ages})
    study.loads_right()


@pytest.mark.parametrize("names", [("age", "age_years"), ("age_x", "age_y"), ("scan_age", "age_mri"), ("age", "Age")])
def test_rivals_are_refused_unless_they_agree(study, names):
    study.plain().rows(subject=study.ids, **{names[0]: study.ages - 3, names[1]: study.ages})
    study.refuses("several columns could be `age`, and they disagree")
    study.loads_right(columns={"age": names[1]})
    study.rows(subject=study.ids, **dict.fromkeys(names, study.ages))
    study.loads_right()


def test_columns_that_are_no_rivals(study):
    study.plain(age_months=study.ages * 12 + 5, age2=study.ages**2, age_at_onset=9, age_at_scan="n/a").loads_right()


def test_rival_sheets(study):
    study.plain()
    (study.folder / "scans.csv").unlink()

    def save(**sheets):
        with pd.ExcelWriter(study.folder / "scans.xlsx") as book:
            for name, columns in sheets.items():
                pd.DataFrame({"ID": study.ids} | columns).to_excel(book, sheet_name=name, index=False)

    save(scores={"IQ": 100}, imaging={"Age": study.ages})
    study.loads_right()
    save(intake={"Age": study.ages - 4}, imaging={"Age": study.ages})
    study.refuses("--sheet one of: intake, imaging")
    study.refuses("no sheet is called 'mri'", sheet="mri")
    study.loads_right(sheet="Imaging")


@pytest.mark.parametrize(
    ("column", "entry", "per_year"),
    [
        ("age", {"Units": "months"}, 12),
        ("Age", {"units": "wk"}, 365.25 / 7),
        ("age", {"Description": "Age of the infant, in days, at the 6 month visit"}, 365.25),
        ("age", {"Description": "Age on the day of the scan, a few weeks after screening"}, 1),
        ("age", {"Units": "years", "Description": "Converted from the age in months"}, 1),
        ("age_months", {}, 12),
        ("Age (weeks)", {}, 365.25 / 7),
        ("age_m", {}, 12),
    ],
)
def test_a_stated_unit_is_converted(study, column, entry, per_year):
    study.ages /= 12
    study.plain().rows(subject=study.ids, **{column: study.ages * per_year})
    study.write("scans.json", json.dumps({column.lower(): entry}))
    study.loads_right()


def test_units_that_contradict_each_other(study):
    study.plain().write("scans.json", json.dumps({"age": {"Units": "years"}}))
    study.refuses("said to be in years, but --age-unit is months", age_unit="months")


@pytest.mark.parametrize("row", [",months", "-,[mo]", "Subject ID as in the lab,Age in months at the interview"])
def test_a_row_of_units(study, row):
    rows = [f"{subject},{12 * age}" for subject, age in zip(study.ids, study.ages, strict=True)]
    study.plain().write("scans.csv", "\n".join(["subject,age", row, *rows]))
    study.loads_right()


def test_a_session_tables_unit_is_in_the_datasets_sidecar(study):
    visits(study, 1, 2).write("sessions.json", json.dumps({"age": {"Units": "months"}}))
    for subject in study.ids:
        study.rows(f"sub-{subject}/sub-{subject}_sessions.tsv", session_id=["ses-1", "ses-2"], age=[6, 18])
    assert list(study.load().ages) == [0.5, 1.5] * 20


@pytest.mark.parametrize("sessions", [("baseline", "2year"), ("00A", "04A"), ("M000", "M036"), ("wave1", "wave2")])
def test_one_age_for_visits_named_years_apart(study, sessions):
    visits(study, *sessions).refuses("20 people have one age for visits.*--one-age")
    assert len(study.load(one_age=True)) == 40


@pytest.mark.parametrize("table", ["sub-{0}/sub-{0}_sessions.tsv", "sub-{0}/ses-{1}/sub-{0}_ses-{1}_scans.tsv"])
@pytest.mark.parametrize("later", ["2015-03-20T10:00:00", "2019-03-01T10:00:00"])
def test_one_age_for_dated_visits(study, table, later):
    visits(study, 1, 2)
    dates = {1: "2015-03-01T09:00:00", 2: later}
    for session in dates:
        own = {"session_id": ["ses-1", "ses-2"], "acq_time": list(dates.values())}
        columns = {"filename": ["a.nii"], "acq_time": [dates[session]]} if "scans" in table else own
        study.rows(table.format("007", session), **columns)
    if later.startswith("2015"):
        assert len(study.load()) == 40
    else:
        study.refuses("one age for visits.*such as 007")


@pytest.mark.parametrize("clock", [{"scan_date": ["3/1/2015", "3/1/2018"]}, {"days_since_baseline": [0, 900]}])
def test_a_baseline_age_repeated_down_a_long_table(study, clock):
    columns = {"session": [1, 2]} | clock
    long = {name: np.repeat(values, 20) for name, values in columns.items()}
    study.plain(np.concatenate([study.r, study.later])).rows(subject=study.ids * 2, age=[*study.ages] * 2, **long)
    study.refuses("one age for visits")


@pytest.mark.parametrize(
    ("sessions", "names", "others"),
    [
        ((1, 2), ("ses-1_age", "ses-2_age"), {}),
        (("01", "02"), ("T1_Age", "T2_Age"), {}),
        (("baseline", "followup"), ("age_baseline", "age_FU"), {}),
        (("pre", "zpost"), ("age_ses-pre", "age_ses-zpost"), {}),
        ((1, 2), ("age_ses-1", "age_ses-2"), {"age": 50}),
    ],
)
def test_an_age_column_for_each_visit(study, sessions, names, others):
    columns = {names[0]: study.ages, names[1]: study.ages + 3}
    visits(study, *sessions).rows("participants.tsv", participant_id=study.ids, **columns, **others)
    cohort = study.load()
    np.testing.assert_array_equal(cohort.ages.reshape(20, 2), np.c_[study.ages, study.ages + 3])
    np.testing.assert_allclose(cohort.matrices[1::2], study.later, atol=1e-6)


@pytest.mark.parametrize("column", ["SEX", "FIQ", "education_years", "age_group", "WASI"])
def test_a_column_named_as_something_else(study, column):
    study.plain(**{column: study.ages}).refuses(f"'{column}' is not an age", columns={"age": column})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2] * 10, "from 1 to 2, as codes"),
        (np.linspace(0, 1, 20), "rescaled"),
        (np.linspace(-2, 2, 20), "centred or standardised"),
        (np.linspace(85, 119, 20), "are above 105"),
    ],
)
def test_values_that_cannot_be_ages(study, values, message):
    study.plain(age=values).refuses(message)


def test_young_children_are_let_through(study):
    assert len(study.plain(age=[9, 10] * 10).load()) == len(study.plain(age=np.linspace(0.1, 2, 20)).load()) == 20
    assert len(study.plain(age=[2, 3] * 10).load(age_unit="years")) == 20


@pytest.mark.parametrize(
    ("name", "rival"),
    [
        ("age_scan1", "age"),
        ("Age at the time of scanning", "age"),
        ("age_on_scan_date", "age"),
        ("Age when attended assessment centre | Instance 2", "Age at recruitment"),
    ],
)
def test_wordier_names_for_the_age_at_the_scan(study, name, rival):
    study.plain().rows(subject=study.ids, **{rival: study.ages - 3, name: study.ages})
    study.loads_right()


def test_the_age_at_baseline_is_not_that_of_a_later_scan(study):
    study.files("{}_ses-m48.npy", np.save)
    study.rows(subject=study.ids * 2, visit=["bl"] * 20 + ["m48"] * 20, age=[*study.ages] * 2)
    study.refuses("one age for visits")
    study.rows(subject=study.ids * 2, visit=["m60"] * 20 + ["m48"] * 20, age=[*study.ages] * 2)
    assert not any("retests" in note for note in study.loads_right().notes)
    study.rows(subject=study.ids, visit="m48", age_baseline=study.ages)
    study.refuses("age_baseline is the age at baseline")
    study.loads_right(one_age=True)


def test_how_the_age_was_computed_is_not_its_unit(study):
    study.write("scans.json", '{"age": {"Description": "Time from birth, in days, divided by 365.25"}}')
    study.plain().loads_right()
