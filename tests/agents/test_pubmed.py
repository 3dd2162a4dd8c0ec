"""The agent against a loopback stand-in for the E-utilities, with each fault that the real ones have."""

import logging
import subprocess
import sys
from datetime import date

import pytest

from agents.agent import open_agent
from agents.settings import AgentSettings
from tests.servers.loopback import Reply
from tests.servers.papers import DEFAULT_MODE, CountingReader, paper
from tests.servers.pubmed import PubMedServer, article_set, article_xml, search_result
from tools.anatomy.vocabulary import TERMS
from tools.literature import eutils
from tools.literature.errors import Interrupted, LiteratureError
from tools.records.knowledge import Topic

TOPICS = [Topic(a=name, b=name, ages=(50, 85)) for name, term in TERMS.items() if term.kind != "global"][:12]
FAULTS = {
    "rate limit": Reply('{"error":"API rate limit exceeded"}', 429),
    "server error": Reply("", 502),
    "error inside 200": Reply("<eSearchResult><ERROR>Search Backend failed</ERROR></eSearchResult>"),
    "efetch timeout": Reply(
        "<eFetchResult><ERROR> Error: External viewer error: Empty Response. Bytes read: 0 Status: Timeout</ERROR>"
        "</eFetchResult>",
        400,
    ),
    "html page": Reply("<html><body><p>Temporarily unavailable</p></body></html>"),
    "cut connection": Reply(search_result(["demo:1"]), cut=True),
    "cut body": Reply(search_result(["demo:1"])[:50]),
    "empty body": Reply(""),
    "timeout": Reply(search_result([]), delay=1.0),
}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(eutils, "MARGIN", 0.01)
    with PubMedServer([paper(1), paper(2), paper(3, year=2024)]) as running:
        yield running


@pytest.fixture
def ask(server, tmp_path):
    def asking(folder=None, topics=None, **changes):
        usual = {"pubmed_url": server.url, "cache": tmp_path / "cache", "backoff_s": 0, "retries": 1, "attempts": 1}
        with open_agent(AgentSettings(**(usual | changes)), folder, reader=CountingReader()) as agent:
            return agent.ask_all(topics) if topics else agent.ask(DEFAULT_MODE)

    return asking


def test_a_search_says_who_asks_and_leaves_nothing_to_a_default(ask, server, monkeypatch):
    monkeypatch.setenv("NCBI_EMAIL", "me@example.org")
    inquiry = ask(cutoff=date(2021, 6, 30))
    (form,) = server.forms("esearch")
    assert (form["tool"], form["email"], form["sort"], form["retmax"]) == (
        "xai-refine",
        "me@example.org",
        "relevance",
        "240",
    )
    assert (form["mindate"], form["maxdate"]) == ("1800/01/01", "2021/06/30")
    assert '"default mode"[tiab:~0] OR ' in form["term"]
    assert ") AND (" in form["term"]
    assert inquiry.attempts[0].translation == form["term"]
    assert (inquiry.knowledge.status, len(inquiry.candidates)) == ("directional", 2)


def test_many_ids_are_posted_in_batches_and_retmax_stays_within_the_limit(ask, server):
    server.faults = [Reply(search_result(range(1, 451))), *[Reply(article_set([]))] * 3]
    assert ask(candidates=4000).knowledge.status == "unavailable"  # it listed papers, and gave none
    assert [len(form["id"].split(",")) for form in server.forms("efetch")] == [200, 200, 50]
    assert int(server.forms("esearch")[0]["retmax"]) < 10_000


def test_warnings_and_missing_records_stay_in_the_trace(ask, server):
    lists = "<ErrorList><PhraseNotFound>rsfc</PhraseNotFound></ErrorList>"
    lists += "<WarningList><QuotedPhraseNotFound>a b</QuotedPhraseNotFound></WarningList>"
    unasked = article_set(map(article_xml, [paper(1), paper(2)]))
    server.faults = [Reply(search_result(["demo:1", "demo:9"], more=lists)), Reply(unasked)]
    (attempt,) = ask().attempts
    assert attempt.warnings == (
        "PhraseNotFound: rsfc",
        "QuotedPhraseNotFound: a b",
        "PubMed listed demo:9 but gave no record",
    )
    assert [candidate.pmid for candidate in attempt.candidates] == ["demo:1"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(ask, server, fault):
    server.faults = [FAULTS[fault], None, FAULTS[fault]]  # once in the search, and once in the fetch
    assert len(ask(timeout_s=0.7 if fault == "timeout" else 30).knowledge.evidence) == 3
    assert len(server.requests) == 4


def test_back_off_doubles_and_honours_retry_after(ask, server, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": waits.append}))
    server.faults = [FAULTS["server error"], FAULTS["server error"], Reply("", 429, {"Retry-After": "9"})]
    ask(retries=3, backoff_s=1)
    assert waits == [1, 2, 9]


@pytest.mark.parametrize("fault", ["error inside 200", "html page", "server error"])
def test_an_outage_is_unavailable_and_is_not_cached(ask, server, tmp_path, fault):
    server.down = FAULTS[fault]
    down = ask(tmp_path / "run")
    assert down.knowledge.status == "unavailable"
    assert ask(replay=tmp_path / "run").knowledge == down.knowledge
    server.down = None
    assert ask(tmp_path / "run").knowledge.status == "directional"


def test_an_outage_half_way_gives_no_verdict_from_half_a_search(ask, server):
    server.faults, server.down = [None, None], FAULTS["server error"]
    record = ask(attempts=3).knowledge
    assert (record.status, record.direction, len(record.evidence)) == ("unavailable", None, 3)


def test_a_lasting_outage_stops_a_list_of_questions_at_once_and_loses_nothing(ask, server):
    server.faults, server.down = [None], FAULTS["efetch timeout"]
    with pytest.raises(Interrupted, match=r"HTTP 400 \(Error: External viewer error.* Timeout\)") as raised:
        ask(topics=TOPICS)
    assert (len(server.requests), getattr(raised.value, "__notes__", [])) == (3, [])
    server.down = None
    assert "unavailable" not in {inquiry.knowledge.status for inquiry in ask(topics=TOPICS)}
    assert len(server.forms("esearch")) == 1


def test_six_timeouts_in_a_row_are_waited_out_by_default(ask, server):
    server.faults = [None, *[FAULTS["efetch timeout"]] * 6]
    assert ask(retries=AgentSettings().retries).knowledge.status == "directional"


def test_many_questions_share_a_broad_search_and_get_the_papers_of_their_own(ask, server):
    server.papers["demo:4"] = paper(4, "Connectivity of the visual network was measured.")
    shared = {inquiry.knowledge.topic.a: inquiry for inquiry in ask(topics=TOPICS, attempts=3)}
    assert (len(server.requests), server.forms("esearch")[0]["retmax"]) == (2, "5000")
    assert "default mode" not in shared["visual"].attempts[0].query
    assert [candidate.pmid for candidate in shared["visual"].attempts[0].candidates] == ["demo:4"]
    assert shared["default_mode"].knowledge == ask(attempts=3).knowledge


def test_the_trace_says_when_a_broad_search_was_cut_short(ask):
    (warning,) = ask(topics=TOPICS, broad_hits=2)[0].attempts[0].warnings
    assert "3 hits, of which the 2 most relevant" in warning


def test_runs_share_replies_and_offline_uses_only_them(ask, server):
    first = ask().knowledge
    assert ask().knowledge == ask(offline=True, cache_days=0).knowledge == first
    assert len(server.requests) == 2
    ask(attempts=3)
    assert len(server.forms("efetch")) == 1  # a paper is fetched once, whichever search finds it
    sent = len(server.requests)
    with pytest.raises(LiteratureError, match="Offline, and the cache holds no PubMed search"):
        ask(topics=TOPICS, offline=True)
    assert len(server.requests) == sent


def test_an_old_cache_does_not_hide_a_retraction(ask, server, monkeypatch):
    with monkeypatch.context() as long_ago:
        long_ago.setattr("tools.literature.store.time", type("Clock", (), {"time": lambda: 1e9}))
        ask()
    server.papers["demo:1"] = paper(1, notices=("RetractionIn",))
    assert [item.pmid for item in ask().knowledge.evidence] == ["demo:2", "demo:3"]


def test_the_key_reaches_no_url_file_or_log(ask, server, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NCBI_API_KEY", "ncbi-secret")
    caplog.set_level(logging.DEBUG)
    ask(tmp_path / "run")
    server.down = Reply("<eSearchResult><ERROR>Failed for ncbi-secret</ERROR></eSearchResult>")
    with pytest.raises(Interrupted, match="Failed for <NCBI_API_KEY>"):
        ask(tmp_path / "run", TOPICS)
    assert server.forms("esearch")[0]["api_key"] == "ncbi-secret"
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert "ncbi-secret" not in f"{written} {caplog.text} {[request.path for request in server.requests]}"
    server.down = Reply('{"error":"API key invalid","api-key":"ncbi-secret"}', 400)
    with pytest.raises(Interrupted, match="refused NCBI_API_KEY"):
        ask(topics=TOPICS)


@pytest.mark.parametrize(("key", "per_second"), [("", 3), ("ncbi-secret", 10)])
def test_requests_keep_to_the_rate_limit(ask, server, monkeypatch, key, per_second):
    monkeypatch.setattr(eutils, "MARGIN", 1.1)
    monkeypatch.setenv("NCBI_API_KEY", key)
    ask(topics=TOPICS[1 : per_second // 2 + 3], attempts=2)
    times = sorted(request.at for request in server.requests)
    assert times[per_second] - times[0] > 0.9  # the margin is left for a busy machine


def test_processes_keep_to_the_rate_limit_together(tmp_path):
    script = (
        "import sys, pathlib; from tools.literature.eutils import RateLimit\n"
        "limit = RateLimit(pathlib.Path(sys.argv[1]), 10); print(flush=True); input()\n"
        "import time\nfor _ in range(4): limit.wait(); print(time.time())"
    )
    command = [sys.executable, "-c", script, tmp_path / "new" / "pace"]
    workers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(2)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
    times = sorted(float(line) for worker in workers for line in worker.communicate()[0].split())
    assert len(times) == 8
    assert times[-1] - times[0] > 0.65  # apart, they would need 0.33 s


def test_ncbi_s_key_is_not_for_a_mirror(monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", "ncbi-secret")
    own = AgentSettings().pubmed_url
    others = own.replace("https", "http"), own.replace(".gov", ".gov.example.org")
    assert [eutils.api_key(url) for url in (own, *others)] == ["ncbi-secret", None, None]


def test_one_question_is_answered_offline_from_a_run_s_broad_search(ask):
    (online,) = [each.knowledge for each in ask(topics=TOPICS) if each.knowledge.topic == DEFAULT_MODE]
    assert online.evidence and ask(offline=True).knowledge == online
