"""Times `read_series` on a long CSV file against `pandas.read_csv`, and measures its peak memory.

python scripts/benchmark_reading.py FOLDER [--rows 5000000] [--cases plain,shuffled]

The files are written to FOLDER once. Each reading runs in a fresh process; Linux only.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tsinsight import read_series

CASES = ("plain", "shuffled", "dates", "17-digits", "one-channel", "short-series")


def write_case(path: Path, case: str, rows: int) -> None:
    random = np.random.default_rng(0)
    length = 10 if case == "short-series" else 500
    series, step = np.divmod(np.arange(rows), length)
    frame = pd.DataFrame(
        {"recording": series, "t_ms": 20 * step, "label": np.array(["walk", "run", "sit"])[series % 3]}
    )
    if case == "dates":
        frame["t_ms"] = np.datetime_as_string(np.datetime64("2024-01-01") + np.arange(rows) * np.timedelta64(20, "ms"))
    for name in ["ax"] if case == "one-channel" else ["ax", "ay", "az"]:
        values = random.normal(size=rows)
        frame[name] = values if case == "17-digits" else values.round(3)
    (frame.sample(frac=1, random_state=0) if case == "shuffled" else frame).to_csv(path, index=False)


def resident_bytes(field: str) -> int:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(status[field].split()[0])


def measure(path: Path, reader: str) -> None:
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    size = pd.read_csv(path).size if reader == "pandas" else read_series(path)[0].nbytes
    print(json.dumps([time.perf_counter() - start, (resident_bytes("VmHWM") - before) / size]))


def best_of_three(path: Path, reader: str) -> list[float]:
    command = [sys.executable, __file__, str(path), "--measure", reader]
    return min(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--cases", default=",".join(CASES))
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.folder, arguments.measure)
        return
    print("case          pandas  tsinsight  ratio  peak memory / result")
    for case in arguments.cases.split(","):
        if not (path := arguments.folder / f"{case}-{arguments.rows}.csv").exists():
            write_case(path, case, arguments.rows)
        (theirs, _), (ours, memory) = (best_of_three(path, reader) for reader in ("pandas", "tsinsight"))
        print(f"{case:<13} {theirs:4.2f} s  {ours:7.2f} s  {ours / theirs:5.2f}  {memory:.2f}", flush=True)


if __name__ == "__main__":
    main()
