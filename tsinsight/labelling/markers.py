"""Tells the given labels from the marker that stands for none."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsinsight.data.labels import Labels, find_marker, number_labels
from tsinsight.data.series import Indices
from tsinsight.support.notes import warn


def _as_entries(y: Any, count: int) -> NDArray[Any]:
    """As Python's own objects, since NumPy would turn a marker among text into text."""
    entries = np.array(y.tolist() if isinstance(y, np.ndarray) else y, dtype=object)
    entries = entries[:, 0] if entries.shape[1:] == (1,) else entries
    if entries.ndim != 1:
        raise ValueError(f"y should be a 1d array with a label or a marker per series, not of shape {entries.shape}.")
    if len(entries) != count:
        raise ValueError(f"There are {count} series but {len(entries)} entries in y, which needs one for each.")
    return entries


def _is_marked(entries: NDArray[Any], marker: object) -> NDArray[np.bool_]:
    if np.ndim(marker):  # type: ignore[arg-type]
        raise ValueError(f"unlabelled is the one value in y that stands for no label, such as '?'; not {marker!r}.")
    is_missing = pd.isna(entries)
    if pd.isna(marker):
        return is_missing
    if is_missing.any():
        raise ValueError(
            f"The label of series {is_missing.argmax()} is missing (NaN or None), but unlabelled is {marker!r}. "
            "Use one marker throughout; unlabelled=None stands for missing values."
        )
    return entries == marker


def has_labels(y: Any, marker: object, count: int) -> bool:
    return not _is_marked(_as_entries(y, count), marker).all()


def given_labels(y: Any, marker: object, count: int) -> tuple[Indices, Labels]:
    """The rows that have a label, and their labels."""
    entries = _as_entries(y, count)
    given = np.flatnonzero(~_is_marked(entries, marker))
    if not len(given):
        raise ValueError(
            f"No series has a label: all of y is {marker!r}. suggest_labels tells which ones to label first."
        )
    values = entries[given].tolist()
    suspect = _suspect(values, marker, is_marker_absent=len(given) == count)
    if len(given) == count and suspect is not None:
        raise ValueError(
            f"unlabelled is {marker!r}, which is not in y, but {suspect!r} is. If that marks the series without a "
            f"label, pass unlabelled={suspect!r}."
        )
    if suspect is not None:
        warn(f"The label {suspect!r} is spread as a class. If it means no label, make it the marker (unlabelled).")
    return given, number_labels(values, len(given), given)


def _suspect(values: list[Any], marker: object, is_marker_absent: bool) -> object:
    """The label that looks more like a marker than like a class, or None. Text and numbers may be mixed here."""
    texts = [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values]
    by_text = dict(zip(texts, values, strict=True))
    suspect = find_marker(number_labels(texts, len(texts)))
    if suspect is None and is_marker_absent:
        # With nothing to spread, even a -1 beside one other class is more likely meant as the marker.
        spellings = [str(marker), *(["-1", "-1.0"] if pd.isna(marker) else [])]
        suspect = next((text for text in spellings if text in by_text), None)
    found = None if suspect is None else by_text[str(suspect)]
    return found.item() if isinstance(found, np.generic) else found


def filled_like(y: Any, given: Indices, labels: Labels, codes: Indices) -> Any:
    """The labels `codes`, in the type of y."""
    if isinstance(y, list | tuple):
        return labels.classes[codes]
    sources = given[np.unique(labels.codes, return_index=True)[1]][codes]
    sources[given] = given
    if not isinstance(y, pd.Series):
        return np.asarray(y).reshape(-1)[sources]
    filled = y.iloc[sources].set_axis(y.index)
    return filled.cat.remove_unused_categories() if isinstance(y.dtype, pd.CategoricalDtype) else filled
