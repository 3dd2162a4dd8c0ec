"""Findings on how connectivity varies with age."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.readers.local.age_clauses import EARLY_LIFE, LATE_LIFE, AgeAxis, AgeClause, Context, age_axis, age_clauses
from agents.readers.local.discourse import Sentence, assertion
from agents.readers.local.ends import UNNAMED, Focus, Pair, at_network_level, pairs_in, seed_of
from agents.readers.local.lexicon import CLASSES, words
from agents.readers.local.places import Place
from agents.readers.local.sample import age_range
from agents.readers.local.tagging import Tags, only, tag
from tools.records.knowledge import Finding, Side, Stage, StudyScope

MAY_SPEAK_OF_AGE = words(r"""
    age[ds]?, age?ing, old\w*, young\w*, elder\w*, seniors?, child\w*, adolescen\w+, adult\w*, infan\w+, youths?,
    develop\w+, matur\w+, life\w*, longitudinal\w*, over time, years?, decades?, follow up, gestation, neonates""")
_AT_REST = words("rest, resting, intrinsic, task free")
_HINTS_AT_A_TASK = words(r"""
    (?:during|while) (?!(?:\w+ )?(?:age?ing|adol|child|develop|infan|adult|matur|the first))\w+, responses?,
    activity""")
_NOT_CONNECTIVITY = words(rf"{CLASSES['MEASURE'].pattern}, {CLASSES['BEHAVIOUR'].pattern}, graph")
_A_DIRECTION = words(", ".join(CLASSES[kind].pattern for kind in ("UP", "DOWN", "NEGATIVE", "POSITIVE", "CURVE")))
_COMPONENTS = words("independent components?, ica, dual regression")
_BARE_LINK = re.compile(
    r"(?:(?<=was )|(?<=were )|(?<=significantly ))(?<!not significantly )(?:correlated|associated) with age"
    r"(?= \((?:r|rho|beta|β) ?= ?(-)? ?0?\.\d+(?:, p[^,;()]*)?\))"
)
_SEEDED = words("seeds?, seeded, regions? of interest")
_CONTINUES = words(r"""
    (?:more )?specifically, in particular, (?:in|by) contrast, conversely, on the other hand, these (?:in|de)creases,
    they, th(?:is|ese) (?:declines?|reductions?|(?:in|de)crease)""")


def age_effects(sentences: Sequence[Sentence], scope: StudyScope) -> list[Finding]:
    own = " ".join(sentence.text for sentence in sentences if sentence.is_about_this_study)
    if not _may_hold_findings(own, scope):
        return []
    said = list(age_statements(sentences, age_axis(sentences, scope)))
    if not said:
        return []
    focus = focus_of(sentences)
    findings = [finding for sentence, found in said for finding in findings_in(sentence, found, focus, scope)]
    # "Altered" is most often a loose summary of a result that the abstract also gives with its direction.
    says_which_way = any(
        one.role == "result" and MAY_SPEAK_OF_AGE.search(one.text) and _A_DIRECTION.search(one.text)
        for one in sentences
    )
    return [one for one in findings if one.direction != "unspecified" or (one.b and not says_which_way)]


def age_statements(sentences: Sequence[Sentence], axis: AgeAxis) -> Iterator[tuple[Sentence, list[AgeClause]]]:
    """The sentences that claim an age effect. In a paper about age alone, each result continues the one before."""
    title = sentences[0].text if sentences[0].role == "title" else ""
    must_name_rest = CLASSES["TASK"].search(title) and not _AT_REST.search(title)
    sense, is_connectivity = None, False
    for sentence in sentences:
        text = sentence.text
        context = Context(sense if axis.is_subject or _CONTINUES.match(text) else None, is_connectivity)
        sense = None
        is_wanted = context.sense or axis.is_subject or MAY_SPEAK_OF_AGE.search(text)
        if sentence.role in ("title", "result") and is_wanted and (not must_name_rest or _AT_REST.search(text)):
            found = age_clauses(tag(assertion(_with_sign_in_words(text))), axis, context)
            if any(clause.direction for clause in found):
                yield sentence, found
                sense = [clause.sense for clause in found if clause.direction][-1] if sentence.number else None
        if sentence.is_about_this_study:
            names_another = _NOT_CONNECTIVITY.search(text) or CLASSES["ANTI"].search(text)
            is_connectivity = not names_another and (is_connectivity or bool(CLASSES["FC"].search(text)))


def _with_sign_in_words(text: str) -> str:
    return _BARE_LINK.sub(lambda match: f"{'negatively' if match[1] else 'positively'} {match[0]}", text)


def _may_hold_findings(own: str, scope: StudyScope) -> bool:
    """Where the abstract does not say that people were at rest, any hint of a task rules it out."""
    if scope.modality == "unknown" and _HINTS_AT_A_TASK.search(own):
        return False
    return bool(CLASSES["FC"].search(own) or CLASSES["ANTI"].search(own))


def focus_of(sentences: Sequence[Sentence]) -> Focus:
    subjects = named_places(tag(sentences[0].text))
    methods = [sentence.text for sentence in sentences if sentence.role == "method"]
    own = [sentence.text.split(", we ")[0] for sentence in sentences if sentence.is_about_this_study]
    seeds = named_places(tag(" ".join(text for text in own if _SEEDED.search(text))))
    if len(seeds) != 1:
        seeds = (UNNAMED,) if seed_of(tag(sentences[0].text)) == UNNAMED else subjects or seeds
    return Focus(
        subjects,
        seeds[0] if len(seeds) == 1 else None,
        is_regional=any(named_places(tag(sentence.text)) for sentence in sentences if sentence.is_about_this_study),
        has_maps=any(named_places(tag(text)) or _COMPONENTS.search(text) for text in methods),
        is_homotopic=bool(CLASSES["HOMOTOPIC"].search(sentences[0].text)),
    )


def named_places(tags: Tags) -> tuple[Place, ...]:
    return tuple({place.term: place for one in tags for place in one.places if place.term}.values())


def findings_in(sentence: Sentence, found: Sequence[AgeClause], focus: Focus, scope: StudyScope) -> Iterator[Finding]:
    tags = tuple(one for clause in found for one in clause.tags)
    is_cross_sectional = "cross-sectional" in sentence.text or (only(tags, "GROUP") and not only(tags, "OVER_TIME"))
    pairs: list[Pair] = []
    for clause in found:
        focus = replace(focus, seed=seed_of(clause.tags) or focus.seed)
        pairs = pairs_in(clause.tags, focus, pairs)
        is_loose = sentence.role == "title" and clause.direction not in ("increase", "decrease")
        if not clause.direction or is_loose or (scope.health == "both" and not clause.names_healthy):
            continue
        stage = _stage(clause.tags, tags, scope)
        for pair in at_network_level(pairs, clause.tags, tags, focus):
            yield Finding(
                a=pair[0].term,
                b=pair[1].term,
                direction=clause.direction,
                stage=stage,
                design="longitudinal"
                if scope.design == "longitudinal" and not is_cross_sectional
                else "cross-sectional",
                side=_side(pair),
                ages=age_range(sentence.text) or (scope.ages if stage == scope.stage else None),
                sentences=(sentence.number,),
            )


def _stage(clause: Tags, tags: Tags, scope: StudyScope) -> Stage:
    """The study's stage, unless the clause confines itself to the early part of a lifespan."""
    said = only(clause, "WITH_AGE", "GROUP") or only(tags, "WITH_AGE", "GROUP")
    text = " ".join(one.text for one in said)
    if EARLY_LIFE.search(text) and not LATE_LIFE.search(text):
        return "development"
    return scope.stage or "adult"


def _side(pair: Pair) -> Side | None:
    sides = {place.side for place in pair} - {None}
    return sides.pop() if len(sides) == 1 and not any(place.both_sides for place in pair) else None
