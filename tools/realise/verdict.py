"""What the cohort's own data say of a revision: they prefer it to its opposite, oppose it, or are indifferent."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from tools.analyses.analysis import sign_of
from tools.analyses.association import design_matrix
from tools.analyses.catalogue import confounds_of
from tools.realise.development import TrainedModel
from tools.records.revision import LoopRecord, Preference, Verdict
from tools.settings import RealiseSettings

# The variance of a site's own error, over that of one person's. With it a site's mean counts as about three people.
SITE_VARIANCE = 0.3


def preference(sham: TrainedModel, child: TrainedModel, parent: TrainedModel | None = None) -> Preference:
    """Does the change in out-of-fold predictions track the part of age that the sham misses, within sites?

    The opposite revision changes them the other way, so one test weighs the two. Its size does not matter. But either
    would slow the sham's training on age, and so spare the model its noise. The `parent` of both takes that out.
    """
    table, predicted = _held_out(child, sham, parent or sham)
    z = partial_z(table, predicted[:, 0] - predicted[:, 1], given=predicted[:, 1:])
    return Preference(z=round(z, 3), people=table["subject"].nunique(), adjusted_for=confounds_of(table))


def effect_z(record: LoopRecord, parent: TrainedModel) -> float | None:
    """For a claim that a family changes with age: how clearly the cohort shows it, within sites, as a z score."""
    if record.variable.a is None or record.known.status == "null":
        return None
    applied = parent.held_out
    rows = applied.scans.within(record.aligned.ages)
    z = partial_z(applied.scans.table.iloc[rows], applied.connectivity(record.variable)[rows])
    if sign := sign_of(record.known):
        return round(sign * z, 3)
    return round(NormalDist().inv_cdf(np.clip(2 * NormalDist().cdf(abs(z)) - 1, 1e-12, 1 - 1e-12)), 3)  # either way


def verdict_on(record: LoopRecord, found: Preference, settings: RealiseSettings) -> Verdict | None:
    """None where the data do not settle it and the evidence is too weak to impose anything.

    Removing a shortcut improves predictions whichever sign is claimed for it. So a claimed effect must itself show in
    the cohort, and the two scores are then averaged.
    """
    if found.z < -settings.preference_z:
        return "opposed"
    effect = found.z if found.effect_z is None else found.effect_z
    if found.z > 0 and min(effect, (effect + found.z) / 2) > settings.preference_z:
        return "supported"
    return "imposed" if is_strong(record, settings) else None


def is_strong(record: LoopRecord, settings: RealiseSettings) -> bool:
    return record.known.confidence >= settings.strong_evidence


def gains_within_sites(parent: TrainedModel, child: TrainedModel, settings: RealiseSettings) -> bool:
    """Whether out-of-fold predictions follow age more closely within sites. False where there is one site."""
    table, predicted = _held_out(parent, child)
    if settings.paper or "site" not in confounds_of(table):
        return False
    was, now = np.corrcoef(adjusted(table, np.column_stack([table["age"], predicted])).T)[0, 1:]
    return bool(now > was + 1e-6)


def error_holds_in_sites(parent: TrainedModel, child: TrainedModel, settings: RealiseSettings) -> bool:
    """The guardrail on the error over people and sites or, where the data prefer the child, within sites alone."""
    table, predicted = _held_out(parent, child)
    variance = np.inf if preference(parent, child).z > settings.preference_z else SITE_VARIANCE
    errors = predicted - table["age"].to_numpy(float)[:, None]
    was, now = np.abs(_shrink_sites(table, errors - errors.mean(0), variance) + errors.mean(0)).mean(0)
    return bool(now <= (1 + settings.guardrail) * was)


def _held_out(*models: TrainedModel) -> tuple[pd.DataFrame, np.ndarray]:
    predicted = np.column_stack([model.held_out.out_of_fold for model in models])
    known = np.isfinite(predicted[:, 0])
    return models[0].held_out.scans.table[known], predicted[known]


def partial_z(
    table: pd.DataFrame, values: np.ndarray, given: np.ndarray | None = None, site_variance: float = np.inf
) -> float:
    """The z score of the correlation of values with age, given motion and `given`. A person's scans count as one."""
    ages, own = adjusted(table, np.column_stack([table["age"], values]), site_variance, given).T
    if np.linalg.norm(own) <= 1e-3 * np.linalg.norm(values - values.mean()):  # no more than a rescaling of `given`
        return 0.0
    by_person = np.bincount(pd.factorize(table["subject"])[0], ages * own)
    return float(by_person.sum() / max(np.linalg.norm(by_person), 1e-12))


def adjusted(
    table: pd.DataFrame, values: np.ndarray, site_variance: float = np.inf, given: np.ndarray | None = None
) -> np.ndarray:
    """Scans x K residuals, given motion. Site means are removed or, with a finite variance, given less weight."""
    design = design_matrix(table, tuple(name for name in confounds_of(table) if name != "site"))
    design = design if given is None else np.column_stack([design, given])
    design, values = (_shrink_sites(table, each, site_variance) for each in (design, values))
    return values - design @ np.linalg.lstsq(design, values, rcond=1e-9)[0]


def _shrink_sites(table: pd.DataFrame, values: np.ndarray, site_variance: float) -> np.ndarray:
    """The transform by which least squares becomes a model with a random intercept for each site."""
    if "site" not in confounds_of(table):
        return values
    sites = pd.factorize(table["site"], use_na_sentinel=False)[0]
    kept = (1 + np.bincount(sites)[sites, None] * site_variance) ** -0.5
    return values - (1 - kept) * pd.DataFrame(values).groupby(sites).transform("mean").to_numpy()
