"""Gains that are not the revision's own: the luck of a sample, a slower sham, and an excuse that does not apply."""

import torch

from tests.small_model import misled_revision, parent, variable
from tools.realise import checks
from tools.realise.development import TrainedModel
from tools.realise.retrain import constraint_of
from tools.realise.verdict import preference
from tools.settings import RealiseSettings

SETTINGS = RealiseSettings()


def upward(analysis):
    constraint = constraint_of(misled_revision(), "every_weight", 1.0)
    return constraint.model_copy(update={"variable": variable(analysis), "inward": (1.0,)})


def changed(name, step):
    network = parent().network.clone()
    getattr(network, name).add_(step)
    return TrainedModel(network, parent().data)


def with_noise(seed, size):
    weights = parent().network.weights
    noise = torch.randn(weights.shape[1], generator=torch.Generator().manual_seed(seed))
    return changed("weights", size * weights.std() * noise)


def test_noise_seldom_passes_for_a_gain_and_a_true_gain_does():
    constraint, children = upward("mean_change"), [with_noise(seed, 0.1) for seed in range(12)]
    moves = [checks.judged_movement(constraint, parent(), parent(), child, SETTINGS) for child in children]
    lucky = [child for child, moved in zip(children, moves, strict=True) if moved.revised > moved.parent]
    passed = [child for child in lucky if not checks.chance_failures(constraint, parent(), child, SETTINGS)]
    assert len(lucky) >= 4 and len(passed) <= 2
    steeper = changed("calibration", torch.tensor([0.05, 0]))
    assert not checks.chance_failures(upward("slope_error"), parent(), steeper, SETTINGS)
    assert checks.chance_failures(upward("slope_error"), steeper, parent(), SETTINGS)


def test_sparing_a_model_the_shams_noise_is_no_preference():
    sham, slower = with_noise(0, 2), with_noise(0, 1)
    assert preference(sham, slower).z > SETTINGS.preference_z > abs(preference(sham, slower, parent=parent()).z)


def test_only_a_revision_that_can_name_a_shortcut_is_excused_a_loss(monkeypatch):
    for name in ("gains_within_sites", "error_holds_in_sites"):
        monkeypatch.setattr(checks, name, lambda *models: True)
    worse, family = changed("age_mean", 10), constraint_of(misled_revision(), "narrow_shift", 1.0)
    constraints = (family, upward("site_reliance"), upward("temporal_direction"))
    refused = [bool(checks.prediction_failures(parent(), worse, [each], SETTINGS)) for each in constraints]
    assert refused == [False, False, True]
