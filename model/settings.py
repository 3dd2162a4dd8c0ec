"""Settings of the predictor and its training."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PositiveFloat, PositiveInt


class UserModelSettings(BaseModel):
    """A model that the user trained, as a run found it. It holds no code, and no id."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str | None  # module:name, or None for an object that was given in Python
    graph: str | None
    kinds: tuple[str, ...]  # the name of each member's class or function
    input: str
    order: tuple[int, ...]  # for each of its regions, the place in the cohort
    method: str  # how its responses are measured
    trained_on: int  # people of this cohort
    fine_tune: bool

    def describe(self) -> str:
        kinds, count = ", ".join(dict.fromkeys(self.kinds)), len(self.kinds)
        what = f"a model that was trained beforehand ({kinds})" if count == 1 else f"an ensemble of {count} ({kinds})"
        seen = f"{self.trained_on} of these people, who are left out of every error and gap"
        return (
            f'The predictor was {what}, with the input "{self.input}". It was trained on '
            f"{seen if self.trained_on else 'none of these people'}. Its responses were measured {self.method}. "
            f"Reliability comes from resampling people{', and from the members' * (count > 1)}: each seed is a random "
            "half of the people. It does not show that a model trained again would behave the same."
        )


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    architecture: Literal["auto", "linear", "two_path", "paper"] = "auto"  # a trial chooses linear or two_path
    module: str | None = Field(None, pattern=r"^.+:\w+$", description="A user's module, which replaces ours.")
    module_arguments: dict[str, JsonValue] = {}
    user: UserModelSettings | None = None  # set by --model
    seeds: int = Field(5, ge=3, description="Discovery seeds. As many again are kept for confirmation.")
    heads: PositiveInt = 2
    width: PositiveInt = 8
    shrinkage: float = Field(0.3, gt=0, lt=1)
    graph_shares: tuple[float, ...] = Field((0.05, 0.1, 0.2, 0.35, 0.5), min_length=1)
    batch: PositiveInt = 32
    learning_rate: PositiveFloat = 3e-3
    weight_decay: float = Field(0.01, ge=0)
    max_steps: PositiveInt = 1000
    check_every: PositiveInt = 20
    patience: PositiveInt = 5
    trial_steps: PositiveInt = 100

    @property
    def needs_trial(self) -> bool:
        return self.architecture == "auto" and not (self.module or self.user)

    def with_graph(self, kept: bool) -> Self:
        return self.model_copy(update={"architecture": "two_path" if kept else "linear"})


class GraphTrial(BaseModel):
    """The linear path with and without a briefly trained graph path, on the training people that one seed left out."""

    model_config = ConfigDict(frozen=True)

    kept: bool
    steps: int
    people: int
    mae_without: float
    mae_with: float

    def __str__(self) -> str:
        return (
            f"The graph path was {'kept' if self.kept else 'dropped'}: in a trial of {self.steps} steps, the MAE of "
            f"{self.people} left-out training people was {self.mae_with:.2f} years with it and {self.mae_without:.2f} "
            f"without, which is {'a' if self.kept else 'no'} clear gain."
        )
