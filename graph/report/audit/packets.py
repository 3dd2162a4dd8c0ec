"""The audit's stratified sample (F.2.1), and its page. The sample is purposive, so its rates describe nothing wider."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from pydantic_core import to_json

from graph.report import phrases, story
from graph.report.audit.agreement import METRICS, Rate, agreeing, agreement, finished, questions, read_saved
from graph.report.browser import Json, citation, quotation
from graph.report.page import render_page
from graph.report.phrases import papers
from graph.runs.folder import RunFolder, stage_file
from graph.runs.traces import listing
from model.errors import InputError
from tools.anatomy.vocabulary import TERMS
from tools.literature.recording import Recording
from tools.records.base import content_id
from tools.records.inquiry import Inquiry
from tools.records.knowledge import Paper, Topic
from tools.records.revision import LoopRecord, Outcome

PAGE = "audit.html"
PER_STRATUM = 12
PAPERS_A_PACKET = 15  # as in the paper, on average
_LEFT_ALONE = ("cohort_disagrees", "consistent", "joined", "below_resolution")
_OF_AGE = r"age|aged|age?ing|older|younger|elderly|lifespan|development\w*"
_FIELDS_OF_FORMAT_1 = (
    *("id", "loop", "variable", "outcome", "reason", "explanation", "question", "knowledge", "alignment"),
    *("admissible", "confidence", "projection", "probe", "review", "gate"),
)
STRATA = (
    INSUFFICIENT := "Insufficient evidence",
    BROAD := "Scope mismatch or broad relevance",
    MIXED := "Mixed evidence",
    SUPPORT := "Support",
    CONTRADICTION := "Contradiction with model claim",
)


class Scored(NamedTuple):
    reviewer: str
    done: int
    packets: int
    rates: dict[str, Rate]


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
    answered = [record for record in records if record.knowledge and record.known.status != "unavailable"]
    answered = [record for record in answered if not record.known.pattern]  # a whole table is no reading to be judged
    answered.sort(key=lambda record: get_args(Outcome).index(record.outcome))
    distinct = list({record.known.topic: record for record in answered}.values())
    shuffle = random.Random(seed).shuffle
    shuffle(distinct)  # settles ties
    distinct.sort(key=lambda record: (record.known.confidence, len(papers(record.known))), reverse=True)
    sample = [each for name in STRATA for each in [record for record in distinct if stratum(record) == name][:most]]
    shuffle(sample)
    return sample


def sample_of(folder: RunFolder, most: int) -> list[LoopRecord]:
    """From the first loop, which explains the parent."""
    sample = draw_sample(folder.records(1), most, folder.manifest.settings.seed) if folder.loops() else []
    if not sample:
        raise InputError(f"{folder.path}: expected a finished loop with answers from the literature. Run one first.")
    return sample


def audit_id(folder: RunFolder) -> str:
    """The same for every sample of a run, so that answers outlive a change of --per-stratum."""
    return content_id(folder.read_bytes(stage_file(1, "records")).decode())


def audit_id_of_format_1(folder: RunFolder, sample: Sequence[LoopRecord]) -> str:
    """Answers of format 1 name their sample by its records, as they were written then."""
    lines = {line["id"]: line for line in listing(folder, 1)}
    whole = ({name: lines[record.id].get(name) for name in _FIELDS_OF_FORMAT_1} for record in sample)
    return content_id(*(to_json(line).decode() for line in whole))


def score(folder: RunFolder, path: Path, most: int | None) -> Scored:
    saved = read_saved(path)
    sample = sample_of(folder, most or saved.per_stratum or PER_STRATUM)
    if saved.audit != (audit_id_of_format_1(folder, sample) if saved.format == 1 else audit_id(folder)):
        needed = "the run" + " and --per-stratum" * (saved.format == 1)
        raise InputError(f"{path} answers another audit. Give {needed} that its page was made with.")
    done = finished(path, saved, sample)
    return Scored(saved.reviewer, len(done), len(sample), agreement(sample, done))


def write_audit(folder: RunFolder, most: int) -> Path:
    sample = sample_of(folder, most)
    inquiries = {inquiry.knowledge.topic: inquiry for inquiry in folder.inquiries()}
    recorded, sizes = Recording(folder.literature).papers, Counter(map(stratum, sample))
    # One size for all packets: a larger one would betray that the system counted many of its papers.
    size = max(PAPERS_A_PACKET, *(len(papers(record.known)) for record in sample))
    in_full = any(item.section for inquiry in inquiries.values() for item in inquiry.knowledge.evidence)
    data = {
        "audit": audit_id(folder),
        "audit_of_format_1": audit_id_of_format_1(folder, sample),
        "per_stratum": most,
        "reading": "The question's words are marked in every paper alike."
        + " The system read some papers in full, so open one where its abstract leaves you in doubt." * in_full,
        "metrics": METRICS,
        "strata": {name: sizes[name] for name in STRATA},
        "packets": [
            _packet(each, _papers(each, inquiries[each.known.topic], recorded, size), folder.manifest.age_spread)
            for each in sample
        ],
    }
    name, invented = folder.path.resolve().name, folder.manifest.invented
    folder.write_bytes(PAGE, render_page("audit", ("answers.js", "audit.js"), data, name=name, invented=invented))
    return folder.path / PAGE


def _packet(record: LoopRecord, shown: list[Json], age_spread: float | None) -> Json:
    first, second = ([each._asdict() for each in stage] for stage in questions(record))
    return {
        "id": record.id,
        "question": record.known.question,
        "words": _words(record.known.topic),
        "papers": shown,
        "quotes": [quotation(item) for item in record.known.evidence],
        "proposal": _proposal(record, age_spread),
        "forms": {"evidence": first, "revision": second},
        "agreeing": agreeing(record),
    }


def _words(topic: Topic) -> str:
    """A pattern, in one group, for the words of a question."""
    names = [name for end in (topic.a, topic.b) if end for name in (*TERMS[end].synonyms, *TERMS[end].abbreviations)]
    spelled = (r"\W".join(re.findall(r"\w+", name)) for name in sorted(names, key=len, reverse=True))
    return rf"\b({'|'.join([*spelled, _OF_AGE])})\b"


def _papers(record: LoopRecord, inquiry: Inquiry, recorded: Mapping[str, Paper], size: int) -> list[Json]:
    """Those that gave evidence and the best of the rest, by year, with no sign of what became of them."""
    vetoed = record.review.vetoed_papers if record.review else ()
    candidates = {paper.pmid: paper for paper in inquiry.candidates if paper.pmid not in vetoed}
    chosen = list(dict.fromkeys(pmid for pmid in (*papers(record.known), *candidates) if pmid in candidates))[:size]
    abstracts = [
        citation(paper.pmid, paper.title, paper.year)
        | {"text": paper.pmid in recorded and recorded[paper.pmid].abstract}
        for paper in sorted((candidates[pmid] for pmid in chosen), key=lambda each: (each.year or 0, each.pmid))
    ]
    unread = (item for item in record.known.evidence if item.kind != "paper")  # a table's row, or the user's claim
    return [*abstracts, *(citation(item.pmid, item.title, item.year) | {"text": item.quote} for item in unread)]


def _proposal(record: LoopRecord, age_spread: float | None) -> list[story.Section]:
    """The model's claim, the system's reading and its action. What the probe and the gate found is left out."""
    known, proposed = record.known, record.having(probe=None, review=None, gate=None)
    left_alone = record.projection is None or record.outcome in _LEFT_ALONE
    action = f"Leave the model as it is. {record.reason}" if left_alone else "Revise the model to the nearest relation."
    return [
        *(
            (f"{heading}: {phrases.title(record)}", lines)
            for heading, lines in story.before_literature(record, age_spread)
        ),
        ("The system's reading", [f"{phrases.answer(known)}. {known.reason}"]),
        *story.after_literature(proposed, age_spread),
        ("Proposed action", [action]),
    ]
