"""How atlases spell labels: a label's side and words, and the names that they give to networks."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tools.anatomy.vocabulary import TERMS, resolve_term

Side = Literal["left", "right"]

SIDES: dict[str, Side] = {"left": "left", "lh": "left", "l": "left", "right": "right", "rh": "right", "r": "right"}
_TOOL_WORDS = {"atlas", "ctx", "freesurfer", "roi", "schaefer2018"}
_FILLER = {"and", "area", "bilateral", "cortex", "division", "gyrus", "lobule", "nucleus", "part", "proper", "the"}
_BRACKETS = re.compile(r"\(([^()]*)\)")
_VENTRAL_ATTENTION = "vent?(ral)?att(n|ention)"
_POWER_OR_GORDON = re.compile(
    "cingulo?operc|taskcontrol|(sm|somatomotor|sensorimotor)(hand|mouth)|memoryretrieval|medialparietal|parietooccip$"
    "|cinguloparietal|retrosplenialtemporal|^con?$"
)
_SPELLINGS = {
    "default_mode": "default(mode)?|dmn",
    "salience": f"salience|sal(ience)?vent?(ral)?att(n|ention)|{_VENTRAL_ATTENTION}|cingulo?operc(ular)?(taskcontrol)?",
    "frontoparietal": "frontoparietal(task)?(control)?|cont|executive(control)?|centralexecutive|fpn|fpcn",
    "dorsal_attention": "dors(al)?att(n|ention)",
    "sensorimotor": "(sensor[iy]motor|(sensory)?somatomotor|sommot|motor|smn)(hand|mouth|dorsal|lateral)?"
    "|sm(hand|mouth)",
    "visual": "vis(ual)?(cent(ral)?|peri(pheral)?)?",
    "auditory": "aud(itory)?",
    "limbic": "limbic",
    "language": "language",
}
# Subnetworks carry a letter or a number: DefaultA, Visual2.
_PATTERNS = {network: re.compile(rf"(?:{spelling})(network)?[a-c]?\d*") for network, spelling in _SPELLINGS.items()}
# As labels, these would mean something else: a lobe, the frontal pole, the central operculum.
_IN_A_NETWORK_COLUMN = {
    "occipital": "visual",
    "somatosensory": "sensorimotor",
    "sm": "sensorimotor",
    "control": "frontoparietal",
    "fp": "frontoparietal",
    "co": "salience",
}
_LONGEST_NAME = 5


class Spelling(NamedTuple):
    """A label's lower-case words, without its side. `gloss` is what it says in brackets."""

    words: tuple[str, ...]
    side: Side | None
    gloss: tuple[str, ...]


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def key_of(words: Iterable[str]) -> str:
    """What a label is looked up by: "Superior Frontal Gyrus" and "superiorfrontal" have the same key."""
    spaced = " ".join(word for word in words if word not in _FILLER)
    return re.sub(r"(?<=\d) (?=\d)", ".", spaced).replace(" ", "")


def spell_out(labels: Sequence[str]) -> list[Spelling]:
    """Spell each label. The r of "rACC" may mean rostral, so it is a side only where "lACC" is listed too."""
    spellings = [_spell(label) for label in labels]
    sideless = {spelling.words for spelling in spellings if spelling.side is None}
    for index, (words, side, gloss) in enumerate(spellings):
        if side is None and words and words[0][0] in SIDES:
            stem, rest = words[0][1:], words[1:]
            if stem[:1].isalpha() and {("l" + stem, *rest), ("r" + stem, *rest)} <= sideless:
                spellings[index] = Spelling((stem, *rest), SIDES[words[0][0]], gloss)
    return spellings


def _spell(label: str) -> Spelling:
    label = re.sub(r"^b'(.*)'$", r"\1", label.strip())  # nilearn's labels can be bytes, and get saved as such
    label = re.sub(r"(?i)^(left|right)|(left|right)$", r" \g<0> ", label)
    words, side = _take_side(split_words(_BRACKETS.sub(" ", label)))
    gloss, gloss_side = _take_side(split_words(" ".join(_BRACKETS.findall(label))))
    return Spelling(words, side or gloss_side, gloss)


def _take_side(words: list[str]) -> tuple[tuple[str, ...], Side | None]:
    # A whole word outranks a letter, which in "HIP-head-l-rh" means lateral. "L2" is a side and a serial number.
    marks = [word for word in words if word in SIDES and len(word) > 1]
    if not marks:
        marks = [word for at, word in enumerate(words) if re.fullmatch(r"[lr]\d*" if at else "[lr]", word)][-1:]
    sides = {SIDES[mark[0]] for mark in marks}
    kept = tuple(word for word in words if word not in marks and word not in _TOOL_WORDS)
    side = sides.pop() if len(sides) == 1 else None
    said_twice = side is not None and kept[:1] == (side[0],)  # "ctx-lh-L_V1_ROI"
    return kept[1:] if said_twice else kept, side


def network_named(text: str) -> str | None:
    """The network that a cell of a network column names, or None if the vocabulary has no such network."""
    words = [word for word in split_words(text) if word not in SIDES and not re.fullmatch(r"\d*networks?", word)]
    key = "".join(words)
    term = resolve_term(key)
    if term is not None and TERMS[term].kind == "network":
        return term
    return _match(key) or _IN_A_NETWORK_COLUMN.get(re.sub("(?<=control)[a-c]$", "", key))


def leading_network(words: Sequence[str]) -> tuple[str | None, Sequence[str]]:
    """The network that a label starts with, as in "DefaultA_PFCm_1", and the words after it."""
    for length in range(min(len(words), _LONGEST_NAME), 0, -1):
        if network := _match("".join(words[:length])):
            return network, words[length:]
    return None, words


def _match(key: str) -> str | None:
    return next((network for network, pattern in _PATTERNS.items() if pattern.fullmatch(key)), None)


def ventral_attention_apart(names: Sequence[str]) -> list[bool]:
    """Which of an atlas's network names or labels mean a ventral attention network that is not the salience network.

    Yeo and Schaefer give that name to the salience network. Power and Gordon give it to lateral temporal,
    temporoparietal and inferior frontal cortex, and their lists show themselves by their other networks.
    """
    keys = ["".join(word for word in spelling.words if not word.isdigit()) for spelling in spell_out(names)]
    networks = {network_named(key) for key in keys}
    lists_both = any(key.removesuffix("network") in ("salience", "sal", "sn") for key in keys)
    is_apart = any(map(_POWER_OR_GORDON.search, keys)) or (lists_both and "limbic" not in networks)
    return [is_apart and bool(re.match(f"{_VENTRAL_ATTENTION}|van\\d*$", key)) for key in keys]
