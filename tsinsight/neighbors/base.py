"""What selectors and classifiers may ask about distances."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices, SeriesSet

if TYPE_CHECKING:
    from tsinsight.neighbors.elastic import BoundMetric, ElasticDistances
    from tsinsight.neighbors.metric import ElasticMetric

# Checked input, a series a row: the series themselves, or their distances to the training series.
Rows: TypeAlias = SeriesSet | Floats


class Metric(ABC):
    """What a `metric=` argument stands for. `check` is quick; `bind` may take long, so all checks go between them."""

    is_on_series: bool

    @property
    def has_paths(self) -> bool:
        """Whether series can be moved along warping paths, to lower their distances."""
        return False

    @property
    def reduces_hubness(self) -> bool:
        """Whether distances are rescaled by what each series' distances to the training set are like."""
        return False

    @property
    @abstractmethod
    def name(self) -> str:
        """As a message calls it."""

    @property
    @abstractmethod
    def essence(self) -> object:
        """Equal for metrics that give the same distances, wherever they run."""

    @abstractmethod
    def check(self, X: object) -> Rows:
        """Check the metric's own settings, and a training set."""

    @abstractmethod
    def check_queries(self, X: object, training: Rows) -> None:
        """Raise now what a model of `training` would raise for X."""

    @abstractmethod
    def take(self, rows: Rows, of: Indices, training: Indices) -> Rows:
        """The series `of`, as input for a model of the series `training`."""

    @abstractmethod
    def bind(self, rows: Rows, labels: Labels | None) -> "Distances":
        """The distances within a training set. Whatever is "auto" is learned here."""


class Reference(ABC):
    """Some series of a training set, as a fitted model holds them: distances from new queries to those."""

    radius: int | None = None
    similarity: bool = False  # whether its distances are negated similarities
    series: SeriesSet | None = None  # as they were given; None for a precomputed matrix

    @abstractmethod
    def for_model(self) -> "Reference":
        """The same without a cluster, which a fitted model outlives."""

    @abstractmethod
    def subset(self, places: Indices) -> "Reference": ...

    @abstractmethod
    def check(self, X: object) -> Rows:
        """The queries in the form that the other methods take."""

    @abstractmethod
    def matrix(self, queries: Rows) -> Floats: ...

    @abstractmethod
    def nearest(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]: ...

    @property
    @abstractmethod
    def metric(self) -> "ElasticMetric | str":
        """The `metric=` that gives these distances, with nothing left to learn."""

    def as_given(self) -> Floats | None:
        """A copy of the series, in the layout that the metric takes; None for a precomputed matrix."""
        return None

    def elastic(self) -> "BoundMetric":
        """For methods that work on the series themselves. They have checked `Metric.is_on_series`."""
        raise ValueError("This needs series, but a precomputed matrix holds only distances.")

    def unreduced(self) -> "Reference":
        """The distances before any hubness reduction."""
        return self


class Distances(ABC):
    """Distances within one training set. `of` and `among` are arrays of row numbers; None is every row."""

    radius: int | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        """The distance from each series of `of` to each of `among`. Treat it as read-only."""

    def nearest(self, k: int = 1, among: Indices | None = None, of: Indices | None = None) -> tuple[Floats, Indices]:
        """For each series of `of`, the distances and row numbers of its k nearest in `among`, itself left out.

        Equal distances go to the lower row; under a hubness reduction, first to the series that was nearer before it.
        Places that cannot be filled hold inf and -1.
        """
        everyone = np.arange(len(self))
        among = None if among is None else np.unique(among)
        rows = everyone if among is None else among
        skip = places_in(rows, len(self))[everyone if of is None else of]
        if not len(rows) or not len(skip):
            return np.full((len(skip), k), np.inf), np.full((len(skip), k), -1, np.intp)
        distances, places = self.reference(among).nearest(self.queries(of), k, skip)
        return distances, look_up(rows, places)

    @abstractmethod
    def reference(self, among: Indices | None = None) -> Reference: ...

    @abstractmethod
    def queries(self, of: Indices | None = None) -> Rows:
        """Training series as queries for a `Reference`."""

    @abstractmethod
    def as_array(self) -> Floats:
        """The training set for estimators from elsewhere: normalised or scaled, if the metric does that."""

    @abstractmethod
    def fingerprints(self) -> list[bytes]:
        """One per series, equal for series with equal values."""

    @abstractmethod
    def twins(self) -> Indices:
        """For each series, the first that has the same distances to and from all. Some such pairs may go unnoticed."""

    def for_classifier(self) -> "Distances":
        """These distances as a classifier reads them, where that differs from how selectors do."""
        return self

    def for_ranking(self) -> "Distances":
        """Numbers in the same order, for methods that only compare distances. Far ones do not round to one value."""
        return self

    def among_new(self, series: SeriesSet) -> "Distances":
        """The distances among series that a selector made from these."""
        return self.elastic().among_new(series)

    def elastic(self) -> "ElasticDistances":
        """For methods that work on the series themselves. They have checked `Metric.is_on_series`.

        Its distances are those before any hubness reduction.
        """
        raise ValueError("This needs series, but a precomputed matrix holds only distances.")

    def best_radius(self, labels: Indices) -> int:
        """The smallest radius with the best leave-one-out accuracy, whatever this one's own is."""
        return self.elastic().best_radius(labels)


class WrappedDistances(Distances):
    """The base of distances that change a few answers of others, and pass on the rest."""

    def __init__(self, inner: Distances) -> None:
        self.inner = inner
        self.radius = inner.radius

    def __len__(self) -> int:
        return len(self.inner)

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        return self.inner.matrix(of, among)

    def reference(self, among: Indices | None = None) -> Reference:
        return self.inner.reference(among)

    def queries(self, of: Indices | None = None) -> Rows:
        return self.inner.queries(of)

    def as_array(self) -> Floats:
        return self.inner.as_array()

    def fingerprints(self) -> list[bytes]:
        return self.inner.fingerprints()

    def twins(self) -> Indices:
        return self.inner.twins()

    def for_classifier(self) -> Distances:
        return self.inner.for_classifier()

    def for_ranking(self) -> Distances:
        ranking = self.inner.for_ranking()
        return self if ranking is self.inner else ranking

    def among_new(self, series: SeriesSet) -> Distances:
        return self.inner.among_new(series)

    def elastic(self) -> "ElasticDistances":
        return self.inner.elastic()


def places_in(rows: Indices, total: int) -> Indices:
    """For each of `total` rows, its place in `rows`, or -1."""
    places = np.full(total + 1, -1, np.intp)
    places[rows] = np.arange(len(rows))
    return places[:total]


def look_up(table: Indices, indices: Indices) -> Indices:
    """`table[indices]`, where -1, a vacant place, stays -1."""
    return np.where(indices < 0, -1, table[indices])
