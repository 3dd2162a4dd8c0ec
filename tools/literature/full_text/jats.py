"""JATS and the NLM formats before it, as PubMed Central, Europe PMC and publishers give them."""

import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree.ElementTree import Element, ParseError, XMLParser, fromstring

from tools.literature.formats.fields import make_paper
from tools.literature.full_text.document import CITATION, Document, Part, part_named, passages_of, within_limit
from tools.records.knowledge import Passage

_TYPES = {
    "review-article": "Review",
    "systematic-review": "Review",
    "correction": "Published Erratum",
    "retraction": "Retraction Notice",
    "expression-of-concern": "Expression of Concern",
    "editorial": "Editorial",
    "article-commentary": "Comment",
    "case-report": "Case Reports",
}
_NOTICES = {"retraction-forward": "RetractionIn", "correction-forward": "ErratumIn"}
_FLOATS = ("table-wrap", "fig")
_UNREAD = (*_FLOATS, "supplementary-material", "tex-math", "boxed-text", "disp-quote", "fn")
_BLOCKS = ("p", "title", "label", "sec", "break", "list-item")


def parse_jats(data: bytes) -> list[Document]:
    parser = XMLParser()
    parser.entity.update({name.rstrip(";"): text for name, text in html5.items()})  # the DTD's, which is not fetched
    try:
        return list(map(parse_article, articles(fromstring(data.lstrip(), parser))))
    except ParseError as error:
        raise ValueError(f"expected whole XML, found {error}") from None


def articles(root: Element) -> list[Element]:
    """Each article under `root`. Its reviews and replies are sub-articles, and are not read."""
    for node in root.iter():
        node.tag = node.tag.rpartition("}")[2]
    return [article for article in root.iter("article") if article.find("front") is not None]


def parse_article(article: Element) -> Document:
    def first(path: str) -> str:
        return _text(article.find(f"front/{path}")).replace(CITATION, "")

    abstracts = sorted(article.iterfind("front/article-meta/abstract"), key=lambda node: "abstract-type" in node.attrib)
    names = article.iterfind("front/article-meta/contrib-group/contrib[@contrib-type='author']/name")
    related = (node.get("related-article-type", "") for node in article.iterfind("front//related-article"))
    paper = make_paper(
        pmid=first("article-meta/article-id[@pub-id-type='pmid']"),
        title=first("article-meta/title-group/article-title"),
        abstract=" ".join(_abstract(abstracts[0])).replace(CITATION, "") if abstracts else None,
        date=first("article-meta/pub-date/year"),
        journal=first("journal-meta//journal-title"),
        doi=first("article-meta/article-id[@pub-id-type='doi']"),
        volume=first("article-meta/volume"),
        issue=first("article-meta/issue"),
        pages="-".join(filter(None, (first("article-meta/fpage"), first("article-meta/lpage")))),
        authors=(f"{name.findtext('surname', '')}, {name.findtext('given-names', '')}" for name in names),
        publication_types=[_TYPES.get(article.get("article-type", ""), "")],
        notices=(_NOTICES.get(kind, "") for kind in related),
    )
    text = within_limit(_text(article.find("body")).replace(CITATION, ""))
    body = [node for node in article if node.tag in ("body", "back", "floats-group", "floats-wrap")]
    return Document(paper, tuple(passage for node in body for passage in _passages(node, None, "")), text)


def _abstract(node: Element) -> Iterator[str]:
    """A structured abstract keeps its labels, as PubMed writes them."""
    for child in node:
        if child.tag == "sec":
            label = _text(child.find("title")).rstrip(":.").upper()
            yield f"{label}: " * bool(label) + " ".join(_abstract(child))
        elif child.tag == "p":
            yield _text(child)


def _passages(node: Element, part: Part | None, heading: str, in_paragraph: bool = False) -> Iterator[Passage]:
    for child in node:
        if child.tag == "sec":
            title = _text(child.find("title"))
            typed = part_named(child.get("sec-type", "").replace("|", " and "))
            inner = part if part in ("methods", "discussion") else None
            yield from _passages(child, part_named(title) or inner or typed or part, title or heading)
        elif child.tag in _FLOATS:
            yield from _float(child) if part not in ("introduction", "discussion") else ()
        elif child.tag not in (*_UNREAD, "ref-list", "ack"):
            if child.tag == "p" and part in ("methods", "results", "discussion") and not in_paragraph:
                yield from passages_of(part, heading, _text(child))
            yield from _passages(child, part, heading, in_paragraph or child.tag == "p")


def _float(node: Element) -> Iterator[Passage]:
    """A figure's caption, or a table's rows with tabs between the cells. A table that is an image has no rows."""
    label, caption = _text(node.find("label")), _text(node.find("caption"))
    if node.tag == "fig":
        yield from passages_of("results", label or "Figure", caption)
    elif rows := ["\t".join(map(_text, row)) for row in node.iter("tr")]:
        notes = _text(node.find("table-wrap-foot"), unread=()).replace(CITATION, "")
        yield from passages_of("table", f"{label or 'Table'} {caption}", "\n".join([*rows, notes]))


def _text(node: Element | None, unread: tuple[str, ...] = _UNREAD) -> str:
    def pieces(element: Element) -> Iterator[str]:
        yield element.text or ""
        for child in element:
            if child.tag not in unread:
                yield from pieces(child)
            yield CITATION * (child.get("ref-type") == "bibr") + " " * (child.tag in _BLOCKS) + (child.tail or "")

    text = "" if node is None else " ".join("".join(pieces(node)).split())
    return re.sub(rf"([.?!])([\d,\u2013-]*\d{CITATION}[\d,\u2013{CITATION}-]*)(?= )", rf"{CITATION}\1", text)
