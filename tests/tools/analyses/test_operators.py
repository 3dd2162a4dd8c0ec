"""The operators on predictors whose answers are known, and the checks on predictors that should fail them."""

import numpy as np
import pandas as pd
import pytest
import torch
from captum.attr import IntegratedGradients
from scipy.stats import pearsonr, spearmanr

from model.edges import to_edges, to_matrices
from model.predictors.protocol import Output
from model.scans import Scans, subject_weights
from tests.small_model import MISLED, parent, variable
from tools.analyses import analysis as discrepancy
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.association import age_association
from tools.analyses.attribution import attributions, sensitivities
from tools.analyses.catalogue import analysis_named
from tools.records.admissible import Geometry


class Linear:
    """Claims `claimed` as its gradient, whatever its weights are."""

    def __init__(self, weights, claimed=None):
        self.weights, self.claimed, self.seeds = weights, weights if claimed is None else claimed, (0, 1)

    def predict(self, matrices):
        return (to_edges(matrices) @ self.weights).expand(2, -1)

    def gradients(self, matrices):
        return self.claimed.expand(2, len(matrices), -1)

    def randomised(self, seed):
        return self


class Fixed:
    def __init__(self, predicted, latent=None):
        self.seeds = (0,)
        output = Output(torch.tensor(predicted)[None], None if latent is None else torch.tensor(latent)[None])
        self.outputs = lambda matrices: output


def observed(predictor):
    return AppliedModel(predictor, parent().data.validation, parent().data.atlas)


def measured(name, predictor, pair=(None, None)):
    return analysis_named(name).operator(observed(predictor), variable(name, pair), ALL_AGES)[0]


def family_weights():
    return torch.tensor(parent().data.atlas.mask([variable("signed_response", MISLED)]), dtype=torch.float32)


def test_sign_size_and_share_are_kept_apart():
    atlas, subject, weights = parent().data.atlas, variable("signed_response", MISLED), -3 * family_weights()
    count = len(atlas.edges(subject))
    expected = -3 * count * atlas.spread(subject) / atlas.age_spread
    assert measured("signed_response", Linear(weights), MISLED) == pytest.approx(expected, rel=1e-5)
    assert measured("response_magnitude", Linear(weights), MISLED) == pytest.approx(-expected, rel=1e-5)
    assert measured("relative_importance", Linear(weights), MISLED) == pytest.approx(780 / count, rel=1e-5)
    assert measured("relative_importance", Linear(weights), ("visual", "visual")) == 0


@pytest.mark.parametrize("name", ["signed_response", "relative_importance"])
def test_a_gradient_that_misdescribes_the_model_is_not_faithful(name):
    weights, check = family_weights(), analysis_named(name).faithfulness
    assert check(observed(Linear(weights)), variable(name, MISLED), None) > 0.99
    assert check(observed(Linear(weights, claimed=-weights)), variable(name, MISLED), None) < 0.01


def test_an_attribution_that_survives_model_randomisation_is_not_faithful():
    check, subject = (
        analysis_named("integrated_gradients_ranking").faithfulness,
        variable("integrated_gradients_ranking"),
    )
    assert check(observed(Linear(family_weights())), subject, None) < 0.01
    assert check(parent().training, subject, None) > 0.8


def test_a_latent_that_the_model_does_not_use_is_not_faithful():
    ages, noise = parent().data.validation.ages, np.random.default_rng(0).normal(size=len(parent().data.validation))
    check, subject = analysis_named("age_distance").faithfulness, variable("age_distance")
    assert check(observed(Fixed(ages, ages[:, None])), subject, np.ones(1)) > 0.99
    assert check(observed(Fixed(noise, ages[:, None])), subject, np.ones(1)) < 0.5


def test_a_relation_that_the_outputs_do_not_show_is_not_faithful():
    applied, check = observed(Fixed(0.5 * parent().data.validation.ages)), analysis_named("slope_error").faithfulness
    assert [check(applied, variable("slope_error"), np.array([claim])) for claim in (-0.5, 0.5)] == [1, 0]


def test_output_statistics_on_known_predictions():
    scans, spread = parent().data.validation, parent().data.atlas.age_spread
    ages, person = scans.ages, np.random.default_rng(0).normal(size=(len(scans), 5))[scans.subjects]
    halved = Fixed(0.5 * ages + 30)
    assert measured("slope_error", halved) == pytest.approx(-0.5)
    assert measured("mean_change", halved) == pytest.approx(0.5)
    assert (np.diff(measured("age_bin_bias", halved)) < 0).all()
    assert measured("age_bin_bias", Fixed(ages + 2)) == pytest.approx([2 / spread] * 4)
    assert measured("temporal_direction", halved) == pytest.approx(1)
    assert measured("temporal_direction", Fixed(-ages)) == 0
    assert measured("delta_error_dispersion", Fixed(ages + 2)) == pytest.approx(0, abs=1e-9)
    assert measured("delta_error_dispersion", halved) > 0.01
    assert measured("residual_consistency", Fixed(ages + 5 * person[:, 0])) == pytest.approx(1, abs=1e-2)
    assert measured("closer_fraction", Fixed(ages, person)) == pytest.approx(1)
    assert measured("interval_distance", Fixed(ages, ages[:, None])) == pytest.approx(1, abs=1e-3)

    first, second = np.nonzero(scans.subjects[:, None] < scans.subjects)
    expected = spearmanr(
        np.linalg.norm(person[first] - person[second], axis=1).round(9), abs(ages[first] - ages[second])
    )
    assert measured("age_distance", Fixed(ages, person)) == pytest.approx(expected.statistic, abs=1e-3)


def test_each_subject_counts_once():
    assert subject_weights(np.array([0, 0, 0, 2])) @ np.array([1, 2, 3, 10]) == pytest.approx((2 + 10) / 2)


def test_integrated_gradients_equal_captums_on_one_seed():
    class Quadratic(Linear):
        def gradients(self, matrices):
            return (2 * self.weights * to_edges(matrices)).expand(2, -1, -1)

    scans, weights = parent().data.validation.take(np.arange(3)), torch.linspace(-1, 1, 780)
    stock = IntegratedGradients(lambda edges: edges.square() @ weights)
    expected = stock.attribute(to_edges(scans.matrices), to_edges(scans.baseline)[None]).float()
    torch.testing.assert_close(attributions(sensitivities(Quadratic(weights), scans), scans)[1], expected)


def test_an_association_that_site_explains_goes_away():
    generator, site = np.random.default_rng(0), np.arange(200) % 2
    ages, connectivity = (10 * site + generator.normal(size=200) for _ in range(2))
    table, matrices = pd.DataFrame({"subject": np.arange(200), "age": ages}), to_matrices(torch.zeros(200, 1))
    raw = age_association(connectivity, Scans(matrices, table, matrices[0]), ALL_AGES)
    adjusted = age_association(connectivity, Scans(matrices, table.assign(site=site), matrices[0]), ALL_AGES)
    expected = pearsonr(connectivity, ages)
    assert (raw.r, raw.low, raw.high) == pytest.approx((expected.statistic, *expected.confidence_interval()))
    assert adjusted.low < 0 < adjusted.high and adjusted.adjusted_for == ("site",)


def test_discrepancies_on_worked_cases():
    rising = np.array([1.0, 2, 3])
    assert discrepancy.euclidean(rising, rising + np.array([3, 4, 0])) == 5
    assert discrepancy.pairwise_disagreement(rising, np.array([1.0, 3, 2])) == pytest.approx(1 / 3)
    assert discrepancy.wasserstein(rising, rising[::-1] + 2) == 2
    assert discrepancy.distortion(rising, rising + np.array([3, 0, 0])) == pytest.approx(3**0.5)


def test_a_narrow_age_range_gets_a_sample_of_its_own(monkeypatch):
    monkeypatch.setattr("model.scans.SAMPLED_SCANS", (10, 10))
    data, ages, subject = parent().data, (70, 74), variable("signed_response", MISLED)
    scans = data.training.take(np.arange(len(data.training)))
    whole, part = (AppliedModel(parent().network, s, data.atlas) for s in (scans, scans.take(scans.within(ages))))
    assert len(scans.sample.within(ages)) < 5 < len(scans.within(ages))
    np.testing.assert_array_equal(
        *(analysis_named("signed_response").operator(s, subject, ages) for s in (whole, part))
    )


@pytest.mark.parametrize("name", ["delta_error_dispersion", "interval_distance"])
def test_equal_follow_up_intervals_cannot_be_compared(name):
    scans = parent().data.validation
    visits = scans.table.sort_values("age").groupby("subject")["age"]
    table = scans.table.assign(age=visits.transform("min") + 2 * visits.cumcount())
    applied = AppliedModel(parent().network, Scans(scans.matrices, table, scans.baseline), parent().data.atlas)
    assert np.isnan(analysis_named(name).operator(applied, variable(name), ALL_AGES)).all()


def test_too_few_scans_to_check_is_not_a_failed_check():
    applied = AppliedModel(parent().network, parent().data.validation.take(np.arange(9)), parent().data.atlas)
    assert np.isnan(analysis_named("slope_error").faithfulness(applied, variable("slope_error"), np.array([-0.5])))


def test_progress_on_a_geometry_is_its_distance_from_the_set():
    ages, analysis = parent().data.validation.ages, analysis_named("age_geometry")
    straight, folded = (
        analysis.progress(
            observed(Fixed(ages, latent[:, None])), variable("age_geometry"), ALL_AGES, Geometry(groups=4)
        )
        for latent in (ages, abs(ages - np.median(ages)))
    )
    assert straight == (0, 0) and folded[0] > 0.1
