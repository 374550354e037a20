"""Precomputed distance matrices, and the files of labels that go with them."""

from pathlib import Path

from tsinsight.data.column_names import is_label_name
from tsinsight.data.series import Floats
from tsinsight.io.formats.arrays import real_numbers, stored_labels
from tsinsight.io.formats.npz import describe_keys, read_npy, read_npz
from tsinsight.io.labels import LabelArray, labels_from_array
from tsinsight.io.table.delimited import read_label_column
from tsinsight.io.table.header import names_columns
from tsinsight.io.table.rows import is_fraction, is_number, is_text, split_table
from tsinsight.io.table.steps import counts_rows
from tsinsight.io.text import PathLike, existing_file, format_of, read_lines


def read_labels(path: PathLike, count: int) -> LabelArray:
    """Read `count` labels: an .npy array, or one a line, perhaps with a header and a pandas index."""
    file = existing_file(path)
    if format_of(file) == ".npy":
        return labels_from_array(read_npy(file), str(file))
    lines = read_lines(file)
    table = split_table(lines, file)
    if table.delimiter is None:  # a space is part of the label here, not a separator
        table = split_table(lines, file, "\t")
    widths = table.widths
    if set(widths) == {2} and not table.cells(0)[0] and len(table) > 1:
        return read_label_column(table.below(1), 1)
    if max(widths) > 1:
        row = next(row for row, width in enumerate(widths) if width > 1)
        raise ValueError(f"{table.place(row)}: expected one label, but found {widths[row]} cells.")
    cells = table.column(0)
    # With a header there is one line too many. pandas calls a nameless column 0.
    has_header = len(cells) == count + 1 and (cells[0] == "0" or cells[0] not in cells[1:])
    return read_label_column(table.below(int(has_header)), 0)


def _read_text_matrix(path: Path) -> tuple[Floats, LabelArray | None]:
    table = split_table(read_lines(path), path)
    top, size = table.cells(0), len(table) - 1
    # Column numbers are told from distances by the shape: with them, there is one row too many.
    is_numbered = counts_rows(top[-size:]) and len(top) == size + (not is_number(top[0]))
    names = top if size and (is_numbered or not top[0] or names_columns(table, 0, set(range(1, len(top))))) else None
    body = table.below(1) if names else table
    widths = body.widths
    for row, width in enumerate(widths):
        if width != widths[0]:
            raise ValueError(f"{body.place(row)}: this row has {width} cells, but the first has {widths[0]}.")
    extra, first = widths[0] - len(body), body.column(0)
    if names and extra > 0 and is_label_name(names[-1]) and names[-1] not in first and not is_label_name(names[0]):
        return body.numbers([*range(extra - 1), -1]), read_label_column(body, widths[0] - 1)
    if extra == 2 and names and not names[0]:
        return body.numbers([0, 1]), read_label_column(body, 1)
    if extra == 1 and not any(map(is_fraction, first)):
        is_index = len(set(first)) == len(first) and (not names[0] if names else len(first) > 2 and counts_rows(first))
        return body.numbers([0]), None if is_index else read_label_column(body, 0)
    if extra and any(map(is_text, first)):
        raise ValueError(f"{path} has {len(body)} rows of {widths[0] - 1} distances, but a square matrix is needed.")
    return body.numbers([]), None


def read_matrix(path: PathLike) -> tuple[Floats, LabelArray | None]:
    """Read a distance matrix and its labels, if it has any.

    The file is an .npy array, an .npz file with D and perhaps y, or delimited text, in which labels are one extra
    column. The caller checks that the matrix is square and that its entries are distances.
    """
    file = existing_file(path)
    if format_of(file) not in (".npy", ".npz"):
        return _read_text_matrix(file)
    arrays = read_npz(file) if format_of(file) == ".npz" else {"D": read_npy(file)}
    if "D" not in arrays:
        raise ValueError(f"{file} has no array named D; it holds {describe_keys(arrays)}.")
    matrix = real_numbers(arrays["D"], f"The matrix in {file}")
    if matrix.ndim != 2:
        raise ValueError(f"{file} holds an array of shape {matrix.shape}, not a matrix.")
    return matrix, stored_labels(arrays, "y", len(matrix), file)
