"""The model's association with each family of edges: its Haufe pattern, which is what papers and tables report."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from model.edges import to_edges
from model.predictors.network import Network
from model.scans import Scans
from tools.analyses.analysis import Analysis, Surrogate, SurrogateBuilder, sign_of
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.association import Adjustment, adjustment_of, family_association
from tools.analyses.outputs import FEWEST, SURROGATE_SCANS, correlation, halves
from tools.records.admissible import AdmissibleSet, Null, Signed
from tools.records.explanation import Association, Variable
from tools.records.knowledge import Ages, KnowledgeRecord

SMALLEST_EFFECT = 0.2  # as a correlation: a null result rules out no less


class FamilyAssociation(Analysis):
    """The correlation of out-of-fold predicted age with a family's mean connectivity, given site and motion."""

    title, family = "Association", "feature response"
    resolution = 0.05
    measure, design = "connectivity", "cross-sectional"
    out_of_fold = True

    def variables(self, applied: AppliedModel) -> list[Variable]:
        return applied.atlas.once(self.name, lambda: applied.atlas.family_variables(self.name))

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        return haufe_pattern(applied, ages)[:, [applied.atlas.family_number(variable)]]

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        """The share of disjoint halves of the subjects in which the association can be seen again."""
        by_half = applied.once(
            "pattern by half",
            lambda: np.array([_correlations(applied, applied.out_of_fold, rows) for rows in halves(applied.scans)]),
        )
        return self.recurrence(by_half[:, [applied.atlas.family_number(variable)]], relation)

    def association(self, applied: AppliedModel, variable: Variable, ages: Ages) -> Association | None:
        return family_association(applied, variable, ages)

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        if sign := sign_of(knowledge):
            return Signed(sign=sign, margin=margin)
        return Null(bound=SMALLEST_EFFECT + margin) if knowledge.status == "null" else None

    @property
    def surrogates(self) -> Mapping[str, SurrogateBuilder]:
        return {"correlation": self._correlation}

    def _correlation(self, applied: AppliedModel, variable: Variable, ages: Ages) -> Surrogate:
        """The same correlation, on the scans that the seeds were fitted to as well. It reads no age."""
        scans = applied.scans
        rows = scans.whole_subjects(SURROGATE_SCANS, scans.within(ages))
        adjustment = adjustment_of(scans, rows)
        connectivity = scans.tensor(_adjusted_means(applied, rows)[1][:, applied.atlas.family_number(variable)])
        adjust = scans.tensor(adjustment.residual(np.eye(len(scans))[:, rows]))
        outputs = applied.network.revisable(applied.network.encoder(scans.matrices)[rows], broadly=False)

        def surrogate(network: Network) -> Tensor:
            return torch.stack([correlation(adjust @ ages, connectivity) for ages in outputs(network).age])[:, None]

        return surrogate


def haufe_pattern(applied: AppliedModel, ages: Ages = ALL_AGES) -> np.ndarray:
    """Seeds x families.

    In the training split a seed leaves out too few people to be measured alone, so a row is there the pattern of the
    other seeds' out-of-fold predictions. Where the seeds are one model, a row is its pattern in half of the people.
    """

    def measure() -> np.ndarray:
        scans, rows = applied.scans, applied.scans.within(ages)
        if applied.resampled:
            rows = rows[np.isfinite(applied.out_of_fold[rows])]
            people = (applied.half_of(scans, rows, seed) for seed in range(applied.seeds))
            return np.array([_correlations(applied, *each) for each in zip(applied.predicted, people, strict=True)])
        if scans.left_out is None:
            return np.array([_correlations(applied, own, rows) for own in applied.predicted])
        without = (applied.out_of_fold_of(np.arange(applied.seeds) != seed) for seed in range(applied.seeds))
        return np.array([_correlations(applied, predicted, rows) for predicted in without])

    return applied.once(("pattern", ages), measure)


def adjusted_for_pattern(applied: AppliedModel, predicted: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each person's prediction and family means, less site and motion. Scans with no prediction are left out."""
    adjustment, means = _adjusted_means(applied, rows[np.isfinite(predicted[rows])])
    own = adjustment.residual(np.nan_to_num(predicted))
    return own / max(np.linalg.norm(own), 1e-9), means


def _correlations(applied: AppliedModel, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if np.isfinite(predicted[rows]).sum() >= FEWEST:
        own, means = adjusted_for_pattern(applied, predicted, rows)
        if means.any():
            return own @ means
    return np.full(len(applied.atlas.families), np.nan)


def _adjusted_means(applied: AppliedModel, rows: np.ndarray) -> tuple[Adjustment, np.ndarray]:
    """People x families, with columns of unit length, or of zeros if the confounds leave too few people."""
    scans: Scans = applied.scans

    def adjust() -> tuple[Adjustment, np.ndarray]:
        means = scans.once("family means", lambda: to_edges(scans.matrices).cpu().numpy() @ applied.atlas.averaging.T)
        adjustment = adjustment_of(scans, rows)
        residuals = adjustment.residual(means) * (np.subtract(*adjustment.nuisance.shape) >= FEWEST - 1)
        return adjustment, residuals / np.linalg.norm(residuals, axis=0).clip(1e-9)

    return scans.once(("adjusted means", rows.tobytes()), adjust)
