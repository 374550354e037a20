"""DataFrames that hold series with named channels: in a list, under a MultiIndex, or nested as in sktime."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from tsinsight.data import column_names as naming
from tsinsight.data.column_names import ID_NAME, PANDAS_INDEX, TIME_NAME, are_channels, are_steps, is_class_label
from tsinsight.data.series import Floats, Indices
from tsinsight.support.notes import warn

if TYPE_CHECKING:
    from pandas import DataFrame

_DESCRIBING = (naming.CLASS_NAME, naming.GROUP_NAME, naming.SERIES_NAME)


def is_frame(X: object) -> TypeGuard["DataFrame"]:
    return hasattr(X, "iloc") and hasattr(X, "columns")


def is_frame_list(X: object) -> TypeGuard[Sequence["DataFrame"]]:
    return isinstance(X, list | tuple) and len(X) > 0 and all(map(is_frame, X))


def nested_columns(frame: "DataFrame") -> list[int]:
    """The positions of the columns whose cells are whole series."""
    objects = [position for position, dtype in enumerate(frame.dtypes) if dtype == np.dtype(object)]
    return [position for position in objects if len(frame) and np.ndim(frame.iloc[0, position]) == 1]


def is_indexed_by_steps(X: object) -> TypeGuard["DataFrame"]:
    """Whether X has an (instance, time) index. A frame with a series a row may have a MultiIndex too."""
    if not is_frame(X) or X.index.nlevels < 2 or not len(X) or nested_columns(X):
        return False
    names, times = list(map(str, X.columns)), X.index.get_level_values(-1)
    is_dated = times.dtype.kind in "Mm" or hasattr(times.dtype, "freq")
    is_named_so = bool(TIME_NAME.fullmatch(str(times.name))) and not is_dated
    if len(names) == 1 or are_channels(names):
        return True
    if are_steps(names):
        return is_named_so and names == list(map(str, range(len(names))))
    return is_named_so or is_dated or (times.name is None and times.dtype.kind in "iuf")


def is_no_value(name: str) -> bool:
    """Whether the name is that of labels, of an identifier or of times."""
    patterns = (ID_NAME, PANDAS_INDEX, TIME_NAME)
    return bool(name) and (is_class_label(name) or any(each.fullmatch(name) for each in patterns))


def step_columns(frame: "DataFrame") -> list[int]:
    """Return the positions of the steps in a frame with a series a row. As in a file, the rest describe the series."""
    names = list(map(str, frame.columns))
    if all(name.isdigit() for name in names):
        return list(range(len(names)))

    def is_named_otherwise(position: int, name: str) -> bool:
        if PANDAS_INDEX.fullmatch(name):  # further right, it is a step under a header that is too short
            return all(PANDAS_INDEX.fullmatch(before) for before in names[:position]) and not is_nameless
        if len(name) == 1:  # a letter may name a step or a coordinate
            return name.lower() == "y" and not {"x", "X"} & {*names} and frame.iloc[:, position].dtype.kind != "f"
        return is_no_value(name) or any(each.fullmatch(name) for each in _DESCRIBING)

    is_nameless = all(map(PANDAS_INDEX.fullmatch, names))
    steps = [position for position, name in enumerate(names) if not is_named_otherwise(position, name)]
    if naming.are_numbered([names[position] for position in steps]):
        steps = [position for position in steps if any(map(str.isdigit, names[position]))]
    return steps or list(range(len(names)))


def only_steps(frame: "DataFrame", name: str) -> "DataFrame":
    """Leave out ids, labels and whatever else is no step of a frame with a series a row."""
    if len(steps := step_columns(frame)) == frame.shape[1]:
        return frame
    kept, others = [str(frame.columns[position]) for position in steps], frame.columns.delete(steps)
    times = [column for column in others if TIME_NAME.fullmatch(str(column))]
    if times and (len(kept) == 1 or are_channels(kept)):
        raise ValueError(
            f"{name} has the column {times[0]!r} beside channels, so a row seems to be a time step, not a series. "
            "tsinsight.read_series(frame) reads such a frame."
        )
    known = (ID_NAME, PANDAS_INDEX, TIME_NAME, *_DESCRIBING)
    texts = [text for text in map(str, others) if not naming.is_label_name(text)]
    if unknown := [repr(text) for text in texts if not any(each.fullmatch(text) for each in known)]:
        warn(f"The column(s) {', '.join(unknown)} of {name} are not numbered as its steps are, and are left out.")
    return frame.iloc[:, steps]


def _channel_columns(frame: "DataFrame") -> list[object]:
    dated = {column for column, dtype in frame.dtypes.items() if dtype.kind in "Mm"}
    return [column for column in frame.columns if not is_no_value(str(column)) and column not in dated] or [*frame]


def channel_names_of(X: object) -> list[str] | None:
    """The names of the channels of X, if it is a container that names them."""
    if is_frame_list(X):
        columns = _channel_columns(X[0])
    elif is_indexed_by_steps(X):
        columns = _channel_columns(X)
    else:
        columns = [X.columns[position] for position in nested_columns(X)] if is_frame(X) else []
    names = [column for column in columns if isinstance(column, str)]
    return names if names and len(set(names)) == len(columns) else None


def match_channels(names: Sequence[str] | None, wanted: Sequence[str] | None, source: object) -> list[int] | None:
    """Where the `wanted` channels are among `names`, or None if they must go by position."""
    if names is None or wanted is None:
        return None
    if set(wanted) <= set(names) and len(set(wanted)) == len(wanted):
        return [list(names).index(name) for name in wanted]
    difference = f"{source} has the channels {', '.join(names)}, but the other series have {', '.join(wanted)}."
    if not set(names).isdisjoint(wanted) and list(names) != list(wanted):
        raise ValueError(f"{difference} Choose the same ones for all, with --columns (columns=).")
    if len(names) == len(wanted) and list(names) != list(wanted):
        warn(f"{difference} They are matched by position.")
    return None


def in_channel_order(X: object, wanted: Sequence[str]) -> object:
    """X with just the `wanted` channels, in their order, if it names its channels. Otherwise X itself."""
    names = channel_names_of(X) if wanted else None
    if names == list(wanted) or match_channels(names, wanted, "X") is None:
        return X
    if is_frame_list(X):
        return [frame[list(wanted)] if set(wanted) <= set(frame.columns) else frame for frame in X]
    return X[list(wanted)] if is_frame(X) else X


def instance_rows(frame: "DataFrame") -> list[Indices]:
    """The rows of each instance of an (instance, time) frame, in the order of time. Instances keep their order."""
    instances = frame.index.droplevel(-1).factorize()[0]
    times = frame.index.get_level_values(-1).factorize(sort=True)[0]
    order = np.lexsort((times, instances))
    return np.split(order, np.flatnonzero(np.diff(instances[order])) + 1)


def by_id(X: object, values: Any, name: str = "y") -> Any:
    """Put pandas `values` that are indexed by the ids of an (instance, time) frame X in the order of its series."""
    if not hasattr(values, "iloc") or not is_indexed_by_steps(X):
        return values
    ids, index = X.index.droplevel(-1).unique(), values.index
    if index.nlevels != ids.nlevels:
        return values
    is_known = ids.isin(index)
    if is_known.all() and index.is_unique:
        return values.loc[ids]
    is_unnamed = not any(index.names)
    if is_unnamed and (not is_known.any() or index.tolist() == list(range(len(index)))):
        return values  # its index only counts rows
    fault = f"lacks {ids[~is_known].tolist()[0]!r}" if index.is_unique else f"repeats {index[index.duplicated()][0]}"
    raise ValueError(
        f"{name} is matched to the series of X by id, but its index {fault}. "
        f"To go by the order in which the series first appear, pass {name}.to_numpy()."
    )


def _only_channels(frame: "DataFrame", name: str) -> list[object]:
    channels = _channel_columns(frame)
    if left_out := [repr(column) for column in frame.columns if column not in channels]:
        warn(f"The column(s) {', '.join(left_out)} of {name} are no channels, and are left out.")
    return channels


def aligned_frames(frames: Sequence["DataFrame"], name: str) -> list["DataFrame"]:
    """Each frame with the channels of the first, in their order."""
    wanted, channels = channel_names_of(frames), _only_channels(frames[0], name)
    aligned = []
    for index, frame in enumerate(frames):
        own = channels if frame.columns.equals(frames[0].columns) else _channel_columns(frame)
        if own is not channels and (places := match_channels(channel_names_of([frame]), wanted, f"Series {index}")):
            own = [own[place] for place in places] if len(places) == len(own) else own
        aligned.append(frame if own == list(frame.columns) else frame[own])
    return aligned


def steps_of_instances(frame: "DataFrame", name: str) -> "DataFrame":
    """The channels of an (instance, time) frame, once its index is checked."""
    if frame.index.has_duplicates:
        *instance, time = frame.index[frame.index.duplicated().argmax()]
        raise ValueError(f"The time {time} repeats within the series {', '.join(map(str, instance))} of {name}.")
    return frame[_only_channels(frame, name)]


def with_values(X: "DataFrame | Sequence[DataFrame]", series: Sequence[Floats]) -> "DataFrame | list[DataFrame]":
    """The frames of X, holding these (length, channels) series in place of their own. The rows of X are in order."""
    import pandas as pd

    if is_frame_list(X):
        channels = _channel_columns(X[0])
        return [pd.DataFrame(new, old.index[: len(new)], channels) for old, new in zip(X, series, strict=True)]
    assert is_frame(X)
    if nested := nested_columns(X):
        cells = {
            X.columns[position]: [pd.Series(new[:, place]) for new in series] for place, position in enumerate(nested)
        }
        return pd.DataFrame(cells, X.index)
    rows = np.concatenate([own[: len(new)] for own, new in zip(instance_rows(X), series, strict=True)])
    return pd.DataFrame(np.concatenate(series), X.index[rows], _channel_columns(X))
