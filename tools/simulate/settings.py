"""What to simulate."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Scenario = Literal["demo", "conflict"]
CorpusKind = Literal["true", "partly_wrong", "false", "empty", "conflict"]


class SimulationSettings(BaseModel):
    """The defaults are the demo. With one seed, `artefact` and `artefact_omitted` change neither people nor noise."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    people: int = Field(400, ge=30, le=100_000)
    regions: int = Field(40, ge=40, le=1_000)  # fewer could not hold every planted family
    visits: int = Field(3, ge=1, le=3)  # the most that one person has
    effect: float = Field(1.0, ge=0, le=4)  # the strength of ageing; larger cohorts and atlases need less
    divergence: float = Field(0.0, ge=0, le=4)  # ageing that goes up in some people and down in others
    interval: float = Field(1.0, gt=0, le=5)  # stretches the time between visits
    unsteady: float = Field(0.0, ge=0, le=4)  # a state that changes from visit to visit, in the default mode network
    motion: float = Field(1.0, ge=0, le=20)  # how strongly head motion raises every edge
    restless: float = Field(0.0, ge=0, le=1)  # how much more older people move: the rise of log motion in a decade
    scenario: Scenario = "demo"  # which truth is planted; "conflict" goes with the corpus of that name

    split_by_site: bool = True  # whether the scan table has a `split` column
    artefact: float = Field(0.15, ge=0, le=2)  # the strength of the site artefact: slight, in the demo
    artefact_omitted: bool = False  # half of it lies in families that the literature omits
    artefact_in_validation: bool = False  # it tracks age across the validation sites too

    def twin(self) -> Self:
        """The same cohort without the artefact."""
        return self.model_copy(update={"artefact": 0.0})


PRESETS = {
    "demo": SimulationSettings(),
    "planted": SimulationSettings(artefact=1.0),
    "omitted": SimulationSettings(artefact=1.0, artefact_omitted=True),
    "in_validation": SimulationSettings(artefact=1.0, artefact_in_validation=True),
    "conflict": SimulationSettings(artefact=1.0, scenario="conflict"),
    "paper": SimulationSettings(people=613, regions=81, effect=0.65, artefact=0.0, split_by_site=False),
}
