"""Settings of the predictor and its training."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PositiveFloat, PositiveInt


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    architecture: Literal["two_path", "paper"] = "two_path"
    module: str | None = Field(None, pattern=r"^.+:\w+$", description="A user's module, which replaces ours.")
    module_arguments: dict[str, JsonValue] = {}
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
