"""Every way of storing the same connectivity gives the same cohort, or one message."""

import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from model.cohort.reading.grid import read_grid
from model.errors import InputError


def save_v73(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if not isinstance(value, list):
                file[name] = np.asarray(value).T
                continue
            cells = file.create_dataset(name, (len(value), 1), dtype=h5py.ref_dtype)
            for place, text in enumerate(value):
                cell = file.create_dataset(f"#refs#/{name}{place}", data=[[ord(letter)] for letter in text], dtype="u2")
                cell.attrs["MATLAB_class"] = np.bytes_("char")
                cells[place, 0] = cell.ref


def save_npy_gz(path, array):
    with gzip.open(path, "wb") as stream:
        np.save(stream, array)


def text(delimiter, point=".", before="", after="", end="\n"):
    def save(path, array):
        lines = [delimiter.join(f"{value:.8f}".replace(".", point) for value in row) + end for row in array]
        path.write_bytes((before + "".join(lines) + after).encode())

    return save


SAVERS = {
    "{}.npy": np.save,
    "{}.npy.gz": save_npy_gz,
    "{}.npz": lambda path, array: np.savez(path, array, tr=2.0),
    "{}.mat": lambda path, array: savemat(path, {"data": array, "tr": 2.0}),
    "struct_{}.mat": lambda path, array: savemat(path, {"result": {"data": array, "note": "x"}}),
    "new_{}.mat": lambda path, array: save_v73(path, data=array),
    "{}.txt": np.savetxt,
    "{}.txt.gz": np.savetxt,
    "Site_1_{}_rois.1D": text("\t", before="# made by a tool\n"),
    "sub-{}/fc.csv": text(",", end=",\r\n", before="\ufeff"),
    "semicolon_{}.csv": text(";", ",", before="A title;;;;;\n", after=";;;;;\n\n"),
    "spaces_{}.txt": text(" ", ","),
    "pandas_{}.csv": lambda path, array: pd.DataFrame(array).to_csv(path),
    "counter_{}.tsv": lambda path, array: pd.DataFrame(array).to_csv(path, sep="\t", index=False),
}


@pytest.mark.parametrize("pattern", SAVERS)
@pytest.mark.parametrize("form", ["matrix", "time by region", "region by time"])
def test_one_file_a_scan(study, pattern, form):
    arrays = {"matrix": study.r, "time by region": study.series, "region by time": study.series.swapaxes(1, 2)}
    study.files(pattern, SAVERS[pattern], arrays[form]).loads_right()


@pytest.mark.parametrize("name", ["matrices.npy", "matrices.npz", "matrices.mat", "all.npy"])
@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("form", ["r", "series"])
def test_stacks_with_subjects_on_either_axis(study, name, axis, form):
    study.table()
    study.labels()
    SAVERS["{}" + name[-4:]](study.folder / name, np.moveaxis(getattr(study, form), 0, axis))
    study.loads_right()
    study.loads_right(name)


def test_as_many_subjects_as_regions_on_the_last_axis(study):
    study.ids, study.ages, study.r = study.ids[:6], study.ages[:6], study.r[:6]
    study.plain(np.moveaxis(study.r, 0, -1)).loads_right(require_age=False)


def test_a_v73_stack_with_names(study):
    study.table()
    save_v73(study.folder / "fc.mat", data=np.moveaxis(study.r, 0, -1), names=study.names)
    assert list(study.loads_right().regions["name"]) == study.names


def test_a_cell_array_of_series_of_different_lengths(study):
    study.table()
    study.labels()
    cells = np.empty(20, dtype=object)
    cells[:] = [np.tile(series, (1 + place % 2, 1)) for place, series in enumerate(study.series)]
    savemat(study.folder / "timeseries.mat", {"ts": cells})
    study.loads_right()


def test_ids_in_a_stack_win_over_its_order(study):
    study.table()
    ids = [f"sub-{subject}" for subject in study.ids]
    np.savez(study.folder / "fc.npz", data=study.r[::-1], subjects=ids[::-1], labels=study.names)
    study.loads_right()
    np.savez(study.folder / "fc.npz", **dict(zip(ids[::-1], study.r[::-1], strict=True)))
    study.loads_right()


def test_a_stack_needs_a_row_for_each_scan(study):
    study.plain(study.r[:19]).refuses("holds 19 scans, but .*scans.csv has 20 rows")


def test_a_stack_cannot_follow_one_age_column_a_visit(study):
    study.plain().write(
        "scans.csv", pd.DataFrame({"id": study.ids, "age_1": study.ages, "age_2": 90}).to_csv(index=False)
    )
    study.refuses("order of the scans is unclear")
    study.loads_right(columns={"age": "age_1"})


def test_a_table_of_edge_vectors_with_ids(study):
    study.table()
    edges = pd.DataFrame(study.r[:, *np.triu_indices(6, 1)], index=[f"sub-{one}" for one in study.ids])
    study.write("edges.csv", edges[::-1].add_prefix("edge").to_csv())
    study.loads_right(triangle="upper")


def test_several_arrays_need_a_choice(study):
    study.table()
    np.savez(study.folder / "fc.npz", before=study.r[::-1], after=study.r)
    study.refuses("before, after. Choose with --variable")
    study.loads_right(variable="after")


@pytest.mark.parametrize("diagonal", [np.inf, np.nan, 0, 1, 18.71])
def test_fisher_z(study, diagonal):
    study.z[:, range(6), range(6)] = diagonal
    assert study.plain(study.z).loads_right().stored_as == "Fisher z"


@pytest.mark.parametrize(("diagonal", "values"), [(np.inf, None), (np.nan, "z")])
def test_fisher_z_that_never_passes_one(study, diagonal, values):
    study.r = np.where(np.eye(6), 1, study.r / 2)
    study.plain(np.where(np.eye(6), diagonal, np.arctanh(study.r * (1 - np.eye(6))))).loads_right(values=values)


def test_r_with_a_zero_diagonal(study):
    assert study.plain(study.r * (1 - np.eye(6))).loads_right().stored_as == "r"


def test_r_with_a_nan_diagonal_is_told_by_its_bound(study):
    study.r[:, 0, 1:3] = study.r[:, 1:3, 0] = 0.97
    study.plain(np.where(np.eye(6), np.nan, study.r)).loads_right()


def test_one_damaged_scan_does_not_turn_r_into_z(study):
    study.r[4, 0, 1] = study.r[4, 1, 0] = 1.5
    study.plain().refuses("scan 5: expected Pearson r, and found an edge of 1.5")


def test_covariances_and_counts_are_refused(study):
    study.plain(np.array([np.cov(series.T) for series in study.series])).refuses("covariance")
    study.plain(study.r * 500 * (1 - np.eye(6))).refuses("expected Pearson r or Fisher z")


@pytest.mark.parametrize("triangle", ["upper", "lower"])
@pytest.mark.parametrize("offset", [0, 1])
def test_vectors_need_their_order_declared(study, triangle, offset):
    rows, columns = np.triu_indices(6, offset) if triangle == "upper" else np.tril_indices(6, -offset)
    study.plain(study.r[:, rows, columns]).refuses("--triangle upper")
    study.loads_right(triangle=triangle)


def test_one_filled_triangle_is_mirrored(study):
    study.plain(np.triu(study.r)).loads_right()


def test_an_asymmetric_matrix_is_refused(study):
    study.r[2, 1, 4] += 0.1
    study.plain().refuses("scan 3: the matrix is not symmetric: row 2, column 5")


@pytest.mark.parametrize("labels", [True, False])
def test_matrices_of_different_sizes_are_refused(study, labels):
    study.files("{}.txt", np.savetxt, [*study.r[:19], study.r[19, :5, :5]], labels=labels)
    study.refuses("020.txt: has 5 regions, but .*001.txt has 6")


@pytest.mark.parametrize("row", [2, 5])
def test_a_matrix_that_lost_a_row_is_not_a_time_series(study, row):
    study.files("{}.txt", np.savetxt, [*study.r[:19], np.delete(study.r[19], row, axis=0)])
    study.refuses("020.txt: looks like a matrix, but has 5 rows and 6 columns")


def test_the_time_axis_is_never_guessed(study):
    study.files("{}.txt", np.savetxt, study.series, labels=False).refuses("nothing says which axis is time")
    study.loads_right(layout="time-by-region")


def test_scrubbed_volumes_are_skipped(study):
    gaps = np.broadcast_to(np.array([np.nan, 0])[:, None], (20, 2, 6))
    study.files("{}.txt", np.savetxt, np.concatenate([gaps, study.series], axis=1)).loads_right()


def test_partial_correlation_removes_an_indirect_edge(study):
    series = np.random.default_rng(1).normal(size=(20, 400, 6))
    series[:, :, 1:3] += series[:, :, :1]
    study.plain(series)
    assert study.load().matrices[:, 1, 2].mean() > 0.45
    assert abs(study.load(connectivity="partial").matrices[:, 1, 2].mean()) < 0.08


def test_cifti(study):
    from nibabel.cifti2 import BrainModelAxis, Cifti2Image, ParcelsAxis

    surface = [BrainModelAxis.from_surface([place], 6, "CortexLeft") for place in range(6)]
    axis = ParcelsAxis.from_brain_models(list(zip(study.names, surface, strict=True)))

    def save(path, array):
        path.write_bytes(gzip.compress(Cifti2Image(array, header=(axis, axis)).to_bytes()))

    cohort = study.files("sub-{}_task-rest.pconn.nii.gz", save, labels=False).loads_right()
    assert list(cohort.regions["name"]) == study.names


@pytest.mark.parametrize("name", ["matrices.npy", "matrices.npz"])
def test_pickles_are_never_loaded(study, name):
    class Marks:
        def __reduce__(self):
            return (study.folder / "unpickled").touch, ()

    study.table()
    (np.save if name.endswith("npy") else np.savez)(study.folder / name, np.array([Marks()], dtype=object))
    study.refuses("pickled")
    assert not (study.folder / "unpickled").exists()


@pytest.mark.parametrize("name", ["matrices.npy", "matrices.npz", "matrices.mat", "matrices.csv.gz", "fc.pconn.nii"])
def test_a_damaged_file_gets_one_message(study, name):
    study.table()
    study.write(name, "not what its name says")
    study.refuses(f"{name}: cannot be read as")


def test_too_large_a_stack_is_refused_from_its_header(study):
    study.table()
    with (study.folder / "matrices.npy").open("wb") as stream:
        np.lib.format.write_array_header_1_0(
            stream, {"descr": "<f4", "fortran_order": False, "shape": (10**5, 900, 900)}
        )
    study.refuses("the limit is 2,000,000,000")


def test_a_bad_cell_is_named(study):
    study.files("{}.txt", np.savetxt)
    study.write("003.txt", "1 0.2 0.3\n0.2 1 oops\n0.3 0.1 1\n")
    study.refuses("003.txt, line 2: expected a number, and found 'oops'")


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("a,b,c,d\n#DIV/0!,.1,.2,.3\n", "line 2: expected a number, and found '#DIV/0!'"),
        ("a,b,c,d\nabout 1,.1,.2,.3\n", "line 2: expected a number, and found 'about 1'"),
        ("a,b,c,d\nInsula,Pons,Cuneus,Vermis\n", "line 1: expected one header row"),
    ],
)
def test_a_bad_first_row_is_not_taken_for_the_header(study, top, message):
    with pytest.raises(InputError, match=message):
        read_grid(study.write("series.csv", top + ".1,.2,.3,.4\n" * 9))


@pytest.mark.parametrize("rows", [".1,.2,.3\n" * 9 + "oops,.2,.3", "0.1 mV,.2,.3\n" * 9])
def test_a_bad_first_column_is_not_taken_for_labels(study, rows):
    with pytest.raises(InputError, match="expected a number"):
        read_grid(study.write("series.csv", "a,b,c\n" + rows))


def test_a_title_and_a_blank_row_above_the_header(study):
    stored = read_grid(study.write("series.csv", "Title,,,\n,,,\na,b,c,d\n" + ".1,.2,.3,.4\n" * 9))
    assert (stored.column_labels, stored.values.shape) == (tuple("abcd"), (9, 4))


def test_a_blank_first_parcel_keeps_its_place(study):
    assert np.isnan(read_grid(study.write("fc.csv", ",,\n,1,.5\n,.5,1\n")).values).sum() == 5


def test_numbered_parcels_under_a_corner_cell(study):
    stored = read_grid(study.write("fc.csv", "Node,11,12,17\n11,1,.2,.3\n12,.2,1,.4\n17,.3,.4,1\n"))
    assert stored.column_labels == stored.row_labels == ("11", "12", "17")
    assert stored.values.tolist() == [[1, 0.2, 0.3], [0.2, 1, 0.4], [0.3, 0.4, 1]]


@given(st.lists(st.sampled_from(["0.5", "1", "2", "3", "n/a", "a", "#", '"', ",", ";", "\t", " ", "\n"]), max_size=40))
def test_any_text_is_a_grid_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "grid.txt"
    path.write_text("".join(pieces))
    try:
        assert read_grid(path).values.ndim == 2
    except InputError as error:
        assert str(path) in str(error)
