"""The ages and the number of the people in a study."""

import re
from collections.abc import Iterable

from agents.readers.local.lexicon import any_of, words
from tools.literature.sentences import NUMBER_WORDS
from tools.records.knowledge import Ages

_YEARS_IN = {"y": 1.0, "m": 1 / 12, "w": 1 / 52, "d": 1 / 365}
_UNIT = r"(?:years?|yrs?|y|months?|mo|weeks?|wks?|days?)\b"
_RANGE = re.compile(
    rf"(?<![\d.])(?P<low>\d{{1,3}}(?:\.\d+)?)[ -]?(?P<low_unit>{_UNIT})?(?: old)? ?(?:-|to|through|(?P<and>and))"
    rf" ?(?P<high>\d{{1,3}}(?:\.\d+)?)(?![\d%]|\.\d)[ -]?(?P<unit>{_UNIT})?"
)
_AGE_BEFORE = re.compile(
    r"\bage[ds]?\b(?: (?:range[ds]?|ranging|span|spanning|of|from|between|was|were|the))*[ :=,(]*$"
    r"|(?:\bage\b|years)[^a-z]*(?:(?:sd|years)[^a-z]*)*range[ :=]*$"
)
_AGE_AFTER = re.compile(r"[ -]?(?:olds?|of age)\b")
_PEOPLE = any_of("""
    adults, participants, subjects, individuals, volunteers, people, persons, children, adolescents, infants, neonates,
    youths?, samples(?= \\(), controls, patients, women, men, elderly""")
_PEOPLE_BEFORE = re.compile(
    rf"(?:{_PEOPLE}|young|younger|older|old|aged|life ?span|decades|group) ?(?:\([^()]*|,? (?:from |between )?)$"
)
_UNBORN = re.compile(r"gestation|post.?menstrual|post.?concept")
_NOT_THE_SAMPLE = words("""
    templates?, atlas, norms?, normative, derived from, sub ?(?:samples?|sets?), referred to, brain behaviou?r,
    (?:previous|prior|earlier) (?:study|studies|work),
    (?:were|was) (?:excluded|removed|discarded)(?!.* (?:leaving|resulting))""")
_ANALYSED = words(r"""
    final(?:ly)?, remaining (?:\d+|participants|subjects|sample), leaving, result(?:ed|ing) in (?:a|\d+),
    (?:included|used|entered) in(?:to)? (?:the |our |all )?(?:\w+ )?analys[ie]s, were analy[sz]ed, in total,
    resting state (?:\w+ )?data were (?:collected|acquired|obtained) from""")
_OLDEST = 110

_NUMERAL = any_of(", ".join([*NUMBER_WORDS, "hundred(?: and)?"]))
_COUNT = re.compile(
    rf"\bn ?= ?(?P<stated>\d[\d,]*\d|\d)(?!\d| (?:regions|rois|nodes|parcels|volumes|edges|voxels))"
    rf"|(?<![\w.,-])(?<!aged )(?<!\d to )(?P<count>\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}|{_NUMERAL}(?:[ -]{_NUMERAL})*)"
    rf" (?!years?|months?|weeks?|groups?|of |and |to )(?:(?:[a-z-]+,? ){{0,4}}?{_PEOPLE}\b"
    rf"|(?:healthy )?(?:young(?:er)?|older|middle-aged)\b|(?=\([^()]*\) {_PEOPLE}))"
)


def age_range(text: str) -> Ages | None:
    """The span of all the age ranges in the text, in years. A mean is not a range, and neither is a follow-up."""
    if re.search(r"\([<>] ?\d\d? years", text):
        return None  # a group with an open end lies outside every stated range
    bounds: list[float] = []
    for match in _RANGE.finditer(text):
        before, after = text[max(0, match.start() - 70) : match.start()], text[match.end() : match.end() + 30]
        may_be_years = (match["unit"] or "").startswith("y") or (before.endswith("(") and after.startswith(")"))
        is_age = (
            _AGE_BEFORE.search(before) or _AGE_AFTER.match(after) or (may_be_years and _PEOPLE_BEFORE.search(before))
        )
        if not is_age or (match["and"] and "between" not in before[-25:]) or _UNBORN.search(before + after):
            continue
        unit = match["unit"] or "y"
        low, high = (
            float(match["low"]) * _YEARS_IN[(match["low_unit"] or unit)[0]],
            float(match["high"]) * _YEARS_IN[unit[0]],
        )
        if low < high <= _OLDEST:
            bounds += [round(low, 2), round(high, 2)]
    return (min(bounds), max(bounds)) if bounds else None


def _sample_size(texts: Iterable[str]) -> int | None:
    """From the first sentence that counts people: its total, or else the sum of its groups."""
    for text in texts:
        matches = [match for match in _COUNT.finditer(text) if _count(match) > 4]
        # Counts in brackets, of each sex and of patients are parts of another count, or not of the healthy group.
        for is_aside in (_in_brackets, lambda match: match[0].endswith("men"), lambda match: "patients" in match[0]):
            matches = [match for match in matches if not is_aside(match)] or matches
        if counts := list(map(_count, matches)):
            has_total = len(counts) > 2 and counts[0] == sum(counts[1:])
            return counts[0] if has_total or re.search("including|of whom|total|out of", text) else sum(counts)
    return None


def ages_in_methods(sentences: Iterable[str]) -> Ages | None:
    """The span of the ranges that describe the participants, and not a template, a norm or a rule of inclusion."""
    stated = (
        re.sub(r"(\d) years? \d+ months?", r"\1 years", one) for one in sentences if not _NOT_THE_SAMPLE.search(one)
    )
    return age_range(" ".join(stated))


def study_size(abstract: Iterable[str], methods: Iterable[str]) -> int | None:
    """The abstract's count, unless the methods say that fewer people were left after exclusions."""
    own = [one for one in methods if not _NOT_THE_SAMPLE.search(one)]
    sizes = _sample_size(abstract), _sample_size(filter(_ANALYSED.search, own))
    return min(filter(None, sizes), default=None) or _sample_size(own)


def _in_brackets(match: re.Match[str]) -> bool:
    return match.string.count("(", 0, match.start()) > match.string.count(")", 0, match.start())


def _count(match: re.Match[str]) -> int:
    text = match["stated"] or match["count"]
    if text[0].isdigit():
        return int(text.replace(",", ""))
    total = 0
    for word in re.findall("[a-z]+", text):
        total = max(total, 1) * 100 if word == "hundred" else total + NUMBER_WORDS.get(word, 0)
    return total
