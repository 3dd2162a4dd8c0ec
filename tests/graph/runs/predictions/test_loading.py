"""What a run makes of the loader's notes, and of several groups."""

import json
from dataclasses import replace

import numpy as np

from graph import api


def test_notes_reach_the_terminal_the_folder_and_the_report_without_ids(run_on, invented, tmp_path):
    cohort = invented(60)
    cohort.matrices[7, 0] = cohort.matrices[7, :, 0] = np.nan
    printed = run_on(replace(cohort, scans=cohort.scans.replace({"008": "PERSON8"})), "--loops=0")
    run, note = tmp_path / "run", "Missing parcels are filled with the training mean in 1 scans."
    assert note in api.Run(run).notes
    for text in (printed, (run / "run.json").read_text(), (run / "report.html").read_text()):
        assert note in text
        assert "PERSON8" not in text
    assert "training mean, in 1 of the scans." in (run / "exports/methods.txt").read_text()
    assert any("PERSON8" in note for note in api.check(tmp_path / "cohort")["notes"])


def test_several_groups_stop_a_new_run_but_not_one_that_has_begun(run_on, command, invented, tmp_path):
    assert "--train-group all" in run_on(invented(60), "--loops=0", status=2, group=None)
    assert not (tmp_path / "run").exists()
    run_on(None, "--loops=0")
    manifest = json.loads((tmp_path / "run/run.json").read_text())
    assert manifest["subjects"]["others"] == 0
    manifest["settings"]["split"]["train_group"] = None
    (tmp_path / "run/run.json").write_text(json.dumps(manifest))
    command("run", "--resume", tmp_path / "run")
