"""`predict`: predicted age and brain-age gap for new scans."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graph import api
from graph.cli.options import Overwrite, takes
from graph.runs.folder import RunFolder
from graph.runs.messages import console, plain
from graph.runs.options import cohort_options
from model.errors import InputError


@takes(cohort_options)
def predict(
    run: Annotated[Path, typer.Argument(help="A finished run's folder.", metavar="RUN")],
    cohort: Annotated[Path, typer.Argument(help="The scans to predict. Ages are optional.", metavar="COHORT")],
    out: Annotated[Path, typer.Option(help="The table to write: TSV, or CSV if it ends in .csv.", metavar="FILE")],
    overwrite: Overwrite = False,
    other_study: Annotated[
        bool, typer.Option("--other-study", help="These are other people and sites, even where ids match the run's.")
    ] = False,
    predictor: Annotated[
        str | None, typer.Option(help="Your own torch module, if the run used one.", metavar="MODULE:NAME")
    ] = None,
    **options: Any,
) -> None:
    """Predict age and the brain-age gap for new scans, with a run's refined model."""
    if out.is_dir() or (out.exists() and not overwrite):
        raise InputError(f"{out} exists. Give another --out" + ("." if out.is_dir() else ", or pass --overwrite."))
    if out.suffix.lower() in (".xlsx", ".xls", ".json", ".gz"):
        raise InputError(f"{out}: predictions are written as text. Give an --out that ends in .tsv or .csv.")
    from graph.cli.views.predictions import prediction_view
    from graph.runs.spreadsheet import to_tsv

    prediction = api.predict(run, cohort, predictor=predictor, other_study=other_study, **options)
    separator = "," if out.suffix.lower() == ".csv" else "\t"
    RunFolder(out.parent).write_bytes(out.name, to_tsv(prediction.table, separator))
    console.print(prediction_view(prediction))
    console.print(plain(f"{len(prediction.table)} scans are predicted in {out}", "bold"), soft_wrap=True)
