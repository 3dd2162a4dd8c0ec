"""The agent on real abstracts, with the labels as its reader. Run with -s to see the figures."""

import json
from collections import defaultdict

import pytest

from agents.agent import open_agent
from agents.settings import AgentSettings
from tests.servers.papers import DEFAULT_MODE
from tools.literature.formats.files import read_papers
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
