"""Scan tables as people save them."""

import json

import numpy as np
import pandas as pd
import pytest

from model.cohort.ids import session_key, subject_key
from model.cohort.load import fingerprint

REWRITES = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "empty rows": lambda text: "\n" + text.replace("\n005", "\n,,\n\n005") + ",,\n",
    "title": lambda text: "Ageing study, second export\n\n" + text,
    "footer": lambda text: text + "Exported from the registry\n",
    "total": lambda text: text + "Total,980,\n",
    "letter case": lambda text: text.replace("subject,age,sex", "Subject,AGE,Sex").replace(",F", ",female"),
    "other names": lambda text: text.replace("subject,age,sex", "participant_id,AGE_AT_SCAN,Gender"),
    "units in the name": lambda text: text.replace("age", "Age (years)"),
    "units": lambda text: text.replace("\n", "\n,-,\n", 1),
    "spaces": lambda text: text.replace(",", " , "),
}


@pytest.mark.parametrize("change", REWRITES)
def test_a_rewritten_table_gives_the_same_cohort(study, change):
    clean = study.plain(sex=["F", "M"] * 10).loads_right()
    study.write("scans.csv", REWRITES[change]((study.folder / "scans.csv").read_text()))
    assert fingerprint(study.load()) == fingerprint(clean)


def test_excel_with_a_cover_sheet_and_a_title(study):
    study.files("sub-{}.txt", np.savetxt)
    (study.folder / "scans.csv").unlink()
    with pd.ExcelWriter(study.folder / "demographics.xlsx") as book:
        pd.DataFrame({"About": ["Invented"]}).to_excel(book, sheet_name="cover")
        pd.DataFrame({"ID": range(1, 21), "Age": study.ages}).to_excel(book, sheet_name="data", startrow=2, index=False)
    study.loads_right()


def test_any_column_can_be_named(study):
    study.plain()
    study.write("scans.csv", pd.DataFrame({"code": study.ids, "alter": study.ages}).to_csv(index=False))
    study.refuses("found: code, alter. Name it with --column subject=NAME")
    study.refuses("no column for `age`", columns={"subject": "code"})
    study.refuses("no column for `site` named 'ort'", columns={"subject": "code", "age": "alter", "site": "ort"})
    study.loads_right(columns={"subject": "code", "age": "Alter"})


def test_age_at_onset_is_not_age(study):
    study.plain()
    study.write("scans.csv", pd.DataFrame({"subject": study.ids, "age_at_onset": study.ages}).to_csv(index=False))
    study.refuses("no column for `age`")


def test_spellings_of_ids():
    assert {subject_key(one) for one in ("1", "001", "sub-001", "Sub001", "1.0")} == {"1"}
    assert len({subject_key(one) for one in ("1", "10", "A1", "B1", "1.5")}) == 5
    assert {session_key(one) for one in ("2", "ses-02", "W2", "ses-wave2")} == {"2"}


def test_inexact_ages_and_absent_files_are_excluded_and_listed(study):
    study.files("{}.txt", np.savetxt)
    study.table(age=["89+", "20-25", "n/a", "-9999", *study.ages[4:]], file=[f"{one}.txt" for one in study.ids])
    (study.folder / "005.txt").unlink()
    cohort = study.load()
    assert {one.scan: one.reason for one in cohort.excluded} == {
        "001": "age '89+' is not an exact number",
        "002": "age '20-25' is not an exact number",
        "003": "age 'n/a' is not an exact number",
        "004": "age '-9999' is not possible",
        "005": "no file 005.txt",
    }
    np.testing.assert_allclose(cohort.matrices, study.r[5:], atol=1e-6)
    np.testing.assert_array_equal(cohort.ages, study.ages[5:])


def test_an_excluded_row_does_not_shift_a_stack(study):
    cohort = study.plain(age=["89+", *study.ages[1:]]).load()
    np.testing.assert_allclose(cohort.matrices, study.r[1:], atol=1e-6)


def test_ages_in_months_are_refused_until_declared(study):
    study.plain(age=study.ages * 12).refuses("line 2: expected ages in years.*--age-unit months")
    study.loads_right(age_unit="months")


def test_sex_codes_are_read_only_from_their_sidecar(study):
    assert set(study.plain(sex=[1, 2] * 10).load().scans["sex"]) == {"1", "2"}
    study.write("scans.json", json.dumps({"sex": {"Levels": {"1": "male", "2": "female"}}}))
    assert list(study.load().scans["sex"][:2]) == ["M", "F"]


def test_no_one_may_be_in_two_splits(study):
    splits = ["train"] * 19 + ["test"]
    study.plain(subject=[*study.ids[:19], "sub-1"], split=splits).refuses("line 21: subject 001 is in two splits")
    study.plain(family=["a", *study.ids[1:19], "a"], split=splits).refuses("family a is in two splits")
    study.plain(split=[*splits[:19], "tset"]).refuses("line 21: expected a split of train, validation or test")


def test_ids_that_restart_at_each_site_are_refused(study):
    study.plain(subject=study.ids[:10] * 2, site=["a"] * 10 + ["b"] * 10).refuses("different people different ids")


def test_too_few_subjects(study):
    study.plain(subject=study.ids[:5] * 4, age=30).refuses("too few subjects: 5 can be used, and at least 15")


def test_a_cohort_to_predict_needs_no_ages_and_no_table(study):
    assert np.isnan(study.plain(age=["89+"] * 20).load(require_age=False).ages).all()
    (study.folder / "scans.csv").unlink()
    assert len(study.load(require_age=False)) == 20


def test_max_fd(study):
    study.plain().refuses("--max-fd needs", max_fd=0.3)
    cohort = study.plain(MeanFD=[0.5, None, *[0.3] * 18]).load(max_fd=0.3)
    assert [one.scan for one in cohort.excluded] == ["001", "002"]
    assert len(cohort) == 18


def test_a_file_cannot_belong_to_two_rows(study):
    study.files("{}.txt", np.savetxt).table(file=["001.txt"] * 20)
    study.refuses("line 3: 001.txt is already the file of 001")


def test_an_unquoted_decimal_comma_is_refused(study):
    study.plain().write("scans.csv", "subject,age\n1,20,5\n")
    study.refuses("line 2: expected 2 cells")
