"""The probe, the portfolio, the gate and the reasons to stop."""

from functools import cache

import pytest
import torch

from model.errors import TrainingError
from tests.small_model import knowledge, misled_revision, parent, revised, variable
from tools.realise.blend import BLEND
from tools.realise.checks import prediction_failures
from tools.realise.development import TrainedModel
from tools.realise.gate import gate, maintain, with_gaps_reached
from tools.realise.portfolio import probed_constraint, select
from tools.realise.probe import probe, recall
from tools.realise.retrain import retrain, sham_of
from tools.realise.stopping import selected_loop, stop_reason
from tools.records.revision import Projection
from tools.records.summary import LoopSummary
from tools.settings import RealiseSettings

SETTINGS = RealiseSettings(probe_steps=10, rounds=1, steps=10)


@cache
def probed():
    return probe(misled_revision(), parent(), SETTINGS)


@cache
def corrected():
    return retrain(parent(), [probed_constraint(probed())], 1, 10)


def failures(child, new=None, kept=(), model=None):
    return "; ".join(gate(model or parent(), child, new or [probed_constraint(probed())], kept, SETTINGS).failures)


def changed(change):
    network = corrected().network.clone()
    change(network)
    return TrainedModel(network, parent().data)


def test_a_true_revision_passes_its_probe():
    result = probed().probe
    assert probed().is_open and result.chosen.closure > 0.5
    assert result.chosen.mae < result.sham_mae and result.chosen.preference.z > 0
    assert result.imposed == (probed().verdict == "imposed")


def test_a_revision_that_costs_accuracy_fails_its_probe():
    subject = variable("signed_response", ("default_mode", "default_mode"))
    false = revised(subject, knowledge(subject, "increase"), defer_to_cohort=False, margin=200)
    record = probe(false, parent(), SETTINGS.model_copy(update={"budgets": (1.0,), "paper": True}))
    assert record.outcome == "probe_failed" and "guardrail" in record.reason
    assert [trial.surrogate for trial in record.probe.trials] == ["narrow_shift", "wide_shift"]


def test_the_gate_passes_a_real_correction_and_records_its_interval_and_pattern():
    verdict = gate(parent(), corrected(), [probed_constraint(probed())], [], SETTINGS)
    assert verdict.passed and verdict.mae_change[0] < verdict.mae - verdict.parent_mae < verdict.mae_change[1]
    before, after = verdict.targets[0].pattern
    assert after < before


def test_each_condition_of_the_gate_can_fail():
    noise = torch.randn(parent().network.weights.shape, generator=torch.Generator().manual_seed(0))
    assert "beyond the sham" in failures(sham_of(parent(), 1, 10))
    assert "guardrail" in failures(changed(lambda network: network.age_mean.add_(10)))
    assert "drift" in failures(changed(lambda network: network.weights.add_(2 * noise * network.weights.std())))
    assert "not finite" in failures(changed(lambda network: network.weights[1].fill_(torch.nan)))
    assert "of the seeds" in failures(
        changed(lambda network: network.weights[0].copy_(1.1 * parent().network.weights[0]))
    )


def test_the_gate_guards_earlier_revisions():
    assert "undid" in failures(parent(), kept=[probed_constraint(probed())], model=corrected())


def test_slips_that_are_each_small_cannot_add_up():
    constraint = probed_constraint(probed())
    kept = with_gaps_reached([constraint], gate(parent(), corrected(), [constraint], [], SETTINGS))
    assert "undid" not in failures(parent(), kept=[constraint])  # no further than the last model
    assert "undid" in failures(parent(), kept=kept)


def test_the_guardrail_holds_against_loop_0_when_the_parent_is_worse():
    worse = TrainedModel(parent().network.clone(), parent().data)
    worse.network.age_mean.add_(10)
    assert gate(worse, worse, [], [], SETTINGS).mae_limit == 1.02 * parent().validation.mae


def test_a_portfolio_leaves_out_conflicts_and_repeats():
    record = probed()
    twin = record.having(id="1-twin")
    away = Projection(target=(record.alignment.relation[0] + 0.01,), gap=0.5)
    subject = variable("signed_response", ("sensorimotor", "visual"))
    other = probe(revised(subject, knowledge(subject, "null")), parent(), SETTINGS)
    chosen = {
        r.id: r for r in select([record, twin, record.having(id="1-away", projection=away), other], parent(), SETTINGS)
    }
    assert chosen[record.id].is_open and chosen[other.id].is_open
    assert "nearly the same" in chosen["1-twin"].reason and "conflicts" in chosen["1-away"].reason
    assert sum(r.is_open for r in select([record, other], parent(), SETTINGS.model_copy(update={"portfolio": 1}))) == 1


def test_a_newer_revision_of_a_variable_replaces_the_kept_one():
    old = probed_constraint(probed())
    new = old.model_copy(update={"record": "2-again"})
    assert maintain([old], [new]) == [new]


def test_a_failed_revision_is_not_probed_again_unchanged():
    record, failed = misled_revision().having(id="2-again"), probed().closed("probe_failed", "It cost too much.")
    moved = record.having(projection=record.projection.model_copy(update={"gap": record.projection.gap + 2}))
    assert recall(record, failed, promoted_in=0).outcome == "already_failed"
    assert recall(moved, failed, promoted_in=1) == moved
    assert recall(record, probed(), promoted_in=0).probe == probed().probe
    assert recall(record, probed(), promoted_in=1).probe is None


def loops(*promoted, verdict=None):
    return [LoopSummary(loop=n, promoted=each, validation_mae=5, gate=verdict) for n, each in enumerate(promoted, 1)]


@pytest.mark.parametrize(
    ("outcomes", "history", "expected"),
    [
        (["consistent", "insufficient_evidence"], [False], "equilibrium"),
        (["insufficient_evidence"], [False], "nothing_actionable"),
        (["consistent", "below_resolution"], [False], "nothing_actionable"),
        (["consistent", "cohort_disagrees"], [False], "nothing_actionable"),
        (["consistent", "literature_unavailable"], [False], "literature_unavailable"),
        (["rejected"], [True, False, False, False], "no_promotion"),
        (["rejected"], [True, False, False], None),
        (["promoted"], [True] * 5, "max_loops"),
    ],
)
def test_why_the_loop_stops(outcomes, history, expected):
    def record(outcome):
        unprojected = outcome in ("insufficient_evidence", "literature_unavailable")
        projection = None if unprojected else Projection(target=(0,), gap=0 if outcome == "consistent" else 1)
        return misled_revision().having(outcome=outcome, projection=projection)

    assert stop_reason([*map(record, outcomes)], loops(*history), 5, patience=3, tolerance=0.1) == expected


def test_the_loop_stops_when_progress_is_below_tolerance():
    history = loops(True, verdict=gate(parent(), corrected(), [probed_constraint(probed())], [], SETTINGS))
    records = [probed().closed("promoted", "")]
    assert [stop_reason(records, history, 9, 3, least) for least in (0.1, 1000)] == [None, "progress_below_tolerance"]


def test_the_result_is_the_latest_loop_within_the_guardrail_of_the_best():
    history = [LoopSummary(loop=n, promoted=True, validation_mae=mae) for n, mae in enumerate([5.0, 5.09, 5.18], 1)]
    assert selected_loop(history, first_mae=6, guardrail=0.02) == 2
    assert selected_loop([], first_mae=6, guardrail=0.02) == 0


def test_a_sham_that_is_not_finite_stops_the_run():
    with pytest.raises(TrainingError, match="not finite"):
        sham_of(changed(lambda network: network.weights.fill_(torch.nan)), 1, 1)


def test_a_loss_of_pooled_accuracy_is_excused_for_a_blend_that_gains_within_sites():
    better_within = changed(lambda network: network.age_mean.add_(10))
    single = probed_constraint(probed())
    blend = single.model_copy(update={"surrogate": BLEND})
    assert prediction_failures(parent(), better_within, [single], SETTINGS)
    assert not prediction_failures(parent(), better_within, [blend], SETTINGS)
    assert prediction_failures(parent(), better_within, [blend], SETTINGS.model_copy(update={"paper": True}))
