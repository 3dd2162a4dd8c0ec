import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.formula.api as smf

from graph import api
from graph.runs.spreadsheet import to_tsv
from model.errors import InputError


@pytest.fixture
def edited(study, tmp_path):
    """A copy of the run whose table has other columns."""

    def edit(**columns):
        path = shutil.copytree(study.path, tmp_path / "run", dirs_exist_ok=True)
        (path / "predictions.tsv").write_bytes(to_tsv(study.predictions.assign(**columns)))
        return path

    return edit


def test_the_command_gives_the_difference_and_its_figure(edited, command):
    result = json.loads(command("compare", edited(), "--json"))
    (group,) = result["groups"]
    assert (group["name"], group["n"], result["reference"]) == ("=patient", 60, "control")
    assert group["low"] < group["difference"] < group["high"] and group["p"] < 1e-6
    assert group["difference"] == pytest.approx(10, abs=1) and "mixed model" in result["method"]
    assert sum(pair["difference"] for pair in group["pairs"]) == pytest.approx(group["difference"], rel=0.1)
    assert "=patient minus control" in "".join(ElementTree.parse(result["figure"]).getroot().itertext())
    assert "--folds compares everyone" in " ".join(result["notes"])


def test_another_column_equals_the_regression_by_hand(edited, study):
    score = np.random.default_rng(0).normal(100, 15, 240).round()
    path = edited(family=None, IQ=np.where(np.arange(240) % 20, score, -9999))
    result = api.compare(path, with_="iq", figure=path / "iq.png")
    table = api.Run(path).predictions.query("IQ > 0")
    fit = smf.ols(result.formula, table).fit(cov_type="HC3")
    assert "C(group)" in result.formula and "-9999" in result.notes[0]
    assert result.groups[0].difference == pytest.approx(fit.params["IQ"])
    assert [result.groups[0].low, result.groups[0].high] == pytest.approx(list(fit.conf_int().loc["IQ"]), abs=2e-3)
    assert (path / "iq.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("saved", [{"na_rep": "NA", "quoting": 2}, {"sep": ";", "decimal": ",", "encoding": "utf-16"}])
def test_a_table_that_r_or_a_spreadsheet_saved_gives_the_same_result(study, tmp_path, saved):
    table = study.predictions.assign(family=None, score=np.arange(240) % 12 / 2 - 1)
    table.loc[::7, "sex"] = table.loc[::11, "mean_fd"] = table.loc[::13, "age"] = np.nan
    table.to_csv(tmp_path / "saved.csv", **saved)
    for column, term in (("group", 1), ("score", "score")):
        result = api.compare(tmp_path / "saved.csv", with_=column, figure=False)
        by_hand = smf.ols(result.formula, table).fit().params
        assert result.groups[0].difference == pytest.approx(by_hand.iloc[term] if term == 1 else by_hand[term])


@pytest.mark.parametrize("code", [-9, 99])
def test_a_code_for_a_missing_score_is_no_score(edited, code):
    score = np.where(np.arange(240) % 5, np.arange(240) % 23, np.nan)
    blank, coded = (
        api.compare(edited(family=None, ados=each), with_="ados", figure=False).groups[0]
        for each in (score, np.nan_to_num(score, nan=code))
    )
    assert (coded.n, coded.difference) == (blank.n, blank.difference)


def test_subgroups_are_compared_and_the_formula_runs_on_their_codes(edited, study):
    codes = (study.predictions["group"] != "control").astype(int)
    path = edited(family=None, **{"class": codes})
    result = api.compare(path, with_="class", controls="0", figure=False)
    by_hand = smf.ols(result.formula, api.Run(path).predictions).fit().params.iloc[1]
    assert result.groups[0].difference == pytest.approx(by_hand) == pytest.approx(10, abs=1)


def test_a_table_from_predict_is_compared_and_carries_other_columns(study, invented, tmp_path):
    cohort = invented(60, seed=1)
    scans = cohort.scans.assign(mood=-np.arange(60) / 2, code="007", gap="wide", note="=1+1")
    api.predict(study, replace(cohort, scans=scans), other_study=True, out=tmp_path / "new.csv")
    row = (tmp_path / "new.csv").read_text().splitlines()[2]
    assert ",-0.5,007,wide,'=1+1" in row
    assert api.compare(tmp_path / "new.csv", figure=False).groups[0].difference == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"with_": "height"}, "no column `height`.*site"),
        ({}, {"with_": "age"}, "part of the gap"),
        ({}, {"controls": "nobody"}, "--controls one of"),
        ({}, {"figure": "figure.tsv"}, ".svg"),
        ({"group": "control"}, {}, "has only: control"),
        ({"site": lambda table: table["group"]}, {}, "cannot be told apart"),
        ({"score": ["<5", *range(239)]}, {"with_": "score"}, "but also <5"),
        ({"gap": "many"}, {}, "line 2: expected a number for `gap`"),
        ({"gap": np.nan}, {}, "no scan has a gap"),
        ({"mean_fd": "high"}, {}, "expected a number for `mean_fd`"),
        ({"age": np.inf}, {}, "expected a number for `age`"),
        ({"income": ["950", "1,200", "31,500"] * 80}, {"with_": "income"}, "thousands or decimals"),
    ],
)
def test_what_cannot_be_compared_is_refused(edited, columns, options, message):
    with pytest.raises(InputError, match=message):
        api.compare(edited(**columns), **options)
