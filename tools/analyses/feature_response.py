"""Feature response: how predicted age depends on sets of edges. Sign, size and share are three different things."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor

from model.edges import to_edges
from model.predictors.nearby import Nearby
from model.scans import Scans
from tools.analyses.analysis import Analysis, Surrogate, SurrogateBuilder, sign_of
from tools.analyses.applied import AppliedModel
from tools.analyses.association import family_association
from tools.analyses.atlas import CohortAtlas
from tools.analyses.perturbation import STEP, Nudge, Nudges
from tools.evaluate.claims import CLAIMED_SHARE, top_count
from tools.records.admissible import AdmissibleSet, Null, Signed
from tools.records.explanation import Association, Variable
from tools.records.knowledge import Ages, KnowledgeRecord

MOST_SINGLE_EDGES = 32
ANCHORS = 16  # the scans on which a surrogate is evaluated
CHECKED_SCANS = 2  # the scans on which a gradient is checked against a real perturbation
TOWARD_BASELINE = 0.1


class FeatureAnalysis(Analysis):
    family = "feature response"

    def families(self, atlas: CohortAtlas) -> list[Variable]:
        return atlas.once(self.name, lambda: atlas.family_variables(self.name))

    def variables(self, applied: AppliedModel) -> list[Variable]:
        """Every family of the atlas, whether the model uses it or not, and the edges that it uses most."""
        importance, atlas = applied.importance().mean(0), applied.atlas
        count = 0 if applied.family_step else min(MOST_SINGLE_EDGES, top_count(len(importance), CLAIMED_SHARE))
        families = self.families(atlas)
        alone = {int(edges[0]) for variable in families if len(edges := atlas.edges(variable)) == 1}
        top = set(np.argsort(-importance, kind="stable")[:count].tolist())
        return families + [atlas.edge_variable(self.name, number) for number in sorted(top - alone)]

    def association(self, applied: AppliedModel, variable: Variable, ages: Ages) -> Association | None:
        return family_association(applied, variable, ages) if self.measure else None

    def direction(self, offsets: Tensor) -> Tensor:
        """How far the check below moves each edge of scans that lie at these offsets from the baseline."""
        return torch.full_like(offsets, STEP)

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        """One minus the relative error with which the gradient foretells a real perturbation of these edges."""
        if variable.edge is not None:
            return _agreement(applied, self._nudges(applied, [variable]))[0]
        families = self.families(applied.atlas)

        def check_all() -> dict[Variable, float]:
            nudges = applied.scans.sample.once((self.name, "nudges"), lambda: self._nudges(applied, families))
            return dict(zip(families, _agreement(applied, nudges), strict=True))

        return applied.once((self.name, "checks"), check_all)[variable]

    def _nudges(self, applied: AppliedModel, variables: list[Variable]) -> Nudges:
        sample, atlas = applied.scans.sample, applied.atlas
        rows, scans = _checked(sample)

        def nudge(variable: Variable) -> Nudge:
            edges = atlas.edges(variable)
            steps = self.direction(applied.offsets[rows[:, None], edges]) * (applied.family_step or STEP) / STEP
            return Nudge.of(scans, edges, steps * _steps(applied, variable))

        return Nudges([nudge(variable) for variable in variables])


class SignedResponse(FeatureAnalysis):
    """Standard deviations of predicted age for one standard deviation of a family's mean connectivity."""

    title = "Signed response"
    resolution = 0.005
    measure, design = "connectivity", "cross-sectional"
    tracked = True

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        response, atlas = applied.covering(ages).response(ages), applied.atlas
        return response[:, atlas.edges(variable)] @ atlas.steps(variable)[:, None] * _unit(applied, variable)

    def alone(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        applied = applied.covering(ages)
        return applied.average(applied.along(variable), ages) * _unit(applied, variable)

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        if sign := sign_of(knowledge):
            return Signed(sign=sign, margin=margin)
        return Null(bound=margin) if knowledge.status == "null" else None

    @property
    def surrogates(self) -> Mapping[str, SurrogateBuilder]:
        return {"narrow_shift": partial(self._shift, STEP), "wide_shift": partial(self._shift, 4 * STEP)}

    def progress(
        self, applied: AppliedModel, variable: Variable, ages: Ages, admissible: AdmissibleSet | None
    ) -> tuple[np.ndarray, float | None]:
        """The share of scans that respond in the literature's direction or, for a null, the response itself."""
        if not isinstance(admissible, Signed):
            return self.operator(applied, variable, ages)[:, 0], 0.0
        applied = applied.covering(ages)
        by_scan = applied.gradients[..., applied.atlas.edges(variable)] @ _steps(applied, variable)[:, None]
        return applied.average((admissible.sign * by_scan > 0).float(), ages)[:, 0].round(5), 1.0

    def _shift(self, step: float, applied: AppliedModel, variable: Variable, ages: Ages) -> Surrogate:
        anchors = _anchors(applied.covering(ages).scans.sample, ages)
        make = partial(Nudge.of, anchors.matrices, applied.atlas.edges(variable), step * _steps(applied, variable))
        nudge = anchors.lately((variable, step), make, anchors.worth_keeping)  # encoded, for each round of retraining
        return nudge.surrogate(applied.network, _unit(applied, variable) / (2 * step))


class ResponseMagnitude(FeatureAnalysis):
    """The signed response's size in each scan, whichever way it points."""

    title = "Response magnitude"
    resolution = SignedResponse.resolution

    def families(self, atlas: CohortAtlas) -> list[Variable]:
        return [variable for variable in super().families(atlas) if variable.level == "network"]

    def variables(self, applied: AppliedModel) -> list[Variable]:
        return self.families(applied.atlas)

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        applied = applied.covering(ages)
        by_scan = applied.gradients[..., applied.atlas.edges(variable)].sum(-1, keepdim=True)
        return applied.average(by_scan.abs(), ages) * _unit(applied, variable)

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        """The perturbation is the signed response's, which is made only once."""
        signed = SignedResponse("signed_response")
        return signed.faithfulness(applied, variable.model_copy(update={"analysis": signed.name}), relation)


class RelativeImportance(FeatureAnalysis):
    """The mean importance of a family's edges, over the mean of all edges."""

    title, table_5_scale = "Relative importance", "positive"
    needs = ("gradients",)
    least, neutral, resolution = 0.0, 1.0, 0.05
    measure, design = "connectivity", "cross-sectional"
    tracked = True

    def families(self, atlas: CohortAtlas) -> list[Variable]:
        """Networks in general span most edges, whose share of the importance says nothing."""
        return [variable for variable in super().families(atlas) if variable.level != "system"]

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        applied = applied.covering(ages)
        relative = applied.once((self.name, ages), lambda: applied.importance(ages) / _mean_importance(applied, ages))
        return relative[:, applied.atlas.edges(variable)].mean(1, keepdims=True)

    def direction(self, offsets: Tensor) -> Tensor:
        return TOWARD_BASELINE * offsets

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        """An effect of unstated direction asks only for as much weight as the average edge gets."""
        return Signed(sign=1, origin=1.0) if knowledge.status == "relevant" else None

    @property
    def surrogates(self) -> Mapping[str, SurrogateBuilder]:
        return {"aligned_shift": self._aligned_shift}

    def _aligned_shift(self, applied: AppliedModel, variable: Variable, ages: Ages) -> Surrogate:
        """Moving each edge the way that its gradient points sums the attributions' sizes, with no absolute value."""
        applied = applied.covering(ages)
        sample = applied.scans.sample
        anchors = _anchors(sample, ages).matrices
        pointing = sample.tensor(np.sign(applied.response(ages)))[:, None]
        sizes = self.direction(to_edges(anchors - sample.baseline)).abs()
        nudge = Nudge.of(anchors, edges := applied.atlas.edges(variable), (pointing * sizes)[..., edges])
        total = len(edges) * sample.tensor(_mean_importance(applied, ages))
        return nudge.surrogate(applied.network, 1 / (2 * TOWARD_BASELINE * total))


def _checked(sample: Scans) -> tuple[np.ndarray, Tensor]:
    return sample.once("checked", lambda: (rows := sample.spread_over_ages(CHECKED_SCANS), sample.matrices[rows]))


def _agreement(applied: AppliedModel, nudges: Nudges) -> list[float]:
    rows, scans = _checked(applied.scans.sample)
    regions = torch.arange(scans.shape[-1], device=scans.device)
    nearby, gradients = applied.lately(
        "checked", lambda: (Nearby.of(applied.predictor, scans, regions), applied.gradients[:, rows])
    )
    real = nudges.changes(applied.predictor, nearby)
    foretold = torch.stack([(gradients.index_select(2, each.edges) * each.moved).sum(2) for each in nudges.each], 1)
    size = (real.abs() + foretold.abs()).sum((0, 2))
    return (1 - (real - foretold).abs().sum((0, 2)) / size.clamp(min=1e-30)).tolist()


def _steps(applied: AppliedModel, variable: Variable) -> Tensor:
    return applied.scans.tensor(applied.atlas.steps(variable))


def _unit(applied: AppliedModel, variable: Variable) -> float:
    return applied.atlas.spread(variable) / applied.atlas.age_spread


def _mean_importance(applied: AppliedModel, ages: Ages) -> np.ndarray:
    return np.maximum(applied.importance(ages).mean(1, keepdims=True), 1e-30)


def _anchors(sample: Scans, ages: Ages) -> Scans:
    return sample.once(("anchors", ages), lambda: sample.take(sample.spread_over_ages(ANCHORS, sample.within(ages))))
