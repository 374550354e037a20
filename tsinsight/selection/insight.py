import numpy as np

from tsinsight.data.labels import Labels, places_in_class
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index, Metric
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.neighbors.graph import CRITERIA
from tsinsight.selection.base import Seed, Selection, rank
from tsinsight.selection.budget import BudgetSelector
from tsinsight.support.arguments import check_choice


class Insight(BudgetSelector):
    """INSIGHT (Buza, Nanopoulos and Schmidt-Thieme, 2011): keep the best hubs.

    GN counts the series of its own class that have a series as their nearest, and BN those of other classes.
    `criterion` is "good" (GN), "relative" (GN / (GN + BN + 1)) or "xi" (GN - 2 BN); `scores_` holds it.
    `keep` is a count, or a share ("10%" or 0.1) that is rounded up.
    `class_weight="balanced"` gives each class an equal part of it. See `Selector` for the rest.

    References
    ----------
    Buza, Nanopoulos and Schmidt-Thieme, "INSIGHT: efficient and effective instance selection for time-series
    classification", PAKDD, 2011.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> X, y = ts.Insight("10%").fit_resample(data.X_train, data.y_train)
    >>> data.X_train.shape, X.shape
    ((100, 275), (10, 275))
    """

    reads_batches = True

    def __init__(
        self,
        keep: int | float | str = "10%",
        criterion: str = "relative",
        *,
        metric: MetricArgument = None,
        min_per_class: int = 1,
        random_state: Seed = 0,
        class_weight: str | None = None,
    ) -> None:
        super().__init__(
            keep, metric=metric, min_per_class=min_per_class, random_state=random_state, class_weight=class_weight
        )
        self.criterion = criterion

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        check_choice(self.criterion, "criterion", CRITERIA)

    def select(self, distances: Index, labels: Indices) -> Selection:
        budget = self.budget(labels)
        scores = CRITERIA[self.criterion](*distances.graph(1).good_and_bad(labels)).astype(np.float64)
        order = rank(scores, self._random())
        reserved = places_in_class(labels[order]) < self._reserved(labels, budget)[labels[order]]
        return Selection.of_rows(
            distances, labels, np.concatenate([order[reserved], order[~reserved]])[:budget], scores
        )
