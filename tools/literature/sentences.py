"""A paper as numbered sentences. Readers point at numbers, so every quote is verbatim by construction."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

from tools.records.knowledge import Paper, Section

_ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_ONES += ["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
NUMBER_WORDS = {word: n for n, word in enumerate(_ONES, 1)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}

_SECTION = (
    r"(?:background|introduction|objectives?|aims?|purpose|methods?|materials|design|setting|participants|subjects"
    r"|measurements|results?|findings|discussion|conclusions?|interpretation|significance)"
)
_LABEL = re.compile(rf"(?:[A-Z][A-Z,&/ -]{{3,48}}|(?i:{_SECTION}(?:(?: and | & |/)\w+)?)):\s+")
_BOUNDARY = re.compile(
    r"""[.?!]["'\u201d\u2019)\]]*(?P<gap>\s+)(?=["'\u201c\u2018(\[]?(?:[A-Z0-9À-Þ]|[a-z]{1,4}-?[A-Z]))"""
    r"|(?<=[a-z]{3})\.(?P<glued>)(?=[A-Z][a-z]+ |[A-Z]{6,})"  # exports sometimes lose the space
    rf"|(?P<line>\s*\n\s*)(?={_LABEL.pattern})"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.\s?g|i\.\s?e|vs|v\.s|et al|cf|viz|approx|ca|incl|resp|[Ff]igs?|[Ee]qs?|[Rr]efs?|Nos?|Drs?|Prof|St"
    r"|U\.S|U\.K|[Ss]\.[DdEe]|[Vv]ol|pp)|(?:^|\(|[A-Z]\. ?)[A-Z])\.$"
)


class Line(NamedTuple):
    """A sentence, or a row of a table. It is a verbatim slice, from `start`, of one block of the paper."""

    number: int
    text: str
    section: Literal["title", "abstract"] | Section
    heading: str
    block: int  # 0 is the title, 1 the abstract, and the rest are passages
    start: int

    @property
    def place(self) -> str | None:
        """Where in a full text it stands, in words. None for the title and the abstract."""
        if self.block < 2:
            return None
        if self.section == "table":
            return self.heading or "Table"
        name = self.section.capitalize()
        return f"{name}: {self.heading}" if self.heading and name.lower() not in self.heading.lower() else name


@lru_cache(maxsize=8192)
def numbered(paper: Paper) -> tuple[Line, ...]:
    """The title is line 0. The abstract follows, with each label on its first sentence, and then any passages."""
    lines = [Line(0, paper.title.strip(), "title", "", 0, 0)]
    parts = [("abstract", ""), *((one.section, one.heading) for one in paper.passages)]
    for block, (text, (section, heading)) in enumerate(zip(_blocks(paper)[1:], parts, strict=True), start=1):
        end = 0
        for piece in text.splitlines() if section == "table" else split_sentences(text):
            start = text.index(piece, end)
            end = start + len(piece)
            lines.append(Line(len(lines), piece, section, heading, block, start))  # type: ignore[arg-type]
    return tuple(lines)


def sentences(paper: Paper) -> tuple[str, ...]:
    return tuple(line.text for line in numbered(paper))


def passage(paper: Paper, numbers: Collection[int]) -> str | None:
    """The verbatim text from the first to the last of these sentences, or None if there is no such sentence.

    Blocks are not one text, so only the last block that is cited is quoted: the title only when it stands alone.
    """
    lines = numbered(paper)
    if not numbers or not all(0 <= number < len(lines) for number in numbers):
        return None
    last = lines[max(numbers)]
    if last.section == "table":
        return last.text  # the rows above it are other results
    start = min(lines[number].start for number in numbers if lines[number].block == last.block)
    return _blocks(paper)[last.block][start : last.start + len(last.text)]


def sentences_holding(quote: str, paper: Paper) -> tuple[int, ...]:
    """The sentences that hold a quote, by preference the abstract's. Only its spacing may differ from the paper's."""
    pattern, blocks = re.compile(r"\s+".join(map(re.escape, quote.split())) or "(?!)"), _blocks(paper)
    for block in (*range(1, len(blocks)), 0):
        if found := pattern.search(blocks[block]):
            lines = (line for line in numbered(paper) if line.block == block and line.start < found.end())
            return tuple(line.number for line in lines if found.start() < line.start + len(line.text))
    return ()


def _blocks(paper: Paper) -> list[str]:
    return [paper.title.strip(), paper.abstract or "", *(one.text for one in paper.passages)]


def without_label(sentence: str) -> str:
    """The sentence without a leading section label such as "RESULTS: "."""
    label = _LABEL.match(sentence)
    return sentence[label.end() :] if label else sentence


def split_sentences(text: str) -> tuple[str, ...]:
    pieces, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        end, after = boundary.span(boundary.lastgroup or 0)
        if not _ABBREVIATION.search(text[max(start, end - 12) : end]):
            pieces.append(text[start:end].strip())
            start = after
    pieces.append(text[start:].strip())
    return tuple(piece for piece in pieces if piece)
