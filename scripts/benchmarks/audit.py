"""What `check_data` finds in the UCR archive, how much of what is planted there it finds, and what it costs."""

import contextlib
import io
import json
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.processes import ask_worker, in_fresh_process, interpreter_with, peak_bytes
from benchmarks.recording import Measurement, Run
from benchmarks.wording import paragraph, percent, table
from tsinsight.audit.copies import sets_of_copies
from tsinsight.audit.pool import check_pool
from tsinsight.audit.wrong_labels import judge_labels
from tsinsight.cli import main
from tsinsight.data.series import Floats
from tsinsight.io.datasets.suites import SUITES
from tsinsight.tables.text import format_seconds, format_size

_OTHERS = "Crop DodgerLoopDay ElectricDevices FordA Fungi GesturePebbleZ1 MelbournePedestrian PickupGestureWiimoteZ"
_FURTHER = """EOGVerticalSignal EthanolLevel Herring MiddlePhalanxOutlineCorrect MixedShapesSmallTrain Phoneme
PigAirwayPressure ProximalPhalanxTW RefrigerationDevices Rock ScreenType ShapeletSim ShapesAll SmallKitchenAppliances
SmoothSubspace Strawberry ToeSegmentation1 ToeSegmentation2 UMD Wine Worms WormsTwoClass"""
# These have 300 or more training series, and a published figure of HIVE-COTE 2.
_LARGER = """Adiac ChlorineConcentration Crop ElectricDevices FiftyWords FordA MedicalImages SwedishLeaf
SyntheticControl TwoPatterns Wafer EOGVerticalSignal EthanolLevel MiddlePhalanxOutlineCorrect ProximalPhalanxTW
RefrigerationDevices ScreenType ShapesAll SmallKitchenAppliances Strawberry"""
_FLIPPED, _PLANTED, _MOST_SERIES, _EASY = 0.1, 0.05, 200, 0.95
_OURS, _ON_OURS, _ON_TREES = "`check_data`", "cleanlab on the same probabilities", "cleanlab on those of extra trees"
_MOST_LISTED = 5  # datasets, in the table of leaks
_SCATTERED, _CLUMP = "All kinds mixed", "A clump of one kind"


def _every_set(run: Run) -> Sequence[str]:
    return ["CBF"] if run.is_smoke else sorted([*SUITES["classic"], *_OTHERS.split(), *_FURTHER.split()])


def _load(run: Run, name: str) -> tuple[Floats, np.ndarray, Floats, np.ndarray]:
    path = run.data / "more" / "ucr" / f"{name}.npz" if name in _FURTHER.split() else run.data / "ucr" / name
    data = ts.load_dataset(path, missing="interpolate")
    assert data.X_test is not None and data.y_test is not None
    return data.X_train, data.y_train, data.X_test, data.y_test


@threadpool_limits.wrap(1)
def measure_labels(run: Run, name: str) -> pd.DataFrame:
    X, names, _, _ = _load(run, name)
    random, true = np.random.default_rng(0), np.unique(names, return_inverse=True)[1]
    flipped, y = random.choice(len(X), round(_FLIPPED * len(X)), replace=False), true.copy()
    y[flipped] = (y[flipped] + random.integers(1, y.max() + 1, len(flipped))) % (y.max() + 1)
    found = ts.check_data(X, y, n_jobs=1).query("issue == 'wrong label'")
    flagged, versions = {_OURS: found["row"].tolist()}, {_OURS: ts.__version__}

    pool, y = check_pool(X, y), np.unique(y, return_inverse=True)[1]
    ours = judge_labels(pool, np.arange(len(X)), sets_of_copies(pool, 1, "exact"), ts.PartsTransformer(n_jobs=1).fit(X))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a class has fewer series than there are folds
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        trees = cross_val_predict(ExtraTreesClassifier(random_state=0), X, y, cv=folds, method="predict_proba")
    for method, probabilities in ((_ON_OURS, ours.probabilities), (_ON_TREES, trees)):
        with tempfile.TemporaryDirectory() as folder:
            np.savez(file := Path(folder, "question.npz"), labels=y, probabilities=probabilities)
            answer = json.loads(ask_worker(interpreter_with("cleanlab", run), "cleanlab_issues", file))
        flagged[method], versions[method] = answer["rows"], answer["version"]
    return pd.DataFrame(
        {"method": method, "version": versions[method], "flipped": len(flipped), "flagged": len(rows)}
        | {"right": np.isin(rows, flipped).sum()}
        for method, rows in flagged.items()
    )


def _held(x: Floats, random: np.random.Generator) -> Floats:
    start = random.integers(len(x) - len(x) // 3)
    return np.where((np.arange(len(x)) >= start) & (np.arange(len(x)) < start + len(x) // 3), x[start], x)


_DAMAGES: dict[str, Callable[[Floats, np.random.Generator], Floats]] = {
    "Noise": lambda x, random: random.normal(x.mean(), x.std(), len(x)),
    "Flat": _held,
    "Clipped": lambda x, _: x.clip(*np.quantile(x, [0.15, 0.85])),
    "Spike": lambda x, random: x + random.choice([-8, 8]) * x.std() * (np.arange(len(x)) == random.integers(len(x))),
    "Units": lambda x, random: x * random.choice([0.1, 10]),
}


@threadpool_limits.wrap(1)
def measure_outliers(run: Run, name: str) -> pd.DataFrame:
    X, y, X_test, y_test = _load(run, name)
    random, results = np.random.default_rng(0), []
    drawn = random.permutation(len(y) + len(y_test))[:_MOST_SERIES]
    every, labels = [*X, *X_test], np.concatenate([y, y_test])[drawn]
    count = max(len(_DAMAGES), round(_PLANTED * len(drawn)))
    for kinds in (list(_DAMAGES), *([kind] for kind in _DAMAGES)):
        series = [every[row][~np.isnan(every[row])] for row in drawn]
        planted = dict(zip(random.choice(len(drawn), count, replace=False), kinds * count, strict=False))
        for row, kind in planted.items():
            series[row] = _DAMAGES[kind](series[row], random)
        found = set(ts.check_data(series, labels, n_jobs=1).query("issue == 'outlier'")["row"])
        for kind in kinds:
            rows = {row for row in planted if planted[row] == kind}
            way = _SCATTERED if len(kinds) > 1 else _CLUMP
            results.append({"planting": way, "kind": kind, "planted": len(rows), "found": len(rows & found)})
    return pd.DataFrame(results)


@threadpool_limits.wrap(1)
def measure_archive(run: Run, name: str) -> pd.DataFrame:
    X, y, X_test, y_test = _load(run, name)
    found = ts.check_data(X, y, X_test, y_test, n_jobs=1)
    found["at"] = found["row"] + len(X) * (found["split"] == "test")
    is_copy = found["issue"].isin(["duplicate", "conflict", "leak"])
    exact, leaks = found[is_copy & (found["score"] == 1)], found.loc[found["issue"] == "leak", "row"]

    # The plain comparison: series with the same bytes.
    by_bytes, labels = defaultdict(list), np.concatenate([y, y_test])
    for row, values in enumerate([*X, *X_test]):
        by_bytes[(values[~np.isnan(values)] + 0.0).tobytes()].append(row)
    sets = [rows for rows in by_bytes.values() if len(rows) > 1]
    leaked = {row for rows in sets if rows[0] < len(X) for row in rows if row >= len(X)}
    exact_leaks, listed = set(exact.loc[exact["issue"] == "leak", "at"]), set(exact["at"])
    conflicts = set(exact.loc[exact["issue"] == "conflict", "at"])
    mixed = [rows for rows in sets if len(set(labels[rows])) > 1]
    is_confirmed = (
        exact_leaks == leaked
        and len(listed) == sum(len(rows) - 1 for rows in sets)
        and all(len(listed.intersection(rows)) == len(rows) - 1 for rows in sets)
        and conflicts <= {row for rows in mixed for row in rows}
    )

    length = max(X.shape[1], X_test.shape[1])
    train, test = (np.pad(np.nan_to_num(split), ((0, 0), (0, length - split.shape[1]))) for split in (X, X_test))
    is_right = KNeighborsClassifier(1, algorithm="brute").fit(train, y).predict(test) == y_test
    result = {
        "train": len(X),
        "test": len(X_test),
        "leaks": len(exact_leaks),
        "duplicates": (exact["issue"] == "duplicate").sum(),
        "conflicting_sets": sum(not conflicts.isdisjoint(rows) for rows in mixed),
        "confirmed": is_confirmed and all(conflicts.intersection(rows) for rows in mixed),
        "near_copies": found.loc[is_copy & (found["score"] < 1), "at"].nunique(),
        "wrong_labels": (found["issue"] == "wrong label").sum(),
        "outliers": (found["issue"] == "outlier").sum(),
        "no_exact_copy": found.drop(exact.index)["at"].nunique(),
        "accuracy": is_right.mean(),
        "accuracy_without_leaks": np.delete(is_right, leaks).mean(),
        "parts_accuracy": ts.PartsClassifier(metric=ts.DTW(n_jobs=1)).fit(X, y).score(X_test, y_test),
    }
    return pd.DataFrame([result])


def _run_command(command: str, data: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1), contextlib.redirect_stdout(io.StringIO()):
        out = Path(folder, "model.npz" if command == "train" else "findings.csv")
        if main.run([command, data, "--out", str(out), "--jobs", "1"]):
            raise RuntimeError(f"{command} failed on {data}.")
    return {"cpu_seconds": time.process_time(), "peak_bytes": peak_bytes()}


def measure_cost(run: Run, command: str) -> pd.DataFrame:
    in_fresh_process(_run_command, command, "Trace")  # compiles the kernels
    data = "Trace" if run.is_smoke else str(run.data / "sensors" / "beats.npz")
    return pd.DataFrame([in_fresh_process(_run_command, command, data)])


def _labels_block(folder: Path) -> str:
    results = read(folder, "audit-labels").set_index("dataset")
    results["F1"] = 2 * results["right"] / (results["flipped"] + results["flagged"])
    results["Precision"], results["Recall"] = (results["right"] / results[name] for name in ("flagged", "flipped"))
    means = results.groupby("method", sort=False)[["Precision", "Recall", "F1"]].mean()
    means["F1, further sets"] = results[results.index.isin(_FURTHER.split())].groupby("method")["F1"].mean()
    return table([{"Method": str(method), **own.map(percent)} for method, own in means.iterrows()])


def _outliers_block(folder: Path, archive: pd.DataFrame) -> str:
    results, cost = read(folder, "audit-outliers"), read(folder, "audit-cost").set_index("command")
    found = (results["found"] / results["planted"]).groupby(results["kind"]).mean()
    easy = archive[archive["parts_accuracy"] > _EASY]
    flagged = easy["no_exact_copy"] / (easy["train"] + easy["test"])
    costs = {
        command: f"{format_seconds(own['cpu_seconds'])} and {format_size(own['peak_bytes'])}"
        for command, own in cost.iterrows()
    }
    return paragraph(
        f"`check_data` finds {percent(found.mean())}% of them, and {percent(found.min())}% of the hardest kind.",
        f"On the {len(easy)} undamaged datasets where `parts` is above 95%, {percent(flagged.mean())}% of the series",
        f"get a finding other than an exact copy; {(flagged > 0.02).sum()} sets are above 2%, at worst",
        f"{percent(flagged.max())}%.",
        f"On 100,676 heartbeats, `check` takes {costs['check']}, and `train` {costs['train']}.",
    )


def _archive_block(archive: pd.DataFrame) -> str:
    rows = [
        {"Dataset": str(name), "Leaks": f"{own['leaks']:,} of {own['test']:,}", "Duplicates": f"{own['duplicates']:,}"}
        | {"1-NN": percent(own["accuracy"]), "Without leaks": percent(own["accuracy_without_leaks"])}
        for name, own in archive.nlargest(_MOST_LISTED, "leaks").iterrows()
    ]
    leaks, duplicates, conflicts = (archive[["leaks", "duplicates", "conflicting_sets"]] > 0).sum()
    counts = paragraph(
        f"Of {len(archive)} datasets, {leaks} have leaks, {duplicates} duplicates, and {conflicts} copies with",
        f"conflicting labels. A plain comparison of bytes confirms the exact findings on {archive['confirmed'].sum()}.",
    )
    return f"{counts}\n\n{table(rows)}"


def blocks(folder: Path) -> dict[str, str]:
    archive = read(folder, "audit-archive").set_index("dataset")
    return {
        "audit-archive": _archive_block(archive),
        "audit-labels": _labels_block(folder),
        "audit-outliers": _outliers_block(folder, archive),
    }


_MEASUREMENTS = [
    Measurement("audit-archive", _every_set, measure_archive),
    Measurement("audit-labels", lambda run: ["CBF"] if run.is_smoke else _LARGER.split(), measure_labels),
    Measurement("audit-outliers", _every_set, measure_outliers),
    Measurement("audit-cost", lambda _: ["check", "train"], measure_cost, key="command"),
]
SECTION = Section(ACCURACY, _MEASUREMENTS, blocks)
