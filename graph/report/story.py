"""One record's story, as titled paragraphs. The terminal and the report tell it in the same words."""

from collections.abc import Iterator

from graph.report.phrases import IMPOSED, interval, number, relation
from tools.records.explanation import Association, Explanation
from tools.records.revision import Gate, LoopRecord, Movement, Probe, Review, Trial

Section = tuple[str, list[str]]


def before_literature(record: LoopRecord) -> Iterator[Section]:
    if record.explanation:
        yield "What the model does", list(_explanation(record.explanation))


def after_literature(record: LoopRecord) -> Iterator[Section]:
    if match := record.alignment:
        scope = (
            f"Ages {match.ages[0]:g}-{match.ages[1]:g}, {match.subjects} training subjects, applicability "
            f"{match.applicability:.2f}. There the relation is {relation(match.relation)}."
        )
        yield "Scope match", [scope, *_association(match.association), *match.notes]
    if record.admissible:
        lines = [f"Admissible: {record.admissible}. Confidence {number(record.confidence)}."]
        if nearest := record.projection:
            lines.append(
                f"The nearest such relation is {relation(nearest.target)}, {nearest.gap:.2f} seed spreads away."
            )
        yield "Revision", lines
    if record.probe:
        yield "Probe", list(_probe(record.probe))
    if record.review:
        yield "Review", list(_review(record.review))
    if record.gate:
        yield "Gate", list(_gate(record.gate, record.id))


def _explanation(found: Explanation) -> Iterator[str]:
    seeds = ", ".join(f"{relation(value)} {state}" for value, state in zip(found.by_seed, found.states, strict=True))
    yield f"The relation is {relation(found.relation)}. By seed: {seeds}."
    yield (
        f"Reproducibility {found.reproducibility:.2f} (support {found.support:.2f}, coverage {found.coverage:.2f}, "
        f"stability {found.stability:.2f}). Faithfulness "
        f"{'not checked' if found.faithfulness is None else number(found.faithfulness)}."
    )
    yield from _association(found.association)


def _association(found: Association | None) -> Iterator[str]:
    if found:
        adjusted = f", adjusted for {' and '.join(found.adjusted_for)}" if found.adjusted_for else ""
        bounds = interval((found.low, found.high))
        yield f"In the cohort, its correlation with age is {found.r:.2f} ({bounds}{adjusted})."


def _probe(probe: Probe) -> Iterator[str]:
    yield f"Validation MAE is {probe.parent_mae:.3f} for the parent and {probe.sham_mae:.3f} for the sham."
    for trial in probe.trials:
        yield _trial(trial) + (f" Failed: {'; '.join(trial.failures)}." if trial.failures else " Passed.")
    if probe.opposite:
        yield f"The other way: {_trial(probe.opposite)}"
    if probe.imposed:
        yield IMPOSED


def _trial(trial: Trial) -> str:
    moved = f"{_movement(trial.movement)}; " if trial.movement else ""
    reach = f", aiming at {trial.reach:.0%} of the gap" * (trial.reach < 1)
    preference = f" Against its opposite, {trial.preference}." if trial.preference else ""
    return (
        f"{trial.surrogate.replace('_', ' ').capitalize()} at budget {trial.budget:g}{reach}: {moved}"
        f"MAE {number(trial.mae, 3)}, drift {number(trial.drift)}.{preference}"
    )


def _movement(moved: Movement) -> str:
    return (
        f"{relation(moved.parent)} became {relation(moved.revised)} (sham {relation(moved.sham)}), "
        f"closing {moved.closure:.0%} of the gap"
    )


def _review(review: Review) -> Iterator[str]:
    if review.decision:
        yield f"The user's decision: {review.decision}. {review.note}".strip()
    if review.vetoed_papers:
        yield f"The user vetoed these papers: {', '.join(review.vetoed_papers)}."
        if review.note and not review.decision:
            yield review.note


def _gate(gate: Gate, record: str) -> Iterator[str]:
    yield (
        f"Validation MAE went from {gate.parent_mae:.3f} to {number(gate.mae, 3)} (sham {gate.sham_mae:.3f}, limit "
        f"{gate.mae_limit:.3f}; paired change {interval(gate.mae_change)}). Off-target drift {number(gate.drift)}."
    )
    for target in gate.targets:
        if target.record == record:
            yield f"{_movement(target.movement)}."
            if target.pattern:
                yield "Its Haufe pattern went from {:+.2f} to {:+.2f}.".format(*target.pattern)
    if gate.change:
        yield str(gate.change)
    if others := [target.record for target in gate.targets if target.record != record]:
        yield f"It was trained together with {', '.join(others)}."
