"""What each clause claims about age. A clause borrows from its neighbours only what it leaves unsaid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agents.readers.local import polarity
from agents.readers.local.clauses import clauses
from agents.readers.local.discourse import Sentence
from agents.readers.local.lexicon import ANY_ADULT_RANK, CLASSES, FIRST_ADULT_RANK, GROUPS, OLD_RANK, words
from agents.readers.local.tagging import Tags, dropping, has, only, tag, without
from tools.records.knowledge import Direction, StudyScope

EARLY_LIFE = words(r"child\w*, adolescen\w+, infan\w+, youth, development, maturation, gestation, puberty")
LATE_LIFE = words(r"age?ing, old\w*, elderly, senescence, life ?span, late\w* (?:life|adulthood), middle age\w*")
_INTERVENTION = words(r"""
    training, interventions?, treatments?, therapy, randomi[sz]ed, placebo, stimulation, surgery, trial""")
_AGE_IN_TITLE = words("age, age?ing, life ?span, development, developmental, maturation")
_ALWAYS_PRESENT = words("(?:sex|gender|individual) differences?, motion")
_YOUNG, _OLD = 35, 60  # years
_OFF_TOPIC = ("MEASURE", "BEHAVIOUR", "FACTOR", "PATIENT", "TASK", "INTERACTION", "IN_TURN")
_HEALTHY = words("healthy, typically developing, typical development, normal age?ing, controls, main effects? of age")
# "Infants showed increasing connectivity" is their own growth, and no contrast with older people.
_GROWS = words("(?:in|de)creas\\w+, declin\\w+, (?:strength|weak)en\\w*, gains?, gr[eo]w\\w*, r[io]s\\w+")
_SETTING = words("(?:in|during|throughout) (?!healthy|normal|typical)\\w+")
# "Kurtosis of connectivity", "higher trait anger" and "coffee raised ..." are about something that the lists lack.
_UNKNOWN_QUANTITY = """
    WORD (OF | BETWEEN (?=FC)) (PLACES | WORD | GLOBAL | INSIDE | ACROSS)* (FC | ANTI)
    | OF WORD+ IN PLACES? FC | ^ ((?!FC | ANTI) ANY)* (UP | DOWN) (IN | OF)? WORD+ (?!WORD | FC | ANTI | PLACES)
    | (UP | DOWN) IN WORD+ GROUP
    | FC WORD ((IN | OF | WITHIN) PLACES)? VERB? (UP | DOWN | NEGATIVE | POSITIVE | LINK)
    | ^ WORD+ WITH_AGE? (UP | DOWN | CHANGE)"""
# "Older adults who napped", and "in older adults, stronger connectivity supported navigation".
_OTHER_CAUSE = """(?<!THAN) GROUP (WITH (?!REST) | WORD) | ^ WORD GROUP
    | ^ IN GROUP COMMA (UP | DOWN) ANY* FC ((?!VERB) ANY)* WORD"""
_UNKNOWN_GROUP = "(IN | WITH) WORD+ (?!PLACES | WORD | FC | COMMA GROUP) | GROUP (WITH | WORD | OF) | SEX | EVENT"
# "The anterior part showed stronger connectivity with ..." may compare places, and not ages.
_REGIONAL_CONTRAST = "^ PLACES VERB (UP | DOWN) FC WITH"
# The vaguer the claim, the fewer unknown words its clause may hold.
_UNKNOWN_WORDS: dict[Direction, int] = {"increase": 8, "decrease": 8, "mixed": 4, "null": 1, "unspecified": 1}


@dataclass(frozen=True)
class AgeAxis:
    """The groups, follow-up and title words that mean age in one paper."""

    ranks: frozenset[float]  # the age groups against which a lone group is understood
    time_is_age: bool  # healthy people followed with no intervention
    period_is_age: bool  # "in ageing" and "during adolescence" name the cause, and not just the setting
    is_subject: bool  # the title names age and no other cause


def age_axis(sentences: Sequence[Sentence], scope: StudyScope) -> AgeAxis:
    own = " ".join(sentence.text for sentence in sentences if sentence.is_about_this_study)
    title = sentences[0].text
    design = " ".join(sentence.text for sentence in sentences if sentence.role in ("title", "method"))
    is_plain = scope.health != "both" and not _INTERVENTION.search(design) and not _names_a_factor(title)
    return AgeAxis(
        ranks=_age_groups(sentences, scope) if is_plain else frozenset(),
        time_is_age=is_plain and scope.design == "longitudinal" and _spans_years(own),
        period_is_age=is_plain and not CLASSES["BEHAVIOUR"].search(title),
        is_subject=is_plain and _is_about_age(title),
    )


def _is_about_age(title: str) -> bool:
    """Beside behaviour, "ageing" may be only the setting, so the title must then name an effect of age."""
    tags = tag(title)
    names_effect = has(tags, "AGE_EFFECT | AGE_RELATED (UP | DOWN | CHANGE) (?!(IN | OF) WORD* BEHAVIOUR)")
    return (
        bool(_AGE_IN_TITLE.search(title)) and not only(tags, "TASK") and (names_effect or not only(tags, "BEHAVIOUR"))
    )


def _names_a_factor(title: str) -> bool:
    return bool(CLASSES["FACTOR"].search(_ALWAYS_PRESENT.sub("", title)))


def _age_groups(sentences: Sequence[Sentence], scope: StudyScope) -> frozenset[float]:
    """The groups of the first sentence that names several. "Adults" is a group of its own only beside children."""
    for sentence in sentences:
        ranks = {rank for rank, pattern in GROUPS.items() if pattern.search(sentence.text)}
        ranks -= set() if min(ranks, default=0) < FIRST_ADULT_RANK else {ANY_ADULT_RANK}
        if sentence.is_about_this_study and len(ranks) > 1:
            return frozenset(ranks)
    spans_adulthood = scope.ages and scope.ages[0] < _YOUNG and scope.ages[1] > _OLD
    return frozenset((FIRST_ADULT_RANK, OLD_RANK) if spans_adulthood else ())


def _spans_years(own: str) -> bool:
    """Whether people were followed for long enough to grow or to age."""
    return bool(EARLY_LIFE.search(own) or LATE_LIFE.search(own)) and not re.search(
        r"\b(?:days?|hours?|sessions)\b", own
    )


@dataclass(frozen=True)
class Context:
    """What a sentence inherits from those before it."""

    sense: int | None = None  # the age sense of a sentence that this one continues
    is_connectivity: bool = False  # connectivity is the last measure named


@dataclass(frozen=True)
class AgeClause:
    """A clause, with a direction if it says how resting connectivity varies with age."""

    tags: Tags
    sense: int | None
    direction: Direction | None
    names_healthy: bool


def age_clauses(tags: Tags, axis: AgeAxis, context: Context) -> list[AgeClause]:
    """Split a tagged sentence into clauses, and read each one."""
    parts = clauses(tags)
    stated = _stated_senses(parts, axis)
    found = []
    for index, clause in enumerate(parts):
        so_far = tuple(one for part in parts[: index + 1] for one in part)
        sense = stated[index] or _borrowed_sense(parts, stated, index, context.sense)
        measure = _measure(parts, index, context.is_connectivity and any(stated))
        direction = None
        if sense and measure and _is_about_age_alone(clause) and _is_healthy_rest(so_far):
            direction = polarity.direction(clause, sense, anticorrelation=measure == "ANTI")
        if direction and len(only(clause, "WORD", "EVENT", "SEX")) > _UNKNOWN_WORDS[direction]:
            direction = None
        found.append(AgeClause(clause, sense, direction, _names_healthy(so_far)))
    return found


def _names_healthy(so_far: Tags) -> bool:
    """Whether the subjects are called healthy, or are one plain age group compared with another."""
    subjects = dropping(so_far, "THAN IN? (HEALTHY | GROUP)")
    is_said = any(one.kind == "HEALTHY" or _HEALTHY.search(one.text) for one in subjects)
    return is_said or (all(polarity.age_groups(so_far)) and not only(so_far, "PATIENT"))


def _stated_senses(parts: Sequence[Tags], axis: AgeAxis) -> list[int | None]:
    """A subject group lasts until the next is named, and one comparison serves the whole sentence."""
    groups = [polarity.age_groups(part) for part in parts]
    compared = frozenset().union(*(others for _, others in groups))
    has_other_cause = False
    subjects: frozenset[float] = frozenset()
    senses = []
    for part, (named, others) in zip(parts, groups, strict=True):
        subjects = named or subjects
        has_other_cause |= polarity.links_to_something_else(part) or has(part, _OTHER_CAUSE)
        contrast = None
        if not has_other_cause and (others or not has(part, _UNKNOWN_GROUP)) and (named or others or only(part, "FC")):
            is_plain = only(part, "UP", "DOWN", "CHANGE") and not only(part, "NOT")
            is_plain = is_plain and len(only(part, "WORD")) <= (3 if axis.is_subject else 1)
            understood = axis.ranks - subjects if is_plain else frozenset()
            if any(_GROWS.match(one.text) for one in only(part, "UP", "DOWN")):
                understood = understood if polarity.group_sense(subjects, understood) == 1 else frozenset()
            contrast = polarity.group_sense(subjects, others or compared - subjects or understood)
        cues = tuple(
            one for one in part if axis.period_is_age or one.kind != "WITH_AGE" or not _SETTING.match(one.text)
        )
        is_trajectory = axis.is_subject and only(part, "CURVE") and not (has_other_cause or only(part, "WORD"))
        senses.append(polarity.age_sense(cues, axis.time_is_age) or contrast or (1 if is_trajectory else None))
    return senses


def _borrowed_sense(parts: Sequence[Tags], stated: Sequence[int | None], index: int, carried: int | None) -> int | None:
    """The nearest clause's sense, provided that nothing else on the way could be the cause."""
    clause = parts[index]
    if only(clause, "GROUP", "THAN", "AGE", "NOT_AGE") or len(only(clause, "WORD")) > 2 or has(clause, _UNKNOWN_GROUP):
        return None
    lender = next((n for n in (*reversed(range(index)), *range(index + 1, len(parts))) if stated[n]), None)
    for part in parts[: index + 1] if lender is None else parts[min(index, lender) : max(index, lender) + 1]:
        has_other_cause = only(part, "FACTOR", "PATIENT", "INTERACTION") and not only(clause, "HEALTHY")
        if has_other_cause or polarity.links_to_something_else(part):
            return None
    if lender is not None:
        return stated[lender]
    return None if only(clause, "WORD") or has(clause, _REGIONAL_CONTRAST) else carried


def _measure(parts: Sequence[Tags], index: int, is_understood: bool) -> str | None:
    """FC or ANTI, whichever the clause is about, or None if it is about something else."""
    clause = without(parts[index], "REST")
    if has(clause, _UNKNOWN_QUANTITY):
        return None
    if has(clause, "FC ANY* VERB (UP | DOWN) ANTI (?!BETWEEN | WITH)"):
        return "ANTI"
    if named := {one.kind for one in only(clause, "FC", "ANTI")}:
        return named.pop() if len(named) == 1 else None
    if len(only(clause, "WORD")) > 1 or has(
        clause, "WORD VERB? (UP | DOWN | CHANGE | STABLE | LINK | NEGATIVE | POSITIVE)"
    ):
        return None
    for other in (*reversed(parts[:index]), *parts[index + 1 :]):
        if has(other, "^ ((?!FC | ANTI) ANY)* (MEASURE | BEHAVIOUR)") or (
            only(other, "MEASURE", "BEHAVIOUR") and not only(clause, "LINK")
        ):
            return None
        if shared := only(other, "FC", "ANTI"):
            return shared[-1].kind
    is_understood &= bool(only(clause, "PLACES", "INSIDE", "ACROSS")) and not only(clause, "CHANGE", "STABLE")
    is_understood &= not any(only(part, "WORD") for part in parts[: index + 1])
    return "FC" if is_understood or has(clause, "AGE_EFFECT ANY* BETWEEN PLACES") else None


def _is_about_age_alone(clause: Tags) -> bool:
    return not (
        only(clause, *_OFF_TOPIC)
        or polarity.links_to_something_else(clause)
        or polarity.compares_something_else(clause)
    )


def _is_healthy_rest(so_far: Tags) -> bool:
    """Whether the last group and the last state that the sentence has named are not patients and not a task."""
    so_far = dropping(so_far, "THAN IN? HEALTHY")
    return not (
        has(only(so_far, "TASK", "REST"), "TASK $")
        or has(only(so_far, "PATIENT", "FACTOR", "HEALTHY"), "(PATIENT | FACTOR) $")
    )
