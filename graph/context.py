"""What the loop's nodes can reach. It is built anew by each process, and the test split is not in it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from torch import Tensor

from agents.questions import unasked
from agents.settings import AgentSettings
from graph.runs.folder import RunFolder, weights_file
from graph.runs.sources import read_sources
from graph.settings import PRACTICE, Settings
from graph.steps import Steps
from model.cohort.cohort import Cohort
from model.cohort.splits import left_out_masks
from model.predictors.network import Network
from model.scans import Scans, mean_matrix
from model.user.model import UserModel
from tools.analyses.atlas import CohortAtlas
from tools.analyses.pattern import whole_tables
from tools.anatomy.regions import understand_regions
from tools.literature.combine import without
from tools.literature.scope import BANDS
from tools.realise.development import DevelopmentData, TrainedModel
from tools.records.inquiry import Inquiry
from tools.records.knowledge import THEME_OF, KnowledgeRecord, Topic
from tools.simulate.literature import write_corpus
from tools.sources.answers import with_sources
from tools.sources.population import Population
from tools.sources.records import Sources

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[], None]]]
"""Opens a bar with a title and a length, and gives the function that advances it."""


@contextmanager
def no_progress(title: str, total: int | None) -> Iterator[Callable[[], None]]:
    yield lambda: None


@dataclass
class Context:
    settings: Settings
    folder: RunFolder
    training_cohort: Cohort
    validation_cohort: Cohort
    steps: Steps = field(default_factory=Steps)
    progress: Progress = no_progress
    user_model: UserModel | None = None
    _models: dict[str, TrainedModel] = field(default_factory=dict)

    @cached_property
    def baseline(self) -> Tensor:
        return mean_matrix(self.training_cohort, self.settings.device)

    @cached_property
    def training(self) -> Scans:
        return Scans.of(self.training_cohort, self.baseline, self._left_out(self.settings.discovery_seeds))

    @cached_property
    def confirmation_training(self) -> Scans:
        return replace(self.training, left_out=self._left_out(self.settings.confirmation_seeds))

    @cached_property
    def atlas(self) -> CohortAtlas:
        regions = understand_regions(self.training_cohort.regions.to_dict("records"))
        return CohortAtlas(regions, self.training, _declared(self.settings))

    @cached_property
    def data(self) -> DevelopmentData:
        origin = self._load(weights_file(0), self.settings.discovery_seeds)
        origin.encoder = origin.encoder.fit(self.training.matrices, self.baseline)  # the same, with its scans encoded
        validation = Scans.of(self.validation_cohort, self.baseline)
        return DevelopmentData(
            self.atlas, self.training, validation, origin, self.settings.model.batch, self.settings.seed
        )

    @cached_property
    def confirmation_data(self) -> DevelopmentData:
        origin = self._load(weights_file(0, "confirmation"), self.settings.confirmation_seeds)
        origin.encoder = self.data.origin.encoder
        return replace(self.data, training=self.confirmation_training, origin=origin)

    @cached_property
    def sources(self) -> Sources:
        return read_sources(self.settings.agent)

    @cached_property
    def population(self) -> Population:
        cohort, settings = self.training_cohort, self.settings
        return Population.of(settings.reading, cohort.ages, cohort.subjects, settings.revise.fewest_subjects)

    def to_ask(self, questions: Sequence[Topic]) -> list[Topic]:
        """Where questions leave the process, each is put for every band, so that they say nothing of anyone's age."""
        posed = [topic for topic in questions if topic.measure in THEME_OF]
        if not self.settings.agent.is_remote:
            return posed
        return list({*posed, *(Topic(**dict(topic) | {"ages": band}) for topic in posed for band in BANDS)})

    def weighed(self, questions: Sequence[Topic], inquiries: Iterable[Inquiry]) -> list[Inquiry]:
        """The agent's answers with the tables and priors, weighed for this cohort."""
        asked = {inquiry.knowledge.topic: inquiry for inquiry in inquiries}
        found = [asked.get(topic) or unasked(topic) for topic in questions]
        return with_sources(found, self.sources, self.population, self.settings.agent.rules)

    def agent_settings(self) -> AgentSettings:
        agent = self.settings.agent
        if agent.literature != PRACTICE or agent.replay:
            return agent
        path = self.folder.path / "invented-practice-corpus.txt"
        write_corpus(path, self.settings.practice, self.settings.seed)
        return agent.model_copy(update={"literature": str(path)})

    def model(self, loop: int) -> TrainedModel:
        """The model that a loop promoted."""
        return self.model_in(weights_file(loop)) if loop else self.data.first

    def model_in(self, name: str) -> TrainedModel:
        """The model in a file of weights. What has been measured of the last two is kept."""
        if name not in self._models:
            network = self._load(name, self.settings.discovery_seeds)
            network.encoder = self.data.origin.encoder
            self.remember(name, TrainedModel(network, self.data))
        return self._models[name]

    def remember(self, name: str, model: TrainedModel) -> None:
        self._models = dict([*self._models.items(), (name, model)][-2:])

    def knowledge(self, vetoed_papers: Sequence[str]) -> dict[Topic, KnowledgeRecord]:
        """The answers less what the user vetoed, and the tables as wholes where the model can follow one."""
        rules = self.settings.agent.rules
        records = [without(inquiry.knowledge, vetoed_papers, rules) for inquiry in self.folder.inquiries()]
        if not self.settings.realise.paper and any(record.size for record in records) and self.data.origin.blends:
            records += list(whole_tables(records, self.atlas))
        return {record.topic: record for record in records}

    def _left_out(self, seeds: Sequence[int]) -> np.ndarray:
        return (self.user_model.left_out if self.user_model else left_out_masks)(self.training_cohort, seeds)

    def _load(self, name: str, seeds: Sequence[int]) -> Network:
        return self.folder.network(name, self.settings, seeds, self.user_model)


def _declared(settings: Settings) -> tuple[str, ...]:
    regressed, kind = settings.reading.global_signal_regression, settings.reading.connectivity
    return (
        *([] if regressed is None else [f"The global signal was {'' if regressed else 'not '}regressed out here."]),
        *([f"The connectivity here is of the {kind} kind."] if kind else []),
    )
