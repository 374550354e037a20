"""Brings series into the range where float32 loses least."""

import math
from dataclasses import dataclass

import numpy as np

from tsinsight.data.series import Floats, Reals, SeriesSet
from tsinsight.elastic.block import flatten
from tsinsight.simd.compiling import kernel

PEAK = 2.0**10  # of the series that a frame is made for: far from both ends of float32's range
LARGEST = 2.0**40  # beyond it a query's squares could overflow
_LEAST_RANGE = 1e-120  # below it float64's own squares start to vanish, and tie where float32's do not


@dataclass(frozen=True, eq=False)
class Frame:
    centre: Floats  # per channel
    scale: float  # a power of two, so it rounds nothing

    @classmethod
    def of(cls, series: SeriesSet) -> "Frame | None":
        """None when the values are all but equal."""
        # NumPy is slow along a short last axis, so several channels are reduced over the series first.
        first_axes = (0, 1) if series.channels == 1 else (0,)
        low, high = (
            f.reduce(f.reduce(series.values, first_axes, keepdims=True)[0], dtype=float) for f in (np.fmin, np.fmax)
        )
        if (extent := float((high - low).max())) < _LEAST_RANGE:
            return None
        return cls((low + high) / 2, math.ldexp(PEAK, -math.frexp(extent)[1]))

    def apply(self, series: SeriesSet) -> SeriesSet:
        """In float32. A value past its range becomes infinite, which `peaks` shows."""
        framed = SeriesSet(np.empty(series.shape, np.float32), series.lengths)  # type: ignore[arg-type]
        _shift_and_scale(flatten(series), np.tile(self.centre, series.longest), self.scale, flatten(framed))
        return framed


@kernel
def _shift_and_scale(series: Reals, centres: Floats, scale: float, out: Reals) -> None:
    for row in range(len(series)):
        for point in range(len(centres)):
            out[row, point] = (series[row, point] - centres[point]) * scale


def peaks(series: SeriesSet) -> Floats:
    """Each series' largest absolute value."""
    return np.fmax.reduce(np.abs(series.values.reshape(len(series), -1)), axis=1)
