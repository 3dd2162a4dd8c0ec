"""Revisions that a prior's bounds or a whole table ask for, judged on people whom no seed was fitted to."""

from functools import cache

import numpy as np
import pytest

from benchmarks.nine_kinds import outcome
from graph.studies.transfer import shuffled
from tests.small_model import knowledge, parent, revised, variable
from tools.analyses.catalogue import analysis_named, topics
from tools.analyses.pattern import whole_tables
from tools.realise.blend import best_share
from tools.realise.gate import gate, maintain
from tools.realise.portfolio import probed_constraint
from tools.realise.probe import probe
from tools.realise.retrain import retrain
from tools.records.admissible import Interval
from tools.records.knowledge import Size
from tools.revise.project import leave_to_tables
from tools.settings import RealiseSettings
from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import SimulationSettings
from tools.sources.answers import knowledge_from
from tools.sources.export import cohort_effects
from tools.sources.records import Sources
from tools.sources.tables import read_table

SETTINGS = RealiseSettings(budgets=(1.0,))
SALIENCE = ("salience", "salience")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """What another simulated cohort, with no artefact, says."""
    path = tmp_path_factory.mktemp("table") / "other.csv"
    cohort_effects(simulate_cohort(SimulationSettings(visits=1, effect=1.6, artefact=0), seed=1)).to_csv(
        path, index=False
    )
    return tuple(
        knowledge_from(Sources(tables=(read_table(path, "other"),)), topics(parent().data.atlas, [(18, 90)])).values()
    )


@cache
def whole(rows):
    (known,) = whole_tables(rows, parent().data.atlas)
    return probe(revised(variable("pattern"), known), parent(), SETTINGS)


def test_a_true_table_repairs_the_model_once(table):
    record = whole(table)
    new = [probed_constraint(record)]
    child = retrain(parent(), new, 1, 1)
    result = gate(parent(), child, new, [], SETTINGS)
    assert record.verdict == "supported" and result.passed and result.change.predictions.beyond_noise
    assert child.validation.mae < 0.95 * parent().validation.mae
    assert np.allclose(retrain(child, maintain(new, []), 1, 1).validation.predicted, child.validation.predicted)
    assert leave_to_tables([record], new)[0].outcome == "below_resolution"


def test_a_shuffled_table_changes_nothing(table):
    assert sum(whole(shuffled(table, seed)).is_open for seed in range(8)) <= 1


def test_a_table_reaches_beyond_its_band_only_if_it_clearly_helps(table, monkeypatch):
    true, useless = (whole(rows).allowed for rows in (table, shuffled(table, 0)))
    assert best_share(parent(), useless, (65, 90), 1.645)  # all are adults
    monkeypatch.setattr("tools.realise.blend.band_of", lambda ages: ages)
    assert best_share(parent(), true, (65, 90), 1.645)
    assert best_share(parent(), useless, (65, 90), 1.645) is None


def test_a_tables_rows_act_singly_only_if_they_are_few(table):
    subject = variable("signed_response", ("frontoparietal", "salience"))
    row = revised(subject, knowledge(subject, "decrease").model_copy(update={"basis": ("table",)}))
    row = row.having(knowledge=row.known.model_copy(update={"topic": whole(table).known.topic}))
    assert leave_to_tables([whole(table), row], [])[1].outcome == "joined" and leave_to_tables([row], [])[0].is_open
    assert not list(whole_tables([known for known in table if known.size][:9], parent().data.atlas))


def test_a_size_bounds_the_association_within_a_factor_of_two():
    known, sized = knowledge(variable("association", SALIENCE), "decrease"), analysis_named("association").sized
    assert sized(known.model_copy(update={"bounds": (-0.4, -0.2)}), (50, 80)) == Interval(low=-0.8, high=-0.1)
    row = known.model_copy(update={"basis": ("table",), "size": Size(effect=-2, se=0, ages=(50, 80))})
    assert sized(row, (50, 80)) == Interval(low=-1, high=-0.25)  # two SDs over even ages are r = 0.5


@pytest.mark.parametrize(("kind", "people"), [("site_reliance", 400), ("motion_reliance", 600)])
def test_a_prior_against_a_confound_lowers_the_reliance_on_the_test_split(kind, people):
    found = outcome(kind, 100, {"simulation": {"people": people}})
    was, now = found.statistics
    assert found.record.outcome == "promoted" and now < was - 0.1


def test_a_prior_against_motion_changes_nothing_where_motion_says_nothing_of_age():
    found = outcome("motion_reliance", 100, {"simulation": {"people": 600, "restless": 0}})
    assert found.verdict == "consistent" and found.after.mae == found.before.mae


def test_a_bound_on_the_slope_is_promoted_and_holds_on_the_test_split():
    found = outcome("slope_error", 100, {"simulation": {"people": 400}})
    was, now = found.statistics
    assert found.record.outcome == "promoted" and was + 0.015 < now < 0
