"""Times one job with whichever tsinsight is on the path, and prints a line of JSON.

Usage: time_revision.py JOB DATA.npz, where JOB is exact, approximate or single.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tsinsight as ts

_WARM_UP = 9000  # series, which take every kernel that more would
_CALLS, _ROUNDS = 200, 7


def insight(file: Path, settings: dict[str, Any]) -> dict[str, object]:
    """It also saves the kept rows and their scores beside the data."""
    data, selector = dict(np.load(file)), ts.Insight("10%", metric=ts.DTW("5%", **settings))
    selector.fit(data["X"][:_WARM_UP], data["y"][:_WARM_UP])
    start, cpu_start = time.perf_counter(), time.process_time()
    selector.fit(data["X"], data["y"])
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    np.savez(file.with_name("kept.npz"), rows=selector.sample_indices_, scores=selector.scores_)
    return {"seconds": seconds, "cpu_seconds": cpu_seconds}


def best_call(work: Callable[[Any], object], X: np.ndarray) -> float:
    rounds = []
    for _ in range(_ROUNDS):
        start = time.perf_counter()
        for row in range(_CALLS):
            work(X[row : row + 1])
        rounds.append((time.perf_counter() - start) / _CALLS)
    return min(rounds)


def single(file: Path) -> dict[str, object]:
    data = np.load(file)
    X, y = data["X"], data["y"]
    models = {"parts": ts.PartsClassifier(), "1nn": ts.NeighborsClassifier(selector=ts.Insight(20))}
    return {name: best_call(model.fit(X[_CALLS:], y[_CALLS:]).predict, X) for name, model in models.items()}


if __name__ == "__main__":
    job, file = sys.argv[1], Path(sys.argv[2])
    print(json.dumps(single(file) if job == "single" else insight(file, {} if job == "exact" else {"search": job})))
