"""The one protocol: the archive's own split, z-normalised series, DTW with a 5% window, seed 0, and one thread."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks.recording import Run
from tsinsight.data.checks import check_series
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats
from tsinsight.io.datasets.suites import SUITES
from tsinsight.support.arguments import resolve_window

WINDOW = "5%"
METRIC = ts.DTW(WINDOW, normalize=True, n_jobs=1)
CLEAN, NOISY = 0.0, 0.2  # shares of wrong training labels
_TINY_SETS = ("CBF", "ECG200", "ItalyPowerDemand")
_COLUMNS = ["selector", "classifier", "total", "kept", "accuracy", "model_bytes", "select_seconds", "fit_seconds"]


def classic(run: Run) -> Sequence[str]:
    return _TINY_SETS if run.is_smoke else SUITES["classic"]


def quick(run: Run) -> Sequence[str]:
    return _TINY_SETS if run.is_smoke else SUITES["quick"]


def normalised(X: Any) -> Floats:
    """For another library, as (n, length, channels)."""
    return Preprocessor(normalize=True).apply(check_series(X)).values


def tslearn_dtw(length: int) -> dict[str, Any]:
    band = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": resolve_window(WINDOW, length)}
    return {"metric": "dtw", "metric_params": band}


def compare(
    data: ts.Dataset,
    selectors: Mapping[str, Any],
    classifiers: Mapping[str, Any],
    noises: Sequence[float] = (CLEAN, NOISY),
    metric: ts.DTW = METRIC,
) -> pd.DataFrame:
    assert data.y_test is not None
    tables = []
    for noise in noises:
        with threadpool_limits(1):
            table = ts.compare(data, selectors, classifiers, metric=metric, protocol="split", label_noise=noise)
        a_series = table["predict_seconds"] / len(data.y_test)
        tables.append(table[_COLUMNS].assign(predict_seconds_a_series=a_series, noise=noise))
    return pd.concat(tables)


def by_dataset(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows with these values."""
    return table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)].set_index("dataset")
