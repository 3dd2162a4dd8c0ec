"""`make bench`: our time beside stock PyG and Captum. `python -m benchmarks.against_stock [--device D] [NAME ...]`."""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

WORKLOADS = {
    "train_step_tuned": "train_step",
    "train_step": "train_step",
    "train_step_pruned": "train_step",
    "constrained_step": "constrained_step",
    "constrained_step_anchors": "constrained_step",
    "attribution": "attribution",
    "one_loop": "one_loop",
}
# Most of PyG's step goes on fetching fresh memory, unless glibc is told to keep what is freed.
TUNED_ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "4000000000"}
STOCK_ALLOCATOR = {"THP_MEM_ALLOC_ENABLE": "0"}  # importing our package would otherwise give PyG large pages too


def measure(name: str, device: str) -> dict[str, float]:
    return resolve_name(f"benchmarks.{WORKLOADS[name]}:{name.removesuffix('_tuned')}")(device)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--device", default="cpu")
    options, results = parser.parse_args(), {}
    for name in options.names:
        # Both sides share a process, but workloads do not: PyG's time depends on the heap that earlier work has left.
        allocator = TUNED_ALLOCATOR if name.endswith("_tuned") else STOCK_ALLOCATOR
        with patch.dict(os.environ, allocator), ProcessPoolExecutor(1, get_context("spawn")) as process:
            results[name] = timed = process.submit(measure, name, options.device).result()
        ours, stock = timed["ours_s"], timed["stock_s"]
        print(f"{name:<24} ours {ours:8.4f} s   stock {stock:9.4f} s   {stock / ours:5.1f} times", flush=True)
    Path("runs").mkdir(exist_ok=True)
    Path("runs/bench.json").write_text(json.dumps(results, indent=2) + "\n")
