"""The settings tree. Each layer owns its branch."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, ValidationError

from agents.settings import AgentSettings
from model.cohort.settings import CohortSettings, SplitSettings
from model.errors import InputError
from model.settings import ModelSettings
from tools.records.base import Record
from tools.settings import ExplainSettings, RealiseSettings, ReviseSettings
from tools.simulate.settings import CorpusKind, SimulationSettings

PRACTICE = "practice"  # as `agent.literature`: the invented corpus, which the run writes into its own folder
INVENTED = (
    "This is a demo. Its cohort and its practice papers (demo:N) are invented, and say nothing about real brains."
)

Tree = dict[str, Any]
Preset = Literal["default", "paper"]
PRESETS: dict[Preset, Tree] = {
    "default": {},
    "paper": {
        "model": {"architecture": "paper", "heads": 4, "width": 16, "learning_rate": 1e-3},
        "revise": {"defer_to_cohort": False},
        "realise": {"paper": True, "probe_opposite": False},
    },
}


class Settings(Record):
    cohort: Path | None = None  # None is the demo
    loops: int = Field(9, ge=0, le=99)
    seed: int = Field(0, ge=0, le=10**8)
    device: str = Field("cpu", pattern=r"^(cpu|cuda(:\d+)?)$")
    review: bool = False
    refine: bool = True  # False for `explain`, which stops before any retraining
    patience: PositiveInt = 3  # loops in a row without a promotion
    tolerance: NonNegativeFloat = 0.1  # the least that a promotion's gaps must shrink, in scales, for the loop to go on

    reading: CohortSettings = CohortSettings()
    split: SplitSettings = SplitSettings()
    simulation: SimulationSettings = SimulationSettings()
    practice: CorpusKind = "true"
    model: ModelSettings = ModelSettings()
    explain: ExplainSettings = ExplainSettings()
    agent: AgentSettings = AgentSettings()
    revise: ReviseSettings = ReviseSettings()
    realise: RealiseSettings = RealiseSettings()

    @property
    def discovery_seeds(self) -> range:
        return range(2 * self.seed * self.model.seeds, (2 * self.seed + 1) * self.model.seeds)

    @property
    def confirmation_seeds(self) -> range:
        return range(self.discovery_seeds.stop, self.discovery_seeds.stop + self.model.seeds)


def merged(*trees: Tree) -> Tree:
    """Later trees win, leaf by leaf."""
    result: Tree = {}
    for tree in trees:
        for name, value in tree.items():
            both = isinstance(value, dict) and isinstance(result.get(name), dict)
            result[name] = merged(result[name], value) if both else value
    return result


def resolve(*trees: Tree) -> Settings:
    """Settings from layers of overrides. With no cohort, the literature is by default the practice corpus."""
    tree = merged(*trees)
    try:
        return Settings.model_validate(
            tree if tree.get("cohort") else merged({"agent": {"literature": PRACTICE}}, tree)
        )
    except ValidationError as error:
        problem = error.errors()[0]
        place, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        raise InputError(f"Setting {place}: {message}. docs/settings.md lists the settings.") from None


def leaves(tree: Tree, prefix: str = "") -> Tree:
    """The same tree, flat, with dotted names."""
    flat: Tree = {}
    for name, value in tree.items():
        flat |= leaves(value, f"{prefix}{name}.") if isinstance(value, dict) and value else {prefix + name: value}
    return flat
