import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tools.gaps.confounds import gap_confounds, sensitivity
from tools.gaps.groups import Question, compare_gaps
from tools.gaps.visits import visit_findings


def compared(table, parts=None):
    return compare_gaps(Question.of(table, "group", "control"), table[[]] if parts is None else parts)


def labelled(table, chance, seed=0):
    return table.assign(group=np.where(np.random.default_rng([seed, 1]).random(len(table)) < chance, "ill", "control"))


def twice(table, years=2.0, noise=1.0):
    later = table.assign(
        age=table["age"] + years, gap=table["gap"] + np.random.default_rng(2).normal(0, noise, len(table))
    )
    return pd.concat([table, later], ignore_index=True)


def test_it_equals_the_regression_by_hand(people):
    table = labelled(people(), 0.4)
    result = compared(table)
    fit, (effect,) = smf.ols(result.formula, table).fit(cov_type="HC3", use_t=True), result.groups
    assert effect.difference == pytest.approx(fit.params.iloc[1])
    assert (effect.low, effect.high, effect.p) == pytest.approx(
        (*fit.conf_int().iloc[1], fit.pvalues.iloc[1]), abs=3e-3
    )
    assert effect.effect_size == pytest.approx(effect.difference / fit.scale**0.5)


def test_the_interval_covers_the_truth_in_a_small_old_group_of_a_few_sites(people):
    covered = []
    for seed in range(40):
        table = people(200, seed)
        table = labelled(table, 0.5 * (table["age"] > 55), seed)
        (effect,) = compared(table.assign(gap=table["gap"] + 3 * (table["group"] == "ill"))).groups
        covered.append(effect.low < 3 < effect.high)
    assert sum(covered) >= 36


def test_a_group_too_small_to_compare_costs_the_others_no_covariate(people):
    table = labelled(people(), 0.4)
    stray = table[:2].assign(subject=["x", "y"], group="phantom", site=None)
    assert compared(pd.concat([table, stray], ignore_index=True)).groups == compared(table).groups


def test_repeat_scans_and_relatives_are_not_more_people(people):
    table = labelled(people(80), 0.5)
    once = compared(table).groups[0]
    for repeated in (twice(table, 0, 0), twice(table, 0, 0).assign(family=list(range(80)) * 2, subject=range(160))):
        (effect,) = compared(repeated).groups
        assert (effect.low, effect.high) == pytest.approx((once.low, once.high), abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_one_scan_that_is_listed_twice_changes_nothing(people, seed):
    table = labelled(people(60, seed), 0.5)
    (again,) = compared(pd.concat([table, table[:1]], ignore_index=True)).groups
    assert again.difference == pytest.approx(compared(table).groups[0].difference, abs=0.01)


def test_visits_equal_a_mixed_model_and_show_who_changes_faster(people):
    table = twice(labelled(people(120), 0.5))[:-40]
    table.loc[(table.index >= 120) & (table["group"] == "ill"), "gap"] += 2
    result = compared(table)
    fit = smf.mixedlm(result.formula, table, groups=table["subject"]).fit()
    assert result.groups[0].difference == pytest.approx(fit.params.iloc[1], abs=0.01)
    assert result.changes[0].low < 2 < result.changes[0].high < 3


def test_only_the_pair_that_differs_is_found_and_the_parts_add_up(people):
    table = labelled(people(), 0.5)
    parts = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 20)), columns=[f"pair {n}" for n in range(20)])
    parts["pair 7"] += table["group"] == "ill"
    (effect,) = compared(table.assign(gap=parts.sum(axis=1)), parts).groups
    assert [pair.pair for pair in effect.pairs if pair.q < 0.05] == ["pair 7"] and abs(effect.unassigned) < 1e-9


def test_a_confound_is_found_with_the_pair_that_carries_it_and_not_when_shuffled(people):
    table = people()
    parts = pd.DataFrame({"carrier": table["gap"], "other": np.random.default_rng(0).normal(size=400)})
    site, motion = gap_confounds(table, parts)
    assert site.share > 0.3 > motion.share > 0.01 and [each.pair for each in site.families] == ["carrier"]
    shuffled = table.assign(**table[["site", "mean_fd"]].sample(frac=1, random_state=0).reset_index(drop=True))
    assert all(each.share < 0.02 and not each.families for each in gap_confounds(shuffled, parts))
    assert sensitivity(table.assign(gap=-0.6 * table["age"] + 9 * (table["site"] == "d")), 0).value == pytest.approx(
        0.4
    )


def test_thirty_pairs_give_change_and_reliability_with_intervals(people):
    table = twice(people(30).assign(gap=np.random.default_rng(0).normal(0, 3, 30)))
    table.loc[30:, "gap"] += 1
    (found,) = visit_findings(table.assign(gap_corrected=table["gap"]), 0)
    assert found.gap_change.interval[0] < 0.5 < found.gap_change.interval[1] < 1
    assert found.mean_change.value == pytest.approx(found.gap_change.value + 1)
    assert 0.6 < found.reliability.interval[0] < found.reliability.value < 0.97
    strangers = table.assign(gap_corrected=np.random.default_rng(1).permutation(table["gap"]))
    assert next(visit_findings(strangers, 0)).reliability.interval[0] < 0
    (retest,) = visit_findings(twice(people(30), years=0).assign(gap_corrected=lambda each: each["gap"]), 0)
    assert retest.reliability and retest.gap_change is None
