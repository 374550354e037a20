"""Measures the parts classifier beside 1-NN, refined prototypes and aeon's MiniRocket, on one thread.

`measure` adds to a file of results, and resumes from it. `report` prints the tables and draws the chart. `scale` fits
large sets. Run nothing else meanwhile.
"""

import argparse
import json
import multiprocessing
import os
import resource
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmark_scale import walks
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import tsinsight as ts
from tsinsight.io.datasets.suites import SUITES
from tsinsight.models.size import model_bytes
from tsinsight.reports.canvas import panels

UEA = ("BasicMotions", "ERing", "JapaneseVowels", "Libras")
UCR = sorted([*SUITES["classic"], "Crop", "ElectricDevices", "FordA"])
# These were set aside for choosing the recipe, which never saw the rest.
TUNED_ON = (
    *(
        "Adiac",
        "CBF",
        "ChlorineConcentration",
        "Coffee",
        "DiatomSizeReduction",
        "ECG200",
        "ElectricDevices",
        "FacesUCR",
    ),
    *("Fish", "GunPoint", "InlineSkate", "Lightning2", "Mallat", "OSULeaf", "SonyAIBORobotSurface1", "SwedishLeaf"),
    *("SyntheticControl", "TwoLeadECG", "Wafer"),
)
BUDGETS = (50, 150, 500, 1500)
PARTS, MINIROCKET = "parts", "MiniRocket"
MINIROCKET_MOST_SERIES = 3000  # its ridge is cubic, and takes minutes on more; it is timed on this many of a larger set
ONE_THREAD = ts.DTW("5%", n_jobs=1)


def models(name: str) -> dict[str, Any]:
    found: dict[str, Any] = {PARTS: ts.PartsClassifier(ts.Insight("2%"))}
    if name in UCR:
        found["parts, 500"] = ts.PartsClassifier(ts.Insight("2%"), max_features=500)
    if name in SUITES["classic"]:
        found |= {f"parts, {budget}": ts.PartsClassifier(ts.Insight("2%"), max_features=budget) for budget in BUDGETS}
        for keep in ("2%", "10%"):
            found[f"INSIGHT, {keep}"] = ts.NeighborsClassifier(selector=ts.Insight(keep))
            found[f"refined, {keep}"] = ts.NeighborsClassifier(selector=ts.Refined(ts.MarginSelector(keep)))
        found["INSIGHT, all"] = ts.NeighborsClassifier()
    return {method: model.set_params(metric=ONE_THREAD) for method, model in found.items()}


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten equal bins of confidence."""
    bins = np.minimum((10 * confidence).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins))


def measure_ours(model: Any, data: ts.Dataset) -> dict[str, float]:
    start = time.perf_counter()
    model.fit(data.X_train, data.y_train)
    fitted = time.perf_counter()
    probabilities = model.predict_proba(data.X_test)
    predicted = time.perf_counter()
    is_right = model.classes_[probabilities.argmax(axis=1)] == data.y_test
    return {
        "accuracy": float(is_right.mean()),
        "fit": fitted - start,
        "predict": (predicted - fitted) / len(is_right),
        "bytes": model_bytes(model),
        "calibration": calibration_error(probabilities.max(axis=1), is_right) if len(is_right) >= 500 else np.nan,
    }


def stretched(X: Any, length: int) -> np.ndarray:
    """MiniRocket needs series of one length."""
    if not np.isnan(X).any() and X.shape[1] == length:
        return np.atleast_3d(X)
    series = [x[~np.isnan(x[:, 0])] for x in np.atleast_3d(X)]
    steps = np.linspace(0, 1, length)
    return np.array([np.column_stack([np.interp(steps, np.linspace(0, 1, len(x)), c) for c in x.T]) for x in series])


def measure_minirocket(worker: "subprocess.Popen[str]", data: ts.Dataset, file: Path) -> dict[str, float]:
    rows, length = (
        np.random.default_rng(0).permutation(len(data.X_train))[:MINIROCKET_MOST_SERIES],
        data.X_train.shape[1],
    )
    X, y = stretched(data.X_train[rows], length), np.asarray(data.y_train, str)[rows]
    np.savez(file, X_train=X, y_train=y, X_test=stretched(data.X_test, length), y_test=np.asarray(data.y_test, str))
    assert worker.stdin and worker.stdout
    print(file, file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def measure(arguments: argparse.Namespace) -> None:
    arguments.results.parent.mkdir(parents=True, exist_ok=True)
    arguments.results.touch()
    done = {json.loads(line)["dataset"] for line in arguments.results.read_text().splitlines()}
    command = [arguments.aeon, Path(__file__).with_name("minirocket_worker.py")]
    one_thread = os.environ | {f"{name}_NUM_THREADS": "1" for name in ("OMP", "NUMBA", "OPENBLAS")}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_thread) as worker,
    ):
        for name in arguments.datasets or [*UCR, *UEA]:
            if name in done:
                continue
            data = ts.load_dataset((arguments.uea if name in UEA else arguments.ucr) / name)
            few = np.linspace(0, len(data.X_train) - 1, 30).astype(int)
            results = {MINIROCKET: measure_minirocket(worker, data, Path(folder) / "data.npz")}
            for method, model in models(name).items():
                model.fit(data.X_train[few], np.arange(30) % 2).predict(data.X_train[few])  # loads the compiled code
                results[method] = measure_ours(model, data)
            with arguments.results.open("a") as file:
                for method, result in results.items():
                    print(json.dumps({"dataset": name, "method": method} | result), file=file)
            print(name, flush=True)


def accuracy_tables(results: pd.DataFrame, published: pd.DataFrame) -> Iterator[pd.DataFrame]:
    theirs = published.loc[UCR, ["MiniRocket", "MR-Hydra", "1NN-DTW-learned"]]
    table = 100 * pd.concat([results["accuracy"].loc[UCR, [PARTS, "parts, 500"]], theirs], axis=1)
    groups = {"tuned on": table.loc[list(TUNED_ON)], "held out": table.drop(list(TUNED_ON)), "all": table}
    yield pd.DataFrame({f"{name} ({len(rows)})": rows.mean() for name, rows in groups.items()}).T
    gains = (table[PARTS] - table["MiniRocket"]).round(2)
    print(f"Wins, ties and losses against MiniRocket: {(gains > 0).sum()}, {(gains == 0).sum()}, {(gains < 0).sum()}")
    yield table[gains < 0].assign(gain=gains).sort_values("gain")
    on_uea = 100 * results["accuracy"].loc[list(UEA), [PARTS, MINIROCKET]]
    yield pd.concat([on_uea, on_uea.mean().to_frame("mean").T])


def report(arguments: argparse.Namespace) -> None:
    results = pd.read_json(arguments.results, lines=True).pivot(index="dataset", columns="method")
    for table in accuracy_tables(results, pd.read_csv(arguments.published, index_col=0)):
        print(table.round(2).to_string(), end="\n\n")
    for step in ("predict", "fit"):
        for archive, names in (("UCR", UCR), ("UEA", list(UEA))):
            gains = (results[step][MINIROCKET] / results[step][PARTS])[names].sort_values()
            ends = ", ".join(f"{name} {gain:.2f}x" for name, gain in gains.iloc[[0, 1, 2, -1]].items())
            print(f"{step} on {archive}: {gmean(gains):.2f}x as fast as MiniRocket ({ends})")
    errors = results["calibration"].loc[UCR, [PARTS, "parts, 500"]].dropna()
    print(f"Calibration error on {len(errors)} sets:\n{errors.agg(['mean', 'max', 'idxmax'])}")
    print(f"Model bytes:\n{results['bytes'].loc[UCR, PARTS].agg(['min', 'median', 'max', 'idxmax'])}\n")

    classic = results.loc[list(SUITES["classic"])]
    means = pd.DataFrame({name: classic[name].apply(gmean) for name in ("bytes", "predict", "fit")})
    means = (means * [1e-3, 1e6, 1e3]).set_axis(["kB", "predict (µs)", "fit (ms)"], axis=1)
    means["accuracy"] = 100 * classic["accuracy"].mean()
    print(means.round(1).to_string())
    if arguments.chart:
        draw(means, arguments.chart)


def draw(means: pd.DataFrame, chart: Path) -> None:
    curves = {
        "Parts, by max_features": [*(f"parts, {budget}" for budget in BUDGETS), PARTS],
        "1-NN on refined prototypes": ["refined, 2%", "refined, 10%"],
        "1-NN on INSIGHT's prototypes": ["INSIGHT, 2%", "INSIGHT, 10%", "INSIGHT, all"],
        MINIROCKET: [MINIROCKET],
    }
    costs = {"kB": "model size (kB)", "predict (µs)": "time to classify a series (µs)"}
    with panels(chart, 2, size=(4.8, 4.0)) as axes:
        for axis, (cost, title) in zip(axes, costs.items(), strict=True):
            for (label, methods), marker in zip(curves.items(), "os^D", strict=True):
                points = means.loc[methods, [cost, "accuracy"]]
                axis.plot(*points.T.to_numpy(), marker=marker, label=label)
                for method, place in zip(methods, points.to_numpy(), strict=True):
                    setting = "all" if method == PARTS else method.partition(", ")[2]
                    offset = (-4, 5) if method.startswith(PARTS) else (16, -12)
                    axis.annotate(setting, place, offset, textcoords="offset points", ha="right", size="small")
            axis.set(xscale="log", xlabel=title, ylabel="mean accuracy (%)")
            axis.margins(0.09)
            axis.xaxis.set_major_formatter("{x:g}")
            axis.xaxis.set_minor_formatter("")
        axes[1].legend(loc="lower right")


def fit_large_set(count: int) -> None:
    X, y = walks(count, 128)
    model = ts.PartsClassifier(ts.RandomSelector(50), metric=ONE_THREAD)
    with threadpool_limits(1):
        model.fit(X[:100], y[:100])
        start = time.perf_counter()
        model.fit(X, y)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{count:,} series of length 128: {seconds:.1f} s, and {peak:,.0f} MB for the whole process", flush=True)


def scale(_: argparse.Namespace) -> None:
    for count in (10_000, 100_000):
        process = multiprocessing.get_context("spawn").Process(target=fit_large_set, args=(count,))
        process.start()
        process.join()


def main() -> None:
    steps = {step.__name__: step for step in (measure, report, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("datasets", nargs="*", help="measure only these")
    parser.add_argument("--ucr", type=Path, default=Path("datasets"), help="the folder with the UCR datasets")
    parser.add_argument("--uea", type=Path, default=Path("datasets"), help="the folder with the UEA datasets")
    parser.add_argument("--aeon", default="build/peer-aeon/bin/python", help="an interpreter that has aeon")
    parser.add_argument("--results", type=Path, default=Path("results/parts.jsonl"))
    parser.add_argument("--published", type=Path, default=Path("accuracy.csv"), help="a row a set, a column a method")
    parser.add_argument("--chart", type=Path, help="a picture to write")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ts.TsinsightWarning)  # 2% of a small set is fewer series than it has classes
    with threadpool_limits(1):
        steps[arguments.step](arguments)


if __name__ == "__main__":
    main()
