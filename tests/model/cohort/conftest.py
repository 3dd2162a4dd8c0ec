import numpy as np
import pandas as pd
import pytest

from model.cohort.cohort import Cohort
from model.cohort.load import load_cohort
from model.cohort.settings import CohortSettings
from model.errors import InputError


class Study:
    """An invented study of 20 people and 6 regions, and a folder to write it to in any form."""

    def __init__(self, folder):
        rng = np.random.default_rng(0)
        self.folder = folder
        self.names = ["Insula_L", "Insula_R", "Precuneus_L", "Precuneus_R", "Thalamus_L", "Thalamus_R"]
        self.ids = [f"{number:03d}" for number in range(1, 21)]
        self.ages = 20.5 + 3 * np.arange(20)
        self.series = rng.normal(size=(20, 40, 6))
        self.series[:, :, 1] += 2 * self.series[:, :, 0]
        self.r = np.array([np.corrcoef(one.T) for one in self.series])
        self.later = np.array([np.corrcoef(one.T) for one in rng.normal(size=(20, 40, 6))])  # of a second visit
        self.r = (self.r + self.r.swapaxes(1, 2)) / 2
        self.r[:, range(6), range(6)] = 1
        with np.errstate(divide="ignore"):
            self.z = np.arctanh(self.r)

    def grow(self, people=60, regions=24, volumes=120, seed=0):
        """Large enough for statistics, with strong edges within three networks, as real scans have."""
        rng = np.random.default_rng(seed)
        self.names = [f"{'ABC'[place % 3]}{place // 6}_{'LR'[place // 3 % 2]}" for place in range(regions)]
        self.ids = [f"{number:03d}" for number in range(1, people + 1)]
        self.ages = rng.uniform(20, 80, people).round(1)
        shared = rng.normal(size=(people, volumes, 3))[:, :, np.arange(regions) % 3]
        self.series = shared * rng.uniform(0.3, 3, (people, 1, regions)) + rng.normal(size=shared.shape)
        self.r = np.array([np.corrcoef(one.T) for one in self.series])
        self.r = np.where(np.eye(regions), 1, (self.r + self.r.swapaxes(1, 2)) / 2)
        self.z = np.arctanh(self.r * (1 - np.eye(regions)))
        return self

    def rows(self, name="scans.csv", /, **columns):
        """A table of just these columns."""
        return self.write(name, pd.DataFrame(columns).to_csv(index=False, sep="\t" if name.endswith("tsv") else ","))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def table(self, name="scans.csv", **columns):
        frame = pd.DataFrame({"subject": self.ids, "age": self.ages} | columns)
        return self.write(name, frame.to_csv(index=False, sep="\t" if name.endswith("tsv") else ","))

    def labels(self, names=None):
        return self.write("regions.csv", "name\n" + "\n".join(names or self.names))

    def plain(self, matrices=None, **columns):
        self.table(**columns)
        self.labels()
        np.save(self.folder / "matrices.npy", self.r if matrices is None else matrices)
        return self

    def files(self, pattern, save, arrays=None, labels=True):
        self.table()
        if labels:
            self.labels()
        for subject, array in zip(self.ids, self.r if arrays is None else arrays, strict=True):
            save(self.write(pattern.format(subject), ""), array)
        return self

    def labelled(self, matrix, names=None):
        """As XCP-D writes a matrix."""
        frame = pd.DataFrame(matrix, index=names or self.names, columns=names or self.names)
        return frame.to_csv(sep="\t", na_rep="n/a", index_label="Node")

    def load(self, path="", require_age=True, **settings):
        return load_cohort(self.folder / path, CohortSettings(**settings), require_age=require_age)

    def loads_right(self, path="", **settings):
        cohort = self.load(path, **settings)
        np.testing.assert_allclose(cohort.matrices, self.r, atol=1e-5)
        np.testing.assert_allclose(cohort.ages, self.ages)
        assert cohort.matrices.dtype == np.float32
        return cohort

    def refuses(self, message, path="", **settings):
        with pytest.raises(InputError, match=message):
            self.load(path, **settings)


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.fixture(scope="session")
def people():
    def build(count=200, seed=0, visits=1, **columns):
        ages = np.random.default_rng(seed).uniform(18, 85, count)
        scans = pd.DataFrame({"subject": [f"s{number:03d}" for number in range(count)], "age": ages} | columns)
        scans = pd.concat([scans.assign(age=ages + visit) for visit in range(visits)], ignore_index=True)
        return Cohort(np.ones((len(scans), 2, 2), dtype=np.float32), scans, pd.DataFrame({"name": ["a", "b"]}))

    return build
