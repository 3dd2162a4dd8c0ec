"""Full texts from the options to the record."""

import json
import runpy

import pytest

from graph import api
from tests.servers.full_texts import DISCUSSION, FINDING, INTRODUCTION, UNQUOTED, as_jats, as_text, record
from tests.servers.llm import HEALTHY_ADULTS, LlmServer, claim
from tests.servers.loopback import Reply
from tests.servers.papers import write_lines
from tests.servers.pubmed import PubMedServer
from tools.literature.errors import Outage
from tools.literature.full_text.texts import as_recorded
from tools.literature.sentences import numbered
from tools.records.inquiry import Reading
from tools.records.knowledge import Finding, Passage

PAPERS = [record(number) for number in (1, 2, 3)]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Two papers have a file, and a third file is of a paper that the abstracts lack."""
    monkeypatch.setenv("XAI_REFINE_CACHE", str(tmp_path / "cache"))
    (texts := tmp_path / "texts").mkdir()
    (texts / "a.xml").write_text(as_jats(PAPERS[0]))
    (texts / "b.txt").write_text(as_text(PAPERS[1]))
    (texts / "mine.txt").write_text(as_text(record(4), front=""))
    return {"literature": write_lines(tmp_path / "abstracts.jsonl", PAPERS), "full_text": texts}


def evidence(a="insula", b="thalamus", **options):
    return api.ask(a, b, ages=(50, 80), **options).inquiry.knowledge.evidence


def recorded(folder):
    return "".join(path.read_text() for path in folder.glob("*.jsonl"))


def test_a_finding_in_the_results_is_found_quoted_and_replayed_without_the_text(files, tmp_path):
    assert evidence(literature=files["literature"]) == ()
    found = evidence(**files, record=tmp_path / "recording")
    assert [one.pmid for one in found] == ["90000001", "90000002", "file:mine.txt"]
    assert {(one.quote, one.direction, one.n, one.dataset, one.gsr) for one in found} == {
        (FINDING, "decrease", 90, "Cam-CAN", False)
    }
    assert found[0].section == "Results: Age effects"
    assert evidence(replay=tmp_path / "recording") == found
    assert not any(text in recorded(tmp_path / "recording") for text in (UNQUOTED, INTRODUCTION, "global signal"))
    assert evidence(literature=files["literature"]) == ()  # the cache does not mix the two


def test_a_folder_may_be_the_only_literature(files):
    assert len(evidence(literature="none", full_text=files["full_text"])) == 3


@pytest.mark.parametrize("term", ["salience", "visual"])
def test_what_a_paper_cites_or_introduces_is_not_its_finding(files, term):
    assert evidence(term, term, **files) == ()


def test_an_llm_reads_the_passages_and_the_recording_holds_none(files, tmp_path):
    def answer(part, lines):
        number = [n for n, line in enumerate(lines) if line.startswith("Connectivity between the thalamus")]
        claims = [claim("insula", "thalamus", "decrease", number)] if number else []
        return HEALTHY_ADULTS if part == "scope" else {"findings": claims}

    with LlmServer(answer) as server:
        found = evidence(**files, llm="openai:invented", llm_url=server.url, record=tmp_path / "recording")
    assert [(one.quote, one.section[:7]) for one in found] == [(FINDING, "Results")] * 3
    assert UNQUOTED not in recorded(tmp_path / "recording") and evidence(replay=tmp_path / "recording") == found


def test_what_read_writes_of_a_folder_comes_back_as_findings(files, tmp_path):
    lines = api.read(files["full_text"], out=tmp_path / "found.jsonl").papers
    assert [(line["n"], line["gsr"], line["findings"][0]["quote"]) for line in lines] == [(90, False, FINDING)] * 3
    lines[0]["findings"][0]["quote"] = DISCUSSION
    found = evidence(**files, findings=write_lines(tmp_path / "corrected.jsonl", lines))
    assert [(one.section[:7], one.dataset) for one in found] == [("Discuss", "Cam-CAN"), *[("Results", "Cam-CAN")] * 2]
    with pytest.raises(ValueError, match="Give --full-text too"):
        evidence(literature=files["literature"], findings=tmp_path / "found.jsonl")


def test_pubmed_s_record_of_a_file_knows_of_its_retraction(files):
    with PubMedServer([record(1, notices=("RetractionIn",))]) as server:
        found = evidence(full_text=files["full_text"], pubmed_url=server.url)
    assert [one.pmid for one in found] == ["file:mine.txt", "doi:10.0000/invented.2"]


@pytest.fixture
def pmc(files):
    """The first paper has its own copy. The second is only cited, and the third's link is to another paper."""
    with PubMedServer(PAPERS) as server:
        server.pmc = {"11": as_jats(PAPERS[0]), "18": as_jats(record(8)), "19": as_jats(record(9))}
        server.links = {"pubmed_pmc_refs": {"90000002": "18"}, "pubmed_pmc": {"90000001": "11", "90000003": "19"}}
        yield server


def test_pubmed_central_gives_a_paper_s_own_copy_once(pmc, files):
    found = evidence(full_text="pmc", pubmed_url=pmc.url)
    assert [(one.pmid, one.quote) for one in found] == [("90000001", FINDING)]
    assert [form["id"] for form in pmc.forms("efetch") if form["db"] == "pmc"] == ["11,19"]
    requests = len(pmc.requests)
    assert evidence(full_text="PMC", pubmed_url=pmc.url, offline=True) == found
    lines = api.read(files["literature"], full_text="pmc", pubmed_url=pmc.url).papers
    assert ([len(line["findings"]) for line in lines], len(pmc.requests)) == ([1, 0, 0], requests)


def test_a_text_is_fetched_though_its_abstract_states_no_effect_of_age(pmc):
    pmc.papers["90000001"] = record(1, abstract="We measured resting-state connectivity in 100 healthy adults.")
    assert [one.pmid for one in evidence(full_text="pmc", pubmed_url=pmc.url)] == ["90000001"]


def test_an_outage_of_pubmed_central_is_not_a_lack_of_evidence(pmc, files):
    pmc.answer = lambda request: Reply("", status=404)
    options = {"full_text": "pmc", "pubmed_url": pmc.url}
    assert (
        api.ask("insula", "thalamus", literature=files["literature"], **options).inquiry.knowledge.status
        == "unavailable"
    )
    with pytest.raises(Outage):
        api.read(files["literature"], **options)


@pytest.mark.shared
def test_the_local_reader_on_the_labelled_full_texts(shared, tmp_path):
    """These are the papers that it was tuned on."""
    scorer = runpy.run_path(str(shared / "literature" / "score.py"))
    labels = scorer["read"](shared / "literature" / "full_text_labels.jsonl")
    for path in (shared / "literature" / "full_text").glob("pmid_*"):
        if path.name[5:13] in labels:
            (tmp_path / path.name).symlink_to(path)
    score = scorer["score"](labels, {line["pmid"]: line["findings"] for line in api.read(tmp_path)[0]})
    print(json.dumps(score))
    assert score["precision"] >= 0.7 and score["recall"] >= 0.15


def test_files_of_one_name_are_different_papers_with_ids_that_can_be_vetoed(tmp_path):
    for number in (1, 2):
        (folder := tmp_path / "texts" / str(number)).mkdir(parents=True)
        one = record(number, title=f"{['Ageing of the insula', 'The thalamus over a lifetime'][number - 1]}, invented")
        (folder / "Full text, final.txt").write_text(as_text(one, front=""))
    found = evidence(literature="none", full_text=tmp_path / "texts")
    assert [one.pmid for one in found] == ["file:Full_text_final.txt", "file:Full_text_final.txt#2"]


def test_a_row_of_a_table_without_a_caption_keeps_its_quote():
    shown = record(1, passages=(Passage(section="table", text="Thalamus\tInsula\t-0.4"),))
    row = Finding(a="insula", b="thalamus", direction="decrease", stage="adult", sentences=(len(numbered(shown)) - 1,))
    (kept,) = as_recorded(Reading(findings=(row,)), shown).findings
    assert (kept.quote, kept.section) == ("Thalamus\tInsula\t-0.4", "Table")


def test_a_full_text_cannot_screen_out_a_paper_whose_abstract_would_be_read(files):
    one = record(1, abstract="Connectivity of the insula and the thalamus changed with age. We scanned 90 adults.")
    write_lines(files["literature"], [one])
    (files["full_text"] / "a.xml").write_text(as_jats(one, f"<p>{FINDING} Structural images were normal.</p>"))
    with LlmServer(lambda part, lines: HEALTHY_ADULTS if part == "scope" else {"findings": []}) as server:
        inquiry = api.ask("insula", "thalamus", **files, llm="openai:invented", llm_url=server.url).inquiry
    assert next(each for each in inquiry.candidates if each.pmid == one.pmid).was_read
