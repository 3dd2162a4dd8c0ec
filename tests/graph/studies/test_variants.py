"""Each stand-in differs from the loop's own step in the way that its row says."""

import numpy as np
import pytest

from graph.studies import ablations, controls, specificity, variants
from graph.studies.planted import is_wrong
from graph.studies.trajectory import Variant, follow
from graph.studies.variants import (
    STRONG,
    at_first_promotion,
    direct,
    opposite,
    schedule_of,
    shift,
    stronger,
    unprobed,
    when_due,
)
from tools.realise.portfolio import urgency
from tools.records.admissible import Signed
from tools.records.summary import LoopSummary
from tools.revise.project import project
from tools.settings import ReviseSettings

SETTINGS = ReviseSettings()


@pytest.fixture(scope="module")
def compiled(demo_run):
    """The first loop's records, as the compiler left them."""
    records = demo_run.records(1, '"admissible"')
    return [record.having(outcome="open", projection=None, probe=None, gate=None) for record in records]


@pytest.fixture(scope="module")
def revisions(compiled):
    return [projected for record in compiled if (projected := project(record, SETTINGS)).is_open]


@pytest.fixture(scope="module")
def signed(revisions):
    return next(r for r in revisions if r.variable.analysis == "signed_response" and isinstance(r.allowed, Signed))


def test_the_opposite_is_as_large_and_goes_the_other_way(revisions):
    assert len(revisions) > 2
    for record in revisions:
        expected = -shift(record)
        if record.variable.analysis == "relative_importance":  # which cannot fall below zero
            expected = max(expected, -record.aligned.relation[0])
        assert shift(opposite(record, SETTINGS)) == pytest.approx(expected, rel=1e-3)


def test_a_stronger_target_is_admissible_and_further(revisions, signed):
    for record in revisions:
        strong = stronger(record, SETTINGS)
        assert record.allowed.contains(np.array(strong.projected.target))
        assert strong.projected.gap > record.projected.gap
    assert stronger(signed, SETTINGS).projected.gap == pytest.approx(signed.projected.gap + STRONG, abs=1e-2)


def test_direct_evidence_pushes_a_model_that_already_agrees(compiled):
    agreed = next(r for r in compiled if isinstance(r.allowed, Signed) and project(r, SETTINGS).outcome == "consistent")
    pushed = direct(agreed, SETTINGS)
    assert pushed.is_open and shift(pushed) == pytest.approx(agreed.allowed.sign * STRONG * agreed.aligned.scale, 1e-3)
    assert stronger(agreed, SETTINGS).outcome == opposite(agreed, SETTINGS).outcome == "consistent"


def test_a_revision_moves_to_a_random_or_a_wider_family(repeat, signed, monkeypatch):
    monkeypatch.setattr(variants, "probe", unprobed)
    with repeat.opened() as (run, _):
        arguments, edges = (signed, run.model(0), run.settings.realise), run.atlas.edges
        random, again = (variants.on_random_family(*arguments, then=unprobed) for _ in range(2))
        wider = variants.on_wider_family(*arguments)
        assert random == again
        assert not set(edges(random.variable)) & set(edges(signed.variable))
        assert set(edges(wider.variable)) > set(edges(signed.variable))
    for moved in (random, wider):
        assert moved.projected.gap == pytest.approx(signed.projected.gap, rel=1e-3)
        assert np.sign(shift(moved)) == np.sign(shift(signed))


def test_without_its_checks_the_loop_trains_on_more(repeat):
    """Screening, scope, probing and selection are all off, and the gate still has the last word."""
    steps = {**ablations.ABLATIONS["reliability"].steps, **ablations.ABLATIONS["scope"].steps}
    eligible = controls.CONTROLS["all_eligible"]
    with repeat.opened() as (run, _):
        (loop,) = follow(run, Variant("", steps | eligible.steps, eligible.settings)).state.history
        records = list(run.folder.records(1))
    trained = [record for record in records if record.gate]
    assert not {"not_reproducible", "not_faithful", "out_of_scope", "probe_failed", "not_selected"} & set(loop.outcomes)
    assert len(trained) > run.settings.realise.portfolio and not any(record.probe.trials for record in trained)
    assert any(record.variable.level == "edge" and record.admissible for record in records)


def test_one_shot_ends_at_its_first_promotion(revisions):
    rejected = [revisions[0].closed("rejected", "")]
    failed, passed = (LoopSummary(loop=1, promoted=promoted, validation_mae=1) for promoted in (False, True))
    assert at_first_promotion(rejected, [failed], 9, 3, 0) is None
    assert at_first_promotion(rejected, [failed, passed], 9, 3, 0)


@pytest.mark.parametrize(
    ("count", "loops", "rounds"), [(8, 9, [1, 1, 2, 3, 4, 4, 5, 6]), (2, 9, [1, 2]), (3, 1, [1] * 3)]
)
def test_the_schedule_deals_the_most_urgent_first(compiled, count, loops, rounds):
    records = sorted((direct(record, SETTINGS) for record in compiled), key=urgency)[:count]
    schedule = schedule_of(records[::-1], loops)
    assert [schedule[record.variable] for record in records] == rounds


@pytest.mark.parametrize(("again", "due"), [(False, [False, True, False]), (True, [False, True, True])])
def test_a_target_waits_for_its_round(signed, again, due):
    records = [signed.having(loop=loop) for loop in (1, 2, 3)]
    assert [when_due({signed.variable: 2}, again, project, record, SETTINGS).is_open for record in records] == due


def test_both_tables_of_the_controls_have_the_same_rows():
    assert set(specificity.STRATEGIES) | {"parent", "sham"} == set(controls.ROWS)


@pytest.mark.parametrize(
    ("pair", "status", "direction", "wrong"),
    [
        (("default_mode", "default_mode"), "directional", "decrease", False),
        (("default_mode", "default_mode"), "directional", "increase", True),
        (("default_mode", "default_mode"), "null", None, True),
        (("default_mode", "default_mode"), "relevant", None, False),
        (("visual", "visual"), "null", None, False),
        (("visual", "visual"), "directional", "increase", True),
        (("caudate", "insula"), "relevant", None, True),
    ],
)
def test_a_claim_against_the_planted_truth_is_wrong(demo_run, signed, pair, status, direction, wrong):
    topic = signed.known.topic.model_copy(update=dict(zip("ab", pair, strict=True)))
    known = signed.known.model_copy(update={"topic": topic, "status": status, "direction": direction})
    assert is_wrong(signed.having(knowledge=known), demo_run.manifest.settings) is wrong
