"""The agent on real abstracts, with the labels as its reader. Run with -s to see the figures."""

import json
from collections import defaultdict

import pytest

from agents.agent import open_agent
from agents.readers.findings_file import FindingsFile
from agents.settings import AgentSettings
from graph import api
from tests.servers.llm import LlmServer, answers_like
from tests.servers.papers import DEFAULT_MODE
from tests.servers.pubmed import PubMedServer
from tools.literature.formats.files import read_papers
from tools.literature.sentences import sentences
from tools.records.knowledge import Topic

pytestmark = pytest.mark.shared
AGES = {"adult": (18, 90), "development": (5, 25)}


@pytest.fixture(scope="module")
def settings(shared):
    folder = shared / "literature"
    return AgentSettings(literature=folder / "abstracts.jsonl.gz", findings=folder / "labels.jsonl")


@pytest.fixture(scope="module")
def papers(shared):
    return {paper.pmid: paper for paper in read_papers(shared / "literature" / "abstracts.jsonl.gz")}


@pytest.fixture(scope="module")
def labels(settings):
    return [json.loads(line) for line in settings.findings.read_text(encoding="utf-8").splitlines()]


def share(name, outcomes):
    """`outcomes` pairs a PMID with a yes or no. Nothing was tuned on the PMIDs that are divisible by 3."""
    aside = [good for pmid, good in outcomes if int(pmid) % 3 == 0]
    total = sum(good for _, good in outcomes)
    print(f"{name}: {total} of {len(outcomes)}; set aside: {sum(aside)} of {len(aside)}")
    return total / len(outcomes)


def test_search_brings_the_labelled_papers_and_every_quote_is_verbatim(settings, papers, labels):
    wanted = defaultdict(set)
    for line in labels:
        for found in line["findings"]:
            a, b = sorted((found["a"], found["b"])) if found["b"] else (found["a"], None)
            wanted[Topic(a=a, b=b, ages=AGES[found["stage"]])].add(line["pmid"])
    with open_agent(settings) as agent:
        inquiries = agent.ask_all(wanted)
        record = agent.ask(DEFAULT_MODE).knowledge
    brought = {i.knowledge.topic: {c.pmid for c in i.candidates if c.dropped_at != "validation"} for i in inquiries}
    assert share("brought", [(pmid, pmid in brought[topic]) for topic in wanted for pmid in wanted[topic]]) >= 0.9
    assert (record.status, record.direction) == ("directional", "decrease")
    for item in (item for inquiry in inquiries for item in inquiry.knowledge.evidence):
        assert item.quote in papers[item.pmid].abstract or item.quote == papers[item.pmid].title


def test_a_run_on_fcp_keeps_to_its_budget(shared, settings, papers, labels, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("tools.literature.eutils.MARGIN", 0.01)
    answer, read = answers_like(FindingsFile(settings.findings), papers.values()), set()
    known = {" ".join(paper.title.split()): paper for paper in papers.values()}

    def noting(part, lines):
        read.add(lines[0])
        return answer(part, tuple(" ".join(line.split()) for line in sentences(known[lines[0]])))

    with PubMedServer(papers.values()) as pubmed, LlmServer(noting) as llm:
        where = {"pubmed_url": pubmed.url, "llm": "openai:stand-in", "llm_url": llm.url}
        own = {"agent": {"cache": str(tmp_path / "cache")}, "model": {"architecture": "linear"}}
        api.run(shared / "cohorts" / "fcp", out=tmp_path / "run", loops=1, settings=own, **where)
    tokens = sum(len(request.body) // 4 + 150 for request in llm.requests)  # the schema and a reply count too
    print(f"{len(pubmed.requests)} PubMed requests, {len(llm.requests)} LLM calls, {tokens:,} tokens. {caplog.text}")
    assert len(pubmed.requests) <= 300 and tokens <= 1_000_000
    found = [line["pmid"] for line in labels if line["findings"]]
    assert share("read", [(pmid, " ".join(papers[pmid].title.split()) in read) for pmid in found]) >= 0.95
