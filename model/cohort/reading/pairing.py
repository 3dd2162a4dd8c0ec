"""Pairing each row of the scan table with its files, whichever way the folder is laid out."""

import re
from collections import Counter, defaultdict
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from model.cohort.ids import mentioned_ids, session_key, split_id, subject_key
from model.cohort.reading.arrays import BINARY, read_stored
from model.cohort.reading.bids import BidsFile, Motion, censor, choose_files
from model.cohort.reading.files import check_size, extension, heading
from model.cohort.reading.folder import Folder
from model.cohort.reading.people import harmonise
from model.cohort.reading.records import Log, Run, Scan, Stored
from model.cohort.reading.stacks import CONN, from_stack, pair_numbered
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

Visits = dict[tuple[str, str | None], list[Run]]
_NAMED_SCALE = re.compile(r"GretnaSFCMatrix[RZ]/|/z[Ss]ub|(?i:fisher_?z)(?=[^/]*$)")  # GRETNA's and DPABI's names
_STACK = re.compile(r"(matrices|connectomes|connectivity|fc|timeseries|edges)\.", re.IGNORECASE)
_SESSION = re.compile(
    r"(?<![a-z0-9])(?:ses-([a-z0-9]+)|((?:session|ses|visit|wave|tp|[swvt])[-_]?\d+))(?![a-z0-9])", re.I
)
_RUN = re.compile(r"(?<![a-z0-9])run[-_]?\d+", re.IGNORECASE)
_DISTINCTIVE = 4  # an id this long is no run number


@dataclass(frozen=True)
class Paired:
    scans: list[Scan]
    atlas: str | None = None
    only_atlas: bool = True


def pair(folder: Folder, table: Path | None, scans: list[Scan] | None, settings: CohortSettings, log: Log) -> Paired:
    """`scans` is None where there is no table, and the files alone must say whose they are."""
    has_files = scans and any("file" in scan.cells for scan in scans)
    if table and scans and has_files and (listed := _listed([table.parent, folder.root], scans, settings)):
        return Paired(listed)
    files = _matching(folder, folder.scan_files({table, settings.regions}), settings.match)
    stacks = [path for path in files if path.parent == folder.root and _STACK.match(path.name)]
    if plain := [path for path in stacks if path.name == "matrices.npy"]:
        return Paired(from_stack(plain[0], table, scans, settings, log))
    if derivatives := [file for file in map(BidsFile.of, files) if file.is_connectivity]:
        return _from_bids(folder, derivatives, scans, settings, log)
    if conn := [path for path in files if CONN.fullmatch(path.name)]:
        return Paired(_from_conn(folder, conn, table, scans, settings, log))
    lone = stacks or [path for path in files if extension(path) in BINARY] or files
    if len(lone) == 1 and (stacks or _is_stack(folder, lone[0], files, scans or [], settings)):
        return Paired(from_stack(lone[0], table, scans, settings, log))
    return Paired(_from_names(folder, files, scans, settings, log))


def _is_stack(folder: Folder, path: Path, files: list[Path], scans: list[Scan], settings: CohortSettings) -> bool:
    """A lone file holds everyone, unless it is named after a subject or is the one scan of a cohort without a table."""
    named = _named_files(folder, files, {subject_key(scan.subject) for scan in scans})
    if len(named) > 1:
        return False
    stored = read_stored(path, settings)
    return bool(stored.parts) or stored.values.ndim == 3 or (len(scans) > 1 and not named)


def _run(path: Path, settings: CohortSettings) -> Run:
    return Run(str(path), partial(_read_run, path, settings))


def _read_run(path: Path, settings: CohortSettings) -> Stored:
    """With whatever a pipeline's name for the file, or a file beside it, says about its numbers."""
    stored, file = read_stored(path, settings), BidsFile.of(path)
    if "sub" in file.entities and file.kind[0] and stored.values.ndim == 2:
        stored = replace(stored, layout="time-by-region") if extension(path) == ".tsv" else stored
        return censor(file, stored)
    # giga_connectome can put each parcel's internal correlation on the diagonal, as if it were a variance.
    if file.entities.get("meas") == "PearsonCorrelation":
        return replace(stored, scale="r")
    if settings.values is None and (named := _NAMED_SCALE.search(f"{path.parent.name}/{path.name}")):
        return replace(stored, scale="r" if named[0].endswith("R/") else "z")
    return stored


def _listed(bases: list[Path], scans: list[Scan], settings: CohortSettings) -> list[Scan]:
    """By the table's `file` column; empty if that names no file."""
    owner: dict[Path, Scan] = {}
    result = []
    for scan in scans:
        name = scan.cells.get("file", "").replace("\\", "/")
        path = next((base / name for base in bases if name and _is_scan(base / name)), None)
        if path and (first := owner.setdefault(path.absolute(), scan)) is not scan:
            raise InputError(f"{scan.place}: {name} is already the file of {first.name}. Give each row its own file.")
        result.append(replace(scan, runs=(_run(path, settings),) if path else ()))
    return result if owner else []


def _is_scan(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:  # a cell too long to be a path
        return False


def _matching(folder: Folder, files: list[Path], texts: tuple[str, ...]) -> list[Path]:
    """A whole word wins over part of one, so that `GSR` does not also choose `noGSR`."""
    for text in texts:
        word = re.compile(rf"(?:^|[-_./]){re.escape(text)}(?:$|[_./])")
        holding = [path for path in files if text in folder.relative(path)]
        files = [path for path in holding if word.search(folder.relative(path))] or holding
        if not files:
            raise InputError(f"{folder.root}: no scan file has {text!r} in its path. Correct --match.")
    return files


def _from_bids(
    folder: Folder, files: list[BidsFile], scans: list[Scan] | None, settings: CohortSettings, log: Log
) -> Paired:
    chosen = choose_files(folder.root, files, settings, log)
    motion = Motion(folder.files, log)
    if scans and any("_ses-" in scan.subject for scan in scans):
        parts = [(scan, *split_id(scan.subject)) for scan in scans]
        scans = [replace(scan, cells={**scan.cells, "subject": person}).at(visit) for scan, person, visit in parts]
        scans = harmonise(scans, True, log)
    visits: Visits = defaultdict(list)
    for file in chosen:
        subject, session = file.visit
        run = replace(_run(file.path, settings), mean_fd=motion.mean_fd(file), label=folder.relative(file.path))
        visits[f"sub-{subject}", session].append(run)
    atlases = {BidsFile.of(path).entities.get("atlas") for path in folder.files if path.name.startswith("sub-")}
    return Paired(_join(folder, scans, visits, log), chosen[0].entities.get("atlas"), len(atlases - {None}) <= 1)


def _from_conn(
    folder: Folder, files: list[Path], table: Path | None, scans: list[Scan] | None, settings: CohortSettings, log: Log
) -> list[Scan]:
    """CONN numbers its subjects in the order of the project, whatever their ids."""
    parts = {path: found for path in files if (found := CONN.fullmatch(path.name))}
    if len(conditions := sorted({found[2] for found in parts.values()})) > 1:
        raise InputError(f"{folder.root}: there is more than one condition. Give --match one of: {some(conditions)}.")
    if len(analyses := sorted({folder.relative(path.parent) for path in files})) > 1:
        raise InputError(f"{folder.root}: there is more than one analysis. Give --match one of: {some(analyses)}.")
    runs = {int(found[1]): _run(path, settings) for path, found in parts.items() if found[1]}
    if not runs:
        return from_stack(files[0], table, scans, settings, log)
    count = max(*runs, len(scans or ()) if _are_numbered(scans or []) else 0)
    check_size(folder.root, count)
    return pair_numbered(files[0], [runs.get(place + 1) for place in range(count)], {}, table, scans, log)


def _are_numbered(scans: list[Scan]) -> bool:
    return {subject_key(scan.subject) for scan in scans} == {str(place + 1) for place in range(len(scans))}


def _from_names(
    folder: Folder, files: list[Path], scans: list[Scan] | None, settings: CohortSettings, log: Log
) -> list[Scan]:
    if any(BidsFile.of(path).suffix == "outliers" for path in files):
        raise InputError(f"{folder.root}: this XCP-D output has no connectivity. Run XCP-D again with --atlases.")
    if any(path.parent.name == "GretnaSFCMatrixR" for path in files):  # the other folder has the same scans as z
        files = [path for path in files if path.parent.name != "GretnaSFCMatrixZ"]
    visits: Visits = defaultdict(list)
    if scans is None:
        visits.update({(folder.relative(path).partition(".")[0], None): [_run(path, settings)] for path in files})
    else:
        owned = _named_files(folder, files, {subject_key(scan.subject) for scan in scans})
        for path, subject, session in owned:
            visits[subject, session].append(replace(_run(path, settings), label=folder.relative(path)))
        stems = {path.with_name(path.name.partition(".")[0]) for path, _, _ in owned}
        if unused := [path.name for path in files if path.with_name(path.name.partition(".")[0]) not in stems]:
            log.note(f"{len(unused)} files were not read, because their names have no id from the table.", unused)
    if not visits:
        listed = next((scan.cells["file"] for scan in scans or () if "file" in scan.cells), None)
        raise InputError(
            f"{folder.root}: found no scans"
            + (f"; no listed file exists, such as {listed}" if listed else "")
            + (f"; no subject id is in the names of {some(map(folder.relative, files), 3)}" if files else "")
            + ". Expected matrices.npy, a `file` column in the table, BIDS derivatives, CONN's resultsROI files, "
            "or files named after the subjects. A file that holds all scans can be given in place of the folder."
        )
    return _join(folder, scans, visits, log)


def _join(folder: Folder, scans: list[Scan] | None, visits: Visits, log: Log) -> list[Scan]:
    """By subject and session. A row without a session stands for all of that person's sessions."""
    if scans is None:
        scans = [Scan({"subject": name}, str(folder.root)) for name in dict.fromkeys(name for name, _ in visits)]
    rows: dict[str, dict[str, Scan]] = defaultdict(dict)
    for scan in scans:
        first = rows[subject_key(scan.subject)].setdefault(session_key(scan.session), scan)
        if first.cells.get("age") != scan.cells.get("age"):
            raise InputError(f"{scan.place}: {scan.name} has two ages. Tell its scans apart in a `session` column.")
    _refuse_unclear_ids(folder, scans, visits)

    # BIDS makes `sub-101001` of `101-001`.
    squeezed = Counter(subject_key(heading(key)) for key in rows)
    in_bids = {short: own for key, own in rows.items() if squeezed[short := subject_key(heading(key))] == 1}
    found: dict[int, list[Scan]] = defaultdict(list)
    for (subject, session), runs in visits.items():
        own = rows.get(subject_key(subject)) or in_bids.get(subject_key(subject), {})
        row = own.get(session_key(session)) or own.get("")
        if row is None and session is None and len(held := [scan for scan in own.values() if scan.expected]) == 1:
            row = held[0]
        if row is None:
            unclear = own and session is None
            reason = "the file does not say which session it is" if unclear else "no row in the scan table"
            log.exclude(f"{subject} session {session}" if session else subject, reason)
        else:
            found[id(row)].append(replace(row.at(session), runs=tuple(runs)))
    return [one for own in rows.values() for row in own.values() for one in found.get(id(row), [row])]


def _refuse_unclear_ids(folder: Folder, scans: list[Scan], visits: Visits) -> None:
    keys = Counter((subject_key(subject), session_key(session)) for subject, session in visits)
    if twins := [name for name, session in visits if keys[subject_key(name), session_key(session)] > 1]:
        raise InputError(f"{folder.root}: several files' ids read as the same scan: {some(twins)}. Rename them.")
    in_files, in_table = {session for _, session in keys}, {session_key(scan.session) for scan in scans}
    if {"1", "2"} & in_files & in_table and "0" in in_files ^ in_table and in_files - in_table and in_table - in_files:
        raise InputError(
            f"{folder.root}: the files' sessions are {some(sorted(in_files))}, but the table's are "
            f"{some(sorted(in_table))}. Number them alike."
        )


class NamedFile(NamedTuple):
    path: Path
    subject: str
    session: str | None


def _named_files(folder: Folder, files: list[Path], subjects: Set[str]) -> list[NamedFile]:
    """Each file's subject and session, from names such as `Pitt_0050003_rois_ho.1D` and `1001_s2_d160.txt`.

    The id's place in the name is the one that tells most subjects apart, so `7_run_1` is not subject 1's.
    """
    names = {path: folder.relative(path).removesuffix(".gz")[: -len(extension(path))] for path in files}
    mentions = {path: list(mentioned_ids(name, subjects)) for path, name in names.items()}
    told_apart: dict[int, set[str]] = defaultdict(set)
    for found in mentions.values():
        for place, subject, _ in found:
            told_apart[place].add(subject)
    best = max(told_apart, key=lambda place: (len(told_apart[place]), -place), default=None)

    versions: dict[tuple[str, str | None], dict[str, Path]] = defaultdict(dict)
    for path, found in mentions.items():
        own = [one for one in found if one[0] == best] or [one for one in found if len(one[1]) >= _DISTINCTIVE]
        if own:
            _, subject, (start, end) = max(own, key=lambda one: len(one[1]))
            rest = f"{names[path][:start]}*{names[path][end:]}".replace(names[path][start:end], "*", len(subject) > 3)
            session = _SESSION.search(rest)
            # The same name with another extension is the same scan, saved twice.
            versions[subject, session and (session[1] or session[2])].setdefault(rest, path)
    for visit in versions.values():
        if len({_RUN.sub("", rest) for rest in visit}) > 1:
            raise InputError(
                f"{folder.root}: one scan has several files: {some(map(folder.relative, visit.values()))}. "
                "Choose with --match TEXT from the path, or list each scan's file in a `file` column."
            )
    return [NamedFile(path, *visit) for visit, paths in versions.items() for path in paths.values()]
