"""Times tsinsight against itself: pruning, threads, latency, and selection on large sets.

Run nothing else meanwhile. Name the parts to run, or none for all.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from benchmark_jobs import MATRICES
from scipy.stats import gmean

import tsinsight as ts
from tsinsight.engine.search import Search
from tsinsight.experiments.clock import Clock
from tsinsight.registry import build_selector

AUTO_SETS = (
    "CBF",
    "GunPoint",
    "ItalyPowerDemand",
    "ECG200",
    "Trace",
    "FacesUCR",
    "MedicalImages",
    "Adiac",
    "SwedishLeaf",
)


def best_time(work: Callable[[], Any], repeats: int = 3) -> float:
    return min(Clock().measure(work)[1] for _ in range(repeats))


def without_pruning() -> Any:
    return patch.object(Search, "_screening_may_pay", return_value=False)


def walks(count: int, length: int) -> tuple[Any, Any]:
    """Random walks in four classes, which differ in their drift."""
    random = np.random.default_rng(0)
    y = np.arange(count) % 4
    X = random.normal(size=(count, length))
    X += 0.1 * y[:, None]
    return X.cumsum(axis=1, out=X), y


def kernel(_: Path) -> None:
    X, Y = walks(2000, 128)[0], walks(2001, 128)[0][1:]
    cells = len(X) * len(Y) * (128 * 13 - 42)
    one, two = (best_time(partial(ts.dtw_matrix, X, Y, 6, n_jobs=jobs)) for jobs in (1, 2))
    print(
        f"matrix of 2,000 x 2,000, length 128, radius 6: {cells / one / 1e9:.1f} G cells/s; 2 threads {one / two:.2f}x"
    )
    X = walks(20_000, 128)[0]
    one, two = (best_time(partial(ts.dtw_neighbors, X, window=6, n_jobs=jobs), 2) for jobs in (1, 2))
    print(f"leave-one-out search of 20,000: {one:.2f} s; 2 threads {one / two:.2f}x")
    seconds = best_time(partial(ts.dtw_neighbors, X, Y[:5], window=6, n_jobs=1))
    print(f"20,000 queries against 5 prototypes: {len(X) * 5 * (128 * 13 - 42) / seconds / 1e9:.1f} G cells/s")


def float32(_: Path) -> None:
    gains = []
    for length, radius, count in MATRICES:
        X, Y = walks(count, length)[0], walks(256, length)[0] + 1
        metrics = [ts.DTW(radius, n_jobs=1, precision=precision) for precision in ("float64", "float32")]
        wide, narrow = np.min(
            [[best_time(partial(ts.distance_matrix, X, Y, m), 1) for m in metrics] for _ in range(7)], axis=0
        )
        exact, rounded = (ts.distance_matrix(X, Y, metric) for metric in metrics)
        gains.append(wide / narrow)
        error = np.abs(rounded / exact - 1).max()
        print(f"length {length}, radius {radius}: float32 is {gains[-1]:.2f}x, off by at most {error:.1e}")
    print(f"float32 in geometric mean: {gmean(gains):.2f}x")


def auto(ucr: Path) -> None:
    """Against the training set's own matrix, which computes one triangle."""
    for kind in (ts.ADTW, ts.WDTW, ts.MSM):
        ratios = {}
        for name in AUTO_SETS:
            data = ts.load_dataset(ucr / name)
            fit = partial(ts.NeighborsClassifier(metric=kind(n_jobs=1)).fit, data.X_train, data.y_train)
            matrix = partial(ts.distance_matrix, data.X_train, metric=kind(0.1, n_jobs=1))
            ratios[f"{name} ({len(data.y_train)})"] = best_time(fit, 2) / best_time(matrix, 2)
        listed = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items())
        print(f"{kind.__name__} 'auto', in matrices: {gmean(list(ratios.values())):.1f} in geometric mean; {listed}")


def pruning(ucr: Path) -> None:
    noise = np.random.default_rng(0).normal(size=(3000, 128))
    cases: dict[str, tuple[Any, Any, Any]] = {
        "white noise, 5%": (noise[:1000], noise[1000:], "5%"),
        "white noise, no window": (noise[:100], noise[1000:], None),
        "white noise, radius 1": (noise[:1000], noise[1000:], 1),
        "white noise, 64 series": (noise, noise[:64] + 1, "5%"),
        "white noise, 8 queries": (noise[:8], noise[1000:], "5%"),
        "white noise, leave-one-out among 300, radius 1": (noise[:300], None, 1),
        "white noise, leave-one-out among 900, radius 1": (noise[:900], None, 1),
        "white noise, leave-one-out among 300, 5%": (noise[:300], None, "5%"),
        "white noise, 32 series, no window": (noise[:300], noise[:32] + 1, None),
        "identical series": (noise[:1000], np.tile(noise[-1], (2000, 1)), "5%"),
    }
    for name in ("FordA", "ElectricDevices", "ItalyPowerDemand", "GesturePebbleZ1"):
        data = ts.load_dataset(ucr / name)
        cases[f"{name}, 5%"] = (np.asarray(data.X_test)[: 60 if name == "FordA" else 400], data.X_train, "5%")
    for name, (X, Y, window) in cases.items():
        search = partial(ts.dtw_neighbors, X, Y, window=window, n_jobs=1)
        pruned = best_time(search, 7)
        with without_pruning():
            print(f"{name}: pruned search takes {pruned / best_time(search, 7):.2f} of the plain time")


def prediction(ucr: Path) -> None:
    data = ts.load_dataset(ucr / "TwoPatterns")
    models = [
        ts.NeighborsClassifier(selector=selector).fit(data.X_train, data.y_train) for selector in (None, ts.Insight())
    ]
    with without_pruning():
        full, reduced = (best_time(partial(model.predict, data.X_test), 5) for model in models)
    print(f"TwoPatterns without pruning: keeping 10% predicts {full / reduced:.1f}x faster")
    X, y = walks(21, 150)
    model = ts.NeighborsClassifier().fit(X[1:], y[1:])
    waits = []
    for _ in range(2000):
        start = time.perf_counter()
        model.predict(X[:1])
        waits.append(time.perf_counter() - start)
    print(f"one query, 20 prototypes of length 150: median {1000 * np.median(waits):.3f} ms")


def _select_walks(method: str, count: int) -> None:
    seconds = best_time(partial(build_selector(method).fit, *walks(count, 64)), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{method} on {count:,} series of length 64: {seconds:.1f} s, peak memory {peak / 1e6:.0f} MB", flush=True)


def memory(_: Path) -> None:
    for case in (("insight", 10_000), ("insight", 100_000), ("margin", 50_000)):
        process = multiprocessing.get_context("forkserver").Process(target=_select_walks, args=case)
        process.start()
        process.join()


def selection(ucr: Path) -> None:
    data = ts.load_dataset(ucr / "ElectricDevices")
    for method in ("insight", "margin", "refined-margin"):
        seconds = best_time(partial(build_selector(method).fit, data.X_train, data.y_train), 1)
        print(f"{method} on ElectricDevices: {seconds:.1f} s")
    data = ts.load_dataset(ucr / "Wafer")
    X, y = np.vstack([data.X_train, np.asarray(data.X_test)]), np.append(data.y_train, np.asarray(data.y_test))
    for method in ("cnn", "enn", "drop3", "icf", "ib3"):
        print(f"{method} on Wafer: {best_time(partial(build_selector(method).fit, X, y), 1):.1f} s")


def main() -> None:
    parts = {part.__name__: part for part in (kernel, float32, pruning, auto, prediction, memory, selection)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--ucr", type=Path, default=Path("datasets"), help="the folder with the UCR datasets")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.ucr)


if __name__ == "__main__":
    main()
