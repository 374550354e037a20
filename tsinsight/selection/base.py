"""A selector turns an index and labels into a `Selection`. This runs ours, a user's, and other libraries' samplers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags, check_random_state

from tsinsight.data.checks import check_series
from tsinsight.data.containers import laid_out_like, take_rows
from tsinsight.data.frames import by_id
from tsinsight.data.labels import Labels, check_labels, name_classes, places_in_class
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.neighbors.base import Index, Metric
from tsinsight.neighbors.estimator import MetricArgument, MetricEstimator, as_metric, stated_metric
from tsinsight.neighbors.graph import CRITERIA
from tsinsight.neighbors.precomputed import ReducedMatrix
from tsinsight.support.arguments import as_share, check_count, is_whole, resolve_keep
from tsinsight.support.notes import FewPrototypesWarning, warn

Seed: TypeAlias = int | np.random.RandomState | None


@dataclass(frozen=True, eq=False)
class Selection:
    index: Index  # of the whole training set; a selector may have changed its window
    rows: Indices  # ascending; a selector from elsewhere may repeat one, or tell none, which gives -1
    codes: Indices  # the prototypes' classes
    scores: Floats | None = None
    moved: SeriesSet | None = None  # the prototypes, if they are no longer rows of the training set

    @classmethod
    def of_rows(
        cls, index: Index, labels: Indices, rows: ArrayLike, scores: Floats | None = None, repeats: bool = False
    ) -> Self:
        rows = np.asarray(rows)
        if rows.dtype == bool and rows.shape == labels.shape:
            rows = np.flatnonzero(rows)
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(labels)):
            raise ValueError(f"A selector must return row numbers from 0 to {len(labels) - 1}, or a boolean mask.")
        rows = (np.sort(rows, axis=None) if repeats else np.unique(rows)).astype(np.intp)
        return cls(index, rows, labels[rows], scores)

    def scores_or_flags(self) -> Floats:
        if self.scores is not None:
            return self.scores
        return np.isin(np.arange(len(self.index)), self.rows).astype(np.float64)

    def prototypes(self) -> SeriesSet:
        """Return the prototypes' values, before preprocessing. A precomputed matrix has none."""
        return self.index.series[self.rows] if self.moved is None else self.moved

    def prototype_index(self) -> Index:
        return self.index.subset(self.rows) if self.moved is None else self.index.with_series(self.moved)

    def take(self, places: Indices) -> Self:
        """Keep only some of the prototypes."""
        moved = None if self.moved is None else self.moved[places]
        return replace(self, rows=self.rows[places], codes=self.codes[places], moved=moved)


class Selector(MetricEstimator, ABC):
    """All selectors derive from this. A method of your own needs only `select`.

    Parameters
    ----------
    metric : a metric such as `DTW` or `MSM`, "precomputed" or None
        None is DTW with a 5% window. Inside a classifier that has a metric, that one is used instead.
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
    search_recall_ : the share of the true neighbours that `search="approximate"` found in a sample, or None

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
    needs_labels: ClassVar[bool] = True  # if not, it takes series without labels for one class
    reads_batches: ClassVar[bool] = False  # if not, a memory map is loaded first, or refused with its size

    def __init__(self, *, metric: MetricArgument = None, min_per_class: int = 1, random_state: Seed = 0) -> None:
        self.metric = metric
        self.min_per_class = min_per_class
        self.random_state = random_state

    @abstractmethod
    def select(self, distances: Index, labels: Indices) -> ArrayLike | Selection:
        """Return the rows to keep, as row numbers or a boolean mask. `labels` are class numbers from 0.

        `distances` offers `len`, `matrix(of, among)` and `nearest(k, among, of)`.
        Override this, but do not call it: the built-in selectors return an internal value from it.
        """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the prototypes of X, (n, length[, channels]) or a list of series, with labels y, (n,)."""
        self._fit(X, y)
        return self

    def fit_resample(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        """Fit, and return the prototypes and their labels in the containers that X and y came in.

        Without y, the labels are None.
        """
        selection, labels = self._fit(X, y)
        rows, y = selection.rows, by_id(X, y)
        if selection.moved is None:
            kept = take_rows(X, rows) if selection.index.has_series else ReducedMatrix.cut(X, rows)
            return kept, None if y is None else take_rows(y, rows)
        # A prototype that began as no row takes its label, and its layout, from the first of its class.
        rows = np.where(rows < 0, np.unique(labels.codes, return_index=True)[1][selection.codes], rows)
        swap_axes = selection.index.preprocessor.for_layout_of(X).swap_axes
        return swap_axes(laid_out_like(swap_axes(X), rows, selection.moved)), take_rows(y, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.needs_labels
        return tags

    # What follows has private names, so that a user's subclass may call its own methods what it likes.

    def _fit(self, X: object, y: object) -> tuple[Selection, Labels]:
        metric = as_metric(stated_metric(self))
        rows = metric.check(X)
        is_labelled = y is not None or self.needs_labels
        labels = check_labels(by_id(X, y) if is_labelled else np.zeros(len(rows), np.intp), len(rows))
        self._check_settings(metric, labels)
        selection = self._run(metric.fit_index(rows, labels if is_labelled else None), labels)
        self.sample_indices_, self.scores_ = selection.rows, selection.scores_or_flags()
        self.metric_, self.radius_ = selection.index.metric, selection.index.radius
        self.n_features_in_, self.search_recall_ = rows.shape[1], selection.index.recall
        return selection, labels

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        """Refuse what would fail later. `labels` is None while the data is unknown."""
        check_count(self.min_per_class, "min_per_class", 0)
        check_random_state(self.random_state)

    def _run(self, index: Index, labels: Labels) -> Selection:
        """Call `select`, and keep the promise that each class has its floor."""
        if not self.reads_batches:
            index.load()
        result = self.select(index, labels.codes)
        selection = result if isinstance(result, Selection) else Selection.of_rows(index, labels.codes, result)
        _note_overspending(self, selection, labels)
        selection = self._restore_classes(selection, labels.codes)
        if not len(selection.rows):
            raise ValueError(f"{type(self).__name__} kept no series. With min_per_class=1 it keeps one of each class.")
        _note_lost_classes(selection, labels, "With min_per_class=1 (--min-per-class 1), each class keeps one.")
        return selection

    def _random(self) -> np.random.RandomState:
        return check_random_state(self.random_state)

    def _floors(self, labels: Indices) -> Indices:
        """Return the fewest series that each class may keep."""
        return np.minimum(np.bincount(labels), self.min_per_class)

    def _restore_classes(self, selection: Selection, labels: Indices) -> Selection:
        """Give a class that fell below its floor its best hubs back."""
        floors = self._floors(labels)
        lacking = floors - np.bincount(selection.codes, minlength=len(floors))
        if (lacking <= 0).all():
            return selection
        order = rank(CRITERIA["relative"](*selection.index.graph(1).good_and_bad(labels)), self._random())
        order = order[~np.isin(order, selection.rows)]
        rows = np.union1d(selection.rows, order[places_in_class(labels[order]) < lacking[labels[order]]])
        return replace(selection, rows=rows, codes=labels[rows])


def rank(scores: Floats | Indices, random: np.random.RandomState) -> Indices:
    """Order the rows by falling score. Equal scores are drawn by lot, because files are often sorted by class."""
    return np.lexsort((random.permutation(len(scores)), -scores))


def check_selector(selector: object, metric: Metric, labels: Labels | None) -> None:
    if isinstance(selector, Selector):
        selector._check_settings(metric, labels)  # noqa: SLF001
    elif selector is not None and (
        isinstance(selector, type) or not (hasattr(selector, "fit_resample") or hasattr(selector, "fit"))
    ):
        raise ValueError(f"selector must be a selector object, such as tsinsight.Insight(); not {selector!r}.")


def run_selector(selector: object, index: Index, labels: Labels) -> Selection:
    """Apply one of our selectors, one from elsewhere, or None for all series. `selector` itself stays unfitted."""
    if selector is None:
        return Selection.of_rows(index, labels.codes, np.arange(len(index)))
    copy = clone(selector, safe=False)
    if isinstance(copy, Selector):
        return copy._run(index, labels)  # noqa: SLF001
    selection = _run_sampler(copy, index, labels)
    _note_overspending(copy, selection, labels)
    _note_lost_classes(selection, labels, f"Make {type(copy).__name__} keep one of each class.")
    return selection


def _run_sampler(sampler: Any, index: Index, labels: Labels) -> Selection:
    values = to_user_layout(index.preprocessor.rescale(index.series).values) if index.has_series else index.matrix()
    X, y = values.copy(), labels.classes[labels.codes]
    resampled = getattr(sampler, "fit_resample", None)
    result = resampled(X, y) if resampled else sampler.fit(X, y)
    if hasattr(sampler, "sample_indices_"):
        return Selection.of_rows(index, labels.codes, sampler.sample_indices_, repeats=True)
    if not (resampled and np.isin(result[1], labels.classes).all()):
        raise ValueError("A selector must set sample_indices_, or return series and known labels from fit_resample.")
    if not index.has_series:
        raise ValueError(f"{type(sampler).__name__} makes new series, but a precomputed matrix holds only distances.")
    moved = index.preprocessor.restore(check_series(result[0], "The selector's result", channels=index.series.channels))
    return Selection(index, np.full(len(moved), -1), np.searchsorted(labels.classes, result[1]), moved=moved)


def _note_overspending(selector: object, selection: Selection, labels: Labels) -> None:
    """A selector of the user's may ignore its `keep`, and would then be reported under a budget that it never had."""
    keep, total = getattr(selector, "keep", None), len(labels.codes)
    if not (as_share(keep) or (is_whole(keep) and keep > 0)):  # type: ignore[operator]
        return
    floors = np.minimum(labels.sizes, getattr(selector, "min_per_class", 1)).sum()
    if len(selection.rows) > max(resolve_keep(keep, total), floors):
        name, share = type(selector).__name__, len(selection.rows) / total
        warn(f"{name} kept {share:.0%} of the series, which is more than its budget, keep={keep}.")


def _note_lost_classes(selection: Selection, labels: Labels, advice: str) -> None:
    if len(lost := np.delete(labels.classes, selection.codes, axis=0)):
        warn(
            f"No series is kept of class {name_classes(lost)}, so it will never be predicted. {advice}",
            FewPrototypesWarning,
        )


def settings_named(estimator: Any, name: str) -> dict[str, Any]:
    """Find the parameters called `name`, of the estimator and of those nested in it, by their paths."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {path: value for path, value in settings.items() if path.rpartition("__")[2] == name}


def with_setting(estimator: Any, name: str, value: Any) -> Any:
    paths = settings_named(estimator, name)
    return clone(estimator).set_params(**dict.fromkeys(paths, value)) if paths else estimator
