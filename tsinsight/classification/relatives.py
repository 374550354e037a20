"""A training series' relatives are its copies, the windows that overlap it, and the rest of its group.

A new series has none in the training set. So a series that stands in for a new one is scored without them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.support.tiles import split

MOST_COPIES = 32  # near copies are sought among so many neighbours
_JUMP = 3  # the next series is more than this many times farther than a near copy
_FEWEST_ORIGINALS = 3  # a class with fewer tight clusters has several forms, not copies
_LEAST_SHARE = 0.25  # of the series; fewer near copies than this are chance, and move no rate by much
_RUN, _FEWEST_CHANGES = 16, 7  # the steps that overlapping windows are known by, and how many of those must differ
_LEVELS = 20 * np.pi  # irrational, so that no ratio of whole numbers lies where rounding could go either way
_ROUNDING = 1e-6  # of a series' range
_CHUNK_VALUES = 2**18


def overlaps(some: SeriesSet, others: SeriesSet) -> sparse.csr_array:
    """Flag the pairs, (some, others), that share a run of steps, even if each window was normalised by itself."""
    rows, keys = _runs(some, 0, _RUN // 2)
    known, columns = np.unique(keys, return_inverse=True)
    if not len(known):
        return sparse.csr_array((len(some), len(others)), dtype=bool)
    owners, places = [], []
    for part in split(len(others), _CHUNK_VALUES // others.values[0].size):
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
