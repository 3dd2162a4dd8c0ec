"""Large matrix products, through oneDNN where PyTorch has it.

PyTorch's own go through MKL, which leaves AVX-512 unused on AMD processors, and there takes twice as long.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")  # what `torch.compile` calls for a linear layer
FEWEST_TERMS = 2**21  # a smaller product takes less time than oneDNN needs to start


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`."""
    terms = left.shape[-2:].numel() * right.shape[-1] if left.numel() and right.numel() else 0
    if not (_HAS_ONEDNN and left.is_cpu and left.dtype == torch.float32 and terms >= FEWEST_TERMS):
        return left @ right
    if left.dim() == right.dim() == 2:
        return _Product.apply(left, right)
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    left, right = left.expand(*batch, -1, -1), right.expand(*batch, -1, -1)
    found = [_Product.apply(left[index], right[index]) for index in np.ndindex(batch)]
    return (found[0] if len(found) == 1 else torch.stack(found)).view(*batch, *found[0].shape)


def turned(matrices: Tensor, by: Tensor) -> Tensor:
    """The matrices in other axes: `by.T @ matrices @ by`."""
    return product(by.mT, product(matrices, by))


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        weight = right.T if right.T.is_contiguous() else right.contiguous().T
        return torch.ops.mkldnn._linear_pointwise(left.contiguous(), weight, None, "none", [], "")

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (left, right), needed = ctx.saved_tensors, ctx.needs_input_grad
        return product(upstream, right.T) if needed[0] else None, product(left.T, upstream) if needed[1] else None
