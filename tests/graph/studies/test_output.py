"""Tables and paired intervals, on worked cases."""

import numpy as np
import pytest
from scipy import stats

from graph.studies.exports import grid, latex
from graph.studies.literature import is_held_out
from graph.studies.planted import COLUMNS, figures
from graph.studies.scoring import Result
from graph.studies.table import Table, over_repeats, over_subjects


def results(**metrics):
    return [Result(metrics=dict(zip(metrics, values, strict=True))) for values in zip(*metrics.values(), strict=True)]


@pytest.fixture
def table():
    found = {"a": results(pcc=[1, 2, 3], drift=[None, 0.5, None]), "b": results(pcc=[0, 0, 0], drift=[None, 0, 0])}
    return Table("Title", {"a": "A_1", "b": "B"}, ("pcc", "drift", "csr"), found, "b")


def test_an_entry_says_where_repeats_are_missing(table):
    assert grid(table)[1] == ["A_1", "2.000 ± 1.000", "0.500 (n = 1)", "-"]
    assert r"A\_1 & 2.000 $\pm$ 1.000 &" in latex(table, "20%") and r"20\%" in latex(table, "20%")


def test_only_repeats_that_define_both_rows_are_paired(table):
    paired = table.paired(None).set_index("metric")
    assert paired.n.to_dict() == {"pcc": 3, "drift": 1}
    assert paired.loc["pcc", ["low", "high"]].tolist() == pytest.approx(
        list(stats.ttest_rel([1, 2, 3], [0, 0, 0]).confidence_interval())
    )
    assert np.isnan(paired.low["drift"])


def test_splits_of_one_cohort_widen_the_interval():
    assert over_repeats(np.array([1.0, 2, 3]), 2 / 3) == pytest.approx((2, 2 - 4.3027, 2 + 4.3027), abs=1e-4)


def test_a_person_tested_in_two_repeats_counts_once():
    own = [Result(metrics={}, errors={f"s{k}": (float(k),) for k in range(20)})] * 2
    other = [Result(metrics={}, errors={f"s{k}": (0.0,) for k in reversed(range(20))})] * 2
    assert over_subjects(own, other, True) == over_subjects(own[:1], other[:1], True)
    assert over_subjects(own, other, False)[:2] == (40, 9.5)


def test_planted_figures_pool_the_seeds():
    base = dict.fromkeys(COLUMNS, (0, 0)) | {"parent_mae": (8, 6), "sham_mae": (7.5, 6), "twin_mae": (5, 5)}
    found = figures(
        {
            "true": results(**base | {"mae": (5.5, 5)}),
            "partly_wrong": results(**base | {"promoted": (3, 1), "wrong": (0, 1)}),
            "false": results(**base | {"mae": (8.5, 6.2)}),
            "empty": results(**base | {"promoted": (0, 2)}),
        },
        [0, 1],
    )
    assert (found.gap_closed, found.wrong_direction, found.empty_literature_promotions) == (0.75, 0.25, 2)
    assert found.false_literature_mae_ratio == pytest.approx(1.05)
    assert found.denominators == {"seeds": 2, "gap_closed": 2, "wrong_direction": 4}


def test_the_share_of_papers_that_is_held_out():
    fifth, half = ({k for k in range(5000) if is_held_out(f"demo:{k}", share)} for share in (0.2, 0.5))
    assert len(fifth) == pytest.approx(1000, abs=100) and fifth < half
    assert not any(is_held_out(f"demo:{k}", 0) for k in range(5000))
