"""From a table of predictions to the question of how its gaps go with a group, or with any other column."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from graph.runs.folder import RunFolder, fold_name
from graph.runs.migrations import DISTORTED
from graph.runs.predictions.files import PARTS, PREDICTIONS, read_findings, read_table
from graph.runs.spreadsheet import unescape
from graph.settings import Settings
from model.cohort.cohort import CONTROLS
from model.cohort.reading.files import is_empty, number, read_sheets
from model.errors import InputError, some
from tools.gaps.groups import Question, compare_gaps
from tools.records.gaps import GroupComparison

MOST_LEVELS = 30
MISSING_CODES = (-9999, -999, -888, -777, -99, -88, -9, 99, 777, 888, 999, 9999, 99999)
NUMBERS, FLAGS = ("age", "gap", "mean_fd"), ("outlying", "extrapolated")
USED = ("subject", "family", "group", "sex", "site", "invented", *NUMBERS, *FLAGS)
OF_THE_MODEL = re.compile(r"((parent_)?predicted_|brain_)?age|gap(_corrected|_adjusted)?|centile")
OF_THE_TABLE = ("subject", "split", "seed_sd", "adjusted_for", "in_training", "outlying", "extrapolated", "invented")


class Compared(NamedTuple):
    result: GroupComparison
    question: Question


def compare_run(path: Path, column: str = "group", controls: str | None = None) -> Compared:
    """`path` is a run, a set of folds, or a table that `predict` wrote."""
    folder, settings = RunFolder(path), None if path.is_file() else _settings(RunFolder(path))
    table, column = _read(path / PREDICTIONS if settings else path, column)
    if table["gap"].isna().all():
        raise InputError(f"{path}: no scan has a gap. That needs an age, and a person who did not train the model.")
    table[column], coded = _values(table[column])
    trained = settings.split.controls if settings and column == "group" else None
    question = Question.of(table, column, _reference(table[column][table["gap"].notna()], controls, trained))
    result = compare_gaps(question, _parts(folder, table) if settings else table[[]])

    notes = [*coded, *result.notes]
    if trained_on := table["subject"][table["gap"].isna() & table["age"].notna()].nunique():
        notes.append(f"{trained_on} people trained the model and have no gap. A run with --folds compares everyone.")
    for flag in FLAGS:
        if flag in table and (flagged := question.scans[flag].str.casefold().eq("true").sum()):
            notes.append(f"Scans marked `{flag}`, which are compared with the rest: {flagged}.")
    sensitivity = findings.sensitivity if settings and (findings := read_findings(folder)) else None
    if sensitivity and sensitivity.interval and sensitivity.interval[0] <= 0:
        notes.append("Within sites, brain age does not clearly rise with age, so a gap may say nothing of ageing.")
    update = {"notes": tuple(notes), "sensitivity": sensitivity, "invented": "invented" in table}
    return Compared(result.model_copy(update=update), question)


def figure_path(path: Path, column: str, given: Path | None) -> Path:
    """Among a run's exports, or beside a table. The column's name is outside text, so it cannot lead elsewhere."""
    if given and given.suffix.lower() not in (".svg", ".pdf", ".png"):
        raise InputError(f"{given}: give a --figure that ends in .svg, .pdf or .png.")
    name = f"compare-{re.sub(r'[^A-Za-z0-9_-]', '_', column)[:80]}.svg"
    return given or (path.with_name(f"{path.stem}-{name}") if path.is_file() else path / "exports" / name)


def control_group(groups: pd.Series, named: str | None, trained: str | None) -> str | None:
    """The group that the user `named`, or else the one that was `trained` on, or else one that is called controls."""
    levels = {level.casefold(): level for level in groups.dropna().unique()}
    if named is not None and named.casefold() not in levels:
        raise InputError(f"No scan has the {groups.name} {named!r}. Give --controls one of: {some(levels.values())}.")
    called = [level for level in levels if CONTROLS.fullmatch(level)]
    choices = [named, trained, *(called if len(called) == 1 else [])]
    return next((levels[each.casefold()] for each in choices if each and each.casefold() in levels), None)


def _settings(folder: RunFolder) -> Settings:
    first = folder.path / fold_name(0)
    settings = RunFolder.open(first if first.is_dir() else folder.path).manifest.settings
    if not folder.has(PREDICTIONS):
        raise InputError(f"{folder.path} has no {PREDICTIONS}, so it has not finished. Finish it with run --resume.")
    return settings


def _read(path: Path, wanted: str) -> tuple[pd.DataFrame, str]:
    """The columns that are needed, and the name of the `wanted` one. People add to this table in R or a spreadsheet."""
    rows = read_sheets(path)[0]
    top = next((place for place, row in enumerate(rows) if {"subject", "age", "gap"} <= set(row.cells)), None)
    if top is None:
        raise InputError(f"{path}: expected the table of a run or of `predict`, with `subject`, `age` and `gap`.")
    header, rows = [unescape(cell) for cell in rows[top].cells], rows[top + 1 :]
    if "brain_age" not in header:
        raise InputError(f"{path}: {DISTORTED}")
    if ragged := next((row for row in rows if len(row.cells) < len(header) or any(row.cells[len(header) :])), None):
        raise InputError(f"{path}, line {ragged.line}: expected {len(header)} cells, and found {len(ragged.cells)}.")
    column, lines = _column(header, wanted), [row.line for row in rows]
    table = pd.DataFrame(index=lines)
    for place, name in enumerate(header):
        if name in table:
            raise InputError(f"{path}: several columns are called `{name}`. Give them different names.")
        if name in (*USED, column):
            text = pd.Series([unescape(row.cells[place]) for row in rows], lines, "string")
            table[name] = text.mask(text.map(is_empty).astype(bool))
    for name in table.filter(NUMBERS):
        numbers = _numbers(table[name])
        if len(bad := table[name][numbers.isna()].dropna()):
            raise InputError(f"{path}, line {bad.index[0]}: expected a number for `{name}`, and found {bad.iloc[0]!r}.")
        table[name] = numbers
    if len(nameless := table.index[table["subject"].isna()]):
        raise InputError(f"{path}, line {nameless[0]}: expected a subject id, and found none.")
    return table.reset_index(drop=True), column


def _numbers(text: pd.Series) -> pd.Series:
    return pd.Series([number(cell) for cell in text.fillna("")], text.index, float).where(np.isfinite)


def _column(header: list[str], wanted: str) -> str:
    if f"cohort_{wanted}" in header:
        return f"cohort_{wanted}"
    found = [wanted] if wanted in header else [name for name in header if name.casefold() == wanted.casefold()]
    if found and not OF_THE_MODEL.fullmatch(found[0]):
        return found[0]
    choices = some([name for name in header if name not in OF_THE_TABLE and not OF_THE_MODEL.fullmatch(name)], 20)
    problem = f"`{wanted}` is part of the gap itself" if found else f"The table has no column `{wanted}`"
    raise InputError(f"{problem}. Give --with one of the cohort's columns: {choices or 'it has none'}.")


def _values(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Numbers where the column is a measure, and otherwise text; with a note on any code for a missing value."""
    text = cells.astype("string")
    numbers, notes = _numbers(text), []
    if cells.name not in ("group", "site", "sex", "session", "fold") and numbers.count() > text.count() / 2:
        if len(words := text[numbers.isna()].dropna()):
            raise InputError(f"`{cells.name}` holds numbers, but also {some(words.unique())}. Make those cells empty.")
        commas = text[text.str.contains(",", na=False)]
        if len(commas) and commas.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
            raise InputError(
                f"In `{cells.name}`, {commas.iloc[0]} may be thousands or decimals. Write it with no comma."
            )
        rest = numbers[~numbers.isin(MISSING_CODES)]
        reach = rest.max() - rest.min()
        lowest = max(0, rest.min() - reach) if rest.min() >= 0 else rest.min() - reach
        if (coded := numbers.isin(MISSING_CODES) & ~numbers.between(lowest, rest.max() + reach)).any():
            notes = [f"{some(text[coded].unique())} in `{cells.name}` is taken as missing, in {coded.sum()} scans."]
        if (numbers := numbers.mask(coded)).nunique() > 2:
            return numbers, notes
        text = numbers.map("{:g}".format, na_action="ignore").astype("string")
    text = text.groupby(text.str.casefold()).transform("first")  # one spelling for each level
    if text.nunique() > MOST_LEVELS:
        raise InputError(
            f"`{cells.name}` has {text.nunique()} different texts, and at most {MOST_LEVELS} are compared."
        )
    return text.astype(object).where(text.notna()), notes


def _reference(values: pd.Series, named: str | None, trained: str | None) -> str | None:
    """Where no level is known to be the controls, the largest stands in. The result names it."""
    if values.dtype == float:
        if named is not None:
            raise InputError(f"`{values.name}` holds numbers, so it has no controls. Leave out --controls.")
        return None
    return control_group(values, named, trained) or next(iter(values.mode()), None)


def _parts(folder: RunFolder, table: pd.DataFrame) -> pd.DataFrame:
    """None, if the rows of the predictions have been changed by hand."""
    parts = read_table(folder, PARTS, "subject") if folder.has(PARTS) else table[["subject"]]
    return (parts if list(parts["subject"]) == list(table["subject"]) else table[["subject"]]).drop(columns="subject")
