"""Users' series become a `SeriesSet` once they are free of gaps and infinities."""

from typing import Any

import numpy as np

from tsinsight.data.containers import to_padded
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.support.notes import warn

_SWAP_ADVICE = "If it is laid out as (series, channels, length), as in aeon, swap the axes: X.transpose(0, 2, 1)."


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
            warn(f"{name} is read as series of length {series.longest} with {series.channels} channels. {_SWAP_ADVICE}")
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
