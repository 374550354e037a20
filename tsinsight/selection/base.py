"""What every selector shares: the checks, the promise to keep each class, and the value that it returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from tsinsight.data.checks import check_series
from tsinsight.data.containers import laid_out_like, take_rows
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.distances.base import Distances
from tsinsight.distances.elastic import DtwDistances
from tsinsight.distances.metric import DTW, MetricEstimator, bind, settle_window
from tsinsight.hubs.counts import CRITERIA, count_good_and_bad
from tsinsight.support.arguments import check_count
from tsinsight.support.notes import warn


@dataclass(frozen=True, eq=False)
class Selection:
    distances: Distances  # of the whole training set; a selector may have changed their window
    indices: Indices  # ascending rows; all -1 if a selector from elsewhere does not tell them
    codes: Indices  # the prototypes' classes
    scores: Floats | None = None
    moved: SeriesSet | None = None  # the prototypes, if they are no longer rows of the training set

    @classmethod
    def of_rows(cls, distances: Distances, labels: Indices, rows: Any, scores: Floats | None = None) -> "Selection":
        rows = np.asarray(rows)
        if rows.dtype == bool and rows.shape == labels.shape:
            rows = np.flatnonzero(rows)
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(labels)):
            raise ValueError(f"A selector must return row numbers from 0 to {len(labels) - 1}, or a boolean mask.")
        indices = np.unique(rows).astype(np.intp)
        return cls(distances, indices, labels[indices], scores)

    def scores_or_flags(self) -> Floats:
        if self.scores is not None:
            return self.scores
        return np.isin(np.arange(len(self.distances)), self.indices).astype(np.float64)

    def prototypes(self) -> SeriesSet | None:
        """The prototypes' values, before any normalising. None for a precomputed matrix."""
        if self.moved is None and isinstance(self.distances, DtwDistances):
            return self.distances.series[self.indices]
        return self.moved

    def among_prototypes(self) -> tuple[Distances, Indices]:
        """Distances that hold the prototypes, and the prototypes' rows in them."""
        if self.moved is not None and isinstance(self.distances, DtwDistances):
            return DtwDistances(self.moved, self.distances.warping), np.arange(len(self.moved))
        return self.distances, self.indices


class Selector(MetricEstimator, ABC):
    """The base of all selectors. A method of your own needs only `select`.

    Parameters
    ----------
    metric : DTW, "precomputed" or None
        None is DTW with a 5% window. Inside a classifier, the classifier's metric is used instead.
    min_per_class : int
        Each class keeps at least this many series. With 0, a class may vanish, with a warning.
    random_state : int, RandomState or None
        Seeds every draw, such as that among equal scores.

    Attributes
    ----------
    sample_indices_ : (kept,) ints, ascending
    scores_ : (n,) floats; a higher score is a more useful series. 1 or 0 for methods that only keep or drop.
    radius_ : the DTW radius in steps, or None if it is unconstrained or the distances are precomputed
    """

    min_per_class: int = 1
    random_state: Any = 0

    def __init__(self, *, metric: DTW | str | None = None, min_per_class: int = 1, random_state: Any = 0) -> None:
        self.metric = metric
        self.min_per_class = min_per_class
        self.random_state = random_state

    @abstractmethod
    def select(self, distances: Distances, labels: Indices) -> Any:
        """The rows to keep, as row numbers or a boolean mask. `labels` are class numbers from 0.

        `distances` offers `len`, `matrix(of, among)` and `nearest(k, among, of)`.
        Override this, but do not call it: the built-in selectors return an internal value from it.
        """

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
            return laid_out_like(X, rows, selection.moved), take_rows(y, rows)
        if isinstance(self._own_metric(), str):
            return np.asarray(X)[np.ix_(rows, rows)], take_rows(y, rows)
        return take_rows(X, rows), take_rows(y, rows)

    def _fit(self, X: Any, y: Any) -> tuple[Selection, Labels]:
        metric = self._own_metric()
        distances = bind(metric, X)
        labels = check_labels(y, len(distances))
        self._check_settings(distances)
        selection = self._run(settle_window(metric, distances, labels), labels)
        self.sample_indices_ = selection.indices
        self.scores_ = selection.scores_or_flags()
        self.radius_ = selection.distances.radius
        self.n_features_in_ = distances.as_array().shape[1]
        return selection, labels

    def _own_metric(self) -> DTW | str | None:
        return self.metric

    def _check_settings(self, distances: Distances) -> None:
        check_count(self.min_per_class, "min_per_class", 0)
        check_random_state(self.random_state)

    def _random(self) -> np.random.RandomState:
        return check_random_state(self.random_state)

    def _floors(self, labels: Indices) -> Indices:
        """The fewest series that each class may keep."""
        return np.minimum(np.bincount(labels), self.min_per_class)

    def _run(self, distances: Distances, labels: Labels) -> Selection:
        result = self.select(distances, labels.codes)
        selection = result if isinstance(result, Selection) else Selection.of_rows(distances, labels.codes, result)
        selection = self._restore_classes(selection, labels.codes)
        if not len(selection.indices):
            raise ValueError(f"{type(self).__name__} kept no series. With min_per_class=1 it keeps one of each class.")
        if len(lost := np.delete(labels.classes, selection.codes, axis=0)):
            names = ", ".join(map(str, lost))
            warn(f"No series is kept of class {names}, so it will never be predicted.")
        return selection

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


def rank(scores: Any, random: np.random.RandomState) -> Indices:
    """Rows by falling score. Equal scores are drawn by lot, because files are often sorted by class."""
    return np.lexsort((random.permutation(len(scores)), -scores))


def places_in_class(labels: Indices) -> Indices:
    """For each entry, how many earlier entries have its label."""
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), np.intp)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places


def check_selector(selector: Any, distances: Distances) -> None:
    if isinstance(selector, Selector):
        selector._check_settings(distances)
    elif selector is not None and (
        isinstance(selector, type) or not (hasattr(selector, "fit_resample") or hasattr(selector, "fit"))
    ):
        raise ValueError(f"selector must be a selector object, such as tsinsight.Insight(); not {selector!r}.")


def run_selector(selector: Any, distances: Distances, labels: Labels) -> Selection:
    """Apply one of our selectors, one from elsewhere, or None for all series. `selector` itself stays unfitted."""
    if selector is None:
        return Selection.of_rows(distances, labels.codes, np.arange(len(distances)))
    selector = clone(selector, safe=False)
    if isinstance(selector, Selector):
        return selector._run(distances, labels)
    X, y = distances.as_array().copy(), labels.classes[labels.codes]
    resampled = getattr(selector, "fit_resample", None)
    result = resampled(X, y) if resampled else selector.fit(X, y)
    if hasattr(selector, "sample_indices_"):
        return Selection.of_rows(distances, labels.codes, selector.sample_indices_)
    if not (resampled and isinstance(distances, DtwDistances) and np.isin(result[1], labels.classes).all()):
        raise ValueError("A selector must set sample_indices_, or return series and known labels from fit_resample.")
    moved = check_series(result[0], "The selector's result", channels=distances.series.channels)
    return Selection(distances, np.full(len(moved), -1), np.searchsorted(labels.classes, result[1]), moved=moved)
