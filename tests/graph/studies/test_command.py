"""Starting, resuming and refusing."""

import json
import shutil

import pytest
from filelock import FileLock

from graph.cli import main
from graph.settings import leaves, resolve
from graph.studies import baselines
from graph.studies.folder import StudyManifest, StudySettings, open_study
from model.errors import InputError


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["study", *map(str, arguments)])
    assert stop.value.code == 2
    return capsys.readouterr().err


def test_a_study_goes_on_at_its_first_unfinished_cell(study, repeat, tiny, tmp_path, monkeypatch, capsys):
    config, out, ran = tmp_path / "tiny.toml", tmp_path / "out", []
    config.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in leaves(tiny).items()))
    arguments = ["baselines", "--only", "mean", "--seeds", 1, "--workers", 1, "--config", config, "--out", out]
    parent, tuned = baselines._parent, baselines._tuned

    def run():
        with pytest.raises(SystemExit) as stop:
            main(["study", *map(str, arguments)])
        return stop.value.code

    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("graph.studies.study.Study.prepare", interrupted)
    assert run() == 130 and "repeat the command" in capsys.readouterr().err
    monkeypatch.undo()
    for shared in ("parents", "literature"):
        shutil.copytree(study("baselines").folder.path / shared, out / shared)
    monkeypatch.setattr("graph.studies.study.fit_parent", interrupted)
    monkeypatch.setattr("graph.studies.literature.open_agent", interrupted)
    monkeypatch.setattr(baselines, "_tuned", lambda *given: ran.append("mean") or tuned(*given))
    monkeypatch.setattr(baselines, "_parent", interrupted)
    assert run() == 130 and not (out / "table.csv").exists()

    monkeypatch.setattr(baselines, "_parent", parent)
    (out / "table.md").write_text("my notes")
    assert run() == 0 and ran == ["mean"]
    assert "Predict the mean" in capsys.readouterr().out and "Predict the mean" in (out / "table.csv").read_text()
    assert (out / "table.md").read_text() == "my notes"
    assert "seed was 0, and is now 1" in refusal(capsys, *arguments, "--seed", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["controls", "--only", "sham,shma"], "got 'shma'"),
        (["controls", "--loops", 0], "--loops 1 or more"),
        (["controls", "--workers", 2, "--scheduler", "tcp://127.0.0.1:1"], "Give one of them"),
        (["controls", "--simulation", "conflict", "--cohort", ".", "--literature", "x"], "Leave out --cohort"),
        (["planted", "--cohort", ".", "--literature", "x"], "Leave out --cohort"),
        (["planted", "--literature", "x"], "writes its own papers"),
        (["planted", "--simulation", "conflict"], "no wrong papers"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(arguments, message, tmp_path, capsys):
    assert message in refusal(capsys, *arguments, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_is_opened_only_for_its_own_study(tmp_path):
    manifest = StudyManifest(study=StudySettings(name="controls", run=resolve()), versions={}, inputs={"cohort": "a"})

    def refused(path, given, message):
        with pytest.raises(InputError, match=message), open_study(path, given):
            pass

    with open_study(out := tmp_path / "out", manifest):
        pass
    refused(tmp_path, manifest, "never overwritten")
    refused(out, manifest.model_copy(update={"inputs": {"cohort": "b"}}), "inputs.cohort was a")
    with FileLock(out / ".lock"):
        refused(out, manifest, "in use")
    (out / "study.json").write_text('{"format": 99}')
    refused(out, manifest, "or earlier, found 99")
