"""The grammar, one invented sentence at a time."""

from pathlib import Path

import pytest

from agents.readers.local.reader import LocalReader
from tools.records.knowledge import Paper, Passage

STUDIES = {
    "adults": "We measured resting-state functional connectivity in 120 healthy young and older adults.",
    "children": "We measured resting-state functional connectivity in 120 children and adults aged 7-25 years.",
    "patients": "We measured resting-state functional connectivity in 40 patients and 40 healthy controls.",
    "followed": "We followed 120 healthy older adults in a longitudinal study of resting-state connectivity.",
    "brain_age": "We predicted brain age from resting-state connectivity in 300 healthy adults scanned twice.",
}


def cases(name):
    study = ""
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            study = line.strip("[]")
        elif " => " in line:
            yield study, *line.split(" => ")


@pytest.mark.parametrize(("study", "sentence", "expected"), list(cases("sentences.txt")))
def test_a_sentence_gives_exactly_its_findings(study, sentence, expected):
    assert_reads(Paper(pmid="demo:1", title="A study", abstract=f"{STUDIES[study]} {sentence}"), expected)


@pytest.mark.parametrize(("heading", "text", "expected"), list(cases("results.txt")))
def test_a_passage_of_results_gives_exactly_its_findings(heading, text, expected):
    assert_reads(with_passage("results", heading, text), expected)


@pytest.mark.parametrize(
    ("caption", "rows", "expected"),
    [
        (
            "Table 2. Effects of age on functional connectivity.",
            [
                "Connection|r|p",
                "DMN|-0.31|<0.001",
                "DMN-DAN|0.20|0.01",
                "Visual network|-0.05|0.60",
                "Insula|0.3|0.001",
            ],
            "default_mode default_mode decrease; default_mode dorsal_attention increase",
        ),
        (
            "Table 1 Correlations between age and connectivity of the amygdala",
            ["Region|x|t|p (FWE)", "Left insula|-40|\u22124.1|<.05"],
            "amygdala insula decrease",
        ),
        (
            "Table 3 Regions showing weaker connectivity with the thalamus in older than in young adults",
            ["Region|x|t", "Insula|-40|4.1", "Putamen|20|3.9"],
            "thalamus insula decrease; thalamus putamen decrease",
        ),
        ("Table 2 Effects of age on connectivity", ["Network|t|p|t|p", "DMN|-3|0.01|4|0.01"], "nothing"),
        ("Table 2 Effects of age and sex on connectivity", ["Network|t|p", "DMN|3|0.01"], "nothing"),
        ("Table 2 Effects of age on connectivity", ["Network|t|p", "DMN|3|0.01", "FPN|4|0.01"], "nothing"),
        ("Table 2 Correlations of connectivity with memory", ["Network|r|p", "DMN|-0.3|0.01"], "nothing"),
        ("Table 2 Effects of age on cortical thickness", ["Network|r|p", "DMN|-0.3|0.01"], "nothing"),
    ],
)
def test_a_table_gives_exactly_its_findings(caption, rows, expected):
    assert_reads(with_passage("table", caption, "\n".join(rows).replace("|", "\t")), expected)


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("The final sample comprised 40 young (21 women) and 55 older adults.", "n", 95),
        ("We recruited 150 adults.", "n", 120),
        ("The remaining 101 participants (50 young adults and 51 older adults) were analysed.", "n", 101),
        ("Participants (age 45.1 \u00b1 9.0 years, range 21-79) gave consent.", "ages", (21, 79)),
        ("The template was derived from adults aged 18-30 years.", "ages", None),
        ("Data came from the Cambridge Centre for Ageing and Neuroscience.", "dataset", "Cam-CAN"),
        ("We used the Human Connectome Project in Aging.", "dataset", "HCP-Aging"),
        ("Images went through the HCP minimal preprocessing pipeline.", "dataset", None),
        ("We used a parcellation from the Human Connectome Project.", "dataset", None),
        ("Motion parameters and the global signal were regressed out.", "gsr", True),
        ("Whole-brain, ventricular and white matter signals were regressed out.", "gsr", True),
        ("We did not apply global signal regression.", "gsr", False),
        ("Global signal regression was not performed, as it can add anticorrelations.", "gsr", False),
        ("Analyses were run with and without global signal regression.", "gsr", None),
        ("Outliers in the global signal were removed.", "gsr", None),
        ("Networks came from group ICA and dual regression.", "method", "ica"),
        ("Noise was removed with ICA-AROMA, and we correlated the regional time series.", "method", "correlation"),
    ],
)
def test_the_methods_add_to_the_scope(text, field, value):
    assert getattr(LocalReader().scope(with_passage("methods", "Methods", text)), field) == value


def with_passage(section, heading, text):
    passages = (Passage(section=section, heading=heading, text=text),)
    return Paper(pmid="demo:1", title="A study", abstract=STUDIES["adults"], passages=passages)


def assert_reads(paper, expected):
    findings = LocalReader().findings(paper)
    found = {(frozenset([one.a, one.b or "-"] if one.a else [one.measure]), one.direction) for one in findings}
    listed = [] if expected == "nothing" else [finding.split() for finding in expected.split("; ")]
    assert found == {(frozenset(ends), direction) for *ends, direction in listed}
