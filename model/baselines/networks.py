"""General-purpose networks, and the layers that the baselines share.

Each is a single-seed module from matrices (N x R x R) to standardised age (N) and a latent vector (N x D).
"""

from math import comb

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, scaled_dot_product_attention
from torch_geometric.nn import DenseGATConv, DenseGCNConv

from model.edges import to_edges


def strongest_edges(matrices: Tensor, density: float) -> Tensor:
    """Keep the positive entries among each region's largest `density` share, and zero the rest and the diagonal.

    An edge stays if either end chooses it. Gradients pass through the kept weights, and not through the choice.
    """
    regions = matrices.shape[-1]
    weights = matrices.relu() * (1 - torch.eye(regions, dtype=matrices.dtype, device=matrices.device))
    neighbours = max(1, round(density * (regions - 1)))
    chosen = weights >= weights.detach().topk(neighbours).values[..., -1:]
    return weights * (chosen | chosen.mT)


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


class GAT(nn.Module):
    """The graph attention network of Velickovic et al. (2018).

    Two layers over the strongest edges, unweighted, then mean pooling. A node's features are its row.
    """

    def __init__(self, regions: int, width: int = 32, heads: int = 2, density: float = 0.1) -> None:
        super().__init__()
        self.density = density
        self.layers = nn.ModuleList([DenseGATConv(regions, width // heads, heads), DenseGATConv(width, width)])
        self.head = Head(width)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        nodes, graph = matrices, strongest_edges(matrices.detach(), self.density)
        for layer in self.layers:
            nodes = elu(layer(nodes, graph))
        return self.head(nodes.mean(1))
