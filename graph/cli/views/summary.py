"""What a run prints when it ends: the report's first screen, and the networks that the model relies on most."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table

from graph.report import gaps, networks, phrases
from graph.report.answers import Answer, Line, answers, comparisons, headline
from graph.report.contents import Contents
from graph.runs.messages import plain
from graph.settings import INVENTED

MOST_ROWS = 5
_STYLES = {"better": "green", "worse": "red", "unclear": ""}


def summary_view(run: Contents) -> RenderableType:
    checks, (title, lead), user = networks.checks(run), headline(run), run.manifest.settings.model.user
    notes = [*([user.describe()] if user else []), *run.manifest.notes, *run.gap_notes]
    more = f"xai-refine trace {run.parts[0].path}"
    return Group(
        *(plain(note, "dim") for note in (*notes, *gaps.visit_sentences(run.gaps))),
        *_networks(networks.main_rows(networks.rows(run, checks)), run),
        *([plain(INVENTED, "yellow")] if run.manifest.invented else []),
        plain(f"\n{title}.", "bold"),
        *map(plain, lead),
        *(part for answer in answers(run, checks) for part in _answer(answer, run)),
        plain(
            f"\nThe run is in {run.path}. Open report.html there{f', or try: {more}' if run.parts[0].records else '.'}"
        ),
    )


def _answer(answer: Answer, run: Contents) -> Iterator[RenderableType]:
    yield plain(f"\n{answer.question} ", "bold") + plain(f"{answer.verdict}.", _STYLES[answer.reading])
    lines = answer.lines
    if answer.name == "good" and (others := comparisons(run)[1:]):
        errors = ", ".join(f"{phrases.MODELS[each.name].lower()} {each.scores.mae:.2f}" for each in others)
        lines = [*lines, Line(f"The other baselines: {errors}.")]
    for line in lines:
        about = "; ".join(filter(None, (line.tag, phrases.cite(line.sources), line.record and f"record {line.record}")))
        yield Padding(plain(line.text) + plain(f" [{about}]" * bool(about), "dim"), (0, 0, 0, 2), expand=False)


def _networks(rows: Sequence[networks.Row], run: Contents) -> Iterator[RenderableType]:
    effect = f"Effect on predicted age, in {networks.response_scale(run).unit} (95%)"
    table = Table("What the model relies on most", effect, "Evidence", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows[:MOST_ROWS]:
        stances = [check.stance.capitalize() for check in row.checks] or networks.evidence_words(row)
        table.add_row(plain(row.variable.label), str(row.response), plain(", ".join(stances).rstrip(".")))
    if rows:
        yield table
