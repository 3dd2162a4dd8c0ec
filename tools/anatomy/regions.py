"""Map each of a cohort's regions to a term, a side and a network."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tools.anatomy.spelling import SIDES, Side, network_named, spell_out, split_words, ventral_attention_apart
from tools.anatomy.tables import Place, read_labels
from tools.anatomy.vocabulary import TERMS, lineage, resolve_term
from tools.records.base import Record

Point = tuple[float, float, float]

_MIDLINE_MM = 3.0
# AAL's mid-cingulate runs on to the precuneus, and Power's spheres behind this y take its name.
_MID_CINGULATE_ENDS_MM = -22.0
_NO_SIDE = {"m", "mid", "midline", "medial", "b", "both", "bilateral", "none"}


class Region(Record):
    """One parcel. `term` is its most specific region term, and `xyz` is in MNI millimetres."""

    name: str
    term: str | None = None
    side: Side | None = None
    network: str | None = None
    network_inferred: bool = False
    xyz: Point | None = None

    @property
    def terms(self) -> frozenset[str]:
        """Every term that the parcel belongs to: its own, those that contain it, and its network."""
        return frozenset(lineage(self.term) + lineage(self.network))

    @property
    def recognised(self) -> bool:
        return self.term is not None or self.network is not None


def understand_regions(rows: Sequence[Mapping[str, Any]]) -> tuple[Region, ...]:
    """Read rows of `name` and, if given, `hemisphere`, `network`, `term`, `x`, `y` and `z`.

    A filled cell overrules the name. Once any row has a network, none is inferred for the others.
    """
    names = ["" if row["name"] is None else str(row["name"]) for row in rows]
    spellings = spell_out(names)
    points = [_point(row) for row in rows]
    sides = [_side(_cell(row, "hemisphere"), spelling.side) for row, spelling in zip(rows, spellings, strict=True)]
    if not any(sides):
        sides = _sides_from_x(rows, points)
    may_infer = not any(_cell(row, "network") for row in rows)
    apart = ventral_attention_apart(names if may_infer else [_cell(row, "network") or str(row["name"]) for row in rows])
    regions: list[Region] = []
    for name, row, label, side, point in zip(names, rows, read_labels(spellings), sides, points, strict=True):
        if label.term == "anterior_cingulate" and point and point[1] < _MID_CINGULATE_ENDS_MM:
            label = label._replace(term="posterior_cingulate")
        term, network, inferred = _overrule(label, _cell(row, "term"), _cell(row, "network"))
        if (inferred and not may_infer) or apart[len(regions)]:
            network, inferred = None, False
        regions.append(Region(name=name, term=term, side=side, network=network, network_inferred=inferred, xyz=point))
    return tuple(regions)


def _overrule(label: Place, term: str, network: str) -> Place:
    if term:
        given = _place_named(term)
        if _states_network(label) and not _states_network(given):
            label = label._replace(term=given.term)
        elif given.term is None or given.term != label.term:
            label = given
    return Place(label.term, network_named(network)) if network else label


def _states_network(place: Place) -> bool:
    return place.network is not None and not place.inferred


def _place_named(text: str) -> Place:
    """A cell of the term column, which may hold any spelling that a label or the vocabulary has."""
    (place,) = read_labels(spell_out([text]))
    name = resolve_term(text)
    if name is None or name in (place.term, place.network) or TERMS[name].kind == "global":
        return place
    return Place(name) if TERMS[name].kind == "region" else Place(network=name)


def _cell(row: Mapping[str, Any], column: str) -> str:
    """A cell as text, empty where pandas or a spreadsheet would call it missing."""
    value = row.get(column)
    text = "" if value is None else str(value).strip()
    return "" if text.casefold() in {"nan", "<na>", "n/a", "na"} else text


def _point(row: Mapping[str, Any]) -> Point | None:
    try:
        x, y, z = (float(_cell(row, axis)) for axis in "xyz")
    except ValueError:
        return None
    return (x, y, z) if math.isfinite(x + y + z) else None


def _side(hemisphere: str, from_name: Side | None) -> Side | None:
    words = set(split_words(hemisphere))
    sides = {SIDES[word] for word in words if word in SIDES}
    if len(sides) == 1:
        return sides.pop()
    return None if sides or words & _NO_SIDE else from_name


def _sides_from_x(rows: Sequence[Mapping[str, Any]], points: Sequence[Point | None]) -> list[Side | None]:
    """Sides for a list that names none. Voxel indices are all positive, so both signs must occur."""
    xs = [
        0.0 if point is None or _cell(row, "hemisphere") else point[0] for row, point in zip(rows, points, strict=True)
    ]
    sides: list[Side | None] = [None if abs(x) < _MIDLINE_MM else "left" if x < 0 else "right" for x in xs]
    return sides if {"left", "right"} <= set(sides) else [None] * len(sides)
