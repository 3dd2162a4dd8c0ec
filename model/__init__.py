"""Cohorts, predictors and training. Knows nothing of literature."""

import os

# PyTorch reads these as it loads. Its idle threads otherwise spin for milliseconds, which makes a run three times
# slower when another job has one of its cores. And large pages make large tensors cheaper, as they do in NumPy.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
