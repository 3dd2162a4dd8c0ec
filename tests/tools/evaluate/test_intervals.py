import numpy as np
import pandas as pd
import pytest

from tools.evaluate.accuracy import accuracy, paired_difference
from tools.evaluate.intervals import bootstrap_interval, statistic_interval
from tools.evaluate.prediction import pcc

VALUES = np.random.default_rng(0).normal(size=400)
PEOPLE = np.arange(400)


def test_a_subjects_scans_are_drawn_together():
    assert bootstrap_interval(np.tile([0.0, 2.0], 5), np.repeat(list("abcde"), 2), seed=0) == (1, 1)


def test_independent_scans_give_the_normal_interval():
    reach = 1.96 * VALUES.std() / 20
    expected = (VALUES.mean() - reach, VALUES.mean() + reach)
    assert bootstrap_interval(VALUES, PEOPLE, seed=1) == pytest.approx(expected, abs=0.01)


def test_repeating_each_scan_does_not_narrow_the_interval():
    repeated = bootstrap_interval(np.tile(VALUES, 3), np.tile(PEOPLE, 3), seed=1)
    assert repeated == pytest.approx(bootstrap_interval(VALUES, PEOPLE, seed=1))


def test_both_routes_agree_on_a_mean():
    subjects = np.random.default_rng(2).integers(150, size=400)
    general = statistic_interval(lambda rows: VALUES[rows].mean(), subjects, seed=3, resamples=450)
    assert general == pytest.approx(bootstrap_interval(VALUES, subjects, seed=3, resamples=450))


def test_a_correlation_gets_fishers_interval():
    other = VALUES + np.random.default_rng(4).normal(size=400)
    expected = np.tanh(np.arctanh(pcc(VALUES, other)) + np.array([-1.96, 1.96]) / np.sqrt(397))
    interval = statistic_interval(lambda rows: pcc(VALUES[rows], other[rows]), PEOPLE, seed=5, resamples=500)
    assert interval == pytest.approx(tuple(expected), abs=0.015)


def test_no_interval_for_four_subjects_or_an_undefined_statistic():
    assert bootstrap_interval(VALUES, PEOPLE % 4, seed=0) is None
    assert statistic_interval(lambda rows: 1.0, PEOPLE % 4, seed=0) is None
    assert statistic_interval(lambda rows: pcc(np.ones(400)[rows], VALUES[rows]), PEOPLE, 0, resamples=20) is None


def test_under_a_split_by_site_the_interval_holds_for_other_sites():
    rng, sites = np.random.default_rng(0), np.arange(120) % 4
    scans, covered = pd.DataFrame({"subject": range(120), "age": 30.0, "site": sites}), {True: 0, False: 0}
    for _ in range(60):
        predicted = 40 + rng.normal(0, 2, 4)[sites] + rng.normal(size=(1, 120))
        for by_site in covered:
            low, high = paired_difference(predicted, np.full((1, 120), 30), scans, 0, by_site).interval
            covered[by_site] += low < 10 < high
    assert covered[True] >= 54 and covered[False] < 30
    assert paired_difference(predicted, predicted, scans.assign(site="one"), 0, by_site=True).interval is None


def test_knowing_the_site_gives_no_correlation_within_sites():
    rng, sites = np.random.default_rng(0), np.arange(200) % 4
    scans = pd.DataFrame({"subject": range(200), "age": 20 + 10 * sites + rng.normal(0, 3, 200), "site": sites})
    scores = accuracy(20 + 10 * sites + rng.normal(size=(1, 200)), scans, 0)
    assert scores.pcc > 0.9 and scores.within_site_r_interval[0] < 0 < scores.within_site_r_interval[1]
