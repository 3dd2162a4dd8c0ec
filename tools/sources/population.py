"""The people and the preprocessing that evidence is weighed for. None of this reaches the agent."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from model.cohort.settings import CohortSettings, Connectivity
from tools.literature.scope import AGEING_BEGINS, BANDS, CHILDHOOD_ENDS, overlap
from tools.records.knowledge import Ages, Evidence, Method, Topic

OLD_AGE = 60  # evidence that reaches it is about ageing
FEWEST_YEARS = 4  # that people must span, unless the cohort or the evidence spans less than twice that
METHOD_OF: dict[Connectivity | None, Method] = {"partial": "partial_correlation", "tangent": "other"}


def people_covered(ages: np.ndarray, subjects: np.ndarray, evidence: Ages, assumed: bool = False) -> int:
    """How many people evidence on some ages speaks of.

    A comparison of young with old says little of the young alone, so evidence on ageing counts only those over 50.
    Likewise, evidence on children of unstated age counts only those up to 12.
    """
    inside = (ages >= evidence[0]) & (ages <= evidence[1])
    if not inside.any() or _span(ages[inside]) < min(FEWEST_YEARS, _span(ages) / 2, (evidence[1] - evidence[0]) / 2):
        return 0
    if evidence[1] >= OLD_AGE:
        inside &= ages >= AGEING_BEGINS
    elif assumed and evidence[0] < CHILDHOOD_ENDS:
        inside &= ages <= CHILDHOOD_ENDS
    return len(np.unique(subjects[inside]))


@dataclass(frozen=True, eq=False)
class Population:
    """`ages` and `subjects` have an entry for each training scan. Without them, evidence on any age counts."""

    gsr: bool | None = None
    method: Method = "correlation"
    ages: np.ndarray | None = None
    subjects: np.ndarray | None = None
    fewest: int = 1
    _covered: dict[tuple[Ages, bool], int] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        reading: CohortSettings,
        ages: np.ndarray | None = None,
        subjects: np.ndarray | None = None,
        fewest: int = 1,
    ) -> Self:
        method = METHOD_OF.get(reading.connectivity, "correlation")
        return cls(reading.global_signal_regression, method, ages, subjects, fewest)

    @property
    def bands(self) -> list[Ages]:
        """Those with enough people for an answer to be applied, the fullest first."""
        if self.ages is None or self.subjects is None:
            return list(BANDS)
        people = {band: len(set(self.subjects[(self.ages >= band[0]) & (self.ages < band[1])])) for band in BANDS}
        fullest, *others = sorted(BANDS, key=lambda band: -people[band])
        return [fullest, *(band for band in others if people[band] >= self.fewest)]

    def marked(self, topic: Topic, item: Evidence) -> Evidence:
        """The evidence, with any reason for which it counts less here, or not at all."""
        if item.kind == "prior":
            return item
        differs = set_aside = None
        if topic.measure == "connectivity" and item.method and (item.method != self.method or item.method == "other"):
            differs = f"measured by {'ICA' if item.method == 'ica' else item.method.replace('_', ' ')}"
            differs = differs.replace("other", "another method")
        if topic.measure == "connectivity" and None not in (item.gsr, self.gsr) and item.gsr != self.gsr:
            # Regression shifts every correlation, and can reverse an effect between networks.
            differs = f"{'with' if item.gsr else 'without'} global signal regression, unlike this cohort"
            differs, set_aside = (differs, None) if topic.a in (topic.b, "within_networks") else (None, differs)
        if not self._covers(overlap(item.ages, topic.ages) or topic.ages, item.ages_assumed):
            set_aside = "on ages at which this cohort has too few people"
        return item.model_copy(update={"differs": differs, "set_aside": set_aside})

    def _covers(self, ages: Ages, assumed: bool) -> bool:
        if self.ages is None or self.subjects is None:
            return True
        if (ages, assumed) not in self._covered:
            self._covered[ages, assumed] = people_covered(self.ages, self.subjects, ages, assumed)
        return self._covered[ages, assumed] >= self.fewest


def _span(ages: np.ndarray) -> float:
    """Of the middle four fifths, which no one person sets."""
    return float(np.ptp(np.percentile(ages, [10, 90])))
