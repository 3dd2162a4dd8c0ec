"""Whom and what a paper studied, from the sentences that speak of the study itself."""

import re
from collections.abc import Sequence

from agents.readers.local.discourse import Sentence
from agents.readers.local.lexicon import PATIENTS, words
from agents.readers.local.methods import connectivity_method, dataset, global_signal_regression
from agents.readers.local.sample import age_range, ages_in_methods, study_size
from tools.literature.validation import study_type
from tools.records.knowledge import Ages, Design, Health, Modality, Paper, Species, Stage, StudyScope

_ANIMAL = words("""
    rats?, mice, mouse, murine, rodents?, monkeys?, macaques?, marmosets?, non ?human primates?, baboons?,
    chimpanzees?, lemurs?, dogs, canine, cats, pigs?, piglets?, sheep, ferrets?, rabbits?, zebrafish, animals""")
_HUMAN = words(r"""
    humans?, participants?, subjects, volunteers, adults?, child\w*, adolescen\w+, infants?, patients?, people,
    individuals, women, men, elderly, youths?, neonates, persons, controls""")
_PATIENT = words(PATIENTS)
_NOT_A_DIAGNOSIS = words(rf"""
    (?:without|free (?:of|from)|history of|no|non|implications for|relevant to|understanding|insights? into|
        risk (?:of|for)) (?:\S+ ){{0,4}}{_PATIENT.pattern}(?: {_PATIENT.pattern})*,
    alzheimer's disease neuroimaging initiative, autism brain imaging data exchange, dementia free""")
_SAMPLED = words(rf"patients?, controls, groups?, \d+, {_HUMAN.pattern} with")
_OUTLOOK = words(r"""
    (?:these|our|the present) (?:\w+ )?(?:findings|results|data|observations),
    implications, (?:baseline|reference) for""")
_HEALTHY = words("""
    healthy, controls?, typically developing, neurotypical, cognitively (?:normal|unimpaired|intact), normal,
    community dwelling""")
_REST = words(r"""
    rest(?:ing)? state, resting, (?:at|during|and) rest, rs ?fc?mri, r fmri, rs ?fc, fc ?mri, task free,
    natural sleep, intrinsic(?:ally)? (?:\w+ ){0,2}(?:connect\w+|networks?|coupling|activity|architecture),
    spontaneous (?:\S+ ){0,3}(?:fluctuations|activity)""")
_FMRI = words("(?:rs|r)? ?fc?mri, functional (?:connectivity )?(?:magnetic resonance|mri?), bold, blood oxygen\\w*")
_OTHER_SIGNAL = words(r"""
    eeg, meg, f?nirs, electroencephalogra\w+, magnetoencephalogra\w+, near infrared, electrocorticogra\w+, optical,
    electrophysiolog\w+""")
_OTHER_IMAGING = words(r"""
    pet, positron, spect, diffusion, dti, tractography,
    structural (?:mri|magnetic|covariance|connect\w+|imag\w+|scans?|brain|neuroimaging), t1w?, morphometr\w+,
    cortical thickness, gr[ae]y matter, spin label+ing""")
_TASK = words(r"""
    tasks?(?! (?:free|negative|positive)), event related, paradigm, stimuli, psychophysiological, encoding,
    retrieval, trials, movies?, while (?:\w+ ){0,3}(?:perform|view|watch|listen|read|mak|made|complet|rat)\w*,
    activations?, during (?:\w+ ){1,3}processing""")
_AGEING = words(r"""
    age?ing, elderly, elders, older (?:\w+ )?(?:adults?|people|persons|men|women), old age, middle aged?, seniors,
    late life, life ?span, (?:young|younger) and (?:\w+ )?old(?:er)?, midlife""")
_GROWING = words(r"""
    child\w*, adolescen\w+, infan\w+, neonat\w+, newborns?, fetal, fetus\w*, toddlers?, youths?, p(?:a)?ediatric,
    pubert\w+, teen\w*, developmental, maturation\w*, developing brain,
    (?:brain|early|typical) development, gestation\w*""")
_HINTS_AT_CHILDREN = words(r"""
    development, matur\w+, autis\w+, adhd, hyperactivity, dyslexi\w+, reading, school\w*, boys, girls""")
_LONGITUDINAL = words(r"""
    longitudinal(?:ly)?(?! (?:axis|fascicul\w+|fissure|relaxation|studies|age?ing study|study (?:of|on) age?ing)),
    follow up(?! (?:\w+ ){0,3}(?:analys[ie]s|tests?)), followed (?:up|for|over),
    (?:scanned|imaged) (?:again|twice|repeatedly|annually), rescanned, (?:years?|months) (?:apart|later),
    (?:two|three|four|\d) (?:time ?points|waves|visits)""")
_OLD_AGE, _GROWN_UP = 45, 18


def study_scope(paper: Paper, sentences: Sequence[Sentence], body: Sequence[Sentence]) -> StudyScope:
    """From the abstract's `sentences`, and from the methods in `body` where they add to it."""
    own = [sentence.text for sentence in sentences if sentence.is_about_this_study]
    methods = [one.text for one in body if one.section == "methods" and one.heading != "abbreviations"]
    text = " ".join(own)
    everything = " ".join(sentence.text for sentence in sentences if sentence.role != "instruction")
    ages = _whole_range(age_range(text), text)
    modality, stage = _modality(text, everything), _stage(text, ages) or _stage(everything, None)
    ages = ages or _whole_range(ages_in_methods(methods), text)
    return StudyScope(
        species=_species(" ".join(one.text for one in _without_outlook(sentences)), paper.mesh),
        health=_health(sentences),
        modality=_modality(" ".join(methods), "") if modality == "unknown" else modality,
        stage=stage or _stage("", ages) or ("development" if _HINTS_AT_CHILDREN.search(text) else None),
        ages=ages,
        design=_design(text),
        n=study_size(own, methods),
        study_type=study_type(paper),
        dataset=dataset([*own, *methods]),
        gsr=global_signal_regression([*own, *methods]),
        method=connectivity_method(own) or connectivity_method(methods),
    )


def _whole_range(ages: Ages | None, text: str) -> Ages | None:
    """None where only the young group's range was given."""
    return None if ages and ages[1] < _OLD_AGE and re.search(r"\b(?:older adults|elderly)\b", text) else ages


def _without_outlook(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The study's own sentences, less those that say what its results might mean for others."""
    return [
        one for one in sentences if one.is_about_this_study and not (one.role == "result" and _OUTLOOK.search(one.text))
    ]


def _species(text: str, mesh: Sequence[str]) -> Species:
    if _ANIMAL.search(text) or ("Animals" in mesh and "Humans" not in mesh):
        return "animal"
    return "human" if _HUMAN.search(text) or "Humans" in mesh else "unknown"


def _health(sentences: Sequence[Sentence]) -> Health:
    """A healthy study often names a disease that it might bear on, so only its title and its patients count."""
    own = [sentence for sentence in sentences if sentence.is_about_this_study]
    text = " ".join(one.text for one in _without_outlook(sentences) if not one.number or _SAMPLED.search(one.text))
    healthy = any(_HEALTHY.search(sentence.text) for sentence in own)
    if _PATIENT.search(_NOT_A_DIAGNOSIS.sub("", text)):
        return "both" if healthy else "patients"
    return "healthy" if healthy else "unknown"


def _modality(text: str, everything: str) -> Modality:
    if _OTHER_SIGNAL.search(everything) and not _FMRI.search(text):
        return "other"
    if _OTHER_IMAGING.search(text) and not (_FMRI.search(everything) or "functional connect" in text):
        return "other"
    if _REST.search(text):
        return "resting_fmri"
    if _TASK.search(text):
        return "other"
    return "resting_fmri" if _REST.search(everything) else "unknown"


def _stage(text: str, ages: Ages | None) -> Stage | None:
    if ages and (ages[1] >= _OLD_AGE or ages[0] < _GROWN_UP):
        return "adult" if ages[1] >= _OLD_AGE else "development"
    ageing, growing = len(_AGEING.findall(text)), len(_GROWING.findall(text))
    if ageing or growing:
        return "adult" if 2 * ageing >= growing else "development"
    return "adult" if ages or re.search(r"\badult", text) else None


def _design(text: str) -> Design | None:
    if _LONGITUDINAL.search(text):
        return "longitudinal"
    return "cross-sectional" if _HUMAN.search(text) else None
