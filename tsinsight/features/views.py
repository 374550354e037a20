"""A view of one channel is its values, slope or bend at some smoothing, or its spectrum.

Arrays of vectors hold a step in each row, and a series in each lane.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Floats32, Indices
from tsinsight.simd.compiling import inlined, subroutine
from tsinsight.simd.vectors import add_product, load, splat, square_root, store

Table: TypeAlias = NDArray[np.int32]

VIEW, PROTOTYPE = 0, 1  # the first columns of the tables of shapelets and of quantiles
VALUES, SLOPE, BEND, SPECTRUM = range(4)  # the first three count how often the values are differenced
_FARTHEST = 1e6  # in deviations of the training set; wilder values are clipped, so that no square overflows


def padded_size(length: int) -> int:
    """Return the least power of two that holds `length` steps."""
    return 1 << (length - 1).bit_length()


def view_size(length: int, kind: int, width: int) -> int:
    """Count the points of a view. It is not positive if the series is too short to have that view."""
    return padded_size(length) // 2 if kind == SPECTRUM else length - kind * width


@subroutine
def pack_channel(
    series: Floats, lengths: Indices, first: int, channel: int, mean: float, deviation: float, values: Floats32
) -> None:
    """Standardise a channel of the series from `first` on, and stretch it to `len(values)` steps.

    Spare lanes repeat the last series. Until the mean is gone the work is in float64, for data far from zero.
    """
    length, scale = len(values), 1 / deviation
    for lane in range(values.shape[1]):
        row = min(first + lane, len(series) - 1)
        last = lengths[row] - 1
        pace = last / max(1, length - 1)
        for step in range(length):
            if last == length - 1:
                value = series[row, step, channel] - mean
            else:
                before = min(int(step * pace), last)
                low, high = series[row, before, channel], series[row, min(before + 1, last), channel]
                value = (low - mean) + (step * pace - before) * (high - low)
            values[step, lane] = min(max(value * scale, -_FARTHEST), _FARTHEST)


@inlined
def _smooth(values: Floats32, width: int, gain: float, view: Floats32) -> None:
    """Write `gain` times the mean of the `width` steps around each step. The end values repeat outward."""
    last, behind = len(values) - 1, width // 2
    total, scale = splat(view, 0.0), splat(view, gain / width)
    for step in range(-behind, width - behind - 1):
        total = total + load(values, min(max(step, 0), last))
    for step in range(len(values)):
        total = total + load(values, min(step + width - behind - 1, last))
        store(view, step, total * scale)
        total = total - load(values, max(step - behind, 0))


@inlined
def _spectrum(values: Floats32, gain: float, view: Floats32, spare: Floats32) -> int:
    """Write `gain` times the root of each frequency's amplitude, after removing the mean and padding with zeros."""
    length, size = len(values), 1
    while size < length:
        size *= 2
    real, imaginary = view, spare
    zero = total = splat(view, 0.0)
    for step in range(length):
        total = total + load(values, step)
    mean = total * splat(view, 1 / length)

    # A radix-2 FFT, whose input goes to bit-reversed places.
    place = 0
    for step in range(size):
        store(real, place, load(values, step) - mean if step < length else zero)
        store(imaginary, place, zero)
        bit = size // 2
        while place & bit:
            place ^= bit
            bit //= 2
        place |= bit
    half = 1
    while half < size:
        for turn in range(half):
            cosine, sine = splat(view, math.cos(math.pi * turn / half)), splat(view, math.sin(math.pi * turn / half))
            for even in range(turn, size, 2 * half):
                odd = even + half
                turned_real = load(real, odd) * cosine + load(imaginary, odd) * sine
                turned_imaginary = load(imaginary, odd) * cosine - load(real, odd) * sine
                store(real, odd, load(real, even) - turned_real)
                store(imaginary, odd, load(imaginary, even) - turned_imaginary)
                store(real, even, load(real, even) + turned_real)
                store(imaginary, even, load(imaginary, even) + turned_imaginary)
        half *= 2

    for frequency in range(1, size // 2 + 1):
        a, b = load(real, frequency), load(imaginary, frequency)
        store(view, frequency - 1, square_root(square_root(add_product(b * b, a, a))) * splat(view, gain))
    return size // 2


@subroutine
def fill_view(values: Floats32, kind: int, width: int, gain: float, view: Floats32, spare: Floats32) -> int:
    """Write a view of `values` into `view`, and return its size. `view` and `spare` have `padded_size` rows."""
    if kind == SPECTRUM:
        return _spectrum(values, gain, view, spare)
    _smooth(values, width, gain, view)
    size = len(values)
    for _ in range(kind):
        size -= width
        for step in range(size):
            store(view, step, load(view, step + width) - load(view, step))
    return size
