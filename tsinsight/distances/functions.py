"""Matrices and nearest neighbours, as public functions."""

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.distances.binding import MetricArgument, as_metric
from tsinsight.distances.measures.dtw import DTW
from tsinsight.distances.metric import ElasticMetric
from tsinsight.engine.backends.base import Index
from tsinsight.support.arguments import check_count


def _prepare(X: object, Y: object, given: MetricArgument) -> tuple[SeriesSet, Index]:
    if not isinstance(metric := as_metric(given), ElasticMetric):
        raise ValueError(f"metric must be an object such as tsinsight.DTW('5%'), not {given!r}.")
    queries = metric.layout().read(X)
    series = queries if Y is None else metric.layout().read(Y, "Y", channels=queries.channels)
    bound = metric.fix(series, max(queries.longest, series.longest))
    prepared = bound.view.apply(queries)
    return prepared, bound.index(prepared if Y is None else bound.view.apply(series), main_job=True)


def distance_matrix(X: object, Y: object = None, metric: MetricArgument = None) -> Floats:
    """The distance from each series of X to each of Y, or of X without Y: float64, (len(X), len(Y)).

    `metric` is any with nothing left at "auto", such as `MSM(cost=1)` or a fitted classifier's `metric_`; None is DTW
    with a 5% window. Under `scale=True`, Y is the training set.
    """
    queries, index = _prepare(X, Y, metric)
    return index.matrix(None if Y is None else queries)


def nearest_neighbors(X: object, Y: object = None, k: int = 1, metric: MetricArgument = None) -> tuple[Floats, Indices]:
    """For each series of X, its k nearest in Y, or among the others of X without Y.

    Returns distances and indices, both (len(X), k), nearest first and by index among equals. They are
    exactly those of `distance_matrix`, but the matrix is never held.
    """
    k = check_count(k, "k")
    queries, index = _prepare(X, Y, metric)
    if k > (available := len(index.series) - (Y is None)):
        raise ValueError(f"k is {k}, but each series has only {available} to choose from.")
    return index.nearest(queries, k, np.arange(len(queries)) if Y is None else None)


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
    return distance_matrix(X, Y, DTW(window, normalize, n_jobs, dask=dask))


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
    """`nearest_neighbors` under DTW, with the arguments of `dtw_matrix`: distances and indices, both (len(X), k)."""
    return nearest_neighbors(X, Y, k, DTW(window, normalize, n_jobs, dask=dask))
