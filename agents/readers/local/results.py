"""Age effects in the results of a full text, which leaves more unsaid than an abstract does.

A seed is named once and then understood, a heading says which analysis is meant, and asides are everywhere. Each
sentence is first rewritten as an abstract would have it, and then read by the same grammar.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agents.readers.local.age_clauses import AgeAxis, age_axis
from agents.readers.local.age_effects import MAY_SPEAK_OF_AGE, age_statements, findings_in, focus_of, named_places
from agents.readers.local.discourse import Sentence
from agents.readers.local.ends import Focus, seed_of
from agents.readers.local.lexicon import CLASSES, any_of, words
from agents.readers.local.places import Place
from agents.readers.local.tables import table_findings
from agents.readers.local.tagging import Tags, has, only, tag
from tools.anatomy.vocabulary import NETWORKS_IN_GENERAL, TERMS
from tools.records.knowledge import Finding, StudyScope

_CONTROL_ANALYSIS = words(r"""
    (?:control|supplementa\w+|sensitivity|validation|robustness|exploratory) analys[ie]s, sub ?(?:set|sample|group)s?,
    uncorrected, (?:did not|failed to) survive, trend (?:level|towards?), marginal\w*, tendency, colou?rs?,
    colou?r ?bars?""")
_AT_REST = words("rest, resting, intrinsic, rsfc, rs fmri")
_TASK_SCAN = words(r"task (?:related|based|evoked|induced|state|fmri), during (?:\S+ ){0,4}tasks?, (?:de)?activations?")
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
_POINTER = re.compile(
    r",? (?:see |as shown in |in )?(?:supplementary )?(?:fig(?:ure)?s?|tables?)\.? s?\d\w*|^[a-h](?: and [a-h])?\) "
)
_OPENING = any_of(r"""
    finally, lastly, next, notably, importantly, interestingly, similarly, likewise, meanwhile,
    for (?:example|instance),
    in (?:general|addition|particular), additionally, moreover, furthermore, overall, first, second, specifically""")
_ANALYSIS = (
    r"(?:an? |the |our |further |these |this )?(?:[\w-]+ ){0,3}?(?:analys[ie]s|comparisons?|tests?|contrasts?"
    r"|anova|ancova"
    r"|regressions?|models?|examination|inspection)(?: (?:of|on|for|between) (?:[\w-]+ ){1,6}?)? ?"
    r"(?:\w+ly |also |further )?(?:reveal|show|indicat|demonstrat|confirm|identifi|yield)(?:e?d|e?s)?"
)
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        rf"^{_OPENING}, ": "",
        rf"^{_ANALYSIS} (?:that )?": "we found ",
        r"\b(?:head|body|tail|core|shell|(?:anterior|posterior) (?:part|portion|division)) of (?:the )?": "",
        r"(?<=caudate) (?:head|body|tail)\b": "",
        r"\b(frontal|temporal|parietal) (superior|middle|inferior|medial)\b(?! (?:pre|orbito)?front)": r"\2 \1",
        r",? (?:and )?(?:extend(?:ing|ed|s)|reaching) (?:in)?to\b": " and",
        r", as well as\b": " and",
        r"\b(?:an? |the )?(?:same |similar |(?:\w+ and )?consistent )?(?:pattern|curve) of\b"
        r"|\bthe same(?= \S+ (?:of )?age)": "",
        r"\b(?:between|of) ([^,]*?) (?:and|with) the following (?:\w+ )?(?:regions|areas|networks): ": r"of \1 with ",
        r"\b(?:(?:an?|one|two|three|four|five|several|\d+) )?(?:\w+ )?clusters? (?:located |cent\w+ )?(?:in|on"
        r"|of|within|spanning|covering|comprising|encompassing)\b": "",
        r", with (?:the )?((?:\w+ ){1,2})(?:show|exhibit|hav|display)ing\b": r"; \1showed",
        r",? and (?:was|were) also\b.*": "",
        r"\b(?:the )?(?:strength|magnitude) of\b": "",
        r"\b(?:the majority of|most of|(?:all |several |multiple |other )+(?:nodes|regions) of)\b": "",
        r"\b(anti)-(?=correlat)": r"\1",
        r"\bmore strongly anticorrelated\b": "increased anticorrelated",
        r"\b(connectivity|rsfc) ((?:in|de)creased with age) (?:to|with)\b": r"\2 \1 with",
        r"\b(age.related (?:in|de)creases?) (?:to|with)\b": r"\1 in connectivity with",
        r"\bu.shape(?: curve)?\b": "u-shaped",
    }.items()
]
# "For the amygdala seed, ..." and "When seeding the amygdala, ..."
_FRAME = re.compile(
    r"^(?:for|with|using|from|regarding|as for|when (?:seed(?:ed|ing)|using)(?: in| from)?|seeding(?: in| from)?) "
    r"(?P<seed>[^,]{3,70}?)(?: as (?:an? |the )?seeds?(?: regions?)?)?, "
)
_YEAR_OLDS = re.compile(r"\b(\d\d?)[- ]years?[- ]old(?:s| (?:children|group|participants))")


def results_findings(abstract: Sequence[Sentence], body: Sequence[Sentence], scope: StudyScope) -> list[Finding]:
    """Only what has a direction and two named ends counts, since a long text hints at much that it does not claim."""
    axis, focus = age_axis(abstract, scope), replace(focus_of(abstract), is_regional=True, has_maps=True)
    has_task = any(_TASK_SCAN.search(one.text) for one in abstract if one.is_about_this_study)
    findings: list[Finding] = []
    for (section, heading), group in groupby(_with_age_groups(body), lambda one: (one.section, one.heading)):
        sentences = list(group)
        if section not in ("results", "table") or not _is_about_rest(heading, sentences, has_task):
            continue
        if section == "table":
            findings += table_findings(_plain(heading), sentences, axis, focus, scope)
        else:
            findings += _section_findings(sentences, axis, focus, scope)
    return [one for one in findings if one.direction != "unspecified" and (one.b or one.a in NETWORKS_IN_GENERAL)]


def _is_about_rest(heading: str, sentences: Sequence[Sentence], has_task: bool) -> bool:
    """A figure's first sentence is its heading. Where the study had a task too, rest must be named."""
    heading += f" {sentences[0].text}" * heading.startswith("fig")
    if _CONTROL_ANALYSIS.search(heading) or any(CLASSES[kind].search(heading) for kind in ("PATIENT", "TASK")):
        return False
    if CLASSES["MEASURE"].search(heading) and not CLASSES["FC"].search(CLASSES["MEASURE"].sub("", heading)):
        return False
    mentions_task = any(CLASSES["TASK"].search(one.text) for one in sentences)
    return not (has_task and mentions_task) or any(
        _AT_REST.search(text) for text in (heading, *(s.text for s in sentences))
    )


def _section_findings(
    sentences: Sequence[Sentence], axis: AgeAxis, focus: Focus, scope: StudyScope
) -> Iterator[Finding]:
    """A seed lasts until the next is named, or the paragraph ends."""
    named = named_places(tag(sentences[0].heading))
    section_seed = named[0] if len(named) == 1 else None if named else focus.seed
    for _, group in groupby(sentences, lambda one: one.block):
        paragraph = list(group)
        if not any(MAY_SPEAK_OF_AGE.search(one.text) for one in paragraph):
            continue
        seed, seeds, rewritten = section_seed, {}, []
        for sentence in paragraph:
            text = _plain(sentence.text)
            if (lead := re.match(_ANALYSIS, sentence.text)) and len(analysed := named_places(tag(lead[0]))) == 1:
                seed = analysed[0]
            if (frame := _FRAME.match(text)) and (framed := _framed_seed(tag(frame["seed"]))):
                seed, text = framed[0], text[frame.end() :]
            seeds[sentence.number] = seed
            seed = _subject(tag(text)) or seed
            is_partial = _CONTROL_ANALYSIS.search(sentence.text) or _is_on_one_sex(text)
            role = "comment" if is_partial else sentence.role
            rewritten.append(replace(sentence, text=text, role=role))
        for sentence, clauses in age_statements(rewritten, replace(axis, is_subject=False)):
            seed = seeds[sentence.number]
            found = findings_in(sentence, clauses, replace(focus, seed=seed), scope)
            yield from (one for one in found if one.a != one.b or _is_within(one.a, tag(sentence.text), seed))


def _is_on_one_sex(text: str) -> bool:
    return len(set(re.findall(r"\b(?:(fe)?males?|(wo)?men|boys|(girls))\b", text))) == 1


def _is_within(term: str | None, tags: Tags, seed: Place | None) -> bool:
    """Beside a seed, a place that stands alone is the seed's partner, unless the sentence says "within"."""
    is_network = bool(term and TERMS[term].kind == "network")
    if only(tags, "HOMOTOPIC") or has(tags, "BETWEEN PLACES") or (is_network and only(tags, "WITHIN", "INSIDE")):
        return True
    return term == seed.term if seed else is_network


def _framed_seed(tags: Tags) -> tuple[Place | None] | None:
    """The seed that a frame names: None if it is no frame, and (None,) if it names several or an unlisted one."""
    if not only(tags, "PLACES") or not has(tags, "^ (PLACES | WORD | FC | REST)+ $"):
        return None
    places = named_places(tags)
    return (places[0] if len(places) == 1 else None,)


def _subject(tags: Tags) -> Place | None:
    """The place in "the insula showed stronger connectivity with ...", which the next sentence may go on about."""
    is_seed = has(tags, "^ PLACES VERB ANY* (FC | ANTI) WITH") and len(tags[0].places) == 1
    return tags[0].places[0] if is_seed else seed_of(tags)


def _plain(text: str) -> str:
    """Without pointers to figures, and without any aside that does not list places."""
    for _ in range(2):  # asides nest
        text = _ASIDE.sub(lambda aside: aside[0] if _lists_places(aside[0]) else "", text)
    text = _POINTER.sub("", text)
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    if has(tag(text), "^ PLACES+ VERB ANY* IN PLACES FC $"):  # "the insula showed a decline in thalamic connectivity"
        text = re.sub(r"(.*) (?:on|in) (.*?) (?:functional )?connectivity", r"\1 in connectivity with \2", text)
    return " ".join(text.split())


def _lists_places(aside: str) -> bool:
    return "," in aside and not re.search(r"[=<>]|fig|table", aside) and len(named_places(tag(aside))) > 1


def _with_age_groups(body: Sequence[Sentence]) -> Sequence[Sentence]:
    """Where just two groups go by their ages, such as "3-year-olds", they are called the younger and the older."""
    ages = sorted({int(age) for one in body for age in _YEAR_OLDS.findall(one.text)})
    if len(ages) != 2 or ages[1] >= 18:
        return body
    names = dict(zip(ages, ("younger children", "older children"), strict=True))
    return [replace(one, text=_YEAR_OLDS.sub(lambda group: names[int(group[1])], one.text)) for one in body]
