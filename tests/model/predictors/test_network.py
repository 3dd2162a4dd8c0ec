from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from torch import nn

from model.cohort.settings import SplitSettings
from model.cohort.splits import left_out_masks, split_cohort
from model.edges import edge_numbers, to_edges, to_matrices
from model.errors import InputError, TrainingError
from model.predictors.build import build_network, check_module, dump_weights, load_network
from model.predictors.encoders import Tangent
from model.predictors.nearby import Nearby
from model.predictors.network import Network
from model.predictors.ridge import Curvature, Design, solve_ridge
from model.predictors.two_path import apply_link, fit_link
from model.scans import Scans, mean_matrix
from model.settings import ModelSettings
from model.training.loop import train
from model.training.parent import fit_parent, try_graph_path
from tests.small_model import SEEDS, SMALL, parent
from tools.analyses.attribution import sensitivities
from tools.analyses.catalogue import analysis_named
from tools.analyses.perturbation import Nudge, Nudges
from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import SimulationSettings


class Tiny(nn.Module):
    def __init__(self, regions, latent=True, fault=None):
        super().__init__()
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(regions**2, 6), nn.BatchNorm1d(6), nn.Tanh(), nn.Dropout(0.1))
        self.head, self.latent, self.fault, self.steps = nn.Linear(6, 1), latent, fault, 0

    def forward(self, matrices):
        matrices.diagonal(dim1=1, dim2=2).zero_()
        hidden = self.body((matrices > 0).float() if self.fault == "binary" else matrices)
        age = hidden if self.fault == "shape" else self.head(hidden) + 40 * (self.fault == "years")
        self.steps += self.training
        # One call a seed: this is the second seed, from some step on.
        if isinstance(self.fault, int) and self.training and self.steps % 3 == 2 and self.steps > 3 * self.fault:
            age = age * torch.nan
        return [age, hidden] if self.latent else age


def tiny(**arguments):
    return SMALL.model_copy(update={"module": f"{__name__}:Tiny", "module_arguments": arguments, "check_every": 5})


KINDS = {name: SMALL.model_copy(update={"architecture": name}) for name in ("auto", "two_path", "paper")}
KINDS["module"] = tiny()


def test_edges_and_matrices_are_the_same_thing():
    matrices = to_matrices(torch.arange(10.0), diagonal=1)
    assert torch.equal(matrices, matrices.T) and (matrices.diagonal() == 1).all()
    assert to_edges(matrices).tolist() == list(range(10))
    assert edge_numbers(np.transpose(np.triu_indices(5, 1)), 5).tolist() == list(range(10))


@pytest.mark.parametrize("kind", KINDS)
def test_gradients_equal_finite_differences_and_weights_round_trip(kind):
    data = parent().data
    network = fit_parent(data.training, SEEDS, KINDS[kind])
    matrices = data.validation.matrices[:3]
    again = load_network(dump_weights(network), KINDS[kind], SEEDS)
    assert torch.equal(again.predict(matrices), network.predict(matrices))

    again, matrices = load_network(dump_weights(network), KINDS[kind], SEEDS).double(), matrices.double()
    direction = torch.randn(780, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    step = 1e-7 * to_matrices(direction)
    expected = (again.predict(matrices + step) - again.predict(matrices - step)) / 2e-7
    torch.testing.assert_close(again.gradients(matrices) @ direction, expected, rtol=1e-3, atol=1e-4)


def test_the_tangent_map_takes_matrices_that_are_not_positive_definite_or_have_repeated_eigenvalues():
    tangent, broken = Tangent(3, shrinkage=0.1).double(), to_matrices(torch.tensor([0.95, 0.95, -0.95]), 1)
    matrices = torch.stack([broken, torch.eye(3)]).double()
    assert torch.linalg.eigvalsh(broken).min() < -0.5
    weights, step = to_matrices(torch.tensor([1.0, -2, 3])).double(), to_matrices(torch.tensor([1e-6, 0, 0])).double()
    expected = ((tangent(matrices + step) - tangent(matrices - step)) * weights).sum((1, 2)) / 2
    pulled = tangent.pull_back(matrices, slice(None), weights.expand(1, 2, 3, 3))[0]
    torch.testing.assert_close((pulled * step).sum((1, 2)), expected, rtol=1e-5, atol=1e-12)


def test_the_closed_form_of_integrated_gradients_equals_captums():
    network, scans = parent().network.clone(), parent().data.validation.take(np.arange(5))
    network.emphasis.uniform_(-0.5, 0.5), network.calibration.uniform_(-0.5, 0.5)
    assert network.graph is None and network.encoder.whitens(scans.baseline)
    by_autograd = SimpleNamespace(seeds=SEEDS, gradients=partial(Network.gradients, network))
    torch.testing.assert_close(sensitivities(network, scans), sensitivities(by_autograd, scans), rtol=1e-3, atol=1e-3)


def test_the_trial_keeps_the_graph_path_only_for_an_effect_that_no_linear_model_can_learn():
    def split(**simulation):
        cohort = simulate_cohort(SimulationSettings(artefact=0, **simulation), seed=0)
        rows = split_cohort(cohort, SplitSettings(), seed=0)
        own = cohort.take(rows.train)
        training = Scans.of(own, mean_matrix(own), left_out_masks(own, [0]))
        return training, Scans.of(cohort.take(rows.test), training.baseline)

    assert not try_graph_path(split()[0], 0, ModelSettings()).kept
    training, test = split(effect=0, divergence=3)
    chosen, linear = (fit_parent(training, [0], ModelSettings(architecture=name)) for name in ("auto", "linear"))
    with_graph, without = (np.abs(each.predict(test.matrices).numpy() - test.ages).mean() for each in (chosen, linear))
    assert chosen.settings.architecture == "two_path" and with_graph < 0.8 * without
    assert load_network(dump_weights(chosen), ModelSettings(), [0]).settings == chosen.settings
    assert chosen.encoder is linear.encoder


def test_a_seed_never_learns_from_the_subjects_it_leaves_out():
    training = parent().data.training
    ages = training.ages.copy()
    ages[training.left_out[0]] = ages[training.left_out[0]][::-1]
    changed = type(training)(training.matrices, training.table.assign(age=ages), training.baseline, training.left_out)
    first, second = (fit_parent(scans, SEEDS, KINDS["paper"]) for scans in (training, changed))
    before, after = (network.predict(training.matrices[:5]) for network in (first, second))
    torch.testing.assert_close(before[0], after[0])
    assert not torch.allclose(before[1], after[1])


@pytest.mark.parametrize("kind", ["paper", "module"])
def test_training_on_a_batch_in_parts_changes_nothing(kind, monkeypatch):
    """A module with batch normalisation would change, so its batches must stay whole."""
    training = parent().data.training

    def trained():
        network = build_network(KINDS[kind], SEEDS, 40).train().requires_grad_()
        train(network, training, torch.optim.SGD(network.parameters(), lr=1e-4).step, steps=2, batch=10, seed=0)
        return network.state_dict()

    whole = trained()
    monkeypatch.setattr("model.scans.ENTRIES_AT_ONCE", 1)
    torch.testing.assert_close(trained(), whole)


def test_many_ridges_equal_scikit_learns():
    generator = np.random.default_rng(0)
    features, targets, fitted = (
        generator.normal(size=(30, 50)),
        generator.normal(size=30),
        generator.random((2, 30)) < 0.8,
    )
    weights, intercepts = solve_ridge(*map(torch.tensor, (features, targets, fitted, np.array([0.1, 2.0]))))
    for problem, penalty in enumerate([0.1, 2.0]):
        rows = fitted[problem]
        expected = Ridge(alpha=penalty * rows.sum()).fit(features[rows], targets[rows])
        np.testing.assert_allclose(weights[problem], expected.coef_, atol=1e-3)
        assert intercepts[problem].item() == pytest.approx(expected.intercept_, abs=1e-3)


@pytest.mark.parametrize("scans", [12, 30])
def test_the_dual_and_the_primal_give_one_ridge_and_invert_its_hessian(scans):
    edges = torch.randn(scans, 21, generator=torch.Generator().manual_seed(0), dtype=torch.float64) + 1
    design, problem = Design.of(to_matrices(edges, 1)), (edges[:, 0] ** 2, edges[None, :, 1] > 0, edges.new_ones(1))
    assert (design.mixing is None) == (scans > 21)
    torch.testing.assert_close(design.solve(*problem), solve_ridge(edges, *problem))
    hessian = torch.cov(edges.T, correction=0) + 0.3 * torch.eye(21)
    torch.testing.assert_close(Curvature.of(design, torch.tensor(0.3)).solve(hessian), torch.eye(21).double())


def test_a_training_scan_is_never_decomposed_again(monkeypatch):
    data, decompose, counts = parent().data, Tangent._decompose, []
    encoder, mixed = data.origin.encoder, torch.cat([data.validation.matrices[:2], data.training.matrices[[9, 3]]])
    monkeypatch.setattr(Tangent, "_decompose", lambda self, some: counts.append(len(some)) or decompose(self, some))
    features = encoder(mixed)
    assert sum(counts) == 2
    torch.testing.assert_close(encoder.inverse(features), mixed, rtol=0, atol=1e-4)


def test_a_part_of_the_training_scans_is_encoded_as_if_fitted_alone(monkeypatch):
    data = parent().data
    whole, part, new = data.origin.encoder, data.training.matrices[:40].clone(), data.validation.matrices
    alone = Tangent(40, whole.shrinkage).fit(part.clone(), data.training.baseline)
    expected, _ = (alone(part.clone()), alone(new)), whole(new)
    monkeypatch.setattr(Tangent, "_decompose", None)
    shared = whole.for_part(part)
    assert not torch.allclose(shared.gain, whole.gain, rtol=0.05)
    torch.testing.assert_close((shared(part), shared(new)), expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("step", [0.04, 0.5])  # the second leaves the positive definite matrices
def test_predictions_near_a_scan_are_the_real_ones(step):
    network, scans = parent().network.clone(), parent().data.validation.matrices[:2]
    network.emphasis.uniform_(-0.5, 0.5)
    pairs = [[3, 30]], [[4, 9]], list(product(range(5), range(20, 27))), [[0, other] for other in range(1, 40)]
    nudges = Nudges([Nudge.of(scans, edge_numbers(np.array(each), 40), step) for each in pairs])
    nearby, real = Nearby.of(network, scans, torch.arange(40)), nudges.changes(network, None)
    assert nearby and real.abs().mean() > 0.02
    torch.testing.assert_close(nudges.changes(network, nearby), real, rtol=1e-3, atol=2e-4)
    other = network.randomised(seed=0)  # which finds the first one's blocks solved
    found = nudges.changes(other, Nearby.of(other, scans, torch.arange(40)))
    torch.testing.assert_close(found, nudges.changes(other, None), rtol=1e-3, atol=2e-4)
    assert not torch.allclose(found, real, rtol=0.1, atol=0.01)


def test_the_response_along_one_family_is_that_of_the_gradients():
    applied, analysis = parent().validation, analysis_named("signed_response")
    for variable in analysis.variables(applied)[::40]:
        expected = analysis.operator(applied, variable, (55, 80))
        np.testing.assert_allclose(analysis.alone(applied, variable, (55, 80)), expected, rtol=1e-3, atol=1e-6)


def test_features_near_a_scan_differ_as_the_real_ones_do(monkeypatch):
    encoder, scans = parent().network.encoder, parent().data.validation.matrices[:2]
    step = 0.01 * to_matrices(torch.randn(2, 780, generator=torch.Generator().manual_seed(0)))
    matrices = torch.cat([scans + step, scans - step])
    real = torch.sub(*encoder.near(scans, matrices).chunk(2))
    monkeypatch.setattr("model.predictors.encoders.LARGE_ATLAS", 0)
    assert 0 < (torch.sub(*encoder.near(scans, matrices).chunk(2)) - real).norm() < 0.02 * real.norm()


def test_the_link_rises_and_follows_a_step():
    scores = torch.linspace(-2, 2, 200)
    ages = torch.tanh(3 * (scores - 0.5))
    fitted = apply_link(scores[None].double(), fit_link(scores, ages)[None])[0]
    assert (fitted.diff() > 0).all() and (fitted - ages).abs().mean() < 0.08


def test_a_module_may_have_no_latent():
    data = parent().data
    assert fit_parent(data.training, SEEDS, tiny(latent=False)).outputs(data.validation.matrices).latent is None


def test_a_seed_whose_loss_turns_nan_keeps_its_best_weights_and_harms_no_other():
    training = parent().data.training
    sound, faulty = (fit_parent(training, SEEDS, tiny(fault=fault)).predict(training.matrices) for fault in (None, 7))
    assert faulty.isfinite().all() and torch.equal(sound[[0, 2]], faulty[[0, 2]])
    with pytest.raises(TrainingError, match="seed 1 was never finite"):
        fit_parent(training, SEEDS, tiny(fault=0))


def test_a_bad_module_is_named():
    with pytest.raises(InputError, match="Cannot import the predictor no_such:Model"):
        build_network(ModelSettings(module="no_such:Model"), SEEDS, 40)
    with pytest.raises(InputError, match="one age for each"):
        check_module(tiny(fault="shape"), torch.eye(40).repeat(2, 1, 1), 50)
    with pytest.raises(InputError, match="looks like an age"):
        check_module(tiny(fault="years"), torch.eye(40).repeat(2, 1, 1), 50)
    with pytest.raises(InputError, match="gradient for its input"):
        check_module(tiny(fault="binary"), torch.eye(40).repeat(2, 1, 1), 50)
