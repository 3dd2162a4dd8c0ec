"""Statements about agreement: between a person's scans, between people, and between models."""

import re

from agents.readers.local.brain_age import AXIS_GROWS, GAP, INTERVAL, PREDICTED_AGE, Statement
from agents.readers.local.lexicon import CLASSES, any_of, words
from agents.readers.local.polarity import NEGATION, trend
from tools.records.knowledge import Direction, Measure

_SESSIONS = r"(?:across|between|over) (?:the )?(?:\w+ ){0,2}(?:sessions|scans|visits|days|runs|rescans)"
RETEST = words(rf"""
    test retest, scan rescan, retest, reliability,
    (?:un)?reliable(?! (?:predictor|(?:bio)?marker|indicator|associat|effect|differen)\w*), intra ?class, iccs?,
    repeatab\w+, (?:sessions?|scans?|visits?) (?:agreed|were in (?:\w+ )?agreement),
    (?:stable|consistent|reproducible|agreed?|agreement|reproducibility|stability) (?:\w+ ){{0,2}}{_SESSIONS}""")
_REPEATED = words(rf"""
    retest, rescan\w*, intra ?class, iccs?, twice, repeat\w*, re ?imaged, second (?:session|scan),
    (?:two|three|four|\d+) (?:\S+ ){{0,3}}(?:sessions|scans|visits|occasions), apart, {_SESSIONS}""")
_GOOD = words("""
    good, high(?:ly)?, excellent, moderate(?:ly)?, fair(?:ly)?, substantial, strong(?:ly)?, acceptable, reliable,
    stable, consistent, reproducible, repeatable, well, close(?:ly)?(?! to),
    (?:above|exceeded|better than) (?:chance|zero)""")
_POOR = words("poor(?:ly)?, low, unreliable, weak, negligible, (?:at|near|from|close to) (?:chance|zero)")
_COMPARATIVE = words(r"""
    higher(?! order)(?! than chance), lower, more, less, improv\w+, increas\w+, decreas\w+, reduc\w+, depend\w+,
    greater, better(?! than chance), highest, lowest, affect\w+, influenc\w+""")
_ICC = re.compile(r"\b(?:iccs?|correlations?|coefficients?|reliability)\b[^\d.]{0,30}(0?\.\d+)")
_NOT_RETEST = words("""
    inter ?rater, raters?, split half, internal consistency, questionnaires?, scores?, parcellations?, uncorrected""")
_FAIR_ICC, _NO_ICC = 0.4, 0.2

_PERSON = r"(?:individuals?|participants?|subjects?|people|persons?|adults|children|infants)"
_IDENTIFIED = words(rf"""
    (?:re ?)?identif(?:y|ied|ies|ying|ication of) (?:\S+ ){{0,4}}{_PERSON}(?<!each individual)(?! (?:with|at|who|
        differences|variab\w+)), identifiable, identifiability (?:was|of),
    {_PERSON} (?:\w+ ){{1,3}}(?:re ?)?(?:identified|matched to their),
    identification (?:\w+ )?(?:accurac\w+|rates?|success), (?:subject|individual|participant) identification,
    fingerprint\w* (?:accuracy|was|succeeded), matched (?:to )?the (?:correct|right) {_PERSON},
    matched (?:\S+ ){{0,3}}{_PERSON} to their own""")
_WELL = words(r"""
    accurate(?:ly)?, correctly, success\w*, reliably, high(?:ly)?, above chance, exceed\w+, (?:near )?perfect\w*,
    could, can, (?:[5-9]\d|100)(?:\.\d+)? ?%, uniquely""")
_AT_CHANCE = words(r"(?:at|near|close to) chance")
_OWN = words(r"""
    (?:within|intra) ?(?:subjects?|individuals?|persons?|participants?), own,
    same (?:person|individual|participant|subject), each other, one another, themselves, self""")
_OTHERS = words(r"""
    (?:between|inter|across) ?(?:subjects?|individuals?|persons?|participants?|people),
    (?:other|different) (?:people|persons?|individuals?|participants?|subjects?), others, anyone else""")
_NEAR = words(r"similar(?:ity|ities)?, resembl\w+, alike, closer(?! in age), self similarity")
_FAR = words(r"""
    dissimilar(?:ity|ities)?, distances?, distant, diverg\w+, apart(?! in (?:age|time)), displacements?, drift\w*""")
_PATTERN = words(r"""
    representations?, representational, embeddings?, latent, patterns?, profiles?, connectomes?, matrices, features,
    connectivity, fingerprints?""")
_AGE_GAP = any_of("""
    age (?:difference|gap|disparity|distance)s?(?! in), differences? in (?:their )?(?:chronological )?ages?""")
_NEAR_IN_AGE = any_of(f"""
    (?:closer|close|similar|nearer) in age, (?:of )?(?:a )?(?:more )?similar ages?, smaller {_AGE_GAP}""")
_FAR_IN_AGE = any_of(f"""
    (?:(?:larger|greater|increasing|wider) (?:the |their )?)?{_AGE_GAP}, (?:further|farther) apart in age""")
_AGE_APART = re.compile(rf"\b(?:(?P<reversed>{_NEAR_IN_AGE})|{_FAR_IN_AGE})\b{AXIS_GROWS}")
_BRAIN_AGE_GAP = words("brain age (?:gap|delta)s?, predicted age differences?")
_MODELS = words(r"""
    (?:independent(?:ly)?|separately) (?:trained|initiali[sz]ed)(?: \w+)?, trained (?:independently|separately),
    (?:random|different|across|training) (?:random )?(?:seeds|initiali[sz]ations),
    (?:independent|across|different|repeated) training runs, retrain\w+ (?:models|networks)""")
_LEARNED = words(r"""
    representations?, representational, embeddings?, latent, (?:learned|learnt|hidden|internal) features,
    kernel alignment""")
_AGREE = words(r"""
    similar(?:ity)?, agree\w*, converge\w*, consistent, aligned, alignment, reproducible, stable, same, identical,
    correlated, shared""")
_DISAGREE = words(r"""
    dissimilar, differed, inconsistent, diverge\w*, unrelated, low, poor(?:ly)?, little, (?:at|near) chance""")


def reliability(text: str, statistics: str, study: str) -> Statement | None:
    """Test-retest agreement. That one method is more reliable than another does not say that either is reliable."""
    if not RETEST.search(text) or not _REPEATED.search(study) or _COMPARATIVE.search(text) or _NOT_RETEST.search(text):
        return None
    measure: Measure
    if GAP.search(text):
        measure = "gap_reliability"
    elif PREDICTED_AGE.search(text):
        measure = "prediction_reliability"
    elif re.search(r"connecti(?:vit|ons|ome)|connectome|\bedge", text) and not CLASSES["MEASURE"].search(
        re.sub("reliability|stability", "", text)
    ):
        measure = "connectivity_reliability"
    else:
        return None
    good, poor = _GOOD.search(text), _POOR.search(text)
    if NEGATION.search(text):
        return measure, "null" if good or poor or "chance" in text else None
    icc = _ICC.search(statistics)
    if good:
        return measure, "mixed" if poor else "increase"
    if poor and not icc:
        return measure, "null"
    return measure, None if not icc else "increase" if float(icc[1]) >= _FAIR_ICC else "null" if float(
        icc[1]
    ) < _NO_ICC else None


def fingerprint(text: str, statistics: str, study: str) -> Statement | None:
    """Whether a person can be told from others by a second scan."""
    if not _PATTERN.search(study):
        return None
    own, others = _OWN.search(text), _OTHERS.search(text)
    if own and others and (sense := _distance_sense(text) or (-1 if "correlat" in text else None)):
        way = trend(
            re.sub("exceed\\w+|closer", "more", _OWN.sub("", text)), -sense if own.start() < others.start() else sense
        )
        return "fingerprint", way if way in ("increase", "decrease", "null") else None
    if not _IDENTIFIED.search(text) or not re.search(
        rf"fingerprint|identifiab|identification|{_REPEATED.pattern}", study
    ):
        return None
    if "below chance" in text:
        return "fingerprint", "decrease"
    if _AT_CHANCE.search(text) or (NEGATION.search(text) and re.search("chance|could not|failed", text)):
        return "fingerprint", "null"
    return "fingerprint", "increase" if _WELL.search(statistics) and not NEGATION.search(
        text
    ) and not _COMPARATIVE.search(text) else None


def distance(text: str, statistics: str, study: str) -> Statement | None:
    """How far apart two patterns lie: two people's as their ages differ, or one person's as time passes."""
    axes: tuple[tuple[Measure, re.Pattern[str]], ...] = (("age_distance", _AGE_APART), ("interval_distance", INTERVAL))
    for measure, pattern in axes:
        axis, rest = pattern.search(text), pattern.sub("", text)
        if axis and (sense := _distance_sense(rest)) and _PATTERN.search(study) and not _BRAIN_AGE_GAP.search(text):
            rest = re.sub(r"\bcloser\b|\bdiverged\b|\bdrifted\b", "more", rest.split(" than ")[0])
            return measure, trend(rest, -sense if axis["reversed"] else sense, statistics)
    return None


def model_agreement(text: str, study: str) -> Statement | None:
    names_models = _MODELS.search(text) or (text.startswith("their ") and _MODELS.search(study))
    if not (names_models and _LEARNED.search(text)):
        return None
    rest = _MODELS.sub("", text)
    way: Direction | None = "increase" if _AGREE.search(rest) else None
    if _DISAGREE.search(rest) or NEGATION.search(rest):
        way = None if _DISAGREE.search(rest) and NEGATION.search(rest) else "null"
    return "model_agreement", way


def _distance_sense(text: str) -> int | None:
    """1 for a distance, -1 for a similarity."""
    far, near = _FAR.search(text), _NEAR.search(text)
    return None if bool(far) == bool(near) else 1 if far else -1
