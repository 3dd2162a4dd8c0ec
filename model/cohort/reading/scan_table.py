"""Reading the scan table and BIDS's session tables, and finding which column is which."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from model.cohort.cohort import CONTROLS
from model.cohort.ids import session_key, subject_key
from model.cohort.reading import ages
from model.cohort.reading.files import (
    Row,
    check_size,
    heading,
    is_empty,
    is_units_row,
    number,
    read_json,
    read_named_sheets,
)
from model.cohort.reading.records import Log, Scan
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

# In order of preference.
ALIASES = {
    "subject": "subject participantid subjectid subid subjid participant sub subj srcsubjectid subjectkey eid ccid "
    "ptid personid patientid id",
    "session": "session sessionid ses visit visitid wave timepoint eventname viscode2 viscode",
    "sex": "sex gender",
    "site": "site siteid sitename centre center siteidl abgdyndesignsite scansite imagingsite",
    "mean_fd": "meanfd fdmean funcmeanfd meanframewisedisplacement meanfdpower meanfdmm fd",
    "group": "group diagnosis dxgroup dx researchgroup diagnosticgroup clinicalgroup casecontrol dxbl",
    "family": "family familyid famid relfamilyid abgstcdesignidfam fid familynumber householdid twinpair twinpairid "
    "pairid motherid",
    "split": "split partition",
    "file": "file filename filepath path",
}
# Looser names, for a table with none of the above.
_ALSO = {
    "sex": r"(pt|biological|assigned)?(sex|gender)((assigned)?atbirth|mf|fm|code)?|mf",
    "site": r"(study|scanner|scanning|acquisition|mri|recruitment|collection)site|site(num|number|no|code)",
    "mean_fd": r"(mean|avg|average)?(fd|framewisedisplacement)(mean|avg|power|jenkinson|rest|mm)*",
    "group": r"(primary|clinical|main|current)(diagnosis|dx)|(diagnosis|dx)(group|code|status|category|label)",
    "family": r"(family|fam|household|pedigree|sibship)(id|code|no|num|number)|pedigree",
}
_TELLS_PATIENTS = re.compile(
    r"diag|dx|diagnosis|(is)?(patient|case|control)|(disease|patient|case|clinical)(status|group)|disease"
    r"|(participant|subject|study)group"
)


class Table(NamedTuple):
    scans: list[Scan]
    columns: set[str]  # which of ours it has
    header: list[str]


def read_scan_table(
    path: Path, session_tables: Sequence[Path], settings: CohortSettings, require_age: bool, log: Log
) -> list[Scan]:
    scans, columns, header = _read(path, "subject", _sidecar(path), settings, log)
    visits: dict[str, list[Scan]] = defaultdict(list)
    if session_tables and not any(scan.session for scan in scans):
        inherited = _sidecar(path) | _sidecar(path.with_name("sessions.tsv"))
        for table in session_tables:
            sidecar = inherited | _sidecar(table.parent.parent / "sessions.tsv") | _sidecar(table)
            rows, found, _ = _read(table, "session", sidecar, settings, Log())
            if found - {"subject", "session", "file"}:
                columns |= found
                for row in rows:
                    visits[subject_key(row.subject)].append(row)
    for ours in [*settings.columns, *(["age"] if require_age else [])]:
        if ours not in columns:
            raise InputError(
                f"{path}: found no column for `{ours}`"
                + (f" named {settings.columns[ours]!r}" if ours in settings.columns else "")
                + f" among: {some(header, 30)}. Name it with --column {ours}=NAME."
            )
    if not scans:
        raise InputError(f"{path}: expected a row for each scan, and found only the header.")
    scans = [one for scan in scans for one in _at_visits(scan, visits.get(subject_key(scan.subject), []))]
    ages.refuse_impossible_ages(scans)
    return scans


def _at_visits(person: Scan, visits: list[Scan]) -> list[Scan]:
    """A visit's cells win, and so does its empty age, which must not fall back on the person's first age."""
    dated = {name: cell for name, cell in person.cells.items() if name != "age_at_start"}
    merged = [
        replace(
            visit,
            cells={**(dated if "age" in visit.cells else person.cells), **visit.cells, "subject": person.subject},
            other={**person.other, **visit.other},
            visit_ages={} if "age" in visit.cells else person.visit_ages,
        )
        for visit in visits
    ]
    return merged or [person]


def _read(path: Path, key: str, sidecar: dict[str, Any], settings: CohortSettings, log: Log) -> Table:
    """The header is the first row to name the `key` column."""
    header, rows = _choose_sheet(path, key, settings, log)
    check_size(path, len(rows))
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: expected {len(header)} cells like the header, and found {len(cells)}. "
                "Put quotes around any value that has the delimiter in it."
            )
        cells += [""] * (len(header) - len(cells))
    units = rows.pop(0).cells if is_units_row(rows) or (rows and _describes(rows[0].cells)) else [""] * len(header)
    found = _find_columns(path, header, rows, sidecar, settings)

    @cache
    def unit(at: int) -> str | None:
        entry = sidecar.get(heading(header[at]), {})
        statement = entry.get("units") or entry.get("unit") or entry.get("description") or entry.get("longname")
        stated = ages.column_unit(path, header[at], [str(statement or ""), units[at]], settings)
        if stated is None and heading(header[at]) == "interviewage":  # the NIMH Data Archive's, unless converted
            return "months" if all((number(row.cells[at]) or 0) % 1 == 0 for row in rows) else None
        return stated

    def years(at: int) -> np.ndarray:
        return np.array([number(ages.in_years(row.cells[at], unit(at))) for row in rows], dtype=float)

    age = ages.find_ages(path, header, settings.columns.get("age"), years)
    if "session" in found and "age" in settings.columns and len(age.places) == 1:
        age = ages.AgeColumns(age.places[0], {})  # with a row a visit, the named column is each row's
    names = {ours: header[place] for ours, place in found.items()}
    if age.places:
        if "age" in settings.columns:
            ages.refuse_other_measure(path, header, header[age.places[0]], settings)
        names["age"] = some(header[place] for place in age.places)
    if renamed := [f"{ours} from {theirs}" for ours, theirs in names.items() if heading(ours) != heading(theirs)]:
        log.note(f"{path.name}: read {'; '.join(renamed)}.")
    stated = set(filter(None, map(unit, age.places)))
    if converted := sorted(stated - {"years"}):
        log.note(f"Ages in {some(converted)} were converted to years.")

    sexes = sidecar.get(heading(names.get("sex", "")), {}).get("levels")
    owner = re.match(r"(sub-[^_]+)_sessions", path.name)
    used = {*found.values(), *age.places}
    others = {name: at for at, name in enumerate(header) if name and at not in used and name not in (*ALIASES, "age")}
    at_start = age.plain is not None and not age.of_visits and ages.is_at_start(header[age.plain])
    scans = []
    for line, cells in rows:
        place = f"{path}, line {line}"
        known = {ours: cells[at] for ours, at in found.items() if not is_empty(cells[at])}
        if owner:
            known["subject"] = owner[1]
        if isinstance(sexes, dict) and isinstance(meaning := sexes.get(known.get("sex")), str):
            known["sex"] = meaning
        if "subject" not in known:
            raise InputError(f"{place}: expected a subject id, and found none. Fill it in, or delete the row.")
        if stated:
            known["age_unit"] = "years"
        if at_start:
            known["age_at_start"] = names["age"]
        if age.places:
            known["age"] = "" if age.plain is None else ages.in_years(cells[age.plain], unit(age.plain))
        other = {name: "" if is_empty(cells[at]) else cells[at] for name, at in others.items()}
        of_visits = {visit: ages.in_years(cells[at], unit(at)) for visit, at in age.of_visits.items()}
        if age.plain is None and of_visits and "session" not in found:
            scans += [
                Scan(known | {"session": visit, "age": cell}, place, expected=not is_empty(cell), other=other)
                for visit, cell in of_visits.items()
            ]
        else:
            by_key = {session_key(visit): cell for visit, cell in of_visits.items()}
            scans.append(Scan(known, place, other=other, visit_ages=by_key).at(known.get("session")))
    return Table(scans, set(names), header)


def _choose_sheet(path: Path, key: str, settings: CohortSettings, log: Log) -> tuple[list[str], list[Row]]:
    """The header and the rows below it. Of a workbook's sheets, the one with ids and ages."""
    theirs = settings.columns.get(key)  # type: ignore[call-overload]
    wanted = {heading(theirs)} if theirs is not None else set(ALIASES[key].split())
    sheets = read_named_sheets(path)
    if settings.sheet is not None and key == "subject":
        if not (chosen := {name: sheets[name] for name in sheets if heading(name) == heading(settings.sheet)}):
            choices = f"Give --sheet one of: {some(sheets)}." if any(sheets) else "Leave out --sheet."
            raise InputError(f"{path}: no sheet is called {settings.sheet!r}. {choices}")
        sheets = chosen
    tables = {}
    for name, sheet in sheets.items():
        if candidates := [row for row in sheet[:30] if wanted & set(map(heading, row.cells))]:
            line, header = max(candidates, key=lambda row: sum(map(bool, row.cells)))
            rows = [row for row in sheet if row.line > line and row.cells != header]
            tables[name] = header, [row for row in rows if not _is_remark(row.cells)]
    if not tables:
        first = max((row.cells for sheet in sheets.values() for row in sheet[:5]), key=len, default=[])
        raise InputError(
            f"{path}: expected a header with a `{key}` column, and found: {some(first, 30) or 'an empty file'}. "
            f"Name it with --column {key}=NAME."
        )
    aged = [name for name, (header, rows) in tables.items() if rows and ages.has_ages(header, settings)]
    if len(aged) > 1 and any(tables[name] != tables[aged[0]] for name in aged):
        raise InputError(f"{path}: several sheets have ids and ages. Give --sheet one of: {some(aged)}.")
    name = next(iter(aged or tables))
    if len(sheets) > 1:
        log.note(f"{path.name}: read the sheet {name!r}.")
    return tables[name]


def _is_remark(cells: list[str]) -> bool:
    """A comment, a sentence under the table, or a spreadsheet's summary row."""
    lone = not any(cells[1:]) and (cells[0].startswith("#") or cells[0].count(" ") > 1)
    return lone or heading(cells[0]) in ("total", "mean", "average")


def _describes(cells: list[str]) -> bool:
    """Whether this is a row of descriptions with a unit of age among them, as the NIMH Data Archive writes."""
    return all(number(cell) is None for cell in cells) and any(
        ages.unit_in(cell) for cell in cells if cell not in "MWD"
    )


def _sidecar(table: Path) -> dict[str, dict[str, Any]]:
    """What the JSON beside a table says of each column, whatever the case of the names."""
    path = table.with_name(table.name.partition(".")[0] + ".json")
    entries = read_json(path) if path.is_file() and path.stat().st_size else {}
    return {
        heading(column): {heading(field): value for field, value in entry.items()}
        if isinstance(entry, dict)
        else {"description": entry}
        for column, entry in entries.items()
    }


def _find_columns(
    path: Path, header: list[str], rows: list[Row], sidecar: dict[str, Any], settings: CohortSettings
) -> dict[str, int]:
    """Our name for a column -> its place. Ages are found apart."""
    headings = [heading(cell) for cell in header]
    named = {heading(theirs) for theirs in settings.columns.values()}
    found: dict[str, int] = {}
    for ours, aliases in ALIASES.items():
        theirs = settings.columns.get(ours)  # type: ignore[call-overload]
        wanted = [heading(theirs)] if theirs is not None else [one for one in aliases.split() if one not in named]
        if theirs is None and ours in _ALSO:
            wanted += [name for name in headings if name not in named and re.fullmatch(_ALSO[ours], name)]
        match = next((name for name in wanted if name and name in headings), None)
        places = [place for place, name in enumerate(headings) if name == match]
        places = [place for place in places if header[place] == theirs] or places
        if len(places) > 1:
            raise InputError(
                f"{path}: several columns could be `{ours}`: {some(header[place] for place in places)}. "
                f"Give them different names, and choose with --column {ours}=NAME."
            )
        if places:
            found[ours] = places[0]

    def values(at: int) -> set[str]:
        levels = sidecar.get(headings[at], {}).get("levels")
        cells = {cell for cell in {row.cells[at] for row in rows} if not is_empty(cell)}
        return {str(levels.get(cell, cell) if isinstance(levels, dict) else cell).casefold() for cell in cells}

    if "group" not in settings.columns and ("group" not in found or len(values(found["group"])) < 2):
        free = {at: values(at) for at, name in enumerate(headings) if at not in found.values() and name not in named}
        few = {at: groups for at, groups in free.items() if 1 < len(groups) <= 12}
        # Whatever its name, a column that has controls and a few other values tells patients from them.
        telling = [
            at for at, groups in few.items() if 0 < sum(map(bool, map(CONTROLS.fullmatch, groups))) < len(groups)
        ]
        telling += [at for at in few if _TELLS_PATIENTS.fullmatch(headings[at])]
        telling += [at for at in few if headings[at] in ("condition", "status", "class") and "normal" in few[at]]
        if telling:
            found["group"] = telling[0]
    return found
