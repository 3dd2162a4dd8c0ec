"""Statements about predicted age: its bias, and its change between visits."""

import re

from agents.readers.local.lexicon import any_of, words
from agents.readers.local.polarity import NEGATION, trend
from tools.records.knowledge import Direction, Measure

Statement = tuple[Measure, Direction | None]

_TRUE_AGE = (
    r"(?:(?:participants?'?s?'?|their|the) )?(?:(?:chronological|true|actual|real|calendar|increasing|advancing) )*age"
)
GAP = words(rf"""
    (?:brain )?(?:predicted )?age (?:gap|delta|residual)s?(?: estimat\w+)?, (?:brain )?predicted age differences?,
    brain ?pad, brainage, ^delta, bag, (?:predicted|estimated|brain) (?:brain )?(?:age )?minus {_TRUE_AGE},
    (?<!absolute )(?:signed |prediction |estimation )errors?, residuals, (?:the|(?:un)?corrected|raw) (?:gap|delta)s?,
    (?:difference|gap|discrepancy) between (?:predicted|estimated|brain) (?:brain )?(?:age )?and {_TRUE_AGE}""")
PREDICTED_AGE = words("""
    (?:brain |model )?(?:predicted|estimated) (?:brain )?ages?, brain ages?(?: (?:estimates?|predictions?))?,
    age (?:predictions?|estimat(?:es?|ions?)), predictions, predicted(?= (?:to be |as )?(?:older|younger)),
    (?:predict|estimat)(?:ed|ing|s|e|ion of)? (?:chronological )?age""")
_LONGER = any_of("longer, longest, greater, larger, increasing, growing")
_INTERVAL = any_of("""
    (?:(?:inter ?scan|inter ?visit|inter ?session|between (?:scan|visit|session)|follow up|retest|time|
        scan) )?intervals?(?: between (?:the |their )?(?:two )?\\w+)?,
    (?:elapsed )?time (?:that (?:had )?)?(?:elapsed |passed )?(?:between (?:the |their )?(?:two )?\\w+|since \\w+),
    elapsed time, time (?:that (?:had )?)?(?:elapsed|passed), (?:length|duration) of (?:\\w+ ){0,3}follow up,
    follow up (?:time|duration|length), time lag, delays?, (?:further|farther) apart in time""")
AXIS_GROWS = r"(?: (?:grew|grows|increase[sd]|lengthen(?:s|ed)|widen(?:s|ed))\b(?! with))?"
INTERVAL = re.compile(rf"\b(?:{_LONGER} (?:the )?|(?P<reversed>shorter (?:the )?))?{_INTERVAL}\b{AXIS_GROWS}")

_TOO_HIGH = words(r"""
    over ?(?:estimat|predict)\w+, too (?:old|high), (?:older|higher) than (?:they|their|chronological|true|actual),
    predicted to be older, positive(?:ly biased)?, biased upwards?""")
_TOO_LOW = words(r"""
    under ?(?:estimat|predict)\w+, too (?:young|low),
    (?:younger|lower) than (?:they|their|chronological|true|actual), predicted to be younger,
    negative(?:ly biased)?, biased downwards?""")
_YOUNG, _OLD = (
    words(r"""
    young(?:er|est)?, children, (?:under|below) \d\d"""),
    words(r"""
    old(?:er|est)?, elderly, (?:over|above) \d\d"""),
)
_SHRUNK = words(r"""
    regress\w+ (?:to|towards?) the (?:\w+ ){0,2}mean, regression dilution,
    (?:shr[au]nk\w*|compressed|pulled|biased|drawn) towards? the (?:\w+ ){0,2}mean,
    slope (?:\S+ ){0,9}(?:below|less than) (?:one|1|unity)""")
_CORRECTED = words(r"corrected, correction, correcting, adjust\w+, removed, eliminated, absolute, de ?bias\w+")
_UNCORRECTED = words(r"(?:before|without|prior to) (?:\w+ ){0,3}(?:correction|adjustment)")
_AGE_BIAS = words("age (?:dependent |related )?bias")
_IN_THE_OLD = words(r"""
    (?:in|for) older \w+(?: than (?:in |for )?young\w*(?: \w+)?)?, (?:for each|per) (?:year|decade) of age""")
_ALONG_AGE = re.compile(
    rf"\b(?:with|to|on|of|against|across|by|and) {_TRUE_AGE}\b(?! (?:of|at|gap|predict))"
    rf"|^{_TRUE_AGE} (?:was|correlated)"
)
BETWEEN_VISITS = words(r"""
    (?:between|across|over) (?:the |their )?(?:\w+ )?(?:visits|scans|sessions|waves|time ?points|assessments),
    over time, longitudinal(?:ly)?, follow up, (?:from|between|than at|since) (?:the )?(?:baseline|first|one visit),
    (?:second|later|next|last|final) (?:visit|scan|session|wave|time ?point),
    (?:over|after) (?:the |a )?(?:\S+ ){1,2}(?:years?|months), (?:years?|months) later, visit to visit, rescann\w+""")
_PERSONS = r"(?:the |all |our )?(?:\d+ )?(?:\w+ )?" + any_of("""
    participants?, individuals?, subjects?, people, persons?, adults?, children, cases, sample, cohort, volunteers""")
_MOST = words(rf"""
    (?:most|(?:seven|eight|nine) (?:in|out of) ten|(?:nearly|almost|virtually) (?:all|every)|every|each|
        (?<!across )all|majority|(?:two thirds|three quarters))(?: of)? {_PERSONS}(?!'s)""")
_SHARE = re.compile(
    rf"(?:(?P<percent>\d+(?:\.\d+)?) ?(?:%|percent) of|(?P<part>\d+) (?:out )?of (?:the )?(?P<whole>\d+)) {_PERSONS}"
)
_CHANCE = words(r"""
    chance, (?:about|roughly|only|approximately) half, as (?:often|likely|many), equally (?:often|likely), coin""")
_SINGLE_PEOPLE = words(r"""
    individual(?:ly|s)?, single,
    (?:some|few|minority of|third of|quarter of) (?:the )?(?:participants|people|subjects)""")
_AVERAGE = words("mean, average, group level, as a group")
_CHANGE = words(r"chang\w+, increases?, increments?, gains?, gained, rises?, advances?, increased, rose")
_PREDICTED_CHANGE = words("""
    predicted (?:changes?|increases?|age?ing),
    (?:individual(?:'s)?|person's|within (?:person|subject)) changes?(?! in)""")
_A_SPAN = re.compile(r"\b(?:over|across|after|during) (?:\S+ ){0,4}$")
_MOVED_IN_PEOPLE = words(r"(?:rose|increased|fell|decreased|advanced) (?:in|for) (?:most|the majority|\d+)")
_A_LINK = re.compile("associat|correlat|relat(?:ed|ion)|predict(?:s|ed) (?!brain|age)")
_CLEAR_MAJORITY, _CLEAR_MINORITY = 0.6, 0.4


def shrinkage(text: str) -> Statement | None:
    """Predictions that err towards the middle of the ages, or away from it."""
    if _is_corrected(text):
        return None
    if _SHRUNK.search(text):
        return "gap_vs_age", "null" if NEGATION.search(text) else "decrease"
    high, low = _TOO_HIGH.search(text), _TOO_LOW.search(text)
    groups = _TOO_LOW.sub("", _TOO_HIGH.sub("", text))
    young, old = _YOUNG.search(groups), _OLD.search(groups)
    if not (high and low and young and old) or NEGATION.search(text):
        return None
    is_young_high = (high.start() < low.start()) == (young.start() < old.start())
    return "gap_vs_age", "decrease" if is_young_high else "increase"


def bias(text: str, statistics: str) -> Statement | None:
    """How the gap varies with age."""
    if _AGE_BIAS.search(text) and NEGATION.search(text) and not _is_corrected(text):
        return "gap_vs_age", "null"
    text = _IN_THE_OLD.sub("with age", text)
    rest = GAP.sub("", text).strip()
    if not GAP.search(text) or not _ALONG_AGE.search(rest) or _is_corrected(statistics):
        return None
    return "gap_vs_age", trend(_UNCORRECTED.sub("", _ALONG_AGE.sub("", rest)), statistics=statistics)


def _is_corrected(text: str) -> bool:
    """What is left after a correction says nothing of the bias."""
    return bool(_CORRECTED.search(_UNCORRECTED.sub("", text)))


def change(text: str, statistics: str) -> Statement | None:
    """How predicted age moves between visits: on average, in single people, or with the interval."""
    if GAP.search(text) or not (PREDICTED_AGE.search(text) or _PREDICTED_CHANGE.search(text)):
        return None
    interval = INTERVAL.search(text)
    if interval and not _A_SPAN.search(text[: interval.start()]):
        if not _CHANGE.search(text) or _AVERAGE.search(text):
            return None
        rest = re.sub(r"\b(?:changes?|increases?|gains?|rises?) (?:in|of)\b", "", INTERVAL.sub("", text))
        return "individual_magnitude", trend(rest, -1 if interval["reversed"] else 1, statistics)
    if not (interval or _MOVED_IN_PEOPLE.search(text) or BETWEEN_VISITS.search(text)):
        return None
    return _whose_change(text, trend(BETWEEN_VISITS.sub("", text)))


def _whose_change(text: str, way: Direction | None) -> Statement | None:
    """Only a count of people speaks of individuals. An average never does."""
    if share := _SHARE.search(text):
        part = float(share["percent"]) / 100 if share["percent"] else int(share["part"]) / max(int(share["whole"]), 1)
        if part < _CLEAR_MINORITY:
            return None
        return "individual_direction", way if part >= _CLEAR_MAJORITY else "null"
    if _CHANCE.search(text):
        return "individual_direction", "null"
    if not _AVERAGE.search(text):
        if _MOST.search(text):
            return "individual_direction", way
        if _SINGLE_PEOPLE.search(text):
            return None
    return None if _A_LINK.search(text) else ("mean_change", way)
