"""Matching each file's columns to the regions of the label table."""

import re
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from model.cohort.align import reorder
from model.cohort.reading.files import heading, number
from model.cohort.reading.labels import SIDES
from model.cohort.reading.matrices import Square
from model.cohort.reading.records import Labels, Log
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

_STRAY_CODE = "3455"  # in C-PAC's Harvard-Oxford atlas
_BACKGROUND = re.compile(r"background|unknown|\?\?\?|.*medial.?wall.*", re.IGNORECASE)


class Atlas:
    """The cohort's regions, from the label table and the first file. Every later file must fit them."""

    def __init__(
        self,
        path: Path | None,
        table: pd.DataFrame | None,
        name: str,
        first: Square,
        centres: np.ndarray | None,
        settings: CohortSettings,
        log: Log,
    ) -> None:
        self._first, self.size = name, len(first.values)
        self._labels = labels = first.labels
        self._orders: dict[Labels | None, np.ndarray | None] = {None: None}
        if labels and len(labels) != self.size:
            raise _count_error(name, list(labels), name, self.size)
        if path is None or table is None:
            self.regions = _own_regions(labels, self.size, centres, log)
            return
        log.note(f"Regions are from {path.name}.")
        if labels and _STRAY_CODE in labels and len(table) == self.size - 1:
            log.note(f"C-PAC's parcel {_STRAY_CODE}, which has no name, was left out.")
            labels = tuple(label for label in labels if label != _STRAY_CODE)
        rows = _rows_of(labels, table) if labels else None
        by_id = rows is not None and all(_parcel_number(label) is not None for label in labels or ())
        if len(table) != self.size and not by_id:
            raise _count_error(str(path), list(table["name"]), name, self.size)
        if labels and rows is not None:
            self._labels = tuple(labels[column] for column in np.argsort(rows))
            table = table.iloc[np.sort(rows)].reset_index(drop=True)
        elif labels and _are_same_names(labels, list(table["name"])):
            log.note(f"The files' labels ({some(labels, 2)}) are {path.name}'s, written another way.")
        else:
            table = _in_matrix_order(path, table, first.values, settings, log)
            if labels:
                _refuse_other_names(path, list(table["name"]), name, labels, settings)
                log.note(f"The files' own labels ({some(labels, 2)}) are not {path.name}'s; matched in order.")
        self._labels = self._labels or tuple(table["name"])
        self.regions = table

    def arrange(self, name: str, square: Square) -> np.ndarray:
        """The matrix in the order of `regions`."""
        if len(square.values) != self.size:
            raise InputError(
                f"{name}: has {len(square.values)} regions, but {self._first} has {self.size}. "
                "All matrices must be the same size: use one atlas, and write an uncovered parcel as n/a."
            )
        if square.labels not in self._orders:
            self._orders[square.labels] = self._order(name, square.labels or ())
        order = self._orders[square.labels]
        if order is None and self.size != len(self.regions):
            raise InputError(f"{name}: has no labels, but {self._first} has. Give all files the same labels.")
        return square.values if order is None else square.values[np.ix_(order, order)]

    def _order(self, name: str, labels: Labels) -> np.ndarray | None:
        if self._labels is None:
            raise InputError(f"{name}: names its regions, but {self._first} does not. Give the order with --regions.")
        have, want = list(map(_plain, labels)), list(map(_plain, self._labels))
        if have == want:
            return None
        order = reorder(labels, self._labels) if set(labels) == set(self._labels) else reorder(have, want)
        if order is None:
            other = Counter(labels) - Counter(self._labels)
            problem = f"has other regions ({some(other)}) than" if other else "repeats names, in another order than"
            raise InputError(f"{name}: {problem} {self._first}. Give all files the same labels, each used once.")
        return order


def _own_regions(labels: Labels | None, size: int, centres: np.ndarray | None, log: Log) -> pd.DataFrame:
    if labels and (named := _named_codes(labels)):
        log.note(f"The files' parcel numbers are those of {named[0]}, and were given its names.")
        return pd.DataFrame({"name": named[1]})
    if not labels or all(_parcel_number(label) is not None for label in labels):
        log.note("The regions have no names, so they predict but raise no question. Give names with --regions.")
    regions = pd.DataFrame({"name": labels or [f"region {place + 1}" for place in range(size)]})
    if centres is not None:
        regions[["x", "y", "z"]] = centres
    return regions


def _parcel_number(label: str) -> float | None:
    """The number in a label that says nothing else: `12`, `ROI_12`, or AFNI's `Mean_12`."""
    return number(re.sub(r"(?i)^(roi|region|parcel|node|label|(nz)?mean|var|col(umn)?|[vx])[-_ .]?", "", label))


def _named_codes(labels: Labels) -> tuple[str, list[str]] | None:
    """The atlas that C-PAC's parcel numbers belong to, and their names."""
    codes = [f"{_parcel_number(label) or 0:g}" for label in labels]
    for atlas, names in tomllib.loads(Path(__file__).with_name("parcel_codes.toml").read_text("utf-8")).items():
        if set(codes) <= {*names, _STRAY_CODE} and len(set(codes)) > 0.8 * len(names):
            return atlas, [names.get(code, code) for code in codes]
    return None


def _in_matrix_order(
    path: Path, table: pd.DataFrame, matrix: np.ndarray, settings: CohortSettings, log: Log
) -> pd.DataFrame:
    """The table in the order of files that do not name their regions.

    Either order occurs: a table may have been sorted after the matrices were made, and nilearn's Dosenbach atlas is
    sorted by network before. So the matrix decides if it can, and otherwise only an `index` from 0 or 1 to N does.
    """
    order, numbered = settings.region_order, "index" in table and table["index"].is_unique
    if order == "index" and not numbered:
        raise InputError(f"{path}: --region-order index needs a column `index`, with a number of its own in each row.")
    if order == "rows" or not numbered or table["index"].is_monotonic_increasing:
        return table
    by_index = table.sort_values("index", ignore_index=True)
    if order is None:
        gain = _anatomical_fit(by_index, matrix) - _anatomical_fit(table, matrix)
        first, last = by_index["index"].iloc[[0, -1]]
        if abs(gain) > max(0.08, 8 / len(table)):  # four SDs of what a random matrix gives
            order, reason = "index" if gain > 0 else "rows", "fit the connectivity better"
        elif table.attrs.get("has_index") and first in (0, 1) and last - first == len(table) - 1:
            order, reason = "index", "are the regions' index"
        else:
            raise InputError(
                f"{path}: its rows are not in the order of its numbers, and the scans do not name their regions. Pass "
                "--region-order index if the matrices follow the numbers, or --region-order rows."
            )
        log.note(
            f"{path.name} is not in the order of its numbers. The matrices were taken to follow its "
            f"{'rows' if order == 'rows' else 'numbers'}, which {reason}. --region-order overrides this."
        )
    return table if order == "rows" else by_index


def _anatomical_fit(table: pd.DataFrame, matrix: np.ndarray) -> float:
    """How far edges are stronger between regions that lie close or mirror each other, or that share a network."""
    rows, columns = np.triu_indices(len(table), 1)
    if {"x", "y", "z"} <= set(table):
        places = table[["x", "y", "z"]].assign(x=table["x"].abs()).to_numpy(dtype=float)
        expected = -np.log1p(np.linalg.norm(places[rows] - places[columns], axis=1))
    else:
        unsided = table["name"].map(lambda name: frozenset(_words(name) - {"L", "R"}))
        kind = pd.factorize(table.get("network", unsided))[0]
        expected = kind[rows] == kind[columns]
    edges = pd.DataFrame({"expected": expected, "found": np.tanh(matrix[rows, columns])}, dtype=float)
    return float(np.nan_to_num(edges.corr().iloc[0, 1]))


def _words(name: str) -> set[str]:
    """With one spelling of each side, and without the X that R puts before a digit."""
    return {SIDES.get(word, word) for word in _plain(re.sub(r"^X(?=\d)", "", name)).split()}


def _are_same_names(labels: Labels, names: list[str]) -> bool:
    """In the same order, with a prefix, the side or the order of the words changed: `7Networks_LH_Vis_1`, `Vis 1 L`."""
    pairs = [(_words(label), _words(name)) for label, name in zip(labels, names, strict=True)]
    return all(ours <= theirs or theirs <= ours for ours, theirs in pairs)


def _rows_of(labels: Labels, table: pd.DataFrame) -> np.ndarray | None:
    """The table's row for each label, by its name, its number or any other column that identifies it."""
    if [_plain(label) for label in labels] == [_plain(name) for name in table["name"]]:
        return np.arange(len(labels))
    known: dict[str | float, int] = {}
    for column in [column for column in table if column not in ("x", "y", "z", "position")][::-1]:
        values = table[column].dropna()
        values = values[~values.duplicated(keep=False)]
        if column == "index":
            known |= {value: row for row, value in values.items()}
        elif not any(isinstance(value, str) and number(value) is not None for value in values) or column == "name":
            known |= {_plain(value): row for row, value in values.items() if isinstance(value, str)}
        elif "index" not in table and re.search("code|value|label|id", heading(column)):
            known |= {code: row for row, value in values.items() if (code := number(str(value))) is not None}
    numbers = [_parcel_number(label) for label in labels]
    if "index" not in table and set(numbers) == set(range(1, len(table) + 1)):  # perhaps sorted as text: 1, 10, 11
        known = {place + 1: place for place in range(len(table))} | known
    rows = [
        known.get(_plain(label))
        if value is None
        else next((known[key] for key in (_plain(label), value) if key in known), None)
        for label, value in zip(labels, numbers, strict=True)
    ]
    return np.array(rows) if None not in rows and len(set(rows)) == len(rows) else None


def _plain(label: str) -> str:
    """Without case or punctuation, which R and MATLAB rewrite, and without CONN's prefix."""
    return re.sub(r"[\W_]+", " ", label.casefold().removeprefix("atlas.")).strip()


def _refuse_other_names(path: Path, names: list[str], name: str, labels: Labels, settings: CohortSettings) -> None:
    """Matching in order is safe only if no name turns up in another place, and one side has mere numbers."""
    plain = [_plain(one) for one in names]
    listed = set(plain)
    for place, label in enumerate(labels):
        if _plain(label) in listed and _plain(label) != plain[place]:
            raise InputError(
                f"{name}: region {place + 1} is {label!r}, but {path} has {names[place]!r} there, and the two cannot "
                "be aligned by name. Give both the same labels, each used once."
            )
    for side in (labels, names):
        numbers = [value for value in map(_parcel_number, side) if value is not None]
        if len(numbers) == len(side) and numbers == sorted(numbers):
            return
    if settings.region_order is None and not _are_same_names(labels, names):
        place = next(at for at, label in enumerate(labels) if not _are_same_names((label,), [names[at]]))
        raise InputError(
            f"{name}: its labels contradict the label table: region {place + 1} is {labels[place]!r}, but {path} has "
            f"{names[place]!r}. Give the table of the atlas that was used with --regions. If these are other names for "
            "the same regions in the same order, pass --region-order rows."
        )


def _count_error(source: str, names: list[str], name: str, size: int) -> InputError:
    spare = [one for one in names if _BACKGROUND.fullmatch(one)]
    remedy = (
        f"{some(map(repr, spare))} is probably not a region: delete that row."
        if spare and len(names) - len(spare) == size
        else "Give the label table of the atlas that was used, with one row for each region."
    )
    return InputError(f"{source}: lists {len(names)} labels, but {name} has {size} regions. {remedy}")
