import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.papers import DEFAULT_MODE
from tools.literature.combine import combine, without
from tools.records.knowledge import Evidence, Size

WAYS = {"-": "decrease", "+": "increase", "0": "null", "~": "mixed", "?": "unspecified"}


def study(number, way="-", **fields):
    usual = {"pmid": f"demo:{number}", "quote": "q", "title": "t", "direction": WAYS[way], "ages": (18, 90), "n": 150}
    return Evidence(**(usual | fields))


def row(name, way, effect, se, ages=(50, 85)):
    return study(0, way, pmid=f"table:{name}", kind="table", ages=ages, size=Size(effect=effect, se=se, ages=ages))


def prior(way, **fields):
    return study(0, way, pmid="prior:1", kind="prior", precision=0.9, n=None, **fields)


def record(*evidence):
    return combine(DEFAULT_MODE, "?", evidence)


def studies(ways, start=0, **fields):
    return [study(number, way, **fields) for number, way in enumerate(ways, start)]


def of(ways, **fields):
    return record(*studies(ways, **fields))


def answer(found):
    return found.direction or found.status


@pytest.mark.parametrize(
    ("ways", "expected"),
    [
        ("", "insufficient"),
        ("-", "insufficient"),
        ("--", "decrease"),
        ("++???", "increase"),
        ("---+", "decrease"),
        ("---0", "decrease"),
        ("--+", "mixed"),
        ("--0", "mixed"),
        ("--~", "mixed"),
        ("-+??", "mixed"),
        ("-0", "mixed"),
        ("00", "null"),
        ("00??", "mixed"),
        ("??", "relevant"),
        ("-??", "relevant"),
    ],
)
def test_studies_of_one_size(ways, expected):
    found = of(ways)
    assert (answer(found), len(found.evidence)) == (expected, len(ways))
    assert (found.scope is None) == (found.confidence == 0) == (expected in ("mixed", "insufficient"))


@pytest.mark.parametrize("precision", [0.63, 0.8, 0.95])
def test_one_study_of_40000_beats_three_of_12(precision):
    found = record(*studies("---", n=12, precision=precision), study(9, "+", n=40_000, precision=precision))
    assert answer(found) == "increase"


@pytest.mark.parametrize("n", [15, 30, None])
def test_meta_analyses_count_and_can_oppose(n):
    pooled = studies("+++", start=5, study_type="meta-analysis", n=None)
    assert answer(record(*studies("--", n=n), *pooled)) == "increase"
    assert answer(record(*studies("---"), pooled[0])) == "mixed"
    assert answer(of("---", study_type="review")) == "insufficient"


def test_a_null_needs_power():
    for n in (12, 40, None):
        assert (of("00", n=n).status, "a null needs power" in of("00", n=n).reason) == ("insufficient", True)
    assert answer(record(*studies("--"), *studies("00", start=5, n=15))) == "decrease"


@pytest.mark.parametrize(("n", "partial", "settled"), [(12, False, False), (150, True, False), (150, False, True)])
def test_an_effect_without_a_sign_needs_what_a_signed_one_does(n, partial, settled):
    assert [bool(of(ways, n=n, partial=partial).scope) for ways in ("--", "??")] == [settled, settled]


def test_a_paper_and_a_cohort_each_count_once():
    assert record(study(1), study(1, quote="again")).status == "insufficient"
    camcan = [study(1, dataset="Cam-CAN"), study(2, dataset="the Cambridge Centre for Ageing and Neuroscience")]
    assert record(*camcan).status == "insufficient"
    assert record(*camcan, study(3)).confidence == of("--").confidence
    assert answer(record(study(1, dataset="HCP-Aging"), study(2, dataset="HCP Young Adult"))) == "decrease"
    assert answer(record(*camcan, study(3), study(4), study(5, "+", dataset="CamCAN"))) == "mixed"


def test_confidence_follows_number_size_agreement_directness_and_the_reader():
    assert of("--", ages_assumed=True, precision=0.75).confidence < of("--", ages_assumed=True).confidence
    assert of("--", ages_assumed=True).confidence < of("--").confidence < of("---").confidence
    assert of("--", n=30).confidence < of("--").confidence
    assert of("---+").confidence < of("---").confidence


def test_another_method_counts_less_and_settles_nothing_alone():
    assert of("---", differs="measured by ICA").status == "insufficient"
    assert 0 < record(study(1), study(2, differs="measured by ICA")).confidence < of("--").confidence
    aside = of("--", set_aside="with global signal regression")
    assert (aside.status, aside.out_of_scope) == ("insufficient", True)
    assert "--gsr" in record(*studies("--", gsr=True), *studies("++", start=5, gsr=False)).reason


def test_a_curve_is_no_conflict_and_gives_no_sign():
    curves = studies("~~", start=5, shape="inverted_u")
    assert (record(*curves).status, record(*curves).shape) == ("relevant", "inverted_u")
    assert answer(record(*studies("--"), *curves)) == "decrease"
    assert record(curves[0], study(1, "~", shape="u")).shape is None


def test_the_scope_is_the_ages_that_two_studies_share_with_the_topic():
    assert record(study(1, ages=(20, 70)), study(2, ages=(60, 95))).scope.ages == (60, 70)
    assert record(study(1, ages=(20, 70)), study(2, ages=(60, 95)), study(3)).scope.ages == (50, 85)
    assert record(study(1, ages=(20, 60)), study(2, ages=(70, 95))).status == "insufficient"


def test_designs_are_never_pooled():
    across, within = studies("--"), studies("--", start=3, design="longitudinal")
    assert record(across[0], within[0]).status == "insufficient"
    assert record(*across, within[0]).scope.designs == ("cross-sectional",)
    assert record(across[0], *within).scope.designs == ("longitudinal",)
    assert record(*across, *within).scope.designs == ("cross-sectional", "longitudinal")


def test_one_side_is_not_both():
    assert record(study(1), study(2, side="left")).scope.side == "left"
    assert record(study(1, side="right"), study(2, side="left")).status == "insufficient"
    assert record(study(1), study(2, side="left"), study(2, side="right")).scope.side is None


def test_a_table_settles_a_question_alone_and_gives_its_size_either_way():
    clear, weak = record(row("a", "-", -1.2, 0.3)), record(row("a", "0", -0.2, 0.3))
    assert (answer(clear), clear.basis, clear.size.effect, clear.size.se) == ("decrease", ("table",), -1.2, 0.3)
    assert (weak.status, weak.size.effect) == ("insufficient", -0.2)
    assert answer(record(row("a", "0", 0.0, 0.1))) == "null"
    assert answer(record(row("a", "-", -1.2, 0.15), *studies("++"))) == "mixed"


def test_a_table_that_only_leans_neither_replicates_a_study_nor_opposes_it():
    leaning = row("a", "0", -0.5, 0.3)
    assert record(study(1), leaning).status == "insufficient"
    assert record(*studies("--"), leaning).confidence > of("--").confidence


def test_tables_are_pooled_by_slope_and_a_tables_ages_are_joined():
    pooled = record(row("a", "-", -1, 0.2, (50, 70)), row("b", "-", -2, 0.4, (50, 90))).size
    assert (pooled.ages, pooled.effect, pooled.se) == ((50, 90), pytest.approx(-2), pytest.approx(0.4 / 2**0.5))
    early = row("a", "-", -1, 0.2, (50, 65))
    assert record(early, row("a", "-", -1, 0.2, (65, 85))).size == Size(effect=-2, se=0.4, ages=(50, 85))
    assert record(early, row("a", "+", 1, 0.2, (65, 85))).status == "mixed"


def test_a_prior_is_the_users_answer_and_never_a_study():
    alone = record(prior("-", bounds=(-0.5, -0.1)))
    assert (answer(alone), alone.basis, alone.confidence, alone.bounds) == ("decrease", ("prior",), 0.9, (-0.5, -0.1))
    assert "1 primary study" in record(prior("-"), study(1)).reason
    assert record(prior("-"), *studies("++")).status == "mixed"


def test_a_veto_weighs_again_but_does_not_end_an_outage():
    assert without(of("--+"), {"demo:2"}) == of("--")
    assert without(record(prior("+"), *studies("--")), {"prior:1"}) == of("--")
    assert without(of("--+").model_copy(update={"status": "unavailable"}), {"demo:2"}).status == "unavailable"


@given(st.lists(st.tuples(st.sampled_from("-+0~?"), st.none() | st.integers(0, 10**7)), max_size=9), st.randoms())
def test_order_does_not_matter_and_neither_sign_is_favoured(results, random):
    evidence = [study(number, way, n=n) for number, (way, n) in enumerate(results)]
    found = record(*evidence)
    mirrored = record(*(study(k, {"+": "-", "-": "+"}.get(way, way), n=n) for k, (way, n) in enumerate(results)))
    random.shuffle(evidence)
    assert record(*evidence) == found
    assert (mirrored.status, mirrored.confidence) == (found.status, pytest.approx(found.confidence, abs=2e-4))
