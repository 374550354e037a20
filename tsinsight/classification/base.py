"""The one `fit` of every classifier: check, select, learn from the full set, and keep only the prototypes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from tsinsight.data.containers import text_columns
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.distances.base import Distances, Reference, places_in
from tsinsight.distances.metric import MetricEstimator, bind, measure_alike, settle_window
from tsinsight.selection.base import Selection, Selector, check_selector, run_selector
from tsinsight.support.notes import warn


class PrototypeClassifier(ClassifierMixin, MetricEstimator, ABC):
    selector: Any
    _columns: Sequence[str] = ()  # of the DataFrame that it was fitted on
    _takes_similarities: ClassVar[bool] = False
    # What a model file holds beside the prototypes, with each array's axes: (p)rototypes, (c)lasses, (g)raphs.
    _learned: ClassVar[dict[str, str]] = {}

    def fit(self, X: Any, y: Any) -> Self:
        """X is (n, length[, channels]), a list of series, or an (n, n) precomputed matrix; y is (n,)."""
        distances, labels = self._check_fit(X, y)
        own = self.selector._own_metric() if isinstance(self.selector, Selector) else None
        if own is not None and not measure_alike(own, self.metric):
            warn("The selector's metric is ignored inside a classifier. Set the classifier's.")
        self._columns = text_columns(X)
        selection = run_selector(self.selector, settle_window(self.metric, distances, labels), labels)
        return self._fit_selection(selection, labels)

    def nearest_prototype(self, X: Any) -> tuple[Floats, Indices]:
        """For each series, the distance to its nearest prototype, and that one's place among the prototypes.

        The place indexes `prototypes_`, `prototype_labels_` and `sample_indices_`. With `metric="similarity"`,
        the distance is minus the similarity.
        """
        distances, places = self._nearest(X, 1)
        return distances[:, 0], places[:, 0]

    @abstractmethod
    def _check_settings(self, classes: int | None) -> None:
        """`classes` is their number, or None while it is unknown."""

    def _learn(self, selection: Selection, labels: Labels) -> None:
        """Set the attributes in `_learned`. The prototypes are in place, and the full set is still at hand."""

    def _doubt_k(self, k: int) -> None:
        if k >= len(self._codes) > 1:
            warn(
                f"With k = {k}, every prototype votes on every series, which may all get one label. "
                "Lower k, or keep more series."
            )

    def _check_labels(self, y: Any, count: int) -> Labels:
        return check_labels(y, count)

    def _check_fit(self, X: Any, y: Any) -> tuple[Distances, Labels]:
        distances = bind(self.metric, X, allow_similarity=self._takes_similarities)
        labels = self._check_labels(y, len(distances))
        self._check_settings(len(labels.classes) if labels.classes.ndim == 1 else labels.classes.shape[1])
        check_selector(self.selector, distances)
        return distances, labels

    def _fit_selection(self, selection: Selection, labels: Labels) -> Self:
        distances, rows = selection.among_prototypes()
        self._hold(
            distances.reference(rows).local(),
            selection.prototypes(),
            selection.indices,
            labels.classes,
            selection.codes,
        )
        self.n_features_in_ = selection.distances.as_array().shape[1]
        self._learn(selection, labels)
        return self

    def _hold(
        self, reference: Reference, series: SeriesSet | None, rows: Indices, classes: Any, codes: Indices
    ) -> None:
        self._reference, self._class_table, self._codes = reference, classes, codes
        # Multilabel targets have a row of flags where others have a label.
        self.classes_ = classes if classes.ndim == 1 else np.arange(classes.shape[1])
        self.prototypes_ = None if series is None else to_user_layout(series.values)
        self.prototype_labels_ = classes[codes]
        self.sample_indices_ = rows
        self.radius_ = reference.radius

    def _queries(self, X: Any) -> Any:
        if not hasattr(self, "_reference"):  # the library's own test costs as much as a small prediction
            check_is_fitted(self, "_reference")
        if self._columns and (columns := text_columns(X)) != self._columns and sorted(columns) == sorted(self._columns):
            raise ValueError("X has the columns that the model was fitted on, but in another order.")
        return self._reference.check(X)

    def _nearest(self, X: Any, k: int) -> tuple[Floats, Indices]:
        queries = self._queries(X)
        return self._reference.nearest(queries, min(k, len(self._codes)))

    def _nearest_to_training(self, selection: Selection, k: int, rows: Indices | None = None) -> tuple[Floats, Indices]:
        """The prototypes nearest to training series, each leaving out the prototype that it became."""
        distances = selection.distances
        own = places_in(selection.indices, len(distances))
        return self._reference.nearest(distances.queries(rows), k, own if rows is None else own[rows])
