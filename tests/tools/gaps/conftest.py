import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def people():
    """Controls whose gap is curved in age, and goes with site, sex and motion. Its spread grows with age."""

    def draw(count=400, seed=0):
        rng = np.random.default_rng(seed)
        site = rng.integers(4, size=count)
        age, motion, male = rng.uniform(10, 50, count) + 10 * site, rng.uniform(0, 0.4, count), rng.random(count) < 0.5
        expected = 25 * np.log(age) - age + np.array([0, 5, -4, 2])[site] + 2 * male + 10 * motion
        table = {"age": age, "sex": np.where(male, "M", "F"), "site": np.array(list("abcd"))[site], "mean_fd": motion}
        gap = expected + rng.normal(0, 1 + age / 20)
        return pd.DataFrame({"subject": [f"{seed}-{n}" for n in range(count)], **table, "gap": gap})

    return draw
