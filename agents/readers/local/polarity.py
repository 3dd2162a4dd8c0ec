"""Which way a clause says that its subject moves: with age for connectivity, and along any axis for other measures."""

import re

from agents.readers.local.clauses import EFFECTS
from agents.readers.local.lexicon import CLASSES, words
from agents.readers.local.tagging import Tags, covered, find, has, only, without
from tools.records.knowledge import Direction

_AGE = "(AGE | YOUTH)"
_AGE_LINK = f"""
    LINK (NEGATIVE | POSITIVE)? (WITH_AGE | (WITH | OF | BETWEEN | IN)? {_AGE})
    | {_AGE} (AND WORD+)? (NOT | NEGATIVE | POSITIVE)* LINK
    | LINK (OF | BETWEEN) (PLACES | FC | ANTI | INSIDE | ACROSS | GLOBAL | IN | OF | WITHIN | BETWEEN | WITH)+
      (WITH_AGE | AND {_AGE})"""
_AGE_ACTS = """
    WITH_AGE | AGE_EFFECT | AGE NOT? (UP | DOWN | CHANGE) | (CHANGE | STABLE | DOWN | UP) (WITH | OF)? AGE
    | AGE_RELATED (PLACES | INSIDE | ACROSS | GLOBAL | HOMOTOPIC | NEGATIVE | POSITIVE)*
      (UP | DOWN | CHANGE | CURVE | STABLE | FC | WORD (UP | DOWN) (IN | OF))
    | (UP | DOWN | CHANGE) AGE_RELATED | FC ANY* AGE_RELATED $
    | (CHANGE | STABLE) ANY* ((BETWEEN | IN) GROUP (COMMA GROUP)* COMMA? AND GROUP | BETWEEN AGE)"""
# The size of a change, as in "a smaller decline", is not its direction.
_SIZE_OF_CHANGE = """
    (UP | DOWN) (AGE_RELATED | FC | PLACES)* (CHANGE | AGE_EFFECT) | (UP | DOWN) (AGE_RELATED | FC)* (UP | DOWN)
    | (CHANGE | AGE_EFFECT | UP | DOWN) ANY* VERB (UP | DOWN) (IN (?!PLACES? FC) | THAN | $)"""
_COMPARISON = "THAN (IN | OF | FC)* GROUP (AND GROUP)?"
_QUIET = ("VERB", "REST", "HEALTHY", "NAMELY")
NEGATION = words(r"no, not(?! only), neither, nor, never, \w+n't, cannot, fail\w+, non ?significant")
_NO_TREND = words("unrelated, uncorrelated, independent of, unchanged, stable, constant, flat, the same, regardless of")
_RISING = words(rf"""
    {CLASSES["UP"].pattern}, positive(?:ly)?, more, older, advanced, further, farther, widen\w+, went up""")
_FALLING = words(rf"""
    {CLASSES["DOWN"].pattern}, negative(?:ly)?, inverse(?:ly)?, younger, shr[aiu]nk\w*, went down, falling, decay\w*""")
_FOLLOWS = words(r"scal(?:e[sd]|ing), track\w*, proportion(?:al)?, in step, kept pace, match(?:ed|es), mirror\w*")
_VARIES = words(r"associat\w+, correlat\w+, relat(?:ed|ionship), depend\w+, var(?:y|ie[sd]), chang\w+, differ(?:s|ed)?")
_COEFFICIENT = re.compile(r"\b(?:r|rho|slope|beta|β|\u03c1) ?= ?(-)? ?0?\.\d")


def links_to_something_else(clause: Tags) -> bool:
    """True of "connectivity correlated with memory", and not of "connectivity correlated with age"."""
    tags = without(clause, *_QUIET)
    return len(only(tags, "LINK")) > len(list(find(tags, _AGE_LINK)))


def age_sense(clause: Tags, over_time: bool) -> int | None:
    """1 if the clause describes older people, -1 if it describes younger ones, None if it names no age axis."""
    tags = without(clause, *_QUIET)
    if has(tags, _AGE_LINK) or has(tags, _AGE_ACTS) or (over_time and only(tags, "OVER_TIME")):
        return -1 if only(tags, "YOUTH") else 1
    return None


def age_groups(clause: Tags) -> tuple[frozenset[float], frozenset[float]]:
    """The ranks of the groups that a clause describes, and of those that it compares them with."""
    tags = without(clause, *_QUIET)
    compared = covered(tags, _COMPARISON)
    ranks = [(index in compared, one.rank) for index, one in enumerate(tags) if one.kind == "GROUP"]
    return frozenset(rank for other, rank in ranks if not other), frozenset(rank for other, rank in ranks if other)


def group_sense(subjects: frozenset[float], others: frozenset[float]) -> int | None:
    """The age sense of a contrast between groups. A group in the middle has none."""
    if not subjects or not others:
        return None
    return 1 if min(subjects) > max(others) else -1 if max(subjects) < min(others) else None


def compares_something_else(clause: Tags) -> bool:
    tags = without(clause, *_QUIET)
    return len(only(tags, "THAN")) > len(list(find(tags, _COMPARISON)))


def direction(clause: Tags, sense: int, anticorrelation: bool) -> Direction | None:
    """The direction with rising age, or None where the clause does not settle it."""
    tags = without(clause, *_QUIET)
    signs = {1 if one.kind in ("UP", "POSITIVE") else -1 for one in only(tags, "UP", "DOWN", "POSITIVE", "NEGATIVE")}
    if only(tags, "NOT"):
        return None if has(tags, "STABLE | CURVE | NOT WORD | (UP | DOWN) ANY* NOT") else "null"
    if only(tags, "STABLE"):
        return None if signs or only(tags, "CHANGE", "CURVE", "AGE_EFFECT", "EVENT") else "null"
    if only(tags, "CURVE"):
        return "mixed"
    if has(clause, _SIZE_OF_CHANGE):
        return None
    if len(signs) == 1:
        return "increase" if signs.pop() * sense * (-1 if anticorrelation else 1) > 0 else "decrease"
    return "unspecified" if not signs and only(tags, *EFFECTS, "LINK", "AGE_EFFECT") else None


def trend(text: str, sense: int = 1, statistics: str = "") -> Direction | None:
    """Which way `text` says that its subject moves. `sense` is -1 where the subject or its axis is reversed.

    A coefficient in `statistics` gives the sign where the words state only an association.
    """
    if NEGATION.search(text) or _NO_TREND.search(text):
        return None if NEGATION.search(text) and _NO_TREND.search(text) else "null"
    if CLASSES["CURVE"].search(text):
        return "mixed"
    rises = bool(_RISING.search(_FALLING.sub("", text)))
    falls = bool(_FALLING.search(re.sub("less negative", "", text)))
    if not (rises or falls):
        coefficients = _COEFFICIENT.findall(statistics)
        if _FOLLOWS.search(text) or (len(coefficients) == 1 and _VARIES.search(text)):
            falls = coefficients == ["-"]
        else:
            return "unspecified" if _VARIES.search(text) else None
    elif rises and falls:
        return None
    return "increase" if (-sense if falls else sense) > 0 else "decrease"
