"""How a user's model responds to each edge: by autograd, from its linear weights, or by moving whole families."""

import copy
import hashlib
from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from model.edges import to_edges, to_matrices
from model.errors import InputError
from model.scans import slices
from model.user.calling import ENTRIES_AT_ONCE, MOST_TORCH_SCANS, Caller

PROBED_SCANS = 24
PROBE_STEP = 0.05
FAITHFUL_GRADIENT = (
    0.8  # its cosine with real changes. A graph of the strongest edges hides some of them from autograd.
)
SMALL_STEP = 1e-3  # for a smooth model: matrices stay positive definite, and single precision still shows the change
MOST_ENTRIES_FOR_WEIGHTS = 2**30  # reading a linear model's weights takes one prediction an edge
LARGEST_R = 0.999


class Response(ABC):
    """One model's predictions and gradients. All take Pearson r, N x E."""

    method: ClassVar[str]  # in words, for the report
    family_step: float | None = None  # where there is no gradient: how far families are moved
    most_sampled: int | None = None  # of the scans on which it is measured, where each costs many predictions

    def __init__(self, caller: Caller) -> None:
        self.caller = caller

    def ages(self, edges: Tensor) -> Tensor:
        """A changed matrix may have a negative eigenvalue, and so no logarithm. It is then shrunk until it has none."""
        ages = self._where_defined(edges)
        if (failed := ~ages.isfinite()).any():
            least = torch.linalg.eigvalsh(to_matrices(edges[failed].double(), diagonal=1))[:, :1]
            try:
                ages[failed] = self.caller(edges[failed] / (1 + (SMALL_STEP - least).clamp(min=0)))
            except (ValueError, RuntimeError) as error:
                raise InputError(f"The model fails on some scans, or on small changes to them: {error}") from error
        if not ages.isfinite().all():
            raise InputError("The model's output is not finite for some scans, or for small changes to them.")
        return ages

    def _where_defined(self, edges: Tensor) -> Tensor:
        """NaN for each scan on which the model fails."""
        try:
            with np.errstate(invalid="ignore", divide="ignore"):
                return self.caller(edges)
        except InputError:
            raise
        except (ValueError, RuntimeError):
            if len(edges) == 1:
                return torch.full_like(edges[:, 0], torch.nan, dtype=torch.float64)
            return torch.cat([self._where_defined(half) for half in edges.chunk(2)])

    @abstractmethod
    def gradients(self, edges: Tensor) -> Tensor: ...

    def randomised(self, generator: torch.Generator) -> Self:
        """A copy with shuffled weights."""
        raise NotImplementedError


class Autograd(Response):
    method = "by its gradients"

    @torch.enable_grad()
    def gradients(self, edges: Tensor) -> Tensor:
        assert self.caller.module is not None
        parts: list[Tensor] = []
        for rows in slices(len(edges), MOST_TORCH_SCANS):
            own = edges[rows].detach().cpu().double().requires_grad_()
            parts += torch.autograd.grad(self.caller.module.of_scaled(self.caller.form.scaled(own)).sum(), own)
        return torch.cat(parts).to(edges)

    def randomised(self, generator: torch.Generator) -> Self:
        caller = copy.copy(self.caller)
        caller.module = module = copy.deepcopy(caller.module)
        assert module is not None
        for weights in module.parameters():
            weights.copy_(weights.flatten()[torch.randperm(weights.numel(), generator=generator)].view_as(weights))
        return type(self)(caller)


class Linear(Response):
    method = "from its linear weights"

    def __init__(self, caller: Caller, weights: Tensor) -> None:
        """`weights` are years for one unit of each edge, on the model's scale."""
        self.caller, self.weights = caller, weights

    def gradients(self, edges: Tensor) -> Tensor:
        weights = self.weights.to(edges).expand_as(edges)
        return weights / (1 - edges.square()).clamp(min=1e-6) if self.caller.form.scale == "z" else weights

    def randomised(self, generator: torch.Generator) -> Self:
        return type(self)(self.caller, self.weights[torch.randperm(len(self.weights), generator=generator)])


class Perturbation(Response):
    """Each cell of edges is moved in turn, and its edges share its response. Every family is a union of cells."""

    method = "by moving whole families of connections"
    family_step: float

    def __init__(self, caller: Caller, cells: Tensor, step: float) -> None:
        self.caller, self.cells, self.family_step = caller, cells, step
        self.smooth = step == SMALL_STEP
        self.most_sampled = 12 if self.smooth else 40  # a tree's response varies far more from scan to scan
        self._measured: dict[bytes, Tensor] = {}  # by scan, as a correction leaves this model as it is

    def gradients(self, edges: Tensor) -> Tensor:
        return torch.stack([self._slopes(scan)[self.cells] for scan in edges.cpu().double()]).to(edges)

    def _slopes(self, scan: Tensor) -> Tensor:
        if (key := hashlib.sha256(scan.numpy().tobytes()).digest()) not in self._measured:
            here, step = self.ages(scan[None]), self.family_step
            up = self._one_sided(scan, here, step)
            # For a small step one side is enough, and costs half, unless the model is undefined there.
            down = up if self.smooth and up.isfinite().all() else self._one_sided(scan, here, -step)
            self._measured[key] = torch.stack([up, down]).nanmean(0).nan_to_num()
        return self._measured[key]

    def _one_sided(self, scan: Tensor, here: Tensor, step: float) -> Tensor:
        """The slope for an edge of each cell."""
        target = torch.where((scan + step).abs() < LARGEST_R, scan + step, scan)
        distances = torch.bincount(self.cells, target - scan)
        cells = torch.arange(len(distances))[:, None]
        batches = slices(len(cells), ENTRIES_AT_ONCE // len(scan))
        moved = torch.cat(
            [self._where_defined(torch.where(self.cells == cells[rows], target, scan)) for rows in batches]
        )
        return torch.where(distances != 0, (moved - here) / distances, torch.nan)


def best_response(caller: Caller, matrices: Tensor, cells: Tensor) -> Response:
    """The most exact way that foretells what the model really does on some of these scans."""
    edges = to_edges(matrices[:: max(1, len(matrices) // PROBED_SCANS)]).double()
    direction = edges.roll(1, 0) - edges  # towards another person, which is how scans really differ
    spread = float(edges.var(0).mean().sqrt())
    direction *= (edges.abs() < 0.9) / max(2 * spread, 1e-9)
    gradients = Autograd(caller)

    def slopes(step: float) -> Tensor:
        return (gradients.ages(edges + step * direction) - gradients.ages(edges - step * direction)) / (2 * step)

    if caller.module is not None:
        try:
            foretold = (gradients.gradients(edges) * direction).sum(1)
            if torch.cosine_similarity(foretold, slopes(PROBE_STEP), 0) >= FAITHFUL_GRADIENT:
                return gradients
        except RuntimeError:  # its output does not depend on its input in a way that autograd can follow
            pass
    if (weights := _linear_weights(caller, caller.form.scaled(edges))) is not None:
        return Linear(caller, weights)
    near, far = slopes(SMALL_STEP / 2), slopes(SMALL_STEP)
    smooth = (near - far).abs().median() < 0.1 * far.abs().median()
    # A tree's splits lie among the values that people have, so a step must be on that scale.
    return Perturbation(caller, cells, SMALL_STEP if smooth else spread / 2)


def _linear_weights(caller: Caller, scaled: Tensor) -> Tensor | None:
    """None unless the model is linear in its input, and its weights give its predictions."""
    ages, centre, sources = caller.of_scaled(scaled), scaled.mean(0), caller.form.sources.flatten()
    tolerance = 1e-4 * float(ages.std())
    if not torch.allclose(caller.of_scaled((scaled + scaled.roll(1, 0)) / 2), (ages + ages.roll(1)) / 2, 0, tolerance):
        return None
    if (
        own := torch.as_tensor(getattr(caller.model, "coef_", ()), dtype=torch.float64).flatten()
    ).shape == sources.shape:
        weights = torch.bincount(sources, own, len(centre) + 1)[:-1]
    elif len(centre) * len(sources) <= MOST_ENTRIES_FOR_WEIGHTS:
        parts, step = [], PROBE_STEP
        for rows in slices(len(centre), ENTRIES_AT_ONCE // len(centre)):
            moved = centre.repeat(rows.stop - rows.start, 1)
            moved[:, rows].diagonal().add_(step)
            parts.append(caller.of_scaled(moved))
        weights = (torch.cat(parts) - caller.of_scaled(centre[None])) / step
    else:
        return None
    return weights if torch.allclose((scaled - centre) @ weights, ages - ages.mean(), 0, 100 * tolerance) else None
