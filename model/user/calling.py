"""Each kind of model as one function from edges to years. The user's own object is never changed."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from model.errors import InputError
from model.scans import slices
from model.user.input_form import NILEARN, InputForm

ENTRIES_AT_ONCE = 2**22
MOST_TORCH_SCANS = 64  # a graph network's messages take far more room than its input
Graph = Callable[[Any], Any]
"""Builds a PyG `Data` from one matrix."""


class Caller:
    """One model, and the form of its input."""

    def __init__(self, model: Any, form: InputForm, graph: Graph | None = None) -> None:
        self.model, self.form = model, form
        self.module = TorchCaller(model, form, graph) if isinstance(model, nn.Module) else None
        if graph and self.module is None:
            raise InputError(f"A graph is built only for a PyG model, and this is a {type(model).__name__}.")
        if not (hasattr(model, "predict") or callable(model)):
            raise InputError(
                "Expected a torch module, an estimator with `predict`, a function from matrices to years, or a list of "
                f"them, and got a {type(model).__name__}. Load the model yourself, and give the object."
            )

    def __call__(self, edges: Tensor) -> Tensor:
        """Years (N), from Pearson r (N x E)."""
        return self.of_scaled(self.form.scaled(edges.double()))

    @torch.no_grad()
    def of_scaled(self, scaled: Tensor) -> Tensor:
        most = ENTRIES_AT_ONCE // self.form.sources.numel()
        call = self._numpy if self.module is None else self.module.of_scaled
        parts = slices(len(scaled), most if self.module is None else min(most, MOST_TORCH_SCANS))
        return torch.cat([call(scaled[rows].cpu()) for rows in parts]).to(scaled)

    def _numpy(self, scaled: Tensor) -> Tensor:
        scans = len(scaled)
        inputs: Any = self.form.arranged(scaled.expand(max(2, scans), -1)).numpy()  # nilearn refuses a single scan
        model = _given_covariances(self.model, inputs, self.form) if self.form.shape in NILEARN else self.model
        if inputs.ndim == 2 and len(names := getattr(model, "feature_names_in_", ())) == inputs.shape[1]:
            inputs = pd.DataFrame(inputs, columns=names)
        return _one_age_each(getattr(model, "predict", model)(inputs), len(inputs))[:scans].double()


class TorchCaller(nn.Module):
    """A copy of the user's module, in evaluation mode."""

    def __init__(self, module: nn.Module, form: InputForm, graph: Graph | None) -> None:
        super().__init__()
        self.module, self.form, self.graph = copy.deepcopy(module).cpu().eval().requires_grad_(False), form, graph

    def of_scaled(self, scaled: Tensor) -> Tensor:
        dtype = next((each.dtype for each in self.module.parameters() if each.is_floating_point()), torch.float32)
        inputs = self.form.arranged(scaled).to(dtype)
        return _one_age_each(self._on_graphs(inputs) if self.graph else self.module(inputs), len(scaled))

    def _on_graphs(self, matrices: Tensor) -> Any:
        """A `forward` of one argument gets the batch. Otherwise each argument is the batch's attribute of its name."""
        from torch_geometric.data import Batch

        batch = Batch.from_data_list([self._graph_of(matrix) for matrix in matrices])
        names = inspect.signature(self.module.forward).parameters
        if "edge_index" not in names:
            return self.module(batch)
        if unclaimed := [name for name in ("edge_attr", "edge_weight") if name in batch and name not in names]:
            raise InputError(f"The graph has {unclaimed[0]}, and the model's `forward` has no argument of that name.")
        return self.module(**{name: batch[name] for name in names if name in batch})

    def _graph_of(self, matrix: Tensor) -> Any:
        assert self.graph
        try:
            return self.graph(matrix.clone())
        except (TypeError, AttributeError, RuntimeError, ValueError):  # it is written for NumPy
            return self.graph(matrix.detach().double().numpy())


def _one_age_each(output: Any, scans: int) -> Tensor:
    output = output[0] if isinstance(output, tuple) else output
    ages = output if isinstance(output, Tensor) else torch.tensor(np.asarray(output, dtype=np.float64))
    if ages.numel() != scans:
        raise ValueError(f"expected one age for each of {scans} scans, and got the shape {tuple(ages.shape)}")
    return ages.reshape(scans)


def connectivity_measure(model: Any) -> Any:
    """The first step of a pipeline, if that is nilearn's ConnectivityMeasure."""
    first = model.steps[0][1] if hasattr(model, "steps") else None
    return first if hasattr(first, "cov_estimator_") else None


def _given_covariances(pipeline: Any, matrices: np.ndarray, form: InputForm) -> Any:
    """A cohort keeps no time series, so a copy of the pipeline is handed the covariances that they would give."""
    from sklearn.covariance import EmpiricalCovariance, ShrunkCovariance, shrunk_covariance

    if (measure := copy.copy(connectivity_measure(pipeline))) is None:
        raise InputError(f'"{form}" is the input only of a pipeline that begins with nilearn\'s ConnectivityMeasure.')
    estimator = measure.cov_estimator_
    if form.shape == "series":
        if type(estimator) not in (EmpiricalCovariance, ShrunkCovariance):
            raise InputError(
                f"The pipeline's {type(estimator).__name__} needs each time series itself, and a cohort keeps only "
                'correlations. Make the cohort of ConnectivityMeasure(kind="correlation") with that estimator, and '
                'state --model-input "covariances". See docs/your-model.md.'
            )
        matrices = shrunk_covariance(matrices, getattr(estimator, "shrinkage", 0.0))
    measure.cov_estimator_, pipeline = _Covariances(iter(matrices)), copy.copy(pipeline)
    pipeline.steps = [(pipeline.steps[0][0], measure), *pipeline.steps[1:]]
    return pipeline


class _Covariances:
    """An estimator whose estimates are known beforehand."""

    def __init__(self, matrices: Iterator[np.ndarray]) -> None:
        self.matrices = matrices

    def fit(self, series: np.ndarray) -> Self:
        self.covariance_ = next(self.matrices)
        return self
