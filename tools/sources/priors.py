"""Reading the user's own claims."""

import tomllib
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints, ValidationError

from model.cohort.reading.files import read_text, readable_as
from model.errors import InputError
from tools.anatomy.vocabulary import NETWORKS_IN_GENERAL, TERMS, pair_named
from tools.literature.scope import BANDS, overlap
from tools.records.base import Record
from tools.records.knowledge import Ages, Bounds, Direction, Evidence, Measure
from tools.sources.records import Statement

_CORRELATION = (-1.0, 0.0, 1.0)
# For each measure that takes bounds: its least value, its value where there is no effect, and its greatest.
_SCALES: dict[Measure, tuple[float, float, float]] = {
    "connectivity": _CORRELATION,
    "gap_vs_age": (-2, 0, 2),
    "mean_change": (-5, 0, 5),
    "individual_direction": (0, 0.5, 1),
    "gap_reliability": _CORRELATION,
    "age_distance": _CORRELATION,
    "interval_distance": _CORRELATION,
    "fingerprint": (0, 0.5, 1),
    "site_reliance": (-1, 0, 1),  # a share, which chance can put below zero
    "motion_reliance": (-1, 0, 1),
}


class Prior(Record):
    """One [[prior]] of the file."""

    model_config = ConfigDict(allow_inf_nan=False)

    a: str | None = None
    b: str | None = None
    measure: Measure = "connectivity"
    direction: Literal["decrease", "increase", "null", "unspecified"] | None = None
    bounds: Bounds | None = None
    low: float | None = None
    high: float | None = None
    ages: Ages = (BANDS[0][0], BANDS[-1][1])
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    confidence: float = Field(0.9, gt=0, le=1)


def read_priors(path: Path) -> tuple[Statement, ...]:
    if not path.is_file():
        raise InputError(f"{path}: no such file. --priors expects your own claims, in TOML. See docs/evidence.md.")
    with readable_as(path, "TOML"):
        tree = tomllib.loads(read_text(path))
    entries = next(iter(tree.values())) if tree.keys() in ({"prior"}, {"priors"}) else None
    if not entries or not isinstance(entries, list | dict):
        raise InputError(f"{path}: expected each claim under a line [[prior]], and nothing else. See docs/evidence.md.")
    statements = []
    for place, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        try:
            statements.append(_statement(entry, place))
        except ValidationError as error:
            problem = error.errors()[0]
            field = "".join(f"{name}: " for name in problem["loc"][:1])
            unknown = f"expected only {', '.join(Prior.model_fields)}" * (problem["type"] == "extra_forbidden")
            raise InputError(f"{path}, prior {place}: {field}{unknown or problem['msg']}.") from None
        except ValueError as error:
            raise InputError(f"{path}, prior {place}: {error}") from None
    _check_distinct(path, statements)
    return tuple(statements)


def _statement(entry: Any, place: int) -> Statement:
    prior = Prior.model_validate(entry)
    a, b = pair_named(prior.a, prior.b) if prior.a else (None, None)
    if prior.measure == "connectivity" and not (a and (prior.b or TERMS[a].kind == "global")):
        raise ValueError('Expected a measure, or the terms a and b. b is a again for within it, or "rest".')
    if b and not {a, b}.isdisjoint(NETWORKS_IN_GENERAL):
        raise ValueError(f"{', '.join(NETWORKS_IN_GENERAL)} are about all networks. Leave out b.")
    if prior.measure != "connectivity" and (prior.a or prior.b):
        raise ValueError(f"{prior.measure} is about the whole model. Leave out a and b.")
    if not (0 <= prior.ages[0] < prior.ages[1] and any(overlap(prior.ages, band) for band in BANDS)):
        raise ValueError(f"Expected ages in years from younger to older, such as [50, 85], got {list(prior.ages)}.")
    bounds, direction = _claim(prior)
    evidence = Evidence(
        kind="prior",
        pmid=f"prior:{place}",
        title="The user's own claim",
        quote=prior.reason,
        measure=prior.measure,
        direction=direction,
        ages=prior.ages,
        precision=prior.confidence,
        bounds=bounds,
    )
    return Statement(a=a, b=b, evidence=evidence)


def _claim(prior: Prior) -> tuple[Bounds | None, Direction]:
    """The bounds, and the direction that they imply. A missing end is the end of the measure's scale."""
    if prior.bounds and (prior.low, prior.high) != (None, None):
        raise ValueError("Give bounds, or low and high, and not both.")
    low, high = prior.bounds or (prior.low, prior.high)
    if low is None and high is None:
        if prior.direction is None:
            raise ValueError("Expected a direction or bounds.")
        return None, prior.direction
    if prior.measure not in _SCALES:
        raise ValueError(f"{prior.measure} takes a direction. Bounds are for {', '.join(_SCALES)}.")
    least, neutral, most = _SCALES[prior.measure]
    low, high = least if low is None else low, most if high is None else high
    if not least <= low <= high <= most:
        raise ValueError(f"Expected rising bounds from {least:g} to {most:g}, got {low:g} and {high:g}.")
    direction: Direction = "increase" if neutral <= low < high or neutral < low else "null"
    direction = "decrease" if low < neutral >= high else direction
    if prior.direction not in (None, direction):
        raise ValueError(f"The direction is {prior.direction}, but the bounds {low:g} and {high:g} mean {direction}.")
    return (low, high), direction


def _check_distinct(path: Path, statements: list[Statement]) -> None:
    """A question has one answer in each band."""
    for first, second in combinations(statements, 2):
        same = (first.a, first.b, first.evidence.measure) == (second.a, second.b, second.evidence.measure)
        for band in BANDS if same else ():
            if overlap(first.evidence.ages, band) and overlap(second.evidence.ages, band):
                raise InputError(
                    f"{path}: {first.evidence.pmid} and {second.evidence.pmid} answer the same question for the ages "
                    f"{band[0]:g}-{band[1]:g}. Keep one."
                )
