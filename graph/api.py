"""Everything that the commands do, for notebooks and scripts. Options have underscores for dashes.

Bad input raises `model.errors.InputError`. Heavy imports wait inside the functions, so that `trace` starts at once.
"""

from __future__ import annotations

import inspect
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, cast, overload

from agents.settings import NO_PAPERS
from graph.runs.folder import RunFolder, weights_file
from graph.runs.messages import announce, progress_bar, show_ncbi_notice
from graph.runs.options import (
    agent_settings,
    cohort_options,
    literature_options,
    model_options,
    reader_options,
    run_options,
    with_options,
)
from graph.runs.traces import Trace, listing, trace_record
from graph.settings import Tree, merged, resolve
from graph.studies.folder import HELD_OUT, Name, Simulation, StudySettings, study_settings
from model.cohort.settings import CohortSettings, Connectivity
from model.errors import InputError
from tools.records.explanation import title_of
from tools.records.inquiry import Inquiry, Reading, Usage
from tools.records.knowledge import Ages, Measure
from tools.records.summary import Summary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from agents.readers.score import Score
    from graph.launch import Reviewer
    from graph.report.contents import Contents
    from graph.runs.folds import FoldsSummary
    from graph.runs.predictions.new import Prediction
    from graph.studies.table import Table
    from model.cohort.cohort import Cohort
    from model.user.model import RefinedModel
    from tools.records.gaps import GapFindings, GroupComparison


@dataclass(frozen=True)
class Run:
    """A run, or a set of folds. `Run(path)` opens an earlier one."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def summary(self) -> Summary | FoldsSummary:
        """Why the run stopped, and its scores on the test split; or, for folds, those pooled over them."""
        from graph.runs.folds import FoldsFolder

        return FoldsFolder(Path(self)).pooled or RunFolder.open(Path(self)).read("summary.json", Summary)

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each scan, with its predicted age and its gaps."""
        from graph.runs.predictions.files import read_predictions

        return read_predictions(RunFolder(Path(self)))

    @property
    def gaps(self) -> GapFindings | None:
        """How far the gaps go with site and motion, and how they repeat between visits. None if they are distorted."""
        from graph.runs.predictions.files import read_findings

        return read_findings(RunFolder(Path(self)))

    @property
    def networks(self) -> pd.DataFrame:
        """A row for each family of connections, the largest effect on predicted age first, beside its evidence."""
        from graph.report.networks import checks, network_table, rows

        run = self._contents()
        return network_table(run, rows(run, checks(run)))

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each pair of regions, with its effect on predicted age and its importance."""
        from graph.report.networks import edge_table

        return edge_table(self._contents())

    @property
    def evidence(self) -> pd.DataFrame:
        """A row for each finding, with its source, its quote and the answer that it is part of."""
        from graph.report.references import evidence_table

        return evidence_table(self._contents())

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's figures, by name, such as `networks`, `brain` and `response`."""
        from graph.report.figures.catalogue import draw_figures
        from graph.report.networks import checks, rows

        run = self._contents()
        return draw_figures(run, rows(run, checks(run)))

    def _contents(self) -> Contents:
        return _opened(
            Path(self).resolve(), max((each.stat().st_mtime_ns for each in Path(self).rglob("*")), default=0)
        )

    @property
    def confounds(self) -> pd.DataFrame:
        """The `share` of the gap that goes with site and with motion, and a row for each `pair` that carries it."""
        import pandas as pd

        found, no_pair = self.gaps, cast(Any, (None, None, None))
        rows = [
            (each.name, each.people, each.share, each.p, *carrier)
            for each in (found.confounds if found else ())
            for carrier in [(one.pair, one.share, one.q) for one in each.families] or [no_pair]
        ]
        return pd.DataFrame(rows, columns=["confound", "people", "share", "p", "pair", "pair_share", "q"])

    @property
    def age_bias(self) -> pd.DataFrame:
        """The mean uncorrected gap of held-out controls in each quarter of their ages, with its 95% interval."""
        from tools.gaps.confounds import age_bias

        return age_bias(self.predictions.query("split != 'others'"))

    @property
    def notes(self) -> tuple[str, ...]:
        """What reading the cohort decided, and how the gaps were made."""
        from graph.runs.folds import FoldsFolder
        from graph.runs.predictions.files import CALIBRATION, Calibration

        folder = FoldsFolder(Path(self))
        manifest = (folder if folder.pooled else RunFolder.open(Path(self))).manifest
        return (*manifest.notes, *(folder.pooled or folder.read(CALIBRATION, Calibration)).notes)

    def refined(self, model: Any, model_graph: Any = None) -> RefinedModel:
        """The `model` that this run was given, with what the run promoted. It can predict, and be saved."""
        from model.user.model import RefinedModel

        folder = RunFolder.open(Path(self))
        if not (folder.manifest.settings.model.user and (summary := folder.summary)):
            raise InputError(f"{self.path} is not a finished run of your own model. For ours, use `predict`.")
        weights = folder.read_bytes(weights_file(summary.selected_loop))
        return RefinedModel(weights, folder.manifest.settings.model, model, model_graph)


@lru_cache(maxsize=1)
def _opened(path: Path, last_written: int) -> Contents:
    """Read once for all of a run's tables, and again if it has gone on since."""
    from graph.report.contents import Contents

    return Contents.open(path)


Location = str | Path | Run


class Answer(NamedTuple):
    inquiry: Inquiry  # the knowledge record, the searches, and what became of each paper
    readings: dict[str, list[Reading]]  # by PMID, with any prompts and raw replies


class Findings(NamedTuple):
    papers: list[dict[str, Any]]  # the lines of a findings file
    usage: Usage
    score: Score | None


class Study(NamedTuple):
    path: Path
    settings: StudySettings
    tables: list[Table]


@with_options(run_options, "given")
@with_options(model_options, "stated")
def run(
    cohort: str | Path | Cohort | None = None,
    *,
    out: Location | None = None,
    resume: Location | None = None,
    folds: int | None = None,
    settings: Tree | None = None,
    reviewer: Reviewer | None = None,
    model: Any = None,
    fine_tune: bool = False,
    stated: Tree,
    given: Tree,
) -> Run:
    """Train a model, explain it, ask the literature, and retrain it by the smallest change that the evidence demands.

    Args:
        cohort: A folder or a file, or a `Cohort`, which is saved beside the run in OUT-cohort so that the run can be
            resumed. Without it, an invented demo runs.
        out: A new folder for the run, by default under `runs`.
        resume: The folder of an unfinished run, to go on with it.
        folds: Run the whole loop in each of this many folds.
        settings: A tree like that of a --config file. The options below win over it.
        reviewer: Under the setting `review`, it is asked about each revision. Without one, the run pauses.
        model: Refine this trained model, in place of training ours. It is as in `explain`, and is never changed.
        fine_tune: Change copies of a torch model's weights, in place of adding a correction to its output.

    Returns:
        The run, with its `summary`, `predictions` and `notes`.
    """
    from graph.launch import Launcher
    from model.cohort.cohort import Cohort
    from model.user.model import GivenModel

    if model is None and (fine_tune or any(value is not None for value in stated.values())):
        raise InputError(
            "--fine-tune, --trained-on and the --model-... options describe a model. Give it with --model."
        )
    if resume and (out or isinstance(cohort, Cohort)):
        raise InputError("A resumed run goes on in its own folder, with its own cohort. Leave out `out` and `cohort`.")
    path = Path(resume or out or _new_folder())
    beside = Path(f"{path.resolve()}-cohort")
    source = beside if isinstance(cohort, Cohort) else cohort
    given = merged(settings or {}, given, _naming(source), {} if folds is None else {"split": {"folds": folds}})
    own = None if model is None else GivenModel(model, fine_tune=fine_tune, **stated)
    launcher = Launcher(progress=progress_bar, reviewer=reviewer, model=own)
    if resume:
        return Run(launcher.resume(path, given).path)
    resolved = resolve(given)
    announce(resolved)
    with _saved(cohort, beside, path) if isinstance(cohort, Cohort) else nullcontext():
        return Run(launcher.start(resolved, path).path)


@with_options(run_options, "given")
@with_options(model_options, "stated")
def explain(
    model: Any,
    cohort: str | Path | Cohort,
    *,
    out: Location | None = None,
    settings: Tree | None = None,
    stated: Tree,
    given: Tree,
) -> Run:
    """Explain a trained model, and check it against evidence and confounds. Nothing is retrained.

    Args:
        model: A torch module, a scikit-learn estimator or pipeline, a function from matrices (scans x regions x
            regions, NumPy) to years, or a list of them for an ensemble. Or MODULE:NAME, as on the command line.
        cohort: A folder, a file or a `Cohort`, with people whom the model was not trained on.
        out: A new folder for the run, by default under `runs`.
        settings: A tree like that of a --config file. The options below win over it.

    Returns:
        The run, with its `networks`, `evidence`, `confounds`, `age_bias`, `predictions` and `figures`.
    """
    if model is None:
        raise InputError("There is no model to explain. Give one, or train ours with `run`.")
    settings = merged(settings or {}, given)
    if settings.get("loops") == 0:  # which, as in `run`, asks nobody
        settings = merged(settings, {"agent": {"literature": NO_PAPERS}})
    settings |= {"refine": False, "loops": 1}
    return inspect.unwrap(run)(cohort, out=out, settings=settings, model=model, stated=stated, given={})


@with_options(cohort_options, "reading")
def check(cohort: str | Path | Cohort, *, to_predict: bool = False, reading: Tree) -> dict[str, Any]:
    """Read a cohort, and train nothing.

    Args:
        cohort: A folder, a file or a `Cohort`.
        to_predict: Read it as `predict` does, where ages are optional.

    Returns:
        What was read, recognised and excluded, as `check --json` prints it.
    """
    from graph.runs.inputs import cohort_overview

    with _on_disk(cohort) as path:
        return cohort_overview(path, CohortSettings(**reading), training=not to_predict)


@with_options(cohort_options, "reading")
def predict(
    run: Location,
    cohort: str | Path | Cohort,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    predictor: str | None = None,
    model: Any = None,
    model_graph: Any = None,
    other_study: bool = False,
    controls: str | None = None,
    allow_unlike: bool = False,
    reading: Tree,
) -> Prediction:
    """Predict age and the brain-age gap for new scans, with a run's refined model.

    Args:
        run: A finished run, or its folder.
        cohort: The scans: a folder, a file or a `Cohort`. Ages are optional.
        out: Where to write the table: TSV, or CSV if it ends in .csv.
        overwrite: Replace `out` if it exists. An input, or a run's own file, is never replaced.
        predictor: Your own torch module, as MODULE:NAME, if the run used one.
        model: Your trained model, if the run was given one.
        model_graph: The function that builds its graph, for a PyG model.
        other_study: These are other people and sites, even where their ids match the run's.
        controls: The group that calibrates a new site, or `all` or `none`. By default, the run's training group.
        allow_unlike: Predict scans that are unlike the training scans, and mark them `outlying`, rather than refuse.

    Returns:
        The `table` of predictions, the `comparison` of the parent with the refined model, `notes` and `excluded`.
    """
    from graph.runs.predictions.new import Request, predict_cohort
    from model.user.model import GivenModel

    own, target = None if model is None else GivenModel(model, model_graph), Path(out) if out else None
    request = Request(reading, predictor, other_study, controls, allow_unlike, target, overwrite, own)
    with _on_disk(cohort) as path:
        return predict_cohort(Path(run), path, request)


def compare(
    run: Location, *, with_: str = "group", controls: str | None = None, figure: str | Path | bool = True
) -> GroupComparison:
    """Compare each group's brain-age gap with the controls', adjusted for age, sex, site and motion.

    Args:
        run: A finished run, a set of folds, or a table that `predict` wrote.
        with_: Another column of the cohort, in place of `group`. For numbers, the result is years for each unit.
        controls: The group that the others are compared with. By default, the one that the run trained on.
        figure: Where to draw the result, as SVG, PDF or PNG; or False. By default it goes among the run's exports.

    Returns:
        The `groups`, each with its `difference` in years, `low`, `high`, `p`, `effect_size` and network `pairs`; the
        `formula` of the regression; the path of the `figure`; and `notes`.
    """
    from graph.runs.predictions.compare import compare_run, figure_path

    target = None if figure is False else figure_path(Path(run), with_, None if figure is True else Path(figure))
    result, question = compare_run(Path(run), with_, controls)
    if target is None:
        return result
    from graph.report.figures.gaps import comparison_figure

    RunFolder(target.parent).write_bytes(target.name, comparison_figure(result, question, target.suffix[1:].lower()))
    return result.model_copy(update={"figure": str(target)})


@overload
def trace(run: Location) -> pd.DataFrame: ...
@overload
def trace(run: Location, record: str) -> Trace: ...
def trace(run: Location, record: str | None = None) -> pd.DataFrame | Trace:
    """List a run's records, or tell one record's whole story.

    Args:
        run: A run, finished or not, or its folder.
        record: The id of one record.

    Returns:
        A row for each record; or that `record`, with the agent's `inquiry` and its `readings` of each paper.
    """
    folder = RunFolder.open(Path(run))
    if record:
        return trace_record(folder, record)
    import pandas as pd

    rows = [
        row | row["variable"] | {"title": title_of(row["variable"]["analysis"], row["variable"]["label"])}
        for row in listing(folder)
    ]
    return pd.DataFrame(rows, columns=["id", "loop", "title", "analysis", "level", "question", "outcome", "reason"])


def report(run: Location) -> Path:
    """Write the report and the exports of a run or a set of folds, finished or not. Returns report.html's path."""
    from graph.report.write import write_report

    return write_report(Path(run))


@with_options(literature_options, "agent")
def ask(
    a: str | None = None,
    b: str | None = None,
    *,
    ages: Ages = (18, 90),
    measure: Measure = "connectivity",
    record: str | Path | None = None,
    global_signal_regression: bool | None = None,
    connectivity: Connectivity | None = None,
    agent: Tree,
) -> Answer:
    """Ask the literature how connectivity between two terms varies with age.

    Args:
        a: A network or a region, such as `default_mode`.
        b: The other end: `a` again for within it, or `rest` for the rest of the brain.
        ages: The youngest and the oldest age in question.
        measure: Ask about another measure, with no terms.
        record: A folder that keeps all that was used, for `replay`.
        global_signal_regression: Whether yours is regressed out. Evidence that differs counts less, or not at all.
        connectivity: The kind that you have, by default `pearson`.

    Returns:
        The `inquiry`, whose `knowledge` is the answer, and the `readings` of its papers.
    """
    from agents.questions import topic_named
    from graph.runs.sources import consult

    reading = cohort_options(global_signal_regression=global_signal_regression, connectivity=connectivity)
    topic = topic_named(a, b, ages, measure)
    (inquiry,), readings = consult([topic], agent_settings(agent), CohortSettings(**reading), record)
    return Answer(inquiry, readings)


@with_options(literature_options, "agent")
def ask_all(
    *,
    ages: Ages = (18, 90),
    out: str | Path | None = None,
    record: str | Path | None = None,
    global_signal_regression: bool | None = None,
    connectivity: Connectivity | None = None,
    agent: Tree,
) -> pd.DataFrame:
    """Ask about every pair of terms: what is known of age and connectivity.

    Args:
        ages: The youngest and the oldest age in question.
        out: A new folder for the table, the evidence behind it and the figure.
        record: A folder that keeps all that was used, for `replay`.
        global_signal_regression: Whether yours is regressed out. Evidence that differs counts less, or not at all.
        connectivity: The kind that you have, by default `pearson`.

    Returns:
        A row for each pair, with its status, direction, confidence, size and sources.
    """
    from graph.report.pairs import every_pair, pair_files, pair_table
    from graph.runs.sources import consult

    if out and (Path(out).is_file() or any(Path(out).glob("*"))):
        raise InputError(f"{out} is not empty, and is never overwritten. Give another --out.")
    reading = cohort_options(global_signal_regression=global_signal_regression, connectivity=connectivity)
    inquiries, _ = consult(every_pair(ages), agent_settings(agent), CohortSettings(**reading), record)
    knowledge = [inquiry.knowledge for inquiry in inquiries]
    for name, content in pair_files(knowledge).items() if out else ():
        RunFolder(Path(out or "")).write_bytes(name, content)
    return pair_table(knowledge)


@with_options(cohort_options, "reading")
def effects(
    cohort: str | Path | Cohort,
    *,
    out: str | Path | None = None,
    group: str | None = None,
    source: str | None = None,
    overwrite: bool = False,
    reading: Tree,
) -> pd.DataFrame:
    """A cohort's age effects by pair of terms, as a table that holds no individual and that `effects=` takes.

    Args:
        cohort: A folder, a file or a `Cohort`.
        out: Where to write it: a .csv, .tsv or .xlsx file.
        group: Use this value of `group` alone, or `all`. A cohort with several groups needs it.
        source: What the table is to be cited as.
        overwrite: Replace `out` if it exists.

    Returns:
        A row for each band and pair, with the change from `youngest` to `oldest` in SDs and its standard error.
    """
    from graph.runs.sources import check_table_path, export_effects, write_table

    if out:
        check_table_path(Path(out), overwrite)
    with _on_disk(cohort) as path:
        table = export_effects(path, CohortSettings(**reading), group, source)
    if out:
        write_table(table, Path(out))
    return table


@with_options(reader_options, "agent")
def read(
    papers: str | Path,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    labels: str | Path | None = None,
    agent: Tree,
) -> Findings:
    """Read each paper in a file or a folder, with no question in mind.

    Args:
        papers: A file of abstracts, or a folder of full texts.
        out: Where to write the findings, in the form that `findings` takes.
        overwrite: Replace `out` if it exists. People correct these files by hand, so none is replaced unasked.
        labels: A findings file to measure the reader against. Without `out`, only its papers are read.

    Returns:
        The findings of each of the `papers`, the LLM's `usage`, and the `score` against any labels.
    """
    from agents.readers.findings_file import FindingsFile, Stated
    from agents.readers.score import score
    from agents.readers.survey import survey
    from agents.sources import open_full_texts, with_folder
    from tools.literature.formats.files import read_papers

    settings, target = agent_settings(agent), out and Path(out)
    inputs = (Path(each).resolve() for each in (papers, labels, settings.findings, settings.corrections) if each)
    if target and (target.is_dir() or target.resolve() in inputs):
        raise InputError(f"{out}: expected a new file for --out, but this is a folder or an input. Name another.")
    if target and target.is_file() and target.stat().st_size and not overwrite:
        raise InputError(f"{out}: expected a new file for --out, but it exists. Name another, or add --overwrite.")
    source = Path(papers).resolve()
    if source.is_dir() and settings.full_text:
        raise InputError(f"{papers} is a folder of full texts already. Leave out --full-text.")
    full_text = str(source) if source.is_dir() else settings.full_text
    settings = settings.model_copy(update={"literature": str(source), "full_text": full_text})
    show_ncbi_notice(settings)
    corpus = with_folder([] if source.is_dir() else read_papers(Path(papers)), open_full_texts(settings))
    truth = FindingsFile(Path(labels)) if labels else None
    if truth:
        truth.check_ids(corpus)
        corpus = [paper for paper in corpus if target or truth.speaks_of(paper)]
    with progress_bar("Reading", len(corpus)) as advance:
        lines, usage = survey(corpus, settings, advance)
    if target:
        RunFolder(target.parent).write_bytes(target.name, "".join(json.dumps(line) + "\n" for line in lines).encode())
    found = {line["pmid"]: [Stated(**one) for one in line["findings"]] for line in lines if truth}
    return Findings(lines, usage, score(truth.on(corpus), found) if truth else None)


@with_options(run_options, "given")
def study(
    name: Name,
    cohort: str | Path | None = None,
    *,
    out: str | Path | None = None,
    seeds: int | None = None,
    only: Sequence[str] = (),
    held_out: float = HELD_OUT,
    simulation: Simulation | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    given: Tree,
) -> Study:
    """Run one of the studies in docs/studies.md, over matched repeats.

    Args:
        name: Which study.
        cohort: A folder or a file. Without it, the cohort is invented.
        out: A new folder, or that of this study to go on with it.
        seeds: How many repeats, each with its own split: by default 5, or 20 for `transfer`.
        only: Run these rows alone.
        held_out: The share of papers that never guides training.
        simulation: Which invented cohort, in place of `cohort`.
        workers: Local processes, by default one a core, up to 8.
        scheduler: The address of a Dask cluster to run on.

    Returns:
        The study's `path`, `settings` and `tables`.
    """
    if workers and scheduler:
        raise InputError("--workers counts local processes, and --scheduler names a cluster. Give one of them.")
    settings = study_settings(name, merged(given, _naming(cohort)), simulation, seeds, only, held_out)
    announce(settings.run)
    from graph.studies.study import launch
    from graph.studies.workers import Workers

    path = Path(out or _new_folder())
    return Study(path, settings, launch(settings, path, Workers(workers, scheduler), progress_bar))


def _new_folder() -> Path:
    return Path("runs") / datetime.now().strftime("%Y-%m-%d-%H%M%S")


def _naming(cohort: str | Path | None) -> Tree:
    return {"cohort": str(Path(cohort).resolve())} if cohort else {}


@contextmanager
def _on_disk(cohort: str | Path | Cohort) -> Iterator[Path]:
    """Arrays in memory are saved for a moment, so that they meet every check that files do."""
    if isinstance(cohort, str | Path):
        yield Path(cohort)
        return
    from model.cohort.save import save_cohort

    with TemporaryDirectory() as folder:
        save_cohort(cohort, Path(folder))
        yield Path(folder)


@contextmanager
def _saved(cohort: Cohort, path: Path, run: Path) -> Iterator[None]:
    """The copy stays only if the run begins, so that a refused cohort can be mended and given again."""
    from graph.launch import require_empty
    from model.cohort.save import save_cohort

    for folder in (run, path):
        require_empty(RunFolder(folder))
    try:
        save_cohort(cohort, path)
        yield
    finally:
        if not any(run.glob("*")):
            shutil.rmtree(path, ignore_errors=True)
