from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.testing import assert_close

from model.predictors import transformer_conv
from model.predictors.pyg_reference import ReferenceTransformerConv, as_reference_state, unstack
from model.predictors.transformer_conv import StackedTransformerConv


def draw(*shape, dtype=torch.float64):
    """Asymmetric on purpose, so that a transposed edge convention cannot pass."""
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(0))


def loss(output, latent):
    return output.square().sum() + latent.sin().sum()


@pytest.mark.parametrize("own_batches", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("scans", "regions", "heads", "width"), [(1, 10, 1, 1), (5, 13, 3, 4), (2, 16, 2, 8)])
@pytest.mark.parametrize("fewest", [1, 2**60])
def test_outputs_and_all_gradients_equal_pyg(monkeypatch, fewest, own_batches, dtype, scans, regions, heads, width):
    monkeypatch.setattr("model.products.FEWEST_TERMS", fewest)
    network = StackedTransformerConv([3, 1, 4], regions, heads, width).to(dtype)
    matrices = draw(*[3] * own_batches, scans, regions, regions, dtype=dtype).requires_grad_()
    output, latent = network(matrices)
    loss(output, latent).backward()
    gradients = {name: parameter.grad for name, parameter in network.named_parameters()}

    copy = matrices.detach().requires_grad_()
    for index, reference in enumerate(unstack(network)):
        expected = reference(copy[index] if own_batches else copy)
        loss(*expected).backward()
        assert_close((output[index], latent[index]), expected)
        assert_close(as_reference_state(gradients, index), {name: p.grad for name, p in reference.named_parameters()})
    assert_close(matrices.grad, copy.grad)


def test_a_seed_starts_from_itself_alone_and_leaves_the_global_generator():
    before = torch.get_rng_state()
    together, alone = StackedTransformerConv([5, 7], 10, 2, 4), StackedTransformerConv([7], 10, 2, 4)
    assert torch.equal(before, torch.get_rng_state())
    for both, one in zip(together.parameters(), alone.parameters(), strict=True):
        assert torch.equal(both[1:], one)
        assert not torch.equal(both[:1], one)


def test_starting_weights_have_the_spread_of_pyg():
    ours = unstack(StackedTransformerConv([0], 40, 4, 32))[0].state_dict()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        stock = ReferenceTransformerConv(40, 4, 32).state_dict()
    for name in stock.keys() - {"head.bias"}:
        assert_close(ours[name].abs().max(), stock[name].abs().max(), rtol=0.1, atol=0)


def test_the_seed_axis_can_be_sliced_and_extended():
    network, matrices = StackedTransformerConv([0, 1, 2], 10, 2, 4).double(), draw(4, 10, 10)
    chosen = [2, 0, 2, 1]
    parameters = {name: parameter[chosen] for name, parameter in network.named_parameters()}
    assert_close(torch.func.functional_call(network, parameters, matrices)[0], network(matrices)[0][chosen])


def results(network, matrices):
    output, latent = network(matrices.requires_grad_())
    return output, latent, *torch.autograd.grad(loss(output, latent), [matrices, *network.parameters()])


@pytest.mark.parametrize("own_batches", [False, True])
@pytest.mark.parametrize("kept", [0, 2**26])
@pytest.mark.parametrize("scans_per_block", [0, 2, 5, 10])
def test_blocks_and_recomputation_change_nothing(monkeypatch, own_batches, kept, scans_per_block):
    network, matrices = StackedTransformerConv([0, 1, 2], 10, 2, 4).double(), draw(*[3] * own_batches, 5, 10, 10)
    expected = results(network, matrices)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    monkeypatch.setattr(transformer_conv, "_BLOCK_PER_CPU_THREAD", scans_per_block * 2 * 10 * (10 + 4 * 4))
    monkeypatch.setattr(transformer_conv, "_KEPT_FOR_BACKWARD", kept)
    assert_close(results(network, matrices), expected)


@pytest.mark.parametrize("scale", [3, 6, 10, 30])
def test_logits_past_the_range_of_float32_still_equal_pyg(scale):
    network, matrices = StackedTransformerConv([0], 12, 2, 4), scale * draw(3, 12, 12, dtype=torch.float32)
    output, _, gradient, *_ = results(network, matrices)
    expected, _, expected_gradient, *_ = results(unstack(network)[0].double(), matrices.detach().double())
    assert_close(output[0], expected.float(), rtol=1e-4, atol=1e-4)
    assert (gradient - expected_gradient).norm() < 1e-3 * expected_gradient.norm()


def test_a_target_whose_logits_are_all_very_negative_still_equals_pyg():
    network, matrices = StackedTransformerConv([0], 10, 1, 1), draw(2, 10, 10, dtype=torch.float32)
    with torch.no_grad():
        network.first.bias[0, :2, 0, 0] = torch.tensor([12.0, -12.0])
    assert_close(network(matrices)[0][0], unstack(network)[0](matrices)[0], rtol=1e-4, atol=1e-4)


def test_frozen_parameters_give_the_same_input_gradient_every_time():
    network, matrices = StackedTransformerConv([0, 1], 10, 2, 4), draw(3, 10, 10, dtype=torch.float32)
    expected = results(network, matrices)[2]
    total = loss(*network.requires_grad_(False)(matrices))
    for _ in range(2):
        assert torch.equal(torch.autograd.grad(total, matrices, retain_graph=True)[0], expected)


def test_a_broken_seed_does_not_reach_the_others():
    network, matrices = StackedTransformerConv([0, 1], 10, 2, 4), draw(3, 10, 10, dtype=torch.float32)
    expected = network(matrices)[0]
    with torch.no_grad():
        network.first.weight[0] = torch.nan
    output = network(matrices)[0]
    assert output[0].isnan().all()
    assert_close(output[1], expected[1])


def test_off_the_cpu_no_value_is_read_back():
    """A CUDA graph cannot capture a read, and on the meta device any read raises."""
    network = StackedTransformerConv([0, 1], 10, 2, 4).to("meta")
    assert results(network, torch.empty(3, 10, 10, device="meta"))[2].shape == (3, 10, 10)


def test_training_can_follow_inference_mode():
    network, matrices = StackedTransformerConv([0], 10, 2, 4), draw(3, 10, 10, dtype=torch.float32)

    def in_turn():
        with torch.inference_mode():
            expected = network(matrices)[0]
        assert_close(results(network, matrices)[0], expected)

    with ThreadPoolExecutor(1) as thread:  # a new one, which has no scratch memory yet
        thread.submit(in_turn).result()
