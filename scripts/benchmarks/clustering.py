"""Hub clustering beside tslearn's DTW k-means and k-medoids, each into as many clusters as there are classes."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import numba
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks.protocol import METRIC, normalised, quick, tslearn_dtw
from benchmarks.recording import Measurement, Run, archive_dataset
from tsinsight.data.series import Floats
from tsinsight.evaluation.clock import Clock

HUB_METHODS = ("ghpc", "ghpkm", "k-hubs")
K_MEANS, K_MEDOIDS = "k-means", "k-medoids"
_SEEDS = range(5)
Clusterer = Callable[[Floats, int, int], Any]  # from series, the number of clusters and a seed, to labels


def _by_hubs(method: str, X: Floats, clusters: int, seed: int) -> Any:
    return ts.HubClustering(clusters, method=method, metric=METRIC, random_state=seed).fit(X).labels_


def _by_medoids(X: Floats, clusters: int, seed: int) -> Any:
    from kmedoids import fasterpam

    return fasterpam(ts.distance_matrix(X, metric=METRIC), clusters, random_state=seed, n_cpu=1).labels


def _by_means(X: Floats, clusters: int, seed: int) -> Any:
    from tslearn.clustering import TimeSeriesKMeans

    return TimeSeriesKMeans(clusters, random_state=seed, **tslearn_dtw(X.shape[1])).fit(normalised(X)).labels_


@threadpool_limits.wrap(1)
def _score(clusterer: Clusterer, data: ts.Dataset, seed: int) -> dict[str, float]:
    clusterer(data.X_train[:12, :20], 2, seed)  # imports and compiles
    labels, seconds = Clock().measure(clusterer, data.X_train, len(np.unique(data.y_train)), seed)
    return {"seed": seed, "adjusted_rand": adjusted_rand_score(data.y_train, labels), "seconds": seconds}


def measure_hubs(run: Run, name: str) -> pd.DataFrame:
    data = archive_dataset(run.data, name)
    return pd.DataFrame(
        {"method": method, **_score(partial(_by_hubs, method), data, seed)} for method in HUB_METHODS for seed in _SEEDS
    )


def measure_medoids(run: Run, name: str) -> pd.DataFrame:
    data = archive_dataset(run.data, name)
    scores = pd.DataFrame(_score(_by_medoids, data, seed) for seed in _SEEDS)
    return scores.assign(method=K_MEDOIDS, version=version("kmedoids"))


def measure_means(run: Run, name: str) -> pd.DataFrame:
    numba.set_num_threads(1)  # tslearn's, which ours do not use
    scores = pd.DataFrame([_score(_by_means, archive_dataset(run.data, name), seed=0)])
    return scores.assign(method=K_MEANS, version=version("tslearn"))


MEASUREMENTS = [
    Measurement("clustering", quick, measure_hubs),
    Measurement(K_MEDOIDS, quick, measure_medoids),
    Measurement(K_MEANS, quick, measure_means),
]
