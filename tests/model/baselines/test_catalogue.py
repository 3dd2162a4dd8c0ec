"""One contract for every baseline, and the mathematics that is our own."""

import sys
from dataclasses import replace
from functools import cache
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.svm import SVR
from torch.testing import assert_close
from torch_geometric.nn import DenseGATConv

from model.baselines.baseline import Classical, Neural, Together
from model.baselines.brain_networks import EdgeToEdge, entropy_shares
from model.baselines.catalogue import BASELINES
from model.baselines.classical import RbfSvr
from model.baselines.networks import GraphAttention, edge_bias, strongest_edges
from model.baselines.trees import STEP
from model.edges import to_edges, to_matrices
from model.errors import InputError
from model.scans import Scans
from model.settings import ModelSettings

REGIONS, EDGES, SEEDS = 10, 45, (4, 9)
SETTINGS = ModelSettings(max_steps=60, batch=16)
TREES = ("random_forest", "xgboost")
KEYS = [
    pytest.param(key, marks=pytest.mark.skipif(key == "xgboost" and not find_spec(key), reason="needs the extra"))
    for key in BASELINES
]


def draw_scans(count, seed):
    """The edges among the first five regions rise with age."""
    generator = torch.Generator().manual_seed(seed)
    share = torch.rand(count, generator=generator)
    series = torch.randn(count, REGIONS, 200, generator=generator)
    series[:, :5] += (2 * share).sqrt()[:, None, None] * torch.randn(count, 1, 200, generator=generator)
    matrices = to_matrices(to_edges(torch.stack([scan.corrcoef() for scan in series])), diagonal=1)
    table = pd.DataFrame({"subject": range(count), "age": 20 + 60 * share.numpy()})
    return Scans(matrices, table, matrices.mean(0))


TRAINING = replace(draw_scans(60, 0), left_out=np.arange(60) % 5 == np.arange(2)[:, None])
NEW = draw_scans(30, 1)


def fit(key, training=TRAINING, settings=SETTINGS):
    baseline = BASELINES[key]
    choice = baseline.choices[-1 if isinstance(baseline, Neural) else 0]
    return baseline.fit(training, SEEDS, settings, choice | ({"trees": 40} if key in TREES else {}))


fitted = cache(fit)


@pytest.mark.parametrize("key", KEYS)
def test_it_learns_a_planted_effect(key):
    predictor = fitted(key)
    ages, latents = predictor.outputs(NEW.matrices)
    assert predictor.seeds == SEEDS
    assert ages.shape == (2, 30)
    assert not torch.equal(*ages)
    assert latents is None if isinstance(BASELINES[key], Classical) else latents.shape[:2] == (2, 30)
    if key == "mean":
        assert ages[:, 0].tolist() == pytest.approx([TRAINING.ages[~mask].mean() for mask in TRAINING.left_out])
    else:
        assert np.abs(ages.numpy() - NEW.ages).mean() < 0.7 * np.abs(TRAINING.ages.mean() - NEW.ages).mean()


@pytest.mark.parametrize("key", KEYS)
def test_a_scan_gets_the_same_age_alone(key):
    assert_close(fitted(key).predict(NEW.matrices[3:4]), fitted(key).predict(NEW.matrices)[:, 3:4], rtol=0, atol=1e-3)


@pytest.mark.parametrize("key", KEYS)
def test_gradients_equal_central_differences(key):
    predictor, matrices = fitted(key), NEW.matrices[:2].double()
    if isinstance(predictor, Together):
        predictor = Together([part.clone().double() for part in predictor.parts])
    elif key == "tangent_ridge":
        predictor = fit(key, replace(TRAINING, matrices=TRAINING.matrices.double()))
    step = STEP * predictor.spread if key in TREES else 1e-7
    moves = step * to_matrices(torch.eye(EDGES, dtype=torch.float64))
    up, down = (predictor.predict((matrices[:, None] + sign * moves).flatten(0, 1)) for sign in (1, -1))
    assert_close(predictor.gradients(matrices), (up - down).view(2, 2, EDGES) / (2 * step), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("key", KEYS)
def test_odd_matrices_give_finite_results(key):
    """No edge, all edges equal, and a matrix that is far from positive definite."""
    matrices = to_matrices(torch.tensor([[0.0], [0.9], [-0.9]]).expand(3, EDGES), diagonal=1)
    assert fitted(key).predict(matrices).isfinite().all()
    assert fitted(key).gradients(matrices).isfinite().all()


@pytest.mark.parametrize("key", KEYS)
def test_a_fit_repeats_and_ignores_what_its_seed_leaves_out(key):
    """Swapping ages among the first seed's left-out scans keeps their mean and spread, so only the second can tell."""
    ages = TRAINING.ages.copy()
    ages[TRAINING.left_out[0]] = ages[TRAINING.left_out[0]][::-1]
    swapped, brief = replace(TRAINING, table=TRAINING.table.assign(age=ages)), ModelSettings(max_steps=2, batch=16)
    before, after = (fit(key, training, brief).predict(NEW.matrices) for training in (TRAINING, swapped))
    assert_close(before[0], after[0])
    assert key == "mean" or not torch.equal(before[1], after[1])


@pytest.mark.parametrize("penalties", [(1e6, 1), (1, 1e6)])
def test_tuning_picks_the_choice_that_validates_best(penalties):
    training = replace(TRAINING, left_out=np.arange(60) % 5 == np.arange(3)[:, None])
    tuned = replace(BASELINES["ridge"], grid={"penalty": penalties}).tune(training, NEW, (1, 2, 3), SETTINGS)
    assert tuned.choice == {"penalty": 1}
    assert tuned.predictor.predict(NEW.matrices).shape == (3, 30)


def test_missing_xgboost_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"xai-refine\[baselines\]"):
        fit("xgboost")


def test_svr_equals_scikit_learn():
    edges, new = (to_edges(scans.matrices).double().numpy() for scans in (TRAINING, NEW))
    ours, stock = (model.fit(edges, TRAINING.ages / 20) for model in (RbfSvr(3, 0.5), SVR(C=3, gamma=0.5)))
    assert ours.predict(new) == pytest.approx(stock.predict(new), abs=1e-3)


def test_an_edge_stays_if_it_is_positive_and_either_end_chooses_it():
    matrices = to_matrices(torch.tensor([[0.9, 0.5, -0.8, 0.2, -0.1, -0.3]]), diagonal=1)
    assert_close(strongest_edges(matrices, 1 / 3), to_matrices(torch.tensor([[0.9, 0.5, 0, 0, 0, 0]])))


def test_an_edge_to_edge_filter_sees_one_row_and_one_column():
    maps = torch.ones(1, 4, 2, 4, requires_grad=True)
    EdgeToEdge(4, 2, 3)(maps)[0, 1, 0, 2].backward()
    cross = (torch.arange(4)[:, None] == 1) | (torch.arange(4) == 2)
    assert torch.equal(maps.grad[0].abs().sum(1) > 0, cross)


def test_entropy_shares_add_up_to_the_spectral_entropy():
    """Two joined nodes with loops have Laplacian eigenvalues 0 and 1."""
    entropy = torch.special.entr(torch.tensor([0.0, -1.0]).softmax(0)).sum()
    assert_close(entropy_shares(torch.tensor([[[0.0, 1.0], [1.0, 0.0]]])), entropy.expand(1, 2) / 2)


def test_graph_attention_equals_pygs():
    matrices = to_matrices(torch.randn(3, 45, generator=torch.Generator().manual_seed(0)), diagonal=1)
    layer = GraphAttention(10, 4, heads=2)
    expected = DenseGATConv.forward(layer, matrices, strongest_edges(matrices, 0.2))
    assert_close(layer(matrices, edge_bias(matrices, 0.2, 0).unsqueeze(1)), expected)


def test_a_kept_graph_is_that_of_its_own_scan_and_density():
    matrices = to_matrices(torch.randn(4, 45, generator=torch.Generator().manual_seed(0)), diagonal=1)
    for density, rows in ((0.2, [0, 1, 2]), (0.5, [0, 1]), (0.2, [3, 2, 0])):
        assert_close(strongest_edges(matrices[rows], density), strongest_edges.__wrapped__(matrices[rows], density))
    assert strongest_edges(matrices.requires_grad_(), 0.2).requires_grad
