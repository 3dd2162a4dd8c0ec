"""Neutral questions and their searches (Eq. 39). They depend on the topic alone, and name no direction."""

from functools import reduce
from operator import or_
from typing import NamedTuple

from agents.settings import NO_PAPERS
from tools.anatomy.vocabulary import TERMS, pair_named
from tools.literature import concepts as c
from tools.literature.errors import LiteratureError
from tools.literature.query import Clause, Query
from tools.literature.scope import stage_of
from tools.records.inquiry import Inquiry
from tools.records.knowledge import THEME_OF, Ages, KnowledgeRecord, Measure, Topic

BRAIN_WIDE = 4  # times the usual number of papers: any paper on age may speak of the brain as a whole
_OTHER_MEASURES: dict[Measure, tuple[str, tuple[Clause, ...]]] = {
    "gap_vs_age": ("How does the error of predicted brain age vary with chronological age", (c.BRAIN_AGE, c.BIAS)),
    "mean_change": ("How does average predicted brain age change between visits", (c.BRAIN_AGE, c.FOLLOW_UP)),
    "individual_direction": (
        "How does one person's predicted brain age change between visits",
        (c.BRAIN_AGE, c.FOLLOW_UP),
    ),
    "individual_magnitude": (
        "How does the change in one person's predicted brain age vary with the interval between visits",
        (c.BRAIN_AGE, c.FOLLOW_UP),
    ),
    "connectivity_reliability": ("What is the test-retest reliability of functional connectivity", (c.RETEST,)),
    "prediction_reliability": ("What is the test-retest reliability of predicted brain age", (c.BRAIN_AGE, c.RETEST)),
    "gap_reliability": ("What is the test-retest reliability of the brain age gap", (c.BRAIN_AGE, c.RETEST)),
    "fingerprint": (
        "How does the similarity of connectivity fingerprints within a person compare with that between people",
        (c.FINGERPRINT,),
    ),
    "age_distance": (
        "How does the distance between two people's connectivity patterns vary with their age difference",
        (c.SIMILARITY, c.AGE | c.AGEING),
    ),
    "interval_distance": (
        "How does the distance between one person's connectivity patterns vary with the interval between visits",
        (c.SIMILARITY, c.FOLLOW_UP | c.RETEST),
    ),
    "model_agreement": (
        "How do the representations of independently trained brain age models compare",
        (c.SIMILARITY, c.MODELS),
    ),
}
_IN_GENERAL = {
    "within_networks": "within networks in general",
    "between_networks": "between networks in general",
    "segregation": "within networks less that between them (segregation)",
}


class Question(NamedTuple):
    text: str
    queries: tuple[Query, ...]  # from the narrowest to the widest

    def unshared(self) -> "Question":
        """With queries that PubMed answers itself, in place of a broad search."""
        return self._replace(queries=tuple(query.model_copy(update={"within": ()}) for query in self.queries))


def pose(topic: Topic) -> Question:
    _check(topic)
    within: tuple[Clause, ...] = ()
    breadth = BRAIN_WIDE if topic.a and TERMS[topic.a].kind == "global" and not topic.b else 1
    people = f"healthy people aged {topic.ages[0]:g} to {topic.ages[1]:g}"
    if topic.measure == "connectivity":
        text = f"How does resting-state functional connectivity {_where(topic)} vary with age in {people}?"
        about, searches = _age_effect_searches(topic)
        within = c.BROAD[stage_of(topic)]
    else:
        about, clauses = _OTHER_MEASURES[topic.measure]
        text = f"{about}, in resting-state fMRI of {people}?"
        searches = [(*clauses, c.CONNECTIVITY), (clauses[0], c.CONNECTIVITY | c.COUPLING)]
    return Question(
        text,
        tuple(
            Query(clauses=clauses, about=about, within=within, breadth=breadth) for clauses in dict.fromkeys(searches)
        ),
    )


def _age_effect_searches(topic: Topic) -> tuple[str, list[tuple[Clause, ...]]]:
    names = sorted({name for name in (topic.a, topic.b) if name and name != "whole_brain"})
    ends = [c.anatomy(name) for name in names]
    stage, word = (c.AGEING, "aging") if stage_of(topic) == "adult" else (c.DEVELOPMENT, "development")
    searches = [(*ends, c.CONNECTIVITY, stage), (*ends, c.CONNECTIVITY | c.COUPLING, stage | c.AGE)]
    # An abstract may name one end in words that the vocabulary lacks.
    searches.append((reduce(or_, ends), c.CONNECTIVITY, stage) if len(ends) == 2 else (c.CONNECTIVITY, stage))
    return " ".join([*(TERMS[name].label for name in names), "functional connectivity, age and", word]), searches


def _where(topic: Topic) -> str:
    a, b = (TERMS[name] if name else None for name in (topic.a, topic.b))
    if a is None or a.kind == "global":
        return _IN_GENERAL.get(topic.a or "", "across the whole brain")
    if b is None:
        return f"between the {a.label} and the rest of the brain"
    if a == b:
        return f"within the {a.label}" if a.kind == "network" else f"between the two sides of the {a.label}"
    return f"between the {a.label} and the {b.label}"


def _check(topic: Topic) -> None:
    if topic.measure not in THEME_OF:
        raise LiteratureError(f"No paper speaks of {topic.measure}. Only --priors answers it.")
    for name in (topic.a, topic.b):
        if name is not None and name not in TERMS:
            raise LiteratureError(f"Expected one of the terms {', '.join(TERMS)}; got {name!r}.")
    if topic.b and not _IN_GENERAL.keys().isdisjoint((topic.a, topic.b)):
        raise LiteratureError(f"{', '.join(_IN_GENERAL)} are about all networks, and take no second term.")
    if topic.measure == "connectivity" and topic.a is None:
        raise LiteratureError("A question about connectivity needs a term; use whole_brain for all of it.")
    if not 0 <= topic.ages[0] < topic.ages[1]:
        raise LiteratureError(f"Expected ages from younger to older, such as 50-85; got {topic.ages}.")


def topic_named(a: str | None, b: str | None, ages: Ages, measure: Measure) -> Topic:
    """The topic that a user means by two terms, in any of their spellings."""
    if measure != "connectivity":
        if a or b:
            raise LiteratureError(f"--measure {measure} is about the whole brain; leave out the terms.")
        return Topic(measure=measure, ages=ages)
    try:
        first, second = pair_named(a, b)
    except ValueError as error:
        raise LiteratureError(str(error)) from None
    return Topic(a=first, b=second, ages=ages)


def unasked(topic: Topic) -> Inquiry:
    """A question that is put to no paper, and left to tables and priors. Some measures are for priors alone."""
    text = pose(topic).text if topic.measure in THEME_OF else f"What is the model's {topic.measure.replace('_', ' ')}?"
    knowledge = KnowledgeRecord(
        topic=topic, question=text, status="insufficient", reason="No table or prior covers it."
    )
    return Inquiry(knowledge=knowledge, source=NO_PAPERS, reader=NO_PAPERS)
