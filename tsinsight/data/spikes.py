"""A spike is a value far beyond what nearly all series reach, such as a logger's code for a failed reading."""

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import SeriesSet

# A spike lies this many times farther from the median than nine series in ten reach, or than half of them.
_BEYOND_MOST, _BEYOND_HALF = 100, 1e6
_MOST_SHARE = 0.1  # of a channel's values; more than this are the data itself


def find_spikes(series: SeriesSet) -> NDArray[np.bool_] | None:
    """Flag the spikes, (n, longest, channels). None says that there are none."""
    flags = None
    for channel in range(series.channels):
        values = series.values[:, :, channel] / 2  # so that no difference overflows
        lows, highs = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        centre = np.quantile(values[np.arange(len(values)), series.lengths // 2], 0.5, method="lower")
        reaches = np.maximum(highs - centre, centre - lows)
        if not (varies := highs > lows).any():
            continue
        half, most = np.quantile(reaches[varies], [0.5, 0.9], method="lower").tolist()
        if reaches.max() <= (limit := min(_BEYOND_MOST * most, _BEYOND_HALF * half)):
            continue
        is_far = np.abs(values - centre) > limit
        if is_far.sum() <= max(1, _MOST_SHARE * series.lengths.sum()):
            flags = np.zeros(series.shape, bool) if flags is None else flags
            flags[:, :, channel] = is_far
    return flags


def without_spikes(series: SeriesSet) -> SeriesSet:
    """Cut spikes back to the range of the other values, so that they settle no scale."""
    if (flags := find_spikes(series)) is None:
        return series
    others = np.where(flags, np.nan, series.values)
    return SeriesSet(series.values.clip(np.nanmin(others, axis=(0, 1)), np.nanmax(others, axis=(0, 1))), series.lengths)
