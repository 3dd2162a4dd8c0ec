"""Train a parent, explain it, and ask the literature."""

from langgraph.runtime import Runtime

from graph.context import Context
from graph.runs.folder import stage_file, weights_file
from graph.runs.sources import keep_sources
from graph.state import State, Update, update
from model.predictors.build import dump_weights
from model.training.parent import try_graph_path
from tools.analyses.catalogue import topics
from tools.explain.discover import consolidate, signal_p_value
from tools.records.inquiry import Usage
from tools.records.revision import LoopRecord, record_id


def train(state: State, runtime: Runtime[Context]) -> Update:
    run, settings = runtime.context, runtime.context.settings
    usage = _forecast(run) if settings.loops and settings.agent.llm and not settings.agent.replay else state.usage
    model, trial = settings.model, None
    if model.needs_trial:
        with run.progress("Trying the graph path", None):
            trial = try_graph_path(run.training, settings.discovery_seeds[0], model)
        model = model.with_graph(trial.kept)
    for name, title, scans, seeds in (
        (weights_file(0), "discovery", run.training, settings.discovery_seeds),
        (weights_file(0, "confirmation"), "confirmation", run.confirmation_training, settings.confirmation_seeds),
    ):
        if run.user_model:
            run.folder.write_bytes(name, dump_weights(run.user_model.adopt(scans, seeds)))
        elif not run.folder.has(name):
            with run.progress(f"Training {len(seeds)} {title} seeds", model.max_steps) as advance:
                run.folder.write_bytes(name, dump_weights(run.steps.fit(scans, seeds, model, advance)))
    p_value = signal_p_value(run.model(0).training, settings.seed)
    # A user's model that fails on new people is explained all the same: why it fails is what they came to learn.
    no_signal = p_value > settings.explain.signal_alpha and not run.user_model
    stop = "no_signal" if no_signal else "max_loops" if settings.loops == 0 else None
    return update(graph_trial=trial, signal_p=p_value, stop_reason=stop, usage=usage)


def _forecast(run: Context) -> Usage:
    """Before any training, try the LLM and say what the reading will cost."""
    with (
        run.progress("Finding the papers to read", None),
        run.steps.agent(run.agent_settings(), run.folder.literature) as agent,
    ):
        agent.estimate(run.to_ask(topics(run.atlas, run.population.bands)))
        return agent.usage


def explain(state: State, runtime: Runtime[Context]) -> Update:
    run, loop = runtime.context, state.loop + 1
    if state.since_promotion:  # the model is as the last loop found it
        earlier = run.folder.read_lines(stage_file(state.loop, "explained"), LoopRecord)
        records = [record.having(id=record_id(record.variable, loop), loop=loop) for record in earlier]
    else:
        applied, records = run.model(state.model).training, []
        with run.progress(f"Loop {loop}: explaining", None) as advance:
            for record in run.steps.measure(applied, loop):
                records.append(run.steps.screen(record, applied, run.settings.explain) if record.is_open else record)
                advance()
    run.folder.write_lines(stage_file(loop, "explained"), records)
    run.folder.write_lines(f"loops/{loop:02}/claims.jsonl", consolidate(records))
    return update(loop=loop, gate=None)


def consult(state: State, runtime: Runtime[Context]) -> Update:
    """Ask the atlas's whole list of questions, so that not even the choice of questions reveals the model."""
    run = runtime.context
    answers = {inquiry.knowledge.topic: inquiry for inquiry in run.folder.inquiries()}
    questions = list(answers) or topics(run.atlas, run.population.bands)
    again = not (run.settings.agent.replay or run.settings.agent.offline)  # which would only give the same answer
    unanswered = [t for t in questions if t not in answers or (again and answers[t].knowledge.status == "unavailable")]
    if not unanswered:
        return {}
    asked = run.to_ask(unanswered)
    with (
        run.progress(f"Loop {state.loop}: asking the literature", len(asked)) as advance,
        run.steps.agent(run.agent_settings(), run.folder.literature) as agent,
    ):
        answers |= {
            inquiry.knowledge.topic: inquiry for inquiry in run.weighed(unanswered, agent.ask_all(asked, advance))
        }
        usage = Usage(**{name: count + getattr(state.usage, name) for name, count in agent.usage})
    keep_sources(run.sources, run.folder.literature)
    run.folder.write_lines("inquiries.jsonl", (answers[topic] for topic in questions))
    return update(usage=usage)
