"""LB_Keogh in lanes: what each step of a series must cost, however the query is warped onto it."""

import numpy as np

from tsinsight.data.series import Reals
from tsinsight.simd.compiling import SCREEN_LANES, inlined, subroutine
from tsinsight.simd.vectors import Vector, add_square, lane_count, larger, load, smaller, splat, splat_at, store


def envelope_size(query_longest: int, longest: int, channels: int) -> int:
    """Room for the query, padded on both sides by the widest band, and for one vector's overhang."""
    return (query_longest + 2 * longest) * channels + SCREEN_LANES


@subroutine
def lay_envelope(
    query: Reals, length: int, shortest: int, longest: int, radius: int, channels: int, upper: Reals, lower: Reals
) -> None:
    """For each column, the range of the query's values that the band of any series lets it meet."""
    below = min(radius + max(0, length - shortest), length - 1)
    above = min(radius + max(0, longest - length), longest - 1)
    width = below + above + 1
    size = (longest + width - 1) * channels
    for point in range(0, size, lane_count(upper)):
        store(upper, point, splat(upper, -np.inf))
        store(lower, point, splat(lower, np.inf))
    for point in range(length * channels):
        upper[above * channels + point] = lower[above * channels + point] = query[point]
    covered = 1
    while covered < width:  # each pass doubles the run of steps that an entry covers
        shift = min(covered, width - covered)
        covered += shift
        size -= shift * channels
        for point in range(0, size, lane_count(upper)):
            store(upper, point, larger(load(upper, point), load(upper, point + shift * channels)))
            store(lower, point, smaller(load(lower, point), load(lower, point + shift * channels)))
    # Every path holds both corners.
    for channel in range(channels):
        upper[channel] = lower[channel] = query[channel]
        if shortest == longest:
            end = (longest - 1) * channels + channel
            upper[end] = lower[end] = query[(length - 1) * channels + channel]


@inlined
def _excess(values: Reals, point: int, upper: Reals, lower: Reals) -> Vector:
    """How far each lane lies outside the envelope; 0 for padding."""
    value = load(values, point)
    return larger(larger(value - splat_at(upper, point), splat_at(lower, point) - value), splat(values, 0.0))


@subroutine
def lay_tails(values: Reals, size: int, channels: int, upper: Reals, lower: Reals, tails: Reals) -> None:
    """`tails[j]`: the part of the lower bound that comes from the columns after j."""
    total = zero = splat(values, 0.0)
    point = size
    if channels == 1:  # two columns to a link of the chain, which is all that this loop waits for
        while point >= 2:
            last = add_square(zero, _excess(values, point - 1, upper, lower))
            store(tails, point - 1, total)
            store(tails, point - 2, total + last)
            total = total + add_square(last, _excess(values, point - 2, upper, lower))
            point -= 2
    for column in range(point // channels - 1, -1, -1):
        store(tails, column, total)
        for _ in range(channels):
            point -= 1
            total = add_square(total, _excess(values, point, upper, lower))
