"""What passes from node to node: ids and plain records, never tensors or subject rows."""

from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from model.settings import GraphTrial
from tools.records.inquiry import Usage
from tools.records.revision import Constraint, Gate, LoopRecord, Review
from tools.records.summary import LoopSummary, StopReason

Update = dict[str, Any]


class Promotion(BaseModel):
    loop: int
    constraints: list[Constraint]  # all that it was trained under, maintenance included


class State(BaseModel):
    loop: int = 0
    stop_reason: StopReason | None = None
    graph_trial: GraphTrial | None = None
    signal_p: float = 1.0
    usage: Usage = Usage()

    eligible: list[LoopRecord] = []  # this loop's records that have an admissible set; the rest are on disk
    gate: Gate | None = None

    history: list[LoopSummary] = []
    promotions: list[Promotion] = []
    tried: dict[str, LoopRecord] = {}  # by key: each revision's last probe or gate, so that no work is done twice
    reviews: dict[str, Review] = {}  # an acceptance by key, and a veto by variable or by paper
    vetoed_papers: list[str] = []
    withdrawn: list[str] = []  # promoted records that a later veto overruled
    recompile: bool = False

    @property
    def model(self) -> int:
        """The loop whose weights are in place."""
        return self.promotions[-1].loop if self.promotions else 0

    @property
    def maintained(self) -> list[Constraint]:
        promoted = self.promotions[-1].constraints if self.promotions else []
        return [constraint for constraint in promoted if constraint.record not in self.withdrawn]

    @property
    def since_promotion(self) -> list[LoopSummary]:
        return self.history[self.model :]


def update(**fields: Any) -> Update:
    """Checkpoints hold JSON values only, so loading one imports nothing. `State` validates them for each node."""
    return to_jsonable_python(fields)
