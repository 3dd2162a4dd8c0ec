"""The ideas that searches are made of, each with the ways in which papers write it. None carries a direction."""

from functools import cache

from tools.anatomy.vocabulary import TERMS
from tools.literature.query import Clause, words


def _clause(phrases: str, *mesh: str) -> Clause:
    return Clause(phrases=tuple(phrases.split(", ")), mesh=mesh)


CONNECTIVITY = _clause("connectivity, connectome, connectomes, resting state, rs fmri, rsfmri, rsfc", "Connectome")
COUPLING = _clause("connections, coupling, anticorrelation, synchrony, coherence, fmri")
AGEING = _clause(
    "aging, ageing, lifespan, life span, older adults, elderly, old age, age related, with age, age effects, "
    "effect of age, effects of age, age differences, age dependent, age associated, age groups, function of age",
    "Aging",
)
DEVELOPMENT = _clause(
    "development, developmental, maturation, childhood, adolescence, age related, with age, age effects",
    "Child Development",
    "Adolescent Development",
)
AGE = _clause("age, ages, older, younger", "Age Factors")
BRAIN_AGE = _clause("brain age, brainage, predicted age, age prediction, age estimation, estimated age, age gap")
BIAS = _clause("bias, biased, calibration, regression to the mean, correction, chronological age")
FOLLOW_UP = _clause("longitudinal, longitudinally, follow up, visits, within person, rescanned", "Longitudinal Studies")
RETEST = _clause(
    "retest, reliability, reliable, reproducibility, reproducible, stability, consistency, intraclass, icc",
    "Reproducibility of Results",
)
FINGERPRINT = _clause(
    "fingerprint, fingerprints, fingerprinting, identifiability, identification, identifying, signatures, same person"
)
SIMILARITY = _clause(
    "similar, similarity, dissimilar, dissimilarity, distance, representation, representations, embedding, latent"
)
MODELS = _clause("models, neural networks, deep learning, seeds, initializations", "Machine Learning")

_IMAGING = _clause(
    "fmri, rsfmri, fcmri, functional mri, functional magnetic resonance, resting state, at rest, rsfc, intrinsic, "
    "functional connectivity, functional connectome, functional networks, functional brain, default mode, "
    "default network"
)
BROAD = {  # the searches of PubMed that all questions about an age effect share, by stage
    "adult": (CONNECTIVITY, _IMAGING, AGEING | _clause("older")),
    "development": (CONNECTIVITY, _IMAGING, DEVELOPMENT | _clause("maturing, matures, developing brain, early life")),
}


@cache
def anatomy(name: str) -> Clause:
    """A term's synonyms and MeSH headings. Abbreviations are left out: an abstract spells them out first."""
    term = TERMS[name]
    phrases = dict.fromkeys(words(phrase) for phrase in (name, *term.synonyms, *term.related))
    shortest = [p for p in phrases if not any(f" {other} " in f" {p} " for other in phrases if other != p)]
    return Clause(phrases=tuple(shortest), mesh=term.mesh)


def all_concepts() -> tuple[Clause, ...]:
    general = (CONNECTIVITY, AGEING, DEVELOPMENT, AGE, BRAIN_AGE, BIAS, FOLLOW_UP, RETEST, FINGERPRINT, SIMILARITY)
    return (*general, *map(anatomy, TERMS))
