"""Compares our selectors with an outside rival: tslearn's DBA k-means within each class, at the same budget."""

import argparse
import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from tslearn.clustering import TimeSeriesKMeans

import tsinsight as ts
from tsinsight.io.datasets.suites import SUITES
from tsinsight.registry import build_selector


class DbaKMeans(BaseEstimator):
    """It sees what our selectors see: normalised series, a 5% window, and the same share of each class."""

    def __init__(self, keep: str = "10%", random_state: int = 0) -> None:
        self.keep = keep
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        labels = np.sort(ts.RandomSelector(self.keep).fit_resample(X, y)[1])
        band = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": math.ceil(X.shape[1] / 20)}
        # tslearn's default of 50 and 100 iterations would take hours.
        settings = {"metric": "dtw", "metric_params": band, "max_iter": 10, "max_iter_barycenter": 10}
        centres = [
            TimeSeriesKMeans(int(count), random_state=self.random_state, **settings).fit(X[y == label]).cluster_centers_
            for label, count in zip(*np.unique(labels, return_counts=True), strict=True)
        ]
        return np.vstack(centres), labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=SUITES["quick"])
    parser.add_argument("--protocol", default="split")
    parser.add_argument("--out", default="results/dba")
    arguments = parser.parse_args()
    selectors = {name: build_selector(name) for name in ("refined-margin", "margin", "medoids", "insight")}
    ts.compare(
        arguments.datasets,
        {**selectors, "dba-kmeans": DbaKMeans()},
        {"1nn": ts.NeighborsClassifier()},
        metric=ts.DTW("5%", normalize=True),
        protocol=arguments.protocol,
        out=arguments.out,
    )
    print(f"The tables are in {arguments.out}/summary.md.")


if __name__ == "__main__":
    main()
