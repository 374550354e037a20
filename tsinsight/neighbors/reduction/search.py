"""The nearest under a reduction: by key, then by plain distance, then by place."""

from typing import NamedTuple, Self

import numpy as np

from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import Index, new_lists
from tsinsight.neighbors.reduction.methods import Reduction
from tsinsight.neighbors.reduction.tiling import tiles_of

_FEWEST_CONTENDERS = 16
_WORTH_PICKING = 1 / 4  # past this share of the series, a whole row of the matrix is quicker than picked distances


class Candidates(NamedTuple):
    """A row for each query. A key of inf marks what is left out."""

    keys: Floats
    distances: Floats
    places: Indices

    def best(self, k: int) -> "Candidates":
        """In order. Places that cannot be filled hold inf and -1."""
        last = min(k, self.keys.shape[1]) - 1
        limits = np.partition(self.keys, last, axis=1)[:, [last]]
        rows, columns = np.nonzero((self.keys <= limits) & (self.keys < np.inf))
        keys, distances, places = (array[rows, columns] for array in self)
        order = np.lexsort((places, distances, keys, rows))
        ranks = places_in_class(rows[order])
        order, ranks = order[ranks < k], ranks[ranks < k]

        vacant, no_places = new_lists(len(self.keys), k)
        best = Candidates(vacant, vacant.copy(), no_places)
        for array, values in zip(best, (keys, distances, places), strict=True):
            array[rows[order], ranks] = values[order]
        return best

    @classmethod
    def of(cls, keys: Floats, distances: Floats, places: Indices, is_left_out: np.ndarray) -> Self:
        return cls(np.where(is_left_out, np.inf, keys), distances, np.broadcast_to(places, keys.shape))


def nearest_in_matrix(
    reduction: Reduction, matrix: Floats, own: Floats, statistics: Floats, k: int, skip: Indices
) -> Candidates:
    places = np.arange(matrix.shape[1])
    return Candidates.of(reduction.keys(matrix, own, statistics), matrix, places, places == skip[:, None]).best(k)


def nearest_from_shortlist(
    reduction: Reduction,
    index: Index,
    statistics: Floats,
    queries: SeriesSet,
    own: Floats,
    shortlist: tuple[Floats, Indices],
    k: int,
    skip: Indices,
) -> Candidates:
    """For a local reduction. `shortlist` holds each query's plain nearest, more than k and with no place vacant.

    Every other series is at least as far as the list's last, so it can win only by a large scale. Those with the
    largest are measured too, as many as each query needs.
    """
    distances, places = shortlist
    best = Candidates(reduction.keys(distances, own, statistics[places]), distances, places).best(k)
    by_scale = np.argsort(-statistics[:, 0], kind="stable")

    def may_lose_to(rank: int) -> np.ndarray:
        """At an equal key, the listed series wins by its distance or its place."""
        return reduction.keys(distances[:, -1:], own, statistics[by_scale[rank]])[:, 0] < best.keys[:, -1]

    def among_contenders(rows: Indices, count: int) -> Candidates:
        contenders = np.tile(by_scale[:count], (len(rows), 1))
        measured = index.to_candidates(queries[rows], contenders)
        last, last_place = distances[rows, -1:], places[rows, -1:]
        is_listed = (measured < last) | ((measured == last) & (contenders <= last_place))
        keys = reduction.keys(measured, own[rows], statistics[by_scale[:count]])
        new = Candidates.of(keys, measured, contenders, is_listed | (contenders == skip[rows, None]))
        return Candidates(*(np.hstack([old[rows], more]) for old, more in zip(best, new, strict=True))).best(k)

    def among_all(rows: Indices) -> Candidates:
        return nearest_in_matrix(reduction, index.matrix(queries[rows]), own[rows], statistics, k, skip[rows])

    is_open, count = may_lose_to(0), _FEWEST_CONTENDERS
    while is_open.any():
        takes_all = count > _WORTH_PICKING * len(statistics)
        needs_more = np.zeros_like(is_open) if takes_all else is_open & may_lose_to(count)
        settled = np.flatnonzero(is_open & ~needs_more)
        for tile in tiles_of(len(settled), len(statistics) if takes_all else count + k):
            rows = settled[tile]
            found = among_all(rows) if takes_all else among_contenders(rows, count)
            for array, values in zip(best, found, strict=True):
                array[rows] = values
        is_open, count = needs_more, 2 * count
    return best
