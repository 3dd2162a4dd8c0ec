"""Look labels up in the tables in atlases/, one TOML file an atlas. A label is matched whole or not at all.

A line `term.network = "label, label"` gives the labels' region term and the network in which that
anatomy mostly lies. Either may be `none`. Labels under `[anywhere]` mean the same in any list. Those
under `[in_atlas]` hold only in a list that has two of the atlas's `signature` labels, and those under
`[after_network]` only after a network's name.
"""

import re
import tomllib
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tools.anatomy.spelling import Spelling, key_of, leading_network, split_words
from tools.anatomy.vocabulary import TERMS

_CEREBELLAR_LOBULE = re.compile(
    r"(cerebell?(um|ar)|vermis|crus)+(region)?[\d.ivxab]*|(cereb|ver)\d+|buckner2011\.1?7networks\d+"
)
_LONGEST_CODE = 7


class Place(NamedTuple):
    """What a label says: a region term and a network, and whether that network comes from anatomy alone."""

    term: str | None = None
    network: str | None = None
    inferred: bool = False


Table = dict[str, Place]


class Atlas(NamedTuple):
    signature: frozenset[str]
    anywhere: Table
    in_atlas: Table
    after_network: Table


@cache
def atlases() -> dict[str, Atlas]:
    paths = sorted(files("tools.anatomy").joinpath("atlases").iterdir(), key=lambda path: path.name)
    documents = {path.name: tomllib.loads(path.read_text("utf-8")) for path in paths if path.name.endswith(".toml")}
    return {
        name.removesuffix(".toml"): Atlas(
            frozenset(_keys(document.get("signature", ""))),
            *(_table(document.get(section, {})) for section in Atlas._fields[1:]),
        )
        for name, document in documents.items()
    }


@cache
def common_table() -> Table:
    """The labels that need no context: every atlas's, and the vocabulary's own region names."""
    table = {
        key_of(split_words(spelling)): Place(term.name)
        for term in TERMS.values()
        if term.kind == "region"
        for spelling in (term.name, *term.synonyms)
    }
    return table | {key: place for atlas in atlases().values() for key, place in atlas.anywhere.items()}


@cache
def after_network_table() -> Table:
    """The areas that follow a network's name in a label, as "PFCm" does in "DefaultA_PFCm_1"."""
    return common_table() | {key: place for atlas in atlases().values() for key, place in atlas.after_network.items()}


def context_table(keys: Collection[str]) -> Table:
    """The short labels of the atlases that a list shows itself to use, less any on which they disagree."""
    table: Table = {}
    for atlas in atlases().values():
        if len(atlas.signature.intersection(keys)) >= 2:
            table |= {
                key: place if table.get(key, place) == place else Place() for key, place in atlas.in_atlas.items()
            }
    return table


def _keys(labels: str) -> list[str]:
    return [key_of(split_words(label)) for label in labels.split(",") if label.strip()]


def _table(section: dict[str, dict[str, str]]) -> Table:
    return {
        key: Place(None if term == "none" else term, None if network == "none" else network, network != "none")
        for term, networks in section.items()
        for network, labels in networks.items()
        for key in _keys(labels)
    }


def read_labels(spellings: Sequence[Spelling]) -> list[Place]:
    """What each label says, given the atlases that the list as a whole belongs to."""
    context = context_table({key_of(spelling.words) for spelling in spellings})
    return [_read(spelling, context) for spelling in spellings]


def _read(spelling: Spelling, context: Table) -> Place:
    key = key_of(spelling.words)
    place = context.get(key) or _network_parcel(spelling.words) or _anatomy(key)
    if place is None and len(key) <= _LONGEST_CODE:
        # A code with its meaning in brackets: "PC (Cingulate Gyrus, posterior division)".
        place = _anatomy(key_of(spelling.gloss))
    return place or Place()


def _anatomy(key: str) -> Place | None:
    if _CEREBELLAR_LOBULE.fullmatch(key):
        return Place("cerebellum")
    return common_table().get(key) or common_table().get(_unnumbered(key))


def _network_parcel(words: Sequence[str]) -> Place | None:
    """Read a network's name, then perhaps an area, then perhaps a number: "7Networks_LH_Default_Temp_1"."""
    declared = bool(words and re.fullmatch(r"\d*networks", words[0]))
    network, rest = leading_network(words[1:] if declared else words)
    if network is None:
        return _anatomy(key_of(rest)) if declared else None
    if all(word.isdigit() for word in rest):
        return Place(network=network)
    area = _unnumbered(key_of(rest))
    place = after_network_table().get(key_of([*network.split("_"), area])) or after_network_table().get(area)
    if area and (place or declared):
        return Place(place.term if place else None, network)
    return None


def _unnumbered(key: str) -> str:
    return key.rstrip("0123456789.")
