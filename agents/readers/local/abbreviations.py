"""Rewrite sentences in lower case, with every abbreviation spelt out."""

import re
import unicodedata
from collections.abc import Sequence

from agents.readers.local.places import place_at
from tools.anatomy.vocabulary import TERMS

_ANATOMY = {short: term.label for term in TERMS.values() for short in term.abbreviations}
_STANDARD = {
    **{short.upper(): label for short, label in _ANATOMY.items()},
    **_ANATOMY,
    "FC": "functional connectivity",
    "FNC": "functional network connectivity",
    "RSN": "resting-state network",
    "HC": "healthy controls",
    "TD": "typically developing",
    "TPJ": "temporoparietal junction",
    "AD": "alzheimer's disease",
    "MCI": "mild cognitive impairment",
    "PD": "parkinson's disease",
    "ASD": "autism",
    "MDD": "major depressive disorder",
}
_SPACES = re.compile(r"[^\S\t]+")  # a tab parts the cells of a table
_SHORT = r"[A-Za-z0-9]*[A-Z][A-Za-z0-9]*(?:-[A-Za-z]*[A-Z]\w*)?"
_DEFINITION = re.compile(rf"\s*[(\[]\s*({_SHORT})\s*(?:[)\]]|(?P<more>[;,:] ))")
_TWO_DEFINITIONS = re.compile(
    rf"(?P<one>[\w -]{{1,50}})/(?P<other>[\w -]{{1,50}}) \((?P<first>{_SHORT})/(?P<second>{_SHORT})\)"
)
_CANDIDATE = re.compile(r"\b[A-Za-z0-9]*[A-Z][A-Za-z0-9]*\b")
_INNER = re.compile(r"\b(?:fc|pfc|acc|pcc|dmn)\b")  # an abbreviation within a long form
_PART = re.compile(r"(?P<part>[adlmprsv]{1,2})?(?P<short>[A-Z]\w*?)s?\d?")  # as in pDMN, RSNs and IPS3
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {"\u2019": "'", "\u2014": ", "}
    | dict.fromkeys('"\u201c\u201d', "")
)


def expand_abbreviations(sentences: Sequence[str]) -> tuple[str, ...]:
    """The sentences, one for one. The paper's own definitions come before the usual meanings."""
    texts = [
        _SPACES.sub(" ", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)).strip(" ") for text in sentences
    ]
    defined: dict[str, str] = {}
    for text in texts:
        for match in _DEFINITION.finditer(text):
            if meaning := _meaning(match[1], text[max(0, match.start() - 120) : match.start()], text[match.end() :]):
                defined.setdefault(match[1].removesuffix("s"), meaning)
        for match in _TWO_DEFINITIONS.finditer(text) if "/" in text else ():
            for short, before in ((match["first"], match["one"]), (match["second"], match["other"])):
                if meaning := _meaning(short, before, ""):
                    defined.setdefault(short, meaning)
    meanings = _STANDARD | {short: _INNER.sub(lambda inner: inner[0].upper(), long) for short, long in defined.items()}

    def drop(match: re.Match[str]) -> str:
        if match[1].removesuffix("s") not in defined and not _repeats(match):
            return match[0]
        if match["more"] == ", " and not (_repeats(match) or _meaning(match[1], match.string[: match.start()], "")):
            return match[0]  # the first of a list
        return " (" if match["more"] else ""

    def spell(match: re.Match[str]) -> str:
        part = _PART.fullmatch(match[0])
        return meanings.get(match[0].removesuffix("s")) or meanings.get(part["short"] if part else "") or match[0]

    # A long form may itself hold an abbreviation, as in "resting-state FC (rsFC)".
    return tuple(_CANDIDATE.sub(spell, _CANDIDATE.sub(spell, _DEFINITION.sub(drop, text))).lower() for text in texts)


def _repeats(match: re.Match[str]) -> bool:
    """True of "default mode (DMN)": a usual abbreviation after the start of its own long form."""
    return match.string[: match.start()].lower().endswith(_STANDARD.get(match[1], "\0").removesuffix(" network"))


def _meaning(short: str, before: str, after: str) -> str | None:
    """What a bracketed abbreviation stands for. A place may be abbreviated freely, as in "somatomotor (MOT)"."""
    letters = [letter for letter in short.removesuffix("s").lower() if letter.isalpha()]
    if len(letters) < 2 or len(short) > 10:
        return None
    tail = re.split(r"[,;:()]", before)[-1].lower().split()[-len(letters) - 3 :]
    phrases = [" ".join(tail[-size:]) for size in range(1, len(tail) + 1)]
    places = {phrase: found[0] for phrase in phrases if (found := place_at(phrase, 0)) and found[1] == len(phrase)}
    meaning = next((phrase for phrase in phrases if _spells(phrase, letters)), None)
    if meaning is None and short not in _STANDARD:
        meaning = max(places, key=len, default=None)
    if meaning in places and places[meaning].loose and "network" in after:
        return f"{meaning} network"  # as in "the visual (VIS) and motor networks"
    return meaning


def _spells(phrase: str, letters: Sequence[str]) -> bool:
    """Whether the phrase starts with the first letter and holds the rest in order (Schwartz and Hearst, 2003)."""
    rest = iter(phrase)
    return phrase.startswith(letters[0]) and all(letter in rest for letter in letters)
