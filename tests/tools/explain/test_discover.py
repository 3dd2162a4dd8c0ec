from types import SimpleNamespace

import numpy as np
import pytest

from tests.small_model import MISLED, explained, parent, variable
from tools.analyses.catalogue import analysis_named
from tools.explain.discover import consolidate, screen, signal_p_value
from tools.explain.reliability import summarise
from tools.settings import ExplainSettings

SIGNED = analysis_named("signed_response")


def test_reproducibility_on_a_worked_case():
    found = summarise(SIGNED, np.array([[0.4], [0.6], [-0.2], [0.001], [0.5], [np.nan]]))
    assert found.states == ("supporting", "supporting", "contradicting", "inconclusive", "supporting", "unavailable")
    assert (found.relation, found.support, found.coverage) == ((0.4,), 3 / 5, 5 / 6)
    # The deviations from 0.4 have the median 0.2, and the sizes the median 0.4.
    assert found.stability == pytest.approx(1 - 0.2 / (0.4 + 0.2 + SIGNED.resolution))
    assert found.reproducibility == 3 / 5


def test_a_family_that_every_seed_ignores_is_a_reproducible_finding():
    assert summarise(SIGNED, np.array([[0.001], [-0.001], [0.0]])).reproducibility > 0.8
    assert summarise(SIGNED, np.array([[0.1], [-0.1], [0.0]])).reproducibility < 0.5


def test_each_gate_closes_a_record_with_its_reason():
    record, applied = explained(variable("signed_response", MISLED)), parent().training
    unstable = record.having(explanation=record.explanation.model_copy(update={"support": 0.6}))
    assert screen(record, applied, ExplainSettings()).is_open
    assert screen(unstable, applied, ExplainSettings()).outcome == "not_reproducible"
    assert screen(record, applied, ExplainSettings(faithfulness=1)).outcome == "not_faithful"


def test_a_claim_joins_only_what_agrees_and_is_as_weak_as_its_weakest():
    family = explained(variable("signed_response", MISLED))

    def edge(name, relation, support):
        explanation = family.explanation.model_copy(update={"relation": (relation,), "support": support})
        return family.having(
            id=name, explanation=explanation, variable=family.variable.model_copy(update={"level": "edge"})
        )

    (claim,) = consolidate([family, edge("same", 0.1, 0.8), edge("opposed", -0.1, 0.7)])
    assert (claim.records, claim.reproducibility) == ((family.id, "same"), 0.8)


def test_a_real_signal_passes_the_permutation_test():
    assert signal_p_value(parent().training, seed=0) < 0.001


@pytest.mark.parametrize(("signal", "found"), [(1, True), (0, False)])
def test_change_within_people_counts_as_signal_and_a_fingerprint_does_not(signal, found):
    generator, subjects = np.random.default_rng(0), np.arange(120) // 2
    ages = 20.0 + np.arange(120) % 2
    predicted = signal * ages + generator.normal(size=60)[subjects] + 0.5 * generator.normal(size=120)
    scans = SimpleNamespace(subjects=subjects, ages=ages, unseen=lambda seeds: np.ones((seeds, 120), dtype=bool))
    assert (signal_p_value(SimpleNamespace(scans=scans, seeds=1, predicted=predicted[None]), seed=0) < 0.005) == found
