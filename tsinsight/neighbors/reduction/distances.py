"""Reduced distances within a training set."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.neighbors.base import Distances, WrappedDistances
from tsinsight.neighbors.elastic import ElasticDistances, ElasticReference
from tsinsight.neighbors.reduction.methods import REDUCTIONS, Reduction, floored
from tsinsight.neighbors.reduction.reference import ReducedReference
from tsinsight.neighbors.reduction.statistics import TrainingSeries, statistics_against, training_statistics
from tsinsight.neighbors.reduction.tiling import tiles_of


def with_reduction(plain: ElasticDistances) -> Distances:
    """Under the reduction that their metric names, if any."""
    if plain.bound.hubness is None:
        return plain
    return ReducedDistances.of(REDUCTIONS[plain.bound.hubness], plain)


class ReducedDistances(WrappedDistances):
    """`inner` gives the plain distances. It is `training`, unless a selector has made new series."""

    inner: ElasticDistances

    def __init__(
        self, reduction: Reduction, inner: ElasticDistances, statistics: Floats, training: ElasticDistances
    ) -> None:
        super().__init__(inner)
        self.reduction, self.statistics, self.training = reduction, statistics, training

    @classmethod
    def of(cls, reduction: Reduction, plain: ElasticDistances) -> "ReducedDistances":
        return cls(reduction, plain, training_statistics(reduction, plain), plain)

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        matrix, own, others = self.inner.matrix(of, among), self._statistics(of), self._statistics(among)
        for tile in tiles_of(len(matrix), len(others)):
            matrix[tile] = self.reduction.to_distances(self.reduction.keys(matrix[tile], own[tile], others))
        return matrix

    def nearest(self, k: int = 1, among: Indices | None = None, of: Indices | None = None) -> tuple[Floats, Indices]:
        return super().nearest(k, self.inner.without_spare_twins(among, k), of)

    def reference(self, among: Indices | None = None) -> ReducedReference:
        inner = self.inner.reference(among)
        is_whole = self.training is self.inner and (among is None or np.array_equal(among, np.arange(len(self))))
        training = inner if is_whole else self._whole_training
        return ReducedReference(self.reduction, inner, self._statistics(among), training)

    def queries(self, of: Indices | None = None) -> TrainingSeries:
        return TrainingSeries.of(self.inner.queries(of), self._statistics(of))

    def for_classifier(self) -> Distances:
        return self

    def for_ranking(self) -> Distances:
        if not self.reduction.saturates:
            return self
        return ReducedDistances(replace(self.reduction, gives_keys=True), self.inner, self.statistics, self.training)

    def among_new(self, series: SeriesSet) -> Distances:
        """Each gets its statistics as a query does."""
        inner = self.inner.among_new(series)
        statistics = statistics_against(self.reduction, self._whole_training.index, inner.prepared)
        return ReducedDistances(self.reduction, inner, floored(statistics, self.statistics), self.training)

    @cached_property
    def _whole_training(self) -> ElasticReference:
        return self.training.reference()

    def _statistics(self, rows: Indices | None) -> Floats:
        return self.statistics if rows is None else self.statistics[rows]
