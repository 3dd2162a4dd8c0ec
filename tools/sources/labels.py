"""Which pair of terms the rows of a table speak for. A part speaks for its whole only with all the other parts."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tools.anatomy.families import Family, families
from tools.anatomy.regions import Region, understand_regions
from tools.anatomy.spelling import key_of, network_named, spell_out, split_words
from tools.anatomy.vocabulary import TERMS, pair_of, resolve_term
from tools.records.knowledge import Side

REST = "rest"
FEWEST_PARCELS = 20  # in a table that is taken to cover the brain
COVERED = 0.9  # the share of the pairs of its labels that such a table lists

_REST = re.compile(r"(the ?)?rest(of(the)?brain)?|all(others?)?|")
_SUBNETWORK = re.compile(r"(?:[a-c]|\d+|cent(?:ral)?|peri(?:pheral)?|hand|mouth|dorsal|lateral)$")
_PARTS = {"default_mode": 3, "frontoparietal": 3}  # in Yeo's 17 networks; any other that is divided has two

Labels = tuple[str, str]


class Label(NamedTuple):
    region: Region
    whole: str | None = None  # the term that it names in full, if on one side only
    is_subnetwork: bool = False


class Match(NamedTuple):
    """The rows, by their labels, whose mean speaks of a pair of terms."""

    pair: tuple[str, str | None]
    rows: list[Labels]
    side: Side | None = None
    partial: bool = False


def label_text(cell: str) -> str:
    return REST if _REST.fullmatch("".join(split_words(cell))) else cell


def other_end(a: str, b: str | None) -> str:
    """What a table has under `b`. A term for the whole brain has no other end, and is repeated."""
    return b or (a if TERMS[a].kind == "global" else REST)


def understand_labels(names: Sequence[str]) -> dict[str, Label]:
    labels = {REST: Label(Region(name=REST), "whole_brain")}
    names = [name for name in names if name != REST]
    regions = understand_regions([{"name": name} for name in names])
    for name, region, spelling in zip(names, regions, spell_out(names), strict=True):
        text = " ".join(spelling.words)
        term, network = resolve_term(text), None if region.term else network_named(text)
        if term and _names_all_of(text, term):
            place = {"term": term} if TERMS[term].kind == "region" else {"term": None, "network": term}
            labels[name] = Label(region.model_copy(update=place) if TERMS[term].kind != "global" else region, term)
        elif network and not (region.side and re.search(r"\d$", text)):  # LH_Vis_1 is a parcel
            divided, region = bool(_SUBNETWORK.search(text)), Region(name=name, side=region.side, network=network)
            labels[name] = Label(region, None if divided else network, divided)
        else:
            labels[name] = Label(region)
    return labels


def matches(rows: Sequence[Labels], labels: Mapping[str, Label]) -> list[Match]:
    """For each pair of terms, the best that the rows offer: its own row, all its parts, one side, or some parts."""
    named = list(_named(rows, labels))
    own = [match for match in named if match.side is None]
    by_parts = list(_by_parts(rows, labels)) if len(own) < len(rows) else []
    found: list[Match] = []
    for offered in (own, [match for match in by_parts if not match.partial], named, by_parts):
        taken = {match.pair for match in found}
        found += [match for match in offered if match.pair not in taken]
    return found


def _names_all_of(text: str, name: str) -> bool:
    """A region's synonyms include its parts: the fusiform gyrus is not the occipital cortex."""
    term = TERMS[name]
    spellings = (name, term.label, f"{name} lobe", *term.abbreviations[:1])
    return term.kind != "region" or key_of(split_words(text)) in {key_of(split_words(each)) for each in spellings}


def _named(rows: Sequence[Labels], labels: Mapping[str, Label]) -> Iterator[Match]:
    for row in rows:
        first, second = (labels[name] for name in row)
        if first.whole is None or second.whole is None:
            continue
        pair, sides = pair_of(first.whole, second.whole), {first.region.side, second.region.side}
        if first.whole == second.whole and TERMS[first.whole].kind == "region":  # which means between its two sides
            if sides in ({None}, {"left", "right"}):
                yield Match(pair, [row])
        elif len(sides) == 1:
            yield Match(pair, [row], sides.pop())


def _by_parts(rows: Sequence[Labels], labels: Mapping[str, Label]) -> Iterator[Match]:
    listed = {frozenset(row): row for row in rows if REST not in row}
    names = sorted({name for row in listed for name in row})
    parts = [labels[name] for name in names]
    is_full = sum(len(row) == 2 for row in listed) >= COVERED * math.comb(len(names), 2)
    is_atlas = is_full and sum(not part.is_subnetwork for part in parts) >= FEWEST_PARCELS
    regions = [
        part.region
        if is_atlas or not part.region.network_inferred
        else part.region.model_copy(update={"network": None})
        for part in parts
    ]
    complete = {term for region in regions for term in region.terms} if is_atlas else _complete(parts)
    covers_brain = is_atlas or (is_full and len({region.network for region in regions} - {None}) >= 7)
    for family in families(regions):
        needed = _needed(family, names, parts)
        found = [listed[row] for row in needed if row in listed]
        ends_whole = family.a in complete and (family.b in complete if family.b else covers_brain)
        whole = ends_whole and len(found) >= (COVERED if is_atlas else 1) * len(needed)
        if found and (whole or family.b):
            yield Match((family.a, family.b), found, partial=not whole)


def _complete(parts: Sequence[Label]) -> set[str]:
    """The terms of which the table has every part, on both sides."""
    pieces = Counter[tuple[str, Side | None]]()
    for part in parts:
        if part.whole:
            pieces[part.whole, part.region.side] += max(_PARTS.values())
        elif part.is_subnetwork and part.region.network:
            pieces[part.region.network, part.region.side] += 1
    full = {place for place, count in pieces.items() if count >= _PARTS.get(place[0], 2)}
    return {term for term, side in full if side is None or {(term, "left"), (term, "right")} <= full}


def _needed(family: Family, names: Sequence[str], parts: Sequence[Label]) -> list[frozenset[str]]:
    """A network's inside also takes in the inside of each subnetwork, which a parcel does not have."""
    rows = [frozenset((names[first], names[second])) for first, second in family.edges.tolist()]
    if family.a == family.b:
        inner = (part.region for part in parts if part.is_subnetwork or part.whole == part.region.network)
        rows += [frozenset([region.name]) for region in inner if region.network == family.a]
    return rows
