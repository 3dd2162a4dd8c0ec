"""The ages and the number of the people in a study."""

import re
from collections.abc import Iterable

from agents.readers.local.lexicon import any_of
from tools.records.knowledge import Ages

_YEARS_IN = {"y": 1.0, "m": 1 / 12, "w": 1 / 52, "d": 1 / 365}
_UNIT = r"(?:years?|yrs?|y|months?|mo|weeks?|wks?|days?)\b"
_RANGE = re.compile(
    rf"(?<![\d.])(?P<low>\d{{1,3}}(?:\.\d+)?)[ -]?(?P<low_unit>{_UNIT})?(?: old)? ?(?:-|to|through|(?P<and>and))"
    rf" ?(?P<high>\d{{1,3}}(?:\.\d+)?)(?![\d%]|\.\d)[ -]?(?P<unit>{_UNIT})?"
)
_AGE_BEFORE = re.compile(
    r"\bage[ds]?\b(?: (?:range[ds]?|ranging|span|spanning|of|from|between|was|were|the))*[ :=,(]*$"
)
_AGE_AFTER = re.compile(r"[ -]?(?:olds?|of age)\b")
_PEOPLE = any_of("""
    adults, participants, subjects, individuals, volunteers, people, persons, children, adolescents, infants, neonates,
    youths?, controls, patients, women, men, elderly""")
_PEOPLE_BEFORE = re.compile(
    rf"(?:{_PEOPLE}|young|younger|older|old|aged|life ?span|decades|group) ?(?:\([^()]*|,? (?:from |between )?)$"
)
_UNBORN = re.compile(r"gestation|post.?menstrual|post.?concept")
_OLDEST = 110

_ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_ONES += ["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: n for n, word in enumerate(_ONES, 1)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_NUMERAL = any_of(", ".join([*_VALUES, "hundred(?: and)?"]))
_COUNT = re.compile(
    rf"\bn ?= ?(?P<stated>\d[\d,]*\d|\d)|(?<![\w.,-])(?<!aged )(?<!\d to )"
    rf"(?P<count>\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}|{_NUMERAL}(?:[ -]{_NUMERAL})*)"
    rf" (?!years?|months?|weeks?|groups?|of )(?:(?:[a-z-]+,? ){{0,4}}?{_PEOPLE}\b|(?:healthy )?young(?:er)?\b)"
)


def age_range(text: str) -> Ages | None:
    """The span of all the age ranges in the text, in years. A mean is not a range, and neither is a follow-up."""
    bounds: list[float] = []
    for match in _RANGE.finditer(text):
        before, after = text[max(0, match.start() - 60) : match.start()], text[match.end() : match.end() + 30]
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


def sample_size(texts: Iterable[str]) -> int | None:
    """From the first sentence that counts people: its total, or else the sum of its groups."""
    for text in texts:
        matches = list(_COUNT.finditer(text))
        groups = [match for match in matches if not match[0].endswith("men")] or matches
        if counts := [count for match in groups if (count := _number(match["stated"] or match["count"])) > 4]:
            return (
                counts[0]
                if (len(counts) > 2 and counts[0] == sum(counts[1:])) or re.search("including|of whom|total", text)
                else sum(counts)
            )
    return None


def _number(text: str) -> int:
    if text[0].isdigit():
        return int(text.replace(",", ""))
    total = 0
    for word in re.findall("[a-z]+", text):
        total = max(total, 1) * 100 if word == "hundred" else total + _VALUES.get(word, 0)
    return total
