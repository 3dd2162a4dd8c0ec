"""For each kind of run, the first screen's and the methods' numbers, worked out again from the run's raw files."""

import json
import re
import shutil
import tarfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from statsmodels.formula.api import ols

from graph import api
from graph.launch import Launcher
from graph.settings import resolve
from tests.own_models import upper
from tests.pages import data_of, first_screen, visible
from tests.small_runs import QUICK, settings_for, small_cohort
from tools.records.revision import Review
from tools.simulate.cohort import simulate_cohort

LINEAR = {"model": {"architecture": "linear"}, "realise": {"null_trials": 2}}
BASELINES = {
    "mean": "guessing the mean age",
    "site_only": "site alone",
    "motion_only": "head motion alone",
    "ridge": "ridge regression",
}


@pytest.fixture(autouse=True)
def no_figures(request, monkeypatch):
    if request.node.get_closest_marker("slow"):
        monkeypatch.setattr("graph.report.write.draw_figures", lambda run, rows: {})


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def table(path):
    return pd.read_csv(path, sep="\t", dtype={"subject": str})


def recomputed(path, rivals=BASELINES):
    """Checks what every finished run must say, and gives its first screen and its methods."""
    page, methods = (path / "report.html").read_bytes(), (path / "exports/methods.txt").read_text()
    first, parts, scans = first_screen(page), sorted(path.glob("fold-*")) or [path], table(path / "predictions.tsv")
    tested = scans.query("split == 'test'")
    before, now = ((tested[name] - tested["age"]).abs().mean() for name in ("parent_predicted_age", "predicted_age"))
    assert f" {now:.2f} years That is the mean absolute error in {tested['subject'].nunique()} people" in first
    assert f"mean absolute error was {now:.2f} years" in methods
    everything = visible(page) + str(data_of(page))
    assert len(page) < 5_000_000 and not [name for name in scans["subject"] if name in everything]

    summaries = [json.loads((part / "summary.json").read_text()) for part in parts]
    kept = [
        record
        for part, summary in zip(parts, summaries, strict=True)
        for record in lines(part / "records.jsonl")
        if record["outcome"] == "promoted" and record["loop"] <= summary["selected_loop"]
    ]
    if kept:
        assert f"from {before:.2f} to {now:.2f} years (difference {now - before:+z.2f};" in first
        assert (
            f"held {len(kept)} revision" in methods and f"before refinement was {now - before:+z.2f} years" in methods
        )
        distinct = kept if parts == [path] else {record["id"].partition("-")[2] for record in kept}
        assert f"More {len(distinct)} revision" in first
    else:
        assert "Nothing was changed" in first
    if trials := [summary["gate_null_trials"] for summary in summaries if summary.get("gate_null_trials")]:
        assert f"Of {sum(each['tried'] for each in trials)} arbitrary revisions" in first
    if "brain_age" in scans:
        baselines_and_confounds(path, parts, scans, first, methods, rivals)
    literature(parts, first, methods)
    return first, methods


def baselines_and_confounds(path, parts, scans, first, methods, rivals):
    tested = scans.query("split == 'test'")
    own = [table(part / "predictions.tsv").query("split == 'test'").reset_index() for part in parts]
    errors = pd.concat(
        table(part / "baselines.tsv").filter(rivals).sub(each["age"], axis=0)
        for part, each in zip(parts, own, strict=True)
    )
    errors, now = errors.abs().mean(), (tested["predicted_age"] - tested["age"]).abs().mean()
    best = rivals[errors.idxmin()]
    assert f"against {errors.min():.2f} for {best} (difference {now - errors.min():+z.2f};" in first
    assert f"strongest baseline ({best}) was {errors.min():.2f} years" in methods
    within = tested[["age", "predicted_age"]] - tested.groupby(list(tested.filter(["site", "fold"])))[
        ["age", "predicted_age"]
    ].transform("mean")
    if tested["site"].nunique() > 1:
        assert f"Within sites, predicted age correlates {within.corr().iloc[0, 1]:z.2f}" in first
    gaps = json.loads((path / "gaps.json").read_text())
    assert all(f"explains {each['share']:.0%} of" in first for each in gaps["confounds"])
    controls = table(path / "controls.tsv") if parts == [path] else tested
    assert f"predictions for {controls['subject'].nunique()} people" in methods


def literature(parts, first, methods):
    inquiries = [each for part in parts for each in lines(part / "inquiries.jsonl")]
    papers = [paper for each in inquiries for attempt in each["attempts"] for paper in attempt["candidates"]]
    if not papers:
        assert "retrieved" not in methods
        return
    reviews = [record["review"] for record in lines(parts[0] / "records.jsonl") if "review" in record]
    vetoed = {pmid for review in reviews for pmid in review["vetoed_papers"]}
    read = {
        paper["pmid"] for paper in papers if paper["dropped_at"] != "validation" and "unread" not in paper["reason"]
    }
    used = {
        item["pmid"]
        for each in inquiries
        for item in each["knowledge"]["evidence"]
        if item.get("kind", "paper") == "paper"
    }
    retrieved = {paper["pmid"] for paper in papers}
    counts = re.search(r"Of (\d+) papers? retrieved, (\d+) \w+ read and (\d+) gave evidence", methods).groups()
    assert list(map(int, counts)) == [len(retrieved), len(read), len(used - vetoed)]
    assert f"of the {len(inquiries) // len(parts):,} questions asked" in first


def stances(path):
    """How many points agree and how many disagree, for a model that was not changed."""
    count = Counter()
    for record in (each for each in lines(path / "records.jsonl") if "admissible" in each):
        aligned, allowed = record["alignment"], record["admissible"]
        if record["variable"]["analysis"] == "association":
            (r,), cohort = aligned["relation"], aligned["association"]
            doubt = np.tanh(np.ptp(np.arctanh([cohort["low"], cohort["high"]])) / 2)
            way = {"increase": 1, "decrease": -1}.get(record["knowledge"]["direction"])
            count[True] += way * r >= doubt if way else abs(r) < doubt
            count[False] += way * r <= -doubt if way else abs(r) - allowed["bound"] >= doubt
        elif not record["variable"]["a"]:
            consistent = record["outcome"] == "consistent"
            count[consistent] += consistent or record["projection"]["gap"] >= 0.5
    return count[True], count[False]


def started(folder, *settings, cohort=None, **launcher):
    return (
        Launcher(**launcher)
        .start(settings_for(cohort or small_cohort(), folder / "cohort", LINEAR, *settings), folder / "run")
        .path
    )


def test_a_run_with_revisions(demo_run):
    _, methods = recomputed(demo_run.path)
    people = table(demo_run.path / "split.tsv")["split"].value_counts()
    assert "training ({train}), validation ({validation}) and test ({test})".format(**people) in methods


def test_a_run_of_the_first_release_has_its_gaps_marked_as_distorted(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "released/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    page = api.report(tmp_path / "run").read_bytes()
    first, methods = recomputed(tmp_path / "run")
    assert all("distorted" in text for text in (first, methods, visible(page).partition('id="gaps"')[2]))
    assert "distorted" in (tmp_path / "run/exports/gap-against-age.svg").read_text() and "Bayes" not in methods


@pytest.mark.slow
def test_a_run_whose_every_revision_is_vetoed(tmp_path):
    vetoed, papers = set(), []

    def reviewer(folder, records):
        if not papers:
            papers.append(records[0].known.evidence[0].pmid)
            return {records[0].id: Review(vetoed_papers=tuple(papers))}
        vetoed.update(record.variable for record in records)
        return {record.id: Review(decision="veto") for record in records}

    first, methods = recomputed(started(tmp_path, {"review": True, "loops": 9}, reviewer=reviewer))
    assert vetoed and f"The user vetoed {len(vetoed)} revisions and {papers[0]}" in first and "the user vetoed" in first
    assert f"vetoed {len(vetoed)} revisions and 1 paper" in methods and "not counting 1 that" in methods


@pytest.mark.slow
def test_folds_with_groups(tmp_path):
    cohort = small_cohort()
    cohort = cohort.take(np.unique(cohort.subjects, return_index=True)[1])
    groups = np.where(np.arange(len(cohort)) % 4, "control", "patient")
    cohort = replace(cohort, scans=cohort.scans.drop(columns="split").assign(group=groups))
    path = started(tmp_path, {"loops": 1, "split": {"folds": 2, "train_group": "control"}}, cohort=cohort)
    written = (path / "report.html").read_bytes()
    assert api.report(path).read_bytes() == written
    first, methods = recomputed(path)
    fit = ols(api.compare(path).formula, table(path / "predictions.tsv")).fit()
    shown = float(first.partition("patient minus control: ")[2].split()[0])
    assert shown == pytest.approx(fit.params.filter(like="patient").item(), abs=0.006)
    assert f"The {sum(groups == 'control')} people were divided into 2 folds" in methods and "over 2 folds" in first


@pytest.mark.slow
def test_no_signal(tmp_path):
    cohort = small_cohort()
    shuffled = np.random.default_rng(0).permutation(len(cohort))
    first, methods = recomputed(started(tmp_path, cohort=replace(cohort, matrices=cohort.matrices[shuffled])))
    assert "no better than chance" in first and "no better than chance (permutation p" in methods


@pytest.mark.slow
def test_no_loops_still_shows_the_model(tmp_path):
    first, methods = recomputed(path := started(tmp_path, {"loops": 0}))
    assert "No evidence was consulted" in first and "question" not in methods and "revision" not in methods
    assert len(table(path / "exports/networks.tsv").query("level == 'network'")) == 10


@pytest.mark.slow
def test_a_table_and_a_prior(tmp_path):
    api.effects(simulate_cohort(resolve(QUICK).simulation.twin(), seed=1), out=tmp_path / "other.csv")
    (tmp_path / "mine.toml").write_text(
        '[[prior]]\na = "visual"\nb = "salience"\ndirection = "increase"\nreason = "Pilot."\n'
    )
    sources = {"literature": "none", "effects": [str(tmp_path / "other.csv")], "priors": str(tmp_path / "mine.toml")}
    first, methods = recomputed(path := started(tmp_path, {"loops": 1, "agent": sources}))
    assert all(
        words in methods for words in ("No papers", "1 table of age effects (other.csv)", "1 claim of their own")
    )
    assert "A table of effects acted as a whole" in methods and "was blended with a whole table" in first
    said = table(path / "exports/networks.tsv").set_index(["a", "b"])["evidence"]
    assert said["salience", "visual"].startswith("The user claims an increase") and said.str.contains("1 table").any()


@pytest.mark.slow
def test_papers_that_a_findings_file_lacks_are_not_read(demo_run, tmp_path):
    corpus = shutil.copy(demo_run.path / "invented-practice-corpus.txt", tmp_path)
    found = api.read(corpus).papers
    (tmp_path / "some.jsonl").write_text("".join(json.dumps(each) + "\n" for each in found[::2]))
    path = started(tmp_path, {"loops": 1, "agent": {"literature": corpus, "findings": str(tmp_path / "some.jsonl")}})
    recomputed(path)
    fates = {
        pmid: fate
        for searches in data_of((path / "report.html").read_bytes())["searches"]
        for each in searches
        for pmid, _, fate in each["candidates"]
    }
    omitted = [fate for each in found[1::2] if "validation" not in (fate := fates.get(each["pmid"], "validation"))]
    assert omitted and all("not in the findings file" in fate for fate in omitted)


@pytest.mark.slow
def test_a_users_own_model(tmp_path):
    cohort = small_cohort()
    trained = cohort.scans["split"] == "train"
    ridge = Ridge(10.0).fit(upper(cohort.matrices[trained]), cohort.ages[trained])
    settings = {"agent": {"literature": "practice"}, "simulation": QUICK["simulation"]}
    path = api.explain(ridge, cohort, out=tmp_path / "run", model_input="upper r", settings=settings).path
    first, methods = recomputed(path, BASELINES | {"tangent_ridge": "tangent-space ridge"})
    assert (
        "the user's own (Ridge)" in first and f"trained on {cohort.scans['subject'][trained].nunique()} of" in methods
    )
    agree, disagree = stances(path)
    assert agree and f"It agrees on {agree} points and disagrees on {disagree or 'none'}" in first


@pytest.mark.slow
def test_a_full_text(tmp_path):
    finding = "Functional connectivity within the salience network decreased with age."
    (folder := tmp_path / "texts").mkdir()
    (folder / "invented.txt").write_text(
        "An invented study of the salience network in ageing\n\nAbstract\n\nWe studied resting-state fMRI functional "
        "connectivity and age in healthy adults.\n\nMethods\n\nWe scanned 120 healthy adults aged 20 to 85 years with "
        f"resting-state fMRI.\n\nResults\n\n{finding}\n\nDiscussion\n\n{'This text is invented for a test. ' * 80}\n"
    )
    path = started(tmp_path, {"loops": 1, "agent": {"literature": "none", "full_text": str(folder)}})
    _, methods = recomputed(path)
    assert "put to a folder of full texts" in methods and "1 gave evidence (1 from beyond the abstract)" in methods
    quotes = [item for answer in data_of((path / "report.html").read_bytes())["answers"] for item in answer["evidence"]]
    assert quotes[0]["quote"] == finding and "from the section" in quotes[0]["facts"]
