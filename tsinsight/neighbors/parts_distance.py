"""The parts distance turns each series into a short vector, and its index searches those."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.features.transformer import PartsTransformer, Projection, draw_sample
from tsinsight.neighbors.base import Ability, Index, Rows, SeriesIndex, SeriesMetric, as_series
from tsinsight.neighbors.euclidean import euclidean_matrix, euclidean_neighbors, euclidean_to_candidates, pack_vectors
from tsinsight.neighbors.reduction import check_reduction, with_reduction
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
    normalize, n_jobs, channels_first, hubness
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

    @property
    def abilities(self) -> set[Ability]:
        return {Ability.SERIES, Ability.FIXED} if self.hubness is None else {Ability.SERIES}

    def check(self, X: object) -> SeriesSet:
        check_count(self.n_components, "n_components")
        count_threads(self.n_jobs)
        check_reduction(self.hubness)
        return self.preprocessor().read(X)

    def fit_index(self, rows: Rows, labels: Labels | None) -> Index:
        series, preprocessor = as_series(rows), self.preprocessor()
        prepared = preprocessor.apply(series)
        transformer = PartsTransformer(self.n_components, n_jobs=self.n_jobs)
        projection = transformer.learn_from(prepared[draw_sample(len(series))]).projection_
        assert projection is not None
        return with_reduction(VectorIndex.of(series, prepared, preprocessor, projection, self.n_jobs), self.hubness)


@dataclass(frozen=True, eq=False)
class _Embedded(SeriesSet):
    """Preprocessed series carry their vectors, so that no search computes them again."""

    vectors: Floats32

    def __getitem__(self, rows: Indices | slice) -> "_Embedded":
        series = super().__getitem__(rows)
        return self if series is self else _Embedded(series.values, series.lengths, self.vectors[rows])


def _embed(prepared: SeriesSet, projection: Projection, n_jobs: int | None) -> _Embedded:
    if isinstance(prepared, _Embedded):
        return prepared
    return _Embedded(prepared.values, prepared.lengths, projection.unit_vectors(prepared, n_jobs))


@dataclass(eq=False)
class VectorIndex(SeriesIndex):
    series: SeriesSet
    prepared: _Embedded
    preprocessor: Preprocessor
    projection: Projection
    n_jobs: int | None

    @classmethod
    def of(
        cls,
        series: SeriesSet,
        prepared: SeriesSet,
        preprocessor: Preprocessor,
        projection: Projection,
        n_jobs: int | None,
    ) -> Self:
        return cls(series, _embed(prepared, projection, n_jobs), preprocessor, projection, n_jobs)

    @property
    def vectors(self) -> Floats32:
        return self.prepared.vectors

    @property
    def metric(self) -> PartsDistance:
        normalize, channels_first = self.preprocessor.normalize, self.preprocessor.channels_first
        return PartsDistance(len(self.projection.offsets), normalize, self.n_jobs, channels_first=channels_first)

    def vectors_of(self, queries: Rows) -> Floats32:
        return _embed(as_series(queries), self.projection, self.n_jobs).vectors

    def weights(self) -> Floats:
        """Weigh the series so that the idle ones cannot outvote the rest. The parts tell even their noise apart."""
        deviations = np.linalg.norm(np.nanstd(self.prepared.values, axis=1), axis=1)
        is_idle = deviations < _IDLE_BELOW * np.quantile(deviations, _LIVELY_QUANTILE)
        return np.where(is_idle, min(1.0, _IDLE_WEIGHT * (~is_idle).sum() / max(1, is_idle.sum())), 1.0)

    def prepare(self, X: object) -> SeriesSet:
        return _embed(super().prepare(X), self.projection, self.n_jobs)

    def pairwise(self, queries: Rows) -> Floats:
        return euclidean_matrix(self.vectors_of(queries), self._blocks, len(self), count_threads(self.n_jobs))

    def kneighbors(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        vectors, threads = self.vectors_of(queries), count_threads(self.n_jobs)
        skip = np.full(len(vectors), -1, np.intp) if skip is None else skip
        return euclidean_neighbors(vectors, self._blocks, len(self), k, skip, threads)

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        return euclidean_to_candidates(self.vectors_of(queries), self._blocks, candidates)

    def subset(self, rows: Indices) -> Self:
        prepared = self.prepared[rows]
        is_unchanged = self.prepared.values is self.series.values
        series = SeriesSet(prepared.values, prepared.lengths) if is_unchanged else self.series[rows]
        return replace(self, series=series, prepared=prepared)

    def with_series(self, series: SeriesSet) -> Self:
        return self.of(series, self.preprocessor.apply(series), self.preprocessor, self.projection, self.n_jobs)

    def __getstate__(self) -> dict[str, object]:
        # The blocks' layout depends on the CPU, so it must not travel.
        return {name: value for name, value in vars(self).items() if name != "_blocks"}

    @cached_property
    def _blocks(self) -> Floats32:
        return pack_vectors(self.vectors)
