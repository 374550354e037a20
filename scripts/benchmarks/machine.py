"""The machine that each CSV file was measured on."""

import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import psutil
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

from benchmarks.files import read, write

_FILE = "machines"
_VECTORS = {"avx512f": "AVX-512", "avx2": "AVX2", "neon": "NEON"}  # the widest first


def _describe() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    features = get_host_cpu_features()
    vectors = next((name for flag, name in _VECTORS.items() if features.get(flag)), "narrow vectors")
    processor = f"{named[1] if named else platform.machine()} ({get_host_cpu_name()}, {vectors})"
    software = f"{platform.system()}, Python {platform.python_version()} and Numba {version('numba')}"
    return f"{psutil.cpu_count()} cores of {processor}, with {software}"


def record(measurement: str, folder: Path) -> None:
    machines = dict(read(folder, _FILE).to_numpy()) if (folder / f"{_FILE}.csv").exists() else {}
    machines[measurement] = _describe()
    write(folder, _FILE, pd.DataFrame(sorted(machines.items()), columns=["measurement", "machine"]))


def sentence(measurements: Iterable[str], folder: Path) -> str:
    machines = read(folder, _FILE)
    used = machines[machines["measurement"].isin(list(measurements))].groupby("machine")["measurement"]
    (usual, _), *others = sorted(used, key=lambda pair: -len(pair[1]))
    exceptions = (f" For {', '.join(f'`{name}.csv`' for name in names)}, it was {other}." for other, names in others)
    return f"Measured on {usual}.{''.join(exceptions)}"
