"""The model's pattern, and the figures that say what chance gives."""

from dataclasses import replace

import numpy as np
import pytest

from tests.small_model import knowledge, parent, variable
from tests.tools.analyses.test_operators import Fixed, observed
from tools.analyses.association import age_association
from tools.analyses.pattern import haufe_pattern
from tools.evaluate.alignment import evidence_map
from tools.evaluate.chance import halves_of, pattern_agreement
from tools.evaluate.targets import Target, closures
from tools.realise.development import TrainedModel
from tools.simulate.truth import planted_truth


def test_the_pattern_of_a_perfect_model_is_the_cohorts_own_association():
    scans, subject = parent().data.validation, variable("association", ("salience", "salience"))
    perfect = observed(Fixed(scans.ages))
    expected = age_association(perfect.connectivity(subject), scans, (0, 99))
    assert haufe_pattern(perfect)[0, perfect.atlas.family_number(subject)] == pytest.approx(expected.r, abs=1e-5)


def test_the_pattern_agrees_with_the_planted_truth_and_not_with_its_reverse():
    def agreement(answers):
        known = [knowledge(variable("association", pair), answers[trend]) for pair, trend in planted_truth().items()]
        return pattern_agreement(parent().held_out, known, seed=0)

    true = agreement({"increase": "increase", "decrease": "decrease", "null": "null"})
    false = agreement({"increase": "decrease", "decrease": "increase", "null": "null"})
    assert true.r > true.chance > 0 and true.p < 0.05 < false.p and true.families == 12
    assert pattern_agreement(parent().held_out, [], seed=0) is None


def test_the_halves_share_nobody_and_are_of_like_ages():
    data = parent().data
    first, second = map(parent().data.training.take, halves_of(data, data))
    assert not set(first.table["subject"]) & set(second.table["subject"])
    assert len(first) + len(second) == len(data.training) and abs(first.ages.mean() - second.ages.mean()) < 2
    assert halves_of(*[replace(data, training=data.training.take(np.arange(20)))] * 2) == []


def test_progress_counts_no_movement_within_the_seeds_spread():
    def progress(gain, paper):
        network = parent().network.clone()
        network.calibration[:, 0] += gain
        after, target = TrainedModel(network, parent().data).validation, Target(variable("slope_error"), (0, 99))
        return closures([[target]], parent().validation, after, paper).mean()

    assert progress(0.001, paper=True) > progress(0.001, paper=False) == 0 < progress(0.5, paper=False)


def test_a_tables_row_counts_against_its_edges_only_with_the_power_for_a_null():
    null = knowledge(variable("association", ("visual", "visual")), "null")
    null = null.model_copy(update={"evidence": (null.evidence[0].model_copy(update={"kind": "table"}),)})
    assert evidence_map([null], parent().data.atlas).scores.min() < 0
    assert evidence_map([null.model_copy(update={"status": "insufficient"})], parent().data.atlas) is None
