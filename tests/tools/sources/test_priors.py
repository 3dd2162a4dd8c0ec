import pytest

from model.errors import InputError
from tools.sources.priors import read_priors

WITHIN = 'a = "DMN"\nb = "DMN"\n'


@pytest.fixture
def read(tmp_path):
    def read(*claims):
        (tmp_path / "p.toml").write_text("".join(f'[[prior]]\nreason = "Why."\n{claim}\n' for claim in claims))
        return read_priors(tmp_path / "p.toml")

    return read


@pytest.mark.parametrize(
    ("claim", "direction", "bounds"),
    [
        (WITHIN + 'direction = "decrease"', "decrease", None),
        (WITHIN + "high = -0.1", "decrease", (-1, -0.1)),
        (WITHIN + "bounds = [-0.05, 0.05]", "null", (-0.05, 0.05)),
        ('measure = "mean_change"\nbounds = [1, 1]', "increase", (1, 1)),
        ('measure = "individual_direction"\nlow = 0.7', "increase", (0.7, 1)),
    ],
)
def test_a_claim_has_a_direction_or_bounds(read, claim, direction, bounds):
    ((_, _, (_, item)),) = read(claim)
    assert (item.kind, item.direction, item.bounds, item.quote) == ("prior", direction, bounds, "Why.")


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        ([], r"under a line \[\[prior\]\]"),
        (["a = "], "cannot be read as TOML"),
        ([WITHIN], "a direction or bounds"),
        (['a = "DMN"\ndirection = "decrease"'], "the terms a and b"),
        (['a = "liver"\nb = "rest"\ndirection = "null"'], "got 'liver'"),
        (['a = "segregation"\nb = "DMN"\ndirection = "null"'], "about all networks"),
        ([WITHIN + 'dirction = "decrease"'], "dirction: expected only"),
        ([WITHIN + 'direction = "increase"\nbounds = [-0.5, -0.1]'], "mean decrease"),
        ([WITHIN + "bounds = [0.5, 0.1]"], "rising bounds"),
        ([WITHIN + "low = nan"], "finite"),
        ([WITHIN + 'direction = "null"\nages = [80, 50]'], "younger to older"),
        (['measure = "model_agreement"\nlow = 0.5'], "takes a direction"),
        ([WITHIN + 'direction = "null"', WITHIN + "low = 0.1\nages = [50, 80]"], "the same question"),
    ],
)
def test_a_faulty_claim_is_refused_with_its_cause(read, claims, message):
    with pytest.raises(InputError, match=message):
        read(*claims)
