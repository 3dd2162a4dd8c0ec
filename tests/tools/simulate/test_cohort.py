import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from model.cohort.cohort import visit_pairs
from model.cohort.settings import SplitSettings
from model.cohort.splits import split_cohort
from tools.anatomy.families import families, family_edges
from tools.anatomy.regions import understand_regions
from tools.simulate.atlas import atlas
from tools.simulate.cohort import simulate_cohort
from tools.simulate.settings import PRESETS, SimulationSettings
from tools.simulate.truth import CONFLICT, OMITTED, TRAPS, artefact_shifts, planted_truth

WITH_ARTEFACT = PRESETS["planted"]
REGIONS = understand_regions(atlas(40).to_dict("records"))


def edges(pair):
    return set(family_edges(REGIONS, *pair))


def strength(cohort, chosen):
    rows, columns = np.transpose(sorted(chosen))
    return cohort.matrices[:, rows, columns].mean(axis=1)


@pytest.fixture(scope="module")
def demo():
    return simulate_cohort(WITH_ARTEFACT, 0)


@pytest.mark.parametrize(
    "settings",
    [
        WITH_ARTEFACT,
        SimulationSettings(people=30, regions=81, visits=1, split_by_site=False),
        SimulationSettings(people=30, regions=150, scenario="conflict", artefact=2, effect=4),
    ],
)
def test_every_matrix_is_a_correlation_matrix(settings):
    cohort = simulate_cohort(settings, 1)
    matrices = cohort.matrices
    assert matrices.shape == (len(cohort), settings.regions, settings.regions) and matrices.dtype == np.float32
    assert np.array_equal(matrices, matrices.mT)
    assert (matrices.diagonal(axis1=1, axis2=2) == 1).all()
    assert np.linalg.eigvalsh(matrices.astype(float)).min() > 0
    assert cohort.regions["name"].is_unique
    assert ("split" in cohort.scans) == settings.split_by_site
    assert cohort.scans.groupby("subject").size().max() == settings.visits


def test_the_table_is_a_longitudinal_study_split_by_site(demo):
    scans = demo.scans
    assert demo.invented and "invented" in demo.notes[0]
    assert scans["age"].between(50, 84).all()
    assert len(visit_pairs(scans)[0]) == len(scans) - 400
    assert (scans.groupby("subject")[["sex", "site"]].nunique() == 1).all(axis=None)
    assert (scans.groupby("site")["split"].nunique() == 1).all()
    split = split_cohort(demo, SplitSettings(), 0)
    assert np.ptp([demo.ages[rows].mean() for rows in (split.train, split.validation, split.test)]) < 2


def test_the_seed_decides_everything(demo):
    again = simulate_cohort(WITH_ARTEFACT, 0)
    assert np.array_equal(again.matrices, demo.matrices) and again.scans.equals(demo.scans)
    assert not np.array_equal(simulate_cohort(WITH_ARTEFACT, 1).matrices[0], demo.matrices[0])


def test_a_scan_is_nearest_to_its_owners_next(demo):
    earlier, later = visit_pairs(demo.scans)
    vectors = (demo.matrices - demo.matrices.mean(axis=0)).reshape(len(demo), -1)
    similarity = vectors[earlier] @ vectors.T
    similarity[np.arange(len(earlier)), earlier] = -np.inf
    assert (demo.subjects[similarity.argmax(axis=1)] == demo.subjects[later]).mean() > 0.9


@pytest.mark.parametrize("scenario", ["demo", "conflict"])
def test_families_age_as_planted_and_nothing_else_does(scenario):
    cohort = simulate_cohort(SimulationSettings(people=3000, visits=1, artefact=0, effect=4, scenario=scenario), 2)
    truth = planted_truth(scenario)
    elsewhere = {(i, j) for j in range(40) for i in range(j)}.difference(*map(edges, truth))

    def trend(chosen):
        per_year = np.polyfit(cohort.ages, strength(cohort, chosen), 1)[0]
        return "null" if abs(per_year) < 4e-4 else "increase" if per_year > 0 else "decrease"

    assert {pair: trend(edges(pair)) for pair in truth} == truth
    assert {trend({edge}) for edge in sorted(elsewhere)[::25]} == {"null"}


@pytest.mark.parametrize("preset", ["demo", "omitted", "in_validation", "conflict"])
def test_the_twin_differs_by_a_site_shift_that_tracks_age_only_where_it_should(preset):
    settings = PRESETS[preset]
    cohort, twin = simulate_cohort(settings, 3), simulate_cohort(settings.twin(), 3)
    assert cohort.scans.equals(twin.scans)
    shifts = artefact_shifts(settings)
    differing = np.argwhere(np.triu((cohort.matrices != twin.matrices).any(axis=0)))
    assert set(map(tuple, differing.tolist())) == set().union(*map(edges, shifts))

    for pair, weight in shifts.items():
        shift = pd.Series(np.sign(weight) * (strength(cohort, edges(pair)) - strength(twin, edges(pair))))
        assert shift.groupby(cohort.scans["site"]).std().max() < 1e-6
        tracking = shift.groupby(cohort.scans["split"]).corr(cohort.scans["age"])
        assert tracking["train"] > 0.7 and abs(tracking["test"]) < 0.25
        assert tracking["validation"] > 0.6 if preset == "in_validation" else abs(tracking["validation"]) < 0.25


def test_the_artefact_opposes_the_truth_or_lies_where_there_is_none():
    truth, shifts = planted_truth("conflict"), artefact_shifts(PRESETS["conflict"])
    assert len(shifts) >= 6
    assert all(truth[pair] != ("increase" if weight > 0 else "decrease") for pair, weight in shifts.items())
    assert edges(CONFLICT[1]) < edges(CONFLICT[0])
    assert {truth[pair] for pair in CONFLICT} == {"increase", "decrease"}


def test_half_of_the_omitted_artefact_is_outside_every_reported_family():
    reported = set().union(*map(edges, planted_truth()))
    assert sorted(edges(pair).isdisjoint(reported) for pair in artefact_shifts(PRESETS["omitted"])) == [0, 0, 1, 1]


def test_the_family_of_unstated_direction_is_faint(demo):
    rows, columns = np.transpose(sorted(edges(("cerebellum", "striatum"))))
    spread = demo.matrices.std(axis=0)
    assert spread[rows, columns].max() < 0.85 * np.median(spread)


def test_every_pair_is_a_family_of_the_atlas():
    named = {(family.a, family.b) for family in families(REGIONS)}
    assert {*planted_truth("conflict"), *TRAPS.values(), *OMITTED.values()} <= named
    assert all(region.term and region.side for region in REGIONS)
    assert len(edges(TRAPS["network_for_edge"])) == 1


def test_an_atlas_too_small_for_the_truth_is_refused():
    with pytest.raises(ValidationError, match="regions"):
        SimulationSettings(regions=39)


def test_restless_people_move_more_with_age_and_motion_can_be_made_stronger(demo):
    cohort = simulate_cohort(SimulationSettings(motion=5, restless=0.2), 0)
    by_decade = [10 * np.polyfit(each.scans["age"], np.log(each.scans["mean_fd"]), 1)[0] for each in (demo, cohort)]
    by_motion = [np.polyfit(each.scans["mean_fd"], each.matrices.mean((1, 2)), 1)[0] for each in (demo, cohort)]
    assert by_decade == pytest.approx([0, 0.2], abs=0.05) and by_motion == pytest.approx([0.1, 0.5], abs=0.06)
