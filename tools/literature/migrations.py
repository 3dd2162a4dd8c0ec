"""Recordings and caches of earlier formats, read as today's. Nothing on disk is rewritten.

Format 1 keyed a search by a hash of its query, and an LLM's reading by a hash of the prompts and the checks' source.
format_1.json.gz holds the texts that were hashed, so that those keys can still be worked out. It is never run.
"""

import gzip
import json
import logging
from collections.abc import Iterator
from functools import cache, cached_property, reduce
from importlib.resources import files
from operator import or_
from pathlib import Path
from typing import Any

from tools.literature.query import Clause, Query, pubmed_syntax
from tools.literature.store import Journal
from tools.records.base import content_id
from tools.records.inquiry import Part, Reading, Search
from tools.records.knowledge import Paper, Stage, Topic

log = logging.getLogger(__name__)


def format_1_searches(journal: Journal, topic: Topic, stage: Stage, settings: dict[str, Any]) -> list[Search]:
    """The searches that format 1 made for a topic, given the `source`, `cutoff` and `candidates` of its manifest."""
    identity = content_id(settings["source"], str(settings["cutoff"]), _hashed()["embedding"])
    searches: list[Search] = []
    seen: set[str] = set()
    for query in _queries(topic, stage):
        limit = max(1, settings["candidates"] // 3) if searches else settings["candidates"]
        key = content_id(identity, query.model_dump_json(include={"clauses", "about"}), str(limit), *sorted(seen))
        search = journal.get("searches", key, Search) or journal.get("outages", key, Search)
        if search is None:
            break
        searches.append(search.model_copy(update={"key": key, "query": pubmed_syntax(query)}))
        seen |= {paper.pmid for name in search.papers if (paper := journal.get("papers", name, Paper))}
    return searches


def format_1_cache(cache: Path) -> Journal:
    """It lies beside today's. PubMed's raw replies have the same keys in both."""
    return Journal(cache.with_name("literature-1"), sharded=True)


class OldCache:
    """What an LLM was paid to read into the cache of format 1."""

    def __init__(self, cache: Path, llm: str | None, endpoint: str | None) -> None:
        self._journal = format_1_cache(cache)
        self._llm, self._endpoint, self._told = llm, endpoint, False

    def reading(self, paper: Paper, part: Part) -> Reading | None:
        if not (self._llm and self._journal.folder.is_dir()):
            return None
        shown = (paper.pmid, paper.title, paper.abstract or "", *paper.mesh, *paper.publication_types)
        reading = self._journal.get("readings", content_id(self._reader, part, *shown), Reading)
        if reading and not self._told:
            self._told = True
            log.warning(
                "Papers that this LLM read for an earlier release are not paid for again. That release's checks kept "
                "fewer findings: to have them read anew, delete %s.",
                self._journal.folder,
            )
        return reading

    @cached_property
    def _reader(self) -> str:
        return f"{self._llm} {content_id(*_hashed()['llm_reader'], self._endpoint or '')}"


def _queries(topic: Topic, stage: Stage) -> Iterator[Query]:
    terms, concept = _hashed()["terms"], {name: Clause(**each) for name, each in _hashed()["concepts"].items()}
    core, wide = concept["connectivity"], concept["connectivity"] | concept["coupling"]
    names = sorted({topic.a or "whole_brain", topic.b or "whole_brain"} - {"whole_brain"})
    if measure := _hashed()["measures"].get(topic.measure):
        about, clauses = measure["about"], [Clause(**each) for each in measure["clauses"]]
        searches = [(*clauses, core), (clauses[0], wide)]
    elif topic.measure == "connectivity" and all(name in terms for name in names):
        ends = [Clause(**terms[name]["clause"]) for name in names]
        age, word = (concept["ageing"], "aging") if stage == "adult" else (concept["development"], "development")
        about = " ".join([*(terms[name]["label"] for name in names), "functional connectivity, age and", word])
        either = (reduce(or_, ends),) if len(ends) == 2 else ()
        searches = [(*ends, core, age), (*ends, wide, age | concept["age"]), (*either, core, age)]
    else:
        return
    yield from (Query(clauses=clauses, about=about) for clauses in dict.fromkeys(searches))


@cache
def _hashed() -> dict[str, Any]:
    return json.loads(gzip.decompress(files("tools.literature").joinpath("format_1.json.gz").read_bytes()))
