"""What a finished run leaves for people to read."""

from langgraph.runtime import Runtime

from graph.context import Context
from graph.report.write import write_report
from graph.runs.folder import weights_file
from graph.runs.predictions.files import CALIBRATION, PREDICTIONS, REGIONS, Calibration, digest
from graph.runs.predictions.table import adjustment_notes, gap_notes, predict_ages, prediction_table, range_notes
from graph.runs.spreadsheet import to_tsv
from graph.state import State, Update
from model.cohort.cohort import Cohort
from model.cohort.splits import Split
from tools.evaluate.gaps import fit_gap_models


def report_on(cohort: Cohort, split: Split, state: State, runtime: Runtime[Context]) -> Update:
    run = runtime.context
    summary = run.folder.summary
    assert summary
    write_predictions(run, cohort, split, summary.selected_loop)
    write_report(run.folder)
    return {}


def write_predictions(run: Context, cohort: Cohort, split: Split, selected_loop: int) -> None:
    """The corrections see the validation split alone: training gaps are overfitted, and test gaps must stay unseen."""
    parent, refined = predict_ages(run.model(0).network, run.model(selected_loop).network, cohort)
    gaps = refined.mean(0) - cohort.ages
    models = fit_gap_models(cohort.scans.iloc[split.validation], gaps[split.validation])
    table = prediction_table(cohort.scans.assign(split=split.names), parent, refined, models, cohort.invented)
    ages = cohort.ages[split.train].min(), cohort.ages[split.train].max()
    calibration = Calibration(
        training_ages=ages,
        gap_models=models,
        weights={name: digest(run.folder, name) for name in (weights_file(0), weights_file(selected_loop))},
        scales=cohort.scales,
        notes=(
            *gap_notes(table, models),
            *adjustment_notes(table, cohort.scans, run.settings.split.controls),
            *range_notes(table, ages),
        ),
    )
    run.folder.write_bytes(REGIONS, to_tsv(cohort.regions))
    run.folder.write_bytes(PREDICTIONS, to_tsv(table))
    run.folder.write(CALIBRATION, calibration)
