"""What must hold of a whole run."""

import socket
from dataclasses import replace

import numpy as np
import pytest

from graph.launch import Launcher
from graph.runs.traces import trace_record
from graph.steps import Steps
from model.errors import InputError
from tests.recording.record import RECORDING, practice_llm, reading_with
from tests.servers.llm import LlmServer
from tests.servers.loopback import Reply
from tests.servers.papers import paper, truthful
from tests.servers.pubmed import PubMedServer
from tests.small_runs import decisions, settings_for, small_cohort
from tools.literature.errors import Interrupted
from tools.simulate.literature import write_corpus

REPLAY = {"agent": {"replay": str(RECORDING)}}


def run(cohort, folder, *more):
    return Launcher().start(settings_for(cohort, folder / "cohort", *more), folder / "run")


def refuse_connections(patch):
    patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The run opened a connection."))


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        refuse_connections(patch)
        return run(small_cohort(), tmp_path_factory.mktemp("replayed"), REPLAY)


def test_recorded_literature_and_llm_replies_replay_through_the_whole_graph(replayed):
    record = next(record for record in replayed.records() if record.outcome == "promoted")
    told = trace_record(replayed, record.id)
    assert replayed.summary.usage.requests == 0 and "stand-in" in told.inquiry.reader
    assert all(told.readings[item.pmid][1].exchanges[-1].reply for item in record.knowledge.evidence)


def test_the_same_seed_decides_the_same_whatever_the_test_split_holds(replayed, tmp_path):
    cohort = small_cohort()
    test = (cohort.scans["split"] == "test").to_numpy()
    matrices, ages = cohort.matrices.copy(), cohort.ages.copy()
    matrices[test], ages[test] = matrices[test][:, ::-1, ::-1], ages[test] * 1.3 - 25
    changed = run(replace(cohort, matrices=matrices, scans=cohort.scans.assign(age=ages)), tmp_path, REPLAY)
    assert decisions(changed) == decisions(replayed)
    assert changed.summary.loops == replayed.summary.loops
    assert changed.summary.test["refined"].mae != replayed.summary.test["refined"].mae


def test_nothing_that_leaves_the_process_depends_on_the_model_or_the_subjects(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.sources.requests_per_second", lambda: 10_000)
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    cohort, contacted, connect = small_cohort(), set(), socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda own, to: contacted.add(to[1]) or connect(own, to))
    mean = cohort.matrices.mean(0)
    mirrored = replace(cohort, matrices=mean - 0.4 * (cohort.matrices - mean))
    children = cohort.scans["subject"].isin(cohort.scans["subject"][cohort.ages < np.quantile(cohort.ages, 0.3)])
    mirrored = replace(mirrored, scans=cohort.scans.assign(age=cohort.ages - 45 * children))
    papers = [paper(n, "Connectivity within the salience network decreased with age.") for n in (1, 2, 3)]

    sent, responses = [], []
    for name, each in {"own": cohort, "mirrored": mirrored}.items():
        contacted.clear()
        with PubMedServer(papers) as pubmed, LlmServer(truthful) as llm:
            monkeypatch.setenv("LANGSMITH_ENDPOINT", llm.url)
            live = {"loops": 1, "agent": {"literature": "pubmed", "pubmed_url": pubmed.url}}
            folder = run(each, tmp_path / name, reading_with(llm, tmp_path / name / "cache"), live)
        assert pubmed.requests and llm.requests and len(contacted) == 2
        sent.append([(request.path, request.body) for request in pubmed.requests + llm.requests])
        signed = [r for r in folder.records() if r.variable.analysis == "signed_response" and r.variable.a]
        responses.append([record.explanation.relation[0] for record in signed])

    assert np.corrcoef(responses)[0, 1] < -0.8
    assert sent[0] == sent[1]
    text = b"".join(body for _, body in sent[0]).decode()
    assert not any(subject in text for subject in cohort.scans["subject"])


def test_shuffled_ages_stop_the_run_before_any_question(tmp_path):
    cohort = small_cohort()
    first_visits = cohort.take(np.unique(cohort.subjects, return_index=True)[1])
    ages = np.random.default_rng(0).permutation(first_visits.ages)
    folder = run(replace(first_visits, scans=first_visits.scans.assign(age=ages)), tmp_path)
    assert (folder.summary.stop_reason, folder.summary.loops) == ("no_signal", ())
    assert not folder.literature.exists()


def test_literature_with_nothing_relevant_promotes_nothing(tmp_path):
    summary = run(small_cohort(), tmp_path, {"practice": "empty"}).summary
    assert (summary.stop_reason, summary.selected_loop, len(summary.loops)) == ("nothing_actionable", 0, 1)
    assert summary.test["refined"] == summary.test["parent"] and summary.test["refined"].csr is None


def test_no_loops_contact_nothing_even_with_pubmed_named(tmp_path, monkeypatch):
    refuse_connections(monkeypatch)
    summary = run(small_cohort(), tmp_path, {"loops": 0, "agent": {"literature": "pubmed"}}).summary
    assert summary.stop_reason == "max_loops" and summary.test["parent"].confirmation > 0.5


def test_an_outage_pauses_the_run_before_the_test_split_and_a_resume_asks_again(tmp_path):
    with PubMedServer([]) as pubmed:
        pubmed.down = Reply("down", 503)
        agent = {"literature": "pubmed", "pubmed_url": pubmed.url, "retries": 0, "cache": str(tmp_path / "cache")}
        with pytest.raises(Interrupted, match="PubMed did not answer: HTTP 503") as raised:
            run(small_cohort(), tmp_path, {"agent": agent})
        assert "--resume" in "".join(raised.value.__notes__)
        assert not any((tmp_path / "run" / name).exists() for name in ("summary.json", "predictions.tsv"))
        pubmed.down = None
        outcomes = Launcher().resume(tmp_path / "run", {"agent": agent}).summary.loops[0].outcomes
    assert "insufficient_evidence" in outcomes and "literature_unavailable" not in outcomes


def test_a_bad_key_or_a_low_cap_shows_before_any_training(tmp_path, monkeypatch, caplog):
    with practice_llm(tmp_path, key="the-right-key") as llm:
        given = reading_with(llm, tmp_path / "cache")
        given["agent"]["token_cap"] = 500
        with pytest.raises(Interrupted, match="refused the key"):
            run(small_cohort(), tmp_path, given)
        assert len(llm.requests) == 1 and not (tmp_path / "run" / "weights").exists()
        llm.key = None
        stopping = Launcher(Steps(fit=lambda *_: pytest.fail("Training began.")))
        with pytest.raises(pytest.fail.Exception):
            stopping.resume(tmp_path / "run", given)
    assert len(llm.requests) == 2 and "will not finish within the cap of 500 tokens" in caplog.text


@pytest.mark.parametrize("how", ["by name", "as a file", "as a recording"])
def test_the_practice_corpus_is_refused_for_a_real_cohort(tmp_path, how):
    write_corpus(tmp_path / "papers.txt", "true", seed=0)
    more = {"by name": {}, "as a file": {"agent": {"literature": str(tmp_path / "papers.txt")}}}.get(how, REPLAY)
    with pytest.raises(InputError, match="practice corpus is invented"):
        run(replace(small_cohort(), invented=False), tmp_path, more)
    assert not (tmp_path / "run").exists()
