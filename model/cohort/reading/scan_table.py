"""Reading the scan table and BIDS's session tables, and finding which column is which."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from model.cohort.ids import subject_key
from model.cohort.reading.files import Row, check_size, heading, is_empty, read_json, read_sheets
from model.cohort.reading.records import Log, Scan
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

# In order of preference.
ALIASES = {
    "subject": "subject participantid subjectid subid subjid participant sub subj srcsubjectid eid ccid id",
    "age": "age ageatscan scanage ageatmri agemri mriage",
    "session": "session sessionid ses visit visitid wave timepoint",
    "sex": "sex gender",
    "site": "site siteid sitename centre center",
    "mean_fd": "meanfd fdmean funcmeanfd meanframewisedisplacement meanfdpower meanfdmm fd",
    "group": "group diagnosis dxgroup dx",
    "family": "family familyid famid",
    "split": "split partition",
    "file": "file filename filepath path",
}
_AGE = re.compile(
    r"(interview)?age(at|in|first|scan|mri|visit|session|baseline|years?|yrs?|y|months?|mos?|days|weeks)*"
)
_AGE_OF_VISIT = re.compile(
    r"(age.*?)[_ .-]*((?:ses-?|session|wave|visit|timepoint|time|tp|[wvt])?[_ .-]?\d+)", re.IGNORECASE
)


def read_scan_table(
    path: Path, session_tables: Sequence[Path], settings: CohortSettings, require_age: bool, log: Log
) -> list[Scan]:
    scans, columns, header = _read(path, "subject", settings, log)
    visits: dict[str, list[Scan]] = defaultdict(list)
    if not any(scan.session for scan in scans):
        for table in session_tables:
            rows, found, _ = _read(table, "session", settings, Log())
            if found - {"subject", "session", "file"}:
                columns |= found
                for row in rows:
                    # An empty age at a visit must not fall back on the person's first age.
                    cells = ({"age": ""} if "age" in found else {}) | dict(row.cells)
                    visits[subject_key(row.subject)].append(replace(row, cells=cells))
    for ours in [*settings.columns, *(["age"] if require_age else [])]:
        if ours not in columns:
            raise InputError(
                f"{path}: found no column for `{ours}`"
                + (f" named {settings.columns[ours]!r}" if ours in settings.columns else "")
                + f" among: {some(header, 30)}. Name it with --column {ours}=NAME."
            )
    return [one for scan in scans for one in _at_visits(scan, visits.get(subject_key(scan.subject), []))]


def _at_visits(person: Scan, visits: Iterable[Scan]) -> list[Scan]:
    merged = [replace(visit, cells={**person.cells, **visit.cells, "subject": person.subject}) for visit in visits]
    return merged or [person]


def _read(path: Path, key: str, settings: CohortSettings, log: Log) -> tuple[list[Scan], set[str], list[str]]:
    """The rows, which of our columns they have, and the header, which is the first row to name the `key` column."""
    header, rows = _below_header(path, key, settings)
    check_size(path, len(rows))
    found = find_columns(path, header, settings)
    ages = visit_ages(path, header, found, settings) if "session" not in found else {}
    names = {ours: header[place] for ours, place in found.items()}
    if ages:
        names["age"] = some(header[place] for place in ages.values())
    if renamed := [f"{ours} from {theirs}" for ours, theirs in names.items() if heading(ours) != heading(theirs)]:
        log.note(f"{path.name}: read {'; '.join(renamed)}.")

    sidecar = path.with_name(path.name.partition(".")[0] + ".json")
    described = read_json(sidecar) if sidecar.is_file() and sidecar.stat().st_size else {}
    for column in {header[at] for at in (*ages.values(), found.get("age")) if at is not None}:
        _check_unit(path, column, _described(described, column, "Units"), settings)
    sexes = _described(described, names.get("sex", ""), "Levels")
    owner = re.match(r"(sub-[^_]+)_sessions", path.name)

    scans = []
    for line, cells in rows:
        place = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise InputError(
                f"{place}: expected {len(header)} cells like the header, and found {len(cells)}. "
                "Put quotes around any value that has the delimiter in it."
            )
        cells = cells + [""] * (len(header) - len(cells))
        known = {ours: cells[at] for ours, at in found.items() if ours == "age" or not is_empty(cells[at])}
        if owner:
            known["subject"] = owner[1]
        if isinstance(sexes, dict) and isinstance(meaning := sexes.get(known.get("sex")), str):
            known["sex"] = meaning
        if "subject" not in known:
            raise InputError(f"{place}: expected a subject id, and found none. Fill it in, or delete the row.")
        scans += [
            Scan(known | {"session": visit, "age": cells[at]}, place, expected=not is_empty(cells[at]))
            for visit, at in ages.items()
        ] or [Scan(known, place)]
    return scans, set(names), header


def _below_header(path: Path, key: str, settings: CohortSettings) -> tuple[list[str], list[Row]]:
    theirs = settings.columns.get(key)  # type: ignore[call-overload]
    wanted = {heading(theirs)} if theirs is not None else set(ALIASES[key].split())
    sheets = read_sheets(path)
    for sheet in sheets:
        candidates = [row for row in sheet[:30] if wanted & set(map(heading, row.cells))]
        if candidates:
            line, header = max(candidates, key=lambda row: sum(map(bool, row.cells)))
            rows = [row for row in sheet if row.line > line and row.cells != header]
            return header, [row for row in rows if not _is_remark(row.cells)]
    first = max((row.cells for sheet in sheets for row in sheet[:5]), key=len, default=[])
    raise InputError(
        f"{path}: expected a header with a `{key}` column, and found: {some(first, 30) or 'an empty file'}. "
        f"Name it with --column {key}=NAME."
    )


def _is_remark(cells: list[str]) -> bool:
    """A comment, a sentence under the table, or a spreadsheet's summary row."""
    lone = not any(cells[1:]) and (cells[0].startswith("#") or cells[0].count(" ") > 1)
    return lone or heading(cells[0]) in ("total", "mean", "average")


def _described(sidecar: dict[str, object], column: str, field: str) -> object:
    entry = sidecar.get(column)
    return entry.get(field) if isinstance(entry, dict) else None


def _check_unit(path: Path, column: str, units: object, settings: CohortSettings) -> None:
    name = heading(column).replace("interviewage", "months")  # the NIMH Data Archive's age is in months
    unit = re.search(r"month|day|week|mos?$", f"{units or ''} {name}".lower())
    if unit and settings.age_unit is None:
        stated = {"day": "days", "week": "weeks"}.get(unit[0], "months")
        remedy = "Pass --age-unit months" if stated == "months" else "Convert them to years"
        raise InputError(f"{path}: the ages in {column!r} are in {stated}, and years were expected. {remedy}.")


def find_columns(path: Path, header: list[str], settings: CohortSettings) -> dict[str, int]:
    """Our name for a column -> its place."""
    headings = [heading(cell) for cell in header]
    named = {heading(theirs) for theirs in settings.columns.values()}
    found: dict[str, int] = {}
    for ours, aliases in ALIASES.items():
        theirs = settings.columns.get(ours)  # type: ignore[call-overload]
        wanted = [heading(theirs)] if theirs is not None else [one for one in aliases.split() if one not in named]
        match = next((name for name in wanted if name and name in headings), None)
        places = [place for place, name in enumerate(headings) if name == match]
        if ours == "age" and theirs is None and not places:
            places = [place for place, name in enumerate(headings) if _AGE.fullmatch(name)]
        places = [place for place in places if header[place] == theirs] or places
        if len(places) > 1:
            raise InputError(
                f"{path}: several columns could be `{ours}`: {some(header[place] for place in places)}. "
                f"Give them different names, and choose with --column {ours}=NAME."
            )
        if places:
            found[ours] = places[0]
    return found


def visit_ages(path: Path, header: list[str], found: dict[str, int], settings: CohortSettings) -> dict[str, int]:
    """Visit -> the place of its age, in a table with one age column a visit; otherwise empty."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for place, cell in enumerate(header):
        if parts := _AGE_OF_VISIT.fullmatch(cell):
            families[parts[1]][parts[2]] = place
    if "age" in found:  # naming one visit's column must not give that age to the other visits
        return {
            visit: at for one in families.values() for visit, at in one.items() if at == found["age"] and len(one) > 1
        }
    if "age" in settings.columns:
        return next((one for stem, one in families.items() if heading(stem) == heading(settings.columns["age"])), {})
    stems = [stem for stem in families if _AGE.fullmatch(heading(stem))]
    stems = [stem for stem in stems if re.search("mri|scan", heading(stem))] or stems
    if len(stems) > 1:
        raise InputError(f"{path}: several sets of ages, one a visit: {some(stems)}. Choose with --column age=NAME.")
    return families[stems[0]] if stems else {}
