"""Ruling out, before a reader is paid, the papers whose abstract says nothing that could answer any question."""

import re
from functools import lru_cache

from tools.literature.query import words
from tools.literature.sentences import sentences
from tools.records.knowledge import Paper


def _any(alternatives: str) -> re.Pattern[str]:
    """Matches whole words of text that `words` has made plain."""
    choices = "|".join(map(str.strip, re.split(r",(?!\d)", alternatives)))
    return re.compile(rf"\b(?:{choices})\b")


_CONNECTIVITY = _any(r"""
    \w*connect\w+, \w{0,3}fc[sd]?, fnc, coupl\w+, anti ?correlat\w+, synchron\w+, coheren\w+, \w*segregat\w+,
    dedifferentiat\w+, \w*networks?, dmn""")
_AGE_EFFECT = _any(r"""
    (?:with|across|by|on|of|over) (?:\w+ )?(?:age|age?ing|maturation), (?:related|due|sensitive) to (?:age|age?ing),
    (?:age|age?ing) (?:\w+ )?(?:related|dependent|effects?|differences?|groups?|changes?|interactions?|trajector\w+),
    (?:age|age?ing) (?:\w+ ){0,3}(?:correlat|associat|predict|affect|influenc|modulat|reduc|decreas|increas|alter)\w*,
    (?:older|younger|greater|increasing|advancing) age, between (?:\w+ ){0,6}and age, between age and, life ?span,
    (?:normal|healthy) age?ing, (?:with|across|during|over|throughout) (?:\w+ )?development, matur(?:e[sd]?|ation\w*),
    development(?:al)? (?:\w+ )?(?:changes?|trajector\w+|effects?|differences?|patterns?|shifts?|increases?|decreases?),
    development of (?:\w+ ){0,5}(?:\w*connect\w+|\w*networks?), (?:network|connectivity|connectome) development,
    (?:during|across|over|through|throughout|from) (?:\w+ )?(?:childhood|adolescence|infancy|adulthood|gestation),
    first (?:\w+ ){0,2}(?:years?|months) of life, year olds""")
_NOT_AN_AGE_EFFECT = _any(r"""
    (?:match|adjust|controll|correct|account|covar|regress)\w* (?:out|for|on|in|by) (?:\w+ ){0,4}age,
    age (?:\w+ ){0,4}matched, age (?:at|of) onset, (?:years?|months?|weeks|yrs?) of age, (?:onset|mean|median) age,
    (?:independent|regardless|irrespective) of age,
    age related (?:\w+ )?(?:cognitive|memory|diseases?|disorders?|macular|hearing)""")
_AGE_GROUPS = (
    _any(r"infants?, neonates?, newborns?, toddlers?"),
    _any(r"child(?:ren)?"),
    _any(r"adolescents?, teen\w*, youths?"),
    _any(r"young(?:er|est)?(?! child\w*| adolescents)"),
    _any(r"middle aged?"),
    _any(r"old(?:er|est)(?! than \d), elderly, elders, seniors, (?<!years )(?<!year )(?<!months )old"),
    _any(r"(?:than|with|to|and|versus|vs|in|whereas|while) (?:the )?adults"),
)
_AGE_IN_TITLE = _any(r"age, age?ing, development(?:al)?, developing, matur\w+")
_REST = _any(r"rest, resting, rs ?fc?mri, r fmri, rs ?fc, fc ?mri, task free, intrinsic\w*, spontaneous, natural sleep")
_NOT_REST = _any(r"tasks?(?! (?:positive|negative)), stimuli, paradigm, encoding, trials, structural, white matter")
_ANIMAL = _any("rats?, mice, mouse, murine, rodents?, monkeys?, macaques?, marmosets?")
_OTHER_SIGNAL = _any(r"eeg, meg, f?nirs, \w+encephalogra\w+, near infrared, pet, dti, diffusion, tractography")
_FMRI = _any(r"\w*fc?mri, functional (?:connectivity )?(?:magnetic|mri?), bold")
_OTHER_MEASURES = (  # for each, the signs that one sentence must have
    (_any(r"brain ?age, predicted (?:\w+ )?age, estimated age, age (?:predictions?|estimat\w+|gaps?)"),),
    (
        _any(r"retest, intraclass, icc, (?:across|between) (?:\w+ )?(?:sessions|visits)"),
        _any(r"reliab\w+, reproduc\w+, stab\w+, icc, agreement"),
    ),
    (_any(r"fingerprint\w*, identifiab\w+, same (?:person|individual)"),),
    (
        _any(r"(?:dis)?similar\w*, distance, representations?"),
        _any(r"age differences?, in age, interval, initiali[sz]\w+, trained"),
    ),
)
NOTHING_ON_AGE = "no sentence relates connectivity to age"
_SHORT = 5  # sentences. A longer abstract opens with background.


@lru_cache(maxsize=50_000)
def irrelevance(paper: Paper) -> str | None:
    """Why no reader need see the paper, or None. It looks for the subject alone, and never for a result or a sign."""
    title, *abstract = (words(sentence) for sentence in sentences(paper))
    text = " ".join([title, *abstract])
    if _ANIMAL.search(title) and "human" not in title:
        return "an animal study"
    if (_NOT_REST.search(text) and not _REST.search(text)) or (_OTHER_SIGNAL.search(text) and not _FMRI.search(text)):
        return "not resting-state fMRI"
    own = [title, *abstract[len(abstract) > _SHORT :]]
    if any(_CONNECTIVITY.search(line) and _speaks_of_age(line) for line in own):
        return None
    if _CONNECTIVITY.search(title) and (_AGE_IN_TITLE.search(title) or any(map(_speaks_of_age, own[len(own) // 2 :]))):
        return None
    if any(all(sign.search(line) for sign in signs) for signs in _OTHER_MEASURES for line in own):
        return None
    return NOTHING_ON_AGE


def _speaks_of_age(line: str) -> bool:
    compares = sum(bool(group.search(line)) for group in _AGE_GROUPS) > 1
    return compares or bool(_AGE_EFFECT.search(_NOT_AN_AGE_EFFECT.sub("", line)))
