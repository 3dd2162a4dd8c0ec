"""Which analyses a cohort can support. Importing them takes seconds, so they are named here, and a test compares."""

import pandas as pd

from model.cohort.cohort import Cohort, visit_pairs
from model.cohort.settings import SplitSettings

# Each seed is measured on the fifth of the training subjects that it left out, and needs several pairs there.
FEWEST_VISIT_PAIRS = 40

OF_ANY_COHORT = (
    "slope_error",
    "age_bin_bias",
    "signed_response",
    "response_magnitude",
    "relative_importance",
    *(
        f"{method}_{kind}"
        for method in ("integrated_gradients", "saliency")
        for kind in ("concentration", "ranking", "sign")
    ),
    "age_distance",
    "age_geometry",
    "seed_agreement",
)
OF_REPEAT_VISITS = (
    "mean_change",
    "temporal_direction",
    "delta_error_dispersion",
    "residual_consistency",
    "interval_distance",
    "closer_fraction",
)


def availability(cohort: Cohort) -> dict[str, str | None]:
    """For each analysis, why this cohort cannot support it under the default split, or None if it can."""
    lack = lack_of_visits(cohort.scans, SplitSettings().fractions[0])
    return dict.fromkeys(OF_ANY_COHORT) | dict.fromkeys(OF_REPEAT_VISITS, lack)


def lack_of_visits(scans: pd.DataFrame, training_share: float = 1.0) -> str | None:
    if (pairs := round(training_share * len(visit_pairs(scans)[0]))) < FEWEST_VISIT_PAIRS:
        return f"It needs {FEWEST_VISIT_PAIRS} pairs of repeat visits in the training split, which has {pairs}."
    return None
