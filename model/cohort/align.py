"""Putting regions in another order, by name."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from model.cohort.cohort import Cohort
from model.errors import InputError, some


def align_regions(cohort: Cohort, regions: pd.DataFrame) -> Cohort:
    """The cohort over a run's `regions`, in their order. Only regions that the run itself dropped may be left over.

    Two resolutions of one atlas share names, so having all of the run's names is not enough.
    """
    regions = regions.reset_index(drop=True)
    have, want = (list(table["name"].astype(str)) for table in (cohort.regions, regions))
    lacking = Counter(want) - Counter(have)
    if lacking or (len(have) != len(want) and _atlas_size(cohort.regions) != _atlas_size(regions)):
        problem = f"lacks {some(lacking)}" if lacking else f"also has {some(Counter(have) - Counter(want))}"
        raise InputError(
            f"The cohort's {len(have)} regions are not the run's {len(want)}: it {problem}. "
            "Extract its connectivity with the run's atlas and labels."
        )
    order = _order(cohort.regions, regions)
    if order is None:
        repeated = some(name for name, count in Counter(have).items() if count > 1)
        raise InputError(
            f"The cohort's regions are in another order than the run's, and these names repeat: {repeated}. "
            "Put them in the run's order, or give both the same coordinates."
        )
    same = np.array_equal(order, np.arange(len(have)))
    return replace(
        cohort, matrices=cohort.matrices if same else cohort.matrices[:, order[:, None], order], regions=regions
    )


def reorder(have: Sequence[Hashable], want: Sequence[Hashable]) -> np.ndarray | None:
    """Where each of `want` is in `have`; None unless each is there exactly once."""
    counts = Counter(have)
    unique = all(counts[item] == 1 for item in want) and len(set(want)) == len(want)
    return positions(have, want) if unique else None


def positions(have: Iterable[Hashable], want: Iterable[Hashable]) -> np.ndarray:
    """Where each of `want` is in `have`, or -1. Repeats are paired in order."""
    places: dict[Hashable, list[int]] = {}
    for place, item in enumerate(have):
        places.setdefault(item, []).append(place)
    return np.array([places[item].pop(0) if places.get(item) else -1 for item in want], dtype=int)


def _atlas_size(regions: pd.DataFrame) -> int:
    return int(regions["atlas_size"].iloc[0]) if "atlas_size" in regions else len(regions)


def _order(have: pd.DataFrame, want: pd.DataFrame) -> np.ndarray | None:
    """By name, with side and place to tell repeated names apart; failing that, only if the order is the same."""
    shared = [column for column in ("hemisphere", "x", "y", "z") if column in have and column in want]
    sided = ["name", *(column for column in shared if column == "hemisphere")]
    for columns in (["name"], sided, ["name", *shared]):
        if (order := reorder(_keys(have, columns), _keys(want, columns))) is not None:
            return order
    order = (
        want["position"].to_numpy(dtype=int) if len(have) != len(want) and "position" in want else np.arange(len(want))
    )
    return order if order.max() < len(have) and _keys(have.iloc[order], sided) == _keys(want, sided) else None


def _keys(regions: pd.DataFrame, columns: list[str]) -> list[tuple[str, ...]]:
    return [tuple(map(str, row)) for row in regions[columns].round(1).fillna("").to_numpy().tolist()]
