"""The sets of edges that an atlas lets us name: between two terms, inside one, or from one to the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tools.anatomy.regions import Region
from tools.anatomy.vocabulary import NETWORKS_IN_GENERAL, TERMS, lineage

Level = Literal["family", "network", "hub", "system"]
Edges = NDArray[np.intp]


@dataclass(frozen=True)
class Family:
    """A named set of edges. `edges` is a read-only array (n, 2) of sorted pairs i < j.

    `inferred` says that some parcel belongs to a network end by its anatomy alone. A family's value is the mean of
    its edges, less the mean of any that are marked `against`.
    """

    a: str
    b: str | None
    level: Level
    edges: Edges = field(compare=False, repr=False)
    inferred: bool
    against: NDArray[np.bool_] | None = field(default=None, compare=False, repr=False)

    @property
    def weights(self) -> np.ndarray:
        """For each edge, its weight in the family's value."""
        against = np.zeros(len(self.edges), dtype=bool) if self.against is None else self.against
        return np.where(against, -1, 1) / np.where(against, against.sum(), (~against).sum())


def family_edges(regions: Sequence[Region], a: str, b: str | None) -> tuple[tuple[int, int], ...]:
    """The sorted pairs i < j with one end in `a` and the other in `b`.

    A network with itself is every edge inside it, and a region with itself is the edges between its
    two sides. With `b=None` the other end is any parcel outside `a`. `whole_brain` has no edges.
    """
    return tuple((i, j) for i, j in _Membership(regions).edges(a, b).tolist())


def families(regions: Sequence[Region]) -> list[Family]:
    """Every family with at least one edge, sorted by (a, b), with a <= b and each hub first."""
    membership = _Membership(regions)
    inferred = {region.network for region in regions if region.network_inferred}
    present = sorted({term for region in regions for term in region.terms})
    return [
        Family(a, b, _level(a, b), edges, inferred=a in inferred or b in inferred)
        for a, b in sorted(pairs(present), key=lambda pair: (pair[0], pair[1] or ""))
        if len(edges := membership.edges(a, b))
    ]


def system_families(regions: Sequence[Region]) -> list[Family]:
    """All edges within networks, all between them, and segregation, which is the one less the other."""
    membership, inferred = _Membership(regions), any(region.network_inferred for region in regions)
    edges = {name: membership.edges(name, None) for name in NETWORKS_IN_GENERAL}
    if not all(map(len, edges.values())):  # it takes two networks
        return []
    against = {"segregation": np.not_equal(*membership.networks[edges["segregation"].T])}
    return [Family(name, None, "system", edges[name], inferred, against.get(name)) for name in edges]


def pairs(terms: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each term with the rest, and with each term that is not its own part or whole."""
    yield from ((term, None) for term in terms)
    for a, b in combinations_with_replacement(terms, 2):
        if a not in lineage(b)[1:] and b not in lineage(a)[1:]:
            yield a, b


def _level(a: str, b: str | None) -> Level:
    if b is None:
        return "hub"
    return "network" if TERMS[a].kind == TERMS[b].kind == "network" else "family"


class _Membership:
    """Which parcels belong to each term and to each side."""

    def __init__(self, regions: Sequence[Region]) -> None:
        self.inside = {name: np.zeros(len(regions), dtype=bool) for name in TERMS}
        for index, region in enumerate(regions):
            for term in region.terms:
                self.inside[term][index] = True
        self.networks = np.array([region.network or "" for region in regions])
        self.left, self.right = (
            np.array([region.side == side for region in regions], dtype=bool) for side in ("left", "right")
        )

    def edges(self, a: str, b: str | None) -> Edges:
        first = self.networks != "" if a in NETWORKS_IN_GENERAL else self.inside[a]
        second = first if a in NETWORKS_IN_GENERAL else ~first if b is None else self.inside[b]
        if a == b and TERMS[a].kind == "region":
            first, second = first & self.left, first & self.right
        # Only the parcels that take part are crossed, so that a small family costs little in a large atlas.
        parcels = np.flatnonzero(first | second)
        joined = np.outer(first[parcels], second[parcels])
        if a in ("within_networks", "between_networks"):
            joined &= (self.networks[parcels, None] == self.networks[parcels]) == (a == "within_networks")
        edges = parcels[np.argwhere(np.triu(joined | joined.T, 1))]
        edges.flags.writeable = False
        return edges
