"""This measures how near the estimate of `tsinsight train` comes to the accuracy on series that it never saw."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict, train_test_split
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import WINDOW, classic
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import factor, paragraph, percent, table
from tsinsight.evaluation.protocols import resample
from tsinsight.evaluation.training_run import TrainingRun

_FURTHER = """
    Crop EOGVerticalSignal ElectricDevices EthanolLevel FordA Herring MiddlePhalanxOutlineCorrect MixedShapesSmallTrain
    Phoneme PigAirwayPressure ProximalPhalanxTW RefrigerationDevices Rock ScreenType ShapeletSim ShapesAll
    SmallKitchenAppliances SmoothSubspace Strawberry ToeSegmentation1 ToeSegmentation2 UMD Wine Worms WormsTwoClass
"""
_HALVES, _ARCHIVE_SIZES = "In halves", "In the archive's sizes"
_ESTIMATED, _BY_SUBJECT = "The estimate of `train`", "Each subject left out in turn, with a fit of its own"


def _parts() -> ts.PartsClassifier:
    return ts.PartsClassifier(metric=ts.DTW(WINDOW, n_jobs=1))


def _names(run: Run) -> Sequence[str]:
    return classic(run) if run.is_smoke else sorted([*classic(run), *_FURTHER.split()])


def _train(data: ts.Dataset) -> tuple[ts.PartsClassifier, dict[str, float]]:
    """Do what the command does. The cost is in processor time, which other work on the machine hardly changes."""
    with threadpool_limits(1):
        training, start = TrainingRun(_parts(), data, 0), time.process_time()
        training.fit()
        fitted = time.process_time()
        accuracy = training.estimate().accuracy
    cost = (time.process_time() - fitted) / (fitted - start)
    return training.model, {"total": len(data.y_train), "estimate": accuracy, "fits": cost}


def measure_archive(run: Run, name: str) -> pd.DataFrame:
    further = run.data / "more" / "ucr" / f"{name}.npz"
    data = ts.load_dataset(further) if further.exists() else archive_dataset(run.data, name)
    assert data.X_test is not None and data.y_test is not None
    X, y = np.concatenate([data.X_train, data.X_test]), np.concatenate([data.y_train, data.y_test])
    deals = {
        _HALVES: train_test_split(np.arange(len(y)), test_size=0.5, random_state=1, stratify=y),
        _ARCHIVE_SIZES: resample(np.unique(y, return_inverse=True)[1], len(data.y_train), np.random.RandomState(1)),
    }
    _parts().fit(X[:5], y[:5])  # loads the kernels
    rows = []
    for deal, (train, test) in deals.items():
        model, figures = _train(ts.Dataset(name, X[train], y[train]))
        rows.append({"deal": deal, **figures, "accuracy": model.score(X[test], y[test])})
    return pd.DataFrame(rows)


def measure_watch(run: Run, way: str) -> pd.DataFrame:
    data = ts.load_dataset(run.data / "recordings" / "watch.csv.gz", cut=100, hop=5000 if run.is_smoke else None)
    if way == _ESTIMATED:
        return pd.DataFrame({"accuracy": [_train(data)[1]["estimate"]]})
    X, y, groups = data.X_train, data.y_train, data.groups_train
    predicted = cross_val_predict(_parts(), X, y, groups=groups, cv=LeaveOneGroupOut(), params={"groups": groups})
    return pd.DataFrame({"accuracy": [np.mean(predicted == y)]})


def blocks(folder: Path) -> dict[str, str]:
    rows = []
    for deal, own in read(folder, "estimate").groupby("deal", sort=False):
        gaps = (own["estimate"] - own["accuracy"]).set_axis(own["dataset"])
        worst = gaps.abs().idxmax()
        rows.append(
            {
                "Dealt": str(deal),
                "Mean absolute gap": percent(gaps.abs().mean()),
                "Mean gap": percent(gaps.mean()),
                "Largest": f"{worst} ({100 * gaps[worst]:+.1f})",
                "Cost in fits (most)": f"{factor(own['fits'].mean())} ({factor(own['fits'].max())})",
            }
        )
    watch = read(folder, "estimate-watch").set_index("way")["accuracy"].map(percent)
    on_watch = paragraph(
        f"For `parts`, the estimate is {watch[_ESTIMATED]},",
        f"and leaving out each subject in turn gives {watch[_BY_SUBJECT]}.",
    )
    return {"estimate": table(rows, text=["Largest"]), "estimate-watch": on_watch}


SECTION = Section(
    ACCURACY,
    [
        Measurement("estimate", _names, measure_archive),
        Measurement("estimate-watch", lambda _: [_ESTIMATED, _BY_SUBJECT], measure_watch, key="way"),
    ],
    blocks,
)
