from typing import Any, Self

import numpy as np

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.joining import joined
from tsinsight.classification.state import Learned, Prototypes
from tsinsight.classification.typicality import Typicality
from tsinsight.data.labels import Labels, check_labels, elect
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.binding import MetricArgument, as_metric
from tsinsight.selection.result import Selection
from tsinsight.support.arguments import check_count


class NeighborsClassifier(PrototypeClassifier[Learned]):
    """The vote of the k nearest prototypes. `predict_proba` gives each class's share of the votes.

    Of tied classes, the nearest neighbour's wins. That need not be the first, which `argmax` of the shares would give.

    Parameters
    ----------
    k : int
        With fewer prototypes than k, all of them vote.
    selector : selector or None
        Chooses the prototypes at `fit`, under this classifier's metric. None keeps every series.
    metric : a metric such as `DTW` or `MSM`, "precomputed" or None
        None is DTW with a 5% window. With "precomputed", `predict` takes (queries, all training series).

    Attributes
    ----------
    classes_, prototypes_, prototype_labels_
    sample_indices_ : the prototypes' rows in the training set; after refinement, the rows that they began as
    metric_ : the metric that it predicts with, with nothing left at "auto"
    radius_ : its radius in steps, or None if it is unconstrained or the distances are precomputed

    References
    ----------
    Cover and Hart, "Nearest neighbor pattern classification", IEEE Transactions on Information Theory 13(1), 1967.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> model = ts.NeighborsClassifier(selector=ts.Insight("20%")).fit(data.X_train, data.y_train)
    >>> len(model.prototypes_), model.score(data.X_test, data.y_test) > 0.9
    (20, True)
    """

    def __init__(self, k: int = 1, *, selector: object = None, metric: MetricArgument = None) -> None:
        self.k = k
        self.selector = selector
        self.metric = metric

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add series to a fitted or loaded model, in old classes or new ones. An unfitted model is fitted.

        Each becomes a prototype: the selector does not run again, and the metric stays as it was learned.
        `classes` is there for scikit-learn's callers, and plays no part, since a class can join at any time.
        """
        is_fitted = hasattr(self, "classes_")
        if as_metric(self.metric_ if is_fitted else self.metric).reduces_hubness:
            raise ValueError(
                "partial_fit cannot work under hubness=, since new series change the statistics of the old ones. "
                "Use fit, on all the series."
            )
        if not is_fitted:
            return self.fit(X, y)
        reference = self._state.prototypes.reference
        if reference.series is None:
            raise ValueError("partial_fit adds series to a model, so it cannot work on a precomputed matrix.")
        series = reference.elastic().view.read(self._in_fitted_order(X), channels=reference.series.channels)
        if series.longest == 1 < reference.series.shortest:
            raise ValueError("X holds series of a single step, unlike the model's. Give one series as [series].")
        reference.check(series)
        self.__tsinsight_state__ = joined(self._state, series, check_labels(y, len(series)))
        return self

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        check_count(self.k, "k")

    def _learn(self, prototypes: Prototypes, selection: Selection, labels: Labels) -> tuple[Prototypes, Learned]:
        return prototypes, Learned()

    def _probabilities(self, queries: Rows) -> Floats:
        voters = self._voters(queries)
        votes = np.zeros((len(voters), len(self.classes_)))
        np.add.at(votes, (np.arange(len(voters))[:, None], voters), 1)
        return votes / voters.shape[1]

    def _decide(self, queries: Rows) -> Indices:
        voters = self._voters(queries)
        return voters[:, 0] if voters.shape[1] == 1 else elect(voters)

    def _judge(self, queries: Rows, typicality: Typicality) -> tuple[Indices, Floats]:
        prototypes = self._state.prototypes
        if prototypes.reference.unreduced() is not prototypes.reference:
            return super()._judge(queries, typicality)
        distances, places = prototypes.nearest(queries, self._state.settings.k)
        voters = prototypes.codes[places]
        codes = voters[:, 0] if voters.shape[1] == 1 else elect(voters)
        return codes, np.where(voters == codes[:, None], distances, np.inf).min(axis=1)

    def _voters(self, queries: Rows) -> Indices:
        """The classes of each query's neighbours, nearest first."""
        prototypes = self._state.prototypes
        return prototypes.codes[prototypes.nearest(queries, self._state.settings.k)[1]]

    def _missed_classes(self, selection: Selection, labels: Labels) -> Indices:
        kept = np.bincount(selection.codes, minlength=len(self.classes_))
        # A class can win only if the voters can be drawn so that no other class has more of them.
        sizes = np.unique(kept[kept > 0])
        too_few = sizes[np.minimum.outer(sizes, kept).sum(axis=1) < min(self.k, kept.sum())]
        outvoted = np.flatnonzero(np.isin(kept, too_few))
        if self.k == 1 or kept.sum() >= len(labels.codes):
            return outvoted
        return np.union1d(outvoted, super()._missed_classes(selection, labels))
