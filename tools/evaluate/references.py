"""Simple predictors to compare with. Each is fitted on the training split and gives 1 x N test predictions."""

import numpy as np
import pandas as pd
import torch

from model.edges import to_edges
from model.predictors.network import Network
from model.predictors.ridge import Design, tuned_ridge
from model.predictors.two_path import TwoPath, apply_link
from model.scans import Scans
from tools.analyses.association import design_matrix


def references(parent: Network, training: Scans, validation: Scans, test: Scans) -> dict[str, np.ndarray]:
    found = {"mean": np.full(len(test), training.ages.mean())}
    found["ridge"] = tuned_ridge(training, validation, test).cpu().numpy()
    for name, column in (("site_only", "site"), ("motion_only", "mean_fd")):
        if column in training.table and training.table[column].nunique() > 1:
            found[name] = _from_column(column, training, test)
    if isinstance(parent, TwoPath):
        linear = parent.without_graph(training)
        found["tangent_ridge"] = _ridge_with_link(linear, training, test)
        if linear is not parent:
            found["parent_without_graph"] = linear.predict(test.matrices).mean(0).cpu().numpy()
    return {name: predicted[None].astype(np.float64) for name, predicted in found.items()}


def _ridge_with_link(linear: TwoPath, training: Scans, test: Scans) -> np.ndarray:
    """One ridge on all training subjects, with the transform, penalty and link of the parent's linear path."""
    mean, spread = linear.age_mean[0], linear.age_spread[0]
    design, test_features = Design.of(linear.encoder(training.matrices)), to_edges(linear.encoder(test.matrices))
    ages = (training.tensor(training.ages) - mean) / spread
    weights, intercepts = design.solve(ages, torch.ones_like(ages[None]), linear.penalty[:1])
    return (mean + spread * apply_link(weights @ test_features.T + intercepts, linear.link[:1]))[0].cpu().numpy()


def _from_column(column: str, training: Scans, test: Scans) -> np.ndarray:
    """Least squares on one column of the scan table. A site that training never saw gets the mean age."""
    both = pd.concat([training.table, test.table])
    both = both.fillna({column: training.table[column].mean()}) if column == "mean_fd" else both
    design = design_matrix(both, (column,))[:, 1:]
    fitted, unseen = design[: len(training)], design[len(training) :]
    centre = fitted.mean(0) if column == "mean_fd" else 0.0
    weights = np.linalg.lstsq(fitted - centre, training.ages - training.ages.mean())[0]
    return training.ages.mean() + (unseen - centre) @ weights
