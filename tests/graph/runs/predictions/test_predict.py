import shutil
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graph import api
from graph.runs.folder import RunFolder, weights_file
from graph.runs.inputs import read_cohort
from graph.runs.predictions import table as tables
from graph.runs.predictions.files import read_predictions
from model.cohort.save import save_cohort
from model.errors import InputError


def test_a_runs_own_cohort_gets_the_runs_own_table(demo_run, monkeypatch):
    monkeypatch.setattr(tables, "ENTRIES_AT_ONCE", 100 * 40**2)  # in several parts
    found, summary = api.predict(demo_run.path, read_cohort(demo_run.manifest.settings)), demo_run.summary
    pd.testing.assert_frame_equal(found.table, read_predictions(demo_run), check_dtype=False, atol=0.02)
    difference, expected = found.comparison.refined_minus_parent, summary.refined_minus["parent"]
    assert found.comparison.people == summary.test_subjects
    assert (difference.mae, *difference.interval) == pytest.approx((expected.mae, *expected.interval), abs=1e-3)
    assert "invented" in found.notes[0]


def test_other_spellings_and_another_order_change_nothing(study, invented):
    cohort = invented()
    turned = replace(
        cohort,
        matrices=cohort.matrices[:, ::-1, ::-1],
        regions=cohort.regions[::-1],
        scans=cohort.scans.assign(subject=[f"sub-{int(each)}" for each in cohort.scans["subject"]]),
    )
    found, own = (table.drop(columns="subject") for table in (api.predict(study, turned).table, study.predictions))
    pd.testing.assert_frame_equal(
        found.fillna({"adjusted_for": ""}), own.fillna({"adjusted_for": ""}), check_dtype=False, atol=0.02
    )


def strangers(cohort, **columns):
    return replace(
        cohort, scans=cohort.scans.assign(subject="n" + cohort.scans["subject"], family=None).assign(**columns)
    )


def test_another_studys_site_is_calibrated_from_its_own_controls(study, invented):
    cohort = invented(80, seed=1)
    cohort.matrices[:, range(6), [1, 0, 3, 2, 5, 4]] -= 0.06  # a scanner on which everyone looks six years older
    found = api.predict(study, cohort, other_study=True)
    assert set(found.table["split"]) == {"new"} and found.comparison.people == 80
    means = found.table.groupby("group")[["gap", "gap_corrected"]].mean().loc[["control", "=patient"]]
    np.testing.assert_allclose(means, [[6, 0], [16, 10]], rtol=0.15, atol=0.2)

    unnamed = api.predict(study, replace(cohort, scans=cohort.scans.drop(columns="group")), other_study=True)
    assert set(unnamed.table["adjusted_for"]) == {"age sex mean_fd"} and "--controls all" in " ".join(unnamed.notes)
    with pytest.raises(InputError, match="--controls one of"):
        api.predict(study, cohort, other_study=True, controls="nobody")


@pytest.mark.parametrize("differs", ["sex", "age"])
def test_strangers_with_the_runs_ids_are_refused(study, invented, differs):
    scans = invented().scans[:8]
    other = {"sex": scans["sex"].map({"F": "M", "M": "F"}), "age": scans["age"] + 26}
    retests = replace(invented(8, seed=1), scans=scans)
    assert "new" not in set(api.predict(study, retests).table["split"])
    with pytest.raises(InputError, match="--other-study"):
        api.predict(study, replace(retests, scans=scans.assign(**{differs: other[differs]})))


def test_a_known_sites_gaps_do_not_depend_on_the_batch(study, invented):
    cohort = strangers(invented(40, seed=1))
    whole, few = (api.predict(study, each).table[:3] for each in (cohort, cohort.take(np.arange(3))))
    np.testing.assert_allclose(whole[["gap_corrected", "centile"]], few[["gap_corrected", "centile"]], atol=1e-3)


@pytest.mark.parametrize("other_study", [False, True])
def test_the_runs_scans_are_known_under_new_ids(study, invented, other_study):
    found, own = api.predict(study, strangers(invented()), other_study=other_study), study.predictions
    assert list(found.table["split"]) == list(own["split"]) and "under another id" in " ".join(found.notes)
    np.testing.assert_allclose(found.table["gap_corrected"], own["gap_corrected"], atol=1e-3)


def test_a_relative_of_someone_in_training_is_marked_and_not_compared(study, invented):
    families = study.predictions.groupby("split")["family"].first()
    cohort = strangers(invented(4, seed=1), family=[families["train"].upper(), families["test"], "g", None])
    found = api.predict(study, cohort)
    assert list(found.table["split"]) == ["relative", "new", "new", "new"]
    assert found.comparison.people == 3 and any("Relatives" in note for note in found.notes)


def test_unlike_scans_are_refused_and_a_few_odd_ones_flagged(study, invented):
    cohort, order = strangers(invented(30, seed=1)), [0, 2, 4, 1, 3, 5]
    shuffled = cohort.matrices[:, order][:, :, order]
    with pytest.raises(InputError, match="another order of regions"):
        api.predict(study, replace(cohort, matrices=shuffled))
    assert api.predict(study, replace(cohort, matrices=shuffled), allow_unlike=True).table["outlying"].all()
    southern = (cohort.scans["site"] == "south").to_numpy()[:, None, None]
    with pytest.raises(InputError, match="the scans of south are unlike"):
        api.predict(study, replace(cohort, matrices=np.where(southern, shuffled, cohort.matrices)))
    youngest = cohort.ages.argmin()
    cohort.matrices[youngest] = cohort.matrices[youngest][order][:, order] * 2 - np.eye(6)
    cohort.matrices[youngest] = cohort.matrices[youngest].clip(-1, 1)
    assert list(np.flatnonzero(api.predict(study, cohort).table["outlying"])) == [youngest]


def test_no_input_and_no_file_of_a_run_is_overwritten(study, invented, command, tmp_path):
    run = shutil.copytree(study.path, tmp_path / "run")
    save_cohort(strangers(invented(8, seed=1)), tmp_path / "new")
    (tmp_path / "link.csv").symlink_to(tmp_path / "new/regions.csv")
    for out in ("new/scans.csv", "new/matrices.npy", "link.csv", "run/predictions.tsv", "new/../run/split.tsv"):
        before = (tmp_path / out).read_bytes()
        assert "never overwritten" in command(
            "predict", run, tmp_path / "new", "--out", tmp_path / out, "--overwrite", status=2
        )
        assert (tmp_path / out).read_bytes() == before
    for _ in range(2):
        command("predict", run, tmp_path / "new", "--out", run / "new.tsv", "--overwrite")


def test_one_scan_of_z_does_not_pass_for_r(invented, small, tmp_path):
    cohort = invented(30)
    z = np.arctanh(cohort.matrices * (1 - np.eye(6, dtype=np.float32)))
    z[1:, 0, 2] = z[1:, 2, 0] = 1.2
    run = api.run(replace(cohort, matrices=z), out=tmp_path / "run", loops=0, train_group="all", settings=small)
    first = replace(cohort, matrices=z).take(np.arange(1))
    with pytest.raises(InputError, match="held Fisher z"):
        api.predict(run, first)
    found = api.predict(run, first, values="z", allow_unlike=True).table["predicted_age"][0]
    assert found == pytest.approx(run.predictions["predicted_age"][0], abs=1e-3)


def test_missing_edges_are_the_training_mean(study, invented):
    cohort, training = invented().take(np.arange(2)), study.predictions["in_training"].to_numpy()
    holed, filled = cohort.matrices.copy(), cohort.matrices.copy()
    holed[:, 0, 1:] = holed[:, 1:, 0] = np.nan
    filled[:, 0] = filled[:, :, 0] = invented().matrices[training].mean(0)[0]
    ages = [api.predict(study, replace(cohort, matrices=each)).table["predicted_age"] for each in (holed, filled)]
    np.testing.assert_allclose(*ages, atol=1e-3)


def test_unknown_and_outlying_ages_and_motion_are_told(study, invented):
    cohort = invented(3, seed=1)
    scans = cohort.scans.assign(subject=list("abc"), family=None, age=[np.nan, 9, 50], mean_fd=[0.1, 0.1, 0.9])
    found = api.predict(study, replace(cohort, scans=scans))
    assert list(found.table["gap"].isna()) == [True, False, False] and found.table["predicted_age"].notna().all()
    assert found.comparison.scans == 2 and found.comparison.refined_minus_parent.interval is None
    assert list(found.table["extrapolated"])[1]
    for words in ("no exact age", "outside the training ages", "--max-fd 0.4"):
        assert any(words in note for note in found.notes)


def test_other_regions_or_another_kind_of_connectivity_are_refused(study, invented):
    cohort = invented(2)
    with pytest.raises(InputError, match="lacks Insula_L"):
        api.predict(study, replace(cohort, regions=cohort.regions.replace("Insula_L", "Cuneus_L")))
    with pytest.raises(InputError, match="trained on pearson"):
        api.predict(study, cohort, connectivity="partial")


def test_a_file_is_replaced_only_on_request(study, invented, command, tmp_path):
    cohort, out = invented(8, seed=1), tmp_path / "gaps.csv"
    scans = cohort.scans.assign(subject=[f"@{n}" for n in range(8)], family=None)
    save_cohort(replace(cohort, scans=scans), tmp_path / "new")
    out.write_text("mine")
    arguments = "predict", study.path, tmp_path / "new", "--out", out
    assert "--overwrite" in command(*arguments, status=2)
    assert out.read_text() == "mine"
    assert "8 scans of 8 people" in command(*arguments, "--overwrite")
    assert pd.read_csv(out)["subject"][0] == "'@0"


@pytest.mark.parametrize("name", [weights_file(0), "regions.tsv", "split.tsv", "calibration.json", "controls.tsv"])
@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:-1] + b"\xff"])
def test_a_damaged_file_is_named(study, invented, tmp_path, name, damage):
    path = shutil.copytree(study.path, tmp_path / "run") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        api.predict(tmp_path / "run", invented(2))


def test_weights_that_cannot_be_read_are_named_when_resuming_too(study, tmp_path):
    folder, settings = RunFolder(tmp_path), RunFolder(study.path).manifest.settings
    folder.write_bytes(weights_file(0), (study.path / weights_file(0)).read_bytes()[:-9])
    with pytest.raises(InputError, match="safetensors is damaged"):
        folder.network(weights_file(0), settings, settings.discovery_seeds)


def test_a_users_module_is_imported_only_when_named_again(invented, small, tmp_path, monkeypatch):
    source = "from torch import nn\nMine = lambda n: nn.Sequential(nn.Flatten(), nn.Linear(n * n, 1))\n"
    (tmp_path / "own_predictor.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    run = api.run(
        invented(30), out=tmp_path / "run", loops=0, predictor="own_predictor:Mine", train_group="all", settings=small
    )
    del sys.modules["own_predictor"]
    with pytest.raises(InputError, match="--predictor own_predictor:Mine"):
        api.predict(run, invented(30))
    assert "own_predictor" not in sys.modules
    found = api.predict(run, invented(30), predictor="own_predictor:Mine")
    np.testing.assert_allclose(found.table["predicted_age"], run.predictions["predicted_age"], atol=1e-4)
