"""Writing report.html, and the exports beside it."""

from pathlib import Path

from graph.report import answers, counts, gaps, networks
from graph.report.browser import Json, stories
from graph.report.contents import Contents
from graph.report.figures.canvas import to_bytes
from graph.report.figures.catalogue import draw_figures
from graph.report.figures.matrices import BOX, edge_matrices, network_order
from graph.report.methods import methods, sources_used
from graph.report.page import encoded, render_page
from graph.report.references import bibliography, evidence_table
from graph.runs.folder import RunFolder
from graph.runs.spreadsheet import to_tsv
from tools.records.revision import VERDICTS

REPORT, EXPORTS = "report.html", "exports"
MOST_EDGES_IN_PAGE = 20_100  # 201 regions; a finer atlas's values are in the exports folder alone
MOST_COMPARED_ROWS = 80


def write_report(path: Path) -> Path:
    """`path` is a run, or a set of folds."""
    files = report_files(Contents.open(path))
    for earlier in path.glob(f"{EXPORTS}/connections-*.svg"):  # of revisions that may no longer stand
        earlier.unlink()
    for name, content in files.items():
        RunFolder(path).write_bytes(name, content)
    return path / REPORT


def report_files(run: Contents) -> dict[str, bytes]:
    checks = networks.checks(run)
    rows, paragraphs = networks.rows(run, checks), methods(run)
    figures = {name: to_bytes(figure) for name, figure in draw_figures(run, rows).items()}
    texts = {
        "methods.txt": f"{paragraphs}\n".encode(),
        "networks.tsv": to_tsv(networks.network_table(run, rows)),
        "evidence.tsv": to_tsv(evidence_table(run)),
        "references.bib": bibliography(run),
    }
    edges = {"edges.tsv": to_tsv(networks.edge_table(run))} if run.maps else {}
    small = run.maps is not None and len(run.maps.parent) <= MOST_EDGES_IN_PAGE
    # The page carries its exports too, since it is often passed on without its folder.
    carried = {name: content.decode() for name, content in (texts | edges if small else texts).items()}
    main = networks.main_rows(rows)
    compared = sorted((row for row in rows if row.checks), key=lambda row: networks.STANCES.index(row.checks[0].stance))
    compared = compared[:MOST_COMPARED_ROWS]
    page = render_page(
        "report",
        ("drawing.js", "story.js", "exports.js", "report.js"),
        stories(run, {row.link for row in (*main, *compared)})
        | {"exports": carried, "matrices": _matrices(run, small)},
        run=run,
        invented=run.manifest.invented,
        answers=answers,
        counts=counts,
        gaps=gaps,
        networks=networks,
        verdicts=VERDICTS,
        checks=checks,
        main_rows=main,
        compared_rows=compared,
        left_out=sum(bool(row.checks) for row in rows) - len(compared),
        sources=" ".join(sources_used(run)),
        figures={name: f"data:image/svg+xml;base64,{encoded(svg)}" for name, svg in figures.items()},
        methods=paragraphs,
        exports=list(carried),
    )
    exports = texts | edges | {f"{name}.svg": svg for name, svg in figures.items()}
    return {f"{EXPORTS}/{name}": content for name, content in exports.items()} | {REPORT: page}


def _matrices(run: Contents, with_values: bool) -> Json:
    """What the page needs to name the cell under the pointer."""
    regions, matrices = run.manifest.regions, edge_matrices(run.maps, run.changed) if run.maps else {}
    maps = {
        name: {"unit": each.unit, "values": [float(f"{value:.2g}") for value in each.values] if with_values else None}
        for name, each in matrices.items()
    }
    return {"box": BOX, "regions": [each.name for each in regions], "order": network_order(regions)[0], "maps": maps}
