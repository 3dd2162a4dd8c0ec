"""A small trained model, and records made by hand, for the tests of the deterministic tools."""

from functools import cache

from model.cohort.settings import SplitSettings
from model.cohort.splits import left_out_masks, split_cohort
from model.scans import Scans, mean_matrix
from model.settings import ModelSettings
from model.training.parent import fit_parent
from tools.analyses.applied import ALL_AGES
from tools.analyses.atlas import CohortAtlas
from tools.analyses.catalogue import analysis_named
from tools.anatomy.regions import understand_regions
from tools.explain.reliability import summarise
from tools.realise.development import DevelopmentData
from tools.records.knowledge import Evidence, EvidenceScope, KnowledgeRecord, Topic
from tools.records.revision import LoopRecord, record_id
from tools.revise.align import align
from tools.revise.compile import compile_knowledge
from tools.revise.project import project
from tools.settings import ReviseSettings
from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import SimulationSettings

SEEDS = (0, 1, 2)
SMALL = ModelSettings(seeds=3, heads=1, width=4, max_steps=20, graph_shares=(0.05,))
# The simulator's artefact makes the model respond upward here, where the planted truth is a decrease.
MISLED = ("frontoparietal", "salience")


@cache
def cohort_and_split():
    cohort = simulate_cohort(SimulationSettings(people=200, effect=1.6, artefact=0.5), seed=0)
    return cohort, split_cohort(cohort, SplitSettings(), seed=0)


def data_for(settings):
    cohort, split = cohort_and_split()
    own = cohort.take(split.train)
    training = Scans.of(own, mean_matrix(own), left_out_masks(own, SEEDS))
    atlas = CohortAtlas(understand_regions(cohort.regions.to_dict("records")), training)
    validation = Scans.of(cohort.take(split.validation), training.baseline)
    return DevelopmentData(atlas, training, validation, fit_parent(training, SEEDS, settings), batch=16, seed=0)


@cache
def parent():
    return data_for(SMALL).first


def variable(analysis, pair=(None, None)):
    found = analysis_named(analysis).variables(parent().training)
    return next(each for each in found if (each.a, each.b) == pair and each.edge is None)


def explained(subject, model=None):
    analysis = analysis_named(subject.analysis)
    explanation = summarise(analysis, analysis.operator((model or parent()).training, subject, ALL_AGES))
    sure = explanation.model_copy(update={"faithfulness": 1.0, "support": 1.0, "stability": 1.0})
    return LoopRecord(id=record_id(subject, 1), loop=1, variable=subject, explanation=sure)


def knowledge(subject, answer, measure=None, confidence=0.8, **scope):
    """`answer` is a direction or a status."""
    measure = measure or analysis_named(subject.analysis).measure
    signed, ages = answer in ("increase", "decrease"), parent().data.atlas.ages
    stated = {"relevant": "unspecified"}.get(answer, answer)
    return KnowledgeRecord(
        topic=Topic(measure=measure, a=subject.a, b=subject.b, ages=ages),
        question="Invented for a test?",
        status="directional" if signed else answer,
        direction=answer if signed else None,
        confidence=confidence,
        reason="Invented for a test.",
        scope=EvidenceScope(**{"ages": ages, "designs": ("cross-sectional", "longitudinal")} | scope),
        evidence=(Evidence(pmid="demo:1", quote="Invented.", title="", measure=measure, direction=stated, ages=ages),),
    )


def revised(subject, known, model=None, **settings):
    """The record after align, compile and project."""
    settings, model = ReviseSettings(**settings), model or parent()
    record = align(explained(subject, model).having(knowledge=known), model.training, model.training, settings)
    record = compile_knowledge(record, settings) if record.is_open else record
    return project(record, settings) if record.is_open else record


def misled_revision(model=None):
    subject = variable("signed_response", MISLED)
    return revised(subject, knowledge(subject, "decrease"), model)
