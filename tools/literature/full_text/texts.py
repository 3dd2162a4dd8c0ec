"""Full texts as the agent uses them: searched beside the abstracts, shown to a reader, and recorded only as quotes."""

import logging
from collections.abc import Sequence
from datetime import date

from tools.literature.concepts import AGEING, CONNECTIVITY, DEVELOPMENT
from tools.literature.corpus import Matcher
from tools.literature.embedding import NOT_HEALTHY_PEOPLE
from tools.literature.full_text.folder import Folder
from tools.literature.full_text.passages import choose_passages
from tools.literature.full_text.pmc import PubMedCentral
from tools.literature.query import Clause, Matches, Query, Source
from tools.literature.screen import NOTHING_ON_AGE, irrelevance
from tools.literature.sentences import numbered, passage
from tools.literature.validation import addresses_the_reader, is_after
from tools.records.inquiry import Reading
from tools.records.knowledge import Paper, Passage

log = logging.getLogger(__name__)

MOST_FROM_PMC = 1000  # papers on connectivity and age whose full text is looked for, for each stage of life
WITHHELD = "(Not recorded, since it holds passages of a full text.)"


class FullTexts:
    """The full texts of a folder, or of PubMed Central."""

    def __init__(self, origin: Folder | PubMedCentral) -> None:
        self.origin = origin
        self._shown: dict[Paper, Paper] = {}

    def fetch(self, papers: Sequence[Paper]) -> None:
        """Download, in few requests, the texts of those papers that may be on the subject."""
        if isinstance(self.origin, PubMedCentral):
            self.origin.fetch([paper for paper in papers if _may_hold_findings(paper)])

    def shown(self, paper: Paper, whole: bool = False) -> Paper:
        """The paper with its chosen passages, or with all of them, among which to find a user's quotes."""
        document = self.origin.document_of(paper)
        if document is None or whole:
            return paper.model_copy(update={"passages": document.passages}) if document else paper
        if paper not in self._shown:
            chosen = choose_passages(document)
            if _gives_instructions(chosen):
                log.warning(
                    "The full text of %s gives instructions to a reader, so only its abstract is read.", paper.pmid
                )
                chosen = ()
            self._shown[paper] = paper.model_copy(update={"passages": chosen})
        return self._shown[paper]


class FullTextSource:
    """A source, to whose matches it adds the papers whose results match: an abstract names few of a paper's pairs."""

    def __init__(self, source: Source, texts: FullTexts, cutoff: date | None) -> None:
        self.name = f"{source.name}, {texts.origin.name}"
        self._source, self._texts, self._cutoff = source, texts, cutoff
        self._matchers: dict[Clause | None, tuple[Matcher, dict[str, Paper]]] = {}

    def match(self, query: Query, wanted: int) -> Matches:
        matches = self._source.match(query, wanted)
        is_folder = isinstance(self._texts.origin, Folder)
        stage = None if is_folder else next((one for one in (AGEING, DEVELOPMENT) if one in query.clauses), None)
        if stage not in self._matchers:
            papers = {one.pmid: one for one in self._with_texts(stage, query) if not is_after(one, self._cutoff)}
            self._matchers[stage] = Matcher(list(map(self._searchable, papers.values()))), papers
        matcher, papers = self._matchers[stage]
        more = {found.pmid: papers[found.pmid] for found in matcher.match(query, wanted).papers}
        others = [papers.get(paper.pmid, paper) for paper in matches.papers if paper.pmid not in more]
        hits = matches.hits + len(more) + len(others) - len(matches.papers)
        return matches._replace(papers=others, hits=hits, in_full=tuple(more.values()))

    def records(self, papers: Sequence[Paper]) -> Sequence[Paper]:
        return self._source.records(papers)

    def _with_texts(self, stage: Clause | None, query: Query) -> list[Paper]:
        origin = self._texts.origin
        if isinstance(origin, Folder):
            return origin.papers(self._source.records([document.paper for document in origin.documents]))
        if stage is None:
            return []
        broad = Query(clauses=(CONNECTIVITY, stage), about="connectivity and age", within=query.within)
        papers = [one for one in self._source.match(broad, MOST_FROM_PMC).papers if _may_hold_findings(one)]
        papers = sorted(papers, key=lambda one: bool(irrelevance(one)))[:MOST_FROM_PMC]
        origin.fetch(papers)
        return [paper for paper in papers if origin.document_of(paper)]

    def _searchable(self, paper: Paper) -> Paper:
        """The paper with its methods and results, as if they were in its abstract. The methods spell names out."""
        passages = self._texts.shown(paper, whole=True).passages
        body = (f"{one.heading} {one.text}" for one in passages if one.section != "discussion")
        return paper.model_copy(update={"abstract": " ".join([paper.abstract or "", *body])})


def as_recorded(reading: Reading, shown: Paper) -> Reading:
    """A reading that needs no full text to replay, and holds none: each finding carries its quote and its section."""
    lines, findings, rejected = numbered(shown), [], list(reading.rejected)
    for finding in reading.findings:
        stating = tuple(n for n in finding.sentences if 0 <= n < len(lines) and lines[n].section != "methods")
        if not stating:
            rejected.append(f"{finding.a or finding.measure} {finding.direction}: it cites no result")
        elif section := lines[max(stating)].place:
            findings.append(finding.model_copy(update={"quote": passage(shown, stating), "section": section}))
        else:
            findings.append(finding.model_copy(update={"sentences": stating}))
    exchanges = tuple(exchange.model_copy(update={"prompt": WITHHELD}) for exchange in reading.exchanges)
    return reading.model_copy(update={"findings": tuple(findings), "rejected": tuple(rejected), "exchanges": exchanges})


def _may_hold_findings(paper: Paper) -> bool:
    """A study of healthy people may report an age effect that its abstract leaves out."""
    reason = irrelevance(paper)
    return reason is None or (reason == NOTHING_ON_AGE and not NOT_HEALTHY_PEOPLE.search(paper.title))


def _gives_instructions(passages: Sequence[Passage]) -> bool:
    return any(addresses_the_reader(Paper(pmid="", title=one.heading, abstract=one.text)) for one in passages)
