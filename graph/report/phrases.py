"""How records are put into words, in the terminal and in the report alike."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple, get_args

from graph.report.measures import MEASURES, Scale
from tools.literature.combine import backs
from tools.literature.votes import CountingRules, votes
from tools.records.explanation import Relation, Variable, analysis_name, title_of
from tools.records.inquiry import Candidate
from tools.records.knowledge import (
    PARTIAL,
    Direction,
    Evidence,
    EvidenceScope,
    KnowledgeRecord,
    Measure,
    SourceKind,
    Status,
)
from tools.records.revision import LoopRecord, Movement, Verdict

RESEARCH_ONLY = "This is for research, and not for clinical decisions."
MODELS = {
    "mean": "Guessing the mean age",
    "site_only": "Site alone",
    "motion_only": "Head motion alone",
    "ridge": "Ridge regression",
    "tangent_ridge": "Tangent-space ridge",
    "parent_without_graph": "Without its graph network",
    "parent": "Before refinement",
    "sham": "Retrained with no revision",
    "refined": "The model",
    "brain_age": "Its linear read-out, for gaps",
}
STATUSES: dict[Status, str] = {
    "directional": "A direction",
    "null": "No change with age",
    "relevant": "A change, of no stated direction",
    "mixed": "The sources conflict",
    "insufficient": "Too little evidence",
    "unavailable": "Could not be asked",
}
VERDICT_TAGS: dict[Verdict, str] = {
    "supported": "Supported by this cohort too",
    "imposed": "Imposed by evidence alone",
    "opposed": "Opposed by this cohort",
}
_FOUND = {"decrease": "a decrease", "increase": "an increase", "null": "no change", "unspecified": "a change"}


_MOVES = {"decrease": "falls", "increase": "rises", "null": "does not change", "unspecified": "changes"}
_LIES = {"decrease": "is below", "increase": "is above", "null": "is at", "unspecified": "differs from"}
_CLAIMS: dict[Measure, str] = {
    "gap_vs_age": "the gap {moves} with age",
    "mean_change": "predicted age {moves} between visits",
    "individual_direction": "most people's predicted age {moves} between visits",
    "individual_magnitude": "predicted change {moves} with the time between visits",
    "fingerprint": "the likeness of a person's scans {lies} chance",
    "age_distance": "two people's distance {moves} with their difference in age",
    "interval_distance": "the distance between visits {moves} with the time passed",
}


class Backing(NamedTuple):
    agreeing: tuple[str, ...]  # the ids of the sources that say what the answer says, the largest first
    words: str  # such as "7 of 10 studies"


def shown_models(names: Collection[str], changed: bool) -> list[str]:
    """An unchanged model is also the one before refinement."""
    return [name for name in MODELS if name in names and (changed or name not in ("parent", "sham"))]


def number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return "no interval" if bounds is None else f"{bounds[0]:z.2f} to {bounds[1]:z.2f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def title(record: LoopRecord) -> str:
    return title_of(record.variable.analysis, record.variable.label)


def connectivity(variable: Variable) -> str:
    if variable.level == "system":
        return variable.label
    return f"connectivity {'' if variable.label.startswith(('within', 'the ')) else 'of the '}{variable.label}"


def model_does(variable: Variable, value: Relation, age_spread: float | None, slight: bool = False) -> str:
    """The start of a sentence. A `slight` value is one that counts as none."""
    shown = Scale.of(variable, age_spread)(value)
    match variable.analysis:
        case "signed_response":
            does = "hardly moves the prediction" if slight else f"makes the model predict {_older(value)}"
            return f"Stronger {connectivity(variable)} {does} ({shown})"
        case "association":
            way = "hardly changes" if slight else "rises" if value[0] > 0 else "falls"
            return f"{sentence(connectivity(variable))[:-1]} {way} with predicted age (r = {shown})"
        case "relative_importance":
            return f"The model weighs {connectivity(variable)} {shown}"
    return f"{_defined(variable)} is {shown}"


def change(record: LoopRecord, age_spread: float | None) -> str:
    """What a revision did, on the validation people, and why."""
    variable, moved, scale = record.variable, movement(record), Scale.of(record.variable, age_spread)
    assert moved
    was, now, why = scale(moved.parent), scale.bare(moved.revised), evidence_says(record.known)
    match variable.analysis:
        case "pattern":
            before, after = (1 - each for each in distances(record, moved))
            return (
                "The model was blended with a whole table of age effects, which makes up "
                f"{record.best_trial.budget:.0%} "
                f"of its score. How closely it matches the table went from {before:z.2f} to {after:z.2f}, where 1 is "
                "perfect."
            )
        case "signed_response":
            same = _older(moved.parent) == _older(moved.revised) or record.known.status == "null"
            more = "more" if abs(moved.revised[0]) > abs(moved.parent[0]) else "less"
            return (
                f"Stronger {connectivity(variable)} used to make the model predict {_older(moved.parent)} ({was}). "
                f"Now it {f'does so {more}' if same else f'predicts {_older(moved.revised)}'} ({now}), as {why}."
            )
        case "association":
            return f"The correlation of predicted age with {connectivity(variable)} went from {was} to {now}, as {why}."
        case "relative_importance":
            return (
                f"The weight of {connectivity(variable)} went from {scale.bare(moved.parent)} to "
                f"{scale(moved.revised)}, as {why}."
            )
    if len(moved.parent) > 1:
        before, after = distances(record, moved)
        return (
            f"{_defined(variable)} moved nearer to what the evidence allows, from {before:.2g} away to {after:.2g}, as "
            f"{why}."
        )
    return f"{_defined(variable)} went from {scale.bare(moved.parent)} to {scale(moved.revised)}, as {why}."


def movement(record: LoopRecord) -> Movement | None:
    return next(
        (each.movement for each in (record.gate.targets if record.gate else ()) if each.record == record.id), None
    )


def distances(record: LoopRecord, moved: Movement) -> tuple[float, float]:
    """From what the evidence allows, before and after, in the analysis's own unit."""
    return fmean(moved.parent_gaps) * record.aligned.scale, fmean(moved.revised_gaps) * record.aligned.scale


def verdict_tag(record: LoopRecord) -> str:
    """Runs of format 1 gave no verdict, but marked a revision whose opposite did as well."""
    verdict = record.verdict or ("imposed" if record.probe and record.probe.imposed else None)
    return VERDICT_TAGS[verdict] if verdict else ""


def _older(value: Relation) -> str:
    return "older" if value[0] > 0 else "younger"


def _defined(variable: Variable) -> str:
    measure = MEASURES.get(variable.analysis)
    return measure.meaning.partition(". ")[0].rstrip(".") if measure else analysis_name(variable.analysis)


def evidence_says(known: KnowledgeRecord, with_ages: bool = False) -> str:
    """Of a settled answer, such as "7 of 10 studies find a decrease with age"."""
    claim = _claim(known)
    if known.pattern:
        return f"{listed([source(pmid) for pmid in papers(known)])} gives the size of each change with age"
    if known.topic.measure == "connectivity":
        found = f"{_FOUND[claim]} with age" + " but give no direction" * (claim == "unspecified")
    elif known.bounds:
        found = "a value from {:g} to {:g}".format(*known.bounds)
    else:
        said = _CLAIMS.get(known.topic.measure, known.topic.measure.replace("_", " ") + " {lies} chance")
        found = "that " + said.format(moves=_MOVES[claim], lies=_LIES[claim])
    found += f" ({_ages(known.scope)})" if with_ages and known.scope else ""
    if known.basis == ("prior",):
        return (
            f"the user {'asks for' if known.bounds and not known.topic.a else 'claims'} "
            f"{found.replace(' but give no direction', '')}"
        )
    agreeing, words = backing(known)
    return f"{words} finds {found.replace(' give ', ' gives ')}" if len(agreeing) == 1 else f"{words} find {found}"


def backing(known: KnowledgeRecord) -> Backing:
    """Sources are counted as they were weighed: those on one cohort count once, and one without a vote not at all."""
    if known.basis == ("prior",):
        return Backing(tuple(item.pmid for item in known.evidence if item.kind == "prior")[:1], "the user's own claim")
    if known.pattern:
        return Backing(tuple(papers(known)), counted(len(papers(known)), "table"))
    one_design = known.topic.measure == "connectivity" and known.scope
    cast = votes(
        (each for each in known.evidence if not one_design or each.design in one_design.designs), CountingRules()
    )
    agreeing = [vote.evidence.pmid for vote in cast if backs(vote, _claim(known))]
    kinds = {vote.source for vote in cast}
    if kinds == {"table"}:
        nouns = "table of effects", "tables of effects"
    else:
        nouns = (
            ("study", "studies")
            if kinds == {"primary"}
            else ("source", "sources")
            if "table" in kinds
            else ("paper", "papers")
        )
    return Backing(tuple(agreeing), f"{len(agreeing)} of " * (len(cast) > 1) + counted(len(cast), *nouns))


def _claim(known: KnowledgeRecord) -> Direction:
    return known.direction or ("null" if known.status == "null" else "unspecified")


def answer(known: KnowledgeRecord) -> str:
    """In a word or a few."""
    return known.direction.capitalize() if known.direction else STATUSES[known.status]


def papers(known: KnowledgeRecord) -> list[str]:
    return list(dict.fromkeys(item.pmid for item in known.evidence))


def source(pmid: str) -> str:
    return f"PMID {pmid}" if pubmed_link(pmid) else pmid


def cite(sources: Sequence[str], most: int = 3) -> str:
    return ", ".join(map(source, sources[:most])) + f" and {len(sources) - most} more" * (len(sources) > most)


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
    unused = item.set_aside or (item.partial and PARTIAL)
    caveat = f". Not counted: {unused}" if unused else f". Counts less: {item.differs}" if item.differs else ""
    return ", ".join(str(part) for part in parts if part) + caveat


def fate(paper: Candidate) -> str:
    return ": ".join(filter(None, ("kept" if paper.kept else f"dropped at {paper.dropped_at}", paper.reason)))


def _ages(holder: Evidence | EvidenceScope) -> str:
    return f"ages {holder.ages[0]:g}-{holder.ages[1]:g}{' (not stated, so assumed)' * holder.ages_assumed}"
