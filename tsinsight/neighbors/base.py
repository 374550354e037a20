"""Selectors and classifiers know distances through two classes: a `Metric`, and the `Index` that it fits."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from enum import Enum
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from tsinsight import registry
from tsinsight.data.checks import check_layout
from tsinsight.data.duplicates import first_duplicates
from tsinsight.data.labels import Labels, places_in_class
from tsinsight.data.preprocessing import Preprocessor, Shape
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.neighbors.graph import NeighborGraph
from tsinsight.support.arguments import as_share, is_whole

# Checked input has a series a row: the series itself, or its distances to the training series.
Rows: TypeAlias = SeriesSet | Floats
Result = TypeVar("Result")

WHERE_IT_RUNS = ("n_jobs", "dask")  # parameters that change no distance
_WORTH_THINNING = 7 / 8  # a search among all series has savings of its own


class Ability(Enum):
    """Some methods need more of a metric than distances. The values complete "... needs"."""

    SERIES = "the series themselves"
    WINDOW = "a warping window that it can change"
    PATHS = "warping paths to move series along"
    FIXED = "distances that stay as they are when series are added"


class Metric(BaseEstimator, ABC):
    """A metric holds settings, and never changes. `check` is quick and `fit_index` is not, so checks go between."""

    @property
    @abstractmethod
    def abilities(self) -> set[Ability]: ...

    @property
    @abstractmethod
    def name(self) -> str:
        """Messages call the metric by this."""

    @abstractmethod
    def check(self, X: object) -> Rows:
        """Check the metric's own settings, and a training set."""

    @abstractmethod
    def check_queries(self, X: object, training: Rows) -> None:
        """Raise now what an index of `training` would raise for the queries X."""

    @abstractmethod
    def take(self, rows: Rows, of: Indices, training: Indices) -> Rows:
        """Return the series `of`, as input for a model of the series `training`."""

    @abstractmethod
    def fit_index(self, rows: Rows, labels: Labels | None) -> "Index":
        """Learn what the metric needs from a checked training set, such as whatever is "auto", and index that set."""

    @property
    def takes_series(self) -> bool:
        return Ability.SERIES in self.abilities

    def require(self, ability: Ability, user: str, way_out: str) -> None:
        if ability not in self.abilities:
            raise ValueError(f"{user} needs {ability.value}, so it cannot work from {self.name}. {way_out}")

    def with_settings(self, **settings: object) -> Self:
        """Return a copy with those of `settings` that this metric has."""
        changed = copy.copy(self)
        for name in settings.keys() & vars(self).keys():
            setattr(changed, name, settings[name])
        return changed

    def measures_like(self, other: "Metric") -> bool:
        """Tell whether both give selectors the same distances, wherever they run."""

        def settings(metric: Metric) -> dict[str, object]:
            given = {name: value for name, value in metric.get_params().items() if name not in WHERE_IT_RUNS}
            window = given.pop("window", None)
            plain = {name: np.asarray(value).tolist() for name, value in given.items() if name != "similarity"}
            return plain | {"window": (is_whole(window), as_share(window) or window)}

        return type(self) is type(other) and settings(self) == settings(other)


class SeriesMetric(Metric):
    """A metric that takes series preprocesses them first."""

    normalize: bool
    channels_first: bool | None
    n_jobs: int | None
    hubness: str | None
    search: str

    @property
    def name(self) -> str:
        return type(self).__name__ if self.hubness is None else f"{type(self).__name__} with hubness={self.hubness!r}"

    def preprocessor(self, training: SeriesSet | None = None) -> Preprocessor:
        """Without a training set to learn scales from, the result serves only to read series."""
        return Preprocessor(bool(self.normalize), channels_first=check_layout(self.channels_first))

    @abstractmethod
    def check(self, X: object) -> SeriesSet: ...

    def check_queries(self, X: object, training: Rows) -> None:
        self.preprocessor(as_series(training)).prepare(X, Shape.of(as_series(training)))

    def take(self, rows: Rows, of: Indices, training: Indices) -> SeriesSet:
        return as_series(rows)[of]

    def describe(self) -> dict[str, Any]:
        """Say what is measured, as model files and the commands' JSON do."""
        settings = {name: value for name, value in self.get_params().items() if name not in WHERE_IT_RUNS}
        return {"measure": registry.measure_name(type(self)), **settings}


class Index(ABC):
    """An index measures from queries to its own series, which are numbered by row from 0.

    A subclass gives `pairwise`, `kneighbors` and `subset`. From those follow `matrix`, `nearest` and `graph`, which
    measure among the own series. There, `of` and `among` are arrays of rows, and None is every row.
    """

    has_series = False  # whether it has the next two
    series: SeriesSet  # as they were given
    preprocessor: Preprocessor
    radius: int | None = None
    # A comparison sets this, so that the methods of a fold share the work on the whole set.
    memo: Callable[[Hashable, Callable[[], Any]], Any] | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def metric(self) -> SeriesMetric | str:
        """This is the `metric=` that gives these distances, with nothing left at "auto"."""

    @abstractmethod
    def prepare(self, X: object) -> Rows:
        """Check new series, and turn them into queries."""

    @abstractmethod
    def queries(self, of: Indices | None = None) -> Rows:
        """Return own series as queries, which also serve for any subset."""

    @abstractmethod
    def pairwise(self, queries: Rows) -> Floats:
        """Return the (queries, own series) distances."""

    @abstractmethod
    def kneighbors(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        """Return the distances and rows of each query's k nearest, leaving out its row in `skip`.

        Equal distances go to the lower row. Places that cannot be filled hold inf and -1.
        """

    @abstractmethod
    def subset(self, rows: Indices) -> Self:
        """Return an index of copies of some series, which measures as this one does."""

    @abstractmethod
    def duplicates(self) -> Indices:
        """Give each series the first one that has the same distances to and from all."""

    @property
    def recall(self) -> float | None:
        """This is the share of the true neighbours that approximate search found in a sample; None if none ran."""
        return None

    def load(self) -> None:  # noqa: B027
        """Bring into memory what every small search would otherwise read again, or refuse with its size."""

    def for_model(self) -> Self:
        """Let go of what prediction does not need, such as a cluster, which a fitted model outlives."""
        return self

    def in_place(self) -> Self:
        """Return an index whose models search a memory map where it lies. They serve to be scored, and not kept."""
        return self

    def for_ranking(self) -> Self:
        """Return an index whose numbers have the same order, but never round far series to one value."""
        return self

    def with_series(self, series: SeriesSet) -> Self:
        """Return an index of other series, such as moved prototypes, which measures as this one does."""
        raise ValueError("This needs series, but a precomputed matrix holds only distances.")

    def as_given(self) -> Floats | None:
        """Copy the series into the user's layout. A precomputed matrix has none, and those in place stay there."""
        if not self.has_series or self.series.is_lazy:
            return None
        return self.preprocessor.swap_axes(to_user_layout(self.series.values)).copy()

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        """Return the distance from each series of `of` to each of `among`. Treat it as read-only."""
        if of is None and among is None and self.memo:
            return self._shared("matrix", lambda: self._matrix(None, None)).copy()
        return self._matrix(of, among)

    def nearest(self, k: int = 1, among: Indices | None = None, of: Indices | None = None) -> tuple[Floats, Indices]:
        """For each series of `of`, return the distances and rows of its k nearest in `among`, itself left out."""
        if of is None and among is None and self.memo:
            distances, rows = self._shared(("nearest", k), lambda: self._nearest(k, None, None))
            return distances.copy(), rows.copy()
        return self._nearest(k, among, of)

    def graph(self, k: int) -> NeighborGraph:
        return NeighborGraph(*self.nearest(k))

    def _matrix(self, of: Indices | None, among: Indices | None) -> Floats:
        index = self if among is None else self.subset(np.asarray(among))
        return index.pairwise(index.queries() if of is among else self.queries(of))

    def _nearest(self, k: int, among: Indices | None, of: Indices | None) -> tuple[Floats, Indices]:
        everyone = np.arange(len(self))
        rows = everyone if among is None else np.unique(among)
        skip = places_in(rows, len(self))[everyone if of is None else of]
        if not len(rows) or not len(skip):
            return np.full((len(skip), k), np.inf), np.full((len(skip), k), -1, np.intp)
        distances, places = (self if among is None else self.subset(rows)).kneighbors(self.queries(of), k, skip)
        return distances, look_up(rows, places)

    def _shared(self, key: Hashable, work: Callable[[], Result]) -> Result:
        return self.memo((self, key), work) if self.memo else work()


class SeriesIndex(Index):
    """An index that holds series also holds them preprocessed."""

    has_series = True
    prepared: SeriesSet

    @abstractmethod
    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        """Measure from each query to the series in its own row of `candidates`."""

    def __len__(self) -> int:
        return len(self.series)

    def prepare(self, X: object) -> SeriesSet:
        return self.preprocessor.prepare(X, self._shape)

    def queries(self, of: Indices | None = None) -> SeriesSet:
        return self.prepared if of is None else self.prepared[np.asarray(of)]

    def duplicates(self) -> Indices:
        return self._duplicates

    @cached_property
    def _shape(self) -> Shape:
        return Shape.of(self.series)

    @cached_property
    def _duplicates(self) -> Indices:
        return first_duplicates(self.prepared)

    def _nearest(self, k: int, among: Indices | None, of: Indices | None) -> tuple[Floats, Indices]:
        # No bound tells duplicates apart, so many of them make pruning useless. Only the first k + 1 can be listed.
        rows = np.arange(len(self)) if among is None else np.unique(among).astype(np.intp)
        listable = rows[places_in_class(self.duplicates()[rows]) <= k]
        return super()._nearest(k, listable if len(listable) < _WORTH_THINNING * len(rows) else among, of)


def as_series(rows: Rows) -> SeriesSet:
    assert isinstance(rows, SeriesSet)
    return rows


def describe_metric(index: Index) -> dict[str, Any] | None:
    """Say what an index measures, as the commands' JSON does; None for a precomputed matrix."""
    metric = index.metric
    return None if isinstance(metric, str) else metric.describe()


def places_in(rows: Indices, total: int) -> Indices:
    """Give each of `total` rows its place in `rows`, or -1."""
    places = np.full(total + 1, -1, np.intp)
    places[rows] = np.arange(len(rows))
    return places[:total]


def look_up(table: Indices, indices: Indices) -> Indices:
    """Return `table[indices]`, where -1, a vacant place, stays -1."""
    return np.where(indices < 0, -1, table[indices])
