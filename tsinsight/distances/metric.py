"""The `metric=` argument, and how it is bound to a training set."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from tsinsight.data.checks import check_series
from tsinsight.data.labels import Labels
from tsinsight.data.series import SeriesSet
from tsinsight.distances.base import Distances
from tsinsight.distances.elastic import DtwDistances, Warping
from tsinsight.distances.precomputed import MatrixDistances, ReversedSimilarities, check_matrix
from tsinsight.support.arguments import DEFAULT_WINDOW, as_share, is_whole, resolve_window
from tsinsight.support.notes import warn
from tsinsight.support.tiles import count_threads


class DTW(BaseEstimator):
    """Dynamic time warping, as the `metric=` of a selector or classifier.

    Parameters
    ----------
    window : int, float, str or None
        A radius in steps, a share of the longest training series ("5%" or 0.05), "auto" for the best by
        leave-one-out, or None for no constraint. It becomes a fixed radius at `fit`.
    normalize : bool
        Z-normalise each series, per channel.
    n_jobs : int or None
        Threads; -1 is every core.
    dask : str or None
        The address of a Dask scheduler for the matrices and searches of `fit`. Prediction stays local.
    """

    def __init__(
        self,
        window: int | float | str | None = None,
        normalize: bool = False,
        n_jobs: int | None = -1,
        *,
        dask: str | None = None,
    ) -> None:
        self.window = window
        self.normalize = normalize
        self.n_jobs = n_jobs
        self.dask = dask


class MetricEstimator(BaseEstimator):
    """An estimator with a `metric`, where None stands for DTW with the default window."""

    metric: DTW | str | None = None

    def set_params(self, **params: Any) -> Self:
        if params.get("metric", self.metric) is None and any(name.startswith("metric__") for name in params):
            params["metric"] = DTW(DEFAULT_WINDOW)
        super().set_params(**params)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = isinstance(self.metric, str)
        tags.input_tags.three_d_array = not isinstance(self.metric, str)
        return tags


def measure_alike(first: Any, second: Any) -> bool:
    """Whether two metrics give the same distances, whatever threads or cluster they run on."""

    def essence(metric: Any) -> Any:
        metric = DTW(DEFAULT_WINDOW) if metric is None else metric
        if not isinstance(metric, DTW):
            return "precomputed" if metric == "similarity" else metric
        return is_whole(metric.window), as_share(metric.window) or metric.window, bool(metric.normalize)

    return bool(essence(first) == essence(second))


def learns_window(metric: Any) -> bool:
    return isinstance(metric, DTW) and isinstance(metric.window, str) and metric.window == "auto"


def resolve_metric(metric: DTW | None, series: SeriesSet) -> Warping:
    """The settings of `metric` for `series`. A window that is still to be learned is left unconstrained."""
    metric = DTW(DEFAULT_WINDOW) if metric is None else metric
    count_threads(metric.n_jobs)
    radius = None if learns_window(metric) else resolve_window(metric.window, series.longest)
    return Warping(radius, bool(metric.normalize), metric.n_jobs, metric.dask)


def bind(metric: Any, X: Any, *, allow_similarity: bool = False) -> Distances:
    """Check `X`, and compute nothing yet. `settle_window` completes the result."""
    if metric is None or isinstance(metric, DTW):
        series = check_series(X)
        return DtwDistances(series, resolve_metric(metric, series))
    if isinstance(metric, str) and metric == "precomputed":
        matrix = check_matrix(X)
        if matrix.diagonal().any() and matrix.diagonal().mean() > matrix.mean():
            warn(
                "The precomputed matrix is largest on its diagonal, as similarities are, but is read as distances. "
                "If it holds similarities S, pass S.max() - S."
            )
        return MatrixDistances(matrix)
    if isinstance(metric, str) and metric == "similarity" and allow_similarity:
        return ReversedSimilarities(check_matrix(X))
    choices = "'precomputed' or 'similarity'" if allow_similarity else "or 'precomputed'"
    raise ValueError(f"metric must be a tsinsight.DTW, {choices}; not {metric!r}.")


def settle_window(metric: Any, distances: Distances, labels: Labels | None) -> Distances:
    """Learn the window, if `metric` asks for that. It may take long, so it comes after every check."""
    if not (learns_window(metric) and isinstance(distances, DtwDistances)):
        return distances
    if labels is None:
        raise ValueError("The window 'auto' is learned from labels, and there are none.")
    return distances.with_radius(distances.best_radius(labels.codes))
