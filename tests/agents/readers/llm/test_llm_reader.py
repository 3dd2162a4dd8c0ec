"""The LLM path, against loopback stand-ins for each kind of server."""

import json
import logging

import pytest

from agents.agent import open_agent
from agents.readers.findings_file import FindingsFile
from agents.readers.llm.reader import LlmReader
from agents.settings import AgentSettings
from tests.servers.llm import METHODS, LlmServer, answers_like, completion, error, method_of
from tests.servers.papers import DEFAULT_MODE, RESULT, paper, truthful, write_lines
from tools.literature.errors import Interrupted, LiteratureError
from tools.literature.recording import Recording
from tools.records.knowledge import StudyScope


def settings_for(server, **changes):
    return AgentSettings(**({"llm": "openai:stand-in", "llm_url": server.url, "retries": 1, "backoff_s": 0} | changes))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Replies are cached by URL, and two stand-ins may get one port."""
    monkeypatch.setenv("XAI_REFINE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def ask(tmp_path):
    def asking(server, papers=None, **changes):
        file = write_lines(tmp_path / "papers.jsonl", papers or map(paper, range(1, 7)))
        with open_agent(
            settings_for(server, literature=file, cache=tmp_path / "cache", **changes), tmp_path / "run"
        ) as agent:
            return agent.ask(DEFAULT_MODE), agent.usage

    return asking


@pytest.mark.parametrize("method", METHODS)
def test_each_method_reads(method):
    with LlmServer(truthful, honours=[method]) as server:
        reader = LlmReader(settings_for(server, llm_method=method))
        assert reader.scope(paper(1)).ages == (20, 80)
        assert [finding.direction for finding in reader.findings(paper(1))] == ["decrease"]
    assert list(map(method_of, server.requests)) == [method, method]


def test_the_strict_schema_requires_every_field():
    with LlmServer(truthful) as server:
        LlmReader(settings_for(server)).findings(paper(1))
    wanted = json.loads(server.requests[0].body)["response_format"]["json_schema"]
    item = wanted["schema"]["properties"]["findings"]["items"]
    assert wanted["strict"]
    assert (set(item["required"]), item["additionalProperties"]) == (set(item["properties"]), False)


@pytest.mark.parametrize(
    ("behaviour", "calls"),
    [
        ({"honours": ["json_schema"], "refuses": ["function_calling"]}, ["json_schema"] * 2),
        ({"honours": ["function_calling"]}, ["json_schema", "function_calling", "function_calling"]),
        ({"honours": ["prompt"]}, ["json_schema", "function_calling", "prompt", "prompt"]),
        ({"refuses": METHODS[:3]}, ["json_schema", "function_calling", "prompt", "prompt"]),
    ],
)
def test_the_method_that_a_server_honours_is_found_and_kept(behaviour, calls):
    with LlmServer(truthful, **behaviour) as server:
        reader = LlmReader(settings_for(server))
        assert reader.scope(paper(1)) == reader.scope(paper(2)) != StudyScope()
    assert list(map(method_of, server.requests)) == calls


@pytest.mark.parametrize(
    ("reply", "finish"),
    [
        ('{"findings": [{"a": "default_mode"', "length"),
        ('{"findings": [', "stop"),
        ('{"findings": 3}', "stop"),
        ("[]", "stop"),
        ("", "stop"),
    ],
)
def test_a_malformed_reply_is_retried_and_stays_in_the_trace(reply, finish):
    with LlmServer(truthful) as server:
        server.faults = [completion({"content": reply}, finish)]
        reading = LlmReader(settings_for(server)).read(paper(1), "scope")
    bad, good = reading.exchanges
    assert (bad.reply, bad.tokens, good.problem, reading.scope.ages) == (reply, 100, None, (20, 80))
    assert bad.problem in good.prompt


def test_azure_takes_its_own_key_and_path(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-secret")
    with LlmServer(truthful, key="azure-secret") as server:
        assert LlmReader(settings_for(server, llm="azure:mine")).findings(paper(1))
    assert server.requests[0].path.startswith("/openai/deployments/mine/chat/completions?api-version=")


@pytest.mark.parametrize(
    ("llm", "kind", "message"),
    [("openai:m", Interrupted, "OPENAI_API_KEY is not set"), ("nobody:m", LiteratureError, "Unsupported")],
)
def test_a_provider_that_cannot_start_says_why(llm, kind, message):
    with pytest.raises(kind, match=message):
        LlmReader(AgentSettings(llm=llm)).scope(paper(1))


def test_calls_run_at_once_within_the_limit_and_are_counted_and_kept_once(ask, tmp_path):
    with LlmServer(truthful, delay=0.1) as server:
        inquiry, usage = ask(server, concurrency=3)
    assert 1 < server.most_at_once <= 3
    assert (inquiry.knowledge.status, inquiry.tokens, usage.tokens, usage.requests) == ("directional", 1200, 1200, 12)
    recording = Recording(tmp_path / "run")
    _, findings = recording.readings(inquiry.reader, ["demo:1"])["demo:1"]
    sent = [[message["content"] for message in json.loads(request.body)["messages"]] for request in server.requests]
    assert [recording.manifest().instructions[1], findings.exchanges[0].prompt] in sent
    assert not any(inquiry.knowledge.question in str(messages) for messages in sent)
    with open_agent(AgentSettings(replay=tmp_path / "run")) as agent:
        assert agent.ask(DEFAULT_MODE).knowledge == inquiry.knowledge


def test_a_new_version_of_the_checks_runs_on_the_cached_replies(ask, monkeypatch):
    with LlmServer(truthful) as server:
        first, _ = ask(server)
        monkeypatch.setattr("agents.readers.llm.reader.VERSION", 99)
        again, usage = ask(server, offline=True)
    assert (again.knowledge, again.tokens, usage.requests) == (first.knowledge, first.tokens, 0)
    assert again.reader != first.reader


def test_the_cost_is_told_first_and_a_paper_on_something_else_is_not_paid_for(ask, tmp_path, caplog):
    mood = paper(9, "Connectivity within the default mode network tracked mood.")
    with LlmServer(truthful) as server:
        inquiry, _ = ask(server, [paper(1), paper(2), mood])
        ask(server, [paper(1), paper(2), mood])
    assert not any(b"tracked mood" in request.body for request in server.requests)
    assert caplog.text.count("to read") == caplog.text.count("up to 2 papers to read: about") == 1
    (dropped,) = (candidate for candidate in inquiry.candidates if not candidate.kept)
    assert (dropped.pmid, dropped.reason) == ("demo:9", "screened out unread: no sentence relates connectivity to age")
    with open_agent(AgentSettings(replay=tmp_path / "run")) as agent:
        assert agent.ask(DEFAULT_MODE).attempts == inquiry.attempts


def test_the_token_cap_stops_the_run_and_a_resume_repeats_no_call(ask):
    with LlmServer(truthful) as server:
        with pytest.raises(Interrupted, match="cap is 700"):
            ask(server, token_cap=700, concurrency=1)
        assert len(server.requests) == 7
        assert len(ask(server, token_cap=700)[0].knowledge.evidence) == 6
    assert len({request.body for request in server.requests}) == len(server.requests) == 12


def test_a_server_that_goes_down_half_way_loses_nothing(ask):
    with LlmServer(truthful) as server:
        server.faults, server.down = [None, error(429, "Slow down"), *[None] * 7], error(503, "Down")
        with pytest.raises(Interrupted, match="did not answer"):
            ask(server, concurrency=1)
        server.down = None
        assert ask(server)[1].requests == 4


def test_a_reader_that_keeps_failing_stops_the_run_and_a_resume_reads_again(ask, tmp_path):
    with LlmServer(truthful, honours=[]) as server:
        with pytest.raises(Interrupted, match="5 papers in a row"):
            ask(server, concurrency=1)
        assert len(server.requests) == 15
        server.honours = METHODS
        inquiry, _ = ask(server)
    assert len(inquiry.knowledge.evidence) == 6
    first = inquiry.candidates[0].pmid
    scope, _ = Recording(tmp_path / "run").readings(inquiry.reader, [first])[first]
    assert [exchange.problem for exchange in scope.exchanges] == ["the reply is not JSON"] * 3 + [None]


def test_papers_that_could_not_be_read_are_not_taken_for_a_lack_of_evidence(ask):
    with LlmServer(truthful, honours=[]) as server:
        assert ask(server, [paper(1), paper(2)])[0].knowledge.status == "unavailable"


def test_a_bad_key_stops_the_run_and_no_key_reaches_a_file_or_a_log(ask, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    with LlmServer(truthful, key="sk-secret-right") as server:
        monkeypatch.setenv("XAI_REFINE_LLM_KEY", "sk-secret-wrong")
        with pytest.raises(Interrupted, match="refused the key") as raised:
            ask(server)
        monkeypatch.setenv("XAI_REFINE_LLM_KEY", "sk-secret-right")
        server.faults = [error(400, "No such option for sk-secret-right")]
        assert ask(server)[0].knowledge.status == "directional"
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert "sk-secret" not in f"{written} {caplog.text} {raised.value}"


@pytest.mark.parametrize("password", ["default", "decrease", "sentences"])
def test_a_password_that_is_a_common_word_changes_no_answer(ask, monkeypatch, password):
    monkeypatch.setenv("DATABASE_PASSWORD", password)
    with LlmServer(truthful) as server:
        assert ask(server)[0].knowledge.direction == "decrease"


def test_offline_calls_nobody(ask):
    with LlmServer(truthful) as server, pytest.raises(LiteratureError, match="Offline"):
        ask(server, offline=True)
    assert not server.requests


def test_the_stand_in_can_answer_like_another_reader(ask, tmp_path):
    finding = {"a": "default_mode", "b": "default_mode", "direction": "decrease", "stage": "adult", "quote": RESULT}
    lines = [{"pmid": f"demo:{number}", "findings": [finding | {"ages": [20, 80]}]} for number in (1, 2)]
    reader = FindingsFile(write_lines(tmp_path / "findings.jsonl", lines))
    with LlmServer(answers_like(reader, map(paper, range(1, 7)))) as server:
        record = ask(server)[0].knowledge
    assert (len(record.evidence), record.scope.ages) == (2, (50, 80))
