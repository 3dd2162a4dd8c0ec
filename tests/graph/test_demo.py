"""A small demo, from its folder and through `trace`."""

import json

import pytest
from typer.testing import CliRunner

from graph.cli import app
from model.errors import InputError
from tools.simulate.truth import TRAPS, planted_truth


def trace(*arguments):
    return CliRunner().invoke(app, ["trace", *map(str, arguments)], catch_exceptions=False).stdout


def test_promoted_revisions_follow_the_planted_truth(demo_run):
    promoted = [record for record in demo_run.records() if record.outcome == "promoted"]
    assert promoted
    for record in promoted:
        planted = {"increase": 1, "decrease": -1, "null": 0}[planted_truth()[record.variable.a, record.variable.b]]
        demanded = getattr(record.admissible, "sign", 0)
        assert demanded == (abs(planted) if record.variable.analysis == "relative_importance" else planted)
        assert record.gate.passed and all(item.pmid.startswith("demo:") for item in record.knowledge.evidence)


@pytest.mark.parametrize("trap", TRAPS)
def test_the_demo_abstains_on_each_trap(demo_run, trap):
    (inquiry,) = (
        each for each in demo_run.inquiries() if (each.knowledge.topic.a, each.knowledge.topic.b) == TRAPS[trap]
    )
    assert inquiry.knowledge.status == "insufficient" and not inquiry.knowledge.evidence
    assert trap == "network_for_edge" or len(inquiry.candidates) >= 2  # the papers were found, and dropped
    records = [record for record in demo_run.records(1) if (record.variable.a, record.variable.b) == TRAPS[trap]]
    assert records and not any(record.admissible for record in records)


def test_the_run_folder_has_its_documented_form(demo_run):
    summary = json.loads((demo_run.path / "summary.json").read_text())
    assert summary["format"] == 2 and summary["invented"] and summary["selected_loop"] >= 1
    assert [loop["loop"] for loop in summary["loops"]] == [1, 2] and summary["loops"][0]["promoted"] is True
    metrics = ("mae", "pcc", "confirmation", "faithfulness", "csr", "aea", "progress", "drift")
    assert all(isinstance(summary["test"][model][name], float) for model in ("sham", "refined") for name in metrics)
    assert (
        summary["gate_null_rate"] == summary["gate_null_trials"]["promoted"] / 2
        and summary["change"]["predictions"]["moved"] > 0.1
    )
    assert all(
        parent[name] > parent[f"{name}_floor"] for parent in [summary["test"]["parent"]] for name in metrics[2:4]
    )
    assert summary["test"]["mean"]["pcc"] is summary["test"]["parent"]["progress"] is None
    assert summary["test"]["refined"]["mae"] < summary["test"]["sham"]["mae"] < summary["test"]["mean"]["mae"]

    records = [json.loads(line) for line in (demo_run.path / "records.jsonl").read_text().splitlines()]
    assert len({record["id"] for record in records}) == len(records)
    assert all(record["outcome"] != "open" and record["reason"] for record in records)
    assert {record["variable"]["level"] for record in records} == {
        "edge",
        "family",
        "network",
        "hub",
        "system",
        "model",
    }


def test_trace_lists_every_record_and_tells_the_story_of_each_outcome(demo_run):
    listed = json.loads(trace(demo_run.path, "--json"))
    assert len(listed) == sum(1 for _ in demo_run.records()) < len(trace(demo_run.path).splitlines())
    for outcome, row in {row["outcome"]: row for row in listed}.items():
        story = " ".join(trace(demo_run.path, row["id"]).split())
        assert "invented" in story and f"{outcome}: {row['reason']}" in story
        assert ("Search 1" in story) == ("knowledge" in row) and ("Their error went" in story) == ("gate" in row)
        assert json.loads(trace(demo_run.path, row["id"], "--json"))["outcome"] == outcome
    with pytest.raises(InputError, match="has no record"):
        trace(demo_run.path, "1-nothing")
