"""The three verdicts, and the test that stands behind them."""

import numpy as np
import pandas as pd
import pytest

from tests.small_model import knowledge, parent, revised, variable
from tools.evaluate.chance import baseless_reversals
from tools.realise.probe import probe
from tools.realise.verdict import partial_z
from tools.revise.project import project
from tools.settings import RealiseSettings, ReviseSettings

SETTINGS = RealiseSettings(probe_steps=8, budgets=(1.0,), reaches=())


def judged(analysis, pair, answer, confidence, **settings):
    subject = variable(analysis, pair)
    return probe(revised(subject, knowledge(subject, answer, confidence=confidence), **settings), parent(), SETTINGS)


def test_more_of_a_real_effect_is_supported_on_weak_evidence():
    record = judged("signed_response", ("motor_cortex", "thalamus"), "increase", 0.6, margin=45)
    assert record.is_open and record.verdict == "supported" and record.probe.imposed is False


def test_the_reverse_of_a_real_effect_is_deferred_however_strong_the_evidence():
    record = judged("signed_response", ("motor_cortex", "thalamus"), "decrease", 1, defer_to_cohort=False)
    assert (record.outcome, record.verdict) == ("cohort_disagrees", "opposed")
    assert record.probe.trials[0].preference.adjusted_for == ("site", "mean_fd")


@pytest.mark.parametrize(("confidence", "expected"), [(0.9, ("open", "imposed")), (0.7, ("low_confidence", None))])
def test_where_the_data_are_indifferent_only_strong_evidence_imposes(confidence, expected):
    record = judged("relative_importance", ("cerebellum", "striatum"), "relevant", confidence)
    assert (record.outcome, record.verdict) == expected


def test_reversals_with_no_evidence_pass_the_papers_probe_and_not_ours():
    records = [project(each, ReviseSettings()) for each in baseless_reversals(parent(), 6, ReviseSettings())]
    records = [record for record in records if record.is_open]
    assert not any(probe(record, parent(), SETTINGS).is_open for record in records)
    assert any(probe(record, parent(), SETTINGS.model_copy(update={"paper": True})).is_open for record in records)


def test_neither_sites_nor_repeat_visits_nor_a_rescaling_pass_for_a_preference():
    generator, person = np.random.default_rng(0), np.arange(120).repeat(3)
    ages, given = 10 * (person % 4) + generator.normal(size=120)[person], generator.normal(size=360)
    table = pd.DataFrame({"subject": person, "site": person % 4, "age": ages})
    scores = [partial_z(table, person % 4 + generator.normal(size=120)[person], given) for _ in range(100)]
    assert abs(np.mean(scores)) < 0.3 and 0.8 < np.std(scores) < 1.2
    assert partial_z(table, ages + generator.normal(size=360), given) > 4
    assert partial_z(table, 2 * (ages + given), ages + given) == 0
