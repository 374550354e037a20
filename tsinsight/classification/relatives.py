"""A training series' relatives are its copies, the windows that overlap it, and the rest of its group.

A new series has none in the training set. So a series that stands in for a new one is scored without them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.neighbors.base import Index, Rows, as_series, look_up, places_in
from tsinsight.neighbors.reduction import without_reduction
from tsinsight.support.tiles import split

MOST_COPIES = 32  # near copies are sought among so many neighbours
_JUMP = 3  # the next series is more than this many times farther than a near copy
_FEWEST_ORIGINALS = 3  # a class with fewer tight clusters has several forms, not copies
_LEAST_SHARE = 0.25  # of the series; fewer near copies than this are chance, and move no rate by much
_RUN, _FEWEST_CHANGES = 16, 7  # the steps that overlapping windows are known by, and how many of those must differ
_LEVELS = 20 * np.pi  # irrational, so that no ratio of whole numbers lies where rounding could go either way
_ROUNDING = 1e-6  # of a series' range
_CHUNK_VALUES = 2**18


class Strangers:
    """This searches, for training series of the classes `codes`, among the prototypes that are not their relatives.

    `skip` holds the prototype that each series became, and `groups` the groups of the series and of the prototypes.
    """

    def __init__(
        self,
        index: Index,
        prototype_codes: Indices,
        queries: Rows,
        codes: Indices,
        skip: Indices,
        groups: tuple[Indices, Indices] | None,
    ) -> None:
        self._index, self._prototype_codes = without_reduction(index), prototype_codes
        self._queries, self._codes, self._skip = as_series(queries), codes, skip
        own_groups = np.full(len(codes), -1) if groups is None else groups[0]
        self._groups: Indices = np.full(len(index), -1) if groups is None else groups[1]
        self._avoided = groups_to_avoid(own_groups, codes, self._groups, prototype_codes)
        self._overlaps = overlaps(self._queries, as_series(self._index.queries()))
        self._classmates = self._search_class(np.arange(len(codes)), MOST_COPIES)
        sizes = np.bincount(prototype_codes, minlength=codes.max() + 1)
        self._reaches = reach_of_copies(self._classmates[0], sizes[codes] - (skip >= 0))
        has_copy = self._classmates[0][:, 0] <= self._reaches
        rows, places = self._overlaps.nonzero()
        has_overlap = np.isin(np.arange(len(codes)), rows[places != skip[rows]])
        self.has_relative = has_copy | has_overlap | np.isin(self._avoided, self._groups)

    def distances_in_class(self) -> Floats:
        """Measure from each series to the nearest stranger of its class; inf if there is none."""
        return self._widen(self._search_class, np.arange(len(self._codes)), 1, *self._classmates)[0][:, 0]

    def nearest(self, rows: Indices, k: int) -> tuple[Floats, Indices]:
        """Return the distances and places of the k nearest strangers of any class. A vacant place holds inf and -1."""
        return self._widen(self._search_all, rows, k, *self._search_all(rows, k + MOST_COPIES))

    def _widen(
        self, search: Callable[[Indices, int], tuple[Floats, Indices]], rows: Indices, k: int, *lists: NDArray[Any]
    ) -> tuple[Floats, Indices]:
        """Strike the relatives from these lists of neighbours, and search further where fewer than k are left."""
        found, places = lists
        is_related = (found <= self._reaches[rows, None]) | (self._groups[places] == self._avoided[rows, None])
        left = np.where(is_related | self._overlaps[rows[:, None], places].toarray(), np.inf, found)
        order = np.argsort(left, axis=1, kind="stable")[:, :k]
        distances, nearest = np.take_along_axis(left, order, 1), np.take_along_axis(places, order, 1)
        if (is_short := np.isinf(distances[:, -1]) & (places[:, -1] >= 0)).any():
            wider = search(rows[is_short], min(8 * found.shape[1], len(self._index) + k))
            distances[is_short], nearest[is_short] = self._widen(search, rows[is_short], k, *wider)
        return distances, np.where(np.isinf(distances), -1, nearest)

    def _search_all(self, rows: Indices, k: int) -> tuple[Floats, Indices]:
        return self._index.kneighbors(self._queries[rows], k, self._skip[rows])

    def _search_class(self, rows: Indices, k: int) -> tuple[Floats, Indices]:
        found, places = np.full((len(rows), k), np.inf), np.full((len(rows), k), -1)
        for code in np.intersect1d(self._codes[rows], self._prototype_codes):
            some, members = np.flatnonzero(self._codes[rows] == code), np.flatnonzero(self._prototype_codes == code)
            skip, most = look_up(places_in(members, len(self._index)), self._skip[rows[some]]), min(k, len(members))
            found[some, :most], among = self._index.subset(members).kneighbors(self._queries[rows[some]], most, skip)
            places[some, :most] = look_up(members, among)
        return found, places


def overlaps(some: SeriesSet, others: SeriesSet) -> sparse.csr_array:
    """Flag the pairs, (some, others), that share a run of steps, even if each window was normalised by itself."""
    rows, keys = _runs(some, 0, _RUN // 2)
    known, columns = np.unique(keys, return_inverse=True)
    if not len(known):
        return sparse.csr_array((len(some), len(others)), dtype=bool)
    owners, places = [], []
    for part in split(len(others), _CHUNK_VALUES // (others.longest * others.channels)):
        other_rows, other_keys = _runs(others[part], part.start, 1)
        found = np.searchsorted(known, other_keys) % len(known)
        is_known = known[found] == other_keys
        owners.append(other_rows[is_known])
        places.append(found[is_known])
    has = _flags(rows, columns, (len(some), len(known)))
    return has @ _flags(np.concatenate(places), np.concatenate(owners), (len(known), len(others)))


def _flags(rows: Indices, columns: Indices, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _runs(series: SeriesSet, first_row: int, stride: int) -> tuple[Indices, NDArray[np.uint64]]:
    """Return the row and a hash of each run. It goes by the ratios of successive bends, which no scaling changes."""
    if series.longest < _RUN + 3:
        return np.empty(0, np.intp), np.empty(0, np.uint64)
    values = np.ascontiguousarray(series.values.transpose(2, 0, 1)) / 16  # so that no sum overflows
    ranges = np.fmax.reduce(values, axis=2, keepdims=True) - np.fmin.reduce(values, axis=2, keepdims=True)
    bends = np.diff(values, 2)
    bends[~(np.abs(bends) > _ROUNDING * ranges)] = 0  # padding too
    sizes = np.abs(bends[:, :, :-1]) + np.abs(bends[:, :, 1:])
    levels = np.rint(_LEVELS * (1 + bends[:, :, 1:] / np.where(sizes > 0, sizes, 1))).astype(np.uint64)
    factors = np.random.default_rng(0).integers(2**63, size=len(levels) + _RUN, dtype=np.uint64) * 2 + 1
    keys = steps = (levels * factors[_RUN:, None, None]).sum(axis=0)
    for width in 2 ** np.arange(_RUN.bit_length() - 1):
        keys = keys[:, :-width] * factors[width] + keys[:, width:]
    changes = np.pad((steps[:, 1:] != steps[:, :-1]).cumsum(axis=1), ((0, 0), (1, 0)))
    is_telling = (changes[:, _RUN - 1 :] - changes[:, : 1 - _RUN] >= _FEWEST_CHANGES)[:, ::stride]
    return first_row + np.nonzero(is_telling)[0], keys[:, ::stride][is_telling]


def reach_of_copies(nearest: Floats, classmates: Indices) -> Floats:
    """Say how far each series' copies reach, given the rising distances to some of its `classmates`, or inf.

    Near copies, as augmentation makes them, show as a jump in those distances.
    """
    counts = np.arange(1, nearest.shape[1])
    is_jump = (nearest[:, 1:] > _JUMP * nearest[:, :-1]) & np.isfinite(nearest[:, 1:])
    is_jump &= _FEWEST_ORIGINALS * (counts + 1) <= classmates[:, None] + 1
    reaches = np.where(is_jump, nearest[:, :-1], 0).max(axis=1, initial=0)
    return reaches if (reaches > 0).mean() >= _LEAST_SHARE else np.zeros(len(nearest))


def groups_to_avoid(groups: Indices, codes: Indices, other_groups: Indices, other_codes: Indices) -> Indices:
    """Give each series its group, or -2 where the others of its class lie in no second one. -1 is no group."""
    classes = max(codes.max(), other_codes.max()) + 1
    lowest, highest = np.full(classes, np.iinfo(np.intp).max), np.full(classes, -1)
    np.minimum.at(lowest, other_codes, other_groups)
    np.maximum.at(highest, other_codes, other_groups)
    is_alone = (lowest[codes] == groups) & (highest[codes] == groups)
    return np.where(is_alone | (groups < 0), -2, groups)
