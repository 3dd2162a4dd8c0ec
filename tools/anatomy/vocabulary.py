"""The anatomical terms that questions, findings and atlas regions all share. They are listed in vocabulary.toml."""

import re
import tomllib
from importlib.resources import files
from typing import Literal, get_args

from tools.records.base import Record

TermKind = Literal["global", "network", "region"]


class Term(Record):
    """A network or a region, with the ways in which papers write it."""

    name: str
    kind: TermKind
    label: str
    synonyms: tuple[str, ...]
    related: tuple[str, ...] = ()  # further words to search for
    in_prose: tuple[str, ...] = ()  # further patterns that name it in running text
    abbreviations: tuple[str, ...] = ()
    mesh: tuple[str, ...] = ()
    parent: str | None = None


def _term(kind: TermKind, name: str, entry: dict[str, str]) -> Term:
    def listed(field: str) -> tuple[str, ...]:
        return tuple(phrase.strip() for phrase in entry.get(field, "").split(",") if phrase)

    return Term(
        name=name,
        kind=kind,
        label=listed("synonyms")[0],
        synonyms=listed("synonyms"),
        related=tuple(phrase.removeprefix("~") for phrase in listed("related")),
        in_prose=tuple(phrase for phrase in listed("related") + listed("patterns") if not phrase.startswith("~")),
        abbreviations=listed("abbreviations"),
        mesh=listed("mesh"),
        parent=entry.get("parent"),
    )


_FILE = tomllib.loads(files("tools.anatomy").joinpath("vocabulary.toml").read_text("utf-8"))
TERMS = {name: _term(kind, name, entry) for kind in get_args(TermKind) for name, entry in _FILE[kind].items()}
NETWORKS_IN_GENERAL = ("between_networks", "segregation", "within_networks")


def _key(text: str) -> str:
    """The letters and digits that tell one term from another."""
    return "".join(re.findall(r"[a-z0-9]+", text.lower()))


_NAMES = {_key(text): name for name, term in TERMS.items() for text in (name, *term.synonyms, *term.abbreviations)}


def resolve_term(text: str) -> str | None:
    """The name of the term that a user means by `text`, or None if it is none of them."""
    key = _key(text)
    bare = re.sub("(cortex|gyrus|lobule)$", "", key)
    name = _NAMES.get(key)
    # "Visual cortex" is a region and "visual" a network, so a suffix must fit the kind.
    for stem, kind in ((bare, "region"), (key.removesuffix("network"), "network")):
        if name is None and stem in _NAMES and TERMS[_NAMES[stem]].kind == kind:
            name = _NAMES[stem]
    return name


def pair_of(first: str, second: str | None) -> tuple[str, str | None]:
    """Two terms as topics and families have them: in order, with None for the rest of the brain."""
    ends = sorted(end for end in (first, second) if end and end != "whole_brain") or ["whole_brain"]
    alone = len(ends) == 1 or (first == second and TERMS[first].kind == "global")
    return ends[0], None if alone else ends[1]


def pair_named(first: str | None, second: str | None) -> tuple[str, str | None]:
    """The pair that a user means, in any spelling. The second may be `rest`."""

    def named(text: str | None) -> str:
        if name := resolve_term(text or ""):
            return name
        raise ValueError(f"Expected a network or a region, got {text or 'none'!r}. Use one of: {', '.join(TERMS)}.")

    return pair_of(named(first), None if second is None or second.lower() == "rest" else named(second))


def lineage(name: str | None) -> tuple[str, ...]:
    """A term followed by the terms that contain it, from the most specific to the least."""
    return () if name is None else (name, *lineage(TERMS[name].parent))
