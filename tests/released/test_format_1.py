"""What commit 7a4a7c5 wrote, from invented data, must open in every later release. make.py made the archive."""

import json
import socket
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from agents.agent import open_agent
from agents.settings import AgentSettings
from graph import api
from graph.cli import main
from graph.studies.folder import StudyManifest
from graph.studies.study import launch
from graph.studies.workers import Workers
from tests.small_runs import QUICK
from tools.records.knowledge import Topic


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A connection was opened."))


def command(*words):
    with pytest.raises(SystemExit) as stop:
        main(list(words))
    return stop.value.code


def quotes_then():
    records = [json.loads(line)["knowledge"] for line in Path("run/inquiries.jsonl").read_text().splitlines()]
    return {Topic(**each["topic"]): {(item["pmid"], item["quote"]) for item in each["evidence"]} for each in records}


def quotes_now(settings, folder=None):
    with open_agent(settings, folder) as agent:
        records = [inquiry.knowledge for inquiry in agent.ask_all(quotes_then())]
    assert "unavailable" not in {record.status for record in records}
    return {record.topic: {(item.pmid, item.quote) for item in record.evidence} for record in records}


def test_a_run_opens_reports_and_traces(capsys):
    records = api.trace("run")
    promoted = records.id[records.outcome == "promoted"]
    assert (len(promoted), api.Run("run").summary.selected_loop) == (3, 2)
    told = api.trace("run", promoted.iloc[0])
    assert all(told.readings[item.pmid][-1].exchanges[-1].reply for item in told.record.knowledge.evidence)
    assert command("report", "run") == command("trace", "run", promoted.iloc[0]) == 0
    assert told.record.knowledge.evidence[0].pmid in capsys.readouterr().out
    exported = "".join(file.read_text(encoding="utf-8") for file in Path("run/exports").glob("*.[ct]sv"))
    assert Path("run/report.html").is_file() and told.record.knowledge.evidence[0].quote in exported


def test_a_run_predicts_the_same_ages_for_a_saved_cohort():
    then, now = pd.read_csv("predicted.csv"), api.predict("run", "cohort", other_study=True).table
    for column in ("predicted_age", "parent_predicted_age"):
        assert now[column].to_numpy() == pytest.approx(then[column].to_numpy(), abs=1e-3)


def test_old_gaps_are_marked_and_controls_give_sound_ones(capsys):
    run, before = api.Run("run"), {path: path.read_bytes() for path in Path("run").glob("*.*")}
    assert run.predictions["gaps_distorted"].all() and "distorted" in run.notes[0] and run.gaps is None
    assert command("compare", "run") == 2 and "distorted" in capsys.readouterr().err
    table = api.predict("run", "cohort", other_study=True).table
    assert list(table["split"]) == list(run.predictions["split"]), "its scans are known by their predictions"
    assert abs(table["gap_corrected"].mean()) < 0.5 and abs(table["gap_corrected"].corr(table["age"])) < 0.1
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_recording_gives_the_same_quotes_and_so_does_its_replay():
    then = quotes_then()
    assert sum(map(len, then.values())) > 10
    assert quotes_now(AgentSettings(replay="run/literature"), Path("again")) == then
    assert quotes_now(AgentSettings(replay="again")) == then


def test_a_recording_replays_through_a_whole_run(caplog):
    run = api.run("cohort", out="replayed", replay="run/literature", loops=1, settings=QUICK)
    assert run.summary.usage.requests == 0 and "verdicts may differ" in caplog.text
    assert {"promoted", "consistent"} & set(api.trace(run).outcome)


def test_a_question_that_was_never_recorded_is_named(capsys):
    assert command("ask", "salience", "salience", "--ages", "55-75", "--replay", "run/literature") == 0
    assert command("ask", "hippocampus", "amygdala", "--replay", "run/literature") == 2
    assert "between the amygdala and the hippocampus" in capsys.readouterr().err


def test_what_an_llm_read_into_the_cache_is_not_paid_for_again():
    agent = json.loads(Path("run/run.json").read_text())["settings"]["agent"]
    assert (
        quotes_now(AgentSettings(**agent | {"cache": "cache", "offline": True, "literature": "corpus.txt"}))
        == quotes_then()
    )


def test_the_cache_answers_a_question_to_pubmed_offline_and_the_recording_goes_on():
    agent = json.loads(Path("run/run.json").read_text())["settings"]["agent"]
    topic, then = max(quotes_then().items(), key=lambda each: len(each[1]))
    with open_agent(AgentSettings(**agent | {"cache": "cache", "offline": True}), Path("run/literature")) as opened:
        assert {(item.pmid, item.quote) for item in opened.ask(topic).knowledge.evidence} == then
    assert quotes_now(AgentSettings(replay="run/literature")) == quotes_then()


def test_a_study_goes_on_from_its_finished_cells():
    then = pd.read_csv("study/table.csv", index_col="method")
    Path("study/table.csv").unlink()
    launch(StudyManifest.model_validate_json(Path("study/study.json").read_text()).study, Path("study"), Workers(1))
    assert pd.read_csv("study/table.csv", index_col="method").mae.to_dict() == then.mae.to_dict()


def test_the_cache_serves_a_whole_run_offline_and_names_what_it_lacks():
    agent = json.loads(Path("run/run.json").read_text())["settings"]["agent"] | {"cache": "cache", "offline": True}
    run = api.run("cohort", out="offline", loops=2, settings=QUICK | {"agent": agent})
    known = [json.loads(line)["knowledge"] for line in Path("offline/inquiries.jsonl").read_text().splitlines()]
    assert run.summary.usage.requests == 0
    assert {item["quote"] for each in known for item in each["evidence"]} == {
        quote for quotes in quotes_then().values() for _, quote in quotes
    }
    lacking = {each["topic"]["a"] for each in known if each["status"] == "unavailable"}
    assert lacking == {"within_networks", "between_networks", "segregation"}
