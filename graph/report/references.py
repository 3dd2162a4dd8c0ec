"""The run's evidence, for a supplement: a table of findings, and the papers as BibTeX."""

import pandas as pd

from graph.report.bibtex import entry
from graph.report.contents import Contents
from graph.runs.spreadsheet import to_tsv
from tools.literature.combine import without
from tools.records.knowledge import Paper

COLUMNS = (
    *("question", "answer", "revisions", "pmid", "year", "title", "finding", "quote", "study_type", "design"),
    *("age_from", "age_to", "ages_assumed", "n", "side", "partial", "vetoed", "invented"),
)


def evidence_table(run: Contents) -> bytes:
    """A row for each finding that answers a question. `answer` is what stands once vetoed papers are left out."""
    rows = []
    for known in (inquiry.knowledge for inquiry in run.inquiries if inquiry.knowledge.evidence):
        standing = without(known, run.vetoed_papers, run.manifest.settings.agent.rules)
        rows += [
            dict(item)
            | {
                "question": known.question,
                "answer": standing.direction or standing.status,
                "revisions": " ".join(
                    each.id for each in run.changes if each.known.topic == known.topic and item in each.known.evidence
                ),
                "finding": item.direction,
                "age_from": item.ages[0],
                "age_to": item.ages[1],
                "vetoed": item.pmid in run.vetoed_papers,
                "invented": item.pmid.startswith("demo:"),
            }
            for item in known.evidence
        ]
    return to_tsv(pd.DataFrame(rows, columns=list(COLUMNS), dtype=object))


def bibliography(run: Contents) -> bytes:
    """Each paper in the evidence table, but for those that were vetoed."""
    cited = {
        item.pmid: run.papers.get(item.pmid) or Paper(pmid=item.pmid, title=item.title, year=item.year)
        for inquiry in run.inquiries
        for item in inquiry.knowledge.evidence
        if item.pmid not in run.vetoed_papers
    }
    return "\n".join(entry(cited[pmid]) for pmid in sorted(cited)).encode()
