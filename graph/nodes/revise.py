"""From knowledge to the smallest revisions."""

from langgraph.runtime import Runtime

from graph.context import Context
from graph.nodes.review import unless_vetoed, with_review, with_vetoed_probe
from graph.runs.folder import stage_file
from graph.state import State, Update, update
from tools.records.revision import LoopRecord, still_open
from tools.revise.align import answer
from tools.revise.project import leave_to_tables


def compile(state: State, runtime: Runtime[Context]) -> Update:
    run, settings = runtime.context, runtime.context.settings.revise
    knowledge, applied, first = (
        run.knowledge(state.vetoed_papers),
        run.model(state.model).training,
        run.model(0).training,
    )
    unvetoed, records = run.knowledge(()) if state.vetoed_papers else knowledge, []
    for record in answer(run.folder.read_lines(stage_file(state.loop, "explained"), LoopRecord), knowledge):
        record = run.steps.align(record, applied, first, settings) if record.is_open else record
        record = run.steps.compile(record, settings) if record.is_open else record
        cited = {item.pmid for item in unvetoed[record.knowledge.topic].evidence} if record.knowledge else set()
        record = with_review(record, state.reviews, cited.intersection(state.vetoed_papers))
        records.append(with_vetoed_probe(record, state))
    run.folder.write_lines(stage_file(state.loop, "compiled"), records)
    return update(eligible=still_open(records), recompile=False)


def project(state: State, runtime: Runtime[Context]) -> Update:
    run = runtime.context
    records = [unless_vetoed(run.steps.project(record, run.settings.revise)) for record in state.eligible]
    return update(eligible=leave_to_tables(records, state.maintained))
