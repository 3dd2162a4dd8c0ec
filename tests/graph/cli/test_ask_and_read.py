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
from tools.literature.errors import LiteratureError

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
