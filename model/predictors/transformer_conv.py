"""The paper's predictor on the complete graph, as dense products with all seeds stacked."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import NamedTuple

import torch
from torch import Tensor, nn

from model.predictors.attention import attend
from model.predictors.encoders import Encoder
from model.predictors.network import Network
from model.settings import ModelSettings

# A block is some seeds on some scans. Its size counts the numbers in one layer's attention weights and projections.
_BLOCK_PER_CPU_THREAD = 3 * 2**18  # Stays in the cache.
_BLOCK_ON_GPU = 2**27  # Large, because a GPU pays for each launch.
_KEPT_FOR_BACKWARD = 2**24  # Of one layer's projections. Past this, the backward pass makes them again.


class _Fused(NamedTuple):
    """A layer as `attend` takes it: weight S x rows x inputs, bias S x rows x 1, edge S x H x C."""

    weight: Tensor
    bias: Tensor
    edge: Tensor


def _draw(generators: Sequence[torch.Generator], shape: tuple[int, ...], fan_in: int) -> nn.Parameter:
    """One draw a seed from U(-1, 1) / sqrt(fan_in), which is how PyG starts a linear map's weights and biases."""
    bound = fan_in**-0.5
    return nn.Parameter(torch.stack([torch.empty(shape).uniform_(-bound, bound, generator=g) for g in generators]))


class StackedLayer(nn.Module):
    """One TransformerConv layer's parameters. The axis of length 4 is query, key, value, skip."""

    def __init__(self, generators: Sequence[torch.Generator], inputs: int, heads: int, width: int) -> None:
        super().__init__()
        self.weight = _draw(generators, (4, heads, width, inputs), inputs)
        self.bias = _draw(generators, (4, heads, width), inputs)
        self.edge = _draw(generators, (heads, width), 1)

    def fuse(self, seeds_per_block: int) -> list[_Fused]:
        """One projection for each block of seeds. As u = q.w is linear in the input, it is one more row a head."""
        affine = torch.cat([self.weight, self.bias.unsqueeze(4)], dim=4)
        query, key, value, skip = affine.unbind(1)
        query = query * self.edge.shape[2] ** -0.5
        slope = (query * self.edge.unsqueeze(3)).sum(2, keepdim=True)
        rows = torch.cat([query, key, value, skip, slope], dim=2).transpose(1, 2).flatten(1, 2)
        weight, bias = rows.split(self.weight.shape[4], 2)
        blocks = (part.split(seeds_per_block) for part in (weight, bias, self.edge))
        return [_Fused(*parts) for parts in zip(*blocks, strict=True)]


def _encode(matrices: Tensor, *layers: _Fused, lean: bool) -> Tensor:
    """One block's latents (S x N x D), from its matrices (S x N x R x R, or 1 x N x R x R for all its seeds)."""
    nodes = matrices.flatten(1, 2).mT
    for layer in layers:
        nodes = attend(nodes, matrices, *layer, lean)
    return nodes.unflatten(2, matrices.shape[1:3]).sum(3).mT / matrices.shape[2]


class StackedTransformerConv(nn.Module):
    """Two TransformerConv layers with ReLU, mean pooling and a linear head, for S seeds at once.

    Every parameter has a leading seed axis, which callers may slice or extend. A seed's start depends on it alone.
    """

    def __init__(self, seeds: Sequence[int], regions: int, heads: int, width: int) -> None:
        super().__init__()
        generators = [torch.Generator().manual_seed(int(seed)) for seed in seeds]
        channels = heads * width
        self.first = StackedLayer(generators, regions, heads, width)
        self.second = StackedLayer(generators, channels, heads, width)
        self.head_weight = _draw(generators, (channels,), channels)
        self.head_bias = _draw(generators, (), channels)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        """Map matrices (N x R x R for all seeds, or S x N x R x R) to the output (S x N) and latent (S x N x D)."""
        latent = self._latent(matrices.contiguous())
        return (latent * self.head_weight[:, None]).sum(2) + self.head_bias[:, None], latent

    def _latent(self, matrices: Tensor) -> Tensor:
        """Encode block by block. A block is one seed on some of the scans or, if they fit, several seeds on all."""
        seeds, heads, width = self.first.edge.shape
        scans, regions = matrices.shape[-3:-1]
        size_per_scan = heads * regions * (regions + 4 * width)
        block_size = _BLOCK_PER_CPU_THREAD * torch.get_num_threads() if matrices.is_cpu else _BLOCK_ON_GPU
        capacity = max(1, block_size // size_per_scan)
        seeds_per_block, scan_blocks = max(1, capacity // scans), ceil(scans / capacity)

        if matrices.ndim == 3:
            inputs = [matrices[None].chunk(scan_blocks, 1)] * ceil(seeds / seeds_per_block)
        else:
            inputs = [batches.chunk(scan_blocks, 1) for batches in matrices.split(seeds_per_block)]
        encode = partial(_encode, lean=seeds * scans * regions * heads * 4 * width > _KEPT_FOR_BACKWARD)
        by_seeds = zip(inputs, self.first.fuse(seeds_per_block), self.second.fuse(seeds_per_block), strict=True)
        return torch.cat([torch.cat([encode(block, *layers) for block in blocks], 1) for blocks, *layers in by_seeds])


class PaperPredictor(Network):
    """The paper's predictor: two TransformerConv layers on the raw matrix, pooling, and a scalar head."""

    def __init__(self, seeds: Sequence[int], regions: int, settings: ModelSettings) -> None:
        super().__init__(seeds, Encoder(regions))
        self.graph = StackedTransformerConv(seeds, regions, settings.heads, settings.width)

    def regress(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.graph(features)
