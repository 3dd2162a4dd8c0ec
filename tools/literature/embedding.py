"""Passage vectors that need no model: the vocabulary's concepts, beside hashed words.

A passage's inner product with a question is the weight of what they share. It is not divided by the passage's length,
because the sentence that reports results is the one that lists many networks.
"""

import re
import zlib
from functools import cache

import numpy as np

from tools.anatomy.vocabulary import TERMS
from tools.literature.concepts import all_concepts
from tools.literature.query import words
from tools.literature.sentences import sentences
from tools.records.base import content_id
from tools.records.knowledge import Paper

WORD_SLOTS, WORD_WEIGHT = 128, 0.2
TITLE_WEIGHT = 0.7
THEME_WEIGHT = 2.0  # on the share of the paper's sentences that have a feature
PASSAGE_SENTENCES = 2
SHORTEST_ABBREVIATION = 3
LENGTH = 16.0  # more than any passage's own

NOT_HEALTHY_PEOPLE = re.compile(
    r"patient|disease|disorder|syndrome|dementia|schizo|autis|epilep|stroke|impairment|depress|\brats?\b|\bmice", re.I
)


@cache
def embedding_name() -> str:
    """Changes with the vocabulary, so that old vectors are never mixed with new ones."""
    return content_id("concepts-1", repr(_spellings()))


def embed_question(text: str) -> np.ndarray:
    vector = np.append(_features(text), [1, 0])  # every question is about healthy people
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def embed_passages(paper: Paper) -> np.ndarray:
    """Passages x dimensions. Results come late in an abstract, so each passage has a vector, tinted by the whole."""
    features = np.stack([_features(sentence) for sentence in sentences(paper)])
    starts = range(1, max(len(features), 2), PASSAGE_SENTENCES)
    passages = np.stack([features[start : start + PASSAGE_SENTENCES].max(axis=0, initial=0) for start in starts])
    passages = np.maximum(passages, TITLE_WEIGHT * features[0]) + THEME_WEIGHT * features.mean(axis=0)
    healthy = np.full(len(passages), not NOT_HEALTHY_PEOPLE.search(paper.title))
    vectors = np.column_stack([passages, healthy]) / LENGTH
    # A last dimension brings each to unit length, which Chroma's graph needs, and leaves the inner products alone.
    rest = np.sqrt(np.maximum(1 - (vectors**2).sum(axis=1), 0))
    return np.column_stack([vectors, rest]).astype(np.float32)


def _features(text: str) -> np.ndarray:
    tokens = words(text).split()
    slots, longest = _slots()
    phrases = (
        " ".join(tokens[i : i + n]) for i, token in enumerate(tokens) for n in range(1, longest.get(token, 0) + 1)
    )
    features = np.zeros(WORD_SLOTS + len(_spellings()))
    features[[zlib.crc32(token.encode()) % WORD_SLOTS for token in tokens if len(token) > 3]] = WORD_WEIGHT
    features[[slot for phrase in phrases for slot in slots.get(phrase, ())]] = 1
    return features


@cache
def _slots() -> tuple[dict[str, list[int]], dict[str, int]]:
    """The dimensions that each phrase sets, and the longest phrase that starts with each word."""
    slots: dict[str, list[int]] = {}
    for slot, phrases in enumerate(_spellings(), start=WORD_SLOTS):
        for phrase in phrases:
            slots.setdefault(phrase, []).append(slot)
    return slots, {tokens[0]: len(tokens) for tokens in sorted(map(str.split, slots), key=len)}


@cache
def _spellings() -> list[list[str]]:
    concepts = [list(concept.phrases) for concept in all_concepts()]
    for phrases, term in zip(concepts[-len(TERMS) :], TERMS.values(), strict=True):
        phrases += [short for short in term.abbreviations if len(short) >= SHORTEST_ABBREVIATION]
    return [list(map(words, phrases)) for phrases in concepts]
