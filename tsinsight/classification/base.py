"""What every classifier shares. A subclass checks its settings, learns from the full set, and gives probabilities."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Generic, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score

from tsinsight.classification.missed_classes import lost_by_voting
from tsinsight.classification.own_class import defer_on_training, distances_to_class
from tsinsight.classification.state import Knowledge, Learned, Prototypes, State
from tsinsight.classification.training import Training
from tsinsight.classification.typicality import Deferred, Typicality
from tsinsight.data.containers import in_fitted_order
from tsinsight.data.labels import Labels, check_labels, decoded
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.binding import MetricEstimator, as_metric
from tsinsight.neighbors.elastic import as_series
from tsinsight.selection.base import own_metric
from tsinsight.selection.result import Selection
from tsinsight.support.limits import require_memory
from tsinsight.support.notes import warn
from tsinsight.support.tiles import split

_CHUNK_ENTRIES = 2**22  # queries times classes, at a time
_LEAST_JUDGED_ENTRIES = 512  # a query's raw score may take this many numbers, however few the classes


class PrototypeClassifier(ClassifierMixin, MetricEstimator, ABC, Generic[Knowledge]):
    """The `__tsinsight_*__` members are for the training path and the model file; they are no part of the API."""

    selector: object
    __tsinsight_learned__: ClassVar[type[Learned]] = Learned
    __tsinsight_takes_similarities__: ClassVar[bool] = False

    def fit(self, X: Any, y: Any) -> Self:
        """X is (n, length[, channels]), a list of series, or an (n, n) precomputed matrix; y is (n,)."""
        training = Training.check(self, X, y)
        own = own_metric(self.selector)
        if own is not None and as_metric(own, allow_similarity=True).essence != training.metric.essence:
            warn("The selector's metric is ignored inside a classifier. Set the classifier's.")
        return training.learn(self, training.select(self.selector))

    def predict(self, X: Any) -> Any:
        """The label of each series, (n,)."""
        winners = self._in_chunks(self._decide, self._queries(X))
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, (n, classes)."""
        queries = self._queries(X)
        require_memory(16 * len(queries) * len(self.classes_), "A probability for each series and class")
        return self._in_chunks(self._probabilities, queries)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the series that get their own label."""
        return accuracy_score(decoded(y), decoded(self.predict(X)), sample_weight=sample_weight)

    def nearest_prototype(self, X: Any) -> tuple[Floats, Indices]:
        """For each series, the distance to its nearest prototype, and that one's place among the prototypes.

        The place indexes `prototypes_`, `prototype_labels_` and `sample_indices_`. With `metric="similarity"`,
        the distance is minus the similarity. Under `hubness=`, it is the reduced one.
        """
        queries = self._queries(X)
        distances, places = self._state.prototypes.nearest(queries, 1)
        return distances[:, 0], places[:, 0]

    def typicality(self, X: Any) -> Floats:
        """How much each series is like the class that it is given, from 0 to 1, (n,).

        It is about the share of real series that are less like their class. So rejecting what is below 0.05 loses some
        5% of them, and most of what belongs to no class.
        """
        typicality = self.__tsinsight_state__.require_typicality()
        return typicality.of_scores(self.__tsinsight_judge__(self._queries(X))[1])

    @abstractmethod
    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        """`labels` is None while the data is unknown."""

    @abstractmethod
    def _learn(self, prototypes: Prototypes, selection: Selection, labels: Labels) -> tuple[Prototypes, Knowledge]:
        """The prototypes to keep, and what is learned beside them. The full set is in `selection.distances`."""

    @abstractmethod
    def _probabilities(self, queries: Rows) -> Floats:
        """From `self._state` alone. The queries are checked, and in the metric's view."""

    def _decide(self, queries: Rows) -> Indices:
        """Each query's place in `classes_`."""
        return self._probabilities(queries).argmax(axis=1)

    def _judge(self, queries: Rows, typicality: Typicality) -> tuple[Indices, Floats]:
        """Each query's class, as `_decide` gives it, and its raw score: how far it lies from that class."""
        prototypes = self._state.prototypes
        if prototypes.is_multilabel:
            distances, places = prototypes.reference.unreduced().nearest(queries, 1)
            return prototypes.codes[places[:, 0]], distances[:, 0]
        codes = self._decide(queries)
        return codes, distances_to_class(prototypes, queries, codes)

    def _score_training(self, state: State[Self, Knowledge], selection: Selection, labels: Labels) -> Deferred:
        """The raw scores of training series, among which `_judge`'s are ranked."""
        return defer_on_training(state.prototypes, selection, labels, partial(self._judge_in, state))

    @classmethod
    def _judge_in(cls, state: State[Self, Knowledge], queries: Rows, typicality: Typicality) -> tuple[Indices, Floats]:
        """`_judge` by a model of its own, which no later `fit` can reach."""
        model = copy.copy(state.settings)
        model.__tsinsight_state__ = state
        return cls._judge(model, queries, typicality)

    def _missed_classes(self, selection: Selection, labels: Labels) -> Indices:
        """The classes that have prototypes, and that this fitted model still never predicts."""
        return lost_by_voting(
            lambda rows: self._in_chunks(self._decide, rows), self._state.prototypes, selection, labels
        )

    def __tsinsight_judge__(self, queries: Rows) -> tuple[Indices, Floats]:
        """Each query's class and its score, which is lower the more typical it is. They are in the metric's view."""
        typicality = self._state.require_typicality()
        chunks = split(len(queries), _CHUNK_ENTRIES // max(len(self.classes_), _LEAST_JUDGED_ENTRIES))
        codes, scores = np.empty(len(queries), np.intp), np.empty(len(queries))
        for chunk in chunks:
            series = as_series(queries if len(chunks) == 1 else queries[chunk])
            codes[chunk], raw = self._judge(series, typicality)
            scores[chunk] = typicality.score(series, codes[chunk], raw)
        return codes, scores

    def __tsinsight_spot__(self, queries: SeriesSet, is_wanted: NDArray[np.bool_]) -> tuple[Indices, Floats, Floats]:
        """As `__tsinsight_judge__`, and each class's probability where that is calibrated, or else 1.

        A query whose class is not flagged in `is_wanted` may get an infinite score.
        """
        return *self.__tsinsight_judge__(queries), np.ones(len(queries))

    def __tsinsight_labels__(self, y: object, count: int) -> Labels:
        return check_labels(y, count)

    def __tsinsight_check__(self, metric: Metric, labels: Labels | None) -> None:
        self._check_settings(metric, labels)

    def __tsinsight_learn__(self, training: Training, selection: Selection, prototypes: Prototypes) -> Indices:
        """Set the state, and return the classes that will never be predicted."""
        prototypes, learned = self._learn(prototypes, selection, training.labels)
        names = training.columns, training.channel_names
        state = State(self._frozen_settings(), prototypes, learned, training.rows.shape[1], *names)
        if training.metric.is_on_series and len(training.rows) > 1:
            state = replace(state, typicality=self._score_training(state, selection, training.labels))
        self.__tsinsight_state__ = state
        return np.empty(0, np.intp) if prototypes.is_multilabel else self._missed_classes(selection, training.labels)

    @property
    def __tsinsight_state__(self) -> State[Self, Knowledge]:
        if "_state" not in vars(self):  # scikit-learn's own test costs as much as a small prediction
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call fit first.")
        return self._state

    @__tsinsight_state__.setter
    def __tsinsight_state__(self, state: State[Self, Knowledge]) -> None:
        self._state: State[Self, Knowledge] = state
        prototypes, reference = state.prototypes, state.prototypes.reference
        self.classes_ = np.arange(prototypes.classes.shape[1]) if prototypes.is_multilabel else prototypes.classes
        self.prototypes_ = reference.as_given()
        self.prototype_labels_ = prototypes.classes[prototypes.codes]
        self.sample_indices_ = prototypes.rows
        self.radius_, self.metric_ = reference.radius, reference.metric
        self.n_features_in_ = state.features
        self.__dict__.update(self._shown(state.learned))

    def _shown(self, learned: Knowledge) -> dict[str, object]:
        """The subclass's own fitted attributes."""
        return {}

    def _frozen_settings(self) -> Self:
        given = {name: value for name, value in vars(self).items() if name[0] != "_" and name[-1] != "_"}
        frozen = object.__new__(type(self))
        frozen.__dict__.update(copy.deepcopy(given | {"selector": None, "metric": None}))
        return frozen

    def _queries(self, X: object) -> Rows:
        return self.__tsinsight_state__.prototypes.reference.check(self._in_fitted_order(X))

    def _in_fitted_order(self, X: object) -> object:
        state = self.__tsinsight_state__
        return in_fitted_order(X, state.columns, state.channel_names)

    def _in_chunks(self, work: Callable[[Rows], NDArray[Any]], queries: Rows) -> NDArray[Any]:
        """So that memory does not grow with queries times classes."""
        parts = split(len(queries), _CHUNK_ENTRIES // len(self.classes_))
        return work(queries) if len(parts) == 1 else np.concatenate([work(queries[part]) for part in parts])
