"""The DTW recurrence: one query against a block that holds one series per lane.

Series are flat, `length * channels` long. Three arguments may be None, which compiles their work away:
`channels` for one channel, `mask` when all lanes have one length, and `tails` for no pruning.
"""

from typing import Any, NamedTuple

import numpy as np

from tsinsight.data.series import SeriesSet
from tsinsight.engine.compiling import inlined, subroutine
from tsinsight.engine.vectors import (
    TRANSPOSE_BYTES,
    add_channels,
    add_square,
    empty_vectors,
    lanes_within,
    load,
    smaller,
    splat,
    splat_at,
    store,
    transpose_square,
)


class Block(NamedTuple):
    """The series now in the lanes, and the one row of the cost table that is kept."""

    members: Any  # the row number of each lane's series
    lengths: Any
    values: Any  # (length * channels, lanes)
    row: Any  # row[j + 1] is the cost of the best path to column j; row[0] is the table's left border


def new_block(series: SeriesSet, dtype: Any = np.float64) -> Block:
    size = series.longest * series.channels
    vectors = empty_vectors(size + series.longest + 1, dtype=dtype)
    members, lengths = np.zeros((2, vectors.shape[1]), np.intp)
    return Block(members, lengths, vectors[:size], vectors[size:])


def new_mask(queries: SeriesSet, series: SeriesSet, dtype: Any = np.float64) -> Any:
    if series.shortest == series.longest:
        return None
    return empty_vectors(queries.longest + series.longest, dtype=dtype)


def flatten(series: SeriesSet) -> Any:
    return series.values.reshape(len(series), -1)


def channels_or_none(series: SeriesSet) -> int | None:
    return series.channels if series.channels > 1 else None


@subroutine
def pack(series: Any, lengths: Any, count: int, block: Block, channels: Any) -> int:
    """Put the first `count` of `block.members` into the lanes, and return the flat size of the longest.

    Spare lanes repeat the first, so that they never keep a hopeless block alive.
    """
    members, values = block.members, block.values
    size = 0
    for lane in range(len(members)):
        if lane >= count:
            members[lane] = members[0]
        block.lengths[lane] = lengths[members[lane]]
        size = max(size, block.lengths[lane])
    if channels is not None:
        size *= channels
    side = TRANSPOSE_BYTES // series.itemsize
    whole = size - size % side
    for lane in range(0, len(members), side):
        for point in range(0, whole, side):
            transpose_square(series, members, lane, point, values)
    for point in range(whole, size):
        for lane in range(len(members)):
            values[point, lane] = series[members[lane], point]
    return size


@subroutine
def lay_band(length: int, lengths: Any, radius: int, mask: Any) -> tuple[int, int, int]:
    """The band -below <= j - i <= above that covers every lane, and the number of columns.

    Unequal lengths widen a lane's own band by their difference. `mask[j - i + below]` becomes
    0 in the lanes whose band holds that diagonal, and -inf in the others.
    """
    shortest = longest = lengths[0]
    if mask is not None:
        for other in lengths:
            shortest, longest = min(shortest, other), max(longest, other)
    below = min(radius + max(0, length - shortest), length - 1)
    above = min(radius + max(0, longest - length), longest - 1)
    if mask is not None:
        for diagonal in range(below + above + 1):
            store(mask, diagonal, splat(mask, 0.0))
        for lane in range(len(lengths)):
            for diagonal in range(below - radius - max(0, length - lengths[lane])):
                mask[diagonal, lane] = -np.inf
            for diagonal in range(below + radius + max(0, lengths[lane] - length) + 1, below + above + 1):
                mask[diagonal, lane] = -np.inf
    return below, above, longest


@inlined
def _barrier(values: Any, mask: Any, diagonal: int) -> Any:
    """0 in the lanes whose band holds the diagonal, and inf in the others."""
    if mask is None:
        return splat(values, 0.0)
    return splat(values, 0.0) - load(mask, diagonal)


@inlined
def cell(query: Any, i: int, values: Any, j: int, below: int, channels: Any, mask: Any, best: Any) -> Any:
    """`best` plus the cost of matching step i of the query with step j of each lane."""
    if channels is None:
        point = splat_at(query, i)
        if mask is not None:
            point = point + load(mask, j - i + below)
        return add_square(best, point - load(values, j))
    return best + add_channels((_barrier(values, mask, j - i + below),), query, i, values, j, channels)[0]


@inlined
def best_of(diagonal: Any, up: Any, left: Any) -> Any:
    return smaller(smaller(diagonal, up), left)


@inlined
def _four_cells(
    query: Any,
    i: int,
    values: Any,
    j: int,
    below: int,
    channels: Any,
    mask: Any,
    best: Any,
    a: Any,
    b: Any,
    c: Any,
    d: Any,
) -> tuple[Any, Any, Any, Any]:
    """Column j of the rows i to i + 3, from their previous column, a to d. `best` is the top cell's way in."""
    if channels is None:
        a1 = cell(query, i, values, j, below, None, mask, best)
        b1 = cell(query, i + 1, values, j, below, None, mask, best_of(a, b, a1))
        c1 = cell(query, i + 2, values, j, below, None, mask, best_of(b, c, b1))
        return a1, b1, c1, cell(query, i + 3, values, j, below, None, mask, best_of(c, d, c1))
    # Each channel is loaded once for all four rows.
    a1, b1 = _barrier(values, mask, j - i + below), _barrier(values, mask, j - i - 1 + below)
    c1, d1 = _barrier(values, mask, j - i - 2 + below), _barrier(values, mask, j - i - 3 + below)
    a1, b1, c1, d1 = add_channels((a1, b1, c1, d1), query, i, values, j, channels)
    a1 = best + a1
    b1 = best_of(a, b, a1) + b1
    c1 = best_of(b, c, b1) + c1
    return a1, b1, c1, best_of(c, d, c1) + d1


@subroutine
def sweep(
    query: Any, length: int, block: Block, radius: int, channels: Any, mask: Any, tails: Any, cutoff: float
) -> bool:
    """Leave each lane's squared distance in `block.row[its length]`.

    With `tails`, where `tails[j]` bounds from below what the columns after j add to any path, cells that
    cannot end within `cutoff` in any lane are skipped. A result past `cutoff` then means only "too far",
    and False is returned as soon as that holds for every lane.
    """
    values, row = block.values, block.row
    below, above, columns = lay_band(length, block.lengths, radius, mask)
    inf, limit = splat(row, np.inf), splat(row, cutoff)
    store(row, 0, splat(row, 0.0))
    first = last = filled = 0  # the previous row is hopeless outside the columns first <= j < last
    i = 0

    # Four rows at a time, a to d: a quarter of the memory traffic, and four chains to hide the latency.
    while i + 4 <= length and below + above >= 2:
        start, stop = i - below, min(i + above + 1, columns)
        while filled < min(stop + 3, columns):
            filled += 1
            store(row, filled, inf)
        j = max(start, first)
        diagonal = load(row, j)
        store(row, j, inf)
        a = b = c = d = inf

        # The band slants, so the lower rows enter it later.
        if j == start:
            up = load(row, j + 1)
            a = cell(query, i, values, j, below, channels, mask, smaller(diagonal, up))
            diagonal, j = up, j + 1
        if j == start + 1:
            up = load(row, j + 1)
            a1 = cell(query, i, values, j, below, channels, mask, best_of(diagonal, up, a))
            b = cell(query, i + 1, values, j, below, channels, mask, smaller(a, a1))
            a, diagonal, j = a1, up, j + 1
        if j == start + 2:
            up = load(row, j + 1)
            a1 = cell(query, i, values, j, below, channels, mask, best_of(diagonal, up, a))
            b1 = cell(query, i + 1, values, j, below, channels, mask, best_of(a, b, a1))
            c = cell(query, i + 2, values, j, below, channels, mask, smaller(b, b1))
            a, b, diagonal, j = a1, b1, up, j + 1

        begin, pause = j, stop
        if tails is not None:
            pause = min(stop, max(j, last) + 8)
        while True:
            while j < pause:
                up = load(row, j + 1)
                a, b, c, d = _four_cells(
                    query, i, values, j, below, channels, mask, best_of(diagonal, up, a), a, b, c, d
                )
                store(row, j + 1, d)
                diagonal, j = up, j + 1
            if tails is None or j >= stop:
                break
            if tails is not None and not lanes_within(
                smaller(smaller(a, b), smaller(c, d)) + load(tails, j - 1), limit
            ):
                break
            pause = min(stop, j + 8)

        # They also leave it later.
        if j == stop and j < columns:
            b1 = cell(query, i + 1, values, j, below, channels, mask, smaller(a, b))
            c1 = cell(query, i + 2, values, j, below, channels, mask, best_of(b, c, b1))
            d = cell(query, i + 3, values, j, below, channels, mask, best_of(c, d, c1))
            store(row, j + 1, d)
            j += 1
            if j < columns:
                c = cell(query, i + 2, values, j, below, channels, mask, smaller(b1, c1))
                d = cell(query, i + 3, values, j, below, channels, mask, best_of(c1, d, c))
                store(row, j + 1, d)
                j += 1
                if j < columns:
                    store(row, j + 1, cell(query, i + 3, values, j, below, channels, mask, smaller(c, d)))
                    j += 1
        i += 4

        if tails is not None:
            first, last = begin, j
            while first < last and not lanes_within(load(row, first + 1) + load(tails, first), limit):
                first += 1
            if first == last:
                return False
            while not lanes_within(load(row, last) + load(tails, last - 1), limit):
                last -= 1

    while i < length:
        start, stop = max(i - below, first), min(i + above + 1, columns)
        while filled < stop:
            filled += 1
            store(row, filled, inf)
        diagonal, left = load(row, start), inf
        store(row, start, inf)
        for j in range(start, stop):
            up = load(row, j + 1)
            left = cell(query, i, values, j, below, channels, mask, best_of(diagonal, up, left))
            store(row, j + 1, left)
            diagonal = up
        i += 1
    return True
