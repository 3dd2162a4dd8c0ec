import pytest

from agents.readers.findings_file import FindingsFile, Stated
from agents.readers.score import Score, score
from tests.servers.papers import paper, write_lines
from tools.literature.errors import LiteratureError

FINDING = {"a": "DMN", "b": "default_mode", "direction": "decrease", "stage": "adult", "quote": "decreased  with age"}


@pytest.fixture
def reader(tmp_path):
    def stating(**fields):
        return FindingsFile(write_lines(tmp_path / "f.jsonl", [{"pmid": "demo:1", "findings": [FINDING | fields]}]))

    return stating


def test_a_quote_becomes_its_sentences_and_an_omitted_paper_has_no_findings(reader):
    (found,) = reader(ages=[20, 80], side="left", n=9, agreed=True).findings(paper(1))
    assert (found.a, found.sentences, found.ages, found.side, found.n) == ("default_mode", (2,), (20, 80), "left", 9)
    assert reader(quote="fMRI. Connectivity").findings(paper(1))[0].sentences == (1, 2)
    assert reader(quote="Invented study").findings(paper(1))[0].sentences == (0,)
    assert reader(study_type="review").scope(paper(1)).study_type == "review"
    assert reader().findings(paper(2)) == ()


@pytest.mark.parametrize("quote", ["increased with age", "", " ", "decreased.*age"])
def test_a_quote_that_the_paper_lacks_is_rejected(reader, quote):
    reading = reader(quote=quote).read(paper(1), "findings")
    assert (reading.findings, len(reading.rejected)) == ((), 1)


def test_a_topic_may_name_the_measure(reader):
    assert reader(topic="prediction_bias").findings(paper(1))[0].measure == "gap_vs_age"
    assert reader(topic="mean_change").findings(paper(1))[0].design == "longitudinal"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"direction": "down"}, "line 1, findings.0.direction"),
        ({"a": "soul"}, "found 'soul'"),
        ({"a": None}, 'needs the term "a"'),
        ({"ages": [80, 20]}, "youngest, oldest"),
        ({"topic": "retest_stability"}, "connectivity_reliability, prediction_reliability"),
    ],
)
def test_a_bad_line_is_named(reader, fields, message):
    with pytest.raises(LiteratureError, match=message):
        reader(**fields)


def test_names_and_values_count_in_any_case(tmp_path):
    typed = {" A": "dmn ", "B": "DMN", "Direction ": " Decrease", "STAGE": "Adult", "Quote": "Connectivity", "side": ""}
    file = FindingsFile(write_lines(tmp_path / "f", [{"PMID": " demo:1", "Findings": [typed]}]))
    assert [(one.b, one.direction, one.side) for one in file.findings(paper(1))] == [("default_mode", "decrease", None)]


@pytest.mark.parametrize("name", ["doi:10.0000/ab", "10.0000/AB", "https://doi.org/10.0000/Ab"])
def test_a_paper_may_be_named_by_its_doi(tmp_path, name):
    file = FindingsFile(write_lines(tmp_path / "f", [{"pmid": name, "findings": [FINDING]}]))
    file.check_ids([paper(1, doi="10.0000/aB")])
    assert len(file.findings(paper(1, doi="10.0000/aB"))) == 1


@pytest.mark.parametrize(
    ("ids", "papers", "message"),
    [
        (["demo:8"], [paper(1, "Nothing.")], "match no paper, such as demo:8"),
        (["demo:1", "demo:22"], [paper(1), paper(2)], "quotes are in other papers, such as demo:2"),
        (["1", "Doe 2020"], None, "such as Doe 2020"),
    ],
)
def test_findings_that_would_be_lost_for_their_ids_are_refused(tmp_path, ids, papers, message):
    file = FindingsFile(write_lines(tmp_path / "f", [{"pmid": name, "findings": [FINDING]} for name in ids]))
    with pytest.raises(LiteratureError, match=message):
        file.check_ids(papers)


def test_findings_of_papers_outside_the_literature_are_named(tmp_path, caplog):
    lines = [{"pmid": f"demo:{number}", "findings": [FINDING]} for number in (1, 2)]
    FindingsFile(write_lines(tmp_path / "f", lines)).check_ids([paper(1)])
    assert "such as demo:2" in caplog.text


def test_a_reader_is_scored_on_the_labelled_papers_and_kinds_alone():
    def said(a, direction="decrease", **more):
        return Stated(a=a, direction=direction, stage="adult", quote="", **more)

    labels = {
        "1": [said("insula"), said("amygdala"), said("thalamus", agreed=False)],
        "2": [said("whole_brain")],
        "3": [],
    }
    found = {
        "1": [said("insula"), said("amygdala", "increase"), said("thalamus"), said(None, measure="fingerprint")],
        "2": [said("segregation")],
        "3": [said("insula")],
        "4": [said("insula")],
    }
    assert score(labels, found) == Score(2, found=4, right=2, wrong_signs=1, precision=0.5, recall=0.5, not_judged=2)
