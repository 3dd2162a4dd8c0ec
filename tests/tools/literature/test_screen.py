import json

import pytest

from tools.literature.formats.files import read_papers
from tools.literature.screen import irrelevance
from tools.records.knowledge import Paper
from tools.simulate.literature import write_corpus, write_findings


def screened(abstract, title="An invented study"):
    return irrelevance(Paper(pmid="demo:1", title=title, abstract=abstract))


@pytest.mark.parametrize(
    "result",
    [
        "Connectivity within the salience network rose with age.",
        "Connectivity within the salience network did not change with age.",
        "Older adults had weaker thalamic coupling than younger adults.",
        "Children had stronger short-range connections than adults.",
        "In patients and controls alike, age was negatively associated with DMN FC.",
        "Network segregation increased across adolescence.",
        "The brain age gap grew between visits.",
        "Test-retest reliability was fair.",
    ],
)
def test_a_paper_that_may_answer_a_question_passes_whatever_its_sign(result):
    assert screened(f"We used resting-state fMRI. {result}") is None


@pytest.mark.parametrize(
    ("abstract", "title", "reason"),
    [
        ("Connectivity fell with age.", "Networks of the ageing rat", "an animal study"),
        ("EEG connectivity at rest fell with age.", "Rhythms", "not resting-state fMRI"),
        ("During a memory task, connectivity fell with age.", "Recall", "not resting-state fMRI"),
        ("Patients had lower connectivity than age- and sex-matched controls.", "At rest", "no sentence"),
        ("Controlling for sex and age, connectivity tracked mood.", "At rest", "no sentence"),
        ("In older adults, connectivity tracked mood.", "At rest", "no sentence"),
    ],
)
def test_a_paper_on_something_else_is_ruled_out(abstract, title, reason):
    assert screened(abstract, title).startswith(reason)


def test_every_practice_paper_with_a_finding_passes(tmp_path):
    write_corpus(tmp_path / "papers.txt", "true", seed=0)
    write_findings(tmp_path / "findings.jsonl", "true", seed=0)
    lines = map(json.loads, (tmp_path / "findings.jsonl").read_text().splitlines())
    wanted = {line["pmid"] for line in lines if line["findings"]}
    assert wanted and not [p.pmid for p in read_papers(tmp_path / "papers.txt") if p.pmid in wanted and irrelevance(p)]
