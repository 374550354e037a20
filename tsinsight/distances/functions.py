"""The two public DTW functions."""

import numpy as np

from tsinsight.data.checks import check_series
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.distances.measures.dtw import DTW
from tsinsight.distances.metric import ElasticMetric
from tsinsight.engine.backends.base import Index
from tsinsight.support.arguments import check_count


def _prepare(X: object, Y: object, metric: ElasticMetric) -> tuple[SeriesSet, Index]:
    queries = check_series(X)
    series = queries if Y is None else check_series(Y, "Y", channels=queries.channels)
    bound = metric.fix(max(queries.longest, series.longest))
    prepared = bound.view.apply(queries)
    return prepared, bound.index(prepared if Y is None else bound.view.apply(series), main_job=True)


def dtw_matrix(
    X: object,
    Y: object = None,
    window: int | float | str | None = None,
    normalize: bool = False,
    n_jobs: int | None = -1,
    *,
    dask: str | None = None,
) -> Floats:
    """The DTW distance from each series of X to each of Y, or of X without Y: float64, (len(X), len(Y)).

    X and Y are (n, length), (n, length, channels), lists of series or DataFrames; trailing NaN is padding.
    `window` is a radius in steps, a share of the longest series ("5%" or 0.05), or None for no constraint.
    `normalize` z-normalises each series. `dask` is the address of a scheduler to spread the work over.
    """
    queries, index = _prepare(X, Y, DTW(window, normalize, n_jobs, dask=dask))
    return index.matrix(None if Y is None else queries)


def dtw_neighbors(
    X: object,
    Y: object = None,
    k: int = 1,
    window: int | float | str | None = None,
    normalize: bool = False,
    n_jobs: int | None = -1,
    *,
    dask: str | None = None,
) -> tuple[Floats, Indices]:
    """For each series of X, its k nearest in Y, or among the others of X without Y.

    Returns distances and indices, both (len(X), k), nearest first and by index among equals. They are
    exactly those of `dtw_matrix`, whose arguments these are, but the matrix is never held.
    """
    k = check_count(k, "k")
    queries, index = _prepare(X, Y, DTW(window, normalize, n_jobs, dask=dask))
    if k > (available := len(index.series) - (Y is None)):
        raise ValueError(f"k is {k}, but each series has only {available} to choose from.")
    return index.nearest(queries, k, np.arange(len(queries)) if Y is None else None)
