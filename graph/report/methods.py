"""The methods, filled in from what the run was set to do and what it did."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from agents.settings import NO_PAPERS, PMC, PUBMED
from graph.report import counts, gaps, phrases
from graph.report.answers import change_lines, comparisons
from graph.report.contents import Contents
from graph.report.phrases import counted, interval, listed
from graph.settings import INVENTED

ARCHITECTURES = {
    "auto": "a tangent-space ridge regression, with a TransformerConv graph path where a short trial favoured one",
    "linear": "a tangent-space ridge regression under a monotonic output link",
    "two_path": "a tangent-space ridge path beside a TransformerConv graph path",
    "paper": "a two-layer TransformerConv graph network",
}


def methods(run: Contents) -> str:
    """A paragraph each for the model, the evidence, the revisions, the result and the gaps."""
    parts = [[INVENTED] * run.manifest.invented, _model(run), _evidence(run), _revision(run), _result(run), _gaps(run)]
    return "\n\n".join(filter(None, (*map(" ".join, parts), phrases.RESEARCH_ONLY)))


def _model(run: Contents) -> Iterator[str]:
    manifest, settings = run.manifest, run.manifest.settings
    model, people, split = settings.model, manifest.subjects, settings.split
    yield (
        f"Age was predicted from resting-state functional connectivity among {len(manifest.regions)} regions with "
        f"XAI-Refine {manifest.versions['xai-refine']} (method: Qiao et al., arXiv:2609.09388; random seed "
        f"{settings.seed})."
    )
    if manifest.filled_scans:
        yield f"Missing connections were filled with the training mean, in {manifest.filled_scans} of the scans."
    first, by_site = "discovery" if model.user else "training", " by site" * (split.by == "site")
    sets = (
        f"{first} ({people['discovery' if model.user else 'train']}), validation ({people['validation']}) and test "
        f"({people['test']}) sets"
    )
    if model.user:
        yield model.user.describe()
    if run.folds:
        yield (
            f"The {people['train'] + people['validation'] + people['test']} people were divided{by_site} into "
            f"{split.folds} folds. The whole procedure was run once with each fold as the test set, and with the rest "
            f"split into {first} and validation sets."
        )
    else:
        yield f"{'The people whom it had not seen' if model.user else 'People'} were split{by_site} into {sets}." + (
            f" This was fold {split.fold + 1} of {split.folds}." if split.fold is not None else ""
        )
    if by_site and not model.user:
        yield "No test site was seen in training."
    if split.controls:
        yield (
            f"Those people were all of the {split.controls} group; the other groups took no part in training or "
            "testing."
        )
    if model.user:
        return
    trials = [part.summary.graph_trial for part in run.parts if part.summary and part.summary.graph_trial]
    if len({trial.kept for trial in trials}) == 1:
        model = model.with_graph(trials[0].kept)
    predictor = f"the module {PurePath(model.module).name}" if model.module else ARCHITECTURES[model.architecture]
    yield (
        f"The predictor was {predictor}, averaged over {model.seeds} seeds, each fitted to a random 80% of the "
        "training people."
    )
    if trials:
        kept = f"A short trial kept a graph path in {sum(trial.kept for trial in trials)} of {len(trials)} folds."
        yield kept if run.folds else str(trials[0])


def _evidence(run: Contents) -> Iterator[str]:
    if not (inquiries := run.parts[0].inquiries):
        return
    agent, explain = run.manifest.settings.agent, run.manifest.settings.explain
    yield (
        f"An explanation counted as reliable if its reproducibility over seeds was at least "
        f"{explain.reproducibility:g} and its faithfulness at least {explain.faithfulness:g}."
    )
    if asked := [inquiry for inquiry in inquiries if inquiry.source != NO_PAPERS]:
        origins = [
            {PUBMED: "PubMed", NO_PAPERS: ""}.get(agent.literature, "a fixed file of abstracts"),
            {None: "", PMC: "full texts from PubMed Central"}.get(agent.full_text, "a folder of full texts"),
        ]
        source = " and ".join(filter(None, origins))
        reader = f"the language model {agent.llm}" if agent.llm else "XAI-Refine's rule-based reader"
        how = "taken from a prepared file" if agent.findings else f"extracted by {reader}"
        if agent.replay:
            source, how = (
                f"an earlier run's recording of {asked[0].source}",
                f"those recorded from the reader {asked[0].reader}",
            )
        yield (
            f"Without sight of the model, {counted(len(asked), 'neutral question was', 'neutral questions were')} put "
            f"to {source}"
            f"{f', up to {agent.cutoff}' if agent.cutoff else ''}. Findings were {how}"
            f"{', and for some papers corrected by the authors' if agent.corrections else ''}."
        )
    yield from sources_used(run)
    if asked or agent.effects:
        yield from _weighing(run)


def sources_used(run: Contents) -> Iterator[str]:
    found, vetoed = counts.sources(run), len(run.vetoed_papers)
    if all(inquiry.source == NO_PAPERS for inquiry in run.parts[0].inquiries):
        yield "No papers were consulted."
    else:
        read = "" if found.read is None else f" {counted(len(found.read), 'was', 'were')} read and"
        yield (
            f"Of {counted(len(found.retrieved), 'paper')} retrieved,{read} {len(found.used):,} gave evidence"
            + f" ({len(found.in_full):,} from beyond the abstract)" * bool(found.in_full)
            + f", not counting {vetoed} that the authors vetoed" * bool(vetoed)
            + "."
        )
    if failed := sum(known.status == "unavailable" for known in run.parts[0].knowledge):
        yield f"{counted(failed, 'question')} could not be answered, for an outage or a failed reading."
    if found.tables:
        names = ", ".join(sorted(name.removeprefix("table:") for name in found.tables))
        yield f"Evidence was taken from {counted(len(found.tables), 'table')} of age effects ({names})."
    if found.priors:
        yield f"The authors stated {counted(len(found.priors), 'claim')} of their own, which did not count as studies."


def _weighing(run: Contents) -> Iterator[str]:
    rules = run.manifest.settings.agent.rules
    if run.manifest.format == 1:
        yield (
            f"A direction required {rules.min_studies} or more primary studies in scope, and {rules.agreement:.0%} "
            "agreement among them. Studies that reported an effect without a sign were left out of that share."
        )
    else:
        yield (
            f"Sources were weighted by sample size, and those on one cohort counted once. A direction required "
            f"{rules.min_studies} or more independent samples in scope (or one of {rules.large_study:,} people, a "
            f"meta-analysis or a table), {rules.agreement:.0%} of the weight, and a Bayes factor of "
            f"{rules.bayes_factor:g}. A study that reported an effect without a sign neither supported nor opposed a "
            f"direction, and a null result required {rules.power:.0%} power."
        )


def _revision(run: Contents) -> Iterator[str]:
    settings = run.manifest.settings
    revise, realise = settings.revise, settings.realise
    if not run.parts[0].inquiries:
        return
    if not settings.refine:
        yield "The model was compared with the evidence, and was not retrained."
        return
    yield (
        f"Where the model departed from evidence with a confidence of {revise.confidence:g} or more, the smallest "
        "revision that met it was tried against a sham, which was retrained without it."
    )
    if user := settings.model.user:
        yield (
            "Revisions fine-tuned copies of the model." if user.fine_tune else "Revisions corrected the model's output."
        )
    if revise.defer_to_cohort:
        yield "A revision was deferred if the cohort's own association with age contradicted the evidence."
    if realise.gives_verdicts and run.manifest.format > 1:
        yield (
            "A revision counted as supported if held-out people, given site and motion where known, favoured it over "
            f"its opposite and showed any claimed effect (z > {realise.preference_z:g}). It was deferred if they "
            "favoured the opposite, and was "
            f"otherwise imposed only by evidence with a confidence of {realise.strong_evidence:g} or more."
        )
    if blended := any(each.probe and each.known.pattern for part in run.parts for each in part.records):
        yield (
            "A table of effects acted as a whole: the model's score was blended with the table's, by a share that "
            "held-out people chose, and only if the table's score itself tracked age in this cohort."
        )
    exceptions = not realise.paper and run.manifest.format > 1
    yield (
        f"Up to {counted(realise.portfolio, 'revision')} a loop were kept only if, on validation data, each closed "
        f"{realise.closure:.0%} or more of its distance to the evidence beyond the sham"
        + " (a whole table needed only to come nearer)" * blended
        + f", mean absolute error (MAE) rose by at most {realise.guardrail:.0%}"
        + " unless prediction within sites improved" * exceptions
        + f", and off-target drift was at most {realise.drift:g}"
        + " unless held-out people favoured the change" * (exceptions and realise.gives_verdicts)
        + "."
    )
    if run.reviewed:
        yield (
            f"The authors reviewed revisions before retraining, and vetoed "
            f"{counted(len(run.vetoed_revisions), 'revision')} and {counted(len(run.vetoed_papers), 'paper')}."
        )


def _result(run: Contents) -> Iterator[str]:
    if not run.scores:
        yield "The run has not finished."
        return
    yield from _outcome(run)
    result = run.scores["refined"]
    yield (
        f"{'Pooled over the test sets' if run.folds else 'In the test set'}, which no decision had seen, the mean "
        f"absolute error was {result.mae:.2f} years"
        + (
            f" (95% bootstrap interval over {run.resampled}: {interval(result.mae_interval)})."
            if result.mae_interval
            else "."
        )
    )
    for best in comparisons(run)[:1]:
        yield f"That of the strongest baseline ({phrases.MODELS[best.name].lower()}) was {best.scores.mae:.2f} years."
    for name, label in (("parent", "the model before refinement"), ("sham", "the sham")):
        if run.changed and (change := run.differences.get(name)):
            yield f"The paired difference from {label} was {change.mae:+z.2f} years ({interval(change.interval)})."


def _outcome(run: Contents) -> Iterator[str]:
    summaries, settings = [part.summary for part in run.parts if part.summary], run.manifest.settings
    if failed := [each for each in summaries if each.stop_reason == "no_signal"]:
        where = f"In {len(failed)} of the folds, the" if run.folds else "The"
        p = "" if run.folds else f" (permutation p = {failed[0].signal_p:.3g})"
        yield f"{where} model did no better than chance{p}, and was neither explained nor refined."
    elif not settings.loops:
        yield "No evidence was consulted, and the model was not refined."
    if not (settings.refine and any(each.loops for each in summaries)):
        return
    changes = [record for part in run.parts for record in part.changes]
    if run.folds and not changes:
        yield "No fold's model was changed."
    elif run.folds:
        yield (
            f"The folds' final models held {counted(len(changes), 'revision')} in all, of {len(change_lines(run))} "
            "kinds."
        )
    else:
        yield (
            f"After {counted(len(run.loops), 'loop')} (of at most {settings.loops}), the final model held "
            f"{counted(len(changes), 'revision')}."
        )
    if tags := Counter(filter(None, map(phrases.verdict_tag, changes))):
        told = [f"{counted(count, 'was', 'were')} {tag.lower()}" for tag, count in tags.items()]
        yield f"Of these, {listed(told)}."


def _gaps(run: Contents) -> Iterator[str]:
    if run.distorted:
        yield (
            "The brain-age gaps of this run are distorted at the youngest and oldest ages, and should not be reported."
        )
    if run.scans is None or run.gaps is None:
        return
    output = "the model's output" if run.manifest.settings.model.user else "a linear read-out of the model"
    yield f"The brain-age gap was {output} minus age, for people whom it was not fitted to."
    if len(used := run.scans["adjusted_for"].dropna()):
        names = [name.replace("mean_fd", "motion") for name in max(used, key=len).split()]
        yield (
            f"It was corrected for {listed(names)}{' where known' * (used.nunique() > 1)}, on out-of-sample "
            "predictions for "
            f"{run.gaps.controls} people{' of the control group' * bool(run.manifest.settings.split.controls)}, each "
            "left out of their own correction."
        )
    else:
        yield "It was not corrected, for want of controls."
    if isinstance(run.compared, tuple):
        result = run.compared.result
        yield f"Groups were compared by the regression {result.formula}. {result.method}"
        yield from (phrases.sentence(gaps.effect_sentence(result, each)[:-1]) for each in result.groups)
