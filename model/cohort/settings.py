"""How a cohort is read, and how it is split."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

ScanColumn = Literal["subject", "age", "session", "sex", "site", "mean_fd", "group", "family", "split", "file"]
Values = Literal["r", "z"]
Triangle = Literal["upper", "lower"]
Connectivity = Literal["pearson", "partial", "tangent"]
AgeUnit = Literal["years", "months", "weeks", "days"]
RegionOrder = Literal["index", "rows"]
Layout = Literal["matrix", "time-by-region", "region-by-time"]


class CohortSettings(BaseModel):
    """Whatever is left at None is found from the files, or refused where they do not settle it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    table: Path | None = None
    regions: Path | None = None
    columns: dict[ScanColumn, str] = {}  # our name -> the table's own
    sheet: str | None = None  # of a workbook
    age_unit: AgeUnit | None = None
    one_age: bool = False  # a person's visits were close together, whatever their names suggest
    session_in_id: bool | None = None  # whether the ids end in a session, as in 1001_2
    region_order: RegionOrder | None = None  # what, in the label table, gives the order of the matrices' regions
    max_fd: float | None = Field(None, gt=0)

    atlas: str | None = None
    task: str | None = None
    match: tuple[str, ...] = ()  # text that every scan file's path must contain
    variable: str | None = None  # which array of a .mat or .npz file

    layout: Layout | None = None
    triangle: Triangle | None = None  # which triangle a vector holds, row by row
    values: Values | None = None

    global_signal_regression: bool | None = None
    connectivity: Connectivity | None = None


class SplitSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    by: Literal["subject", "site"] = "subject"
    fractions: tuple[float, float, float] = (0.70, 0.15, 0.15)  # train, validation, test
    train_group: str | None = None  # a value of `group`, or "all"
    folds: int | None = Field(None, ge=2, le=99)
    fold: int | None = Field(None, ge=0)

    @property
    def controls(self) -> str | None:
        """The one group that is trained on, or None if everyone is."""
        return None if self.train_group == "all" else self.train_group

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (min(self.fractions) > 0 and abs(sum(self.fractions) - 1) < 1e-6):
            raise ValueError(f"fractions must be positive and sum to 1, got {self.fractions}")
        if self.fold is not None and self.fold >= (self.folds or 0):
            raise ValueError(f"fold must be below folds, got fold={self.fold} and folds={self.folds}")
        return self
