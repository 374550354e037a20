"""Brings series into the range where float32 loses least."""

import math
from dataclasses import dataclass

import numpy as np

from tsinsight.data.series import Floats, SeriesSet
from tsinsight.support.tiles import split

PEAK = 2.0**10  # of the series that a frame is made for: far from both ends of float32's range
LARGEST = 2.0**40  # beyond it a query's squares could overflow
_LEAST_RANGE = 1e-120  # below it float64's own squares start to vanish, and tie where float32's do not
_CHUNK_VALUES = 2**16


@dataclass(frozen=True, eq=False)
class Frame:
    centre: Floats  # per channel
    scale: float  # a power of two, so it rounds nothing

    @classmethod
    def of(cls, series: SeriesSet) -> "Frame | None":
        """None when the values are all but equal."""
        low, high = (extreme.reduce(extreme.reduce(series.values), dtype=float) for extreme in (np.fmin, np.fmax))
        if (extent := float((high - low).max())) < _LEAST_RANGE:
            return None
        return cls((low + high) / 2, math.ldexp(PEAK, -math.frexp(extent)[1]))

    def apply(self, series: SeriesSet) -> SeriesSet:
        """In float32. A value past its range becomes infinite, which `peaks` shows."""
        values = np.empty(series.shape, np.float32)
        centre = np.tile(self.centre, (series.longest, 1))  # NumPy is slow along a short last axis
        with np.errstate(over="ignore"):
            for part in split(len(series), _CHUNK_VALUES // centre.size):
                np.multiply(series.values[part] - centre, self.scale, out=values[part], casting="same_kind")
        return SeriesSet(values, series.lengths)  # type: ignore[arg-type]


def peaks(series: SeriesSet) -> Floats:
    """Each series' largest absolute value."""
    return np.fmax.reduce(np.abs(series.values.reshape(len(series), -1)), axis=1)
