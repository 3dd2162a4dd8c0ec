from contextlib import closing

from tests.servers.papers import paper
from tools.literature.embedding import embed_passages, embed_question
from tools.literature.index import PassageIndex, _client

ABOUT = "insula functional connectivity, age and aging"
FILLER = " ".join(f"Padding number {number} says little." for number in range(12))
PAPERS = {f"k{n}": paper(n, f"{FILLER} Outcome{n % 7} was seen{' in the insula' * (n % 5 == 0)}.") for n in range(60)}
PAPERS["late"] = paper(99, f"{FILLER * 8} Functional connectivity of the insula fell with age.")


def test_the_ranking_is_exact_and_sees_the_end_of_an_abstract():
    def exact(key):
        score = (embed_passages(PAPERS[key]) @ embed_question(ABOUT).astype(float)).max()
        return -round(float(score), 6), PAPERS[key].pmid

    expected = sorted(PAPERS, key=exact)[:5]
    assert expected[0] == "late"
    with closing(PassageIndex()) as index:
        assert index.rank(ABOUT, PAPERS, 5) == expected


def test_two_indexes_keep_apart_and_telemetry_is_off():
    with closing(PassageIndex()) as first:
        best = first.rank(ABOUT, PAPERS, 5)
        with closing(PassageIndex()) as second:
            assert second.rank(ABOUT, PAPERS | {"late": PAPERS["k1"]}, 1) != ["late"]
        assert first.rank(ABOUT, PAPERS, 5) == best
        assert not _client().get_settings().anonymized_telemetry


def test_more_passages_than_one_batch(monkeypatch):
    with closing(PassageIndex()) as index:
        monkeypatch.setattr(_client(), "get_max_batch_size", lambda: 100)
        assert index.rank(ABOUT, PAPERS, 1) == ["late"]
        assert index._collection.count() == sum(len(embed_passages(each)) for each in PAPERS.values())
