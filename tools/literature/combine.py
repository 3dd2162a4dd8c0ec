"""From evidence to a knowledge record (Eq. 41), by weighing it. Pure, so a veto can recompute it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, get_args

from tools.literature import weigh
from tools.literature.scope import overlap
from tools.literature.votes import CountingRules, Vote, votes
from tools.records.knowledge import (
    PARTIAL,
    Ages,
    Bounds,
    Design,
    Direction,
    Evidence,
    EvidenceScope,
    KnowledgeRecord,
    Shape,
    Side,
    SourceKind,
    Status,
    Topic,
)


class _Verdict(NamedTuple):
    status: Status
    reason: str
    direction: Direction | None = None
    confidence: float = 0.0
    scope: EvidenceScope | None = None
    basis: tuple[SourceKind, ...] = ("paper",)
    bounds: Bounds | None = None


_DEFAULT_RULES = CountingRules()
_DESIGNS: tuple[Design, ...] = ("cross-sectional", "longitudinal")
_SIDES: tuple[Side | None, ...] = (None, "left", "right")
_CLAIMS: dict[Direction, Status] = {
    "decrease": "directional",
    "increase": "directional",
    "null": "null",
    "unspecified": "relevant",
}
_WORDS = {"null": "no effect", "mixed": "both ways", "unspecified": "an effect without a sign"}
_SHAPES = {"u": "a U", "inverted_u": "an inverted U"}
_SOURCES = {
    "primary": ("primary study", "primary studies"),
    "meta-analysis": ("meta-analysis", "meta-analyses"),
    "table": ("table of effects", "tables of effects"),
    "review": ("review", "reviews"),
}
_MOST_CONFIDENT = 0.99  # the model of the evidence is itself no surer


def combine(
    topic: Topic, question: str, evidence: Iterable[Evidence], rules: CountingRules = _DEFAULT_RULES
) -> KnowledgeRecord:
    """The record that `evidence` supports. The order of the evidence does not matter."""
    ordered = tuple(sorted(set(evidence), key=lambda item: (len(item.pmid), item.pmid, item.model_dump_json())))
    # Any other measure itself says whether people were scanned again.
    verdict = (_by_design if topic.measure == "connectivity" else _weigh)(topic, ordered, rules)
    shape = _shape(votes([item for item in ordered if item.shape], rules), rules)
    curve = [f"The studies that fit a curve agree on {_SHAPES[shape]}, which gives no sign."] if shape else []
    verdict = verdict._replace(reason=" ".join([verdict.reason, *curve, *_left_out(ordered)]))
    if prior := next((item for item in ordered if item.kind == "prior" and not item.set_aside), None):
        verdict = _with_prior(topic, verdict, prior, others=len(ordered) > 1)
    tables = votes([item for item in ordered if item.kind == "table"], rules)
    return KnowledgeRecord.model_validate(
        {
            "topic": topic,
            "question": question,
            "evidence": ordered,
            "shape": shape,
            "size": weigh.pooled(vote.size for vote in tables if vote.size and vote.side is None),
            "out_of_scope": verdict.status == "insufficient" and any(item.set_aside for item in ordered),
            **verdict._asdict(),
        }
    )


def without(record: KnowledgeRecord, pmids: Collection[str], rules: CountingRules = _DEFAULT_RULES) -> KnowledgeRecord:
    """The record as it stands once some sources are vetoed or held out. An outage stays an outage."""
    return reweighed(record, [item for item in record.evidence if item.pmid not in pmids], rules)


def reweighed(record: KnowledgeRecord, evidence: Sequence[Evidence], rules: CountingRules) -> KnowledgeRecord:
    """The same question, answered from other evidence."""
    if record.status == "unavailable" or tuple(evidence) == record.evidence:
        return record.model_copy(update={"evidence": tuple(evidence)})
    return combine(record.topic, record.question, evidence, rules)


def _by_design(topic: Topic, evidence: Sequence[Evidence], rules: CountingRules) -> _Verdict:
    """Differences between people and change within people are weighed apart, and the former speaks first."""
    if not any(item.design == "longitudinal" for item in evidence):
        return _weigh(topic, evidence, rules)
    across, within = (_weigh(topic, [item for item in evidence if item.design == d], rules) for d in _DESIGNS)
    lead = within if across.status == "insufficient" else across
    scope = lead.scope
    if scope and lead is across and (within.status, within.direction) == (lead.status, lead.direction):
        scope = scope.model_copy(update={"designs": _DESIGNS})
    return lead._replace(reason=f"Cross-sectional: {across.reason} Longitudinal: {within.reason}", scope=scope)


def _weigh(topic: Topic, evidence: Sequence[Evidence], rules: CountingRules) -> _Verdict:
    """Of the claims that most of the weight agrees with, the best supported one that passes every check."""
    cast = votes(evidence, rules)
    tally, basis = _tally(cast), _kinds(cast)
    if sum(vote.studies(rules) for vote in cast) < rules.min_studies:
        needed = f"{rules.min_studies} independent studies are needed, or one of {rules.large_study:,} people"
        return _Verdict("insufficient", f"{tally}; {needed}.", basis=basis)
    likelihoods = [vote.log_likelihood(rules) for vote in cast]
    agreed = {claim: weigh.support(claim, likelihoods) for claim in _CLAIMS if _agreed(claim, cast, rules)}
    if not agreed:
        return _Verdict("mixed", f"{tally}; they do not agree.{_split_by_gsr(cast)}", basis=basis)
    doubts = []
    for claim in sorted(agreed, key=lambda claim: (claim == "unspecified", -agreed[claim].bayes_factor)):
        backers = [vote for vote in cast if backs(vote, claim)]
        scope = _scope(topic, backers, rules)
        if doubt := _doubt(claim, backers, agreed[claim], scope, rules):
            doubts.append(doubt)
            continue
        status, confidence = _CLAIMS[claim], round(min(agreed[claim].probability, _MOST_CONFIDENT), 4)
        direction = claim if status == "directional" else None
        return _Verdict(status, f"{tally}.", direction, confidence, scope, _kinds(backers))
    return _Verdict("insufficient", f"{tally}; {doubts[0]}.", basis=basis)


def backs(vote: Vote, claim: Direction) -> bool:
    return vote.direction != "null" if claim == "unspecified" else vote.direction == claim


def _opposes(vote: Vote, claim: Direction) -> bool:
    """A result without a sign opposes no sign. Nor does a table that leans that way, short of significance."""
    if vote.size and vote.direction == "null" and claim in ("increase", "decrease"):
        return vote.size.effect * (1 if claim == "increase" else -1) <= vote.size.se
    return not backs(vote, claim) and (claim == "null" or vote.direction != "unspecified")


def _agreed(claim: Direction, cast: Sequence[Vote], rules: CountingRules) -> bool:
    """A null opposes an effect as far as it had the power to find one."""
    directions = {vote.direction for vote in cast}
    signs_conflict = "mixed" in directions or {"increase", "decrease"} <= directions
    if claim == "unspecified" and (signs_conflict or claim not in directions):
        return False
    backing = sum(vote.weight for vote in cast if backs(vote, claim))
    opposing = sum(
        vote.weight * (weigh.power(vote.n) if vote.direction == "null" else 1) for vote in cast if _opposes(vote, claim)
    )
    return backing > 0 and backing >= rules.agreement * (backing + opposing) - 1e-9


def _doubt(
    claim: Direction, backers: Sequence[Vote], found: weigh.Support, scope: EvidenceScope | None, rules: CountingRules
) -> str | None:
    """What keeps a claim from standing, although the sources agree on it."""
    studies = [vote for vote in backers if vote.studies(rules)]
    people = round(sum(vote.n * vote.share for vote in studies))
    if sum(vote.studies(rules) for vote in studies) < rules.min_studies:
        return f"no {rules.min_studies} of them find the same"
    if all(vote.evidence.differs for vote in studies):
        return "none that finds it measured connectivity as it is measured here"
    if claim == "null" and weigh.power(people) < rules.power:
        chance = f"a {weigh.power(people):.0%} chance of finding a correlation of {weigh.MODEST_EFFECT}"
        return f"a null needs power, and there was only {chance}"
    if people < rules.fewest_people:
        return f"{people} people in all are too few"
    if found.bayes_factor < rules.bayes_factor:
        return f"that is too weak (Bayes factor {found.bayes_factor:.1f}, and {rules.bayes_factor:g} is needed)"
    return None if scope else f"no {rules.min_studies} of them cover the same ages and side"


def _scope(topic: Topic, backers: Sequence[Vote], rules: CountingRules) -> EvidenceScope | None:
    for side in _SIDES:
        studies = [vote for vote in backers if vote.side in (None, side) and vote.studies(rules)]
        ranges = [vote.ages for vote in studies for _ in range(vote.studies(rules))]
        if ages := _shared_ages(topic.ages, ranges, rules.min_studies):
            return EvidenceScope(
                ages=ages,
                ages_assumed=any(vote.evidence.ages_assumed for vote in studies),
                designs=tuple(sorted({vote.evidence.design for vote in studies})),
                side=side,
            )
    return None


def _shared_ages(asked: Ages, ranges: Sequence[Ages], studies: int) -> Ages | None:
    """The longest stretch of the asked ages in which every age is covered by enough studies."""
    cuts = sorted({age for ages in (asked, *ranges) for age in ages if asked[0] <= age <= asked[1]})
    stretches: list[Ages] = []
    for low, high in pairwise(cuts):
        if sum(first <= low and high <= last for first, last in ranges) >= studies:
            stretches.append((stretches.pop()[0] if stretches and stretches[-1][1] == low else low, high))
    return max(stretches, key=lambda ages: ages[1] - ages[0], default=None)


def _with_prior(topic: Topic, found: _Verdict, prior: Evidence, others: bool) -> _Verdict:
    """The user's claim is the answer, unless studies or tables settle a connection the other way."""
    status = _CLAIMS[prior.direction]
    direction = prior.direction if status == "directional" else None
    agrees = (found.status, found.direction) == (status, direction)
    agrees |= "relevant" in (status, found.status) and "null" not in (status, found.status)
    ages = overlap(prior.ages, topic.ages) or topic.ages
    # Papers on the other measures describe what models do, and the user says what this one should.
    if topic.measure == "connectivity" and found.scope and overlap(found.scope.ages, ages) and not agrees:
        reason = f"The user's own claim conflicts with the other evidence. {found.reason}"
        return _Verdict("mixed", reason, basis=(*found.basis, "prior"))
    reason = "The user's own claim, which is not a study." + f" Other evidence: {found.reason}" * others
    scope = EvidenceScope(ages=ages, designs=_DESIGNS)
    return _Verdict(status, reason, direction, prior.precision, scope, ("prior",), prior.bounds)


def _shape(curves: Sequence[Vote], rules: CountingRules) -> Shape | None:
    for shape in get_args(Shape):
        backers = [vote for vote in curves if vote.shape == shape]
        agreed = sum(vote.weight for vote in backers) >= rules.agreement * sum(vote.weight for vote in curves)
        if agreed and sum(vote.studies(rules) for vote in backers) >= rules.min_studies:
            return shape
    return None


def _kinds(cast: Sequence[Vote]) -> tuple[SourceKind, ...]:
    return tuple(sorted({vote.evidence.kind for vote in cast})) or ("paper",)


def _tally(cast: Sequence[Vote]) -> str:
    """Such as "3 primary studies (decrease: 2, no effect: 1) and 1 table of effects (decrease: 1)"."""
    parts = []
    for source, (one, many) in _SOURCES.items():
        if counts := Counter(vote.direction for vote in cast if vote.source == source):
            found = ", ".join(f"{_WORDS.get(way, way)}: {count}" for way, count in sorted(counts.items()))
            parts.append(f"{counts.total()} {one if counts.total() == 1 else many} ({found})")
    return " and ".join(parts) or "No primary study"


def _left_out(evidence: Sequence[Evidence]) -> list[str]:
    """A sentence for each reason for which sources have no vote."""
    reasons = {item.pmid: item.set_aside or PARTIAL for item in evidence if item.set_aside or item.partial}
    counted = {item.pmid for item in evidence if not (item.set_aside or item.partial)}
    counts = Counter(reason for pmid, reason in reasons.items() if pmid not in counted)
    return [f"Not counted: {count} {reason}." for reason, count in counts.items()]


def _split_by_gsr(cast: Sequence[Vote]) -> str:
    sides = [{vote.direction for vote in cast if vote.evidence.gsr is regressed} for regressed in (True, False)]
    if all(sides) and sides[0].isdisjoint(sides[1]):
        return " Those with and without global signal regression differ: --gsr or --no-gsr says which is yours."
    return ""
