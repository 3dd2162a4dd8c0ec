"""Ids win over order, for scans and for regions, and every scan is read on its own scale."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from model.cohort.reading.files import check_memory
from model.errors import InputError

ORDER = [3, 0, 5, 1, 4, 2]


def reversed_stack(study, name="fc.npy"):
    study.table()
    study.labels()
    np.save(study.folder / name, study.r[::-1])
    return study.ids[::-1]


@pytest.mark.parametrize("key", ["eid", "SubjID", "sub_list", "who", "names", "files"])
@pytest.mark.parametrize("form", [int, "sub-{}".format, "out/sub-{}_task-rest_fc.txt".format])
def test_ids_in_an_array_of_any_name(study, key, form):
    study.table()
    others = {key: [form(one) for one in study.ids[::-1]], "age": np.arange(1, 21), "site": [1, 2] * 10}
    np.savez(study.folder / "fc.npz", data=study.r[::-1], **others)
    study.loads_right()


def test_ids_in_a_matlab_struct_array(study):
    study.table()
    records = np.array(list(zip(study.ids[::-1], study.r[::-1], strict=True)), dtype=[("id", "O"), ("fc", "O")])
    savemat(study.folder / "fc.mat", {"people": records})
    study.loads_right()


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("subjects.txt", lambda path, ids: path.write_text("\n".join(ids))),
        ("fc_order.csv", lambda path, ids: pd.Series(ids).to_csv(path)),
        ("list.tsv", lambda path, ids: path.write_text("participant_id\n" + "\n".join(f"sub-{one}" for one in ids))),
        ("sublist.txt", lambda path, ids: path.write_text(" ".join(ids))),
        ("ids.npy", np.save),
        ("ids.json", lambda path, ids: path.write_text(json.dumps(ids))),
    ],
)
@pytest.mark.parametrize("stack", ["matrices.npy", "all.npy"])
def test_ids_in_a_list_beside_the_array(study, name, save, stack):
    save(study.folder / name, reversed_stack(study, stack))
    study.loads_right()


def test_lists_that_disagree_or_are_no_lists(study):
    study.plain().rows("participants.tsv", participant_id=study.ids[::-1], hand="R")
    study.write("excluded.txt", "007\n009")
    study.loads_right()
    study.write("subjects.txt", "\n".join(study.ids))
    study.write("ids.txt", "\n".join(study.ids[::-1]))
    study.refuses("the lists of ids beside it disagree")


def test_repeat_visits_in_another_order_need_their_sessions(study):
    study.rows(subject=study.ids * 2, session=[1] * 20 + [2] * 20, age=[*study.ages, *study.ages + 2])
    both, ids, sessions = np.concatenate([study.r, study.later]), (study.ids * 2)[::-1], [2] * 20 + [1] * 20
    np.savez(study.folder / "fc.npz", data=both[::-1], ids=ids)
    study.refuses("do not say which visit is which")
    whole = [f"sub-{one}_ses-{session}" for one, session in zip(ids, sessions, strict=True)]
    for lists in ({"ids": ids, "sessions": sessions}, {"ids": whole}):
        np.savez(study.folder / "fc.npz", data=both[::-1], **lists)
        np.testing.assert_allclose(study.load().matrices, both, atol=1e-6)


def test_edge_vectors_with_ids_from_one_to_n(study):
    study.rows(subject=study.ids[::-1], age=study.ages[::-1])
    edges = pd.DataFrame(study.r[:, *np.triu_indices(6, 1)], index=range(1, 21)).add_prefix("edge")
    study.write("edges.csv", edges.to_csv(index_label="subject"))
    np.testing.assert_allclose(study.load(triangle="upper").matrices, study.r[::-1], atol=1e-6)


@pytest.mark.parametrize("stacked", [True, False])
@pytest.mark.parametrize("numbering", ["Subject{:03}", "P{}", "column"])
def test_conns_numbers(study, stacked, numbering):
    z, names = np.where(np.eye(6), np.nan, study.z), np.array(study.names, object)
    files = {"": np.moveaxis(z, 0, -1)} if stacked else {f"Subject{at:03d}_": one for at, one in enumerate(z, 1)}
    for part, array in files.items():
        savemat(study.folder / f"resultsROI_{part}Condition001.mat", {"Z": array, "names": names})
    numbers = range(20, 0, -1)
    own = {"subject": range(501, 521), "CONN id": numbers}
    study.table(**own if numbering == "column" else {"subject": map(numbering.format, numbers)})
    np.testing.assert_allclose(study.load().matrices, study.r[::-1], atol=1e-6)


def test_a_label_table_that_was_sorted_after_the_matrices_were_made(study):
    names = [study.names[place] for place in ORDER]
    study.plain().rows("regions.csv", index=np.add(ORDER, 1), name=names)
    assert list(study.loads_right().regions["name"]) == study.names
    assert list(study.loads_right(region_order="rows").regions["name"]) == names
    for columns in ({"index": np.multiply(ORDER, 10)}, {"number": ORDER}):
        study.rows("regions.csv", name=names, **columns)
        study.refuses("--region-order index")
        assert list(study.loads_right(region_order="index").regions["name"]) == study.names


@pytest.mark.parametrize("follows", ["rows", "index"])
def test_the_connectivity_shows_which_order_it_has(study, follows):
    order = np.random.default_rng(0).permutation(48)
    table = pd.DataFrame({"name": study.grow(20, 48).names, "network": [name[0] for name in study.names]})
    table = table.assign(index=order) if follows == "rows" else table.assign(index=range(48)).iloc[order]
    study.plain().rows("regions.csv", **table)
    assert list(study.loads_right().regions["name"]) == study.names


def labelled_files(study, labels, order=range(6)):
    order = list(order)
    return study.files("{}.tsv", lambda path, one: path.write_text(study.labelled(one[order][:, order], labels)))


def test_labels_that_contradict_the_table(study):
    labelled_files(study, ["Amygdala_L", *study.names[1:]]).refuses("region 1 is 'Amygdala_L'.*--region-order rows")
    assert list(study.loads_right(region_order="rows").regions["name"]) == study.names
    swapped = [f"atlas1 {name[:-1]}{'left' if name[-1] == 'R' else 'right'}" for name in study.names]
    labelled_files(study, swapped).refuses("contradict the label table")


def test_labels_that_do_not_contradict_the_table(study):
    labelled_files(
        study, [f"{'Left' if name[-1] == 'L' else 'Right'}-{name[:-2]}" for name in study.names]
    ).loads_right()
    labelled_files(study, [f"ROI_{place + 1}" for place in ORDER], ORDER).loads_right()


@pytest.mark.parametrize("diagonal", [0, np.nan, 1])
def test_sites_in_r_and_sites_in_z(study, diagonal):
    mixed = np.where(np.eye(24), diagonal, np.concatenate([study.grow(120).r[:60], study.z[60:]]))
    assert study.plain(mixed, site=np.repeat(list("abc"), [60, 30, 30])).loads_right().stored_as == "r and Fisher z"
    study.plain(mixed).refuses("on different scales|expected Pearson r")
    assert study.plain(study.z, site=list("abc") * 40).loads_right().stored_as == "Fisher z"


def test_a_site_that_could_be_on_either_scale(study):
    study.grow().z[:20] *= 0.5
    study.plain(study.z, site=np.repeat(list("abc"), 20)).refuses("sites seem to be on different scales.*of a never")
    assert study.load(values="z").stored_as == "Fisher z"


def test_a_stretch_of_scans_that_could_be_on_either_scale(study):
    study.grow().z[20:40] *= 0.5
    study.plain(study.z).refuses("scan 21: the scans seem to be on different scales")


def test_a_site_with_another_kind_of_connectivity(study):
    study.grow().r[:20] *= np.where(np.eye(24), 1, 0.15)
    study.plain(site=np.repeat(list("abc"), 20)).refuses("sites seem to be on different scales.* at a")


def test_r_with_a_nan_diagonal_is_never_assumed_to_be_z(study):
    study.r = np.where(np.eye(6), 1, study.r / 2)
    study.plain(np.where(np.eye(6), np.nan, study.r)).refuses("--values r or --values z")
    study.loads_right(values="r")


@pytest.mark.parametrize("values", [None, "z"])
@pytest.mark.parametrize("form", ["all", "a few scans", "standardised"])
def test_z_statistics_are_refused(study, values, form):
    z = study.grow().z
    if form == "standardised":
        z = (z - z.mean(axis=0)) / (z.std(axis=0) + np.eye(24))
    else:
        z[: 60 if form == "all" else 3] *= 8
    study.plain(z).refuses("look like z statistics", values=values)


@pytest.mark.parametrize("pattern", ["GretnaSFCMatrixZ/z{}.txt", "zSub{}.txt", "ROICorrelation_FisherZ_sub{}.txt"])
def test_a_pipelines_name_for_fisher_z(study, pattern):
    study.r = np.where(np.eye(6), 1, study.r / 2)
    study.files(pattern, np.savetxt, np.arctanh(study.r * (1 - np.eye(6)))).loads_right()


def test_gretnas_two_folders_are_one_cohort(study):
    study.files("GretnaSFCMatrixZ/zSub{}.txt", np.savetxt, study.z).files("GretnaSFCMatrixR/rSub{}.txt", np.savetxt)
    study.loads_right()


def test_bids_files_for_a_table_whose_ids_have_punctuation_or_a_session(study):
    study.ids = [f"7{one}" for one in study.ids]
    study.files("sub-{}_ses-1_relmat.tsv", lambda path, matrix: path.write_text(study.labelled(matrix)))
    for ids in ([f"7-{one[1:]}" for one in study.ids], [f"sub-{one}_ses-1" for one in study.ids]):
        study.table(subject=ids)
        study.loads_right()


def xcp_d(study, ending, texts):
    study.table("participants.tsv")
    for subject, text in zip(study.ids, texts, strict=True):
        study.write(f"sub-{subject}/func/sub-{subject}_task-rest_run-1_{ending}", text)


@pytest.mark.parametrize("interpolated", [True, False])
def test_xcp_ds_censoring_mask(study, interpolated):
    series = np.concatenate([np.full((20, 5, 6), 9.0), study.series], axis=1) if interpolated else study.series
    texts = [pd.DataFrame(one, columns=study.names).to_csv(sep="\t", index=False) for one in series]
    xcp_d(study, "space-MNI_seg-Mine_stat-mean_timeseries.tsv", texts)
    mask = "framewise_displacement\texact_30\n" + "1\t0\n" * 5 + "0\t1\n" * 10 + "0\t0\n" * 30
    xcp_d(study, "outliers.tsv", [mask] * 20)
    study.loads_right()
    xcp_d(study, "outliers.tsv", [mask + "0\t0\n"] * 20)
    study.refuses("outliers.tsv has 46, and keeps 41")


def test_xcp_ds_shortened_matrices(study):
    xcp_d(study, "seg-Mine_stat-pearsoncorrelation_relmat.tsv", map(study.labelled, study.r))
    for volumes in (200, 300):
        name = f"seg-Mine_stat-pearsoncorrelation_desc-{volumes}volumes_relmat.tsv"
        xcp_d(study, name, map(study.labelled, study.later))
    study.loads_right()
    np.testing.assert_allclose(study.load(match=("300volumes",)).matrices, study.later, atol=1e-6)
    xcp_d(study, "seg-Mine_stat-pearsoncorrelation_desc-gsr_relmat.tsv", map(study.labelled, study.later))
    study.refuses("one scan comes in several versions")


def test_xcp_ds_label_tables_under_sourcedata(study):
    xcp_d(study, "atlas-Mine_stat-pearsoncorrelation_relmat.tsv", map(study.labelled, study.r))
    for atlas, network in (("Mine", "visual"), ("Other", "default")):
        name = f"sourcedata/atlases/tpl-fsLR/tpl-fsLR_atlas-{atlas}_den-32k_dseg.tsv"
        study.rows(name, index=range(1, 7), label=study.names, community_yeo=network)
    study.write("sourcedata/raw/sub-001_task-rest_atlas-Third_relmat.tsv", "not read")
    assert set(study.loads_right().regions["network"]) == {"visual"}


@pytest.mark.parametrize("form", ["r", "series"])
@pytest.mark.parametrize(
    ("header", "delimiter", "end"),
    [("", "\t", "\n"), ("", " ", "\n"), ("", "\t", "\t\n"), ("# made by AFNI", "\t", "\n"), ("names", "\t", "\n")],
)
def test_lines_that_start_with_a_tab(study, form, header, delimiter, end):
    def save(path, array):
        top = "\t".join(study.names) if header == "names" else header
        lines = ["\t" + delimiter.join(map(str, row)) + end for row in array]
        path.write_text(top + "\n" * bool(top) + "".join(lines))

    study.files("{}.1D", save, getattr(study, form)).loads_right()


def test_c_pacs_parcel_codes(study):
    codes = [10, 11, 12, 13, 17, 18, 26, 49, 50, 51, 52, 53, 54, 58]
    codes = sorted([*codes, 3455, *(100 * region + side for region in range(1, 49) for side in (1, 2))])
    series = np.random.default_rng(0).normal(size=(30, 111))
    header = "\t".join(f"#{code}" for code in codes)
    np.savetxt(study.folder / "Pitt_7_rois_ho.1D", series, delimiter="\t", header=header, comments="")
    names = study.load(require_age=False).regions["name"]
    assert (names[0], names[14], names[110]) == ("Left Thalamus", "Right Frontal Pole", "Left Occipital Pole")
    listed = [code for code in codes if code != 3455]
    study.rows("regions.csv", name=[f"area{code}" for code in listed], code=listed)
    expected = np.corrcoef(np.delete(series, codes.index(3455), axis=1).T)
    np.testing.assert_allclose(study.load(require_age=False).matrices[0], expected, atol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_as_windows_saves_it(study, encoding):
    study.names[0] = "Précunéus"
    study.files("{}.txt", np.savetxt).table(site=["Liège", "Köln"] * 10)
    for path in study.folder.iterdir():
        path.write_bytes(path.read_text("utf-8").encode(encoding))
    cohort = study.loads_right()
    assert (cohort.regions["name"][0], set(cohort.scans["site"])) == ("Précunéus", {"Liège", "Köln"})


def test_rows_of_units_under_labels(study):
    header = ",".join(study.names) + "\n" + ",".join(["a.u."] * 6)
    study.files(
        "{}.csv", lambda path, one: np.savetxt(path, one, delimiter=",", header=header, comments=""), study.series
    )
    study.write("regions.csv", "name,x,y,z\n,mm,mm,mm\n" + "".join(f"{name},1,2,3\n" for name in study.names))
    assert list(study.loads_right().regions["name"]) == study.names


def test_deep_nesting_and_too_little_memory(study, monkeypatch):
    study.plain().write("scans.json", "[" * 100_000)
    study.refuses("scans.json: cannot be read as a JSON object")
    monkeypatch.setattr("distributed.system.memory_limit", lambda: 2**31)
    with pytest.raises(InputError, match=r"need 4\.0 GiB of memory, and there is 2\.0"):
        check_memory("cohort", 2**30)


LISTS = {
    "order.csv": lambda path, ids: pd.DataFrame({"row": range(20), "id": ids}).sort_values("id").to_csv(path),
    "subject_ids.csv": lambda path, ids: pd.DataFrame({"subject": ids, "site": "a"}).to_csv(path, index=False),
    "matrices.json": lambda path, ids: path.write_text(json.dumps({"atlas": "mine", "subjects": ids})),
    "subjects.mat": lambda path, ids: savemat(path, {"subjects": np.array(ids, dtype=object)}),
    "subject_ids.npz": lambda path, ids: np.savez(path, ids=ids),
    "subject_list.xlsx": lambda path, ids: pd.DataFrame({"id": ids}).to_excel(path, index=False),
    "sublist": lambda path, ids: path.write_text("\n".join(ids)),
    "valid_subjects.txt": lambda path, ids: path.write_text("\n".join(ids)),
    "ids.csv": lambda path, ids: pd.Series(ids).to_csv(path, index=False),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_of_ids_in_any_container_beats_the_tables_order(study, name):
    LISTS[name](study.folder / name, study.ids[::-1])
    study.plain(study.r[::-1]).loads_right()


def test_a_list_of_another_length_is_harmless_only_in_the_tables_order(study):
    study.plain().write("subjects.txt", "\n".join([*study.ids, "021"]))
    study.loads_right()
    study.write("subjects.txt", "\n".join(study.ids[:0:-1]))
    study.refuses("lists 19 ids for 20 scans")


@pytest.mark.parametrize("name", ["task_order.csv", "participant_list.csv", "sleep_index.csv"])
def test_another_table_of_the_same_people_orders_nothing(study, name):
    study.plain().rows(name, subject=study.ids[::-1], order=[1, 2] * 10)
    study.loads_right()
