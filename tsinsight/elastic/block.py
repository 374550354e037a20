"""A block holds one series per SIMD lane. Series are flat, `length * stride` long."""

from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Indices, Reals, SeriesSet
from tsinsight.simd.compiling import VECTOR_BYTES, inlined, subroutine
from tsinsight.simd.vectors import TRANSPOSE_BYTES, lane_count, splat, store, transpose_square


class Block(NamedTuple):
    """The series now in the lanes, and the one row of the cost table that is kept. A None compiles its work away."""

    members: Indices  # the row number of each lane's series
    lengths: Indices
    extent: Indices  # the shortest and the longest of them
    values: Reals  # (length * stride, lanes)
    row: Reals  # row[j + 1] is the cost of the best path to column j; row[0] is the table's left border
    channels: int | None  # those that one table compares; None, here and below, for one
    stride: int | None  # the numbers a step, with the measure's extras
    passes: int | None  # the tables whose totals are added
    barrier: Reals | None  # per diagonal, inf in the lanes whose band leaves it out; None if all have one band


def flatten(series: SeriesSet) -> Reals:
    return series.values.reshape(len(series), -1)


def whole_blocks(count: int, like: SeriesSet) -> int:
    """`count`, rounded up to fill the lanes in the precision of `like`."""
    lanes = VECTOR_BYTES // like.values.itemsize
    return -(-count // lanes) * lanes


@inlined
def one_if_none(count: int | None) -> int:
    if count is None:
        return 1
    return count


@subroutine
def pack(series: Reals, lengths: Indices, count: int, block: Block) -> int:
    """Put the first `count` of `block.members` into the lanes, and return the flat size of the longest.

    Spare lanes repeat the first, so that they never keep a hopeless block alive.
    """
    members, values = block.members, block.values
    lanes = lane_count(values)
    shortest = longest = lengths[members[0]]
    for lane in range(lanes):
        if lane >= count:
            members[lane] = members[0]
        length = block.lengths[lane] = lengths[members[lane]]
        shortest, longest = min(shortest, length), max(longest, length)
    block.extent[0], block.extent[1] = shortest, longest
    size = longest * one_if_none(block.stride)
    side = TRANSPOSE_BYTES // series.itemsize
    whole = size - size % side
    for lane in range(0, lanes, side):
        for point in range(0, whole, side):
            transpose_square(series, members, lane, point, values)
    for point in range(whole, size):
        for lane in range(lanes):
            values[point, lane] = series[members[lane], point]
    return size


@inlined
def lay_band(length: int, block: Block, radius: int) -> tuple[int, int, int]:
    """The band -below <= j - i <= above that covers every lane, and the number of columns.

    Unequal lengths widen a lane's own band by their difference.
    """
    shortest, longest = block.extent[0], block.extent[1]
    below = min(radius + max(0, length - shortest), length - 1)
    above = min(radius + max(0, longest - length), longest - 1)
    _lay_barrier(length, block.lengths, radius, below, above, block.barrier)
    return below, above, longest


@subroutine
def _lay_barrier(length: int, lengths: Indices, radius: int, below: int, above: int, barrier: Reals | None) -> None:
    if barrier is not None:
        for diagonal in range(below + above + 1):
            store(barrier, diagonal, splat(barrier, 0.0))
        for lane in range(lane_count(barrier)):
            for diagonal in range(below - radius - max(0, length - lengths[lane])):
                barrier[diagonal, lane] = np.inf
            for diagonal in range(below + radius + max(0, lengths[lane] - length) + 1, below + above + 1):
                barrier[diagonal, lane] = np.inf
