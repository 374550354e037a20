from collections.abc import Iterator

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Ability, Index, Metric
from tsinsight.neighbors.elastic import as_elastic
from tsinsight.neighbors.tuning import window_steps
from tsinsight.selection.naive_rank import NaiveRank


class FastAward(NaiveRank):
    """FastAWARD (Xi et al., 2006): `NaiveRank`, with a window that grows as the set shrinks.

    It learns its own window, whatever the metric's is. `radius_` holds the last, and a classifier predicts
    with it. The window schedule is a reconstruction from secondary descriptions of the paper.
    It takes the arguments of `NaiveRank`, and needs an elastic metric without `hubness=`.

    Notes
    -----
    AWARD starts from the window "auto". After each removal it widens the window by 1% of the length if that makes
    strictly more voters right.

    This gives AWARD's removal order and windows with less work. Each voter keeps a list of its nearest series at the
    current window and the next, and searches again only when the list is used up. Only the scores that a removal
    changes are updated.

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
        metric.require(Ability.WINDOW, "FastAWARD", "Use Naive Rank.")

    def _schedule(self, distances: Index, labels: Indices) -> Iterator[Index]:
        index = as_elastic(distances)
        start = index.best_radius(labels)
        return (index.with_radius(radius) for radius in window_steps(index.series.longest) if radius >= start)
