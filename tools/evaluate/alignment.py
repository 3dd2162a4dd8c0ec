"""Domain-alignment metrics (E.3): how far a model's attribution lies on the edges that the literature supports.

importance: seeds x edges, the mean absolute attribution (Eq. 84).
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from tools.analyses.atlas import CohortAtlas
from tools.anatomy.vocabulary import NETWORKS_IN_GENERAL
from tools.evaluate.claims import attribution_mass, most_seeds, top_count, top_edges
from tools.records.knowledge import KnowledgeRecord

TOP_SHARE = 0.3

Source = tuple[str, np.ndarray, bool, bool]  # PMID, edge indices, whether of the exact connection, whether supporting

# What one paper can say of an edge, in rising precedence: nothing, a family null, a family effect, an exact null and
# an exact effect (Eq. 90). An effect beside a null at one scope is a mixed result, which counts as support.
_WEIGHTS = np.array([0.0, -0.5, 0.5, -1.0, 1.0])


def evidence_scores(n_edges: int, sources: Iterable[Source]) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's score (Eq. 90-92), and whether any paper supports it (Eq. 87). A paper counts once an edge."""
    by_paper: dict[str, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for pmid, edges, exact, supporting in sources:
        by_paper[pmid].append((1 + 2 * exact + supporting, np.asarray(edges, dtype=np.intp)))

    balance, supported = np.zeros(n_edges), np.zeros(n_edges, dtype=bool)
    for statements in by_paper.values():
        weights = np.zeros(n_edges)
        for precedence, edges in sorted(statements, key=lambda statement: statement[0]):
            weights[edges] = _WEIGHTS[precedence]
        balance += weights
        supported |= weights > 0
    return np.clip(balance / 2, -1.0, 1.0), supported


def claim_support(importance: np.ndarray, supported: np.ndarray) -> tuple[int, int]:
    """The numerator and denominator of CSR (Eq. 84-88): the supported edges among those in most seeds' top 30%."""
    stable = most_seeds(top_edges(importance, TOP_SHARE))
    return int((stable & supported).sum()), int(stable.sum())


def aea(importance: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
    """Attribution-evidence alignment for each seed (Eq. 89, 93-99).

    Undefined where no arrangement is better than another: all edges have one score, or one importance in some seed.
    """
    if scores.size == 0 or np.ptp(scores) == 0 or (np.ptp(importance, axis=1) == 0).any():
        return None
    return (_mass_alignment(importance, scores) + _rank_alignment(importance, scores)) / 2


def _mass_alignment(importance: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """nEAM (Eq. 93-95)."""
    mass = attribution_mass(importance)
    rising_mass, rising_scores = np.sort(mass, axis=1), np.sort(scores)
    best, worst = rising_mass @ rising_scores, rising_mass @ rising_scores[::-1]
    return np.clip((mass @ scores - worst) / (best - worst), 0.0, 1.0)


def _rank_alignment(importance: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """ERA@30 (Eq. 96-99): NDCG of the support and 1 - NDCG of the opposition, weighted by the total of each."""
    discounts = 1 / np.log2(np.arange(len(scores)) + 2)
    discounts[top_count(len(scores), TOP_SHARE) :] = 0.0
    # Tied edges share their ranks' discounts, so that the order of the regions cannot matter.
    before, last = (
        rankdata(-importance, "min", axis=1).astype(int) - 1,
        rankdata(-importance, "max", axis=1).astype(int),
    )
    cumulative = np.concatenate([[0.0], discounts.cumsum()])
    earned = (cumulative[last] - cumulative[before]) / (last - before)

    def ndcg(gains: np.ndarray) -> np.ndarray:
        return earned @ gains / (np.sort(gains)[::-1] @ discounts) if gains.any() else np.zeros(len(importance))

    support, opposition = np.maximum(scores, 0), np.maximum(-scores, 0)
    return (support.sum() * ndcg(support) + opposition.sum() * (1 - ndcg(opposition))) / np.abs(scores).sum()


class EvidenceMap(NamedTuple):
    """The literature's support for each edge, by which every model of a run is scored alike."""

    scores: np.ndarray  # E, from -1 to 1 (Eq. 92)
    supported: np.ndarray  # E (Eq. 87)


def evidence_map(knowledge: Iterable[KnowledgeRecord], atlas: CohortAtlas) -> EvidenceMap | None:
    """None where there is no evidence, or where an outage left the map with holes."""
    named = (record for record in knowledge if record.topic.a not in (None, *NETWORKS_IN_GENERAL))
    records = [record for record in named if record.topic.measure == "connectivity"]
    sources = [
        (item.pmid, edges, len(edges) == 1, item.direction != "null")
        for record in records
        for item in record.evidence
        if not (item.partial or item.set_aside or item.kind == "prior")
        and (item.kind == "paper" or record.status in ("directional", "relevant", "null"))  # a table lists every row
        and len(edges := atlas.reported_edges(record.topic.a or "", record.topic.b, item.side))
    ]
    if not sources or any(record.status == "unavailable" for record in records):
        return None
    return EvidenceMap(*evidence_scores(len(atlas.mask([])), sources))
