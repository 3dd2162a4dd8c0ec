"""The default predictor: a linear path in tangent space, with TransformerConv beside it, under a rising link."""

from collections.abc import Callable, Iterable, Sequence
from typing import Self, TypeGuard, cast

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn

from model.edges import dot_edges, edge_ends, to_edges, to_matrices
from model.predictors.encoders import AT_THE_SCAN, Path, Tangent
from model.predictors.network import Network
from model.predictors.protocol import Output
from model.predictors.ridge import Curvature, Design, cross_validate
from model.predictors.transformer_conv import StackedTransformerConv
from model.products import product
from model.scans import Scans, chunks
from model.settings import ModelSettings

PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1)  # strongest first, as it gives the steadiest explanations
# The link is a rising curve from score to age. Ages are rarely Gaussian, so a straight line fits them badly.
# Its offset, log slope, log height of the step, its centre, and its log steepness, for a standardised score.
GENTLE_STEP = np.array([0.0, -1.5, -0.5, 0.0, 0.0])
PULL_TO_GENTLE = 1.0  # counts as about one scan, so that only small cohorts feel it


class TwoPath(Network):
    """Each path is fitted to age alone. The latent vector is the terms of the score: one a region, then the graph's."""

    encoder: Tangent
    intercept: Tensor
    graph_share: Tensor
    penalty: Tensor
    link: Tensor
    blends = True

    def __init__(self, seeds: Sequence[int], regions: int, settings: ModelSettings) -> None:
        super().__init__(seeds, Tangent(regions, settings.shrinkage))
        self.graph_shares = settings.graph_shares
        self.descends = settings.architecture != "linear"
        self.graph = StackedTransformerConv(seeds, regions, settings.heads, settings.width) if self.descends else None
        self.weights = nn.Parameter(torch.zeros(len(seeds), regions * (regions - 1) // 2))
        # Only revisions move these two. See `Network.revisable`.
        self.emphasis = nn.Parameter(torch.zeros(len(seeds), regions))
        self.calibration = nn.Parameter(torch.zeros(len(seeds), 2))
        self.register_buffer("intercept", torch.zeros(len(seeds), 1))
        self.register_buffer("graph_share", torch.zeros(len(seeds), 1))
        self.register_buffer("penalty", torch.ones(len(seeds)))
        self.register_buffer("link", torch.ones(len(seeds), 7))

    def regress(self, features: Tensor) -> tuple[Tensor, Tensor]:
        assert self.graph is not None
        return self.graph(features)

    def forward(self, features: Tensor) -> Output:
        return self._combine(self._regional(features), *self._graph_terms(features), self.emphasis, self.calibration)

    @torch.no_grad()
    def outputs(self, matrices: Tensor) -> Output:
        return self(self.encoder(matrices)) if self.graph is None else super().outputs(matrices)

    def gradients(self, matrices: Tensor) -> Tensor:
        return self.linear_gradients(matrices, AT_THE_SCAN) if self.graph is None else super().gradients(matrices)

    @torch.no_grad()
    def linear_gradients(self, matrices: Tensor, path: Path) -> Tensor:
        """Without a graph path, the mean gradient from the baseline to each scan has a closed form."""
        return self.encoder.read_out_gradients(matrices, self.edge_weights, self._slope_at, path)

    def link_slopes(self, matrices: Tensor) -> Tensor:
        """S x N: years for one unit of the score, where there is no graph path."""
        return self._slope_at(dot_edges(self.edge_weights, self.encoder(matrices)))

    @torch.enable_grad()
    def _slope_at(self, scores: Tensor) -> Tensor:
        scores = scores.detach().requires_grad_()
        return torch.autograd.grad(self.ages_at(scores).sum(), scores)[0]

    @property
    def edge_weights(self) -> Tensor:
        """S x E: the linear path's weights, under each region's emphasis."""
        return self.weights * self._edge_emphasis

    @property
    def _edge_emphasis(self) -> Tensor:
        first, second = edge_ends(self.emphasis.shape[1], self.emphasis.device)
        halves = self.emphasis.exp() / 2
        return halves.index_select(1, first) + halves.index_select(1, second)

    @property
    def read_out(self) -> Tensor | None:
        return self.edge_weights if self.graph is None else None

    def ages_at(self, scores: Tensor, edges: Iterable[Tensor] = ()) -> Tensor:
        return self._age(scores + self.intercept, self.calibration)

    def revisable(self, features: Tensor, broadly: bool) -> Callable[[Self], Output]:
        """The graph path is held fixed here: it is most of the cost, and the linear path can offset its response."""
        with torch.no_grad():
            graph = self._graph_terms(features)

        def outputs(network: Self) -> Output:
            regional, broad = network._regional(features), (network.emphasis, network.calibration)
            if broadly:
                return network._combine(regional.detach(), *graph, *broad)
            return network._combine(regional, *graph, *(weights.detach() for weights in broad))

        return outputs

    @torch.no_grad()
    def revisable_ages(self, features: Tensor) -> Callable[[Self], Tensor]:
        """One product with the edges, as no region's term is wanted."""
        (graph, constant), edges = self._graph_terms(features), to_edges(features)
        rest, factors = graph.sum(-1) + constant, (1 - self.graph_share) * self._edge_emphasis

        def ages(network: Self) -> Tensor:
            weights = network.weights * factors
            scores = product(weights, edges.T) if edges.dim() == 2 else (edges @ weights[:, :, None])[..., 0]
            return self._age(scores + rest, self.calibration.detach())

        return ages

    def _regional(self, features: Tensor) -> Tensor:
        """The linear path's terms, S x N x R: each region takes half of each of its edges."""
        halves = to_matrices((1 - self.graph_share) * self.weights / 2)
        if features.dim() == 3:
            return torch.einsum("srk,nrk->snr", halves, features)
        return (halves[:, None] * features).sum(-1)

    def _graph_terms(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The graph path's terms, S x N x D, and the score's constant."""
        if self.graph is None:
            return features.new_zeros(len(self.seeds), features.shape[-3], 0), self.intercept
        terms = self.graph(features)[1] * (self.graph_share * self.graph.head_weight)[:, None]
        return terms, torch.lerp(self.intercept, self.graph.head_bias[:, None], self.graph_share)

    def _combine(
        self, regional: Tensor, graph: Tensor, constant: Tensor, emphasis: Tensor, calibration: Tensor
    ) -> Output:
        latent = torch.cat([regional * emphasis.exp()[:, None], graph], -1)
        return Output(self._age(latent.sum(-1) + constant, calibration), latent)

    def _age(self, scores: Tensor, calibration: Tensor) -> Tensor:
        log_gain, offset = calibration.T[..., None]
        return self.age_mean + self.age_spread * (log_gain.exp() * apply_link(scores, self.link) + offset)

    @torch.no_grad()
    def complete(self, training: Scans) -> None:
        """Solve the linear path, then choose the blend and the link on the seeds' left-out subjects."""
        features = self.encoder(training.matrices)
        design, seeds = Design.of(features), len(self.seeds)
        ages = (training.tensor(training.ages) - self.age_mean[0]) / self.age_spread[0]
        left_out = training.tensor(training.unseen(seeds)).bool()
        honest_ages = ages.expand_as(left_out)[left_out]

        # The folds do not depend on the seeds, so discovery and confirmation seeds get the same penalty.
        penalties, out_of_fold = cross_validate(design.coordinates, ages, training.table, PENALTIES)
        self.penalty.fill_(penalties[_first_adequate(out_of_fold, ages)])
        weights, intercepts = design.solve(ages, ~left_out, self.penalty)
        self.weights.copy_(weights)
        self.intercept.copy_(intercepts[:, None])

        blends = (dot_edges(weights, features) + self.intercept)[left_out][None]
        shares: Sequence[float] = (0.0,)
        if self.graph is not None:
            judged = features[left_out.any(0)]
            graph = torch.cat([self.graph(judged[rows])[0] for rows in chunks(judged)], 1)[left_out[:, left_out.any(0)]]
            shares = self.graph_shares
            blends = torch.lerp(blends, graph, ages.new_tensor(shares)[:, None])
        best = _first_adequate(blends, honest_ages)
        self.graph_share.fill_(shares[best])
        self.link.copy_(fit_link(blends[best], honest_ages))

    def without_graph(self, training: Scans) -> Self:
        """The linear path alone, with a link of its own, to show what the graph path adds."""
        if self.graph is None:
            return self
        linear = self.clone()
        linear.graph, linear.descends, linear.settings = None, False, self.settings.with_graph(False)
        linear.complete(training)
        return linear

    def straightened(self) -> Self:
        """The link is replaced by the line closest to it, so that a year of ageing counts the same at every age."""
        # Standardised scores, evenly spread, so that the flat ends beyond the data do not tilt the line.
        straight, scores = self.clone(), torch.linspace(-(3**0.5), 3**0.5, 100).to(self.link)
        ages = apply_link(self.link[:, :1] + self.link[:, 1:2] * scores, self.link)
        straight.link[:, 2], straight.link[:, 3] = ages.mean(1), (ages @ scores / (scores @ scores)).log()
        straight.link[:, 4] = -torch.inf
        return straight

    @torch.no_grad()
    def blended(self, weights: Tensor, share: float, training: Scans) -> Self:
        child, features = self.clone(), self.encoder(training.matrices)
        left_out = training.tensor(training.unseen(len(self.seeds))).bool()
        own = (cast(Tensor, self.outputs(training.matrices).latent).sum(-1) + self._graph_terms(features[:1])[1])[
            left_out
        ]
        other = dot_edges(weights[None], features).expand_as(left_out)[left_out]
        scale = share / (1 - share) * own.std() / other.std()
        child.weights.add_(scale * weights / ((1 - self.graph_share) * self._edge_emphasis))
        ages = (training.tensor(training.ages) - self.age_mean) / self.age_spread
        child.link.copy_(fit_link(own + scale * other, ages[left_out]))
        return child

    def curvatures(self, training: Scans) -> dict[str, Curvature]:
        return {
            "weights": Curvature.of(Design.of(self.encoder(training.matrices)), self.penalty[0]),
            "emphasis": Curvature.flat(self.emphasis, 1 / self.emphasis.shape[1]),
            "calibration": Curvature.flat(self.calibration, 1.0),
        }


def is_linear(predictor: object) -> TypeGuard[TwoPath]:
    """Whether it is our predictor with no graph path, whose gradients have a closed form."""
    return isinstance(predictor, TwoPath) and predictor.graph is None


def _first_adequate(scores: Tensor, ages: Tensor) -> int:
    """The first row within a standard error of the best. Rows are rescaled first, as the link will rescale them."""
    centred, ages = scores - scores.mean(1, keepdim=True), ages - ages.mean()
    slopes = (centred @ ages / centred.square().sum(1).clamp(min=1e-12)).clamp(min=0)
    errors = (slopes[:, None] * centred - ages).square()
    excess = errors - errors[errors.mean(1).argmin()]
    return int((excess.mean(1) <= excess.std(1) / len(ages) ** 0.5).int().argmax())


def apply_link(scores: Tensor, link: Tensor) -> Tensor:
    """Standardised age from scores (S x N), for links (S x 7) that `fit_link` gave."""
    mean, spread, offset, slope, height, centre, steepness = link.T[..., None]
    standard = (scores - mean) / spread
    return offset + slope.exp() * standard + height.exp() * torch.tanh(steepness.exp() * (standard - centre))


@torch.enable_grad()
def fit_link(scores: Tensor, standardised_ages: Tensor) -> Tensor:
    """The link with the least absolute error on scores that were not fitted to these ages."""
    scores, ages = scores.double().cpu()[None], standardised_ages.double().cpu()
    moments = torch.stack([scores.mean(), scores.std().clamp(min=1e-9)])

    def cost(shape: np.ndarray) -> tuple[float, np.ndarray]:
        trial = torch.tensor(shape, requires_grad=True)
        errors = apply_link(scores, torch.cat([moments, trial])[None]) - ages
        pull = PULL_TO_GENTLE / len(ages) * (trial - torch.from_numpy(GENTLE_STEP)).square().sum()
        total = (errors.square() + 0.01).sqrt().mean() + pull
        return total.item(), torch.autograd.grad(total, trial)[0].numpy()

    return torch.cat([moments, torch.from_numpy(minimize(cost, GENTLE_STEP, jac=True).x)])
