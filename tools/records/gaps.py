"""What is found about brain-age gaps. Every interval is a 95% one."""

from tools.records.base import Record
from tools.records.summary import Range


class Typical(Record):
    """One measure of a scan, over the training scans. Outliers move neither number."""

    median: float
    sd: float


class Estimate(Record):
    value: float
    interval: Range | None


class Carrier(Record):
    """A pair of networks whose part of the gap goes with a confound."""

    pair: str
    share: float  # of the confound's effect on the gap
    q: float  # the false discovery rate, over all pairs


class GapConfound(Record):
    """How much of the controls' uncorrected gap goes with site or motion, beyond age and chance."""

    name: str
    people: int
    share: float
    p: float
    families: tuple[Carrier, ...]


class Visits(Record):
    """One group's repeat scans. Change needs time between the scans, and reliability does not."""

    group: str | None
    people: int
    pairs: int
    mean_years_apart: float
    reliability: Estimate | None  # the intraclass correlation of the corrected gap
    gap_change: Estimate | None = None  # of the corrected gap, in years a year
    mean_change: Estimate | None = None  # of brain age, in years a year
    temporal_direction: Estimate | None = None  # the share who look older at their next visit
    change_error: Estimate | None = None  # the mean absolute error of the change in brain age, in years


class GapFindings(Record):
    """gaps.json: what every run finds about its gaps, on people whom the model was not fitted to."""

    controls: int
    sensitivity: Estimate | None  # years of brain age for a year of age, within sites
    confounds: tuple[GapConfound, ...]
    visits: tuple[Visits, ...]


class PairEffect(Record):
    """The part of a difference that lies in the edges between two networks, in years."""

    pair: str
    difference: float
    low: float
    high: float
    p: float
    q: float  # the false discovery rate, over all pairs


class Effect(Record):
    """A group less the reference, in years; or, for a column of numbers, the years for each of its units."""

    name: str
    n: int  # people
    scans: int
    difference: float
    low: float
    high: float
    p: float
    q: float  # the false discovery rate, over the groups
    effect_size: float  # in residual SDs of the gap; for numbers, for each SD of the column
    pairs: tuple[PairEffect, ...] = ()  # by p
    unassigned: float | None = None  # what the pairs leave of the difference, as the model is not linear in edges


class GroupComparison(Record):
    column: str
    reference: str | None  # None for a column of numbers
    reference_n: int | None
    formula: str  # of the same regression, for statsmodels
    method: str
    groups: tuple[Effect, ...]
    changes: tuple[Effect, ...] = ()  # the same, for the change in the gap from a person's first visit to their last
    sensitivity: Estimate | None = None
    invented: bool = False
    figure: str | None = None  # its path
    notes: tuple[str, ...] = ()
