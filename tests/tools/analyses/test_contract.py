"""What every analysis must do."""

import numpy as np
import pytest

from model.predictors.protocol import Output
from tests.workbench import SEEDS, cohort_and_split, parent
from tools.analyses.availability import availability
from tools.analyses.catalogue import ANALYSES, topics, unmet_need
from tools.analyses.observation import ALL_AGES, Observation
from tools.explain.reliability import summarise


@pytest.mark.parametrize("name", ANALYSES)
def test_an_analysis_measures_aggregates_and_checks(name):
    analysis, seen = ANALYSES[name], parent().training
    variables = analysis.variables(seen)
    assert unmet_need(analysis, seen) is None
    assert len({each.id for each in variables}) == len(variables) > 0
    assert {analysis.topic(each, seen.frame.ages) for each in variables} <= {None, *topics(seen.frame)}
    for variable in {variables[0], variables[-1]}:
        values = analysis.operator(seen, variable, ALL_AGES)
        assert values.ndim == 2 and len(values) == len(SEEDS) and np.isfinite(values).all()
        relation = np.array(summarise(analysis, values).relation)
        assert 0 <= analysis.faithfulness(seen, variable, relation) <= 1
        assert analysis.discrepancy(relation, relation) == 0 < analysis.discrepancy(values[0], values[1])
        for build in analysis.surrogates.values():
            value = build(seen, variable, seen.frame.ages)(parent().network.clone().requires_grad_())
            assert value.shape == values.shape and value.requires_grad and value.isfinite().all()


def test_all_five_families_and_nine_targets_are_there():
    assert len({analysis.family for analysis in ANALYSES.values()}) == 5
    assert sum(analysis.tracked and bool(analysis.surrogates) for analysis in ANALYSES.values()) == 9


def test_a_cohort_without_repeat_visits_cannot_support_the_longitudinal_analyses():
    cohort, _ = cohort_and_split()
    lacking = availability(cohort.take(np.unique(cohort.subjects, return_index=True)[1]))
    assert "repeat visits" in lacking["temporal_direction"] and "repeat visits" in lacking["closer_fraction"]
    assert lacking["signed_response"] is lacking["age_distance"] is None
    assert not any(availability(cohort).values())


def test_a_predictor_without_latents_or_weights_cannot_support_theirs():
    class Bare:
        seeds, outputs = SEEDS, staticmethod(lambda matrices: Output(matrices.sum((1, 2))[None], None))

    seen = Observation(Bare(), parent().bench.training, parent().bench.frame)
    assert "latent" in unmet_need(ANALYSES["age_distance"], seen)
    assert "randomise" in unmet_need(ANALYSES["saliency_sign"], seen)
