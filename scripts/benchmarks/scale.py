"""tsinsight against itself: what its options gain or cost, and its time and memory on a large set."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import SPEED, Section
from benchmarks.processes import in_fresh_process, peak_bytes
from benchmarks.protocol import WINDOW
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import duration, factor, paragraph, table
from tsinsight.elastic.search import Search
from tsinsight.evaluation.clock import Clock
from tsinsight.registry import build_selector
from tsinsight.tables.text import format_size

Work = Callable[[], Any]
_LARGE, _SMALL, _LENGTH, _CLASSES, _LABELLED = 50_000, 500, 64, 4, 100
_ONE_THREAD = ts.DTW(WINDOW, n_jobs=1)


def _walks(count: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Random walks in classes that differ in their drift."""
    y = np.arange(count) % _CLASSES
    X = np.random.default_rng(0).normal(size=(count, length))
    X += 0.1 * y[:, None]
    return X.cumsum(axis=1, out=X), y


def _matrices(other: ts.DTW, _: Run) -> tuple[Work, Work]:
    X, Y = np.split(_walks(4000, 128)[0], 2)
    return partial(ts.distance_matrix, X, Y, _ONE_THREAD), partial(ts.distance_matrix, X, Y, other)


def _pruning(name: str | None, run: Run) -> tuple[Work, Work]:
    if name is None:
        X, Y = np.split(np.random.default_rng(0).normal(size=(3000, 128)), [1000])
    else:
        data = archive_dataset(run.data, name)
        X, Y = np.asarray(data.X_test)[:400], data.X_train
    search = partial(ts.nearest_neighbors, X, Y, metric=_ONE_THREAD)
    return patch.object(Search, "_screening_may_pay", lambda *_: False)(search), search


def _batching(_: Run) -> tuple[Work, Work]:
    X, y = _walks(1020, 150)
    model, queries = ts.NeighborsClassifier(metric=_ONE_THREAD).fit(X[:20], y[:20]), X[20:]
    return lambda: [model.predict(x[None]) for x in queries], partial(model.predict, queries)


def _learning(measure: Any, run: Run) -> tuple[Work, Work]:
    data = archive_dataset(run.data, "FacesUCR")
    fit = partial(ts.NeighborsClassifier(metric=measure(n_jobs=1)).fit, data.X_train, data.y_train)
    return fit, partial(ts.distance_matrix, data.X_train, metric=measure(0.1, n_jobs=1))


# The work, a way to do it, and another.
_CHOICES: dict[str, Callable[[Run], tuple[Work, Work]]] = {
    "A matrix of 2,000 by 2,000 walks of length 128: one thread; two": partial(_matrices, ts.DTW(WINDOW, n_jobs=2)),
    "The same: float64; float32": partial(_matrices, ts.DTW(WINDOW, n_jobs=1, precision="float32")),
    "400 queries of ElectricDevices: plain; pruned": partial(_pruning, "ElectricDevices"),
    "400 of ItalyPowerDemand, which is short: plain; pruned": partial(_pruning, "ItalyPowerDemand"),
    "1,000 among 2,000 series of white noise: plain; pruned": partial(_pruning, None),
    "1,000 queries, 20 prototypes of length 150: a call each; one call": _batching,
    'FacesUCR, no window: learning ADTW\'s "auto"; one matrix': partial(_learning, ts.ADTW),
    'The same: learning WDTW\'s "auto"; one matrix': partial(_learning, ts.WDTW),
    'The same: learning MSM\'s "auto"; one matrix': partial(_learning, ts.MSM),
}


def measure_choice(run: Run, name: str) -> pd.DataFrame:
    """The two take turns, so that a busy moment slows both alike."""
    ways = _CHOICES[name](run)
    rounds = [[Clock().measure(way)[1] for way in ways] for _ in range(1 if run.is_smoke else 5)]
    return pd.DataFrame([np.min(rounds, axis=0)], columns=["first_seconds", "second_seconds"])


def _select(method: str, X: np.ndarray, y: np.ndarray) -> None:
    build_selector(method).fit(X, y)


def _cluster(method: str, X: np.ndarray, _: np.ndarray) -> None:
    ts.HubClustering(_CLASSES, method=method, metric=ts.DTW("5%"), random_state=0).fit(X)


def _suggest(X: np.ndarray, _: np.ndarray) -> None:
    ts.suggest_labels(X, _LABELLED, metric=ts.DTW("5%"))


def _spread(method: str, X: np.ndarray, y: np.ndarray) -> None:
    known = np.where(np.arange(len(y)) < _LABELLED, y, -1)
    ts.spread_labels(X, known, unlabelled=-1, method=method, metric=ts.DTW("5%"))


_LARGE_JOBS: dict[str, Callable[[np.ndarray, np.ndarray], None]] = {
    **{f"Select 10%, `{method}`": partial(_select, method) for method in ("margin", "refined-margin")},
    **{f"Find {_CLASSES} clusters, `{method}`": partial(_cluster, method) for method in ("k-hubs", "ghpc", "ghpkm")},
    f"Suggest {_LABELLED} series to label": _suggest,
    **{f"Spread {_LABELLED} labels, `{method}`": partial(_spread, method) for method in ("success", "self-training")},
}


def _time_large_job(name: str, count: int) -> dict[str, float]:
    seconds = Clock().measure(_LARGE_JOBS[name], *_walks(count, _LENGTH))[1]
    return {"series": count, "seconds": seconds, "peak_bytes": peak_bytes()}


def measure_large_job(run: Run, name: str) -> pd.DataFrame:
    _time_large_job(name, _SMALL)  # compiles, so that the compiler's memory is not counted
    return pd.DataFrame([in_fresh_process(_time_large_job, name, _SMALL if run.is_smoke else _LARGE)])


def blocks(folder: Path) -> dict[str, str]:
    choices = read(folder, "options").set_index("work").loc[list(_CHOICES)]
    threads, single, pruned, short, noise, batch, *learning = choices["first_seconds"] / choices["second_seconds"]
    options = paragraph(
        f"Two threads make a matrix {factor(threads)} as fast, and float32 {factor(single)}. Pruning makes a search",
        f"{factor(pruned)} as fast on ElectricDevices, {factor(noise)} on white noise, and {factor(short)} on short",
        f"series. One `predict` of 1,000 series is {factor(batch)} as fast as a call for each.",
        f'Learning a parameter at `"auto"` takes {factor(min(learning))} to {factor(max(learning))} a matrix\'s time.',
    )
    large = [
        {"Job": row.job, "Time": duration(row.seconds), "Peak memory": format_size(row.peak_bytes)}
        for row in read(folder, "large").itertuples()
    ]
    return {"options": options, "large": table(large)}


SECTION = Section(
    SPEED,
    [
        Measurement("options", lambda _: list(_CHOICES), measure_choice, key="work"),
        Measurement("large", lambda _: list(_LARGE_JOBS), measure_large_job, key="job"),
    ],
    blocks,
)
