"""One run's numbers as a square matrix, whether they are a matrix, a triangle or a time series."""

import math
from dataclasses import dataclass

import numpy as np

from model.cohort.align import positions
from model.cohort.reading.files import check_size
from model.cohort.reading.records import Labels, Stored
from model.cohort.settings import CohortSettings, Values
from model.errors import InputError

FEWEST_VOLUMES = 20
ROUNDING = 2e-3  # what three decimals, or float16, can do to a value


@dataclass(frozen=True)
class Square:
    """Symmetric, on the file's own scale, and with the file's own diagonal."""

    values: np.ndarray
    labels: Labels | None
    scale: Values | None
    volumes: int | None = None  # of a time series


def to_square(name: str, stored: Stored, regions: int | None, settings: CohortSettings) -> Square:
    """`regions` is how many the label table lists, if there is one."""
    values = np.squeeze(stored.values)
    if values.ndim not in (1, 2) or values.size < 3:
        shape = f"{len(stored.parts)} arrays" if stored.parts else f"shape {stored.values.shape}"
        raise InputError(f"{name}: expected one matrix or time series, and found {shape}. Save one scan a file.")
    if values.ndim == 1:
        return Square(_from_vector(name, values, regions, settings), None, stored.scale)
    layout = settings.layout or stored.layout
    if layout == "matrix" or (layout is None and values.shape[0] == values.shape[1]):
        return _from_matrix(name, values, stored)
    return _from_series(name, values, stored, regions, settings)


def is_symmetric(values: np.ndarray) -> bool:
    return not (_asymmetry(values) > ROUNDING).any()


def _asymmetry(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.abs(np.subtract(values, values.T, dtype=np.float32))


def _from_matrix(name: str, values: np.ndarray, stored: Stored) -> Square:
    if values.shape[0] != values.shape[1]:
        raise InputError(f"{name}: expected a square matrix, and its shape is {values.shape}. Check --layout.")
    check_size(name, 1, len(values))
    labels, rows = stored.column_labels or stored.row_labels, stored.row_labels
    if labels and rows and labels != rows and sorted(labels) == sorted(rows):
        values = values[positions(rows, labels)]
    with np.errstate(over="ignore"):
        values = values.astype(np.float32)
    if np.array_equal(values, values.T):
        return Square(values, labels, stored.scale)

    above = np.triu(np.ones(values.shape, dtype=bool), 1)
    for empty in (above, above.T):  # only one triangle was filled in
        if not np.nan_to_num(values[empty]).any():
            return Square(np.where(empty, values.T, values), labels, stored.scale)
    if not is_symmetric(values):
        row, column = np.unravel_index(np.nanargmax(_asymmetry(values)), values.shape)
        raise InputError(
            f"{name}: the matrix is not symmetric: row {row + 1}, column {column + 1} is {values[row, column]:.4g}, "
            f"and its mirror is {values[column, row]:.4g}. Expected undirected connectivity. If this is a time "
            "series, pass --layout time-by-region or region-by-time."
        )
    return Square((values + values.T) / 2, labels, stored.scale)


def _from_vector(name: str, vector: np.ndarray, regions: int | None, settings: CohortSettings) -> np.ndarray:
    side = math.isqrt(len(vector))
    if side**2 == len(vector) and regions in (None, side) and is_symmetric(vector.reshape(side, side)):
        return _from_matrix(name, vector.reshape(side, side), Stored(vector)).values
    size = (1 + math.isqrt(1 + 8 * len(vector))) // 2
    if size * (size - 1) // 2 != len(vector):
        raise InputError(
            f"{name}: a vector of {len(vector):,} values is no matrix's triangle. Save whole matrices, or every edge."
        )
    check_size(name, 1, size)
    if settings.triangle is None:
        raise InputError(
            f"{name}: holds a vector of {len(vector):,} edges, whose order cannot be told from the file. Pass "
            "--triangle upper (NumPy's triu_indices, squareform, MATLAB's tril) or --triangle lower (NumPy's "
            "tril_indices, nilearn, MATLAB's triu, R's upper.tri)."
        )
    upper = settings.triangle == "upper"
    rows, columns = np.triu_indices(size - 1) if upper else np.tril_indices(size - 1)
    diagonal = vector[rows == columns]
    if regions != size and np.allclose(diagonal, diagonal[0], equal_nan=True):
        size -= 1
    else:
        rows, columns = np.triu_indices(size, 1) if upper else np.tril_indices(size, -1)
    matrix = np.zeros((size, size), dtype=np.float32)
    matrix[rows, columns] = matrix[columns, rows] = vector
    if abs(matrix[0, 0] - 0.5**0.5) < ROUNDING:  # nilearn divides the diagonal by the root of 2
        np.fill_diagonal(matrix, 1)
    return matrix


def _from_series(
    name: str, values: np.ndarray, stored: Stored, regions: int | None, settings: CohortSettings
) -> Square:
    if settings.layout is None and _is_damaged_matrix(values):
        raise InputError(
            f"{name}: looks like a matrix, but has {values.shape[0]} rows and {values.shape[1]} columns. "
            "Check that the file is whole."
        )
    if settings.connectivity == "tangent":
        raise InputError(f"{name}: a time series gives Pearson or partial correlations. Change --connectivity.")
    if not _regions_are_columns(name, values.shape, stored, regions, settings):
        values, labels = values.T, stored.row_labels or stored.column_labels
        labels = labels if labels and len(labels) == values.shape[1] else None
    else:
        labels = stored.column_labels
    check_size(name, 1, values.shape[1])

    series = values.astype(np.float64)
    finite = np.isfinite(series)
    series = series[(finite & (series != 0)).any(axis=1)]  # scrubbed volumes are blank or zero throughout
    matrix = np.full((series.shape[1],) * 2, np.nan, dtype=np.float32)
    if len(series) >= FEWEST_VOLUMES:
        present = np.isfinite(series).all(axis=0) & (series != series[0]).any(axis=0)
        if present.sum() > 1:
            matrix[np.ix_(present, present)] = _correlate(series[:, present], settings)
    return Square((matrix + matrix.T) / 2, labels, "r", volumes=len(series))


def _is_damaged_matrix(values: np.ndarray) -> bool:
    """Cut short, it keeps a symmetric corner; having lost a line, it is nearly square and within -1 and 1."""
    side = min(values.shape)
    corner = values[:side, :side]
    present = np.nan_to_num(corner) != 0
    mirrored = np.triu(present & present.T, 1).sum() > 2
    nearly_square = max(values.shape) - side <= 2 and not (np.abs(values) > 1).any()
    return bool(mirrored and (nearly_square or is_symmetric(corner)))


def _regions_are_columns(
    name: str, shape: tuple[int, ...], stored: Stored, regions: int | None, settings: CohortSettings
) -> bool:
    if settings.layout:
        return settings.layout == "time-by-region"
    if regions in shape:
        return shape[1] == regions
    if labels := stored.column_labels or stored.row_labels:
        return len(labels) == shape[1]
    if stored.layout:
        return True
    if regions:  # neither axis fits; the nearer one makes the clearer complaint
        return abs(shape[1] - regions) <= abs(shape[0] - regions)
    raise InputError(
        f"{name}: a {shape[0]} x {shape[1]} time series, and nothing says which axis is time. "
        "Give the label table with --regions, or pass --layout time-by-region or region-by-time."
    )


def _correlate(series: np.ndarray, settings: CohortSettings) -> np.ndarray:
    if settings.connectivity != "partial":
        return np.corrcoef(series, rowvar=False)
    from nilearn.connectome import ConnectivityMeasure

    standard = (series - series.mean(axis=0)) / series.std(axis=0)
    return ConnectivityMeasure(kind="partial correlation").fit_transform([standard])[0]
