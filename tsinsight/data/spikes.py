"""A spike is a value far beyond what nearly all series reach, such as a logger's code for a failed reading.

It lies 100 times farther from its channel's median than nine series in ten reach, or a million times farther than half
of them reach. At most a tenth of a channel's values count as such.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices, SeriesSet

# A spike lies this many times farther from the median than nine series in ten reach, or than half of them.
_BEYOND_MOST, _BEYOND_HALF = 100, 1e6
_MOST_SHARE = 0.1  # of a channel's values; more than this are the data itself


def without_spikes(series: SeriesSet) -> SeriesSet:
    """Cut spikes back to the range of the other values, so that they settle no scale."""
    if (fence := _fence_of(series)) is None:
        return series
    ranges = series.gather(fence.range_within)
    return series.mapped(partial(_clipped, np.nanmin(ranges[:, 0], axis=0), np.nanmax(ranges[:, 1], axis=0)))


class _Fence(NamedTuple):
    """Both hold for halved values, whose differences cannot overflow, and have an entry a channel."""

    centres: Floats
    limits: Floats

    def is_beyond(self, batch: SeriesSet) -> NDArray[np.bool_]:
        return np.abs(batch.values / 2 - self.centres) > self.limits

    def count_beyond(self, batch: SeriesSet) -> Indices:
        return self.is_beyond(batch).sum(axis=1)

    def range_within(self, batch: SeriesSet) -> Floats:
        return _range_of(np.where(self.is_beyond(batch), np.nan, batch.values))


def _fence_of(series: SeriesSet) -> _Fence | None:
    lows, highs, middles = series.gather(_outline).transpose(1, 2, 0) / 2
    centres, limits = np.quantile(middles, 0.5, axis=1, method="lower"), np.full(series.channels, np.inf)
    for channel, centre in enumerate(centres):
        reaches = np.maximum(highs[channel] - centre, centre - lows[channel])
        if (varies := highs[channel] > lows[channel]).any():
            half, most = np.quantile(reaches[varies], [0.5, 0.9], method="lower").tolist()
            if reaches.max() > (limit := min(_BEYOND_MOST * most, _BEYOND_HALF * half)):
                limits[channel] = limit
    if np.isfinite(limits).any():
        counts = series.gather(_Fence(centres, limits).count_beyond).sum(axis=0)
        limits[counts > max(1, _MOST_SHARE * series.lengths.sum())] = np.inf
    return _Fence(centres, limits) if np.isfinite(limits).any() else None


def _outline(batch: SeriesSet) -> Floats:
    """Return each series' least, largest and midway value, (n, 3, channels)."""
    return np.hstack([_range_of(batch.values), batch.values[np.arange(len(batch)), batch.lengths // 2, None]])


def _range_of(values: Floats) -> Floats:
    lines = np.ascontiguousarray(values.transpose(0, 2, 1))  # NumPy is slow along a short last axis
    return np.stack([np.fmin.reduce(lines, axis=2), np.fmax.reduce(lines, axis=2)], axis=1)


def _clipped(lows: Floats, highs: Floats, batch: SeriesSet) -> SeriesSet:
    return SeriesSet(batch.values.clip(lows, highs), batch.lengths)
