"""A study's literature. Only the process that the user started asks for it, so workers need no network and no key."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from agents.agent import open_agent
from agents.subgraph import Steps as AgentSteps
from graph.context import Context
from graph.runs.folder import RunFolder
from graph.settings import PRACTICE
from graph.studies.repeat import Knowledge
from tools.analyses.catalogue import topics
from tools.literature.combine import without
from tools.literature.errors import Interrupted
from tools.literature.votes import CountingRules
from tools.records.base import content_id
from tools.records.knowledge import KnowledgeRecord

ANSWERS = "inquiries.jsonl"


def consult(run: Context, root: Path, name: str, steps: AgentSteps, own_cache: bool) -> Knowledge:
    """The answers to all of a run's questions. Runs that put the same questions to the same papers share them."""
    settings, questions = run.settings, topics(run.atlas, run.population.bands)
    corpus = f"{settings.practice} {settings.seed}" if settings.agent.literature == PRACTICE else ""
    folder = RunFolder(root / f"{name}-{content_id(corpus, *sorted(topic.id for topic in run.to_ask(questions)))}")
    if not folder.has(ANSWERS):
        folder.path.mkdir(parents=True, exist_ok=True)
        agent_settings = replace(run, folder=folder).agent_settings()
        if own_cache:
            agent_settings = agent_settings.model_copy(update={"cache": root / "own-cache"})
        with open_agent(agent_settings, folder.literature, steps) as agent:
            inquiries = agent.ask_all(run.to_ask(questions))
        missing = [each.knowledge for each in inquiries if each.knowledge.status == "unavailable"]
        if missing and not agent_settings.replay:  # a replay has named them, and asking again would not help
            raise Interrupted(f"A study needs every answer, and {len(missing)} are unavailable. {missing[0].reason}")
        folder.write_lines(ANSWERS, inquiries)
    return tuple(inquiry.knowledge for inquiry in run.weighed(questions, folder.inquiries()))


def is_held_out(pmid: str, share: float) -> bool:
    """Decided by the PMID alone, so a paper is on the same side in every repeat, row and study."""
    digest = content_id(pmid)
    return int(digest, 16) < share * 16 ** len(digest)


def divide(knowledge: Iterable[KnowledgeRecord], share: float, rules: CountingRules) -> tuple[Knowledge, Knowledge]:
    """What the guiding papers say, with any tables and priors, and what the held-out papers say."""
    guiding, held_out = [], []
    for record in knowledge:
        papers = {item.pmid for item in record.evidence}
        held = {item.pmid for item in record.evidence if item.kind == "paper" and is_held_out(item.pmid, share)}
        guiding.append(without(record, held, rules))
        held_out.append(without(record, papers - held, rules))
    return tuple(guiding), tuple(held_out)
