"""The real samples, and folders rebuilt from real listings."""

import shutil

import numpy as np
import pandas as pd
import pytest

from model.cohort.reading.labels import read_labels

pytestmark = pytest.mark.shared
HALFPIPE = "halfpipe/sub-10159_task-rest_feature-corrMatrix1_atlas-schaefer400"


@pytest.fixture
def formats(shared):
    return shared / "formats"


def one_scan(study, path, **settings):
    study.write("scans.csv", f"subject,file\n1,{path}\n")
    return study.load(require_age=False, **settings)


@pytest.mark.parametrize(("name", "shape"), [("nki", (196, 94)), ("fcp", (528, 82)), ("slim", (960, 90))])
def test_cohorts(study, shared, name, shape):
    cohort = study.load(shared / "cohorts" / name)
    assert cohort.matrices.shape[:2] == shape
    off = ~np.eye(shape[1], dtype=bool)
    stored = np.load(shared / "cohorts" / name / "matrices.npy")
    np.testing.assert_allclose(np.nan_to_num(cohort.matrices[:, off]), stored[:, off], atol=5e-4)


def test_two_routes_to_one_abide_matrix(study, formats):
    series, matrix = (
        one_scan(study, formats / name) for name in ("Pitt_0050003_rois_ho.1D", "50003_ho_correlation.mat")
    )
    np.testing.assert_allclose(series.matrices, matrix.matrices, atol=0.06)
    assert series.matrices.shape == (1, 111, 111)


def test_two_routes_to_one_halfpipe_matrix(study, formats):
    series = one_scan(study, formats / f"{HALFPIPE}_timeseries.tsv.gz", layout="time-by-region")
    folder = study.load(formats / "halfpipe", require_age=False)
    np.testing.assert_allclose(series.matrices, folder.matrices, atol=1e-5)
    assert np.isnan(folder.matrices[0, 0]).sum() == 28
    assert folder.scans.loc[0, ["subject", "age", "group"]].tolist() == ["sub-10159", 30, "CONTROL"]
    assert folder.scans["mean_fd"][0] == pytest.approx(0.162, abs=1e-3)


def test_fisher_z_zero_diagonal_and_cifti(study, formats):
    off = ~np.eye(160, dtype=bool)
    slim = one_scan(study, path := formats / "slim/1001_s1_d160_GSR.txt", regions=formats / "slim/regions.csv")
    np.testing.assert_allclose(slim.matrices[0][off], np.tanh(np.loadtxt(path))[off], atol=1e-6)
    umcd = study.load(formats / "umcd", require_age=False)
    np.testing.assert_allclose(
        umcd.matrices[0], np.loadtxt(next(formats.glob("umcd/*matrix*"))) + np.eye(188), atol=1e-6
    )
    assert umcd.regions["name"][0] == "Brain-Stem"
    cifti = one_scan(study, formats / "example.pconn.nii", regions=formats / "atlases/atlas-4S156Parcels_dseg.tsv")
    assert cifti.regions["name"][0] == "LH_Vis_1"
    assert not any("matched in order" in note for note in cifti.notes)


def test_label_tables(formats):
    counts = [116, 156, 360, 333, 19, 100, 400, 50, 246, 132, 162, 82, 112, 264]
    tables = [read_labels(path) for path in sorted((formats / "atlases").iterdir())]
    assert [len(table) for table in tables] == counts
    assert [tables[place]["name"][0] for place in (0, 9)] == ["Precentral_L", "FP r (Frontal Pole Right)"]


@pytest.mark.parametrize(
    ("dataset", "sessions", "scans"), [("ds004856_DLBS", "123", None), ("ds003592", "1", None), ("7t_trt", "12", 44)]
)
def test_participant_tables(study, formats, dataset, sessions, scans):
    shutil.copytree(formats / "bids" / dataset, study.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    study.folder.chmod(0o700)
    table = pd.read_csv(study.folder / "participants.tsv", sep="\t")
    ages = table.filter(regex=r"^(age|AgeMRI_W\d|age_at.*)$").apply(pd.to_numeric, errors="coerce")
    for subject in table["participant_id"]:
        for session in sessions:
            name = f"{subject}_ses-{'wave' * ('DLBS' in dataset)}{session}_task-rest_relmat.tsv"
            study.write(f"derivatives/{name}", "1\t0.1\t0.2\n0.1\t1\t0.3\n0.2\t0.3\t1\n")
    cohort = study.load()
    assert len(cohort) == (scans or ages.notna().sum().sum())
    assert set(cohort.ages) == set(ages.stack().dropna())


@pytest.mark.parametrize(
    ("listing", "choice", "scans"),
    [
        ("xcp_d_older", {"atlas": "Tian"}, 1),
        ("giga_connectome", {"atlas": "Schaefer20187Networks100Parcels", "task": "selectivestopsignaltask"}, 2),
    ],
)
def test_listings(study, formats, listing, choice, scans):
    study.write("participants.tsv", "participant_id\tage\nsub-1\t30\nsub-20\t40\n")
    for name in (formats / "names" / f"{listing}.txt").read_text().split():
        study.write(name, study.labelled(study.r[0]) if name.endswith("mat.tsv") else "filler")
        if name.endswith("_dseg.tsv"):
            study.write(name, "label\n" + "\n".join(study.names))
    study.refuses("--atlas one of")
    np.testing.assert_allclose(study.load(require_age=False, **choice).matrices, study.r[[0] * scans], atol=1e-6)


def test_the_listing_of_a_run_without_atlases(study, formats):
    study.write("participants.tsv", "participant_id\tage\nsub-01\t30\n")
    for name in (formats / "names/xcp_d.txt").read_text().split():
        if "." in name:
            study.write(name, "filler")
    study.refuses("Run XCP-D again with --atlases")
