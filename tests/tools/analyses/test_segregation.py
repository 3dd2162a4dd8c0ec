import numpy as np
import pytest

from model.edges import to_edges, to_matrices
from tests.small_model import parent
from tools.analyses.applied import ALL_AGES
from tools.analyses.catalogue import analysis_named


def test_segregation_is_within_less_between_and_its_response_is_that_of_a_real_change():
    applied, analysis = parent().training, analysis_named("signed_response")
    atlas, sample = applied.atlas, applied.scans.sample
    between, segregation, within = (each for each in analysis.variables(applied) if each.level == "system")
    edges = to_edges(applied.scans.matrices).numpy()
    by_hand = edges[:, atlas.edges(within)].mean(1) - edges[:, atlas.edges(between)].mean(1)
    assert applied.connectivity(segregation) == pytest.approx(by_hand, abs=1e-6)
    assert atlas.weights(segregation) @ atlas.steps(segregation) == pytest.approx(1)

    step = to_matrices(sample.tensor(0.002 * atlas.direction(segregation)))
    change = applied.predictor.predict(sample.matrices + step) - applied.predictor.predict(sample.matrices - step)
    real = applied.average(change[..., None] / 0.004) * atlas.spread(segregation) / atlas.age_spread
    assert np.allclose(analysis.operator(applied, segregation, ALL_AGES), real, rtol=0.02)
