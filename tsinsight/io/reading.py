"""Reads series from a file in any supported format."""

from tsinsight.data.series import Floats
from tsinsight.io.formats.arff import read_arff
from tsinsight.io.formats.arrays import stored_series
from tsinsight.io.formats.npz import read_npy, read_npz
from tsinsight.io.formats.ts import read_ts
from tsinsight.io.labels import LabelArray
from tsinsight.io.matrices import read_labels, read_matrix
from tsinsight.io.table.columns import ColumnChoice
from tsinsight.io.table.delimited import read_delimited
from tsinsight.io.text import PathLike, existing_file, format_of
from tsinsight.io.values import MISSING_CHOICES, checked_values
from tsinsight.support.arguments import check_choice

__all__ = ["read_labels", "read_matrix", "read_queries", "read_series"]


def _read(
    path: PathLike, label_column: ColumnChoice, header: bool | None, missing: str, optional: bool, length: int | None
) -> tuple[Floats, LabelArray | None]:
    check_choice(missing, "missing", MISSING_CHOICES)
    if header is not None and not isinstance(header, bool):
        raise ValueError(f"header must be True, False or None (detect); not {header!r}.")
    file = existing_file(path)
    kind = format_of(file)
    if kind in (".ts", ".npz", ".npy") and label_column not in ("auto", None):
        raise ValueError(f"{file} has no columns to choose labels from; leave out --label-column (label_column).")
    if kind == ".ts":
        parsed = read_ts(file, with_labels=label_column is not None)
    elif kind == ".arff":
        parsed = read_arff(file, label_column)
    elif kind in (".npz", ".npy"):
        arrays = read_npz(file) if kind == ".npz" else {"X": read_npy(file)}
        parsed = stored_series(arrays, file, with_labels=label_column is not None)
    else:
        parsed = read_delimited(file, label_column, header, optional, length)
    return checked_values(parsed, file, missing), parsed.labels


def read_series(
    path: PathLike, *, label_column: ColumnChoice = "auto", header: bool | None = None, missing: str = "error"
) -> tuple[Floats, LabelArray | None]:
    """Read series and their labels from .ts, .arff, .npz, .npy or delimited text; text may be gzipped.

    Parameters
    ----------
    label_column : "auto", a column's name, its position from 0 (negative from the end), or None for no labels.
    header : whether delimited text has a row of column names; None detects it.
    missing : "error", or "interpolate" to fill the gaps inside a series linearly.

    Returns
    -------
    X : float64, (n, length) or (n, length, channels); shorter series are padded with NaN.
    y : (n,) of int64 or str, or None if the file is unlabelled.

    Raises ValueError, naming the line and the cause, for a file that is malformed or ambiguous.
    """
    return _read(path, label_column, header, missing, optional=False, length=None)


def read_queries(
    path: PathLike,
    *,
    label_column: ColumnChoice = "auto",
    header: bool | None = None,
    missing: str = "error",
    length: int | None = None,
) -> tuple[Floats, LabelArray | None]:
    """As `read_series`, but "auto" reads a table that has no label column as unlabelled.

    `length`, the number of steps that a series is expected to have, settles a first column of whole numbers.
    """
    return _read(path, label_column, header, missing, optional=True, length=length)
