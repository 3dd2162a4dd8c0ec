"""The four questions of the first screen and of the terminal's summary, answered in words that need no paper.

A difference is claimed only where its 95% interval excludes zero.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from graph.report import gaps, phrases
from graph.report.contents import Contents
from graph.report.networks import Check, checks
from graph.report.phrases import MODELS, counted, interval
from tools.records.revision import LoopRecord, Outcome
from tools.records.summary import STOPPED_BECAUSE, Agreement, Difference, Scores

Reading = Literal["better", "worse", "unclear"]
BASELINES = ("mean", "site_only", "motion_only", "ridge", "tangent_ridge")
MOST_LISTED = 2
LEFT_BECAUSE: dict[Outcome, str] = {
    "vetoed": "the user vetoed",
    "cohort_disagrees": "the cohort's own data contradict",
    "low_confidence": "the evidence is too uncertain for",
    "below_resolution": "the difference is too small in",
    "probe_failed": "a trial failed for",
    "already_failed": "a trial failed for",
    "rejected": "validation failed for",
}
TRUST = {
    "confirmation": ("Confirmation", "The share of the most important connections that a second fit finds again."),
    "faithfulness": (
        "Faithfulness",
        "How far changing those connections moves the second fit's prediction as claimed.",
    ),
    "csr": ("Claim support (CSR)", "The share of the most important connections on which an age effect is reported."),
    "aea": ("Evidence alignment (AEA)", "How far importance lies on the connections with a reported age effect."),
    "progress": ("Progress", "The share of the revisions' targets that improved, in the test people."),
    "drift": ("Drift", "How much else changed, from 0 (nothing) to 1."),
}


class Line(NamedTuple):
    text: str
    record: str | None = None
    sources: tuple[str, ...] = ()
    tag: str = ""


class Answer(NamedTuple):
    name: str
    question: str
    verdict: str
    reading: Reading
    lines: list[Line]


class Comparison(NamedTuple):
    name: str
    scores: Scores
    difference: Difference | None  # the result minus this model; runs of format 1 kept only some
    reading: Reading


class Trust(NamedTuple):
    name: str
    before: float | None
    now: float | None
    floor: float | None
    meaning: str


def answers(run: Contents, found: Sequence[Check]) -> list[Answer]:
    return [_accuracy(run), _confounds(run), _evidence(run, found), _refinement(run)]


def headline(run: Contents) -> tuple[str, list[str]]:
    """A title, and the sentences under it."""
    if not run.scores:
        if run.paused:
            return "This run is waiting for your review", ["Fill in its decisions.toml, and go on with run --resume."]
        return "This run has not finished", ["Unless it is still running, go on with run --resume."]
    result, split, user = run.scores["refined"], run.manifest.settings.split, run.manifest.settings.model.user
    who = counted(run.people_tested, "person", "people") + (f" of the {split.controls} group" if split.controls else "")
    where = " at sites that" if split.by == "site" else " whom"
    lines = [
        f"That is the mean absolute error in {who}{where} the model never saw"
        + f", over {len(run.folds)} folds" * bool(run.folds)
        + (f" (95% interval: {interval(result.mae_interval)})." if result.mae_interval else ".")
        + (f" The model is the user's own ({', '.join(dict.fromkeys(user.kinds))})." if user else "")
    ]
    if isinstance(run.compared, tuple):
        lines += [
            f"Adjusted brain-age gap, {gaps.effect_sentence(run.compared.result, each)}"
            for each in run.compared.result.groups[:3]
        ]
    if run.distorted:
        lines.append("Its brain-age gaps come from an earlier release, and are distorted.")
    if failed := _without_signal(run):
        lines.append(f"In {failed} of {len(run.folds)} folds it did no better than chance." * (failed < len(run.parts)))
    chance = "The model predicts age no better than chance: its error is" * (failed == len(run.parts))
    return f"{chance or 'The model predicts age with an error of'} {result.mae:.2f} years", list(filter(None, lines))


def comparisons(run: Contents) -> list[Comparison]:
    """Each baseline, the strongest first. Our linear model is itself a tangent-space ridge, and no rival to one."""
    rival = "parent_without_graph" in run.scores or run.manifest.settings.model.user
    names = [name for name in BASELINES if name in run.scores and (rival or name != "tangent_ridge")]
    found = [Comparison(name, run.scores[name], each := run.differences.get(name), reading(each)) for name in names]
    return sorted(found, key=lambda each: each.scores.mae)


def reading(difference: Difference | None) -> Reading:
    low, high = (difference and difference.interval) or (0.0, 0.0)
    return "better" if high < 0 else "worse" if low > 0 else "unclear"


def _accuracy(run: Contents) -> Answer:
    name, question = "good", "Is the model good?"
    if not (found := comparisons(run)):
        why = "These folds kept no baseline." if run.scores else "The test people are used only at the end of the run."
        return Answer(name, question, "Not known" + " yet" * (not run.scores), "unclear", [Line(why)])
    best, label = found[0], MODELS[found[0].name].lower()
    verdicts = {"better": "Better than", "worse": "Worse than", "unclear": "Not clearly better than"}
    verdict = verdicts[best.reading] if best.difference and best.difference.interval else "Not tested against"
    text = f"Its error is {run.scores['refined'].mae:.2f} years, against {best.scores.mae:.2f} for {label}"
    text += f" (difference {_difference(best.difference)})." if best.difference else "."
    return Answer(name, question, f"{verdict} the strongest baseline, {label}", best.reading, [Line(text)])


def _confounds(run: Contents) -> Answer:
    name, question = "ageing", "Is it ageing, or site and motion?"
    if not run.scores:
        return Answer(name, question, "Not known yet", "unclear", [])
    lines = [Line(text) for text in gaps.confound_sentences(run.gaps, run.scores)]
    if run.gaps is None:
        return Answer(name, question, "This run did not test it", "unclear", lines)
    result, known = run.scores["refined"], {each.name for each in run.gaps.confounds}
    if unknown := [label for column, (label, _) in gaps.CONFOUNDS.items() if column not in known]:
        lines.append(Line(f"Not tested: {' and '.join(unknown)}, which the cohort lacks or has too little of."))
    if not known:
        return Answer(name, question, "This cohort cannot tell", "unclear", lines)
    shown = " and ".join(gaps.CONFOUNDS[each.name][0] for each in run.gaps.confounds if each.p < gaps.ALPHA)
    tracks = result.within_site_r_interval if "site" in known else result.pcc_interval
    where = " within sites" * ("site" in known)
    if not tracks or tracks[0] <= 0:
        return Answer(name, question, f"It does not clearly follow age{where}", "worse", lines)
    if shown:
        return Answer(name, question, f"Both: it follows age{where}, but also depends on {shown}", "unclear", lines)
    tested = " or ".join(gaps.CONFOUNDS[each.name][0] for each in run.gaps.confounds)
    return Answer(
        name, question, f"It follows age{where}, and its errors do not clearly follow {tested}", "better", lines
    )


def _evidence(run: Contents, found: Sequence[Check]) -> Answer:
    name, question = "known", "Does it agree with what is known?"
    knowledge = run.parts[0].knowledge
    if not knowledge:
        why = "Nothing has been asked yet" if not run.scores else "No evidence was consulted"
        return Answer(name, question, why, "unclear", [])
    failed = sum(known.status == "unavailable" for known in knowledge)
    silent = len(knowledge) - failed - len({check.known.topic for check in found})
    some = "any" if silent == len(knowledge) else f"{silent:,}"
    rest = f"The evidence gives no direction for {some} of the {len(knowledge):,} questions asked."
    rest += f" Another {failed:,} could not be asked." * bool(failed)
    if not found:
        return Answer(
            name, question, "No single point is settled enough to compare", "unclear", [*_pattern(run), Line(rest)]
        )
    examples = [[check for check in found if check.stance == stance] for stance in ("disagrees", "agrees")]
    listed = [*examples[0][: MOST_LISTED - bool(examples[1])], *examples[1]][:MOST_LISTED]
    notes = []
    if unclear := sum(check.stance == "unclear" for check in found):
        notes.append(f"On {unclear}{' more' * (unclear < len(found))}, it is not clear either way.")
    if against := sum(check.weighed_against for check in found):
        notes.append(f"On {against} where it agrees, the effect of those connections alone goes the other way.")
    if run.changed:
        notes.append(
            f"It was refined on this evidence; before that, it {_tally(checks(run.unrefined), 'agreed', 'disagreed')}."
        )
    pattern = _pattern_agreement(run)
    doubt = ", which may be chance" if pattern and listed and pattern.r <= pattern.chance else ""
    lines = [*_pattern(run), *(check_line(check, run) for check in listed), Line(" ".join([*notes, rest]))]
    return Answer(name, question, f"It {_tally(found, 'agrees', 'disagrees')}{doubt}", "unclear", lines)


def _tally(found: Sequence[Check], agrees: str, disagrees: str) -> str:
    count = Counter(check.stance for check in found)
    if not (count["agrees"] or count["disagrees"]):
        return f"neither clearly {agrees} nor {disagrees} on any point"
    return f"{agrees} on {counted(count['agrees'], 'point')} and {disagrees} on {count['disagrees'] or 'none'}"


def check_line(check: Check, run: Contents) -> Line:
    assert check.record
    slight = check.known.status == "null" and check.stance == "agrees"
    does = phrases.model_does(check.record.variable, check.value, run.manifest.age_spread, slight)
    if check.record.aligned.relation != check.record.explained.relation:
        does += " at ages {:g}-{:g}".format(*check.record.aligned.ages)
    text = f"{does}, {'but' if check.stance == 'disagrees' else 'and'} {phrases.evidence_says(check.known)}."
    return Line(text, check.link, phrases.backing(check.known).agreeing, check.stance.capitalize())


def _pattern(run: Contents) -> Iterator[Line]:
    if found := _pattern_agreement(run):
        when = " in the average fold" * bool(run.folds) + ", before refinement," * run.changed
        yield Line(
            f"Over {found.families} sets of connections together, the model{when} "
            f"{'matches' if found.r > found.chance else 'does not clearly match'} the evidence better than chance "
            f"(r = {found.r:z.2f}; chance reaches {found.chance:.2f})."
        )


def _pattern_agreement(run: Contents) -> Agreement | None:
    """Of the model before refinement, which the evidence has not shaped. Over folds, the mean."""
    found = [each for part in run.parts if part.summary and (each := part.summary.test["parent"].pattern_agreement)]
    means = {name: fmean(getattr(each, name) for each in found) for name in ("r", "chance") if found}
    return found[0].model_copy(update=means) if found else None


def _refinement(run: Contents) -> Answer:
    name, question = "changed", "What did refinement change, and did it help?"
    lines, rest = change_lines(run), [*_vetoes(run), *_gate_check(run)]
    revisions = counted(len(lines), "revision")
    rest[:0] = ["Each revision's values are from the validation people."] * bool(lines)
    if more := lines[MOST_LISTED:]:
        rest.insert(
            0, f"{counted(len(more), 'more revision is', 'more revisions are')} in the report, under Refinement."
        )
    lines, notes = lines[:MOST_LISTED], [Line(" ".join(rest))] * bool(rest)
    if not run.scores:
        return Answer(name, question, f"{revisions} so far" if lines else "Nothing yet", "unclear", [*lines, *notes])
    if not run.changed:
        why = [Line(text) for text in dict.fromkeys(why_stopped(part) for part in run.parts)]
        return Answer(name, question, "Nothing was changed", "unclear", [*why[:MOST_LISTED], *notes])
    found, sham = reading(run.differences["parent"]), run.differences.get("sham")
    verdict = {
        "better": f"{revisions} made it more accurate"
        + ", but not clearly more than retraining alone" * (sham is not None and reading(sham) != "better"),
        "worse": f"{revisions} made it less accurate",
        "unclear": f"{revisions}, with no clear change in accuracy",
    }[found]
    effect = (
        f"The error went from {run.scores['parent'].mae:.2f} to {run.scores['refined'].mae:.2f} years "
        f"(difference {_difference(run.differences['parent'])})."
    )
    if run.summary and (change := run.summary.change) and not run.manifest.settings.model.user:
        moved = change.predictions
        effect += (
            f" A typical prediction moved by {moved.moved:.2f} years; refitting alone moves it by "
            f"{moved.seed_spread:.2f}."
        )
    return Answer(name, question, verdict, found, [Line(effect), *lines, *notes])


def change_lines(run: Contents) -> list[Line]:
    """Each revision in the result. Over folds each comes once, the most frequent first."""
    made: dict[object, list[tuple[Contents, LoopRecord]]] = {}
    for part in run.parts:
        for record in part.changes:
            made.setdefault((record.variable, record.known.topic) if run.folds else record.id, []).append(
                (part, record)
            )
    lines = []
    for (part, record), *others in sorted(made.values(), key=len, reverse=True):
        folds = {part.prefix, *(each.prefix for each, _ in others)}
        often = f"Made in {len(folds)} of {len(run.folds)} folds." if run.folds else None
        text = " ".join(filter(None, (phrases.change(record, part.manifest.age_spread), often, part.overruled(record))))
        lines.append(
            Line(text, part.prefix + record.id, phrases.backing(record.known).agreeing, phrases.verdict_tag(record))
        )
    return lines


def why_stopped(run: Contents) -> str:
    """Of a finished run that is no set of folds."""
    assert run.summary
    reason = run.summary.stop_reason
    if reason == "max_loops" and not run.loops:
        return "No refinement was asked for."
    left = {each.variable: each.outcome for each in run.records if each.loop == len(run.loops)}
    counts = Counter(LEFT_BECAUSE[outcome] for outcome in left.values() if outcome in LEFT_BECAUSE)
    text = STOPPED_BECAUSE[reason]
    if reason in ("nothing_actionable", "no_promotion") and counts:
        causes = phrases.listed([f"{cause} {count}" for cause, count in counts.most_common()])
        text += f" Of {counted(counts.total(), 'possible revision')}, {causes}."
    elif reason == "nothing_actionable":
        text = f"No settled evidence calls for a {'further ' * bool(run.changes)}change."
    if any(loop.promoted and loop.loop > run.last_loop for loop in run.loops):
        text += " Later revisions were dropped, as together they cost too much accuracy."
    return text


def trust(run: Contents) -> Iterator[Trust]:
    """The measures of explanations that this run has. Over folds, each is the mean."""
    summaries = [part.summary for part in run.parts if part.summary]

    def mean(model: str, measure: str) -> float | None:
        values = [value for each in summaries if (value := getattr(each.test[model], measure, None)) is not None]
        return fmean(values) if values else None

    for measure, (name, meaning) in TRUST.items():
        if (now := mean("refined", measure)) is not None:
            floor = mean("parent", f"{measure}_floor")
            if measure in ("confirmation", "faithfulness") and floor is None:
                meaning += " Here both fits shared their people, so even a model of shuffled ages would score high."
            if measure in ("csr", "aea") and any(each.circular for each in summaries):
                rest = phrases.number(mean("refined", f"{measure}_untargeted"))
                meaning += (
                    f" It is circular, since that evidence guided training. Without the revised connections: {rest}."
                )
            yield Trust(name, mean("parent", measure), now, floor, meaning)


def _vetoes(run: Contents) -> Iterator[str]:
    if run.vetoed_revisions or run.vetoed_papers:
        papers = ", ".join(map(phrases.source, sorted(run.vetoed_papers)))
        revisions = run.vetoed_revisions and counted(len(run.vetoed_revisions), "revision")
        yield f"The user vetoed {' and '.join(filter(None, (revisions or '', papers)))}."


def _gate_check(run: Contents) -> Iterator[str]:
    if trials := [each for part in run.parts if part.summary and (each := part.summary.gate_null_trials)]:
        tried, passed = sum(each.tried for each in trials), sum(each.promoted for each in trials)
        yield (f"Of {tried} arbitrary revisions, tried as a control, {passed or 'none'} passed.")


def _without_signal(run: Contents) -> int:
    return sum(bool(part.summary and part.summary.stop_reason == "no_signal") for part in run.parts)


def _difference(found: Difference) -> str:
    return f"{found.mae:+z.2f}; 95%: {interval(found.interval)}" if found.interval else f"{found.mae:+z.2f}"
