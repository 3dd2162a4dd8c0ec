"""What the simulated cohort costs a ridge model: `python -m tools.simulate.calibration` prints it for each preset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from model.cohort.cohort import Cohort
from model.cohort.settings import SplitSettings
from model.cohort.splits import split_cohort
from model.predictors.encoders import Tangent
from model.predictors.ridge import tuned_ridge
from model.scans import Scans, mean_matrix
from model.settings import ModelSettings
from tools.evaluate.prediction import mae, pcc
from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import PRESETS, SimulationSettings


@dataclass(frozen=True)
class RidgeScore:
    """Test metrics, as means over seeds."""

    mae: float
    pcc: float


def ridge_score(settings: SimulationSettings, seeds: Sequence[int], tangent: bool) -> RidgeScore:
    """The tuned ridge that a run compares with, on the edges or on tangent features."""
    scores = [_score(simulate_cohort(settings, seed), seed, tangent) for seed in seeds]
    return RidgeScore(*np.mean(scores, axis=0).tolist())


def _score(cohort: Cohort, seed: int, tangent: bool) -> tuple[float, float]:
    split = split_cohort(cohort, SplitSettings(), seed)
    matrices = _tangent(cohort.matrices, split.train) if tangent else cohort.matrices
    scans = Scans(torch.from_numpy(matrices), cohort.scans, mean_matrix(cohort))
    predicted = tuned_ridge(*map(scans.take, (split.train, split.validation, split.test))).numpy()
    return mae(predicted, cohort.ages[split.test]), pcc(predicted, cohort.ages[split.test]) or 0.0


def _tangent(matrices: np.ndarray, train: np.ndarray) -> np.ndarray:
    """The predictor's own map, without its weighting."""
    scans, tangent = torch.from_numpy(matrices), Tangent(matrices.shape[1], ModelSettings().shrinkage)
    tangent = tangent.fit(scans[train], scans[train].mean(0))
    return (tangent(scans) / tangent.gain).numpy()


def main() -> None:
    print("preset         features  twin MAE  twin r   MAE     r  MAE ratio")
    for name, settings in PRESETS.items():
        for features in ("edges", "tangent"):
            twin, parent = (ridge_score(s, range(5), features == "tangent") for s in (settings.twin(), settings))
            figures = (
                f"{twin.mae:9.2f} {twin.pcc:7.2f} {parent.mae:5.2f} {parent.pcc:5.2f} {parent.mae / twin.mae:10.2f}"
            )
            print(f"{name:14} {features:8} {figures}")


if __name__ == "__main__":
    main()
