"""Tables of effects and priors, from the export to a whole run."""

import json
import socket
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from graph import api
from graph.cli import app
from graph.launch import Launcher
from graph.runs.folder import RunFolder
from graph.runs.sources import check_sources
from graph.settings import resolve
from model.errors import InputError
from tests.small_runs import QUICK, decisions, settings_for, small_cohort
from tools.simulate.cohort import simulate_cohort
from tools.simulate.truth import planted_truth
from tools.sources.records import Sources
from tools.sources.tables import read_table

LINEAR = {"loops": 1, "model": {"architecture": "linear"}}
PRIOR = '[[prior]]\na = "visual"\nb = "salience"\ndirection = "increase"\nreason = "=Our <b>pilot</b> data."\n'


def command(*arguments):
    return " ".join(CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout.split())


@pytest.fixture(scope="module")
def other():
    return simulate_cohort(resolve(QUICK).simulation.twin(), seed=1)


@pytest.fixture(scope="module")
def files(other, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    api.effects(other, out=folder / "other.csv", source="Another lab")
    (folder / "priors.toml").write_text(PRIOR + PRIOR.replace("visual", "brainstem"))
    return {"effects": [str(folder / "other.csv")], "priors": str(folder / "priors.toml"), "literature": "none"}


@pytest.fixture(scope="module")
def run(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The run opened a connection."))
        return Launcher().start(
            settings_for(small_cohort(), folder / "cohort", LINEAR, {"agent": files}), folder / "run"
        )


def test_an_export_finds_the_planted_effects_and_holds_no_individual(other, files):
    table = pd.read_csv(files["effects"][0]).set_index(["a", "b"])
    z = table["effect"] / table["se"]
    assert z["default_mode", "default_mode"] < -3 and z["default_mode", "dorsal_attention"] > 3
    assert abs(z["visual", "visual"]) < 2.5 and table["effect_tangent"]["default_mode", "default_mode"] < 0
    assert table["n"].iloc[0] == other.scans["subject"].nunique() and table["oldest"].iloc[0] % 1 == 0
    assert not any(subject in table.to_csv() for subject in other.scans["subject"])


def test_an_export_is_a_regression_within_sites(other):
    once = other.take(np.unique(other.subjects, return_index=True)[1])
    once = replace(once, scans=once.scans[["subject", "age", "site"]])
    inside = np.flatnonzero(once.regions["network"] == "salience")
    mean = once.matrices[:, inside][:, :, inside][:, *np.triu_indices(len(inside), 1)].mean(1)
    design = np.c_[once.ages, pd.get_dummies(once.scans["site"])].astype(float)
    (slope, *_), (squares,), *_ = np.linalg.lstsq(design, mean)
    row = api.effects(once).query("a == b == 'salience'").iloc[0]
    spread = (squares / (len(once) - design.shape[1])) ** 0.5
    assert row["effect"] == pytest.approx(slope * (row["oldest"] - row["youngest"]) / spread, abs=2e-3)


def test_an_export_is_refused_for_too_few_people_and_never_overwrites_another_file(other, tmp_path):
    with pytest.raises(InputError, match="Too few people to share"):
        api.effects(
            replace(few := other.take(np.flatnonzero(other.subjects < 29)), scans=few.scans[["subject", "age"]])
        )
    other.scans.to_csv(tmp_path / "scans.csv")
    with pytest.raises(InputError, match="never overwritten"):
        api.effects(other, out=tmp_path / "scans.csv", overwrite=True)


def test_an_export_is_no_evidence_for_its_own_cohort_or_for_a_real_one(other, files, tmp_path):
    with pytest.raises(InputError, match="made from this cohort"):
        api.run(other, out=tmp_path / "run", **files)
    sources = Sources(tables=(read_table(resolve({"agent": files}).agent.effects[0], "other"),))
    renamed = replace(other, scans=other.scans.assign(subject="x" + other.scans["subject"]))
    other_atlas = replace(other, matrices=other.matrices[:, :30, :30])
    for same in (renamed.take(np.arange(len(other))[::-1]), other_atlas):
        with pytest.raises(InputError, match="made from this cohort"):
            check_sources(sources, same)
    with pytest.raises(InputError, match="invented"):
        check_sources(sources, replace(small_cohort(), invented=False))


@pytest.mark.parametrize("limited", ["export", "run"])
def test_a_limit_on_motion_does_not_make_it_another_cohort(other, tmp_path, limited):
    limit = {limited: other.scans["mean_fd"].quantile(0.8)}
    api.effects(other, out=tmp_path / "t.csv", max_fd=limit.get("export"))
    with pytest.raises(InputError, match="made from this cohort"):
        api.run(other, out=tmp_path / "run", literature="none", effects=tmp_path / "t.csv", max_fd=limit.get("run"))


def test_a_run_needs_no_papers_and_shows_each_source_as_what_it_is(run):
    bounded = {record.known.basis: record for record in run.records() if record.admissible}
    assert any("no connections for prior:2" in note for note in run.manifest.notes)
    assert bounded.keys() == {("table",), ("prior",)}
    for record in run.records():
        if record.outcome == "promoted" and (truth := planted_truth().get((record.variable.a, record.variable.b))):
            assert (record.known.direction or record.known.status) == truth
    assert "a table of effects" in command("trace", run.path, bounded["table",].id)
    assert "own claim, which is not a study" in command("trace", run.path, bounded["prior",].id)

    assert "<b>pilot" not in api.report(run.path).read_text()
    evidence = pd.read_csv(run.path / "exports" / "evidence.tsv", sep="\t")
    assert set(evidence["kind"]) == {"table", "prior"} and evidence["study_type"].isna().all()
    assert not (run.path / "exports" / "references.bib").read_text()
    methods = (run.path / "exports" / "methods.txt").read_text()
    assert (
        "No papers" in methods and "1 table of age effects (other.csv)" in methods and "1 claim of their own" in methods
    )


def test_a_replay_keeps_the_tables_and_priors(run, tmp_path):
    settings = settings_for(small_cohort(), tmp_path / "cohort", LINEAR, {"agent": {"replay": str(run.literature)}})
    assert decisions(Launcher().start(settings, tmp_path / "run")) == decisions(run)


def test_a_run_does_not_resume_with_a_changed_table(run, files):
    table = resolve({"agent": files}).agent.effects[0]
    before = table.read_text()
    table.write_text(before.replace("Another lab", "A third lab"))
    with pytest.raises(InputError, match=r"other\.csv changed"):
        Launcher().resume(run.path)
    table.write_text(before)
    assert Launcher().resume(run.path).summary == run.summary


def test_each_band_is_answered_for_its_own_people(tmp_path):
    cohort = small_cohort()
    ages = np.interp(cohort.ages, (cohort.ages.min(), cohort.ages.max()), (0, 1)) ** 2 * 80 + 6
    (tmp_path / "t.csv").write_text("a,b,r,n,youngest,oldest\nSN,SN,-0.5,300,20,85\nSN,SN,0.5,300,6,17\n")
    agent = {"agent": {"literature": "none", "effects": [str(tmp_path / "t.csv")]}}
    settings = settings_for(replace(cohort, scans=cohort.scans.assign(age=ages)), tmp_path / "cohort", LINEAR, agent)
    records = list(Launcher().start(settings, tmp_path / "run").records())
    assert len({record.id for record in records}) == len(records)
    signs = {each.admissible.sign: each.alignment.ages for each in records if hasattr(each.admissible, "sign")}
    assert signs[1] == (6, 17) and signs[-1][0] == 20


def test_ask_lists_every_pair_with_a_figure(files, tmp_path):
    sources = ["--literature", "none", "--effects", files["effects"][0], "--priors", files["priors"]]
    assert json.loads(command("ask", "DMN", "DMN", "--json", *sources))["direction"] == "decrease"
    assert "salience visual increase 0.90" in command("ask", "--all", "--out", tmp_path / "known", *sources)
    pairs = pd.read_csv(tmp_path / "known" / "pairs.tsv", sep="\t").set_index(["a", "b"])
    assert pairs.index.is_unique and pairs.loc["default_mode", "default_mode"]["rests_on"] == "1 table"
    assert pairs.loc["brainstem", "language"]["status"] == "insufficient"
    assert "own claim" in (tmp_path / "known" / "pairs.svg").read_text()


@pytest.mark.shared
def test_nkis_table_bounds_many_explanations_of_fcp_and_its_signs_beat_a_shuffled_tables(shared, tmp_path):
    api.effects(shared / "cohorts" / "nki", out=tmp_path / "nki.csv")
    options = {"literature": "none", "effects": tmp_path / "nki.csv", "settings": LINEAR}
    folder = RunFolder.open(api.run(shared / "cohorts" / "fcp", out=tmp_path / "run", **options).path)
    records = [
        each for each in folder.records() if each.variable.analysis == "signed_response" and each.variable.edge is None
    ]
    own = {each.variable: np.sign(each.explained.association.r) for each in records if each.explanation}
    said = {each.variable: each.admissible.sign for each in records if hasattr(each.admissible, "sign")}
    agreed = np.mean([own[variable] == sign for variable, sign in said.items()])

    rng, everywhere = np.random.default_rng(0), list(own.values())
    shuffled = [np.mean(rng.choice(everywhere, len(said), replace=False) == list(said.values())) for _ in range(1000)]
    print(f"{len(said)} bounded, {agreed:.2f} agree; shuffled {np.mean(shuffled):.2f}, at most {max(shuffled):.2f}")
    assert len(said) >= 50 and agreed > np.quantile(shuffled, 0.99)
