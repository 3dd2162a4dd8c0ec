from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from tools.anatomy.families import families, family_edges, system_families
from tools.anatomy.regions import Region

REGIONS = (
    Region(name="0", term="precuneus", side="left", network="default_mode"),
    Region(name="1", term="precuneus", side="left", network="default_mode"),
    Region(name="2", term="precuneus", side="right", network="default_mode"),
    Region(name="3", term="insula", side="left", network="salience", network_inferred=True),
    Region(name="4"),
)


def test_each_kind_of_family_has_its_edges():
    assert family_edges(REGIONS, "default_mode", "default_mode") == ((0, 1), (0, 2), (1, 2))
    assert family_edges(REGIONS, "precuneus", "precuneus") == ((0, 2), (1, 2))
    assert family_edges(REGIONS, "salience", "parietal") == ((0, 3), (1, 3), (2, 3))
    assert family_edges(REGIONS, "insula", None) == ((0, 3), (1, 3), (2, 3), (3, 4))
    assert family_edges(REGIONS, "insula", "insula") == family_edges(REGIONS, "insula", "thalamus") == ()


def test_families_are_sorted_and_marked():
    found = {(family.a, family.b): (family.level, family.inferred) for family in families(REGIONS)}
    assert list(found) == sorted(found, key=lambda pair: (pair[0], pair[1] or ""))
    assert found["default_mode", "default_mode"] == ("network", False)
    assert found["default_mode", "salience"] == ("network", True)
    assert found["default_mode", "insula"] == ("family", False)
    assert found["salience", None] == ("hub", True)
    assert not {("parietal", "precuneus"), ("insula", "insula"), ("salience", "default_mode")} & set(found)


@given(
    st.lists(
        st.builds(
            Region,
            name=st.just(""),
            term=st.sampled_from([None, "caudate", "striatum", "insula"]),
            side=st.sampled_from([None, "left", "right"]),
            network=st.sampled_from([None, "salience", "visual"]),
        ),
        max_size=9,
    )
)
def test_families_match_their_definition_edge_by_edge(regions):
    def joins(a, b, first, second):
        if b is None:
            return a in first.terms and a not in second.terms
        across = (first.side, second.side) == ("left", "right")
        return a in first.terms and b in second.terms and (a != b or a in {"salience", "visual"} or across)

    terms = ["caudate", "insula", "salience", "striatum", "visual"]
    expected = {}
    for a, b in [*combinations(terms, 2), *((a, a) for a in terms), *((a, None) for a in terms)]:
        edges = [
            [i, j]
            for (i, first), (j, second) in combinations(enumerate(regions), 2)
            if joins(a, b, first, second) or joins(a, b, second, first)
        ]
        if edges and (a, b) != ("caudate", "striatum"):
            expected[a, b] = edges
    assert {(family.a, family.b): family.edges.tolist() for family in families(regions)} == expected


def test_networks_in_general_are_the_edges_within_and_between_all_networks():
    networks = ["visual", "visual", "salience", None, "salience"]
    regions = [Region(name=str(number), network=network) for number, network in enumerate(networks)]
    between, segregation, within = system_families(regions)
    assert within.edges.tolist() == [[0, 1], [2, 4]]
    assert between.edges.tolist() == segregation.edges[segregation.against].tolist() == [[0, 2], [0, 4], [1, 2], [1, 4]]
    assert not system_families(regions[:2])
