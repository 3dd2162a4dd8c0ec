"""The model's association with each family of edges: its Haufe pattern, which is what papers and tables report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import torch
from scipy.sparse import eye_array
from torch import Tensor

from model.predictors.network import Network
from model.scans import Scans
from tools.analyses.analysis import Analysis, Surrogate, SurrogateBuilder, sign_of
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.association import Z_95, Adjustment, adjustment_of, family_association
from tools.analyses.atlas import CohortAtlas
from tools.analyses.outputs import FEWEST, SURROGATE_SCANS, correlation, halves
from tools.records.admissible import AdmissibleSet, Interval, Null, Proportional, Signed
from tools.records.explanation import Association, Variable
from tools.records.knowledge import Ages, EvidenceScope, KnowledgeRecord, Size, Topic

FEWEST_ROWS = 10  # for a table to act as a whole. The rows of a smaller one act singly, as papers do.
LATITUDE = 2.0  # predicted age is not age, so its correlation with a family may be half or twice that of age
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
        return self.recurrence(_by_half(applied)[:, [applied.atlas.family_number(variable)]], relation)

    def association(self, applied: AppliedModel, variable: Variable, ages: Ages) -> Association | None:
        return family_association(applied, variable, ages)

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        if sign := sign_of(knowledge):
            return Signed(sign=sign, margin=margin)
        return Null(bound=SMALLEST_EFFECT + margin) if knowledge.status == "null" else None

    def sized(self, knowledge: KnowledgeRecord, ages: Ages) -> AdmissibleSet | None:
        bounds, size = knowledge.bounds, knowledge.size
        if bounds is None and size and "table" in knowledge.basis and sign_of(knowledge):
            # Over evenly spread ages, a change of so many residual SDs is this correlation.
            changes = (size.effect + Z_95 * size.se * np.array([-1, 1])) * (ages[1] - ages[0]) / size.years
            bounds = tuple(changes / np.sqrt(12 + changes**2)) if changes.prod() > 0 else None
        if bounds is None:
            return None
        ends = np.outer(bounds, [1 / LATITUDE, LATITUDE]).clip(-1, 1).round(4)
        return Interval(low=ends.min(), high=ends.max())

    @property
    def surrogates(self) -> Mapping[str, SurrogateBuilder]:
        return {"correlation": self._correlation}

    def _correlation(self, applied: AppliedModel, variable: Variable, ages: Ages) -> Surrogate:
        """The same correlation, on the scans that the seeds were fitted to as well. It reads no age."""
        scans = applied.scans
        rows = scans.whole_subjects(SURROGATE_SCANS, scans.within(ages))
        connectivity = scans.tensor(_adjusted_means(applied, rows)[1][:, applied.atlas.family_number(variable)])

        def for_all_families() -> tuple[Tensor, Callable[[Network], Tensor]]:
            adjust = adjustment_of(scans, rows).residual(eye_array(len(scans), format="csc")[:, rows].toarray())
            features = applied.network.encoder(scans.matrices)
            chosen = features if len(rows) == len(scans) else features[rows]
            return scans.tensor(adjust), applied.network.revisable_ages(chosen)

        adjust, predict = applied.lately((self.name, ages), for_all_families, most=2)

        def surrogate(network: Network) -> Tensor:
            return torch.stack([correlation(ages, connectivity) for ages in predict(network) @ adjust.T])[:, None]

        return surrogate


class WholePattern(Analysis):
    """The associations of all families together. Only its shape counts, and a whole table of effects bounds that."""

    title, family = "Pattern of associations", FamilyAssociation.family
    measure, design = "connectivity", "cross-sectional"
    out_of_fold = True

    def variables(self, applied: AppliedModel) -> list[Variable]:
        return super().variables(applied) if len(applied.atlas.families) >= FEWEST_ROWS else []

    def operator(self, applied: AppliedModel, variable: Variable, ages: Ages) -> np.ndarray:
        return haufe_pattern(applied, ages)

    def faithfulness(self, applied: AppliedModel, variable: Variable, relation: np.ndarray) -> float:
        return self.recurrence(_by_half(applied), relation)

    def discrepancy(self, first: np.ndarray, second: np.ndarray) -> float:
        """One less the cosine."""
        return float(np.square(_unit(first) - _unit(second)).sum() / 2 + (first.any() != second.any()) / 2)

    def admissible(self, knowledge: KnowledgeRecord, margin: float) -> AdmissibleSet | None:
        if knowledge.pattern is None:
            return None
        effects, tangent = zip(*(row or (None, None) for row in knowledge.pattern), strict=True)
        return Proportional(effects=effects, tangent=tangent)


def whole_tables(knowledge: Iterable[KnowledgeRecord], atlas: CohortAtlas) -> Iterator[KnowledgeRecord]:
    """For each band in which tables have enough rows, one record of them all, whether significant or not.

    Hubs and systems only repeat the families that make them up.
    """
    bands: dict[Ages, dict[tuple[str, str | None], KnowledgeRecord]] = defaultdict(dict)
    for known in knowledge:
        if known.size and known.topic.a and known.topic.b and (known.topic.a, known.topic.b) in atlas.families:
            bands[known.topic.ages][known.topic.a, known.topic.b] = known
    for band, rows in bands.items():
        if len(rows) < FEWEST_ROWS:
            continue
        used = [item for known in rows.values() for item in known.evidence if item.size and not item.set_aside]
        counts, spans = Counter(item.pmid for item in used), np.array([item.ages for item in used])
        yield KnowledgeRecord(
            topic=Topic(ages=band),
            question="How does connectivity change with age, over the whole brain?",
            status="relevant",
            confidence=max(known.confidence for known in rows.values()),
            reason=f"Tables give the size of the change in {len(rows)} families.",
            scope=EvidenceScope(ages=(max(band[0], spans.min()), min(band[1], spans.max()))),
            evidence=tuple(
                item.model_copy(update={"quote": f"{counts[name]} rows.", "direction": "unspecified", "size": None})
                for name, item in {item.pmid: item for item in used}.items()
            ),
            basis=("table",),
            pattern=tuple(_yearly(rows[pair].size) if pair in rows else None for pair in atlas.families),
        )


def _yearly(size: Size | None) -> tuple[float, float]:
    assert size
    return round(size.effect / size.years, 6), round(
        (size.effect if size.tangent is None else size.tangent) / size.years, 6
    )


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
    return _unit(adjustment.residual(np.nan_to_num(predicted))), means


def _by_half(applied: AppliedModel) -> np.ndarray:
    return applied.once(
        "pattern by half",
        lambda: np.array([_correlations(applied, applied.out_of_fold, rows) for rows in halves(applied.scans)]),
    )


def _unit(values: np.ndarray) -> np.ndarray:
    return values / max(float(np.linalg.norm(values)), 1e-9)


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
        adjustment = adjustment_of(scans, rows)
        residuals = adjustment.residual(applied.family_means) * (np.subtract(*adjustment.nuisance.shape) >= FEWEST - 1)
        return adjustment, residuals / np.linalg.norm(residuals, axis=0).clip(1e-9)

    return scans.once(("adjusted means", rows.tobytes()), adjust)
