import numpy as np
import pytest

from tools.evaluate.claims import ClaimedEdges, confirmation, faithful_claims, faithfulness, freeze_claims, top_count

TWO = ClaimedEdges(np.array([0, 1]), np.array([1, -1]))


def test_claims_need_the_top_percent_and_four_of_five_seeds():
    importance, sensitivity = np.ones((5, 250)), np.ones((5, 250))
    importance[:, [7, 8, 9, 10]] = [9, 8, 7, 6]  # 1% of 250 rounds up to three edges
    sensitivity[:, 8] = [-1, -1, -1, -1, 1]
    sensitivity[:, 9] = [1, 1, 1, 0, -1]
    claims = freeze_claims(importance, sensitivity)
    assert (claims.edges.tolist(), claims.directions.tolist()) == ([7, 8], [1, -1])


def test_a_seed_on_a_larger_scale_has_no_larger_vote():
    importance = np.array([[3.0, 1.0]] * 4 + [[100.0, 300.0]])
    assert freeze_claims(importance, np.ones((5, 2))).edges.tolist() == [0]


@pytest.mark.parametrize(("edges", "share", "count"), [(3240, 0.01, 33), (3240, 0.3, 972), (100, 0.07, 7)])
def test_top_sets_round_up(edges, share, count):
    assert top_count(edges, share) == count


def test_confirmation_needs_both_rank_and_sign():
    importance, sensitivity = np.ones((3, 40)), np.ones((3, 40))  # the top 5% is two edges
    importance[:, :2], sensitivity[:, 1] = 5, -1
    importance[1, 0] = 0.5
    sensitivity[2, :2] = [0, 1]
    assert confirmation(TWO, importance, sensitivity).tolist() == [1, 0.5, 0]


def test_faithfulness_counts_scans_then_claims():
    responses = np.array([[[1, 2, 3, -1], [-1, -1, 0, np.nan]], [[1, 1, 1, 1], [-1, -1, -1, -1]]])
    assert faithfulness(TWO, responses).tolist() == [(3 / 4 + 2 / 4) / 2, 1]


def test_the_gate_needs_over_half_of_the_scans_in_four_seeds():
    responses = np.tile(TWO.directions[:, None], (5, 1, 4))
    responses[0, 0] = -1
    responses[:2, 1, :2] = 1
    kept = faithful_claims(TWO, responses)
    assert (kept.edges.tolist(), kept.directions.tolist()) == ([0], [1])


def test_a_model_that_attributes_nothing_makes_no_claims():
    nothing = np.zeros((5, 200))
    claims = freeze_claims(nothing, nothing + 1)
    assert len(faithful_claims(claims, np.empty((5, 0, 3)))) == 0
    assert confirmation(claims, nothing, nothing) is None
    assert faithfulness(claims, np.empty((5, 0, 3))) is None


def test_responses_for_other_claims_are_refused():
    with pytest.raises(ValueError, match="2 claims"):
        faithfulness(TWO, np.ones((5, 1, 4)))
