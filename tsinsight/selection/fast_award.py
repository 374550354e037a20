from collections.abc import Iterator

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Distances, Metric
from tsinsight.neighbors.windows import window_steps
from tsinsight.selection.naive_rank import NaiveRank


class FastAward(NaiveRank):
    """FastAWARD (Xi et al., 2006): `NaiveRank`, with a window that grows as the set shrinks.

    It learns its own window, whatever the metric's is. `radius_` holds the last, and a classifier predicts
    with it. The window schedule is a reconstruction from secondary descriptions of the paper.
    It takes the arguments of `NaiveRank`, but neither a precomputed matrix nor a metric with `hubness=`.

    References
    ----------
    Xi, Keogh, Shelton, Wei and Ratanamahatana, "Fast time series classification using numerosity reduction", ICML,
    2006, doi:10.1145/1143844.1143974.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> selector = ts.FastAward(10).fit(data.X_train[:30], data.y_train[:30])
    >>> len(selector.sample_indices_), selector.radius_
    (10, 36)
    """

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        if not metric.is_on_series:
            raise ValueError("FastAWARD changes the window, so it needs series. On a matrix, use Naive Rank.")
        if metric.reduces_hubness:
            raise ValueError(
                "FastAWARD changes the window, and a hubness reduction holds for one window only. "
                "Use Naive Rank, or leave out hubness= (--hubness)."
            )

    def _schedule(self, distances: Distances, labels: Indices) -> Iterator[Distances]:
        start, elastic = distances.best_radius(labels), distances.elastic()
        return (elastic.with_radius(radius) for radius in window_steps(elastic.series.longest) if radius >= start)
