"""Class labels, checked and numbered."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Indices
from tsinsight.support.notes import warn

_MOST_NAMED = 10
_MARKER_TEXTS = frozenset({"", "?", "nan", "<na>", "unlabelled", "unlabeled"})
_MINUS_ONE = frozenset({"-1", "-1.0"})
SPREADING_ADVICE = "tsinsight.spread_labels, or the command tsinsight label, infers the labels that are lacking."


@dataclass(frozen=True, eq=False)
class Labels:
    classes: NDArray[Any]  # sorted, and spelled as given
    codes: Indices  # each series' place in `classes`

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.classes))

    def take(self, rows: Indices) -> "Labels":
        """Those of some series, numbered anew without the classes that they lack."""
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Labels(self.classes[present], codes)


def check_labels(y: Any, count: int) -> Labels:
    """As `number_labels`, with a warning if a class looks like a marker for series without a label."""
    labels = number_labels(y, count)
    doubt_marker(labels)
    return labels


def doubt_marker(labels: Labels) -> None:
    if (marker := find_marker(labels)) is not None:
        # It holds no count, so that the folds of a comparison give the same text, which is then said once.
        warn(f"The label {marker!r} is taken for a class, but may mark series that have no label. {SPREADING_ADVICE}")


def find_marker(labels: Labels) -> object:
    """The class that looks like a marker for series without a label, or None."""
    classes = labels.classes.tolist()
    texts = [str(label).strip().lower() for label in decoded(labels.classes).tolist()]
    for label, text in zip(classes, texts, strict=True):
        if text in _MARKER_TEXTS:
            return label
    negatives = [place for place, text in enumerate(texts) if text.startswith("-")]
    if len(negatives) != 1 or texts[negatives[0]] not in _MINUS_ONE:
        return None
    # -1 and 1 are the classes of many datasets. So are -1, 0 and 1, unless most series have the first.
    others = {text.removeprefix("+").removesuffix(".0") for text in texts if text not in _MINUS_ONE}
    is_most = 2 * labels.sizes[negatives[0]] > len(labels.codes)
    is_usual = others <= {"0", "1"} and not (len(others) == 2 and is_most)
    return None if is_usual else classes[negatives[0]]


def number_labels(y: Any, count: int, rows: Indices | None = None) -> Labels:
    """`rows` are the numbers by which messages call the series, if those are some of a larger set."""
    if y is None:
        raise ValueError("This needs class labels: it requires y to be passed, but the target y is None.")
    # NumPy would turn a NaN among strings into the class "nan".
    given = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warn(message, DataConversionWarning)
        given, values = given[:, 0], values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"y should be a 1d array with one label per series, but it has shape {values.shape}.")
    if len(values) != count:
        raise ValueError(f"There are {count} series but {len(values)} labels.")
    if given.dtype.kind in "fO":
        from pandas import isna

        if (missing := isna(given)).any():
            raise ValueError(f"The label of series {missing.argmax()} is missing (NaN or None). {SPREADING_ADVICE}")
    if values.dtype.kind == "f" and (fractional := ~np.isfinite(values) | (values != np.round(values))).any():
        place = fractional.argmax()
        row = place if rows is None else rows[place]
        raise ValueError(f"Unknown label type: continuous. The label of series {row} is {values[place]}, not a class.")
    try:
        if values.dtype.kind == "U" and given.dtype == object:
            given.sort()  # fails if NumPy has turned numbers among the labels into text
        classes, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise ValueError(
            "Unknown label type: the labels mix text and numbers. Make them all one or the other."
        ) from None
    return Labels(classes, codes)


def places_in_class(labels: Indices) -> Indices:
    """For each entry, how many earlier entries have its label."""
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), np.intp)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places


def elect(neighbor_codes: Indices) -> Indices:
    """Each row's most frequent class. Of tied classes, the nearest neighbour's wins. -1 does not vote."""
    rows = np.arange(len(neighbor_codes))
    # A key per row and class that occurs, so that memory does not grow with the number of classes.
    keys = rows[:, None] * (neighbor_codes.max() + 2) + neighbor_codes
    _, places, counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    votes = np.where(neighbor_codes < 0, 0, counts[places].reshape(keys.shape))
    return neighbor_codes[rows, votes.argmax(axis=1)]


def decoded(labels: Any) -> Any:
    """Labels that are bytes, as SciPy's `loadarff` gives them, become text. Others stay as they are."""
    array = np.asarray(labels)
    are_bytes = array.dtype.kind == "S" or (array.dtype == object and all(isinstance(x, bytes) for x in array.flat))
    return np.char.decode(array.astype(bytes), "utf-8", errors="backslashreplace") if are_bytes else labels


def name_classes(classes: NDArray[Any]) -> str:
    names = ", ".join(map(str, decoded(classes[:_MOST_NAMED])))
    return names if len(classes) <= _MOST_NAMED else f"{names} and {len(classes) - _MOST_NAMED:,} more"
