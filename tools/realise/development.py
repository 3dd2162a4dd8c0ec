"""The training and validation splits, and a trained model applied to both. The test split is not here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from model.memo import Memo
from model.predictors.network import Network
from model.predictors.protocol import Predictor
from model.scans import Scans
from model.training.descent import Metric
from model.training.parent import fit_linear
from tools.analyses.applied import AppliedModel
from tools.analyses.atlas import CohortAtlas


@dataclass(frozen=True, eq=False)
class DevelopmentData:
    atlas: CohortAtlas
    training: Scans
    validation: Scans
    origin: Network  # the model of loop 0
    batch: int
    seed: int

    @cached_property
    def first(self) -> "TrainedModel":
        return TrainedModel(self.origin, self)

    @cached_property
    def both(self) -> Scans:
        """The two splits together. No seed was fitted to the validation people, so they count as left out.

        It has no matrices, which would be a second copy. A model that is applied to it reads those of the two parts.
        """
        parts, seeds = (self.training, self.validation), len(self.origin.seeds)
        return Scans(
            torch.cat([part.matrices[:, :0, :0] for part in parts]),
            pd.concat([part.table for part in parts], ignore_index=True),
            self.training.baseline,
            np.hstack([part.unseen(seeds) for part in parts]),
        )

    def held_out(self, predictor: Predictor) -> AppliedModel:
        parts = [AppliedModel(predictor, scans, self.atlas) for scans in (self.training, self.validation)]
        return AppliedModel(predictor, self.both, self.atlas, parts)

    @cached_property
    def natural(self) -> "TrainedModel":
        """Seeds that differ as training again would make them, which is what drift is measured against."""
        return self.first if self.origin.refits else TrainedModel(fit_linear(self.training, self.origin.seeds), self)

    @cached_property
    def metric(self) -> Metric:
        return Metric.of(self.origin, self.training)


@dataclass(frozen=True, eq=False)
class TrainedModel(Memo):
    """A network with its cached results on the two splits, so its weights must not change."""

    network: Network
    data: DevelopmentData

    def forget_recent(self) -> None:
        """Its surrogates and gradients, which in a large atlas are much of a run's memory."""
        super().forget_recent()
        self.training.forget_recent()
        self.validation.forget_recent()

    @cached_property
    def training(self) -> AppliedModel:
        return AppliedModel(self.network, self.data.training, self.data.atlas)

    @cached_property
    def validation(self) -> AppliedModel:
        return AppliedModel(self.network, self.data.validation, self.data.atlas)

    @cached_property
    def held_out(self) -> AppliedModel:
        """For cross-validation: the validation split, and the training people whom each seed left out."""
        return AppliedModel(self.network, self.data.both, self.data.atlas, (self.training, self.validation))
