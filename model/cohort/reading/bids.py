"""Finding connectivity and motion in BIDS derivatives: XCP-D, giga_connectome, HALFpipe and their like."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from model.cohort.reading.arrays import is_cifti
from model.cohort.reading.files import extension, heading, number, read_json, read_sheets
from model.cohort.reading.records import Log, Stored
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

RUN_KEYS = ("task", "acq", "dir", "run")
_MATRICES = {"relmat", "conmat", "matrix", "connectome", "connectivity"}
_SHORTENED = re.compile(r"\d+volumes")
_REST = re.compile(r"rest(ing)?(state)?(\d*|ap|pa|lr|rl)", re.IGNORECASE)
_DIRECTION = re.compile(r"ap|pa|lr|rl", re.IGNORECASE)
_MOTION_COLUMNS = ("meanfd", "fdmean", "meanframewisedisplacement", "framewisedisplacement")


@dataclass(frozen=True)
class BidsFile:
    path: Path
    entities: dict[str, str]
    suffix: str

    @classmethod
    def of(cls, path: Path) -> "BidsFile":
        stem = path.name.partition(".")[0]
        entities = dict(re.findall(r"(?:^|_)([a-z]+)-([^_]+)", stem))
        if "seg" in entities:
            entities["atlas"] = entities.pop("seg")
        if session := next((part for part in path.parts[-3:-1] if part.startswith("ses-")), None):
            entities.setdefault("ses", session.removeprefix("ses-"))
        return cls(path, entities, stem.rpartition("_")[2].lower())

    @property
    def visit(self) -> tuple[str, str | None]:
        return self.entities["sub"], self.entities.get("ses")

    @property
    def kind(self) -> tuple[bool, bool]:
        """Sorts matrices before time series, and tables before CIFTI."""
        return self.suffix == "timeseries" or ".ptseries" in self.path.name, is_cifti(self.path)

    @property
    def is_connectivity(self) -> bool:
        named = self.suffix in _MATRICES or self.suffix == "timeseries" or is_cifti(self.path)
        other = re.search("confounds|covariance|motion", self.entities.get("desc", "") + self.entities.get("meas", ""))
        return "sub" in self.entities and named and not other


def choose_files(root: Path, files: list[BidsFile], settings: CohortSettings, log: Log) -> list[BidsFile]:
    """One atlas, one task and one way of processing; all that is left for a visit are its runs."""
    files = _choose(root, files, "atlas", settings.atlas, lambda _: False)
    files = _choose(root, files, "task", settings.task, _REST.fullmatch, lambda task: "rest" in task.lower())
    visits: dict[tuple[bool, bool], set[object]] = defaultdict(set)
    for file in files:
        visits[file.kind].add(file.visit)
    kind = min(visits, key=lambda kind: (-len(visits[kind]), kind))
    files = [file for file in files if file.kind == kind]
    if 0 < len(full := [file for file in files if not _SHORTENED.search(file.entities.get("desc", ""))]) < len(files):
        log.note("XCP-D's shortened matrices were passed over for the full ones. Choose one length with --match.")
        files = full

    for key in sorted({key for file in files for key in file.entities} - {"sub", "ses", "atlas", *RUN_KEYS}):
        _refuse_variants(root, key, files)
    by_visit: dict[object, list[BidsFile]] = defaultdict(list)
    for file in files:
        by_visit[file.visit].append(file)
    chosen = [run for runs in by_visit.values() for run in _separate_runs(root, runs)]
    for key in ("atlas", "task"):
        if values := _values(chosen, key):
            log.note(f"Read {key} {some(values)}.")
    if any("rest" not in task.lower() for task in _values(chosen, "task")):
        log.note("The task's name does not say rest, and the literature is asked about resting-state connectivity.")
    return chosen


def _choose(
    root: Path,
    files: list[BidsFile],
    key: str,
    wanted: str | None,
    alike: Callable[[str], object],
    *preferred: Callable[[str], object],
) -> list[BidsFile]:
    """The files with the wanted value of an entity, or with its only value. Values that are `alike` count as one."""
    values = _values(files, key)
    if wanted is not None:
        chosen = [value for value in values if value.casefold() == wanted.casefold().removeprefix(f"{key}-")]
    else:
        chosen = [value for value in values if all(prefer(value) for prefer in preferred)] or values
    if not values:
        return files
    if not chosen or (len(chosen) > 1 and not all(map(alike, chosen))):
        problem = f"no {key} is called {wanted!r}" if wanted else f"there is more than one {key}"
        raise InputError(f"{root}: {problem}. Give --{key} one of: {some(values, 30)}.")
    return [file for file in files if file.entities.get(key) in chosen]


def _separate_runs(root: Path, files: list[BidsFile]) -> list[BidsFile]:
    """Without XCP-D's concatenation of the runs, which would count them twice."""
    _refuse_variants(root, "acq", [file for file in files if not _DIRECTION.fullmatch(file.entities.get("acq", ""))])
    if len(versions := {frozenset(file.entities.keys() - RUN_KEYS): file for file in files}) > 1:
        names = some(file.path.name for file in versions.values())
        raise InputError(
            f"{root}: one scan comes in several versions: {names}. Choose with --match TEXT from the name."
        )
    runs = [file for file in files if not any(file.entities.items() < other.entities.items() for other in files)]
    for place, file in enumerate(runs):
        if twin := next((other for other in runs[:place] if other.entities == file.entities), None):
            raise InputError(f"{file.path} and {twin.path} are the same run. Choose with --match TEXT from the path.")
    return runs


def _refuse_variants(root: Path, key: str, files: list[BidsFile]) -> None:
    if len(values := _values(files, key)) > 1:
        options = some((f"{key}-{value}" for value in values), 30)
        raise InputError(f"{root}: the scans come in several versions. Give --match one of: {options}.")


def _values(files: Iterable[BidsFile], key: str) -> list[str]:
    return sorted({file.entities[key] for file in files if key in file.entities})


def censor(file: BidsFile, series: Stored) -> Stored:
    """Without the volumes that XCP-D's mask rejects, which its `abcd` and `hbcd` modes interpolate and keep."""
    run = re.split(r"_(?:space|seg|atlas|res|den|desc|stat)-|_timeseries", file.path.name)[0]
    masks = (file.path.with_name(f"{run}_outliers.tsv{packed}") for packed in ("", ".gz"))
    if (mask := next(filter(Path.is_file, masks), None)) is None:
        return series
    # The `exact` columns choose the volumes of shortened matrices.
    columns = [cells for name, cells in _columns(mask).items() if not name.startswith("exact")]
    flags = np.array([[number(cell) for cell in cells] for cells in columns], dtype=float)
    if not flags.size or not np.isin(flags, (0, 1)).all():
        raise InputError(f"{mask}: expected a header, and then 0 or 1 for each volume. Copy it again from XCP-D.")
    kept = flags.sum(axis=0) == 0
    if len(series.values) == len(kept):
        return replace(series, values=np.where(kept[:, None], series.values, np.nan), layout="time-by-region")
    if len(series.values) != kept.sum():
        raise InputError(
            f"{file.path}: has {len(series.values)} volumes, but {mask.name} has {len(kept)}, and keeps {kept.sum()}. "
            "Check that the two come from one run of XCP-D."
        )
    return series


class Motion:
    """Reads mean framewise displacement from the files that a pipeline leaves beside a run."""

    def __init__(self, files: list[Path], log: Log) -> None:
        self._log = log
        self._beside: dict[tuple[object, ...], list[Path]] = defaultdict(list)
        for file in map(BidsFile.of, files):
            if file.suffix in ("qc", "motion") or (file.suffix, extension(file.path)) == ("timeseries", ".json"):
                self._beside[_run(file)].append(file.path)

    def mean_fd(self, run: BidsFile) -> float | None:
        for path in sorted(self._beside[_run(run)], key=lambda path: "_motion." in path.name):  # summaries first
            try:
                columns = _columns(path)
            except InputError:
                self._log.note("Some motion files could not be read; their runs' motion is unknown.")
                continue
            for name in _MOTION_COLUMNS:
                if known := [value for value in map(number, columns.get(name, ())) if value is not None]:
                    return fmean(known)
        return None


def _run(file: BidsFile) -> tuple[object, ...]:
    return file.path.parent, *(file.entities.get(key) for key in ("sub", "ses", *RUN_KEYS))


def _columns(path: Path) -> dict[str, list[str]]:
    if extension(path) == ".json":
        return {
            heading(name): [str(value)] for name, value in read_json(path).items() if heading(name) in _MOTION_COLUMNS
        }
    rows = [row.cells for row in read_sheets(path)[0]]
    return {heading(column[0]): list(column[1:]) for column in zip(*rows, strict=False)}
