"""Simulated literatures with a known truth. Each study is drawn as data, and shares no code with the weighing."""

import numpy as np
import pytest
from scipy.special import stdtrit

from tools.literature.combine import combine
from tools.records.knowledge import Evidence, Topic

TOPIC = Topic(a="visual", b="visual", ages=(18, 90))
USUAL = {"no_effect": 0.4, "effects": (0.1, 0.4), "nulls_published": 0.3, "analyses": 1, "precision": 0.8, "n": 60}
WORLDS = {
    "usual": {},
    "a careful reader": {"precision": 0.95},
    "strong bias": {"nulls_published": 0.1},
    "the best of three analyses": {"analyses": 3},
    "mostly nulls": {"no_effect": 0.6},
    "small effects": {"effects": (0.05, 0.25)},
    "small studies": {"n": 25},
    "large studies": {"n": 200},
}
OVERCONFIDENT = pytest.mark.xfail(reason="a known limit, which docs/evidence.md gives")


def study(rng, number, effect, world):
    """The first result to be published."""
    while True:
        n = int(np.clip(world["n"] * rng.lognormal(0, 1.1), 10, 40_000))
        own = effect * rng.normal(1, 0.3)
        t = max(own * n**0.5 + rng.standard_t(n - 2, world["analyses"]), key=abs)
        way = "null" if abs(t) < stdtrit(n - 2, 0.975) else "increase" if t > 0 else "decrease"
        if way != "null" or rng.random() < world["nulls_published"]:
            break
    if rng.random() > world["precision"]:
        way = rng.choice(["increase", "decrease", "null"], p=[0.45, 0.45, 0.1])
    elif way != "null" and rng.random() < 0.1:
        way = "unspecified"
    stated = n if rng.random() < 0.85 else None
    return Evidence(
        pmid=f"demo:{number}", quote="", title="", direction=way, ages=(18, 90), n=stated, precision=world["precision"]
    )


def verdicts(world, questions, shuffled=False):
    """Each settled record's confidence, and whether it is right."""
    rng, world, found = np.random.default_rng(0), USUAL | world, []

    def truth():
        return (rng.random() > world["no_effect"]) * rng.choice([-1, 1]) * rng.uniform(*world["effects"])

    for _ in range(questions):
        effect = truth()
        record = combine(TOPIC, "?", [study(rng, k, effect, world) for k in range(1 + rng.geometric(0.35))])
        effect = truth() if shuffled else effect
        right = {"increase": effect > 0, "decrease": effect < 0, "null": effect == 0, "relevant": effect != 0}
        if record.scope:
            found.append((record.confidence, right[record.direction or record.status]))
    return np.array(found).T


def right_near(level, confidence, right):
    return right[np.abs(confidence - level) <= 0.05].mean()


def test_confidence_is_the_chance_of_being_right():
    confidence, right = verdicts({}, 2500)
    assert 0.7 <= right_near(0.8, confidence, right) <= 0.9
    assert right_near(0.95, confidence, right) > 0.9
    assert right_near(0.8, *verdicts({}, 600, shuffled=True)) < 0.55


@pytest.mark.slow
@pytest.mark.parametrize(
    "world", [pytest.param(name, marks=[OVERCONFIDENT] * (name == "strong bias")) for name in WORLDS]
)
def test_confidence_holds_in_literatures_unlike_the_one_assumed(world):
    confidence, right = verdicts(WORLDS[world], 5000)
    print(world, len(right), {level: round(right_near(level, confidence, right), 2) for level in (0.7, 0.8, 0.9, 0.95)})
    assert 0.7 <= right_near(0.8, confidence, right) <= 0.9
