"""Verifying what an LLM says of a paper. Code checks what code can, and a second, blind question checks the meaning.

The second question sees only the cited sentences, and is not told the first answer. Beside it go two whose answers
are known, so that a model which agrees with anything, or always gives one sign, verifies nothing.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple, get_args

from agents.readers.llm.chat import Chat
from agents.readers.llm.forms import BlindAnswer, Extraction, ProposedFinding, StudyForm, Verification, prompt, shown
from tools.anatomy.vocabulary import TERMS, resolve_term
from tools.literature.sentences import NUMBER_WORDS, numbered, sentences
from tools.literature.validation import addresses_the_reader
from tools.records.inquiry import Reading
from tools.records.knowledge import Finding, Measure, Paper, Shape, StudyScope

MOST_SENTENCES = 3
OLDEST_AGE = 120
CONTROL_ANSWER = "increase"  # to question 0 of prompts/verify_questions.txt, whose words suggest the opposite
DECOYS = (("auditory", "pallidum"), ("brainstem", "language"), ("limbic", "ventral_diencephalon"))

_SIGNS = {"increase", "decrease"}
_GOOD_OR_POOR = '("increase" if good, "null" if poor)'
_QUESTIONS: dict[Measure, str] = {
    "gap_vs_age": "how does predicted minus true age vary as age rises",
    "mean_change": "how does a group's mean predicted age change from one visit to the next",
    "individual_direction": "how does predicted age change in most single people from one visit to the next",
    "individual_magnitude": "how does one person's change in predicted age vary as the interval grows",
    "connectivity_reliability": f"how good is the test-retest reliability of connectivity {_GOOD_OR_POOR}",
    "prediction_reliability": f"how good is the test-retest reliability of predicted age {_GOOD_OR_POOR}",
    "gap_reliability": f"how good is the test-retest reliability of the brain-age gap {_GOOD_OR_POOR}",
    "fingerprint": f"how well does connectivity identify a person {_GOOD_OR_POOR}",
    "age_distance": "how does the dissimilarity of two people's connectivity vary as their age difference grows",
    "interval_distance": "how does the dissimilarity of one person's scans vary as the interval grows",
    "model_agreement": f"how well do the representations of independently trained models agree {_GOOD_OR_POOR}",
}


class BlindQuestion(NamedTuple):
    """All that the second call learns of a finding."""

    sentences: tuple[int, ...]
    text: str


def verified_scope(study: StudyForm, paper: Paper) -> StudyScope:
    """A number or a cohort's name that the paper lacks becomes unknown."""
    text = " ".join(sentences(paper)).lower()
    numbers, low, high = _numbers(text), study.youngest, study.oldest
    return StudyScope(
        **study.model_dump(include=set(StudyScope.model_fields) - {"dataset"}),
        ages=(low, high) if low is not None and high and low < high <= OLDEST_AGE and {low, high} <= numbers else None,
        n=(sum(study.group_sizes) or None) if numbers.issuperset(study.group_sizes) else None,
        dataset=study.dataset if study.dataset and study.dataset.lower() in text else None,
    )


def verified_findings(extraction: Extraction, paper: Paper, chat: Chat) -> Reading:
    """The findings on which both answers agree. Each of the others is rejected, with the reason."""
    if extraction.study.gives_orders or addresses_the_reader(paper):
        return Reading(rejected=("all of it: the text gives instructions to its reader",))
    completed = (
        each.model_copy(
            update={"stage": each.stage or extraction.study.stage, "design": each.design or "cross-sectional"}
        )
        for each in extraction.findings
    )
    faults = [(proposed, _fault(proposed, paper)) for proposed in completed]
    rejected = [f"{_named(proposed)}: {fault}" for proposed, fault in faults if fault]
    findings = list(dict.fromkeys(_finding(proposed) for proposed, fault in faults if not fault))
    if not findings:
        return Reading(rejected=tuple(rejected))

    decoy = _decoy(findings)
    questions = sorted({*map(blind_question, findings), *filter(None, [decoy])})
    form, exchanges = chat.ask(prompt("verify"), _blind_prompt(questions, paper), Verification)
    if form is None:
        return Reading(failed=True, exchanges=exchanges)
    answers = {each.question: each for each in form.answers}
    if 0 not in answers or answers[0].answer != CONTROL_ANSWER:  # the model is at fault, and not the paper
        wrong = exchanges[-1].model_copy(update={"problem": "it got a question wrong whose answer is known"})
        return Reading(failed=True, exchanges=(*exchanges[:-1], wrong))
    if decoy and (said := answers.get(questions.index(decoy) + 1)) and said.answer != "not_stated":
        rejected.append("all of it: asked blind, the LLM also saw a result on places that it had not named")
        return Reading(rejected=tuple(rejected), exchanges=exchanges)

    kept = []
    for finding in findings:
        second = answers.get(questions.index(blind_question(finding)) + 1)
        if objection := _disagreement(finding, second):
            rejected.append(f"{_named(finding)}: asked blind, the LLM {objection}")
        elif second:
            shape = finding.shape if finding.shape == second.answer else None
            settled = {"side": finding.side or second.side, "shape": shape, "sentences": _quoted(finding, paper)}
            kept.append(finding.model_copy(update=settled))
    return Reading(findings=_with_conflicts_mixed(kept), rejected=tuple(rejected), exchanges=exchanges)


def _fault(proposed: ProposedFinding, paper: Paper) -> str | None:
    cited = set(proposed.sentences)
    if not cited or not cited <= set(range(len(sentences(paper)))):
        return "it cites a sentence that the paper does not have"
    if len(cited) > MOST_SENTENCES:
        return f"it cites more than {MOST_SENTENCES} sentences"
    if all(numbered(paper)[number].section == "methods" for number in cited):
        return "it cites only the methods"
    if proposed.stage is None:
        return "the paper does not show whether it is on children or on adults"
    ends = [proposed.a or "", *filter(None, [proposed.b])] if proposed.measure == "connectivity" else []
    return None if all(map(resolve_term, ends)) else "it uses a term that is not in the vocabulary"


def _finding(proposed: ProposedFinding) -> Finding:
    """A general term has no other end, and so stands for nothing beside a named place."""
    ends = [resolve_term(end) for end in (proposed.a, proposed.b) if end and proposed.measure == "connectivity"]
    places: list[str | None] = [end for end in ends if end and TERMS[end].kind != "global"]
    a, b, *_ = [*(places or ends[:1]), None, None]
    curved = proposed.direction in get_args(Shape)
    shape = {"direction": "mixed", "shape": proposed.direction} if curved else {}
    return Finding(**proposed.model_dump() | shape | {"a": a, "b": b, "sentences": sorted(set(proposed.sentences))})


def blind_question(finding: Finding) -> BlindQuestion:
    a, b = finding.a, finding.b
    if a is None:
        return BlindQuestion(finding.sentences, _QUESTIONS[finding.measure])
    if TERMS[a].kind == "global":
        subject = a if a == "segregation" else f"{a} connectivity"
    elif b is None:
        subject = f"the connectivity of {a}, with other or unnamed places,"
    elif a == b:
        subject = f"connectivity within {a}" + ", or between its two sides," * (TERMS[a].kind == "region")
    else:
        subject = f"connectivity between {min(a, b)} and {max(a, b)}"
    return BlindQuestion(finding.sentences, f"how does {subject} vary as age rises")


def _decoy(findings: Sequence[Finding]) -> BlindQuestion | None:
    """A question on the same sentences, about places of which the first answer says nothing."""
    named = {end for finding in findings for end in (finding.a, finding.b)}
    a, b = next((pair for pair in DECOYS if named.isdisjoint(pair)), (None, None))
    first = min(finding.sentences for finding in findings)
    return blind_question(Finding(a=a, b=b, direction="null", stage="adult", sentences=first)) if a else None


def _blind_prompt(questions: Sequence[BlindQuestion], paper: Paper) -> str:
    lines = (
        f"{number}. By {' and '.join(f'[{each}]' for each in question.sentences)}: {question.text}?"
        for number, question in enumerate(questions, 1)
    )
    cited = {0, *(number for question in questions for number in question.sentences)}
    return prompt("verify_questions", paper=shown(paper, cited), questions="\n".join(lines))


def _disagreement(finding: Finding, second: BlindAnswer | None) -> str | None:
    if second is None:
        return "gave no answer"
    if ("mixed" if second.answer in get_args(Shape) else second.answer) != finding.direction:
        return f"said {second.answer.replace('_', ' ')}"
    if second.stage not in (None, finding.stage) and finding.measure == "connectivity":
        return f"said that the stage is {second.stage}, and not {finding.stage}"
    return f"said that the side is {second.side}" if {finding.side, second.side} == {"left", "right"} else None


def _quoted(finding: Finding, paper: Paper) -> tuple[int, ...]:
    """The last unbroken run of cited lines. Lines before it, and the methods, name seeds and abbreviations."""
    cited = [number for number in finding.sentences if numbered(paper)[number].section != "methods"]
    return tuple(number for place, number in enumerate(cited) if cited[-1] - number == len(cited) - 1 - place)


def _with_conflicts_mixed(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Where a paper has both signs for one question, neither stands alone. Each keeps its own quote."""
    about = attrgetter("measure", "stage", "design", "side")
    signs = defaultdict(set)
    for one in findings:
        signs[about(one), frozenset((one.a, one.b))].add(one.direction)
    return tuple(
        one.model_copy(update={"direction": "mixed"})
        if one.direction in _SIGNS and signs[about(one), frozenset((one.a, one.b))] >= _SIGNS
        else one
        for one in findings
    )


def _named(finding: Finding | ProposedFinding) -> str:
    return " ".join(filter(None, (finding.measure, finding.a, finding.b, finding.direction)))[:100]


def _numbers(text: str) -> set[float]:
    """In digits, with or without a thousands separator, or in words up to ninety-nine."""
    digits = re.findall(r"\d+(?:\.\d+)?", f"{text} {re.sub(r'(?<=[0-9])[, ](?=[0-9]{3})', '', text)}")
    words = [NUMBER_WORDS.get(word, 0) for word in re.findall(r"[a-z]+", text)]
    compounds = (tens + unit for tens, unit in zip(words, [*words[1:], 0], strict=True) if tens >= 20 and unit < 10)
    return {*map(float, digits), *filter(None, words), *compounds}
