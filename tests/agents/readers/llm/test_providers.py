"""Each provider's own client, against a loopback stand-in with that provider's shapes."""

import json
import threading

import pytest

from agents.readers.llm import chat, providers
from agents.readers.llm.chat import Chat
from agents.readers.llm.forms import Extraction, Verification
from agents.readers.llm.reader import LlmReader
from agents.readers.readings import Readings
from agents.settings import AgentSettings
from tests.servers.papers import paper
from tests.servers.providers import (
    ANSWER,
    Anthropic,
    Gemini,
    OpenAi,
    anthropic_error,
    gemini_error,
    gemini_quota,
    openai_error,
)
from tools.literature.errors import Interrupted
from tools.literature.store import Store

SERVERS = {"openai:o4-mini": OpenAi, "azure:mine": OpenAi, "anthropic:claude-x": Anthropic, "google:gemini-x": Gemini}
OPENAI, AZURE, ANTHROPIC, GOOGLE = SERVERS
OWN_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "GEMINI_API_KEY")


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(chat, "pause", (seconds := []).append)
    return seconds


@pytest.fixture
def ask(tmp_path, waits):
    def asking(llm, server, form=Verification):
        return Chat(AgentSettings(llm=llm, llm_url=server.url, cache=tmp_path)).ask("The task.", "A paper.", form)

    return asking


@pytest.mark.parametrize("llm", SERVERS)
def test_the_first_call_works_and_has_no_temperature(ask, llm):
    with SERVERS[llm]() as server:
        form, (exchange,) = ask(llm, server)
    assert (form.model_dump(), exchange.method, exchange.tokens) == (ANSWER, "json_schema", 100)
    assert b"temperature" not in server.requests[0].body


def test_gemini_may_leave_an_end_or_a_side_empty(ask):
    with Gemini() as server:
        ask(GOOGLE, server, Extraction)
    schema = json.loads(server.requests[0].body)["generationConfig"]["responseJsonSchema"]
    fields = schema["$defs"]["ProposedFinding"]["properties"]
    assert all({"type": "null"} in fields[name]["anyOf"] for name in ("a", "b", "side"))


def test_anthropic_gets_its_own_schema_and_may_cache_the_task(ask):
    with Anthropic() as server:
        ask(ANTHROPIC, server)
    body = json.loads(server.requests[0].body)
    assert body["output_config"]["format"]["schema"]["additionalProperties"] is False
    assert body["system"] == [{"type": "text", "text": "The task.", "cache_control": {"type": "ephemeral"}}]


def test_a_plain_reply_in_place_of_a_tool_call_is_an_answer(ask):
    with Anthropic(takes_schema=False) as server:
        form, (refused, plain) = ask(ANTHROPIC, server)
    assert "does not support output_config" in refused.problem
    assert (plain.method, form.model_dump()) == ("function_calling", ANSWER)


@pytest.mark.parametrize("llm", SERVERS)
@pytest.mark.parametrize("other", ["", "key-for-this-server"])
def test_another_server_gets_its_own_key_or_none(ask, monkeypatch, llm, other):
    for name in OWN_KEYS:
        monkeypatch.setenv(name, "providers-secret")
    monkeypatch.setenv("XAI_REFINE_LLM_KEY", other)
    with SERVERS[llm]() as server:
        ask(llm, server)
    assert "providers-secret" not in str(server.requests) and other in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("llm", "url", "variable"),
    [
        (OPENAI, None, "OPENAI_API_KEY"),
        (OPENAI, "https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        (OPENAI, "http://api.openai.com/v1", "XAI_REFINE_LLM_KEY"),
        (OPENAI, "https://api.openai.com.example.org/v1", "XAI_REFINE_LLM_KEY"),
        (AZURE, "https://mine.example.org", "AZURE_OPENAI_API_KEY"),
        (AZURE, "http://mine.example.org", "XAI_REFINE_LLM_KEY"),
        (GOOGLE, "https://api.openai.com/v1", "XAI_REFINE_LLM_KEY"),
    ],
)
def test_which_key_belongs_to_a_url(llm, url, variable):
    assert providers.key_variable(AgentSettings(llm=llm, llm_url=url)) == variable


@pytest.mark.parametrize(
    ("llm", "limit", "wait"),
    [
        (OPENAI, openai_error(429, "Rate limit reached. Please try again in 20s.", "rate_limit_exceeded"), 20),
        (AZURE, openai_error(429, "Exceeded token rate limit.", "429", **{"Retry-After": "47"}), 47),
        (ANTHROPIC, anthropic_error(429, "rate_limit_error", "Too many tokens.", **{"retry-after": "90"}), 90),
        (GOOGLE, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", "26s"), 26),
    ],
)
def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(ask, waits, llm, limit, wait):
    with SERVERS[llm]() as server:
        server.faults = [limit] * 5
        assert ask(llm, server).form
    assert (waits, len(server.requests)) == ([wait] * 5, 6)


def test_a_limit_that_names_no_wait_gets_over_a_minute_and_then_an_end(ask, waits):
    with OpenAi() as server, pytest.raises(Interrupted, match=r"still limiting requests \(HTTP 429: Slow down"):
        server.down = openai_error(429, "Slow down.")
        ask(OPENAI, server)
    assert waits[:3] == [0.5, 1, 2] and 600 < sum(waits) <= chat.PATIENCE_S


@pytest.mark.parametrize(
    ("llm", "fault"),
    [
        (ANTHROPIC, anthropic_error(529, "overloaded_error", "Overloaded")),
        (GOOGLE, gemini_error(503, "UNAVAILABLE", "The model is overloaded.")),
    ],
)
def test_an_overloaded_server_is_tried_again(ask, waits, llm, fault):
    with SERVERS[llm]() as server:
        server.faults = [fault] * 4
        assert ask(llm, server).form
    assert waits == [0.5, 1, 2, 4]


@pytest.mark.parametrize(
    ("llm", "fault", "message", "calls"),
    [
        (OPENAI, openai_error(404, "The model does not exist.", "model_not_found"), "not found .*does not exist", 1),
        (OPENAI, openai_error(429, "Check your plan.", "insufficient_quota"), "quota .*Check your plan", 1),
        (OPENAI, openai_error(400, "This is not a chat model."), "refused the request .*not a chat model", 3),
        (ANTHROPIC, anthropic_error(401, "authentication_error", "invalid x-api-key"), "x-api-key.*LLM_KEY", 1),
        (GOOGLE, gemini_error(400, "INVALID_ARGUMENT", "API key not valid."), "refused the key .*not valid", 1),
        (GOOGLE, gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "9s"), "used up its quota", 1),
    ],
)
def test_a_dead_end_stops_at_once_with_the_servers_explanation(ask, waits, llm, fault, message, calls):
    with SERVERS[llm]() as server, pytest.raises(Interrupted, match=message):
        server.down = fault
        ask(llm, server)
    assert (waits, len(server.requests)) == ([], calls)


def test_one_filtered_paper_does_not_stop_the_run(ask):
    with OpenAi() as server:
        server.down = openai_error(400, "The prompt was filtered.", "content_filter")
        form, exchanges = ask(AZURE, server)
    assert form is None and "this paper was refused" in exchanges[-1].problem


def test_stopping_a_run_ends_the_wait_for_a_rate_limit(tmp_path):
    with OpenAi() as server:
        asked = threading.Event()
        server.answer = lambda _: asked.set() or openai_error(429, "Slow down.", **{"Retry-After": "600"})
        settings = AgentSettings(llm=OPENAI, llm_url=server.url, cache=tmp_path)
        readings = Readings(LlmReader(settings), settings, Store(tmp_path))
        threading.Thread(target=lambda: asked.wait() and readings.close()).start()
        with pytest.raises(Interrupted, match="Reading was stopped"):
            readings.of([paper(1)], "scope")


@pytest.mark.parametrize("llm", [*SERVERS, "groq:x"])
def test_the_key_of_another_server_never_goes_to_a_provider(monkeypatch, llm):
    monkeypatch.setenv("XAI_REFINE_LLM_KEY", "our-gateways-secret")
    assert providers.key_variable(AgentSettings(llm=llm)) != "XAI_REFINE_LLM_KEY"


@pytest.mark.parametrize("is_its_own", [True, False])
def test_azure_s_token_goes_to_its_endpoint_alone_and_openai_s_key_to_neither(ask, monkeypatch, is_its_own):
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "azure-token")
    monkeypatch.setenv("OPENAI_API_KEY", "openai-secret")
    with OpenAi() as server:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url if is_its_own else f"{server.url}/elsewhere")
        assert ask(AZURE, server).form
    assert ("azure-token" in str(server.requests), "openai-secret" in str(server.requests)) == (is_its_own, False)
