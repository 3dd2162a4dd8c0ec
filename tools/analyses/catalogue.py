"""The list of analyses. Each is imported on first use, so that `check` and `report` start without PyTorch."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from model.cohort.cohort import Cohort, visit_pairs
from model.cohort.settings import SplitSettings
from tools.evaluate.intervals import FEWEST_SUBJECTS
from tools.records.explanation import Variable
from tools.records.knowledge import Ages, Topic

if TYPE_CHECKING:
    from tools.analyses.analysis import Analysis
    from tools.analyses.applied import AppliedModel
    from tools.analyses.atlas import CohortAtlas

# Each seed is measured on the fifth of the training subjects that it left out, and needs several pairs there.
FEWEST_VISIT_PAIRS = 40


class Entry(NamedTuple):
    path: str  # module.Class, in this package
    needs_visits: bool = False
    column: str = ""  # of the scan table, without which there is nothing to analyse


CATALOGUE = {
    "slope_error": Entry("prediction_behaviour.SlopeError"),
    "age_bin_bias": Entry("prediction_behaviour.AgeBinBias"),
    "site_reliance": Entry("reliance.SiteReliance", column="site"),
    "motion_reliance": Entry("reliance.MotionReliance", column="mean_fd"),
    "mean_change": Entry("longitudinal.MeanChange", needs_visits=True),
    "temporal_direction": Entry("longitudinal.TemporalDirection", needs_visits=True),
    "delta_error_dispersion": Entry("longitudinal.DeltaErrorDispersion", needs_visits=True),
    "residual_consistency": Entry("longitudinal.ResidualConsistency", needs_visits=True),
    "association": Entry("pattern.FamilyAssociation"),
    "pattern": Entry("pattern.WholePattern"),
    "signed_response": Entry("feature_response.SignedResponse"),
    "response_magnitude": Entry("feature_response.ResponseMagnitude"),
    "relative_importance": Entry("feature_response.RelativeImportance"),
    "integrated_gradients_concentration": Entry("attribution_structure.Concentration"),
    "integrated_gradients_ranking": Entry("attribution_structure.RegionRanking"),
    "integrated_gradients_sign": Entry("attribution_structure.SignBalance"),
    "saliency_concentration": Entry("attribution_structure.Concentration"),
    "saliency_ranking": Entry("attribution_structure.RegionRanking"),
    "saliency_sign": Entry("attribution_structure.SignBalance"),
    "age_distance": Entry("representation.AgeDistance"),
    "age_geometry": Entry("representation.AgeGeometry"),
    "interval_distance": Entry("representation.IntervalDistance", needs_visits=True),
    "closer_fraction": Entry("representation.CloserFraction", needs_visits=True),
    "seed_agreement": Entry("representation.SeedAgreement"),
}


@cache
def analysis_named(name: str) -> "Analysis":
    module, kind = CATALOGUE[name].path.split(".")
    return getattr(import_module(f"{__package__}.{module}"), kind)(name, CATALOGUE[name].needs_visits)


def analysis_of(variable: Variable) -> "Analysis":
    return analysis_named(variable.analysis)


def all_analyses() -> list["Analysis"]:
    return [analysis_named(name) for name in CATALOGUE]


def topics(atlas: "CohortAtlas", bands: Sequence[Ages]) -> list[Topic]:
    """Every question that any model could raise. It depends on the atlas and the bands alone."""
    measures = {analysis.measure for analysis in all_analyses() if analysis.measure} - {"connectivity"}
    general = [Topic(measure=measure, ages=ages) for measure in measures for ages in bands]
    anatomical = [Topic(a=a, b=b, ages=ages) for a, b in atlas.families for ages in bands]
    return sorted(general + anatomical, key=lambda topic: topic.order)


def availability(cohort: Cohort) -> dict[str, str | None]:
    """For each analysis, why this cohort cannot support it under the default split, or None if it can."""
    lack = _lack_of_visits(cohort.scans, SplitSettings().fractions[0])
    return {
        name: lack if entry.needs_visits else None
        for name, entry in CATALOGUE.items()
        if not entry.column or entry.column in confounds_of(cohort.scans)
    }


def confounds_of(scans: pd.DataFrame) -> tuple[str, ...]:
    return tuple(name for name in ("site", "mean_fd") if name in scans and scans[name].nunique() > 1)


def unmet_need(analysis: "Analysis", applied: "AppliedModel") -> str | None:
    """Why this model or its training split cannot support an analysis, or None if they can."""
    if "latents" in analysis.needs and applied.latents is None:
        return "The predictor gives no latent vector."
    if {"weights", "gradients"} & {*analysis.needs} and applied.family_step:
        return "The model has no gradient, so only whole families can be measured."
    if "weights" in analysis.needs and not hasattr(applied.predictor, "randomised"):
        return "The predictor has no weights to randomise."
    return _lack_of_visits(applied.atlas.training.table) if analysis.needs_visits else None


def _lack_of_visits(scans: pd.DataFrame, training_share: float = 1.0) -> str | None:
    if (pairs := round(training_share * len(visit_pairs(scans)[0]))) < FEWEST_VISIT_PAIRS:
        lack = f"{FEWEST_VISIT_PAIRS} pairs of repeat visits are needed in the training split, which has {pairs}."
        return lack + (" Change and reliability are still reported, in gaps.json." if pairs >= FEWEST_SUBJECTS else "")
    return None
