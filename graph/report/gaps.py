"""What is found about the gaps, in words, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping

from graph.report.phrases import interval
from tools.records.gaps import Effect, Estimate, GapFindings, GroupComparison, PairEffect
from tools.records.summary import Scores

ALPHA = 0.05
CONFOUNDS = {"site": ("site", "site_only"), "mean_fd": ("motion", "motion_only")}


def confound_sentences(findings: GapFindings | None, scores: Mapping[str, Scores]) -> Iterator[str]:
    """`scores` are those on the test split, or pooled over folds. A run with distorted gaps has no `findings`."""
    if (model := scores["refined"]).within_site_r is not None:
        yield (
            f"Within sites, predicted age correlates {model.within_site_r:z.2f} with true age "
            f"(95%: {interval(model.within_site_r_interval)}), against {model.pcc or 0:z.2f} over all sites."
        )
    shares = {confound.name: confound for confound in findings.confounds} if findings else {}
    for column, (label, baseline) in CONFOUNDS.items():
        parts = []
        if baseline in scores:
            parts.append(f"alone predicts age with an error of {scores[baseline].mae:.2f} years")
        if found := shares.get(column):
            gap = (
                "the uncorrected brain-age gap (brain age minus true age)"
                if column == next(iter(shares))
                else "that gap"
            )
            parts.append(f"explains {found.share:.0%} of {gap}, {p_value(found.p)}")
        if parts:
            yield f"{label.capitalize()} {', and '.join(parts)}."


def finding_sentences(findings: GapFindings) -> Iterator[str]:
    for confound in findings.confounds:
        pairs = "; ".join(f"{each.pair} ({each.share:.0%})" for each in confound.families[:3])
        yield (
            f"{CONFOUNDS[confound.name][0].capitalize()} explains {confound.share:.0%} of the uncorrected gap in "
            f"{confound.people} people ({p_value(confound.p)})."
            + (f" It is carried most by: {pairs}." if pairs else "")
        )
    if findings.sensitivity:
        yield sensitivity_sentence(findings.sensitivity)
    yield from visit_sentences(findings)


def visit_sentences(findings: GapFindings | None) -> Iterator[str]:
    for each in findings.visits if findings else ():
        found = {
            "Test-retest reliability of the corrected gap (ICC)": each.reliability,
            "Its change, in years a year": each.gap_change,
            "Change in brain age, in years a year": each.mean_change,
            "Share who look older at the next visit": each.temporal_direction,
            "Mean absolute error of the change, in years": each.change_error,
        }
        yield (
            f"Repeat scans{f' in {each.group}' if each.group else ''}: {each.pairs} pairs of {each.people} people, "
            f"{each.mean_years_apart:.1f} years apart on average. "
            + " ".join(f"{name}: {estimate(value)}." for name, value in found.items() if value)
        )


def sensitivity_sentence(slope: Estimate) -> str:
    return f"Within sites, a year of age adds {estimate(slope)} years of brain age. Gaps are in years of brain age."


def effect_title(result: GroupComparison, effect: Effect) -> str:
    return f"{effect.name} minus {result.reference}" if result.reference else f"For each unit of {effect.name}"


def effect_sentence(result: GroupComparison, effect: Effect) -> str:
    against = f" against {result.reference_n}" if result.reference else ""
    size = "Cohen's d" if result.reference else "standardised slope"
    corrected = f", q = {effect.q:.2g}" if len(result.groups) > 1 else ""
    return (
        f"{effect_title(result, effect)}: {years(effect)}, {p_value(effect.p)}{corrected}, "
        f"{size} {effect.effect_size:+.2f}, in {effect.n} people{against}."
    )


def change_sentence(result: GroupComparison, effect: Effect) -> str:
    return (
        f"Change from the first visit to the last. {effect_title(result, effect)}: {years(effect)}, "
        f"{p_value(effect.p)}, in {effect.n} people."
    )


def clear_pairs(effect: Effect) -> list[PairEffect]:
    return [pair for pair in effect.pairs if pair.q < ALPHA]


def pairs_sentence(effect: Effect) -> str:
    total, rest = sum(pair.difference for pair in effect.pairs), round(effect.unassigned or 0, 2)
    return (
        f"{len(clear_pairs(effect))} of {len(effect.pairs)} network pairs differ at a false discovery rate of 5%. "
        f"All pairs add up to {signed(total)} years{f', and {signed(rest)} belongs to no pair' * bool(rest)}."
    )


def years(effect: Effect | PairEffect) -> str:
    return f"{signed(effect.difference)} years (95%: {signed(effect.low)} to {signed(effect.high)})"


def signed(value: float) -> str:
    """A slope for each point of a score can be far below a hundredth of a year."""
    return f"{value:+.2f}" if abs(value) >= 0.1 else f"{value:+#.2g}"


def estimate(found: Estimate) -> str:
    return f"{found.value:.2f} (95%: {interval(found.interval)})"


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"
