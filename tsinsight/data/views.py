"""What a measure sees of a series."""

from dataclasses import dataclass

import numpy as np

from tsinsight.data.series import Floats, SeriesSet

# Outside this range, squared differences overflow or vanish in float64.
_LARGEST, _SMALLEST = 1e145, 1e-140


@dataclass(frozen=True)
class View:
    normalize: bool = False

    def apply(self, series: SeriesSet) -> SeriesSet:
        """The series z-normalised, per series and channel, or else checked to be safe to square."""
        if self.normalize:
            return SeriesSet(_z_normalize(series.values), series.lengths)
        _require_safe_squares(series)
        return series


def _require_safe_squares(series: SeriesSet) -> None:
    flat = series.values.reshape(len(series), -1)
    peaks = np.maximum(np.fmax.reduce(flat, axis=1), -np.fmin.reduce(flat, axis=1))
    unsafe = (peaks > _LARGEST) | ((peaks < _SMALLEST) & (peaks > 0))
    if unsafe.any():
        row = int(unsafe.argmax())
        raise ValueError(
            f"Series {row} has values of size {peaks[row]:.1e}, whose squares do not fit in float64. "
            "Rescale the data, or normalise it (normalize=True, --normalize)."
        )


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
