"""The compiler (B.6-B.7): verified knowledge becomes a set in the explanation's own space, or nothing."""

from tools.analyses.catalogue import analysis_of
from tools.records.explanation import rounded_down
from tools.records.knowledge import KnowledgeRecord
from tools.records.revision import LoopRecord
from tools.settings import ReviseSettings


def compile_knowledge(record: LoopRecord, settings: ReviseSettings) -> LoopRecord:
    analysis, knowledge, alignment = analysis_of(record.variable), record.known, record.aligned
    if refusal := _over_compilation(record, knowledge):
        return record.closed("not_compiled", refusal)
    margin = settings.margin * alignment.scale
    admissible = analysis.sized(knowledge, alignment.ages) or analysis.admissible(knowledge, margin)
    if admissible is None:
        return record.closed(
            "not_compiled", f"Evidence that is {knowledge.status} sets no bound on {analysis.title.lower()}."
        )
    explanation = record.explained
    parts = {
        "reproducibility": explanation.reproducibility,
        "faithfulness": 1.0 if explanation.faithfulness is None else explanation.faithfulness,
        "the evidence": knowledge.confidence,
        "applicability": alignment.applicability,
    }
    weakest = min(parts, key=parts.__getitem__)  # Eq. 50: no strength elsewhere makes up for it
    record = record.having(admissible=admissible, confidence=round(parts[weakest], 4))
    if parts[weakest] < settings.confidence:
        reason = (
            f"Confidence is {rounded_down(parts[weakest])}, set by {weakest}, and {settings.confidence:g} is needed."
        )
        return record.closed("low_confidence", reason)
    return record


def _over_compilation(record: LoopRecord, knowledge: KnowledgeRecord) -> str | None:
    """Related evidence is not evidence: F.2.7's five rejected revisions each crossed from one measure to another."""
    variable, topic = record.variable, knowledge.topic
    needed = analysis_of(variable).measure
    if other := {topic.measure, *(item.measure for item in knowledge.evidence)} - {needed}:
        return f"The evidence is on {min(other).replace('_', ' ')}, and this needs {str(needed).replace('_', ' ')}."
    if (topic.a, topic.b) != (variable.a, variable.b):
        return "The evidence is on other anatomical terms."
    return None
