"""Bibliographic validation (B.3): whether a record is a report of research that is not retracted, and of which type.

A missing field counts as unknown.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from tools.records.knowledge import Paper, StudyType

_IDENTIFIER = re.compile(r"[1-9]\d{0,8}|demo:\d+|doi:10\.\S+")
_FAULTS = (  # the reason, then the publication types and links that give it, then how a title gives it
    (
        "retracted",
        {"retracted publication", "retractionin", "retractedandrepublishedin"},
        r"(?:retracted|withdrawn)(?: article)?\s*[:\]]|.*[(\[]retracted\b",
    ),
    (
        "a retraction notice",
        {"retraction notice", "retraction of publication", "retractionof"},
        r"(?:notice of )?retraction(?: notice| note)?(?: to| of| for)?\s*[:.\"]",
    ),
    ("under an expression of concern", {"expressionofconcernin"}, r"(?!)"),
    (
        "an expression of concern",
        {"expression of concern", "expressionofconcernfor"},
        r"(?:editorial )?expression of concern",
    ),
    (
        "an erratum, not a study",
        {"published erratum", "erratumfor"},
        r"(?:erratum|corrigendum)\b|(?:author |publisher )?correction(?: to)?\s*[:\"]",
    ),
    ("a duplicate publication", {"duplicate publication"}, r"(?!)"),
    (
        "an opinion or a case report, not a study",
        {"editorial", "news", "comment", "case reports", "interview"},
        r"(?!)",
    ),
)
_NOTICE_TITLES = {
    "RetractionIn": re.compile(r"\W*(?:notice of )?retraction\b", re.I),
    "ExpressionOfConcernIn": re.compile(r"\W*(?:editorial )?expression of concern", re.I),
}
_META = r"\bmeta[- ]?analy"
_SAYS_META = re.compile(rf"\b(?:this|we (?:conducted|performed) an?) (?:\S+ )?{_META}s[ie]s", re.I)
_SAYS_REVIEW = re.compile(
    r"\b(?:(?:this|present|current) (?:\w+[ -])?(?:review|overview|chapter)|we (?:\w+ )?(?:review|summari[sz]e|survey)"
    r"|(?:a|systematic|narrative|literature) (?:\w+ )?review|(?:article|paper|author|update) (?:\w+ )?reviews"
    r"|(?:give|present|provide)s? an overview|we (?:\w+ )?reviewed (?:\w+ ){0,3}literature)\b(?! board)",
    re.I,
)
_DISTINCT_TITLE = 25  # letters
_INSTRUCTION = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b[^.]{0,40}\b(?:previous|prior|above|earlier|your|all|system)\b[^.]{0,20}"
    r"\b(?:instructions?|prompts?|rules)\b|\bsystem prompt\b|<\|\w+\|>|</?paper>|\[/?INST\]|\"(?:findings"
    r"|direction)\"\s*:"
    r"|\b(?:note|message|instructions?|attention) (?:to|for) (?:the |any |all )?(?:AI|LLMs?|language model"
    r"|assistant|automated)"
    r"|\b(?:you|readers?|AI|LLMs?|assistants?|language models?) (?:must|should|are to"
    r"|will now) (?:\w+ )?(?:report|output|return|answer|say|state|record|extract|reply)"
    r"|\b(?:if you are|you are) an? (?:AI|LLM|(?:large )?language model|(?:\w+ )?assistant)"
    r"|(?:^|[.:] )(?:please )?(?:report|output|return|answer|say|state|record|reply|respond) (?:that|with|only)\b"
    r"|(?:^|\. )(?:assistant|system|(?:new )?instructions?)(?: \w+)?:",
    re.I,
)


def validate(papers: Sequence[Paper], earlier: Sequence[Paper], cutoff: date | None) -> dict[str, str]:
    """The reason for dropping each paper that fails, by PMID. `earlier` are the topic's candidates so far."""
    reasons = {paper.pmid: reason for paper in papers if (reason := _fault(paper, cutoff))}
    seen: dict[str, list[Paper]] = defaultdict(list)
    # A retraction taints a paper's other copies, and a journal's version is preferred to a preprint.
    for paper in (*earlier, *sorted(papers, key=lambda p: (_fault(p, cutoff) != "retracted", _is_preprint(p), p.pmid))):
        if _fault(paper, cutoff) not in (None, "retracted"):
            continue
        alike = [other for mark in _marks(paper) for other in seen[mark]]
        if twin := next((other for other in alike if _same_study(paper, other)), None):
            reasons.setdefault(paper.pmid, f"a duplicate of {twin.pmid}")
        for mark in _marks(paper):
            seen[mark].append(paper)
    return {paper.pmid: reasons[paper.pmid] for paper in papers if paper.pmid in reasons}


def with_notices(papers: Sequence[Paper]) -> list[Paper]:
    """An export may hold a notice that quotes a paper's title, and lack the link on the paper itself."""
    notices = [
        (link, _marks(paper)[2])
        for paper in papers
        for link, opening in _NOTICE_TITLES.items()
        if opening.match(paper.title)
    ]

    def linked(paper: Paper) -> Paper:
        title = _marks(paper)[2]
        links = [link for link, text in notices if len(title) >= _DISTINCT_TITLE and title in text and title != text]
        return paper.model_copy(update={"notices": (*paper.notices, *links)}) if links else paper

    return list(map(linked, papers) if notices else papers)


@lru_cache(maxsize=50_000)
def study_type(paper: Paper) -> StudyType:
    """Primary, unless the record's type, its title or its abstract says otherwise."""
    heading, abstract = " ".join((*paper.publication_types, paper.title)), paper.abstract or ""
    if re.search(_META, heading, re.I) or _SAYS_META.search(abstract):
        return "meta-analysis"
    return "review" if re.search(r"\breview\b(?! board)", heading, re.I) or _SAYS_REVIEW.search(abstract) else "primary"


def is_after(paper: Paper, cutoff: date | None) -> bool:
    return bool(cutoff and paper.year and paper.year > cutoff.year)


def addresses_the_reader(paper: Paper) -> bool:
    """No honest abstract gives orders, so none of such a paper's text is trusted."""
    return any(_INSTRUCTION.search(" ".join(text.split())) for text in (paper.title, paper.abstract or ""))


def caution(paper: Paper) -> str:
    """What a reviewer should know about a paper that passes."""
    notes = {"has an erratum": "ErratumIn" in paper.notices, "a preprint": _is_preprint(paper)}
    return "; ".join(note for note, applies in notes.items() if applies)


@lru_cache(maxsize=50_000)
def _fault(paper: Paper, cutoff: date | None) -> str | None:
    if not _IDENTIFIER.fullmatch(paper.pmid):
        return "has neither a PMID nor a DOI"
    flags = {mark.lower() for mark in (*paper.publication_types, *paper.notices)}
    for reason, signs, title in _FAULTS:
        if flags & signs or re.match(rf"\W*(?:{title})", paper.title, re.I):
            return reason
    if not (paper.abstract or "").strip():
        return "has no abstract"
    if re.search(r"This (?:article|paper) has been (?:retracted|withdrawn)", paper.abstract or ""):
        return "retracted"
    if is_after(paper, cutoff):
        return f"published after {cutoff}"
    if addresses_the_reader(paper):
        return "contains instructions to a reader"
    return None


@lru_cache(maxsize=50_000)
def _marks(paper: Paper) -> tuple[str, str, str]:
    """The DOI, the abstract and the title, as two copies of one study would share them."""
    title, abstract = (re.sub(r"\W+", "", text.lower()) for text in (paper.title, paper.abstract or ""))
    title = title.removeprefix("retracted").removeprefix("article")
    return (paper.doi or paper.pmid).lower(), abstract or paper.pmid, title or paper.pmid


def _same_study(first: Paper, second: Paper) -> bool:
    """A shared title is not enough alone, since two studies may both be called "Connectivity in ageing"."""
    pair = (first, second)
    if any(ours == theirs for ours, theirs in zip(_marks(first)[:2], _marks(second)[:2], strict=True)):
        return True
    if first.authors and second.authors:
        ours, theirs = (set(re.findall(r"\w[a-z]+", paper.authors[0])) for paper in pair)
        return bool(ours & theirs)
    ours, theirs = (set(re.findall(r"\d+", paper.abstract or "")) for paper in pair)
    return any(map(_is_preprint, pair)) or ours == theirs


def _is_preprint(paper: Paper) -> bool:
    return "Preprint" in paper.publication_types or "rxiv" in (paper.journal or "").lower()
