"""What every analysis must do."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tools.analyses
from model.predictors.protocol import Output
from tests.small_model import SEEDS, cohort_and_split, parent
from tools.analyses.applied import ALL_AGES, AppliedModel
from tools.analyses.catalogue import CATALOGUE, Entry, all_analyses, analysis_named, availability, topics, unmet_need
from tools.explain.discover import measure_all
from tools.explain.reliability import summarise
from tools.records.knowledge import Topic


@pytest.mark.parametrize("name", CATALOGUE)
def test_an_analysis_measures_aggregates_and_checks(name):
    analysis, applied = analysis_named(name), parent().training
    variables = analysis.variables(applied)
    assert unmet_need(analysis, applied) is None
    assert len({each.id for each in variables}) == len(variables) > 0
    assert {analysis.topic(each, applied.atlas.ages) for each in variables} <= {
        None,
        Topic(ages=applied.atlas.ages),  # which whole tables answer
        *topics(applied.atlas, [applied.atlas.ages]),
    }
    for variable in {variables[0], variables[-1]}:
        values = analysis.operator(applied, variable, ALL_AGES)
        assert values.ndim == 2 and len(values) == len(SEEDS) and np.isfinite(values).all()
        relation = np.array(summarise(analysis, values).relation)
        assert 0 <= analysis.faithfulness(applied, variable, relation) <= 1
        assert analysis.discrepancy(relation, relation) == 0 < analysis.discrepancy(values[0], values[1])
        for build in analysis.surrogates.values():
            value = build(applied, variable, applied.atlas.ages)(parent().network.clone().requires_grad_())
            assert value.shape == values.shape and value.requires_grad and value.isfinite().all()


def test_all_five_families_and_nine_targets_are_there():
    assert len({analysis.family for analysis in all_analyses()}) == 5
    assert sum(analysis.tracked and bool(analysis.surrogates) for analysis in all_analyses()) == 9


def test_a_cohort_without_repeat_visits_cannot_support_the_longitudinal_analyses():
    cohort, _ = cohort_and_split()
    lacking = availability(cohort.take(np.unique(cohort.subjects, return_index=True)[1]))
    assert "repeat visits" in lacking["temporal_direction"] and "repeat visits" in lacking["closer_fraction"]
    assert lacking["signed_response"] is lacking["age_distance"] is None
    assert not any(availability(cohort).values())


def test_a_predictor_without_latents_or_weights_cannot_support_theirs():
    class Bare:
        seeds, outputs = SEEDS, staticmethod(lambda matrices: Output(matrices.sum((1, 2))[None], None))

    applied = AppliedModel(Bare(), parent().data.training, parent().data.atlas)
    assert "latent" in unmet_need(analysis_named("age_distance"), applied)
    assert "randomise" in unmet_need(analysis_named("saliency_sign"), applied)


NEW_ANALYSIS = """
from tools.analyses.prediction_behaviour import PredictionAnalysis

class MeanGap(PredictionAnalysis):
    title = "Mean gap"

    def statistic(self, outputs):
        return (outputs.predicted - outputs.people.ages).mean()[None]
"""


def test_a_new_analysis_is_one_file_and_one_line(tmp_path, monkeypatch):
    (tmp_path / "mean_gap.py").write_text(NEW_ANALYSIS)
    monkeypatch.setattr("tools.analyses.__path__", [*tools.analyses.__path__, str(tmp_path)])
    monkeypatch.setitem(CATALOGUE, "mean_gap", Entry("mean_gap.MeanGap"))
    (record,) = measure_all(parent().training, 1, lambda variable: variable.analysis == "mean_gap")
    assert abs(record.explained.relation[0]) < 0.5
    assert availability(cohort_and_split()[0])["mean_gap"] is None


def test_the_list_can_be_read_without_pytorch():
    code = "import sys, tools.analyses.catalogue; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(tools.__file__).parents[1]).returncode == 0
