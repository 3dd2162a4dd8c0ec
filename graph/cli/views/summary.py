"""The closing table: what changed, on what evidence, and what it cost in accuracy."""

from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from graph.report import phrases
from graph.report.phrases import METRICS, interval, number, relation
from graph.runs.folder import RunFolder
from graph.runs.messages import plain
from graph.settings import INVENTED
from tools.records.revision import LoopRecord
from tools.records.summary import STOPPED_BECAUSE, Summary


def summary_view(folder: RunFolder) -> RenderableType:
    if (summary := folder.summary) is None:
        return plain(f"{folder.path} has not finished.")
    promoted = [
        record
        for loop in summary.loops
        if loop.promoted and loop.loop <= summary.selected_loop
        for name in loop.revisions
        for record in folder.records(loop.loop, f'"id":"{name}"')
    ]
    return Group(
        *([plain(INVENTED, "yellow")] if summary.invented else []),
        plain(f"\n{STOPPED_BECAUSE[summary.stop_reason]}", "bold"),
        *([plain(str(summary.graph_trial), "dim")] if summary.graph_trial else []),
        *([plain(user.describe(), "dim")] if (user := folder.manifest.settings.model.user) else []),
        *_changes(promoted, summary),
        *_scores(summary),
        *_last_loop(summary),
        plain(f"\nThe run is in {folder.path}. Open report.html there, or try: xai-refine trace {folder.path}"),
    )


def _changes(promoted: list[LoopRecord], summary: Summary) -> Iterator[RenderableType]:
    if not promoted:
        yield plain("The model was not changed: the refined model is the parent.")
        return
    table = Table("Record", "What changed, and on what evidence", "Validation MAE", box=box.SIMPLE_HEAD, pad_edge=False)
    table.columns[0].no_wrap = table.columns[2].no_wrap = True
    imposed = {record.id for record in promoted if record.probe and record.probe.imposed}
    for record in promoted:
        if record.gate:
            moved = next((each.movement for each in record.gate.targets if each.record == record.id), None)
            change = f"{relation(moved.parent)} to {relation(moved.revised)}" if moved else relation(None)
            table.add_row(
                plain(record.id + "*" * (record.id in imposed)),
                plain(phrases.title(record)) + plain(f"\n{change}. Evidence: {phrases.verdict(record)}", "dim"),
                f"{number(record.gate.parent_mae)} to {number(record.gate.mae)}",
            )
    yield plain(f"The result is the model of loop {summary.selected_loop}.")
    yield table
    if imposed:
        yield plain(f"* {phrases.IMPOSED}", "dim")


def _scores(summary: Summary) -> Iterator[RenderableType]:
    table = Table("", *METRICS.values(), box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name, label in phrases.MODELS.items():
        if scores := summary.test.get(name):
            values = (number(getattr(scores, metric)) for metric in METRICS)
            table.add_row(label, *values, style="bold" if name == "refined" else "")
    yield plain(f"\nOn the test split ({summary.test_scans} scans of {summary.test_subjects} people):", "bold")
    yield table
    for name, difference in summary.refined_minus.items():
        if name == "ridge" or (name != "mean" and summary.selected_loop):
            yield plain(f"Refined minus {name}: {difference.mae:+.2f} years (95%: {interval(difference.interval)}).")
    yield from map(plain, summary.checks())
    if summary.circular:
        refined = summary.test["refined"]
        rest = f"CSR {number(refined.csr_untargeted)}, AEA {number(refined.aea_untargeted)}"
        yield plain(f"{phrases.CIRCULAR} Without the targeted edges: {rest}.", "dim")


def _last_loop(summary: Summary) -> Iterator[RenderableType]:
    if summary.loops:
        counts = Counter(summary.loops[-1].outcomes).most_common()
        yield plain(f"\nIn the last loop: {', '.join(f'{count} {name}' for name, count in counts)}.".replace("_", " "))
