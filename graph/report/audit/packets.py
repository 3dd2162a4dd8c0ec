"""The audit's stratified sample (F.2.1), and its page. The sample is purposive, so its rates describe nothing wider."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from graph.report import phrases, story
from graph.report.audit.agreement import METRICS, agreeing, questions
from graph.report.browser import Json, citation
from graph.report.page import render_page
from graph.report.phrases import papers
from graph.runs.folder import RunFolder
from model.errors import InputError
from tools.literature.recording import Recording
from tools.records.base import content_id
from tools.records.inquiry import Inquiry
from tools.records.knowledge import Paper
from tools.records.revision import LoopRecord, Outcome

STRATA = (
    INSUFFICIENT := "Insufficient evidence",
    BROAD := "Scope mismatch or broad relevance",
    MIXED := "Mixed evidence",
    SUPPORT := "Support",
    CONTRADICTION := "Contradiction with model claim",
)


def stratum(record: LoopRecord) -> str:
    status = record.known.status
    if status in ("insufficient", "mixed"):
        return INSUFFICIENT if status == "insufficient" else MIXED
    if status == "relevant" or record.admissible is None:
        return BROAD
    return SUPPORT if record.admissible.contains(np.array(record.aligned.relation)) else CONTRADICTION


def draw_sample(records: Iterable[LoopRecord], most: int, seed: int) -> list[LoopRecord]:
    """From each stratum, the `most` with the strongest evidence, in an order that does not betray the strata.

    A question is asked once, through the record that got furthest with it.
    """
    answered = [record for record in records if record.knowledge and record.knowledge.status != "unavailable"]
    answered.sort(key=lambda record: get_args(Outcome).index(record.outcome))
    distinct = list({record.known.topic: record for record in answered}.values())
    shuffle = random.Random(seed).shuffle
    shuffle(distinct)  # settles ties
    distinct.sort(key=lambda record: (record.known.confidence, len(papers(record.known))), reverse=True)
    sample = [each for name in STRATA for each in [record for record in distinct if stratum(record) == name][:most]]
    shuffle(sample)
    return sample


PAGE = "audit.html"
PAPERS_A_PACKET = 15  # as in the paper, on average; every paper that gave evidence is shown even beyond it


def sample_of(folder: RunFolder, most: int) -> list[LoopRecord]:
    """From the first loop, which explains the parent."""
    sample = draw_sample(folder.records(1), most, folder.manifest.settings.seed) if folder.loops() else []
    if not sample:
        raise InputError(f"{folder.path}: expected a finished loop with answers from the literature. Run one first.")
    return sample


def audit_id(sample: Sequence[LoopRecord]) -> str:
    return content_id(*(record.model_dump_json() for record in sample))


def write_audit(folder: RunFolder, sample: Sequence[LoopRecord]) -> Path:
    inquiries = {inquiry.knowledge.topic: inquiry for inquiry in folder.inquiries()}
    papers, sizes = Recording(folder.literature).papers, Counter(map(stratum, sample))
    data = {
        "audit": audit_id(sample),
        "metrics": METRICS,
        "strata": {name: sizes[name] for name in STRATA},
        "packets": [_packet(record, inquiries[record.known.topic], papers) for record in sample],
    }
    page = render_page("audit", ("audit.js",), data, name=folder.path.resolve().name, invented=folder.manifest.invented)
    folder.write_bytes(PAGE, page)
    return folder.path / PAGE


def _packet(record: LoopRecord, inquiry: Inquiry, papers: Mapping[str, Paper]) -> Json:
    first, second = ([each._asdict() for each in stage] for stage in questions(record))
    return {
        "id": record.id,
        "question": record.known.question,
        "papers": _papers(record, inquiry, papers),
        "proposal": _proposal(record),
        "forms": {"evidence": first, "revision": second},
        "agreeing": agreeing(record),
    }


def _papers(record: LoopRecord, inquiry: Inquiry, papers: Mapping[str, Paper]) -> list[Json]:
    """Those that gave evidence and the best of the rest, by year, with no word on what became of them."""
    evidence, vetoed = record.known.evidence, record.review.vetoed_papers if record.review else ()
    cited = phrases.papers(record.known)
    candidates = {paper.pmid: paper for paper in inquiry.candidates if paper.pmid not in vetoed}
    chosen = list(dict.fromkeys([*cited, *candidates]))[: max(PAPERS_A_PACKET, len(cited))]
    return [
        citation(paper.pmid, paper.title, paper.year)
        | {
            "quotes": list(dict.fromkeys(item.quote for item in evidence if item.pmid == paper.pmid)),
            "abstract": papers[paper.pmid].abstract if paper.pmid in papers else None,
        }
        for paper in sorted((candidates[pmid] for pmid in chosen), key=lambda each: (each.year or 0, each.pmid))
    ]


def _proposal(record: LoopRecord) -> list[story.Section]:
    """The model's claim, the system's reading and its action. What the probe and the gate found is left out."""
    known, proposed = record.known, record.having(probe=None, review=None, gate=None)
    left_alone = record.projection is None or record.outcome in ("cohort_disagrees", "consistent", "below_resolution")
    action = f"Leave the model as it is. {record.reason}" if left_alone else "Revise the model to the nearest relation."
    return [
        *((f"{heading}: {phrases.title(record)}", lines) for heading, lines in story.before_literature(record)),
        ("The system's reading", [f"{(known.direction or known.status).capitalize()}. {known.reason}"]),
        *story.after_literature(proposed),
        ("Proposed action", [action]),
    ]
