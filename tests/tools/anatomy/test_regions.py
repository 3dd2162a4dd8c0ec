import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.anatomy.regions import understand_regions

GLASSER = ["L_55b_ROI", "L_TE1a_ROI"]
DESIKAN = ["ctx-lh-bankssts", "ctx-lh-pericalcarine"]
FOUR_S = ["LH-VeP", "LH-Medio_Dorsal"]


def understand(*names):
    return understand_regions([{"name": name} for name in names])


def summary(region):
    """Term, side and network, with "?" after an inferred network."""
    return region.term, region.side, region.network and region.network + "?" * region.network_inferred


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Left hippocampus", ("hippocampus", "left", None)),
        ("Right posterior cingulate cortex", ("posterior_cingulate", "right", "default_mode?")),
        ("RightAmygdala", ("amygdala", "right", "limbic?")),
        ("Left visual cortex", ("occipital", "left", "visual?")),
        ("Left Heschl's Gyrus (includes H1 and H2)", ("lateral_temporal", "left", "auditory?")),
        ("Cingulate Gyrus, anterior division", ("anterior_cingulate", None, "salience?")),
        ("Frontal Pole, right part", ("frontal", "right", None)),
        ("Left Cingulate posterior ", ("posterior_cingulate", "left", "default_mode?")),
        ("Frontal_Sup_2_R", ("frontal", "right", None)),
        ("Cerebelum_7b_L", ("cerebellum", "left", None)),
        ("Vermis_4_5", ("cerebellum", None, None)),
        ("Angular.R12", ("inferior_parietal", "right", "default_mode?")),
        ("ctx-rh-parsopercularis", ("lateral_prefrontal", "right", None)),
        ("ctx_lh_G&S_cingul-Mid-Ant", ("anterior_cingulate", "left", "salience?")),
        ("R S_central", (None, "right", "sensorimotor?")),
        ("Left-Accumbens-area", ("striatum", "left", None)),
        ("DIENCEPHALON_VENTRAL_RIGHT", ("ventral_diencephalon", "right", None)),
        ("7Networks_LH_Default_pCunPCC_1", ("posterior_cingulate", "left", "default_mode")),
        ("7Networks_RH_Default_Par_2", ("inferior_parietal", "right", "default_mode")),
        ("7Networks_RH_Cont_Par_2", ("parietal", "right", "frontoparietal")),
        ("7Networks_RH_Cont_PFCv_1", (None, "right", "frontoparietal")),
        ("17Networks_LH_SomMotB_S2_3", ("somatosensory_cortex", "left", "sensorimotor")),
        ("17Networks_LH_TempPar_3", ("lateral_temporal", "left", None)),
        ("RH_SalVentAttn_Med_1", (None, "right", "salience")),
        ("R_CinguloOperc_7", (None, "right", "salience")),
        ("L_Visual_2", (None, "left", "visual")),
        ("SFG_R_7_7", ("medial_prefrontal", "right", "default_mode?")),
        ("BG_L_6_2", ("pallidum", "left", None)),
        ("HIP-head-l-rh", ("hippocampus", "right", None)),
        ("lAMY-rh", ("amygdala", "right", "limbic?")),
        ("atlas.PC (Cingulate Gyrus, posterior division)", ("posterior_cingulate", None, "default_mode?")),
        ("atlas.FP r (Frontal Pole Right)", ("frontal", "right", None)),
        ("networks.DefaultMode.LP (R) (47,-67,29)", ("inferior_parietal", "right", "default_mode")),
        ("networks.Salience.RPFC (L) (-32,45,27)", ("lateral_prefrontal", "left", "salience")),
        ("networks.Cerebellar.Anterior (0,-63,-30)", ("cerebellum", None, None)),
        ("Thalamus (prefrontal)", ("thalamus", None, None)),
    ],
)
def test_a_label_is_understood_in_any_letter_case(name, expected, case):
    assert summary(*understand(case(name))) == expected


@pytest.mark.parametrize(
    "name",
    [
        *("", "Background", "Unknown", "L_None_3", "Parcel_7", "ROI 12", "4", "V1", "M1", "SN_L", "Left VI", "FP.L"),
        *("Left Cerebral White Matter", "wm-lh-precuneus", "Left-Cerebellum-White-Matter", "Cerebellar peduncle"),
        *("Visual word form area", "Limbic lobe", "Temporal lobe", "Left Lingual Brain-Stem", "Control 1"),
    ],
)
def test_an_unknown_label_is_not_guessed(name):
    (region,) = understand(name)
    assert (region.name, region.recognised, region.terms) == (name, False, frozenset())


def test_default_column_names_are_no_atlas():
    for pattern in ("V{}", "X{}", "{}", "A{}", "F{}", "T{}", "R_{}"):
        assert not any(region.recognised for region in understand(*map(pattern.format, range(400))))


@pytest.mark.parametrize(
    ("name", "company", "expected"),
    [
        ("Right_4", GLASSER, ("motor_cortex", "right", "sensorimotor?")),
        ("ctx-lh-L_V1_ROI", GLASSER, ("occipital", "left", "visual?")),
        ("H.L", GLASSER, ("hippocampus", "left", None)),
        ("H.L", ["F3t.L", "CGp.L"], ("lateral_temporal", "left", "auditory?")),
        ("H.L", ["F3t.L", "CGp.L", *GLASSER], (None, "left", None)),
        ("ctx-lh-posteriorcingulate", DESIKAN, ("posterior_cingulate", "left", None)),
        ("Left VI", ["Left Crus I", "Vermis VI"], ("cerebellum", "left", None)),
        ("RH-Anterior", FOUR_S, ("thalamus", "right", None)),
        ("temporal", ["vFC", "post occipital"], ("lateral_temporal", None, None)),
        ("rACC", [], (None, None, None)),
        ("rACC", ["lACC"], ("anterior_cingulate", "right", None)),
        ("b'7Networks_LH_Vis_1'", [], (None, "left", "visual")),
    ],
)
def test_the_list_tells_the_atlas(name, company, expected):
    assert summary(understand(name, *company)[0]) == expected


@pytest.mark.parametrize(
    ("cell", "network"),
    [
        ("cingulo-opercular", "salience"),
        ("SalVentAttnB", "salience"),
        ("Salience/VenAttn A", "salience"),
        ("Cont", "frontoparietal"),
        ("Control B", "frontoparietal"),
        ("Fronto-parietal Task Control", "frontoparietal"),
        ("Sensory/somatomotor Hand", "sensorimotor"),
        ("occipital", "visual"),
        ("DAN", "dorsal_attention"),
        ("None", None),
        ("cerebellum", None),
        ("Memory retrieval", None),
        (3, None),
    ],
)
def test_the_users_network_wins(cell, network):
    for name in ("Left precuneus", "LH_Default_pCun_1"):
        assert summary(*understand_regions([{"name": name, "network": cell}])) == ("precuneus", "left", network)


def test_a_network_column_is_not_filled_in_by_inference():
    rows = [{"name": "insula", "network": "DMN"}, {"name": "precuneus", "network": math.nan}]
    assert [region.network for region in understand_regions(rows)] == ["default_mode", None]
    assert understand_regions(rows[1:])[0].network_inferred


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"name": "Left precuneus", "hemisphere": "R"}, ("precuneus", "right", "default_mode?")),
        ({"name": "Left precuneus", "hemisphere": "M"}, ("precuneus", None, "default_mode?")),
        ({"name": "Left precuneus", "hemisphere": math.nan}, ("precuneus", "left", "default_mode?")),
        ({"name": "Left precuneus", "term": "thalamus"}, ("thalamus", "left", None)),
        ({"name": "Left precuneus", "term": "claustrum"}, (None, "left", None)),
        ({"name": "LH_Default_Par_1", "term": "precuneus"}, ("precuneus", "left", "default_mode")),
        ({"name": "LH_Default_Par_1", "term": "salience"}, (None, "left", "salience")),
        ({"name": "R1", "term": "M1"}, ("motor_cortex", None, None)),
        ({"name": 7, "term": "DMN"}, (None, None, "default_mode")),
        ({"name": "Cingulum_Ant_L", "term": "anterior_cingulate"}, ("anterior_cingulate", "left", None)),
        ({"name": "parcel 9", "term": "anterior_cingulate"}, ("anterior_cingulate", None, "salience?")),
    ],
)
def test_the_users_side_and_term_win(row, expected):
    assert summary(*understand_regions([row])) == expected


def test_a_mid_cingulate_sphere_far_back_is_posterior():
    rows = [{"name": "Cingulum_Mid.R1", "x": 6, "y": y, "z": 35} for y in (10, -40)]
    assert [region.term for region in understand_regions(rows)] == ["anterior_cingulate", "posterior_cingulate"]


def test_terms_hold_the_parents_and_the_network():
    assert understand("Left mPFC")[0].terms == {"medial_prefrontal", "frontal", "default_mode"}


@pytest.mark.parametrize(
    ("names", "xs", "sides"),
    [
        (["insula"] * 3, [-38, 1, 40], ["left", None, "right"]),
        (["insula"] * 3, [26, 45, 65], [None, None, None]),
        (["Left insula", "Brain-Stem", "Right insula"], [-38, -15, 40], ["left", None, "right"]),
        (["insula"] * 3, [-38, math.nan, 40], ["left", None, "right"]),
    ],
)
def test_coordinates_give_sides_only_to_a_list_without_any(names, xs, sides):
    regions = understand_regions([{"name": name, "x": x, "y": 0, "z": 2} for name, x in zip(names, xs, strict=True)])
    assert [region.side for region in regions] == sides
    assert regions[0].xyz == (xs[0], 0, 2)


@given(st.lists(st.text() | st.sampled_from([*GLASSER, *DESIKAN, "Left_1", "lIPL", "rIPL", "(l)"]), max_size=8))
def test_any_text_is_kept_and_order_is_immaterial(names):
    regions = understand(*names)
    assert [region.name for region in regions] == names
    assert understand(*reversed(names)) == regions[::-1]


@pytest.mark.parametrize(
    ("networks", "expected"),
    [
        (["Ventral Attention", "Cingulo-opercular Task Control", "Salience"], [None, "salience", "salience"]),
        (["VentralAttn", "SMhand"], [None, "sensorimotor"]),
        (["VAN", "CO"], [None, "salience"]),
        (["ventral attention", "salience"], [None, "salience"]),
        (["Ventral Attention", "Default"], ["salience", "default_mode"]),
        (["Ventral Attention", "Salience", "Limbic"], ["salience", "salience", "limbic"]),
    ],
)
def test_only_yeo_s_ventral_attention_is_the_salience_network(networks, expected):
    regions = understand_regions([{"name": f"p{n}", "network": name} for n, name in enumerate(networks)])
    assert [region.network for region in regions] == expected


def test_gordon_s_labels_alone_show_whose_ventral_attention_it_is():
    regions = understand_regions([{"name": name} for name in ("L_VentralAttn_1", "R_CinguloOperc_2")])
    assert [region.network for region in regions] == [None, "salience"]
