"""Folders as the pipelines leave them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

RELMAT = "_space-MNI_seg-Mine_stat-pearsoncorrelation_relmat.tsv"


def xcp_d(study, run="task-rest", matrices=None, ending=RELMAT, session="", fd=None):
    study.table("participants.tsv")
    for subject, matrix in zip(study.ids, study.r if matrices is None else matrices, strict=True):
        stem = "_".join(filter(None, [f"sub-{subject}", session, run]))
        stem = f"derivatives/xcp_d/sub-{subject}/{session}/func/{stem}"
        study.write(stem + ending, study.labelled(matrix))
        if fd is not None:
            study.write(f"{stem}_motion.tsv", f"trans_x\tframewise_displacement\n0\tn/a\n0\t{fd}\n0\t{fd}\n")


@pytest.mark.parametrize("path", ["", "derivatives/xcp_d"])
def test_xcp_d_from_the_dataset_or_the_derivative(study, path):
    xcp_d(study, fd=0.25)
    xcp_d(study, "task-memory", study.r[::-1])
    rows = [f"{place}\t{name}\tSalience" for place, name in enumerate(study.names, 1)]
    study.write(
        "derivatives/xcp_d/atlases/atlas-Mine/atlas-Mine_dseg.tsv", "\n".join(["index\tlabel\tnetwork_label", *rows])
    )
    cohort = study.loads_right(path)
    assert set(cohort.regions["network"]) == {"Salience"}
    assert set(cohort.scans["mean_fd"]) == {0.25}


def test_several_atlases_tasks_or_versions_need_a_choice(study):
    xcp_d(study, "task-a", ending="_seg-Mine_desc-simple_relmat.tsv")
    xcp_d(study, "task-a", study.r[::-1], "_seg-Mine_desc-simple+gsr_relmat.tsv")
    xcp_d(study, "task-b", study.r[::-1], "_seg-Mine_desc-simple_relmat.tsv")
    xcp_d(study, "task-a", study.r[::-1], "_seg-Other_desc-simple_relmat.tsv")
    study.refuses("--atlas one of: Mine, Other")
    study.refuses("no atlas is called 'Third'", atlas="Third")
    study.refuses("--task one of: a, b", atlas="mine")
    study.refuses(r"--match one of: desc-simple, desc-simple\+gsr", atlas="mine", task="a")
    study.loads_right(atlas="mine", task="a", match=("desc-simple",))


def test_runs_are_averaged_in_z_without_their_concatenation(study):
    xcp_d(study, "task-rest_run-1", fd=0.1)
    xcp_d(study, "task-rest_run-2", study.later, fd=0.5)
    xcp_d(study, "task-rest", np.ones_like(study.r))
    cohort = study.load()
    np.testing.assert_allclose(
        cohort.matrices, np.tanh((study.z + np.arctanh(study.later * (1 - np.eye(6)))) / 2), atol=1e-5
    )
    np.testing.assert_allclose(cohort.scans["mean_fd"], 0.3)
    excluded = study.loads_right(max_fd=0.2).excluded
    assert len(excluded) == 20
    assert excluded[0].scan == f"001, derivatives/xcp_d/sub-001/func/sub-001_task-rest_run-2{RELMAT}"


def test_ages_from_session_tables(study):
    xcp_d(study, session="ses-1")
    xcp_d(study, matrices=study.later, session="ses-2")
    assert any("one age for several sessions" in note for note in study.load().notes)
    for subject, age in zip(study.ids, study.ages, strict=True):
        later = "n/a" if subject == "001" else age + 2
        study.write(f"sub-{subject}/sub-{subject}_sessions.tsv", f"session_id\tage\nses-1\t{age}\nses-2\t{later}\n")
    cohort = study.load("derivatives/xcp_d")
    second = (cohort.scans["session"] == "2").to_numpy()
    np.testing.assert_array_equal(cohort.ages[second], study.ages[1:] + 2)
    np.testing.assert_allclose(cohort.matrices[second], study.later[1:], atol=1e-6)
    assert [one.scan for one in cohort.excluded] == ["001 session 2"]


def test_one_age_column_a_visit(study):
    xcp_d(study, session="ses-wave1")
    xcp_d(study, session="ses-wave2")
    ages = {"AgeCog_W1": 1, "AgeCog_W2": 2, "AgeMRI_W1": study.ages, "AgeMRI_W2": study.ages + 4, "AgeMRI_W3": "n/a"}
    study.write("participants.tsv", pd.DataFrame({"participant_id": study.ids} | ages).to_csv(sep="\t", index=False))
    cohort = study.load()
    np.testing.assert_array_equal(cohort.ages.reshape(20, 2), np.c_[study.ages, study.ages + 4])
    assert not cohort.excluded
    assert set(study.loads_right(columns={"age": "AgeMRI_W1"}).scans["session"]) == {"wave1"}


def test_files_without_rows_and_rows_without_files_are_listed(study):
    xcp_d(study)
    study.table("participants.tsv", subject=[*range(1, 20), 99])
    assert {(one.scan, one.reason) for one in study.load().excluded} == {
        ("sub-020", "no row in the scan table"),
        ("99", "no file"),
    }


def test_giga_connectome_with_its_own_diagonal(study):
    study.table("participants.tsv")
    for subject, matrix in zip(study.ids, study.r, strict=True):
        stem = f"sub-{subject}/func/sub-{subject}_task-rest"
        own = pd.DataFrame(matrix - np.diag(np.linspace(0.3, 0.6, 6))).to_csv(sep="\t", index=False)
        study.write(f"{stem}_seg-Mine_meas-PearsonCorrelation_desc-denoiseSimple_relmat.tsv", own)
        study.write(f"{stem}_desc-denoiseSimple_timeseries.json", json.dumps({"MeanFramewiseDisplacement": 0.2}))
    assert set(study.loads_right().scans["mean_fd"]) == {0.2}


@pytest.mark.parametrize("matrices", [True, False])
def test_halfpipe(study, matrices):
    study.table("participants.tsv")
    study.write("atlas/atlas-Combined_dseg.tsv", "".join(f"{at}\t{name}\n" for at, name in enumerate(study.names, 1)))
    for subject, series in zip(study.ids, study.series, strict=True):
        stem = f"sub-{subject}/func/sub-{subject}_task-rest_feature-corr_atlas-mine"
        study.write(f"{stem}_timeseries.json", json.dumps({"FDMean": 0.1}))
        files = {"timeseries": series, "desc-covariance_matrix": np.cov(series.T)}
        for ending, array in (
            files | {"desc-correlation_matrix": np.corrcoef(series.T)} if matrices else files
        ).items():
            np.savetxt(study.folder / f"{stem}_{ending}.tsv", array, delimiter="\t")
    cohort = study.loads_right(max_fd=0.2)
    assert (list(cohort.regions["name"]), cohort.stored_as) == (study.names, "r" if matrices else "time series")


@pytest.mark.parametrize("stacked", [True, False])
def test_conn(study, stacked):
    study.table(subject=range(120, 100, -1))
    names = [f"{'atlas' if place < 4 else 'networks'}.{name}" for place, name in enumerate(study.names)]
    z = np.concatenate([np.where(np.eye(6), np.nan, study.z), np.full((20, 6, 1), 0.3)], axis=2)
    centres = np.empty(7, dtype=object)
    centres[:] = [np.array([place, 2.0, 3.0]) for place in range(7)]
    rest = {"names": np.array(names, object), "names2": np.array([*names, "Grey Matter"], object), "xyz": centres}
    files = {"": np.moveaxis(z, 0, -1)} if stacked else {f"Subject{at:03d}_": one for at, one in enumerate(z, 1)}
    for part, array in files.items():
        savemat(
            study.write(f"results/firstlevel/RRC/resultsROI_{part}Condition001.mat", ""),
            {"Z": array, "SE": array} | rest,
        )
    assert list(study.loads_right().regions["x"]) == list(range(6))
    np.testing.assert_allclose(study.load(atlas="atlas").matrices, study.r[:, :4, :4], atol=1e-6)
    study.write("results/firstlevel/RRC/resultsROI_Condition002.mat", "another")
    study.refuses("--match one of: Condition001, Condition002")
    study.loads_right(match=("Condition001",))


def test_a_run_number_is_not_a_subject(study):
    study.ids = [str(number) for number in range(1, 21)]
    study.files("{}_run_1.txt", np.savetxt)
    np.savetxt(study.folder / "777_run_1.txt", study.r[5])
    assert any("777_run_1.txt" in note for note in study.loads_right().notes)


def test_two_versions_of_a_named_file_need_a_choice(study):
    study.files("{}_noGSR.txt", np.savetxt, study.r[::-1]).files("{}_GSR.txt", np.savetxt)
    study.refuses("one scan has several files: 001_GSR.txt, 001_noGSR.txt")
    study.loads_right(match=("GSR",))


def test_sessions_in_plain_names(study):
    study.files("{}_s1.txt", np.savetxt).files("{}_s2.txt", np.savetxt, study.later)
    study.table(session=[1] * 10 + [2] * 10)
    np.testing.assert_allclose(study.load().matrices, [*study.r[:10], *study.later[10:]], atol=1e-6)


def test_a_folder_with_nothing_to_read(study):
    study.refuses("no such file or folder", "absent")
    study.refuses("found no scan table")
    study.table()
    study.refuses("found no scans")
