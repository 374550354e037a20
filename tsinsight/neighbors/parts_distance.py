"""The parts distance turns each series into a short vector, and its index searches those."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.labels import Labels
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet, Total
from tsinsight.features.transformer import PartsTransformer, Projection, draw_sample
from tsinsight.neighbors.base import Ability, Index, Rows, SeriesMetric, as_series
from tsinsight.neighbors.euclidean import euclidean_matrix, euclidean_neighbors, euclidean_to_candidates, pack_vectors
from tsinsight.neighbors.reduction import check_reduction, with_reduction
from tsinsight.neighbors.search import SearchedIndex, Searches, check_search
from tsinsight.support.arguments import check_count
from tsinsight.support.tiles import count_threads

_IDLE_BELOW, _LIVELY_QUANTILE = 0.05, 0.98  # a series is idle under this share of that quantile of the deviations
_IDLE_WEIGHT = 0.25  # of all idle series together, beside all others


@dataclass(eq=False, repr=False)
class PartsDistance(SeriesMetric):
    """The Euclidean distance between the rows that `PartsTransformer(n_components)` gives, as a `metric=`.

    It is learned from the training series, without their labels, and lies between 0 and 2. It has no warping paths.

    Parameters
    ----------
    n_components : int
    normalize, n_jobs, channels_first, hubness, search
        As in `DTW`.

    References
    ----------
    See `PartsClassifier`.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> model = ts.NeighborsClassifier(selector=ts.Insight("10%"), metric=ts.PartsDistance())
    >>> model.fit(data.X_train, data.y_train).score(data.X_test, data.y_test) > 0.9
    True
    """

    n_components: int = 64
    normalize: bool = False
    n_jobs: int | None = -1
    _: KW_ONLY
    channels_first: bool | None = None
    hubness: str | None = None
    search: str = "exact"

    @property
    def abilities(self) -> set[Ability]:
        return {Ability.SERIES, Ability.FIXED} if self.hubness is None else {Ability.SERIES}

    def check(self, X: object) -> SeriesSet:
        check_count(self.n_components, "n_components")
        count_threads(self.n_jobs)
        check_reduction(self.hubness)
        check_search(self.search)
        return self.preprocessor().read(X)

    def fit_index(self, rows: Rows, labels: Labels | None) -> Index:
        series, preprocessor = as_series(rows), self.preprocessor()
        prepared = preprocessor.apply(series)
        transformer = PartsTransformer(self.n_components, n_jobs=self.n_jobs)
        projection = transformer.learn_from(prepared[draw_sample(len(series))]).projection_
        assert projection is not None
        index = VectorIndex.of(series, prepared, preprocessor, projection, self.n_jobs, self.search)
        return with_reduction(index, self.hubness)


class _Embedded(SeriesSet):
    """Preprocessed series carry their vectors, so that no search computes them again, or reads the series at all."""

    bare: SeriesSet
    vectors: Floats32

    def __init__(self, bare: SeriesSet, vectors: Floats32) -> None:
        vars(self).update(bare=bare, lengths=bare.lengths, vectors=vectors)

    @property
    def values(self) -> Floats:  # type: ignore[override]
        return self.bare.values

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bare.shape

    @property
    def is_lazy(self) -> bool:
        return self.bare.is_lazy

    @property
    def is_remote(self) -> bool:
        return self.bare.is_remote

    def __getitem__(self, rows: Indices | slice) -> "_Embedded":
        bare = self.bare.view(rows)
        return self if bare is self.bare else _Embedded(bare, self.vectors[rows])

    def loaded(self) -> "_Embedded":
        return _Embedded(self.bare.loaded(), self.vectors)

    def gather(
        self, work: Callable[..., NDArray[Any]], *columns: NDArray[Any], size: int | None = None
    ) -> NDArray[Any]:
        return self.bare.gather(work, *columns, size=size)

    def reduce(self, add: Callable[..., Total], *columns: NDArray[Any], size: int, description: str) -> Total:
        return self.bare.reduce(add, *columns, size=size, description=description)


def _embed(prepared: SeriesSet, projection: Projection, n_jobs: int | None) -> _Embedded:
    if isinstance(prepared, _Embedded):
        return prepared
    if prepared.is_lazy:
        return _Embedded(prepared, prepared.gather(partial(projection.unit_vectors, n_jobs=prepared.jobs(n_jobs))))
    return _Embedded(prepared, projection.unit_vectors(prepared, n_jobs))


def _deviations(batch: SeriesSet) -> Floats:
    return np.linalg.norm(np.nanstd(batch.values, axis=1), axis=1)


@dataclass(eq=False)
class VectorIndex(SearchedIndex):
    series: SeriesSet
    prepared: _Embedded
    preprocessor: Preprocessor
    projection: Projection
    n_jobs: int | None
    searches: Searches
    is_in_place: bool = False

    has_exact_sketches = True

    @classmethod
    def of(
        cls,
        series: SeriesSet,
        prepared: SeriesSet,
        preprocessor: Preprocessor,
        projection: Projection,
        n_jobs: int | None,
        search: str = "exact",
    ) -> Self:
        return cls(series, _embed(prepared, projection, n_jobs), preprocessor, projection, n_jobs, Searches(search))

    @property
    def vectors(self) -> Floats32:
        return self.prepared.vectors

    @property
    def metric(self) -> PartsDistance:
        metric = PartsDistance(len(self.projection.offsets), self.preprocessor.normalize, self.n_jobs)
        return metric.with_settings(channels_first=self.preprocessor.channels_first, search=self.searches.method)

    def vectors_of(self, queries: Rows) -> Floats32:
        return _embed(as_series(queries), self.projection, self.n_jobs).vectors

    def weights(self) -> Floats:
        """Weigh the series so that the idle ones cannot outvote the rest. The parts tell even their noise apart."""
        deviations = self.prepared.gather(_deviations)
        is_idle = deviations < _IDLE_BELOW * np.quantile(deviations, _LIVELY_QUANTILE)
        return np.where(is_idle, min(1.0, _IDLE_WEIGHT * (~is_idle).sum() / max(1, is_idle.sum())), 1.0)

    def prepare(self, X: object) -> SeriesSet:
        queries = super().prepare(X)
        return queries if queries.is_lazy else _embed(queries, self.projection, self.n_jobs)

    def pairwise(self, queries: Rows) -> Floats:
        return euclidean_matrix(self.vectors_of(queries), self._blocks, len(self), count_threads(self.n_jobs))

    def sketch(self, queries: SeriesSet) -> Floats32:
        return self.vectors_of(queries)

    def exact_neighbors(self, queries: SeriesSet, k: int, skip: Indices | None) -> tuple[Floats, Indices]:
        vectors, threads = self.vectors_of(queries), count_threads(self.n_jobs)
        skip = np.full(len(vectors), -1, np.intp) if skip is None else skip
        return euclidean_neighbors(vectors, self._blocks, len(self), k, skip, threads)

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        return euclidean_to_candidates(self.vectors_of(queries), self._blocks, candidates)

    def subset(self, rows: Indices) -> Self:
        prepared = self.prepared[rows]
        series = prepared.bare if self.prepared.bare is self.series else self.series.view(rows)
        return replace(self, series=series, prepared=prepared)

    def in_place(self) -> Self:
        return replace(self, is_in_place=True) if self.series.is_lazy else self

    def for_model(self) -> Self:
        """A model predicts by exact search, so that no label depends on the other series in the batch."""
        if self.is_in_place:
            return replace(self, searches=Searches(is_timed=True))
        prepared = self.prepared.loaded()
        series = prepared.bare if self.prepared.bare is self.series else self.series.loaded()
        return replace(self, series=series, prepared=prepared, searches=Searches(is_timed=True))

    def with_series(self, series: SeriesSet) -> Self:
        return self.of(series, self.preprocessor.apply(series), self.preprocessor, self.projection, self.n_jobs)

    @cached_property
    def _blocks(self) -> Floats32:
        return pack_vectors(self.vectors)
