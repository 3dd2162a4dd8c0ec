"""Label tables, alignment by name, and missing parcels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from model.cohort.align import align_regions
from model.cohort.load import fingerprint, load_cohort
from model.cohort.reading.labels import read_labels
from model.cohort.save import save_cohort
from model.errors import InputError

ORDER = [3, 0, 5, 1, 4, 2]


def shuffled(study, matrix):
    return study.labelled(matrix[np.ix_(ORDER, ORDER)], [study.names[place] for place in ORDER])


@pytest.mark.parametrize(
    "text",
    [
        "Left A\nRight B\nC\n",
        "\ufeffMy atlas;;\r\nLabel;X;Hemi\r\n\r\nLeft A;-1,5;left\r\nRight B;2;RH\r\nC;n/a;\r\n",
        "1\tLeft A\n2\tRight B\n3\tC\n",
        "1 Left A 2001\n2 Right B 2002\n3 C 2101\n",
        "x\tLeft A\t2001\ny\tRight B\t2002\nz\tC\t2101\n",
        "label,region\n1,Left A\n2,Right B\n3,C\n",
    ],
)
def test_label_tables(study, text):
    assert list(read_labels(study.write("labels.txt", text))["name"]) == ["Left A", "Right B", "C"]


def test_names_are_never_taken_for_missing_values_or_split_at_commas(study):
    assert list(read_labels(study.write("a.csv", "name,network\nNA,None\n"))[["name", "network"]].iloc[0]) == [
        "NA",
        "None",
    ]
    assert list(read_labels(study.write("a.txt", "A (1,2,3)\nB (4,5,6)\n"))["name"]) == ["A (1,2,3)", "B (4,5,6)"]


@pytest.mark.parametrize("labels", [True, False])
def test_the_same_labels_in_another_order_are_aligned(study, labels):
    study.files("{}.tsv", lambda path, matrix: path.write_text(study.labelled(matrix)), labels=labels)
    for row in (0, 7) if labels else (7,):
        study.write(f"{study.ids[row]}.tsv", shuffled(study, study.r[row]))
    assert list(study.loads_right().regions["name"]) == study.names


def test_parcel_numbers_are_looked_up_in_the_label_table(study):
    header = "\t".join(f"#{10 * (place + 1)}" for place in ORDER)
    study.files(
        "{}.1D",
        lambda path, one: np.savetxt(path, one[:, ORDER], delimiter="\t", header=header, comments=""),
        study.series,
    )
    rows = [f"{10 * place},{name}" for place, name in enumerate(["Background", *study.names])]
    study.write("regions.csv", "\n".join(["index,name", *rows]))
    assert list(study.loads_right().regions["name"]) == study.names


def test_a_file_with_other_labels_is_refused(study):
    study.files("{}.tsv", lambda path, matrix: path.write_text(study.labelled(matrix)))
    study.write("009.tsv", study.labelled(study.r[8], ["Amygdala_L", *study.names[1:]]))
    study.refuses(r"009.tsv: has other regions \(Amygdala_L\)")


def test_repeated_names_stay_apart_but_cannot_be_reordered(study):
    study.names[1] = study.names[0]
    study.files("{}.tsv", lambda path, matrix: path.write_text(study.labelled(matrix)))
    assert list(study.loads_right().regions["name"]) == study.names
    study.write("009.tsv", shuffled(study, study.r[8]))
    study.refuses("009.tsv: repeats names, in another order")


@pytest.mark.parametrize("form", ["r", "series"])
def test_one_label_too_many(study, form):
    study.plain(getattr(study, form)).labels(["Background", *study.names])
    study.refuses("lists 7 labels, but .* has 6 regions. 'Background' is probably not a region")


@pytest.mark.parametrize("form", ["n/a", "blank", "zero", "zero with a unit diagonal", "flat series", "NaN series"])
def test_missing_parcels(study, form):
    def blank(rows, region):
        arrays[rows, :, region] = np.nan if form in ("n/a", "blank", "NaN series") else 0
        if "series" not in form:
            arrays[rows, region] = arrays[rows, :, region]
        if "unit" in form:
            arrays[rows, region, region] = 1

    arrays = (study.series if "series" in form else study.r).copy()
    blank(slice(0, 2), 5)
    blank(slice(2, 12), 2)
    for region in range(5):
        blank(19, region)
    gap = "" if form == "blank" else "n/a"
    header = "series" in form
    study.files(
        "{}.csv", lambda path, one: pd.DataFrame(one).to_csv(path, na_rep=gap, index=False, header=header), arrays
    )
    cohort = study.load()

    expected = study.r[:19].copy()
    expected[:2, 5, :5] = expected[:2, :5, 5] = np.nan
    np.testing.assert_allclose(cohort.matrices, np.delete(np.delete(expected, 2, 1), 2, 2), atol=1e-6)
    assert cohort.dropped_regions == ("Precuneus_L",)
    assert [(one.scan, one.reason) for one in cohort.excluded] == [("020", "6 of 6 regions are missing")]


def test_pinned_test_scans_cannot_change_the_training_data(study):
    splits = ["test"] * 6 + ["train"] * 12 + ["val"] * 2
    before = study.plain(split=splits).load()
    changed = study.z.copy()
    changed[6:] = study.r[6:]
    changed[:6, 2] = changed[:6, :, 2] = np.nan
    after = study.plain(changed, split=splits, age=["n/a", *[99] * 5, *study.ages[6:]]).load()
    seen = [cohort.take(np.flatnonzero(cohort.scans["split"] != "test")) for cohort in (before, after)]
    assert fingerprint(seen[0]) == fingerprint(seen[1])


def test_saving_and_loading_changes_nothing(study):
    study.r[:10, 2] = study.r[:10, :, 2] = study.r[11, 4] = study.r[11, :, 4] = np.nan
    cohort = replace(study.plain(session=["01"] * 20, mean_fd=[None, *[0.1] * 19]).load(), invented=True)
    save_cohort(cohort, study.folder / "saved")
    again = load_cohort(study.folder / "saved")
    assert again.invented
    assert fingerprint(again) == fingerprint(cohort) != fingerprint(cohort.take(np.arange(19)))


def test_aligning_to_a_run(study):
    run = study.plain().load()
    study.plain(study.r[:, ORDER][:, :, ORDER]).labels([study.names[place] for place in ORDER])
    np.testing.assert_array_equal(align_regions(study.load(), run.regions).matrices, run.matrices)
    with pytest.raises(InputError, match="lacks Amygdala_L"):
        align_regions(run, pd.DataFrame({"name": ["Amygdala_L", *study.names[1:]]}))
    with pytest.raises(InputError, match="also has Thalamus_R"):
        align_regions(run, run.regions[:5])


def test_aligning_to_a_run_that_dropped_one_of_two_namesakes(study):
    study.names[1] = study.names[0]
    new = study.plain().load(require_age=False)
    study.r[:, 0] = study.r[:, :, 0] = np.nan
    run = study.plain().load()
    np.testing.assert_array_equal(align_regions(new, run.regions).matrices, run.matrices)


def test_namesakes_in_another_order_need_coordinates(study):
    study.names[1] = study.names[0]
    cohort = study.plain().load()
    with pytest.raises(InputError, match="these names repeat: Insula_L"):
        align_regions(cohort, cohort.regions.iloc[ORDER])
    cohort = replace(cohort, regions=cohort.regions.assign(x=np.arange(6.0)))
    np.testing.assert_array_equal(
        align_regions(cohort, cohort.regions.iloc[ORDER]).matrices, cohort.matrices[:, ORDER][:, :, ORDER]
    )
