"""Rejection on the archive, and detection in a stream of wand gestures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import METRIC, WINDOW, classic
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import factor, percent, table
from tsinsight.data.series import Floats
from tsinsight.evaluation.clock import Clock
from tsinsight.streams.events import Event

_REJECT, _NOISE_SERIES, _MOST_TESTED = 0.05, 100, 500
_IDLE, _UNKNOWN, _SAMPLES_A_SECOND = "_idle", "_unknown", 100
_MODELS: dict[str, Any] = {
    "`parts`, all features": ts.PartsClassifier(ts.Insight("2%")),
    "`parts`, 500 features": ts.PartsClassifier(ts.Insight("2%"), max_features=500),
    "1-NN, `full`": ts.NeighborsClassifier(),
    "1-NN, `refined-margin`": ts.NeighborsClassifier(selector=ts.Refined(ts.MarginSelector("10%"))),
    "1-NN, `insight`": ts.NeighborsClassifier(selector=ts.Insight("10%")),
}


def _rejected(model: Any, X: Floats) -> float:
    return float(np.mean(model.typicality(X) < _REJECT))


def _rejection_rates(model: Any, data: ts.Dataset) -> dict[str, float]:
    assert data.X_test is not None and data.y_test is not None
    X, y, random = data.X_train, data.y_train, np.random.default_rng(0)
    tested = random.permutation(len(data.X_test))[:_MOST_TESTED]
    noise = random.normal(X.mean(), X.std(), (_NOISE_SERIES, *X.shape[1:]))
    model.fit(X, y)
    rates = {"real": _rejected(model, data.X_test[tested]), "noise": _rejected(model, noise)}
    if len(classes := np.unique(y)) > 2:
        model.fit(X[y != classes[-1]], y[y != classes[-1]])
        rates["unseen_class"] = _rejected(model, data.X_test[data.y_test == classes[-1]][:_MOST_TESTED])
    return rates


@threadpool_limits.wrap(1)
def measure_rejection(run: Run, name: str) -> pd.DataFrame:
    data = archive_dataset(run.data, name)
    models = {label: clone(model).set_params(metric=METRIC) for label, model in _MODELS.items()}
    return pd.DataFrame({"model": label, **_rejection_rates(model, data)} for label, model in models.items())


def _join_stream(X: Floats, y: NDArray[Any], seed: int) -> tuple[Floats, list[tuple[int, str]]]:
    """Every gesture once, in random order, between stretches of 50 to 300 samples from idle recordings."""
    random, idle = np.random.default_rng(seed), X[y == _IDLE]
    pieces, truth = [], []

    def pause() -> Floats:
        return np.concatenate(idle[random.integers(len(idle), size=2)])[: random.integers(50, 301)]

    for row in random.permutation(np.flatnonzero(~np.isin(y, [_IDLE, _UNKNOWN]))):
        pieces.append(pause())
        truth.append((sum(map(len, pieces)), y[row]))
        pieces.append(X[row])
    return np.concatenate([*pieces, pause()]), truth


def _count_hits(events: list[Event], truth: list[tuple[int, str]], length: int) -> int:
    """An event hits a gesture if it has its label, and covers more than half of it. Only one event can."""
    return sum(
        any(event.label == label and abs(event.start - start) < length / 2 for event in events)
        for start, label in truth
    )


def _detect(model: Any, stream: Floats, chunk: int) -> tuple[list[Event], float]:
    """The events, and the speed in times real time."""
    detector = ts.Detector(model, reject=_REJECT, ignore=[_IDLE, _UNKNOWN])

    def feed() -> list[Event]:
        chunks = (stream[start : start + chunk] for start in range(0, len(stream), chunk))
        return [event for samples in chunks for event in detector.feed(samples)] + detector.flush()

    events, seconds = Clock().measure(feed)
    return events, len(stream) / _SAMPLES_A_SECOND / seconds


def _splits(run: Run) -> Sequence[str]:
    return [str(seed) for seed in range(1 if run.is_smoke else 5)]


@threadpool_limits.wrap(1)
def measure_detection(run: Run, seed: str) -> pd.DataFrame:
    data = ts.load_dataset(run.data / "recordings" / "magic-wand.zip")
    X, X_test, y, y_test = train_test_split(
        data.X_train, data.y_train, test_size=0.3, stratify=data.y_train, random_state=int(seed)
    )
    stream, truth = _join_stream(X_test, y_test, int(seed))
    rows = []
    for label, unfitted in _MODELS.items():
        model = clone(unfitted).set_params(metric=ts.DTW(WINDOW, scale=True, n_jobs=1)).fit(X, y)
        _detect(model, stream[:2000], 2000)  # a model scores its training series at first use
        events, speed = _detect(model, stream, len(stream))
        hits = _count_hits(events, truth, X.shape[1])
        counts = {"gestures": len(truth), "events": len(events), "hits": hits}
        rows.append({"model": label, **counts, "speed": speed, "speed_by_sample": _detect(model, stream[:2000], 1)[1]})
    return pd.DataFrame(rows)


def _rejection_row(model: str, rates: pd.DataFrame) -> dict[str, str]:
    return {
        "Model": model,
        "Real series (most)": f"{percent(rates['real'].mean())} ({percent(rates['real'].max())})",
        "White noise": percent(rates["noise"].mean()),
        "Unseen class": percent(rates["unseen_class"].mean()),
    }


def _detection_cells(splits: pd.DataFrame) -> dict[str, str]:
    precision, recall = splits["hits"] / splits["events"].clip(lower=1), splits["hits"] / splits["gestures"]
    speed = factor(splits["speed_by_sample"].mean())
    return {"Precision": percent(precision.mean()), "Recall": percent(recall.mean()), "Speed": speed}


def blocks(folder: Path) -> dict[str, str]:
    rejection, detection = (read(folder, name).groupby("model", sort=False) for name in ("rejection", "detection"))
    rows = [
        _rejection_row(str(model), rates) | _detection_cells(detection.get_group(model)) for model, rates in rejection
    ]
    return {"streams": table(rows)}


SECTION = Section(
    ACCURACY,
    [
        Measurement("rejection", classic, measure_rejection),
        Measurement("detection", _splits, measure_detection, key="seed"),
    ],
    blocks,
)
