import pytest
import torch

from model.products import product

LAYOUTS = {
    "plain": lambda values: values,
    "transposed": lambda values: values.mT.contiguous().mT,
    "strided": lambda values: values.repeat_interleave(2, -1)[..., ::2],
    "inside": lambda values: torch.nn.functional.pad(values, (1, 2, 1, 2))[..., 1:-2, 1:-2],
}


@pytest.mark.parametrize("first", LAYOUTS)
@pytest.mark.parametrize("second", LAYOUTS)
@pytest.mark.parametrize(
    "shapes",
    [
        ((5, 7), (7, 3)),
        ((1, 7), (7, 1)),
        ((5, 1), (1, 3)),
        ((1, 5, 7), (7, 3)),
        ((5, 7), (4, 7, 3)),
        ((2, 1, 5, 7), (4, 7, 3)),
        ((0, 5, 7), (7, 3)),
    ],
)
def test_a_product_and_its_gradients_are_those_of_matmul_in_any_layout(monkeypatch, shapes, first, second):
    monkeypatch.setattr("model.products.FEWEST_TERMS", 1)
    generator = torch.Generator().manual_seed(0)
    left, right = (torch.randn(shape, generator=generator, requires_grad=True) for shape in shapes)
    found, expected = (
        (each, *torch.autograd.grad(each.sin().sum(), (left, right)))
        for each in (product(LAYOUTS[first](left), LAYOUTS[second](right)), left @ right)
    )
    torch.testing.assert_close(found, expected)


def test_a_large_product_keeps_single_precision():
    values = torch.randn(200, 20_000, generator=torch.Generator().manual_seed(0))
    exact = values.double() @ values.double().T
    assert (product(values, values.T) - exact).norm() < 1e-5 * exact.norm()
