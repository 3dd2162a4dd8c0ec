"""`predict` and `compare`: brain-age gaps for new scans, and their differences between groups."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from graph import api
from graph.cli.options import AsJson, Overwrite, takes
from graph.runs.messages import console, plain
from graph.runs.options import cohort_options


@takes(cohort_options)
def predict(
    run: Annotated[Path, typer.Argument(help="A finished run's folder.", metavar="RUN")],
    cohort: Annotated[Path, typer.Argument(help="The scans to predict. Ages are optional.", metavar="COHORT")],
    out: Annotated[Path, typer.Option(help="The table to write: TSV, or CSV if it ends in .csv.", metavar="FILE")],
    overwrite: Overwrite = False,
    other_study: Annotated[
        bool, typer.Option("--other-study", help="These are other people and sites, even where ids match the run's.")
    ] = False,
    controls: Annotated[
        str | None, typer.Option(help="The group that calibrates a new site, or all, or none.", metavar="NAME")
    ] = None,
    allow_unlike: Annotated[
        bool, typer.Option("--allow-unlike", help="Predict and flag scans that are unlike the training scans.")
    ] = False,
    predictor: Annotated[
        str | None, typer.Option(help="Your own torch module, if the run used one.", metavar="MODULE:NAME")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Your trained model, if the run was given one.", metavar="MODULE:NAME")
    ] = None,
    model_graph: Annotated[
        str | None, typer.Option(help="The function that builds its graph.", metavar="MODULE:NAME")
    ] = None,
    **options: Any,
) -> None:
    """Predict age and the brain-age gap for new scans, with a run's refined model."""
    from graph.cli.views.predictions import prediction_view

    prediction = api.predict(
        run,
        cohort,
        out=out,
        overwrite=overwrite,
        predictor=predictor,
        model=model,
        model_graph=model_graph,
        other_study=other_study,
        controls=controls,
        allow_unlike=allow_unlike,
        **options,
    )
    console.print(prediction_view(prediction))
    console.print(plain(f"{len(prediction.table)} scans are predicted in {out}", "bold"), soft_wrap=True)


def compare(
    run: Annotated[Path, typer.Argument(help="A run, a set of folds, or a table from `predict`.", metavar="RUN")],
    column: Annotated[str, typer.Option("--with", help="Any column of the cohort.", metavar="COLUMN")] = "group",
    controls: Annotated[
        str | None, typer.Option(help="The group to compare with, if not the one trained on.", metavar="NAME")
    ] = None,
    figure: Annotated[Path | None, typer.Option(help="Where to draw it: SVG, PDF or PNG.", metavar="FILE")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare each group's brain-age gap with the controls', adjusted for age, sex, site and motion."""
    from graph.cli.views.gaps import comparison_view

    result = api.compare(run, with_=column, controls=controls, figure=figure or True)
    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=2))
    else:
        console.print(comparison_view(result))
        console.print(plain(f"The figure is {result.figure}"), soft_wrap=True)
