import numpy as np
import pytest

from tools.literature.combine import combine
from tools.literature.scope import BANDS
from tools.records.knowledge import Evidence, Topic
from tools.sources.population import Population, people_covered

CHILDREN, ADULTS = BANDS
YOUNG = np.r_[np.linspace(6, 17.9, 300), np.linspace(18, 35, 100)]


def population(ages):
    return Population(ages=np.array(ages), subjects=np.arange(len(ages)), fewest=10)


def answer(people, b="visual", ages=(20, 80), **fields):
    topic = Topic(a="visual", b=b, ages=ADULTS)
    found = [
        Evidence(pmid=f"demo:{k}", quote="", title="", direction="decrease", ages=ages, n=200, **fields)
        for k in range(3)
    ]
    return combine(topic, "?", [people.marked(topic, item) for item in found])


@pytest.mark.parametrize("old", [0, 1, 5, 9])
def test_a_few_old_people_do_not_bring_in_the_literature_on_ageing(old):
    people = population([*YOUNG, *np.linspace(56, 80, old)])
    assert people.bands == [CHILDREN, ADULTS] and answer(people).out_of_scope
    assert answer(people, ages=(18, 40)).direction == "decrease"


def test_each_older_person_adds_one_to_those_whom_ageing_evidence_covers():
    for old in (9, 10, 11):
        ages = np.r_[YOUNG, np.linspace(56, 80, old)]
        assert people_covered(ages, np.arange(len(ages)), (20, 80)) == old
    assert answer(population(ages)).direction == "decrease"


def test_people_of_one_age_at_the_edge_of_a_band_show_no_change_in_it():
    ages = np.r_[np.full(40, 17.5), np.linspace(18.5, 60, 300)]
    assert people_covered(ages, np.arange(len(ages)), (8, 18)) == 0


def test_global_signal_regression_and_method_bear_on_scope():
    ours = Population(gsr=False)
    assert answer(ours, None, gsr=True).out_of_scope
    assert answer(ours, None, gsr=False).scope and answer(Population(), None, gsr=True).scope
    for unlike in (answer(ours, gsr=True), answer(ours, method="ica")):
        assert unlike.status == "insufficient" and all(item.differs for item in unlike.evidence)
    assert answer(Population(method="partial_correlation"), method="partial_correlation").scope
