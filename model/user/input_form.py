"""What a user's model takes as its input, and how our edges are turned into that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.edges import to_matrices
from model.errors import InputError

SHAPES = ("matrices", "flat", "upper", "lower", "series", "covariances")
NILEARN = ("series", "covariances")  # for a pipeline that begins with nilearn's ConnectivityMeasure
LARGEST_R = 1 - 1e-7  # whose Fisher z is still finite
HOW_TO_STATE = (
    "State its input with --model-input (model_input= in Python): a shape, which is matrices, flat, upper or lower (a "
    "triangle, row by row); then r or z; then diagonal=NUMBER if the input holds the diagonal. For example "
    '"upper z", or "matrices r diagonal=0". See docs/your-model.md.'
)


@dataclass(frozen=True)
class InputForm:
    shape: str
    scale: str  # r or z
    diagonal: float | None  # None for a triangle without it
    regions: int  # of the cohort
    order: tuple[int, ...]  # for each of the model's regions, its place in the cohort

    @classmethod
    def parse(cls, text: str, regions: int, order: Sequence[int] = ()) -> Self:
        words = " ".join(text.lower().replace(",", " ").split())
        if words in NILEARN:
            words += " r"
        found = re.fullmatch(rf"({'|'.join(SHAPES)}) ([rz])(?: diagonal ?= ?(-?\d*\.?\d+))?", words)
        if not found:
            raise InputError(f"{text!r} does not say what the model takes. {HOW_TO_STATE}")
        shape, scale, diagonal = found[1], found[2], float(found[3]) if found[3] else None
        if diagonal is None and shape not in ("upper", "lower"):
            if scale == "z":
                raise InputError(f'A matrix of Fisher z has no natural diagonal. Give it, as in "{words} diagonal=0".')
            diagonal = 1.0
        return cls(shape, scale, diagonal, regions, tuple(order) or tuple(range(regions)))

    def __str__(self) -> str:
        if self.shape in NILEARN:
            return self.shape
        return f"{self.shape} {self.scale}" + ("" if self.diagonal is None else f" diagonal={self.diagonal:.9g}")

    def scaled(self, edges: Tensor) -> Tensor:
        return edges.clamp(-LARGEST_R, LARGEST_R).atanh() if self.scale == "z" else edges

    def arranged(self, scaled: Tensor) -> Tensor:
        """N x E values, in the model's own shape."""
        padded = torch.nn.functional.pad(scaled, (0, 1), value=self.diagonal or 0.0)
        return padded.index_select(1, self.sources.flatten().to(scaled.device)).unflatten(1, self.sources.shape)

    @cached_property
    def sources(self) -> Tensor:
        """For each entry of one scan's input, its edge. The diagonal's is one past the last."""
        edges, order = self.regions * (self.regions - 1) // 2, list(self.order)
        square = to_matrices(torch.arange(edges), diagonal=edges)[order][:, order]
        if self.shape not in ("upper", "lower"):
            return square.flatten() if self.shape == "flat" else square
        skip = int(self.diagonal is None)
        return square[
            np.triu_indices(len(order), skip) if self.shape == "upper" else np.tril_indices(len(order), -skip)
        ]
