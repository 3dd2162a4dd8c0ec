"""Findings on every measure but connectivity's age effect. Each clause yields one measure at most."""

import re
from collections.abc import Iterator, Sequence

from agents.readers.local import brain_age, stability
from agents.readers.local.brain_age import Statement
from agents.readers.local.discourse import Sentence, assertion
from agents.readers.local.lexicon import CLASSES, words
from tools.records.knowledge import THEME_OF, Finding, StudyScope

_CLAUSE_BREAK = re.compile(
    r"; |,? \b(?:but|whereas|while|although|yet) |, and (?=the |so |it |this )|, (?=it |this )"
    r"|(?<=\w), (?=the size |the magnitude )"
)
_SECOND_VERDICT = re.compile(r"(?<=\)) and (?=(?:poor|low|fair|moderate|good|high|excellent) for )")
_ELLIPSIS = words("it, this, that of, did, was, only, in, poor, low, lower, good, high, fair, moderate, rose, fell")
_ANOTHER_QUANTITY = words(rf"""
    {CLASSES["BEHAVIOUR"].pattern}, volum\w+, thickness, atrophy, varia(?:nce|bility), spread, women, men, mae""")
_NO_SUBJECT = words(r"""
    (?:(?:the|overall|mean|median) )*(?:test retest )?(?:reliability|iccs?|intraclass correlations?) (?:was|
        were)(?!.* (?:for|in|of) )""")


def other_findings(sentences: Sequence[Sentence], scope: StudyScope) -> list[Finding]:
    study = " ".join(sentence.text for sentence in sentences if sentence.is_about_this_study)
    predicts_age = bool(
        brain_age.PREDICTED_AGE.search(study) or re.search("age (?:gap|delta)|brainage|age.predict", study)
    )
    findings = []
    for sentence in sentences:
        if sentence.role != "result" or (scope.health == "both" and not CLASSES["HEALTHY"].search(sentence.text)):
            continue
        for measure, direction in _statements(sentence.text, sentences[0].text, study, predicts_age):
            if direction:
                is_followed = THEME_OF[measure] == "longitudinal_change" or measure == "interval_distance"
                findings.append(
                    Finding(
                        measure=measure,
                        direction=direction,
                        stage=scope.stage or "adult",
                        design="longitudinal" if is_followed else scope.design or "cross-sectional",
                        ages=scope.ages,
                        sentences=(sentence.number,),
                    )
                )
    return findings


def _statements(text: str, title: str, study: str, predicts_age: bool) -> Iterator[Statement]:
    """A later clause may leave out the subject or the occasion, as in "... but it rose in only half of them"."""
    if predicts_age and (shrinkage := brain_age.shrinkage(assertion(text))):
        yield shrinkage
        return
    before = ""
    for clause in _CLAUSE_BREAK.split(_SECOND_VERDICT.sub(" but ", text)):
        if _NO_SUBJECT.match(clause) and not before:
            clause = f"{_subject(title)} {clause}"
        found = _statement(clause, study, predicts_age)

        if not found and before and _ELLIPSIS.match(clause):
            found = _statement(f"{clause.rstrip('.')} {_understood(before)}", study, predicts_age)
        if found:
            yield found
        before = clause


def _subject(title: str) -> str:
    """The one quantity that a title names, with connectivity as the last resort: a model's input is not its output."""
    gap, age = brain_age.GAP.search(title), brain_age.PREDICTED_AGE.search(title)
    named = gap or age or CLASSES["FC"].search(title)
    return named[0] if named else ""


def _understood(clause: str) -> str:
    cues = (brain_age.GAP, brain_age.PREDICTED_AGE, brain_age.BETWEEN_VISITS, stability.RETEST)
    return " ".join(match[0] for cue in cues if (match := cue.search(clause)))


def _statement(clause: str, study: str, predicts_age: bool) -> Statement | None:
    text = assertion(clause)
    found = (
        stability.model_agreement(text, study)
        or stability.distance(text, clause, study)
        or stability.fingerprint(text, clause, study)
        or stability.reliability(text, clause, study)
    )
    if found is None and predicts_age and not _ANOTHER_QUANTITY.search(text):
        found = brain_age.bias(text, clause) or brain_age.change(text, clause)
    if (
        found is None
        or CLASSES["PATIENT"].search(text)
        or CLASSES["FACTOR"].search(re.sub(r"train\w+|duration", "", text))
    ):
        return None
    return found
