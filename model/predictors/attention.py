"""One TransformerConv layer on a complete graph, with a hand-written backward pass.

For one head, with a(j, i) the feature of the edge from j to i, w its projection and u(i) = q(i).w:

    E(j, i) = exp(k(j).q(i) + u(i) a(j, i)), and 0 where j = i        Z(i) = sum_j E(j, i)
    m(i)    = sum_j E(j, i) a(j, i)                                   M(i) = sum_j E(j, i) v(j) + m(i) w
    out(i)  = relu(M(i) / Z(i) + skip(i))

Only E has an entry for each edge, so it is never normalised, and all that touches it works in place. The backward
pass computes it again, which is about as quick as fetching it from memory.

Axes: S seeds, N scans, H heads, C channels a head, R regions. Tensors here are S x H x N x rows x R. The target i runs
along memory, so its factors broadcast at full vector speed. Projections and activations lie in memory with all the
scans' regions in one row, so that a layer's projection is one large product.
"""

import math
import threading
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from model.products import product

_LOG2_E = math.log2(math.e)  # exp2 takes half the time of exp on the CPU.
_SAFE_TOTAL = 2.0**50  # Totals within this factor of 1 leave float32 ample room on both sides.
_scratches = threading.local()


def _scratch(name: str, like: Tensor) -> Tensor:
    """Memory that each call uses again. Fresh memory is slow on the processor, where it is never in the cache."""
    if not like.is_cpu:
        return like.new_empty(like.shape)
    kept = getattr(_scratches, name, None)
    if kept is None or kept.dtype != like.dtype or len(kept) < like.numel():
        with torch.inference_mode(False):  # a later call may be outside it
            setattr(_scratches, name, kept := like.new_empty(like.numel()))
    return kept[: like.numel()].view_as(like)


def _parts(projected: Tensor, heads: int, regions: int) -> tuple[Tensor, ...]:
    """Views of q, k, v, skip (C rows each) and u (one row)."""
    by_head = projected.unflatten(2, (-1, regions)).unflatten(1, (-1, heads)).permute(0, 2, 3, 1, 4)
    return by_head.split(by_head.shape[3] // 4, dim=3)


def _by_head(left: Tensor, right: Tensor) -> Tensor:
    """The matrix product over the last two axes; unlike `matmul`, it passes strided blocks on as they are."""
    return torch.bmm(left.flatten(0, 2), right.flatten(0, 2)).unflatten(0, left.shape[:3])


def _exponentials(query: Tensor, key: Tensor, slope: Tensor, entries: Tensor, shift: bool) -> Tensor:
    """E. With `shift`, each target's largest logit is taken off first, which leaves E / Z as it is."""
    logits = _scratch("weights", entries.expand(*query.shape[:3], -1, -1))
    torch.mul(entries, slope * _LOG2_E, out=logits)
    logits.flatten(0, 2).baddbmm_(key.flatten(0, 2).mT, query.flatten(0, 2), alpha=_LOG2_E)
    logits.diagonal(dim1=3, dim2=4).fill_(-math.inf)
    if shift:
        logits -= logits.amax(3, keepdim=True)
    return logits.exp2_()


def _weights(query: Tensor, key: Tensor, slope: Tensor, entries: Tensor) -> tuple[Tensor, Tensor, bool]:
    """E and Z, free of overflow and underflow, and whether they were shifted.

    The shift costs as much as the exponential, so the CPU shifts only when the totals show a need. A GPU always
    does, since looking at the totals would stall it and cannot be captured in a CUDA graph.
    """
    if query.is_cpu:
        weights = _exponentials(query, key, slope, entries, shift=False)
        least, most = (total := weights.sum(3, keepdim=True)).aminmax()
        if least.item() > 1 / _SAFE_TOTAL and most.item() < _SAFE_TOTAL:
            return weights, total, False
    weights = _exponentials(query, key, slope, entries, shift=True)
    return weights, weights.sum(3, keepdim=True), True


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, nodes: Tensor, entries: Tensor, weight: Tensor, bias: Tensor, edge: Tensor, lean: bool
    ) -> Tensor:
        projected = product(weight, nodes).add_(bias)
        query, key, value, skip, slope = _parts(projected, edge.shape[1], entries.shape[3])
        weights, total, ctx.shifted = _weights(query, key, slope, entries)
        moment = torch.mul(weights, entries, out=_scratch("edges", weights)).sum(3, keepdim=True)
        message = _by_head(value, weights).addcmul_(moment, edge)
        out = message.new_empty(message.transpose(2, 3).shape)
        torch.addcdiv(skip, message, total, out=out.transpose(2, 3))
        ctx.save_for_backward(
            nodes, entries, weight, bias, edge, None if lean else projected, total, moment, out.relu_()
        )
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        """With dM = d skip / Z, dm = dM.w and dZ = dM.(skip - out), the logits' gradient is E (v.dM + a dm + dZ)."""
        nodes, entries, weight, bias, edge, projected, total, moment, out = ctx.saved_tensors
        if projected is None:
            projected = product(weight, nodes).add_(bias)
        query, key, value, skip, slope = _parts(projected, edge.shape[1], entries.shape[3])
        weights = _exponentials(query, key, slope, entries, ctx.shifted)
        d_projected = _scratch("rows", projected)
        d_query, d_key, d_value, d_skip, d_slope = _parts(d_projected, edge.shape[1], entries.shape[3])

        torch.ops.aten.threshold_backward.grad_input(d_out, out, 0, grad_input=d_skip.transpose(2, 3))
        d_message = torch.div(d_skip, total, out=_scratch("messages", skip))
        d_moment = (d_message * edge).sum(3, keepdim=True)
        d_total = (skip - out.transpose(2, 3)).mul_(d_message).sum(3, keepdim=True)

        d_logits = torch.addcmul(d_total, entries, d_moment, out=_scratch("edges", weights))
        d_logits.flatten(0, 2).baddbmm_(value.flatten(0, 2).mT, d_message.flatten(0, 2))
        d_logits *= weights
        d_value.copy_(_by_head(d_message, weights.mT))
        d_query.copy_(_by_head(key, d_logits))
        d_key.copy_(_by_head(query, d_logits.mT))

        d_nodes = d_entries = d_weight = d_bias = d_edge = None
        if ctx.needs_input_grad[1]:
            d_entries = torch.zeros_like(weights[:, 0])
            for head in zip(*(each.unbind(1) for each in (d_logits, slope, weights, d_moment)), strict=True):
                d_entries.addcmul_(*head[:2]).addcmul_(*head[2:])  # in place, so nothing more of E's size is made
            d_entries = d_entries.unsqueeze(1).sum_to_size(entries.shape)
        torch.sum(d_logits.mul_(entries), 3, keepdim=True, out=d_slope)
        if ctx.needs_input_grad[0]:
            d_nodes = product(weight.mT, d_projected).sum_to_size(nodes.shape)
        if any(ctx.needs_input_grad[2:5]):
            d_weight, d_bias = product(d_projected, nodes.mT), d_projected.sum(2, keepdim=True)
            d_edge = d_message.mul_(moment).sum_to_size(edge.shape)
        return d_nodes, d_entries, d_weight, d_bias, d_edge, None


def attend(nodes: Tensor, matrices: Tensor, weight: Tensor, bias: Tensor, edge: Tensor, lean: bool) -> Tensor:
    """One layer's activations (S x HC x NR), differentiable once in every argument.

    Args:
        nodes: S x inputs x NR. It and `matrices` may have 1 in place of S, for all seeds.
        matrices: S x N x R x R.
        weight: S x (4C + 1)H x inputs. The rows are q, k, v, skip and u, each for every head in turn; q and u already
            carry the 1 / sqrt(C) of the attention.
        bias: S x (4C + 1)H x 1.
        edge: w, as S x H x C.
        lean: Whether the backward pass projects the nodes again, which leaves little but the activations to keep.
    """
    out = _Layer.apply(nodes, matrices.unsqueeze(1), weight, bias, edge[:, :, None, :, None], lean)
    return out.flatten(3).flatten(1, 2)
