"""Selection under the parts distance and under DTW: for 1-NN, for other models, and among planted outliers."""

import json
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks import archive
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.processes import ask_worker, interpreter_with
from benchmarks.protocol import METRIC, classic, normalised
from benchmarks.recording import Measurement, Run
from benchmarks.wording import paragraph, percent, table
from tsinsight.data.series import Floats
from tsinsight.io.labels import LabelArray
from tsinsight.registry import build_selector

_METRICS = {"DTW": METRIC, "parts": ts.PartsDistance(normalize=True, n_jobs=1)}
_SWAPPERS, _UNGUARDED = ("margin", "medoids"), "{}, `skip_outliers=False`"
_THOUSANDS = (  # those of the 61 that have 1,000 series or more
    *("ChlorineConcentration", "CinCECGTorso", "Crop", "ElectricDevices", "FacesUCR", "FordA", "ItalyPowerDemand"),
    *("Mallat", "MedicalImages", "MixedShapesSmallTrain", "MoteStrain", "Phoneme", "ShapesAll", "SwedishLeaf"),
    *("Symbols", "TwoLeadECG", "TwoPatterns", "Wafer"),
)
_MOST_TRAINED, _MOST_TESTED, _BUDGETS, _DRAWS = 2000, 300, ("2%", "10%"), 2
_FOR_MODELS = ("insight", "medoids", "margin")
_MODELS = ["MiniRocket", "Extra trees", "Network", "`parts`", "1-NN, DTW"]
_PLANTED, _CLUMPS, _MOST_AROUND_THEM = 20, (1, 5), 300


def _thousands(run: Run) -> Sequence[str]:
    return classic(run) if run.is_smoke else _THOUSANDS


def _selectors() -> dict[str, ts.Selector]:
    unguarded = {_UNGUARDED.format(name): build_selector(name).set_params(skip_outliers=False) for name in _SWAPPERS}
    return {name: build_selector(name) for name in ("insight", *_SWAPPERS)} | unguarded


@threadpool_limits.wrap(1)
def measure_nearest(run: Run, name: str) -> pd.DataFrame:
    data, nearest, tables = archive.load(run, name), {"1nn": ts.NeighborsClassifier()}, []
    for measure, methods in ("DTW", ["insight"]), ("parts", ["insight", "margin"]):
        selectors = {method: build_selector(method) for method in methods}
        tables.append(ts.compare(data, selectors, nearest, metric={measure: _METRICS[measure]}, protocol="split"))
    return pd.concat(tables)[["measure", "selector", "kept", "accuracy"]]


def _minirocket(run: Run, X: Floats, y: LabelArray, X_test: Floats, y_test: LabelArray) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.npz")
        labels = {"y_train": y.astype(str), "y_test": y_test.astype(str)}
        np.savez(file, allow_pickle=False, X_train=X[:, :, None], X_test=X_test[:, :, None], **labels)
        return json.loads(ask_worker(interpreter_with("aeon", run), "time_minirocket", file))["accuracy"]


def _scores(run: Run, X: Floats, y: LabelArray, X_test: Floats, y_test: LabelArray) -> dict[str, float]:
    models = (
        ExtraTreesClassifier(random_state=0),
        MLPClassifier(random_state=0),
        ts.PartsClassifier(metric=METRIC),
        ts.NeighborsClassifier(metric=METRIC),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")  # a small budget is one series a class
        scores = [model.fit(X, y).score(X_test, y_test) for model in models]
    return dict(zip(_MODELS, [_minirocket(run, X, y, X_test, y_test), *scores], strict=True))


@threadpool_limits.wrap(1)
def measure_models(run: Run, name: str) -> pd.DataFrame:
    X, X_test, y, y_test = archive.pooled(archive.load(run, name), _MOST_TRAINED, _MOST_TESTED)
    X, X_test = (normalised(split)[:, :, 0] for split in (X, X_test))
    matrix, subsets = ts.distance_matrix(X, metric=_METRICS["parts"]), []
    for keep in _BUDGETS:
        for method, seed in [("random", draw) for draw in range(_DRAWS)] + [(method, 0) for method in _FOR_MODELS]:
            selector = build_selector(method).set_params(keep=keep, metric="precomputed", random_state=seed)
            subsets.append((keep, method, selector.fit(matrix, y).sample_indices_))
    return pd.DataFrame(
        {"budget": keep, "selector": method, "kept": len(rows)} | _scores(run, X[rows], y[rows], X_test, y_test)
        for keep, method, rows in subsets
    )


@threadpool_limits.wrap(1)
def measure_outliers(run: Run, name: str) -> pd.DataFrame:
    X, X_test, y, y_test = archive.pooled(archive.load(run, name), _MOST_AROUND_THEM, _MOST_TESTED)
    random, sets, results = np.random.default_rng(0), {}, []
    for clump in _CLUMPS:
        centres = np.repeat(random.normal(size=(_PLANTED // clump, X.shape[1])), clump, axis=0)
        labels = np.append(y, np.repeat(random.choice(y, _PLANTED // clump), clump))
        sets[f"clumps_of_{clump}"] = np.vstack([X, centres + random.normal(0, 0.1, centres.shape)]), labels
    for measure, metric in _METRICS.items():
        clean, to_test = ts.distance_matrix(X, metric=metric), ts.distance_matrix(X_test, X, metric)
        planted = {key: (ts.distance_matrix(series, metric=metric), labels) for key, (series, labels) in sets.items()}
        for method, selector in _selectors().items():
            rows = selector.set_params(metric="precomputed").fit(clean, y).sample_indices_
            accuracy = np.mean(y[rows][to_test[:, rows].argmin(axis=1)] == y_test)
            kept = {key: np.sum(selector.fit(*data).sample_indices_ >= len(y)) for key, data in planted.items()}
            results.append({"measure": measure, "selector": method, "accuracy": accuracy, **kept})
    return pd.DataFrame(results)


def _nearest_table(folder: Path) -> str:
    means = read(folder, "distance").groupby(["measure", "selector"])["accuracy"].mean()
    rows = [
        {"Distance": measure}
        | {f"`{name}`": percent(means.get((measure, name))) for name in ("full", "margin", "insight", "random")}
        for measure in _METRICS
    ]
    return table(rows)


def _outliers_sentence(folder: Path) -> str:
    means = read(folder, "outliers").groupby(["selector", "measure"]).mean(numeric_only=True)
    guarded, unguarded = means.loc[["insight", *_SWAPPERS]], means.loc[list(map(_UNGUARDED.format, _SWAPPERS))]

    def span(counts: pd.Series) -> str:
        return f"{counts.min():.1f} to {counts.max():.1f}"

    return paragraph(
        f"Under either distance, `insight`, `margin` and `medoids` keep {span(guarded['clumps_of_1'])} of them, or the",
        f"last two {span(unguarded['clumps_of_1'])} with `skip_outliers=False`.",
        f"Of clumps of five copies with one label, they still keep {span(guarded['clumps_of_5'])}.",
    )


def _models_table(folder: Path) -> str:
    means = read(folder, "subsets").groupby(["budget", "selector"], sort=False)[_MODELS].mean().reset_index()
    rows = [
        {"Subset": f"`{row['selector']}`, {row['budget']}"} | {model: percent(row[model]) for model in _MODELS}
        for _, row in means.iterrows()
    ]
    return table(rows)


def blocks(folder: Path) -> dict[str, str]:
    return {
        "distance": _nearest_table(folder),
        "subsets": _models_table(folder),
        "outliers": _outliers_sentence(folder),
    }


SECTION = Section(
    ACCURACY,
    [
        Measurement("distance", archive.all_61, measure_nearest),
        Measurement("outliers", _thousands, measure_outliers),
        Measurement("subsets", _thousands, measure_models),
    ],
    blocks,
)
