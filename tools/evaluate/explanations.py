"""Measuring models for the explanation and alignment metrics (E.2, E.3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from model.edges import edge_ends
from model.predictors.nearby import Nearby
from model.predictors.protocol import Predictor
from model.scans import Scans, chunks
from tools.analyses.attribution import attributions, sensitivities
from tools.analyses.perturbation import STEP, Nudge, Nudges
from tools.evaluate.accuracy import with_metrics
from tools.evaluate.alignment import EvidenceMap, aea, claim_support
from tools.evaluate.claims import ClaimedEdges, confirmation, faithfulness, freeze_claims
from tools.records.summary import Scores

# Eq. 81 takes two passes for each claim and scan. Larger jobs than this are sampled evenly.
MOST_PERTURBED_CLAIMS = 50
PERTURBED_ENTRIES = 2**18
FEWEST_PERTURBED_SCANS = 8


class Attributed(NamedTuple):
    importance: np.ndarray  # S x E (Eq. 75)
    sensitivity: np.ndarray  # S x E, the median of Eq. 76


def attributed(predictor: Predictor, scans: Scans) -> Attributed:
    """Integrated gradients from the training mean, on the split's sample."""
    scans = scans.sampled_for(predictor)

    def measure() -> Attributed:
        sensitivity = sensitivities(predictor, scans.sample)
        importance = attributions(sensitivity, scans.sample).abs_().mean(1)
        # A median, by a sort that takes a tenth of the time of NumPy's.
        ordered, count = (
            np.sort(sensitivity.mT.contiguous().cpu().numpy()),
            len(scans.sample),
        )
        return Attributed(importance.double().cpu().numpy(), ordered[..., [(count - 1) // 2, count // 2]].mean(-1))

    # The predictor is kept beside its result, so that its id cannot pass to another.
    return scans.once(("attributed", id(predictor)), lambda: (predictor, measure()))[1]


def perturbation_responses(predictor: Predictor, edges: Sequence[int] | np.ndarray, scans: Scans) -> np.ndarray:
    """S x claims x n (Eq. 80-81)."""
    most = max(FEWEST_PERTURBED_SCANS, PERTURBED_ENTRIES // scans.baseline.numel())
    matrices = scans.matrices[scans.spread_over_ages(most)]
    regions = edge_ends(len(scans.baseline), matrices.device)[:, np.asarray(edges)].unique()

    def responses(some: Tensor) -> Tensor:
        nudges = Nudges([Nudge.of(some, np.array([edge]), STEP) for edge in edges])
        moved = torch.stack([nudge.moved[:, 0] for nudge in nudges.each])
        return nudges.changes(predictor, Nearby.of(predictor, some, regions)) / moved

    return torch.cat([responses(matrices[rows]) for rows in chunks(matrices)], 2).cpu().numpy()


def with_reliability(scores: Scores, claims: ClaimedEdges, confirming: Predictor, test: Scans) -> Scores:
    """Confirmation and Faithfulness of frozen claims, on seeds and scans that took no part in making them."""
    if not claims:
        return scores
    tried = np.unique(np.linspace(0, len(claims) - 1, MOST_PERTURBED_CLAIMS).round().astype(int))
    perturbed = ClaimedEdges(claims.edges[tried], claims.directions[tried])
    responses = perturbation_responses(confirming, perturbed.edges, test)
    return with_metrics(
        scores,
        {
            "confirmation": confirmation(claims, *attributed(confirming, test)),
            "faithfulness": faithfulness(perturbed, responses),
        },
        {
            "confirmation": len(claims),
            "faithfulness": len(perturbed),
            "attributed_scans": len(test.sample),
            "perturbed_scans": responses.shape[2],
        },
    )


def claims_of(discovering: Predictor, validation: Scans) -> ClaimedEdges:
    return freeze_claims(*attributed(discovering, validation))


def with_alignment(
    scores: Scores, importance: np.ndarray, evidence: EvidenceMap | None, targeted: np.ndarray
) -> Scores:
    """CSR and AEA over all edges and, where some were targets of training, over the others."""
    if evidence is None:
        return scores
    for suffix, edges in {"": np.ones_like(targeted), "_untargeted": ~targeted}.items():
        if edges.any() and (not suffix or targeted.any()):
            supported, stable = claim_support(importance[:, edges], evidence.supported[edges])
            alignment = aea(importance[:, edges], evidence.scores[edges])
            scores = with_metrics(scores, {f"aea{suffix}": alignment}, {f"csr{suffix}": stable})
            scores = scores.model_copy(update={f"csr{suffix}": supported / stable if stable else None})
    return scores
