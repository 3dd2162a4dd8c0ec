"""The knowledge side (appendix B): papers, findings, questions and answers. No field describes a model."""

from typing import Literal

from tools.records.base import Record, content_id

PARTIAL = "on only some of these connections, or on their number"

Theme = Literal["age_effect", "prediction_bias", "longitudinal_change", "retest_stability", "representation"]
Measure = Literal[
    "connectivity",  # resting connectivity between `a` and `b`, as age rises
    "gap_vs_age",  # predicted minus true age, as age rises: "decrease" is regression to the mean
    "mean_change",  # the group's average predicted age, from one visit to the next
    "individual_direction",  # predicted age in most single people, from one visit to the next
    "individual_magnitude",  # the size of one person's predicted change, as the interval grows
    "connectivity_reliability",  # test-retest agreement of connectivity; "increase" means above chance, here and below
    "prediction_reliability",  # test-retest agreement of predicted age
    "gap_reliability",  # test-retest agreement of the age-corrected gap
    "fingerprint",  # a person's scans resemble each other more than other people's
    "age_distance",  # the dissimilarity of two people's patterns, as their age difference grows
    "interval_distance",  # the dissimilarity of one person's patterns, as the interval grows
    "model_agreement",  # agreement of the representations that independently trained models learn
    "site_reliance",  # the share of the predictions' variance that site explains, given age. Only a prior answers it.
    "motion_reliance",  # the same for head motion
]
THEME_OF: dict[Measure, Theme] = {
    "connectivity": "age_effect",
    "gap_vs_age": "prediction_bias",
    "mean_change": "longitudinal_change",
    "individual_direction": "longitudinal_change",
    "individual_magnitude": "longitudinal_change",
    "connectivity_reliability": "retest_stability",
    "prediction_reliability": "retest_stability",
    "gap_reliability": "retest_stability",
    "fingerprint": "retest_stability",
    "age_distance": "representation",
    "interval_distance": "representation",
    "model_agreement": "representation",
}

Direction = Literal["decrease", "increase", "null", "mixed", "unspecified"]
Status = Literal["directional", "relevant", "null", "mixed", "insufficient", "unavailable"]
Stage = Literal["adult", "development"]
Design = Literal["cross-sectional", "longitudinal"]
Side = Literal["left", "right"]
StudyType = Literal["primary", "review", "meta-analysis"]
Species = Literal["human", "animal", "unknown"]
Health = Literal["healthy", "patients", "both", "unknown"]
Modality = Literal["resting_fmri", "other", "unknown"]
Method = Literal["correlation", "partial_correlation", "ica", "other"]  # how connectivity was estimated
SourceKind = Literal["paper", "table", "prior"]
Shape = Literal["u", "inverted_u"]  # of a curve over age, whose direction is "mixed"
Section = Literal["methods", "results", "table", "discussion"]
Ages = tuple[float, float]
Bounds = tuple[float, float]


class Passage(Record):
    """A few sentences of a full text, or a few rows of a table with tabs between the cells."""

    section: Section
    heading: str = ""  # the nearest heading, or a table's caption
    text: str


class Paper(Record):
    """One bibliographic record. `None` means that the source did not say."""

    pmid: str
    title: str
    abstract: str | None = None
    year: int | None = None
    journal: str | None = None
    volume: str | None = None
    issue: str | None = None
    pages: str | None = None
    doi: str | None = None
    authors: tuple[str, ...] = ()
    mesh: tuple[str, ...] = ()
    publication_types: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # links such as RetractionIn, ExpressionOfConcernIn and ErratumIn
    passages: tuple[Passage, ...] = ()  # chosen from its full text for a reader, and never stored

    def __hash__(self) -> int:
        return hash(self.pmid)  # papers key many caches, and hashing every field would be most of the agent's time


class StudyScope(Record):
    """A reader's first answer: whom and what a paper studied."""

    species: Species = "unknown"
    health: Health = "unknown"
    modality: Modality = "unknown"
    stage: Stage | None = None
    ages: Ages | None = None
    design: Design | None = None
    n: int | None = None
    study_type: StudyType = "primary"
    dataset: str | None = None  # a named cohort, such as Cam-CAN, as the paper writes it
    gsr: bool | None = None  # whether the global signal was regressed out
    method: Method | None = None


class Finding(Record):
    """A result that a paper reports as its own, pointing at the sentences that state it."""

    measure: Measure = "connectivity"
    a: str | None = None
    b: str | None = None
    direction: Direction
    stage: Stage
    design: Design = "cross-sectional"
    side: Side | None = None  # set only where the text limits the result to one hemisphere
    ages: Ages | None = None
    sentences: tuple[int, ...]  # numbered from 0, which is the title
    n: int | None = None  # where it differs from the study's
    shape: Shape | None = None
    quote: str | None = None  # from a full text, whose other sentences are not stored
    section: str | None = None  # where that quote stands


class Topic(Record):
    """A neutral question (Eq. 39). For connectivity, `b = None` asks about `a` with the rest of the brain."""

    measure: Measure = "connectivity"
    a: str | None = None
    b: str | None = None
    ages: Ages

    @property
    def id(self) -> str:
        return content_id(self.model_dump_json())

    @property
    def order(self) -> tuple[str, str, str]:
        """Topics are asked in this order, which says nothing about a model."""
        return (self.measure, self.a or "", self.b or "")


class Size(Record):
    """The change in connectivity from the first of `ages` to the last, in residual SDs, with its standard error."""

    effect: float
    se: float
    ages: Ages
    tangent: float | None = None  # the same change in tangent space, where a table gives it
    tangent_se: float | None = None
    tangent_sd: float | None = None  # the residual SD that `tangent` is counted in

    @property
    def years(self) -> float:
        return self.ages[1] - self.ages[0]


class Evidence(Record):
    """What one source says of a topic: a paper's verified finding, a table's row, or a claim of the user's."""

    pmid: str  # or table:FILE, or prior:N
    quote: str  # a paper's own words, a row's numbers, or the user's reason
    title: str
    year: int | None = None
    measure: Measure = "connectivity"
    direction: Direction
    design: Design = "cross-sectional"
    study_type: StudyType = "primary"
    side: Side | None = None
    ages: Ages
    ages_assumed: bool = False
    n: int | None = None
    partial: bool = False  # it is on only some of these connections, or on their number, so it gives no sign
    precision: float = 0.8  # of the reader that found it, or how sure the user is of a prior
    shape: Shape | None = None
    kind: SourceKind = "paper"
    section: str | None = None  # of a full text; None is the title and abstract
    dataset: str | None = None
    gsr: bool | None = None
    method: Method | None = None
    size: Size | None = None  # a table's
    bounds: Bounds | None = None  # a prior's
    differs: str | None = None  # how its method differs from the cohort's, for which it counts less
    set_aside: str | None = None  # why it does not count for this cohort at all


class EvidenceScope(Record):
    """Where the evidence behind a record's status holds (Omega^K in Eq. 41)."""

    ages: Ages
    ages_assumed: bool = False
    designs: tuple[Design, ...] = ("cross-sectional",)
    side: Side | None = None


class KnowledgeRecord(Record):
    """The agent's whole output (Eq. 41). It states what the literature says, and never a target."""

    topic: Topic
    question: str
    status: Status
    direction: Literal["decrease", "increase"] | None = None
    confidence: float = 0.0
    reason: str
    scope: EvidenceScope | None = None
    evidence: tuple[Evidence, ...] = ()
    out_of_scope: bool = False  # it is insufficient, while several papers on it were dropped for their ages
    shape: Shape | None = None  # where the studies agree on a curve, which bounds no sign
    basis: tuple[SourceKind, ...] = ("paper",)  # the kinds of source that the status rests on
    size: Size | None = None  # pooled over the tables in scope, whatever the status
    bounds: Bounds | None = None  # from a prior: in the measure's own unit, or a connection's correlation with age
    # For a table as a whole: the change a year in each of the atlas's families, as given and in tangent space.
    pattern: tuple[tuple[float, float] | None, ...] | None = None
