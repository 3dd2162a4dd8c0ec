"""How far age goes with site and with motion, either of which a model could learn in its place."""

from dataclasses import dataclass

import pandas as pd
from scipy.special import betainc  # scipy.stats takes longer to import than a cohort to read

WORTH_A_WARNING = 0.05  # of the variance in age


@dataclass(frozen=True)
class Confound:
    variable: str
    subjects: int
    variance_explained: float
    p: float
    correlation: float | None = None

    @property
    def matters(self) -> bool:
        return self.p < 0.05 and self.variance_explained >= WORTH_A_WARNING


def age_confounds(scans: pd.DataFrame) -> list[Confound]:
    """Over each person's first scan, so that repeat visits do not count as independent."""
    found = []
    for variable, measure in (("site", _by_site), ("mean_fd", _by_motion)):
        if variable in scans:
            people = scans.dropna(subset=["age", variable]).drop_duplicates("subject")
            spare = len(people) - (people[variable].nunique() if variable == "site" else 2)
            if spare > 1 and people[variable].nunique() > 1 and people["age"].nunique() > 1:
                found.append(measure(people))
    return found


def _by_site(people: pd.DataFrame) -> Confound:
    """One-way ANOVA. The share is adjusted R squared, since many small sites explain some variance by chance."""
    ages, sites = people["age"], people["site"].nunique()
    within = float(
        ((ages - ages.groupby(people["site"]).transform("mean")) ** 2).sum() / ((ages - ages.mean()) ** 2).sum()
    )
    between_df, within_df = sites - 1, len(people) - sites
    p = float(betainc(within_df / 2, between_df / 2, min(within, 1)))
    return Confound("site", len(people), max(0.0, 1 - within * (len(people) - 1) / within_df), p)


def _by_motion(people: pd.DataFrame) -> Confound:
    r = people["age"].corr(people["mean_fd"])
    p = betainc(len(people) / 2 - 1, 0.5, max(0, 1 - r**2))
    return Confound("mean_fd", len(people), float(r**2), float(p), float(r))
