"""`check`: what was read, recognised and excluded, before any training."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from graph import api
from graph.cli.options import AsJson, takes
from graph.runs.messages import console, plain
from graph.runs.options import cohort_options

Findings = dict[str, Any]


@takes(cohort_options)
def check(
    cohort: Annotated[Path, typer.Argument(help="A cohort's folder, its scan table, or one file of all its scans.")],
    as_json: AsJson = False,
    to_predict: Annotated[
        bool, typer.Option("--to-predict", help="Read it as `predict` does: ages are optional.")
    ] = False,
    **options: Any,
) -> None:
    """Show what was read, recognised and excluded, before any training."""
    findings = api.check(cohort, to_predict=to_predict, **options)
    if as_json:
        typer.echo(json.dumps(findings, indent=2, allow_nan=False))
    else:
        _show(findings)


def _show(findings: Findings) -> None:
    """The long list comes first, so that the summary is what stays on the screen."""
    _section("Regions", map(_region_row, findings["region_details"]), ("Label", "Term", "Side", "Network"))
    _section("Excluded", ((one["scan"], one["reason"]) for one in findings["excluded"]))
    _section("Analyses", _analysis_rows(findings["analyses"]))
    _section("Confounds", map(_confound_row, findings["confounds"]))
    _section("Notes", (("-", note) for note in findings["notes"]))
    _section("Cohort (invented)" if findings["invented"] else "Cohort", _summary(findings))


def _summary(findings: Findings) -> Iterable[tuple[str, str]]:
    yield "Scans", f"{findings['scans']} of {findings['subjects']} people; {len(findings['excluded'])} excluded"
    if ages := findings["ages"]:
        yield "Ages", f"{ages['min']:.3g} to {ages['max']:.3g} years, median {ages['median']:.3g}"
    yield "Visits", ", ".join(f"{people} people with {count}" for count, people in findings["visits"].items())
    for column, counts in findings["subjects_by"].items():
        yield column.capitalize(), ", ".join(f"{value} ({people})" for value, people in counts.items())
    yield "Files hold", findings["stored_as"]
    regression = {True: "regressed out", False: "kept", None: "not declared"}[findings["global_signal_regression"]]
    yield "Global signal", regression
    yield "Connectivity", findings["connectivity"] or "not declared"
    yield "Regions", f"{findings['regions']}, of which {findings['regions_recognised']} are recognised"
    if dropped := findings["regions_dropped"]:
        yield "Dropped", f"{len(dropped)} regions that too many scans lack: {', '.join(dropped)}"


def _analysis_rows(analyses: dict[str, str | None]) -> Iterable[tuple[str, str]]:
    for reason in dict.fromkeys(analyses.values()):
        names = ", ".join(name for name in analyses if analyses[name] == reason)
        yield ("Cannot run", f"{names}. {reason}") if reason else ("Can run", names)


def _region_row(region: dict[str, Any]) -> tuple[str, ...]:
    term = region["term"] or ("" if region["recognised"] else "not recognised")
    network = (region["network"] or "") + (" (inferred)" if region["network_inferred"] else "")
    return region["name"], term.replace("_", " "), region["side"] or "", network.replace("_", " ")


def _confound_row(confound: dict[str, Any]) -> tuple[str, str]:
    strength = f"explains {confound['variance_explained']:.0%} of the variance in age"
    r = "" if confound["correlation"] is None else f"r = {confound['correlation']:.2f}, "
    warning = " A model may learn it in place of age." if confound["matters"] else ""
    return confound["variable"], f"{strength} ({r}p = {confound['p']:.2g}, {confound['subjects']} people).{warning}"


def _section(title: str, rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    cells = [[plain(cell) for cell in row] for row in rows]
    if not cells:
        return
    table = Table(box=None, show_header=bool(header), header_style="dim")
    for name in header or [""] * len(cells[0]):
        table.add_column(name, overflow="fold")
    for row in cells:
        table.add_row(*row)
    console.print(plain(title, "bold"), table, "", sep="\n")
