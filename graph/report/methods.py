"""A methods paragraph, filled in from what the run was set to do and what it did."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import get_args

from agents.settings import NO_PAPERS, PUBMED
from graph.report import phrases
from graph.report.contents import Contents
from graph.report.phrases import counted, interval
from graph.settings import INVENTED
from tools.records.knowledge import SourceKind

ARCHITECTURES = {
    "auto": "a tangent-space ridge path, with a TransformerConv graph path if a short trial favoured one",
    "linear": "a tangent-space ridge regression under a rising output link",
    "two_path": "a tangent-space ridge path beside a TransformerConv graph path",
    "paper": "a two-layer TransformerConv graph network",
}


def methods(run: Contents) -> str:
    parts = [INVENTED] * run.manifest.invented + list(_model(run))
    if run.inquiries:
        parts += [*_literature(run), *(_revision(run) if run.manifest.settings.refine else ())]
    return " ".join([*parts, *_result(run), phrases.RESEARCH_ONLY])


def _model(run: Contents) -> Iterator[str]:
    manifest, settings = run.manifest, run.manifest.settings
    model, people = settings.model, manifest.subjects
    if trial := run.summary and run.summary.graph_trial:
        model = model.with_graph(trial.kept)
    predictor = f"the module {PurePath(model.module).name}" if model.module else ARCHITECTURES[model.architecture]
    yield (
        f"Age was predicted from resting-state functional connectivity among {len(manifest.regions)} regions with "
        f"XAI-Refine {manifest.versions['xai-refine']} (method: Qiao et al., arXiv:2609.09388)."
    )
    if model.user:
        yield model.user.describe()
        yield (
            f"The people whom it had not seen were split into discovery ({people['discovery']}), validation "
            f"({people['validation']}) and test ({people['test']}) sets, and the random seed was {settings.seed}."
        )
        if settings.refine and settings.loops:
            yield "Revisions fine-tuned copies of it." if model.user.fine_tune else "Revisions corrected its output."
        return
    yield (
        f"People were split{' by site' * (settings.split.by == 'site')} into training ({people['train']}), validation "
        f"({people['validation']}) and test ({people['test']}) sets, and the random seed was {settings.seed}."
    )
    if settings.split.controls:
        yield f"Only the group {settings.split.controls} was trained on."
    yield (
        f"The predictor was {predictor}, averaged over {model.seeds} seeds. Another {model.seeds} seeds took part in "
        "no decision, and served to confirm explanations."
    )
    if trial:
        yield str(trial)


def _literature(run: Contents) -> Iterator[str]:
    settings = run.manifest.settings
    agent, explain = settings.agent, settings.explain
    source = "PubMed" if agent.literature == PUBMED else "a fixed file of abstracts"
    reader = f"the language model {agent.llm}" if agent.llm else "XAI-Refine's rule-based reader"
    how = "taken from a prepared file" if agent.findings else f"extracted by {reader}"
    if agent.replay:
        first = run.inquiries[0]
        source, how = f"an earlier run's recording of {first.source}", f"those recorded from the reader {first.reader}"
    screened = {paper.pmid for inquiry in run.inquiries for paper in inquiry.candidates}
    evidence = [item for inquiry in run.inquiries for item in inquiry.knowledge.evidence]
    cited, tables, priors = ({item.pmid for item in evidence if item.kind == kind} for kind in get_args(SourceKind))
    yield (
        f"An explanation counted as reliable if its reproducibility over seeds was at least "
        f"{explain.reproducibility:g} and its faithfulness at least {explain.faithfulness:g}."
    )
    if run.inquiries[0].source == NO_PAPERS:
        yield "No papers were consulted."
    else:
        yield (
            f"Without sight of the model, {counted(len(run.inquiries), 'neutral question')} were put to {source}"
            f"{f', up to {agent.cutoff}' if agent.cutoff else ''}. Findings were {how}; of "
            f"{counted(len(screened), 'paper')} screened, {len(cited):,} gave evidence."
        )
    if tables:
        names = ", ".join(sorted(name.removeprefix("table:") for name in tables))
        yield f"Evidence was taken from {counted(len(tables), 'table')} of age effects ({names})."
    if priors:
        yield f"The authors stated {counted(len(priors), 'claim')} of their own, which did not count as studies."
    rules = agent.rules
    yield (
        f"Studies and tables were weighted by sample size. A direction required {rules.min_studies} or more "
        f"independent samples in scope (or one of {rules.large_study:,} people, a meta-analysis or a table), "
        f"{rules.agreement:.0%} of the weight, and a Bayes factor of {rules.bayes_factor:g}."
    )


def _revision(run: Contents) -> Iterator[str]:
    revise, realise = run.manifest.settings.revise, run.manifest.settings.realise
    yield (
        f"Where the model departed from evidence with a confidence of {revise.confidence:g} or more, the smallest "
        f"revision that met it was probed for {realise.probe_steps} steps against a sham, which trained as long "
        "without it."
    )
    if revise.defer_to_cohort:
        yield "A revision was deferred if the cohort's own association with age contradicted the literature."
    yield (
        f"Up to {counted(realise.portfolio, 'revision')} a loop were trained for {realise.rounds * realise.steps} "
        f"steps, and promoted only if, on validation data, each closed {realise.closure:.0%} or more of its gap beyond "
        f"the sham, mean absolute error (MAE) rose by at most {realise.guardrail:.0%}, and off-target drift was at "
        f"most {realise.drift:g}."
    )
    if run.reviewed:
        vetoed = {record.variable for record in run.reviewed if record.outcome == "vetoed"}
        yield (
            f"The user reviewed revisions before retraining, and vetoed {counted(len(vetoed), 'revision')} and "
            f"{counted(len(run.vetoed_papers), 'paper')}."
        )


def _result(run: Contents) -> Iterator[str]:
    if (summary := run.summary) is None:
        yield "The run has not finished."
        return
    if summary.stop_reason == "no_signal":
        yield f"The model did no better than chance (permutation p = {summary.signal_p:.3g}), and was not refined."
    elif summary.loops:
        yield (
            f"After {counted(len(summary.loops), 'loop')} (of at most {run.manifest.settings.loops}), the selected "
            f"model held {counted(len(run.changes), 'revision')}."
        )
    if imposed := sum(bool(record.probe and record.probe.imposed) for record in run.changes):
        yield f"For {imposed} of these, the cohort's own data did not prefer the revision to its opposite."
    result = summary.test["refined"]
    yield (
        f"The test set was evaluated once: MAE was {result.mae:.2f} years (95% bootstrap interval over people: "
        f"{interval(result.mae_interval)})."
    )
    for name in ("parent", "sham") if summary.selected_loop else ():
        change = summary.refined_minus[name]
        yield f"The paired difference from the {name} was {change.mae:+.2f} years ({interval(change.interval)})."
