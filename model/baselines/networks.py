"""General-purpose networks, and the layers that the baselines share.

Each is a single-seed module from matrices (N x R x R) to standardised age (N) and a latent vector (N x D).
"""

from collections.abc import Callable
from functools import partial, wraps
from math import comb

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, leaky_relu_, scaled_dot_product_attention
from torch_geometric.nn import DenseGATConv, DenseGCNConv

from model.edges import to_edges
from model.memo import Memo
from model.predictors.by_scan import checksums

RESULTS_KEPT = 2**25  # entries of the results that `once_a_scan` keeps
_results = Memo()


def once_a_scan(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """For a step that has no weights, which training would otherwise repeat on the same scans in every epoch."""

    @wraps(function)
    def kept(matrices: Tensor, *settings: float) -> Tensor:
        if matrices.requires_grad or not (torch.is_grad_enabled() and matrices.is_cpu):
            return function(matrices, *settings)
        most, found = RESULTS_KEPT // matrices[0].numel(), []
        for checksum, scan in zip(checksums(matrices), matrices.split(1), strict=True):
            found.append(_results.lately((function, checksum, *settings), partial(function, scan, *settings), most))
        return torch.cat(found)

    return kept


@once_a_scan
def strongest_edges(matrices: Tensor, density: float) -> Tensor:
    """Keep the positive entries among each region's largest `density` share, and zero the rest and the diagonal.

    An edge stays if either end chooses it. Gradients pass through the kept weights, and not through the choice.
    """
    regions = matrices.shape[-1]
    weights = matrices.relu() * (1 - torch.eye(regions, dtype=matrices.dtype, device=matrices.device))
    neighbours = max(1, round(density * (regions - 1)))
    chosen = weights >= weights.detach().topk(neighbours).values[..., -1:]
    return weights * (chosen | chosen.mT)


@once_a_scan
def edge_bias(matrices: Tensor, density: float, scale: float) -> Tensor:
    """What confines attention to the strongest edges and a loop at each region: `scale` times r, or minus infinity."""
    graph = strongest_edges(matrices, density) + torch.eye(matrices.shape[1]).to(matrices)
    return (scale * graph).masked_fill(graph == 0, -torch.inf)


class Head(nn.Module):
    """A perceptron whose last hidden layer is the latent vector. `leak` is the rectifier's negative slope."""

    def __init__(self, inputs: int, *hidden: int, dropout: float = 0.0, leak: float = 0.0) -> None:
        super().__init__()
        self.hidden = nn.Sequential()
        for width in hidden:
            self.hidden.extend(nn.Sequential(nn.Linear(inputs, width), nn.LeakyReLU(leak), nn.Dropout(dropout)))
            inputs = width
        self.age = nn.Linear(inputs, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        latent = self.hidden(features)
        return self.age(latent).squeeze(1), latent


class Attention(nn.Module):
    """Multi-head attention among regions. torch's own layers may read a float mask as a boolean one at inference."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def forward(self, nodes: Tensor, bias: Tensor | None = None, guide: Tensor | None = None) -> Tensor:
        """`bias` (N x H x R x R) adds to the logits. `guide` replaces `nodes` (N x R x D) in queries and keys."""
        guide = nodes if guide is None else guide
        query, key, value = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(guide), self.key(guide), self.value(nodes))
        )
        return self.output(scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2))


class TransformerBlock(nn.Module):
    """Attention and then a feed-forward layer, each with a residual connection and layer normalisation."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, nodes: Tensor, bias: Tensor | None = None, guide: Tensor | None = None) -> Tensor:
        nodes = self.first_norm(nodes + self.attention(nodes, bias, guide))
        return self.second_norm(nodes + self.feed_forward(nodes))


class MLP(nn.Module):
    """A multilayer perceptron on the upper triangle."""

    def __init__(self, regions: int, width: int = 64, dropout: float = 0.2) -> None:
        super().__init__()
        self.head = Head(comb(regions, 2), width, width, dropout=dropout)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(to_edges(matrices))


class GCN(nn.Module):
    """The graph convolutional network of Kipf and Welling (2017).

    Two layers over the strongest edges, weighted by r, then mean pooling. A node's features are its row.
    """

    def __init__(self, regions: int, width: int = 32, density: float = 0.1) -> None:
        super().__init__()
        self.density = density
        self.layers = nn.ModuleList(DenseGCNConv(inputs, width) for inputs in (regions, width))
        self.head = Head(width)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        nodes, graph = matrices, strongest_edges(matrices, self.density)
        for layer in self.layers:
            nodes = layer(nodes, graph).relu()
        return self.head(nodes.mean(1))


class GraphAttention(DenseGATConv):
    """PyG's layer, with heads before regions in memory, which makes it three times as quick."""

    def forward(self, nodes: Tensor, bias: Tensor) -> Tensor:
        """`bias` (N x 1 x R x R) is minus infinity where there is no edge."""
        nodes = self.lin(nodes).unflatten(2, (self.heads, -1))
        source, target = ((nodes * weights).sum(3).mT.contiguous() for weights in (self.att_src, self.att_dst))
        logits = leaky_relu_(source[:, :, None] + target[..., None], self.negative_slope) + bias
        return (logits.softmax(3) @ nodes.transpose(1, 2)).transpose(1, 2).flatten(2) + self.bias


class GAT(nn.Module):
    """The graph attention network of Velickovic et al. (2018).

    Two layers over the strongest edges, unweighted, then mean pooling. A node's features are its row.
    """

    def __init__(self, regions: int, width: int = 32, heads: int = 2, density: float = 0.1) -> None:
        super().__init__()
        self.density = density
        self.layers = nn.ModuleList([GraphAttention(regions, width // heads, heads), GraphAttention(width, width)])
        self.head = Head(width)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        nodes, bias = matrices, edge_bias(matrices.detach(), self.density, 0).unsqueeze(1)
        for layer in self.layers:
            nodes = elu(layer(nodes, bias))
        return self.head(nodes.mean(1))
