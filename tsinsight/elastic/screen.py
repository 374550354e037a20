"""The float32 copy of a set of series that the pruned search bounds and screens."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Indices, Reals, SeriesSet
from tsinsight.data.sketches import locality_order, sketcher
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
    bottoms: Pairs  # like `levels`, with a whole block in each lane: its least levels; or empty
    tops: Pairs
    members: Indices  # (blocks, lanes) row numbers, by rising length; -1 for a spare lane
    places: Indices  # where each row stands in the flat `members`
    lengths: Indices
    shortest: int
    longest: int
    channels: int
    centre: Floats
    scale: float


def build_screen(series: SeriesSet, has_boxes: bool = False) -> Screen | None:
    """None when the values are all but equal, which leaves nothing to screen. For boxes, like series share a block."""
    if (frame := Frame.of(series)) is None:
        return None
    values, order = flatten(frame.apply(series)), np.arange(len(series))
    if has_boxes:
        order = locality_order(series.gather(sketcher(series)))
    order = order[np.argsort(series.lengths[order], kind="stable")]
    members = np.full((-(-len(series) // SCREEN_LANES), SCREEN_LANES), -1, np.intp)
    members.ravel()[: len(series)] = order
    size = values.shape[1]
    levels = empty_vectors(len(members), -(-size // 2), dtype=np.int32)
    _fill_levels(values, members, levels)
    shared = series.lengths[members[:, 0]] * series.channels
    pairs = (shared + (shared == size)) // 2
    shape = series.shortest, series.longest, series.channels
    bottoms, tops = (_box_side(levels if has_boxes else levels[:0], extreme) for extreme in (np.min, np.max))
    blocks = levels, pairs, bottoms, tops, members, np.argsort(order)
    return Screen(values, *blocks, series.lengths, *shape, frame.centre, frame.scale)


def _box_side(levels: Pairs, extreme: Callable[..., Any]) -> Pairs:
    """Lay each block's extreme levels into a lane."""
    count, size = len(levels), levels.shape[1]
    extremes = np.zeros((-(-count // SCREEN_LANES) * SCREEN_LANES, size, 2), np.int16)
    extremes[:count] = extreme(levels[:count].view(np.int16).reshape(count, size, SCREEN_LANES, 2), axis=2)
    side = empty_vectors(max(1, len(extremes) // SCREEN_LANES), size, dtype=np.int32)[: len(extremes) // SCREEN_LANES]
    side[:] = extremes.view(np.int32).reshape(-1, SCREEN_LANES, size).transpose(0, 2, 1)
    return side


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
