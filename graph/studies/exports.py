"""The files of a finished table: CSV, Markdown, LaTeX and a figure."""

import io
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graph.runs.folder import RunFolder
from graph.runs.spreadsheet import to_tsv
from graph.settings import INVENTED
from graph.studies.folder import StudySettings
from graph.studies.table import COUNTS, HEADINGS, Table


def write_table(folder: RunFolder, table: Table, settings: StudySettings, overlap: float | None) -> None:
    """A file that is there already stays as it is, since the user may have edited it."""
    invented, paired, words = settings.run.cohort is None, table.paired(overlap), caption(table, settings)
    files = {
        "table.csv": to_tsv(table.summary().assign(invented=invented), ","),
        "paired.csv": to_tsv(paired.assign(invented=invented), ","),
        "table.md": markdown(table, paired, words).encode(),
        "table.tex": latex(table, words).encode(),
        "figure.png": figure(table, invented),
    }
    for name, content in files.items():
        if not folder.has(table.prefix + name):
            folder.write_bytes(table.prefix + name, content)


def caption(table: Table, settings: StudySettings) -> str:
    sentences = [
        f"Mean ± SD over {settings.repeats} matched repeats." if settings.repeats > 1 else "One repeat, so no SD.",
        table.note,
    ]
    if "csr" in table.columns:
        sentences.append(
            f"CSR and AEA are on the {settings.held_out:.0%} of the papers that were held out. On the guiding papers "
            "they are circular for any model that was refined."
        )
    if idle := sum(result.stop_reason == "no_signal" for result in table.results[table.reference]):
        sentences.append(f"In {idle} of the repeats the parent did no better than chance, and was not refined.")
    return " ".join(filter(None, [*sentences, INVENTED if settings.run.cohort is None else ""]))


_LATEX = str.maketrans({"&": r"\&", "%": r"\%", "_": r"\_", "#": r"\#", "±": r"$\pm$"})


def grid(table: Table) -> list[list[str]]:
    """The headings, then a line for each method."""
    repeats = len(table.results[table.reference])
    lines = [
        [line["method"], *(_entry(line, metric, repeats) for metric in table.columns)]
        for _, line in table.summary().iterrows()
    ]
    return [["Method", *(HEADINGS[metric] for metric in table.columns)], *lines]


def markdown(table: Table, paired: pd.DataFrame, caption: str) -> str:
    parts = [f"# {table.title}", _pipes(grid(table)), caption]
    if len(paired):
        parts += [
            f"## Each method minus {table.rows[table.reference]}",
            _pipes(_paired_grid(paired)),
            "With 95% intervals over repeats and, for MAE, over test subjects too. None is adjusted for multiplicity.",
        ]
    return "\n\n".join(parts) + "\n"


def latex(table: Table, caption: str) -> str:
    """Needs the booktabs and graphicx packages."""
    head, *body = (" & ".join(entry.translate(_LATEX) for entry in line) + r" \\" for line in grid(table))
    lines = [
        r"\begin{table*}",
        rf"\caption{{{f'{table.title}. {caption}'.translate(_LATEX)}}}",
        r"\resizebox{\textwidth}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * len(table.columns)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _entry(line: pd.Series, metric: str, repeats: int) -> str:
    mean, sd, count = line[[metric, f"{metric}_sd", f"{metric}_n"]]
    if not count:
        return "-"
    digits = 1 if metric in COUNTS else 3
    text = f"{mean:z.{digits}f}" + (f" ± {sd:.{digits}f}" if count > 1 else "")
    return text if count == repeats else f"{text} (n = {count})"


def _paired_grid(paired: pd.DataFrame) -> list[list[str]]:
    entries: dict[str, dict[str, str]] = {}
    for line in paired.itertuples():
        heading = HEADINGS[line.metric] + (" (subjects)" if line.over == "subjects" else "")
        interval = "" if pd.isna(line.low) else f" ({line.low:+z.3f} to {line.high:+z.3f})"
        entries.setdefault(line.method, {})[heading] = f"{line.difference:+z.3f}{interval}"
    headings = list(dict.fromkeys(heading for own in entries.values() for heading in own))
    lines = [[method, *(own.get(heading, "-") for heading in headings)] for method, own in entries.items()]
    return [["Method", *headings], *lines]


def _pipes(lines: Sequence[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([head, "|---" + "|--:" * (len(lines[0]) - 1) + "|", *body])


PANELS_IN_A_ROW = 5
REFERENCE_COLOUR, OTHER_COLOUR = "#d55e00", "#0072b2"


def figure(table: Table, invented: bool) -> bytes:
    """As PNG. A bar is the mean with one standard deviation either way."""
    summary = table.summary()
    shown = [metric for metric in table.columns if metric not in COUNTS and summary[f"{metric}_n"].any()]
    metrics = shown or list(table.columns)
    down = math.ceil(len(metrics) / PANELS_IN_A_ROW)
    across = math.ceil(len(metrics) / down)
    page = Figure((3 + 2.3 * across, 0.5 + down * (0.9 + 0.27 * len(table.rows))), layout="constrained")
    panels = page.subplots(down, across, sharey=True, squeeze=False).flatten()
    for panel, metric in zip(panels, metrics, strict=False):
        for place, row in enumerate(table.rows):
            colour, values = REFERENCE_COLOUR if row == table.reference else OTHER_COLOUR, table.values(row, metric)
            mean, sd = summary.loc[row, [metric, f"{metric}_sd"]]
            panel.plot(values, np.full(len(values), place), ".", color=colour, alpha=0.35)
            panel.errorbar(mean, place, xerr=np.nan_to_num(sd), fmt="o", color=colour, markersize=4)
        panel.set_title(HEADINGS[metric], fontsize=10)
        panel.grid(axis="y", alpha=0.2)
        panel.locator_params(axis="x", nbins=4)
        panel.spines[["top", "right"]].set_visible(False)
    for panel in panels[len(metrics) :]:
        panel.set_visible(False)
    panels[0].set_yticks(range(len(table.rows)), list(table.rows.values()))
    panels[0].set_ylim(len(table.rows) - 0.5, -0.5)
    page.suptitle(table.title + " (invented cohort)" * invented)
    image = io.BytesIO()
    page.savefig(image, format="png", dpi=150)
    return image.getvalue()
