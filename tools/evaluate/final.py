"""The eight metrics of appendix E. The test split is used here, once the whole trajectory is fixed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from model.predictors.protocol import Predictor
from model.scans import Scans
from tools.analyses.applied import AppliedModel
from tools.evaluate.accuracy import accuracy, paired_difference, with_metrics
from tools.evaluate.alignment import EvidenceMap
from tools.evaluate.chance import pattern_agreement
from tools.evaluate.change import Behaviour, drift, drift_distances, natural_thresholds, progress
from tools.evaluate.explanations import attributed, claims_of, with_alignment, with_reliability
from tools.evaluate.targets import Target, closures, promoted_targets, table_7_targets, what_changed
from tools.realise.development import DevelopmentData
from tools.records.admissible import Proportional
from tools.records.knowledge import KnowledgeRecord
from tools.records.revision import Constraint, LoopRecord
from tools.records.summary import Evaluation, Scores


class SeedGroups(NamedTuple):
    """One model: the seeds that the loop looked at, and the seeds that only followed its decisions."""

    discovery: Predictor
    confirmation: Predictor


def evaluate(
    models: Mapping[str, SeedGroups],
    data: DevelopmentData,
    test: Scans,
    evidence: EvidenceMap | None,
    constraints: Sequence[Constraint],
    first_records: Sequence[LoopRecord],
    simple: Mapping[str, np.ndarray],
    by_site: bool,
    halves: Mapping[str, SeedGroups] | None,
    knowledge: Sequence[KnowledgeRecord],
) -> Evaluation:
    """`models` holds `parent`, `sham` and `refined`, which are one model where nothing was promoted.

    `simple` has the predictions of other models, 1 x scans. With `by_site`, intervals hold for other sites.
    `halves` holds the models, and `shuffled`, as fitted to two disjoint halves of the people: one half makes the claims
    and the other confirms them. None asks for the paper's metrics, whose two groups of seeds share their people.
    """
    targeted = data.atlas.mask([constraint.variable for constraint in constraints])
    targeted |= any(isinstance(constraint.admissible, Proportional) for constraint in constraints)
    applied = {groups: AppliedModel(groups.discovery, test, data.atlas) for groups in models.values()}
    own = {}
    for name, groups in models.items():
        if groups not in own:
            checked = groups if halves is None else halves.get(name)
            found = model_scores(
                groups.discovery, checked, data.validation, test, evidence, targeted, data.seed, by_site
            )
            agreement = pattern_agreement(data.held_out(groups.discovery), knowledge, data.seed)
            own[groups] = found.model_copy(update={"pattern_agreement": agreement})
    predicted = dict(simple) | {name: applied[groups].predicted for name, groups in models.items()}

    scores = {name: accuracy(values, test.table, data.seed, by_site) for name, values in simple.items()}
    scores["parent"], parent = own[models["parent"]], applied[models["parent"]]
    if halves and (shuffled := halves.get("shuffled")):
        floor = _with_reliability(Scores(mae=np.nan), shuffled, data.validation, test)
        floors = {"confirmation_floor": floor.confirmation, "faithfulness_floor": floor.faithfulness}
        scores["parent"] = own[models["parent"]] = scores["parent"].model_copy(update=floors)
    targets = {
        "progress": promoted_targets(constraints),
        "progress_all_targets": table_7_targets(first_records, data.first.training) if constraints else [],
    }
    for name in ("sham", "refined"):
        scores[name] = with_change(own[models[name]], parent, applied[models[name]], targets, targeted, halves is None)
    return Evaluation(
        test=scores,
        change=what_changed(parent, applied[models["refined"]]) if constraints else None,
        refined_minus={
            name: paired_difference(predicted["refined"], predicted[name], test.table, data.seed, by_site)
            for name in predicted
            if name not in ("refined", "brain_age")
        },
        test_subjects=len(set(test.subjects)),
        test_scans=len(test),
        circular=bool(targeted.any()),
    )


def model_scores(
    predictor: Predictor,
    checked: SeedGroups | None,
    validation: Scans,
    test: Scans,
    evidence: EvidenceMap | None,
    targeted: np.ndarray,
    seed: int,
    by_site: bool = False,
) -> Scores:
    """The six metrics that need no parent. Confirmation and Faithfulness are those of `checked`."""
    scores = accuracy(predictor.predict(test.matrices).double().cpu().numpy(), test.table, seed, by_site)
    scores = _with_reliability(scores, checked, validation, test) if checked else scores
    if evidence is None:
        return scores
    return with_alignment(scores, attributed(predictor, test).importance, evidence, targeted)


def _with_reliability(scores: Scores, groups: SeedGroups, validation: Scans, test: Scans) -> Scores:
    return with_reliability(scores, claims_of(groups.discovery, validation), groups.confirmation, test)


def with_change(
    scores: Scores,
    parent: AppliedModel,
    revised: AppliedModel,
    targets: Mapping[str, Sequence[Sequence[Target]]],
    targeted: np.ndarray,
    paper: bool,
) -> Scores:
    """Progress and Drift (E.4). They are undefined where there was no transition."""
    if revised.predictor is parent.predictor and not targets["progress"]:  # a closed form is its own sham
        return scores
    for name, groups in targets.items():
        closed = closures(groups, parent, revised, paper)
        scores = with_metrics(scores, {name: progress(closed)}, {name: closed.shape[1]})
    if parent.resampled:  # its seeds are one model, so they set no threshold for drift
        return scores
    before, after = (Behaviour(s.predicted, attributed(s.predictor, s.scans).importance) for s in (parent, revised))
    distances = drift_distances(before, after, parent.scans.table, targeted)
    moved = drift(distances, natural_thresholds(before, parent.scans.table, targeted))
    return with_metrics(scores, {"drift": moved}, {"drift": len(distances)})
