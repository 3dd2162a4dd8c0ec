"""The cohort's atlas: its regions and families of edges, with the training split's age range and spreads."""

import math
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from model.edges import edge_numbers, to_edges
from model.memo import Memo
from model.scans import Scans, chunks
from tools.anatomy.families import families, system_families
from tools.anatomy.regions import Region
from tools.anatomy.vocabulary import TERMS
from tools.records.explanation import Variable
from tools.records.knowledge import Ages, Side

NO_EDGES = np.zeros(0, dtype=np.int64)


class CohortAtlas(Memo):
    def __init__(self, regions: tuple[Region, ...], training: Scans, declared: tuple[str, ...] = ()) -> None:
        """`declared` is what the user said of the preprocessing. It is shown beside each scope match."""
        self.regions, self.training, self.declared = regions, training, declared
        self.ages: Ages = (float(math.floor(training.ages.min())), float(math.ceil(training.ages.max())))
        self.age_spread = float(training.ages.std())
        self.families = {(family.a, family.b): family for family in (*families(regions), *system_families(regions))}
        self.family_numbers = {pair: number for number, pair in enumerate(self.families)}
        self._edges = {pair: edge_numbers(family.edges, len(regions)) for pair, family in self.families.items()}

    def edges(self, variable: Variable) -> np.ndarray:
        if variable.edge is not None:
            return edge_numbers(np.array(variable.edge), len(self.regions))
        return NO_EDGES if variable.a is None else self._edges[variable.a, variable.b]

    def weights(self, variable: Variable) -> np.ndarray:
        """For each of `edges`, its weight in the variable's value: a mean or, for segregation, a difference of two."""
        if variable.edge is not None or variable.a is None:
            return self.steps(variable)
        return self.families[variable.a, variable.b].weights

    def steps(self, variable: Variable) -> np.ndarray:
        """For each of `edges`, how far it moves when the variable's value rises by one."""
        against = self.families[variable.a or "", None].against if variable.level == "system" else None
        return np.ones(len(self.edges(variable))) if against is None else np.where(against, -0.5, 0.5)

    def direction(self, variable: Variable) -> np.ndarray:
        """The same steps over all edges, with zero for the others."""
        steps = np.zeros(math.comb(len(self.regions), 2))
        steps[self.edges(variable)] = self.steps(variable)
        return steps

    def family_number(self, variable: Variable) -> int:
        return self.family_numbers[variable.a or "", variable.b]

    @cached_property
    def averaging(self) -> csr_array:
        """Families x edges: the weights that give each family's value."""
        counts = np.array([len(edges) for edges in self._edges.values()], dtype=np.int64)
        weights = np.concatenate([np.zeros(0), *map(self.weights, self.family_variables(""))])
        entries = weights, np.concatenate([NO_EDGES, *self._edges.values()])
        return csr_array((*entries, np.r_[0, counts.cumsum()]), shape=(len(counts), len(self.mask([]))))

    def family_means(self, matrices: Tensor) -> np.ndarray:
        """N x families."""
        edges = (to_edges(matrices[rows]).cpu().numpy() for rows in chunks(matrices, 32))
        return np.vstack([(self.averaging @ some.T).T for some in edges])

    def mask(self, variables: list[Variable]) -> np.ndarray:
        """True for each edge that one of the variables covers."""
        covered = np.zeros(math.comb(len(self.regions), 2), dtype=bool)
        for variable in variables:
            covered[self.edges(variable)] = True
        return covered

    def reported_edges(self, a: str, b: str | None, side: Side | None) -> np.ndarray:
        """The edges that a finding on two terms speaks of, where it may be limited to one hemisphere."""
        elsewhere = np.array([side is not None and region.side not in (side, None) for region in self.regions])
        return self._edges[a, b][~elsewhere[self.families[a, b].edges].any(1)]

    def spread(self, variable: Variable) -> float:
        """The standard deviation, in the training split, of a variable's value."""
        key = (variable.a, variable.b, variable.edge)
        return self.once(key, lambda: float((self.weights(variable) @ self._sampled_edges[self.edges(variable)]).std()))

    def family_variables(self, analysis: str) -> list[Variable]:
        return [
            Variable(analysis=analysis, label=family_label(a, b), level=family.level, a=a, b=b)
            for (a, b), family in self.families.items()
        ]

    def edge_variable(self, analysis: str, number: int) -> Variable:
        """One edge. It has terms only if both of its regions were recognised, and its family contains it."""
        first, second = (int(ends[number]) for ends in self._ends)
        ends = self.regions[first], self.regions[second]
        a, b = sorted(region.term or region.network or "" for region in ends)
        named = (a, b) in self._edges and number in self._edges[a, b]
        return Variable(
            analysis=analysis,
            label=f"the edge from {ends[0].name} ({first + 1}) to {ends[1].name} ({second + 1})",
            level="edge",
            a=a if named else None,
            b=b if named else None,
            edge=(first, second),
        )

    @cached_property
    def _ends(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(len(self.regions), 1)

    @cached_property
    def _sampled_edges(self) -> np.ndarray:
        return to_edges(self.training.sample.matrices).T.contiguous().cpu().numpy()


def edge_cells(regions: tuple[Region, ...]) -> np.ndarray:
    """A number for each edge, shared by edges that are in the same families in the same way."""
    cells = np.zeros(math.comb(len(regions), 2), dtype=np.int64)
    for family in (*families(regions), *system_families(regions)):
        edges = edge_numbers(family.edges, len(regions))
        kinds = 2 * cells[edges] + (0 if family.against is None else family.against)
        cells[edges] = cells.max() + 1 + np.unique(kinds, return_inverse=True)[1]
    return np.unique(cells, return_inverse=True)[1]


def family_label(a: str, b: str | None) -> str:
    if TERMS[a].kind == "global":
        return TERMS[a].label
    if b is None:
        return f"{TERMS[a].label} with the rest of the brain"
    if a != b:
        return f"{TERMS[a].label} with {TERMS[b].label}"
    return f"within the {TERMS[a].label}" if TERMS[a].kind == "network" else f"left with right {TERMS[a].label}"
