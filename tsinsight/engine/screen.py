"""The float32 copy of a set of series that the pruned search bounds and screens."""

from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Indices, Reals, SeriesSet
from tsinsight.engine.block import flatten
from tsinsight.engine.compiling import SCREEN_LANES
from tsinsight.engine.frame import Frame
from tsinsight.engine.vectors import empty_vectors
from tsinsight.support.tiles import split

MAX_TERMS = 2**17  # summands of a path, beyond which float32's error bound is too loose to pay


class Screen(NamedTuple):
    values: Reals  # (n, length * channels), in the frame
    blocks: Reals  # the same, packed into lanes in the order of `members`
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
    blocks = empty_vectors(len(members), values.shape[1], dtype=np.float32)
    for part in split(len(members), 2**16 // values.shape[1]):
        blocks[part] = values[members[part]].transpose(0, 2, 1)
    shape = series.shortest, series.longest, series.channels
    return Screen(values, blocks, members, np.argsort(order), series.lengths, *shape, frame.centre, frame.scale)
