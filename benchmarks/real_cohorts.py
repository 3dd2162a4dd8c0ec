"""The means over several finished runs of one cohort: `python -m benchmarks.real_cohorts RUN [RUN ...]`."""

import sys
from pathlib import Path

import pandas as pd

from graph.runs.folder import RunFolder

METRICS = ["mae", "pcc", "confirmation", "faithfulness", "csr", "aea", "progress", "progress_all_targets", "drift"]
METRICS += ["confirmation_floor", "faithfulness_floor"]

if __name__ == "__main__":
    runs = [RunFolder.open(Path(name)) for name in sys.argv[1:]]
    rows = [{"model": name, **dict(scores)} for run in runs for name, scores in run.summary.test.items()]
    table = pd.DataFrame(rows).set_index("model")[METRICS].astype(float).groupby("model", sort=False).mean()
    print(table.assign(mae_over_ridge=table["mae"] / table["mae"]["ridge"]).round(3).to_string())
    for run in runs:
        summary = run.summary
        promoted = sum(len(loop.revisions) for loop in summary.loops[: summary.selected_loop] if loop.promoted)
        print(
            run.path,
            summary.stop_reason,
            f"{promoted} promoted",
            summary.gate_null_rate,
            summary.test["refined"].denominators,
        )
