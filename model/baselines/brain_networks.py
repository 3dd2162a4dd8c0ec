"""Networks designed for brain graphs. They are narrower than published, where cohorts were larger."""

from math import ceil

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, leaky_relu_, normalize
from torch_geometric.nn import DenseGCNConv

from model.baselines.networks import Attention, Head, TransformerBlock, edge_bias, once_a_scan, strongest_edges

LEAK = 1 / 3


class EdgeToEdge(nn.Module):
    """A cross-shaped filter: out(i, j) = sum_k r(k) in(i, k) + c(k) in(k, j), on maps of N x R x C x R."""

    def __init__(self, regions: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.row = nn.Linear(inputs * regions, outputs)
        self.column = nn.Linear(regions * inputs, outputs, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        columns = self.column.weight.expand(len(maps), -1, -1) @ maps.flatten(1, 2)
        return self.row(maps.flatten(2)).unsqueeze(3) + columns.unsqueeze(1)


class BrainNetCNN(nn.Module):
    """BrainNetCNN (Kawahara et al. 2017): filters that follow a matrix's rows and columns, not its neighbouring cells.

    Two edge-to-edge layers, edge-to-node, node-to-graph, and two dense layers, all with very leaky rectifiers.
    """

    def __init__(self, regions: int, maps: int = 8, dropout: float = 0.5) -> None:
        super().__init__()
        self.edge_to_edge = nn.ModuleList(EdgeToEdge(regions, inputs, maps) for inputs in (1, maps))
        self.edge_to_node = nn.Linear(maps * regions, 2 * maps)
        self.node_to_graph = nn.Linear(regions * 2 * maps, 8 * maps)
        self.head = Head(8 * maps, 4 * maps, 30, dropout=dropout, leak=LEAK)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        maps = matrices.unsqueeze(2)
        for layer in self.edge_to_edge:
            maps = leaky_relu_(layer(maps), LEAK)
        nodes = leaky_relu_(self.edge_to_node(maps.flatten(2)), LEAK)
        return self.head(leaky_relu_(self.node_to_graph(nodes.flatten(1)), LEAK))


class RegionAwareConvolution(nn.Module):
    """Each region's kernel is a non-negative mix of community kernels, plus a kernel that all regions share."""

    def __init__(self, regions: int, inputs: int, outputs: int, communities: int) -> None:
        super().__init__()
        self.membership = nn.Parameter(torch.randn(regions, communities) / communities**0.5)
        self.community_kernels = nn.Linear(inputs, communities * outputs, bias=False)
        self.shared_kernel = nn.Linear(inputs, outputs)

    def forward(self, nodes: Tensor, graph: Tensor, identities: Tensor) -> Tensor:
        membership = identities @ self.membership.relu()
        by_community = self.community_kernels(nodes).unflatten(2, (membership.shape[2], -1))
        messages = (membership.unsqueeze(3) * by_community).sum(2) + self.shared_kernel(nodes)
        return (messages + normalize(graph, p=1, dim=2, eps=1e-3) @ messages).relu()


class BrainGNN(nn.Module):
    """After BrainGNN (Li et al. 2021): region-aware convolution, and pooling that selects regions.

    Two things differ, hence "-like". Edges are the strongest Pearson correlations, since a cohort's matrices need not
    be invertible and so give no partial correlations. It is trained on age alone, without the three pooling losses. Two
    blocks, each of which convolves, keeps the best-scoring regions and reads out their mean and maximum.
    """

    def __init__(
        self, regions: int, width: int = 32, communities: int = 8, kept: float = 0.5, density: float = 0.1
    ) -> None:
        super().__init__()
        self.kept, self.density = kept, density
        self.layers = nn.ModuleList(
            RegionAwareConvolution(regions, inputs, width, communities) for inputs in (regions, width)
        )
        self.scorers = nn.ModuleList(nn.Linear(width, 1, bias=False) for _ in self.layers)
        self.head = Head(4 * width, width)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        nodes, graph, readouts = matrices, strongest_edges(matrices, self.density), []
        identities = torch.eye(matrices.shape[1], dtype=matrices.dtype, device=matrices.device).expand_as(matrices)
        for layer, scorer in zip(self.layers, self.scorers, strict=True):
            nodes = layer(nodes, graph, identities)
            scores = layer_norm(scorer(nodes).squeeze(2), nodes.shape[1:2])
            scores, best = scores.topk(ceil(self.kept * nodes.shape[1]))
            selection = torch.zeros_like(graph[:, : best.shape[1]]).scatter_(2, best.unsqueeze(2), 1)
            nodes = selection @ nodes * scores.sigmoid().unsqueeze(2)
            graph, identities = selection @ graph @ selection.mT, selection @ identities
            readouts += [nodes.mean(1), nodes.amax(1)]
        return self.head(torch.cat(readouts, 1))


class BrainNetworkTransformer(nn.Module):
    """The Brain Network Transformer (Kan et al. 2022): attention among regions, then an orthonormal clustering readout.

    A node's features are its row, with no positional or edge encoding; a linear map narrows them to `width`. The
    readout assigns nodes softly to orthonormal centres, P = softmax(Z E'), and flattens P'Z for a perceptron.
    """

    centres: Tensor

    def __init__(self, regions: int, width: int = 32, heads: int = 4, clusters: int = 10) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(regions, width), *(TransformerBlock(width, heads) for _ in range(2)))
        self.register_buffer("centres", nn.init.orthogonal_(torch.empty(clusters, width)))
        self.head = Head(clusters * width, width, leak=0.01)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        nodes = self.encoder(matrices)
        assignment = (nodes @ self.centres.T).softmax(2)
        # Dividing by the mean cluster size keeps the head's input on one scale for any atlas.
        return self.head((assignment.mT @ nodes).flatten(1) * (len(self.centres) / nodes.shape[1]))


class BrainAgeGNN(nn.Module):
    """After the resting-state brain-age GNN of Gao et al. (2023), whose abstract does not give the layers.

    Assumed, hence "-like": a node's features are its row; two layers of dot-product attention with a skip connection
    run over the strongest edges, weighted by r; and a perceptron reads all nodes in atlas order.
    """

    def __init__(self, regions: int, width: int = 16, heads: int = 2, density: float = 0.2) -> None:
        super().__init__()
        self.density = density
        self.embedding = nn.Linear(regions, width)
        self.layers = nn.ModuleList(Attention(width, heads) for _ in range(2))
        self.head = Head(regions * width, 32, dropout=0.2)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        nodes, bias = self.embedding(matrices), edge_bias(matrices, self.density, 1).unsqueeze(1)
        for layer in self.layers:
            nodes = (nodes + layer(nodes, bias)).relu()
        return self.head(nodes.flatten(1))


class FoundationTransformer(nn.Module):
    """After the FC foundation model of Wang et al. (2025): a graph transformer on node and edge embeddings.

    Assumed, hence "-like": a node embeds its row and its identity; an edge embeds r as one attention bias a head; the
    adapter is a perceptron on the mean node. Like every baseline it is trained from scratch, with no pre-training.
    """

    def __init__(self, regions: int, width: int = 32, heads: int = 2) -> None:
        super().__init__()
        self.row_embedding = nn.Linear(regions, width)
        self.region_embedding = nn.Parameter(0.02 * torch.randn(regions, width))
        self.edge_embedding = nn.Parameter(torch.randn(heads, 1, 1))
        self.blocks = nn.ModuleList(TransformerBlock(width, heads) for _ in range(2))
        self.adapter = Head(width, width)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        nodes = self.row_embedding(matrices) + self.region_embedding
        bias = self.edge_embedding * matrices.unsqueeze(1)
        for block in self.blocks:
            nodes = block(nodes, bias)
        return self.adapter(nodes.mean(1))


@once_a_scan
def entropy_shares(graph: Tensor) -> Tensor:
    """The diagonal of -rho log rho (N x R), where rho = exp(-L) / Z and L is the normalised Laplacian with loops."""
    identity = torch.eye(graph.shape[1], dtype=graph.dtype, device=graph.device)
    scale = (graph.sum(2, keepdim=True) + 1).rsqrt()
    laplacian = identity - scale * (graph + identity) * scale.mT
    diffusion = torch.linalg.matrix_exp(-laplacian)
    returns = diffusion.diagonal(dim1=1, dim2=2)
    partition = returns.sum(1, keepdim=True)
    return ((diffusion * laplacian).sum(2) + returns * partition.log()) / partition


class BioBGT(nn.Module):
    """After BioBGT (Peng et al. 2025): a graph transformer that encodes hubs, and attends by functional module.

    Assumed, hence "-like": a node's importance is its share of the graph's spectral entropy, in place of the change in
    entropy on perturbing it, which needs one decomposition a node. The module extractor is a graph convolution trained
    on age with the rest, in place of contrastive training on Louvain communities.
    """

    def __init__(self, regions: int, width: int = 32, heads: int = 2, density: float = 0.1) -> None:
        super().__init__()
        self.density = density
        self.row_embedding, self.importance_embedding = nn.Linear(regions, width), nn.Linear(1, width, bias=False)
        self.module_extractor = DenseGCNConv(width, width)
        self.blocks = nn.ModuleList(TransformerBlock(width, heads) for _ in range(2))
        self.head = Head(width, width)

    def forward(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        graph = strongest_edges(matrices, self.density)
        shares = entropy_shares(graph)
        importance = shares / shares.mean(1, keepdim=True) - 1
        nodes = self.row_embedding(matrices) + self.importance_embedding(importance.unsqueeze(2))
        modules = layer_norm(self.module_extractor(nodes, graph), nodes.shape[2:])
        for block in self.blocks:
            nodes = block(nodes, guide=modules)
        return self.head(nodes.mean(1))
