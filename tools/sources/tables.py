"""Reading a table of age effects into evidence with a size and an uncertainty."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, get_args

from model.cohort.reading.files import heading, is_empty, number, read_sheets
from model.errors import InputError, some
from tools.anatomy.vocabulary import TERMS
from tools.literature.scope import ASSUMED_AGES
from tools.literature.votes import direction_of
from tools.literature.weigh import RANGE_IN_SDS, Z_95
from tools.records.base import content_id
from tools.records.knowledge import Evidence, Method, Size
from tools.sources.labels import REST, Labels, Match, label_text, matches, understand_labels
from tools.sources.records import Statement, Table

MOST_BYTES = 50 << 20
MOST_LABELS = 1100
UNSTATED_N = 50
LARGEST_EFFECT = 30  # SDs, which is a correlation of 0.993
OLDEST_AGE = 120
MOST_PEOPLE, LARGEST_N = 10_000_000, 100_000  # in a row, and taken for a row that gives no n
SMALLEST_SE = 0.2  # of the usual for n people. Two groups at the ends of the range give 0.58.

Cells = Mapping[str, str]
_EFFECTS = ("effect", "r", "t")
_COLUMNS = {
    heading(name): name
    for name in (
        *("a", "b", *_EFFECTS, "se", "n", "youngest", "oldest", "source"),
        *("effect_tangent", "se_tangent", "sd_tangent", "gsr", "method", "digest", "invented"),
    )
}
_YES_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_METHODS: dict[str, Method] = {heading(name): name for name in get_args(Method)} | {
    "pearson": "correlation",
    "partial": "partial_correlation",
}


class _Sample(NamedTuple):
    """What rows must share to be averaged."""

    source: str
    digest: str
    gsr: bool | None
    method: Method | None
    ages: tuple[float, float] | None


class _Row(NamedTuple):
    line: int
    n: int | None
    numbers: dict[str, float]  # under the names of `Size`


def read_table(path: Path, name: str) -> Table:
    """`name` is what the table is cited as."""
    lines = list(_lines(path))
    samples: dict[_Sample, dict[Labels, _Row]] = defaultdict(dict)
    blank = [line for line, cells in lines if not cells.keys() & _EFFECTS]
    for line, cells in lines:
        if cells.keys() & _EFFECTS:
            try:
                _add(samples[_sample(cells)], line, cells)
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}.") from None
    names = sorted({label for rows in samples.values() for row in rows for label in row})
    if len(names) > MOST_LABELS:
        raise InputError(f"{path}: the limit is {MOST_LABELS:,} labels, and it has {len(names):,}. Merge parcels.")
    labels = understand_labels(names)
    unknown = [each for each in names if not (labels[each].whole or labels[each].region.recognised)]

    sources = sorted({(sample.source, sample.digest) for sample in samples})
    content = content_id(*sorted(repr(sorted(cells.items())) for _, cells in lines))
    statements = []
    for sample, rows in samples.items():
        cited = f"table:{name}" + f"/{sources.index(sample[:2]) + 1}" * (len(sources) > 1)
        dataset = sample.digest.partition("-")[0] or sample.source or content
        statements += [_statement(match, rows, sample, cited, dataset) for match in matches(list(rows), labels)]
    if not statements:
        found = f"These labels were not recognised: {some(unknown, 5)}" if unknown else "It has no row with an effect"
        raise InputError(f"{path}: no row speaks of a pair of terms. {found}. docs/anatomy.md lists the terms.")

    partial = sum(statement.evidence.partial for statement in statements)
    invented = any(_YES_NO.get(cells.get("invented", "").lower()) for _, cells in lines)
    notes = {
        "It is from an invented cohort.": invented,
        f"Rows on labels that were not recognised speak of no pair: {some(unknown, 5)}.": unknown,
        f"Lines with no effect were skipped: {some(blank, 5)}.": blank,
        f"{partial} of its {len(statements):,} results cover only part of a pair of terms, and do not count.": partial,
        "Rows with no ages are taken to be of adults aged {}-{}.".format(*ASSUMED_AGES["adult"]): any(
            sample.ages is None for sample in samples
        ),
        f"Rows with neither se nor n are weighed as {UNSTATED_N} people.": any(
            cells.keys() & _EFFECTS and not cells.keys() & {"se", "n"} for _, cells in lines
        ),
    }
    return Table(
        name=name,
        statements=tuple(statements),
        digests=tuple(sorted({sample.digest for sample in samples} - {""})),
        invented=invented,
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _lines(path: Path) -> Iterator[tuple[int, Cells]]:
    """The filled cells of each row below the header, under our names for the columns."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. --effects expects a table of age effects: CSV, TSV or .xlsx.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: the limit for a table of effects is {MOST_BYTES >> 20} MB. Merge parcels.")
    tables = []
    for sheet in read_sheets(path):
        headers = ([_COLUMNS.get(heading(cell)) for cell in row.cells] for row in sheet)
        found = ((at, names) for at, names in enumerate(headers) if {"a", "b"} <= {*names} and {*names} & {*_EFFECTS})
        tables += [(header[1], sheet[header[0] :]) for header in [next(found, None)] if header]
    if len(tables) != 1:
        problem = (
            f"found {len(tables)} such sheets. Keep one" if tables else "found no such header. See docs/evidence.md"
        )
        raise InputError(f"{path}: expected the columns a, b, and one of effect, r and t, and {problem}.")
    ((names, (header, *rows)),) = tables
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise InputError(f"{path}, line {header.line}: the column {min(repeated)} is there twice. Keep one.")
    for line, cells in rows:
        if any(cells[len(names) :]):
            raise InputError(f"{path}, line {line}: it has more cells than the header. Quote cells that hold a comma.")
        if cells != header.cells:
            yield line, {name: cell for name, cell in zip(names, cells, strict=False) if name and not is_empty(cell)}


def _add(rows: dict[Labels, _Row], line: int, cells: Cells) -> None:
    if "a" not in cells:
        raise ValueError("expected a term or a label under a")
    first, second = sorted(label_text(cells.get(end, REST)) for end in "ab")
    row = _Row(line, n := _people(cells), _numbers(cells, n or UNSTATED_N))
    if row.numbers["se"] < SMALLEST_SE * RANGE_IN_SDS / math.sqrt(n or LARGEST_N):
        raise ValueError(  # a raw slope would pass for a very sure null
            f"the standard error is too small for {n or 'any number of'} people, so the effect is in other units. "
            "Give the change from youngest to oldest in SDs, or put the effect over its error under t"
        )
    earlier = rows.setdefault((first, second), row)
    if earlier.numbers != row.numbers:  # a whole matrix lists each pair twice
        raise ValueError(
            f"line {earlier.line} gives another effect for {first[:60]} and {second[:60]}. Keep one, or tell them "
            "apart by youngest and oldest, or by source"
        )


def _sample(cells: Cells) -> _Sample:
    youngest, oldest = _number(cells, "youngest"), _number(cells, "oldest")
    ages = None if youngest is None or oldest is None else (youngest, oldest)
    if (youngest, oldest) != (None, None) and not (ages and 0 <= ages[0] < ages[1] <= OLDEST_AGE):
        raise ValueError(f"expected youngest below oldest, both in years, got {youngest} and {oldest}")
    if (gsr := cells.get("gsr", "").lower()) and gsr not in _YES_NO:
        raise ValueError(f"expected yes or no under gsr, got {gsr[:40]!r}")
    method = _METHODS.get(heading(cells["method"]), "other") if "method" in cells else None
    return _Sample(cells.get("source", ""), cells.get("digest", ""), _YES_NO.get(gsr), method, ages)


def _numbers(cells: Cells, n: int) -> dict[str, float]:
    """An r or a t becomes the change over the range that evenly spread ages would show."""
    column = next(name for name in _EFFECTS if name in cells)
    effect, se, usual_se = _number(cells, column) or 0.0, _number(cells, "se"), RANGE_IN_SDS / math.sqrt(n - 2)
    if column == "r":
        if not abs(effect) < 1:
            raise ValueError(f"expected r between -1 and 1, got {effect:g}")
        rest = 1 - effect**2
        effect, se = RANGE_IN_SDS * effect / math.sqrt(rest), se and RANGE_IN_SDS * se / rest**1.5
    elif column == "t":  # an se beside it is in the units of the study's own slope
        effect, se = effect * usual_se, None
    if abs(effect) > LARGEST_EFFECT:
        wanted = "the effect in SDs, from youngest to oldest" if column == "effect" else f"the {column} for age"
        raise ValueError(f"expected {wanted}, got {cells[column][:40]}, which no connection comes near")
    tangent = {"tangent": "effect_tangent", "tangent_se": "se_tangent", "tangent_sd": "sd_tangent"}
    numbers = {name: value for name, ours in tangent.items() if (value := _number(cells, ours)) is not None}
    numbers |= {"effect": effect, "se": usual_se if se is None else se}
    if any(numbers.get(name, 1) <= 0 for name in ("se", "tangent_se", "tangent_sd")):
        raise ValueError("a standard error must be above zero. Give more decimals, or leave it empty")
    return numbers


def _people(cells: Cells) -> int | None:
    grouped = re.fullmatch(r"\d{1,3}(?:[,. '\u2019\u202f]\d{3})+", cells.get("n", ""))
    n = float(re.sub(r"\D", "", grouped[0])) if grouped else _number(cells, "n")
    if n is not None and (n % 1 or not 4 <= n <= MOST_PEOPLE):
        raise ValueError(f"expected n to be a whole number of people, from 4 to {MOST_PEOPLE:,}, got {n:g}")
    return None if n is None else int(n)


def _number(cells: Cells, column: str) -> float | None:
    if column not in cells:
        return None
    value = number(cells[column].rstrip("*"))  # published tables star their significant rows
    if value is None or not math.isfinite(value):
        raise ValueError(f"expected a number under {column}, got {cells[column][:40]!r}")
    return value


def _statement(match: Match, rows: Mapping[Labels, _Row], sample: _Sample, cited: str, dataset: str) -> Statement:
    """Rows on the parts of a pair share their people, so their mean is taken to be no surer than they are."""
    parts: Sequence[_Row] = [rows[labels] for labels in match.rows]
    shared = set.intersection(*(set(part.numbers) for part in parts))
    ages = sample.ages or ASSUMED_AGES["adult"]
    size = Size(ages=ages, **{name: round(fmean(part.numbers[name] for part in parts), 9) for name in shared})
    # Parts that change in opposite ways have a mean of zero, which is no sign that nothing changes.
    parts_change = fmean((part.numbers["effect"] / part.numbers["se"]) ** 2 for part in parts) > Z_95**2
    direction = direction_of(size)
    where = " with ".join(match.rows[0]) if len(parts) == 1 else f"The mean of {len(parts):,} rows on its parts"
    where = match.pair[0] if TERMS[match.pair[0]].kind == "global" and len(parts) == 1 else where
    evidence = Evidence(
        kind="table",
        pmid=cited,
        title=sample.source or "A table of age effects",
        quote=f"{where}: {size.effect:+.2f} SDs (standard error {size.se:.2f}) from age {ages[0]:g} to {ages[1]:g}",
        direction="mixed" if direction == "null" and parts_change else direction,
        side=match.side,
        ages=ages,
        ages_assumed=sample.ages is None,
        n=min((part.n for part in parts if part.n), default=None),
        partial=match.partial,
        precision=1.0,
        dataset=dataset,
        gsr=sample.gsr,
        method=sample.method,
        size=size,
    )
    return Statement(a=match.pair[0], b=match.pair[1], evidence=evidence)
