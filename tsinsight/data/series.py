"""The one form that series have inside the package."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

# Outside this range, squared differences overflow or vanish in float64.
_LARGEST, _SMALLEST = 1e145, 1e-140


@dataclass(frozen=True, eq=False)
class SeriesSet:
    """Series as a C-ordered (n, longest, channels) array, padded at the end with NaN."""

    values: Floats
    lengths: Indices

    def __len__(self) -> int:
        return len(self.values)

    @property
    def longest(self) -> int:
        return self.values.shape[1]

    @property
    def channels(self) -> int:
        return self.values.shape[2]

    @cached_property
    def shortest(self) -> int:
        return int(self.lengths.min())

    def __getitem__(self, rows: Indices | slice) -> "SeriesSet":
        lengths = self.lengths[rows]
        return SeriesSet(np.ascontiguousarray(self.values[rows, : lengths.max()]), lengths)

    def prepared(self, normalize: bool) -> "SeriesSet":
        """The values that DTW is to see: z-normalised per series and channel, or checked to be safe to square."""
        if normalize:
            return SeriesSet(_z_normalize(self.values), self.lengths)
        flat = self.values.reshape(len(self), -1)
        peaks = np.maximum(np.fmax.reduce(flat, axis=1), -np.fmin.reduce(flat, axis=1))
        unsafe = (peaks > _LARGEST) | ((peaks < _SMALLEST) & (peaks > 0))
        if unsafe.any():
            row = int(unsafe.argmax())
            raise ValueError(
                f"Series {row} has values of size {peaks[row]:.1e}, whose squares do not fit in float64. "
                "Rescale the data, or normalise it (normalize=True, --normalize)."
            )
        return self


def _z_normalize(values: Floats) -> Floats:
    def total(terms: Floats) -> Floats:
        # A running sum adds in one fixed order, so padding and batch cannot change the last bit.
        return np.nancumsum(terms, axis=1)[:, -1:]

    result = np.empty_like(values)
    step = max(1, 2**17 // values[0].size)
    for start in range(0, len(values), step):
        part = values[start : start + step]
        _, exponents = np.frexp(np.fmax.reduce(np.abs(part), axis=1, keepdims=True))
        part = np.ldexp(part, -exponents)
        part -= part[:, :1].copy()  # makes a constant series exactly zero, whatever its mean rounds to
        counts = (~np.isnan(part)).sum(axis=1, keepdims=True)
        part -= total(part) / counts
        deviations = np.sqrt(total(part * part) / counts)
        result[start : start + step] = part / np.where(deviations > 0, deviations, 1.0)
    return result


def to_user_layout(values: Floats) -> Floats:
    """(n, length) for one channel, else (n, length, channels)."""
    return values[:, :, 0] if values.shape[2] == 1 else values


def concatenate(first: SeriesSet, second: SeriesSet) -> SeriesSet:
    values = np.full((len(first) + len(second), max(first.longest, second.longest), first.channels), np.nan)
    values[: len(first), : first.longest] = first.values
    values[len(first) :, : second.longest] = second.values
    return SeriesSet(values, np.concatenate([first.lengths, second.lengths]))
