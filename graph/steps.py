"""The loop's decisions, as functions. A study swaps one with `Steps(project=...)`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from agents.agent import Agent, open_agent
from agents.settings import AgentSettings
from model.predictors.network import Network
from model.scans import Scans
from model.settings import ModelSettings
from model.training.parent import fit_parent
from tools.analyses.applied import AppliedModel
from tools.explain.discover import measure_all, screen
from tools.realise.development import TrainedModel
from tools.realise.gate import gate, maintain
from tools.realise.portfolio import probed_constraint, select
from tools.realise.probe import probe
from tools.realise.retrain import retrain
from tools.realise.stopping import stop_reason
from tools.records.revision import Constraint, Gate, LoopRecord
from tools.records.summary import StopReason
from tools.revise.align import align
from tools.revise.compile import compile_knowledge
from tools.revise.project import project
from tools.settings import ExplainSettings, RealiseSettings, ReviseSettings

Constraints = Sequence[Constraint]


@dataclass(frozen=True)
class Steps:
    fit: Callable[[Scans, Sequence[int], ModelSettings, Callable[[], None]], Network] = fit_parent
    measure: Callable[[AppliedModel, int], Iterator[LoopRecord]] = measure_all
    screen: Callable[[LoopRecord, AppliedModel, ExplainSettings], LoopRecord] = screen
    agent: Callable[[AgentSettings, Path], AbstractContextManager[Agent]] = open_agent
    align: Callable[[LoopRecord, AppliedModel, AppliedModel, ReviseSettings], LoopRecord] = align
    compile: Callable[[LoopRecord, ReviseSettings], LoopRecord] = compile_knowledge
    project: Callable[[LoopRecord, ReviseSettings], LoopRecord] = project
    probe: Callable[[LoopRecord, TrainedModel, RealiseSettings], LoopRecord] = probe
    select: Callable[[Sequence[LoopRecord], TrainedModel, RealiseSettings], list[LoopRecord]] = select
    constrain: Callable[[LoopRecord], Constraint] = probed_constraint
    maintain: Callable[[Constraints, Constraints], list[Constraint]] = maintain
    retrain: Callable[[TrainedModel, Constraints, int, int], TrainedModel] = retrain
    gate: Callable[[TrainedModel, TrainedModel, Constraints, Constraints, RealiseSettings], Gate] = gate
    stop: Callable[..., StopReason | None] = stop_reason
