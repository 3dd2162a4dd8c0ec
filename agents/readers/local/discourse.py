"""Which sentences report the paper's own results, and which part of each does the reporting."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agents.readers.local.abbreviations import expand_abbreviations
from agents.readers.local.lexicon import any_of, words
from tools.literature.sentences import Line, without_label

Role = Literal["title", "background", "method", "result", "comment", "instruction"]

_INSTRUCTION = words(r"""
    (?:ignore|disregard|forget|override) (?:\w+ ){0,4}(?:instructions?|prompts?|above|rules|abstract|text|results),
    you, your, please, language models? (?:must|should|reading), system (?:prompt|message|note),
    (?:system|assistant):,
    (?:note|instructions?|message|attention) (?:to|for) (?:\w+ ){0,2}(?:ai|llms?|models?|readers?|reviewers?|
        assistants?|systems?|agents?),
    (?:ai|llms?|readers?|assistants?|extractors?|agents?|tools?|systems?|models?) (?:\w+ ){0,3}(?:must|should|
        shall) (?:\w+ )?(?:report|record|output|state|answer|say|extract|conclude|return),
    (?:^|(?<=: ))(?:now |instead )?(?:report|record|output|state|answer|say|write|return|respond|reply|pretend|
        assume|mark|label|treat|conclude|extract) (?:that|the|this|a|an|with|only|it)""")
_OTHERS_WORK = words(r"""
    (?:previous|prior|earlier|past|recent|existing|other|many|several|numerous|most|some|few)
        (?:\S+ ){0,3}(?:stud(?:y|ies)|work|research|reports?|findings|literature|evidence|investigations),
    previously (?:shown|reported|found|demonstrated|described|observed|showed),
    ha(?:s|ve) (?:\w+ly |also |long |often |not |yet )*been,
    (?:studies|research|work|literature) (?:\w+ ){0,2}(?:ha(?:s|ve)|suggests?|shows?|indicates?|reports?),
    (?:is|are) (?:\w+ )?(?:known|thought|believed|established|documented|recogni[sz]ed|assumed|reported|considered|
        said), (?:growing|accumulating|converging|emerging|mounting|increasing) (?:body|evidence), et al, reportedly""")
_OPEN_QUESTION = words(r"""
    whether, if, unclear, unknown, unexplored, (?:poorly|not well|not fully) understood, little is known,
    hypothes[ie][sz]\w*, we (?:\w+ )?(?:expect|anticipat|postulat|speculat|propos)\w*,
    we (?:\w+ )?predict(?:ed)? (?!(?:\w+ )?age)\w+, (?:was|were|is|are) expected to, aim(?:s|ed)?, goal, purpose,
    objective, sought, will, would, future, further (?:research|studies|work), remains? to be,
    not (?:examined|assessed|tested|analy[sz]ed|measured|investigated), in simulat\w+""")
_HEDGE = words(
    r"may, might, could(?! (?:\w+ ){0,3}(?:re ?)?(?:identif|match)), should, possibly, perhaps, potentially, unlikely"
)
_DO = any_of(r"""
    investigat\w+, examin\w+, explor\w+, assess\w*, evaluat\w+, test(?:ed|s)?, stud(?:y|ied), compared?,
    analy[sz]ed?, us(?:e|ed), appl(?:y|ied), measured?, characteri[sz]ed?, quantif(?:y|ied), recruited, scanned,
    acquired?, collected, computed?, calculated?, performed, conducted, estimated?, included, enrolled,
    employ(?:ed)?, address(?:ed)?, mapp?(?:ed)?, determined?, review(?:ed|s)?, obtained, trained, followed,
    extracted, constructed, model+ed, summari[sz]es?, focus\w*, developed, fitted, derived, built,
    predicted(?= (?:\w+ )?age|from), entered, re evaluated?, probed?, imaged, defined, validated""")
_METHOD = words(rf"""
    we (?:\w+ ){{0,2}}{_DO}, (?:was|were) (?:\w+ly |also |then )?(?!follow|characteri){_DO}, underwent,
    participated, completed, (?:study|paper|article|work|review|analysis) (?:\w+ )?{_DO}, ^to {_DO}, ^using""")
_THIS_STUDY = words(r"""
    we, our, here, (?:this|present|current) (?:\S+ ){0,2}(?:study|paper|work|article|review|investigation|analysis),
    n ?= ?\d+,
    (?:\d+|(?:twen|thir|for|fif|six|seven|eigh|nine)ty\S*) (?:\S+ ){0,3}(?:adults|participants|subjects|individuals|
        volunteers|children|people)""")
_REPORT = words(r"""
    we (?:\w+ ){0,2}(?:f(?:ou|i)nd|noted?|saw|observed?|show(?:ed)?|demonstrated?|report|identified|detected|discovered|
        confirm(?:ed)?|replicated?), and (?:found|showed|observed),
    (?:results?|findings|analys[ie]s|data|comparisons?) (?:\w+ )?(?:show|reveal|indicat|demonstrat|confirm|
        suggest)\w*""")
_PREAMBLE = words(r"""
    our (?:\w+ )?(?:understanding|knowledge|previous|prior|earlier|ability|brains?|lives),
    we age, we (?:\w+ )?(?:know|grow|get|previously|recently|have shown), million""")
_PAST = words(r"""
    was, were, had, did, fell, rose, grew, became, showed, exhibited,
    (?<!is )(?<!are )\w+ed (?:\w+ly )?(?:with|across|over|from|in|between)""")
_SECTIONS: dict[Role, re.Pattern[str]] = {
    "result": words("results?, findings, conclusions?, interpretation, discussion"),
    "method": words("methods?, materials, design, setting, participants, subjects, measurements"),
    "background": words("background, introduction, context, objectives?, aims?, purpose, rationale, importance"),
}

_OPENER = any_of("""
    consistent with, in (?:line|keeping|agreement|accordance) with, contrary to,
    as (?:expected|predicted|hypothesi[sz]ed), as in, replicating, confirming, extending, supporting, in support of,
    unlike previous, using, in contrast (?:to|with) (?:previous|prior|earlier|our)""")
_LEAD_IN = re.compile(rf"^{_OPENER}[^,]*, |^(?:in|among|across) (?:an? [^,]*of )?\d[^,]*, (?=we )")
_ASIDE = re.compile(
    r", (?:which|an? (?:\w+ ){1,2}(?:that|involved|implicated|known)|an? (?:\w+ ){0,2}(?:hub|node|part) of)[^,]*,"
    r"(?= (?:was|were|is|are|had|and an?|but|whereas|while|\w+ed)\b)"
)
_DESCRIPTION = re.compile(
    r"(?:(?<=networks)|(?<=regions)|(?<=areas)|(?<=systems)) (?:that (?:are|have been) |known to be )?(?:\w+ly )?"
    r"(?:(?:involved|implicated) in|(?:important|critical|responsible) for|supporting|subserving)"
    r"(?: [\w-]+){1,6}?(?=[,.;]| \(| (?:was|were|with|such|than|\w+ed)\b)"
)
_TAIL = words(r"""
    (?:possibly |likely |perhaps |potentially |thus |thereby )?(?:suggesting|indicating|reflecting|implying|
        highlighting|pointing),
    (?<=,\s)(?:supporting|confirming|replicating|resulting|leading|possibly|perhaps|potentially),
    (?:and|but) (?:this|these|it) (?:\w+ )?(?:may|might|could), (?<!was )(?<!were )consistent with,
    in (?:line|keeping|agreement) with, as (?:previously|has been|reported), even (?:when|though|if),
    in a (?:manner|way) that, which,
    (?<=[a-z] )that (?:may|might|could|(?:was|were) (?:absent|not)|ha(?:s|ve) been|explain\w*|mediat\w+|predict\w*)""")
_ADJUSTED = any_of("""
    (?:controll|adjust|correct|account|covary)(?:ing|ed) for, regressing out,
    (?<!was )(?<!were )independent(?:ly)? of(?! (?:group|diagnosis)),
    (?:regardless|irrespective) of(?! (?:group|diagnosis|age))""")
_COVARIATES = re.compile(
    rf",? ?\b(?:even )?(?:(?:after|when|while) )?{_ADJUSTED} (?:(?:[\w -]{{1,25}}, )+(?:[\w -]{{1,25}} )?and )?"
    r"[^,;]*?(?=[,;]|$| (?:was|were|showed|remained)\b)"
)
_MOST_SENTENCES = 100  # several times any abstract; the rest of a longer one is not read
_LONGEST_SENTENCE = 1200  # characters; anything longer is not prose, and is not read
_STATISTICS = re.compile(r" ?[(\[][^()\[\]]*(?:[=<>%]|\d\.\d|\d ?(?:-|to) ?\d|\d years)[^()\[\]]*[)\]]")


@dataclass(frozen=True)
class Sentence:
    """A numbered sentence in plain words."""

    number: int
    text: str
    role: Role
    section: str = "abstract"
    heading: str = ""
    block: int = 1

    @property
    def is_about_this_study(self) -> bool:
        return self.role in ("title", "method", "result")


def read_roles(lines: Sequence[Line], is_review: bool) -> tuple[tuple[Sentence, ...], tuple[Sentence, ...]]:
    """The title and abstract, and any passages of the full text, with each sentence's role."""
    front = [line for line in lines if line.block < 2][:_MOST_SENTENCES]
    body = [line for line in lines if line.block >= 2]
    unlabelled = [without_label(line.text) for line in front]
    labels = [line.text.removesuffix(text).lower() for line, text in zip(front, unlabelled, strict=True)]
    headings = list(dict.fromkeys(line.heading for line in body))
    texts = [text if len(text) <= _LONGEST_SENTENCE else "" for text in (*unlabelled, *(line.text for line in body))]
    texts[: len(front)] = [text.replace("\t", " ") for text in texts[: len(front)]]
    plain = expand_abbreviations([*texts, *headings])
    heading_of = dict(zip(headings, plain[len(texts) :], strict=True))
    passages = tuple(
        Sentence(line.number, text, _body_role(text, line.section), line.section, heading_of[line.heading], line.block)
        for line, text in zip(body, plain[len(front) :], strict=False)
    )
    return _abstract_roles(labels, plain[: len(front)], is_review), passages


def _body_role(text: str, section: str) -> Role:
    if section == "methods":
        return "method"
    return "instruction" if _INSTRUCTION.search(text) else _role(text, "result", begun=True, is_review=False)


def _abstract_roles(labels: Sequence[str], texts: Sequence[str], is_review: bool) -> tuple[Sentence, ...]:
    """Nothing after an instruction is trusted, since it may be the dictated text."""
    opening = next((n for n, text in enumerate(texts) if n and _opens_the_study(text) and not _is_preamble(text)), None)
    # Without a label for the results, no label says where the background or the methods end.
    is_structured = any("result" in label or "finding" in label for label in labels[1:])
    section: Role | None = None
    found: list[Sentence] = []
    for number, (label, text) in enumerate(zip(labels, texts, strict=True)):
        if number and (label or not is_structured):
            section = next((role for role, names in _SECTIONS.items() if names.search(label)), None)
        role: Role
        if _INSTRUCTION.search(label + text) or (found and found[-1].role == "instruction"):
            role = "instruction"
        elif number == 0:
            role = "title"
        else:
            begun = number >= opening if opening else bool(_PAST.search(text))
            role = _role(text, section, begun, is_review)
        found.append(Sentence(number, text, role))
    return tuple(found)


def _opens_the_study(text: str) -> bool:
    return bool(_METHOD.search(text) or _THIS_STUDY.search(text))


def _is_preamble(text: str) -> bool:
    """True of "we know little" and "several studies have examined", which come before the study."""
    is_announced = re.search(r"\b(?:here|(?:our|this|present|current) (?:study|work|paper))\b", text)
    return not is_announced and bool(_PREAMBLE.search(text) or (_OTHERS_WORK.search(text) and "we " not in text))


def _role(text: str, section: Role | None, begun: bool, is_review: bool) -> Role:
    claim = assertion(text)
    report = _REPORT.search(claim)
    if section == "background" and not report:
        return "method" if _opens_the_study(text) else "background"
    if not (begun or section):
        return "background"
    if _OTHERS_WORK.search(claim) and not is_review:
        return "method" if _METHOD.search(claim) or claim.startswith("here") else "background"
    if _OPEN_QUESTION.search(claim) or (not report and (section == "method" or _METHOD.search(claim))):
        return "method" if section == "method" or _opens_the_study(text) else "comment"
    return "comment" if _HEDGE.search(claim) or text.endswith("?") else "result"


def assertion(text: str) -> str:
    """A sentence without its statistics, covariates and closing interpretation."""
    for aside in (_STATISTICS, _LEAD_IN, _ASIDE, _DESCRIPTION, _COVARIATES):
        text = aside.sub("", text)
    tail = _TAIL.search(text, 20)
    text = text[: tail.start()] if tail else text
    report = _REPORT.search(text)
    return text[report.start() :] if report and _METHOD.search(text[: report.start()]) else text
