"""Hubness reduction wraps any index on series, and rescales each distance by statistics of both series' distances
to the training set. Queries are taken a run at a time, so no matrix of the whole set is held.

- The statistics go by the 10 nearest, or by n - 1 in a smaller set. One of 0, as among many duplicates, becomes the
  least one above 0 in the training set, or else 1. For a model's queries, it is the least among the prototypes.
- Whatever is "auto" is learned on the plain distance. A query changes nothing that is stored.
- Far out, local scaling and mutual proximity round to 1. Searches, `CondensedNN`, `Drop3`, `Icf` and `Ib3` still go by
  the true order. Equal distances go by the plain distance, and then by row.
- Under NICDM and local scaling, a search is pruned, and then measures the series whose scale could still make them win.
  Mutual proximity takes every distance, a tile at a time.
- Series that another library's selector made get their statistics as a query does.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import new_lists
from tsinsight.neighbors.base import Index, Rows, SeriesIndex, SeriesMetric, as_series
from tsinsight.neighbors.reduction_methods import REDUCTIONS, Reduction, floored
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice
from tsinsight.support.tiles import split

_TILE_ENTRIES = 2**21  # several arrays of this size are held at a time
_SPARE = 16  # series on a shortlist beyond those asked for
_WORTH_A_SHORTLIST = 8  # shortlists; a smaller set is measured whole
_FEWEST_CONTENDERS = 16
_WORTH_PICKING = 1 / 4  # past this share of the series, a whole row of the matrix is quicker than picked distances


def check_reduction(hubness: object) -> Reduction | None:
    return None if hubness is None else REDUCTIONS[check_choice(hubness, "hubness", REDUCTIONS)]


def with_reduction(plain: SeriesIndex, hubness: str | None) -> SeriesIndex:
    reduction = check_reduction(hubness)
    return plain if reduction is None else ReducedIndex.of(reduction, plain)


def without_reduction(index: Index) -> Index:
    return index.plain if isinstance(index, ReducedIndex) else index


@dataclass(frozen=True, eq=False)
class _TrainingSeries(SeriesSet):
    """Training series bring their statistics when they are queries, since in those each left itself out."""

    bare: SeriesSet  # the same without: a search that knows the queries to be its own series saves half the work
    statistics: Floats

    def __getitem__(self, rows: Indices | slice) -> "_TrainingSeries":
        bare = self.bare[rows]
        return _TrainingSeries(bare.values, bare.lengths, bare, self.statistics[rows])


@dataclass(eq=False)
class ReducedIndex(SeriesIndex):
    """`training` gives a query its statistics, and is `plain` itself if that holds every training series.

    A model under a local reduction drops it. A query's scale then comes from `plain`, and ranks the series the same.
    """

    reduction: Reduction
    plain: SeriesIndex
    statistics: Floats  # of the series of `plain`, as they were in the whole training set
    training: SeriesIndex | None

    def __post_init__(self) -> None:
        self.series, self.prepared = self.plain.series, self.plain.prepared
        self.preprocessor, self.radius = self.plain.preprocessor, self.plain.radius

    @classmethod
    def of(cls, reduction: Reduction, plain: SeriesIndex) -> Self:
        count = len(plain)
        if reduction.is_local:
            statistics = reduction.summarize(plain.graph(reduction.neighbors_among(count)).distances, count)
        else:
            statistics = _statistics_against(reduction, plain, plain.queries(), np.arange(count))
        # Duplicates add up the same distances in another order, and must stay equal to the last bit.
        return cls(reduction, plain, floored(statistics, statistics)[plain.duplicates()], plain)

    @property
    def metric(self) -> SeriesMetric:
        metric = self.plain.metric
        assert not isinstance(metric, str)
        name = next(name for name, reduction in REDUCTIONS.items() if type(reduction) is type(self.reduction))
        return metric.with_settings(hubness=name)

    @property
    def recall(self) -> float | None:
        return self.plain.recall

    def prepare(self, X: object) -> SeriesSet:
        return self.plain.prepare(X)

    def queries(self, of: Indices | None = None) -> SeriesSet:
        bare = self.plain.queries(of)
        return _TrainingSeries(bare.values, bare.lengths, bare, self.statistics if of is None else self.statistics[of])

    def pairwise(self, queries: Rows) -> Floats:
        series, own = self._with_statistics(queries)
        matrix = self.plain.pairwise(series)
        for tile in _tiles_of(len(matrix), len(self)):
            rows = self._floored(_statistics_of_rows(self.reduction, matrix[tile], None)) if own is None else own[tile]
            matrix[tile] = self.reduction.to_distances(self.reduction.keys(matrix[tile], rows, self.statistics))
        return matrix

    def kneighbors(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        """Equal distances go first to the series that was nearer before the reduction."""
        series, own = self._with_statistics(queries)
        skip = np.full(len(series), -1, np.intp) if skip is None else skip
        depth = max(k, self.reduction.k) + _SPARE
        has_shortlist = self.reduction.is_local and len(self) >= _WORTH_A_SHORTLIST * depth
        distances, places = new_lists(len(series), k)

        def search(tile: slice) -> None:
            arguments = series[tile], None if own is None else own[tile], k, skip[tile]
            found = self._by_shortlist(*arguments, depth) if has_shortlist else self._by_matrix(*arguments)
            distances[tile], places[tile] = self.reduction.to_distances(found.keys), found.places

        tiles = _tiles_of(len(series), max(k, depth if has_shortlist else len(self)))
        _run_in_turn(search, tiles, "Nearest neighbours")
        return distances, places

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        return np.take_along_axis(self.pairwise(queries), candidates, axis=1)

    def subset(self, rows: Indices) -> Self:
        plain = self.plain.subset(rows)
        is_whole = self.training is self.plain and np.array_equal(rows, np.arange(len(self)))
        return replace(
            self, plain=plain, statistics=self.statistics[rows], training=plain if is_whole else self.training
        )

    def with_series(self, series: SeriesSet) -> Self:
        """Each series gets its statistics as a query does."""
        assert self.training is not None
        plain = self.plain.with_series(series)
        statistics = _statistics_against(self.reduction, self.training, plain.queries())
        return replace(self, plain=plain, statistics=self._floored(statistics))

    def duplicates(self) -> Indices:
        return self.plain.duplicates()

    def for_model(self) -> Self:
        plain = self.plain.for_model()
        if self.training is self.plain:
            return replace(self, plain=plain, training=plain)
        if self.training is None or self.reduction.is_local:
            return replace(self, plain=plain, training=None)
        own_copy = self.training.subset(np.arange(len(self.training)))  # the caller may change its array
        return replace(self, plain=plain, training=own_copy.for_model())

    def for_ranking(self) -> Self:
        return replace(self, reduction=replace(self.reduction, gives_keys=True)) if self.reduction.saturates else self

    def _by_matrix(self, queries: SeriesSet, own: Floats | None, k: int, skip: Indices) -> "_Candidates":
        matrix = self.plain.pairwise(queries)
        if own is None:
            own = self._floored(_statistics_of_rows(self.reduction, matrix, skip))
        return _nearest_in_matrix(self.reduction, matrix, own, self.statistics, k, skip)

    def _by_shortlist(self, queries: SeriesSet, own: Floats | None, k: int, skip: Indices, depth: int) -> "_Candidates":
        shortlist = self.plain.kneighbors(queries, depth, skip)
        if own is None:
            own = self._floored(self.reduction.summarize(shortlist[0], len(self)))
        return _nearest_from_shortlist(self.reduction, self.plain, self.statistics, queries, own, shortlist, k, skip)

    def _with_statistics(self, queries: Rows) -> tuple[SeriesSet, Floats | None]:
        """The statistics are None where they follow from the distances to `plain`, which are measured anyway."""
        if isinstance(queries, _TrainingSeries):
            # Without the training set, a model must treat them as it will treat new series.
            return queries.bare, None if self.training is None else queries.statistics
        series = as_series(queries)
        if self.training is None or self.training is self.plain:
            return series, None
        return series, self._floored(_statistics_against(self.reduction, self.training, series))

    def _floored(self, statistics: Floats) -> Floats:
        return floored(statistics, self.statistics)


def _statistics_against(
    reduction: Reduction, index: SeriesIndex, queries: SeriesSet, skip: Indices | None = None
) -> Floats:
    """Summarise each query's distances to the series of `index`. The result is not yet floored."""
    count = len(index)
    if reduction.is_local:
        return reduction.summarize(index.kneighbors(queries, reduction.neighbors_among(count), skip)[0], count)
    statistics = np.empty((len(queries), len(reduction.statistics)))

    def summarize(tile: slice) -> None:
        matrix = index.pairwise(queries[tile])
        statistics[tile] = _statistics_of_rows(reduction, matrix, None if skip is None else skip[tile])

    _run_in_turn(summarize, _tiles_of(len(queries), count), "Reducing hubness")
    return statistics


def _statistics_of_rows(reduction: Reduction, matrix: Floats, skip: Indices | None) -> Floats:
    """Summarise each row without its column in `skip`, unless that is -1. The result is not yet floored."""
    count = matrix.shape[1]
    if skip is None:
        return reduction.summarize(matrix, count)
    statistics, skips = np.empty((len(matrix), len(reduction.statistics))), skip >= 0
    others = matrix[skips][np.arange(count) != skip[skips, None]].reshape(skips.sum(), count - 1)
    statistics[skips] = reduction.summarize(others, count)
    statistics[~skips] = reduction.summarize(matrix[~skips], count)
    return statistics


class _Candidates(NamedTuple):
    """Each query has a row of these. A key of inf marks what is left out."""

    keys: Floats
    distances: Floats
    places: Indices

    def best(self, k: int) -> "_Candidates":
        """Order them by key, then by plain distance, then by place. Places that cannot be filled hold inf and -1."""
        last = min(k, self.keys.shape[1]) - 1
        limits = np.partition(self.keys, last, axis=1)[:, [last]]
        rows, columns = np.nonzero((self.keys <= limits) & (self.keys < np.inf))
        keys, distances, places = (array[rows, columns] for array in self)
        order = np.lexsort((places, distances, keys, rows))
        ranks = places_in_class(rows[order])
        order, ranks = order[ranks < k], ranks[ranks < k]

        vacant, no_places = new_lists(len(self.keys), k)
        best = _Candidates(vacant, vacant.copy(), no_places)
        for array, values in zip(best, (keys, distances, places), strict=True):
            array[rows[order], ranks] = values[order]
        return best

    @classmethod
    def of(cls, keys: Floats, distances: Floats, places: Indices, is_left_out: np.ndarray) -> Self:
        return cls(np.where(is_left_out, np.inf, keys), distances, np.broadcast_to(places, keys.shape))


def _nearest_in_matrix(
    reduction: Reduction, matrix: Floats, own: Floats, statistics: Floats, k: int, skip: Indices
) -> _Candidates:
    places = np.arange(matrix.shape[1])
    return _Candidates.of(reduction.keys(matrix, own, statistics), matrix, places, places == skip[:, None]).best(k)


def _nearest_from_shortlist(
    reduction: Reduction,
    index: SeriesIndex,
    statistics: Floats,
    queries: SeriesSet,
    own: Floats,
    shortlist: tuple[Floats, Indices],
    k: int,
    skip: Indices,
) -> _Candidates:
    """Search under a local reduction. `shortlist` holds each query's plain nearest, more than k and none vacant.

    Every other series is at least as far as the list's last, so it can win only by a large scale. Those with the
    largest are measured too, as many as each query needs.
    """
    distances, places = shortlist
    best = _Candidates(reduction.keys(distances, own, statistics[places]), distances, places).best(k)
    by_scale = np.argsort(-statistics[:, 0], kind="stable")

    def may_lose_to(rank: int) -> np.ndarray:
        """At an equal key, the listed series wins by its distance or its place."""
        return reduction.keys(distances[:, -1:], own, statistics[by_scale[rank]])[:, 0] < best.keys[:, -1]

    def among_contenders(rows: Indices, count: int) -> _Candidates:
        contenders = np.tile(by_scale[:count], (len(rows), 1))
        measured = index.to_candidates(queries[rows], contenders)
        last, last_place = distances[rows, -1:], places[rows, -1:]
        is_listed = (measured < last) | ((measured == last) & (contenders <= last_place))
        keys = reduction.keys(measured, own[rows], statistics[by_scale[:count]])
        new = _Candidates.of(keys, measured, contenders, is_listed | (contenders == skip[rows, None]))
        return _Candidates(*(np.hstack([old[rows], more]) for old, more in zip(best, new, strict=True))).best(k)

    def among_all(rows: Indices) -> _Candidates:
        return _nearest_in_matrix(reduction, index.pairwise(queries[rows]), own[rows], statistics, k, skip[rows])

    is_open, count = may_lose_to(0), _FEWEST_CONTENDERS
    while is_open.any():
        takes_all = count > _WORTH_PICKING * len(statistics)
        needs_more = np.zeros_like(is_open) if takes_all else is_open & may_lose_to(count)
        settled = np.flatnonzero(is_open & ~needs_more)
        for tile in _tiles_of(len(settled), len(statistics) if takes_all else count + k):
            rows = settled[tile]
            found = among_all(rows) if takes_all else among_contenders(rows, count)
            for array, values in zip(best, found, strict=True):
                array[rows] = values
        is_open, count = needs_more, 2 * count
    return best


def _tiles_of(rows: int, width: int) -> list[slice]:
    return split(rows, _TILE_ENTRIES // width)


def _run_in_turn(work: Callable[[slice], None], tiles: list[slice], description: str) -> None:
    """Run work that spreads itself over threads. Several tiles are reported as one task."""
    if len(tiles) == 1:
        work(tiles[0])
        return
    with progress.task(description, len(tiles)) as advance, progress.reported_to(None):
        for tile in tiles:
            work(tile)
            advance(1)
