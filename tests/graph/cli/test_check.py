import io
import json
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from graph.cli import app, main


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    r = np.array([np.corrcoef(rng.normal(size=(4, 30))) for _ in range(24)])
    np.save(tmp_path / "matrices.npy", np.where(np.eye(4), np.inf, np.arctanh(r * (1 - np.eye(4)))))
    rows = [f"{row},{20 + 2 * row if row else '89+'},{'AB'[row // 12]},{row / 100}" for row in range(24)]
    (tmp_path / "scans.csv").write_text("\n".join(["participant_id,Age,place,mean_fd", *rows]))
    (tmp_path / "regions.csv").write_text("name\nInsula_L\nPrecuneus_R\nThalamus_L\n[bold]Blob\x1b[2J\n")
    return tmp_path


def check(*arguments):
    result = CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_json(folder):
    found = json.loads(check(folder, "--json", "--column", "site=place", "--max-fd", 0.225, "--no-gsr"))
    assert [found[key] for key in ("scans", "subjects", "regions", "regions_recognised")] == [22, 22, 4, 3]
    assert [one["scan"] for one in found["excluded"]] == ["0", "23"]
    assert (found["stored_as"], found["global_signal_regression"]) == ("Fisher z", False)
    assert {one["variable"]: one["matters"] for one in found["confounds"]} == {"site": True, "mean_fd": True}
    assert None in found["analyses"].values()
    assert any("repeat visits" in (reason or "") for reason in found["analyses"].values())


def test_text_shows_labels_as_text(folder):
    shown = check(folder)
    assert "[bold]Blob" in shown
    assert "\x1b" not in shown
    assert "not recognised" in shown
    assert "age '89+' is not an exact number" in shown


def test_a_cohort_to_predict_needs_no_table(folder):
    (folder / "scans.csv").unlink()
    found = json.loads(check(folder, "--to-predict", "--json"))
    assert (found["scans"], found["ages"]) == (24, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--column", "height=cm"], "--column expects"), (["--max-fd", "-1"], "--max-fd"), (["--table", "no"], "no such")],
)
def test_bad_options_exit_with_status_2(folder, monkeypatch, capsys, options, message):
    monkeypatch.setattr(sys, "argv", ["xai-refine", "check", str(folder), *options])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert message in capsys.readouterr().err


def test_an_ascii_terminal(folder, monkeypatch):
    (folder / "regions.csv").write_text("name\nPrécunéus\nb\nc\nd\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True))
    with pytest.raises(SystemExit, match="0"):
        main(["check", str(folder)])
    assert b"Pr?cun?us" in sys.stdout.buffer.getvalue()


def test_a_deeply_nested_config_exits_with_status_2(tmp_path, capsys):
    (tmp_path / "deep.toml").write_text("a = " + "[" * 5000)
    with pytest.raises(SystemExit, match="2"):
        main(["run", "--config", str(tmp_path / "deep.toml"), "--out", str(tmp_path / "run")])
    assert "deep.toml: expected settings as TOML" in capsys.readouterr().err


def test_running_out_of_memory_exits_with_status_2(folder, monkeypatch, capsys):
    monkeypatch.setattr("graph.runs.inputs.age_confounds", lambda scans: np.empty(2**58))
    with pytest.raises(SystemExit, match="2"):
        main(["check", str(folder)])
    assert "not enough memory" in capsys.readouterr().err
