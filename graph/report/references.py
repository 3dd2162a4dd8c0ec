"""The run's evidence, for a supplement: a table of findings, and the papers as BibTeX."""

import re

import pandas as pd

from graph.report import phrases
from graph.report.contents import Contents
from graph.runs.spreadsheet import to_tsv
from tools.literature.combine import without
from tools.records.knowledge import Paper

COLUMNS = (
    *("question", "answer", "revisions", "pmid", "year", "title", "finding", "quote", "study_type", "design"),
    *("age_from", "age_to", "ages_assumed", "n", "side", "partial", "vetoed", "invented"),
)
_LATEX = {char: f"\\{char}" for char in "&%$#_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",  # BibTeX counts braces even where they are escaped
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}
_INITIALS = re.compile(r"([^,]+) ([A-Z]{1,3})")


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
    return "\n".join(_entry(cited[pmid]) for pmid in sorted(cited)).encode()


def _entry(paper: Paper) -> str:
    real, invented = phrases.pubmed_link(paper.pmid), paper.pmid.startswith("demo:")
    fields = {
        "author": " and ".join(map(_author, paper.authors)),
        "title": f"{{{_latex(paper.title)}}}",
        "journal": _latex(paper.journal or ""),
        "year": paper.year,
        "doi": re.sub(r"[{}\\\s]", "", paper.doi or ""),
        "pmid": real and paper.pmid,
        "url": real,
        "note": invented and "Invented for practice. This is not a real paper.",
    }
    key = f"pmid{paper.pmid}" if real else re.sub(r"[^A-Za-z0-9]+", "-", paper.pmid)
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{'article' if paper.journal and not invented else 'misc'}{{{key},\n{body}}}\n"


def _author(name: str) -> str:
    """PubMed's "Smith JA" would be read as a Mr JA, and a consortium as a person."""
    if person := _INITIALS.fullmatch(name):
        return f"{_latex(person[1])}, {' '.join(f'{letter}.' for letter in person[2])}"
    return _latex(name) if name.count(",") == 1 and " and " not in name else f"{{{_latex(name)}}}"


def _latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in " ".join(text.split()))
