"""What a researcher would write instead: `python benchmarks/nilearn_peer.py FOLDER [FOLDS]`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from nilearn.connectome import ConnectivityMeasure
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline

folder, folds = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
scans = pd.read_csv(folder / "scans.csv")
series = [np.load(folder / f"{subject}.npy") for subject in scans["subject"]]
model = make_pipeline(ConnectivityMeasure(kind="tangent", vectorize=True), RidgeCV(np.logspace(-2, 4, 13)))
splits = KFold(folds, shuffle=True, random_state=0) if folds else ShuffleSplit(1, test_size=0.15, random_state=0)
print(-cross_val_score(model, series, scans["age"], cv=splits, scoring="neg_mean_absolute_error").mean())
