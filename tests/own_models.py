"""Models of each kind, trained as a user would train them, with no help from the product."""

from functools import cache

import numpy as np
import torch
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from torch import nn

from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import SimulationSettings


@cache
def cohort():
    return simulate_cohort(SimulationSettings(people=150, visits=1, effect=3, artefact=0), seed=0)


def training():
    own = cohort().take(np.flatnonzero(cohort().scans["split"] == "train"))
    return own.matrices, own.ages


def upper(matrices):
    return matrices[:, *np.triu_indices(matrices.shape[1], 1)]


@cache
def ridge(scale="r"):
    matrices, ages = training()
    return Ridge(1.0).fit(np.arctanh(upper(matrices)) if scale == "z" else upper(matrices), ages)


@cache
def forest():
    matrices, ages = training()
    return RandomForestRegressor(20, max_features=0.1, random_state=0).fit(upper(matrices), ages)


class Perceptron(nn.Module):
    def __init__(self, matrices, ages):
        super().__init__()
        self.register_buffer("centre", torch.tensor(matrices.mean(0)))
        self.age = float(ages.mean()), float(ages.std())
        self.layers = nn.Sequential(
            nn.Flatten(), nn.Linear(self.centre.numel(), 16), nn.Tanh(), nn.Dropout(0.1), nn.Linear(16, 1)
        )

    def forward(self, matrices):
        return self.age[0] + self.age[1] * self.layers(matrices - self.centre)


def graph_of(matrix):
    from torch_geometric.data import Data

    edges = (matrix > 0.3).nonzero().T
    return Data(x=matrix, edge_index=edges, edge_weight=matrix[edges[0], edges[1]])


class GraphNetwork(nn.Module):
    def __init__(self, matrices, ages):
        from torch_geometric.nn import GCNConv

        super().__init__()
        self.rest, self.layer = Perceptron(matrices, ages), GCNConv(matrices.shape[1], matrices.shape[1])

    def forward(self, x, edge_index, edge_weight):
        return self.rest((x + 0.1 * self.layer(x, edge_index, edge_weight)).view(-1, *self.rest.centre.shape))


def called(module, matrices):
    """A torch model's own predictions."""
    from torch_geometric.data import Batch

    if isinstance(module, GraphNetwork):
        batch = Batch.from_data_list([graph_of(matrix) for matrix in torch.tensor(matrices)])
        return module(batch.x, batch.edge_index, batch.edge_weight)[:, 0]
    return module(torch.tensor(matrices, dtype=torch.float32))[:, 0]


def fitted(kind, matrices, ages, steps=30):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        module = kind(matrices, ages)
        optimiser = torch.optim.Adam(module.parameters(), 2e-3)
        for _ in range(steps):
            optimiser.zero_grad()
            (called(module, matrices) - torch.tensor(ages)).square().mean().backward()
            optimiser.step()
    return module.eval()


@cache
def trained(kind=Perceptron):
    return fitted(kind, *training())
