"""Loading a cohort, in whichever supported form it comes."""

import hashlib
from collections import Counter
from pathlib import Path

import numpy as np

from model.cohort.cohort import Cohort
from model.cohort.reading.ages import refuse_one_age_for_visits
from model.cohort.reading.arrays import BINARY, is_cifti
from model.cohort.reading.connectivity import Connectivity, read_connectivity, scans_and_regions_to_keep
from model.cohort.reading.files import FEWEST_SUBJECTS, LESS_MEMORY, extension
from model.cohort.reading.folder import Folder
from model.cohort.reading.pairing import Paired, pair
from model.cohort.reading.people import harmonise, take_sessions_from_ids, tie_alike_scans
from model.cohort.reading.records import Log, Scan
from model.cohort.reading.scan_table import read_scan_table
from model.cohort.reading.screening import scan_frame, screen
from model.cohort.reading.stacks import from_stack
from model.cohort.save import as_saved, read_manifest
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

DEFAULTS = CohortSettings()


def load_cohort(path: Path, settings: CohortSettings = DEFAULTS, *, require_age: bool = True) -> Cohort:
    """`path` is a folder, its scan table, or a file that holds every scan.

    Without `require_age` the cohort is one to predict: unknown ages are NaN, one scan is enough, the table is
    optional, and no region is dropped.
    """
    path = Path(path)
    for given in filter(None, (path, settings.table, settings.regions)):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder. Check the path.")
    try:
        return _load(path, settings, require_age)
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read this cohort. {LESS_MEMORY}") from None
    except RecursionError:
        raise InputError(f"{path}: a folder or a file in it is nested too deeply to read. Flatten it.") from None


def _load(path: Path, settings: CohortSettings, require_age: bool) -> Cohort:
    folder = Folder(path if path.is_dir() else path.parent)
    manifest = read_manifest(folder.root)
    if path.is_dir() or path.name in ("scans.csv", "matrices.npy"):
        settings = as_saved(folder.root, manifest, settings)
    log = Log()

    table, paired = _find_scans(path, folder, settings, require_age, log)
    rows = take_sessions_from_ids(paired.scans, settings, require_age, log)
    scans = screen(rows, settings, require_age, log)
    _check_enough(path, scans, 1, log)
    refuse_one_age_for_visits(
        scans, rows, lambda scan: folder.visit_date(table or path, scan.subject, scan.session), settings, log
    )
    labels = settings.regions or folder.label_table(paired.atlas, paired.only_atlas)
    read = read_connectivity(scans, labels, settings, log)

    usable, covered = scans_and_regions_to_keep(read.absent, scans, require_age, log)
    scans = [scan for scan, stays in zip(scans, usable, strict=True) if stays]
    _check_enough(path, scans, FEWEST_SUBJECTS if require_age else 1, log)
    matrices, regions = read.matrices, read.regions
    if covered.sum() < 2:
        raise InputError(f"{path}: nearly every region is missing in many scans. Check the parcels' coverage.")
    if not covered.all():  # `align_regions` needs to know the atlas that these were cut from
        regions = regions if "position" in regions else regions.assign(position=regions.index, atlas_size=len(regions))
        regions = regions[covered].reset_index(drop=True).astype({"position": float, "atlas_size": float})
        matrices = matrices[np.ix_(usable, covered, covered)]
    elif not usable.all():
        matrices = matrices[usable]
    frame = scan_frame(scans)
    tie_alike_scans(frame, scans, matrices, require_age, log)
    _note_oddities(scans, read, log)
    return Cohort(
        matrices,
        frame,
        regions,
        excluded=tuple(log.excluded),
        notes=tuple(log.notes.values()),
        anonymous_notes=tuple(log.notes),
        invented=bool(manifest.get("invented")),
        stored_as=read.stored_as,
        scales=read.scales,
        files=tuple(run.name for scan in paired.scans for run in scan.runs),
        dropped_regions=tuple(read.regions["name"][~covered]),
    )


def fingerprint(cohort: Cohort) -> str:
    """A hash of the cohort's content, whatever files it came from. The table's other columns do not count."""
    digest = hashlib.sha256()
    for matrix in cohort.matrices:
        digest.update(np.where(np.isnan(matrix), np.inf, matrix).astype(np.float32).tobytes())  # NaNs differ in bits
    for table in (cohort.scans.drop(columns=cohort.other_columns), cohort.regions):
        digest.update(table.sort_index(axis=1).to_csv(index=False, lineterminator="\n", float_format="%.12g").encode())
    return digest.hexdigest()


def _find_scans(
    path: Path, folder: Folder, settings: CohortSettings, require_age: bool, log: Log
) -> tuple[Path | None, Paired]:
    is_stack = path.is_file() and (extension(path) in BINARY or is_cifti(path) or settings.table is not None)
    table = settings.table or (path if path.is_file() and not is_stack else folder.scan_table())
    if table is None and require_age:
        raise InputError(
            f"{folder.root}: found no scan table. Expected scans.csv or participants.tsv, with a subject and an age "
            "for each scan. Give its path with --table."
        )
    scans = None
    if table is not None:
        rows = read_scan_table(table, folder.session_tables(table), settings, require_age, log)
        scans = harmonise(rows, require_age, log)
    if is_stack:
        return table, Paired(from_stack(path, table, scans, settings, log))
    return table, pair(folder, table, scans, settings, log)


def _check_enough(path: Path, scans: list[Scan], fewest: int, log: Log) -> None:
    if (subjects := len({scan.subject for scan in scans})) < fewest:
        why = some((f"{one.scan}: {one.reason}" for one in log.excluded[:2] + log.excluded[2:][-2:]), 4)
        raise InputError(
            f"{path}: too few subjects: {subjects} can be used, and at least {fewest} "
            + ("are needed to train, validate and test. " if fewest > 1 else "is needed. ")
            + (f"{len(log.excluded)} scans were excluded, such as {why}. Correct these." if why else "Add subjects.")
        )


def _note_oddities(scans: list[Scan], read: Connectivity, log: Log) -> None:
    """What is allowed, but may be a slip."""
    if repeated := [name for name, count in Counter(read.regions["name"]).items() if count > 1]:
        log.note(f"Regions that share a name are kept apart, by position: {some(repeated, 5)}.")
    pinned = ["split" in scan.cells for scan in scans]
    if any(pinned) and not all(pinned):
        log.note(f"{pinned.count(False)} scans have no split. Only people outside --train-group may go without one.")
