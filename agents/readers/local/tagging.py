"""A sentence as a row of tags, with each list of places gathered into one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from agents.readers.local.lexicon import CLASSES, GROUPS
from agents.readers.local.places import Place, place_at, spell_out

# What carries no claim: "a regression of the data showed that", and "except the limbic network".
_UNSAID = "^ (WORD | OF | IN | WITH | AND | COMMA | VERB | REST | GLOBAL)* THAT | THAT | EXCEPT WORD* PLACES?"
_TOKEN = re.compile(r"\w[\w']*|[,;:/()-]")
_MARKS = {",": "COMMA", ";": "BUT", ":": "COMMA", "/": "SLASH", "-": "DASH", "(": "OPEN", ")": "CLOSE"}
_FUSED = {"WEAK_FC": ("DOWN", "FC"), "STRONG_FC": ("UP", "FC")}
_PATTERNS = [
    *(("GROUP", pattern, rank) for rank, pattern in GROUPS.items()),
    *((kind, pattern, 0.0) for kind, pattern in CLASSES.items()),
]


@dataclass(frozen=True)
class Tag:
    """A phrase and its class. A list of places keeps the marks that joined them, one fewer than the places."""

    kind: str
    text: str = ""
    rank: float = 0.0
    places: tuple[Place, ...] = ()
    joints: tuple[str, ...] = ()


Tags = tuple[Tag, ...]


@lru_cache(maxsize=1024)
def tag(text: str) -> Tags:
    """Tag a plain sentence. Fillers are left out, and a word of no class is a WORD."""
    tags = without(_gather_places(tuple(_scan(spell_out(text)))), "SLASH", "DASH", "OPEN", "CLOSE")
    return _correlations_as_connectivity(dropping(tags, _UNSAID))


def find(tags: Tags, pattern: str) -> Iterator[slice]:
    """Where a pattern over class names matches. In a pattern, each name stands for one tag, and ANY for any."""
    shape = "".join(f"<{one.kind}>" for one in tags)
    for match in _compiled(pattern).finditer(shape):
        yield slice(shape.count("<", 0, match.start()), shape.count("<", 0, match.end()))


def covered(tags: Tags, pattern: str) -> set[int]:
    return {index for span in find(tags, pattern) for index in range(span.start, span.stop)}


def dropping(tags: Tags, pattern: str) -> Tags:
    dropped = covered(tags, pattern)
    return tuple(one for index, one in enumerate(tags) if index not in dropped)


def has(tags: Tags, pattern: str) -> bool:
    return next(find(tags, pattern), None) is not None


def only(tags: Tags, *kinds: str) -> Tags:
    return tuple(one for one in tags if one.kind in kinds)


def without(tags: Tags, *kinds: str) -> Tags:
    return tuple(one for one in tags if one.kind not in kinds)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub("[A-Z_]{2,}", r"(?:<\g<0>>)", pattern).replace("ANY", r"\w+"), re.VERBOSE)


def _scan(text: str) -> Iterator[Tag]:
    at = 0
    while token := _TOKEN.search(text, at):
        start, at = token.span()
        best, end = Tag(_MARKS.get(token[0], "WORD"), token[0]), start
        if mention := place_at(text, start):
            best, end = Tag("PLACES", text[start : mention[1]], places=(mention[0],)), mention[1]
        for kind, pattern, rank in _PATTERNS:
            if (match := pattern.match(text, start)) and match.end() > end:
                best, end = Tag(kind, match[0], rank), match.end()
        at = max(at, end)
        if best.kind != "FILLER":
            yield from (replace(best, kind=kind) for kind in _FUSED.get(best.kind, (best.kind,)))


# As in "between the insula of the salience network and ...".
_QUALIFIER = "(?<=BETWEEN PLACES) ((OF | IN) PLACES | OPEN ((?!CLOSE) ANY)* CLOSE) (?=AND)"
_LOBES = ("frontal", "parietal", "occipital")
_COMPOUND = "PLACES ((SLASH | DASH | DASH WITH DASH) PLACES)+"
# A comma joins places only on the way to an "and", or in a run of three. A new subject ends the list.
_ITEM = "WORD{0,2} PLACES"
_NEW_SUBJECT = "PLACES FC VERB? (UP | DOWN | STABLE)"
_LIST = f"""PLACES (
    AND WORD{{0,2}} NAMELY? (?!{_NEW_SUBJECT}) PLACES
    | (COMMA (WORD{{1,3}} COMMA)? {_ITEM})+ (COMMA WORD{{1,3}})? COMMA? AND (?!{_NEW_SUBJECT}) {_ITEM}
    | (COMMA PLACES)+ (?=COMMA? AND (WORD | BETWEEN)) | (COMMA PLACES){{2,}}
    | COMMA PLACES (?=CLOSE) | COMMA WORD{{1,3}} COMMA? AND {_ITEM}
    | COMMA AND PLACES (?=AND PLACES | COMMA PLACES | $))*"""


_BETWEEN_PLACES = """(NEGATIVE | POSITIVE)? (LINK | WORD) (?=
        (BETWEEN | WITHIN | WITH) PLACES (?!FC | AND AGE | MEASURE | WORD) | INSIDE (?!FC) | ACROSS (?!FC)
        | OF PLACES WITH PLACES)
    | (?:(?<=INSIDE) | (?<=ACROSS) | (?<=HOMOTOPIC)) LINK"""


def _gather_places(tags: Tags) -> Tags:
    tags = dropping(_without_glosses(tags), _QUALIFIER)
    examples = covered(tags, "(?<=PLACES) OPEN (?=PLACES)")
    tags = tuple(Tag("NAMELY") if index in examples else one for index, one in enumerate(tags))
    tags = _joining(_without_modifiers(_joining(tags, _COMPOUND)), _LIST)
    return tuple(_settled(one, tags[index + 1 : index + 2]) if one.places else one for index, one in enumerate(tags))


def _joining(tags: Tags, pattern: str) -> Tags:
    for span in reversed(list(find(tags, pattern))):
        tags = (*tags[: span.start], _joined(tags[span]), *tags[span.stop :])
    return tags


def _without_modifiers(tags: Tags) -> Tags:
    """An adjective only says where something lies, in "occipital visual network" and "parieto-occipital cortex"."""
    kept: list[Tag] = []
    for one, following in zip(tags, (*tags[1:], Tag("")), strict=False):
        is_adjective = one.places and one.text.endswith(("al", "ar")) and not one.places[-1].is_network
        if is_adjective and following.places and following.places[0].before("network").is_network:
            continue
        is_area = len(one.joints) == 1 and one.places[0].term in _LOBES and one.places[-1].noun == "region"
        kept.append(replace(one, joints=("SLASH",) * len(one.joints)) if is_area and following.kind != "FC" else one)
    return tuple(kept)


def _without_glosses(tags: Tags) -> Tags:
    """Drop a vague place that only introduces a named one, as in "regions of the visual network"."""
    vague = {
        index
        for span in find(tags, "PLACES (OF | WITHIN | IN | COMMA? OPEN? NAMELY COMMA? | OPEN) (?=PLACES)")
        if (place := tags[span.start].places[0]).term is None
        and (place.noun == "region" or (place.noun and tags[span.stop].places[0].before("network").is_network))
        for index in range(span.start, span.stop)
    }
    return tuple(one for index, one in enumerate(tags) if index not in vague)


def _joined(run: Tags) -> Tag:
    joints: list[str] = []
    for index, one in enumerate(run):
        if index and one.places:
            marks = without(run[:index], "WORD", "NAMELY")
            joints.append("COMMA_AND" if has(marks, "COMMA AND $") else marks[-1].kind)
        joints += one.joints
    places = tuple(place for one in run for place in one.places)
    return Tag("PLACES", " ".join(one.text for one in run), places=places, joints=tuple(joints))


def _settled(listed: Tag, following: Tags) -> Tag:
    """Read each everyday word by the noun after it. With no noun, "visual" or "motor" describes behaviour."""
    places: list[Place] = []
    noun = "network" if only(following, "FC") else ""
    for place in reversed(listed.places):
        noun = place.noun or noun
        places.insert(0, place.before(noun))
    if all(place.loose for place in places):
        return Tag("BEHAVIOUR", listed.text)
    return replace(listed, places=tuple(place.before("network") for place in places))


def _correlations_as_connectivity(tags: Tags) -> Tags:
    """A correlation between two places is connectivity. A correlation with anything else is a link."""
    for span in reversed(list(find(tags, _BETWEEN_PLACES))):
        if tags[span][-1].text.startswith(("correlation", "interactions")):
            kind = "ANTI" if only(tags[span], "NEGATIVE") else "FC"
            tags = (*tags[: span.start], Tag(kind, "correlation"), *tags[span.stop :])
    return tags
