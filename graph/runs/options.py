"""The options that the API and the commands share. Each is declared once, as a parameter of a group.

A group is a function from its options to the settings that they set. `with_options` gives a function all the options
of a group, in its signature and its docstring.
"""

import functools
import inspect
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BeforeValidator, ValidationError, validate_call

from agents.settings import NO_PAPERS, PMC, PUBMED, AgentSettings
from graph.settings import PRESETS, Preset, Tree, merged
from model.cohort.settings import (
    AgeUnit,
    CohortSettings,
    Connectivity,
    Layout,
    RegionOrder,
    ScanColumn,
    Triangle,
    Values,
)
from model.errors import InputError

COLUMNS = get_args(ScanColumn)
Result = TypeVar("Result")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    flag: str | None = None  # where the command line does not spell it as the parameter's name
    panel: str | None = None  # its heading in --help


_cohort, _literature = (functools.partial(Option, panel=panel) for panel in ("Cohort", "Literature"))


def with_options(group: Callable[..., Any], name: str) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Replace a function's keyword-only parameter `name` with the options of `group`, and pass it their result."""
    shared = [one.replace(kind=one.KEYWORD_ONLY) for one in inspect.signature(group).parameters.values()]

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        signature = inspect.signature(function)
        own = {one.name: one for one in signature.parameters.values() if one.name != name}

        @functools.wraps(function)
        def expanded(*arguments: Any, **options: Any) -> Result:
            others = {option: options.pop(option) for option in list(options) if option not in own}
            return function(*arguments, **options, **{name: _validated(group, others)})

        parameters = [*own.values(), *shared]
        expanded.__dict__["__signature__"] = signature.replace(parameters=parameters)
        expanded.__annotations__ = {one.name: one.annotation for one in parameters}
        described = "".join(f"    {one.name}: {get_args(one.annotation)[1].help}\n" for one in shared)
        expanded.__doc__ = (inspect.getdoc(function) or "").replace("\nReturns:", f"{described}\nReturns:")
        return expanded

    return decorate


def _validated(group: Callable[..., Any], options: Tree) -> Any:
    """Text becomes a path or a date, and a misspelt option is refused."""
    try:
        return validate_call(group)(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}. `xai-refine run --help` lists the options.") from None


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


def cohort_options(
    table: Annotated[Path | None, _cohort("The scan table (CSV, TSV or Excel), if it lies elsewhere.")] = None,
    regions: Annotated[Path | None, _cohort("The atlas's label table, if it lies elsewhere.")] = None,
    column: Annotated[
        list[str] | None, _cohort(f"Name a column of the table: {', '.join(COLUMNS)}.", "OURS=YOURS")
    ] = None,
    sheet: Annotated[str | None, _cohort("Which sheet of a workbook is the scan table.", "NAME")] = None,
    age_unit: Annotated[AgeUnit | None, _cohort("The unit of the table's ages, if it does not say.")] = None,
    one_age: Annotated[
        bool | None, _cohort("A person's visits were close together, so one age does for all.", flag="--one-age")
    ] = None,
    session_in_id: Annotated[
        bool | None,
        _cohort("Whether ids such as 1001_2 end in a session.", flag="--session-in-id/--no-session-in-id"),
    ] = None,
    region_order: Annotated[
        RegionOrder | None, _cohort("Whether the matrices follow the label table's numbers or its rows.")
    ] = None,
    max_fd: Annotated[float | None, _cohort("Exclude scans above this mean framewise displacement (mm).")] = None,
    atlas: Annotated[str | None, _cohort("Which atlas, where the folder holds several.")] = None,
    task: Annotated[str | None, _cohort("Which task, where the folder holds several.")] = None,
    match: Annotated[list[str] | None, _cohort("Read only files whose path has this text.", "TEXT")] = None,
    variable: Annotated[str | None, _cohort("Which array of a .mat or .npz file.")] = None,
    layout: Annotated[Layout | None, _cohort("What each file holds, where its shape does not say.")] = None,
    triangle: Annotated[Triangle | None, _cohort("Which triangle a vector holds, read row by row.")] = None,
    values: Annotated[Values | None, _cohort("Whether the matrices hold r or Fisher z.")] = None,
    global_signal_regression: Annotated[
        bool | None, _cohort("Declare whether the global signal was regressed out.", flag="--gsr/--no-gsr")
    ] = None,
    connectivity: Annotated[Connectivity | None, _cohort("Declare the kind of connectivity.")] = None,
) -> Tree:
    """How a cohort is read: the `CohortSettings` fields that were set."""
    given = _given(**locals())
    if given.pop("column", None):
        given["columns"] = dict(_column_pair(pair) for pair in column or [])
    try:
        return CohortSettings(**given).model_dump(mode="json", exclude_unset=True)
    except ValidationError as error:
        problem = error.errors()[0]
        option = str(problem["loc"][0]).replace("_", "-")
        raise InputError(f"--{option}: {problem['msg']}, got {problem['input']}.") from error


def reader_options(
    llm: Annotated[str | None, _literature("Read with this LLM instead of the local reader.", "PROVIDER:MODEL")] = None,
    llm_url: Annotated[
        str | None, _literature("The server of --llm, such as vLLM, Ollama or llama.cpp.", "URL")
    ] = None,
    findings: Annotated[Path | None, _literature("Use your own findings, whose quotes are checked.", "FILE")] = None,
    corrections: Annotated[
        Path | None, _literature("Your own findings for some papers. The reader reads the others.", "FILE")
    ] = None,
    llm_precision: Annotated[
        float | None, _literature("The share of the LLM's findings that are right, from `read --labels`.", "P")
    ] = None,
    full_text: Annotated[
        str | Path | None,
        _literature("Read full texts too: a folder of JATS, PDF or text files, or PubMed Central.", "PATH|pmc"),
    ] = None,
    pubmed_url: Annotated[str | None, _literature("The base URL of the E-utilities, or of a mirror.", "URL")] = None,
    offline: Annotated[bool, _literature("Use only the cache, and fail on a miss.", flag="--offline")] = False,
    token_cap: Annotated[
        int | None, _literature("Stop, resumably, once the LLM has used this many tokens.", "N")
    ] = None,
    timeout_s: Annotated[
        float | None, _literature("How long to wait for a reply, by default 120 s for an LLM.", "SECONDS")
    ] = None,
) -> Tree:
    """Who reads the papers, and how much of them: the `AgentSettings` fields that were set."""
    full_text = full_text and (PMC if str(full_text).lower() == PMC else Path(full_text))
    return _given(**locals() | {"offline": offline or None})


@with_options(reader_options, "reader")
def literature_options(
    literature: Annotated[
        str | Path | None,
        _literature(
            "PubMed, no papers, or a file of abstracts: PubMed XML, .nbib, RIS, BibTeX, CSV or JSON Lines.",
            "pubmed|none|FILE",
        ),
    ] = None,
    effects: Annotated[
        Annotated[list[Path], BeforeValidator(_listed)] | None,
        _literature("A table of age effects, as evidence beside the papers. Repeatable.", "FILE"),
    ] = None,
    priors: Annotated[Path | None, _literature("Your own claims, as TOML.", "FILE")] = None,
    replay: Annotated[Path | None, _literature("Answer from an earlier run's literature folder alone.", "DIR")] = None,
    cutoff: Annotated[datetime | None, _literature("Leave out papers published after this day.", "YYYY-MM-DD")] = None,
    *,
    reader: Tree,
) -> Tree:
    """Where the evidence comes from, and who reads the papers."""
    word = str(literature).lower()
    source = None if literature is None else word if word in (PUBMED, NO_PAPERS) else Path(literature)
    tables = [str(path.expanduser().resolve()) for path in effects or ()]
    day = cutoff and cutoff.date().isoformat()
    return reader | _given(literature=source, effects=tables, priors=priors, replay=replay, cutoff=day)


@with_options(cohort_options, "reading")
@with_options(literature_options, "agent")
def run_options(
    loops: Annotated[int | None, Option("At most 9 by default, and 1 in `explain`. 0 asks nobody.", "N")] = None,
    seed: Annotated[int | None, Option("Draws the split and the models' seeds.", "N")] = None,
    device: Annotated[str | None, Option("cpu or cuda.", "D")] = None,
    preset: Annotated[Preset | None, Option("`paper` switches our departures from the paper off.")] = None,
    config: Annotated[Path | None, Option("Any other settings, as TOML.", "FILE")] = None,
    predictor: Annotated[str | None, Option("Your own torch module, in place of ours.", "MODULE:NAME")] = None,
    split_by: Annotated[Literal["subject", "site"] | None, Option("What a split keeps together.")] = None,
    train_group: Annotated[
        str | None, Option("The value of `group` to train on, or `all`. Needed with several groups.", "NAME")
    ] = None,
    *,
    agent: Tree,
    reading: Tree,
) -> Tree:
    """The settings of a run or a study that the user gave: options over the config file, over the preset."""
    options = _given(loops=loops, seed=seed, device=device) | {
        "reading": reading,
        "model": _given(module=predictor),
        "split": _given(by=split_by, train_group=train_group),
        "agent": agent,
    }
    return merged(PRESETS[preset or "default"], _read_config(config) if config else {}, options)


_model = functools.partial(Option, panel="Your own model")


def model_options(
    model_input: Annotated[str | None, _model('What it takes, such as "upper z" or "matrices r".', "TEXT")] = None,
    model_regions: Annotated[
        str | Path | list[str] | None, _model("Its regions' names in its order, if not the cohort's.", "FILE|cohort")
    ] = None,
    model_graph: Annotated[
        str | Callable | None, _model("For a PyG model, the function that builds a graph from a matrix.", "MODULE:NAME")
    ] = None,
    trained_on: Annotated[
        str | Path | list[str | int] | None,
        _model("The ids of those it was trained on, if the `split` column does not say.", "FILE|none"),
    ] = None,
) -> Tree:
    """What the user says of a model that they trained: the fields of `GivenModel`."""
    return {"input": model_input, "regions": model_regions, "graph": model_graph, "trained_on": trained_on}


def agent_settings(given: Tree) -> AgentSettings:
    try:
        return AgentSettings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        option = "".join(f"--{str(name).replace('_', '-')}: " for name in first["loc"][:1])
        raise InputError(f"{option}{first['msg'].removeprefix('Value error, ')}.") from None


def _given(**options: Any) -> Tree:
    """The options that were set, as JSON values. Paths are absolute, so that a resumed run finds them."""
    return {
        name: str(value.expanduser().resolve()) if isinstance(value, Path) else value
        for name, value in options.items()
        if value is not None and value != []
    }


def _column_pair(pair: str) -> tuple[str, str]:
    ours, equals, yours = pair.partition("=")
    if not equals or ours.strip().lower() not in COLUMNS:
        raise InputError(f"--column expects OURS=YOURS, with OURS one of {', '.join(COLUMNS)}; got {pair!r}.")
    return ours.strip().lower(), yours.strip()


def _read_config(path: Path) -> Tree:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: expected settings as TOML in UTF-8 ({error}). See docs/settings.md.") from None
