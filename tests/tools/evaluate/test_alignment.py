import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.small_model import parent
from tools.evaluate.alignment import aea, claim_support, evidence_map, evidence_scores
from tools.records.knowledge import Evidence, KnowledgeRecord, Topic

FALLING = np.array([[4.0, 3.0, 2.0, 1.0]])  # masses 0.4 to 0.1, and K = 2
SECOND = 1 / np.log2(3)


@pytest.mark.parametrize("step", [1, -1])
def test_each_paper_counts_once_an_edge_at_its_finest_scope(step):
    sources = [
        ("demo:1", np.array([0, 1, 2]), False, True),
        ("demo:1", np.array([0, 1]), False, True),
        ("demo:1", np.array([0]), True, True),
        ("demo:1", np.array([2]), True, False),
        ("demo:2", np.array([3]), False, False),
        ("demo:3", np.array([3]), False, True),
        *[(f"demo:{n}", np.array([4]), True, True) for n in (4, 5, 6)],
    ]
    scores, supported = evidence_scores(6, sources[::step])
    assert scores.tolist() == [0.5, 0.25, -0.5, 0, 1, 0]
    assert supported.tolist() == [True, True, False, True, True, False]


def test_claim_support_counts_edges_in_four_seeds_top_sets():
    importance = np.tile(np.arange(10.0, 0, -1), (5, 1))  # the top 30% is edges 0, 1 and 2
    importance[0, 1] = importance[1:3, 2] = 0.1
    assert claim_support(importance, np.isin(np.arange(10), [1, 2, 3])) == (1, 2)


def test_unused_edges_are_not_claims():
    assert claim_support(np.tile(np.eye(10)[9], (5, 1)), np.ones(10, dtype=bool)) == (1, 1)


def test_aea_worked_case():
    mass = (0.4 - 0.2) / (0.55 - 0.2)
    rank = SECOND / (1 + 0.5 * SECOND)
    assert aea(FALLING, np.array([0, 1, 0.5, 0])) == pytest.approx([(mass + rank) / 2])


def test_aea_with_opposing_evidence():
    mass = (0.25 + 0.1) / (0.35 + 0.1)
    rank = (1 * 1 + 0.5 * (1 - SECOND)) / 1.5
    assert aea(FALLING, np.array([1, -0.5, 0, 0])) == pytest.approx([(mass + rank) / 2])


def test_aea_is_undefined_without_evidence_or_attribution():
    assert aea(FALLING, np.zeros(4)) is None
    assert aea(np.zeros((1, 4)), np.array([1.0, 0, 0, 0])) is None


@given(st.integers(0, 10_000))
def test_aea_is_bounded_and_ignores_the_order_of_tied_edges(seed):
    rng = np.random.default_rng(seed)
    importance, scores = rng.integers(0, 4, (3, 30)), rng.integers(-4, 5, 30) / 4
    order = rng.permutation(30)
    value = aea(importance, scores)
    assert ((value >= 0) & (value <= 1)).all()
    assert aea(importance[:, order], scores[order]) == pytest.approx(value)


def test_a_tables_row_that_settles_nothing_is_no_evidence_against_its_edges():
    topic = Topic(a="default_mode", b="default_mode", ages=(18, 90))
    row = Evidence(pmid="table:invented", kind="table", quote="", title="", direction="null", ages=topic.ages)
    known = KnowledgeRecord(topic=topic, question="", status="insufficient", reason="", evidence=(row,))
    assert evidence_map([known], parent().data.atlas) is None
    assert evidence_map([known.model_copy(update={"status": "null"})], parent().data.atlas).scores.min() < 0
