"""Edges are the upper triangle of a matrix, row by row."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from model.products import product


def to_edges(matrices: Tensor) -> Tensor:
    """... x R x R to ... x E."""
    return matrices.flatten(-2).index_select(-1, _indices(matrices.shape[-1], matrices.device)[0])


def to_matrices(edges: Tensor, diagonal: float = 0.0) -> Tensor:
    """... x E to ... x R x R, filling both triangles."""
    regions = (1 + round((1 + 8 * edges.shape[-1]) ** 0.5)) // 2
    padded = torch.nn.functional.pad(edges, (0, 1), value=diagonal)
    return padded.index_select(-1, _indices(regions, edges.device)[1]).unflatten(-1, (regions, regions))


def dot_edges(weights: Tensor, matrices: Tensor) -> Tensor:
    """S x N, from S x E weights and N symmetric matrices, with no copy of their edges."""
    return product(to_matrices(weights).flatten(1), matrices.flatten(1).T) / 2


@cache
def edge_ends(regions: int, device: torch.device) -> Tensor:
    """2 x E: the two regions of each edge."""
    return torch.triu_indices(regions, regions, 1, device=device)


@cache
def _indices(regions: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Each edge's place in a flattened matrix, and each place's edge. The diagonal's is one past the last."""
    rows, columns = edge_ends(regions, device)
    source = torch.full((regions, regions), len(rows), device=device)
    source[rows, columns] = source[columns, rows] = torch.arange(len(rows), device=device)
    return rows * regions + columns, source.flatten()


def edge_numbers(pairs: np.ndarray, regions: int) -> np.ndarray:
    """The position of each pair (i < j) among the edges."""
    first, second = np.asarray(pairs, dtype=np.int64).reshape(-1, 2).T
    return first * regions - first * (first + 1) // 2 + second - first - 1
