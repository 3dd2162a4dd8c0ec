"""A cohort's own age effects by pair of terms, as a table that holds no individual."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from model.cohort.cohort import Cohort
from model.edges import edge_numbers, to_edges
from model.errors import InputError
from model.predictors.encoders import Tangent
from model.scans import Scans, mean_matrix
from model.settings import ModelSettings
from tools.analyses.association import adjustment_of
from tools.anatomy.families import Family, families, system_families
from tools.anatomy.regions import understand_regions
from tools.literature.scope import BANDS
from tools.records.base import content_id
from tools.records.knowledge import Ages
from tools.sources.labels import other_end

FEWEST_PEOPLE = 30  # in a band, beyond one for each site and for motion
END_GROUP = 5  # the ages that a row spans are the means of this many people at each end, and so nobody's own
MOST_LEVERAGE = 0.5  # the share of a slope's information that may come from one person


def cohort_effects(cohort: Cohort) -> pd.DataFrame:
    """A row for each band and family: the slope of its mean connectivity on age, within sites and given motion."""
    regions = understand_regions(cohort.regions.to_dict("records"))
    found = [*system_families(regions), *families(regions)]
    if not found:
        raise InputError("No region's label was recognised, so there is no pair of terms. `check` lists the labels.")
    scans = Scans.of(cohort, mean_matrix(cohort))
    tangent = Tangent(len(cohort.regions), ModelSettings().shrinkage)
    tangent.fit(scans.matrices, scans.baseline)
    averaging = _averaging(found, len(cohort.regions))
    gain = to_edges(tangent.gain).clamp(min=1e-12)
    means = [
        averaging @ edges.numpy().T for edges in (to_edges(scans.matrices), to_edges(tangent(scans.matrices)) / gain)
    ]
    pairs = pd.DataFrame(
        {"a": [family.a for family in found], "b": [other_end(family.a, family.b) for family in found]}
    )
    bands = [pairs.assign(**columns) for band in BANDS if (columns := _band(scans, band, *means))]
    if not bands:
        raise InputError(
            f"Too few people to share: a table needs {FEWEST_PEOPLE} children or {FEWEST_PEOPLE} adults, beyond one a "
            f"site, whose ages vary within sites and not in one person alone. This cohort has "
            f"{cohort.scans['subject'].nunique()} people in all."
        )
    return pd.concat(bands, ignore_index=True).dropna(ignore_index=True)


def digest(cohort: Cohort) -> str:
    """Two hashes, of the people and of the scans. Either marks the cohort, in any order and under any file name."""
    people = sorted(f"{subject} {age:.2f}" for subject, age in zip(cohort.scans["subject"], cohort.ages, strict=True))
    scans = (
        np.sort(np.nan_to_num(matrix).astype(np.float32), axis=None).astype(np.float16) for matrix in cohort.matrices
    )
    return (
        f"{content_id(*people)}-{content_id(*sorted(hashlib.sha1((scan + 0).tobytes()).hexdigest() for scan in scans))}"
    )


def is_export_of(digests: Sequence[str], cohort: Cohort) -> bool:
    return bool(digests) and not {*digest(cohort).split("-")}.isdisjoint("-".join(digests).split("-"))


def _averaging(found: Sequence[Family], regions: int) -> csr_array:
    """Families x edges."""
    counts = np.array([len(family.edges) for family in found])
    edges = np.concatenate([edge_numbers(family.edges, regions) for family in found])
    weights = np.concatenate([family.weights for family in found]).astype(np.float32)
    return csr_array((weights, edges, np.r_[0, counts.cumsum()]), shape=(len(found), math.comb(regions, 2)))


def _band(scans: Scans, band: Ages, raw: np.ndarray, tangent: np.ndarray) -> dict[str, object]:
    """The columns of one band, or none if it has too few people. `raw` and `tangent` are families x scans."""
    rows = scans.within((band[0], math.nextafter(band[1], 0)))  # so that nobody is in two bands
    if len(rows) < FEWEST_PEOPLE:
        return {}
    adjustment = adjustment_of(scans, rows)
    ages = adjustment.residual(scans.ages)
    freedom, information = len(ages) - adjustment.nuisance.shape[1] - 1, ages @ ages
    if freedom + 2 < FEWEST_PEOPLE or information < 1e-6 or (ages**2).max() > MOST_LEVERAGE * information:
        return {}
    ordered = np.sort(adjustment.by_subject @ scans.ages)
    youngest, oldest = math.floor(ordered[:END_GROUP].mean()), math.ceil(ordered[-END_GROUP:].mean())
    columns: dict[str, object] = {"youngest": youngest, "oldest": oldest}
    for suffix, means in (("", raw), ("_tangent", tangent)):
        values = adjustment.residual(means.T.astype(np.float64))
        slopes = ages @ values / information
        spread = np.sqrt(np.square(values - np.outer(ages, slopes)).sum(0) / freedom)
        spread[spread < 1e-7] = np.nan  # a family that no scan has
        columns[f"effect{suffix}"] = (slopes * (oldest - youngest) / spread).round(3)
        columns[f"se{suffix}"] = round((oldest - youngest) / math.sqrt(information), 4)
    return columns | {"sd_tangent": [float(f"{each:.3g}") for each in spread], "n": len(ages)}
