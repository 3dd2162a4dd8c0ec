"""Running the loop's own graph in a cell, with some of its steps swapped."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from graph.context import Context
from graph.loop import STEPS_PER_LOOP, build_loop
from graph.settings import Tree, resolve
from graph.state import Promotion, State
from graph.studies.scoring import Result
from tools.analyses.catalogue import analysis_of
from tools.explain.discover import measure_all
from tools.literature.scope import BANDS
from tools.realise.development import TrainedModel
from tools.realise.retrain import retrain
from tools.realise.stopping import selected_loop
from tools.records.explanation import Variable
from tools.records.revision import Constraint, LoopRecord
from tools.revise.align import ABSTENTIONS


@dataclass(frozen=True)
class Variant:
    """A row of a table: the loop, with these fields of `Steps` and these settings replaced."""

    title: str
    steps: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    settings: Tree = field(default_factory=dict)


FULL = Variant("XAI-Refine")


@dataclass(frozen=True)
class Trajectory:
    run: Context
    state: State

    @cached_property
    def promotions(self) -> list[Promotion]:
        """Those that lead to the selected model."""
        last = selected_loop(self.state.history, self.run.model(0).validation.mae, self.run.settings.realise.guardrail)
        return [promotion for promotion in self.state.promotions if promotion.loop <= last]

    @property
    def refined(self) -> TrainedModel:
        return self.run.model(self.promotions[-1].loop if self.promotions else 0)

    def models(self) -> list[TrainedModel]:
        """The parent, and then the model that each loop left in place."""
        models = [self.run.model(0)]
        for loop in self.state.history:
            models.append(self.run.model(loop.loop) if loop.promoted else models[-1])
        return models

    def confirming(self) -> TrainedModel:
        """The confirmation seeds, after the same retrainings."""
        constraints = [promotion.constraints for promotion in self.promotions]
        return _retrained(self.run, self.run.confirmation_data.first, self.run.steps.retrain, constraints)

    def described(self, result: Result) -> Result:
        """The result, with what the loop tried on its way."""
        revisions = [record for record in self.run.folder.records(containing='"admissible"') if record.admissible]
        counts = {
            "tried": len({record.variable for record in revisions if record.probe}),
            "promoted": len({record.variable for record in revisions if record.outcome == "promoted"}),
        }
        return result.having(**counts).model_copy(
            update={
                "stop_reason": self.state.stop_reason,
                "loops": tuple(self.state.history),
                "revisions": tuple(revisions),
                "retrainings": len(self.promotions),
            }
        )


def follow(run: Context, variant: Variant = FULL) -> Trajectory:
    """The graph ends with no evaluation and no report: a cell scores only what its table shows."""
    steps: dict[str, Any] = {"measure": partial(measure_all, wanted=_answered(run)), **variant.steps}
    settings = resolve(run.settings.model_dump(mode="json"), variant.settings, {"review": False})
    run = replace(run, settings=settings, steps=replace(run.steps, **steps))
    graph = build_loop(evaluate=lambda state: {}, report=lambda state: {}).compile()
    final = graph.invoke(State(), {"recursion_limit": STEPS_PER_LOOP * (settings.loops + 1)}, context=run)
    return Trajectory(run, State.model_validate(final))


def sham(run: Context, parent: TrainedModel, retrainings: int) -> TrainedModel:
    return _retrained(run, parent, retrain, [()] * retrainings)


def first_loop(result: Result) -> list[LoopRecord]:
    """The records that the literature gave a set for, as the parent stood."""
    return [record for record in result.revisions if record.loop == 1]


def _retrained(
    run: Context, model: TrainedModel, step: Callable[..., TrainedModel], schedule: Iterable[Sequence[Constraint]]
) -> TrainedModel:
    for constraints in schedule:
        model = step(model, constraints, run.settings.realise.rounds, run.settings.realise.steps)
    return model


def _answered(run: Context) -> Callable[[Variable], bool]:
    """No other variable can lead to a revision, so a cell that skips them ends with the same weights as a run."""
    knowledge = [known for known in run.knowledge(()).values() if known.status not in ABSTENTIONS]
    answered = {known.topic for known in knowledge if known.pattern}
    joined = {topic.ages for topic in answered}
    answered |= {known.topic for known in knowledge if known.basis != ("table",) or known.topic.ages not in joined}
    return lambda variable: any(analysis_of(variable).topic(variable, band) in answered for band in BANDS)
