"""Every layout that users hold series in becomes one checked form, `SeriesSet`."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.column_names import ID_NAME, PANDAS_INDEX, is_label_name
from tsinsight.support.limits import require_length, require_memory

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

# Outside this range, squared differences overflow or vanish in float64.
_LARGEST, _SMALLEST = 1e145, 1e-140
_SWAP_ADVICE = "If it is laid out as (series, channels, length), as in aeon, swap the axes: X.transpose(0, 2, 1)."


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


def as_floats(data: Any, name: str) -> Floats:
    """`data` as float64, with NaN for masked and missing entries. May share memory with `data`."""
    if hasattr(data, "tocsr"):
        raise TypeError(f"{name} is sparse; pass a dense array, such as {name}.toarray().")
    if hasattr(data, "iloc"):
        missing, data = data.isna().to_numpy(), data.to_numpy()
        data = np.where(missing, np.nan, data) if data.dtype == object else data
    array = np.asanyarray(data)
    if array.dtype.kind in "cMm":
        raise ValueError(f"Complex data not supported, nor dates: {name} must hold real numbers, not {array.dtype}.")
    try:
        return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
    except ValueError as error:
        raise ValueError(f"{name} must hold numbers only: {error}") from None


def _stack(rows: list[Any], name: str) -> Floats:
    if all(np.ndim(row) == 0 for row in rows):
        return as_floats(rows, name)
    arrays = [as_floats(row, f"Series {index} of {name}") for index, row in enumerate(rows)]
    for index, array in enumerate(arrays):
        if array.ndim not in (1, 2):
            raise ValueError(f"Series {index} of {name} has shape {array.shape}, not (length,) or (length, channels).")
    arrays = [array[:, None] if array.ndim == 1 else array for array in arrays]
    channels = arrays[0].shape[1]
    shape = (len(arrays), max(map(len, arrays)), channels)
    require_memory(8 * shape[0] * shape[1] * channels, f"Padding {name} to its longest series")
    padded = np.full(shape, np.nan)
    for index, array in enumerate(arrays):
        if len(array) and array.shape[1] != channels:
            raise ValueError(
                f"Series {index} of {name} has {array.shape[1]} channels, but series 0 has {channels}. "
                "Each series is (length, channels); transpose those that are (channels, length), as in aeon."
            )
        padded[index, : len(array)] = array
    return padded


def text_columns(X: Any) -> list[str]:
    """A DataFrame's column names, if they are text."""
    columns = list(getattr(X, "columns", ()))
    return columns if all(isinstance(column, str) for column in columns) else []


def to_padded(X: Any, name: str = "X") -> Floats:
    """`X` as (n, length, channels), with its missing values unchecked. May share memory with `X`."""
    is_nested = getattr(X, "ndim", None) == 1 and X.dtype == object
    values = _stack(list(X), name) if isinstance(X, list | tuple) or is_nested else as_floats(X, name)
    if values.ndim and not len(values):
        raise ValueError(f"{name} holds no series.")
    if values.ndim not in (2, 3):
        raise ValueError(
            f"{name} has shape {values.shape}, not (series, length) or (series, length, channels). "
            "Reshape your data: a single series x is passed as [x]."
        )
    if not values.size:
        raise ValueError(
            f"The series of {name} are empty: 0 feature(s) (shape={values.shape}) while a minimum of 1 is required."
        )
    require_length(values.shape[1])
    for column in text_columns(X):
        if (
            column
            and column != "y"
            and (is_label_name(column) or ID_NAME.fullmatch(column) or PANDAS_INDEX.fullmatch(column))
        ):
            warnings.warn(
                f"The column {column!r} of {name} is read as a time step. Drop it if it is none.", stacklevel=4
            )
    return values[:, :, None] if values.ndim == 2 else values


def to_user_layout(values: Floats) -> Floats:
    """(n, length) for one channel, else (n, length, channels)."""
    return values[:, :, 0] if values.shape[2] == 1 else values


def _measure_lengths(values: Floats, name: str) -> Indices:
    present = np.asarray(~np.isnan(values).all(axis=2))
    if (empty := ~present.any(axis=1)).any():
        raise ValueError(f"Series {empty.argmax()} of {name} is empty: it has no values, or only NaN.")
    return values.shape[1] - present[:, ::-1].argmax(axis=1)


def check_series(X: Any, name: str = "X", *, channels: int | None = None) -> SeriesSet:
    """Check `X`, which must have `channels` channels if that is given. The result may share memory with `X`.

    Raises ValueError, naming series and position, for a gap or an infinity.
    """
    if isinstance(X, SeriesSet):
        series = X
    else:
        values = to_padded(X, name)
        finite = np.isfinite(values)
        if finite.all():
            lengths = np.full(len(values), values.shape[1], np.intp)
        else:
            lengths = _measure_lengths(values, name)
            faults = ~finite.all(axis=2) & (np.arange(values.shape[1]) < lengths[:, None])
            if faults.any():
                row, position = np.argwhere(faults)[0]
                raise ValueError(_describe_fault(values, row, position, name))
            values = values[:, : lengths.max()]
        # Read-only arrays are another type to Numba, and would compile every kernel again.
        series = SeriesSet(np.require(values, requirements=["C", "W", "A"]), lengths)
        if channels is None and series.channels >= 2 * series.longest:
            warnings.warn(
                f"{name} is read as series of length {series.longest} with {series.channels} channels. {_SWAP_ADVICE}",
                stacklevel=3,
            )
    if channels is not None and series.channels != channels:
        advice = _SWAP_ADVICE if series.longest == channels < series.channels else ""
        raise ValueError(
            f"{name} has {series.channels} channel(s), but the other series have {channels}. {advice}".strip()
        )
    return series


def _describe_fault(values: Floats, row: int, position: int, name: str) -> str:
    place = f"{name}, series {row}, position {position} (counted from 0)"
    if np.isinf(values[row, position]).any():
        return f"There is an infinity in {place}."
    return (
        f"There is a missing value (NaN) in {place}. To fill gaps linearly, use --missing interpolate, "
        "missing='interpolate' when reading, or tsinsight.interpolate_missing(X)."
    )


def interpolate_missing(X: Any) -> Floats:
    """Fill the gaps inside each series linearly; a gap at a channel's edge takes the nearest value.

    Returns a new array, (n, length) or (n, length, channels). Trailing NaN is padding, and stays.
    """
    values = to_padded(X).copy()
    lengths = _measure_lengths(values, "X")
    gaps = np.isnan(values) & (np.arange(values.shape[1]) < lengths[:, None])[:, :, None]
    for row, channel in np.argwhere(gaps.any(axis=1)):
        line = values[row, : lengths[row], channel]
        known = np.isfinite(line)
        if not known.any():
            raise ValueError(f"Channel {channel} of series {row} has no values to interpolate from.")
        holes = np.flatnonzero(np.isnan(line))
        line[holes] = np.interp(holes, np.flatnonzero(known), line[known])
    return to_user_layout(values)


def concatenate(first: SeriesSet, second: SeriesSet) -> SeriesSet:
    values = np.full((len(first) + len(second), max(first.longest, second.longest), first.channels), np.nan)
    values[: len(first), : first.longest] = first.values
    values[len(first) :, : second.longest] = second.values
    return SeriesSet(values, np.concatenate([first.lengths, second.lengths]))
