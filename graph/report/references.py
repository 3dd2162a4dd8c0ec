"""The run's evidence, for a supplement: a table of findings, and the papers as BibTeX."""

import pandas as pd

from graph.report import phrases
from graph.report.bibtex import entry
from graph.report.contents import Contents
from tools.records.knowledge import KnowledgeRecord, Paper

COLUMNS = (
    *("question", "answer", "revisions", "pmid", "year", "title", "finding", "quote", "study_type", "design"),
    *("age_from", "age_to", "ages_assumed", "n", "side", "partial", "vetoed", "invented"),
    *("kind", "section", "shape", "dataset", "gsr", "method", "effect", "se", "low", "high", "differs", "set_aside"),
)


def evidence_table(run: Contents) -> pd.DataFrame:
    """A row for each finding that answers a question. `answer` is what stands once vetoed papers are left out."""
    rows, first = [], run.parts[0]
    changes = [(part.prefix + record.id, record.known) for part in run.parts for record in part.changes]
    for known, standing in zip((inquiry.knowledge for inquiry in first.inquiries), first.knowledge, strict=True):
        resting = {name: phrases.backing(own).agreeing for name, own in changes if own.topic == known.topic}
        rows += [
            row
            | {
                "answer": standing.direction or standing.status,
                "revisions": " ".join(name for name, agreeing in resting.items() if item.pmid in agreeing),
                "vetoed": item.pmid in run.vetoed_papers,
            }
            for item, row in zip(known.evidence, evidence_rows(known), strict=True)
        ]
    return pd.DataFrame(rows, columns=list(COLUMNS), dtype=object)


def evidence_rows(known: KnowledgeRecord) -> list[dict[str, object]]:
    """A table or a prior is no study, and so has no type of study."""
    return [
        {"question": known.question, "answer": known.direction or known.status}
        | {name: value for name, value in item if name in COLUMNS}
        | {
            "study_type": item.study_type if item.kind == "paper" else None,
            "design": None if item.kind == "prior" else item.design,
            "finding": item.direction,
            "age_from": item.ages[0],
            "age_to": item.ages[1],
            "invented": item.pmid.startswith("demo:"),
            "effect": item.size and item.size.effect,
            "se": item.size and item.size.se,
            "low": item.bounds and item.bounds[0],
            "high": item.bounds and item.bounds[1],
        }
        for item in known.evidence
    ]


def bibliography(run: Contents) -> bytes:
    """Each paper in the evidence table, but for those that were vetoed."""
    cited = {
        item.pmid: part.papers.get(item.pmid) or Paper(pmid=item.pmid, title=item.title, year=item.year)
        for part in run.parts
        for inquiry in part.inquiries
        for item in inquiry.knowledge.evidence
        if item.kind == "paper" and item.pmid not in run.vetoed_papers
    }
    return "\n".join(entry(cited[pmid]) for pmid in sorted(cited)).encode()
