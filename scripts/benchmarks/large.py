"""Large sets and short calls: beside an earlier revision in the same run, and from 100,000 series to a million."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import SPEED, Section
from benchmarks.processes import ask_worker, interpreter_with
from benchmarks.recording import Measurement, Run
from benchmarks.wording import duration, factor, paragraph, percent, table
from tsinsight.support.tiles import split
from tsinsight.tables.text import format_size

_ROOT, _EARLIER = Path(__file__).resolve().parents[2], "1b58944"
_SIZES, _SMOKE_SHARE = ("100000", "1000000"), 100
_RIVALS_SERIES = 5000  # its time a series rises with their number
_COMMANDS = {
    "train": ["train", "--out", "model.npz"],
    "select": ["select", "--search", "approximate"],
    "check": ["check", "--search", "approximate"],
}
_SAMPLED_ONE_IN, _WARM_UP = 20, 3000
_POLL_SECONDS, _STARTS = 0.05, 5


def _beats(run: Run) -> tuple[np.ndarray, np.ndarray]:
    data, step = np.load(run.data / "sensors" / "beats.npz"), 10 if run.is_smoke else 1
    X, y = (np.concatenate([data[f"{name}_train"], data[f"{name}_test"]])[::step] for name in "Xy")
    return X.astype(np.float64), y


def _earlier(run: Run) -> Path:
    if not (folder := run.envs.resolve() / f"revision-{_EARLIER}").exists():
        packed = subprocess.run(["git", "archive", _EARLIER, "tsinsight"], cwd=_ROOT, capture_output=True, check=True)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=packed.stdout, check=True)
    return folder


def _python(root: Path, folder: Path | str, *arguments: str | Path) -> subprocess.Popen[bytes]:
    """Start Python in `folder`, with the tsinsight of `root`. Its output goes to a file there."""
    with Path(folder, "output").open("wb") as output:
        environment = os.environ | {"PYTHONPATH": str(root), "PYTHONDONTWRITEBYTECODE": ""}  # as if installed
        return subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=output)


def _watch(root: Path, folder: Path | str, *arguments: str | Path) -> dict[str, float]:
    """Return a whole process' time, and its peak of memory beside the files that it maps."""
    start, cpu_start, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    process = _python(root, folder, *arguments)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = psutil.Process(process.pid).memory_info()
            peak = max(peak, memory.rss - memory.shared)
        time.sleep(_POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return {"seconds": time.perf_counter() - start, "cpu_seconds": sum(os.times()[2:4]) - cpu_start, "peak_bytes": peak}


def _ask(root: Path, job: str, file: Path) -> dict[str, float]:
    _watch(root, file.parent, Path(__file__).with_name("workers") / "time_revision.py", job, file)
    return json.loads(file.with_name("output").read_text())


def measure_insight(run: Run, _: str) -> pd.DataFrame:
    """The accuracy is of 1-NN on a quarter of the beats that none of the three kept."""
    (X, y), rows, kept = _beats(run), [], []
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "beats.npz"), X=X, y=y)
        for way, root, job in (
            ("earlier", _earlier(run), "exact"),
            *((job, _ROOT, job) for job in ("exact", "approximate")),
        ):
            rows.append({"way": way, **_ask(root, job, file)})
            kept.append(dict(np.load(file.with_name("kept.npz"))))
    dropped = np.setdiff1d(np.arange(len(X)), np.concatenate([own["rows"] for own in kept]))
    sample = np.arange(0, len(X), _SAMPLED_ONE_IN)
    true = ts.nearest_neighbors(X[sample], X, 2, ts.DTW("5%"))[0][:, 1]  # the nearest is the beat itself
    found, dropped = ts.nearest_neighbors(X, metric=ts.DTW("5%", search="approximate"))[0][sample, 0], dropped[::4]
    accuracies: dict[bytes, float] = {}
    for row, own in zip(rows, kept, strict=True):
        if (key := own["rows"].tobytes()) not in accuracies:
            accuracies[key] = ts.NeighborsClassifier().fit(X[own["rows"]], y[own["rows"]]).score(X[dropped], y[dropped])
        is_same = all(np.array_equal(own[name], kept[0][name]) for name in own)
        recall = float((found <= true).mean()) if row["way"] == "approximate" else 1.0
        row |= {"series": len(X), "same_rows": is_same, "recall": recall, "accuracy": accuracies[key]}
    return pd.DataFrame(rows)


def _write_blends(run: Run, count: int, folder: Path) -> Path:
    """Each series is a blend of two beats of one class, with noise, so that none is a copy."""
    (X, y), random = _beats(run), np.random.default_rng(0)
    order = np.argsort(y, kind="stable")
    X, y, firsts = X[order], y[order], random.integers(len(X), size=count)
    seconds = random.integers(np.searchsorted(y, y[firsts]), np.searchsorted(y, y[firsts], "right"))
    blends = np.lib.format.open_memmap(folder / "X.npy", "w+", np.float32, (count, X.shape[1]))
    for rows in split(count, 10_000):
        shares = random.uniform(0.6, 0.9, (rows.stop - rows.start, 1))
        blends[rows] = random.normal(shares * X[firsts[rows]] + (1 - shares) * X[seconds[rows]], 2)
    blends.flush()
    np.save(folder / "y.npy", y[firsts])
    return folder / "X.npy"


def measure_command(command: str, run: Run, size: str) -> pd.DataFrame:
    def once(count: int) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            file = _write_blends(run, count, Path(folder))
            return _watch(_ROOT, folder, "-m", "tsinsight", *_COMMANDS[command], file, "--json")

    if size == _SIZES[0] and not run.is_smoke:
        once(_WARM_UP)  # compiles
    return pd.DataFrame([once(int(size) // _SMOKE_SHARE if run.is_smoke else int(size))])


def measure_minirocket(run: Run, size: str) -> pd.DataFrame:
    count = int(size) // _SMOKE_SHARE if run.is_smoke else int(size)
    with tempfile.TemporaryDirectory() as folder:
        X, y = np.load(_write_blends(run, count, Path(folder)))[:, :, None], np.load(Path(folder, "y.npy"))
        np.savez(file := Path(folder, "blends.npz"), X_train=X, y_train=y, X_test=X[:10], y_test=y[:10])
        answer = json.loads(ask_worker(interpreter_with("aeon", run), "time_minirocket", file))
    return pd.DataFrame([{name: answer[name] for name in ("fit_seconds", "version")}])


def _best_starts(commands: Sequence[tuple[Path, list[str]]], folder: str, rounds: int) -> list[float]:
    """The commands take turns. The first round may compile."""

    def once(root: Path, arguments: list[str]) -> float:
        start, process = time.perf_counter(), _python(root, folder, *arguments)
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return time.perf_counter() - start

    return np.min([[once(*command) for command in commands] for _ in range(rounds)], axis=0).tolist()


def measure_calls(run: Run, kind: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        if kind == "start":
            select, imports = ["-m", "tsinsight", "select", "Trace"], ["-c", "import numba, sklearn, typer"]
            commands = [(_earlier(run), select), (_ROOT, select), (_ROOT, imports)]
            earlier, now, floor = _best_starts(commands, folder, 1 if run.is_smoke else _STARTS)
            return pd.DataFrame([{"work": "select", "earlier": earlier, "now": now, "imports": floor}])
        X, y = _beats(run)
        rows = np.random.default_rng(0).permutation(len(X))[:700]
        np.savez(file := Path(folder, "beats.npz"), X=X[rows], y=y[rows])
        before, after = (_ask(root, "single", file) for root in (_earlier(run), _ROOT))
        return pd.DataFrame([{"work": name, "earlier": before[name], "now": after[name]} for name in after])


def _insight_block(folder: Path) -> str:
    results = read(folder, "large-insight").set_index("way")
    names = {"earlier": f"Exact, at {_EARLIER}", "exact": "Exact", "approximate": "Approximate"}
    rows = [
        {
            "Search": names[row.Index],
            "Time": duration(row.seconds),
            "Speed": factor(results.loc["earlier", "seconds"] / row.seconds),
            "Same rows": "yes" if row.same_rows else "no",
            "True neighbours": percent(row.recall),
            "1-NN": f"{row.accuracy:.2%}",
        }
        for row in results.itertuples()
    ]
    return table(rows)


def _million_block(folder: Path) -> str:
    rows = []
    for command in _COMMANDS:
        small, large = read(folder, f"large-{command}").sort_values("series").itertuples()
        times = {f"{row.series:,} series": duration(row.seconds) for row in (small, large)}
        growth = {"Ratio": factor(large.seconds / small.seconds), "Peak memory": format_size(large.peak_bytes)}
        rows.append({"Command": f"`{command}`", **times, **growth})
    ours, rival = read(folder, "large-train").sort_values("series").iloc[-1], read(folder, "large-minirocket").iloc[0]
    own, other = ours["cpu_seconds"] / ours["series"], rival["fit_seconds"] / rival["series"]
    note = paragraph(
        f"On the million, `train` takes {duration(own)} of CPU time a series, with its estimate.",
        f"MiniRocket of aeon {rival['version']} takes {factor(other / own)} that to fit {rival['series']:,} of them.",
    )
    return f"{table(rows)}\n\n{note}"


def _calls_block(folder: Path) -> str:
    calls = read(folder, "large-calls").set_index("work")
    parts, nearest, select = (
        f"{duration(row.now)} ({factor(row.earlier / row.now)})"
        for row in calls.loc[["parts", "1nn", "select"]].itertuples()
    )
    over_imports = factor(calls.loc["select", "now"] / calls.loc["select", "imports"])
    return paragraph(
        f"`predict` on one heartbeat takes {parts} for parts, and {nearest} for 1-NN on 20 prototypes.",
        f"The command `select` on Trace takes {select},",
        f"which is {over_imports} the time to import Numba, scikit-learn and Typer.",
    )


def blocks(folder: Path) -> dict[str, str]:
    return {"insight": _insight_block(folder), "million": _million_block(folder), "calls": _calls_block(folder)}


SECTION = Section(
    SPEED,
    [
        Measurement("large-calls", lambda _: ["single", "start"], measure_calls, key="kind"),
        Measurement("large-insight", lambda _: ["beats"], measure_insight),
        *(
            Measurement(f"large-{command}", lambda _: _SIZES, partial(measure_command, command), key="series")
            for command in _COMMANDS
        ),
        Measurement("large-minirocket", lambda _: [str(_RIVALS_SERIES)], measure_minirocket, key="series"),
    ],
    blocks,
)
