"""The figures of docs/streams.md: rejection rates on a suite, and detection on a stream of wand gestures."""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

import tsinsight as ts
from tsinsight.classification.base import PrototypeClassifier
from tsinsight.data.series import Floats
from tsinsight.io.datasets.suites import SUITES
from tsinsight.models.streams import Event

REJECT, NOISE_SERIES, MOST_TESTED = 0.05, 100, 500
BACKGROUND, SAMPLES_A_SECOND = ["_idle", "_unknown"], 100
Model = PrototypeClassifier[Any]

MODELS: dict[str, Callable[[ts.DTW], Model]] = {
    "1nn-full": lambda metric: ts.NeighborsClassifier(metric=metric),
    "1nn": lambda metric: ts.NeighborsClassifier(selector=ts.Insight("10%"), metric=metric),
    "1nn-refined": lambda metric: ts.NeighborsClassifier(selector=ts.Refined(ts.MarginSelector("10%")), metric=metric),
    "knn": lambda metric: ts.NeighborsClassifier(5, selector=ts.Insight("10%"), metric=metric),
    "hiknn": lambda metric: ts.HubnessClassifier(selector=ts.Insight("10%"), metric=metric),
    "centrality": lambda metric: ts.CentralityClassifier(selector=ts.Insight("10%"), metric=metric),
    "parts": lambda metric: ts.PartsClassifier(ts.Insight("2%"), metric=metric),
    "parts-500": lambda metric: ts.PartsClassifier(ts.Insight("2%"), max_features=500, metric=metric),
    "parts-200": lambda metric: ts.PartsClassifier(ts.Insight("2%"), max_features=200, metric=metric),
}


def rejected(model: Model, X: Floats) -> float:
    return float(np.mean(model.typicality(X) < REJECT))


def rejection_rates(name: str, data: ts.Dataset) -> dict[str, float]:
    """The held-out class is the last in sorted order, on the sets that have three or more."""
    assert data.X_test is not None and data.y_test is not None
    X, y, metric = data.X_train, data.y_train, ts.DTW("5%", n_jobs=1)
    random = np.random.default_rng(0)
    tested = random.permutation(len(data.X_test))[:MOST_TESTED]
    noise = random.normal(X.mean(), X.std(), (NOISE_SERIES, *X.shape[1:]))
    model = MODELS[name](metric).fit(X, y)
    rates = {"real": rejected(model, data.X_test[tested]), "noise": rejected(model, noise)}
    if len(classes := np.unique(y)) > 2:
        model = MODELS[name](metric).fit(X[y != classes[-1]], y[y != classes[-1]])
        rates["held-out class"] = rejected(model, data.X_test[data.y_test == classes[-1]][:MOST_TESTED])
    return rates


def report_rates(arguments: argparse.Namespace) -> None:
    rows = []
    for dataset in SUITES[arguments.suite]:
        data = ts.load_dataset(dataset, data_dir=arguments.data)
        rows += [{"dataset": dataset, "model": name, **rejection_rates(name, data)} for name in arguments.models]
    table = pd.DataFrame(rows).set_index(["dataset", "model"]) * 100
    print(table.round(1).to_string())
    print(table.groupby("model", sort=False).agg(["mean", "min", "max", "count"]).round(1).to_string())


def join_stream(X: Floats, y: NDArray[Any], seed: int, background: list[str]) -> tuple[Floats, list[tuple[int, str]]]:
    """Every gesture once, in random order, between stretches of 50 to 300 samples from background recordings."""
    random, rest = np.random.default_rng(seed), X[np.isin(y, background)]
    pieces, truth = [], []

    def pause() -> Floats:
        return np.concatenate(rest[random.integers(len(rest), size=2)])[: random.integers(50, 301)]

    for row in random.permutation(np.flatnonzero(~np.isin(y, BACKGROUND))):
        pieces.append(pause())
        truth.append((sum(map(len, pieces)), y[row]))
        pieces.append(X[row])
    return np.concatenate([*pieces, pause()]), truth


def count_hits(events: list[Event], truth: list[tuple[int, str]], length: int) -> int:
    """An event hits a gesture if it has its label, and covers more than half of it. Only one event can."""
    return sum(
        any(event.label == label and abs(event.start - start) < length / 2 for event in events)
        for start, label in truth
    )


def timed_run(model: Model, stream: Floats, hop: int | None, chunk: int) -> tuple[list[Event], float]:
    """The events, and the speed in times real time."""
    detector = ts.Detector(model, hop=hop, reject=REJECT, ignore=BACKGROUND)
    began, events = time.perf_counter(), []
    for start in range(0, len(stream), chunk):
        events += detector.feed(stream[start : start + chunk])
    events += detector.flush()
    return events, len(stream) / SAMPLES_A_SECOND / (time.perf_counter() - began)


def report_stream(arguments: argparse.Namespace) -> None:
    data, rows = ts.load_dataset(arguments.data), []
    for seed in arguments.seeds:
        X, X_test, y, y_test = train_test_split(
            data.X_train, data.y_train, test_size=0.3, stratify=data.y_train, random_state=seed
        )
        stream, truth = join_stream(X_test, y_test, seed, BACKGROUND[:1])
        for name in arguments.models:
            model = MODELS[name](ts.DTW("5%", scale=True, n_jobs=1)).fit(X, y)
            timed_run(model, stream[:2000], None, 2000)  # loads the kernels
            events, speed = timed_run(model, stream, None, len(stream))
            hits = count_hits(events, truth, X.shape[1])
            rows.append(
                {
                    "model": name,
                    "precision": hits / max(1, len(events)),
                    "recall": hits / len(truth),
                    "speed": speed,
                    "at hop 5": timed_run(model, stream, 5, len(stream))[1],
                    "fed by the second": timed_run(model, stream[:5000], None, SAMPLES_A_SECOND)[1],
                    "fed by the sample": timed_run(model, stream[:2000], None, 1)[1],
                }
            )
    print(f"{len(truth)} gestures in {len(stream):,} samples, in the last of {len(arguments.seeds)} splits")
    table = pd.DataFrame(rows).groupby("model", sort=False)
    print(table.mean().join(table[["precision", "recall"]].min().add_prefix("least ")).round(3).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["rates", "stream"])
    parser.add_argument("data", type=Path, help="rates: the folder of UCR datasets. stream: magic-wand.zip")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--suite", choices=SUITES, default="quick")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2, 3, 4])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ts.FewPrototypesWarning)
    (report_rates if arguments.job == "rates" else report_stream)(arguments)


if __name__ == "__main__":
    main()
