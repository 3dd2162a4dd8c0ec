"""What chance gives: models of disjoint people and of shuffled ages, shuffled evidence, and revisions with none."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from model.cohort.splits import linked
from model.scans import Scans
from model.training.parent import fit_parent
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.catalogue import analysis_named
from tools.analyses.pattern import adjusted_for_pattern
from tools.explain.reliability import summarise
from tools.realise.development import DevelopmentData, TrainedModel
from tools.records.knowledge import KnowledgeRecord, Topic
from tools.records.revision import LoopRecord, record_id
from tools.records.summary import Agreement
from tools.revise.align import align_on
from tools.settings import ReviseSettings

FEWEST_IN_A_HALF = 10
FEWEST_FAMILIES = 5
SHUFFLES = 999


def halves_of(first: DevelopmentData, second: DevelopmentData) -> list[np.ndarray]:
    """The rows of two halves of the training split, of like ages, that share no person or family. None if too small.

    One is for the discovery seeds, and the other for the confirmation seeds.
    """
    groups = linked(first.training.table)
    by_age = pd.Series(first.training.ages).groupby(groups).mean().rank(method="first").to_numpy(int) - 1
    swapped = np.random.default_rng([first.seed, 2]).integers(2, size=len(by_age))[by_age // 2]
    side = ((by_age + swapped) % 2)[groups]
    halves, seeds = [np.flatnonzero(side == number) for number in (0, 1)], len(first.origin.seeds)
    masks = [data.training.unseen(seeds)[:, rows] for data, rows in zip((first, second), halves, strict=True)]
    enough = len(by_age) >= 2 * FEWEST_IN_A_HALF and all(mask.any(1).all() and (~mask).any(1).all() for mask in masks)
    return halves if enough else []


def refitted(data: DevelopmentData, training: Scans) -> TrainedModel:
    origin = fit_parent(training, data.origin.seeds, data.origin.settings, whole=data.origin)
    return TrainedModel(origin, replace(data, training=training, origin=origin))


def with_shuffled_ages(scans: Scans, seed: int) -> Scans:
    return replace(scans, table=scans.table.assign(age=np.random.default_rng([seed, 3]).permutation(scans.ages)))


def pattern_agreement(applied: AppliedModel, knowledge: Iterable[KnowledgeRecord], seed: int) -> Agreement | None:
    """The correlation of the model's out-of-fold pattern with the evidence, in the age band that has most people.

    Families overlap and move together, which shuffled evidence ignores. So the predictions are also shuffled among
    the people, and the harder of the two tests counts.
    """
    scans, bands = applied.scans, _effects_by_band(knowledge, applied)
    if not bands:
        return None
    ages = max(bands, key=lambda band: len(scans.within(band)))
    rows = scans.within(ages)
    if np.isfinite(applied.out_of_fold[rows]).sum() < FEWEST_IN_A_HALF:
        return None
    predicted, means = adjusted_for_pattern(applied, applied.out_of_fold, rows)
    effects, means = np.array(list(bands[ages].values())), means[:, list(bands[ages])]
    generator = np.random.default_rng([seed, 4])

    def shuffles(values: np.ndarray) -> np.ndarray:
        return generator.permuted(np.tile(values, (SHUFFLES, 1)), axis=1)

    def agreement(patterns: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        first, second = (each - each.mean(-1, keepdims=True) for each in (patterns, evidence))
        return (first * second).sum(-1) / (np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)).clip(1e-12)

    r = float(agreement(predicted @ means, effects))
    nulls = np.array([agreement(predicted @ means, shuffles(effects)), agreement(shuffles(predicted) @ means, effects)])
    return Agreement(
        r=round(r, 4),
        families=len(effects),
        chance=round(np.quantile(nulls, 0.95, axis=1).max(), 4),
        p=((nulls >= r - 1e-12).sum(1).max() + 1) / (SHUFFLES + 1),
    )


def _effects_by_band(
    knowledge: Iterable[KnowledgeRecord], applied: AppliedModel
) -> dict[tuple[float, float], dict[int, float]]:
    """For each family, by its number: the change a year where tables give enough of them, and otherwise the sign."""
    numbers, bands = applied.atlas.family_numbers, {}
    records = [known for known in knowledge if (known.topic.a, known.topic.b) in numbers]
    for ages in dict.fromkeys(known.topic.ages for known in records):
        own = {numbers[known.topic.a or "", known.topic.b]: known for known in records if known.topic.ages == ages}
        sizes = {number: known.size.effect / known.size.years for number, known in own.items() if known.size}
        signs = {
            number: {"increase": 1.0, "decrease": -1.0, None: 0.0}[known.direction]
            for number, known in own.items()
            if known.status in ("directional", "null")
        }
        effects = sizes if len(sizes) >= len(signs) else signs
        if len(effects) >= FEWEST_FAMILIES and len(set(effects.values())) > 1:
            bands[ages] = effects
    return bands


def baseless_reversals(parent: TrainedModel, count: int, settings: ReviseSettings) -> Iterator[LoopRecord]:
    """Compiled revisions that reverse the response to a random family, with no evidence. Networks are taken first."""
    analysis, applied, atlas = analysis_named("signed_response"), parent.training, parent.data.atlas
    families = [family for family in atlas.family_variables(analysis.name) if family.level != "system"]
    drawn = [families[number] for number in np.random.default_rng([parent.data.seed, 5]).permutation(len(families))]
    for variable in sorted(drawn, key=lambda family: family.level != "network")[:count]:
        explanation = summarise(analysis, analysis.operator(applied, variable, ALL_AGES))
        knowledge = KnowledgeRecord(
            topic=Topic(a=variable.a, b=variable.b, ages=atlas.ages),
            question="",
            status="directional",
            direction="decrease" if explanation and explanation.relation[0] > 0 else "increase",
            reason="There is no evidence.",
        )
        record = LoopRecord(id=record_id(variable, 0), loop=0, variable=variable, explanation=explanation)
        record = align_on(record.having(knowledge=knowledge), atlas.ages, (), applied, applied, settings)
        if record.is_open:
            admissible = analysis.admissible(knowledge, settings.margin * record.aligned.scale)
            yield record.having(admissible=admissible, confidence=1.0)  # so that it is trained at full strength
