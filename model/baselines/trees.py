"""The random forest and XGBoost, with the slopes that stand in for their gradients.

The slope of an edge is the central difference (f(x + h) - f(x - h)) / 2h, with that edge alone moved by h, half the
edges' common standard deviation. Predicting twice for every edge would cost thousands of predictions a scan. But a
move matters only from the first split on a scan's path that it flips, so only those branches are followed.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor

from model.errors import InputError

STEP = 0.5


class Tree(NamedTuple):
    """One entry a node, with the root first. A scan goes left if its edge is at most the threshold."""

    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    edge: np.ndarray
    threshold: np.ndarray
    value: np.ndarray  # what a leaf adds to the prediction


class Ensemble:
    """All trees in one table of nodes, so that every scan descends every tree at once."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        sizes = [len(tree.left) for tree in trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        left, right, self.edge, self.threshold, self.value = map(np.concatenate, zip(*trees, strict=True))
        self.splits = left >= 0
        self.left, self.right = (child + np.repeat(self.roots, sizes) for child in (left, right))

    def slopes(self, edges: np.ndarray) -> np.ndarray:
        here, up, down = ((edges + shift).astype(np.float32) for shift in (0, STEP, -STEP))  # as the libraries round
        return (self._changes(here, up) - self._changes(here, down)) / (2 * STEP)

    def _changes(self, here: np.ndarray, moved: np.ndarray) -> np.ndarray:
        """How each prediction changes when one edge takes its value from `moved`, N x E."""
        scans, nodes = np.divmod(np.arange(len(here) * len(self.roots)), len(self.roots))
        nodes = self.roots[nodes]
        flips = [np.empty((2, 0), dtype=np.intp)]
        while len(walks := np.flatnonzero(self.splits[nodes])):
            at = nodes[walks]
            cells = scans[walks], self.edge[at]
            nodes[walks] = self._child(at, here[cells])
            flips.append(np.stack([walks, at])[:, self._child(at, moved[cells]) != nodes[walks]])

        walks, detours = np.concatenate(flips, 1)
        _, first = np.unique(walks * here.shape[1] + self.edge[detours], return_index=True)
        walks, detours = walks[first], detours[first]
        scans, edges = scans[walks], self.edge[detours]
        while len(going := np.flatnonzero(self.splits[detours])):
            at = detours[going]
            cells = scans[going], self.edge[at]
            detours[going] = self._child(at, np.where(cells[1] == edges[going], moved[cells], here[cells]))

        changes = np.zeros(here.shape)
        np.add.at(changes, (scans, edges), self.value[detours] - self.value[nodes[walks]])
        return changes

    def _child(self, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.where(values <= self.threshold[nodes], self.left[nodes], self.right[nodes])


class RandomForest(RandomForestRegressor):
    """The random forest (Breiman 2001)."""

    def slopes(self, edges: np.ndarray) -> np.ndarray:
        trees = [
            Tree(tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.value.ravel())
            for tree in (estimator.tree_ for estimator in self.estimators_)
        ]
        return Ensemble(trees).slopes(edges) / len(trees)


def random_forest(edges: int, seed: int, edge_share: float, leaf_size: int, trees: int = 100) -> RandomForest:
    return RandomForest(trees, max_features=edge_share, min_samples_leaf=leaf_size, random_state=seed)


class BoostedTrees(RegressorMixin, BaseEstimator):
    """XGBoost (Chen and Guestrin 2016), which comes with the `baselines` extra."""

    def __init__(self, booster: Any) -> None:
        self.booster = booster

    def fit(self, edges: np.ndarray, ages: np.ndarray) -> Self:
        dump = json.loads(self.booster.fit(edges, ages).get_booster().save_raw("json"))
        self.ensemble_ = Ensemble([_tree(nodes) for nodes in dump["learner"]["gradient_booster"]["model"]["trees"]])
        return self

    def predict(self, edges: np.ndarray) -> np.ndarray:
        return self.booster.predict(edges)

    def slopes(self, edges: np.ndarray) -> np.ndarray:
        return self.ensemble_.slopes(edges)


def _tree(nodes: dict[str, list[float]]) -> Tree:
    """XGBoost goes left strictly below a threshold, and keeps a leaf's value in the threshold's place."""
    left, right, edge = (np.array(nodes[name]) for name in ("left_children", "right_children", "split_indices"))
    numbers = np.array(nodes["split_conditions"], dtype=np.float32)
    return Tree(left, right, edge, np.nextafter(numbers, np.float32(-np.inf)), numbers)


def boosted_trees(edges: int, seed: int, depth: int, rate: float, trees: int = 200) -> BoostedTrees:
    try:
        from xgboost import XGBRegressor
    except ImportError as error:
        raise InputError("The XGBoost baseline needs an extra. Run: pip install 'xai-refine[baselines]'") from error
    return BoostedTrees(
        XGBRegressor(
            n_estimators=trees,
            max_depth=depth,
            learning_rate=rate,
            subsample=0.8,
            colsample_bytree=0.2,
            max_bin=32,
            n_jobs=1,
            random_state=seed,
        )
    )
