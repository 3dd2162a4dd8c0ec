"""A paper as a BibTeX entry, which LaTeX sets with no package."""

import re
import unicodedata
from collections.abc import Iterator

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from graph.report.phrases import pubmed_link
from tools.records.knowledge import Paper

_OURS = {
    "{": r"\textbraceleft",  # BibTeX counts braces even where they are escaped
    "}": r"\textbraceright",
    '"': "''",
    "\u2010": "-",
    "\u025b": r"\ensuremath{\varepsilon}",
}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, {ord(k): v for k, v in _OURS.items()}), "defaults"],
    replacement_latex_protection="braces-almost-all",  # by which BibTeX sorts an accented letter as a letter
    unknown_char_policy=lambda char: char * char.isalnum(),  # another script is kept, and an ornament is not
    unknown_char_warning=False,
)
_SUFFIX = r"Jr\.?|Sr\.?|\d(?:nd|rd|th)"
_INITIALS_LAST = re.compile(rf"([^,]*[^,A-Z][^,]*?),? ((?:[A-Z]\.?-?){{1,4}})(?:,? ({_SUFFIX}))?")
_GROUP = re.compile(
    r"\b(?:and|of|for|the|group|consortium|initiative|study|team|network|investigators|project|collaborat\w+|society"
    r"|committee|cent(?:er|re)|institute|cam-?can)\b",
    re.I,
)


def entry(paper: Paper) -> str:
    real, invented = pubmed_link(paper.pmid), paper.pmid.startswith("demo:")
    fields = {
        "author": " and ".join(_name(name) for listed in paper.authors for name in _people(listed)),
        "title": f"{{{_latex(paper.title)}}}",
        "journal": _latex(paper.journal),
        "year": paper.year,
        "volume": _latex(paper.volume),
        "number": _latex(paper.issue),
        "pages": re.sub(" ?-+ ?", "--", _latex(re.sub("[\u2013\u2014]", "-", paper.pages or ""))),
        "doi": re.sub(r"[{}\\\s]", "", paper.doi or ""),
        "pmid": real and paper.pmid,
        "url": real,
        "note": invented and "Invented for practice. This is not a real paper.",
    }
    fields["key"] = not fields["author"] and _latex(paper.title[:40])  # what an entry without authors is sorted by
    key = f"pmid{paper.pmid}" if real else re.sub(r"[^A-Za-z0-9]+", "-", paper.pmid)
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    is_article = fields["author"] and paper.journal and paper.year and not invented
    if paper.journal and not is_article:
        body += f"  howpublished = {{{fields['journal']}}},\n"
    return f"@{'article' if is_article else 'misc'}{{{key},\n{body}}}\n"


def _people(listed: str) -> Iterator[str]:
    """Some sources give all authors as one."""
    parts = [part.strip() for part in re.split(rf",(?! ?(?:{_SUFFIX})(?:,|$))", listed.strip(" ,")) if part.strip()]
    are_people = all(_INITIALS_LAST.fullmatch(part) for part in parts[:2])
    yield from parts if are_people or (len(parts) > 2 and not _GROUP.search(listed)) else [", ".join(parts)]


def _name(name: str) -> str:
    """PubMed's "Smith JA" would be read as a Mr JA, and a consortium as a person."""
    if re.fullmatch(r"et al\.?", name):
        return "others"
    if _GROUP.search(name):
        return f"{{{_latex(name)}}}"
    if person := _INITIALS_LAST.fullmatch(name):
        initials = " ".join(f"{letter}." for letter in person[2] if letter.isalpha())
        return ", ".join(_latex(part) for part in (person[1], person[3], initials) if part)
    return _latex(name)


def _latex(text: str | None) -> str:
    return _ENCODER.unicode_to_latex(" ".join(unicodedata.normalize("NFKC", text or "").split()))
