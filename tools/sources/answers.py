"""Joining tables and priors to the literature's answers, and weighing them all for one cohort."""

from collections import defaultdict
from collections.abc import Iterable

from tools.literature.combine import combine, reweighed
from tools.literature.scope import in_band
from tools.literature.votes import CountingRules
from tools.records.inquiry import Inquiry
from tools.records.knowledge import Evidence, KnowledgeRecord, Topic
from tools.sources.population import Population
from tools.sources.records import Sources

_ANYONE, _DEFAULT_RULES = Population(), CountingRules()


def with_sources(
    inquiries: Iterable[Inquiry], sources: Sources, population: Population, rules: CountingRules
) -> list[Inquiry]:
    """The answers with what `sources` add. This runs after the agent, so the cohort has no bearing on what is asked."""
    added: dict[tuple[str, str | None, str | None], list[Evidence]] = defaultdict(list)
    for statement in sources.statements:
        added[statement.evidence.measure, statement.a, statement.b].append(statement.evidence)
    answers = []
    for inquiry in inquiries:
        record, topic = inquiry.knowledge, inquiry.knowledge.topic
        more = [item for item in added[topic.measure, topic.a, topic.b] if in_band(topic, item)]
        evidence = [population.marked(topic, item) for item in (*record.evidence, *more)]
        settled = _despite_lack(record, evidence, rules) if record.status == "unavailable" else None
        answers.append(inquiry.model_copy(update={"knowledge": settled or reweighed(record, evidence, rules)}))
    return answers


def _despite_lack(record: KnowledgeRecord, evidence: list[Evidence], rules: CountingRules) -> KnowledgeRecord | None:
    """What tables and priors settle stands where papers could not be asked or read, and says what is lacking."""
    found = combine(record.topic, record.question, evidence, rules)
    if found.status == "insufficient" or found.basis == ("paper",):
        return None
    return found.model_copy(update={"reason": f"{found.reason} The papers are incomplete. {record.reason}"})


def knowledge_from(
    sources: Sources, topics: Iterable[Topic], population: Population = _ANYONE, rules: CountingRules = _DEFAULT_RULES
) -> dict[Topic, KnowledgeRecord]:
    """What tables and priors say with no papers, and so with no agent."""
    blank = (Inquiry(knowledge=combine(topic, "", ()), source="", reader="") for topic in topics)
    return {each.knowledge.topic: each.knowledge for each in with_sources(blank, sources, population, rules)}
