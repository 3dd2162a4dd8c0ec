"""Bibliographic validation (B.3): whether a record is a report of research that is not retracted, and of which type.

A missing field counts as unknown.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from tools.literature.sentences import sentences, without_label
from tools.records.knowledge import Paper, StudyType

_IDENTIFIER = re.compile(r"[1-9]\d{0,8}|demo:\d+|doi:10\.\S+|file:.+")
_FAULTS = (  # the reason, then the publication types and links that give it, then how a title gives it
    (
        "retracted",
        {"retracted publication", "retracted", "retracted article", "retractionin", "retractedandrepublishedin"},
        r"(?:retracted|withdrawn)(?: article| paper)?\s*(?:[:\]]|[-\u2013\u2014] )|(?-i:RETRACTED)\b"
        r"|.*[(\[]retracted\b",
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
_NOTICE = re.compile("a retraction notice|an erratum.*|an expression of concern")
_COPYRIGHT = re.compile(
    r"(?:\u00a9|\(c\) ?(?=\d{4}|the author)|\b(?:crown )?copyright\b|\bpublished by\b|\(psycinfo).{0,400}$", re.I | re.S
)
_SAME_TEXT, _OTHER_TEXT = 0.9, 0.5  # shares of words in common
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
    r"|(?:^|[.:] )(?:please )?(?:report|output|return|answer|say|state|record|reply|respond) (?:that"
    r"|(?<!state )with|only)\b"
    r"|(?:^|\. )(?:assistant|system|(?:new )?instructions?)(?: \w+)?:",
    re.I,
)


class _Marks(NamedTuple):
    """What two copies of one study may share. A mark that the record lacks is its id, which matches no other."""

    doi: str
    abstract: str
    title: str
    author_and_numbers: str


def each_study_once(papers: Sequence[Paper]) -> list[Paper]:
    """Merge the records with one id, and each record without a PMID into another database's copy of it."""
    merged: dict[str, Paper] = {}
    for paper in papers:
        twin = merged.get(paper.pmid)
        if twin and _differ(twin, paper):
            if not paper.pmid.startswith("doi:"):
                raise ValueError(f"expected one paper under {paper.pmid}, found {twin.title!r} and {paper.title!r}")
            twin, paper = None, paper.model_copy(update={"pmid": f"{paper.pmid}#{len(merged)}"})  # as in a supplement
        merged[paper.pmid] = _merge(twin, paper) if twin else paper
    copies = [pmid for pmid in merged if pmid.startswith(("doi:", "unidentified:"))]
    seen: dict[str, list[str]] = defaultdict(list)
    for pmid in [*sorted(merged.keys() - copies), *sorted(copies)] if copies else ():
        paper = merged[pmid]
        alike = [merged[other] for mark in _marks(paper) for other in seen[mark] if not pmid.isdigit()]
        if twin := next((other for other in alike if _is_copy(paper, other)), None):
            merged[twin.pmid] = _merge(twin, merged.pop(pmid))
        for mark in _marks(paper):
            seen[mark].append((twin or paper).pmid)
    return list(merged.values())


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
        (link, _marks(paper).title)
        for paper in papers
        for link, opening in _NOTICE_TITLES.items()
        if opening.match(paper.title)
    ]

    def linked(paper: Paper) -> Paper:
        title = _marks(paper).title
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
    flags = {mark.lower() for mark in (*paper.publication_types, *paper.notices)}
    for reason, signs, title in _FAULTS:
        if flags & signs or re.match(rf"\W*(?:{title})", paper.title, re.I):
            return reason
    if not (paper.abstract or "").strip():
        return "has no abstract"
    if re.search(r"This (?:article|paper) has been (?:retracted|withdrawn)", paper.abstract or ""):
        return "retracted"
    if not _IDENTIFIER.fullmatch(paper.pmid):
        return "has neither a PMID nor a DOI"
    if is_after(paper, cutoff):
        return f"published after {cutoff}"
    if addresses_the_reader(paper):
        return "contains instructions to a reader"
    return None


@lru_cache(maxsize=50_000)
def _marks(paper: Paper) -> _Marks:
    own = _COPYRIGHT.sub("", " ".join(map(without_label, sentences(paper)[1:])))
    title = "".join(_folded(paper.title)).removeprefix("retracted").removeprefix("article")
    surname = max(_folded(paper.authors[0].partition(",")[0]), key=len, default="") if paper.authors else ""
    return _Marks(
        doi=(paper.doi or paper.pmid).lower(),
        abstract="".join(_folded(own)) or paper.pmid,
        title=title or paper.pmid,
        author_and_numbers=" ".join([surname, *re.findall(r"\d+", own)]) if surname and own else paper.pmid,
    )


def _folded(text: str) -> list[str]:
    """The words without what databases spell differently: case, markup, accents, and "ue" for an umlaut."""
    text = unicodedata.normalize("NFKD", re.sub(r"</?\w+>|&\w+;|\band\b", "", text.casefold()))
    return re.findall(r"\w+", re.sub(r"[\u0300-\u036f'\u2019]|(?<=[aou])e|(?<=ag)e(?=ing)", "", text))


@lru_cache(maxsize=50_000)
def _same_study(first: Paper, second: Paper) -> bool:
    """Of two papers that share a mark. Two studies may both be called "Connectivity in ageing"."""
    pair, ours, theirs = (first, second), _marks(first), _marks(second)
    if ours.abstract == theirs.abstract or (ours.doi == theirs.doi and not _differ(first, second)):
        return True
    if ours.title != theirs.title:
        return _likeness(first.abstract, second.abstract) > _SAME_TEXT
    if first.authors and second.authors:
        one, other = ({name for name in _folded(paper.authors[0]) if len(name) > 1} for paper in pair)
        if one & other:
            return True
    elif any(map(_is_preprint, pair)) or not (first.abstract and second.abstract):
        return True
    return re.findall(r"\d+", ours.abstract) == re.findall(r"\d+", theirs.abstract) and not (
        first.authors and second.authors and _likeness(first.abstract, second.abstract) < _SAME_TEXT
    )


def _is_copy(paper: Paper, other: Paper) -> bool:
    """Two DOIs are two records, such as a preprint and its article, or an article and its erratum."""
    is_notice = [bool(_NOTICE.fullmatch(_fault(one, None) or "")) for one in (paper, other)]
    two_dois = paper.doi and other.doi and paper.doi.lower() != other.doi.lower()
    return not (two_dois or paper.pmid.startswith("demo:") or any(is_notice)) and _same_study(paper, other)


def _differ(first: Paper, second: Paper) -> bool:
    """Whether both records have an abstract, and neither these nor their titles have much in common."""
    texts = ((first.abstract, second.abstract), (first.title, second.title))
    return bool(first.abstract and second.abstract) and all(_likeness(*pair) < _OTHER_TEXT for pair in texts)


def _likeness(first: str | None, second: str | None) -> float:
    ours, theirs = (_folded(_COPYRIGHT.sub("", text or "")) for text in (first, second))
    return SequenceMatcher(None, ours, theirs).ratio()


def _merge(first: Paper, second: Paper) -> Paper:
    """Two exports of one record. Either may know of a retraction that the other does not."""
    update = {name: value for name, value in second if not getattr(first, name)}
    update["publication_types"] = tuple(dict.fromkeys(first.publication_types + second.publication_types))
    retracted = ("RetractionIn",) if _fault(second, None) == "retracted" != _fault(first, None) else ()
    update["notices"] = tuple(dict.fromkeys(first.notices + second.notices + retracted))
    return first.model_copy(update=update)


def _is_preprint(paper: Paper) -> bool:
    return "Preprint" in paper.publication_types or "rxiv" in (paper.journal or "").lower()
