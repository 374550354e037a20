"""Users' series become a `SeriesSet` once they are free of gaps and infinities."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.containers import to_padded
from tsinsight.data.lazy import LazySeries, stays_in_place
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.support.arguments import check_flag
from tsinsight.support.limits import require_length

Locate: TypeAlias = Callable[[int, int], str]  # names a series, given its row and a position in it


def check_layout(channels_first: object) -> bool | None:
    return None if channels_first is None else check_flag(channels_first, "channels_first")


def has_channels_first(X: Any, channels_first: bool | None, name: str = "X", channels: int | None = None) -> bool:
    """Tell whether X is (series, channels, length). Where None leaves that in doubt, raise ValueError.

    `channels` is the number that X must have, if other series have settled it.
    """
    if channels_first or not (shapes := _shapes_of_series(X)):
        return bool(channels_first)
    steps, across = map(max, zip(*shapes, strict=True))
    if steps == 1 < across and (channels == 1 or (channels is None and channels_first is None)):
        return True
    if channels_first is None and channels is None and across > steps > 0:
        raise ValueError(
            f"{name} would be series of {steps:,} steps with {across:,} channels, so its axes may be swapped. If it is "
            f"(series, channels, length), as in aeon, give channels_first=True to the metric, as in "
            "metric=DTW('5%', channels_first=True), or to the transformer, function or reader that takes the array. "
            "If it is (series, length, channels), give channels_first=False there."
        )
    return False


def _shapes_of_series(X: Any) -> set[tuple[int, ...]]:
    """Only series with two axes can be swapped, and not a DataFrame, whose columns are its channels anyway."""
    if getattr(X, "ndim", None) == 3:
        return {X.shape[1:]}
    if not (isinstance(X, list | tuple) or (getattr(X, "ndim", None) == 1 and X.dtype == object)):
        return set()
    shapes = {() if hasattr(series, "iloc") else np.shape(series) for series in X}
    return shapes if all(len(shape) == 2 for shape in shapes) else set()


def swap_axes(X: Any) -> Any:
    """Turn (series, channels, length) into (series, length, channels), or back."""
    if getattr(X, "ndim", None) == 3:
        return np.swapaxes(X, 1, 2)
    if isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1:
        return [series if hasattr(series, "iloc") else np.transpose(series) for series in X]
    return X


def _lengths_before_padding(values: Floats, locate: Locate) -> Indices:
    absent = np.isnan(values)
    # NumPy is slow along a short last axis, so channels are looked at one by one only where a first step is missing.
    if absent[:, :1].any() and (empty := np.asarray(absent.all(axis=1))).any():
        row, channel = np.argwhere(empty)[0]
        which = "" if empty[row].all() else f" in channel {channel}"
        raise ValueError(f"{locate(row, 0)} is empty{which}: it has no values, or only NaN.")
    return values.shape[1] - absent.reshape(len(values), -1)[:, ::-1].argmin(axis=1) // values.shape[2]


def _gaps_in(values: Floats, lengths: Indices) -> NDArray[np.bool_]:
    is_inside = np.arange(values[0].size) < lengths[:, None] * values.shape[2]
    return np.isnan(values) & is_inside.reshape(values.shape)


def _fill_gaps(values: Floats, lengths: Indices) -> None:
    for row, channel in np.argwhere(_gaps_in(values, lengths).any(axis=1)):
        line = values[row, : lengths[row], channel]
        known, holes = np.flatnonzero(np.isfinite(line)), np.flatnonzero(np.isnan(line))
        line[holes] = np.interp(holes, known, line[known])


def settle_gaps(values: Floats, locate: Locate, interpolate: bool = False) -> SeriesSet:
    """Padded values, (n, length, channels), cut to their longest series. Gaps are refused, or filled in place."""
    if np.isfinite(values).all():
        return SeriesSet(values, np.full(len(values), values.shape[1], np.intp))
    if (infinite := np.isinf(values)).any():
        row, position, _ = np.argwhere(infinite)[0]
        raise ValueError(f"There is an infinity in {locate(row, position)}, position {position} (counted from 0).")
    lengths = _lengths_before_padding(values, locate)
    if interpolate:
        _fill_gaps(values, lengths)
    elif (gaps := _gaps_in(values, lengths)).any():
        row, position, _ = np.argwhere(gaps)[0]
        raise ValueError(
            f"There is a missing value (NaN) in {locate(row, position)}, position {position} (counted from 0). To fill "
            "gaps linearly, use missing='interpolate' when reading or, in Python, tsinsight.interpolate_missing(X)."
        )
    return SeriesSet(values[:, : lengths.max()], lengths)


def check_in_place(X: Any, name: str) -> SeriesSet:
    """Check a memory map or a Dask array by the batch, and leave it where it is."""
    padded = LazySeries.unchecked(X)
    require_length(padded.longest)
    if X.dtype.kind != "f":
        return padded
    return LazySeries(padded.source, padded.gather(partial(_checked_lengths, name), padded.rows))


def _checked_lengths(name: str, batch: SeriesSet, rows: Indices) -> Indices:
    return settle_gaps(batch.values, lambda row, _: f"{name}, series {rows[row]}").lengths


def check_series(X: Any, name: str = "X", *, channels: int | None = None) -> SeriesSet:
    """Check `X`, which must have `channels` channels if that is given. The result may share memory with `X`.

    Raises ValueError, naming series and position, for a gap or an infinity.
    """
    if isinstance(X, SeriesSet):
        series = X
    elif stays_in_place(X):
        series = check_in_place(X, name)
    else:
        series = settle_gaps(to_padded(X, name), lambda row, _: f"{name}, series {row}")
        # Read-only arrays are another type to Numba, and would compile every kernel again.
        series = SeriesSet(np.require(series.values, requirements=["C", "W", "A"]), series.lengths)
    if channels is not None and series.channels != channels:
        message = f"{name} has {series.channels} channel(s), but the other series have {channels}."
        if series.longest == channels:
            message += f" Its axes may be swapped: pass {name}.transpose(0, 2, 1), or read it with channels_first=True."
        raise ValueError(message)
    return series


def interpolate_missing(X: Any, *, channels_first: bool | None = None) -> Floats:
    """Fill the gaps inside each series linearly; a gap at a channel's edge takes the nearest value.

    Returns a new array, (n, length) or (n, length, channels), or with its channels first if X has them so.
    Trailing NaN is padding, and stays.

    Examples
    --------
    >>> import tsinsight as ts
    >>> from math import nan
    >>> ts.interpolate_missing([[1, nan, 3, 4], [nan, 5, 6, nan]])
    array([[ 1.,  2.,  3.,  4.],
           [ 5.,  5.,  6., nan]])
    """
    is_swapped = has_channels_first(X, check_layout(channels_first))
    values = to_padded(swap_axes(X) if is_swapped else X).copy()
    _fill_gaps(values, _lengths_before_padding(values, lambda row, _: f"X, series {row}"))
    return swap_axes(values) if is_swapped and _shapes_of_series(X) else to_user_layout(values)
