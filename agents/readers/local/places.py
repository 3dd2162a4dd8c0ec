"""Mentions of anatomy: the shared vocabulary, and the looser ways in which running text names it."""

import re
from dataclasses import dataclass, replace

from agents.readers.local.lexicon import any_of
from tools.anatomy.vocabulary import TERMS
from tools.records.knowledge import Side

# Everyday words name a place only before a noun such as "network" or "cortex": (as a network, as a region).
_NEEDS_NOUN = {
    "default": ("default_mode", "default_mode"),
    "visual": ("visual", "occipital"),
    "motor": ("sensorimotor", "motor_cortex"),
    "somatosensory": ("sensorimotor", "somatosensory_cortex"),
    "auditory": ("auditory", "auditory"),
    "language": ("language", "language"),
    "executive": ("frontoparietal", "frontoparietal"),
    "control": ("frontoparietal", "frontoparietal"),
    "cognitive control": ("frontoparietal", "frontoparietal"),
    "temporal": ("lateral_temporal", "lateral_temporal"),
    **dict.fromkeys(("attention", "attentional", "sensory", "memory", "cognitive", "reward"), (None, None)),
}
_UNLISTED = any_of(r"""
    cortical, subcortical, paralimbic, neocortical, cingulate, association(?= (?:cort|net|sys|area|reg)),
    task positive, habenula, hypothalam\w+, operculum""")
_STEMS = {
    "fronto": "frontal",
    "prefronto": "prefrontal",
    "parieto": "parietal",
    "occipito": "occipital",
    "cortico": "cortical",
    "thalamo": "thalamic",
    "amygdalo": "amygdala",
    "hippocampo": "hippocampal",
    "striato": "striatal",
    "cerebello": "cerebellar",
    "cerebro": "cortical",
}
_COMPOUND = re.compile(rf"\b({'|'.join(_STEMS)})-?(?!-|parietal|polar|insular|vascular|spinal)(?=[a-z]{{4}})")
_TWO_LOBES = re.compile(rf"fronto-?parietal(?= connections|(?:,| and) (?:{'|'.join(_STEMS)}))")  # and not the network

_NETWORK_NOUN = any_of("(?:sub ?)?networks?, (?:sub ?)?systems?, components?, modules?")
_REGION_NOUN = any_of("""
    cortex, cortices, gyrus, gyri, lobes?, lobules?, sulcus, nucleus, nuclei, formation, (?:sub ?)?regions?, areas?,
    nodes?, hubs?, seeds?, structures?, subdivisions?, subfields?, parts?, portions?, circuits?, circuitry, rois?""")
_PART = any_of("""
    left, right, bilateral, anterior, posterior, dorsal, ventral, medial, lateral, superior, inferior, middle, rostral,
    caudal, primary, secondary, basolateral, centromedial, subgenual, mid, higher order, lower order, ipsilateral,
    contralateral""")
_SHARED_NOUN = re.compile(
    r"\b(?P<first>anterior|posterior|(?:dorso|ventro)?(?:medial|lateral)|superior|middle|inferior|dorsal|ventral)"
    rf"(?P<rest>(?:,? and |/)(?:the )?{_PART} (?P<noun>cingulate|(?:pre)?frontal|parietal|attention))\b"
)
_NAMES = [
    (name, re.compile(any_of(", ".join((*term.synonyms, *term.in_prose)).replace("-", " "))))
    for name, term in TERMS.items()
    if term.kind != "global"
]
_CORE = any_of(", ".join((*(pattern.pattern for _, pattern in _NAMES), *_NEEDS_NOUN, _UNLISTED)))
_NOUNS = rf"(?:{_NETWORK_NOUN}|{_REGION_NOUN})"
_PARTS = re.compile(rf"{_PART}(?: and | or |, |[ /-])(?:the )?")
_DESCRIBED = any_of("brain, association, processing, functional, cortical, resting state")
_MENTION = re.compile(rf"(?P<core>{_CORE})\b(?P<nouns>(?: (?:{_DESCRIBED} )?{_NOUNS}\b)*)|(?P<bare>{_NOUNS})\b")


@dataclass(frozen=True)
class Place:
    """One mention. `term` is None for anatomy outside the vocabulary."""

    term: str | None
    side: Side | None = None
    both_sides: bool = False
    noun: str = ""  # "network", "region" or, where the mention has no such noun, empty
    loose: str = ""  # the everyday word, until a noun settles what it means

    @property
    def is_network(self) -> bool:
        return self.term is not None and TERMS[self.term].kind == "network"

    def before(self, noun: str) -> "Place":
        """The place as read before a noun that a list shares, as in "the visual and motor networks"."""
        if not (self.loose and noun):
            return self
        return replace(self, term=_NEEDS_NOUN[self.loose][noun == "region"], noun=noun, loose="")


def spell_out(text: str) -> str:
    """Write "frontostriatal" as two places, and give both of "anterior and posterior cingulate" their noun."""
    text = _COMPOUND.sub(lambda match: f"{_STEMS[match[1]]}-", _TWO_LOBES.sub("frontal-parietal", text))
    return _SHARED_NOUN.sub(r"\g<first> \g<noun>\g<rest>", text)


def place_at(text: str, start: int) -> tuple[Place, int] | None:
    """The mention that begins at `start`, and where it ends."""
    at = start
    while not (match := _MENTION.match(text, at)):
        if not (part := _PARTS.match(text, at)):
            return None
        at = part.end()
    parts = set(re.findall(r"\w+", text[start:at]))
    sides: list[Side] = [side for side in ("left", "right") if side in parts]
    core, whole = match["core"] or "", match[0]
    noun = "network" if re.search(_NETWORK_NOUN, whole) else "region" if re.search(_REGION_NOUN, whole) else ""
    place = Place(
        term=next((name for name, pattern in _NAMES if pattern.fullmatch(core)), None),
        side=sides[0] if len(sides) == 1 else None,
        both_sides=len(sides) == 2 or "bilateral" in parts,
        noun=noun,
        loose=core if core in _NEEDS_NOUN else "",
    )
    return place.before(noun), match.end()
