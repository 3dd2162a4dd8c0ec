"""Telling who is who: one person must have one id, and one id must be one person."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd

from model.cohort.duplicates import COPY, alike_scans
from model.cohort.ids import session_key, split_id, subject_key
from model.cohort.reading.ages import age_of
from model.cohort.reading.files import heading
from model.cohort.reading.records import Log, Scan
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

LONGEST_STUDY = 25  # years
LONGEST_MOVE = 10  # years between one person's scans at two sites
_SPLITS = {
    **dict.fromkeys(("train", "training", "tr"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "validate", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "te", "holdout", "heldout"), "test"),
}
_SEXES = {"f": "F", "female": "F", "woman": "F", "w": "F", "m": "M", "male": "M", "man": "M"}
_VISIT_ENDING = re.compile(
    r"(?P<person>.+?)(?:[-_ ./]|(?<=\d))"
    r"(?P<visit>v\d\d?(?:_mr)?|w\d|(?:run|scan|rest|mri?|time|year|month)[-_]?\d\d?|mr_d\d+"
    r"|d\d{4}|baseline|bl|follow[-_]?up\d*|fu\d*|pre|post|(?:re)?test|rescan|repeat"
    # After a number and a separator only: a time, a date, or the number of an image in ADNI.
    r"|(?<=\d[-_ ./])(?:\d\d?(?:m|mos?|months?|y|yrs?|years?|wks?|weeks?)|(?:19|20)\d\d[01]\d[0-3]\d|i\d{5,}))",
    re.IGNORECASE,
)
_UNCLEAR_ENDING = re.compile(r"(?P<person>.*\d.*?)(?:[-_ ./]|(?<=\d)(?=[a-z]))(?P<visit>\d\d?|[a-z]\d{0,2})", re.I)
_UNCLEAR_START = re.compile(
    r"(?P<visit>[vtw]\d|pre|post|baseline|bl|follow[-_]?up\d*|fu\d*|(?:re)?test)[-_ ./](?P<person>.*\d.*)", re.I
)
_NO_FAMILY = re.compile(r"0|-\d+|9{3,}|none|unknown|missing|unrelated", re.IGNORECASE)
_OWN_IDS = "Correct it, or give different people different ids."


def harmonise(scans: list[Scan], training: bool, log: Log) -> list[Scan]:
    """One spelling for each id, sex and split. Refuses a table that contradicts itself."""
    spellings: dict[tuple[str, str], str] = {}
    kin = Counter(family for family, _ in {(scan.cells.get("family"), scan.subject) for scan in scans})
    no_family = {code for code, people in kin.items() if people > 10 and _NO_FAMILY.fullmatch(code or "")}
    result = []
    for scan in scans:
        cells = {column: cell for column, cell in scan.cells.items() if column != "family" or cell not in no_family}
        for column in cells.keys() & {"subject", "family", "site", "group"}:
            text = unicodedata.normalize("NFKC", cells[column])
            key = subject_key(text) if column in ("subject", "family") else text.casefold().rstrip(".")
            cells[column] = spellings.setdefault((column, key), cells[column])
        if "sex" in cells:
            cells["sex"] = _SEXES.get(cells["sex"].casefold(), cells["sex"])
        if (split := cells.pop("split", None)) and training:
            if heading(split) not in _SPLITS:
                raise InputError(f"{scan.place}: expected a split of train, validation or test, and found {split!r}.")
            cells["split"] = _SPLITS[heading(split)]
        result.append(replace(scan, cells=cells))
    if codes := {scan.cells["sex"] for scan in result if "sex" in scan.cells} - {"F", "M"}:
        log.note(f"Sex values other than F and M are kept as written: {some(sorted(codes))}.")
    _refuse_contradictions(result)
    for own in _by_subject(scans).values():
        _refuse_two_people(own)
    if merged := {old.subject for old, new in zip(scans, result, strict=True) if old.subject != new.subject}:
        log.note(f"{len(merged)} subject ids were taken as other spellings of earlier ones.", sorted(merged))
    return result


def _by_subject(scans: list[Scan]) -> dict[str, list[Scan]]:
    people = defaultdict(list)
    for scan in scans:
        people[subject_key(scan.subject)].append(scan)
    return people


def _refuse_contradictions(scans: list[Scan]) -> None:
    seen: dict[tuple[object, ...], tuple[object, Scan]] = {}

    def agree(key: tuple[object, ...], value: object, scan: Scan, problem: str, remedy: str = _OWN_IDS) -> None:
        if value is not None and (first := seen.setdefault(key, (value, scan)))[0] != value:
            raise InputError(f"{scan.place}: {problem}: {value} here, and {first[0]} on {first[1].line}. {remedy}")

    for scan in scans:
        for unit in sorted(scan.cells.keys() & {"subject", "family"}, reverse=True):
            who = scan.cells[unit]
            remedy = f"Keep all of a {unit}'s scans in one split."
            agree((unit, who), scan.cells.get("split"), scan, f"{unit} {who} is in two splits", remedy)
        if (sex := scan.cells.get("sex", "")) in ("F", "M", "0", "1", "2"):
            agree(("sex", scan.subject, sex.isdigit()), sex, scan, f"{scan.subject} has two sexes")
        visit = scan.subject, session_key(scan.session)
        remedy = _OWN_IDS if scan.session else "Add a `session` column, or give different people different ids."
        agree(("site", visit), scan.cells.get("site"), scan, f"one visit of {scan.name} is at two sites", remedy)
        if scan.session:
            agree(("age", visit), age_of(scan), scan, f"{scan.name} has two ages")
            agree(("group", visit), scan.cells.get("group"), scan, f"{scan.name} is in two groups")


def _refuse_two_people(own: list[Scan]) -> None:
    """Ages that the scans of one id cannot have, if they are one person's."""
    aged = [(age, scan) for scan in own if (age := age_of(scan))] if len(own) > 1 else []
    aged.sort(key=lambda pair: pair[0])
    for (age, young), (later, old) in pairwise(aged):
        if young.place == old.place:  # one row, with an age for each visit
            continue
        visits = [session_key(scan.session) for scan in (young, old)]
        sites = {scan.cells["site"].casefold() for scan in (young, old) if "site" in scan.cells}
        if young.subject != old.subject and not all(visits) and later > age:
            problem = f"the ids {young.subject} and {old.subject} read as one person, who has two ages"
        elif later - age > (LONGEST_MOVE if len(sites) > 1 else LONGEST_STUDY):
            problem = f"{old.subject} has unrelated ages" + " at two sites" * (len(sites) > 1)
        elif later - age > 1 and all(map(str.isdecimal, visits)) and int(visits[1]) < int(visits[0]):
            problem = f"{old.subject} is older at session {old.session} than at session {young.session}"
        else:
            continue
        raise InputError(f"{old.place}: {problem}: {later:g} here, and {age:g} on {young.line}. {_OWN_IDS}")


def take_sessions_from_ids(scans: list[Scan], settings: CohortSettings, training: bool, log: Log) -> list[Scan]:
    """Makes one person of `sub-01_ses-1` and `sub-01_ses-2`, or of `1001_V1` and `1001_V2`."""
    if settings.session_in_id is False:
        return scans
    names = list(dict.fromkeys(scan.subject for scan in scans))
    parts = {name: split for name in names if (split := split_id(name))[0] != name}
    if not settings.session_in_id and 12 * len({person for person, _ in parts.values()}) < len(parts):
        parts = {}  # a few sites and their numbered scans
    parts = parts or _shared_stems(names, _VISIT_ENDING, settings)
    for form in (_UNCLEAR_START, _UNCLEAR_ENDING):
        if not parts and (parts := _shared_stems(names, form, settings)) and not settings.session_in_id:
            return _tie_or_refuse(scans, parts, log) if training else scans
    if not parts:
        return scans
    log.note(f"{len(parts)} ids hold a session or a run, which was taken out of them.", parts)
    result = []
    for scan in scans:
        person, session = parts.get(scan.subject, (scan.subject, None))
        result.append(replace(scan, cells={**scan.cells, "subject": person}).at(scan.session or session))
    try:
        return harmonise(result, training, log)
    except InputError as error:
        raise InputError(f"{error} If the ids hold no session, pass --no-session-in-id.") from None


def _shared_stems(
    names: list[str], form: re.Pattern[str], settings: CohortSettings
) -> dict[str, tuple[str, str | None]]:
    """The ids that are a person and an ending, if some share their person, and few do so, unlike a site's ids."""
    parts: dict[str, tuple[str, str | None]] = {
        name: (found["person"], found["visit"]) for name in names if (found := form.fullmatch(name))
    }
    people = {subject_key(parts.get(name, (name,))[0]) for name in names}
    shared = len(people) < len(names) <= 6 * len(people)
    return parts if shared or settings.session_in_id else {}


def _tie_or_refuse(scans: list[Scan], parts: dict[str, tuple[str, str | None]], log: Log) -> list[Scan]:
    """`1001_1` and `1001_2` may be strangers, relatives, retests or visits. Only the last need telling apart."""
    stems: dict[str, list[Scan]] = defaultdict(list)
    for scan in scans:
        stems[subject_key(parts.get(scan.subject, (scan.subject,))[0])].append(scan)
    stems = {stem: own for stem, own in stems.items() if len({scan.subject for scan in own}) > 1}
    shared = [scan.subject for own in stems.values() for scan in own]
    if 5 * len(shared) < len(scans) or len({parts[name][1] for name in shared if name in parts}) > 6:
        # Ids made of dates share their start by chance. `1001_2` beside a plain `1001` does not.
        stems = {stem: own for stem, own in stems.items() if any(scan.subject not in parts for scan in own)}
    if not stems:
        return scans

    def differ(column: str) -> bool:
        return any(len({scan.cells[column] for scan in own if column in scan.cells}) > 1 for own in stems.values())

    spans = [np.ptp([age for age in map(age_of, own) if age] or [0]) for own in stems.values()]
    if median(spans) > LONGEST_MOVE or any("family" in scan.cells for own in stems.values() for scan in own):
        return scans
    own = next(iter(stems.values()))
    if differ("split") or (max(spans) > 0 and not differ("sex")):
        raise InputError(
            f"{own[0].place}: {some(dict.fromkeys(scan.subject for scan in own), 3)} differ only in their ending or "
            "start, and may be one person's visits. If so, pass --session-in-id. If they are relatives, add a "
            "`family` column. Otherwise pass --no-session-in-id."
        )
    log.note(
        f"{len(stems)} sets of ids differ only in their ending or start, as those of retests or relatives do. Each set "
        "is kept in one split. --session-in-id makes one person of it, and --no-session-in-id strangers.",
        [scan.subject for scan in own],
    )
    family = {scan.subject: f"like {stem}" for stem, own in stems.items() for scan in own}
    return [
        replace(scan, cells={**scan.cells, "family": family[scan.subject]}) if scan.subject in family else scan
        for scan in scans
    ]


def tie_alike_scans(table: pd.DataFrame, scans: list[Scan], matrices: np.ndarray, training: bool, log: Log) -> None:
    """Refuses one scan under two ids. Ids whose scans are only alike become one `family` of `table`, in place."""
    matches = alike_scans(matrices, pd.factorize(table["subject"])[0])
    pairs = {tuple(sorted(match[:2])): match.distance for match in reversed(matches)}
    pairs = dict(sorted(pairs.items(), key=lambda item: (item[1], item[0])))
    names = {pair: " and ".join(scans[row].name for row in pair) for pair in pairs}
    if not training:
        if pairs:
            log.note(f"{len(pairs)} pairs of ids have nearly the same matrix.", names.values())
        return

    def related(pair: tuple[int, ...]) -> bool:
        first, second = (scans[row].cells.get("family") for row in pair)
        return first is not None and first == second

    if copies := [pair for pair, distance in pairs.items() if not distance or (distance <= COPY and not related(pair))]:
        raise InputError(
            f"{scans[copies[0][1]].place}: different ids have the same matrix, or nearly, so one scan could be both "
            f"trained and tested on: {some((names[pair] for pair in copies), 5)}. Give one person one id, or delete "
            "the row whose scan is a copy."
        )
    if not (strangers := [pair for pair in pairs if not related(pair)]):
        return
    family = (table["family"].fillna if "family" in table else pd.Series)("like " + table["subject"]).to_numpy(object)
    for first, second in strangers:
        if len({scans[row].cells.get("split") for row in (first, second)} - {None}) > 1:
            raise InputError(
                f"{scans[second].place}: {names[first, second]} have matrices as alike as one person's, and are in "
                "two splits. Put them in one."
            )
        family = np.where(family == family[second], family[first], family)
    table["family"] = family
    log.note(
        f"{len(strangers)} pairs of ids have matrices as alike as one person's. Each pair is kept in one split.",
        [names[pair] for pair in strangers],
    )
