from itertools import combinations, combinations_with_replacement

import pandas as pd
import pytest

from model.errors import InputError
from tools.literature.scope import BANDS
from tools.records.knowledge import Topic
from tools.sources.answers import knowledge_from
from tools.sources.population import Population
from tools.sources.records import Sources
from tools.sources.tables import read_table

HEADER = "a,b,effect,se,n,youngest,oldest\n"
ROW = "DMN,default mode,-1.5,0.25,1200,20,80\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_table(tmp_path / name, "t")

    return read


def rows(labels, effect=1.0, pairs=combinations):
    return "".join(f"{a},{b},{effect},0.1,500,20,80\n" for a, b in pairs(labels, 2))


def counted(table):
    return {(each.a, each.b): each.evidence for each in table.statements if not each.evidence.partial}


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROW,
        "Table S2. Age effects\n\nA;B;Effect;SE;N;Youngest;Oldest\nDMN;DMN;\u22121,5**;0,25;1.200;20;80\n",
        "\ufeff" + (HEADER + ROW + ROW).replace(",", "\t").replace("1200", "1,200"),
    ],
)
def test_a_row_becomes_evidence_with_a_size_however_it_was_saved(read, text):
    ((pair, item),) = counted(read(text)).items()
    assert pair == ("default_mode", "default_mode")
    assert (item.kind, item.direction, item.n, item.ages) == ("table", "decrease", 1200, (20, 80))
    assert (item.size.effect, item.size.se) == (-1.5, 0.25)


def test_a_workbook_is_read(tmp_path):
    pd.DataFrame({"a": ["Thalamus"], "b": ["rest"], "r": [0.3], "n": [200]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert counted(read_table(tmp_path / "t.xlsx", "t"))["thalamus", None].direction == "increase"


def test_r_and_t_give_the_same_size_and_keep_their_significance(read):
    t = 0.3 * (100 / (1 - 0.3**2)) ** 0.5
    by_r, by_t = (
        read(f"a,b,{name},n\nvisual,visual,{value},102\n").statements[0].evidence
        for name, value in (("r", 0.3), ("t", t))
    )
    assert by_r.size.effect == pytest.approx(by_t.size.effect) == pytest.approx(t * by_t.size.se)
    assert by_r.ages_assumed


def test_parts_speak_for_a_network_only_all_together(read):
    parts = ["DefaultA", "DefaultB", "DefaultC", "ControlA", "ControlB", "ControlC"]
    between, within = ("default_mode", "frontoparietal"), ("default_mode", "default_mode")
    assert not counted(read(HEADER + rows(["DefaultA", "ControlA"])))
    assert not counted(read(HEADER + rows(parts[1:])))
    assert set(counted(read(HEADER + rows(parts)))) == {between}
    assert within in counted(read(HEADER + rows(parts, pairs=combinations_with_replacement)))
    assert not counted(read(HEADER + rows(["fusiform gyrus", "hippocampus"])))


def test_parts_that_change_in_opposite_ways_are_no_null(read):
    text = "".join(f"Visual{a},Limbic{b},{effect},0.1,,,\n" for a, effect in (("A", 1), ("B", -1)) for b in "AB")
    assert counted(read(HEADER + text))["limbic", "visual"].direction == "mixed"


def test_one_side_is_kept_as_such(read):
    assert counted(read(HEADER + rows(["Left Amygdala", "Left Thalamus"])))["amygdala", "thalamus"].side == "left"
    both = counted(read(HEADER + rows(["Amygdala_L", "Amygdala_R", "Thalamus_L", "Thalamus_R"])))
    assert both["amygdala", "thalamus"].side is both["amygdala", "amygdala"].side is None


def test_a_whole_atlas_speaks_for_its_networks_and_a_few_of_its_edges_do_not(read):
    parcels = [f"7Networks_{side}_{net}_{k}" for side in ("LH", "RH") for net in ("Vis", "SomMot") for k in range(1, 7)]
    assert counted(read(HEADER + rows(parcels, -0.5)))["visual", "visual"].size.effect == -0.5
    assert not counted(read(HEADER + rows(parcels[:3])))


def test_a_row_answers_for_its_own_band_and_a_copy_of_a_table_counts_once(read, tmp_path):
    table = read(HEADER + ROW + "DMN,DMN,1.5,0.25,300,8,20\n")
    topics = [Topic(a="default_mode", b="default_mode", ages=band) for band in BANDS]
    once = knowledge_from(Sources(tables=(table,)), topics).values()
    assert [(known.direction, known.scope.ages) for known in once] == [("increase", (8, 18)), ("decrease", (20, 80))]
    twice = knowledge_from(Sources(tables=(table, read_table(tmp_path / "t.csv", "copy"))), topics).values()
    assert [known.size for known in twice] == [known.size for known in once]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,effect\nDMN,DMN,1\n", "expected the columns a, b"),
        (HEADER, "no row with an effect"),
        (HEADER + ROW.replace("DMN", "Node 7"), "not recognised: Node 7"),
        (HEADER + ROW.replace("-1.5", "big"), "line 2: expected a number under effect"),
        (HEADER + ROW.replace("-1.5", "inf"), "expected a number under effect"),
        (HEADER + ROW.replace("-1.5", "-1,5"), "more cells than the header"),
        (HEADER + ROW.replace("0.25", "0"), "above zero"),
        (HEADER + ROW.replace("20,80", "240,960"), "both in years"),
        (HEADER + ROW.replace("20,80", "20,"), "youngest below oldest"),
        (HEADER + ROW + ROW.replace("-1.5", "1.5"), "line 3: line 2 gives another effect"),
        ("a,b,r\nDMN,DMN,1.2\n", "r between -1 and 1"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.shared
def test_the_published_table_loads_and_says_nothing_of_the_inside_of_a_network(shared):
    pairs = counted(read_table(shared / "effects" / "yeo17.csv", "yeo17"))
    assert len(pairs) == 28 and not any(a == b for a, b in pairs)


@pytest.mark.parametrize("n", [300, ""])
def test_a_raw_slope_is_not_taken_for_a_sure_null(read, n):
    with pytest.raises(InputError, match=r"line 2: the standard error is too small.*other units"):
        read(f"{HEADER}DMN,DMN,-0.0007,0.0004,{n},20,80\n")


def test_a_question_on_youth_takes_rows_on_development_and_none_on_ageing(read):
    table = read(f"{HEADER}DMN,DMN,1.5,0.25,200,8,21\nDMN,DMN,-3,0.25,200,20,80\n")
    (record,) = knowledge_from(
        Sources(tables=(table,)), [Topic(a="default_mode", b="default_mode", ages=(10, 30))]
    ).values()
    assert (record.direction, record.scope.ages) == ("increase", (10, 21))


@pytest.mark.parametrize(("term", "counts"), [("within_networks", True), ("between_networks", False)])
def test_another_choice_of_global_signal_regression_spares_networks_insides(read, term, counts):
    sources = Sources(tables=(read(f"a,b,effect,n,gsr\n{term},{term},-1,200,yes\n"),))
    (record,) = knowledge_from(sources, [Topic(a=term, ages=BANDS[1])], Population(gsr=False)).values()
    assert (record.evidence[0].set_aside is None) == counts


@pytest.mark.parametrize(
    "text", ["a,b,t,n\nDMN,DMN,1e200,200", "a,b,r,n\nDMN,DMN,0.9999,200", "a,b,r,n\nDMN,DMN,0.5,1e30"]
)
def test_numbers_beyond_any_study_are_refused(read, text):
    with pytest.raises(InputError, match="line 2: expected"):
        read(text)
