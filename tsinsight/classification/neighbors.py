import threading
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tsinsight.classification.base import Classifier, Training, check_k, voters_for
from tsinsight.classification.typicality import Nonconformity
from tsinsight.data.containers import in_fitted_order
from tsinsight.data.frames import by_id
from tsinsight.data.labels import Labels, check_labels, elect, name_classes
from tsinsight.data.series import Floats, Indices, SeriesSet, concatenate
from tsinsight.neighbors.base import Ability, Metric, Rows
from tsinsight.neighbors.estimator import MetricArgument, as_metric, stated_metric
from tsinsight.neighbors.reduction import without_reduction
from tsinsight.selection.base import Selection

_GROWING = (
    "index_",
    "prototypes_",
    "shape_",
    "codes_",
    "prototype_labels_",
    "sample_indices_",
    "groups_",
    "typicality_",
    "k_",
)
_CATCHING_UP = threading.RLock()


class _Backlog(NamedTuple):
    """A model held the attributes `before`, and had these `classes`, when `partial_fit` began to give it series."""

    before: dict[str, Any]
    classes: NDArray[Any]
    series: list[SeriesSet]
    labels: list[NDArray[Any]]


class NeighborsClassifier(Classifier):
    """The k nearest prototypes vote. `predict_proba` gives each class's share of the votes.

    Of tied classes, the nearest neighbour's wins. That need not be the first, which `argmax` of the shares would give.

    Parameters
    ----------
    k : int or "auto"
        "auto" is 5, or the smallest class's number of prototypes if that is less.
        With fewer prototypes than k, all of them vote.
    selector : selector or None
        Chooses the prototypes at `fit`. None keeps every series.
    metric : a metric such as `DTW` or `MSM`, "precomputed" or None
        None is the selector's, or else DTW with a 5% window.
        With "precomputed", `predict` takes (queries, all training series).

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

    votes_by_neighbors = True

    def __init__(self, k: int | str = 1, *, selector: object = None, metric: MetricArgument = None) -> None:
        self.k = k
        self.selector = selector
        self.metric = metric

    def check_settings(self, metric: Metric, labels: Labels | None) -> None:
        check_k(self.k)

    def learn(self, training: Training, selection: Selection) -> Self:
        self.__dict__.pop("_backlog", None)
        self._keep(training, selection)
        if self.k_ > 1:
            missed = self._too_small_classes()
            if len(self.codes_) < len(training.rows):
                missed = np.union1d(missed, self._outvoted_classes(selection, training.labels))
            self._note_missed_classes(missed, self.k_)
        return self

    def set_labels(self, rows: Indices, codes: Indices, targets: NDArray[Any]) -> None:
        super().set_labels(rows, codes, targets)
        self.k_ = voters_for(self.settings_["k"], codes)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add series to a fitted or loaded model, in old classes or new ones. An unfitted model is fitted.

        Each becomes a prototype: the selector does not run again, and the metric stays as it was learned.
        `classes` is there for scikit-learn's callers, and plays no part, since a class can join at any time.

        A model that kept every series then equals one that was fitted on all at once under that metric. Otherwise the
        old scores of typicality stay. `hubness=` is refused, since new series would change the old ones' statistics.
        """
        is_fitted = hasattr(self, "classes_")
        metric = as_metric(self.metric_ if is_fitted else stated_metric(self))
        if is_fitted or metric.takes_series:
            metric.require(Ability.FIXED, "partial_fit", "Use fit, on all the series.")
        if not is_fitted:
            return self.fit(X, y)
        backlog = vars(self).get("_backlog")
        known = self.shape_ if backlog is None else backlog.before["shape_"]
        assert known is not None
        added = self.preprocessor_.read(in_fitted_order(X, self.columns_, self.channel_names_), channels=known.channels)
        if added.longest == 1 < known.shortest:
            raise ValueError("X holds series of a single step, unlike the model's. Give one series as [series].")
        self.preprocessor_.prepare(added, known)
        labels = check_labels(by_id(X, y), len(added))
        classes, _, codes = _united(self.classes_, labels.classes)
        added = SeriesSet(added.values.copy(), added.lengths)  # the caller may fill its array again

        # Joining the series copies all of them. So that waits until something reads an attribute that it changes.
        if backlog is None:
            before = {name: self.__dict__.pop(name) for name in _GROWING}
            self._backlog = backlog = _Backlog(before, self.classes_, [], [])
        backlog.series.append(added)
        backlog.labels.append(classes[codes[labels.codes]])
        self.classes_ = self.targets_ = classes
        self.n_features_in_ = max(self.n_features_in_, added.longest)
        return self

    if not TYPE_CHECKING:  # a type checker would take any name for an attribute

        def __getattr__(self, name: str) -> object:
            if name in _GROWING:
                self._catch_up()
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        self._catch_up()
        return super().__getstate__()

    def _catch_up(self) -> None:
        """Make prototypes of the series that `partial_fit` has taken."""
        with _CATCHING_UP:
            if (backlog := vars(self).get("_backlog")) is not None:
                # A copy does the work, so that another thread that predicts never sees half of it.
                model = object.__new__(type(self))
                model.__dict__.update(vars(self), **backlog.before)
                model._add(backlog)
                self.__dict__.update(vars(model))
                del self._backlog

    def _add(self, backlog: "_Backlog") -> None:
        known, added, targets = self.index_.series, concatenate(*backlog.series), self.classes_
        old_codes = np.searchsorted(targets, backlog.classes)
        # The new series are numbered on from those that the model has seen, which a version 1 file does not tell.
        rows = np.full(len(added), -1)
        if self.keeps_all_:
            rows = len(known) + np.arange(len(added))
        elif self.typicality_ is not None:
            rows = self.typicality_.sizes.sum() + np.arange(len(added))
        codes = np.concatenate([old_codes[self.codes_], np.searchsorted(targets, np.concatenate(backlog.labels))])
        self.set_index(self.index_.with_series(concatenate(known, added)))
        self.set_labels(np.concatenate([self.sample_indices_, rows]), codes, targets)
        if self.groups_ is not None:
            self.groups_ = np.append(self.groups_, np.full(len(added), -1))
        if self.keeps_all_:
            self.typicality_ = None
        elif self.typicality_ is not None:
            self.typicality_ = self.typicality_.widened(self.index_, codes, self.groups_, old_codes, added)

    def nonconformity(self, queries: SeriesSet, wanted: NDArray[np.bool_] | None = None) -> Nonconformity:
        """One search gives both the class and the distance to it, unless hubness is reduced."""
        if without_reduction(self.index_) is not self.index_:
            return super().nonconformity(queries)
        distances, places = self.index_.kneighbors(queries, self.k_)
        voters = self.codes_[places]
        codes = voters[:, 0] if self.k_ == 1 else elect(voters)
        return Nonconformity(codes, np.where(voters == codes[:, None], distances, np.inf).min(axis=1))

    def _probabilities(self, queries: Rows) -> Floats:
        voters = self._voters(queries)
        votes = np.zeros((len(voters), len(self.classes_)))
        np.add.at(votes, (np.arange(len(voters))[:, None], voters), 1)
        return votes / self.k_

    def _decide(self, queries: Rows) -> Indices:
        voters = self._voters(queries)
        return voters[:, 0] if self.k_ == 1 else elect(voters)

    def _count_voters(self) -> int:
        return self.k_

    def _voters(self, queries: Rows) -> Indices:
        """Return the classes of each query's neighbours, nearest first."""
        return self.codes_[self.index_.kneighbors(queries, self.k_)[1]]

    def _too_small_classes(self) -> Indices:
        """A class can win only if the voters can be drawn so that no other class has more of them."""
        kept = np.bincount(self.codes_)
        sizes = np.unique(kept[kept > 0])
        return np.flatnonzero(np.isin(kept, sizes[np.minimum.outer(sizes, kept).sum(axis=1) < self.k_]))


def _united(old: NDArray[Any], new: NDArray[Any]) -> tuple[NDArray[Any], Indices, Indices]:
    """Return the sorted labels of both, and the places of each side's among them."""
    if any(isinstance(old[0], kind) != isinstance(new[0], kind) for kind in (str, bytes)):
        raise ValueError(
            f"The new labels ({name_classes(new)}) are of another type than the model's ({name_classes(old)}). "
            "Make them all text, or all numbers."
        )
    if old.dtype.kind in "iu" and new.dtype.kind == "f":
        new = new.astype(np.int64)  # they are whole, and would turn the model's labels into floats
    classes, codes = np.unique(np.concatenate([old, new]), return_inverse=True)
    return classes, codes[: len(old)], codes[len(old) :]
