"""`read_series` on a long CSV file, beside `pandas.read_csv`."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow
from pyarrow import csv as arrow_csv

from benchmarks.files import read
from benchmarks.pages import SPEED, Section
from benchmarks.processes import in_fresh_process, peak_bytes
from benchmarks.recording import Measurement, Run
from benchmarks.wording import duration, factor, table
from tsinsight import read_series

_ROWS, _LENGTH = 5_000_000, 500
_CASES = _PLAIN, _DATES, _SHUFFLED = "Times in milliseconds", "Times as ISO dates", "Rows shuffled"


def _write_case(path: Path, case: str, rows: int) -> None:
    series, step = np.divmod(np.arange(rows), _LENGTH)
    frame = pd.DataFrame(
        {"recording": series, "t_ms": 20 * step, "label": np.array(["walk", "run", "sit"])[series % 3]}
    )
    if case == _DATES:
        frame["t_ms"] = np.datetime_as_string(np.datetime64("2024-01-01") + np.arange(rows) * np.timedelta64(20, "ms"))
    frame[["ax", "ay", "az"]] = np.random.default_rng(0).normal(size=(rows, 3)).round(3)
    frame = frame.sample(frac=1, random_state=0) if case == _SHUFFLED else frame
    with path.open("wb") as file:  # to_csv would take longer than all the readings together
        file.write(f"{','.join(frame)}\n".encode())
        options = arrow_csv.WriteOptions(include_header=False, quoting_style="none")
        arrow_csv.write_csv(pyarrow.Table.from_pandas(frame, preserve_index=False), file, options)


def _time_reader(path: Path, is_ours: bool) -> dict[str, float]:
    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    result = read_series(path)[0] if is_ours else pd.read_csv(path)
    cost = {"seconds": time.perf_counter() - start, "added_bytes": peak_bytes() - before}
    return cost | {"result_bytes": result.nbytes} if is_ours else {f"pandas_{name}": cost[name] for name in cost}


def _readings(case: str, rows: int, runs: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        _write_case(path := Path(folder, "long.csv"), case, rows)
        timed = partial(in_fresh_process, _time_reader, path)
        return pd.DataFrame(timed(True) | timed(False) for _ in range(runs))


def measure(run: Run, case: str) -> pd.DataFrame:
    readings = _readings(case, _ROWS // 500, 1) if run.is_smoke else _readings(case, _ROWS, 3)
    return readings.assign(version=pd.__version__)


def blocks(folder: Path) -> dict[str, str]:
    rows = [
        {
            "File": best.Index,
            "`read_series`": duration(best.seconds),
            f"Time over pandas {best.version}": factor(best.seconds / best.pandas_seconds),
            "Memory over pandas": factor(best.added_bytes / best.pandas_added_bytes),
        }
        for best in read(folder, "reading").groupby("file", sort=False).min().itertuples()
    ]
    return {"reading": table(rows)}


SECTION = Section(SPEED, [Measurement("reading", lambda _: _CASES, measure, key="file")], blocks)
