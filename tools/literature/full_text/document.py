"""A parsed full text, and what every format shares: section headings, and sentences that report other papers."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tools.literature.query import words
from tools.literature.sentences import split_sentences
from tools.records.knowledge import Paper, Passage, Section

Part = Literal["abstract", "introduction", "methods", "results", "discussion", "back"]

CITATION = "\ue000"  # marks where markup says that a paper is cited, until the sentence has been judged
MOST_CHARACTERS = 2_000_000
PASSAGE_CHARACTERS, TABLE_CHARACTERS = 1200, 4000
_DISTINCT_TITLE = 25  # letters

HEADINGS: dict[Part, str] = {
    "abstract": "abstract|a b s t r a c t",
    "introduction": "introduction|background|main(?: text)?|body",
    "methods": r"(?:(?:materials?|subjects|participants|patients|data) (?:and|&) |online |star\W?"
    r"|research design and )?"
    r"(?:methods?|methodology)(?: (?:and|&) (?:materials?|procedures?|analysis))?|experimental (?:procedures?|methods)"
    r"|method details",
    "results": r"(?:experimental |\w+ and )?results?(?: (?:and|&) (?:discussions?"
    r"|analys[ie]s))?"
    r"|findings|results (?:of|for) (?:experiment|study) \d",
    "discussion": r"(?:general )?discussions?(?: (?:and|&) conclusions?)?|conclusions?|concluding remarks|limitations",
    "back": r"references|bibliography|literature cited|acknowledge?ments?|funding|author contributions"
    r"|(?:conflicts? of|competing) interests?|supplementary (?:materials?|data|information)|supporting information"
    r"|appendix.*",
}
SECTION_NUMBER = r"(?:\d{1,2}(?:\.\d{1,2})*\.?|[IVX]{1,4}\.)(?: \|)?"

_CITATION = (
    rf"{CITATION}|\bet al\b\.?[ ,(]*(?:\d{{4}})?|\b[A-Z][a-z]+,? (?:\( ?)?(?:19|20)\d\d[a-z]?(?= ?[);,])"
    r"|(?<!CI )(?<![=:] )(?<!range )\[ ?(?:\d{1,3}(?: ?[,\u2013-] ?\d{1,3})* ?|[ ,\u2013-]*)\]"
)
# A citation after a claim is its source. One after a name in mid-sentence only explains the name.
_CITED_CLAIM = re.compile(
    rf"(?:{_CITATION})[ )\]]*(?:[.;]?$|;|, (?:which|and|but|while|whereas|so|\w+ing)\b)"
    rf"|^\W*(?:\w+ ){{0,3}}(?:{_CITATION})"
)
_OTHERS = (
    r"\b(?:previous|prior|earlier|past|recent|other|another|several|many|one|that|their)(?: [\w-]+){0,3} "
    r"(?:stud(?:y|ies)|work|research|reports?|literature|authors|investigators|meta-analys[ie]s)"
    r"|\bet al\b|and colleagues|\bthey(?= (?:\w+ )?(?:found|reported|observed))|\bthese authors|\( ?\d{4} ?\)"
)
_REPORTS_OTHERS = re.compile(
    rf"(?:{_OTHERS})[^;]{{0,60}}?\b(?:f[io]u?nd|show|report|demonstrat|observ|describ|suggest|indicat|document|identif"
    r"|reveal|saw|note|conclud)|\b(?:is|are) (?:\w+ )?known to (?!be involved)|\bwe (?:have "
    r"|had )?(?:previously|recently)\b"
    r"|\bha(?:s|ve|d) (?:\w+ )?been (?:\w+ )?(?:shown|reported|found|observed|described|demonstrated|linked)"
    r"|\bin (?:an?|our|their) (?:previous|prior|earlier|recent)\b|\baccording to (?:previous|prior|earlier"
    r"|the literature)",
    re.I,
)
# How a result is set beside other papers, at the start of its sentence or at the end.
_COMPARED = (
    r"(?:(?:in)?consistent with|in (?:line|keeping|agreement|accordance) with|replicating|confirming|similar(?:ly)? to"
    r"|as (?:in|expected|predicted|previously|reported)|contrary to|unlike)\b"
)
_COMPARISON = re.compile(rf"^{_COMPARED}(?:\([^()]*\)|\[[^\]]*\]|[^,(\[])*, |,? \b{_COMPARED}.*", re.I)
_OWN = re.compile(
    r"\b(?:we|our)\b|\b(?:fig(?:ure)?s?|tables?)\.? ?S?\d|\b[pPrtFzZ\u03b2] ?(?:\([\d, ]+\) ?)?[=<>]", re.I
)


class Document(NamedTuple):
    """A whole paper. It is held in memory, and never stored in a run."""

    paper: Paper
    passages: tuple[Passage, ...]  # all but its introduction and what it says of other papers
    text: str  # everything, for the meanings of abbreviations
    front: str = ""  # how a PDF or a text opens. An id that was found there may be that of a paper that it cites.
    named: bool = False  # its id is from the name of its file

    @property
    def has_results(self) -> bool:
        return any(one.section == "results" and not re.match("(?i)fig", one.heading) for one in self.passages)


def within_limit(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"expected at most {MOST_CHARACTERS:,} characters, found {len(text):,}")
    return text


def part_named(heading: str) -> Part | None:
    """The part of a paper that a heading opens. The whole heading must name it: "Summary of results" does not."""
    name = re.sub(rf"^{SECTION_NUMBER} ?|[.:]$", "", " ".join(heading.split())).lower()
    return next((part for part, names in HEADINGS.items() if re.fullmatch(names, name)), None)


def passages_of(section: Section, heading: str, text: str) -> Iterator[Passage]:
    """A paragraph or a table in pieces of a few sentences or rows, cut wherever it reports another paper."""
    is_table = section == "table"
    longest = TABLE_CHARACTERS if is_table else PASSAGE_CHARACTERS
    lines = text.split("\n") if is_table else split_sentences(" ".join(text.split()))
    heading, piece = " ".join(heading.replace(CITATION, "").split())[:400], ""
    for line in (*lines, ""):
        is_own = section == "methods" or not (re.search(_CITATION, line) if is_table else reports_others(line))
        if piece and not (line and is_own and len(piece) + len(line) <= longest):
            yield Passage(section=section, heading=heading, text=piece[:-1])
            piece = ""
        if line.strip() and is_own:
            piece += line.replace(CITATION, "") + ("\n" if is_table else " ")


def reports_others(sentence: str) -> bool:
    """True of "Doe (2010) found ..." and of a cited fact, and not of "As in Doe (2010), connectivity fell"."""
    claim = _COMPARISON.sub("", sentence)
    return bool(_REPORTS_OTHERS.search(claim) or (_CITED_CLAIM.search(claim) and not _OWN.search(claim)))


def names_of(paper: Paper) -> list[str]:
    """What a paper goes by. A file's name cannot hold a DOI's slash, so punctuation does not count."""
    title = _letters(paper.title)
    return [
        paper.pmid,
        *[f"doi {words(paper.doi or '')}"] * bool(paper.doi),
        *[title] * (len(title) >= _DISTINCT_TITLE),
    ]


def is_text_of(document: Document, paper: Paper) -> bool:
    """Whether it is the paper itself. An id from running text counts only if the paper's title is there too."""
    ours = document.paper
    if ours.pmid != paper.pmid:
        two_pmids = ours.pmid.isdigit() and paper.pmid.isdigit()
        two_dois = ours.doi and paper.doi and words(ours.doi) != words(paper.doi)
        if two_pmids or two_dois or set(names_of(ours)).isdisjoint(names_of(paper)):
            return False
    is_sure = document.named or not document.front or ours.title == paper.title
    return is_sure or _letters(paper.title)[:60] in _letters(document.front)


def _letters(text: str) -> str:
    return words(text).replace(" ", "")
