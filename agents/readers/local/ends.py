"""The two ends of each connection that a clause names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

from agents.readers.local.places import Place
from agents.readers.local.tagging import Tag, Tags, covered, dropping, find, has, only, without
from tools.anatomy.vocabulary import lineage

Pair = tuple[Place, Place]
UNNAMED = Place(None)
WHOLE_BRAIN: Pair = (Place("whole_brain"), UNNAMED)

_SEGREGATION = re.compile("segregat|dedifferentiation")
_TAKES_TWO = re.compile("coupl|connected|synchron")
# "Between-network connectivity rose, especially between A and B" also speaks of the whole brain.
_RULE_THEN_EXAMPLES = (
    "^ ((?!PLACES) ANY)* (INSIDE | ACROSS) ((?!PLACES) ANY)* COMMA NAMELY (IN | WITHIN | BETWEEN) PLACES"
)
_RELATING = ("BETWEEN", "WITHIN", "WITH", "OF", "IN", "AND", "NAMELY", "INSIDE", "ACROSS", "HOMOTOPIC")


@dataclass(frozen=True)
class Focus:
    """The anatomy that a whole paper is about."""

    subjects: tuple[Place, ...]  # the places in its title
    seed: Place | None  # the place whose connectivity it maps
    is_regional: bool  # it names places, so a bare "connectivity" may mean only theirs
    has_maps: bool  # it maps seeds or components, so a region's "connectivity" is with one of them
    is_homotopic: bool  # it pairs each region with its twin


def pairs_in(clause: Tags, focus: Focus, previous: list[Pair]) -> list[Pair]:
    """The pairs that a clause is about. "... but decreased in controls" refers to the `previous` clause's."""
    is_generic = only(clause, "INSIDE", "ACROSS", "GLOBAL")
    if len(focus.subjects) == 2 and not is_generic:
        both = Tag("PLACES", places=focus.subjects, joints=("AND",))
        clause = tuple(both if one.kind == "THOSE" and re.match("both|the two", one.text) else one for one in clause)
    if focus.is_homotopic:
        clause = (*clause, Tag("HOMOTOPIC"))
    elif previous and all(a == b for a, b in previous) and has(clause, "BETWEEN THOSE AND PLACES"):
        named_before = Tag("PLACES", places=tuple(a for a, _ in previous), joints=("COMMA",) * (len(previous) - 1))
        clause = tuple(named_before if one.kind == "THOSE" else one for one in clause)
    if has(clause, "WITH (PLACES (WITHIN | IN | OF))? THOSE | BETWEEN (THOSE AND PLACES | PLACES AND THOSE)"):
        return []  # the other end is named somewhere else
    if (
        len({a for a, _ in previous}) == 1
        and previous != [WHOLE_BRAIN]
        and has(_skeleton(clause), "^ AND? IN? FC? WITH PLACES")
    ):
        focus = replace(focus, seed=previous[0][0])
    pairs = _named_pairs(clause, focus)
    if named := [(a, b) if a.term else (b, a) for a, b in pairs if a.term or b.term]:
        return [WHOLE_BRAIN, *named] if not focus.subjects and has(clause, _RULE_THEN_EXAMPLES) else named
    if any(place.term for one in clause for place in one.places):
        return []  # it names places, in a form that the grammar lacks
    if has(clause, "BETWEEN THOSE"):
        return [(previous[0][0], previous[1][0])] if len(previous) == 2 and all(a == b for a, b in previous) else []
    if previous and not is_generic and not only(clause, "PLACES"):
        return [] if only(clause, "WORD", "NOT") else previous
    is_counterpart = only(clause, "ACROSS") and len(previous) > 1 and all(a == b for a, b in previous)
    if previous not in ([], [WHOLE_BRAIN]) and not (
        only(clause, "GLOBAL") or is_counterpart or len(focus.subjects) == 2
    ):
        return []
    return _implied_pairs(_skeleton(clause), clause, focus)


def at_network_level(pairs: list[Pair], clause: Tags, sentence: Tags, focus: Focus) -> list[Pair]:
    """The same pairs, or the term for networks in general that the clause is about."""
    if any(_SEGREGATION.search(one.text) for one in only(sentence, "FC")):
        measures = [bool(_SEGREGATION.search(one.text)) for one in only(clause, "FC")]
        if not measures or any(measures):  # one network's segregation is no term
            names_a_place = focus.subjects or any(place.term for one in clause for place in one.places)
            return [(Place("segregation"), UNNAMED)] if measures and all(measures) and not names_a_place else []
    general = clause[: next((n for n, one in enumerate(clause) if one.kind == "NAMELY"), len(clause))]
    inside = has(general, "INSIDE | WITHIN (?=PLACES | AND (BETWEEN | ACROSS))")
    across = has(general, "ACROSS | BETWEEN (?=PLACES)")
    terms = ["within_networks"] * inside + ["between_networks"] * across
    is_on_networks = only(clause, "INSIDE", "ACROSS") or any(p.noun == "network" for t in clause for p in t.places)
    if WHOLE_BRAIN in pairs and terms and is_on_networks:
        return [*((Place(term), UNNAMED) for term in terms), *(pair for pair in pairs if pair != WHOLE_BRAIN)]
    return pairs


def _named_pairs(clause: Tags, focus: Focus) -> list[Pair]:
    tags = _skeleton(clause)
    pairs: list[Pair] = []
    used: set[int] = set()

    def take(pattern: str) -> Iterator[Tags]:
        for span in find(tags, pattern):
            lists = {index for index in range(span.start, span.stop) if tags[index].places}
            if not lists & used:
                used.update(lists)
                yield only(tags[span], "PLACES")

    for (one,) in take("(WITHIN | INSIDE) AND (BETWEEN | ACROSS) (FC (IN | OF))? PLACES"):
        pairs += [(place, place) for place in one.places]
        pairs += combinations(one.places, 2) if len(one.places) == 2 else []
    for one, other in take("BETWEEN PLACES (AND | WITH) PLACES"):
        pairs += product(one.places, other.places)
    for one, examples in take("BETWEEN PLACES NAMELY IN? PLACES"):
        seed_and_area = _between(one, focus.seed, is_open=False)
        within = [
            (a, part) for a, b in seed_and_area for part in examples.places if b.term in (None, *lineage(part.term)[1:])
        ]
        is_network = [place.is_network for place in one.places] == [False, True]
        pairs += within or [*seed_and_area, *((one.places[0], part) for part in examples.places if is_network)]
    for (one,) in take("BETWEEN PLACES"):
        pairs += _between(one, focus.seed, is_open=has(tags, "BETWEEN PLACES AND (?!BETWEEN | WITHIN | IN)"))
    for one, *others in take("PLACES ((IN | OF)? (FC | ANTI))? WITH PLACES ((AND WITH | NAMELY WITH?) PLACES)*"):
        if "DASH" not in one.joints:
            pairs += [pair for other in others for pair in product(one.places, other.places)]
    for one, other in take("IN PLACES IN PLACES (?=AND IN PLACES IN PLACES) | (?<=PLACES AND) IN PLACES IN PLACES"):
        pairs += product(one.places, other.places)  # "in this region for one network, and in that for another"
    is_paired = bool(pairs)
    lone = [index for index, one in enumerate(tags) if one.places and index not in used]
    for index in lone:
        if "DASH" in tags[index].joints:
            pairs += _hyphenated(tags[index])
    lone = [index for index in lone if "DASH" not in tags[index].joints]
    if is_paired:  # a further place only says where the pair lies, unless it has a "within" of its own
        apart = covered(tags, "AND WITHIN PLACES | WITHIN PLACES (AND | NAMELY) FC? BETWEEN")
        lone = [index for index in lone if index in apart]
    return [*pairs, *_unpaired(tags, lone, focus)]


def _unpaired(tags: Tags, lone: Sequence[int], focus: Focus) -> list[Pair]:
    """Pairs for the lists that no word joins to another."""
    lists = [tags[index].places for index in lone]
    if len(lists) == 1 and len(lists[0]) == 2 and _is_mutual(tags):
        return [(lists[0][0], lists[0][1])]
    if len(lists) == 1 and len(lists[0]) == 2 and not lists[0][0].is_network and has(tags, "FC OF PLACES"):
        return []  # "connectivity of A and B" may be theirs with each other, or each one's own
    if has(tags, "WITH PLACES") and len(lists) > 1 and not has(tags, "WITH PLACES (NAMELY | AND WITH) PLACES"):
        return []  # one of them is the seed, in a form that the grammar lacks
    networks = [places[0] for places in lists if len(places) == 1 and places[0].is_network]
    regions = [places for places in lists if not any(place.is_network for place in places)]
    if len(lists) == 2 and len(networks) == len(regions) == 1 and not has(tags, "PLACES AND"):
        if has(tags, "PLACES FC? NAMELY IN? PLACES | PLACES PLACES") or not any(place.term for place in regions[0]):
            return [(networks[0], networks[0])]  # the regions are examples
        return [(region, networks[0]) for region in regions[0] if region.term]
    if any(place.is_network or place.noun == "network" for places in lists for place in places):
        focus = replace(focus, has_maps=True)
    return [
        pair
        for index in lone
        for place in tags[index].places
        if (pair := _alone(place, _preposition(tags, index), tags, focus))
    ]


def _preposition(tags: Tags, index: int) -> str:
    """What governs a list. The examples in "with frontal areas, such as the insula" share the word before them."""
    before = without(tags[:index], "PLACES", "NAMELY", "AND")
    return before[-1].kind if before else ""


def _is_mutual(tags: Tags) -> bool:
    """True of "A and B were anticorrelated" and "the coupling of A and B", which take two."""
    takes_two = any(one.kind == "ANTI" or _TAKES_TWO.search(one.text) for one in only(tags, "FC", "ANTI"))
    return takes_two and not has(tags, "(IN | WITHIN | WITH) PLACES")


def _implied_pairs(tags: Tags, clause: Tags, focus: Focus) -> list[Pair]:
    """The pairs in a clause that names no place in the vocabulary."""
    subjects = focus.subjects
    if not subjects:
        any_network = any(one.text.endswith(("networks", "systems")) and " " not in one.text for one in tags)
        is_general = only(clause, "INSIDE", "ACROSS", "GLOBAL") or (
            any_network and not (focus.is_regional or only(clause, "WORD"))
        )
        is_bare = not focus.is_regional and not only(clause, "PLACES", "WORD", "CHANGE", "NOT", "AGE_EFFECT")
        return [WHOLE_BRAIN] if (is_general or is_bare) and not only(clause, "THOSE") else []
    if len(subjects) == 1 and not only(clause, "PLACES", "WORD", "THOSE", "GLOBAL", "INSIDE", "ACROSS", "NOT"):
        return [_own_pair(subjects[0], "", tags)]
    if not all(place.is_network for place in subjects):
        return []
    if only(clause, "ACROSS", "ANTI"):
        return [(subjects[0], subjects[1])] if len(subjects) == 2 else []
    if only(clause, "INSIDE") or (len(subjects) == 1 and has(clause, "(WITHIN | IN | OF) THOSE")):
        return [(place, place) for place in subjects]
    return []


def seed_of(clause: Tags) -> Place | None:
    """The one place in "hippocampal connectivity" or "connectivity of the hippocampus". It may be an unlisted one."""
    if has(without(clause, "REST"), "WORD FC WITH PLACES | FC OF WORD"):
        return UNNAMED
    tags = _skeleton(clause)
    places = [place for span in find(tags, "PLACES FC | FC OF PLACES") for one in tags[span] for place in one.places]
    return places[0] if len(places) == 1 else None


def _skeleton(clause: Tags) -> Tags:
    """Keep the places and the words that relate them. The "with" of "associated with" relates none."""
    return only(
        dropping(
            clause, "(?<=LINK) WITH | WITH (?=PLACES FC) | (?<=FC WITH) IN | (?<=COMMA) WITH (?!PLACES (?!FC | VERB))"
        ),
        "PLACES",
        "FC",
        "ANTI",
        "LINK",
        *_RELATING,
    )


def _alone(place: Place, preposition: str, tags: Tags, focus: Focus) -> Pair | None:
    """A place without a partner. Where it has one that the paper leaves in doubt, there is no finding."""
    seed = focus.seed
    is_own = place.is_network or place.noun == "network" or only(tags, "HOMOTOPIC")
    if preposition == "WITH":
        return (seed, place) if seed else None
    if preposition == "IN" and not is_own:
        if seed and seed.term and seed.term not in lineage(place.term):
            return (seed, place) if place.term else None
        if focus.has_maps and not (seed and seed.term):
            return None
    return _own_pair(place, preposition, tags)


def _own_pair(place: Place, preposition: str, tags: Tags) -> Pair:
    """A network's connectivity is its own; a region's is with the rest of the brain."""
    if only(tags, "ACROSS", "ANTI") and not only(tags, "INSIDE"):
        return (place, UNNAMED)
    is_own = (
        place.is_network
        or place.noun == "network"
        or preposition == "WITHIN"
        or only(tags, "HOMOTOPIC")
        or (place.both_sides and only(tags, "BETWEEN"))
    )
    return (place, place if is_own else UNNAMED)


def _units(listed: Tag, joint: str) -> list[list[Place]]:
    """Group the places that a given mark joins, such as the slash of "precuneus/posterior cingulate"."""
    units = [[listed.places[0]]]
    for mark, place in zip(listed.joints, listed.places[1:], strict=True):
        if mark == joint:
            units[-1].append(place)
        else:
            units.append([place])
    return units


def _between(listed: Tag, seed: Place | None, is_open: bool) -> list[Pair]:
    """The pairs in "between A and B", "between A and B, C and D" and the like."""
    if "DASH" in listed.joints:
        return _hyphenated(listed)
    units = _units(listed, "SLASH")
    joints = [joint for joint in listed.joints if joint != "SLASH"]
    if len(units) == 1:
        return [(place, UNNAMED if is_open else place) for place in units[0]]
    if len(units) > 2 and len(units) % 2 == 0 and set(joints[::2]) == {"AND"}:
        # "Between A and B, C and D" may be two pairs or one seed with a list.
        is_row = len(units) > 4 or joints[1] == "COMMA_AND" or len({unit[0].term for unit in units}) < len(units)
        if is_row:
            return [pair for ends in zip(units[::2], units[1::2], strict=True) for pair in product(*ends)]
        if not seed or seed.term != units[0][0].term:
            units = units[:2]  # the one pair that both readings share
    if joints[0] == "AND":
        return [pair for unit in units[1:] for pair in product(units[0], unit)]
    return list(combinations(listed.places, 2)) if len(listed.places) == 3 else []


def _hyphenated(listed: Tag) -> list[Pair]:
    return [(unit[0], unit[1]) for unit in _units(listed, "DASH") if len(unit) == 2]
