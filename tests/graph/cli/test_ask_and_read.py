import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from graph.cli import app
from model.errors import InputError
from tests.servers.llm import LlmServer
from tests.servers.papers import RESULT, paper, truthful, write_lines
from tests.servers.pubmed import PubMedServer
from tools.literature.errors import Interrupted, LiteratureError

PAPERS = [paper(1, title="[red]Ageing[/red] \x1b[2J"), paper(2), paper(3, "Nothing was found.")]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    return write_lines(tmp_path / "papers.jsonl", PAPERS)


@pytest.fixture
def llm():
    with LlmServer(truthful) as server:
        yield "--llm", "openai:stand-in", "--llm-url", server.url


def test_what_read_writes_ask_takes_as_findings(file, llm, tmp_path):
    out = tmp_path / "found.jsonl"
    assert "2 findings in 2 of 3 papers" in run("read", file, "--out", out, *llm).stdout
    lines = [json.loads(line) for line in out.read_text().splitlines()]
    assert [line["why_none"] for line in lines] == [None, None, "no_age_result"]
    record = json.loads(run("ask", "DMN", "default mode", "--literature", file, "--findings", out, "--json").stdout)
    assert (record["status"], record["direction"], record["topic"]["ages"]) == ("directional", "decrease", [18, 90])
    assert [item["quote"] for item in record["evidence"]] == [RESULT, RESULT]
    with pytest.raises(InputError, match="it exists"):
        run("read", file, "--out", out, *llm)
    with pytest.raises(InputError, match="an input"):
        run("read", file, "--out", file, "--overwrite", *llm)


def test_the_trace_shows_prompts_and_replies_and_outside_text_stays_text(file, llm, tmp_path):
    shown = run("ask", "DMN", "DMN", "--literature", file, "--trace", "--record", tmp_path / "kept", *llm).stdout
    for text in (
        "Search 3",
        "dropped at",
        "<paper>",
        'Reply: {"answers"',
        "100 tokens",
        "[red]Ageing[/red]",
        "invented for",
    ):
        assert text in shown
    assert "\x1b" not in shown
    assert "directional, decrease" in run("ask", "DMN", "DMN", "--replay", tmp_path / "kept").stdout


def test_pubmed_comes_with_its_notice_beside_clean_json(llm):
    with PubMedServer([]) as server:
        result = run("ask", "insula", "rest", "--pubmed-url", server.url, "--json", *llm)
    assert "disclaimer" in result.stderr
    assert json.loads(result.stdout)["status"] == "insufficient"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["soul", "DMN"], "Use one of"),
        (["DMN", "DMN", "--ages", "85-50"], "younger to older"),
        (["DMN", "DMN", "--llm", "gpt"], "PROVIDER:MODEL"),
        (["DMN", "DMN", "--findings", "absent.jsonl"], "absent.jsonl: expected a file"),
        (["DMN", "DMN", "--replay", "absent"], "expected a run's literature folder"),
    ],
)
def test_bad_input_gets_one_message(file, arguments, message):
    with pytest.raises((InputError, LiteratureError), match=message):
        run("ask", *arguments, "--literature", file)


def test_settings_views_and_recordings_import_nothing_heavy():
    script = (
        "import sys, graph.cli, tools.literature.recording\n"
        "print(*{'pandas', 'torch', 'langgraph', 'langchain_core', 'chromadb', 'httpx', 'Bio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_labels_measure_a_reader_and_only_their_papers_are_paid_for(file, llm, tmp_path):
    wrong = {"a": "DMN", "b": "DMN", "direction": "increase", "stage": "adult", "quote": RESULT}
    lines = [
        {"pmid": "demo:1", "findings": [wrong]},
        {"pmid": "demo:2", "findings": [wrong | {"direction": "decrease"}]},
    ]
    shown = run("read", file, "--labels", write_lines(tmp_path / "labels.jsonl", lines), *llm).stdout
    for text in ("2 of 2 papers", "Precision 0.50 (1 of 2", "Wrong signs: 1", "--llm-precision 0.50"):
        assert text in " ".join(shown.split())


@pytest.mark.parametrize("with_llm", [False, True])
def test_corrections_overrule_a_reader_on_their_papers_and_reach_no_cache(file, llm, tmp_path, with_llm):
    def cited(*options):
        record = json.loads(run("ask", "DMN", "DMN", "--json", *options).stdout)
        return [item["pmid"] for item in record["evidence"]]

    source = "--literature", file, *llm * with_llm
    mine = write_lines(tmp_path / "mine.jsonl", [{"pmid": "demo:1", "findings": []}])
    assert cited(*source) == ["demo:1", "demo:2"]
    assert cited(*source, "--corrections", mine, "--record", tmp_path / "kept") == ["demo:2"]
    assert cited("--replay", tmp_path / "kept") == ["demo:2"]
    assert cited(*source) == ["demo:1", "demo:2"]


def test_what_a_study_says_of_itself_survives_a_findings_file(file, tmp_path):
    found = {"a": "DMN", "b": "DMN", "direction": "mixed", "shape": "u", "stage": "adult", "quote": RESULT}
    line = {"pmid": "demo:1", "findings": [found], "n": 40, "dataset": "Cam-CAN", "gsr": False}
    run("read", file, "--findings", write_lines(tmp_path / "in.jsonl", [line]), "--out", tmp_path / "out.jsonl")
    (again,) = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])["findings"]
    assert {"shape": "u", "n": 40, "dataset": "Cam-CAN", "gsr": False}.items() <= again.items()


def test_the_time_that_an_llm_may_take_can_be_set(file, tmp_path):
    with LlmServer(truthful, delay=0.3) as server:
        slow = "read", file, "--out", tmp_path / "out.jsonl", "--llm", "openai:slow", "--llm-url", server.url
        with pytest.raises(Interrupted, match="raise --timeout-s"):
            run(*slow, "--timeout-s", 0.05)
        assert "2 findings" in run(*slow, "--timeout-s", 600).stdout


def answer(*arguments):
    return json.loads(run("ask", *arguments, "--json").stdout)


@pytest.fixture
def priors(tmp_path):
    claims = 'a = "DMN"\nb = "DMN"\ndirection = "increase"', 'measure = "site_reliance"\ndirection = "null"'
    (tmp_path / "p.toml").write_text("".join(f'[[prior]]\nreason = "Why."\n{claim}\n' for claim in claims))
    return tmp_path / "p.toml"


def test_a_measure_that_no_paper_speaks_of_is_left_to_priors(file, priors):
    asked = "--measure", "site_reliance", "--literature", file
    assert (answer(*asked)["status"], answer(*asked, "--priors", priors)["status"]) == ("insufficient", "null")


def test_a_table_or_a_prior_answers_where_papers_could_not_be_read(file, priors, tmp_path):
    unread = [{"pmid": each.pmid, "findings": [], "why_none": "unread"} for each in PAPERS]
    asked = "DMN", "DMN", "--literature", file, "--findings", write_lines(tmp_path / "unread.jsonl", unread)
    for name, effect in (("clear", -1.5), ("weak", 0.1)):
        (tmp_path / f"{name}.csv").write_text(f"a,b,effect,n\nDMN,DMN,{effect},{200 if effect < 0 else 20}\n")
    assert answer(*asked)["status"] == answer(*asked, "--effects", tmp_path / "weak.csv")["status"] == "unavailable"
    assert answer(*asked, "--priors", priors)["direction"] == "increase"
    record = answer(*asked, "--effects", tmp_path / "clear.csv")
    assert record["direction"] == "decrease" and "The reader failed on 3" in record["reason"]


def test_a_replay_refuses_what_it_could_not_heed(file, tmp_path):
    mine, other = (write_lines(tmp_path / f"{n}.jsonl", [{"pmid": f"demo:{n}", "findings": []}]) for n in (1, 2))
    recorded = "DMN", "DMN", "--literature", file, "--findings", mine, "--cutoff", "2021-01-01"
    assert answer(*recorded, "--record", tmp_path / "kept") == answer(*recorded, "--replay", tmp_path / "kept")
    for option in (("--cutoff", "2010-01-01"), ("--findings", other), ("--corrections", mine)):
        with pytest.raises(LiteratureError, match=f"{option[0]} cannot change them"):
            answer("DMN", "DMN", "--replay", tmp_path / "kept", *option)


def test_a_correction_that_is_withdrawn_does_not_live_on_in_the_recording(file, tmp_path):
    asked = "DMN", "DMN", "--literature", file, "--record", tmp_path / "kept"
    mine = write_lines(tmp_path / "mine.jsonl", [{"pmid": "demo:1", "findings": []}])
    assert [len(answer(*asked, *more)["evidence"]) for more in (("--corrections", mine), ())] == [1, 2]


@pytest.mark.parametrize("b", [None, "segregation", "whole_brain"])
def test_a_general_term_counts_however_its_other_end_is_written(file, tmp_path, b):
    found = {"a": "segregation", "b": b, "direction": "decrease", "stage": "adult", "quote": RESULT}
    mine = write_lines(tmp_path / "mine.jsonl", [{"pmid": f"demo:{n}", "findings": [found]} for n in (1, 2)])
    assert answer("segregation", "--literature", file, "--findings", mine)["direction"] == "decrease"


def test_a_negative_number_of_people_is_refused(file, tmp_path):
    found = {"a": "DMN", "b": "DMN", "direction": "null", "stage": "adult", "quote": RESULT, "n": -1}
    mine = write_lines(tmp_path / "mine.jsonl", [{"pmid": "demo:1", "findings": [found]}])
    with pytest.raises(LiteratureError, match="n: Input should be greater than 0"):
        answer("DMN", "DMN", "--literature", file, "--findings", mine)


@pytest.mark.parametrize(("words", "shape"), [("an inverted U-shaped", "inverted_u"), ("a U-shaped", "u")])
def test_a_curve_that_the_local_reader_finds_is_no_conflict(tmp_path, words, shape):
    curve = f"Connectivity within the default mode network showed {words} trajectory with age."
    file = write_lines(tmp_path / "curves.jsonl", [paper(number, curve) for number in (1, 2, 3)])
    record = answer("DMN", "DMN", "--literature", file)
    assert (record["status"], record["shape"]) == ("relevant", shape)


def test_findings_without_their_papers_are_not_ignored(priors, tmp_path):
    mine = write_lines(tmp_path / "mine.jsonl", [{"pmid": "demo:1", "findings": []}])
    with pytest.raises(InputError, match="checked against their papers"):
        answer("DMN", "DMN", "--literature", "none", "--priors", priors, "--findings", mine)
