"""PubMed's own formats: XML, and MEDLINE text (.nbib).

ElementTree reads the XML, since it never fetches a DTD and so takes whichever year's NLM names.
"""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from Bio import Medline

from tools.literature.formats.fields import DASH, make_paper
from tools.records.knowledge import Paper

_NOTICES = {
    "RIN": "RetractionIn",
    "ROF": "RetractionOf",
    "RRI": "RetractedandRepublishedIn",
    "ECI": "ExpressionOfConcernIn",
    "ECF": "ExpressionOfConcernFor",
    "EIN": "ErratumIn",
    "EFR": "ErratumFor",
}
_TAG = re.compile(rf"([A-Z]{{2,4}}){DASH}(.*)")


def parse_xml(text: str) -> list[Paper]:
    """The file may hold several replies, one after another."""
    documents = re.split(r"(?=<\?xml )|(?<=</PubmedArticleSet>)", text)
    try:
        roots = [fromstring(document) for document in documents if document.strip()]
    except ParseError as error:
        raise ValueError(f"expected whole PubMed XML, but found {error}") from None
    return [article_to_paper(article) for root in roots for article in articles(root)]


def articles(root: Element) -> list[Element]:
    return [node for node in (root, *root) if node.tag in ("PubmedArticle", "PubmedBookArticle")]


def article_to_paper(article: Element) -> Paper:
    def first(*paths: str) -> str | None:
        return next(filter(None, (_text(article.find(path)) for path in paths)), None)

    def every(path: str) -> list[str]:
        return [_text(node) for node in article.iterfind(path)]

    parts = [(node.get("Label"), _text(node)) for node in article.iterfind(".//Abstract/AbstractText")]
    authors = article.findall("*/Article/AuthorList/Author") or article.findall("BookDocument/AuthorList/Author")
    return make_paper(
        pmid=first("*/PMID"),
        title=first(".//ArticleTitle", ".//VernacularTitle", ".//BookTitle"),
        abstract=" ".join(f"{label}: {text}" if label else text for label, text in parts if text),
        date=first(".//PubDate/Year", ".//PubDate/MedlineDate", ".//ArticleDate/Year"),
        journal=first(".//Journal/Title", ".//BookTitle"),
        volume=first(".//JournalIssue/Volume"),
        issue=first(".//JournalIssue/Issue"),
        pages=first(".//Pagination/MedlinePgn", ".//Pagination/StartPage"),
        doi=first("*/ArticleIdList/ArticleId[@IdType='doi']", ".//ELocationID[@EIdType='doi']"),
        authors=map(_author, authors),
        mesh=every(".//MeshHeading/DescriptorName"),
        publication_types=every(".//PublicationType"),
        notices=[node.get("RefType", "") for node in article.iterfind(".//CommentsCorrections[@RefType!='Cites']")],
    )


def _author(author: Element) -> str:
    names = (author.findtext("LastName"), author.findtext("ForeName") or author.findtext("Initials"))
    return ", ".join(filter(None, names)) or _text(author.find("CollectiveName"))


def _text(node: Element | None) -> str:
    """The text without its inline markup or MathML tags."""
    return "" if node is None else " ".join("".join(node.itertext()).split())


def parse_medline(text: str) -> list[Paper]:
    """Where exports were joined, a record may start at the end of another's last line."""
    records = re.split(rf"^(?=PMID{DASH})|(?=PMID- \d+ *$)", text, flags=re.M)[1:]
    if merged := next((record for record in records if len(re.findall(rf"^TI{DASH}", record, re.M)) > 1), None):
        raise ValueError(
            f"expected each record to start with its PMID, found two titles under {merged.splitlines()[0]}"
        )
    return [_medline_paper(Medline.read(_regular_lines(record))) for record in records]


def _regular_lines(record: str) -> list[str]:
    """Biopython goes by column, and an editor or a mail program may have moved them."""
    tagged = ((_TAG.fullmatch(line), line) for line in map(str.rstrip, record.split("\n")) if line)
    return [f"{tag[1]:<4}- {tag[2]}" if tag else f"      {line.lstrip()}" for tag, line in tagged]


def _medline_paper(record: dict) -> Paper:
    identifiers = " ".join([*record.get("AID", []), record.get("LID", "")])
    return make_paper(
        pmid=record.get("PMID"),
        title=record.get("TI") or " ".join(record.get("BTI", [])),
        abstract=record.get("AB"),
        date=record.get("DP"),
        journal=record.get("JT") or record.get("TA"),
        volume=record.get("VI"),
        issue=record.get("IP"),
        pages=record.get("PG"),
        doi=next(iter(re.findall(r"(\S+) \[doi\]", identifiers)), None),
        authors=record.get("FAU") or record.get("AU", []),
        mesh=record.get("MH", []),
        publication_types=record.get("PT", []),
        notices=[name for tag, name in _NOTICES.items() if tag in record],
    )
