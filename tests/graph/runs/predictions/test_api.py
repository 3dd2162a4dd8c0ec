import json

import pytest

from graph import api
from model.errors import InputError


def test_trace_gives_what_the_command_gives(demo_run, command):
    table = api.trace(demo_run.path)
    assert list(table["id"]) == [row["id"] for row in json.loads(command("trace", demo_run.path, "--json"))]
    promoted = table.query("outcome == 'promoted'").iloc[0]
    story = api.trace(str(demo_run.path), promoted["id"])
    assert story.record.gate.passed and story.record.variable.label in promoted["title"]


def test_a_cohort_in_memory_can_be_resumed(study):
    summary = study.summary
    assert api.run(resume=study).summary == summary


def test_nothing_is_overwritten(study, invented):
    with pytest.raises(InputError, match="never overwritten"):
        api.run(invented(20), out=study, loops=0)


def test_a_refused_cohort_leaves_nothing_behind(invented, tmp_path):
    with pytest.raises(InputError, match="too few subjects"):
        api.run(invented(5), out=tmp_path / "run", loops=0)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("option", [{"loop": 1}, {"loops": "many"}, {"triangle": "left"}])
def test_a_wrong_option_is_named(option, tmp_path):
    with pytest.raises(InputError, match=f"^{next(iter(option))}: "):
        api.run(out=tmp_path / "run", **option)
