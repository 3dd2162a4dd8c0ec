"""One person has one id, one id is one person, and patients are trained on only by choice."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from model.cohort.duplicates import alike_scans, recognise, signatures
from model.cohort.ids import session_key, subject_key
from model.cohort.load import fingerprint, load_cohort
from model.cohort.save import save_cohort
from model.cohort.settings import SplitSettings
from model.cohort.splits import linked, split_cohort
from model.errors import InputError


def noisy(matrices, sd, seed=1):
    noise = np.triu(np.random.default_rng(seed).normal(0, sd, matrices.shape), 1)
    return np.clip(matrices + noise + np.swapaxes(noise, -1, -2), -1, 1)


def off_diagonal(change):
    return lambda matrix: np.where(np.eye(len(matrix)), 1, change(matrix))


COPIES = {
    "exact": lambda matrix: matrix,
    "rounded": lambda matrix: matrix.round(2),
    "half precision": lambda matrix: matrix.astype(np.float16),
    "noisy": lambda matrix: noisy(matrix, 0.005),
    "shrunk": off_diagonal(lambda matrix: 0.9 * matrix),
}


@pytest.mark.parametrize("change", COPIES)
def test_one_scan_under_two_ids_is_refused(study, change):
    study.grow()
    study.r[41] = COPIES[change](study.r[7])
    study.plain().refuses("line 43: different ids have the same matrix.*008 and 042")
    assert any("008 and 042" in note for note in study.load(require_age=False).notes)


def test_one_scan_under_every_id_is_refused(study):
    study.grow().plain(study.r[[0] * 60]).refuses("different ids have the same matrix")


def test_a_retest_under_another_id_stays_in_one_split(study):
    study.grow()
    study.r[41] = noisy(study.r[7], 0.045)
    cohort = study.plain().load()
    unit = linked(cohort.scans)
    assert unit[7] == unit[41]
    assert len(set(unit)) == 59
    assert not any("008" in note for note in cohort.anonymous_notes)
    study.plain(split=["train"] * 40 + ["test"] * 20).refuses("008 and 042 .* are in two splits")


def test_twins_and_close_retests_are_left_alone(study):
    study.grow()
    study.r[30:] = noisy(study.r[:30], 0.01)
    families = [f"f{place % 30}" for place in range(60)]
    assert list(study.plain(family=families).loads_right().scans["family"]) == families
    study.ages[30:] = study.ages[:30]
    assert "family" not in study.plain(subject=study.ids[:30] * 2, session=[1] * 30 + [2] * 30).loads_right().scans


def test_a_strong_effect_of_site_makes_no_one_alike():
    rng = np.random.default_rng(0)
    matrices = rng.normal(0, 0.3, (10, 30, 30)).repeat(20, axis=0) + rng.normal(0, 0.02, (200, 30, 30))
    assert not alike_scans(matrices, np.arange(200))


def test_known_scans_are_recognised_despite_a_missing_parcel(study):
    new = noisy(study.grow(regions=48).r[[50, 3, 55, 39]], 0.005)
    new[1, 5] = new[1, :, 5] = np.nan
    assert list(recognise(signatures(new), signatures(study.r[:40]))) == [-1, 3, -1, 39]
    assert list(recognise(signatures(new[3:]), signatures(study.r[:40]))) == [39]


def two_visits(study, first, second, years=2, **columns):
    study.grow(40, 8)
    study.ages[20:] = study.ages[:20] + years
    ids = [form.format(number) for form in (first, second) for number in range(101, 121)]
    return study.plain(subject=ids, **columns)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("sub-{}_ses-1", "sub-{}_ses-2"),
        ("sub-{}_ses-pre_task-rest_run-1", "sub-{}_ses-post_task-rest_run-1"),
        ("visit1_{}", "visit2_{}"),
        ("P{}_V1", "P{}_V2"),
        ("{}wave1", "{}wave2"),
        ("{}_baseline", "{}_FU"),
        ("{}", "{}_retest"),
        ("OAS{}_MR_d0000", "OAS{}_MR_d0730"),
    ],
)
def test_a_session_inside_the_id(study, first, second):
    subjects = two_visits(study, first, second).loads_right().subjects
    assert list(subjects[:20]) == list(subjects[20:]) == list(range(20))
    assert study.load(session_in_id=False).scans["subject"].nunique() == 40


@pytest.mark.parametrize(("first", "second"), [("{}_1", "{}_2"), ("{}a", "{}b"), ("{}-T1", "{}-T2"), ("{}", "{}.2")])
def test_an_ending_that_may_be_a_session(study, first, second):
    two_visits(study, first, second).refuses("differ only in their ending.*--session-in-id")
    assert study.loads_right(session_in_id=True).scans["subject"].nunique() == 20
    assert study.loads_right(session_in_id=False).scans["subject"].nunique() == 40
    twins = two_visits(study, first, second, years=0).loads_right()
    assert (twins.scans["subject"].nunique(), len(set(linked(twins.scans)))) == (40, 20)


@pytest.mark.parametrize("form", ["site{site}_{number}", "NYU{site}_session{number}", "lab{site}_v{number}"])
def test_numbers_within_a_site_are_no_sessions(study, form):
    ids = [form.format(site=site, number=number) for site in (1, 2) for number in range(1, 21)]
    assert list(study.grow(40, 8).plain(subject=ids, age=20 + study.ages / 20).load().scans["subject"]) == ids


def test_sessions_in_ids_cannot_be_pinned_to_two_splits(study):
    two_visits(study, "{}_ses-1", "{}_ses-2", split=["train"] * 20 + ["test"] * 20).refuses("101 is in two splits")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"session": 2, "sex": "M"}, "has two sexes"),
        ({"session": 2, "age": 60}, "has unrelated ages"),
        ({"session": 2, "age": 35, "site": "b"}, "has unrelated ages at two sites"),
        ({"session": 2, "age": 15}, "is older at session 1 than at session 2"),
        ({"site": "b"}, "one visit of 001 session 1 is at two sites"),
        ({"session": None, "subject": "1", "age": 22}, "the ids 001 and 1 read as one person"),
    ],
)
def test_two_people_under_one_id(study, second, message):
    table = pd.read_csv(study.plain(session=1, sex="F", site="a").folder / "scans.csv", dtype=str).astype(object)
    table.iloc[19] = pd.Series(dict(table.iloc[0]) | second)
    study.rows(**table)
    study.refuses(message)


def test_abcds_ids_visits_families_and_sites(study):
    assert len({subject_key(one) for one in ("NDAR_INV00X1", "sub-NDARINV00X1", "sub-00X1")}) == 1
    assert session_key("2_year_follow_up_y_arm_1") == session_key("ses-2YearFollowUpYArm1") == session_key("ses-02A")
    assert subject_key("1_11") != subject_key("11_1")
    for family, site in (("rel_family_id", "site_id_l"), ("ab_g_stc__design_id__fam", "ab_g_dyn__design_site")):
        scans = study.plain(**{family: np.arange(20) // 2, site: ["site01", "site02"] * 10}).load().scans
        assert (scans["family"].nunique(), scans["site"].nunique()) == (10, 2)


@pytest.mark.parametrize("column", ["group", "Research Group", "arm_of_study"])
def test_several_groups_need_a_choice(study, column):
    cohort = study.grow().plain(**{column: ["Control", "MCI"] * 30}).load()
    with pytest.raises(InputError, match=r"several groups: Control, MCI.*--train-group all"):
        split_cohort(cohort, SplitSettings(), 0)
    assert len(split_cohort(cohort, SplitSettings(train_group="control"), 0).others) == 30
    assert len(split_cohort(cohort, SplitSettings(train_group="all"), 0).others) == 0


def test_groups_that_need_no_choice(people):
    assert len(split_cohort(people(group=["control", None] * 100), SplitSettings(), 0).others) == 0
    pinned = people(group=["hc"] * 150 + ["ad"] * 50, split=["train"] * 150 + ["test"] * 50)
    assert len(split_cohort(pinned, SplitSettings(), 0).test) == 50
    with pytest.raises(InputError, match=r"ad, \(empty\)"):
        split_cohort(people(group=["ad", None] * 100), SplitSettings(), 0)


def test_other_columns_are_kept_and_leave_the_fingerprint_alone(study):
    bare = study.plain().load()
    cohort = study.plain(MMSE=["n/a", *range(11, 30)], age_at_scan=study.ages + 1).load(columns={"age": "age"})
    assert cohort.other_columns == ["MMSE", "age_at_scan"]
    assert list(cohort.take(np.arange(3)).scans["MMSE"].fillna("")) == ["", "11", "12"]
    assert fingerprint(cohort) == fingerprint(bare)
    save_cohort(replace(cohort, regions=cohort.regions.assign(index=[6, 5, 4, 3, 2, 1])), study.folder / "saved")
    again = load_cohort(study.folder / "saved")
    pd.testing.assert_frame_equal(again.scans, cohort.scans)
    assert list(again.regions["name"]) == study.names


def test_a_code_for_no_family_and_other_spellings_of_a_site(study):
    scans = (
        study.plain(FID=[7, 7, *[0] * 18], site=["Li\u00e8ge", "Lie\u0300ge", "LI\u00c8GE", "Li\u00e8ge."] * 5)
        .load()
        .scans
    )
    assert (len(set(linked(scans))), scans["site"].nunique()) == (19, 1)


@pytest.mark.parametrize(
    ("visits", "unclear"),
    [
        (("P{}-BL", "P{}-2YR"), False),
        (("P{}_20100215", "P{}_20120301"), False),
        (("HCA6{}_V1_MR", "HCA6{}_V2_MR"), False),
        (("002_S_{}_I12345", "002_S_{}_I23456"), False),
        (("pre_{}", "post_{}"), True),
        (("T1_{}", "T2_{}"), True),
    ],
)
def test_times_dates_and_prefixes_in_ids_do_not_make_two_people(study, visits, unclear):
    ids = [visit.format(each) for visit in visits for each in study.ids]
    study.plain(np.concatenate([study.r, study.later])).rows(subject=ids, age=[*study.ages, *study.ages + 2])
    if unclear:
        study.refuses("--session-in-id")
    assert list(study.load(session_in_id=unclear or None).subjects) == [*range(20)] * 2


@pytest.mark.parametrize(
    ("ours", "theirs", "values"),
    [
        ("group", "is_patient", ("0", "1")),
        ("group", "primary_diagnosis", ("none", "ADHD")),
        ("group", "Status", ("NC", "AD")),
        ("group", "Condition", ("Normal", "Schizophrenia")),
        ("site", "Study Site", ("a", "b")),
        ("sex", "PTGENDER", ("F", "M")),
        ("family", "family_code", ("a", "b")),
        ("mean_fd", "FD_Power", (0.1, 0.2)),
    ],
)
def test_looser_names_for_our_columns(study, ours, theirs, values):
    scans = study.plain(**{theirs: values * 10}, case=study.ids, vision=["normal", "corrected"] * 10).load().scans
    assert list(scans) == ["subject", "age", ours, "case", "vision"] and tuple(scans[ours][:2]) == values


def test_groups_are_found_by_a_sidecars_levels_and_unknown_is_no_family(study):
    study.write("scans.json", '{"arm": {"Levels": {"0": "control", "1": "patient"}}}')
    scans = study.plain(arm=[0, 1] * 10, family=["unknown"] * 18 + ["a"] * 2).load().scans
    assert list(scans["group"][:2]) == ["0", "1"] and len(set(linked(scans))) == 19
