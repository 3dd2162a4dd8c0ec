"""Reading any supported file of connectivity: text, NumPy, MATLAB or CIFTI. Nothing is ever unpickled."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from model.cohort.reading.files import (
    MOST_REGIONS,
    MOST_SCANS,
    check_memory,
    check_size,
    check_values,
    extension,
    heading,
    open_bytes,
    read_sheets,
    read_text,
    readable_as,
)
from model.cohort.reading.grid import read_grid
from model.cohort.reading.records import Labels, Stored
from model.cohort.settings import CohortSettings
from model.errors import InputError, some

TEXT = (".tsv", ".csv", ".txt", ".1d")
BINARY = (".npy", ".npz", ".mat")
_CIFTI = (".pconn.nii", ".ptseries.nii")
_LABELS = {"labels", "names", "regions", "rois", "regionnames", "roinames", "regionlabels", "roilabels"}
ID_LIST = re.compile(
    r"(src)?(sub|subj|subject|participant|patient)s?(ids?|keys?|lists?|names?|order)?|[esp]?ids?(list)?"
)
_PLACE = re.compile(r"(matrix|array|stack)(index|idx|row)|idx|row|position")  # of a scan, in its array
_NAMED_ORDER = re.compile(r"(sub|subj|subject|participant|scan|matrix|matrices|connectome|fc)s?(order|index|ids)")
_DATA = {"matrices", "matrix", "connectivity", "connectomes", "connectome", "fc", "corr", "correlation"}


def is_cifti(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_CIFTI)


def is_array_file(path: Path) -> bool:
    return extension(path) in TEXT + BINARY or is_cifti(path)


def read_stored(path: Path, settings: CohortSettings) -> Stored:
    kind = extension(path)
    if kind in TEXT:
        return read_grid(path)
    if not is_array_file(path):
        raise InputError(f"{path}: expected one of {some(TEXT + BINARY + _CIFTI, 9)}. Save the scan as one of these.")
    with readable_as(path, "CIFTI" if is_cifti(path) else f"a {kind} file"), open_bytes(path) as stream:
        if is_cifti(path):
            return _cifti(path, stream)
        if kind == ".npy":
            return Stored(_real(path, _npy(path, stream, mapped=path.suffix.lower() == ".npy")))
        variables = _binary(path, stream)
    if "Z" in variables and "names" in variables and settings.variable in (None, "Z"):
        return _conn(path, variables, settings.atlas)
    return _choose(path, variables, settings.variable)


def _binary(path: Path, stream: IO[bytes]) -> Any:
    kind = extension(path)
    return _npy(path, stream) if kind == ".npy" else _npz(path, stream) if kind == ".npz" else _matlab(path, stream)


def _npy(path: Path, stream: IO[bytes], mapped: bool = False) -> np.ndarray:
    header = np.lib.format.read_array_header_1_0
    if np.lib.format.read_magic(stream) != (1, 0):
        header = np.lib.format.read_array_header_2_0
    shape, _, dtype = header(stream)
    check_values(path, math.prod(shape))
    if not mapped:
        check_memory(path, math.prod(shape) * dtype.itemsize // 4)
    if dtype.hasobject:
        raise InputError(
            f"{path}: holds pickled Python objects, which are never loaded. Save plain numeric or text arrays."
        )
    stream.seek(0)
    large = mapped and math.prod(shape) > MOST_REGIONS**2
    return np.asarray(np.load(path, mmap_mode="r")) if large else np.lib.format.read_array(stream, allow_pickle=False)


def _npz(path: Path, stream: IO[bytes]) -> dict[str, Any]:
    import zipfile

    with zipfile.ZipFile(stream) as archive:
        check_values(path, sum(member.file_size for member in archive.infolist()) // 8)
        return {name.removesuffix(".npy"): _npy(path, archive.open(name)) for name in archive.namelist()}


def _cifti(path: Path, stream: IO[bytes]) -> Stored:
    from nibabel.cifti2.cifti2 import Cifti2Image

    image = Cifti2Image.from_stream(stream)  # type: ignore[arg-type]
    check_size(path, 1, image.shape[1])
    rows, columns = (image.header.get_axis(axis) for axis in (0, 1))
    row_labels = _texts(rows.name) if hasattr(rows, "name") else None
    return Stored(np.asarray(image.dataobj), _texts(columns.name), row_labels, None if row_labels else "time-by-region")


def _conn(path: Path, variables: dict[str, Any], atlas: str | None) -> Stored:
    """CONN's `Z` is sources x targets (x subjects), and its targets may go on to tissue masks and confounds."""
    names = _texts(variables["names"])
    targets = _texts(variables.get("names2", variables["names"]))
    z = _real(path, variables["Z"])
    if z.ndim < 2 or len(z) != len(names) or z.shape[1] < len(targets) or not set(names) <= set(targets):
        raise InputError(
            f"{path}: expected Z to have a row and a column for each of {len(names)} names, and its shape is "
            f"{z.shape}. Export CONN's ROI-to-ROI results with every source as a target."
        )
    rows = [
        place for place, name in enumerate(names) if not atlas or name.casefold().startswith(atlas.casefold() + ".")
    ]
    if not rows:
        sets = sorted({name.partition(".")[0] for name in names})
        raise InputError(f"{path}: no ROI belongs to {atlas!r}. Give --atlas one of: {some(sets)}.")
    columns = rows if targets[: len(names)] == names else [targets.index(names[row]) for row in rows]
    centres = [np.ravel(centre) for centre in variables.get("xyz", ())]
    located = len(centres) > max(columns) and all(centres[column].size == 3 for column in columns)
    return Stored(
        z[np.ix_(rows, columns)],
        column_labels=tuple(names[row] for row in rows),
        scale="z",
        coordinates=np.array([centres[column] for column in columns], dtype=float) if located else None,
    )


def _choose(path: Path, variables: dict[str, Any], wanted: str | None) -> Stored:
    """The one array that can be connectivity, with the labels and ids saved beside it."""
    labels = next((_texts(value) for name, value in variables.items() if heading(name) in _LABELS), None)
    lists = {name: texts for name, value in variables.items() if (texts := _list_of_ids(value))}
    arrays = {name: value for name, value in variables.items() if name not in lists and heading(name) not in _LABELS}
    arrays = {name: value for name, value in arrays.items() if _depth(value)}
    lists = {name.rpartition(".")[2]: texts for name, texts in lists.items()}
    about = Stored(np.empty(0), column_labels=labels, lists=lists)
    if wanted is None:
        arrays = {name: value for name, value in arrays.items() if _depth(value) > 1} or arrays
        arrays = {name: value for name, value in arrays.items() if heading(name) in _DATA} or arrays
        if len(arrays) > 2 and all(any(map(str.isdigit, name)) for name in arrays):  # one array a scan
            lists = lists if "arr_0" in arrays else {"subjects": tuple(name.rpartition(".")[2] for name in arrays)}
            return replace(about, parts=[_real(path, value) for value in arrays.values()], lists=lists)
        wanted = next(iter(arrays)) if len(arrays) == 1 else None
    if wanted not in arrays:
        raise InputError(
            f"{path}: expected one array of connectivity, and found: {some(arrays) or 'none'}. Choose with --variable."
        )
    if isinstance(arrays[wanted], list):
        return replace(about, parts=[_real(path, part) for part in arrays[wanted]])
    return replace(about, values=_real(path, arrays[wanted]))


def _list_of_ids(value: Any) -> Labels | None:
    """The items, if `value` is one list of text or of whole numbers."""
    if isinstance(value, list):
        if any(np.size(item) != 1 for item in value):
            return None
        value = np.array([np.ravel(item)[0] for item in value])
    if not isinstance(value, np.ndarray) or np.squeeze(value).ndim > 1 or not 0 < value.size <= MOST_SCANS:
        return None
    whole = value.dtype.kind in "iu" or (value.dtype.kind == "f" and bool((value == np.round(value)).all()))
    return _texts(value) if whole or value.dtype.kind in "US" else None


def read_ids(path: Path, sessions: Set[str]) -> dict[str, Labels]:
    """The columns of a file that lists scans, by their headings or the file's name.

    A table that says more has an order of its own, unless it is named as a list, and gives nothing.
    `sessions` are the headings that a second column may have.
    """
    name = path.name.partition(".")[0]
    try:
        if (kind := extension(path)) in (*BINARY, ".json"):
            with readable_as(path, "a list"), open_bytes(path) as stream:
                held: Any = json.loads(read_text(path)) if kind == ".json" else _binary(path, stream)
                if not isinstance(held, dict):
                    return {name: ids} if (ids := _list_of_ids(held)) else {}
                if len(held) == 1 and ID_LIST.fullmatch(heading(name)):
                    held = dict.fromkeys([name], *held.values())
                keys = [key for key in held if ID_LIST.fullmatch(heading(key)) or key in sessions]
                return {key: ids for key in keys if (ids := _list_of_ids(held[key]))}
        rows = [row.cells for row in read_sheets(path)[0] if not row.cells[0].startswith("#")]
    except InputError:
        if ID_LIST.fullmatch(heading(name)):
            raise
        return {}
    if len(rows) == 1:
        return {name: tuple(rows[0] if len(rows[0]) > 1 else rows[0][0].split())}
    columns, says_order = {}, bool(_NAMED_ORDER.fullmatch(heading(name)))
    for top, *cells in list(zip(*rows, strict=False)):
        if _PLACE.fullmatch(heading(top)) and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells):
            rows[1:] = [row for _, row in sorted(zip(map(int, cells), rows[1:], strict=True))]
            says_order |= len(rows[0]) <= 3
            break
    for top, *cells in zip(*rows, strict=False):
        if ID_LIST.fullmatch(heading(top)) or heading(top) in sessions:
            columns[top] = tuple(cells)
        elif len(rows[0]) == 1 or (len(rows[0]) == 2 and not rows[0][0] and top):  # pandas and R add a counter
            columns[name] = (top, *cells)
            if re.fullmatch(r"\D*|0|(v|x|var|col|column)[01]", heading(top)):  # it may be a heading
                columns[f"{name}s"] = tuple(cells)
        elif top and not says_order:
            return {}
    return columns


def _depth(value: Any) -> int:
    """How many axes of numbers; 0 for text and scalars. Three columns are coordinates, and count as one axis."""
    if isinstance(value, list):
        return 1 + max(map(_depth, value)) if any(map(_depth, value)) else 0
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiu":
        return 0
    axes = [length for length in value.shape if length > 1]
    return 1 if len(axes) == 2 and min(axes) <= 3 else len(axes)


def _real(path: Path, values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise InputError(f"{path}: expected real numbers, and found {array.dtype}. Save the scan as floats.")
    return array


def _texts(values: Any) -> Labels:
    items = values if isinstance(values, list) else np.ravel(values).tolist()
    return tuple((item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip() for item in items)


def _matlab(path: Path, stream: IO[bytes]) -> dict[str, Any]:
    """Old or v7.3. Cell arrays become lists, and a struct's fields become `name.field`."""
    start = stream.read(520)
    stream.seek(0)
    if b"\x89HDF" in (start[:4], start[512:516]):
        import h5py

        with h5py.File(stream, "r") as file:
            return dict(_flatten(_from_hdf5(path, file)))

    from scipy.io import loadmat, whosmat

    check_values(path, sum(math.prod(shape) for _, shape, _ in whosmat(stream)))
    stream.seek(0)
    return dict(_flatten(loadmat(stream, simplify_cells=True)))


def _flatten(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):  # a struct array
            yield from ((f"{prefix}{name}.{field}", [item[field] for item in value]) for field in value[0])
        elif isinstance(value, np.ndarray) and value.dtype == object:
            yield prefix + name, list(value.ravel(order="F"))
        elif not name.startswith("__"):
            yield prefix + name, value


def _from_hdf5(path: Path, node: Any) -> Any:
    if isinstance(node, Mapping):
        return {name: _from_hdf5(path, child) for name, child in node.items() if not name.startswith("#")}
    check_values(path, node.size)
    values = np.asarray(node[()])
    if values.dtype == object:
        return [item if isinstance(item, bytes) else _from_hdf5(path, node.file[item]) for item in values.ravel()]
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        lines = ["".join(map(chr, line)) for line in np.atleast_2d(values.T)]
        return lines[0] if len(lines) == 1 else lines
    return values.T.squeeze()  # MATLAB stores its axes in reverse
