"""Cohorts, predictors and training. Knows nothing of literature."""

import ctypes
import os
import platform

# PyTorch reads these as it loads. Its idle threads otherwise spin for milliseconds, which makes a run three times
# slower when another job has one of its cores. And large pages make large tensors cheaper, as they do in NumPy.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

# glibc would hand a training step's memory back to the system, and fetch it again, at every step.
_MMAP_THRESHOLD, _TRIM_THRESHOLD = -3, -1
if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
    ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 2**25)
    ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 2**28)
