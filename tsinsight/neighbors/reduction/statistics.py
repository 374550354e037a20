"""Each series' statistics, from its distances to a set. No matrix of the whole set is held."""

from dataclasses import dataclass

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import Index
from tsinsight.neighbors.elastic import ElasticDistances
from tsinsight.neighbors.reduction.methods import Reduction, floored
from tsinsight.neighbors.reduction.tiling import run_in_turn, tiles_of


@dataclass(frozen=True, eq=False)
class TrainingSeries(SeriesSet):
    """Training series as queries. They bring their statistics, in which each left itself out."""

    bare: SeriesSet  # the same without: a search that knows the queries to be its own series saves half the work
    statistics: Floats

    @classmethod
    def of(cls, series: SeriesSet, statistics: Floats) -> "TrainingSeries":
        return cls(series.values, series.lengths, series, statistics)

    def __getitem__(self, rows: Indices | slice) -> "TrainingSeries":
        return self.of(self.bare[rows], self.statistics[rows])


def training_statistics(reduction: Reduction, plain: ElasticDistances) -> Floats:
    count = len(plain)
    if reduction.is_local:
        statistics = reduction.summarize(plain.nearest(reduction.neighbors_among(count))[0], count)
    else:
        statistics = statistics_against(reduction, plain.reference().index, plain.prepared, np.arange(count))
    # Twins add up the same distances in another order, and must stay twins to the last bit.
    return floored(statistics, statistics)[plain.twins()]


def statistics_against(reduction: Reduction, index: Index, queries: SeriesSet, skip: Indices | None = None) -> Floats:
    """Not yet floored."""
    count = len(index.series)
    if reduction.is_local:
        return reduction.summarize(index.nearest(queries, reduction.neighbors_among(count), skip)[0], count)
    statistics = np.empty((len(queries), len(reduction.statistics)))

    def summarize(tile: slice) -> None:
        matrix = matrix_to(index, queries[tile])
        statistics[tile] = statistics_of_rows(reduction, matrix, None if skip is None else skip[tile])

    run_in_turn(summarize, tiles_of(len(queries), count), "Reducing hubness")
    return statistics


def statistics_of_rows(reduction: Reduction, matrix: Floats, skip: Indices | None) -> Floats:
    """Not yet floored. Each row leaves out the column `skip`, unless that is -1."""
    count = matrix.shape[1]
    if skip is None:
        return reduction.summarize(matrix, count)
    statistics, skips = np.empty((len(matrix), len(reduction.statistics))), skip >= 0
    others = matrix[skips][np.arange(count) != skip[skips, None]].reshape(skips.sum(), count - 1)
    statistics[skips] = reduction.summarize(others, count)
    statistics[~skips] = reduction.summarize(matrix[~skips], count)
    return statistics


def matrix_to(index: Index, queries: SeriesSet) -> Floats:
    return index.matrix(None if queries is index.series else queries)
