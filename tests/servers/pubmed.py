"""A stand-in for the E-utilities, over papers that a test supplies."""

import re
from functools import cache
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from tests.servers.loopback import Loopback, Reply

# A year whose DTD no library ships: a parser that fetched it would be stopped by the tests' network block.
DOCTYPE = '<?xml version="1.0" ?>\n<!DOCTYPE PubmedArticleSet SYSTEM "pubmed_990101.dtd">\n'


def form_of(request):
    return dict(parse_qsl(request.body.decode()))


def article_xml(paper):
    def each(template, values):
        return "".join(template.format(escape(str(value))) for value in values if value)

    authors = "".join(
        "<Author><LastName>{0}</LastName><ForeName>{2}</ForeName></Author>".format(*escape(name).partition(", "))
        for name in paper.authors
    )
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="1">{paper.pmid}</PMID><Article><Journal><JournalIssue>'
        f"<PubDate>{each('<Year>{}</Year>', [paper.year])}</PubDate></JournalIssue>"
        f"{each('<Title>{}</Title>', [paper.journal])}</Journal><ArticleTitle>{escape(paper.title)}</ArticleTitle>"
        + each("<Abstract><AbstractText>{}</AbstractText></Abstract>", [paper.abstract])
        + f"<AuthorList>{authors}</AuthorList><PublicationTypeList>"
        + each("<PublicationType>{}</PublicationType>", paper.publication_types)
        + "</PublicationTypeList></Article><CommentsCorrectionsList>"
        + each('<CommentsCorrections RefType="{}"><PMID>1</PMID></CommentsCorrections>', paper.notices)
        + "</CommentsCorrectionsList><MeshHeadingList>"
        + each("<MeshHeading><DescriptorName>{}</DescriptorName></MeshHeading>", paper.mesh)
        + "</MeshHeadingList></MedlineCitation><PubmedData><ArticleIdList>"
        + each('<ArticleId IdType="doi">{}</ArticleId>', [paper.doi])
        + "</ArticleIdList></PubmedData></PubmedArticle>"
    )


def article_set(articles):
    return f"{DOCTYPE}<PubmedArticleSet>\n{''.join(articles)}\n</PubmedArticleSet>\n"


def search_result(pmids, count=None, more=""):
    ids = "".join(f"<Id>{pmid}</Id>" for pmid in pmids)
    return f"<eSearchResult><Count>{count or len(pmids)}</Count><IdList>{ids}</IdList>{more}</eSearchResult>"


class PubMedServer(Loopback):
    """Like the real one, it gives 20 hits unless asked for more, and ignores a lone `maxdate`."""

    def __init__(self, papers):
        super().__init__()
        self.papers = {paper.pmid: paper for paper in papers}
        self.pmc = {}  # JATS by PMC id
        self.links = {"pubmed_pmc_refs": {}, "pubmed_pmc": {}}  # PMC ids by PMID

    def _links(self, pmids):
        sets = (
            f"<LinkSetDb><LinkName>{name}</LinkName>"
            + "".join(f"<Link><Id>{linked[pmid]}</Id></Link>" for pmid in pmids if pmid in linked)
            + "</LinkSetDb>"
            for name, linked in self.links.items()
        )
        return f"<eLinkResult><LinkSet>{''.join(sets)}</LinkSet></eLinkResult>"

    def forms(self, utility):
        return [form_of(request) for request in self.requests if utility in request.path]

    def answer(self, request):
        form = form_of(request)
        if "elink" in request.path:
            return Reply(self._links(form["id"].split(",")))
        if form["db"] == "pmc":
            return Reply(
                f"<pmc-articleset>{''.join(self.pmc[pmcid] for pmcid in form['id'].split(','))}</pmc-articleset>"
            )
        if "efetch" in request.path:
            return Reply(article_set(article_xml(self.papers[p]) for p in form["id"].split(",") if p in self.papers))
        last_year = int(form["maxdate"][:4]) if {"mindate", "maxdate"} <= form.keys() else 9999
        hits = [p.pmid for p in self.papers.values() if _matches(form["term"], p) and (p.year or 0) <= last_year]
        translation = f"<QueryTranslation>{escape(form['term'])}</QueryTranslation>"
        return Reply(search_result(hits[: int(form.get("retmax", 20))], len(hits), translation))


def _matches(term, paper):
    return all(any(f" {phrase} " in _text(paper) for phrase in phrases) for phrases in _clauses(term))


@cache
def _clauses(term):
    return [re.findall(r'"?([\w ]+)"?\[', clause.replace(" OR ", "|")) for clause in term.split(" AND ")]


@cache
def _text(paper):
    return " ".join(["", *re.findall(r"\w+", f"{paper.title} {paper.abstract} {paper.mesh}".lower()), ""])
