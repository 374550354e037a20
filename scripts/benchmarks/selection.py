"""Every selector under 1-NN, and an outside rival: tslearn's DBA k-means within each class."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import BaseEstimator

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import CLEAN, NOISY, by_dataset, classic, compare, quick, tslearn_dtw
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import NOTHING, Contrast, contrast_table, duration, percent, table
from tsinsight.registry import SELECTORS, build_selector

_ALIAS = "insight-relative"  # of insight
_METHODS = ["refined-margin", "refined-insight", *(name for name in SELECTORS if name != _ALIAS)]
_NEAREST = {"1nn": ts.NeighborsClassifier()}
_PAIRS = [("refined-margin", "full"), ("margin", "insight"), ("insight", "random"), ("insight", "fastaward-all")]
_VARIANTS = ("refined-insight", "insight-good", "insight-xi", "naive-rank-all")  # these stand only in the file


class DbaKMeans(BaseEstimator):
    """It sees what our selectors see: normalised series, the same window, and the same share of each class."""

    def __init__(self, keep: str = "10%", random_state: int = 0) -> None:
        self.keep = keep
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        from tslearn.clustering import TimeSeriesKMeans

        labels = np.sort(ts.RandomSelector(self.keep).fit_resample(X, y)[1])
        # tslearn's default of 50 and 100 iterations would take hours.
        settings = {**tslearn_dtw(X.shape[1]), "max_iter": 10, "max_iter_barycenter": 10}
        centres = [
            TimeSeriesKMeans(int(count), random_state=self.random_state, **settings).fit(X[y == label]).cluster_centers_
            for label, count in zip(*np.unique(labels, return_counts=True), strict=True)
        ]
        return np.vstack(centres), labels


def measure_selectors(run: Run, name: str) -> pd.DataFrame:
    data = archive_dataset(run.data, name)
    results = compare(data, {method: build_selector(method) for method in _METHODS}, _NEAREST)
    return results.assign(classes=len(np.unique(data.y_train)))


def measure_dba(run: Run, name: str) -> pd.DataFrame:
    results = compare(archive_dataset(run.data, name), {"dba": DbaKMeans()}, _NEAREST, [CLEAN])
    return results[results["selector"] == "dba"]


def _row(results: pd.DataFrame, selector: str) -> dict[str, str]:
    clean, noisy = (by_dataset(results, selector=selector, noise=noise) for noise in (CLEAN, NOISY))
    return {
        "Selector": f"`{selector}`",
        "Kept": percent((clean["kept"] / clean["total"]).mean()),
        "Accuracy": percent(clean["accuracy"].mean()),
        "Wrong labels": percent(noisy["accuracy"].mean()),
        "Time": NOTHING if selector == "full" else duration(gmean(clean["select_seconds"])),
    }


def blocks(folder: Path) -> dict[str, str]:
    results, dba = read(folder, "selectors"), read(folder, "dba").set_index("dataset")
    clean = results[results["noise"] == CLEAN]
    accuracy = clean.pivot(index="dataset", columns="selector", values="accuracy")
    order = accuracy.mean().sort_values(ascending=False, kind="stable").index
    contrasts = {f"`{ours}` against `{theirs}`": Contrast(accuracy[ours], accuracy[theirs]) for ours, theirs in _PAIRS}
    contrasts["`refined-margin` against DBA k-means"] = Contrast(accuracy["refined-margin"], dba["accuracy"])
    selectors = table([_row(results, selector) for selector in order if selector not in _VARIANTS])
    return {"selectors": f"{selectors}\n\n{contrast_table(contrasts)}"}


SECTION = Section(
    ACCURACY, [Measurement("selectors", classic, measure_selectors), Measurement("dba", quick, measure_dba)], blocks
)
