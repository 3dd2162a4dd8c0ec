"""From a table of predictions to the question of how its gaps go with a group, or with any other column."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from graph.runs.folder import RunFolder, fold_name
from graph.runs.migrations import DISTORTED
from graph.runs.predictions.files import PARTS, PREDICTIONS, read_findings, read_predictions, read_table
from graph.settings import Settings
from model.errors import InputError, some
from tools.gaps.groups import Question, compare_gaps
from tools.records.gaps import GroupComparison

MOST_LEVELS = 30
CONTROL_NAMES = re.compile(r"(healthy[ _-]?)?(controls?|ctrl|ctl|con)|healthy|hcs?|cn|nc|tdc?|typical", re.IGNORECASE)
MISSING_WORDS = ("n/a", "na", "nan", "null", ".", "?", "-", "#n/a")
MISSING_CODES = (-9999, -999, -99, -9, 777, 888, 999, 9999)
OF_THE_MODEL = re.compile(r"((parent_)?predicted_|brain_)?age|gap(_corrected|_adjusted)?|centile")
OF_THE_TABLE = ("subject", "split", "seed_sd", "adjusted_for", "in_training", "outlying", "extrapolated", "invented")


class Compared(NamedTuple):
    result: GroupComparison
    question: Question


def compare_run(path: Path, column: str = "group", controls: str | None = None) -> Compared:
    """`path` is a run, a set of folds, or a table that `predict` wrote."""
    folder, name = (RunFolder(path.parent), path.name) if path.is_file() else (RunFolder(path), PREDICTIONS)
    settings = None if path.is_file() else _settings(folder)
    table = read_predictions(folder, name)
    if "brain_age" not in table:
        raise InputError(f"{path}: {DISTORTED}")
    if lacking := [each for each in ("age", "gap") if each not in table]:
        raise InputError(f"{folder.path / name} is damaged (it has no {some(lacking)}). Copy it again.")
    column = _column(table, column)
    table[column], coded = _values(table[column])
    trained = settings.split.controls if settings and column == "group" else None
    question = Question.of(table, column, _reference(table[column], controls, trained))
    result = compare_gaps(question, _parts(folder, table) if settings else table[[]])

    notes = [*coded, *result.notes]
    if trained_on := table["subject"][table["gap"].isna() & table["age"].notna()].nunique():
        notes.append(f"{trained_on} people trained the model and have no gap. A run with --folds compares everyone.")
    for flag in ("outlying", "extrapolated"):
        if flagged := question.scans.filter([flag]).eq(True).sum(axis=None):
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
    called = [level for level in levels if CONTROL_NAMES.fullmatch(level)]
    choices = [named, trained, *(called if len(called) == 1 else [])]
    return next((levels[each.casefold()] for each in choices if each and each.casefold() in levels), None)


def _settings(folder: RunFolder) -> Settings:
    first = folder.path / fold_name(0)
    settings = RunFolder.open(first if first.is_dir() else folder.path).manifest.settings
    if not folder.has(PREDICTIONS):
        raise InputError(f"{folder.path} has no {PREDICTIONS}, so it has not finished. Finish it with run --resume.")
    return settings


def _column(table: pd.DataFrame, wanted: str) -> str:
    if f"cohort_{wanted}" in table:
        return f"cohort_{wanted}"
    found = [wanted] if wanted in table else [name for name in table if name.casefold() == wanted.casefold()]
    if found and not OF_THE_MODEL.fullmatch(found[0]):
        return found[0]
    choices = some([name for name in table if name not in OF_THE_TABLE and not OF_THE_MODEL.fullmatch(name)], 20)
    problem = f"`{wanted}` is part of the gap itself" if found else f"The table has no column `{wanted}`"
    raise InputError(f"{problem}. Give --with one of the cohort's columns: {choices or 'it has none'}.")


def _values(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Numbers where the column is a measure, and otherwise text; with a note on any code for a missing value."""
    text = cells.astype("string").str.strip()
    text = text.mask(text.str.casefold().isin(MISSING_WORDS))
    numbers, notes = pd.to_numeric(text, errors="coerce").astype(float), []
    if cells.name not in ("group", "site", "sex", "session", "fold") and numbers.count() > text.count() / 2:
        if len(words := text[~numbers.abs().lt(float("inf"))].dropna()):
            raise InputError(f"`{cells.name}` holds numbers, but also {some(words.unique())}. Make those cells empty.")
        rest = numbers[~numbers.isin(MISSING_CODES)]
        reach = rest.max() - rest.min()
        if (coded := numbers.isin(MISSING_CODES) & ~numbers.between(rest.min() - reach, rest.max() + reach)).any():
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
    return (parts if parts["subject"].equals(table["subject"]) else table[["subject"]]).drop(columns="subject")
