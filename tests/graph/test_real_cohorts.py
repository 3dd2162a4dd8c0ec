"""The whole loop on the real cohorts and abstracts."""

from dataclasses import replace

import numpy as np
import pytest

from graph import api
from graph.launch import Launcher
from graph.settings import resolve
from model.cohort.load import load_cohort
from model.errors import InputError
from tools.literature.formats.files import read_papers

pytestmark = pytest.mark.shared
SHORT = {"loops": 1, "model": {"seeds": 3, "max_steps": 60}}


def run(shared, cohort, out, findings=True):
    agent = {"literature": str(shared / "literature/abstracts.jsonl.gz")}
    agent |= {"findings": str(shared / "literature/labels.jsonl")} if findings else {}
    return Launcher().start(resolve(SHORT, {"cohort": str(shared / "cohorts" / cohort), "agent": agent}), out)


def default_mode(folder):
    return next(
        inquiry.knowledge
        for inquiry in folder.inquiries()
        if inquiry.knowledge.topic.a == inquiry.knowledge.topic.b == "default_mode"
    )


@pytest.mark.parametrize(("cohort", "findings"), [("fcp", True), ("nki", False)])
def test_default_mode_connectivity_falls_with_age_on_verbatim_evidence(shared, tmp_path, cohort, findings):
    folder = run(shared, cohort, tmp_path, findings)
    assert (default_mode(folder).status, default_mode(folder).direction) == ("directional", "decrease")
    papers = {paper.pmid: paper for paper in read_papers(shared / "literature/abstracts.jsonl.gz")}
    for item in (item for inquiry in folder.inquiries() for item in inquiry.knowledge.evidence):
        assert item.quote in papers[item.pmid].title or item.quote in papers[item.pmid].abstract


def test_on_young_adults_the_longitudinal_analyses_run_and_ageing_is_out_of_scope(shared, tmp_path):
    folder = run(shared, "slim", tmp_path, findings=False)
    assert not [record.variable for record in folder.records() if record.outcome == "unavailable"]
    assert default_mode(folder).out_of_scope and folder.summary.selected_loop == 0


def test_sites_that_training_never_saw_pass_predict_and_another_order_does_not(shared, tmp_path):
    cohort = load_cohort(shared / "cohorts/fcp")
    apart = cohort.scans["site"].isin(["ICBM", "Milwaukee", "Oulu"]).to_numpy()
    trained, new = (cohort.take(np.flatnonzero(rows)) for rows in (~apart, apart))
    run = api.run(trained, out=tmp_path / "run", loops=0, settings={"model": {"architecture": "linear"}})
    table = api.predict(run, new).table
    assert set(table["split"]) == {"new"} and table["outlying"].mean() < 0.05
    means = table.groupby("site")[["gap", "gap_corrected"]].mean().abs().max()
    assert means["gap_corrected"] < 0.5 and means["gap"] > 5
    with pytest.raises(InputError, match="another order"):
        api.predict(run, replace(new, matrices=new.matrices[:, ::-1, ::-1]))
