import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import TypedDict

import pytest
from langchain_core.tracers.context import _tracing_v2_is_enabled
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from pydantic import ValidationError

from agents.agent import open_agent
from agents.questions import Question, pose
from agents.readers.findings_file import FindingsFile
from agents.readers.survey import survey
from agents.settings import AgentSettings
from agents.subgraph import Steps
from tests.servers.papers import DEFAULT_MODE, RESULT, CountingReader, paper, write_lines
from tools.anatomy.vocabulary import TERMS
from tools.literature.errors import Interrupted, LiteratureError
from tools.literature.query import Clause, Query, pubmed_syntax, words
from tools.literature.recording import Recording
from tools.records.knowledge import THEME_OF, Topic

PAPERS = [
    paper(1, authors=("Doe, Jo",), journal="Invented Letters", doi="10.0000/invented.1"),
    paper(2),
    paper(3, notices=("RetractionIn",)),
    paper(4, title="Ageing in patients"),
    paper(5, "Connectivity of the default mode network was measured."),
    paper(6, year=2024, publication_types=("Review",)),
]
TOPICS = [DEFAULT_MODE, Topic(a="insula", b="thalamus", ages=(50, 85)), Topic(measure="fingerprint", ages=(50, 85))]


@pytest.fixture
def settings(tmp_path):
    return AgentSettings(literature=write_lines(tmp_path / "papers.jsonl", PAPERS), cache=tmp_path / "cache")


def ask_all(settings, folder=None, reader=None, topics=TOPICS, **options):
    with open_agent(settings, folder, reader=reader or CountingReader(), **options) as agent:
        return [inquiry.model_copy(update={"seconds": 0}) for inquiry in agent.ask_all(topics)]


def test_the_trace_says_what_became_of_each_paper(settings):
    inquiry = ask_all(settings)[0]
    record = inquiry.knowledge
    assert (record.status, record.direction, record.scope.ages) == ("directional", "decrease", (50, 80))
    assert [(item.quote, item.study_type) for item in record.evidence] == [
        (RESULT, "primary"),
        (RESULT, "primary"),
        (RESULT, "review"),
    ]
    assert inquiry.attempts[0].funnel == (
        "question -> search (6 hits, 6 new candidates) -> validate (5 left) -> assess scope (4 left) -> "
        "extract evidence (3 kept)"
    )
    assert {c.pmid: (c.dropped_at, c.reason) for c in inquiry.candidates if not c.kept} == {
        "demo:3": ("validation", "retracted"),
        "demo:4": ("scope", "a study of patients"),
        "demo:5": ("extraction", "no finding"),
    }


def test_topics_are_answered_in_their_own_order_and_a_paper_is_read_once(settings):
    reader, ticks = CountingReader(), []
    with open_agent(settings, reader=reader) as agent:
        inquiries = agent.ask_all(TOPICS[::-1], lambda: ticks.append(1))
        agent.ask_all(TOPICS)
    ask_all(settings, reader=reader)
    assert [inquiry.knowledge.topic for inquiry in inquiries] == TOPICS
    assert len(ticks) == 3
    assert len(reader.calls) == len(set(reader.calls)) == 9  # five scopes, and four findings


@pytest.mark.parametrize(("changes", "tries"), [({}, 3), ({"attempts": 2}, 2), ({"enough_studies": 2}, 1)])
def test_reformulation_is_bounded_and_stops_when_enough_papers_pass(settings, changes, tries):
    attempts = ask_all(settings.model_copy(update=changes))[0].attempts
    assert len({attempt.query for attempt in attempts}) == len(attempts) == tries


def test_a_reformulation_finds_what_the_first_search_missed(tmp_path):
    plain = {"title": "Invented", "abstract": "We used fMRI. Default mode coupling and age were measured."}
    file = write_lines(tmp_path / "papers.jsonl", [paper(1), paper(2, **plain)])
    attempts = ask_all(AgentSettings(literature=file))[0].attempts
    assert [[c.pmid for c in attempt.candidates] for attempt in attempts] == [["demo:1"], ["demo:2"], []]


def test_a_run_folder_replays_alone_even_when_a_warm_cache_served_it(settings, tmp_path):
    ask_all(settings)
    recorded = ask_all(settings, tmp_path / "run")
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "papers.jsonl").unlink()
    moved = shutil.move(tmp_path / "run", tmp_path / "elsewhere")
    with open_agent(AgentSettings(replay=moved, cache=tmp_path / "cache"), tmp_path / "again") as agent:
        assert [inquiry.model_copy(update={"seconds": 0}) for inquiry in agent.ask_all(TOPICS)] == recorded
        assert agent.usage.requests == 0
        with pytest.raises(LiteratureError, match="holds no search"):
            agent.ask(Topic(a="visual", b="visual", ages=(50, 85)))
    assert not (tmp_path / "cache").exists()
    assert ask_all(AgentSettings(replay=tmp_path / "again")) == recorded
    assert Recording(tmp_path / "again").papers["demo:1"] == PAPERS[0]


def test_a_recording_replays_whatever_the_queries_and_ages_have_become(settings, tmp_path, caplog):
    def reworded(topic):
        return Question(pose(topic).text, (Query(clauses=(Clause(phrases=("new synonym",)),), about="other"),))

    recorded, replay = ask_all(settings, tmp_path / "run"), AgentSettings(replay=tmp_path / "run")
    assert ask_all(replay, steps=Steps(question=reworded)) == recorded
    assert "verdicts may differ" in caplog.text and "never recorded" not in caplog.text

    adults, children = (DEFAULT_MODE.model_copy(update={"ages": ages}) for ages in ((18, 90), (0, 18)))
    unknown, known = (inquiry.knowledge for inquiry in ask_all(replay, topics=[adults, children]))
    assert (known.status, known.scope.ages) == ("directional", (20, 80))
    assert (unknown.status, unknown.reason) == ("unavailable", "The recording never recorded this question.")
    assert unknown.question in caplog.text and known.question not in caplog.text


def test_a_recording_goes_on_under_a_later_version_of_its_reader(settings, tmp_path):
    later, other = CountingReader(), CountingReader()
    later.name, other.name = "counting-2", "another-1"
    ask_all(settings, tmp_path / "run", topics=TOPICS[:1])
    ask_all(settings, tmp_path / "run", later, TOPICS[2:])
    assert ask_all(AgentSettings(replay=tmp_path / "run"), topics=TOPICS[:1])[0].knowledge.status == "directional"
    with pytest.raises(LiteratureError, match="reader counting-2, now another-1"):
        ask_all(settings, tmp_path / "run", other)


def test_cut_off_caches_change_nothing(settings, tmp_path):
    whole = ask_all(settings, tmp_path / "run")
    for file in [*(tmp_path / "cache").rglob("*"), *(tmp_path / "run").iterdir()]:
        if file.is_file():
            file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert ask_all(settings, tmp_path / "run") == whole
    assert ask_all(AgentSettings(replay=tmp_path / "run")) == whole


def test_two_runs_at_once_on_one_cache_agree(settings):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(ask_all, [settings, settings])
    assert first == second == ask_all(settings)


def test_a_cache_that_cannot_be_written_stops_the_run_clearly(settings, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(Interrupted, match="Could not write"):
        ask_all(settings)


def test_a_folder_refuses_other_settings(settings, tmp_path):
    ask_all(settings, tmp_path / "run")
    with pytest.raises(LiteratureError, match="cutoff None, now 2022-01-01"):
        ask_all(settings.model_copy(update={"cutoff": date(2022, 1, 1)}), tmp_path / "run")


def test_the_cutoff_applies_to_a_file(settings):
    inquiry = ask_all(settings.model_copy(update={"cutoff": date(2022, 1, 1)}))[0]
    assert [item.pmid for item in inquiry.knowledge.evidence] == ["demo:1", "demo:2"]


def test_papers_past_the_cutoff_do_not_crowd_out_earlier_ones(tmp_path):
    papers = [paper(number, year=2024) for number in range(1, 8)] + [paper(8, year=2020), paper(9, year=2020)]
    literature = write_lines(tmp_path / "papers.jsonl", papers)
    dated = AgentSettings(literature=literature, cache=tmp_path / "cache", cutoff=date(2022, 1, 1), candidates=2)
    assert [item.pmid for item in ask_all(dated)[0].knowledge.evidence] == ["demo:8", "demo:9"]


def test_papers_that_a_findings_file_marks_unread_are_not_a_lack_of_evidence(settings, tmp_path):
    papers = write_lines(tmp_path / "many.jsonl", [paper(number) for number in range(1, 9)])

    def status(why_none):
        lines = [{"pmid": f"demo:{number}", "findings": [], "why_none": why_none} for number in range(1, 9)]
        reader = FindingsFile(write_lines(tmp_path / "findings.jsonl", lines))
        return ask_all(settings.model_copy(update={"literature": papers}), reader=reader)[0].knowledge.status

    assert (status("no_age_result"), status("unread")) == ("insufficient", "unavailable")


def test_a_study_can_swap_a_step(settings):
    def leading(topic):
        return Question("Does it fall?", pose(topic).queries[:1])

    inquiry = ask_all(settings, steps=Steps(scope=lambda *_: None, question=leading))[0]
    assert "demo:4" in {item.pmid for item in inquiry.knowledge.evidence}
    assert (inquiry.knowledge.question, len(inquiry.attempts)) == ("Does it fall?", 1)


def test_it_runs_inside_a_checkpointed_graph_with_a_small_recursion_limit(settings):
    class State(TypedDict):
        status: str

    outer = StateGraph(State).add_node("ask", lambda _: {"status": ask_all(settings)[0].knowledge.status})
    graph = outer.add_edge(START, "ask").compile(checkpointer=InMemorySaver())
    config = {"recursion_limit": 3, "configurable": {"thread_id": "1"}}
    assert graph.invoke({"status": ""}, config, durability="sync") == {"status": "directional"}


def test_langsmith_stays_off(settings, monkeypatch):
    from langsmith.utils import get_env_var

    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2", "LANGCHAIN_TRACING"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("LANGSMITH_ENDPOINT", "http://127.0.0.1:1")
    get_env_var.cache_clear()
    seen = []
    ask_all(settings, steps=Steps(scope=lambda *_: seen.append(_tracing_v2_is_enabled())))
    assert seen
    assert not any(seen)


def test_questions_and_queries_name_no_direction():
    topics = [
        Topic(a=name, b=other, ages=ages)
        for name, term in TERMS.items()
        for other in {None if term.kind == "global" else name, None}
        for ages in ((5, 20), (50, 85))
    ]
    topics += [Topic(measure=measure, ages=(50, 85)) for measure in THEME_OF if measure != "connectivity"]
    for question in map(pose, topics):
        text = words(
            " ".join([question.text, *(f"{query.about} {pubmed_syntax(query)}" for query in question.queries)])
        )
        stems = ("increas", "decreas", "declin", "reduc", "higher", "lower", "weak", "strong", "positiv", "negativ")
        assert not [stem for stem in stems if stem in text]


@pytest.mark.parametrize(
    "fields",
    [
        {"llm": "gpt"},
        {"llm_url": "http://127.0.0.1:1"},
        {"llm": "openai:m", "findings": "f"},
        {"llm": "openai:m", "llm_url": "http://me:secret@127.0.0.1:1"},
        {"pubmed_url": "http://127.0.0.1:1/?api_key=secret"},
    ],
)
def test_settings_refuse_contradictions_and_keys(fields):
    with pytest.raises(ValidationError) as raised:
        AgentSettings(**fields)
    assert "secret" not in str(raised.value)


def test_settings_survive_json(settings):
    dated = settings.model_copy(update={"cutoff": date(2022, 1, 1)})
    assert AgentSettings(**json.loads(dated.model_dump_json())) == dated


def test_reading_on_every_core_gives_the_same_lines(tmp_path, monkeypatch):
    def lines(name):
        return survey(PAPERS, AgentSettings(cache=tmp_path / name), lambda _: None)[0]

    alone = lines("alone")
    monkeypatch.setattr("agents.readers.readings.WORTH_PROCESSES", 1)
    monkeypatch.setattr("agents.readers.readings.BATCH", 4)
    monkeypatch.setattr("agents.readers.readings.MOST_PROCESSES", 2)
    assert lines("shared") == alone and alone[0]["findings"]


def test_a_replay_is_weighed_by_the_rules_that_it_is_given(settings, tmp_path):
    (recorded,) = ask_all(settings, tmp_path / "run", topics=TOPICS[:1])
    (strict,) = ask_all(AgentSettings(replay=tmp_path / "run", rules={"min_studies": 50}), topics=TOPICS[:1])
    assert (recorded.knowledge.status, strict.knowledge.status) == ("directional", "insufficient")
