"""Methods under the parts are scored on 61 sets of the UCR archive. No default was chosen on the 22 of `HELD_OUT`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import tsinsight as ts
from benchmarks.protocol import classic
from benchmarks.recording import Run
from tsinsight.data.series import Floats
from tsinsight.io.labels import LabelArray

_LARGE = ("Crop", "ElectricDevices", "FordA")
HELD_OUT = (
    *("EOGVerticalSignal", "EthanolLevel", "Herring", "MiddlePhalanxOutlineCorrect", "MixedShapesSmallTrain"),
    *("Phoneme", "PigAirwayPressure", "ProximalPhalanxTW", "RefrigerationDevices", "Rock", "ScreenType"),
    *("ShapeletSim", "ShapesAll", "SmallKitchenAppliances", "SmoothSubspace", "Strawberry", "ToeSegmentation1"),
    *("ToeSegmentation2", "UMD", "Wine", "Worms", "WormsTwoClass"),
)


def all_61(run: Run) -> Sequence[str]:
    return classic(run) if run.is_smoke else [*classic(run), *_LARGE, *HELD_OUT]


def load(run: Run, name: str) -> ts.Dataset:
    folder = run.data / "ucr" / name
    return ts.load_dataset(folder if folder.is_dir() else run.data / "more" / "ucr" / f"{name}.npz")


def pooled(data: ts.Dataset, most_trained: int, most_tested: int) -> tuple[Floats, Floats, LabelArray, LabelArray]:
    """Join the splits, and deal a third to the test. Return both sides' series, and then their labels."""
    assert data.X_test is not None and data.y_test is not None
    X, y = np.concatenate([data.X_train, data.X_test]), np.concatenate([data.y_train, data.y_test])
    tested = min(most_tested, len(y) // 3)
    sizes = {"train_size": min(most_trained, len(y) - tested), "test_size": tested}
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0, **sizes)
    return X, X_test, y, y_test


def held_out(scores: pd.Series) -> pd.Series:
    return scores[scores.index.isin(HELD_OUT)]
