"""Reduced distances from queries to some series of a training set."""

from dataclasses import dataclass, replace

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import new_lists
from tsinsight.neighbors.base import Reference, Rows
from tsinsight.neighbors.elastic import BoundMetric, ElasticReference, as_series
from tsinsight.neighbors.metric import ElasticMetric
from tsinsight.neighbors.reduction.methods import Reduction, floored
from tsinsight.neighbors.reduction.search import Candidates, nearest_from_shortlist, nearest_in_matrix
from tsinsight.neighbors.reduction.statistics import TrainingSeries, matrix_to, statistics_against, statistics_of_rows
from tsinsight.neighbors.reduction.tiling import run_in_turn, tiles_of

_SPARE = 16  # series on a shortlist beyond those asked for
_WORTH_A_SHORTLIST = 8  # shortlists; a smaller set is measured whole


@dataclass(eq=False)
class ReducedReference(Reference):
    """`training` gives a query its statistics, and is `inner` itself if that holds every series.

    A model under a local reduction drops it. A query's scale then comes from `inner`, and ranks the series the same.
    """

    reduction: Reduction
    inner: ElasticReference
    statistics: Floats  # of the series of `inner`, as they were in the whole training set
    training: ElasticReference | None

    def __post_init__(self) -> None:
        self.series, self.radius = self.inner.series, self.inner.radius

    def for_model(self) -> "ReducedReference":
        inner = self.inner.for_model()
        if self.training is self.inner:
            return replace(self, inner=inner, training=inner)
        if self.training is None or self.reduction.is_local:
            return replace(self, inner=inner, training=None)
        own_copy = self.training.subset(np.arange(len(self.training.series)))  # the caller may change its array
        return replace(self, inner=inner, training=own_copy.for_model())

    def subset(self, places: Indices) -> "ReducedReference":
        return replace(self, inner=self.inner.subset(places), statistics=self.statistics[places])

    def check(self, X: object) -> SeriesSet:
        return self.inner.check(X)

    def matrix(self, queries: Rows) -> Floats:
        series, own = self._with_statistics(queries)
        matrix = matrix_to(self.inner.index, series)
        for tile in tiles_of(len(matrix), len(self.statistics)):
            rows = self._floored(statistics_of_rows(self.reduction, matrix[tile], None)) if own is None else own[tile]
            matrix[tile] = self.reduction.to_distances(self.reduction.keys(matrix[tile], rows, self.statistics))
        return matrix

    def nearest(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        series, own = self._with_statistics(queries)
        skip = np.full(len(series), -1, np.intp) if skip is None else skip
        count, depth = len(self.statistics), max(k, self.reduction.k) + _SPARE
        has_shortlist = self.reduction.is_local and count >= _WORTH_A_SHORTLIST * depth
        distances, places = new_lists(len(series), k)
        tiles = tiles_of(len(series), max(k, depth if has_shortlist else count))

        def search(tile: slice) -> None:
            arguments = series[tile], None if own is None else own[tile], k, skip[tile]
            found = self._by_shortlist(*arguments, depth) if has_shortlist else self._by_matrix(*arguments)
            distances[tile], places[tile] = self.reduction.to_distances(found.keys), found.places

        run_in_turn(search, tiles, "Nearest neighbours")
        return distances, places

    @property
    def metric(self) -> ElasticMetric:
        return self.inner.metric

    def as_given(self) -> Floats:
        return self.inner.as_given()

    def elastic(self) -> BoundMetric:
        return self.inner.bound

    def unreduced(self) -> ElasticReference:
        return self.inner

    def _by_matrix(self, queries: SeriesSet, own: Floats | None, k: int, skip: Indices) -> Candidates:
        matrix = matrix_to(self.inner.index, queries)
        if own is None:
            own = self._floored(statistics_of_rows(self.reduction, matrix, skip))
        return nearest_in_matrix(self.reduction, matrix, own, self.statistics, k, skip)

    def _by_shortlist(self, queries: SeriesSet, own: Floats | None, k: int, skip: Indices, depth: int) -> Candidates:
        index = self.inner.index
        shortlist = index.nearest(queries, depth, skip)
        if own is None:
            own = self._floored(self.reduction.summarize(shortlist[0], len(self.statistics)))
        return nearest_from_shortlist(self.reduction, index, self.statistics, queries, own, shortlist, k, skip)

    def _with_statistics(self, queries: Rows) -> tuple[SeriesSet, Floats | None]:
        """None where they follow from the distances to `inner`, which are about to be measured anyway."""
        if isinstance(queries, TrainingSeries):
            # Without the training set, a model must treat them as it will treat new series.
            return queries.bare, None if self.training is None else queries.statistics
        series = as_series(queries)
        if self.training is None or self.training is self.inner:
            return series, None
        return series, self._floored(statistics_against(self.reduction, self.training.index, series))

    def _floored(self, statistics: Floats) -> Floats:
        return floored(statistics, self.statistics)
