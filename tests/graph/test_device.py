"""With no GPU to hand: every tensor of a run is made on the run's device."""

from dataclasses import replace

import pytest
import torch

from graph import launch
from model.baselines.baseline import Neural
from model.baselines.catalogue import BASELINES
from tests.pretend_gpu import WrongDevice, pretend_gpu
from tests.recording.record import RECORDING
from tests.small_model import SEEDS, SMALL, parent
from tests.small_runs import settings_for, small_cohort

pytestmark = pytest.mark.slow


def test_the_pretend_gpu_is_strict():
    with pretend_gpu() as device:
        away = torch.ones(2, device=device)
        assert (away * torch.tensor(3)).cpu().tolist() == [3, 3]
        for mistake in (lambda: away + torch.ones(2), away.numpy, lambda: torch.ones(2)[away.long()]):
            with pytest.raises(WrongDevice):
                mistake()


def test_a_run_on_another_device_equals_the_same_run_on_the_processor(tmp_path, monkeypatch):
    settings = settings_for(small_cohort(), tmp_path / "cohort", {"agent": {"replay": str(RECORDING)}})
    here = launch.Launcher().start(settings, tmp_path / "here")
    monkeypatch.setattr(launch, "describe", lambda *_: here.manifest)  # a run folder may name real devices only
    with pretend_gpu() as device:
        there = launch.Launcher().start(settings.model_copy(update={"device": device}), tmp_path / "there")
    assert there.summary.selected_loop > 0
    assert [each.outcome for each in there.records()] == [each.outcome for each in here.records()]
    assert there.summary.test["refined"].mae == pytest.approx(here.summary.test["refined"].mae, abs=0.01)


@pytest.mark.parametrize("key", [key for key in BASELINES if key != "xgboost"])
def test_a_baseline_trains_and_explains_on_another_device(key):
    training, baseline = parent().data.training.sample, BASELINES[key]
    choice = baseline.choices[-1 if isinstance(baseline, Neural) else 0] | ({"trees": 4} if "forest" in key else {})
    with pretend_gpu() as device:
        moved = replace(training, matrices=training.matrices.to(device), baseline=training.baseline.to(device))
        predictor = baseline.fit(moved, SEEDS, SMALL.model_copy(update={"max_steps": 2}), choice)
        for result in (predictor.predict(moved.matrices[:2]), predictor.gradients(moved.matrices[:2])):
            assert result.device.type == device and result.isfinite().all()
