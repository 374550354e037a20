"""The containers that users hold series in: arrays, lists and DataFrames, to and from one padded array."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tsinsight.data import frames
from tsinsight.data.lazy import is_dask_array
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.support.limits import require_length, require_memory
from tsinsight.support.notes import warn

if TYPE_CHECKING:
    from pandas import DataFrame


def _require_numbers(frame: "DataFrame", name: str) -> None:
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufc" and len(cells := frame.iloc[:, position].dropna()):
            try:
                float(cells.iloc[0])
            except (TypeError, ValueError):
                column = frame.columns[position]
                raise ValueError(
                    f"{name} must hold numbers only, but its column {column!r} holds {cells.iloc[0]!r}. Leave it out "
                    f"with .drop(columns={column!r}), or let tsinsight.read_series(frame) find series and labels."
                ) from None


def as_floats(data: Any, name: str) -> Floats:
    """`data` as float64, with NaN for masked and missing entries. May share memory with `data`."""
    if hasattr(data, "tocsr"):
        raise TypeError(f"{name} is sparse; pass a dense array, such as {name}.toarray().")
    if frames.is_frame(data):
        _require_numbers(data, name)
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
                "Each series is (length, channels); for (channels, length), as in aeon, give channels_first=True."
            )
        padded[index, : len(array)] = array
    return padded


def text_columns(X: Any) -> list[str]:
    """The names of a DataFrame's steps, if it has a series a row and they are text."""
    if frames.is_indexed_by_steps(X) or (frames.is_frame(X) and frames.nested_columns(X)):
        return []
    columns = list(X.columns[frames.step_columns(X)] if frames.is_frame(X) else getattr(X, "columns", ()))
    return columns if all(isinstance(column, str) for column in columns) else []


def in_fitted_order(X: object, columns: Sequence[str], channel_names: Sequence[str]) -> object:
    """Queries with the channels of a training set that had these `text_columns` and names, in their order."""
    if columns and frames.is_frame(X) and list(X.columns) == list(columns) and not channel_names:
        return as_floats(X, "X")  # a model from an older file may count an id among its steps
    if columns and (given := text_columns(X)) != list(columns) and sorted(given) == sorted(columns):
        raise ValueError("X has the columns that the model was fitted on, but in another order.")
    return frames.in_channel_order(X, channel_names)


def _nested_series(frame: "DataFrame", name: str) -> Floats:
    nested = frames.nested_columns(frame)
    if others := [repr(column) for position, column in enumerate(frame.columns) if position not in nested]:
        warn(f"The column(s) {', '.join(others)} of {name} hold no series, and are left out.")
    channels = [_stack(frame.iloc[:, position].tolist(), name) for position in nested]
    padded = np.full((len(frame), max(channel.shape[1] for channel in channels), len(channels)), np.nan)
    for place, channel in enumerate(channels):
        padded[:, : channel.shape[1], place] = channel[:, :, 0]
    return padded


def _unchecked_values(X: Any, name: str) -> Floats:
    if frames.is_frame_list(X):
        return _stack(frames.aligned_frames(X, name), name)
    if frames.is_indexed_by_steps(X):
        steps = as_floats(frames.steps_of_instances(X, name), name)
        return _stack([steps[rows] for rows in frames.instance_rows(X)], name)
    if frames.is_frame(X) and frames.nested_columns(X):
        return _nested_series(X, name)
    if isinstance(X, list | tuple) or (getattr(X, "ndim", None) == 1 and X.dtype == object):
        return _stack(list(X), name)
    return as_floats(frames.only_steps(X, name) if frames.is_frame(X) else X, name)


def to_padded(X: Any, name: str = "X") -> Floats:
    """`X` as (n, length, channels), with its missing values unchecked. May share memory with `X`."""
    values = _unchecked_values(X, name)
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
    return values[:, :, None] if values.ndim == 2 else values


def take_rows(data: Any, rows: Indices) -> Any:
    """These series of `data`, or these labels, in the same kind of container."""
    if frames.is_indexed_by_steps(data):
        instances = frames.instance_rows(data)
        return data.iloc[np.concatenate([instances[row] for row in rows])]
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if is_dask_array(data):
        return data[rows]
    return [data[row] for row in rows] if isinstance(data, list | tuple) else np.asanyarray(data)[rows]


def laid_out_like(X: Any, rows: Indices, moved: SeriesSet) -> Any:
    """The moved series, laid out as those `rows` of X."""
    taken = take_rows(X, rows)
    if (
        frames.is_frame_list(taken)
        or frames.is_indexed_by_steps(taken)
        or (frames.is_frame(taken) and frames.nested_columns(taken))
    ):
        return frames.with_values(
            taken, [values[:length] for values, length in zip(moved.values, moved.lengths, strict=True)]
        )
    if isinstance(taken, list) or taken.ndim == 1:
        pairs = zip(moved.values, moved.lengths, taken, strict=True)
        return [values[:length, 0] if np.ndim(old) == 1 else values[:length] for values, length, old in pairs]
    if frames.is_frame(taken):
        taken = taken.iloc[:, frames.step_columns(taken)]
    padded = np.full((len(moved), taken.shape[1], moved.channels), np.nan)
    padded[:, : moved.longest] = moved.values
    if hasattr(taken, "iloc"):
        return type(taken)(to_user_layout(padded), index=taken.index, columns=taken.columns)
    return padded.reshape(taken.shape)
