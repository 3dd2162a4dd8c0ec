"""Real label tables. Run with `-m shared -s` to print the figures in docs/anatomy.md."""

import numpy as np
import pandas as pd
import pytest

from tools.anatomy.regions import understand_regions
from tools.anatomy.spelling import network_named
from tools.anatomy.vocabulary import TERMS

pytestmark = pytest.mark.shared

SCHAEFER = "formats/atlases/atlas-Schaefer2018v0143_desc-{}ParcelsAllNetworks_dseg.tsv"
WITH_COORDINATES = [
    *(f"formats/atlases/{name}.csv" for name in ("brainnetome", "destrieux.scgm", "dk.scgm", "hoa112", "power264")),
    *(f"{folder}/regions.csv" for folder in ("cohorts/fcp", "cohorts/nki", "cohorts/slim", "formats/slim")),
]
LABELS = [
    *((path, "name") for path in WITH_COORDINATES),
    *(
        (f"formats/atlases/atlas-{name}_dseg.tsv", "label")
        for name in ("4S156Parcels", "Glasser", "Gordon", "HCP", "Tian")
    ),
    *((SCHAEFER.format(size), column) for size in (100, 400) for column in ("label", "label_17network")),
    ("formats/atlases/atlas-Glasser_dseg.tsv", "cifti_label"),
    ("formats/atlases/brainnetome.csv", "subregion"),
    ("formats/atlases/dk.scgm.csv", "name.full"),
    ("formats/atlases/ROI_MNI_V4.txt", 1),
    ("formats/atlases/conn_atlas.txt", 0),
    ("formats/halfpipe/atlas/atlas-Schaefer2018Combined_dseg.tsv", 1),
    ("formats/umcd/1013090_fcMRI_noGSR_region_names_full_file.txt", 0),
]
# Generous ranges of |x|, y and z in MNI millimetres.
BOXES = {
    "posterior_cingulate": ((0, 18), (-62, -14), (0, 50)),
    "precuneus": ((0, 20), (-78, -36), (12, 75)),
    "anterior_cingulate": ((0, 15), (-20, 52), (-16, 48)),
    "frontal": ((0, 62), (-12, 70), (-15, 75)),
    "medial_prefrontal": ((0, 15), (22, 70), (-25, 62)),
    "lateral_prefrontal": ((20, 60), (4, 64), (-16, 66)),
    "orbitofrontal": ((0, 52), (12, 66), (-28, 0)),
    "motor_cortex": ((0, 62), (-32, 18), (5, 78)),
    "insula": ((26, 46), (-30, 26), (-18, 20)),
    "parietal": ((15, 64), (-72, -14), (14, 70)),
    "inferior_parietal": ((30, 66), (-82, -20), (18, 56)),
    "superior_parietal": ((12, 40), (-74, -36), (44, 76)),
    "somatosensory_cortex": ((5, 68), (-46, -5), (14, 78)),
    "lateral_temporal": ((24, 70), (-66, 20), (-44, 24)),
    "occipital": ((0, 50), (-102, -20), (-28, 50)),
    "hippocampus": ((16, 36), (-40, -5), (-26, 2)),
    "parahippocampal": ((14, 34), (-44, 4), (-38, -5)),
    "amygdala": ((16, 32), (-10, 2), (-26, -6)),
    "thalamus": ((0, 22), (-32, -2), (-2, 18)),
    "striatum": ((5, 30), (-10, 18), (-12, 12)),
    "caudate": ((8, 20), (0, 20), (-4, 22)),
    "putamen": ((16, 34), (-16, 14), (-8, 12)),
    "pallidum": ((14, 28), (-10, 6), (-4, 10)),
    "cerebellum": ((0, 50), (-86, -40), (-60, -10)),
    "brainstem": ((0, 16), (-42, -14), (-50, 0)),
}


def read(shared, path, header=0):
    table = pd.read_csv(shared / path, sep="," if path.endswith(".csv") else "\t", header=header)
    return table.rename(columns=lambda column: str(column).removesuffix(".mni"))


def from_names(names):
    return understand_regions([{"name": name} for name in names])


@pytest.mark.parametrize(("path", "column"), LABELS)
def test_labels_are_mapped_from_their_names_alone(shared, path, column):
    regions = from_names(read(shared, path, None if isinstance(column, int) else 0)[str(column)])
    named = [region for region in regions if not ("_None_" in region.name or "_VentralAttn_" in region.name)]
    mapped = sum(region.recognised for region in regions)
    print(f"\n{path} {column}: {mapped}/{len(named)} mapped, {sum(bool(r.term) for r in regions)} with a region term")
    assert mapped == sum(region.recognised for region in named)
    assert mapped >= 0.95 * len(named)


@pytest.mark.parametrize("path", WITH_COORDINATES)
def test_sides_and_terms_agree_with_coordinates(shared, path):
    table = read(shared, path)
    parcels = list(zip(from_names(table["name"]), table[["x", "y", "z"]].to_numpy(), strict=True))
    assert [r.name for r, (x, _, _) in parcels if r.side and abs(x) > 2 and (x < 0) != (r.side == "left")] == []
    placed = [(region, np.array([abs(x), y, z])) for region, (x, y, z) in parcels if region.term]

    def inside(term, point):
        return all(low <= value <= high for value, (low, high) in zip(point, BOXES[term], strict=True))

    strays = [f"{r.name} {r.term} {point}" for r, point in placed if not inside(r.term, point)]
    print(f"\n{path}: {len(placed) - len(strays)}/{len(placed)} in their term's range; outside: {strays}")
    assert len(strays) <= 0.05 * len(placed)


@pytest.mark.parametrize("size", [100, 400])
@pytest.mark.parametrize(
    ("label", "network"), [("label", "network_label"), ("label_17network", "network_label_17network")]
)
def test_schaefer_networks_match_the_tables_own_column(shared, size, label, network):
    table = read(shared, SCHAEFER.format(size))
    regions = from_names(table[label])
    assert [region.network for region in regions] == [network_named(cell) for cell in table[network]]
    assert {cell for cell in table[network] if network_named(cell) is None} <= {"TempPar"}
    assert not any(region.network_inferred for region in regions)


def test_brainnetomes_two_namings_agree(shared):
    table = read(shared, "formats/atlases/brainnetome.csv")
    by_number, by_area = ([(r.term, r.network) for r in from_names(table[column])] for column in ("name", "subregion"))
    assert by_number == by_area


def test_conns_codes_agree_with_their_names(shared):
    labels = read(shared, "formats/atlases/conn_atlas.txt", None)["0"]
    codes, names = from_names(labels.str.split("(").str[0]), from_names(labels.str.split("(").str[-1].str.rstrip(")"))
    assert [(r.term, r.side, r.network) for r in codes] == [(r.term, r.side, r.network) for r in names]


@pytest.mark.parametrize(
    ("path", "label", "network", "floor"),
    [
        ("formats/atlases/atlas-Glasser_dseg.tsv", "label", "community_yeo", 0.8),
        ("formats/atlases/brainnetome.csv", "name", "Yeo_7network", 0.8),
        ("formats/atlases/power264.csv", "name", "network", 0.5),
        ("formats/slim/regions.csv", "name", "network", 0.5),
    ],
)
def test_inferred_networks_mostly_match_the_published_ones(shared, path, label, network, floor):
    table = read(shared, path)
    # Yeo's seven networks count auditory cortex as sensorimotor.
    pairs = [
        [name.replace("auditory", "sensorimotor") for name in (region.network, published)]
        for region, cell in zip(from_names(table[label]), table[network], strict=True)
        if region.network and (published := network_named(cell))
    ]
    same = sum(ours == theirs for ours, theirs in pairs)
    print(f"\n{path}: {same}/{len(pairs)} inferred networks match")
    assert same > floor * len(pairs)


def test_the_vocabulary_has_every_term_of_the_labelled_literature(shared):
    labels = pd.read_json(shared / "literature/labels.jsonl", lines=True)
    used = {finding[end] for findings in labels["findings"] for finding in findings for end in "ab"} - {None}
    assert len(used) > 20
    assert used <= set(TERMS)
