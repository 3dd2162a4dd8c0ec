"""A paper as plain text, or as the text of a PDF. Its headings say where its sections are."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tools.literature.formats.fields import make_paper
from tools.literature.full_text.document import (
    HEADINGS,
    SECTION_NUMBER,
    Document,
    Part,
    part_named,
    passages_of,
    reports_others,
    within_limit,
)
from tools.literature.sentences import split_sentences
from tools.records.knowledge import Passage

MOST_PAGES = 300
_FEWEST_CHARACTERS = 200  # a page, on average. A scan has none, or only the publisher's stamp.
_FRONT, _LONGEST_ABSTRACT, _LONGEST_HEADING, _LONGEST_TITLE = 12_000, 3000, 150, 300

_LONGEST_CAPTION = 400

_CAPTION = re.compile(
    r"((?:Table|TABLE|Fig(?:ure|\.)?|FIGURE) ?(?:S?\d+[a-dA-D]?|[IVX]{1,4}))(?:$|[.:|] ?| (?=[A-Z|(]))(.*)"
)
# Where line breaks were lost, a heading stands between the end of one sentence and the capital of the next.
_RUN_IN = re.compile(
    rf"(?<=[.)\]\d] )(?=[A-Z])((?i:{'|'.join(HEADINGS[part] for part in ('methods', 'results', 'discussion'))})"
    r"|Introduction|References|Acknowledge?ments?|Table \d+\.?|Figure \d+\.?) (?=[A-Z]|\d[\d.]* +[A-Z]|\d\.\d)"
)
_NOT_THE_ABSTRACT = re.compile(
    r"\u00a9|@|https?:|\bdoi\b|\b(?:licen[sc]e[ds]?|copyright|creative commons|text mining"
    r"|correspond(?:ing author|ence)"
    r"|department|universit\w+|institute|funders?|funding|grant|competing|conflicts?|manuscript|key ?words"
    r"|publisher)\b",
    re.I,
)
_ABSTRACT_LABEL = (
    r"^\W*(?=(?i:background|objective|aim|purpose|method|material|result|conclusion))([A-Za-z /&]{3,35}):?$"
)
_NOT_THE_TITLE = re.compile(
    r"\bjournal\b|contents lists|\bvol\b|\d{4}\)|, \d{4}$|\d{4}-\d{3}|\w\. and \w+, |^(?:.* and .*, ){2}", re.I
)
_IDENTIFIER = re.compile(r"\bPMID:? ?(?P<pmid>\d{1,9})\b|\b(?P<doi>10\.\d{4,9}/[^\s\"<>]*[^\s\"<>.,;)\]])")
_OF_ANOTHER = re.compile(
    r"\b(?:comment\w*|reply|response|erratum|correction|corrigendum|see|et al|data|code|refers?|related)\b.*"
    r"|[(\[][^)\]]*$",
    re.I,
)


class _Block(NamedTuple):
    text: str
    is_heading: bool = False


def parse_pdf(data: bytes) -> Document:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MOST_PAGES:
                raise ValueError(f"expected at most {MOST_PAGES} pages, found {len(pdf)}")
            pages, about = [page.get_textpage().get_text_range() for page in pdf], pdf.get_metadata_dict()
    except pypdfium2.PdfiumError as error:
        raise ValueError(f"expected a PDF that opens, but it is damaged or needs a password ({error})") from None
    if sum(len(page.strip()) for page in pages) < _FEWEST_CHARACTERS * max(len(pages), 1):
        raise ValueError("expected a PDF with text, found scanned pages. Run OCR on it")
    # PDFium marks a hyphen at the end of a line. It stays where the paper writes the word with one.
    whole = "".join(pages)
    text = re.sub(
        r"(\w*)[\ufffe\x02](\w*)",
        lambda word: hyphenated if (hyphenated := f"{word[1]}-{word[2]}") in whole else word[1] + word[2],
        _without_running_heads(pages),
    )
    title = about.get("Title", "")
    return parse_text(text, title if _is_title(title) else "", f"{about.get('Subject', '')}\n{pages[0]}")


def parse_text(text: str, title: str = "", first_page: str = "") -> Document:
    lines = _lines(within_limit(text))
    parts = [(number, part) for number, line in enumerate(lines) if (part := _part(line))]
    # A structured abstract has headings too, so the body starts at its introduction, where it has one.
    named = {part: number for number, part in reversed(parts) if lines[number].lower().strip("# ") != "background"}
    start = named.get("introduction", _body_start(lines, parts))
    front = lines[:start]
    pmid, doi = _own_ids(first_page or "\n".join(front)[:_FRONT])
    years = re.findall(r"(?<![\d./-])(?:19[89]|20[0-4])\d(?![\d/-]|\.\d)", " ".join(front)[:_FRONT])
    paper = make_paper(
        pmid=pmid,
        title=title or _title(front, doi),
        abstract=_abstract(front[named["abstract"] + 1 :] if named.get("abstract", start) < start else front),
        date=max(years, default=None),
        doi=doi,
        notices=["RetractionIn"] * bool(re.search(r"\bRETRACTED\b|article has been retracted", text[:_FRONT])),
    )
    return Document(paper, tuple(_passages(lines[start:])), " ".join(text.split()), front=text[:_FRONT])


def _without_running_heads(pages: list[str]) -> str:
    """The first and last lines of a page are dropped where, but for their numbers, other pages have them too."""
    lines = [page.splitlines() for page in pages]
    margins = Counter(shape for page in lines for shape in {re.sub(r"[\d ]", "", one) for one in page[:2] + page[-2:]})
    return "\n".join(
        line
        for page in lines
        for number, line in enumerate(page)
        if 2 <= number < len(page) - 2 or margins[re.sub(r"[\d ]", "", line)] < 3
    )


def _lines(text: str) -> list[str]:
    lines = [" ".join(line.split()) for line in text.splitlines()]
    if not any(_part(line) in ("methods", "results") for line in lines):
        broken = (" ".join(line.split()) for line in re.split(r"\n| {4,}", text))
        lines = [piece.strip() for line in broken for piece in _RUN_IN.split(line)]
    return lines


def _part(line: str) -> Part | None:
    is_heading = len(line) < 60 and not line[:1].islower() and not re.fullmatch(r"[A-Z][a-z]+\.", line)
    return part_named(line.strip("#*_ ")) if is_heading else None


def _body_start(lines: list[str], parts: list[tuple[int, Part]]) -> int:
    """With no introduction, the first heading of methods or results that the paper does not have again."""
    last = {part: number for number, part in parts if part in ("methods", "results")}
    return min(last.values(), default=len(lines))


def _blocks(lines: list[str]) -> Iterator[_Block]:
    """Paragraphs, and the short lines between them. A line that stops in mid-sentence runs on into the next."""
    paragraph = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        runs_on = bool(following) and not (following[0].isupper() and line.endswith((".", "?", "!")))
        is_short = len(line) <= _LONGEST_HEADING and not line.endswith((".", ","))
        is_marked = _part(line) or line.startswith("#") or _CAPTION.match(line)
        is_numbered = re.match(rf"{SECTION_NUMBER} [A-Z]", line) and is_short and not following[:1].islower()
        stands_alone = is_short and (not following or (following[0].isupper() and 2 * len(line) < len(following)))
        if is_marked or is_numbered or (stands_alone and not paragraph):
            yield from filter(lambda block: block.text, (_Block(paragraph), _Block(line.strip("#* "), True)))
            paragraph = ""
        elif not (paragraph := f"{paragraph}\n{line}".strip()) or not runs_on:
            yield from [_Block(paragraph)] * bool(paragraph)
            paragraph = ""


def _passages(lines: list[str]) -> Iterator[Passage]:
    """A caption interrupts its section. A figure's is one paragraph, and a table goes on until prose resumes."""
    part: Part | None = None
    heading, caption = "", ""
    cells: list[str] = []
    for text, is_heading in (*_blocks(lines), _Block("References", True)):
        named, opens = (_part(text), _CAPTION.match(text)) if is_heading else (None, None)
        if caption and (named or opens or (cells and part in ("methods", "results") and _is_prose(text))):
            yield from passages_of("table", caption, _rows(cells))
            caption, cells = "", []
        if opens:
            caption = text
        elif named:
            part, heading = named, text
        elif caption and not caption.lower().startswith("table"):
            label, _, begun = _CAPTION.match(caption).group(1, 0, 2)  # type: ignore[union-attr]
            yield from passages_of("results", label, f"{begun} {text}")
            caption = ""
        elif caption and not cells and len(text) > _LONGEST_CAPTION and part == "results":  # its end is not marked
            yield from passages_of(part, heading, f"{caption} {text}")
            caption = ""
        elif caption and not cells and _CAPTION.fullmatch(caption)[2] == "" and len(text) <= _LONGEST_CAPTION:  # type: ignore[index]
            caption += f" {' '.join(text.split())}"
        elif caption:
            cells += text.split("\n")
        elif is_heading:
            heading = text
            if part == "introduction" and re.search(r"(?i)\b(?:participants|subjects|acquisition)$", text):
                part = "methods"
        elif part in ("methods", "results", "discussion"):
            yield from passages_of(part, heading, text)


def _is_prose(text: str) -> bool:
    words = text.split()
    return len(words) > 40 and sum(word.isalpha() for word in words) > 0.65 * len(words)


def _rows(cells: list[str]) -> str:
    """Text keeps no rows, but a row ends in numbers and the next starts with a name."""
    return re.sub(r"(\d[)*]* [-\u2212\u2013<(]?[\d.]+[)*]*) (?=[A-Za-z]{2}|[LR]\b)", "\\1\n", " ".join(cells))


def _abstract(front: list[str]) -> str:
    """The first run of prose in the front matter, up to where it first cites a paper."""
    labelled = (re.sub(_ABSTRACT_LABEL, lambda label: f"{label[1].upper()}: ", line) for line in front)
    text = "\n".join(" ".join(block.text.split()) for block in _blocks(list(labelled)))
    text = re.sub(r"(?m)^([A-Z /&]+:)\n", "\\1 ", text)
    lines = re.sub(r"https?://\S+(?: \))?", "\\g<0>\n", text[:_FRONT]).splitlines()

    def is_prose(sentence: str) -> bool:
        lower = sum(word.islower() for word in sentence.split())
        cites = reports_others(sentence) and re.search(r"\d{4}|\[", sentence)
        is_whole = sentence.endswith((".", "?")) and "\u2022" not in sentence
        return is_whole and lower > len(sentence.split()) / 2.5 and not (cites or _NOT_THE_ABSTRACT.search(sentence))

    sentences = [sentence for line in lines for sentence in split_sentences(line)]
    runs = [list(run) for prose, run in groupby(sentences, is_prose) if prose]
    abstract = ""
    for sentence in next((run for run in runs if len(run) > 2), max(runs, key=len, default=[])):
        if len(abstract + sentence) > _LONGEST_ABSTRACT or re.search(r"[a-z](?: \d{1,2})+ \.$", sentence):
            break
        abstract += f" {sentence}"
    return abstract


def _title(front: list[str], doi: str | None) -> str:
    """The line under a heading "Title", or else the first that reads as one, after any journal and its ids."""
    lines = [line.strip("#* ") for line in front if line]
    for marker in (r"(?i:title):?$", r"(?i:[\w ]{0,20}article)$"):
        if marked := next((n for n, line in enumerate(lines[:60]) if re.match(marker, line)), 0):
            lines = lines[marked + 1 :]
            break
    # With no line breaks, it runs from the type of article to the first author's name and affiliation.
    run_in = re.search(r" Article (.{20,250}?)(?: [A-Z]\S+){2,3} (?:\S+@\S+ )?(?:\d|[a-c*]) ", " ".join(lines)[:1000])
    titles = (re.sub(r"(?i)^title: ", "", line) for line in lines[:20] if _is_title(line))
    return run_in[1] if run_in else next(titles, "")


def _is_title(line: str) -> bool:
    has_small_word = re.search(r"(?i) (?:of|in|the|and|with|for|on|an?|to|across|between|from|during) ", line)
    is_long_enough = len(line.split()) > (3 if has_small_word else 5) and len(line) < _LONGEST_TITLE
    return is_long_enough and not (_NOT_THE_TITLE.search(line) or _NOT_THE_ABSTRACT.search(line))


def _own_ids(front: str) -> tuple[str | None, str | None]:
    """The first PMID and DOI that stand by themselves, and not in a sentence or a reference about another work."""
    front = re.split(rf"(?im)^\W*(?:{SECTION_NUMBER} )?(?:references|bibliography)\W*$", front)[0]
    found: dict[str | None, str] = {}
    for match in _IDENTIFIER.finditer(front):
        before = front[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]
        in_prose = len(re.findall(r"(?<!\S)[a-z]{2,}(?!\S)", before)) > 4
        if not (in_prose or _OF_ANOTHER.search(before)):
            found.setdefault(match.lastgroup, match[match.lastgroup or 0])
    return found.get("pmid"), found.get("doi")
