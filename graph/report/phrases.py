"""How records are put into words, in the terminal and in the report alike."""

from typing import get_args

from tools.records.explanation import Relation, title_of
from tools.records.inquiry import Candidate
from tools.records.knowledge import Evidence, EvidenceScope, KnowledgeRecord, SourceKind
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


def cited(item: Evidence) -> str:
    return source(item.pmid) + f" ({item.year or 'no year'})" * (item.kind == "paper")


def quoted(item: Evidence) -> str:
    """A table's row is put into words by us, and so is no quotation."""
    return item.quote if item.kind == "table" else f'"{item.quote}"'


def rests_on(known: KnowledgeRecord) -> str:
    """Such as "3 papers and 1 table"."""
    counted_ids = {(item.kind, item.pmid) for item in known.evidence if not (item.partial or item.set_aside)}
    papers, tables, priors = (
        sum(kind == wanted and kind in known.basis for kind, _ in counted_ids) for wanted in get_args(SourceKind)
    )
    parts = (papers and counted(papers, "paper"), tables and counted(tables, "table"))
    return " and ".join(str(part) for part in (*parts, priors and "the user's own claim") if part)


def pubmed_link(pmid: str) -> str | None:
    """Only a real PMID has a page there."""
    return f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/" if pmid.isascii() and pmid.isdigit() else None


def scope(where: EvidenceScope) -> str:
    parts = (_ages(where), " and ".join(where.designs), where.side and f"{where.side} side only")
    return ", ".join(filter(None, parts))


def facts(item: Evidence) -> str:
    if item.kind == "prior":
        bounds = item.bounds and "from {:g} to {:g}".format(*item.bounds)
        return f"{bounds or item.direction}, {_ages(item)}, not a study"
    found = f"{item.shape.replace('_u', ' U').capitalize()} curve" if item.shape else item.direction
    is_paper, regressed = item.kind == "paper", "with" if item.gsr else "without"
    parts = (
        *(found, item.study_type if is_paper else "a table of effects", item.design, _ages(item), item.side),
        item.n and f"n = {item.n:,}",
        is_paper and item.dataset,
        item.gsr is not None and f"{regressed} global signal regression",
        item.section and f"from the section {item.section}",
    )
    unused = item.set_aside or (item.partial and "on only some of these connections")
    caveat = f". Not counted: {unused}" if unused else f". Counts less: {item.differs}" if item.differs else ""
    return ", ".join(str(part) for part in parts if part) + caveat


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
