"""How records are put into words, in the terminal and in the report alike."""

from tools.records.explanation import Relation, title_of
from tools.records.inquiry import Candidate
from tools.records.knowledge import Evidence, EvidenceScope, KnowledgeRecord
from tools.records.revision import LoopRecord

IMPOSED = "The evidence imposed this: the data do not settle it."
CIRCULAR = "CSR and AEA are circular here, since the same literature guided training."
RESEARCH_ONLY = "This is for research, and not for clinical decisions."
MODELS = {
    "mean": "Predict the mean",
    "site_only": "Site only",
    "motion_only": "Motion only",
    "ridge": "Tuned ridge",
    "tangent_ridge": "Tangent ridge",
    "parent_without_graph": "Parent, no graph",
    "parent": "Parent",
    "sham": "Sham",
    "refined": "Refined",
    "brain_age": "Brain age (linear)",
}


def number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return "no interval" if bounds is None else f"{bounds[0]:.2f} to {bounds[1]:.2f}"


def relation(values: Relation | None) -> str:
    if values is None:
        return "not measured"
    if len(values) > 10:
        return f"{len(values)} values"
    return f"{values[0]:+.3f}" if len(values) == 1 else f"({', '.join(f'{value:.2f}' for value in values)})"


def title(record: LoopRecord) -> str:
    return title_of(record.variable.analysis, record.variable.label)


def verdict(record: LoopRecord) -> str:
    """What the literature said, and in which papers."""
    known = record.known
    return f"{known.direction or known.status} ({', '.join(papers(known))})"


def papers(known: KnowledgeRecord) -> list[str]:
    return list(dict.fromkeys(item.pmid for item in known.evidence))


def source(pmid: str) -> str:
    return f"PMID {pmid}" if pubmed_link(pmid) else pmid


def pubmed_link(pmid: str) -> str | None:
    """Only a real PMID has a page there."""
    return f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/" if pmid.isascii() and pmid.isdigit() else None


def scope(where: EvidenceScope) -> str:
    parts = (_ages(where), " and ".join(where.designs), where.side and f"{where.side} side only")
    return ", ".join(filter(None, parts))


def facts(item: Evidence) -> str:
    direction = item.direction + " (indirect, so it gives no sign)" * item.partial
    parts = (direction, item.study_type, item.design, _ages(item), item.side, f"n = {item.n}" if item.n else None)
    return ", ".join(filter(None, parts))


def fate(paper: Candidate) -> str:
    return ": ".join(filter(None, ("kept" if paper.kept else f"dropped at {paper.dropped_at}", paper.reason)))


def _ages(holder: Evidence | EvidenceScope) -> str:
    return f"ages {holder.ages[0]:g}-{holder.ages[1]:g}{' assumed' * holder.ages_assumed}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


METRICS = {
    "mae": "MAE",
    "pcc": "PCC",
    "confirmation": "Conf.",
    "faithfulness": "Faith.",
    "csr": "CSR",
    "aea": "AEA",
    "progress": "Prog.",
    "drift": "Drift",
}
