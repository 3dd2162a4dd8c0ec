"""Explanation metrics (E.2): claims are frozen on validation data, then confirmed and perturbed on test data.

importance: seeds x edges, the mean absolute attribution (Eq. 75).
sensitivity: seeds x edges, the median over scans of the local sensitivity (Eq. 76).
responses: seeds x claims x scans, the finite-difference response to each claimed edge (Eq. 81). NaN is not evaluable.
"""

import math
from dataclasses import dataclass

import numpy as np

CLAIMED_SHARE = 0.01
CONFIRMED_SHARE = 0.05
SEED_SHARE = 0.8  # the paper's "four of five"


@dataclass(frozen=True)
class ClaimedEdges:
    """Edge indices in rising order, and for each the direction, -1 or +1, in which it moves predicted age."""

    edges: np.ndarray
    directions: np.ndarray

    def __len__(self) -> int:
        return len(self.edges)


def freeze_claims(importance: np.ndarray, sensitivity: np.ndarray) -> ClaimedEdges:
    """The top 1% of edges by mean normalised importance on whose sign most seeds agree (Eq. 75-77)."""
    candidates = top_edges(attribution_mass(importance).mean(axis=0), CLAIMED_SHARE)
    directions = most_seeds(sensitivity > 0).astype(int) - most_seeds(sensitivity < 0)
    edges = np.flatnonzero(candidates & (directions != 0))
    return ClaimedEdges(edges, directions[edges])


def confirmation(claims: ClaimedEdges, importance: np.ndarray, sensitivity: np.ndarray) -> np.ndarray | None:
    """For each seed, the share of claims that stay in the top 5% with the same sign (Eq. 78-79)."""
    if not claims:
        return None
    important = top_edges(importance, CONFIRMED_SHARE)[:, claims.edges]
    return (important & (np.sign(sensitivity[:, claims.edges]) == claims.directions)).mean(axis=1)


def faithfulness(claims: ClaimedEdges, responses: np.ndarray) -> np.ndarray | None:
    """For each seed, how often moving a claimed edge moves the prediction as claimed (Eq. 82-83)."""
    return _agreement(claims, responses).mean(axis=1) if claims else None


def faithful_claims(claims: ClaimedEdges, responses: np.ndarray) -> ClaimedEdges:
    """The claims that hold in over half of the scans, in most seeds (Eq. 114-115)."""
    if not claims:
        return claims
    kept = most_seeds(_agreement(claims, responses) > 0.5)
    return ClaimedEdges(claims.edges[kept], claims.directions[kept])


def attribution_mass(importance: np.ndarray) -> np.ndarray:
    """Each seed's importance, scaled to sum to one (Eq. 93). A seed that attributes nothing stays at zero."""
    importance = np.asarray(importance, dtype=np.float64)
    total = importance.sum(axis=-1, keepdims=True)
    return importance / np.where(total > 0, total, 1.0)


def top_count(n_edges: int, share: float) -> int:
    """The size of a top set, rounded up as in Eq. 96."""
    return math.ceil(round(share * n_edges, 9))


def top_edges(importance: np.ndarray, share: float) -> np.ndarray:
    """A mask of the most important edges along the last axis.

    An edge of no importance is never in it: seeds of a sparse model would otherwise agree by their order of ties.
    """
    count = top_count(importance.shape[-1], share)
    least = -np.partition(-importance, count - 1, axis=-1)[..., [count - 1]]
    above, tied = importance > least, importance == least
    return (above | tied & (tied.cumsum(-1) <= count - above.sum(-1, keepdims=True))) & (importance > 0)


def most_seeds(votes: np.ndarray) -> np.ndarray:
    """Where at least four fifths of the seeds, along the first axis, vote yes."""
    return votes.sum(axis=0) >= top_count(len(votes), SEED_SHARE)


def _agreement(claims: ClaimedEdges, responses: np.ndarray) -> np.ndarray:
    """Seeds x claims (Eq. 82)."""
    if responses.ndim != 3 or responses.shape[1] != len(claims):
        raise ValueError(f"Expected responses of seeds x {len(claims)} claims x scans; got {responses.shape}.")
    return (np.sign(responses) == claims.directions[:, None]).mean(axis=2)
