"""A later release has another synonym and a changed reader. Old and new recordings and paid replies still serve it."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from agents.agent import open_agent
from agents.settings import AgentSettings
from tests.servers.llm import HEALTHY_ADULTS, LlmServer, claim
from tests.servers.papers import paper
from tests.servers.pubmed import PubMedServer
from tools.records.knowledge import Topic

ROOT = Path(__file__).parents[2]
EDITS = {
    "tools/anatomy/vocabulary.toml": (
        'synonyms = "salience network,',
        'synonyms = "idling web, salience network,',
    ),
    "agents/readers/llm/reader.py": ("VERSION = ", "VERSION = 100 + "),
    "agents/readers/local/reader.py": ("VERSION = ", "VERSION = 100 + "),
}
ASK = """
import json, sys
from agents.agent import open_agent
from agents.settings import AgentSettings
from tools.records.knowledge import Topic

for settings in json.loads(sys.argv[2]):
    with open_agent(AgentSettings(**settings)) as agent:
        found = agent.ask(Topic.model_validate_json(sys.argv[1]))
        quotes = sorted((each.pmid, each.quote) for each in found.knowledge.evidence)
        print(json.dumps([quotes, "idling web" in found.attempts[0].query, agent.usage.pubmed_requests > 0]))
"""


def test_recordings_replay_and_no_llm_call_is_repeated(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    records = [json.loads(line)["knowledge"] for line in (tmp_path / "run/inquiries.jsonl").read_text().splitlines()]
    then = next(each for each in records if each["topic"]["a"] == each["topic"]["b"] == "salience")
    old_agent = json.loads((tmp_path / "run/run.json").read_text())["settings"]["agent"]

    for package in ("agents", "tools", "prompts"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for name, (before, after) in EDITS.items():
        text = (tmp_path / name).read_text("utf-8")
        assert before in text
        (tmp_path / name).write_text(text.replace(before, after), "utf-8")

    papers = [paper(number, "Connectivity within the salience network decreased with age.") for number in (1, 2)]
    replies = {"scope": HEALTHY_ADULTS, "findings": {"findings": [claim("salience", "salience", "decrease", [2])]}}
    with LlmServer(lambda part, _: replies[part]) as llm, PubMedServer(papers) as pubmed:
        live = {"pubmed_url": pubmed.url, "llm": "openai:m", "llm_url": llm.url, "cache": str(tmp_path / "new-cache")}
        with open_agent(AgentSettings(**live), tmp_path / "new") as agent:
            new = [[each.pmid, each.quote] for each in agent.ask(Topic(**then["topic"])).knowledge.evidence]
        calls, old = len(llm.requests), sorted([each["pmid"], each["quote"]] for each in then["evidence"])
        old_cache = old_agent | {"cache": "cache", "offline": True, "literature": "corpus.txt"}
        ways = [{"replay": "run/literature"}, {"replay": "new"}, live, old_cache]
        command = [sys.executable, "-c", ASK, json.dumps(then["topic"]), json.dumps(ways)]
        answers = list(map(json.loads, subprocess.check_output(command, cwd=tmp_path).splitlines()))
        assert old and new and calls and len(llm.requests) == calls
    assert answers == [[old, False, False], [new, False, False], [new, True, True], [old, True, False]]
