"""Predicting a run's own cohort, once its model is fixed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import safetensors.numpy

from graph.runs.folder import RunFolder, weights_file
from graph.runs.predictions import files
from graph.runs.predictions.table import corrected_on, flag_notes, gap_notes, predict_ages, prediction_table
from graph.runs.spreadsheet import to_tsv
from model.cohort.cohort import Cohort
from model.cohort.duplicates import signatures
from model.cohort.splits import Split
from model.predictors.network import Network
from model.scans import Scans
from tools.gaps import likeness
from tools.gaps.confounds import gap_confounds, sensitivity
from tools.gaps.norm import corrected
from tools.gaps.pairs import NetworkPairs
from tools.gaps.visits import visit_findings
from tools.records.gaps import GapFindings

OF_CONTROLS = ["subject", "family", "age", "sex", "site", "mean_fd", "gap"]


@dataclass(frozen=True)
class OwnPredictions:
    """Each table has a row for each scan of the cohort."""

    table: pd.DataFrame  # before any correction
    honest_gaps: pd.Series  # in training, of the seeds that left the person out, if any did
    parts: pd.DataFrame  # of brain age, in each pair of networks, by the same seeds
    signatures: np.ndarray
    calibration: files.Calibration

    @classmethod
    def of(
        cls,
        folder: RunFolder,
        cohort: Cohort,
        split: Split,
        parent: Network,
        refined: Network,
        left_out: np.ndarray | None = None,
    ) -> Self:
        """`left_out` is seeds x training scans, true where a seed was not fitted to a scan."""
        summary, baseline = folder.summary, parent.encoder.baseline
        assert summary
        mean, training = baseline.cpu().numpy(), Scans.of(cohort.take(split.development), baseline)
        calibration = files.Calibration(
            training_ages=(training.ages.min(), training.ages.max()),
            typical=likeness.typical_of(
                likeness.describe(cohort.take(split.development).matrices, mean, len(training))
            ),
            weights={name: files.digest(folder, name) for name in map(weights_file, (0, summary.selected_loop))},
            scales=cohort.scales,
            notes=(),
        )
        pairs = NetworkPairs(refined.straightened(), training, folder.manifest.regions)
        ages = predict_ages(parent, refined, cohort, pairs)
        outlying = likeness.outlying(likeness.describe(cohort.matrices, mean), calibration.typical)
        table = prediction_table(cohort.scans.assign(split=split.names), ages, outlying, calibration, cohort.invented)
        unseen = np.ones(ages.brain.shape)
        unseen[:, split.development] = 0 if left_out is None else left_out
        shares = unseen / np.where(unseen.any(0), unseen.sum(0), np.nan)
        parts = pd.DataFrame(np.einsum("sn,snp->np", shares, ages.parts), columns=pairs.names)
        return cls(table, (shares * ages.brain).sum(0) - table["age"], parts, signatures(cohort.matrices), calibration)

    def take(self, rows: np.ndarray) -> Self:
        tables = {
            name: getattr(self, name).iloc[rows].reset_index(drop=True) for name in ("table", "honest_gaps", "parts")
        }
        return replace(self, signatures=self.signatures[rows], **tables)

    def write(self, folder: RunFolder, regions: pd.DataFrame) -> None:
        settings, honest = folder.manifest.settings, self.table.assign(gap=self.honest_gaps).dropna(subset="gap")
        controls = honest[honest["split"] != "others"]
        table = corrected_on(self.table, controls)
        notes = (
            *gap_notes(table, controls["subject"].nunique(), settings.split.controls),
            *flag_notes(table, self.calibration.training_ages),
        )
        folder.write_bytes(files.REGIONS, to_tsv(regions))
        known = np.ascontiguousarray(self.signatures)  # safetensors ignores strides
        folder.write_bytes(files.SIGNATURES, safetensors.numpy.save({"scans": known}))
        folder.write_bytes(files.CONTROLS, to_tsv(controls.filter(OF_CONTROLS)))
        write_gaps(folder, table, self.parts, honest.assign(**corrected(honest, controls)), settings.seed)
        folder.write(files.CALIBRATION, self.calibration.model_copy(update={"notes": notes}))


def write_gaps(folder: RunFolder, table: pd.DataFrame, parts: pd.DataFrame, honest: pd.DataFrame, seed: int) -> None:
    """`honest` has the rows of `table` that some model was not fitted to, with that model's gaps."""
    controls = honest[honest["split"] != "others"]
    findings = GapFindings(
        controls=controls["subject"].nunique(),
        sensitivity=sensitivity(controls, seed),
        confounds=list(gap_confounds(controls, parts)),
        visits=list(visit_findings(honest, seed)),
    )
    folder.write(files.FINDINGS, findings)
    folder.write_bytes(files.PARTS, to_tsv(table[["subject"]].join(parts.round(5))))
    folder.write_bytes(files.PREDICTIONS, to_tsv(table))
