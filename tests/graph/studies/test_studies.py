"""A small version of each study."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from graph import api
from graph.runs.folder import RunFolder, weights_file
from graph.runs.inputs import read_cohort
from graph.settings import resolve
from graph.studies import ablations, baselines, controls, discovery, planted, transfer
from graph.studies.exports import write_table
from graph.studies.literature import is_held_out
from graph.studies.repeat import Repeat
from graph.studies.trajectory import follow
from model.cohort.save import save_cohort
from model.errors import InputError
from tools.literature.store import cache_folder
from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import SimulationSettings
from tools.sources.export import cohort_effects


def written(study, table, path):
    write_table(RunFolder(path), table, study.settings, None)
    for name in ("table.md", "table.tex", "paired.csv", "figure.png"):
        assert (path / f"{table.prefix}{name}").stat().st_size
    return pd.read_csv(path / f"{table.prefix}table.csv", index_col="method")


def test_a_cell_takes_the_same_path_as_a_run(demo_run, quick):
    """It measures only the variables that the literature can answer for."""
    knowledge = tuple(inquiry.knowledge for inquiry in demo_run.inquiries())
    repeat = Repeat(resolve(quick), "", demo_run.read_bytes(weights_file(0)), guiding=knowledge)
    with repeat.opened() as (run, _):
        path = follow(run)
        assert [loop.revisions for loop in path.state.history] == [loop.revisions for loop in demo_run.loops()]
        last = weights_file(demo_run.summary.selected_loop)
        assert path.promotions
        assert run.folder.read_bytes(last) == demo_run.read_bytes(last)
        assert 0 < len(list(run.folder.records(1))) < len(list(demo_run.records(1))) / 5


def test_held_out_papers_never_reach_the_loop(repeat):
    guiding, held = (
        {item.pmid for record in records for item in record.evidence} for records in (repeat.guiding, repeat.held_out)
    )
    assert held and guiding and not held & guiding
    assert all(is_held_out(pmid, 0.2) for pmid in held)
    with repeat.opened() as (run, _):
        assert {item.pmid for record in run.knowledge(()).values() for item in record.evidence} == guiding


def test_baselines(study, tmp_path):
    small = study("baselines", "mean", "ridge")
    (found,) = baselines.conduct(small)
    table = written(small, found, tmp_path)
    assert list(table.index) == ["Predict the mean", "Ridge", "XAI-Refine's parent"]
    assert table.mae["Ridge"] < table.mae["Predict the mean"]
    assert pd.isna(table.confirmation["Predict the mean"]) and table.faithfulness["Ridge"] == 1
    assert table.csr["Ridge"] != table.csr_guiding["Ridge"]
    assert "penalty" in found.results["ridge"][0].choice


def test_controls(study, tmp_path):
    small = study("controls", "parent", "sham", "opposite")
    end_to_end, scheduled = (written(small, table, tmp_path) for table in controls.conduct(small))
    assert list(end_to_end.index) == ["Prediction only", "Sham", "Opposite direction", "XAI-Refine"]
    assert end_to_end.promoted["XAI-Refine"] == end_to_end.tried["Opposite direction"] == 1
    assert end_to_end.mae["Sham"] == end_to_end.mae["Prediction only"] != end_to_end.mae["XAI-Refine"]
    assert end_to_end.progress["XAI-Refine"] > end_to_end.progress["Opposite direction"]
    assert pd.isna(end_to_end.progress["Prediction only"])
    assert scheduled.loc["Prediction only", ["ntgc", "notc", "ppr"]].tolist() == [0, 0, 1]
    assert scheduled.ntgc["XAI-Refine"] > max(0, scheduled.ntgc["Opposite direction"])
    assert scheduled.promoted["Opposite direction"] == 1


def test_discovery(study, tmp_path):
    small = study("discovery")
    table = written(small, discovery.conduct(small)[0], tmp_path)
    single, multi, full = table.claims
    assert single == 8 >= multi >= full > 0  # 1% of 780 edges
    assert table.confirmation.between(0, 1).all() and table.faithfulness.min() > 0.5


def test_ablations_and_the_unblinded_cache(study, repeat, tmp_path):
    def cached():
        return {path: path.stat().st_size for path in cache_folder().rglob("*.jsonl")}

    small, before = study("ablations", "blinding"), cached()
    table = written(small, ablations.conduct(small)[0], tmp_path)
    assert list(table.index) == ["XAI-Refine", "w/o model-blind questions"]
    assert cached() == before

    def questions(pattern):
        folder = RunFolder(next(small.folder.path.glob(f"literature/{pattern}-*")))
        return [(inquiry.knowledge.question, inquiry.attempts[0].query) for inquiry in folder.inquiries()]

    assert any("finds that it decreases" in text and "decline" in query for text, query in questions("unblinded"))
    assert not any("model finds" in text or "decline" in query for text, query in questions("blind"))


def test_planted(study, tmp_path):
    small = study("planted", "true", "empty")
    table = written(small, planted.conduct(small)[0], tmp_path)
    figures, true = json.loads(small.folder.read_bytes("planted.json")), table.loc["True literature"]
    assert true.twin_mae < true.parent_mae and true.wrong == 0
    assert figures["gap_closed"] == pytest.approx((true.sham_mae - true.mae) / (true.parent_mae - true.twin_mae))
    assert figures["gap_closed"] > 0
    assert figures["empty_literature_promotions"] == 0 and table.mae_ratio["Empty literature"] == 1
    assert figures["wrong_direction"] is figures["false_literature_mae_ratio"] is None


def test_a_job_has_one_thread_and_gives_the_others_back(study):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        (result,) = study("controls").workers.start({"threads": lambda: bytes([torch.get_num_threads()])})
        assert (result, torch.get_num_threads()) == (("threads", b"\x01"), 2)
    finally:
        torch.set_num_threads(before)


def test_transfer(tmp_path):
    cohort = simulate_cohort(SimulationSettings(people=260, visits=1, effect=2, artefact=0, split_by_site=False), 0)
    ages, number = cohort.ages, np.arange(len(cohort))
    site = np.where((ages < 60) & (number % 3 > 0), number % 3, 3 + number % 4)
    offsets = np.triu(np.random.default_rng(0).normal(0, 0.03, (7, 40, 40)), 1).astype(np.float32)
    cohort = replace(cohort, matrices=cohort.matrices + (offsets + offsets.mT)[site])
    save_cohort(replace(cohort, scans=cohort.scans.assign(site=[f"site-{n}" for n in site])), tmp_path / "cohort")
    cohort_effects(simulate_cohort(SimulationSettings(visits=1, effect=2, artefact=0), 1)).to_csv(
        tmp_path / "table.csv"
    )
    (config := tmp_path / "settings.toml").write_text('model.architecture = "linear"')
    options = {"effects": [tmp_path / "table.csv"], "workers": 1, "config": config}
    study = api.study("transfer", tmp_path / "cohort", out=tmp_path / "study", seeds=1, **options)
    figures = json.loads((study.path / "transfer.json").read_text())
    assert figures["refined"]["mae"] < min(figures[row]["mae"] for row in ("parent", "shuffled", "site_centred"))
    assert figures["refined"]["within_site_r"] > figures["parent"]["within_site_r"]

    scans = read_cohort(study.settings.run).scans
    split = np.array(transfer.draw(scans, len(scans), study.settings.run))
    seen, unseen = scans[np.isin(split, ["train", "validation"])], scans[split == "test"]
    assert seen.site.nunique() == 4 and unseen.site.nunique() == 2 and not set(seen.site) & set(unseen.site)
    assert not seen.age.between(60, figures["older_than"]).any()
    with pytest.raises(InputError, match="needs a site column"):
        transfer.eligible(replace(cohort, scans=cohort.scans.drop(columns="site")), study.settings.run)
