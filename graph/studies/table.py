"""A study's table, as numbers: means over repeats, and paired differences from one row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from graph.studies.scoring import Result, Results
from tools.evaluate.intervals import bootstrap_interval

HEADINGS = {
    "mae": "MAE",
    "pcc": "PCC",
    "within_site_r": "Within-site r",
    "confirmation": "Confirmation",
    "faithfulness": "Faithfulness",
    "csr": "CSR",
    "aea": "AEA",
    "csr_guiding": "CSR (guiding)",
    "aea_guiding": "AEA (guiding)",
    "progress_all_targets": "Progress (Table 7)",
    "progress": "Progress (revisions)",
    "drift": "Drift",
    "claims": "Claims",
    "rounds": "Rounds",
    "tried": "Tried",
    "promoted": "Promoted",
    "wrong": "Wrong",
    "parent_mae": "Parent MAE",
    "sham_mae": "Sham MAE",
    "site_centred_mae": "Site-centred MAE",
    "twin_mae": "Twin MAE",
    "gap_closed": "Gap closed",
    "mae_ratio": "MAE / parent",
} | {name: name.upper() for name in ("ntgc", "tip", "notc", "mocr", "trs", "ppr", "dpr")}
COUNTS = frozenset({"claims", "rounds", "tried", "promoted", "wrong"})
PAIRED_COLUMNS = ("method", "minus", "metric", "over", "n", "difference", "low", "high")


@dataclass(frozen=True)
class Table:
    title: str
    rows: Mapping[str, str]  # each row's title
    columns: Sequence[str]
    results: Results
    reference: str  # the row that the others are paired with
    note: str = ""
    overlap: float | None = None  # of the repeats, where it is not that of the usual split. See `paired`.
    prefix: str = ""  # of its files' names, where a study has a second table

    def values(self, row: str, metric: str) -> np.ndarray:
        """One for each repeat, with NaN where it is undefined."""
        return np.array([result.metrics.get(metric) for result in self.results[row]], dtype=float)

    def summary(self) -> pd.DataFrame:
        """A row a method. `_n` counts the repeats in which a metric is defined."""
        lines = []
        for row, title in self.rows.items():
            line: dict[str, object] = {"method": title}
            for metric in self.columns:
                values = pd.Series(self.values(row, metric))
                line |= {metric: values.mean(), f"{metric}_sd": values.std(), f"{metric}_n": values.count()}
            lines.append(line)
        return pd.DataFrame(lines, index=list(self.rows))

    def paired(self, overlap: float | None) -> pd.DataFrame:
        """95% intervals of each row minus the reference.

        `overlap` is test subjects over training subjects, or None where each repeat has a cohort of its own.
        """
        lines = []
        for row in (row for row in self.rows if row != self.reference):
            pair = self.rows[row], self.rows[self.reference]
            for metric in (metric for metric in self.columns if metric not in COUNTS):
                differences = self.values(row, metric) - self.values(self.reference, metric)
                if len(defined := differences[np.isfinite(differences)]):
                    lines.append((*pair, metric, "repeats", len(defined), *over_repeats(defined, overlap or 0.0)))
            if "mae" in self.columns:
                found = over_subjects(self.results[row], self.results[self.reference], overlap is not None)
                lines.append((*pair, "mae", "subjects", *found))
        return pd.DataFrame(lines, columns=PAIRED_COLUMNS)


def over_repeats(differences: np.ndarray, overlap: float) -> tuple[float, float, float]:
    """A t interval, widened as by Nadeau and Bengio (2003), since splits of one cohort are not independent."""
    count, mean = len(differences), float(differences.mean())
    if count < 2:
        return mean, np.nan, np.nan
    half = stats.t.ppf(0.975, count - 1) * differences.std(ddof=1) * (1 / count + overlap) ** 0.5
    return mean, mean - half, mean + half


def over_subjects(
    first: Sequence[Result], second: Sequence[Result], one_cohort: bool
) -> tuple[int, float, float, float]:
    """A bootstrap of the difference in MAE. A person who is tested in several repeats is still one person."""
    people, differences = [], []
    for number, (own, other) in enumerate(zip(first, second, strict=True)):
        for subject, errors in own.errors.items():
            people += [subject if one_cohort else f"{number} {subject}"] * len(errors)
            differences += list(np.subtract(errors, other.errors[subject]))
    interval = bootstrap_interval(np.array(differences), np.array(people), seed=0) or (np.nan, np.nan)
    return len(set(people)), float(np.mean(differences)), *interval
