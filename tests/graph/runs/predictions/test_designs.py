"""Cohorts at the edge of what is allowed, through the command line."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graph import api
from graph.runs.folder import RunFolder
from tests.servers.papers import paper


def test_the_smallest_cohort_runs_and_says_that_its_correction_is_rough(invented, run_on, tmp_path):
    cohort = invented(15)
    assert "So few give a rough fit" in run_on(replace(cohort, scans=cohort.scans[["subject", "age"]]), "--loops", 0)
    table = api.Run(tmp_path / "run").predictions
    assert table["gap_corrected"].notna().sum() == 4 and table["centile"].isna().all()


def test_one_age_for_all_is_refused_before_training(invented, run_on, tmp_path):
    cohort = invented(30)
    assert "is aged 30" in run_on(replace(cohort, scans=cohort.scans.assign(age=30)), "--loops", 0, status=2)
    assert not (tmp_path / "run").exists()


def test_unknown_labels_predict_and_raise_no_anatomical_question(invented, run_on, tmp_path):
    cohort = replace(invented(60), regions=pd.DataFrame({"name": [f"00{n}" for n in range(6)]}), invented=True)
    (papers := tmp_path / "papers.jsonl").write_text(paper(1).model_dump_json())
    assert "No region's label was recognised" in run_on(cohort, "--loops", 1, "--literature", papers)
    topics = [inquiry.knowledge.topic for inquiry in RunFolder(tmp_path / "run").inquiries()]
    assert topics and not any(topic.a for topic in topics)
    assert api.predict(tmp_path / "run", cohort).comparison.refined_mae < 5


def test_a_pipelines_folder_from_check_to_predict(invented, run_on, command, tmp_path):
    cohort, root = invented(40), tmp_path / "cohort"
    cohort.matrices[::2, 5] = cohort.matrices[::2, :, 5] = np.nan  # a parcel that the run drops
    cohort.matrices[1, 4] = cohort.matrices[1, :, 4] = np.nan  # and one that it fills
    names = cohort.regions["name"]
    for subject, matrix in zip(cohort.scans["subject"], cohort.matrices, strict=True):
        (func := root / f"derivatives/xcp_d/sub-{subject}/func").mkdir(parents=True)
        relmat = func / f"sub-{subject}_task-rest_seg-Mine_stat-pearsoncorrelation_relmat.tsv"
        pd.DataFrame(matrix, names, names).to_csv(relmat, sep="\t", na_rep="n/a", index_label="Node")
        motion = f"trans_x\tframewise_displacement\n0\t{0.9 if subject == '040' else 0.1}\n"
        (func / f"sub-{subject}_task-rest_motion.tsv").write_text(motion)
    people = pd.DataFrame({"participant_id": "sub-" + cohort.scans["subject"], "age": cohort.ages})
    people.to_csv(root / "participants.tsv", sep="\t", index=False)

    assert "39 of 39 people; 1 excluded" in command("check", root, "--max-fd", 0.5)
    run_on(root, "--loops", 0, "--max-fd", 0.5)
    command("predict", tmp_path / "run", root, "--out", tmp_path / "all.tsv")
    table, own = pd.read_csv(tmp_path / "all.tsv", sep="\t"), api.Run(tmp_path / "run").predictions
    assert list(table["split"]) == [*own["split"], "new"]
    np.testing.assert_allclose(table["predicted_age"][:39], own["predicted_age"], atol=1e-3)
