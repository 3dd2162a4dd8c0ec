"""Are these scans like those that the model was trained on? A new site is; another order, scale or kind is not.

Each tolerance lies beyond the differences between the sites of FCP and ABIDE.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.stats import median_abs_deviation

from tools.anatomy.regions import Region
from tools.records.gaps import Typical

OUTLYING_SDS = 4.5
TOLERANCES = {"pattern": 0.3, "spread": float(np.log(1.45)), "level": 0.15, "strongest": float(np.log(1.2))}
FEWEST_REORDERED = 20  # regions: with fewer, two of them can look alike by chance


def describe(matrices: np.ndarray, mean: np.ndarray, averaged: int = 0) -> pd.DataFrame:
    """A few numbers for each scan. `averaged` is the number of scans in the training `mean`, if these are among them.

    `pattern` is the slope of a scan's edges on the mean's, which noise does not lower. `spread` and `strongest` are
    logarithms.
    """
    upper = np.ravel_multi_index(np.triu_indices(len(mean), 1), mean.shape)
    centre = (filling := mean.take(upper)) - filling.mean(dtype=np.float64)
    rows, length = [], centre @ centre + 1e-12
    for matrix in matrices:
        edges = matrix.take(upper)
        edges = np.where(np.isnan(edges), filling, edges).astype(np.float64)
        others = centre - (edges - edges.mean() - centre) / (averaged - 1) if averaged > 1 else centre
        sizes = np.log([edges.std() + 1e-9, np.abs(edges).max() + 1e-9])
        rows.append(((edges * others).sum() / length, edges.mean(), *sizes, (edges < 0).mean()))
    return pd.DataFrame(rows, columns=["pattern", "level", "spread", "strongest", "negative"])


def typical_of(training: pd.DataFrame) -> dict[str, Typical]:
    return {
        name: Typical(median=values.median(), sd=median_abs_deviation(values, scale="normal"))
        for name, values in training.items()
    }


def typical_from_mean(mean: np.ndarray) -> dict[str, Typical]:
    """What the training mean alone tells of a scan, with the scatter of real cohorts."""
    edges = mean[np.triu_indices(len(mean), 1)]
    pattern = {"pattern": Typical(median=1, sd=0.17)} if edges.std() > 0.05 else {}
    return pattern | {"level": Typical(median=edges.mean(), sd=0.1)}


def outlying(scans: pd.DataFrame, training: Mapping[str, Typical]) -> pd.Series:
    """Scans that lie far outside the training scans, and further than sites differ."""
    far = pd.Series(False, scans.index)
    for name in training.keys() & TOLERANCES.keys():
        far |= (scans[name] - training[name].median).abs() > max(OUTLYING_SDS * training[name].sd, TOLERANCES[name])
    return far


def differences(scans: pd.DataFrame, training: Mapping[str, Typical]) -> Iterator[str]:
    """Each way in which the typical one of these scans is unlike the training scans, the most telling first."""
    new = scans.median()
    far = {
        name: new[name] - training[name].median
        for name in training.keys() & TOLERANCES.keys()
        if abs(new[name] - training[name].median) > TOLERANCES[name] + 3 * training[name].sd / len(scans) ** 0.5
    }
    kind = "another scale or kind of connectivity, such as partial correlation, tangent or Fisher z"
    if "spread" in far:
        yield f"their edges vary {np.exp(far['spread']):.2f} times as widely, which points to {kind}"
    if "pattern" in far:
        cause = kind if far["pattern"] > 0 else f"another order of regions than their labels say, or to {kind}"
        yield f"they show the training scans' pattern at {new['pattern']:.2f} of its strength, which points to {cause}"
    if "strongest" in far:
        yield f"their strongest edges are {np.exp(far['strongest']):.2f} times as large, which points to {kind}"
    if "level" in far:
        yield (
            f"their mean edge is {new['level']:.2f}, against {training['level'].median:.2f}, as when the global signal "
            "is regressed out of only one cohort"
        )
    usual = training.get("negative")
    if usual and not scans["negative"].any() and usual.median > 0.02 + 3 * usual.sd / len(scans) ** 0.5:
        yield f"they have no negative edge, against {usual.median:.0%}, so they are thresholded or absolute values"


def misplaced(new: np.ndarray, scans: int, mean: np.ndarray, regions: Sequence[Region]) -> Iterator[str]:
    """Orders that keep most of the pattern. `new` is the mean of some `scans`, and `mean` the training mean."""
    mirror = _mirror(regions)
    if (mirror != np.arange(len(mean))).sum() >= FEWEST_REORDERED:
        first, second = ((matrix - matrix[np.ix_(mirror, mirror)]).ravel() for matrix in (new, mean))
        if first @ second < -0.4 * np.linalg.norm(first) * np.linalg.norm(second):
            yield "their asymmetry is the reverse of the training scans', so left and right are swapped"
    if len(mean) >= FEWEST_REORDERED:
        alike = _profiles(new) @ _profiles(mean).T
        places, order = linear_sum_assignment(alike, maximize=True)
        gain = alike[places, order] - alike.diagonal()
        if ((gain > 0.15 + 3 / scans) & (alike[places, order] > 0.6)).sum() > 1:
            worst = int(gain.argmax())
            yield (
                f"what is labelled {regions[worst].name} is connected as {regions[order[worst]].name} was in training, "
                "so the regions are in another order than their labels say"
            )


def _mirror(regions: Sequence[Region]) -> np.ndarray:
    """Each region's partner in the other hemisphere, or itself where it has none."""
    sides: dict[tuple[str | None, str | None], dict[str | None, list[int]]] = {}
    for index, region in enumerate(regions):
        sides.setdefault((region.term, region.network), {}).setdefault(region.side, []).append(index)
    mirror = np.arange(len(regions))
    for each in sides.values():
        if len(left := each.get("left", [])) == len(right := each.get("right", [])):
            mirror[left + right] = right + left
    return mirror


def _profiles(matrix: np.ndarray) -> np.ndarray:
    """Each region's edges, scaled so that a dot product is a correlation. Its own entry counts as its strongest."""
    diagonal = np.eye(len(matrix), dtype=bool)
    rows = np.where(diagonal, np.where(diagonal, -1, matrix).max(1, keepdims=True), matrix)
    rows = rows - rows.mean(1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)
