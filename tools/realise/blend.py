"""A table's joint revision: the model moves part of the way to the linear score that has the table's pattern."""

import numpy as np

from tools.analyses.association import adjustment_of
from tools.literature.scope import band_of
from tools.realise.development import DevelopmentData, TrainedModel
from tools.realise.verdict import adjusted, partial_z
from tools.records.admissible import Proportional
from tools.records.knowledge import Ages

BLEND = "blend"  # the name that stands for a surrogate in its trial and its constraint
SHARES = np.linspace(0.02, 0.8, 40)
LIKELY_SHARE = 0.1  # the mode of a gamma prior of shape 2, which steadies a share that few people chose
COVERED = 0.95  # of the scans: with fewer in a table's age band, it does not speak for the cohort


def blended(parent: TrainedModel, pattern: Proportional, ages: Ages, share: float) -> TrainedModel:
    weights = parent.data.training.tensor(_table_score(parent.data, pattern, ages)[0])
    return TrainedModel(parent.network.blended(weights, share, parent.data.training), parent.data)


def table_z(data: DevelopmentData, pattern: Proportional, ages: Ages, site_variance: float) -> float:
    """How clearly the table's score tracks age here. It was fitted to nobody in this cohort, so everyone counts."""
    rows = data.both.within(ages)
    return partial_z(data.both.table.iloc[rows], _table_score(data, pattern, ages)[1][rows], None, site_variance)


def best_share(parent: TrainedModel, pattern: Proportional, ages: Ages, clear_z: float) -> float | None:
    """The posterior mean of the table's share, given how well each blend tracks age in held-out people.

    Site means are left out: the model has learnt those of its training sites, so they would always favour it.
    A blend changes everyone's prediction, and an effect of ageing can reverse in children. So where the cohort
    goes beyond the table's band, there is no share unless the blend is clearly the better for the whole cohort.
    """
    own = TrainedModel(parent.network.straightened(), parent.data).held_out.out_of_fold
    table, shares = parent.data.both.table[known := np.isfinite(own)], np.r_[0, SHARES]
    own, other = own[known], _table_score(parent.data, pattern, ages)[1][known]
    blends = np.outer(own / own.std(), 1 - shares) + np.outer(other / other.std(), shares)
    r = np.corrcoef(adjusted(table, np.column_stack([table["age"], blends])).T)[0, 1:].clip(0, 0.9999)
    log_likelihood = -table["subject"].nunique() / 2 * np.log(1 - r**2)
    gains = log_likelihood[1:] - log_likelihood[0]
    if table["age"].between(*band_of(ages)).mean() < COVERED and 2 * gains.max() < clear_z**2:
        return None
    log_posterior = gains + np.log(SHARES) - SHARES / LIKELY_SHARE
    return round(float(np.average(SHARES, weights=np.exp(log_posterior - log_posterior.max()))), 3)


def _table_score(data: DevelopmentData, pattern: Proportional, ages: Ages) -> tuple[np.ndarray, np.ndarray]:
    """Weights on the encoder's features, and the score of each scan: each family's mean, times its slope on age."""

    def score() -> tuple[np.ndarray, np.ndarray]:
        parts = (data.origin.encoder(each.matrices) for each in (data.training, data.validation))
        means = np.vstack([data.atlas.family_means(features) for features in parts])
        spreads = adjustment_of(data.both, data.training.within(ages)).residual(means).std(0)
        slopes = np.nan_to_num(np.array(pattern.tangent, dtype=float)) * spreads
        return slopes @ data.atlas.averaging, means @ slopes

    return data.both.once((pattern, ages), score)
