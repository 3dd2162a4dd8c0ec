"""Writing report.html, and the exports beside it."""

from pathlib import Path

from graph.report.browser import stories
from graph.report.contents import Contents
from graph.report.figures.catalogue import draw_figures
from graph.report.funnel import LABELS, funnel
from graph.report.headline import comparisons, headline
from graph.report.methods import methods
from graph.report.page import encoded, render_page
from graph.report.phrases import METRICS
from graph.report.references import bibliography, evidence_table
from graph.runs.folder import RunFolder
from tools.records.summary import STOPPED_BECAUSE

REPORT, EXPORTS = "report.html", "exports"


def write_report(folder: RunFolder) -> Path:
    files = report_files(Contents.of(folder))
    for earlier in folder.path.glob(f"{EXPORTS}/connections-*.svg"):  # of revisions that may no longer stand
        earlier.unlink()
    for name, content in files.items():
        folder.write_bytes(name, content)
    return folder.path / REPORT


def report_files(run: Contents) -> dict[str, bytes]:
    figures, paragraph = draw_figures(run), methods(run)
    exports = {
        "evidence.tsv": evidence_table(run),
        "references.bib": bibliography(run),
        "methods.txt": f"{paragraph}\n".encode(),
        **{f"{name}.svg": svg for name, svg in figures.items()},
    }
    page = render_page(
        "report",
        ("drawing.js", "story.js", "report.js"),
        # The page carries its exports too, since it is often passed on without its folder.
        stories(run) | {"exports": {name: content.decode() for name, content in exports.items()}},
        run=run,
        invented=run.manifest.invented,
        headline=headline(run),
        comparisons=comparisons(run.summary) if run.summary else [],
        stopped=run.summary and STOPPED_BECAUSE[run.summary.stop_reason],
        stages=funnel(record.outcome for record in run.records),
        figures={name: f"data:image/svg+xml;base64,{encoded(svg)}" for name, svg in figures.items()},
        methods=paragraph,
        labels=LABELS,
        metrics=METRICS,
    )
    return {f"{EXPORTS}/{name}": content for name, content in exports.items()} | {REPORT: page}
