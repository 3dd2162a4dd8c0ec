"""Finding the tables in a cohort's folder."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from os import walk
from pathlib import Path

from model.cohort.ids import session_key, subject_key
from model.cohort.reading.arrays import BINARY, ID_LIST, is_array_file
from model.cohort.reading.files import EXCEL, extension, heading, is_empty, read_sheets, read_text
from model.errors import InputError, some

_TABLES = (".csv", ".tsv", ".txt", *EXCEL)
_SKIPPED = {"figures", "log", "logs", "anat", "dwi", "fmap", "code", "nipype", "work", "__MACOSX"}
_SCAN_TABLES = (r"scans\.", r"participants\.", r"(subjects|metadata|covariates)\.|.*(pheno|demograph|participants)")
_LABEL_TABLES = (r"regions\.", r"(labels|rois|atlas|parcels)\.|.*(labels|(region|roi)_?names)")
_NOT_IDS = re.compile(r"region|roi|parcel|atlas|dseg|^age|train|test|fold|split|exclu|sorted|shuffl", re.I)
_NOT_A_SCAN = re.compile(r"readme|_dseg\.|_sessions\.|_scans\.|coord|xyz|region_?names|roi_?names|labels", re.I)


@dataclass(frozen=True)
class Folder:
    root: Path
    _dates: dict[Path, dict[tuple[str, str], str]] = field(default_factory=dict)

    @cached_property
    def files(self) -> list[Path]:
        """Every file that is not hidden or empty, shallowest first."""
        found, visited = [], set()
        for parent, folders, names in walk(self.root, followlinks=True):
            here = Path(parent)
            another_cohort = here != self.root and {"scans.csv", "regions.csv"} <= set(names)
            if (real := here.resolve()) in visited or another_cohort:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if name not in _SKIPPED and not name.startswith("."))
            if here.name == "sourcedata" and here != self.root:  # XCP-D keeps its label tables here
                folders[:], names = [name for name in folders if name == "atlases"], []
            found += [here / name for name in sorted(names) if not name.startswith((".", "~$"))]
        wanted = (path for path in found if is_array_file(path) or extension(path) in (".json", *EXCEL))
        return sorted((path for path in wanted if path.is_file() and path.stat().st_size), key=lambda p: len(p.parts))

    def relative(self, path: Path) -> str:
        return "/".join(path.parts[len(self.root.parts) :])

    def scan_table(self) -> Path | None:
        """In the folder, or in the BIDS dataset whose derivative it is."""
        parts = self.root.resolve().parts
        dataset = [Path(*parts[:at], "participants.tsv") for at, part in enumerate(parts) if part == "derivatives"]
        above = next((path for path in reversed(dataset) if path.is_file()), None)
        found = min(filter(None, map(self._named, _SCAN_TABLES)), key=lambda paths: len(paths[0].parts), default=None)
        if found is None or (above and found[0].parent != self.root):
            return above
        return _only(found, "scan table", "--table")

    def session_tables(self, table: Path) -> list[Path]:
        """The folder's own win over those beside the scan table."""
        places = [table.parent, self.root]
        found = [
            path for place in places for name in ("sessions.tsv", "sub-*/*_sessions.tsv") for path in place.glob(name)
        ]
        found += [path for path in self.files if path.name.endswith("_sessions.tsv")]
        return sorted({path.name: path for path in found if path.is_file() and path.stat().st_size}.values())

    def label_table(self, atlas: str | None, only_atlas: bool) -> Path | None:
        tables = [path for path in self.files if re.search(r"(atlas|seg)-.*_dseg\.tsv", path.name)]
        own = [path for path in tables if atlas and re.search(rf"-{re.escape(atlas)}_", path.name, re.IGNORECASE)]
        others = [self._named(pattern) for pattern in _LABEL_TABLES]
        beside = [path for path in others[0] if path.parent == self.root]
        for found in (beside, own, *others, tables) if only_atlas else (own, beside):
            if found:
                distinct = {read_text(path): path for path in found} if extension(found[0]) not in EXCEL else {}
                return _only(sorted(distinct.values()) or found, "label table", "--regions")
        return None

    def scan_files(self, tables: set[Path | None]) -> list[Path]:
        named = [path for pattern in (*_SCAN_TABLES[:2], _LABEL_TABLES[0]) for path in self._named(pattern)]
        skipped = {path.resolve() for path in (*tables, *named) if path}
        names = {path.name for path in skipped}
        return [
            path
            for path in self.files
            if is_array_file(path)
            and not (_lists_ids(path) and path.stat().st_size < 2**16)
            and not (path.name in names and path.resolve() in skipped)
            and (extension(path) in BINARY or not _NOT_A_SCAN.search(path.name))
        ]

    def lists(self, known: set[Path | None]) -> list[Path]:
        """The small files in the folder itself that could be a list of ids."""
        skipped = {path.resolve() for path in known if path}
        kinds = (".txt", ".csv", ".tsv", ".npy", ".json", ".1d", ".lst", ".list")
        paths = [path for path in sorted(self.root.iterdir()) if path.is_file()]
        named = ("", *BINARY, *EXCEL)  # only these need the name of a list
        paths = [path for path in paths if extension(path) in kinds or (path.suffix in named and _lists_ids(path))]
        paths = [path for path in paths if not path.name.startswith(".") and not _NOT_IDS.search(path.name)]
        paths = [path for path in paths if 0 < path.stat().st_size < 2**24 and path.resolve() not in skipped]
        return sorted(paths, key=lambda path: not _lists_ids(path))[:20]

    def visit_date(self, table: Path, subject: str, session: str | None) -> str | None:
        """From BIDS's tables of sessions and scans, in this folder or beside the scan table."""
        person = "sub-" + subject.removeprefix("sub-")
        visit = "ses-" + (session or "").removeprefix("ses-")
        if not re.fullmatch(r"[\w+-]{1,200}", person + visit):
            return None
        for top in (self.root, table.parent):
            own = top / person / visit / f"{person}_{visit}_scans.tsv"
            for path in (top / person / f"{person}_sessions.tsv", own, top / "sessions.tsv"):
                for key in product((subject_key(subject), ""), (session_key(session), "")):
                    if date := self._dates_in(path).get(key):
                        return date
        return None

    def _dates_in(self, path: Path) -> dict[tuple[str, str], str]:
        """By the keys of the subject and the session, which are empty where the file's name gives them."""
        if path not in self._dates:
            cells = [row.cells for row in read_sheets(path)[0]] if path.is_file() else []
            rows = (dict(zip(cells[0], row, strict=False)) for row in cells[1:])
            self._dates[path] = {
                (subject_key(row.get("participant_id", "")), session_key(row.get("session_id"))): row["acq_time"]
                for row in rows
                if not is_empty(row.get("acq_time", ""))
            }
        return self._dates[path]

    def _named(self, pattern: str) -> list[Path]:
        found = [path for path in self.files if re.match(pattern, path.name.lower()) and extension(path) in _TABLES]
        return [path for path in found if len(path.parts) == len(found[0].parts)]


def _lists_ids(path: Path) -> bool:
    return bool(ID_LIST.fullmatch(heading(path.name.partition(".")[0])))


def _only(found: list[Path], what: str, option: str) -> Path:
    if len(found) > 1:
        names = some(path.name for path in found)
        raise InputError(f"{found[0].parent}: several files could be the {what}: {names}. Choose with {option}.")
    return found[0]
