"""Tables of effects and priors as files: reading, checking and keeping them, asking with them, and writing a table."""

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from agents.questions import unasked
from agents.settings import SOURCES, AgentSettings
from graph.runs.folder import RunFolder
from graph.runs.messages import errors, plain, progress_bar, show_ncbi_notice
from model.cohort.settings import CohortSettings, SplitSettings
from model.errors import InputError, some
from tools.anatomy.families import families, system_families
from tools.anatomy.regions import Region
from tools.records.inquiry import Inquiry, Reading
from tools.records.knowledge import THEME_OF, Topic
from tools.sources.answers import with_sources
from tools.sources.population import Population
from tools.sources.priors import read_priors
from tools.sources.records import Sources, Table
from tools.sources.tables import read_table

if TYPE_CHECKING:
    import pandas as pd

    from model.cohort.cohort import Cohort

Readings = dict[str, list[Reading]]


def read_sources(settings: AgentSettings) -> Sources:
    """Those of a replayed run, and the files that are named now, which replace any of the same name."""
    replayed = RunFolder(settings.replay) if settings.replay else None
    earlier = replayed.read(SOURCES, Sources) if replayed and replayed.has(SOURCES) else Sources()
    tables, paths = {table.name: table for table in earlier.tables}, list(dict.fromkeys(settings.effects))
    for place, path in enumerate(paths, 1):
        name = "_".join(path.name.replace(",", " ").split())  # a veto lists ids between commas and spaces
        name += f"#{place}" * (sum(other.name == path.name for other in paths) > 1)
        tables[name] = _read_table(path, name, path.is_file() and (path.stat().st_mtime_ns, path.stat().st_size))
    return Sources(
        tables=tuple(tables.values()), priors=read_priors(settings.priors) if settings.priors else earlier.priors
    )


@lru_cache(maxsize=16)
def _read_table(path: Path, name: str, _version: object) -> Table:
    """A run, and each of its folds, asks several times, and a table of 400 parcels takes seconds."""
    return read_table(path, name)


def source_notes(sources: Sources, regions: Sequence[Region]) -> list[str]:
    """What reading left out, and which claims the atlas has no connections for."""
    named = (
        {(family.a, family.b) for family in (*families(regions), *system_families(regions))} if sources.priors else ()
    )
    unused = [each.evidence.pmid for each in sources.priors if each.a and (each.a, each.b) not in named]
    return sources.notes + [f"The atlas has no connections for {some(unused)}, so no revision can follow."] * bool(
        unused
    )


def check_sources(sources: Sources, cohort: "Cohort") -> None:
    from tools.sources.export import is_export_of

    for table in sources.tables:
        if is_export_of(table.digests, cohort):
            raise InputError(
                f"{table.name} was made from this cohort, test people included, and so is no outside evidence for "
                "it. Give the table of another cohort."
            )
        if table.invented and not cohort.invented:
            raise InputError(f"{table.name} is from an invented cohort, and cannot be evidence about a real one.")


def before_motion_limit(cohort: "Cohort", path: Path | None, reading: CohortSettings) -> "Cohort":
    """What a digest is taken of, since a cohort is the same one whatever --max-fd leaves of it."""
    from model.cohort.load import load_cohort

    if path and reading.max_fd:
        with suppress(InputError):  # it cannot be read without the limit, by `effects` or by `run`
            return load_cohort(path, reading.model_copy(update={"max_fd": None}))
    return cohort


def keep_sources(sources: Sources, recording: Path) -> None:
    if sources.statements:
        recording.mkdir(parents=True, exist_ok=True)
        RunFolder(recording).write(SOURCES, sources)


def consult(
    topics: Sequence[Topic], settings: AgentSettings, reading: CohortSettings, record: str | Path | None
) -> tuple[list[Inquiry], Readings]:
    """What all the sources say of some topics, with no cohort in mind. A single topic has its papers' readings too."""
    sources, folder = read_sources(settings), Path(record) if record else None
    require_evidence(settings, sources)
    for note in sources.notes:
        errors.print(plain(note, "yellow"), soft_wrap=True)
    for_papers = settings.has_papers and all(topic.measure in THEME_OF for topic in topics)
    inquiries, readings = _ask(topics, settings, folder) if for_papers else ([*map(unasked, topics)], {})
    if folder:
        keep_sources(sources, folder)
    return with_sources(inquiries, sources, Population.of(reading), settings.rules), readings


def _ask(topics: Sequence[Topic], settings: AgentSettings, folder: Path | None) -> tuple[list[Inquiry], Readings]:
    from agents.agent import open_agent

    show_ncbi_notice(settings)
    with open_agent(settings, folder) as agent:
        if len(topics) == 1:
            return [inquiry := agent.ask(topics[0])], agent.readings(inquiry)
        with progress_bar("Asking", len(topics)) as advance:
            return agent.ask_all(topics, advance), {}


def require_evidence(settings: AgentSettings, sources: Sources) -> None:
    if not (settings.has_papers or sources.statements):
        raise InputError("--literature none leaves no evidence. Add --effects or --priors.")
    if not (settings.has_papers or settings.replay) and (settings.findings or settings.corrections):
        raise InputError("Findings are checked against their papers, and --literature none leaves none. Name them.")


def export_effects(path: Path, reading: CohortSettings, group: str | None, source: str | None) -> "pd.DataFrame":
    """The digest is of the whole cohort, so that a table of its controls is refused for it too."""
    from model.cohort.load import load_cohort
    from model.cohort.splits import groups_to_choose_from, outside_group
    from tools.sources.export import cohort_effects, digest

    cohort = load_cohort(path, reading)
    for note in (*cohort.notes, *(f"Excluded {each.scan}: {each.reason}" for each in cohort.excluded[:10])):
        errors.print(plain(note, "yellow"), soft_wrap=True)
    if group is None and (groups := groups_to_choose_from(cohort.scans)):
        raise InputError(f"The cohort has several groups: {some(groups)}. Name the controls with --group NAME.")
    try:
        outside = outside_group(cohort.scans, SplitSettings(train_group=group).controls)
    except InputError as error:
        raise InputError(str(error).replace("--train-group", "--group")) from None
    regressed = reading.global_signal_regression
    about = {
        "source": source,
        "gsr": None if regressed is None else "yes" if regressed else "no",
        "method": Population.of(reading).method,
        "digest": digest(before_motion_limit(cohort, path, reading)),
        "invented": "yes" if cohort.invented else None,
    }
    table = cohort_effects(cohort.take((~outside).nonzero()[0]) if outside.any() else cohort)
    return table.assign(**{name: value for name, value in about.items() if value})


def check_table_path(path: Path, overwrite: bool) -> None:
    if path.is_dir() or path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"{path}: expected a file for --out that ends in .csv, .tsv or .xlsx.")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: expected a new file for --out, but it exists. Name another, or add --overwrite.")
    if path.exists() and path.stat().st_size:
        try:
            read_table(path, path.name)
        except InputError:
            raise InputError(f"{path} is not a table of effects, and is never overwritten. Name another.") from None


def write_table(table: "pd.DataFrame", path: Path) -> None:
    from graph.runs.spreadsheet import escape, to_tsv

    if path.suffix.lower() == ".xlsx":
        table.map(lambda cell: escape(cell) if isinstance(cell, str) else cell).to_excel(
            file := io.BytesIO(), index=False
        )
        content = file.getvalue()
    else:
        content = to_tsv(table, "," if path.suffix.lower() == ".csv" else "\t")
    RunFolder(path.parent).write_bytes(path.name, content)
