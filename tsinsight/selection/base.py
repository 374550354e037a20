"""What every selector shares: the checks, the promise to keep each class, and how any selector is run."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state

from tsinsight.data.checks import check_series
from tsinsight.data.containers import laid_out_like, take_rows
from tsinsight.data.labels import Labels, check_labels, name_classes, places_in_class
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Distances, Metric
from tsinsight.neighbors.binding import MetricArgument, MetricEstimator, as_metric
from tsinsight.neighbors.graph import CRITERIA, count_good_and_bad
from tsinsight.neighbors.precomputed import ReducedMatrix
from tsinsight.selection.ranking import rank
from tsinsight.selection.result import Selection
from tsinsight.support.arguments import as_share, check_count, is_whole, resolve_keep
from tsinsight.support.notes import FewPrototypesWarning, warn

Seed: TypeAlias = int | np.random.RandomState | None


class BaseSelector(MetricEstimator, ABC):
    """`fit` and `fit_resample`, from two hooks. Their names cannot clash with a method of a user's subclass."""

    @abstractmethod
    def __tsinsight_check__(self, metric: Metric, labels: Labels | None) -> None:
        """Refuse what would fail later. `labels` is None while the data is unknown."""

    @abstractmethod
    def __tsinsight_select__(self, distances: Distances, labels: Labels) -> Selection: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the prototypes of X, (n, length[, channels]) or a list of series, with labels y, (n,)."""
        self._fit(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Fit, and return the prototypes and their labels in the containers that X and y came in."""
        selection, labels = self._fit(X, y)
        rows = selection.indices
        if selection.moved is not None:
            # A prototype that began as no row takes its label, and its layout, from the first of its class.
            rows = np.where(rows < 0, np.unique(labels.codes, return_index=True)[1][selection.codes], rows)
            swap_axes = selection.distances.elastic().bound.view.swap_axes
            return swap_axes(laid_out_like(swap_axes(X), rows, selection.moved)), take_rows(y, rows)
        is_on_series = as_metric(own_metric(self)).is_on_series
        return take_rows(X, rows) if is_on_series else ReducedMatrix.cut(X, rows), take_rows(y, rows)

    def _fit(self, X: object, y: object) -> tuple[Selection, Labels]:
        metric = as_metric(own_metric(self))
        rows = metric.check(X)
        labels = check_labels(y, len(rows))
        self.__tsinsight_check__(metric, labels)
        distances = metric.bind(rows, labels)
        selection = self.__tsinsight_select__(distances, labels)
        self.sample_indices_ = selection.indices
        self.scores_ = selection.scores_or_flags()
        self.radius_ = selection.distances.radius
        self.metric_ = selection.distances.reference(np.arange(1)).metric
        self.n_features_in_ = rows.shape[1]
        return selection, labels

    def _implied_metric(self) -> MetricArgument:
        return own_metric(self)


class Selector(BaseSelector):
    """The base of all selectors. A method of your own needs only `select`.

    Parameters
    ----------
    metric : a metric such as `DTW` or `MSM`, "precomputed" or None
        None is DTW with a 5% window. Inside a classifier, the classifier's metric is used instead.
    min_per_class : int
        Each class keeps at least this many series. With 0, a class may vanish, with a warning.
    random_state : int, RandomState or None
        Seeds every draw, such as that among equal scores.

    Attributes
    ----------
    sample_indices_ : (kept,) ints, ascending
    scores_ : (n,) floats; a higher score is a more useful series. 1 or 0 for methods that only keep or drop.
    metric_ : the metric, with nothing left at "auto"
    radius_ : its radius in steps, or None if it is unconstrained or the distances are precomputed

    Examples
    --------
    >>> import tsinsight as ts
    >>> class Central(ts.Selector):
    ...     def select(self, distances, labels):
    ...         classes = [(labels == label).nonzero()[0] for label in set(labels)]
    ...         return [rows[distances.matrix(rows, rows).sum(axis=1).argmin()] for rows in classes]
    >>> Central().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).sample_indices_
    array([1, 4])
    """

    min_per_class: int = 1
    random_state: Seed = 0

    def __init__(self, *, metric: MetricArgument = None, min_per_class: int = 1, random_state: Seed = 0) -> None:
        self.metric = metric
        self.min_per_class = min_per_class
        self.random_state = random_state

    @abstractmethod
    def select(self, distances: Distances, labels: Indices) -> ArrayLike | Selection:
        """The rows to keep, as row numbers or a boolean mask. `labels` are class numbers from 0.

        `distances` offers `len`, `matrix(of, among)` and `nearest(k, among, of)`.
        Override this, but do not call it: the built-in selectors return an internal value from it.
        """

    def __tsinsight_check__(self, metric: Metric, labels: Labels | None) -> None:
        self._check_settings(metric, labels)

    def __tsinsight_select__(self, distances: Distances, labels: Labels) -> Selection:
        result = self.select(distances, labels.codes)
        selection = result if isinstance(result, Selection) else Selection.of_rows(distances, labels.codes, result)
        _note_overspending(self, selection, labels)
        selection = self._restore_classes(selection, labels.codes)
        if not len(selection.indices):
            raise ValueError(f"{type(self).__name__} kept no series. With min_per_class=1 it keeps one of each class.")
        _note_lost_classes(selection, labels, "With min_per_class=1 (--min-per-class 1), each class keeps one.")
        return selection

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        check_count(self.min_per_class, "min_per_class", 0)
        check_random_state(self.random_state)

    def _random(self) -> np.random.RandomState:
        return check_random_state(self.random_state)

    def _floors(self, labels: Indices) -> Indices:
        """The fewest series that each class may keep."""
        return np.minimum(np.bincount(labels), self.min_per_class)

    def _restore_classes(self, selection: Selection, labels: Indices) -> Selection:
        """Give a class that fell below its floor its best hubs back."""
        floors = self._floors(labels)
        lacking = floors - np.bincount(selection.codes, minlength=len(floors))
        if (lacking <= 0).all():
            return selection
        counts = count_good_and_bad(selection.distances.nearest(1)[1], labels)
        order = rank(CRITERIA["relative"](*counts), self._random())
        order = order[~np.isin(order, selection.indices)]
        indices = np.union1d(selection.indices, order[places_in_class(labels[order]) < lacking[labels[order]]])
        return replace(selection, indices=indices, codes=labels[indices])


def own_metric(selector: object) -> MetricArgument:
    """The metric that one of our selectors was given, or else the one inside it was."""
    if not isinstance(selector, BaseSelector):
        return None
    return own_metric(getattr(selector, "selector", None)) if selector.metric is None else selector.metric


def check_selector(selector: object, metric: Metric, labels: Labels | None) -> None:
    if isinstance(selector, BaseSelector):
        selector.__tsinsight_check__(metric, labels)
    elif selector is not None and (
        isinstance(selector, type) or not (hasattr(selector, "fit_resample") or hasattr(selector, "fit"))
    ):
        raise ValueError(f"selector must be a selector object, such as tsinsight.Insight(); not {selector!r}.")


def run_selector(selector: object, distances: Distances, labels: Labels) -> Selection:
    """Apply one of our selectors, one from elsewhere, or None for all series. `selector` itself stays unfitted."""
    if selector is None:
        return Selection.of_rows(distances, labels.codes, np.arange(len(distances)))
    copy = clone(selector, safe=False)
    if isinstance(copy, BaseSelector):
        return copy.__tsinsight_select__(distances, labels)
    selection = _run_sampler(copy, distances, labels)
    _note_overspending(copy, selection, labels)
    _note_lost_classes(selection, labels, f"Make {type(copy).__name__} keep one of each class.")
    return selection


def _run_sampler(sampler: Any, distances: Distances, labels: Labels) -> Selection:
    X, y = distances.as_array().copy(), labels.classes[labels.codes]
    resampled = getattr(sampler, "fit_resample", None)
    result = resampled(X, y) if resampled else sampler.fit(X, y)
    if hasattr(sampler, "sample_indices_"):
        return Selection.of_rows(distances, labels.codes, sampler.sample_indices_, repeats=True)
    if not (resampled and np.isin(result[1], labels.classes).all()):
        raise ValueError("A selector must set sample_indices_, or return series and known labels from fit_resample.")
    elastic = distances.elastic()
    moved = elastic.bound.view.restore(
        check_series(result[0], "The selector's result", channels=elastic.series.channels)
    )
    return Selection(distances, np.full(len(moved), -1), np.searchsorted(labels.classes, result[1]), moved=moved)


def _note_overspending(selector: object, selection: Selection, labels: Labels) -> None:
    """A selector of the user's may ignore its `keep`, and would then be reported under a budget that it never had."""
    keep, total = getattr(selector, "keep", None), len(labels.codes)
    if not (as_share(keep) or (is_whole(keep) and keep > 0)):  # type: ignore[operator]
        return
    floors = np.minimum(labels.sizes, getattr(selector, "min_per_class", 1)).sum()
    if len(selection.indices) > max(resolve_keep(keep, total), floors):
        name, share = type(selector).__name__, len(selection.indices) / total
        warn(f"{name} kept {share:.0%} of the series, which is more than its budget, keep={keep}.")


def _note_lost_classes(selection: Selection, labels: Labels, advice: str) -> None:
    if len(lost := np.delete(labels.classes, selection.codes, axis=0)):
        warn(
            f"No series is kept of class {name_classes(lost)}, so it will never be predicted. {advice}",
            FewPrototypesWarning,
        )
