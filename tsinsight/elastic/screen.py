"""The float32 copy of a set of series that the pruned search bounds and screens."""

from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Indices, Reals, SeriesSet
from tsinsight.elastic.block import flatten
from tsinsight.elastic.coarse_bounds import Pairs, to_level
from tsinsight.elastic.frame import Frame
from tsinsight.simd.compiling import SCREEN_LANES, kernel
from tsinsight.simd.vectors import empty_vectors

MAX_TERMS = 2**17  # summands of a path, beyond which float32's error bound is too loose to pay


class Screen(NamedTuple):
    values: Reals  # (n, length * channels), in the frame
    levels: Pairs  # (blocks, pairs of points, lanes): the same in 16 bits, in the order of `members`
    pairs: Indices  # per block, the rows of `levels` that all its lanes have
    members: Indices  # (blocks, lanes) row numbers, by rising length; -1 for a spare lane
    places: Indices  # where each row stands in the flat `members`
    lengths: Indices
    shortest: int
    longest: int
    channels: int
    centre: Floats
    scale: float


def build_screen(series: SeriesSet) -> Screen | None:
    """None when the values are all but equal, which leaves nothing to screen."""
    if (frame := Frame.of(series)) is None:
        return None
    values, order = flatten(frame.apply(series)), np.argsort(series.lengths, kind="stable")
    members = np.full((-(-len(series) // SCREEN_LANES), SCREEN_LANES), -1, np.intp)
    members.ravel()[: len(series)] = order
    size = values.shape[1]
    levels = empty_vectors(len(members), -(-size // 2), dtype=np.int32)
    _fill_levels(values, members, levels)
    shared = series.lengths[members[:, 0]] * series.channels
    pairs = (shared + (shared == size)) // 2
    shape = series.shortest, series.longest, series.channels
    return Screen(values, levels, pairs, members, np.argsort(order), series.lengths, *shape, frame.centre, frame.scale)


@kernel
def _fill_levels(values: Reals, members: Indices, levels: Pairs) -> None:
    size = values.shape[1]
    for block in range(len(members)):
        for lane in range(SCREEN_LANES):
            series = values[members[block, lane]]
            for pair in range(size // 2):
                levels[block, pair, lane] = to_level(series[2 * pair], 0.5) | to_level(series[2 * pair + 1], 0.5) << 16
            if size % 2:
                levels[block, size // 2, lane] = to_level(series[size - 1], 0.5)
