import json
import shutil
from collections import Counter

import pytest

from graph.report.audit.agreement import agreement
from graph.report.audit.packets import (
    CONTRADICTION,
    INSUFFICIENT,
    PAGE,
    STRATA,
    SUPPORT,
    audit_id,
    draw_sample,
    sample_of,
    score,
    stratum,
    write_audit,
)
from graph.runs.folder import RunFolder
from model.errors import InputError
from tests.pages import data_of

YES = dict.fromkeys(("admissible", "variable", "operator", "scope", "minimal"), "yes")
EXACT = dict.fromkeys(("population", "measurement", "connection"), "exact")


@pytest.fixture(scope="module")
def records(demo_run):
    return list(demo_run.records(1))


def answered(record, status):
    known = record.known.model_copy(
        update={"status": status, "direction": "increase" * (status == "directional") or None}
    )
    return record.having(id=status, knowledge=known, admissible=record.admissible if status == "directional" else None)


def test_the_sample_takes_the_strongest_of_each_stratum_and_no_question_twice(records):
    sample, everything = draw_sample(records, 3, seed=0), draw_sample(records, len(records), seed=0)
    available = Counter(map(stratum, everything))
    assert Counter(map(stratum, sample)) == {name: min(3, count) for name, count in available.items()}
    assert {INSUFFICIENT, SUPPORT, CONTRADICTION} <= available.keys()
    assert len({record.known.topic for record in everything}) == len(everything)
    for left in (record for record in everything if record not in sample):
        assert all(each.known.confidence >= left.known.confidence for each in sample if stratum(each) == stratum(left))
    order = [STRATA.index(stratum(record)) for record in sample]
    assert order != sorted(order) and sample == draw_sample(records, 3, seed=0)
    assert {stratum(record) for record in records if record.outcome == "consistent"} == {SUPPORT}


def test_table_4_by_hand(records):
    revised = next(record for record in records if record.gate and record.variable.a)
    sample = [answered(revised, status) for status in ("directional", "relevant", "mixed", "insufficient", "null")]
    answers = {
        "directional": EXACT | YES | {"status": "support", "abstain": "no", "stance": "decrease", "scope": "no"},
        "relevant": EXACT | YES | {"status": "insufficient", "abstain": "yes", "connection": "partial"},
        "mixed": EXACT | YES | {"status": "support", "abstain": "no", "admissible": "no"},
        "insufficient": EXACT | YES | {"status": "insufficient", "abstain": "yes", "minimal": "no"},
    }
    rates = agreement(sample, answers)
    assert rates["Admissible revisions"].against == ["mixed"]
    assert [(rate.agreed, rate.judged) for rate in rates.values()] == [
        *[(3, 4), (2, 3), (3, 4)],  # status; scope, which leaves out the mixed record; abstention
        *[(3, 4), (1, 1), (1, 1), (0, 1), (3, 4)],
        (0, 1),  # the reviewer found support, but for the other direction
    ]


def test_the_blind_stage_shows_all_papers_alike_and_no_stage_shows_an_outcome(demo_run, tmp_path):
    folder = RunFolder(shutil.copytree(demo_run.path, tmp_path / "run"))
    write_audit(folder, 12)
    for record, packet in zip(sample_of(folder, 12), data_of(folder.read_bytes(PAGE))["packets"], strict=True):
        assert all(paper.keys() == {"source", "link", "title", "year", "text"} for paper in packet["papers"])
        assert {item.pmid for item in record.known.evidence} <= {paper["source"] for paper in packet["papers"]}
        assert [item["quote"] for item in packet["quotes"]] == [item.quote for item in record.known.evidence]
        assert "MAE" not in str(packet["proposal"]) and "validation" not in str(packet["proposal"])
        assert packet["proposal"][-1][1][0].startswith("Revise") >= bool(record.probe)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"audit": "other"}, "another audit"), ({"format": 3}, "expected the answers"), ({}, "needs status as one of")],
)
def test_wrong_answers_are_refused(demo_run, tmp_path, change, message):
    answers = {sample_of(demo_run, 1)[0].id: {"evidence": {"status": "maybe"}}}
    saved = {"format": 2, "audit": audit_id(demo_run), "answers": answers} | change
    (path := tmp_path / "a.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match=message):
        score(demo_run, path, None)


def test_a_run_without_a_loop_cannot_be_audited(tmp_path):
    with pytest.raises(InputError, match="expected a finished loop"):
        sample_of(RunFolder(tmp_path), 12)
