"""Reading a whole list of papers, with no question in mind."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from agents.readers.findings_file import UNREAD, to_line, why_none
from agents.readers.reader import choose_reader
from agents.readers.readings import Readings
from agents.settings import AgentSettings, disable_tracing
from agents.sources import open_eutils, open_full_texts
from tools.literature.scope import corrected
from tools.literature.store import Store, cache_folder
from tools.literature.validation import addresses_the_reader
from tools.records.inquiry import Usage
from tools.records.knowledge import Paper


def survey(
    papers: Sequence[Paper], settings: AgentSettings, on_progress: Callable[[int], object]
) -> tuple[list[dict[str, Any]], Usage]:
    """A line for each paper, in the form of a findings file. The readings are cached as a run's are."""
    disable_tracing()
    with open_eutils(settings) as eutils:
        texts = open_full_texts(settings, eutils)
        reader, lines = choose_reader(settings, papers), []
        with closing(Readings(reader, settings, Store(cache_folder(settings.cache)), texts=texts)) as read:
            if texts:
                texts.fetch(papers)
            if read.may_pay:
                read.estimate([paper for paper in papers if not addresses_the_reader(paper)])
            for batch in read.in_batches(papers):
                lines += _read(batch, read)
                on_progress(len(batch))
            return lines, read.usage


def _read(papers: Sequence[Paper], read: Readings) -> list[dict[str, Any]]:
    readable = [paper for paper in papers if not addresses_the_reader(paper)]
    scopes = zip(readable, read.of(readable, "scope"), strict=True)
    studies = {paper: corrected(reading.scope, paper) for paper, reading in scopes if not reading.failed}
    in_scope = [paper for paper, study in studies.items() if not why_none(study)]
    readings = dict(zip(in_scope, read.of(in_scope, "findings"), strict=True))

    def line(paper: Paper) -> dict[str, Any]:
        reading = readings.get(paper)
        if paper not in studies or (reading and reading.failed):
            return {"pmid": paper.pmid, "findings": [], "why_none": UNREAD if paper in readable else "no_age_result"}
        return to_line(paper, studies[paper], reading.findings if reading else ())

    return [line(paper) for paper in papers]
