"""Every classifier is fitted in four steps: check, select, learn, calibrate. A subclass gives the third."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError

from tsinsight.classification.typicality import (
    Nonconformity,
    Typicality,
    calibrate_distances,
    distances_to_class,
)
from tsinsight.data.containers import in_fitted_order, text_columns
from tsinsight.data.duplicates import number_groups
from tsinsight.data.frames import by_id, channel_names_of
from tsinsight.data.labels import Labels, check_labels, decoded, elect, name_classes, places_in_class
from tsinsight.data.preprocessing import Shape
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.neighbors.base import Index, Metric, Rows, as_series, look_up, places_in
from tsinsight.neighbors.estimator import MetricEstimator, as_metric, stated_metric
from tsinsight.selection.base import Selection, check_selector, run_selector
from tsinsight.support.arguments import check_count, is_auto
from tsinsight.support.limits import require_memory
from tsinsight.support.notes import FewPrototypesWarning, warn
from tsinsight.support.tiles import split

_CHUNK_ENTRIES = 2**20  # queries times classes, at a time
_USUAL_K = 5
# Series per class that are tried, round by round. The first shows most classes to be predicted.
_ROUNDS = (1, 8, 200)


@dataclass(frozen=True, eq=False)
class Training:
    """A checked training set has one metric, and any number of selectors and classifiers can share it."""

    metric: Metric
    rows: Rows
    labels: Labels
    columns: tuple[str, ...] = ()  # of a DataFrame with a series a row
    channel_names: tuple[str, ...] = ()
    sample_rate: float | None = None  # in Hz
    groups: Indices | None = None
    weights: Floats | None = None

    @cached_property
    def index(self) -> Index:
        """The metric learns what it needs when this is first read."""
        return self.metric.fit_index(self.rows, self.labels)

    def select(self, selector: object) -> Selection:
        return run_selector(selector, self.index, self.labels)

    def fold(self, train: Indices) -> Self:
        """Return the series `train` alone."""
        groups = None if self.groups is None else self.groups[train]
        weights = None if self.weights is None else self.weights[train]
        rows = self.metric.take(self.rows, train, train)
        return replace(self, rows=rows, labels=self.labels.take(train), groups=groups, weights=weights)


class Classifier(ClassifierMixin, MetricEstimator, ABC):
    """A subclass checks its settings, learns from a selection, and gives probabilities.

    Prediction reads fitted attributes alone, with the settings as they were at `fit` in `settings_`.
    """

    selector: object
    typicality_: Typicality | None
    groups_: Indices | None  # of the prototypes, with -1 for one in no known group
    takes_similarities: ClassVar[bool] = False
    votes_by_neighbors: ClassVar[bool] = False  # `_decide_among` is then its whole rule
    # A model file holds these fitted attributes, named without their underscore. A letter stands for each axis:
    # (p)rototypes, (c)lasses, or any other, whose size must be the same wherever it stands.
    stored: ClassVar[dict[str, str]] = {}

    def fit(self, X: Any, y: Any, *, groups: ArrayLike | None = None) -> Self:
        """X is (n, length[, channels]), a list of series, or an (n, n) precomputed matrix; y is (n,).

        `groups`, (n,), names each series' subject or recording. `typicality` then holds for a new group.
        """
        training = self.check_training(X, y, groups)
        selection = training.select(self.selector)
        self.learn(training, selection)
        return self.calibrate(training, selection)

    def predict(self, X: Any) -> Any:
        """Return the label of each series, (n,)."""
        winners = self._in_chunks(self._decide, self.prepare(X))
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, (n, classes)."""
        return self.probabilities(self.prepare(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the series that get their own label."""
        from sklearn.metrics import accuracy_score  # slow to import

        y, sample_weight = by_id(X, y), by_id(X, sample_weight, "sample_weight")
        return accuracy_score(decoded(y), decoded(self.predict(X)), sample_weight=sample_weight)

    def nearest_prototype(self, X: Any) -> tuple[Floats, Indices]:
        """Return each series' distance to its nearest prototype, and that one's place among the prototypes.

        The place indexes `prototypes_`, `prototype_labels_` and `sample_indices_`. With `metric="similarity"`,
        the distance is minus the similarity. Under `hubness=`, it is the reduced one.
        """
        queries = self.prepare(X)
        distances, places = self.index_.kneighbors(queries, 1)
        return distances[:, 0], places[:, 0]

    def typicality(self, X: Any) -> Floats:
        """Say how much each series is like the class that it is given, from 0 to 1, (n,).

        It is about the share of real series that are less like their class. So rejecting what is below 0.05 loses some
        5% of them, and most of what belongs to no class.
        """
        return self.require_typicality().of_series(as_series(self.prepare(X)), self.nonconformity)

    # The steps of `fit`. `select`, `compare` and `find_budget` call them one by one, to share work among models.

    def check_training(self, X: object, y: object, groups: ArrayLike | None = None) -> Training:
        """Refuse all that can be refused without computing a distance."""
        metric = as_metric(stated_metric(self), allow_similarity=self.takes_similarities)
        rows = metric.check(X)
        labels = self._read_labels(by_id(X, y), len(rows))
        numbers = None if groups is None else number_groups(by_id(X, groups, "groups"), len(rows))
        self.check_settings(metric, labels)
        check_selector(self.selector, metric, labels)
        own = stated_metric(self.selector)
        if own is not None and not as_metric(own, allow_similarity=True).measures_like(metric):
            warn("The selector's metric is ignored, since the classifier has another. Give only one of them.")
        return Training(metric, rows, labels, tuple(text_columns(X)), tuple(channel_names_of(X) or ()), groups=numbers)

    @abstractmethod
    def check_settings(self, metric: Metric, labels: Labels | None) -> None:
        """Raise for a wrong setting. `labels` is None while the data is unknown."""

    @abstractmethod
    def learn(self, training: Training, selection: Selection) -> Self:
        """Call `_keep`, and learn the rest. The classifier's own selector and metric play no part here."""

    def calibrate(self, training: Training, selection: Selection) -> Self:
        """Score training series, for `typicality`. A model that holds them all waits until that is asked for."""
        if self.index_.has_series and not self.keeps_all_:
            self.typicality_ = self._typicality_of(selection, training.labels, training.groups)
        return self

    # What streams, model files and pictures need of a fitted model.

    def require_fitted(self) -> Self:
        if "classes_" not in vars(self):  # scikit-learn's own test costs as much as a small prediction
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call fit first.")
        return self

    def prepare(self, X: object) -> Rows:
        """Check new series, and turn them into queries."""
        self.require_fitted()
        return self.index_.prepare(in_fitted_order(X, self.columns_, self.channel_names_))

    def predict_with_nearest(self, X: object) -> tuple[Any, Floats, Indices]:
        """Return what `predict` and `nearest_prototype` do, from one search where the nearest prototypes decide."""
        if not self.votes_by_neighbors:
            return self.predict(X), *self.nearest_prototype(X)
        distances, places = self.index_.kneighbors(self.prepare(X), self._count_voters())
        parts = split(len(places), _CHUNK_ENTRIES // len(self.classes_))
        winners = np.concatenate([self._decide_among(distances[part], places[part]) for part in parts])
        return self.classes_[winners], distances[:, 0], places[:, 0]

    def probabilities(self, queries: Rows) -> Floats:
        require_memory(16 * len(queries) * len(self.classes_), "A probability for each series and class")
        return self._in_chunks(self._probabilities, queries)

    def nonconformity(self, queries: SeriesSet, wanted: NDArray[np.bool_] | None = None) -> Nonconformity:
        """Classify the queries, and say how far each lies from its class. Only the classes `wanted` need a score."""
        codes = self._decide(queries)
        return Nonconformity(codes, distances_to_class(self.index_, self.codes_, queries, codes))

    def why_no_typicality(self) -> str | None:
        if self.require_fitted().typicality_ is not None:
            return None
        if self.shape_ is None:
            reason = "was fitted on a precomputed matrix. Fit it on the series themselves"
        elif len(self.codes_) == 1:
            reason = "has a single prototype, and no scores of other series. Fit it on two series or more"
        elif not self.keeps_all_:
            reason = (
                "comes from a file of format version 1, which holds no scores of training series. "
                "It still predicts; to reject, fit it again and save it"
            )
        else:
            return None
        return f"This model cannot tell what is typical, and so cannot reject: it {reason}."

    def require_typicality(self) -> Typicality:
        if reason := self.why_no_typicality():
            raise ValueError(reason)
        if self.typicality_ is None:
            everyone = Selection(self.index_, np.arange(len(self.codes_)), self.codes_)
            labels = Labels(self.targets_, self.codes_)
            self.typicality_ = self._typicality_of(everyone, labels, self.groups_)
        return self.typicality_

    def set_labels(self, rows: Indices, codes: Indices, targets: NDArray[Any]) -> None:
        """`codes` are the prototypes' places in `targets`, the sorted labels, and `rows` theirs in the training set."""
        self.sample_indices_, self.codes_, self.prototype_labels_ = rows, codes, targets[codes]
        self.classes_ = self.targets_ = targets

    def set_index(self, index: Index) -> None:
        self.index_, self.prototypes_, self.metric_, self.radius_ = index, index.as_given(), index.metric, index.radius
        self.shape_ = Shape.of(index.series) if index.has_series else None
        if index.has_series:
            self.preprocessor_ = index.preprocessor

    def check_loaded(self) -> None:
        """Raise ValueError for `stored` attributes that have the declared shapes, and still cannot be right."""

    # What a subclass gives, and what it uses.

    @abstractmethod
    def _probabilities(self, queries: Rows) -> Floats: ...

    def _decide(self, queries: Rows) -> Indices:
        """Return each query's place in `classes_`."""
        return self._probabilities(queries).argmax(axis=1)

    def _count_voters(self) -> int:
        """Say how many of the nearest prototypes `_decide_among` needs."""
        return 1

    def _decide_among(self, distances: Floats, places: Indices) -> Indices:
        """Decide as if these, (queries, voters), were each query's nearest prototypes. A place of -1 is vacant."""
        return elect(look_up(self.codes_, places))

    def _typicality_of(self, selection: Selection, labels: Labels, groups: Indices | None) -> Typicality:
        deciding = self.nonconformity, self._decide_among, self._count_voters()
        return calibrate_distances(self.index_, selection, labels, groups, *deciding)

    def _read_labels(self, y: Any, count: int) -> Labels:
        return check_labels(y, count)

    def _keep(self, training: Training, selection: Selection) -> None:
        """Remember the settings, what the input looks like, and the prototypes."""
        settings = {name: value for name, value in self.get_params(False).items() if name not in ("selector", "metric")}
        self.settings_: dict[str, Any] = copy.deepcopy(settings)
        self.n_features_in_, self.sample_rate_ = training.rows.shape[1], training.sample_rate
        self.export_precision_ = "float32"  # until a device's limits ask for another
        self.columns_, self.channel_names_ = training.columns, training.channel_names
        self.set_labels(selection.rows, selection.codes, training.labels.classes)
        self.set_index(selection.prototype_index().for_model())
        self.keeps_all_ = selection.moved is None and np.array_equal(selection.rows, np.arange(len(training.rows)))
        self.groups_ = None if training.groups is None else look_up(training.groups, selection.rows)
        self.typicality_ = None

    def _nearest_to_training(self, selection: Selection, k: int, rows: Indices | None = None) -> tuple[Floats, Indices]:
        """Find the prototypes nearest to training series, each leaving out the prototype that it became."""
        own = places_in(selection.rows, len(selection.index))
        return self.index_.kneighbors(selection.index.queries(rows), k, own if rows is None else own[rows])

    def _outvoted_classes(self, selection: Selection, labels: Labels) -> Indices:
        """Find the classes that the nearest prototype gets right on some training series, and this model on none.

        A prototype matches itself exactly, as no new series will. So it is tried only if its class kept all its series.
        """
        is_dropped = ~np.isin(np.arange(len(labels.codes)), selection.rows)
        rows = np.flatnonzero(is_dropped | ~np.isin(labels.codes, labels.codes[is_dropped]))
        places, missed = places_in_class(labels.codes[rows]), np.unique(self.codes_)
        for most in _ROUNDS:
            tried = rows[(places < most) & np.isin(labels.codes[rows], missed)]
            queries = selection.index.queries(tried)
            missed = np.setdiff1d(missed, self._in_chunks(self._decide, queries))
            if not len(missed):
                return missed
        nearest = self.codes_[self.index_.kneighbors(queries, 1)[1][:, 0]]
        return np.intersect1d(missed, nearest[nearest == labels.codes[tried]])

    def _note_missed_classes(self, missed: Indices, k: int = 1) -> None:
        """`k` is the number of neighbours that vote, if any do."""
        subject = f"Class {name_classes(self.classes_[missed])}"
        if len(missed) and k == 1:
            message = (
                f"{subject} is never predicted, not even for its own training series. Check any priors and costs, "
                "keep more series, or use 1-NN (--classifier 1nn)."
            )
        elif len(missed):
            message = (
                f"{subject} has too few prototypes to win a vote of k = {k}, and is never predicted. Lower k, "
                f"or keep more of each, starting from min_per_class={k} (--min-per-class {k})."
            )
        elif k >= len(self.codes_) > 1:
            message = (
                f"With k = {k}, every prototype votes on every series, which may all get one label. "
                "Lower k, or keep more series."
            )
        else:
            return
        warn(message, FewPrototypesWarning)

    def _in_chunks(self, work: Callable[[Rows], NDArray[Any]], queries: Rows) -> NDArray[Any]:
        """Run `work` on runs of queries, so that memory does not grow with queries times classes."""
        size = max(1, _CHUNK_ENTRIES // len(self.classes_))
        if isinstance(queries, SeriesSet) and queries.is_lazy:
            return queries.gather(work, size=size)
        if len(queries) <= size:
            return work(queries)
        return np.concatenate([work(queries[part]) for part in split(len(queries), size)])


def check_k(k: object) -> None:
    if not is_auto(k):
        check_count(k, "k")


def voters_for(k: int | str, codes: Indices) -> int:
    """Count the prototypes that vote. "auto" is 5, or fewer if a class has fewer, since it could then never win."""
    if isinstance(k, str):
        return min(_USUAL_K, int(np.unique(codes, return_counts=True)[1].min()))
    return min(int(k), len(codes))
