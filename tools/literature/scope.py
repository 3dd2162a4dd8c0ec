"""Whether a study, or one of its findings, is about the people and the measurement that a topic asks about (B.5)."""

from tools.literature.validation import study_type
from tools.records.knowledge import THEME_OF, Ages, Evidence, Finding, Measure, Paper, Stage, StudyScope, Topic

ASSUMED_AGES: dict[Stage, Ages] = {"development": (0, 18), "adult": (18, 90)}
BANDS = tuple(ASSUMED_AGES.values())  # a run asks about these ages, whatever its cohort's are
CHILDHOOD_ENDS, YOUTH_ENDS, AGEING_BEGINS = 12, 30, 50
MIN_OVERLAP_YEARS = 5
OTHER_AGES = "other ages: "
FOLLOWS_PEOPLE: frozenset[Measure] = frozenset(
    {"mean_change", "individual_direction", "individual_magnitude", "interval_distance"}
)


def stage_of(topic: Topic) -> Stage:
    """The one stage that a topic asks about. Over a lifespan that is ageing, so development is never pooled with it."""
    return _stage(topic.ages)


def _stage(ages: Ages) -> Stage:
    first, last = ages
    return "development" if last <= YOUTH_ENDS or (first <= CHILDHOOD_ENDS and last < AGEING_BEGINS) else "adult"


def overlap(first: Ages, second: Ages) -> Ages | None:
    low, high = max(first[0], second[0]), min(first[1], second[1])
    return (low, high) if low < high else None


def band_of(ages: Ages) -> Ages:
    """The band that holds most of these years."""
    return max(BANDS, key=lambda band: min(band[1], ages[1]) - max(band[0], ages[0]))


def in_band(topic: Topic, item: Evidence) -> bool:
    """A prior holds wherever the user says. A table's row, like a study, is about development or about ageing."""
    shared = overlap(item.ages, topic.ages)
    if shared is None or item.kind == "prior":
        return shared is not None
    if stage_of(topic) == "development" and band_of(topic.ages) != ASSUMED_AGES["development"]:  # such as 10-30
        return _stage(item.ages) == "development" and _share_enough(item.ages, topic.ages)
    return band_of(item.ages) == band_of(topic.ages) and _share_enough(item.ages, topic.ages)


def _share_enough(ages: Ages, asked: Ages) -> bool:
    low, high = overlap(ages, asked) or (0, 0)
    return high > low and high - low >= min(MIN_OVERLAP_YEARS, (asked[1] - asked[0]) / 2, ages[1] - ages[0])


def stated_ages(study: StudyScope, finding: Finding | None) -> Ages | None:
    return (finding.ages if finding else None) or study.ages


def corrected(study: StudyScope, paper: Paper) -> StudyScope:
    """A reader's scope, overruled where the bibliographic record knows better."""
    update: dict[str, str] = {}
    headings = {heading.lower() for heading in paper.mesh}
    if "animals" in headings and "humans" not in headings:
        update["species"] = "animal"
    if study.study_type == "primary":
        update["study_type"] = study_type(paper)
    return study.model_copy(update=update)


def scope_mismatch(topic: Topic, study: StudyScope, finding: Finding | None = None) -> str | None:
    """Why a study, or one finding of it, does not apply to the topic. What is unknown is no mismatch."""
    if study.species == "animal":
        return "an animal study"
    if study.health == "patients":
        return "a study of patients"
    if study.modality == "other":
        return "not resting-state fMRI"
    if finding and finding.measure in FOLLOWS_PEOPLE and finding.design != "longitudinal":
        return "cross-sectional, and the question is about change within people"
    reason = _age_mismatch(topic, finding.stage if finding else study.stage, stated_ages(study, finding), finding)
    return reason and OTHER_AGES + reason


def _age_mismatch(topic: Topic, stage: Stage | None, ages: Ages | None, finding: Finding | None) -> str | None:
    first, last = topic.ages
    about_age = THEME_OF[topic.measure] != "retest_stability"
    if stage and stage != stage_of(topic) and (about_age or (finding and not ages)):
        return "about development, not ageing" if stage == "development" else "about ageing, not development"
    if ages:
        if not _share_enough(ages, topic.ages):
            return f"ages {ages[0]:g}-{ages[1]:g} share too little with {first:g}-{last:g}"
    elif finding and stage == "adult" and (last < AGEING_BEGINS or not overlap(ASSUMED_AGES[stage], topic.ages)):
        return f"adults of unstated age, which counts only for ages that reach {AGEING_BEGINS}"
    elif finding and stage == "development" and first > CHILDHOOD_ENDS:
        return f"children of unstated age, which counts only for ages that start by {CHILDHOOD_ENDS}"
    return None
