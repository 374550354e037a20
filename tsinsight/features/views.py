"""A view of a channel, or of a band of its spectrogram, is its smoothed values, slope or bend, or its spectrum.

Arrays of vectors hold a step in each row, and a series in each lane.
"""

import math
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Floats32, Indices
from tsinsight.simd.compiling import inlined, subroutine
from tsinsight.simd.vectors import Vector, add_product, load, splat, square_root, store

Table: TypeAlias = NDArray[np.int32]

VIEW, PROTOTYPE = 0, 1  # the first columns of the tables of shapelets and of quantiles
CHANNEL, BAND, KIND, WIDTH = range(4)  # the columns of the table of views; band 0 is the channel itself
VALUES, SLOPE, BEND, SPECTRUM = range(4)  # the first three count how often the values are differenced
_FARTHEST = 1e6  # in deviations of the training set; wilder values are clipped, so that no square overflows
QUIET = 1e-5  # is added to a band's power, so that rounding and the faintest noise do not show
_LEAST_FOR_SPECTROGRAM = 32  # steps
_MOST_BANDS = 20


class Framing(NamedTuple):
    """This says how series of one length are cut into frames, and the frames' frequencies into bands."""

    frames: int
    taper: Floats32  # a Hann window, as long as a frame
    edges: Indices  # band b holds the frequencies above edges[b - 1], up to edges[b]

    @property
    def bands(self) -> int:
        return len(self.edges) - 1


@cache
def framing_of(length: int) -> Framing:
    """A frame is about a twelfth of the series. Frames overlap by half, and bands widen eightfold with frequency."""
    if length < _LEAST_FOR_SPECTROGRAM:
        return Framing(0, np.empty(0, np.float32), np.zeros(1, np.intp))
    size = min(max(2 ** round(math.log2(length / 12)), 8), 256)
    taper = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
    edges = np.rint(size // 2 * (np.geomspace(1, 8, _MOST_BANDS + 1) - 1) / 7)
    return Framing(2 * length // size - 1, taper.astype(np.float32), np.unique(edges).astype(np.intp))


def padded_size(length: int) -> int:
    """Return the least power of two that holds `length` steps."""
    return 1 << (length - 1).bit_length()


def view_size(length: int, band: int, kind: int, width: int) -> int:
    """Count the points of a view. It is not positive if the series is too short to have that view."""
    steps = framing_of(length).frames if band else length
    return padded_size(steps) // 2 if kind == SPECTRUM else steps - kind * width


@subroutine
def pack_channel(
    series: Floats, lengths: Indices, rows: Indices, channel: int, mean: float, deviation: float, values: Floats32
) -> None:
    """Standardise a channel of the series of `rows`, one a lane, and stretch it to `len(values)` steps.

    Until the mean is gone the work is in float64, for data far from zero.
    """
    length, scale = len(values), 1 / deviation
    for lane in range(values.shape[1]):
        row = rows[lane]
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
def mean_of(values: Floats32) -> Vector:
    total = splat(values, 0.0)
    for step in range(len(values)):
        total = total + load(values, step)
    return total * splat(values, 1 / len(values))


@subroutine
def _power(values: Floats32, view: Floats32, spare: Floats32) -> int:
    """Write each frequency's squared amplitude, from 1 on, after removing the mean and padding with zeros."""
    length, size = len(values), 1
    while size < length:
        size *= 2
    real, imaginary = view, spare
    zero, mean = splat(view, 0.0), mean_of(values)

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
        store(view, frequency - 1, add_product(b * b, a, a))
    return size // 2


@subroutine
def fill_spectrogram(
    series: Floats,
    lengths: Indices,
    rows: Indices,
    channel: int,
    level: Floats,
    band_means: Floats32,
    framing: Framing,
    frame: Floats32,
    power: Floats32,
    spare: Floats32,
    spectrogram: Floats32,
) -> None:
    """Write the bands one after the other. The frames spread over each series as it is: stretching changes pitch."""
    frames, taper, edges = framing
    size, scale = len(taper), 1 / level[1]
    frame = frame[:size]
    for number in range(frames):
        for lane in range(frame.shape[1]):
            row = rows[lane]
            last = lengths[row] - 1
            start = number * max(lengths[row] - size, 0) // (frames - 1)
            for step in range(size):
                value = (series[row, min(start + step, last), channel] - level[0]) * scale
                frame[step, lane] = min(max(value, -_FARTHEST), _FARTHEST)
        mean = mean_of(frame)
        for step in range(size):
            store(frame, step, (load(frame, step) - mean) * splat(frame, taper[step]))
        _power(frame, power, spare)
        for band in range(len(edges) - 1):
            total = splat(frame, 0.0)
            for frequency in range(edges[band], edges[band + 1]):
                total = total + load(power, frequency)
            share = splat(frame, 1 / (size * (edges[band + 1] - edges[band])))
            loudness = add_product(splat(frame, QUIET), total, share)
            for _ in range(4):  # the 16th root serves as a logarithm, and has the same bits on every machine
                loudness = square_root(loudness)
            store(spectrogram, band * frames + number, loudness - splat(frame, band_means[band]))


@subroutine
def fill_view(values: Floats32, kind: int, width: int, gain: float, view: Floats32, spare: Floats32) -> int:
    """Write a view of `values` into `view`, and return its size. `view` and `spare` have `padded_size` rows."""
    if kind == SPECTRUM:
        size = _power(values, view, spare)
        for frequency in range(size):
            store(view, frequency, square_root(square_root(load(view, frequency))) * splat(view, gain))
        return size
    _smooth(values, width, gain, view)
    size = len(values)
    for _ in range(kind):
        size -= width
        for step in range(size):
            store(view, step, load(view, step + width) - load(view, step))
    return size
