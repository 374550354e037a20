"""The two public DTW functions."""

from typing import Any

import numpy as np

from tsinsight.data.checks import check_series
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.engine.backends.cpu import SeriesIndex
from tsinsight.engine.backends.dask import build_index
from tsinsight.support.arguments import check_count, resolve_window


def _prepare(
    X: Any, Y: Any, window: Any, normalize: bool, n_jobs: int | None, dask: str | None
) -> tuple[SeriesSet, SeriesIndex]:
    queries = check_series(X).prepared(normalize)
    series = queries if Y is None else check_series(Y, "Y", channels=queries.channels).prepared(normalize)
    return queries, build_index(series, resolve_window(window, max(queries.longest, series.longest)), n_jobs, dask)


def dtw_matrix(
    X: Any,
    Y: Any = None,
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
    queries, index = _prepare(X, Y, window, normalize, n_jobs, dask)
    return index.matrix(None if Y is None else queries)


def dtw_neighbors(
    X: Any,
    Y: Any = None,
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
    queries, index = _prepare(X, Y, window, normalize, n_jobs, dask)
    if k > (available := len(index.series) - (Y is None)):
        raise ValueError(f"k is {k}, but each series has only {available} to choose from.")
    return index.nearest(queries, k, np.arange(len(queries)) if Y is None else None)
