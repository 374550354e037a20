"""What cross-validation promises when it ignores who was recorded."""

from pathlib import Path
from typing import Any

import pandas as pd

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import WINDOW
from benchmarks.recording import Measurement, Run
from benchmarks.wording import percent

_BY_SUBJECT, _UNGROUPED = "Each subject left out in turn", "Windows dealt at random"


def measure(run: Run, folds: str) -> pd.DataFrame:
    columns: dict[str, Any] = {"series_column": "recording", "label_column": "exercise", "group_column": "subject"}
    data = ts.load_dataset(
        run.data / "recordings" / "watch.csv.gz", cut=100, hop=1000 if run.is_smoke else 50, **columns
    )
    if folds == _UNGROUPED:
        data = ts.Dataset(data.name, data.X_train, data.y_train)
    results = ts.compare(data, {}, {"1nn": ts.NeighborsClassifier()}, metric=ts.DTW(WINDOW, n_jobs=1))
    return results.loc[results["selector"] == "full", ["fold", "accuracy"]]


def blocks(folder: Path) -> dict[str, str]:
    means = read(folder, "groups").groupby("folds", sort=False)["accuracy"].mean()
    by_subject, ungrouped = percent(means[_BY_SUBJECT]), percent(means[_UNGROUPED])
    return {"groups": f"1-NN scores {by_subject} on new subjects, but {ungrouped} if the windows are dealt at random."}


SECTION = Section(ACCURACY, [Measurement("groups", lambda _: [_BY_SUBJECT, _UNGROUPED], measure, key="folds")], blocks)
