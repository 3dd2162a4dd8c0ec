"""TransformerConv's message passing on a complete graph, with a hand-written backward pass.

For one head, with a(j, i) the feature of the edge from j to i, w its projection and u(i) = q(i).w:

    E(j, i) = exp(k(j).q(i) + u(i) a(j, i)), and 0 where j = i        Z(i) = sum_j E(j, i)
    m(i)    = sum_j E(j, i) a(j, i)                                   M(i) = sum_j E(j, i) v(j) + m(i) w
    out(i)  = relu(M(i) / Z(i) + skip(i))

Only E has an entry for each edge, so it is never normalised, and all that touches it works in place.

Axes: S seeds, N scans, H heads, C channels a head, R regions. Tensors here are S x N x H x rows x R. The target i runs
along memory, so its factors broadcast at full vector speed. Scans come before heads, so that every operation gives a
core the same scans, which are then in its cache.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

_LOG2_E = math.log2(math.e)  # exp2 takes half the time of exp on the CPU.
_SAFE_TOTAL = 2.0**50  # Totals within this factor of 1 leave float32 ample room on both sides.


def _parts(projected: Tensor) -> tuple[Tensor, ...]:
    """Views of q, k, v, skip (C rows each) and u (one row)."""
    return projected.split(projected.shape[3] // 4, dim=3)


def _product(left: Tensor, right: Tensor) -> Tensor:
    """The matrix product over the last two axes; unlike `matmul`, it passes strided blocks on as they are."""
    return torch.bmm(left.flatten(0, 2), right.flatten(0, 2)).unflatten(0, left.shape[:3])


def _exponentials(query: Tensor, key: Tensor, slope: Tensor, entries: Tensor, shift: bool) -> tuple[Tensor, Tensor]:
    """E and Z. With `shift`, each target's largest logit is taken off first, which leaves E / Z as it is."""
    logits = query.new_empty(*query.shape[:3], *entries.shape[3:])
    torch.mul(entries, slope * _LOG2_E, out=logits)
    logits.flatten(0, 2).baddbmm_(key.flatten(0, 2).mT, query.flatten(0, 2), alpha=_LOG2_E)
    logits.diagonal(dim1=3, dim2=4).fill_(-math.inf)
    if shift:
        logits -= logits.amax(3, keepdim=True)
    weights = logits.exp2_()
    return weights, weights.sum(3, keepdim=True)


def _weights(query: Tensor, key: Tensor, slope: Tensor, entries: Tensor) -> tuple[Tensor, Tensor]:
    """E and Z, free of overflow and underflow.

    The shift costs as much as the exponential, so the CPU shifts only when the totals show a need. A GPU always
    does, since looking at the totals would stall it and cannot be captured in a CUDA graph.
    """
    if query.is_cpu:
        weights, total = _exponentials(query, key, slope, entries, shift=False)
        least, most = total.aminmax()
        if least.item() > 1 / _SAFE_TOTAL and most.item() < _SAFE_TOTAL:
            return weights, total
    return _exponentials(query, key, slope, entries, shift=True)


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, projected: Tensor, entries: Tensor, edge: Tensor) -> Tensor:
        query, key, value, skip, slope = _parts(projected)
        weights, total = _weights(query, key, slope, entries)
        moment = (weights * entries).sum(3, keepdim=True)
        message = _product(value, weights).addcmul_(moment, edge)
        out = torch.addcdiv(skip, message, total)
        ctx.save_for_backward(projected, entries, edge, weights, total, moment, message, out.relu_())
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """With dM = d skip / Z, dm = dM.w and dZ = -dM.M / Z, the logits' gradient is E (v.dM + a dm + dZ)."""
        projected, entries, edge, weights, total, moment, message, out = ctx.saved_tensors
        query, key, value, _, slope = _parts(projected)
        d_projected = torch.empty_like(projected)
        d_query, d_key, d_value, d_skip, d_slope = _parts(d_projected)

        torch.ops.aten.threshold_backward.grad_input(d_out, out, 0, grad_input=d_skip)
        d_message = torch.div(d_skip, total, out=torch.empty_like(message))
        d_moment = (d_message * edge).sum(3, keepdim=True)
        d_total = (d_message * message).sum(3, keepdim=True).div_(total).neg_()

        d_logits = torch.addcmul(d_total, entries, d_moment, out=torch.empty_like(weights))
        d_logits.flatten(0, 2).baddbmm_(value.flatten(0, 2).mT, d_message.flatten(0, 2))
        d_logits *= weights
        d_value.copy_(_product(d_message, weights.mT))
        d_query.copy_(_product(key, d_logits))
        d_key.copy_(_product(query, d_logits.mT))

        d_entries = d_edge = None
        if ctx.needs_input_grad[1]:
            d_entries = torch.zeros_like(weights[:, :, 0])
            for head in zip(*(each.unbind(2) for each in (d_logits, slope, weights, d_moment)), strict=True):
                d_entries.addcmul_(*head[:2]).addcmul_(*head[2:])  # in place, so nothing more of E's size is made
            d_entries = d_entries.unsqueeze(2).sum_to_size(entries.shape)
        if ctx.needs_input_grad[2]:
            d_edge = d_message.mul_(moment).sum_to_size(edge.shape)
        torch.sum(d_logits.mul_(entries), 3, keepdim=True, out=d_slope)
        return d_projected, d_entries, d_edge


def attend(projected: Tensor, matrices: Tensor, edge: Tensor) -> Tensor:
    """One layer's activations (S x N x HC x R), differentiable once in every argument.

    Args:
        projected: SN x H(4C + 1) x R. Each head's rows are q, k, v, skip and u; q and u already carry the
            1 / sqrt(C) of the attention.
        matrices: S x N x R x R, or 1 x N x R x R for all seeds.
        edge: w, as S x H x C.
    """
    seeds, heads, width = edge.shape
    by_head = projected.view(seeds, -1, heads, 4 * width + 1, matrices.shape[-1])
    return _Attend.apply(by_head, matrices.unsqueeze(2), edge.view(seeds, 1, heads, width, 1)).flatten(2, 3)
