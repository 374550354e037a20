"""The parts classifier by its default settings, beside published results and aeon's MiniRocket."""

import json
import tempfile
import time
import wave
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.processes import ask_worker, interpreter_with
from benchmarks.protocol import NOISY, WINDOW, by_dataset, classic
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import Contrast, contrast_table, duration, factor, paragraph, percent, table
from tsinsight.deploy.model_file import model_bytes
from tsinsight.io.datasets.suites import SUITES
from tsinsight.tables.text import format_size

_FURTHER = """
    EOGVerticalSignal EthanolLevel Herring MiddlePhalanxOutlineCorrect MixedShapesSmallTrain Phoneme PigAirwayPressure
    ProximalPhalanxTW RefrigerationDevices Rock ScreenType ShapeletSim ShapesAll SmallKitchenAppliances SmoothSubspace
    Strawberry ToeSegmentation1 ToeSegmentation2 UMD Wine Worms WormsTwoClass
""".split()  # noqa: SIM905
_UCR = [*SUITES["classic"], "Crop", "ElectricDevices", "FordA", *_FURTHER]
_UEA = ["BasicMotions", "ERing", "HandMovementDirection", "Handwriting", "Libras", "LSST", "PenDigits", "RacketSports"]
_HELD_OUT = [name for name in _FURTHER if name not in ("Phoneme", "PigAirwayPressure")]  # had no part in the recipe
_SENSORS = {
    "bearings": "Bearings, at a new load",
    "digits-george-theo": "Digits, by George and Theo",
    "digits-jackson-nicolas": "Digits, by Jackson and Nicolas",
    "muscles": "Muscles, of six new people",
    "activities": "Activities, of nine new people",
}
_PUBLISHED = {
    "HC2": "HIVE-COTE 2",
    "MR-Hydra": "MultiRocket + Hydra",
    "QUANT": "QUANT",
    "InceptionTime": "InceptionTime",
    "MiniRocket": "MiniRocket",
    "ROCKET": "ROCKET",
}
_DEFAULT, _WRONG, _GROUPS, _INSIGHT, _RANDOM = "parts", "wrong labels", "groups", "INSIGHT's 2%", "a random 2%"
_BUDGETS = {"500 features": 500, "50 features": 50}
_MOST_TIMED = 1000  # series of each split; MiniRocket's ridge takes minutes on the largest sets


class Split(NamedTuple):
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray
    groups: np.ndarray | None = None


def _read_sensor(folder: Path, name: str) -> Split:
    kind, *speakers = name.split("-")
    if speakers:
        with zipfile.ZipFile(folder / "digits.zip") as archive:
            files = sorted(file for file in archive.namelist() if file.endswith(".wav"))
            X = np.empty(len(files), object)
            for row, file in enumerate(files):
                with wave.open(archive.open(file)) as clip:
                    X[row] = np.frombuffer(clip.readframes(clip.getnframes()), "<i2").astype(float)
        y, groups, _ = np.array([PurePath(file).stem.split("_") for file in files]).T
    else:
        with np.load(folder / f"{name}.npz") as arrays:
            X, y, groups = arrays["X"].astype(float), arrays["y"], arrays["groups"]
    new: dict[str, Any] = {
        "bearings": [0],
        "muscles": np.unique(groups)[::3],
        "activities": [2, 4, 9, 10, 12, 13, 18, 20, 24],
    }
    is_new = np.isin(groups, new.get(kind, speakers))
    return Split(list(X[~is_new]), y[~is_new], list(X[is_new]), y[is_new], groups[~is_new])


def _read(run: Run, name: str) -> Split:
    if name in _SENSORS:
        return _read_sensor(run.data / "sensors", name)
    for file in run.data.glob(f"more/*/{name}.npz"):
        with np.load(file) as arrays:
            return Split(*(arrays[key] for key in ("X_train", "y_train", "X_test", "y_test")))
    data = archive_dataset(run.data, name)
    return Split(data.X_train, np.asarray(data.y_train), data.X_test, np.asarray(data.y_test))


def _score(split: Split, selector: object = None, max_features: int | None = None) -> dict[str, float]:
    """The times are processor time, which other work on the machine changes least."""
    model = ts.PartsClassifier(selector, max_features=max_features, metric=ts.DTW(WINDOW, n_jobs=1))
    with threadpool_limits(1):
        ts.PartsClassifier().fit(np.eye(4), [0, 1, 0, 1])  # loads the kernels
        start = time.process_time()
        model.fit(split.X, split.y, groups=split.groups)
        fitted = time.process_time()
        labels = model.predict(split.X_test)
        predicted = time.process_time()
    return {
        "accuracy": float(np.mean(labels == split.y_test)),
        "fit_seconds": fitted - start,
        "predict_seconds_a_series": (predicted - fitted) / len(labels),
        "model_bytes": model_bytes(model),
    }


def _with_wrong_labels(split: Split) -> Split:
    random, (classes, codes) = np.random.RandomState(0), np.unique(split.y, return_inverse=True)
    rows = random.permutation(len(codes))[: round(NOISY * len(codes))]
    codes[rows] += random.randint(1, len(classes), len(rows))
    return split._replace(y=classes[codes % len(classes)])


def measure_accuracy(run: Run, name: str) -> pd.DataFrame:
    split = _read(run, name)
    rows = {_DEFAULT: _score(split._replace(groups=None))}
    if name in _SENSORS:
        rows[_GROUPS] = _score(split)
    else:
        file = run.data / "published" / ("accuracy_uea.csv" if name in _UEA else "accuracy.csv")
        published = pd.read_csv(file, index_col="dataset").loc[name]
        rows |= {title: {"accuracy": published[key]} for key, title in _PUBLISHED.items() if key in published}
    if name in SUITES["classic"]:
        rows |= {title: _score(split, max_features=most) for title, most in _BUDGETS.items()}
        rows[_WRONG] = _score(_with_wrong_labels(split))
        rows[_INSIGHT] = _score(split, ts.Insight("2%"))
        rows[_RANDOM] = _score(split, ts.RandomSelector("2%", random_state=0))
    return pd.DataFrame([{"classifier": title, **row} for title, row in rows.items()])


def measure_speed(run: Run, name: str) -> pd.DataFrame:
    whole = _read(run, name)
    train, test = (np.sort(np.random.RandomState(0).permutation(len(y))[:_MOST_TIMED]) for y in (whole.y, whole.y_test))
    X, X_test = (np.atleast_3d(X).astype(float) for X in (whole.X[train], whole.X_test[test]))
    split = Split(X, whole.y[train].astype(str), X_test, whole.y_test[test].astype(str))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.npz")
        np.savez(file, X_train=split.X, y_train=split.y, X_test=split.X_test, y_test=split.y_test)
        theirs = json.loads(ask_worker(interpreter_with("aeon", run), "time_minirocket", file))
    return pd.DataFrame([{"classifier": _DEFAULT, **_score(split)}, {"classifier": "MiniRocket", **theirs}])


def _accuracies(folder: Path) -> pd.DataFrame:
    return read(folder, "parts").pivot(index="dataset", columns="classifier", values="accuracy")


def _archive_table(scores: pd.DataFrame) -> str:
    subsets = {
        "UCR, all {}*": _UCR,
        "UCR, the {} further*": _FURTHER,
        "UCR, the {} held out": _HELD_OUT,
        "UEA, all {}*": _UEA,
        "UEA, the {} held out": [name for name in _UEA if name not in ("Libras", "LSST")],
    }
    titles, rows = {_DEFAULT: "`parts`"} | {title: title for title in _PUBLISHED.values()}, []
    for title, names in subsets.items():
        means = scores.reindex(index=names, columns=titles).mean(skipna=False)
        rows.append({"Sets": title.format(len(names))} | {titles[key]: percent(mean) for key, mean in means.items()})
    return table(rows)


def _sensor_table(scores: pd.DataFrame) -> str:
    columns = {"Accuracy": _DEFAULT, "With `groups`": _GROUPS}
    rows = [
        {"Sensor*": title} | {column: percent(scores.at[name, key]) for column, key in columns.items()}
        for name, title in _SENSORS.items()
        if name in scores.index
    ]
    return table(rows)


def _cost_table(results: pd.DataFrame) -> str:
    rows = []
    for title in (_DEFAULT, *_BUDGETS, _WRONG):
        own = by_dataset(results[results["dataset"].isin(SUITES["classic"])], classifier=title)
        rows.append(
            {
                "`parts`": "Default" if title == _DEFAULT else title.capitalize(),
                "Accuracy": percent(own["accuracy"].mean()),
                "Fit": duration(gmean(own["fit_seconds"])),
                "Model": format_size(gmean(own["model_bytes"])),
                "Predict a series": duration(gmean(own["predict_seconds_a_series"])),
            }
        )
    return table(rows)


def _speed_sentence(results: pd.DataFrame) -> str:
    ours, theirs = (by_dataset(results, classifier=name) for name in (_DEFAULT, "MiniRocket"))
    fit, predict = (factor(gmean(theirs[time] / ours[time])) for time in ("fit_seconds", "predict_seconds_a_series"))
    return paragraph(
        f"On the {len(ours)} UCR sets, with at most {_MOST_TIMED:,} series of each split, `fit` is {fit} and `predict`",
        f"{predict} as fast as the MiniRocket of aeon {theirs['version'].iloc[0]} in the same run.",
    )


def blocks(folder: Path) -> dict[str, str]:
    scores = _accuracies(folder)
    best, held_out = scores[_PUBLISHED["HC2"]], scores[_DEFAULT].reindex(_HELD_OUT)
    contrasts = {
        "`parts` against HIVE-COTE 2, all UCR*": Contrast(scores[_DEFAULT].reindex(_UCR), best),
        "The same, held out": Contrast(held_out, best),
        f"Parts cut from {_INSIGHT} against {_RANDOM}": Contrast(scores[_INSIGHT], scores[_RANDOM]),
    }
    return {
        "parts": f"{_archive_table(scores)}\n\n{contrast_table(contrasts)}\n\n{_sensor_table(scores)}",
        "parts-costs": f"{_cost_table(read(folder, 'parts'))}\n\n{_speed_sentence(read(folder, 'minirocket'))}",
    }


def draw(folder: Path) -> None:
    scores = _accuracies(folder).reindex(columns=[_DEFAULT, *_PUBLISHED.values()]).drop(columns="ROCKET")
    chose = f"{len(_UCR) - len(_HELD_OUT)} of them chose the recipe of parts"
    for file, names, note in (("ranks", _UCR, chose), ("ranks-held-out", _HELD_OUT, "none chose the recipe of parts")):
        long = scores.reindex(names).dropna().melt(ignore_index=False, value_name="accuracy").reset_index()
        ts.plot_critical_difference(replace(ts.summarize(long, "classifier"), title=note), folder / f"{file}.png")


def _ucr(run: Run) -> Sequence[str]:
    return classic(run) if run.is_smoke else _UCR


def _every_set(run: Run) -> Sequence[str]:
    return [*classic(run), "Wine", "ERing", "bearings"] if run.is_smoke else [*_UCR, *_UEA, *_SENSORS]


SECTION = Section(
    ACCURACY,
    [Measurement("parts", _every_set, measure_accuracy), Measurement("minirocket", _ucr, measure_speed)],
    blocks,
    draw,
)
