"""A spike is a value far beyond what nearly all series reach, such as a logger's code for a failed reading.

It lies 100 times farther from its channel's median than nine series in ten reach, or a million times farther than half
of them reach. A code is one too, in any number of series: a channel's least or largest value, if that recurs exactly
and lies 50 times farther from the others than those spread. At most a tenth of a channel's values count as spikes.
A usual code, such as -999 or 65535, may fill more, and need lie only twice as far.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices, SeriesSet

# A spike lies this many times farther from the median than nine series in ten reach, or than half of them.
_BEYOND_MOST, _BEYOND_HALF = 100, 1e6
_MOST_SHARE = 0.1  # of a channel's values; more than this are the data itself
_CODE_GAP, _USUAL_CODE_GAP = 50, 2
_USUAL_CODES = [10**digits - 1 for digits in range(3, 10)] + [
    2**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)
]


def without_spikes(series: SeriesSet) -> SeriesSet:
    """Cut spikes back to the range of the other values, so that they settle no scale."""
    return _without_codes(_without_rare(series))


def _without_codes(series: SeriesSet) -> SeriesSet:
    each = series.gather(lambda batch: _ends_of_each(batch.values))
    ends = _ends_of_all(each)
    if not (recurs := (each == ends).sum(axis=0) > 1).any():
        return series
    others = _ends_of_all(series.gather(partial(_ends_without, ends)))
    gaps, spread = np.abs(ends / 2 - others / 2), others[1] / 2 - others[0] / 2
    spread = np.where(spread > 0, spread, gaps.min(axis=0))  # as in a channel of zeros and ones
    is_usual = np.isin(np.abs(ends), _USUAL_CODES)
    if (is_code := recurs & (gaps / np.where(is_usual, _USUAL_CODE_GAP, _CODE_GAP) > spread)).any():
        counts = series.gather(lambda batch: (batch.values[:, :, None] == ends).sum(axis=1)).sum(axis=0)
        is_code &= is_usual | (counts <= _MOST_SHARE * series.lengths.sum())
    return series.mapped(partial(_clipped, *np.where(is_code, others, ends))) if is_code.any() else series


def _without_rare(series: SeriesSet) -> SeriesSet:
    if (fence := _fence_of(series)) is None:
        return series
    return series.mapped(partial(_clipped, *_ends_of_all(series.gather(fence.ends_within))))


class _Fence(NamedTuple):
    """Both hold for halved values, whose differences cannot overflow, and have an entry a channel."""

    centres: Floats
    limits: Floats

    def is_beyond(self, batch: SeriesSet) -> NDArray[np.bool_]:
        return np.abs(batch.values / 2 - self.centres) > self.limits

    def count_beyond(self, batch: SeriesSet) -> Indices:
        return self.is_beyond(batch).sum(axis=1)

    def ends_within(self, batch: SeriesSet) -> Floats:
        return _ends_of_each(np.where(self.is_beyond(batch), np.nan, batch.values))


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
    return np.hstack([_ends_of_each(batch.values), batch.values[np.arange(len(batch)), batch.lengths // 2, None]])


def _ends_of_each(values: Floats) -> Floats:
    """Return each series' least and largest value, (n, 2, channels)."""
    lines = np.ascontiguousarray(values.transpose(0, 2, 1))  # NumPy is slow along a short last axis
    return np.stack([np.fmin.reduce(lines, axis=2), np.fmax.reduce(lines, axis=2)], axis=1)


def _ends_of_all(each: Floats) -> Floats:
    return np.stack([np.fmin.reduce(each[:, 0]), np.fmax.reduce(each[:, 1])])


def _ends_without(ends: Floats, batch: SeriesSet) -> Floats:
    return _ends_of_each(np.where((batch.values == ends[0]) | (batch.values == ends[1]), np.nan, batch.values))


def _clipped(lows: Floats, highs: Floats, batch: SeriesSet) -> SeriesSet:
    return SeriesSet(batch.values.clip(lows, highs), batch.lengths)
