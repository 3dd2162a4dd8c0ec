"""A run's `literature` folder: the questions that were asked, their searches, the papers and the readings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Self, get_args

from tools.literature import migrations
from tools.literature.errors import LiteratureError
from tools.literature.scope import stage_of
from tools.literature.store import FORMAT, Journal, Store
from tools.literature.votes import CountingRules
from tools.records.base import Record, content_id
from tools.records.inquiry import Part, Reading, Search
from tools.records.knowledge import Paper, Stage, Topic


class Manifest(Record):
    """All that decides the agent's answers, apart from the topics."""

    format: int = 1
    source: str
    reader: str
    precision: float
    cutoff: date | None
    candidates: int
    broad_hits: int | None = None
    attempts: int
    enough_studies: int
    rules: CountingRules
    instructions: tuple[str, ...] = ()  # an LLM's system prompts for scope and findings, the same for every paper
    earlier_readers: tuple[str, ...] = ()  # the reader's versions before an upgrade, latest first


class Asked(Record):
    """A question, and the keys of the searches that it got."""

    topic: Topic
    stage: Stage
    searches: tuple[str, ...]


def record_questions(store: Store, questions: Mapping[Topic, Sequence[Search]]) -> None:
    for topic, searches in questions.items():
        asked = Asked(topic=topic, stage=stage_of(topic), searches=tuple(search.key for search in searches))
        store.put("questions", topic.id, asked, share=False)
    store.flush()


def paper_key(paper: Paper) -> str:
    return content_id(paper.model_dump_json(exclude_defaults=True))


def reading_key(reader: str, paper: Paper, part: Part) -> str:
    """Keyed by what a reader is shown, so that a changed abstract is read again and a new DOI is not."""
    return content_id(
        reader, part, paper.pmid, paper.title, paper.abstract or "", *paper.mesh, *paper.publication_types
    )


class Recording:
    """Reads a `literature` folder. It imports nothing heavy, and nothing in the folder is executed."""

    def __init__(self, folder: Path) -> None:
        self._journal = Journal(folder)
        self._searches: dict[Topic, list[Search]] = {}

    @classmethod
    def open(cls, folder: Path) -> Self:
        recording = cls(folder)
        if not folder.is_dir() or recording.manifest() is None:
            raise LiteratureError(f"{folder}: expected a run's literature folder, with manifest.jsonl. Check the path.")
        return recording

    def manifest(self) -> Manifest | None:
        return self._journal.get("manifest", "manifest", Manifest)

    def begin(self, manifest: Manifest) -> None:
        """Start a recording, or go on with one that was made in the same way, if need be by an earlier release."""
        if recorded := self.manifest():
            same = [
                "source",
                "cutoff",
                *(["candidates", "attempts", "enough_studies", "rules"] * (recorded.format == FORMAT)),
            ]
            changed = [name for name in same if getattr(manifest, name) != getattr(recorded, name)]
            changed += ["reader"] * (_unversioned(manifest.reader) != _unversioned(recorded.reader))
            if changed:
                changes = "; ".join(
                    f"{name} {getattr(recorded, name)}, now {getattr(manifest, name)}" for name in changed
                )
                raise LiteratureError(
                    f"{self._journal.folder} was recorded with {changes}. Restore that, or start a new run."
                )
            earlier = dict.fromkeys((manifest.reader, recorded.reader, *recorded.earlier_readers))
            manifest = manifest.model_copy(update={"earlier_readers": tuple(earlier)[1:]})
        if manifest != recorded:
            self._journal.put("manifest", "manifest", manifest)

    def searches(self, topic: Topic) -> list[Search]:
        """What was found for the topic, or else for the same question at other ages of its stage. Empty if neither."""
        if topic not in self._searches:
            alike = self._questions.get(_subject(topic, stage_of(topic)), [])
            if asked := min(alike, key=lambda each: _distance(each.topic, topic), default=None):
                lost = Search(outage="The recording has lost a search for this question")
                found = [self._journal.get("searches", key, Search) or lost for key in asked.searches]
            else:
                found = migrations.format_1_searches(self._journal, topic, stage_of(topic), dict(self.manifest() or ()))
            self._searches[topic] = found
        return self._searches[topic]

    @cached_property
    def _questions(self) -> dict[object, list[Asked]]:
        questions: dict[object, list[Asked]] = {}
        for asked in self._journal.values("questions", Asked):
            questions.setdefault(_subject(asked.topic, asked.stage), []).append(asked)
        return questions

    @cached_property
    def papers(self) -> dict[str, Paper]:
        """Every candidate by PMID, with its authors, journal and DOI."""
        return {paper.pmid: paper for paper in self._journal.values("papers", Paper)}

    def readings(self, reader: str, pmids: Iterable[str]) -> dict[str, tuple[Reading, ...]]:
        """What `reader` said of each paper, with any prompts and raw replies."""
        return {
            pmid: tuple(
                reading
                for part in get_args(Part)
                if (reading := self._journal.get("readings", reading_key(reader, self.papers[pmid], part), Reading))
            )
            for pmid in pmids
            if pmid in self.papers
        }


def _subject(topic: Topic, stage: Stage) -> object:
    return topic.measure, frozenset((topic.a, topic.b)), stage


def _distance(first: Topic, second: Topic) -> float:
    return sum(abs(ours - theirs) for ours, theirs in zip(first.ages, second.ages, strict=True))


def _unversioned(reader: str) -> str:
    """`local` for local-2, and the model for an LLM. A findings file keeps its digest."""
    return reader.split()[0] if ":" in reader else re.sub(r"-\w+", "", reader, count=1)
