"""Finding the column that holds the age at each scan, and its unit, and refusing ages that cannot be right."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from model.cohort.ids import session_key
from model.cohort.reading.files import heading, number
from model.cohort.reading.records import Log, Scan
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

OLDEST = 120
MISSING_CODES = (999, 9999, 99999)
_PER_YEAR = {"years": 1, "months": 12, "weeks": 365.25 / 7, "days": 365.25}
_UNITS = {"years": "years?|yrs?|y", "months": "months?|mths?|mon|mos?|m", "weeks": "weeks?|wks?|w", "days": "days?|d"}
_UNIT = "|".join(_UNITS.values())

_SCAN = "(?:rs)?f?mri|mr|scan(?:ning)?|imaging|visit|session|acq(?:uisition)?"
_START = "first|baseline|bl|enroll?ment|recruitment|screening|consent"
_FILLER = r"at|in|of|the|time|x|(?<=age)on|date|rest(?:ingstate)?|(?<=imaging)assessment"
_AGE = re.compile(
    rf"(?:{_SCAN}|{_START}|interview|current)?age(?:{_FILLER}|{_SCAN}|{_START}|{_UNIT})*"
    r"|agewhenattendedassessmentcentre(?:instance\d)?"  # UK Biobank's
)
_VISIT = (
    r"ses-[a-z0-9]+|(?:ses|session|wave|visit|timepoint|time|tp|[wvt])?[_ .-]?\d+"
    r"|baseline|bl|follow.?up\d*|fu\d*|pre|post|(?:re)?test"
)
_AGES_OF_VISITS = (
    re.compile(rf"(?P<stem>(?:(?:{_SCAN})[_ .-]?)?age.*?)[_ .(-]*(?P<visit>{_VISIT})\)?", re.IGNORECASE),
    re.compile(rf"(?P<visit>{_VISIT})[_ .-]*(?P<stem>(?:(?:{_SCAN})[_ .-]?)?age.*)", re.IGNORECASE),
)
_SAYS_AGE = re.compile(r"(?<!st)(?<!aver)(?<!percent)age|âge|alter|edad|^et[aà]|idade|leeftijd|wiek|[aå]lder|years")
_NOT_AGE = re.compile(
    r".*(iq|score|sex|gender|educ|birth|mmse|moca|bmi|weight|height|hand|site|group|diagnos|fd$|id$|date|yob).*"
)
_DATE = re.compile(r"acqtime|(scan|mri|visit|interview|exam|session|study|acq|acquisition)?date(time|ofscan|ofvisit)?")
_SINCE = re.compile(rf"({_UNIT})((since|from|after|to)\w*|bl)")


@dataclass(frozen=True)
class AgeColumns:
    """The place of the column with each row's age, and of any columns with one visit's age each."""

    plain: int | None
    of_visits: dict[str, int]

    @property
    def places(self) -> list[int]:
        return [*([] if self.plain is None else [self.plain]), *self.of_visits.values()]


def find_ages(path: Path, header: list[str], named: str | None, years: Callable[[int], np.ndarray]) -> AgeColumns:
    """`named` is the user's choice, and `years` gives a column's ages, so that rivals can be compared."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for place, cell in enumerate(header):
        if parts := next(filter(None, (form.fullmatch(cell) for form in _AGES_OF_VISITS)), None):
            families[heading(parts["stem"])][parts["visit"]] = place
    if named is not None:
        places = [place for place, cell in enumerate(header) if heading(cell) == heading(named)]
        if not (places := [place for place in places if header[place] == named] or places):
            return AgeColumns(None, families.get(heading(named), {}))
        plain = _among_rivals(path, header, places, years)
        # Naming one visit's column must not give that age to the other visits.
        own = {visit: at for one in families.values() for visit, at in one.items() if at == plain and len(one) > 1}
        return AgeColumns(None if own else plain, own)

    places = [place for place, cell in enumerate(header) if _AGE.fullmatch(heading(cell))]
    for stem, visits in families.items():  # a lone `age_scan1` is no square of `age`, but its rival
        if places and len(visits) == 1 and _AGE.fullmatch(stem) and re.search("mr|scan", stem):
            places += [place for visit, place in visits.items() if visit.isdigit()]
    current = [place for place in places if not is_at_start(header[place])]
    stems = [stem for stem, visits in families.items() if _AGE.fullmatch(stem) and _are_visits(visits, places)]
    stems = [stem for stem in stems if re.search(_SCAN, stem)] or stems
    if len(stems) > 1:
        raise InputError(f"{path}: several sets of ages, one a visit: {some(stems)}. Choose with --column age=NAME.")
    of_visits = families[stems[0]] if stems else {}
    places = current or [place for place in places if place not in of_visits.values()]
    return AgeColumns(_among_rivals(path, header, places, years) if places else None, of_visits)


def is_at_start(column: str) -> bool:
    """Whether the heading says that these are the ages at which people joined the study."""
    return bool(_AGE.fullmatch(heading(column)) and re.search(_START, heading(column)))


def has_ages(header: list[str], settings: CohortSettings) -> bool:
    """Whether any column could be the one that `find_ages` chooses."""
    named = settings.columns.get("age")
    visits = [parts["stem"] for cell in header for form in _AGES_OF_VISITS if (parts := form.fullmatch(cell))]
    return any(name == heading(named) if named else _AGE.fullmatch(name) for name in map(heading, [*header, *visits]))


def _are_visits(visits: Mapping[str, int], plain: list[int]) -> bool:
    """Not `age2` beside `age`, which is its square, nor a lone `age_baseline`."""
    if plain and all(visit.strip("_ .-").isdigit() for visit in visits):
        return len(visits) > 1 and bool({"0", "1"} & set(map(session_key, visits)))
    return not set(visits.values()) <= set(plain) or len(visits) > 1


def _among_rivals(path: Path, header: list[str], places: list[int], years: Callable[[int], np.ndarray]) -> int:
    """Columns that agree but for rounding are one. Of those that do not, only the age at the scan can be chosen."""
    if len(places) == 1:
        return places[0]
    ages = {place: years(place) for place in places}
    places = [place for place in places if not np.isnan(ages[place]).all()] or places
    places.sort(key=lambda place: (heading(header[place]) != "age", np.isnan(ages[place]).sum()))
    gap = max(np.nanmax(np.abs(ages[place] - ages[places[0]]), initial=0) for place in places)
    at_scan = [place for place in places if re.search(_SCAN, heading(header[place]))]
    at_scan = [place for place in at_scan if re.search("mr|scan", heading(header[place]))] or at_scan
    if gap > 0.05 and at_scan and len(at_scan) < len(places):
        return _among_rivals(path, header, at_scan, years)
    if gap >= 1:
        raise InputError(
            f"{path}: several columns could be `age`, and they disagree: {some(header[place] for place in places)}. "
            "Give them different names, and choose with --column age=NAME."
        )
    return places[0]


def refuse_other_measure(path: Path, header: list[str], column: str, settings: CohortSettings) -> None:
    """A column that the user named, but whose heading says that it holds something else."""
    name = heading(column)
    if _SAYS_AGE.search(name) and not re.search("group|educ", name):
        return
    rival = next((cell for cell in header if _AGE.fullmatch(heading(cell))), None)
    if _NOT_AGE.fullmatch(name) or (rival and settings.age_unit is None):
        raise InputError(
            f"{path}: the column {column!r} is not an age, going by its name, and age is the only target. "
            f"Choose the ages with --column age={rival or 'NAME'}, or rename the column if it does hold them."
        )


def unit_in(text: str) -> str | None:
    """The unit in `months`, `[y]`, `Age (wks)` or `Age in months at the interview`; None if it names two."""
    text = "" if re.search("divided|365", text) else text.casefold().strip()  # how it was computed, from another unit
    words = re.findall(rf"(?:^|\bin |[(\[,:] ?)({_UNIT})(?:$|[)\]]|(?<=\w\w)\b)", text)
    words += re.findall(r"(?<!\d )\b(?:years|months|weeks|days)\b", text) if words else []
    units = {unit for unit, forms in _UNITS.items() for word in words if re.fullmatch(forms, word)}
    return units.pop() if len(units) == 1 else None


def column_unit(path: Path, column: str, statements: Sequence[str], settings: CohortSettings) -> str | None:
    """The unit that the heading, `statements` about the column and --age-unit agree on; None if none gives one."""
    in_name = re.search(r"(?<![\d ])(?:(years?|yrs?|months?|weeks?|wks|days)|(mths?|mos?)$)(?!\d)", heading(column))
    short = re.search(r"(?i)age[_ .(\[]+([mwd])[)\]]?$", column)
    said = [*(filter(None, in_name.groups()) if in_name else short.groups() if short else ()), *statements]
    units = {unit for unit in map(unit_in, said) if unit}
    if len(units | {settings.age_unit} - {None}) > 1:
        option = (
            f", but --age-unit is {settings.age_unit}. Leave it out, or correct" if settings.age_unit else ". Correct"
        )
        raise InputError(
            f"{path}: the ages in {column!r} are said to be in {' and in '.join(sorted(units))}{option} the heading or "
            "the JSON sidecar."
        )
    return units.pop() if units else settings.age_unit


def in_years(cell: str, unit: str | None) -> str:
    """The cell in years if it is a number, with or without a unit of its own; otherwise as it is."""
    if (value := number(cell)) is None and (parts := re.fullmatch(rf"(?i)([\d.,]+)\s*({_UNIT})", cell)):
        value, cell, unit = number(parts[1]), parts[1], unit_in(parts[2])
    if value is None or unit in (None, "years") or value in MISSING_CODES:
        return cell
    return repr(value / _PER_YEAR[unit or "years"])


def age_of(scan: Scan) -> float | None:
    """In years, and only if the cell is one exact, possible age."""
    age = number(scan.cells.get("age", ""))
    return age if age is not None and 0 < age <= OLDEST else None


def refuse_impossible_ages(scans: list[Scan]) -> None:
    """One impossible age is a slip, and is excluded. Many mean another unit, or another measure."""
    known = [(scan, age) for scan in scans if (age := number(scan.cells.get("age", ""))) is not None]
    known = [(scan, age) for scan, age in known if age not in MISSING_CODES and np.isfinite(age)]
    if not known:
        return
    ages = np.array([age for _, age in known])
    high = [scan for scan, age in known if age > 105]
    if len(high) > max(1, 0.02 * len(ages)) or ages.min() > OLDEST:
        raise InputError(
            f"{high[0].place}: expected ages in years, but {len(high)} are above 105, such as {high[0].cells['age']}. "
            "If they are in months, pass --age-unit months (or weeks, or days). If they are not ages, name the right "
            "column with --column age=NAME."
        )
    table, span = known[0][0].place.rpartition(", ")[0], f"from {ages.min():.3g} to {ages.max():.3g}"
    if len(set(ages[ages < 0])) > 3 and (ages < 0).mean() > 0.1:
        raise InputError(f"{table}: the ages run {span}, so they were centred or standardised. Give them in years.")
    ages = ages[ages >= 0]
    stated = any("age_unit" in scan.cells for scan in scans)
    if len(ages) >= 10 and np.ptp(ages) and not stated and ages.max() <= (1 if (ages % 1).any() else 5):
        raise InputError(
            f"{table}: the ages run {span}, as codes or rescaled values do. Name the column of ages with "
            "--column age=NAME, or pass --age-unit years if these are ages."
        )


def refuse_one_age_for_visits(
    scans: list[Scan], rows: list[Scan], dates: Callable[[Scan], str | None], settings: CohortSettings, log: Log
) -> None:
    """One age is right for a retest, and wrong for visits years apart. `dates` finds a scan's date in BIDS's tables.

    Of the table's `rows`, an earlier one with no file also shows that a scan has the age at baseline, as in ADNI.
    """
    if not settings.one_age:
        _refuse_age_at_start(scans)
    people: dict[str, list[Scan]] = defaultdict(list)
    scanned = {scan.subject for scan in scans}
    for scan in [*scans, *(row for row in rows if not row.runs and row.subject in scanned)]:
        if age_of(scan) is not None:
            people[scan.subject].append(scan)
    repeated = [own for own in people.values() if len(own) > 1]
    shared = [own for own in repeated if len(set(map(age_of, own))) == 1]
    if not shared:
        return
    if not settings.one_age:
        apart = {own[0].subject: _years_apart(own, dates) for own in repeated}
        wrong = sorted((own for own in shared if apart[own[0].subject] >= 1), key=lambda own: -apart[own[0].subject])
        # Whole years can hide one birthday now and then, but not two.
        if wrong and (apart[wrong[0][0].subject] >= 2 or 2 * len(wrong) > sum(years >= 1 for years in apart.values())):
            own = wrong[0]
            raise InputError(
                f"{own[0].place}: {len(wrong)} people have one age for visits that seem a year or more apart, such as "
                f"{own[0].subject} ({some(scan.session or 'no session' for scan in own)}). Give each visit's age in "
                "sessions.tsv or in a row of its own, or pass --one-age if the visits were close together."
            )
    if sessions := [own[0].subject for own in shared if len({scan.session for scan in own if scan.runs}) > 1]:
        log.note(
            f"{len(sessions)} people have one age for several sessions, which are taken as retests. "
            "If the visits were far apart, give their ages in sessions.tsv or a `session` column.",
            sessions,
        )


def _refuse_age_at_start(scans: list[Scan]) -> None:
    for scan in scans:
        if "age_at_start" in scan.cells and session_key(scan.session) != "1":
            clocks = dict(_clocks(scan, None))
            if clocks.get("since", clocks.get("name", 0)) >= 1:
                raise InputError(
                    f"{scan.place}: {scan.cells['age_at_start']} is the age at baseline, and the scan of {scan.name} "
                    "seems a year or more later. Give the age at each scan, or pass --one-age if they were close."
                )


def _years_apart(own: list[Scan], dates: Callable[[Scan], str | None]) -> float:
    """To the last scan, by the best clock that two rows have: a date, a time since baseline, or the session's name."""
    clocks = [dict(_clocks(scan, dates(scan))) for scan in own]
    for clock in ("date", "since", "name"):
        if len(times := [one[clock] for one in clocks if clock in one]) > 1:
            scanned = (one[clock] for one, scan in zip(clocks, own, strict=True) if clock in one and scan.runs)
            return max(scanned, default=min(times)) - min(times)
    return 0


def _clocks(scan: Scan, date: str | None) -> Iterator[tuple[str, float]]:
    for column, cell in scan.other.items():
        if _DATE.fullmatch(heading(column)):
            date = date or cell
        elif (since := _SINCE.fullmatch(heading(column))) and (value := number(cell)) is not None:
            yield "since", value / _PER_YEAR[unit_in(since[1]) or "years"]
    name = heading((scan.session or "").removeprefix("ses-"))
    if date := date or (name if re.fullmatch(r"(19|20)\d\d([01]\d[0-3]\d)?", name) else None):
        moment = pd.to_datetime([date], errors="coerce", utc=True, format="mixed")[0]
        if pd.notna(moment):
            yield "date", moment.timestamp() / (365 * 86_400)
    units = "years?|yrs?|y|months?|mos?|m|weeks?|wks?|days?|d"
    if name.startswith("baseline") or name in ("bl", "sc", "init"):
        yield "name", 0
    elif timed := re.search(rf"(\d+)({units})(?:f|$)", name) or re.fullmatch(rf"(?:mr|fu)?({units})(\d+)", name):
        count, unit = sorted(timed.groups())  # digits sort first
        yield "name", int(count) / _PER_YEAR[unit_in(unit) or "years"]
    elif counted := re.fullmatch(r"(?:wave|followup|fu)(\d*)|(\d\d)a", name):  # taken to be a year each
        yield "name", int(counted[1] or counted[2] or 1)
