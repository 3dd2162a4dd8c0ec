import numpy as np
import pytest

from tools.anatomy.regions import Region
from tools.gaps import likeness

REGIONS = [Region(name=f"r{n}", side="left" if n < 20 else "right") for n in range(40)]
LOADINGS = np.random.default_rng(0).normal(size=(20, 6))[list(range(20)) * 2] + np.random.default_rng(1).normal(
    0, 0.5, (40, 6)
)


def scans(count, seed, noise=1.0, shared=0.0):
    rng = np.random.default_rng(seed)
    series = LOADINGS @ rng.normal(size=(count, 6, 100)) + rng.normal(0, noise, (count, 40, 100))
    return np.array([np.corrcoef(each) for each in series + rng.normal(0, shared, (count, 1, 100))])


def causes(new):
    training = scans(60, 0)
    mean = training.mean(0)
    typical = likeness.typical_of(likeness.describe(training, mean, 60))
    found = likeness.differences(likeness.describe(new, mean), typical)
    return " ".join([*found, *likeness.misplaced(new.mean(0), len(new), mean, REGIONS)])


def ordered(order):
    return lambda matrices: matrices[:, order][:, :, order]


@pytest.mark.parametrize("count", [1, 5, 30])
def test_a_noisier_site_passes(count):
    assert not causes(scans(count, 1, noise=1.4, shared=0.6))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (ordered(np.roll(np.arange(40), 1)), "another order"),
        (ordered(np.roll(np.arange(40), 20)), "left and right are swapped"),
        (ordered([1, 0, *range(2, 40)]), "is connected as"),
        (lambda matrices: matrices / 2, "another scale"),
        (lambda matrices: matrices - matrices.mean(0), "kind of connectivity"),
        (lambda matrices: matrices.clip(min=0), "no negative edge"),
        (lambda _: scans(30, 1, shared=2.0), "global signal"),
    ],
)
def test_another_order_scale_or_kind_is_named(spoil, cause):
    assert cause in causes(spoil(scans(30, 1)))


def test_scans_with_no_common_pattern_are_not_refused_for_lacking_it():
    training, new = (
        np.array([np.corrcoef(each) for each in np.random.default_rng(n).normal(size=(50, 40, 60))]) for n in (0, 1)
    )
    typical = likeness.typical_of(likeness.describe(training, training.mean(0), 50))
    assert not list(likeness.differences(likeness.describe(new, training.mean(0)), typical))
