"""Series and labels that were stored as NumPy arrays."""

from pathlib import Path

import numpy as np

from tsinsight.data.containers import to_padded
from tsinsight.data.series import Floats
from tsinsight.io.formats.npz import describe_keys
from tsinsight.io.labels import LabelArray, labels_from_array
from tsinsight.io.values import Parsed


def real_numbers(array: np.ndarray, name: str) -> Floats:
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    return array.astype(np.float64, copy=False)


def stored_labels(arrays: dict[str, np.ndarray], key: str, count: int, path: Path) -> LabelArray | None:
    if key not in arrays:
        return None
    labels = labels_from_array(arrays[key], f"{key} in {path}")
    if len(labels) != count:
        raise ValueError(f"{path} has {len(labels)} labels in {key} for {count} series.")
    return labels


def stored_series(arrays: dict[str, np.ndarray], path: Path, split: str = "", with_labels: bool = True) -> Parsed:
    """The arrays X and y or, with a `split` such as "_train", X_train and y_train."""
    key = f"X{split}"
    if key not in arrays:
        advice = " It is a whole dataset, which load_dataset reads." if "X_train" in arrays else ""
        raise ValueError(f"{path} has no array named {key}; it holds {describe_keys(arrays)}.{advice}")
    name = f"{key} in {path}"
    values = to_padded(real_numbers(arrays[key], name), name)
    return Parsed(values, stored_labels(arrays, f"y{split}", len(values), path) if with_labels else None)
