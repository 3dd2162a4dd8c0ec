"""What is known of every pair of terms, as a table and a figure."""

from collections.abc import Sequence
from itertools import product

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from graph.report import phrases
from graph.report.figures.canvas import FAINT, INK, MUTED, STYLE, marked, panel, to_bytes
from graph.report.references import COLUMNS, evidence_rows
from graph.runs.spreadsheet import to_tsv
from model.errors import InputError
from tools.anatomy.families import pairs
from tools.anatomy.vocabulary import TERMS
from tools.records.knowledge import Ages, KnowledgeRecord, Topic
from tools.sources.labels import other_end

# An answer's words, colour and mark, which tell it apart in grey too.
_MARKS = {
    "decrease": ("Falls with age", "#2c5a96", "v"),
    "increase": ("Rises with age", "#c2412d", "^"),
    "null": ("No effect", INK, "_"),
    "relevant": ("An effect without a sign", "#0d7a6f", "o"),
    "mixed": ("The evidence conflicts", "#c98a1b", "X"),
    "insufficient": ("Too little evidence", MUTED, "."),
    "unavailable": ("Could not be asked", MUTED, "$?$"),
}


def every_pair(ages: Ages) -> list[Topic]:
    if not 0 <= ages[0] < ages[1]:
        raise InputError(f"Expected ages from younger to older, such as (50, 85); got {ages}.")
    whole = [name for name, term in TERMS.items() if term.kind == "global"]
    found = [*product(whole, [None]), *pairs(sorted(TERMS.keys() - whole))]
    return sorted((Topic(a=a, b=b, ages=ages) for a, b in found), key=lambda topic: topic.order)


def pair_table(knowledge: Sequence[KnowledgeRecord]) -> pd.DataFrame:
    """`sds_a_decade` is what the tables give, whatever the status."""
    return pd.DataFrame(
        {
            "a": known.topic.a,
            "b": other_end(known.topic.a or "", known.topic.b),
            "status": known.status,
            "direction": known.direction,
            "shape": known.shape,
            "confidence": known.confidence if known.scope else np.nan,
            "youngest": known.scope.ages[0] if known.scope else np.nan,
            "oldest": known.scope.ages[1] if known.scope else np.nan,
            "side": known.scope and known.scope.side,
            "sds_a_decade": round(10 * known.size.effect / known.size.years, 4) if known.size else np.nan,
            "se": round(10 * known.size.se / known.size.years, 4) if known.size else np.nan,
            "rests_on": phrases.rests_on(known),
            "sources": " ".join(phrases.papers(known)),
            "reason": known.reason,
        }
        for known in knowledge
    )


def pair_files(knowledge: Sequence[KnowledgeRecord]) -> dict[str, bytes]:
    invented = any(item.pmid.startswith("demo:") for known in knowledge for item in known.evidence)
    with matplotlib.rc_context(STYLE):
        figure = to_bytes(marked(pair_figure(knowledge), invented))
    evidence = pd.DataFrame(
        [row for known in knowledge for row in evidence_rows(known)],
        columns=[name for name in COLUMNS if name not in ("revisions", "vetoed")],
        dtype=object,
    )
    return {"pairs.tsv": to_tsv(pair_table(knowledge)), "evidence.tsv": to_tsv(evidence), "pairs.svg": figure}


def pair_figure(knowledge: Sequence[KnowledgeRecord]) -> Figure:
    """The lower triangle of terms by terms, after a column for the rest of the brain."""
    names = list(TERMS)
    whole = sum(term.kind == "global" for term in TERMS.values())
    figure, axes = panel(9.5, 9.5)
    shown = set()
    cells: dict[tuple[str, bool], list[tuple[int, int, float]]] = {}
    for known in knowledge:
        ends = sorted(names.index(end) for end in (known.topic.a, known.topic.b) if end)
        column = ends[0] - whole + 1 if len(ends) == 2 else 0
        if known.evidence or known.status == "unavailable":
            key = known.direction or known.status, known.basis == ("prior",)
            cells.setdefault(key, []).append((column, ends[-1], known.confidence or 0.75))
    for (answer, is_prior), places in cells.items():
        (x, y, confidence), (_, colour, mark) = np.array(places).T, _MARKS[answer]
        axes.scatter(x, y, 70, [to_rgba(colour, max(0.25, 1.6 * each - 0.6)) for each in confidence], marker=mark)
        if is_prior:
            axes.scatter(x, y, 150, "none", marker="s", edgecolors=INK, linewidths=0.8)
        shown |= {answer, "prior"} if is_prior else {answer}
    marks = _MARKS | {"prior": ("The user's own claim", "none", "s")}
    handles = [
        Line2D([], [], linestyle="", marker=mark, color=colour, mec=INK if key == "prior" else colour, label=words)
        for key, (words, colour, mark) in marks.items()
        if key in shown
    ]
    axes.legend(handles=handles, title="Darker is surer. Blank: no evidence.", alignment="left", loc="upper right")
    labels = [TERMS[name].label for name in names]
    axes.set_xticks(range(len(names) - whole + 1), ["the rest of the brain", *labels[whole:]], rotation=90, color=INK)
    axes.set_yticks(range(len(names)), labels, color=INK)
    rows = np.arange(len(names))
    axes.hlines(rows, -0.5, np.maximum(rows - whole + 1, 0), FAINT, linewidth=0.4, zorder=0)
    axes.vlines(rows[: len(names) - whole + 1], np.r_[0, rows[whole:]], len(names), FAINT, linewidth=0.4, zorder=0)
    axes.set(xlim=(-0.7, len(names) - whole + 0.7), ylim=(len(names) - 0.3, -0.7))
    axes.tick_params(length=0, labelsize=8)
    axes.set_title("Resting connectivity and age, from {:g} to {:g}".format(*knowledge[0].topic.ages), loc="left")
    return figure
