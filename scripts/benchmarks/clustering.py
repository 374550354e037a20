"""Clustering is fitted on the training split and scored on the test split, as the published methods were."""

import time
from importlib.metadata import version
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks import archive
from benchmarks.files import read
from benchmarks.protocol import WINDOW, normalised, quick, tslearn_dtw
from benchmarks.recording import Measurement, Run
from benchmarks.wording import duration, paragraph, table

_SEEDS = 3  # of the default; the others have one
_DEFAULT, _PARTS, _DTW = "`k-means`, parts: the default", ts.PartsDistance(n_jobs=1), ts.DTW(WINDOW, n_jobs=1)
_VARIANTS = {
    _DEFAULT: ("auto", _PARTS),
    "`ghpc`, parts": ("ghpc", _PARTS),
    "`ghpc`, DTW": ("ghpc", _DTW),
    "`ghpkm`, DTW": ("ghpkm", _DTW),
}
_PUBLISHED = ("KASBA", "PAM-MSM", "k-Shape", "R-Clust", "DBA")


@threadpool_limits.wrap(1)
def measure_ours(run: Run, name: str) -> pd.DataFrame:
    data, results = archive.load(run, name), []
    X, X_test, count = normalised(data.X_train), normalised(data.X_test), len(np.unique(data.y_train))
    for variant, (method, metric) in _VARIANTS.items():
        ts.HubClustering(2, method, metric=metric).fit(X[:12, :20])  # compiles
        for seed in range(_SEEDS if variant == _DEFAULT else 1):
            start = time.process_time()
            model = ts.HubClustering(count, method, metric=metric, random_state=seed).fit(X)
            seconds = time.process_time() - start
            score = adjusted_rand_score(data.y_test, model.predict(X_test))
            results.append({"method": variant, "seed": seed, "adjusted_rand": score, "seconds": seconds})
    return pd.DataFrame(results)


@threadpool_limits.wrap(1)
def time_tslearn(run: Run, name: str) -> pd.DataFrame:
    from tslearn.clustering import TimeSeriesKMeans

    numba.set_num_threads(1)  # tslearn's, which ours do not use
    data = archive.load(run, name)
    X, count = normalised(data.X_train), len(np.unique(data.y_train))
    TimeSeriesKMeans(2, random_state=0, **tslearn_dtw(20)).fit(X[:12, :20])  # compiles
    start = time.process_time()
    TimeSeriesKMeans(count, random_state=0, **tslearn_dtw(X.shape[1])).fit(X)
    return pd.DataFrame([{"seconds": time.process_time() - start, "version": version("tslearn")}])


def average_published(run: Run, method: str) -> pd.DataFrame:
    scores = pd.read_csv(run.data / "published" / "clustering.csv", index_col="dataset")[method]
    scores = scores[list(archive.all_61(run))]
    return pd.DataFrame([{"sets": scores.count(), "all": scores.mean(), "held_out": archive.held_out(scores).mean()}])


def block(folder: Path) -> str:
    ours = read(folder, "clustering").groupby(["method", "dataset"])[["adjusted_rand", "seconds"]].mean()
    tslearn = read(folder, "k-means").set_index("dataset")

    def scores(name: str, overall: float, held_out: float) -> dict[str, str]:
        return {"Method": name, "Adjusted Rand index": f"{overall:.3f}", "Further sets": f"{held_out:.3f}"}

    rows = []
    for variant in _VARIANTS:
        own = ours.loc[variant, "adjusted_rand"]
        rows.append(scores(variant, own.mean(), archive.held_out(own).mean()))
    published = read(folder, "published-clustering")
    for best in dict.fromkeys(published[column].idxmax() for column in ("all", "held_out")):
        method, sets, overall, held_out = published.loc[best]
        rows.append(scores(f"{method}, published for {sets} sets", overall, held_out))
    times = paragraph(
        f"On `quick`, the default takes {duration(gmean(ours.loc[_DEFAULT, 'seconds'][tslearn.index]))} a dataset, and",
        f"the DTW k-means of tslearn {tslearn['version'].iloc[0]} takes {duration(gmean(tslearn['seconds']))}.",
    )
    return f"{table(rows)}\n\n{times}"


MEASUREMENTS = [
    Measurement("clustering", archive.all_61, measure_ours),
    Measurement("published-clustering", lambda _: _PUBLISHED, average_published, key="method"),
    Measurement("k-means", quick, time_tslearn),
]
