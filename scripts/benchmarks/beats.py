"""INSIGHT selects from 100,000 heartbeats under the parts distance, and under DTW."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import SPEED, Section
from benchmarks.processes import in_fresh_process, peak_bytes
from benchmarks.protocol import WINDOW
from benchmarks.recording import Measurement, Run
from benchmarks.wording import duration
from tsinsight.tables.text import format_size

_METRICS = {"parts": ts.PartsDistance(n_jobs=1), "dtw": ts.DTW(WINDOW, n_jobs=1)}
_FEW = 500


def _select(file: Path, measure: str, count: int | None) -> dict[str, float]:
    with np.load(file) as arrays:
        X, y = (np.concatenate([arrays[f"{name}_train"], arrays[f"{name}_test"]])[:count] for name in "Xy")
    selector = ts.Insight(metric=_METRICS[measure])
    with threadpool_limits(1):
        selector.fit(X[:_FEW], y[:_FEW])  # loads the kernels
        start = time.process_time()
        selector.fit(X, y)
    return {"series": len(y), "seconds": time.process_time() - start, "peak_bytes": peak_bytes()}


def measure(run: Run, name: str) -> pd.DataFrame:
    file = run.data / "sensors" / "beats.npz"
    _select(file, name, _FEW)  # compiles, so that the compiler's memory is not counted
    return pd.DataFrame([in_fresh_process(_select, file, name, _FEW if run.is_smoke else None)])


def blocks(folder: Path) -> dict[str, str]:
    results = read(folder, "beats").set_index("measure").loc[list(_METRICS)]
    parts, dtw = (f"{duration(row.seconds)} and {format_size(row.peak_bytes)}" for row in results.itertuples())
    return {"beats": f"It takes {parts} under the parts distance, and {dtw} under DTW."}


SECTION = Section(SPEED, [Measurement("beats", lambda _: list(_METRICS), measure, key="measure")], blocks)
