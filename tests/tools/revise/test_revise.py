import pytest

from tests.small_model import MISLED, knowledge, misled_revision, parent, revised, variable
from tools.records.admissible import Null, Signed

DMN = ("default_mode", "default_mode")
IGNORED = ("cerebellum", "striatum")


def signed(pair, answer, settings=None, **scope):
    subject = variable("signed_response", pair)
    return revised(subject, knowledge(subject, answer, **scope), **settings or {})


def test_a_model_that_disagrees_is_moved_to_the_margin_and_no_further():
    record = misled_revision()
    scale = record.alignment.scale
    assert record.is_open and record.alignment.relation[0] > 0
    assert record.admissible == Signed(sign=-1, margin=scale) and record.projection.target == (-scale,)
    assert record.projection.gap == pytest.approx(record.alignment.relation[0] / scale + 1, abs=1e-3)


def test_a_model_that_agrees_is_left_alone():
    record = signed(DMN, "decrease")
    assert record.outcome == "consistent" and record.projection.target == record.alignment.relation


def test_a_null_bounds_the_response():
    record = signed(("sensorimotor", "visual"), "null")
    assert record.is_open and record.admissible == Null(bound=record.alignment.scale)


@pytest.mark.parametrize("answer", ["increase", "null"])
def test_a_cohort_that_opposes_the_literature_defers_it(answer):
    falling = ("hippocampus", "posterior_cingulate")
    assert signed(falling, answer).outcome == "cohort_disagrees"
    assert signed(falling, answer, {"defer_to_cohort": False}).is_open


def test_evidence_without_a_sign_revises_importance_and_never_a_sign():
    subject = variable("relative_importance", IGNORED)
    assert revised(subject, knowledge(subject, "relevant")).projection.target == (1.0,)
    assert revised(subject, knowledge(subject, "decrease")).outcome == "not_compiled"
    assert signed(IGNORED, "relevant").outcome == "not_compiled"


@pytest.mark.parametrize(
    ("scope", "reason"),
    [
        ({"ages": (5, 20)}, "none of the cohort's ages"),
        ({"ages": (60, 60.2)}, "Too few subjects"),
        ({"designs": ("longitudinal",)}, "the evidence is longitudinal"),
        ({"side": "left"}, "left side alone"),
    ],
)
def test_evidence_of_another_scope_is_deferred(scope, reason):
    record = signed(MISLED, "decrease", **scope)
    assert record.outcome == "out_of_scope" and reason in record.reason


def test_a_constraint_holds_on_the_overlap_of_the_ages():
    assert signed(MISLED, "decrease", ages=(65, 120)).alignment.ages == (65, parent().data.atlas.ages[1])


def test_evidence_on_a_family_or_a_network_never_constrains_one_edge():
    atlas = parent().data.atlas
    inside = atlas.edges(variable("signed_response", ("hippocampus", "posterior_cingulate")))[0]
    edge = atlas.edge_variable("signed_response", inside)
    assert "cannot constrain one of them" in revised(edge, knowledge(edge, "decrease")).reason
    pair = variable("signed_response", ("posterior_cingulate", "posterior_cingulate"))
    assert revised(pair, knowledge(variable("signed_response", DMN), "decrease")).outcome == "not_compiled"


def test_the_weakest_part_sets_the_confidence():
    assert signed(MISLED, "decrease", confidence=0.55).confidence == 0.55
    assert signed(MISLED, "decrease", confidence=0.45).outcome == "low_confidence"


@pytest.mark.parametrize(
    ("evidence", "analysis"),
    [
        ("connectivity_reliability", "residual_consistency"),
        ("mean_change", "delta_error_dispersion"),
        ("mean_change", "temporal_direction"),
        ("mean_change", "interval_distance"),
        ("prediction_reliability", "seed_agreement"),
    ],
)
def test_the_papers_five_over_compilations_are_refused(evidence, analysis):
    subject = variable(analysis)
    refused = revised(subject, knowledge(subject, "increase", measure=evidence))
    assert refused.outcome == "not_compiled" and refused.admissible is None
    assert revised(subject, knowledge(subject, "increase")).admissible is not None
