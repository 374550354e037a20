"""These public functions give distance matrices and nearest neighbours."""

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import new_matrix
from tsinsight.neighbors.base import SeriesMetric
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.neighbors.estimator import MetricArgument, as_metric
from tsinsight.neighbors.measures.dtw import DTW
from tsinsight.support.arguments import check_count, resolve_window


def _read(X: object, Y: object, given: MetricArgument) -> tuple[SeriesMetric, SeriesSet, SeriesSet]:
    """Return the metric, the queries, and the series that they are measured against."""
    if not isinstance(metric := as_metric(given), SeriesMetric):
        raise ValueError(f"metric must be an object such as tsinsight.DTW('5%'), not {given!r}.")
    queries = metric.check(X)
    series = queries if Y is None else metric.preprocessor().read(Y, "Y", channels=queries.channels)
    # Under a reduction, a long query must not widen the window that the training set's statistics rest on.
    if isinstance(metric, ElasticMetric) and metric.hubness is None:
        metric = metric.with_settings(window=resolve_window(metric.window, max(queries.longest, series.longest)))
    return metric, queries, series


def require_room_for_matrix(rows: int, columns: int) -> None:
    """Refuse a matrix now, and not after what is learned before it. Memory that is never written costs nothing."""
    new_matrix(rows, columns)


def distance_matrix(X: object, Y: object = None, metric: MetricArgument = None) -> Floats:
    """The distance from each series of X to each of Y, or of X without Y: float64, (len(X), len(Y)).

    `metric` is any with nothing left at "auto", such as `MSM(cost=1)` or a fitted classifier's `metric_`; None is DTW
    with a 5% window. Where the metric learns from a training set, as under `scale=True`, that is Y.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.distance_matrix([[4.5]], [[0], [1], [3], [7], [12]])
    array([[4.5, 3.5, 1.5, 2.5, 7.5]])
    >>> ts.distance_matrix([[4.5]], [[0], [1], [3], [7], [12]], ts.DTW(hubness="mutual-proximity")).round(2)
    array([[0.76, 0.63, 0.24, 0.25, 0.97]])
    """
    metric, queries, series = _read(X, Y, metric)
    require_room_for_matrix(len(queries), len(series))
    index = metric.fit_index(series, None)
    return index.matrix() if Y is None else index.pairwise(index.preprocessor.apply(queries))


def nearest_neighbors(X: object, Y: object = None, k: int = 1, metric: MetricArgument = None) -> tuple[Floats, Indices]:
    """For each series of X, its k nearest in Y, or among the others of X without Y.

    Returns distances and indices, both (len(X), k), nearest first and by index among equals. They are
    exactly those of `distance_matrix`, but the matrix is never held. Under `hubness=`, distances that round to one
    value keep their true order, and equals go first by the plain distance.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.nearest_neighbors([[4.5]], [[0], [1], [3], [7], [12]], k=2)
    (array([[1.5, 2.5]]), array([[2, 3]]))
    """
    k = check_count(k, "k")
    metric, queries, series = _read(X, Y, metric)
    if k > (available := len(series) - (Y is None)):
        raise ValueError(f"k is {k}, but each series has only {available} to choose from.")
    index = metric.fit_index(series, None)
    if Y is None:
        return index.kneighbors(index.queries(), k, np.arange(len(index)))
    return index.kneighbors(index.preprocessor.apply(queries), k)


def dtw_matrix(
    X: object,
    Y: object = None,
    window: int | float | str | None = None,
    normalize: bool = False,
    n_jobs: int | None = -1,
    *,
    dask: str | None = None,
    channels_first: bool | None = None,
) -> Floats:
    """The DTW distance from each series of X to each of Y, or of X without Y: float64, (len(X), len(Y)).

    X and Y are (n, length), (n, length, channels), lists of series or DataFrames; trailing NaN is padding.
    `window` is a radius in steps, a share of the longest series ("5%" or 0.05), or None for no constraint.
    `normalize` z-normalises each series. `dask` is the address of a scheduler to spread the work over.
    `channels_first` says whether arrays are (n, channels, length), as in aeon.

    References
    ----------
    Sakoe and Chiba, "Dynamic programming algorithm optimization for spoken word recognition", IEEE Transactions on
    Acoustics, Speech, and Signal Processing 26(1), 1978, doi:10.1109/TASSP.1978.1163055.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.dtw_matrix([[0, 4, 0, 0], [0, 0, 3, 0]], window=1)
    array([[0., 1.],
           [1., 0.]])
    """
    return distance_matrix(X, Y, DTW(window, normalize, n_jobs, dask=dask, channels_first=channels_first))


def dtw_neighbors(
    X: object,
    Y: object = None,
    k: int = 1,
    window: int | float | str | None = None,
    normalize: bool = False,
    n_jobs: int | None = -1,
    *,
    dask: str | None = None,
    channels_first: bool | None = None,
) -> tuple[Floats, Indices]:
    """`nearest_neighbors` under DTW, with the arguments of `dtw_matrix`: distances and indices, both (len(X), k).

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> distances, rows = ts.dtw_neighbors(data.X_test, data.X_train, window="10%")
    >>> float((data.y_train[rows[:, 0]] == data.y_test).mean())
    1.0
    """
    return nearest_neighbors(X, Y, k, DTW(window, normalize, n_jobs, dask=dask, channels_first=channels_first))
