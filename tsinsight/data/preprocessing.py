"""Series are read in their user's layout, and then normalised, scaled or differentiated."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tsinsight.data.checks import check_series, has_channels_first, swap_axes
from tsinsight.data.series import Floats, SeriesSet
from tsinsight.data.spikes import without_spikes
from tsinsight.support.notes import warn

Scaling: TypeAlias = tuple[tuple[float, ...], tuple[float, ...]]  # each channel's mean, and its deviation

# Outside this range, squared differences overflow or vanish in float64.
_LARGEST, _SMALLEST = 1e145, 1e-140


class Shape(NamedTuple):
    """A model remembers this much of its series, to check queries against."""

    size: int
    channels: int
    shortest: int
    longest: int

    @classmethod
    def of(cls, series: SeriesSet) -> "Shape":
        return cls(len(series), series.channels, series.shortest, series.longest)


@dataclass(frozen=True)
class Preprocessor:
    normalize: bool = False
    derivative: bool = False
    scale: Scaling | None = None
    channels_first: bool | None = None

    def read(self, X: object, name: str = "X", *, channels: int | None = None) -> SeriesSet:
        """Check X, which has the user's layout."""
        is_swapped = has_channels_first(X, self.channels_first, name, channels)
        series = check_series(swap_axes(X) if is_swapped else X, name, channels=channels)
        if self.derivative and series.shortest < 3:
            raise ValueError(f"Series {series.lengths.argmin()} of {name} has under 3 steps, and so no derivative.")
        return series

    def prepare(self, X: object, known: Shape) -> SeriesSet:
        """Read and preprocess queries for a model of the `known` series."""
        if (single := self._read_single(X, known)) is not None:
            return self.apply(single) if self.normalize or self.derivative or self.scale else single
        queries = self.read(X, channels=known.channels)
        # Lengths are suspect if they lie far apart, or differ where each side has several series of one length.
        is_even = all(side.shortest == side.longest and side.size > 3 for side in (Shape.of(queries), known))
        factor = 1 if is_even else 4
        if factor * queries.longest < known.shortest or queries.shortest > factor * known.longest:
            warn(
                f"The series to classify have up to {queries.longest:,} step(s), unlike those of the training set. "
                "They can be compared, but check that each row is one series, with no column extra or missing."
            )
        return self.apply(queries)

    def _read_single(self, X: object, known: Shape) -> SeriesSet | None:
        """One sum clears an array of one series that has the known shape. Anything else takes the long way."""
        if type(X) is not np.ndarray or X.dtype.kind not in "fiu" or known.longest < 3:
            return None
        shape = 1, known.longest, known.channels
        X = X.swapaxes(1, 2) if self.channels_first and X.ndim == 3 else X
        if X.shape != shape and (*X.shape, 1) != shape:
            return None
        values = np.array(X, np.float64, order="C").reshape(shape)
        if not _SMALLEST**2 * values.size < np.einsum("stc,stc->", values, values) < _LARGEST**2:
            return None
        return SeriesSet(values, np.array([known.longest], np.intp))

    def for_layout_of(self, X: object) -> "Preprocessor":
        """Return a copy whose `swap_axes` suits the training set X."""
        return replace(self, channels_first=has_channels_first(X, self.channels_first))

    def swap_axes(self, X: Any) -> Any:
        """Turn the user's layout into ours, or back."""
        return swap_axes(X) if self.channels_first else X

    def apply(self, series: SeriesSet) -> SeriesSet:
        return self.differentiate(self.rescale(series))

    def rescale(self, series: SeriesSet) -> SeriesSet:
        """Z-normalise each series and channel, which undoes any scaling; or else scale, and check the range."""
        if self.normalize:
            return series.mapped(_z_normalized)
        if self.scale:
            series = series.mapped(partial(_scaled, *self.scale))
        _require_safe_squares(series)
        return series

    def restore(self, rescaled: SeriesSet) -> SeriesSet:
        """Return series that `rescale` turns into these."""
        if self.normalize or not self.scale:
            return rescaled
        return SeriesSet(rescaled.values * self.scale[1] + self.scale[0], rescaled.lengths)

    def differentiate(self, rescaled: SeriesSet) -> SeriesSet:
        return rescaled.mapped(_slopes) if self.derivative else rescaled

    def pull_back(self, gradient: Floats) -> Floats:
        """Turn a gradient with respect to what `differentiate` gives into one with respect to what it takes."""
        if not self.derivative:
            return gradient
        padded = np.pad(gradient, ((0, 0), (2, 2), (0, 0)))
        return (padded[:, :-2] + 2 * padded[:, 1:-1] - 3 * padded[:, 2:]) / 4

    def integrate(self, change: Floats) -> Floats:
        """Find the change of a series, but for its last two steps, that changes its derivative by `change`."""
        if not self.derivative:
            return change
        values = np.pad(change, ((0, 0), (0, 2), (0, 0)))
        # From the end, where each step shrinks the errors of the last; from the start they would triple.
        for step in reversed(range(change.shape[1])):
            values[:, step] = (values[:, step + 2] + 2 * values[:, step + 1] - 4 * change[:, step]) / 3
        return values


def measure_scaling(series: SeriesSet) -> Scaling:
    """A constant channel is only shifted, and spikes play no part."""
    series, count = without_spikes(series), series.lengths.sum()
    peaks = series.gather(_channel_peaks).max(axis=0)
    peaks[peaks == 0] = 1  # values are divided by these, so that no square overflows
    origins = series[:1].values[0, 0]  # offsets from these are exactly 0 in a constant channel

    def mean(power: int, centres: Floats) -> Floats:
        return series.gather(partial(_power_sums, peaks, origins, centres, power)).sum(axis=0) / count

    offsets = mean(1, np.zeros(series.channels))
    deviations = peaks * np.sqrt(mean(2, offsets))
    return tuple((origins + peaks * offsets).tolist()), tuple(np.where(deviations > 0, deviations, 1.0).tolist())


def _channel_peaks(batch: SeriesSet) -> Floats:
    return np.fmax.reduce(np.abs(batch.values), axis=1)


def _power_sums(peaks: Floats, origins: Floats, centres: Floats, power: int, batch: SeriesSet) -> Floats:
    # A running sum adds in one fixed order, so padding and batch cannot change the last bit.
    return np.nancumsum((batch.values / peaks - origins / peaks - centres) ** power, axis=1)[:, -1]


def check_scaling(scale: object, channels: int) -> Scaling:
    try:
        means, deviations = np.asarray(scale, float).reshape(2, channels)
    except (TypeError, ValueError):
        means = deviations = np.array([np.nan])
    if not (np.isfinite([means, deviations]).all() and deviations.min() > 0):
        raise ValueError(f"scale must be True, False, or the means and the deviations of {channels} channel(s).")
    return tuple(means.tolist()), tuple(deviations.tolist())


def _require_safe_squares(series: SeriesSet) -> None:
    peaks = series.gather(_unsafe_peaks) if series.is_lazy else _unsafe_peaks(series)
    if peaks.any():
        row = int(peaks.nonzero()[0][0])
        raise ValueError(
            f"Series {row} has values of size {peaks[row]:.1e}, whose squares do not fit in float64. "
            "Rescale the data, or normalise it (normalize=True, --normalize)."
        )


def _unsafe_peaks(series: SeriesSet) -> Floats:
    """Return each series' largest size if its square overflows or vanishes, and else 0."""
    flat = series.values.reshape(len(series), -1)
    # One pass clears most sets: each series' summed squares lie well within the range.
    energies = np.einsum("ij,ij->i", flat, flat)
    if ((energies < _LARGEST**2) & (energies > _SMALLEST**2 * flat.shape[1])).all():
        return np.zeros(len(flat))
    peaks = np.maximum(np.fmax.reduce(flat, axis=1), -np.fmin.reduce(flat, axis=1))
    return np.where((peaks > _LARGEST) | (peaks < _SMALLEST), peaks, 0)


def _scaled(means: tuple[float, ...], deviations: tuple[float, ...], series: SeriesSet) -> SeriesSet:
    return SeriesSet((series.values - means) / deviations, series.lengths)


def _slopes(series: SeriesSet) -> SeriesSet:
    before, at, after = series.values[:, :-2], series.values[:, 1:-1], series.values[:, 2:]
    # From differences, so that an offset cancels before anything is rounded.
    return SeriesSet((at - before + (after - before) / 2) / 2, series.lengths - 2)


def _z_normalized(series: SeriesSet) -> SeriesSet:
    return SeriesSet(_z_normalize(series.values), series.lengths)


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
