import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.gaps.least_squares import left_out_shifts
from tools.gaps.norm import corrected


def test_new_controls_have_no_gap_left_in_any_band_or_site_and_even_centiles(people):
    new = people(4000, seed=1)
    found, band = corrected(new, people(2000)), pd.cut(new["age"], [0, 20, 45, 65, 99])
    for groups in (band, new["site"], new["sex"], new["mean_fd"] > 0.2):
        assert (
            found["gap_corrected"].groupby(groups).mean().abs().max() < 0.5 < np.ptp(new["gap"].groupby(groups).mean())
        )
    assert list((~found["centile"].between(10, 90)).groupby(band).mean()) == pytest.approx([0.2] * 4, abs=0.06)


def test_a_control_has_no_part_in_their_own_correction_nor_in_a_relatives(people):
    table = people(60).assign(family=np.arange(60) // 2)
    before = corrected(table, table)["gap_corrected"]
    table.loc[0, "gap"] += 1
    change = corrected(table, table)["gap_corrected"] - before
    assert list(change[:2]) == pytest.approx([1, 0], abs=0.01) and change[2:].abs().max() > 0.05


@given(st.integers(0, 10**6))
def test_leaving_out_equals_refitting(seed):
    rng = np.random.default_rng(seed)
    design, outcome, units = (
        rng.normal(size=(20, 3)),
        rng.normal(size=(20, 2)),
        pd.factorize(rng.integers(9, size=20))[0],
    )
    whole = np.linalg.lstsq(design, outcome)[0]
    shifts = left_out_shifts(design, np.linalg.inv(design.T @ design), outcome - design @ whole, units)
    for unit, shift in enumerate(shifts):
        np.testing.assert_allclose(
            whole - shift, np.linalg.lstsq(design[units != unit], outcome[units != unit])[0], atol=1e-8
        )


def test_what_is_unknown_is_not_adjusted_for(people):
    new = people(4, seed=1).assign(site=["A", "new", None, "b"], mean_fd=[0.1, 0.1, 0.1, None], gap=[1, 1, 1, None])
    found = corrected(new, people())
    assert list(found["adjusted_for"].fillna("")) == ["age sex site mean_fd", "age sex mean_fd", "age sex mean_fd", ""]
    assert corrected(new, people(4)).isna().all(axis=None)
    assert corrected(new, people().assign(age=30)).isna().all(axis=None)
