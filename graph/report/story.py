"""One record's story, as titled paragraphs. The terminal and the report tell it in the same words."""

from collections.abc import Iterator

from graph.report import phrases
from graph.report.measures import MEASURES, MOST_ENTRIES, Scale
from graph.report.phrases import counted, interval, number
from tools.records.admissible import AdmissibleSet, Interval, Null, Signed
from tools.records.explanation import Association, Explanation, rounded_down
from tools.records.revision import VERDICTS, Gate, LoopRecord, Movement, Probe, Review, Trial

Section = tuple[str, list[str]]
DOES, SCOPE, REVISION, PROBE, GATE = (
    "What the model does",
    "Where the evidence applies",
    "What the evidence asks for",
    "A short trial",
    "Validation",
)


def before_literature(record: LoopRecord, age_spread: float | None = None) -> Iterator[Section]:
    if record.explanation:
        meaning = [measure.meaning] if (measure := MEASURES.get(record.variable.analysis)) else []
        yield DOES, [*meaning, *_explanation(record.explanation, Scale.of(record.variable, age_spread))]


def after_literature(record: LoopRecord, age_spread: float | None = None) -> Iterator[Section]:
    scale = Scale.of(record.variable, age_spread)
    if match := record.alignment:
        scope = (
            f"In the {match.subjects} training people aged {match.ages[0]:g}-{match.ages[1]:g}, the value is "
            f"{scale(match.relation)}. The evidence applies to them with a weight of {match.applicability:.2f}."
        )
        same = record.explanation and match.association == record.explanation.association
        yield SCOPE, [scope, *_association(None if same else match.association), *match.notes]
    if record.admissible:
        lines = [
            f"It allows {_allowed(record.admissible, scale)}, with a confidence of "
            f"{rounded_down(record.confidence or 0)}."
        ]
        if (nearest := record.projection) and nearest.gap and len(nearest.target) <= MOST_ENTRIES:
            lines.append(
                f"The nearest such value is {scale(nearest.target)}, {nearest.gap:.2f} times the seeds' spread away."
            )
        yield REVISION, lines
    if record.probe:
        yield PROBE, [*_probe(record.probe, scale), *_verdict(record)]
    if record.review:
        yield "Review", list(_review(record.review))
    if record.gate:
        yield GATE, list(_gate(record, record.gate, age_spread))


def _explanation(found: Explanation, scale: Scale) -> Iterator[str]:
    seeds = f": {', '.join(map(scale.bare, found.by_seed))}" * (len(found.relation) <= MOST_ENTRIES)
    yield (
        f"In the training people, the value is {scale(found.relation)}. Of the {len(found.states)} seeds, which are "
        f"different samples of the people, {found.states.count('supporting')} agree with that{seeds}."
    )
    faithful = "was not checked" if found.faithfulness is None else f"is {rounded_down(found.faithfulness)}"
    yield (
        f"Its reproducibility over seeds is {rounded_down(found.reproducibility)}. Its faithfulness, or how well it "
        f"holds up when measured another way, {faithful}."
    )
    yield from _association(found.association)


def _association(found: Association | None) -> Iterator[str]:
    if found:
        given = phrases.listed([name.replace("mean_fd", "motion") for name in found.adjusted_for])
        bounds = interval((found.low, found.high)) + f", given {given}" * bool(given)
        yield f"In the same people, this connectivity correlates {found.r:z.2f} with true age (95%: {bounds})."


def _allowed(admissible: AdmissibleSet, scale: Scale) -> str:
    match admissible:
        case Signed():
            return f"{'at least' if admissible.sign > 0 else 'at most'} {scale((admissible.boundary,))}"
        case Interval():
            return f"{scale.bare((admissible.low,))} to {scale((admissible.high,))}"
        case Null():
            return f"{scale.bare((-admissible.bound,))} to {scale((admissible.bound,))}"
    return f"only values that are {admissible}"


def _probe(probe: Probe, scale: Scale) -> Iterator[str]:
    yield (
        f"In the validation people, the error is {probe.parent_mae:.3f} years before the trial, and "
        f"{probe.sham_mae:.3f} after retraining with no revision."
    )
    for trial in probe.trials:
        yield _trial(trial, scale) + (f" Failed: {'; '.join(trial.failures)}." if trial.failures else " Passed.")
    if probe.opposite:
        yield f"The other way: {_trial(probe.opposite, scale)}"


def _verdict(record: LoopRecord) -> Iterator[str]:
    if record.verdict:
        yield f"{phrases.verdict_tag(record)}. {VERDICTS[record.verdict]}"
    elif phrases.verdict_tag(record):
        yield f"{phrases.verdict_tag(record)}. The opposite revision would have kept the accuracy too."


def _trial(trial: Trial, scale: Scale) -> str:
    moved = f"{_movement(trial.movement, scale)}; " if trial.movement else ""
    reach = f", aiming at {trial.reach:.0%} of the way" * (trial.reach < 1)
    preference = f" Against its opposite, {trial.preference}." if trial.preference else ""
    return (
        f"By {trial.surrogate.replace('_', ' ')} at strength {trial.budget:g}{reach}: {moved}"
        f"error {number(trial.mae, 3)}, change elsewhere {number(trial.drift)}.{preference}"
    )


def _movement(moved: Movement, scale: Scale) -> str:
    if len(moved.parent) > MOST_ENTRIES:
        return f"the model went {moved.closure:.0%} of the way"
    return (
        f"{scale.bare(moved.parent)} became {scale(moved.revised)} ({scale.bare(moved.sham)} with no revision), "
        f"which is {moved.closure:.0%} of the way"
    )


def _review(review: Review) -> Iterator[str]:
    if review.decision:
        yield f"The user's decision: {review.decision}. {review.note}".strip()
    if review.vetoed_papers:
        yield f"The user vetoed these papers: {', '.join(review.vetoed_papers)}."
        if review.note and not review.decision:
            yield review.note


def _gate(record: LoopRecord, gate: Gate, age_spread: float | None) -> Iterator[str]:
    for target in (each for each in gate.targets if each.record == record.id):
        yield f"In the validation people, {_movement(target.movement, Scale.of(record.variable, age_spread))}."
        if record.outcome == "promoted":
            yield phrases.change(record, age_spread)
        if target.pattern:
            yield "Predicted age correlated {:+z.2f} with this connectivity before, and {:+z.2f} after.".format(
                *target.pattern
            )
    yield (
        f"Their error went from {gate.parent_mae:.3f} to {number(gate.mae, 3)} years (95% interval of the change: "
        f"{interval(gate.mae_change)}), against {gate.sham_mae:.3f} with no revision and a limit of "
        f"{gate.mae_limit:.3f}. The change elsewhere in the model was {number(gate.drift)}, from 0 (none) to 1."
    )
    if gate.repair:
        yield "It went over the limit, but predicts better within sites: what it lost was a shortcut through site."
    if gate.change:
        yield str(gate.change)
    if others := [target.record for target in gate.targets if target.record != record.id]:
        yield f"It was trained together with {counted(len(others), 'other revision')}: {', '.join(others)}."
